//! Objects: fields under any spelling, unknown and repeated keys, and maps.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashMap;

use super::{Fitter, Home, Mode, Source, Value, hidden_aliases, keys, misplaced_keys, quoted, root, scalars, wrappers};
use crate::report::{ErrorKind, Fault, RepairKind, Step};
use crate::schema::Doc;
use crate::schema::shape::{Count, Field, Kind, Object, Rest, Shape, ShapeId};
use crate::schema::spelling::{Match, fold, same};
use crate::schema::wording::{self, counted, listing, quoted};
use crate::slices::tail;
use crate::syntax::{Flags, Sort};

/// In `seen`: the field was written, but has no value in `out`.
const LEFT_OUT: u32 = u32::MAX;

/// One object while its members are fitted.
struct OpenObject<'a, 's> {
    object: &'a Object,
    /// Its position on the tape.
    at: usize,
    /// Where its fields start in `seen`.
    base: usize,
    /// The field that is likeliest to come next.
    next: usize,
    filled: usize,
    /// The keys that are data, each with the position of its value in `out`.
    entries: Option<HashMap<Cow<'s, str>, u32>>,
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn is_named(s: &Source<'_>, key: usize, field: &Field) -> bool {
    let node = s.node(key);
    same(&s.text.as_bytes()[node.span().range()], field.name.as_bytes()) && !node.has(Flags::DECODED)
}

/// The step of a path into the member whose key is `written`, in the type's own spelling if it is a field.
fn step_into(object: &Object, written: &str) -> Step {
    Step::Key(object.spellings.find(written).position().map_or(written, |index| &object.fields[index].name).to_owned())
}

/// What is expected in place of a key that `object` does not take.
pub(super) fn only_keys_of(object: &Object) -> String {
    let fields = object.fields.iter().filter(|field| !field.denied).map(|field| quoted(&field.name));
    let patterns = object.patterns.iter().map(|(pattern, _)| format!("those that match {}", pattern.source));
    let keys = listing(fields.chain(patterns));
    if keys.is_empty() { "no keys".to_owned() } else { format!("no other keys than {keys}") }
}

/// `given` is a field that a tool call's name fills.
pub(super) fn fit_object<'a, 's>(
    fitter: &mut Fitter<'a>,
    s: &Source<'s>,
    at: usize,
    id: ShapeId,
    object: &'a Object,
    given: Option<(usize, &Doc)>,
) -> bool {
    let node = s.node(at);
    let span = s.span(s.node(at));
    let mut key = at + 1;
    let end = at + node.size();
    let mut fits = true;
    if key < end
        && !object.fields.first().is_some_and(|field| is_named(s, key, field))
        && given.is_none()
        && let Some(fits) = wrappers::fit_wrapper(fitter, s, at, id, object)
    {
        return fits;
    }
    let start = fitter.out.open(span.start);
    let outer_field = fitter.field;
    let dropped = fitter.repairs.cost.dropped;
    let mut open = OpenObject { object, at, base: fitter.seen.len(), next: 0, filled: 0, entries: None };
    fitter.seen.reserve(if open.base == 0 { 64 } else { 0 });
    fitter.seen.resize(open.base + object.fields.len(), 0);
    if let Some((index, value)) = given {
        fitter.out.push_text(span.start, &object.fields[index].name);
        (fitter.seen[open.base + index], open.filled) = (fitter.out.items.len() as u32, 1);
        scalars::push_literal(fitter, span.start, value);
    }
    while key < end && (fits || !fitter.faults.is_on_trial()) {
        let listed = fitter.faults.listed();
        let member_fits = match object.fields.get(open.next) {
            Some(field)
                if is_named(s, key, field)
                    && fitter.seen[open.base + open.next] == 0
                    && s.origin.is_none()
                    && fitter.mode != Mode::Partial =>
            {
                fitter.out.push(s.node(key).start, Value::Text(Home::Reply, s.node(key).span()));
                let index = open.next;
                field_value(fitter, s, key + 1, &mut open, index)
            }
            _ => other_member(fitter, s, key, &mut open),
        };
        if !member_fits {
            fitter.faults.put_under(listed, &|| step_into(object, &s.text(key)));
            fits = false;
        }
        key += 1 + s.node(key + 1).size();
    }
    fitter.setting.budget.spend(open.filled);
    fitter.out.close(start, Value::Map, span.end);
    if (open.filled < object.fields.len() || object.count != Count::ANY)
        && (fits || !fitter.faults.is_on_trial())
        && fitter.mode != Mode::Partial
    {
        fits &= check_absent(fitter, s, at, &open, start);
    }
    let has_dropped = fitter.repairs.cost.dropped > dropped;
    if fits && object.may_hide_aliases && (has_dropped || open.entries.is_some()) {
        hidden_aliases::keep_unknown_members(fitter, s, at, object, start);
    } else if fits && has_dropped {
        fits = misplaced_keys::check_dropped(fitter, s, at, object);
    }
    fitter.seen.truncate(open.base);
    fitter.field = outer_field;
    fits
}

/// Fits the value of a field whose key is the last item in `out`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn field_value<'a>(
    fitter: &mut Fitter<'a>,
    s: &Source<'_>,
    at: usize,
    open: &mut OpenObject<'a, '_>,
    index: usize,
) -> bool {
    let field = &open.object.fields[index];
    fitter.field = Some(field);
    open.next = index + 1;
    if !field.required
        && !fitter.shapes.allows_null(field.shape)
        && fitter.mode != Mode::Serde
        && scalars::is_nothing(fitter, s, at, field.shape)
    {
        fitter.out.items.pop();
        fitter.seen[open.base + index] = LEFT_OUT;
        return (fitter.setting.asked.nulls && s.node(at).sort() == Sort::Null)
            || fitter.repair(RepairKind::NullWord, s, at);
    }
    fitter.seen[open.base + index] = fitter.out.items.len() as u32;
    open.filled += 1;
    let fits = if quoted::tries_quotes(fitter) {
        quoted_field(fitter, s, at, open, index)
    } else {
        fitter.value(s, at, field.shape)
    };
    if !fits {
        fitter.seen[open.base + index] = LEFT_OUT;
    }
    fits
}

/// As [`Fitter::value`], for a field that is null or left out if it may be and the source does not hold it.
#[inline(never)]
fn quoted_field<'a>(
    fitter: &mut Fitter<'a>,
    s: &Source<'_>,
    at: usize,
    open: &mut OpenObject<'a, '_>,
    index: usize,
) -> bool {
    let field = &open.object.fields[index];
    let reading = |fitter: &mut Fitter<'a>| fitter.value(s, at, open.object.fields[index].shape);
    let is_nullable = fitter.shapes.allows_null(field.shape);
    if field.required && !is_nullable {
        return reading(fitter);
    }
    // The note stands on the key, from which the path of a member that is gone is worked out.
    if let Some(fits) = quoted::unless_unquoted(fitter, s.span(s.node(at - 1)), &reading) {
        return fits;
    }
    if is_nullable {
        fitter.out.push(s.span(s.node(at)).start, Value::Null);
    } else {
        fitter.out.items.pop();
        (fitter.seen[open.base + index], open.filled) = (LEFT_OUT, open.filled - 1);
    }
    true
}

/// The field that `key` names in another arm which the object at `at` fits too, and whether it is respelled.
pub(super) fn companion_field<'a>(
    fitter: &Fitter<'a>,
    s: &Source<'_>,
    at: usize,
    key: &str,
) -> Option<(&'a Field, bool)> {
    let companions = fitter.arms.companions.1.iter().filter(|_| fitter.arms.companions.0 == s.node(at).start);
    { companions }.find_map(|other| match other.spellings.find(key) {
        Match::Exact(index) => Some((&other.fields[index], false)),
        Match::Respelled(index) => Some((&other.fields[index], true)),
        _ => None,
    })
}

fn other_member<'a, 's>(fitter: &mut Fitter<'a>, s: &Source<'s>, key: usize, open: &mut OpenObject<'a, 's>) -> bool {
    if fitter.mode != Mode::Partial {
        return any_member(fitter, s, key, open);
    }
    let _ = fitter.trial(|fitter| any_member(fitter, s, key, open));
    true
}

fn any_member<'a, 's>(fitter: &mut Fitter<'a>, s: &Source<'s>, key: usize, open: &mut OpenObject<'a, 's>) -> bool {
    let object = open.object;
    let written = s.text(key);
    let place = s.span(s.node(key)).start;
    let is_data = |index: usize| {
        object.is_map()
            && (fitter.seen[open.base + index] != 0 || s.member(open.at, &object.fields[index].name).is_some())
    };
    let (index, respelled) = match object.spellings.find(&written) {
        _ if s.node(key).has(Flags::BY_PLACE) => match sole_required_field(fitter, open) {
            Some(index) => (index, false),
            None => return refuse_by_place(fitter, s, key + 1),
        },
        Match::Exact(index) => (index, false),
        Match::Respelled(index) if fitter.mode != Mode::Serde && !is_data(index) => (index, true),
        Match::Several if !object.is_map() && fitter.allows(RepairKind::KeySpelling) => {
            return fitter.fault(ErrorKind::Ambiguous, s, key, || "a key spelled exactly as in the type".to_owned());
        }
        _ => return other_key(fitter, s, key, written, open),
    };
    if respelled && !fitter.repair(RepairKind::KeySpelling, s, key) {
        return false;
    }
    let field = &object.fields[index];
    match fitter.seen[open.base + index] {
        0 => {
            fitter.out.push_text(place, &field.name);
            field_value(fitter, s, key + 1, open, index)
        }
        earlier => fit_repeated_key(fitter, s, key, field.shape, earlier),
    }
}

/// The one field that must be given and has not been.
fn sole_required_field(fitter: &Fitter<'_>, open: &OpenObject<'_, '_>) -> Option<usize> {
    let is_wanted = |index: &usize| open.object.fields[*index].required && fitter.seen[open.base + index] == 0;
    let mut wanted = (0..open.object.fields.len()).filter(is_wanted);
    wanted.next().filter(|_| wanted.next().is_none())
}

pub(super) fn refuse_by_place(fitter: &mut Fitter<'_>, s: &Source<'_>, value: usize) -> bool {
    fitter.fault(ErrorKind::Invalid, s, value, || "each argument with its name".to_owned())
}

/// Drops the report of a failure at `value`, if the caller allows that. It shows that the rest is no answer.
pub(super) fn drop_failure(fitter: &mut Fitter<'_>, s: &Source<'_>, value: usize) -> bool {
    if fitter.allows(RepairKind::DroppedWords) || fitter.mode != Mode::Whole {
        return fitter.mode != Mode::Whole || fitter.repair(RepairKind::DroppedWords, s, value);
    }
    fitter.fault(ErrorKind::Invalid, s, value, || "an answer with no error beside it".to_owned())
}

/// A key that has the value at `earlier` in `out` already.
#[inline(never)]
fn fit_repeated_key(fitter: &mut Fitter<'_>, s: &Source<'_>, key: usize, shape: ShapeId, earlier: u32) -> bool {
    let again = fitter.preview(|fitter| fitter.value(s, key + 1, shape)).ok();
    let is_same = match earlier {
        LEFT_OUT => again.is_none(),
        earlier => again.is_some_and(|again| again == fitter.canonical(earlier as usize)),
    };
    if is_same {
        return fitter.repair(RepairKind::RepeatedKey, s, key);
    }
    let fault = || {
        Fault::new(
            ErrorKind::Ambiguous,
            s.span(s.node(key)),
            "this key once",
            format!("it again, with {}", s.found(key + 1)),
        )
    };
    fitter.fault_at(ErrorKind::Ambiguous, fault)
}

#[inline(never)]
fn other_key<'a, 's>(
    fitter: &mut Fitter<'a>,
    s: &Source<'s>,
    key: usize,
    mut written: Cow<'s, str>,
    open: &mut OpenObject<'a, 's>,
) -> bool {
    let object = open.object;
    let mut rest = open.object.rest;
    if let Some((field, respelled)) = companion_field(fitter, s, open.at, &written)
        && rest == Rest::Dropped
    {
        rest = Rest::Kept(field.shape);
        written = Cow::Owned(field.name.clone());
        if respelled && !fitter.repair(RepairKind::KeySpelling, s, key) {
            return false;
        }
    }
    if fitter.in_arguments && (rest == Rest::Dropped || object.lists_no_key) {
        rest = Rest::Forbidden;
    }
    let mut by_pattern =
        object.patterns.iter().filter(|(pattern, _)| pattern.matches(&written)).map(|(_, shape)| *shape);
    let shape = match (by_pattern.next(), rest) {
        (Some(shape), _) | (None, Rest::Kept(shape)) => shape,
        (None, Rest::Dropped) if s.node(key).has(Flags::SUSPECT) || may_be_astray(fitter, s, &written) => {
            return fitter.repair(RepairKind::Guess, s, key) && fitter.repair(RepairKind::UnknownKey, s, key);
        }
        (None, Rest::Dropped)
            if root::reports_failure(s, &written, key + 1)
                && s.members(open.at).any(|(other, _)| object.knows(&other)) =>
        {
            return drop_failure(fitter, s, key + 1) && fitter.repair(RepairKind::UnknownKey, s, key);
        }
        (None, Rest::Dropped) => return fitter.repair(RepairKind::UnknownKey, s, key),
        (None, Rest::Forbidden) => return fitter.fault(ErrorKind::Invalid, s, key, || only_keys_of(object)),
    };
    let entries = open.entries.get_or_insert_default();
    if let Some(earlier) = entries.get(&written) {
        return fit_repeated_key(fitter, s, key, shape, *earlier);
    }
    let start = fitter.out.items.len();
    if object.key_shape.is_some_and(|key_shape| !keys::check_key(fitter, s, key, &written, key_shape)) {
        return false;
    }
    scalars::push_string(fitter, s, key, &written);
    let fits = fitter.value(s, key + 1, shape)
        && by_pattern.all(|other| {
            fitter.preview(|fitter| fitter.value(s, key + 1, other)).is_ok() || fitter.mismatch(s, key + 1, other)
        });
    entries.insert(written, if fits { start as u32 + 1 } else { LEFT_OUT });
    fits
}

/// Whether an unknown key may belong to another object, from which a brace in the wrong place has parted it.
#[inline(never)]
fn may_be_astray(fitter: &Fitter<'_>, s: &Source<'_>, key: &str) -> bool {
    let takes = |shape: &Shape| matches!(&shape.kind, Kind::Object(object) if object.is_map() || object.knows(key));
    fitter.has_mended(s, ['{', '}'])
        && fitter.setting.budget.spend(fitter.shapes.list.len())
        && fitter.shapes.list.iter().any(takes)
}

#[inline(never)]
fn check_absent<'a>(
    fitter: &mut Fitter<'a>,
    s: &Source<'_>,
    at: usize,
    open: &OpenObject<'a, '_>,
    start: usize,
) -> bool {
    let object = open.object;
    let span = s.span(s.node(at));
    let shapes = fitter.shapes;
    let mut fits = true;
    for (index, field) in object.fields.iter().enumerate() {
        if fitter.seen[open.base + index] != 0 {
            continue;
        }
        let listed = fitter.faults.listed();
        // serde knows no `dependentRequired`.
        let has = |other: usize| fitter.mode != Mode::Serde && !matches!(fitter.seen[open.base + other], 0 | LEFT_OUT);
        if object.presence.lack(index, &has).is_some() {
            let fault = || Fault::new(ErrorKind::Invalid, span, wording::expected(shapes, field.shape), "no such key");
            fits = fitter.fault_at(ErrorKind::Invalid, fault);
        } else if let Some(string) = string_holding_member(fitter, s, at, &field.name) {
            fits &= fitter.repair(RepairKind::Guess, s, string);
        }
        if !fits {
            fitter.faults.put_under(listed, &|| Step::Key(field.name.clone()));
        }
    }
    if fits
        && fitter.checks_constraints()
        && let Some(count) = object.presence.broken_count(&|| fitter.out.children(start).count() / 2)
    {
        return fitter.fault(ErrorKind::Invalid, s, at, || format!("an object with {}", counted(count, "key")));
    }
    fits
}

/// A string of the object at `at` whose end was judged, and that holds what looks like the absent member `name`.
fn string_holding_member(fitter: &Fitter<'_>, s: &Source<'_>, at: usize, name: &str) -> Option<usize> {
    let is_judged = |value: &usize| s.node(*value).is_textual() && s.node(*value).has(Flags::JUDGED);
    let name = LazyCell::new(|| fold(name));
    s.tape.children(at).filter(is_judged).find(|value| {
        let text = s.text(*value);
        text.match_indices([':', '=']).take_while(|_| fitter.setting.budget.spend(16)).any(|(sign, _)| {
            let head = tail(&text[..sign], 2 * name.len() + 8).trim_end_matches(['"', '\'', '*']);
            let signs = head.rmatch_indices([' ', '"', '\'', '\n', '\r', ',', '*', '(', '>']);
            signs.chain(head.rmatch_indices("\\n")).any(|(start, sign)| fold(&head[start + sign.len()..]) == *name)
        })
    })
}

/// Fits to `id` on behalf of a caller that is fitting to `id` already, and will run its validators.
pub(super) fn fit_unchecked(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
    match (&fitter.shapes.list[id].kind, s.node(at).sort()) {
        (Kind::Object(object), Sort::Object) => {
            fitter.deeper(s, at, |fitter| fit_object(fitter, s, at, id, object, None))
        }
        _ => fitter.deeper(s, at, |fitter| fitter.value(s, at, id)),
    }
}

/// Reads `[{"key": …, "value": …}]` as the map that a provider's dialect could not ask for.
#[inline(never)]
pub(super) fn fit_pairs(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId) -> Option<bool> {
    let mut tape = s.tape.without_nodes();
    let open = tape.open(Sort::Object, s.node(at).start as usize);
    for pair in s.tape.children(at) {
        let key = s.node(s.member(pair, "key")?);
        let value = s.member(pair, "value")?;
        tape.nodes.push(Some(key).filter(|key| !key.is_container())?);
        tape.nodes.extend_from_slice(&s.tape.nodes[value..value + s.node(value).size()]);
    }
    tape.close(open, s.node(at).end as usize);
    Some(fit_unchecked(fitter, &Source { tape: &tape, ..*s }, open, id))
}
