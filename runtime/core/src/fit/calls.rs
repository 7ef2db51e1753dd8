//! Tool calls: the arguments are the answer, and for an enum of tools the name picks the variant.

use super::{Fitter, Source, Value, objects, root, scalars};
use crate::markup::{ARGUMENT_KEYS, CALL_LISTS, NAME_KEYS, OTHER_KEYS};
use crate::report::{ErrorKind, RepairKind};
use crate::schema::shape::{Kind, Object, Rest, ShapeId, Shapes};
use crate::schema::spelling::{Match, fold};
use crate::syntax::Sort;

/// The positions of a call's name, if it has one, and of its arguments.
pub type CallParts = (Option<usize>, usize);

/// The parts of the object at `at`, if it is a tool call in JSON and the type has no field for the arguments.
#[inline]
pub fn call_parts(s: &Source<'_>, at: usize, knows: &dyn Fn(&str) -> bool) -> Option<CallParts> {
    let mut name = None;
    let mut arguments = None;
    for (key, value) in s.members(at) {
        let key = if key.contains('\\') { key.replace('\\', "").into() } else { key };
        match (&*key, s.node(value).sort()) {
            // `{"function": {"name": …, "arguments": …}}`
            (key, Sort::Object) if NAME_KEYS.contains(&key) && !knows(key) => {
                return call_parts(s, value, knows).filter(|(name, _)| name.is_some());
            }
            (key, Sort::Object | Sort::Str) if ARGUMENT_KEYS.contains(&key) && !knows(key) => arguments = Some(value),
            (key, Sort::Str | Sort::Text) if NAME_KEYS.contains(&key) => name = Some(value),
            (key, _) if OTHER_KEYS.contains(&key) => {}
            _ => return None,
        }
    }
    let arguments =
        arguments.filter(|at| s.node(*at).sort() == Sort::Object || s.text(*at).trim_start().starts_with('{'))?;
    Some((name, arguments))
}

/// The position of the list of tool calls that the value at `at` is or, under a family's key for one, holds.
pub fn calls_in(s: &Source<'_>, at: usize, knows: &dyn Fn(&str) -> bool) -> Option<usize> {
    let list = if s.node(at).sort() == Sort::List {
        at
    } else {
        let mut keys = s.tape.children(at).step_by(2).take(if s.node(at).sort() == Sort::Object { 4 } else { 0 });
        let is_list = |key: &usize| {
            CALL_LISTS
                .iter()
                .any(|name| s.text.as_bytes()[s.node(*key).span().range()] == *name.as_bytes() && !knows(name))
        };
        keys.find(is_list)? + 1
    };
    let is_call = |item: usize| {
        s.node(item).sort() == Sort::Call || call_parts(s, item, knows).is_some_and(|(name, _)| name.is_some())
    };
    (s.node(list).sort() == Sort::List && s.node(list).size() > 1 && s.tape.children(list).all(is_call)).then_some(list)
}

/// Outside an envelope, an object is read as itself where its arguments have nothing of the type.
pub(super) fn json_call(
    fitter: &mut Fitter<'_>,
    s: &Source<'_>,
    at: usize,
    (name, arguments): CallParts,
    id: ShapeId,
    enveloped: bool,
) -> bool {
    let knows = |key: &str| fitter.shapes.knows(id, key);
    let takes_all = fitter.shapes.any_choice(id, &mut |kind| {
        matches!(kind, Kind::Any) || matches!(kind, Kind::Object(object) if object.is_map())
    });
    let has_own_keys = s.members(at).any(|(key, _)| knows(&key));
    let is_about_type = s.node(arguments).sort() == Sort::Str || s.members(arguments).any(|(key, _)| knows(&key));
    let names_variant = name.is_some_and(|name| named_arm(fitter, id, &s.text(name)).is_some());
    if !enveloped
        && (takes_all || (has_own_keys && !is_about_type && !names_variant) || !fitter.allows(RepairKind::ToolCall))
    {
        return fitter.value(s, at, id);
    }
    fitter.repair(RepairKind::ToolCall, s, at) && fit_call(fitter, s, name, arguments, id)
}

pub(super) fn fit_call(
    fitter: &mut Fitter<'_>,
    s: &Source<'_>,
    name: Option<usize>,
    arguments: usize,
    id: ShapeId,
) -> bool {
    let outer = std::mem::replace(&mut fitter.in_arguments, true);
    let fits = fit_arguments(fitter, s, name, arguments, id);
    fitter.in_arguments = outer;
    fits
}

fn fit_arguments(fitter: &mut Fitter<'_>, s: &Source<'_>, name: Option<usize>, arguments: usize, id: ShapeId) -> bool {
    let start = fitter.out.items.len();
    let span = s.span(s.node(arguments));
    let Some((arm, naming)) = name.and_then(|name| named_arm(fitter, id, &s.text(name))) else {
        return match (fitter.shapes.core(id), fitter.depth <= 1) {
            (Kind::List(list), _) if name.is_some_and(|name| named_arm(fitter, list.item, &s.text(name)).is_some()) => {
                let open = fitter.out.open(span.start);
                let fits = fitter.repair(RepairKind::ValueAsList, s, arguments)
                    && fitter.deeper(s, arguments, |fitter| fit_call(fitter, s, name, arguments, list.item));
                fitter.out.close(open, Value::List, span.end);
                fits && (list.count.allows(1) || fitter.mismatch(s, arguments, id))
                    && validate_chain(fitter, s, arguments, id, start)
            }
            (_, true) => root::whole_answer(fitter, s, arguments, id),
            _ => fitter.value(s, arguments, id),
        };
    };
    let is_bare = s.node(arguments).sort() == Sort::Object && s.node(arguments).size() == 1;
    let fits = match naming {
        Naming::Title => fitter.value(s, arguments, arm),
        Naming::Unit(value) => {
            scalars::push_literal(fitter, span.start, value);
            let is_empty = is_bare || matches!(s.text(arguments).trim(), "" | "{}");
            is_empty || fitter.fault(ErrorKind::Invalid, s, arguments, || "no arguments".to_owned())
        }
        Naming::Key(object) => under_key(fitter, s, arguments, object, None, 0),
        Naming::Tag(object, tag, value) => {
            let has_content = is_adjacent(fitter, id, object, tag)
                && !s.members(arguments).any(|(key, _)| object.knows(&key))
                && !is_bare;
            match s.node(arguments).sort() {
                _ if has_content && s.node(arguments).sort() == Sort::Object => {
                    under_key(fitter, s, arguments, object, Some((tag, value)), 1 - tag)
                }
                Sort::Object => fitter.deeper(s, arguments, |fitter| {
                    objects::fit_object(fitter, s, arguments, arm, object, Some((tag, value)))
                }),
                _ => call_in_string(fitter, s, name, arguments, id),
            }
        }
    };
    fits && validate_chain(fitter, s, arguments, arm, start) && validate_chain(fitter, s, arguments, id, start)
}

/// Whether the union `id` keeps each variant's content under one key, beside the tag.
fn is_adjacent(fitter: &Fitter<'_>, id: ShapeId, object: &Object, tag: usize) -> bool {
    let mut holders = 0;
    let has_other_keys = fitter.shapes.any_choice(id, &mut |kind| {
        let Kind::Object(arm) = kind else { return false };
        holders += usize::from(arm.fields.len() == 2);
        arm.fields.iter().any(|field| object.spellings.exact(&field.name).is_none())
    });
    object.fields.len() == 2
        && !has_other_keys
        && (holders > 1 || matches!(fitter.shapes.core(object.fields[1 - tag].shape), Kind::Object(_)))
}

/// Reads arguments that stand in a string, with the call's name before them.
fn call_in_string(fitter: &mut Fitter<'_>, s: &Source<'_>, name: Option<usize>, arguments: usize, id: ShapeId) -> bool {
    let name = name.map(|name| s.text(name)).unwrap_or_default();
    let text = format!("[{}, {}]", crate::schema::wording::quoted(&name), s.text(arguments));
    let mut reader = crate::syntax::Reader::new(0, text.len());
    let halt = reader.run(&crate::syntax::Cursor::new(&text, fitter.setting.rules, fitter.setting.budget));
    let inner = Source { tape: &reader.tape, text: &text, origin: Some(s.span(s.node(arguments))) };
    let is_whole = halt == crate::syntax::Halt::Whole
        && reader.at == text.len()
        && inner.tape.children(0).count() == 2
        && inner.node(2).sort() == Sort::Object;
    if !is_whole || reader.tape.notes.outside(fitter.setting.allowed).next().is_some() {
        return fitter.mismatch(s, arguments, id);
    }
    fitter.repairs.notes.absorb(&reader.tape.notes, inner.origin);
    fitter.repair(RepairKind::JsonInString, s, arguments) && fit_call(fitter, &inner, Some(1), 2, id)
}

/// Makes an object with the arguments as its field `content`, after the tag if there is one.
fn under_key<'a>(
    fitter: &mut Fitter<'a>,
    s: &Source<'_>,
    arguments: usize,
    object: &'a Object,
    tag: Option<(usize, &crate::schema::Doc)>,
    content: usize,
) -> bool {
    let span = s.span(s.node(arguments));
    let open = fitter.out.open(span.start);
    if let Some((index, value)) = tag {
        fitter.out.push_text(span.start, &object.fields[index].name);
        scalars::push_literal(fitter, span.start, value);
    }
    fitter.out.push_text(span.start, &object.fields[content].name);
    let fits =
        fitter.deeper(s, arguments, |fitter| root::whole_answer(fitter, s, arguments, object.fields[content].shape));
    fitter.out.close(open, Value::Map, span.end);
    fits
}

/// Runs the validators of `id` and of all that it links to.
fn validate_chain(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId, start: usize) -> bool {
    let shape = &fitter.shapes.list[id];
    let inner = if let Kind::Link(inner) | Kind::Nullable(inner) = shape.kind {
        validate_chain(fitter, s, at, inner, start)
    } else {
        true
    };
    inner && fitter.validate(s, at, shape, start)
}

/// Whether `name` picks one of the tools that the answer, or each of its items, may be.
pub fn has_tool(fitter: &Fitter<'_>, name: &str) -> bool {
    let id = if let Kind::List(list) = fitter.shapes.core(Shapes::ROOT) { list.item } else { Shapes::ROOT };
    named_arm(fitter, id, name).is_some_and(|(_, naming)| matches!(naming, Naming::Key(_) | Naming::Tag(..)))
}

/// The one arm of the union `id` that a tool's name picks. An exact name beats another spelling.
fn named_arm<'a>(fitter: &Fitter<'a>, id: ShapeId, name: &str) -> Option<(ShapeId, Naming<'a>)> {
    let shapes = fitter.shapes;
    let name = name.rsplit('.').next().unwrap_or(name);
    let (choices, tag) = match shapes.core(id) {
        Kind::Union(union) => (union.choices.as_slice(), union.tag.as_ref()),
        Kind::Literals(_) => (std::slice::from_ref(&id), None),
        _ => return None,
    };
    let position = |found: Match| match found {
        Match::Exact(index) => Some((index, true)),
        Match::Respelled(index) => Some((index, false)),
        _ => None,
    };
    let naming = |arm: ShapeId| match shapes.core(arm) {
        Kind::Literals(literals) => {
            position(literals.spellings.find(name)).map(|(index, exact)| (Naming::Unit(&literals.values[index]), exact))
        }
        Kind::Object(object) => {
            let tagged = tag.and_then(|tag| object.spellings.exact(&tag.key)).and_then(|at| {
                match shapes.core(object.fields[at].shape) {
                    Kind::Literals(literals) => position(literals.spellings.find(name))
                        .map(|(index, exact)| (Naming::Tag(object, at, &literals.values[index]), exact)),
                    _ => None,
                }
            });
            let is_external = object.fields.len() == 1
                && object.fields[0].required
                && (object.rest == Rest::Forbidden || matches!(shapes.core(object.fields[0].shape), Kind::Object(_)));
            let keyed = || {
                position(object.spellings.find(name))
                    .filter(|_| is_external)
                    .map(|(_, exact)| (Naming::Key(object), exact))
            };
            let titled = || {
                shapes.list[arm]
                    .name
                    .as_ref()
                    .filter(|title| fold(title) == fold(name) && !shapes.of_rust_type)
                    .map(|_| (Naming::Title, false))
            };
            tagged.or_else(keyed).or_else(titled)
        }
        _ => None,
    };
    let mut named: Vec<(ShapeId, (Naming<'a>, bool))> =
        choices.iter().filter_map(|arm| Some((*arm, naming(*arm)?))).collect();
    if named.len() > 1 {
        named.retain(|(_, (_, exact))| *exact);
    }
    named.pop().filter(|_| named.is_empty()).map(|(arm, (naming, _))| (arm, naming))
}

/// Where an arm has its name.
enum Naming<'a> {
    /// It is the name.
    Unit(&'a crate::schema::Doc),
    /// As its only key.
    Key(&'a Object),
    /// As the value of this field.
    Tag(&'a Object, usize, &'a crate::schema::Doc),
    /// In the schema only.
    Title,
}
