//! Values that have no type at all.

use std::collections::HashMap;

use super::embedded::json;
use super::{Fitter, Mode, Source, Value, embedded, numbers, objects, scalars};
use crate::report::{ErrorKind, Fault, RepairKind, Span, Step};
use crate::syntax::{Cursor, Flags, Sort, bullets, words, yaml};

/// Takes the node at `at` as it is written.
pub(super) fn fit_any(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize) -> bool {
    let node = s.node(at);
    let span = s.span(s.node(at));
    match node.sort() {
        Sort::Null => fitter.out.push(span.start, Value::Null),
        Sort::True | Sort::False => fitter.out.push(span.start, Value::Bool(node.sort() == Sort::True)),
        Sort::Int | Sort::Float if s.text(at).parse().is_ok_and(f64::is_finite) => {
            numbers::push_number(fitter, span.start, &s.text(at))
        }
        Sort::Int | Sort::Float => {
            return fitter.fault(ErrorKind::Invalid, s, at, || "a number that is not so large".to_owned());
        }
        Sort::Str => scalars::push_string(fitter, s, at, &s.text(at)),
        Sort::Text => return any_text(fitter, s, at),
        Sort::Object if s.is_by_place(at) => return objects::refuse_by_place(fitter, s, at + 2),
        Sort::Call => return fitter.deeper(s, at, |fitter| fit_any(fitter, s, at + 2)),
        Sort::List | Sort::Object => return fitter.deeper(s, at, |fitter| any_container(fitter, s, at)),
    }
    true
}

fn any_container(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize) -> bool {
    let span = s.span(s.node(at));
    let is_object = s.node(at).sort() == Sort::Object;
    let start = fitter.out.open(span.start);
    let mut keys = HashMap::new();
    for (index, child) in s.tape.children(at).step_by(1 + usize::from(is_object)).enumerate() {
        let before = fitter.before();
        let listed = fitter.faults.listed();
        let key = is_object.then(|| s.text(child));
        key.iter().for_each(|key| scalars::push_string(fitter, s, child, key));
        let mut fits = fit_any(fitter, s, child + usize::from(is_object));
        if let Some(key) = key.clone()
            && fits
        {
            let earlier = *keys.entry(key).or_insert(before.items + 1);
            if earlier <= before.items {
                let is_same = fitter.canonical(earlier) == fitter.canonical(before.items + 1);
                fitter.rewind(before);
                let fault = || {
                    Fault::new(
                        ErrorKind::Ambiguous,
                        s.span(s.node(child)),
                        "this key once",
                        "it again, with another value",
                    )
                };
                fits = if is_same {
                    fitter.repair(RepairKind::RepeatedKey, s, child)
                } else {
                    fitter.mode == Mode::Partial || fitter.fault_at(ErrorKind::Ambiguous, fault)
                };
            }
        }
        if !fits {
            fitter
                .faults
                .put_under(listed, &|| key.as_deref().map_or(Step::Index(index), |key| Step::Key(key.to_owned())));
            return false;
        }
    }
    fitter.out.close(start, if is_object { Value::Map } else { Value::List }, span.end);
    true
}

/// Untyped text with no type: a literal, a number, JSON, a YAML block, or else a string.
fn any_text(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize) -> bool {
    let node = s.node(at);
    let text = s.text(at);
    let c = Cursor::new(s.text, embedded::rules_within(fitter), fitter.setting.budget);
    let content = text.trim();
    let tape = match content.as_bytes().first() {
        _ if node.has(Flags::DECODED) || !fitter.setting.budget.spend(text.len()) => None,
        Some(b'{' | b'[') => {
            json(&c, Span { start: node.end - text.trim_start().len() as u32, end: node.end }, None).ok()
        }
        Some(_) if node.has(Flags::LOOSE) && s.text[..node.start as usize].trim_end_matches(' ').ends_with('\n') => {
            let is_list = content.starts_with(['-', '*']) || content.starts_with("1.");
            if is_list { bullets::read(&c, node.span()) } else { yaml::read(s.text, node.span(), c.rules.max_depth) }
        }
        _ => None,
    };
    match (
        tape.filter(|tape| tape.nodes[0].is_container() && tape.notes.outside(fitter.setting.allowed).next().is_none()),
        words::literal(content),
        words::number(content),
    ) {
        (Some(tape), ..) => {
            fitter.repairs.notes.absorb(&tape.notes, s.origin);
            return fit_any(fitter, &Source { tape: &tape, ..*s }, 0);
        }
        (_, Some((Sort::Null, _)), _) => fitter.out.push(s.span(node).start, Value::Null),
        (_, Some((sort, _)), _) => fitter.out.push(s.span(node).start, Value::Bool(sort == Sort::True)),
        (_, _, Some(digits)) if digits.parse().is_ok_and(f64::is_finite) => {
            numbers::push_number(fitter, s.span(node).start, &digits)
        }
        _ if node.has(Flags::VARIABLE) && !scalars::take_variable(fitter, s, at) => return false,
        _ if node.has(Flags::OPEN_ENDED) && !fitter.repair(RepairKind::Guess, s, at) => return false,
        _ => scalars::push_string(fitter, s, at, &text),
    }
    true
}
