//! Where each quoted value of an answer stands in its source.

use std::collections::HashMap;
use std::ops::Range;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::Places;
use super::placing::{self, Leaf, Record};
use super::source::SourceText;
use crate::fit::fitted::{QuotedValue, Value, View};
use crate::report::{push_index, push_key};

/// A quoted value's place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quote {
    #[doc(hidden)]
    pub path: String,
    #[doc(hidden)]
    pub span: Range<usize>,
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

impl View<'_> {
    /// The quoted values in the order of the answer, each with its place.
    pub fn quotes(self) -> Vec<Quote> {
        let Some((source, marks)) = self.fitted.quoted() else { return Vec::new() };
        Gatherer::new(self, source, Some(marks)).quotes()
    }

    /// As [`View::quotes`], as if every string and number that stands in `source` were quoted.
    pub fn likely_quotes(self, source: &SourceText) -> Vec<Quote> {
        Gatherer::new(self, source, None).quotes()
    }
}

/// Makes records of an answer's values, for [`placing`].
struct Gatherer<'a> {
    view: View<'a>,
    source: &'a SourceText,
    marks: Option<&'a [QuotedValue]>,
    /// The number of each different value, by whether it is a number and by its text.
    numbered: HashMap<(bool, String), usize>,
    /// The places of each different value.
    places: Vec<Places>,
    /// The path of each leaf.
    paths: Vec<String>,
}

impl<'a> Gatherer<'a> {
    fn new(view: View<'a>, source: &'a SourceText, marks: Option<&'a [QuotedValue]>) -> Gatherer<'a> {
        Gatherer { view, source, marks, numbered: HashMap::new(), places: Vec::new(), paths: Vec::new() }
    }

    fn quotes(mut self) -> Vec<Quote> {
        let mut root = Record::default();
        self.gather(0, &mut String::new(), &mut root);
        let spans = placing::place(self.source.text(), &self.places, root, self.paths.len());
        self.paths.into_iter().zip(spans).map(|(path, span)| Quote { path, span }).collect()
    }

    fn gather(&mut self, at: usize, path: &mut String, record: &mut Record) {
        let view = self.view;
        let length = path.len();
        match view.fitted.items[at].value {
            Value::Null | Value::Bool(_) => {}
            Value::Map(..) => {
                for key in view.fitted.children(at).step_by(2) {
                    push_key(path, view.text(key));
                    self.gather(key + 1, path, record);
                    path.truncate(length);
                }
            }
            Value::List(..) => {
                let mut items = Vec::new();
                for (index, item) in view.fitted.children(at).enumerate() {
                    let mut own = Record::default();
                    push_index(path, index);
                    self.gather(item, path, &mut own);
                    path.truncate(length);
                    items.push(own);
                }
                record.lists.push(items);
            }
            _ => self.gather_scalar(at, path, record),
        }
    }

    fn gather_scalar(&mut self, at: usize, path: &str, record: &mut Record) {
        let mark = self.marks.and_then(|marks| Some(marks[marks.binary_search_by_key(&at, |mark| mark.at).ok()?]));
        let digits = self.view.digits(at);
        let is_number = mark.map_or(digits.is_some(), |mark| mark.is_number);
        let value = self.number_of(is_number, digits.unwrap_or_else(|| self.view.text(at).to_owned()));
        if self.places[value].is_empty() {
            return;
        }
        if mark.is_none() && self.marks.is_some() {
            record.hints.push(value);
            return;
        }
        record.leaves.push(Leaf { number: self.paths.len(), value });
        self.paths.push(path.to_owned());
    }

    fn number_of(&mut self, is_number: bool, text: String) -> usize {
        let Gatherer { source, numbered, places, .. } = self;
        *numbered.entry((is_number, text)).or_insert_with_key(|(_, text)| {
            places.push(if is_number { source.places_of_number(text) } else { as_spelled(source, text) });
            places.len() - 1
        })
    }
}

/// The places that have this very spelling of `text`, or all if none has.
fn as_spelled(source: &SourceText, text: &str) -> Places {
    let all = source.places_of_text(text);
    let exact: Places = all.iter().filter(|place| source.text()[(*place).clone()] == *text).cloned().collect();
    if exact.is_empty() { all } else { exact }
}
