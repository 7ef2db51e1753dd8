//! Narrows one place of a schema to values that are known only at run time.

use super::doc::Doc;
use super::error::SchemaError;
use super::keywords::{Types, private};
use super::refs::Refs;
use super::shape::{Kind, Rest, ShapeId, Shapes};
use crate::report::error::{Hop, hops_of};

/// How many references and unions are followed for one path. More can only be a circle.
const MOST_TURNS: usize = 64;

/// `root` with `choices` at `path`. What the path shares with other places is copied, so that those stay as they are.
pub(super) fn narrowed(root: &Doc, path: &str, choices: &[Doc]) -> Result<Doc, SchemaError> {
    let steps = hops_of(path).ok_or_else(|| SchemaError::new(format!("{path:?} is no path like `lines[].sku`")))?;
    if choices.is_empty() {
        return Err(SchemaError::new(format!("there are no choices for {path:?}, so no value would fit")));
    }
    let narrowed = Narrower { refs: Refs::new(root), choices }.at(root, &steps, 0);
    narrowed
        .ok_or_else(|| SchemaError::new(format!("the schema has no value at {path:?} that could take these choices")))
}

/// The shapes of the values at `path`.
pub(super) fn places(shapes: &Shapes, path: &str) -> Vec<ShapeId> {
    let step = |places: Vec<ShapeId>, step: &Hop| places.into_iter().flat_map(|id| inside(shapes, id, step)).collect();
    hops_of(path).map_or(Vec::new(), |steps| steps.iter().fold(vec![Shapes::ROOT], step))
}

/// Fails if a constraint at `path` has ruled one of `choices` out.
pub(super) fn check(shapes: &Shapes, path: &str, choices: &[Doc]) -> Result<(), SchemaError> {
    let mut places = places(shapes, path);
    let mut allowed = std::collections::HashSet::new();
    for _ in 0..MOST_TURNS {
        let mut items = Vec::new();
        for id in places {
            shapes.any_choice(id, &mut |kind| {
                match kind {
                    Kind::Literals(literals) => allowed.extend(literals.values.iter().map(Doc::to_string)),
                    Kind::List(list) => items.push(list.item),
                    _ => {}
                }
                false
            });
        }
        places = items;
    }
    match choices.iter().find(|choice| !allowed.contains(&choice.to_string())) {
        Some(choice) => Err(SchemaError::new(format!("the choice {choice} does not fit the schema at {path:?}"))),
        None => Ok(()),
    }
}

fn inside(shapes: &Shapes, id: ShapeId, step: &Hop) -> Vec<ShapeId> {
    let mut found = Vec::new();
    shapes.any_choice(id, &mut |kind| {
        match (kind, step) {
            (Kind::Object(object), Hop::Key(key)) => {
                found.extend(object.spellings.exact(key).map(|index| object.fields[index].shape))
            }
            (Kind::Object(object), Hop::Each) => {
                found.extend(if let Rest::Kept(shape) = object.rest { Some(shape) } else { None })
            }
            (Kind::List(list), Hop::Each) => found.push(list.item),
            (Kind::List(list), Hop::Index(index)) => found.extend(list.prefix.get(*index)),
            _ => {}
        }
        false
    });
    found
}

struct Narrower<'d> {
    refs: Refs<'d>,
    choices: &'d [Doc],
}

impl Narrower<'_> {
    /// A copy of `doc` with the choices at `steps`, or `None` if it has no such place.
    fn at(&self, doc: &Doc, steps: &[Hop], turns: usize) -> Option<Doc> {
        let mut copy = if *doc == Doc::Bool(true) { Doc::object([]) } else { doc.clone() };
        let mut is_found = false;
        for keyword in ["allOf", "anyOf", "oneOf"].into_iter().filter(|_| turns < MOST_TURNS) {
            let arms = doc.get(keyword).map_or(&[][..], Doc::items);
            let narrowed: Vec<Option<Doc>> = arms.iter().map(|arm| self.at(arm, steps, turns + 1)).collect();
            if narrowed.iter().any(Option::is_some) {
                // At the end of the path, an arm that takes no choice would let other values in.
                let is_kept = |arm: &&Doc| !steps.is_empty() || keyword == "allOf" || Types::of(arm) == Types::NULL;
                let arms =
                    narrowed.into_iter().zip(arms).filter_map(|(new, old)| new.or(Some(old).filter(is_kept).cloned()));
                copy.set(keyword, Doc::List(arms.collect()));
                is_found = true;
            }
        }
        let target = self.refs.follow(doc).ok()?.pop().filter(|_| turns < MOST_TURNS);
        if let Some(mut narrowed) = target.and_then(|(target, _)| self.at(target, steps, turns + 1)) {
            ["$defs", "definitions", "$id", "$schema", private::NAME].iter().for_each(|key| narrowed.remove(key));
            let others = copy.get("allOf").map_or(&[][..], Doc::items);
            copy.set("allOf", Doc::List(others.iter().cloned().chain([narrowed]).collect()));
            copy.remove("$ref");
            is_found = true;
        }
        let is_plain = ["$ref", "allOf", "anyOf", "oneOf"].iter().all(|keyword| doc.get(keyword).is_none());
        is_found |= self.inside(doc, &mut copy, steps, turns).is_some();
        if steps.is_empty() && is_plain && !is_found {
            is_found = self.here(doc, &mut copy).is_some();
        }
        is_found.then_some(copy)
    }

    /// Takes one step. Where the path ends at a list, the choices are for its items.
    fn inside(&self, doc: &Doc, copy: &mut Doc, steps: &[Hop], turns: usize) -> Option<()> {
        let rest = steps.get(1..).unwrap_or_default();
        let (keyword, narrowed) = match steps.first() {
            Some(Hop::Key(key)) => {
                let mut properties = doc.get("properties")?.clone();
                properties.set(key, self.at(doc.get("properties")?.get(key)?, rest, turns)?);
                ("properties", properties)
            }
            Some(Hop::Index(index)) => {
                let listed = doc.get("prefixItems")?.items();
                let narrowed = self.at(listed.get(*index)?, rest, turns)?;
                let mut items = listed.to_vec();
                items[*index] = narrowed;
                ("prefixItems", Doc::List(items))
            }
            Some(Hop::Each) if doc.get("items").is_none() => {
                ("additionalProperties", self.at(doc.get("additionalProperties")?, rest, turns)?)
            }
            _ => ("items", self.at(doc.get("items")?, rest, turns + 1)?),
        };
        copy.set(keyword, narrowed);
        Some(())
    }

    fn here(&self, doc: &Doc, copy: &mut Doc) -> Option<()> {
        let types = Types::of(doc);
        let old = doc.get("enum").map(Doc::items);
        let fits = |value: &&Doc| {
            types.and(Types::of_values(std::slice::from_ref(*value))) != Types::NONE
                && old.is_none_or(|old| old.contains(value))
                && doc.get("const").is_none_or(|only| only == *value)
        };
        let mut values: Vec<Doc> = self.choices.iter().filter(fits).cloned().collect();
        values.first()?;
        values.extend([Doc::Null].iter().filter(|null| (types != Types::ALL || old.is_some()) && fits(null)).cloned());
        copy.set("enum", Doc::List(values));
        // The choices say it all, and an example may be none of them.
        ["examples", super::keywords::QUOTED, private::ATTRIBUTES].iter().for_each(|key| copy.remove(key));
        Some(())
    }
}
