//! Readies loaded unions for fitting: opens nested ones, and indexes their arms by constant, tag and key.

use std::collections::{HashMap, HashSet};

use super::doc::Doc;
use super::error::SchemaError;
use super::shape::{KeyIndex, Kind, Literals, Object, Shape, ShapeId, Shapes, UnionTag};
use super::spelling::{Spellings, fold};

/// How many references and unions may stand between a value and the shape that reads it.
const LONGEST_CHAIN: usize = 32;
/// How many shapes one value may be tried against.
const MOST_CHOICES: usize = 10_000;
/// Fewer choices are tried sooner than they are looked up.
const WORTH_AN_INDEX: usize = 16;

pub(super) fn check_chains(shapes: &Shapes) -> Result<(), SchemaError> {
    (0..shapes.list.len()).try_for_each(|id| check_chain(shapes, id, 0, &mut 0))
}

fn check_chain(shapes: &Shapes, id: ShapeId, length: usize, seen: &mut usize) -> Result<(), SchemaError> {
    *seen += 1;
    if length > LONGEST_CHAIN {
        return Err(SchemaError::new("a `$ref` leads back to itself, or on and on, with no object or list between"));
    }
    if *seen > MOST_CHOICES {
        return Err(SchemaError::new(format!("an `anyOf` or `oneOf` has more than {MOST_CHOICES} arms")));
    }
    match &shapes.list[id].kind {
        Kind::Link(inner) | Kind::Nullable(inner) => check_chain(shapes, *inner, length + 1, seen),
        Kind::Union(union) => union.arms.iter().try_for_each(|arm| check_chain(shapes, *arm, length + 1, seen)),
        _ => Ok(()),
    }
}

/// Whether a value can match two arms of a union.
pub(super) enum Overlap {
    None,
    /// Only an object that lacks this tag.
    Without(String),
    Possible,
}

pub(super) fn overlap(shapes: &Shapes, id: ShapeId) -> Overlap {
    fn leaves(shapes: &Shapes, id: ShapeId, found: &mut Vec<ShapeId>, nulls: &mut usize) {
        *nulls += usize::from(matches!(shapes.list[id].kind, Kind::Null | Kind::Nullable(_)));
        match &shapes.list[id].kind {
            _ if shapes.list[id].is_implied => found.push(id),
            Kind::Never | Kind::Null => {}
            Kind::Link(inner) | Kind::Nullable(inner) => leaves(shapes, *inner, found, nulls),
            Kind::Union(union) => union.arms.iter().for_each(|arm| leaves(shapes, *arm, found, nulls)),
            _ => found.push(id),
        }
    }
    let mut found = Vec::new();
    let mut nulls = 0;
    leaves(shapes, id, &mut found, &mut nulls);
    let is_object = |id: &ShapeId| matches!(shapes.list[*id].kind, Kind::Object(_));
    if found.iter().any(|id| shapes.list[*id].is_implied) && (nulls > 0 || !found.iter().all(is_object)) {
        return Overlap::Possible;
    }
    // Each arm claims a whole JSON type, or some strings, or is an object.
    let mut claims = Vec::new();
    let mut names = HashSet::new();
    let mut objects = Vec::new();
    for id in found {
        match &shapes.list[id].kind {
            Kind::Object(_) => objects.push(id),
            Kind::Literals(literals) if literals.values.iter().all(|value| names.insert(value.identity())) => {}
            Kind::List(_) => claims.push("array"),
            Kind::Text(_) => claims.push("string"),
            Kind::Integer(_) => claims.push("number"),
            Kind::Number(numeric) if !numeric.decimal => claims.push("number"),
            Kind::Bool => claims.push("boolean"),
            _ => return Overlap::Possible,
        }
    }
    let is_claimed_twice = claims.iter().collect::<HashSet<_>>().len() < claims.len();
    if nulls > 1 || is_claimed_twice || (!names.is_empty() && claims.iter().any(|claim| *claim != "array")) {
        return Overlap::Possible;
    }
    let tells_apart = |tag: &UnionTag| tag.untagged.is_empty() && tag.values.iter().all(|(_, arms)| arms.len() == 1);
    let is_required = |key: &str, arm| tag_of(shapes, arm, key).is_some_and(|tag| tag.0.fields[tag.1].required);
    match find_tag(shapes, &objects).filter(tells_apart) {
        _ if objects.len() < 2 => Overlap::None,
        Some(tag) if objects.iter().all(|arm| is_required(&tag.key, *arm)) => Overlap::None,
        Some(tag) => Overlap::Without(tag.key),
        None => Overlap::Possible,
    }
}

pub(super) fn prepare(shapes: &mut Shapes) {
    for id in 0..shapes.list.len() {
        let Kind::Union(union) = &shapes.list[id].kind else { continue };
        let mut choices = Vec::new();
        union.arms.iter().for_each(|arm| open(shapes, *arm, &mut choices));
        let mut seen = HashSet::new();
        choices.retain(|choice| seen.insert(*choice));
        merge_constants(shapes, &mut choices);
        let tag = find_tag(shapes, &choices);
        let by_key = (choices.len() >= WORTH_AN_INDEX).then(|| index_keys(shapes, &choices));
        let mut scalars = choices.iter().filter(|id| !matches!(shapes.core(**id), Kind::Object(_) | Kind::List(_)));
        let only_scalar = scalars.next().copied().filter(|_| scalars.next().is_none());
        if let Kind::Union(union) = &mut shapes.list[id].kind {
            union.choices = choices;
            union.tag = tag;
            union.by_key = by_key;
            union.only_scalar = only_scalar;
        }
    }
}

fn open(shapes: &Shapes, id: ShapeId, choices: &mut Vec<ShapeId>) {
    let shape = &shapes.list[id];
    match &shape.kind {
        Kind::Never => {}
        Kind::Link(inner) if shape.checks.is_empty() => open(shapes, *inner, choices),
        Kind::Union(union) if shape.checks.is_empty() => union.arms.iter().for_each(|arm| open(shapes, *arm, choices)),
        _ => choices.push(id),
    }
}

/// Puts one enum in the place of the first of several constants, so that a value is looked up and not tried on each.
fn merge_constants(shapes: &mut Shapes, choices: &mut Vec<ShapeId>) {
    let constants = |id: &ShapeId| match &shapes.list[*id] {
        Shape { kind: Kind::Literals(literals), checks, .. } if checks.is_empty() => Some(literals),
        _ => None,
    };
    let Some(first) = choices.iter().position(|id| constants(id).is_some()) else { return };
    if choices.iter().filter_map(constants).nth(1).is_none() {
        return;
    }
    let mut values = Vec::new();
    let mut places = HashMap::new();
    let mut names = Vec::new();
    for literals in choices.iter().filter_map(constants) {
        let place = |value: &Doc| {
            *places.entry(value.identity()).or_insert_with(|| {
                values.push(value.clone());
                values.len() - 1
            })
        };
        let own: Vec<usize> = literals.values.iter().map(place).collect();
        names.extend(literals.spellings.entries().map(|(name, index)| (name, own[index])));
    }
    let kind = Kind::Literals(Box::new(Literals { values, spellings: Spellings::new(names) }));
    choices.retain(|id| constants(id).is_none());
    choices.insert(first, shapes.list.len());
    shapes.list.push(Shape { kind, ..Shape::default() });
}

fn index_keys(shapes: &Shapes, choices: &[ShapeId]) -> KeyIndex {
    let mut index = KeyIndex::default();
    for (place, choice) in choices.iter().enumerate() {
        match shapes.core(*choice) {
            Kind::Object(object) if !object.is_map() => {
                object.spellings.names().for_each(|name| index.takers.entry(fold(name)).or_default().push(place))
            }
            _ => index.others.push(place),
        }
    }
    index
}

/// The fixed values that `choice` allows under `key`.
fn tag_of<'s>(shapes: &'s Shapes, choice: ShapeId, key: &str) -> Option<(&'s Object, usize, &'s Literals)> {
    let Kind::Object(object) = shapes.core(choice) else { return None };
    let at = object.spellings.exact(key)?;
    let Kind::Literals(literals) = shapes.core(object.fields[at].shape) else { return None };
    Some((object, at, literals))
}

fn find_tag(shapes: &Shapes, choices: &[ShapeId]) -> Option<UnionTag> {
    let objects =
        choices.iter().filter_map(|id| if let Kind::Object(object) = shapes.core(*id) { Some(object) } else { None });
    let mut best = None::<(&str, usize)>;
    let mut tried = HashSet::new();
    for field in objects.take(8).flat_map(|object| &object.fields).filter(|field| tried.insert(&field.name)) {
        let tags = || choices.iter().filter_map(|choice| tag_of(shapes, *choice, &field.name));
        let values: HashSet<String> = tags().flat_map(|tag| &tag.2.values).map(Doc::identity).collect();
        // A field that is the same enum in every arm tells nothing apart.
        let telling = tags().filter(|tag| tag.2.values.len() == 1 || tag.2.values.len() < values.len()).count();
        let score = telling.min(values.len());
        if score > best.map_or(0, |best| best.1) {
            best = Some((&field.name, score));
        }
    }
    let key = best?.0;
    let mut values = Vec::<(Doc, Vec<ShapeId>)>::new();
    let mut untagged = Vec::new();
    let mut keys = Vec::new();
    let mut names = Vec::new();
    let mut places = HashMap::new();
    for &choice in choices {
        let Some((object, at, literals)) = tag_of(shapes, choice, key) else {
            untagged.push(choice);
            continue;
        };
        keys.extend(object.spellings.names_of(at).map(|name| (name, 0)));
        let place = |value: &Doc| {
            let place = *places.entry(value.identity()).or_insert(values.len());
            values.resize_with(values.len().max(place + 1), || (value.clone(), Vec::new()));
            values[place].1.push(choice);
            place
        };
        let own: Vec<usize> = literals.values.iter().map(place).collect();
        names.extend(literals.spellings.entries().map(|(name, index)| (name, own[index])));
    }
    Some(UnionTag {
        key: key.to_owned(),
        keys: Spellings::new(keys),
        values,
        spellings: Spellings::new(names),
        untagged,
    })
}
