//! A number, boolean or variant in prose. It counts if the reply states it, and is lossy if it only mentions it.

mod marks;
mod memory;
mod mentions;
mod seen;
mod sentences;
mod statements;
mod tally;

use std::borrow::Cow;
use std::ops::Range;

use super::fit;
use crate::fit::numerals::{self, Doubt};
use crate::language::{self, Sense};
use crate::locate::{Hidden, Layout, Rank};
use crate::parser::task::{Fitting, Task};
use crate::report::{Fault, Span};
use crate::schema::shape::{Kind, Shapes};
use crate::slices::{head, tail, trimmed};
use crate::syntax::{Flags, Node, Sort, Tape};
use crate::{ErrorKind, RepairKind};
use mentions::Wanted;
use tally::{Force, Verdict};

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

/// The reading of `span` as nothing but a value, if it is one.
fn whole(task: &Task<'_>, masked: &str, span: Span) -> Option<Fitting> {
    let text = &task.c.text[span.range()];
    let takes_text = task.may_want(|kind| matches!(kind, Kind::Text(textual) if !textual.fallback));
    if !takes_text && (text.len() >= LONGEST_SCALAR || masked[span.range()] != *text) {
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

/// Whether `written` is `2.500` or `2,500`, after words of a language that has decimal commas.
fn may_be_misread(written: &str, before: &str) -> bool {
    numerals::read(written).is_some_and(|numeral| numeral.doubt != Doubt::None)
        && language::senses(tail(before, LONGEST_SCALAR)).has(Sense::DecimalComma)
}

fn reading(task: &Task<'_>, masked: &str, verdict: Verdict) -> Option<(Fitting, Span)> {
    let (span, flaw) = match verdict {
        Verdict::Nothing => return None,
        Verdict::Several(span) => {
            return Some((
                Err(Fault::new(ErrorKind::Ambiguous, span, "one answer", "several in the text").into()),
                span,
            ));
        }
        Verdict::Stated(span, _) => (span, None),
        Verdict::Mentioned(span) => (span, Some((RepairKind::Mention, span))),
        Verdict::Contested(span, other) => (span, Some((RepairKind::Rival, other))),
    };
    let (mut tape, written) = (Tape::default(), mentions::plain(&masked[span.range()]));
    if may_be_misread(&written, &masked[..span.start as usize]) {
        if !task.allowed.has(RepairKind::Guess) {
            let fault = Fault::new(ErrorKind::Ambiguous, span, numerals::PLAIN, written);
            return Some((Err(fault.into()), span));
        }
        tape.notes.add(RepairKind::Guess, span);
    }
    tape.push_owned(Sort::Text, Flags::LOOSE, span, written);
    tape.notes.add(RepairKind::Prose, span);
    flaw.into_iter().for_each(|(kind, span)| tape.notes.add(kind, span));
    Some((fit(task, &mut tape, 0, span, false), span))
}

/// What `span` of the reply gives as the value of the root, and where that stands.
pub(super) fn read(
    task: &Task<'_>,
    layout: &Layout,
    span: Span,
    rank: Rank,
    has_failure: bool,
) -> Option<(Fitting, Span)> {
    let masked = masked(task, layout);
    let span = Some(trimmed(&masked, span)).filter(|span| span.start < span.end)?;
    if let Some(fitting) = (!has_failure).then(|| whole(task, &masked, span)).flatten() {
        return Some((fitting, span));
    }
    let wanted = Wanted::of(task.shapes()?, Shapes::ROOT);
    match statements::verdict(&masked, span, &wanted, rank == Rank::Tagged) {
        // Beside JSON that does not fit, a number in the prose is more likely about it than in place of it.
        Verdict::Mentioned(_) | Verdict::Stated(_, Force::Asserted) if has_failure => None,
        verdict => reading(task, &masked, verdict),
    }
}

/// As [`read`], for text after an answer: only what plainly states another counts.
pub(super) fn read_statement(task: &Task<'_>, layout: &Layout, span: Span) -> Option<(Fitting, Span)> {
    let masked = masked(task, layout);
    match statements::verdict(&masked, trimmed(&masked, span), &Wanted::of(task.shapes()?, Shapes::ROOT), false) {
        verdict @ Verdict::Stated(_, Force::Labelled | Force::Chosen | Force::LastLine | Force::Named) => {
            reading(task, &masked, verdict)
        }
        _ => None,
    }
}
