//! Readies loaded unions for fitting: opens nested ones and finds the tag that tells their arms apart.

use super::shape::{Kind, Literals, Object, ShapeId, Shapes, Tag};
use super::spelling::Spellings;
use super::{Doc, SchemaError};

/// How many references and unions may stand between a value and the shape that reads it.
const LONGEST_CHAIN: usize = 32;
/// How many shapes one value may be tried against.
const MOST_CHOICES: usize = 10_000;

pub(super) fn prepare(shapes: &mut Shapes) -> Result<(), SchemaError> {
    for id in 0..shapes.list.len() {
        check_chain(shapes, id, 0, &mut 0)?;
    }
    for id in 0..shapes.list.len() {
        let Kind::Union(union) = &shapes.list[id].kind else { continue };
        let mut choices = Vec::new();
        union.arms.iter().for_each(|arm| open(shapes, *arm, &mut choices));
        let tag = find_tag(shapes, &choices);
        if let Kind::Union(union) = &mut shapes.list[id].kind {
            (union.choices, union.tag) = (choices, tag);
        }
    }
    Ok(())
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

fn open(shapes: &Shapes, id: ShapeId, choices: &mut Vec<ShapeId>) {
    let shape = &shapes.list[id];
    match &shape.kind {
        Kind::Never => {}
        Kind::Link(inner) if shape.checks.is_empty() => open(shapes, *inner, choices),
        Kind::Union(union) if shape.checks.is_empty() && (shapes.of_rust_type || !union.exclusive) => {
            union.arms.iter().for_each(|arm| open(shapes, *arm, choices));
        }
        _ => choices.push(id),
    }
}

/// The fixed values that `choice` allows under `key`.
fn tag_of<'s>(shapes: &'s Shapes, choice: ShapeId, key: &str) -> Option<(&'s Object, usize, &'s Literals)> {
    let Kind::Object(object) = shapes.core(choice) else { return None };
    let at = object.spellings.exact(key)?;
    let Kind::Literals(literals) = shapes.core(object.fields[at].shape) else { return None };
    Some((object, at, literals))
}

fn find_tag(shapes: &Shapes, choices: &[ShapeId]) -> Option<Tag> {
    let objects =
        choices.iter().filter_map(|id| if let Kind::Object(object) = shapes.core(*id) { Some(object) } else { None });
    let mut best: Option<(&str, usize)> = None;
    for field in objects.take(8).flat_map(|object| &object.fields) {
        let tags = || choices.iter().filter_map(|choice| tag_of(shapes, *choice, &field.name));
        let mut values: Vec<String> = tags().flat_map(|tag| &tag.2.values).map(Doc::to_string).collect();
        values.sort();
        values.dedup();
        // A field that is the same enum in every arm tells nothing apart.
        let telling = tags().filter(|tag| tag.2.values.len() == 1 || tag.2.values.len() < values.len()).count();
        let score = telling.min(values.len());
        if score > best.map_or(0, |best| best.1) {
            best = Some((&field.name, score));
        }
    }
    let key = best?.0;
    let (mut values, mut untagged) = (Vec::<(Doc, Vec<ShapeId>)>::new(), Vec::new());
    let (mut keys, mut names) = (Vec::new(), Vec::new());
    for &choice in choices {
        let Some((object, at, literals)) = tag_of(shapes, choice, key) else {
            untagged.push(choice);
            continue;
        };
        keys.extend(object.spellings.names_of(at).map(|name| (name, 0)));
        for (index, value) in literals.values.iter().enumerate() {
            let place = values.iter().position(|(known, _)| known == value).unwrap_or(values.len());
            values.resize_with(values.len().max(place + 1), || (value.clone(), Vec::new()));
            values[place].1.push(choice);
            names.extend(literals.spellings.names_of(index).map(|name| (name, place)));
        }
    }
    Some(Tag { key: key.to_owned(), keys: Spellings::new(keys), values, spellings: Spellings::new(names), untagged })
}
