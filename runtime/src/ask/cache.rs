//! Validated answers by what was asked.

use std::num::NonZero;
use std::sync::{Arc, Mutex};

use lru::LruCache;

use super::confidence::Sureness;
use super::examples::Examples;
use super::job::Job;
use super::recall::{self, AnyStore};
use super::waiting::lock;
use crate::parser::Checked;
use crate::{Message, Schema};

/// All that bears on an answer.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    schema: String,
    /// Validators do not show in a schema's text, so a schema that has any is told by their address.
    validators: usize,
    /// The address of the experience store.
    store: Option<usize>,
    /// The address of the examples.
    examples: Option<usize>,
    scope: Option<String>,
    settings: String,
    messages: Vec<Message>,
}

impl Key {
    pub fn of(job: &Job<'_>) -> Key {
        let settings = &job.client.settings;
        let fragment = settings.wording.instruction(job.schema.prompt());
        let asking = (&settings.strategies, &settings.parser, settings.sampling, fragment, &job.truth);
        let recalling = (recall::context(job), settings.max_experiences, settings.records, &job.about, &job.held_out);
        Key {
            schema: job.schema.to_string(),
            validators: job.schema.checks().first().map_or(0, |first| std::ptr::from_ref(first).addr()),
            store: job.client.store.as_ref().map(|store| Arc::as_ptr(store).addr()),
            examples: job.client.examples.as_ref().map(|examples| Arc::as_ptr(examples).addr()),
            scope: settings.scope.clone(),
            settings: format!("{asking:?} {recalling:?}"),
            messages: job.messages.clone(),
        }
    }
}

/// An answer, the turn that gave it, and how sure the model was.
type Entry = (Arc<Checked>, Message, Sureness);

/// What a key names by its address. An entry keeps it alive, so that nothing else can take that address.
type Named = (Schema, Option<Arc<dyn AnyStore>>, Option<Arc<Examples>>);

pub(super) struct Cache(Mutex<LruCache<Key, (Entry, Named)>>);

impl Cache {
    pub fn new(capacity: NonZero<usize>) -> Cache {
        // `LruCache::new` would allocate for the whole capacity at once.
        let mut entries = LruCache::unbounded();
        entries.resize(capacity);
        Cache(Mutex::new(entries))
    }

    pub fn get(&self, key: &Key) -> Option<Entry> {
        lock(&self.0).get(key).map(|(entry, _)| entry.clone())
    }

    pub fn put(&self, key: Key, entry: Entry, job: &Job<'_>) {
        lock(&self.0).put(key, (entry, (job.schema.clone(), job.client.store.clone(), job.client.examples.clone())));
    }
}
