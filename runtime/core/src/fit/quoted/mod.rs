//! Quoted values: each must stand in the source, and a string takes the source's spelling.

mod commas;
mod echoes;
mod fractions;
mod numbers;
mod placing;
pub(super) mod quote;
mod scales;
mod signs;
pub(super) mod source;
mod words;

use std::ops::Range;
use std::sync::Arc;

use source::{Gap, SourceText};

use super::fitted::{Home, QuotedValue, Value};
use super::scalars::is_null_word;
use super::{Fitter, Mode, Source};
use crate::report::error::Failure;
use crate::report::{ErrorKind, Fault, RepairKind, Span};
use crate::schema::shape::{Kind, Shape};

/// Where a value stands in a source, in order.
type Places = Arc<[Range<usize>]>;

/// What quoted values are held against.
#[derive(Clone, Copy)]
pub struct Quoting<'a> {
    pub source: &'a Arc<SourceText>,
    /// An optional field or a list item that is not in the source is dropped.
    pub drops: bool,
}

/// Why a value was not taken for a quote, or that a record is only being searched for one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unquoted {
    /// `"N/A"` or `""`: the model says that there is none.
    NullWord,
    Invented,
    /// Every quoted value passes, so that all of them are seen.
    Surveying {
        has_found: bool,
    },
}

impl Gap {
    /// What is wrong with the call, and how to mend it.
    fn cause(self) -> &'static str {
        match self {
            Gap::NoSource => "there is no source to check it against; give a source, or turn the quote check off",
            Gap::Attachment => {
                "it is not in the text, and an image or a PDF cannot be checked; give its text as the source, or turn the \
                 quote check off"
            }
        }
    }
}

/// The source's spelling of `value`: that very one if the source has it, and else the first.
fn spelling<'s>(source: &'s SourceText, value: &str) -> Option<&'s str> {
    /// How many other spellings are passed in search of the model's own.
    const MOST_PASSED: usize = 1000;
    let find = |value: &str| {
        let places = source.places_of_text(value);
        let mut spellings = places.iter().map(|place| &source.text()[place.clone()]).peekable();
        let first = *spellings.peek()?;
        Some(spellings.take(MOST_PASSED).find(|spelling| *spelling == value).unwrap_or(first))
    };
    // Told to quote, a model may add the quotation marks, or end with a full stop.
    let bare = value.trim().trim_matches(['"', '\'', '“', '”']).trim_end_matches(['.', ',', '。']);
    find(value).or_else(|| find(bare).filter(|_| bare != value))
}

/// Holds the value at `start` in `out`, which is the node at `at`, against the source.
pub(super) fn check_quote(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, shape: &Shape, start: usize) -> bool {
    let Some(Quoting { source, .. }) = fitter.setting.quoting else { return true };
    let view = fitter.view();
    let is_decimal = matches!(&shape.kind, Kind::Number(numeric) if numeric.decimal);
    let digits = view.digits(start).or_else(|| is_decimal.then(|| view.text(start).to_owned()));
    let is_there = match (&digits, fitter.out.items[start].value) {
        (Some(digits), _) => !source.places_of_number(digits).is_empty(),
        (None, Value::Text(..)) => match spelling(source, view.text(start)) {
            Some(spelling) if spelling == view.text(start) => true,
            // A variant keeps the type's spelling.
            Some(_) if matches!(shape.kind, Kind::Literals(_)) => true,
            Some(spelling) if matches!(&shape.kind, Kind::Text(textual) if !textual.allows(spelling)) => false,
            Some(spelling) => {
                fitter.out.items[start].value = Value::Text(Home::Rewritten, fitter.out.keep(spelling));
                true
            }
            None => false,
        },
        _ => return true,
    };
    if let Some(Unquoted::Surveying { has_found }) = &mut fitter.unquoted {
        *has_found |= is_there;
        return true;
    }
    if is_there {
        fitter.out.mark_quoted(source, QuotedValue { at: start, is_number: digits.is_some() });
        return true;
    }
    let says_nothing = digits.is_none() && is_null_word(fitter.view().text(start));
    if let (Some(gap), false) = (source.gap(), says_nothing) {
        return cannot_check(fitter, s, at, gap);
    }
    fitter.unquoted = Some(if says_nothing { Unquoted::NullWord } else { Unquoted::Invented });
    fitter.fault(ErrorKind::Invalid, s, at, || "words copied exactly from the text".to_owned())
}

/// The value may be right, so it is neither dropped nor asked for again.
#[cold]
fn cannot_check(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, gap: Gap) -> bool {
    let found = format!("{}, but {}", s.found(at), gap.cause());
    let fault = Fault::new(ErrorKind::Invalid, s.quoted_span(at), "a quoted value", found);
    let failure = Failure::new(format!("a quoted value could not be checked: {}", gap.cause()).into());
    fitter.unquoted = None;
    fitter.fault_at(ErrorKind::Invalid, || Fault { failure: Some(failure.clone()), ..fault.clone() })
}

/// Whether a value that may be missing is first tried, to see if it is only its quote that fails.
#[inline]
pub(super) fn tries_quotes(fitter: &Fitter<'_>) -> bool {
    fitter.setting.quoting.is_some() && fitter.mode == Mode::Whole
}

/// Runs `reading` on a value that may be missing. `None` if it was left out, with a note at `span`.
pub(super) fn unless_unquoted<'a>(
    fitter: &mut Fitter<'a>,
    span: Span,
    reading: &dyn Fn(&mut Fitter<'a>) -> bool,
) -> Option<bool> {
    if matches!(fitter.unquoted, Some(Unquoted::Surveying { .. })) {
        return Some(reading(fitter));
    }
    let drops = fitter.setting.quoting.is_some_and(|quoting| quoting.drops);
    fitter.unquoted = None;
    let Err(kind) = fitter.trial(|fitter| unless_emptied(fitter, reading)) else { return Some(true) };
    let why = fitter.unquoted;
    match why {
        Some(Unquoted::NullWord) if fitter.allows(RepairKind::NullWord) && quotes_nothing(fitter, reading) => {
            fitter.repair_at(RepairKind::NullWord, span)
        }
        Some(_) if drops && quotes_nothing(fitter, reading) => fitter.repair_at(RepairKind::Unquoted, span),
        _ if fitter.faults.is_on_trial() => {
            fitter.unquoted = why;
            return Some(fitter.faults.add_to_trial(kind));
        }
        // Once more, so that its faults are recorded.
        _ => return Some(reading(fitter)),
    };
    fitter.unquoted = None;
    None
}

/// Runs `reading`, and fails a record of which only nulls are left once its invented values are dropped.
fn unless_emptied<'a>(fitter: &mut Fitter<'a>, reading: &dyn Fn(&mut Fitter<'a>) -> bool) -> bool {
    let start = fitter.out.items.len();
    let lossy = fitter.repairs.cost.lossy;
    if !reading(fitter) {
        return false;
    }
    let is_record = fitter.out.items.get(start).is_some_and(|item| matches!(item.value, Value::Map(..)));
    let is_null = |at: usize| matches!(fitter.out.items[at].value, Value::Null);
    let is_emptied =
        is_record && fitter.repairs.cost.lossy > lossy && fitter.out.children(start).skip(1).step_by(2).all(is_null);
    if is_emptied && fitter.setting.quoting.is_some_and(|quoting| quoting.drops) {
        fitter.unquoted = Some(Unquoted::Invented);
        return false;
    }
    true
}

/// Whether the source holds none of the quoted values in what `reading` reads. `{name: Ana, city: Atlantis}` is a
/// real row with one wrong field, and so must not be dropped.
fn quotes_nothing<'a>(fitter: &mut Fitter<'a>, reading: &dyn Fn(&mut Fitter<'a>) -> bool) -> bool {
    fitter.unquoted = Some(Unquoted::Surveying { has_found: false });
    let mut fits = false;
    // The trial fails, so that it leaves nothing behind.
    let _ = fitter.trial(|fitter| {
        fits = reading(fitter);
        false
    });
    fitter.unquoted.take() == Some(Unquoted::Surveying { has_found: false }) && fits
}
