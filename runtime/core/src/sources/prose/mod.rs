//! Numbers, booleans and variants in prose, and how each sentence puts them forward.

pub(crate) mod evidence;
mod in_sentence;
mod marks;
mod mentions;
mod passage;
mod sentences;

use std::borrow::Cow;
use std::ops::Range;

use super::fitting::fit;
use crate::fit::numerals::{self, Doubt};
use crate::language::{self, Sense};
use crate::locate::{Hidden, Layout};
use crate::report::{Fault, Note, Span};
use crate::schema::shape::{Kind, Shapes};
use crate::slices::{head, tail, trimmed};
use crate::sources::task::{Fitting, Task};
use crate::syntax::{Flags, Node, Sort, Tape};
use crate::{ErrorKind, RepairKind};
pub(crate) use mentions::Wanted;
pub(crate) use passage::Passage;

/// A longer text is not one scalar with some markup.
const LONGEST_SCALAR: usize = 200;
/// LaTeX that changes only how its argument looks.
const STYLES: &[&str] = &["\\textbf", "\\textit", "\\text", "\\mathbf", "\\mathrm", "\\displaystyle", "\\quad"];

/// The model's own prose, with the reply's offsets.
fn masked<'t>(task: &Task<'t>, layout: &Layout) -> Cow<'t, str> {
    let text =
        layout.masked(task.c.text, &|hidden, why| why != Hidden::Value || task.c.bytes[hidden.start as usize] == b'{');
    let replaced = |text: Cow<'t, str>, old: &str, new: &str| {
        if text.contains(old) { Cow::Owned(text.replace(old, new)) } else { text }
    };
    let text = STYLES.iter().fold(text, |text, style| replaced(text, style, &" ".repeat(style.len())));
    without_quoted_input(without_calculations(replaced(text, "__", "**")))
}

/// `text` with spaces in place of what a sentence is about: `The tone of ["I am not happy"] is negative.`
fn without_quoted_input(text: Cow<'_, str>) -> Cow<'_, str> {
    const NEAR: usize = 24;
    const FEWEST_WORDS: usize = 3;
    let quotes: Vec<(usize, &str)> = text.match_indices(['"', '“', '”']).collect();
    let is_input = |span: &Range<usize>| {
        let quotation = &text[span.clone()];
        text[span.end..].starts_with(' ')
            && language::first(head(&text[span.end..], NEAR)).has(Sense::Copula)
            && language::last(tail(&text[..span.start], NEAR)).any(&[Sense::Circumstance, Sense::Sort, Sense::Asks])
            && !quotation.contains('\n')
            && quotation.split(' ').count() >= FEWEST_WORDS
    };
    let spans = quotes.chunks_exact(2).map(|pair| pair[0].0..pair[1].0 + pair[1].1.len());
    let inputs: Vec<Range<usize>> = spans.filter(is_input).collect();
    inputs.into_iter().fold(text, |mut text, span| {
        text.to_mut().replace_range(span.clone(), &" ".repeat(span.len()));
        text
    })
}

/// `text` with spaces in place of each `<<9*2=18>>`, which models have learnt to put before a result.
fn without_calculations(text: Cow<'_, str>) -> Cow<'_, str> {
    let Some((first, rest)) = text.split_once("<<") else { return text };
    let is_sum = |(sum, _): &(&str, &str)| sum.contains('=') && sum.is_ascii() && !sum.contains(char::is_whitespace);
    let blanked = rest.split("<<").map(|piece| match piece.split_once(">>").filter(is_sum) {
        Some((sum, rest)) => " ".repeat(sum.len() + "<<>>".len()) + rest,
        None => format!("<<{piece}"),
    });
    Cow::Owned(std::iter::once(first.to_owned()).chain(blanked).collect())
}

/// Whether `written` is `2.500` or `2,500`, after words of a language that has decimal commas.
fn may_be_misread(written: &str, before: &str) -> bool {
    numerals::read(written).is_some_and(|numeral| numeral.doubt != Doubt::None)
        && language::senses(tail(before, LONGEST_SCALAR)).has(Sense::DecimalComma)
}

/// A reply's own prose, and what the type can take from it.
pub(crate) struct Prose<'t> {
    task: &'t Task<'t>,
    masked: Cow<'t, str>,
    wanted: Wanted<'t>,
}

impl<'t> Prose<'t> {
    /// `None` with no type.
    pub fn new(task: &'t Task<'t>, layout: &Layout) -> Option<Prose<'t>> {
        Some(Prose { task, wanted: Wanted::of(task.shapes()?, Shapes::ROOT), masked: masked(task, layout) })
    }

    pub fn trimmed(&self, span: Span) -> Span {
        trimmed(&self.masked, span)
    }

    pub fn passage(&self, span: Span) -> Passage<'_> {
        Passage::new(&self.masked, span, &self.wanted)
    }

    /// The reading of `span` as nothing but a value and its markup, if it is one: `**Yes.**`
    pub fn as_one_value(&self, span: Span) -> Option<Fitting> {
        let task = self.task;
        let text = &task.c.text[span.range()];
        let takes_text = task.may_want(|kind| matches!(kind, Kind::Text(textual) if !textual.fallback));
        if !takes_text && (text.len() >= LONGEST_SCALAR || self.masked[span.range()] != *text) {
            return None;
        }
        let mut tape = Tape::of(Node::new(Sort::Text, Flags::LOOSE, span.start as usize, span.end as usize));
        tape.notes.add(RepairKind::BareWord, span);
        let fitting = fit(task, &mut tape, 0, span, false);
        let is_value = match &fitting {
            // A sentence is not serde's `other` variant.
            Ok(fit) => fit.cost.lossy == 0 && (takes_text || fit.cost.coerced < 2 || !text.contains(' ')),
            Err(faults) => faults.kind() == ErrorKind::Ambiguous,
        };
        is_value.then_some(fitting)
    }

    /// Fits the value at `span`, with `flaw` among its notes.
    pub fn value_at(&self, span: Span, flaw: Option<Note>) -> Fitting {
        let mut tape = Tape::default();
        let written = mentions::plain(&self.masked[span.range()]);
        if may_be_misread(&written, &self.masked[..span.start as usize]) {
            if !self.task.allowed.has(RepairKind::Guess) {
                return Err(Fault::new(ErrorKind::Ambiguous, span, numerals::PLAIN, written).into());
            }
            tape.notes.add(RepairKind::Guess, span);
        }
        tape.push_owned(Sort::Text, Flags::LOOSE, span, written);
        tape.notes.add(RepairKind::Prose, span);
        if let Some(Note { kind, span }) = flaw {
            tape.notes.add(kind, span);
        }
        fit(self.task, &mut tape, 0, span, false)
    }
}
