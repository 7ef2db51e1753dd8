//! What holds only for the answer as a whole: tool calls, echoes, and a scalar or list inside an object.

use super::{Asked, Fitter, Mode, Source, call_parts, calls, calls_in, echo, wrappers};
use crate::language::{self, Sense};
use crate::report::{ErrorKind, Fault, RepairKind};
use crate::schema::shape::{Kind, ShapeId, Shapes};
use crate::schema::spelling::{Match, fold};
use crate::syntax::Sort;

/// Keys that a schema has beside its `properties`, and that a type may have as fields.
const OF_SCHEMAS: &[&str] = &["type", "title", "description", "required"];

/// Whether `key` is one such as `error`, and the value at `value` is not empty.
pub(super) fn reports_failure(s: &Source<'_>, key: &str, value: usize) -> bool {
    let is_empty = || match s.node(value).sort() {
        Sort::Null | Sort::False => true,
        Sort::List | Sort::Object => s.node(value).size() == 1,
        _ => {
            let text = s.text(value);
            matches!(&*text, "0" | "[]" | "{}")
                || language::boolean(&text) == Some(false)
                || super::scalars::is_null_word(&text)
        }
    };
    language::is(&fold(key), Sense::Failure) && !is_empty()
}

/// The value of such a member of the object at `at`.
pub(super) fn failure_in(s: &Source<'_>, at: usize) -> Option<usize> {
    s.members(at).find(|(key, value)| reports_failure(s, key, *value)).map(|(_, value)| value)
}

/// Fits the candidate at `at` to the schema's root.
#[inline]
pub fn fit_root(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, enveloped: bool) -> bool {
    fitter.in_arguments |= enveloped;
    match s.node(at).sort() {
        Sort::Object => match call_parts(s, at, &|key| fitter.shapes.knows(Shapes::ROOT, key)) {
            Some(call) => calls::json_call(fitter, s, at, call, Shapes::ROOT, enveloped),
            None => whole_answer(fitter, s, at, Shapes::ROOT),
        },
        Sort::Call => calls::fit_call(fitter, s, Some(at + 1), at + 2, Shapes::ROOT),
        _ => fitter.value(s, at, Shapes::ROOT),
    }
}

/// The answer in the object at `at`, if a dialect asked for it wrapped and that is all the object holds.
#[inline]
pub(super) fn unwrapped(fitter: &Fitter<'_>, s: &Source<'_>, at: usize) -> Option<usize> {
    let inner = fitter.setting.asked.wrapped.then(|| s.member(at, Asked::WRAPPER))??;
    (s.node(inner).size() + 2 == s.node(at).size()).then_some(inner)
}

/// As [`whole_answer`], for a tape that was found inside the candidate.
pub(super) fn deeper_root(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
    fitter.deeper(s, at, |fitter| whole_answer(fitter, s, at, id))
}

pub(super) fn whole_answer(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
    let shapes = fitter.shapes;
    if s.node(at).sort() != Sort::Object {
        return fitter.value(s, at, id);
    }
    if let Some(inner) = unwrapped(fitter, s, at)
        && id == Shapes::ROOT
    {
        return fitter.value(s, inner, id);
    }
    let knows = |key: &str| shapes.knows(id, key);
    // An object that starts with a field is no schema, unless schemas have that key too.
    if let (Kind::Object(object), Some((key, _))) = (shapes.core(id), s.members(at).next())
        && object.spellings.exact(&key).is_some()
        && !OF_SCHEMAS.contains(&&*key)
    {
        return fitter.value(s, at, id);
    }
    if shapes.any_choice(id, &mut |kind| {
        matches!(kind, Kind::Any) || matches!(kind, Kind::Object(object) if object.is_map())
    }) {
        return fitter.value(s, at, id);
    }
    // A schema's own `title`, `type` or `description` is not the field of that name.
    if let Some(inner) = s.member(at, "properties")
        && !knows("properties")
        && echo::is_schema(s, at)
    {
        let is_filled = s.members(inner).any(|(key, _)| knows(&key)) && !echo::is_echo(s, inner);
        let is_beside = s.members(at).any(|(key, _)| knows(&key) && !OF_SCHEMAS.contains(&&*key));
        match (is_filled, is_beside) {
            (true, false) => return wrappers::take_off_wrapper(fitter, s, at, inner) && fitter.value(s, inner, id),
            (false, false)
                if shapes.any_choice(id, &mut |kind| matches!(kind, Kind::Object(_))) || echo::is_echo(s, inner) =>
            {
                return echo::refuse_echo(fitter, s, at);
            }
            _ => {}
        }
    }
    if let Some(null) = null_as_answer(fitter, s, at, id) {
        return fitter.repair(RepairKind::Wrapper, s, at) && fitter.value(s, null, id);
    }
    if shapes.any_choice(id, &mut |kind| matches!(kind, Kind::Object(_))) {
        return fitter.value(s, at, id);
    }
    if let Some(calls) = calls_in(s, at, &knows) {
        return fitter.repair(RepairKind::ToolCall, s, at) && fitter.value(s, calls, id);
    }
    member_as_answer(fitter, s, at, id)
}

/// The null of `{"answer": null}`, where that is no field and the whole answer may be null.
fn null_as_answer(fitter: &Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId) -> Option<usize> {
    let (key, value) = s.members(at).next().filter(|_| s.node(at).size() == 3 && fitter.shapes.allows_null(id))?;
    let is_wrapper = language::is(&fold(&key), Sense::AnswerKey) && !fitter.shapes.knows(id, &key);
    (is_wrapper && s.node(value).sort() == Sort::Null).then_some(value)
}

/// The values in the object at `at`, and in those inside it, that are of the sort that `id` wants.
fn members_of_sort(
    fitter: &mut Fitter<'_>,
    s: &Source<'_>,
    at: usize,
    id: ShapeId,
    depth: usize,
    found: &mut Vec<(usize, bool)>,
) {
    let shapes = fitter.shapes;
    let wants = |test: fn(&Kind) -> bool| shapes.any_choice(id, &mut |kind| test(kind));
    for (key, value) in s.members(at) {
        let node = s.node(value);
        let name = fold(&key);
        let is_schema_word =
            key == "type" && s.members(at).nth(1).is_some() && wants(|kind| matches!(kind, Kind::Text(_)));
        let is_aside = language::is(&name, Sense::Aside) || language::is(&name, Sense::Failure);
        let is_answer = language::is(&name, Sense::AnswerKey);
        let is_of_sort = match node.sort() {
            _ if is_aside || shapes.knows(id, &key) || is_schema_word => continue,
            Sort::Object if depth < 3 && !s.members(value).any(|(key, _)| shapes.knows(id, &key)) => {
                members_of_sort(fitter, s, value, id, depth + 1, found);
                continue;
            }
            Sort::Null if shapes.allows_null(id) && s.node(at).size() == 3 => true,
            Sort::List if wants(|kind| matches!(kind, Kind::List(_))) => true,
            _ if wants(|kind| matches!(kind, Kind::List(_))) => {
                node.is_textual() && super::embedded::unfenced(&s.text(value)).starts_with('[')
                    || (node.sort() == Sort::Object && s.node(at).size() == node.size() + 2)
            }
            Sort::Int | Sort::Float if wants(|kind| matches!(kind, Kind::Integer(_) | Kind::Number(_))) => true,
            Sort::Int | Sort::Float | Sort::True | Sort::False if wants(|kind| matches!(kind, Kind::Text(_))) => {
                s.node(at).size() == 3
            }
            Sort::Int if wants(|kind| matches!(kind, Kind::Bool)) => s.node(at).size() == 3,
            Sort::Str | Sort::Text
                if wants(|kind| matches!(kind, Kind::Integer(_) | Kind::Number(_)))
                    && super::numerals::read(&s.text(value)).is_some() =>
            {
                true
            }
            Sort::Null => false,
            _ => fitter.preview(|fitter| fitter.value(s, value, id)).is_ok(),
        };
        if is_of_sort || is_answer {
            found.push((value, is_answer));
        }
    }
}

/// `{"state": 1}` for a number, `{"tags": […]}` for a list: the member, when exactly one fits.
fn member_as_answer(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
    let shapes = fitter.shapes;
    let is_item =
        matches!(shapes.core(id), Kind::List(list) if s.members(at).any(|(key, _)| shapes.knows(list.item, &key)));
    let holds_values = s.member(at, "items").is_some_and(|items| s.node(items).sort() == Sort::List);
    if echo::is_schema(s, at) && !holds_values && !is_item {
        return echo::refuse_echo(fitter, s, at);
    }
    if let Some(report) = failure_in(s, at)
        && !is_item
    {
        let fault = || {
            Fault::new(ErrorKind::NoAnswer, s.span(s.node(at)), "the answer", format!("an error: {}", s.found(report)))
        };
        return fitter.fault_at(ErrorKind::NoAnswer, fault);
    }
    let mut members = Vec::new();
    members_of_sort(fitter, s, at, id, 0, &mut members);
    members.retain(|(value, _)| !is_item || s.node(*value).size() > 1);
    if let ([(only, _)], false) = (members.as_slice(), is_item) {
        return if fitter.allows(RepairKind::Wrapper) {
            wrappers::take_off_wrapper(fitter, s, at, *only) && fitter.value(s, *only, id)
        } else {
            fitter.mismatch(s, at, id)
        };
    }
    let readings: Vec<(usize, Option<String>)> =
        members.iter().map(|(value, _)| (*value, fitter.preview(|fitter| fitter.value(s, *value, id)).ok())).collect();
    let is_list = matches!(shapes.core(id), Kind::List(_));
    let is_meant = |(value, reading): &&(usize, Option<String>)| {
        reading.is_none()
            && (!is_list
                || members.contains(&(*value, true))
                || (!is_item
                    && s.node(*value).size() > 1
                    && readings.iter().all(|(_, other)| other.as_ref().is_none_or(|other| other == "[]"))))
    };
    if let Some((misfit, _)) = readings.iter().find(is_meant)
        && fitter.mode == Mode::Whole
    {
        return fitter.value(s, *misfit, id);
    }
    let mut fitting = readings.iter().filter(|(_, reading)| reading.is_some());
    match fitting.next() {
        None => fitter.value(s, at, id),
        Some((value, reading))
            if fitting.all(|(_, other)| other == reading)
                && !(is_item && fitter.preview(|fitter| fitter.value(s, at, id)).is_ok()) =>
        {
            wrappers::take_off_wrapper(fitter, s, at, *value) && fitter.value(s, *value, id)
        }
        _ => fitter
            .fault(ErrorKind::Ambiguous, s, at, || format!("only {}", crate::schema::wording::expected(shapes, id))),
    }
}

/// Whether the object at `at` has every field of `id`, so that no member can have been cut off it.
pub fn has_every_field(fitter: &Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
    let at = if s.node(at).sort() == Sort::Call { at + 2 } else { at };
    let is_complete = |id: ShapeId| match fitter.shapes.core(id) {
        Kind::Object(object) if !object.is_map() && !object.fields.is_empty() => {
            let mut is_written = vec![false; object.fields.len()];
            for index in s.members(at).filter_map(|(key, _)| object.spellings.find(&key).position()) {
                is_written[index] = true;
            }
            !is_written.contains(&false)
        }
        _ => false,
    };
    let Kind::Union(union) = fitter.shapes.core(id) else { return is_complete(id) };
    let named = union.tag.as_ref().and_then(|tag| {
        let value = s.members(at).find(|(key, _)| tag.keys.find(key) != Match::None)?.1;
        let (index, _) =
            super::scalars::find_literal(s, value, tag.values.iter().map(|(value, _)| value), &tag.spellings).ok()?;
        Some(&tag.values[index].1)
    });
    named.is_some_and(|arms| arms.iter().copied().all(is_complete))
}
