//! Where each quoted value of an answer stands in its source.

use std::collections::HashMap;
use std::ops::Range;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::source::SourceText;
use crate::fit::fitted::{Mark, Value, View};
use crate::report::{push_index, push_key};

/// A quoted value's place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quote {
    pub(crate) path: String,
    pub(crate) span: Range<usize>,
}

impl Quote {
    /// The value, such as `guests[2].name`. Empty for the answer as a whole.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The bytes of the source that hold it.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }
}

impl Serialize for Quote {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("Quote", 2)?;
        out.serialize_field("path", &self.path)?;
        out.serialize_field("span", &self.span)?;
        out.end()
    }
}

/// Gives each value one of its places. A model lists things in the order of the text, so that is the guide.
struct Placer<'a> {
    view: View<'a>,
    source: &'a SourceText,
    marks: &'a [Mark],
    /// Where the last value stood.
    near: usize,
    /// The places of each value, and which of them a field has had.
    places: HashMap<String, Vec<Range<usize>>>,
    taken: std::collections::HashSet<(String, usize)>,
    quotes: Vec<Quote>,
}

impl View<'_> {
    /// The quoted values in the order of the answer, each with its place.
    pub(crate) fn quotes(self) -> Vec<Quote> {
        let Some((source, marks)) = self.fitted.quoted() else { return Vec::new() };
        let (places, taken) = Default::default();
        let mut placer = Placer { view: self, source, marks, near: 0, places, taken, quotes: Vec::new() };
        placer.within(0, &mut String::new(), &mut String::new());
        placer.quotes
    }
}

impl Placer<'_> {
    /// `field` is `path` without its indexes.
    fn within(&mut self, at: usize, path: &mut String, field: &mut String) {
        let (view, lengths) = (self.view, (path.len(), field.len()));
        if let Ok(index) = self.marks.binary_search_by_key(&at, |mark| mark.at) {
            let span = self.place(self.marks[index], field);
            self.quotes.extend(span.map(|span| Quote { path: path.clone(), span }));
        }
        let is_map = matches!(view.fitted.items[at].value, Value::Map(..));
        for (index, child) in view.fitted.children(at).step_by(1 + usize::from(is_map)).enumerate() {
            if is_map {
                push_key(path, view.text(child));
                push_key(field, view.text(child));
            } else {
                push_index(path, index);
            }
            self.within(child + usize::from(is_map), path, field);
            path.truncate(lengths.0);
            field.truncate(lengths.1);
        }
    }

    /// Of the places that this field has not had yet, the one next to the value before.
    fn place(&mut self, mark: Mark, field: &str) -> Option<Range<usize>> {
        let (view, source) = (self.view, self.source);
        let text = view.digits(mark.at).unwrap_or_else(|| view.text(mark.at).to_owned());
        let places = self.places.entry(format!("{} {text}", mark.is_number)).or_insert_with(|| match mark.is_number {
            true => source.places_of_number(&text).to_vec(),
            false => source.places_of_text(&text).filter(|place| source.text()[place.clone()] == text).collect(),
        });
        let next = places.partition_point(|place| place.start < self.near);
        let is_free = |place: &&Range<usize>| !self.taken.contains(&(field.to_owned(), place.start));
        let sides = [places[next..].iter().find(is_free), places[..next].iter().rev().take(64).find(is_free)];
        // Within a record the order of fields need not be that of the text, but a step back counts for more.
        let distance =
            |place: &&Range<usize>| place.start.checked_sub(self.near).unwrap_or(4 * self.near.abs_diff(place.start));
        let place = sides.into_iter().flatten().min_by_key(distance).or(places.get(next)).or(places.last())?.clone();
        self.taken.insert((field.to_owned(), place.start));
        self.near = place.start;
        Some(place)
    }
}
