//! Quoted values: each must stand in the source, and a string takes the source's spelling.

pub(super) mod quote;
pub(super) mod source;

use std::sync::Arc;

use super::fitted::Mark;
use source::SourceText;

use super::fitted::{Home, Value};
use super::scalars::is_null_word;
use super::{Fitter, Mode, Source};
use crate::report::{ErrorKind, RepairKind, Span};
use crate::schema::shape::{Kind, Shape};

/// What quoted values are held against.
#[derive(Clone, Copy)]
pub(crate) struct Quoting<'a> {
    pub source: &'a Arc<SourceText>,
    /// An optional field or a list item that is not in the source is dropped.
    pub drops: bool,
}

/// Why a value was not taken for a quote.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unquoted {
    /// `"N/A"` or `""`: the model says that there is none.
    NullWord,
    Invented,
}

/// The source's spelling of `value`: that very one if the source has it, and else the first.
fn spelling<'s>(source: &'s SourceText, value: &str) -> Option<&'s str> {
    /// How many other spellings are passed in search of the model's own.
    const MOST_PASSED: usize = 1000;
    let find = |value: &str| {
        let mut spellings = source.places_of_text(value).map(|place| &source.text()[place]).peekable();
        let first = *spellings.peek()?;
        Some(spellings.take(MOST_PASSED).find(|spelling| *spelling == value).unwrap_or(first))
    };
    // Told to quote, a model may add the quotation marks, or end with a full stop.
    let bare = value.trim().trim_matches(['"', '\'', '“', '”']).trim_end_matches(['.', ',', '。']);
    find(value).or_else(|| find(bare).filter(|_| bare != value))
}

impl Fitter<'_> {
    /// Holds the value at `start` in `out`, which is the node at `at`, against the source.
    pub(super) fn quote(&mut self, s: &Source<'_>, at: usize, shape: &Shape, start: usize) -> bool {
        let Some(Quoting { source, .. }) = self.setting.quoting else { return true };
        let (view, is_decimal) = (self.view(), matches!(&shape.kind, Kind::Number(numeric) if numeric.decimal));
        let digits = view.digits(start).or_else(|| is_decimal.then(|| view.text(start).to_owned()));
        let is_there = match (&digits, self.out.items[start].value) {
            (Some(digits), _) => !source.places_of_number(digits).is_empty(),
            (None, Value::Text(..)) => match spelling(source, view.text(start)) {
                Some(spelling) if spelling == view.text(start) => true,
                Some(spelling) if matches!(&shape.kind, Kind::Text(textual) if !textual.allows(spelling)) => false,
                Some(spelling) => {
                    self.out.items[start].value = Value::Text(Home::Rewritten, self.out.keep(spelling));
                    true
                }
                None => false,
            },
            _ => return true,
        };
        if is_there {
            self.out.mark_quoted(source, Mark { at: start, is_number: digits.is_some() });
            return true;
        }
        let says_nothing = digits.is_none() && is_null_word(self.view().text(start));
        self.unquoted = Some(if says_nothing { Unquoted::NullWord } else { Unquoted::Invented });
        self.fault(ErrorKind::Invalid, s, at, || "words copied exactly from the text".to_owned())
    }

    /// Whether a value that may be missing is first tried, to see if it is only its quote that fails.
    #[inline]
    pub(super) fn tries_quotes(&self) -> bool {
        self.setting.quoting.is_some() && self.mode == Mode::Whole
    }

    /// Runs `reading` on a value that may be missing. `None` if it was left out, with a note at `span`.
    pub(super) fn unless_unquoted(&mut self, span: Span, reading: &dyn Fn(&mut Self) -> bool) -> Option<bool> {
        self.unquoted = None;
        let Err(kind) = self.trial(reading) else { return Some(true) };
        match self.unquoted {
            Some(Unquoted::NullWord) if self.allows(RepairKind::NullWord) => self.repair_at(RepairKind::NullWord, span),
            Some(_) if self.setting.quoting.is_some_and(|quoting| quoting.drops) => {
                self.repair_at(RepairKind::Unquoted, span)
            }
            _ if self.quiet => return Some(self.doubts(kind)),
            // Once more, so that its faults are recorded.
            _ => return Some(reading(self)),
        };
        self.unquoted = None;
        None
    }
}
