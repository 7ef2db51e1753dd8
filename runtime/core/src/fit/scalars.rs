//! Strings, booleans, enums and null.

use std::borrow::Cow;

use super::{Fitter, Home, Mode, Source, Value, dates, numbers};
use crate::language::{self, Sense};
use crate::report::{ErrorKind, RepairKind, Span};
use crate::schema::Doc;
use crate::schema::shape::{Kind, Literals, Num, ShapeId, Textual};
use crate::schema::spelling::{Match, Spellings, fold};
use crate::syntax::{Flags, Sort, escapes, words};

/// The boolean that a word for yes or no, or a digit, stands for.
fn truth(word: &str) -> Option<bool> {
    match word {
        "1" => Some(true),
        "0" => Some(false),
        word => language::boolean(word),
    }
}

pub(super) fn is_null_word(text: &str) -> bool {
    text.trim().is_empty() || language::is(text.trim().trim_end_matches('.'), Sense::Nothing)
}

/// Untyped text without the bold type, quotes and full stop that a line puts around a scalar.
pub(super) fn undecorated(text: &str) -> &str {
    let mut text = text.trim().trim_end_matches([',', ';', '。']);
    text = text.strip_suffix(['.', '!']).filter(|rest| !rest.ends_with('.')).unwrap_or(text);
    for (open, close) in [("**", "**"), ("__", "__"), ("*", "*"), ("`", "`"), ("\"", "\""), ("'", "'")] {
        text = text.strip_prefix(open).and_then(|rest| rest.strip_suffix(close)).unwrap_or(text);
    }
    text.trim()
}

/// A text that goes on in indented lines of plain words, as YAML joins it.
fn folded(text: &str) -> Option<String> {
    let (first, rest) = text.split_once('\n')?;
    let goes_on = |line: &str| {
        line.starts_with(' ') && line.trim_start().starts_with(char::is_alphabetic) && !line.contains(": ")
    };
    (!first.trim_end().ends_with(':') && rest.lines().all(goes_on))
        .then(|| text.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}

/// The lines after the first without the indentation that they share.
fn dedented(text: &str) -> Cow<'_, str> {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    match text.lines().skip(1).filter(|line| !line.trim().is_empty()).map(indent).min() {
        Some(shared @ 1..) => {
            let lines = text
                .lines()
                .enumerate()
                .map(|(index, line)| if index == 0 { line } else { &line[shared.min(indent(line))..] });
            Cow::Owned(lines.collect::<Vec<_>>().join("\n"))
        }
        _ => Cow::Borrowed(text),
    }
}

/// Which of `values` the scalar at `at` stands for, and the repair that this takes.
pub(super) fn find_literal<'v>(
    s: &Source<'_>,
    at: usize,
    mut values: impl Iterator<Item = &'v Doc>,
    spellings: &Spellings,
) -> Result<(usize, Option<RepairKind>), ErrorKind> {
    let sort = s.node(at).sort();
    let text = s.text(at);
    let is_unfinished = s.node(at).is_container() || s.node(at).has(Flags::GROWING);
    let by_name = if is_unfinished { return Err(ErrorKind::Invalid) } else { spellings.find(&text) };
    if let (Match::Exact(index), true) = (by_name, s.node(at).is_textual()) {
        return Ok((index, None));
    }
    let number =
        words::number(undecorated(&text)).and_then(|digits| digits.parse().ok()).map(|number| Num::of(&number));
    let word = truth(undecorated(&text));
    let by_value = values.position(|value| match value {
        Doc::Number(wanted) => number.is_some_and(|number| number.compare(Num::of(wanted)).is_eq()),
        Doc::Bool(wanted) => word == Some(*wanted) && number.is_none(),
        _ => false,
    });
    match (by_value, by_name) {
        (Some(index), _) if sort == Sort::Str => {
            Ok((index, Some(if number.is_some() { RepairKind::NumberFromText } else { RepairKind::Boolean })))
        }
        (Some(index), _) => Ok((index, None)),
        (_, Match::Exact(index)) => Ok((index, Some(RepairKind::TextFromScalar))),
        (_, Match::Respelled(index)) => Ok((index, Some(RepairKind::EnumSpelling))),
        (_, Match::Several) => Err(ErrorKind::Ambiguous),
        _ => Err(ErrorKind::Invalid),
    }
}

/// Whether the node at `at` says "nothing" in words that `id` does not take for a value.
#[inline]
pub(super) fn is_nothing(fitter: &Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
    let node = s.node(at);
    if !node.is_textual() || node.span().range().len() > 16 || node.has(Flags::GROWING) {
        return node.sort() == Sort::Null;
    }
    let text = s.text(at);
    if !is_null_word(&text) || names_variant(fitter, s, at, id) {
        return false;
    }
    let is_literal = words::literal(text.trim()).is_some() || (text.is_empty() && !node.has(Flags::VERBATIM));
    let mut takes_text =
        |kind: &Kind| matches!(kind, Kind::Any) || matches!(kind, Kind::Text(textual) if textual.format.is_none());
    (node.sort() == Sort::Text && is_literal) || !fitter.shapes.any_choice(id, &mut takes_text)
}

pub(super) fn names_variant(fitter: &Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
    let text = s.text(at);
    fitter.shapes.any_choice(
        id,
        &mut |kind| matches!(kind, Kind::Literals(literals) if literals.spellings.find(&text) != Match::None),
    )
}

/// Pushes `text`, which is the value of the node at `at` or is made from it.
pub(super) fn push_string(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, text: &str) {
    let node = s.node(at);
    if s.origin.is_none() && std::ptr::eq(text, &s.text[node.span().range()]) {
        fitter.out.push(node.start, Value::Text(Home::Reply, node.span()));
    } else {
        fitter.out.push_text(s.span(node).start, text);
    }
}

pub(super) fn push_literal(fitter: &mut Fitter<'_>, at: u32, value: &Doc) {
    match value {
        Doc::Text(text) => fitter.out.push_text(at, text),
        Doc::Bool(value) => fitter.out.push(at, Value::Bool(*value)),
        Doc::Number(number) => numbers::push_number(fitter, at, &number.to_string()),
        _ => fitter.out.push(at, Value::Null),
    }
}

/// Takes the name of a variable for its value, if the caller allows a guess.
pub(super) fn take_variable(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize) -> bool {
    if fitter.allows(RepairKind::Guess) {
        return fitter.repair(RepairKind::Guess, s, at);
    }
    fitter.fault(ErrorKind::Invalid, s, at, || "the value itself in quotes, and no variable".to_owned())
}

pub(super) fn fit_string(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId, textual: &Textual) -> bool {
    let node = s.node(at);
    if textual.free && node.sort() == Sort::Str && node.has(Flags::ESCAPES) && !textual.fallback {
        let start = fitter.out.rewritten.len();
        fitter.out.rewritten.reserve(if start == 0 { s.text.len().min(1 << 16) } else { 0 });
        escapes::decode(&s.text[node.span().range()], node, &mut fitter.out.rewritten);
        fitter.out.push(s.span(node).start, Value::Text(Home::Rewritten, Span::new(start, fitter.out.rewritten.len())));
        return true;
    }
    if textual.fallback && node.has(Flags::GROWING) {
        return fitter.mismatch(s, at, id);
    }
    let written = s.text(at);
    let mut text = Cow::Borrowed(&*written);
    match node.sort() {
        Sort::Str => {}
        Sort::Text if node.has(Flags::VERBATIM) => {
            fitter.repairs.cost.coerced += u32::from(words::is_scalar(text.trim()) || text.starts_with(['[', '{']))
        }
        Sort::Text if node.has(Flags::VARIABLE) && !take_variable(fitter, s, at) => return false,
        Sort::Text if node.has(Flags::NESTED) && !fitter.repair(RepairKind::Flattened, s, at) => return false,
        Sort::Text if matches!(&*text, "" | "null" | "~") => return fitter.mismatch(s, at, id),
        Sort::Text
            if node.has(Flags::OPEN_ENDED) && textual.format.is_none() && !fitter.repair(RepairKind::Guess, s, at) =>
        {
            return false;
        }
        Sort::Text => {
            // In a union, a number or a list is the better reading of text that looks like one.
            fitter.repairs.cost.coerced += u32::from(words::is_scalar(&text) || text.starts_with(['[', '{']));
            if node.has(Flags::LOOSE) {
                let bold = written
                    .strip_prefix("**")
                    .and_then(|rest| rest.strip_suffix("**"))
                    .filter(|inner| !inner.contains("**"));
                let follows_key = s.text[..node.start as usize].trim_end_matches(' ').ends_with(':');
                text = folded(&written)
                    .filter(|_| follows_key)
                    .map_or_else(|| dedented(bold.unwrap_or(&written)), Cow::Owned);
            }
        }
        _ if !fitter.allows(RepairKind::TextFromScalar) => return fitter.mismatch(s, at, id),
        _ => drop(fitter.repair(RepairKind::TextFromScalar, s, at)),
    }
    fitter.repairs.cost.coerced += 2 * u32::from(textual.fallback);
    if let Some(format) = textual.format
        && fitter.mode != Mode::Serde
        && !textual.has_format(&text)
    {
        match dates::rewrite(undecorated(&text), format).filter(|_| !node.has(Flags::GROWING)) {
            Some(Ok((rewritten, kind))) if fitter.allows(kind) && textual.has_format(&rewritten) => {
                fitter.repair(kind, s, at);
                text = Cow::Owned(rewritten);
            }
            Some(Err(kind)) => return fitter.fault(kind, s, at, || format.wording().to_owned()),
            _ => return fitter.mismatch(s, at, id),
        }
    }
    if fitter.checks_constraints() && !textual.bounds(&text) {
        return fitter.mismatch(s, at, id);
    }
    push_string(fitter, s, at, &text);
    true
}

pub(super) fn fit_boolean(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
    let node = s.node(at);
    let text = s.text(at);
    let folded = if text.len() < 16 { fold(&text) } else { String::new() };
    let is_exact = node.sort() != Sort::Str && words::literal(text.trim()).is_some();
    match truth(&folded) {
        Some(value)
            if is_exact || (fitter.allows(RepairKind::Boolean) && fitter.repair(RepairKind::Boolean, s, at)) =>
        {
            // `"1"` is sooner a number than a boolean.
            fitter.repairs.cost.coerced += u32::from(folded.len() == 1);
            fitter.out.push(s.span(node).start, Value::Bool(value));
            true
        }
        _ => fitter.mismatch(s, at, id),
    }
}

pub(super) fn fit_literal(
    fitter: &mut Fitter<'_>,
    s: &Source<'_>,
    at: usize,
    id: ShapeId,
    literals: &Literals,
) -> bool {
    let node = s.node(at);
    let written = &s.text[node.span().range()];
    if node.sort() == Sort::Str && !node.has(Flags::DECODED) && literals.has(written) {
        push_string(fitter, s, at, written);
        return true;
    }
    match find_literal(s, at, literals.values.iter(), &literals.spellings) {
        Ok((index, repair)) if repair.is_none_or(|kind| fitter.allows(kind) && fitter.repair(kind, s, at)) => {
            push_literal(fitter, s.span(node).start, &literals.values[index]);
            true
        }
        Err(ErrorKind::Ambiguous) => {
            let shapes = fitter.shapes;
            fitter.fault(ErrorKind::Ambiguous, s, at, || {
                format!("exactly {}", crate::schema::wording::expected(shapes, id))
            })
        }
        _ => fitter.mismatch(s, at, id),
    }
}
