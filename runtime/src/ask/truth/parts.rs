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
        let needs_guesses = items.iter().zip(&quotes).any(|(at, quotes)| quotes.len() < scalars(view, *at));
        let guesses =
            if needs_guesses { view.likely_quotes(&SourceText::new(stretch.source(document))) } else { Vec::new() };
        let guesses = by_item(guesses, items.len(), stretch);
        let entry = |((at, quotes), guesses): ((usize, Vec<Quote>), Vec<Quote>)| Entry {
            json: view.json(at),
            identity: view.canonical(at),
            quotes,
            guesses,
            scalars: scalars(view, at),
            is_placed_by_quotes: false,
            part: stretch.part.clone(),
        };
        let mut entries: Vec<Entry> = items.into_iter().zip(quotes).zip(guesses).map(entry).collect();
        merge::mark_placed_by_quotes(&mut entries);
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

    /// A further part across each cut that a record may span without lying whole in either neighbour.
    fn bridges(&self, parts: &[Range<usize>], kept: &Kept) -> Vec<Range<usize>> {
        let document = self.document;
        let lists = parts.iter().filter_map(|part| kept.lists.get(part));
        let mut records: Vec<&str> =
            lists.flat_map(|list| merge::extents(&list.entries)).map(|span| &document[span]).collect();
        // Parts are cut between lines or sentences, so only a record of several can be cut.
        records.retain(|text| text.contains(['\n', '。']) || text.contains(". "));
        let Some(longest) = records.iter().map(|text| text.len()).max() else { return Vec::new() };
        let has_blank_line = |text: &str| text.contains("\n\n") || text.contains("\n\r\n");
        let may_have_paragraphs = records.iter().any(|text| has_blank_line(text));
        let reach = longest + longest / 2;
        let bridge = |pair: &[Range<usize>]| {
            let (earlier, later) = (&pair[0], &pair[1]);
            let after = &document[earlier.end..];
            let ends_paragraph = has_blank_line(&after[..after.len() - after.trim_start().len()]);
            if earlier.end >= later.start + reach || (ends_paragraph && !may_have_paragraphs) {
                return None;
            }
            let start =
                document.floor_char_boundary(earlier.end.saturating_sub(reach).min(later.start).max(earlier.start));
            let end = document.ceil_char_boundary((later.start + reach).max(earlier.end).min(later.end));
            let start = earlier.start
                + document[earlier.start..start].rfind(['\n', ' ']).map_or(start - earlier.start, |at| at + 1);
            let end = document[end..later.end].find(['\n', ' ']).map_or(end, |at| end + at);
            // It starts after the earlier part, so that the parts stay in order.
            Some(start.max(document.ceil_char_boundary(earlier.start + 1))..end)
        };
        parts.windows(2).filter_map(bridge).collect()
    }

    pub async fn join(&self, mut parts: Vec<Range<usize>>, kept: Kept) -> Joined {
        let mut joined = Joined { kept, ..Joined::default() };
        self.read(parts.clone(), &mut joined).await;
        let bridges = self.bridges(&parts, &joined.kept);
        self.read(bridges.clone(), &mut joined).await;
        parts.extend(bridges);
        parts.sort_unstable_by_key(|part| part.start);
        // Where words cannot tell how many items two parts share, the model lists those of the shared text alone.
        let seams = parts.windows(2).filter_map(|pair| joined.kept.seam(&pair[0], &pair[1]));
        let unclear: Vec<Range<usize>> = seams.filter(Seam::is_unclear).map(|seam| seam.shared).collect();
        self.read(unclear, &mut joined).await;
        joined.failures.sort_unstable_by_key(|failure| failure.part.start);
        joined.shares = shares(&parts, &joined.kept);
        joined
    }
}

/// Takes each item from one part alone: the first that has it, unless a later one has what a cut took from it.
fn shares(parts: &[Range<usize>], kept: &Kept) -> Vec<Share> {
    let mut shares: Vec<Share> = Vec::new();
    // For each entry of the last list: the share and the position from which its item is taken.
    let mut owners: Vec<(usize, usize)> = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let Some(list) = kept.lists.get(part) else { continue };
        let mut is_taken = merge::firsts(&list.entries.iter().collect::<Vec<_>>());
        let mut next_owners: Vec<(usize, usize)> = (0..is_taken.len()).map(|at| (shares.len(), at)).collect();
        if let Some(seam) = index.checked_sub(1).and_then(|earlier| kept.seam(&parts[earlier], part)) {
            let recount = if seam.is_unclear() { kept.lists.get(&seam.shared) } else { None };
            let recount: Option<Vec<&Entry>> = recount.map(|list| list.entries.iter().collect());
            for (earlier, later) in seam.twins(recount.as_deref()) {
                let (share, at) = owners[earlier];
                if list.entries[later].reach() > shares[share].list.entries[at].reach() {
                    shares[share].is_taken[at] = false;
                } else {
                    is_taken[later] = false;
                    next_owners[later] = (share, at);
                }
            }
        }
        owners = next_owners;
        shares.push(Share { part: part.clone(), list: list.clone(), is_taken });
    }
    shares
}
