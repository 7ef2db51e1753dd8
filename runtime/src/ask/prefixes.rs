//! What of a request is worth a place in the provider's cache.
//!
//! A write costs more than plain input, and pays only if a later request reads it. So the start of a request is marked
//! once a second call has shown that it is shared, and by one call alone until that one's reply has come.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZero;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use lru::LruCache;
use web_time::Instant;

use super::job::Job;
use super::waiting::lock;
use crate::{Message, Role};

/// No provider caches a text of fewer bytes.
pub(super) const SHORTEST_CACHED: usize = 1024;
/// How long providers keep what nothing reads.
const LIFETIME: Duration = Duration::from_secs(300);
const MOST_PREFIXES: NonZero<usize> = NonZero::new(1024).unwrap();

/// What a request asks the provider to cache.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Caching {
    /// This many of its first messages, which other calls start with too.
    pub shared: usize,
    /// All of it, since the next request is likely to start with this one.
    pub is_conversation: bool,
}

struct Prefix {
    used: Instant,
    /// It was all of a request.
    was_whole: bool,
    is_written: bool,
    /// Alive while the call that writes it is under way.
    writer: Weak<()>,
}

/// The starts of a client's recent requests, by their hashes.
pub(super) struct Prefixes(Mutex<LruCache<u64, Prefix>>);

impl Default for Prefixes {
    fn default() -> Prefixes {
        let mut recent = LruCache::unbounded();
        recent.resize(MOST_PREFIXES);
        Prefixes(Mutex::new(recent))
    }
}

/// The marks of one call.
#[derive(Default)]
pub(super) struct Marks {
    pub caching: Caching,
    /// The hash of the shared start.
    key: Option<u64>,
    writing: Arc<()>,
}

pub(super) fn size(message: &Message) -> usize {
    message.text().len() + message.attachments().iter().map(|file| file.bytes().len()).sum::<usize>()
}

/// Each start of `messages` that is long enough to be cached, as its number of messages and its hash.
fn starts(job: &Job<'_>, messages: &[Message]) -> Vec<(usize, u64)> {
    if messages.iter().map(size).sum::<usize>() < SHORTEST_CACHED {
        return Vec::new();
    }
    let mut hasher = DefaultHasher::new();
    // Providers put tools and schemas before the messages.
    job.schema_hash().hash(&mut hasher);
    let mut starts = Vec::new();
    let mut bytes = 0;
    for (message, count) in messages.iter().zip(1..) {
        (message.role(), message.text(), message.attachments()).hash(&mut hasher);
        bytes += size(message);
        if bytes >= SHORTEST_CACHED {
            starts.push((count, hasher.finish()));
        }
    }
    starts
}

impl Prefixes {
    /// Notes the first request of a call, and tells what the call is to mark.
    pub fn marks(&self, job: &Job<'_>, messages: &[Message]) -> Marks {
        let mut marks = Marks::default();
        let system = messages.iter().take_while(|message| message.role() == Role::System).count();
        let starts = starts(job, messages);
        let mut recent = lock(&self.0);
        while recent.peek_lru().is_some_and(|(_, prefix)| prefix.used.elapsed() > LIFETIME) {
            recent.pop_lru();
        }

        // Examples are turns too, but no model wrote them, and no earlier request ended before them.
        let goes_on = |(count, key): &(usize, u64)| {
            let is_answered = messages.get(*count).is_some_and(|next| next.role() == Role::Assistant);
            is_answered && recent.peek(key).is_some_and(|prefix| prefix.was_whole)
        };
        let has_real_turn = messages.iter().any(|message| message.native.is_some());
        marks.caching.is_conversation = job.tools.is_some() || has_real_turn || starts.iter().any(goes_on);

        let may_be_shared = |count: usize| count < messages.len() && (count <= system || count + 1 == messages.len());
        if marks.caching.is_conversation {
            // All is written anyway, and a mark here lets other conversations read the system prompt.
            marks.caching.shared = if starts.iter().any(|start| start.0 == system) { system } else { 0 };
        } else if let Some((count, key)) =
            starts.iter().rfind(|start| may_be_shared(start.0) && recent.contains(&start.1))
            && let Some(prefix) = recent.get_mut(key).filter(|it| it.is_written || it.writer.strong_count() == 0)
        {
            prefix.writer = Arc::downgrade(&marks.writing);
            (marks.caching.shared, marks.key) = (*count, Some(*key));
        }

        let used = Instant::now();
        for (count, key) in starts.into_iter().filter(|start| may_be_shared(start.0) || start.0 == messages.len()) {
            let unseen = || Prefix { used, was_whole: false, is_written: false, writer: Weak::new() };
            let prefix = recent.get_or_insert_mut(key, unseen);
            prefix.used = used;
            prefix.was_whole |= count == messages.len();
        }
        marks
    }

    /// A request with these marks has had its reply, so what it wrote can be read.
    pub fn replied(&self, marks: &Marks) {
        let Some(key) = marks.key else { return };
        if let Some(prefix) = lock(&self.0).peek_mut(&key) {
            prefix.is_written = true;
        }
    }
}
