//! Joins the items of a document's parts, so that one in an overlap comes once.

use std::ops::Range;

use serde::Serialize;
use serde_json::Value;

use crate::Quote;
use crate::fit::SourceText;

/// One item of a long document.
#[derive(Clone, Debug, Serialize)]
pub struct Item<T> {
    pub(super) value: T,
    #[serde(skip)]
    pub(super) json: String,
    pub(super) quotes: Vec<Quote>,
    pub(super) part: Range<usize>,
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
        &self.json
    }

    /// Where its quoted values stand in the whole document. The paths start at the item.
    pub fn quotes(&self) -> &[Quote] {
        &self.quotes
    }

    /// The bytes of the document that the model was reading.
    pub fn part(&self) -> Range<usize> {
        self.part.clone()
    }

    /// How much of the document it quotes.
    fn reach(&self) -> usize {
        self.quotes.iter().map(|quote| quote.span.len()).sum()
    }
}

/// Whether each of `these` lies within a quote of `those` for the same field. A border may have cut the rest off.
fn are_within(these: &[Quote], those: &[Quote]) -> bool {
    let field = |quote: &Quote| quote.path.replace(|c: char| c.is_ascii_digit(), "");
    let holds = |outer: &Quote, inner: &Quote| {
        outer.span.start <= inner.span.start && inner.span.end <= outer.span.end && field(outer) == field(inner)
    };
    !these.is_empty() && these.iter().all(|inner| those.iter().any(|outer| holds(outer, inner)))
}

/// The text that two parts share, for items that quote nothing.
struct Overlap {
    shared: SourceText,
    /// Both parts.
    around: SourceText,
}

/// How often a string or a number stands in `text`.
fn count(text: &SourceText, value: &Value) -> usize {
    match value {
        Value::String(words) => text.places_of_text(words).count(),
        Value::Number(number) => text.places_of_number(&number.to_string()).len(),
        _ => 0,
    }
}

impl Overlap {
    /// How often `value` can have come from here: as often as the rarest of its words that the parts hold at all.
    fn room_for(&self, value: &Value) -> usize {
        let least =
            |inner: &mut dyn Iterator<Item = &Value>| inner.map(|it| self.room_for(it)).min().unwrap_or(usize::MAX);
        match value {
            Value::Array(items) => least(&mut items.iter()),
            Value::Object(members) => least(&mut members.values()),
            _ if count(&self.around, value) == 0 => usize::MAX,
            _ => count(&self.shared, value),
        }
    }
}

/// Adds the items that were read in `part`. Each of the earlier ones stands for one of them at most.
pub(super) fn merge<T>(all: &mut Vec<Item<T>>, new: Vec<Item<T>>, part: &Range<usize>, document: &str) {
    let mut rivals: Vec<usize> = (0..all.len()).filter(|at| all[*at].part.end > part.start).collect();
    let earlier =
        rivals.iter().map(|at| all[*at].part.clone()).max_by_key(|earlier| earlier.end).unwrap_or(part.clone());
    let text = |span: Range<usize>| SourceText::new(document[span].to_owned());
    let overlap =
        Overlap { shared: text(part.start..earlier.end.min(part.end)), around: text(earlier.start..part.end) };
    let (mut merged, mut places) = (Vec::new(), std::collections::HashSet::new());
    // A model may repeat an item more often than the text has it.
    let is_first = |item: &Item<T>| {
        item.quotes.is_empty()
            || places.insert((item.json.clone(), item.quotes.iter().map(Quote::span).collect::<Vec<_>>()))
    };
    for item in new.into_iter().filter(is_first) {
        let value = serde_json::from_str(&item.json).unwrap_or(Value::Null);
        let is_equal = |old: &Item<T>| serde_json::from_str::<Value>(&old.json).is_ok_and(|old| old == value);
        let is_same = |old: &Item<T>| match item.quotes.is_empty() && old.quotes.is_empty() {
            true => is_equal(old) && merged.iter().filter(|other| **other == value).count() < overlap.room_for(&value),
            false => are_within(&item.quotes, &old.quotes) || are_within(&old.quotes, &item.quotes),
        };
        let find = |test: &dyn Fn(&Item<T>) -> bool| rivals.iter().position(|at| test(&all[*at]));
        let twin = find(&|old| is_same(old) && is_equal(old)).or_else(|| find(&is_same));
        merged.extend(twin.map(|_| value));
        match twin.map(|at| &mut all[rivals.remove(at)]) {
            Some(old) if item.reach() > old.reach() => *old = item,
            // The next part may overlap this one, and not the earlier.
            Some(old) => old.part.end = part.end,
            None => all.push(item),
        }
    }
}
