//! Joins the items of a document's parts, so that one in an overlap comes once.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde::Serialize;

use crate::Quote;

/// One item of a long document.
#[derive(Clone, Debug, Serialize)]
pub struct Item<T> {
    pub(super) value: T,
    #[serde(flatten)]
    pub(super) entry: Entry,
}

/// What is known of an item besides its value.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Entry {
    #[serde(skip)]
    pub json: String,
    /// Text that is equal for equal values.
    #[serde(skip)]
    pub identity: String,
    pub quotes: Vec<Quote>,
    /// For an item with values that are not quoted: where its strings and numbers seem to stand.
    #[serde(skip)]
    pub guesses: Vec<Quote>,
    /// How many values it has that are not null.
    #[serde(skip)]
    pub scalars: usize,
    /// Its quotes tell where it stands. One whose only quote is a heading's date needs its guesses.
    #[serde(skip)]
    pub is_placed_by_quotes: bool,
    pub part: Range<usize>,
}

impl<T> Item<T> {
    /// The value.
    pub fn value(&self) -> &T {
        &self.value
    }

    /// The value, without its places.
    pub fn into_value(self) -> T {
        self.value
    }

    /// The value as clean JSON.
    pub fn json(&self) -> &str {
        &self.entry.json
    }

    /// Where its quoted values stand in the whole document. The paths start at the item.
    pub fn quotes(&self) -> &[Quote] {
        &self.entry.quotes
    }

    /// The bytes of the document that the model was reading.
    pub fn part(&self) -> Range<usize> {
        self.entry.part.clone()
    }
}

impl Entry {
    fn all_places(&self) -> &[Quote] {
        if self.is_placed_by_quotes { &self.quotes } else { &self.guesses }
    }

    /// Its places in the part itself. A heading's date may be in every item, and tells nothing of where one is.
    fn places(&self) -> impl Iterator<Item = &Quote> {
        self.all_places().iter().filter(|quote| self.part.start <= quote.span.start)
    }

    /// As [`Entry::places`], with those of the values that are not quoted.
    fn widest_places(&self) -> impl Iterator<Item = &Quote> {
        let all = if self.guesses.is_empty() { &self.quotes } else { &self.guesses };
        all.iter().filter(|quote| self.part.start <= quote.span.start)
    }

    fn is_placed(&self) -> bool {
        self.places().next().is_some()
    }

    /// Whether the model took it from the context, which an earlier part holds.
    fn is_of_context(&self) -> bool {
        // With no quotes, one word of a heading may be all that is found of a real item.
        let is_found_whole = || self.guesses.len() >= self.scalars;
        !self.is_placed() && !self.all_places().is_empty() && (self.is_placed_by_quotes || is_found_whole())
    }

    /// Whether all that is known of its place lies in `range`.
    fn lies_in(&self, range: &Range<usize>) -> bool {
        let is_inside = |quote: &Quote| range.start <= quote.span.start && quote.span.end <= range.end;
        self.is_placed() && self.places().all(is_inside)
    }

    /// How much of the document it quotes, and then how many values it has.
    pub fn reach(&self) -> (usize, usize) {
        (self.places().map(|quote| quote.span.len()).sum(), self.scalars)
    }

    /// Whether each of its places lies within one of `other` for the same field. A border may have cut the rest off.
    fn is_piece_of(&self, other: &Entry) -> bool {
        let field = |quote: &Quote| quote.path.replace(|c: char| c.is_ascii_digit(), "");
        let holds = |outer: &Quote, inner: &Quote| {
            outer.span.start <= inner.span.start && inner.span.end <= outer.span.end && field(outer) == field(inner)
        };
        let is_held = |inner: &Quote| other.places().any(|outer| holds(outer, inner));
        self.is_placed() && self.places().all(is_held)
    }
}

/// Sets for each of a part's entries whether its quotes place it: it has nothing else, or one of them is its own.
pub(super) fn mark_placed_by_quotes(entries: &mut [Entry]) {
    // By the start of a quote: the first entry that has it, and whether a different one has it too.
    let mut users = HashMap::<usize, (usize, bool)>::new();
    for (at, entry) in entries.iter().enumerate() {
        for quote in &entry.quotes {
            let (first, is_shared) = users.entry(quote.span.start).or_insert((at, false));
            *is_shared |= entries[*first].identity != entry.identity;
        }
    }
    for entry in entries {
        let is_own = |quote: &Quote| entry.part.start <= quote.span.start && !users[&quote.span.start].1;
        let is_all_quoted = !entry.quotes.is_empty() && entry.quotes.len() >= entry.scalars;
        entry.is_placed_by_quotes = is_all_quoted || entry.quotes.iter().any(is_own);
    }
}

/// Which of a part's entries are new. A model may repeat an item more often than the text has it, or take one from
/// the context.
pub(super) fn firsts<'e>(entries: &[&'e Entry]) -> Vec<bool> {
    let mut seen = HashSet::new();
    let spans = |entry: &Entry| entry.quotes.iter().chain(&entry.guesses).map(Quote::span).collect::<Vec<_>>();
    let mut is_first = |entry: &'e Entry| !entry.is_placed_by_quotes || seen.insert((&entry.identity, spans(entry)));
    entries.iter().map(|entry| !entry.is_of_context() && is_first(entry)).collect()
}

/// The bytes from the first to the last place of each entry. A value that entries share, such as a heading, is left out.
pub(super) fn extents(entries: &[Entry]) -> Vec<Range<usize>> {
    let mut uses = HashMap::<usize, usize>::new();
    entries.iter().flat_map(Entry::widest_places).for_each(|quote| *uses.entry(quote.span.start).or_default() += 1);
    let extent = |entry: &Entry| {
        let own = || entry.widest_places().map(Quote::span).filter(|span| uses[&span.start] == 1);
        Some(own().map(|span| span.start).min()?..own().map(|span| span.end).max()?)
    };
    entries.iter().filter_map(extent).collect()
}

/// The lists of two neighbouring parts, and the text that they share.
pub(super) struct Seam<'e> {
    pub earlier: Vec<&'e Entry>,
    pub later: Vec<&'e Entry>,
    pub shared: Range<usize>,
}

/// The positions of one item in the earlier and in the later list.
pub(super) type Twins = (usize, usize);

/// The positions of the entries that pass `test`, by their identity.
fn by_identity<'e>(entries: &[&'e Entry], test: impl Fn(&Entry) -> bool) -> HashMap<&'e str, Vec<usize>> {
    let mut found = HashMap::<&str, Vec<usize>>::new();
    for (at, entry) in entries.iter().enumerate().filter(|(_, entry)| test(entry)) {
        found.entry(&entry.identity).or_default().push(at);
    }
    found
}

impl Seam<'_> {
    /// Whether both lists have an item, and its places do not agree on how often the shared text holds it.
    pub fn is_unclear(&self) -> bool {
        let earlier = by_identity(&self.earlier, |_| true);
        let later = by_identity(&self.later, |_| true);
        let shared_count = |entries: &[&Entry], positions: &[usize]| {
            let is_placed = positions.iter().all(|at| entries[*at].is_placed());
            is_placed.then(|| positions.iter().filter(|at| entries[**at].lies_in(&self.shared)).count())
        };
        let is_unclear = |(identity, positions): (&&str, &Vec<usize>)| {
            let Some(others) = later.get(identity) else { return false };
            let count = shared_count(&self.earlier, positions);
            count.is_none() || count != shared_count(&self.later, others)
        };
        !self.shared.is_empty() && earlier.iter().any(is_unclear)
    }

    /// The items that both lists have. `recount` is the model's list for the shared text alone, if that was needed.
    pub fn twins(&self, recount: Option<&[&Entry]>) -> Vec<Twins> {
        let mut twins = match recount {
            Some(recount) => self.equal_twins(&|_| true, Some(by_identity(recount, |_| true))),
            None => self.equal_twins(&|entry| entry.lies_in(&self.shared), None),
        };
        self.add_pieces(&mut twins);
        twins
    }

    /// Pairs the last of the earlier equal entries with the first of the later, up to their count in `most`.
    fn equal_twins(&self, test: &dyn Fn(&Entry) -> bool, most: Option<HashMap<&str, Vec<usize>>>) -> Vec<Twins> {
        let later = by_identity(&self.later, test);
        let mut twins = Vec::new();
        for (identity, earlier) in by_identity(&self.earlier, test) {
            let Some(later) = later.get(identity) else { continue };
            let most = most.as_ref().map_or(usize::MAX, |most| most.get(identity).map_or(0, Vec::len));
            let count = earlier.len().min(later.len()).min(most);
            twins.extend(earlier[earlier.len() - count..].iter().copied().zip(later.iter().copied()));
        }
        twins
    }

    /// Pairs what is left by place: one of two may lack what a border cut off, or differ in a field of free text.
    fn add_pieces(&self, twins: &mut Vec<Twins>) {
        let (paired_earlier, paired_later): (HashSet<usize>, HashSet<usize>) = twins.iter().copied().unzip();
        let touches = |entry: &Entry| {
            entry.places().any(|quote| quote.span.start < self.shared.end && self.shared.start < quote.span.end)
        };
        let mut open: Vec<usize> = (0..self.earlier.len()).collect();
        open.retain(|at| !paired_earlier.contains(at) && touches(self.earlier[*at]));
        for (at, entry) in self.later.iter().enumerate() {
            if paired_later.contains(&at) || !touches(entry) {
                continue;
            }
            let is_same = |other: &usize| {
                let other = self.earlier[*other];
                other.identity != entry.identity && (entry.is_piece_of(other) || other.is_piece_of(entry))
            };
            twins.extend(open.iter().position(is_same).map(|other| (open.remove(other), at)));
        }
    }
}
