//! Objects: fields under any spelling, unknown and repeated keys, maps, and wrappers.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashMap;

use super::embedded::unfenced;
use super::{Fitter, Home, Mode, Source, Value, echo};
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
struct Open<'a, 's> {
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
fn only_keys_of(object: &Object) -> String {
    let fields = object.fields.iter().filter(|field| !field.denied).map(|field| quoted(&field.name));
    let patterns = object.patterns.iter().map(|(pattern, _)| format!("those that match {}", pattern.source));
    let keys = listing(fields.chain(patterns));
    if keys.is_empty() { "no keys".to_owned() } else { format!("no other keys than {keys}") }
}

impl<'a> Fitter<'a> {
    /// `given` is a field that a tool call's name fills.
    pub(super) fn object<'s>(
        &mut self,
        s: &Source<'s>,
        at: usize,
        id: ShapeId,
        object: &'a Object,
        given: Option<(usize, &Doc)>,
    ) -> bool {
        let (node, span) = (s.node(at), s.span(s.node(at)));
        let (mut key, end, mut fits) = (at + 1, at + node.size(), true);
        if key < end
            && !object.fields.first().is_some_and(|field| is_named(s, key, field))
            && given.is_none()
            && let Some(fits) = self.wrapper(s, at, id, object)
        {
            return fits;
        }
        let (start, outer_field, dropped) = (self.out.open(span.start), self.field, self.cost.dropped);
        let mut open = Open { object, at, base: self.seen.len(), next: 0, filled: 0, entries: None };
        self.seen.reserve(if open.base == 0 { 64 } else { 0 });
        self.seen.resize(open.base + object.fields.len(), 0);
        if let Some((index, value)) = given {
            self.out.push_text(span.start, &object.fields[index].name);
            (self.seen[open.base + index], open.filled) = (self.out.items.len() as u32, 1);
            self.push_literal(span.start, value);
        }
        while key < end && (fits || !self.quiet) {
            let listed = self.faults.list.len();
            let member_fits = match object.fields.get(open.next) {
                Some(field)
                    if is_named(s, key, field)
                        && self.seen[open.base + open.next] == 0
                        && s.origin.is_none()
                        && self.mode != Mode::Partial =>
                {
                    self.out.push(s.node(key).start, Value::Text(Home::Reply, s.node(key).span()));
                    let index = open.next;
                    self.field_value(s, key + 1, &mut open, index)
                }
                _ => self.other_member(s, key, &mut open),
            };
            if !member_fits {
                self.under(listed, || step_into(object, &s.text(key)));
                fits = false;
            }
            key += 1 + s.node(key + 1).size();
        }
        self.setting.budget.spend(open.filled);
        self.out.close(start, Value::Map, span.end);
        if (open.filled < object.fields.len() || object.count != Count::ANY)
            && (fits || !self.quiet)
            && self.mode != Mode::Partial
        {
            fits &= self.check_absent(s, at, &open, start);
        }
        let has_dropped = self.cost.dropped > dropped;
        if fits && object.may_hide_aliases && (has_dropped || (open.entries.is_some() && !object.fields.is_empty())) {
            self.keep_unknown_members(s, at, object, start);
        } else if fits && has_dropped {
            fits = self.check_dropped(s, at, object);
        }
        self.seen.truncate(open.base);
        self.field = outer_field;
        fits
    }

    /// Fits the value of a field whose key is the last item in `out`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field_value(&mut self, s: &Source<'_>, at: usize, open: &mut Open<'a, '_>, index: usize) -> bool {
        let field = &open.object.fields[index];
        (self.field, open.next) = (Some(field), index + 1);
        if !field.required
            && !self.shapes.allows_null(field.shape)
            && self.mode != Mode::Serde
            && self.is_nothing(s, at, field.shape)
        {
            self.out.items.pop();
            self.seen[open.base + index] = LEFT_OUT;
            return (self.setting.asked.nulls && s.node(at).sort() == Sort::Null)
                || self.repair(RepairKind::NullWord, s, at);
        }
        self.seen[open.base + index] = self.out.items.len() as u32;
        open.filled += 1;
        let fits =
            if self.tries_quotes() { self.quoted_field(s, at, open, index) } else { self.value(s, at, field.shape) };
        if !fits {
            self.seen[open.base + index] = LEFT_OUT;
        }
        fits
    }

    /// As [`Fitter::value`], for a field that is null or left out if it may be and the source does not hold it.
    #[inline(never)]
    fn quoted_field(&mut self, s: &Source<'_>, at: usize, open: &mut Open<'a, '_>, index: usize) -> bool {
        let (field, reading) =
            (&open.object.fields[index], |fitter: &mut Self| fitter.value(s, at, open.object.fields[index].shape));
        let is_nullable = self.shapes.allows_null(field.shape);
        if field.required && !is_nullable {
            return reading(self);
        }
        // The note stands on the key, from which the path of a member that is gone is worked out.
        if let Some(fits) = self.unless_unquoted(s.span(s.node(at - 1)), &reading) {
            return fits;
        }
        if is_nullable {
            self.out.push(s.span(s.node(at)).start, Value::Null);
        } else {
            self.out.items.pop();
            (self.seen[open.base + index], open.filled) = (LEFT_OUT, open.filled - 1);
        }
        true
    }

    /// The field that `key` names in another arm which the object at `at` fits too, and whether it is respelled.
    pub(super) fn companion_field(&self, s: &Source<'_>, at: usize, key: &str) -> Option<(&'a Field, bool)> {
        let companions = self.companions.1.iter().filter(|_| self.companions.0 == s.node(at).start);
        { companions }.find_map(|other| match other.spellings.find(key) {
            Match::Exact(index) => Some((&other.fields[index], false)),
            Match::Respelled(index) => Some((&other.fields[index], true)),
            _ => None,
        })
    }

    fn other_member<'s>(&mut self, s: &Source<'s>, key: usize, open: &mut Open<'a, 's>) -> bool {
        if self.mode != Mode::Partial {
            return self.any_member(s, key, open);
        }
        let _ = self.trial(|fitter| fitter.any_member(s, key, open));
        true
    }

    fn any_member<'s>(&mut self, s: &Source<'s>, key: usize, open: &mut Open<'a, 's>) -> bool {
        let (object, written, place) = (open.object, s.text(key), s.span(s.node(key)).start);
        let is_data = |index: usize| {
            object.is_map()
                && (self.seen[open.base + index] != 0 || s.member(open.at, &object.fields[index].name).is_some())
        };
        let (index, respelled) = match object.spellings.find(&written) {
            Match::Exact(index) => (index, false),
            Match::Respelled(index) if self.mode != Mode::Serde && !is_data(index) => (index, true),
            Match::Several if !object.is_map() && self.allows(RepairKind::KeySpelling) => {
                return self.fault(ErrorKind::Ambiguous, s, key, || "a key spelled exactly as in the type".to_owned());
            }
            _ => return self.other_key(s, key, written, open),
        };
        if respelled && !self.repair(RepairKind::KeySpelling, s, key) {
            return false;
        }
        let field = &object.fields[index];
        match self.seen[open.base + index] {
            0 => {
                self.out.push_text(place, &field.name);
                self.field_value(s, key + 1, open, index)
            }
            earlier => self.repeated(s, key, field.shape, earlier),
        }
    }

    /// A key that has the value at `earlier` in `out` already.
    #[inline(never)]
    fn repeated(&mut self, s: &Source<'_>, key: usize, shape: ShapeId, earlier: u32) -> bool {
        let again = self.preview(|fitter| fitter.value(s, key + 1, shape)).ok();
        let is_same = match earlier {
            LEFT_OUT => again.is_none(),
            earlier => again.is_some_and(|again| again == self.canonical(earlier as usize)),
        };
        if is_same {
            return self.repair(RepairKind::RepeatedKey, s, key);
        }
        let fault = || {
            Fault::new(
                ErrorKind::Ambiguous,
                s.span(s.node(key)),
                "this key once",
                format!("it again, with {}", s.found(key + 1)),
            )
        };
        self.fault_at(ErrorKind::Ambiguous, fault)
    }

    #[inline(never)]
    fn other_key<'s>(
        &mut self,
        s: &Source<'s>,
        key: usize,
        mut written: Cow<'s, str>,
        open: &mut Open<'a, 's>,
    ) -> bool {
        let (object, mut rest) = (open.object, open.object.rest);
        if let Some((field, respelled)) = self.companion_field(s, open.at, &written).filter(|_| rest == Rest::Dropped) {
            (rest, written) = (Rest::Kept(field.shape), Cow::Owned(field.name.clone()));
            if respelled && !self.repair(RepairKind::KeySpelling, s, key) {
                return false;
            }
        }
        if self.in_arguments && (rest == Rest::Dropped || object.lists_no_key) {
            rest = Rest::Forbidden;
        }
        let mut by_pattern =
            object.patterns.iter().filter(|(pattern, _)| pattern.matches(&written)).map(|(_, shape)| *shape);
        let shape = match (by_pattern.next(), rest) {
            (Some(shape), _) | (None, Rest::Kept(shape)) => shape,
            (None, Rest::Dropped) if s.node(key).has(Flags::SUSPECT) || self.may_be_astray(s, &written) => {
                return self.repair(RepairKind::Guess, s, key) && self.repair(RepairKind::UnknownKey, s, key);
            }
            (None, Rest::Dropped) => return self.repair(RepairKind::UnknownKey, s, key),
            (None, Rest::Forbidden) => return self.fault(ErrorKind::Invalid, s, key, || only_keys_of(object)),
        };
        let entries = open.entries.get_or_insert_default();
        if let Some(earlier) = entries.get(&written) {
            return self.repeated(s, key, shape, *earlier);
        }
        let start = self.out.items.len();
        if let Some(key_shape) = object.key_shape {
            let before = self.before();
            // A key is data, so it must fit as it is spelled.
            let fits = self.value(s, key, key_shape)
                && (self.view().text(start) == written || self.mismatch(s, key, key_shape));
            self.rewind(before);
            if !fits {
                return false;
            }
        }
        self.push_string(s, key, &written);
        let fits = self.value(s, key + 1, shape)
            && by_pattern.all(|other| {
                self.preview(|fitter| fitter.value(s, key + 1, other)).is_ok() || self.mismatch(s, key + 1, other)
            });
        entries.insert(written, if fits { start as u32 + 1 } else { LEFT_OUT });
        fits
    }

    /// Whether an unknown key may belong to another object, from which a brace in the wrong place has parted it.
    #[inline(never)]
    fn may_be_astray(&self, s: &Source<'_>, key: &str) -> bool {
        let takes = |shape: &Shape| matches!(&shape.kind, Kind::Object(object) if object.is_map() || object.knows(key));
        self.has_mended(s, ['{', '}'])
            && self.setting.budget.spend(self.shapes.list.len())
            && self.shapes.list.iter().any(takes)
    }

    #[inline(never)]
    fn check_absent(&mut self, s: &Source<'_>, at: usize, open: &Open<'a, '_>, start: usize) -> bool {
        let (object, span, shapes, mut fits) = (open.object, s.span(s.node(at)), self.shapes, true);
        for (index, field) in object.fields.iter().enumerate() {
            if self.seen[open.base + index] != 0 {
                continue;
            }
            let is_needed = |(other, by): (usize, &Field)| {
                by.needs.contains(&index) && !matches!(self.seen[open.base + other], 0 | LEFT_OUT)
            };
            let listed = self.faults.list.len();
            if field.required
                || (self.mode != Mode::Serde && object.has_needs && object.fields.iter().enumerate().any(is_needed))
            {
                let fault =
                    || Fault::new(ErrorKind::Invalid, span, wording::expected(shapes, field.shape), "no such key");
                fits = self.fault_at(ErrorKind::Invalid, fault);
            } else if let Some(string) = self.swallower(s, at, &field.name) {
                fits &= self.repair(RepairKind::Guess, s, string);
            }
            if !fits {
                self.under(listed, || Step::Key(field.name.clone()));
            }
        }
        if fits
            && self.checks_constraints()
            && object.count != Count::ANY
            && !object.count.allows(self.out.children(start).count() / 2)
        {
            return self
                .fault(ErrorKind::Invalid, s, at, || format!("an object with {}", counted(object.count, "key")));
        }
        fits
    }

    /// A string of the object at `at` whose end was judged, and that holds what looks like the absent member `name`.
    fn swallower(&self, s: &Source<'_>, at: usize, name: &str) -> Option<usize> {
        let is_judged = |value: &usize| s.node(*value).is_textual() && s.node(*value).has(Flags::JUDGED);
        let name = LazyCell::new(|| fold(name));
        s.tape.children(at).filter(is_judged).find(|value| {
            let text = s.text(*value);
            text.match_indices([':', '=']).take_while(|_| self.setting.budget.spend(16)).any(|(sign, _)| {
                let head = tail(&text[..sign], 2 * name.len() + 8).trim_end_matches(['"', '\'', '*']);
                let signs = head.rmatch_indices([' ', '"', '\'', '\n', '\r', ',', '*', '(', '>']);
                signs.chain(head.rmatch_indices("\\n")).any(|(start, sign)| fold(&head[start + sign.len()..]) == *name)
            })
        })
    }

    /// Reads the object at `at` as a wrapper. `None` if it is none: it has a key of the type, or nothing inside it.
    #[inline(never)]
    fn wrapper(&mut self, s: &Source<'_>, at: usize, id: ShapeId, object: &'a Object) -> Option<bool> {
        if object.is_map()
            || !matches!(self.mode, Mode::Whole | Mode::Partial)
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
        let report = super::root::failure_in(s, at);
        let inner: Vec<usize> =
            s.members(at).map(|(_, value)| value).filter(|value| report != Some(*value) && may_hold(value)).collect();
        if echo::is_schema(s, at)
            && s.member(at, "properties")
                .is_none_or(|inner| echo::is_echo(s, inner) || s.node(inner).sort() != Sort::Object)
        {
            return Some(self.echo(s, at));
        }
        if inner.is_empty() || object.fields.is_empty() {
            return None;
        }
        let holders: Vec<usize> = inner.into_iter().filter(|value| holds_key(s, *value, object, 0)).collect();
        self.setting.budget.spend(s.node(at).size());
        let mut fitting = holders
            .iter()
            .filter(|_| holders.len() > 1)
            .filter_map(|value| Some((*value, self.preview(|fitter| fitter.value(s, *value, id)).ok()?)));
        let first = fitting.next();
        // Even equal ones are two things: `{"hall": {"on": true}, "porch": {"on": true}}`.
        if let Some((second, other)) = fitting.next() {
            let kind =
                if first.is_some_and(|first| first.1 == other) { ErrorKind::Invalid } else { ErrorKind::Ambiguous };
            return Some(self.fault(kind, s, second, || "one answer, not a second".to_owned()));
        }
        Some(match first.map(|first| first.0).or(holders.first().copied()) {
            Some(value) => self.take_off_wrapper(s, at, value) && self.unchecked(s, value, id),
            None => self.mismatch(s, at, id),
        })
    }

    /// Notes that the object at `at` only wraps the value at `inner`. In a call's arguments it must hold nothing else.
    pub(super) fn take_off_wrapper(&mut self, s: &Source<'_>, at: usize, inner: usize) -> bool {
        let mut wrapper = at;
        while self.in_arguments && wrapper < inner {
            let is_beside = |value: &usize| !(*value..value + s.node(*value).size()).contains(&inner);
            if let Some(other) = s.members(wrapper).map(|(_, value)| value).find(is_beside) {
                return self.fault(ErrorKind::Invalid, s, other - 1, || "only the tool's own arguments".to_owned());
            }
            wrapper += 2;
        }
        self.repair(RepairKind::Wrapper, s, at)
    }

    /// Fits to `id` on behalf of a caller that is fitting to `id` already, and will run its validators.
    pub(super) fn unchecked(&mut self, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
        match (&self.shapes.list[id].kind, s.node(at).sort()) {
            (Kind::Object(object), Sort::Object) => self.deeper(s, at, |fitter| fitter.object(s, at, id, object, None)),
            _ => self.deeper(s, at, |fitter| fitter.value(s, at, id)),
        }
    }

    /// Reads `[{"key": …, "value": …}]` as the map that a provider's dialect could not ask for.
    #[inline(never)]
    pub(super) fn pairs(&mut self, s: &Source<'_>, at: usize, id: ShapeId) -> Option<bool> {
        let mut tape = s.tape.without_nodes();
        let open = tape.open(Sort::Object, s.node(at).start as usize);
        for pair in s.tape.children(at) {
            let (key, value) = (s.node(s.member(pair, "key")?), s.member(pair, "value")?);
            tape.nodes.push(Some(key).filter(|key| !key.is_container())?);
            tape.nodes.extend_from_slice(&s.tape.nodes[value..value + s.node(value).size()]);
        }
        tape.close(open, s.node(at).end as usize);
        Some(self.unchecked(&Source { tape: &tape, ..*s }, open, id))
    }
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
