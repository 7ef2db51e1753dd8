//! An object that only stands around the answer: `{"result": {…}}`.

use super::embedded::unfenced;
use super::objects::{drop_failure, fit_unchecked, only_keys_of};
use super::{Fitter, Mode, Source, echo, root};
use crate::language::{self, Sense};
use crate::markup::ARGUMENT_KEYS;
use crate::report::{ErrorKind, RepairKind};
use crate::schema::shape::{Object, ShapeId, Shapes};
use crate::schema::spelling::fold;
use crate::syntax::Sort;

/// Reads the object at `at` as a wrapper. `None` if it is none: it has a key of the type, or nothing inside it.
#[inline(never)]
pub(super) fn fit_wrapper<'a>(
    fitter: &mut Fitter<'a>,
    s: &Source<'_>,
    at: usize,
    id: ShapeId,
    object: &'a Object,
) -> Option<bool> {
    if object.is_map()
        || !matches!(fitter.mode, Mode::Whole | Mode::Partial)
        || s.members(at).any(|(key, _)| object.knows(&key))
    {
        return None;
    }
    let may_hold = |value: &usize| match s.node(*value).sort() {
        Sort::Object | Sort::Call => true,
        Sort::List => s.node(*value).size() > 1 && s.node(value + 1).sort() == Sort::Object,
        Sort::Str | Sort::Text => unfenced(&s.text(*value)).starts_with('{'),
        _ => false,
    };
    let report = root::failure_in(s, at);
    let inner: Vec<usize> =
        s.members(at).map(|(_, value)| value).filter(|value| report != Some(*value) && may_hold(value)).collect();
    if echo::is_schema(s, at)
        && s.member(at, "properties")
            .is_none_or(|inner| echo::is_echo(s, inner) || s.node(inner).sort() != Sort::Object)
    {
        return Some(echo::refuse_echo(fitter, s, at));
    }
    if inner.is_empty() || object.fields.is_empty() {
        return None;
    }
    let holders: Vec<usize> = inner.into_iter().filter(|value| holds_key(s, *value, object, 0)).collect();
    fitter.setting.budget.spend(s.node(at).size());
    let mut fitting = holders
        .iter()
        .filter(|_| holders.len() > 1)
        .filter_map(|value| Some((*value, fitter.preview(|fitter| fitter.value(s, *value, id)).ok()?)));
    let first = fitting.next();
    // Even equal ones are two things: `{"hall": {"on": true}, "porch": {"on": true}}`.
    if let Some((second, other)) = fitting.next() {
        let kind = if first.is_some_and(|first| first.1 == other) { ErrorKind::Invalid } else { ErrorKind::Ambiguous };
        return Some(fitter.fault(kind, s, second, || "one answer, not a second".to_owned()));
    }
    Some(match first.map(|first| first.0).or(holders.first().copied()) {
        Some(value) if fitter.in_arguments && !may_wrap_arguments(fitter, s, value, id) => {
            fitter.fault(ErrorKind::Invalid, s, value - 1, || only_keys_of(object))
        }
        Some(value) => take_off_wrapper(fitter, s, at, value) && fit_unchecked(fitter, s, value, id),
        None => fitter.mismatch(s, at, id),
    })
}

/// Whether the key of `value` says nothing of the arguments under it: `arguments`, the type's own name, or any key of
/// JSON in a string. `{"dry_run": {…}}` may say much.
fn may_wrap_arguments(fitter: &Fitter<'_>, s: &Source<'_>, value: usize, id: ShapeId) -> bool {
    if s.node(value).is_textual() {
        return true;
    }
    let key = fold(&s.text(value - 1));
    let is_own_name = |id: ShapeId| fitter.shapes.list[id].name.as_deref().is_some_and(|name| fold(name) == key);
    let is_empty_word = key == "properties" || language::is(&key, Sense::AnswerKey);
    is_empty_word || ARGUMENT_KEYS.iter().any(|name| fold(name) == key) || is_own_name(id) || is_own_name(Shapes::ROOT)
}

/// Notes that the object at `at` only wraps the value at `inner`. In a call's arguments it must hold nothing else.
pub(super) fn take_off_wrapper(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, inner: usize) -> bool {
    let mut wrapper = at;
    while fitter.in_arguments && wrapper < inner {
        let is_beside = |value: &usize| !(*value..value + s.node(*value).size()).contains(&inner);
        if let Some(other) = s.members(wrapper).map(|(_, value)| value).find(is_beside) {
            return fitter.fault(ErrorKind::Invalid, s, other - 1, || "only the tool's own arguments".to_owned());
        }
        wrapper += 2;
    }
    let report = root::failure_in(s, at).filter(|report| *report != inner);
    report.is_none_or(|report| drop_failure(fitter, s, report)) && fitter.repair(RepairKind::Wrapper, s, at)
}

/// Whether the value at `at`, or one a few wrappers further in, has a key of `object`.
fn holds_key(s: &Source<'_>, at: usize, object: &Object, depth: usize) -> bool {
    match s.node(at).sort() {
        Sort::Object => s.members(at).any(|(key, value)| {
            object.knows(&key)
                || (depth < 3 && s.node(value).sort() == Sort::Object && holds_key(s, value, object, depth + 1))
        }),
        Sort::List => holds_key(s, at + 1, object, depth),
        Sort::Call => holds_key(s, at + 2, object, depth),
        _ => s.text(at).split(|c: char| "\"'{,:".contains(c)).any(|word| object.knows(word.trim())),
    }
}
