//! Asks for the list of each part of a long document, and joins the lists. It knows no item's type.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use text_splitter::{ChunkConfig, TextSplitter};

use super::context::{Stretch, with_context};
use super::extraction::FailedPart;
use super::merge::{self, Entry, Seam};
use crate::Quote;
use crate::ask::attempt::Attempt;
use crate::ask::error::AskError;
use crate::ask::run::Found;
use crate::fit::{SourceText, Value, View};
use crate::parser::Checked;

/// What one stretch of the document gave.
pub(super) struct List {
    pub checked: Arc<Checked>,
    pub entries: Vec<Entry>,
    attempts: Vec<Attempt>,
}

/// The lists of a run, by their bytes of the document.
#[derive(Clone, Default)]
pub(super) struct Kept {
    /// Of the document, the instruction and the schema.
    fingerprint: u64,
    lists: HashMap<Range<usize>, Arc<List>>,
}

/// A list, and which of its items belong in the whole.
pub(super) struct Share {
    pub part: Range<usize>,
    pub list: Arc<List>,
    pub is_taken: Vec<bool>,
}

#[derive(Default)]
pub(super) struct Joined {
    pub shares: Vec<Share>,
    pub attempts: Vec<Attempt>,
    pub failures: Vec<FailedPart>,
    pub kept: Kept,
}

pub(super) type AskPart<'p, 'a> = &'p (dyn Fn(&Stretch) -> BoxFuture<'a, Result<Found, AskError>> + Sync);

pub(super) struct Parts<'p, 'a> {
    pub document: &'a str,
    pub ask: AskPart<'p, 'a>,
    pub concurrency: usize,
}

pub(super) fn split(document: &str, size: usize, overlap: usize) -> Vec<Range<usize>> {
    let config = ChunkConfig::new(size).with_overlap(overlap).unwrap_or_else(|_| ChunkConfig::new(size));
    TextSplitter::new(config).chunk_indices(document).map(|(start, part)| start..start + part.len()).collect()
}

impl Kept {
    /// These lists if they are of the same task, and else none.
    pub fn of_task(self, task: impl Hash) -> Kept {
        let mut hasher = DefaultHasher::new();
        task.hash(&mut hasher);
        let fingerprint = hasher.finish();
        if fingerprint == self.fingerprint { self } else { Kept { fingerprint, lists: HashMap::new() } }
    }

    /// The entries of two neighbours, if both have a list.
    fn seam(&self, earlier: &Range<usize>, later: &Range<usize>) -> Option<Seam<'_>> {
        let entries = |part: &Range<usize>| Some(self.lists.get(part)?.entries.iter().collect());
        let shared = later.start..earlier.end.clamp(later.start, later.end);
        Some(Seam { earlier: entries(earlier)?, later: entries(later)?, shared })
    }
}

/// The quotes of each item, with paths from the item and spans in the whole document.
fn by_item(quotes: Vec<Quote>, count: usize, stretch: &Stretch) -> Vec<Vec<Quote>> {
    let mut items = vec![Vec::new(); count];
    for Quote { path, span } in quotes {
        let Some((index, rest)) = path.strip_prefix('[').and_then(|rest| rest.split_once(']')) else { continue };
        let Some(item) = index.parse::<usize>().ok().and_then(|index| items.get_mut(index)) else { continue };
        let span = stretch.in_document(span);
        item.push(Quote { path: rest.trim_start_matches('.').to_owned(), span });
    }
    items
}

fn scalars(view: View<'_>, at: usize) -> usize {
    let inner = |step: usize| view.fitted.children(at).skip(step - 1).step_by(step).map(|at| scalars(view, at)).sum();
    match view.fitted.items[at].value {
        Value::Null => 0,
        Value::List(..) => inner(1),
        Value::Map(..) => inner(2),
        _ => 1,
    }
}

impl List {
    fn new(Found { checked, account, .. }: Found, stretch: &Stretch, document: &str) -> List {
        let view = checked.view();
        let items: Vec<usize> = view.fitted.children(0).collect();
        let quotes = by_item(view.quotes(), items.len(), stretch);
        let needs_guesses = quotes.iter().any(Vec::is_empty);
        let guesses =
            if needs_guesses { view.likely_quotes(&SourceText::new(stretch.source(document))) } else { Vec::new() };
        let guesses = by_item(guesses, items.len(), stretch);
        let entry = |((at, quotes), guesses): ((usize, Vec<Quote>), Vec<Quote>)| Entry {
            json: view.json(at),
            identity: view.canonical(at),
            quotes,
            guesses,
            scalars: scalars(view, at),
            part: stretch.part.clone(),
        };
        let entries = items.into_iter().zip(quotes).zip(guesses).map(entry).collect();
        List { checked, entries, attempts: account.attempts }
    }
}

impl Parts<'_, '_> {
    /// Asks for each of `stretches`, which are in order, that has no list yet, and enters what comes of it.
    async fn read(&self, stretches: Vec<Range<usize>>, joined: &mut Joined) {
        let lasting = OnceLock::<AskError>::new();
        let kept = &joined.kept;
        let read = async |stretch: Stretch| {
            let part = stretch.part.clone();
            if let Some(list) = kept.lists.get(&part) {
                return (part, Ok(list.clone()));
            }
            // With a wrong key or a spent quota, the further parts would fail alike.
            let outcome = match lasting.get() {
                Some(error) => Err(AskError::new((*error.cause).clone(), Vec::new())),
                None => (self.ask)(&stretch).await,
            };
            if let Some(error) = outcome.as_ref().err().filter(|error| error.is_lasting()) {
                lasting.get_or_init(|| error.clone());
            }
            let list = outcome.map(|found| Arc::new(List::new(found, &stretch, self.document)));
            (part, list)
        };
        let mut outcomes: Vec<_> = stream::iter(with_context(self.document, stretches))
            .map(read)
            .buffer_unordered(self.concurrency)
            .collect()
            .await;
        outcomes.sort_unstable_by_key(|(part, _)| part.start);
        for (part, outcome) in outcomes {
            match outcome {
                Ok(list) => {
                    joined.attempts.extend_from_slice(&list.attempts);
                    joined.kept.lists.insert(part, list);
                }
                Err(error) => {
                    joined.attempts.extend_from_slice(error.attempts());
                    joined.failures.push(FailedPart { part, error });
                }
            }
        }
    }

    pub async fn join(&self, parts: Vec<Range<usize>>, kept: Kept) -> Joined {
        let mut joined = Joined { kept, ..Joined::default() };
        self.read(parts.clone(), &mut joined).await;
        // Where words cannot tell how many items two parts share, the model lists those of the shared text alone.
        let seams = parts.windows(2).filter_map(|pair| joined.kept.seam(&pair[0], &pair[1]));
        let unclear: Vec<Range<usize>> = seams.filter(Seam::is_unclear).map(|seam| seam.shared).collect();
        self.read(unclear, &mut joined).await;
        joined.failures.sort_unstable_by_key(|failure| failure.part.start);
        joined.shares = shares(&parts, &joined.kept);
        joined
    }
}

/// Takes each item from one part alone.
fn shares(parts: &[Range<usize>], kept: &Kept) -> Vec<Share> {
    let mut shares: Vec<Share> = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let Some(list) = kept.lists.get(part) else { continue };
        let mut is_taken = merge::firsts(&list.entries.iter().collect::<Vec<_>>());
        let seam = index.checked_sub(1).and_then(|earlier| kept.seam(&parts[earlier], part));
        if let (Some(seam), Some(earlier)) = (seam, shares.last_mut()) {
            let recount = if seam.is_unclear() { kept.lists.get(&seam.shared) } else { None };
            let recount: Option<Vec<&Entry>> = recount.map(|list| list.entries.iter().collect());
            for twins in seam.twins(recount.as_deref()) {
                if seam.prefers_later(twins) && earlier.is_taken[twins.0] {
                    earlier.is_taken[twins.0] = false;
                } else {
                    is_taken[twins.1] = false;
                }
            }
        }
        shares.push(Share { part: part.clone(), list: list.clone(), is_taken });
    }
    shares
}
