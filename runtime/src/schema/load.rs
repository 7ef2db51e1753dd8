//! Follows `$ref`, `allOf`, `anyOf` and `oneOf` until each shape is a list of plain schemas that must all hold.
//!
//! Equal lists share a shape, which is what closes a recursive schema. Lists wait in a queue, so a long chain of
//! references costs no stack.

use std::collections::HashMap;

use super::keywords::{self, TYPES, private};
use super::shape::{CheckUse, Kind, Shape, ShapeId, Shapes, Union};
use super::{Doc, SchemaError, unions};

/// A bound on the work of multiplying unions out.
const MOST_PARTS: usize = 500_000;

/// One schema object among those that a value must match, with what has been dealt with already.
#[derive(Clone, Copy)]
pub(super) struct Part<'d> {
    pub doc: &'d Doc,
    done: u8,
}

const OPENED: u8 = 1;
const ANY_OF: u8 = 2;
const ONE_OF: u8 = 4;
const NULLABLE: u8 = 8;

/// The JSON types that a value may have, one bit for each of [`TYPES`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Types(u8);

impl Types {
    const ALL: Types = Types(127);

    fn named(name: &str) -> Types {
        let bit = TYPES.iter().position(|known| *known == name).map_or(0, |index| 1 << index);
        Types(if name == "number" { bit | Types::named("integer").0 } else { bit })
    }

    pub fn has(self, name: &str) -> bool {
        self.0 & Types::named(name).0 == Types::named(name).0
    }
}

struct Task<'d> {
    parts: Vec<Part<'d>>,
    types: Types,
    id: ShapeId,
}

/// The parts of the document that a shape is made of, by address, and the types that it may have.
type Identity = (Vec<(*const Doc, u8)>, Types);

pub(super) struct Loader<'d> {
    pub root: &'d Doc,
    shapes: Vec<Shape>,
    known: HashMap<Identity, ShapeId>,
    queue: Vec<Task<'d>>,
    parts_seen: usize,
    pub of_rust_type: bool,
}

pub(super) fn load(root: &Doc, of_rust_type: bool) -> Result<Shapes, SchemaError> {
    let mut loader =
        Loader { root, shapes: Vec::new(), known: HashMap::new(), queue: Vec::new(), parts_seen: 0, of_rust_type };
    let id = loader.shape_for([root]);
    loader.name(id, root, root.get("title").and_then(Doc::text).unwrap_or("Answer"));
    while let Some(task) = loader.queue.pop() {
        let id = task.id;
        loader.shapes[id].kind = loader.build(task)?;
        if loader.parts_seen > MOST_PARTS {
            return Err(SchemaError::new("the schema is too large once its unions are multiplied out"));
        }
    }
    let mut shapes = Shapes { list: loader.shapes, of_rust_type };
    unions::prepare(&mut shapes)?;
    Ok(shapes)
}

impl<'d> Loader<'d> {
    /// The shape of values that match all of `docs`.
    pub fn shape_for(&mut self, docs: impl IntoIterator<Item = &'d Doc>) -> ShapeId {
        self.enqueue(docs.into_iter().map(|doc| Part { doc, done: 0 }).collect(), Types::ALL)
    }

    fn enqueue(&mut self, parts: Vec<Part<'d>>, types: Types) -> ShapeId {
        self.parts_seen += 1 + parts.len();
        let key = parts.iter().map(|part| (std::ptr::from_ref(part.doc), part.done)).collect();
        *self.known.entry((key, types)).or_insert_with(|| {
            self.queue.push(Task { parts, types, id: self.shapes.len() });
            self.shapes.push(Shape::default());
            self.shapes.len() - 1
        })
    }

    fn name(&mut self, id: ShapeId, doc: &Doc, otherwise: &str) {
        let name = doc.get(private::NAME).and_then(Doc::text).unwrap_or(otherwise);
        self.shapes[id].name.get_or_insert_with(|| name.to_owned());
    }

    /// The schema that the `$ref` in `holder` leads to, and the last word of its address.
    fn follow(&self, holder: &Doc, reference: &str) -> Result<(&'d Doc, String), SchemaError> {
        let fail = |why: &str| SchemaError::at(self.root, holder, format!("the `$ref` {reference:?} {why}"));
        let pointer = reference.strip_prefix('#').ok_or_else(|| fail("is remote; only `#/…` is followed"))?;
        if !pointer.is_empty() && !pointer.starts_with('/') {
            return Err(fail("names an anchor; only `#/…` is followed"));
        }
        let (mut doc, mut name) = (self.root, String::from("Answer"));
        for word in pointer.split('/').skip(1) {
            name = pointer_word(word);
            let item = || name.parse().ok().and_then(|index: usize| doc.items().get(index));
            doc = doc.get(&name).or_else(item).ok_or_else(|| fail("leads nowhere"))?;
        }
        Ok((doc, name))
    }

    fn annotate(&mut self, id: ShapeId, doc: &Doc) {
        let shape = &mut self.shapes[id];
        if let Some(text) = doc.get("description").and_then(Doc::text).filter(|text| !text.trim().is_empty()) {
            shape.description =
                Some(shape.description.take().map_or(text.to_owned(), |old| super::wording::joined(&old, text)));
        }
        shape.examples.extend(doc.get("examples").into_iter().flat_map(Doc::items).map(Doc::to_string));
        for check in doc.get(private::CHECKS).filter(|_| self.of_rust_type).into_iter().flat_map(Doc::items) {
            if let Some(Doc::Number(index)) = check.get("index") {
                let hidden = check.texts("hidden").map(str::to_owned).collect();
                shape.checks.push(CheckUse {
                    index: index.as_u64().unwrap_or(u64::MAX) as usize,
                    hidden,
                    optional: check.is_true("optional"),
                });
            }
        }
    }

    fn build(&mut self, Task { mut parts, types, id }: Task<'d>) -> Result<Kind, SchemaError> {
        if let Some(kind) = self.link_or_nullable(&mut parts, types, id)? {
            return Ok(kind);
        }
        self.open(&mut parts, id)?;
        if parts.iter().any(|part| *part.doc == Doc::Bool(false) || part.doc.get("not").is_some()) {
            return Ok(Kind::Never);
        }
        if let Some(kind) = self.split_arms(&mut parts, types) {
            return Ok(kind);
        }
        let types = parts.iter().fold(types, |types, part| match part.doc.get("type") {
            Some(Doc::Text(name)) => Types(types.0 & Types::named(name).0),
            Some(_) => Types(types.0 & part.doc.texts("type").fold(0, |all, name| all | Types::named(name).0)),
            None => types,
        });
        let docs: Vec<&Doc> = parts.iter().map(|part| part.doc).collect();
        let null = Types::named("null");
        if let Some(values) = self.literal_values(&docs, types)? {
            return Ok(match (values.contains(&Doc::Null), values.len()) {
                (_, 0) => Kind::Never,
                (true, 1) => Kind::Null,
                (true, _) => Kind::Nullable(self.enqueue(parts, Types(types.0 & !null.0))),
                (false, _) => super::plain::literals(&docs, values),
            });
        }
        let names: Vec<&str> = match types {
            Types::ALL => super::plain::implied_types(&docs),
            _ => TYPES
                .into_iter()
                .filter(|name| types.has(name) && !(*name == "integer" && types.has("number")))
                .collect(),
        };
        Ok(match names.as_slice() {
            [] if types == Types::ALL => Kind::Any,
            [] => Kind::Never,
            [name] => self.plain(&docs, name)?,
            [.., "null"] => Kind::Nullable(self.enqueue(parts, Types(types.0 & !null.0))),
            _ => {
                let arms = names.iter().map(|name| self.enqueue(parts.clone(), Types::named(name))).collect();
                Kind::Union(Box::new(Union { arms, ..Union::default() }))
            }
        })
    }

    /// A lone `$ref` keeps its target's identity, and OpenAPI's `nullable` stands outside all else.
    fn link_or_nullable(
        &mut self,
        parts: &mut [Part<'d>],
        types: Types,
        id: ShapeId,
    ) -> Result<Option<Kind>, SchemaError> {
        let asks = |doc: &Doc| doc.members().iter().filter(|(key, value)| keywords::constrains(key, value)).count();
        let mut telling = parts.iter().enumerate().filter(|(_, part)| {
            let settled = usize::from(part.done & ANY_OF != 0) + usize::from(part.done & ONE_OF != 0);
            part.done & OPENED == 0 || asks(part.doc) > settled
        });
        let (Some((index, &part)), None, Types::ALL) = (telling.next(), telling.next(), types) else { return Ok(None) };
        keywords::check(part.doc, self.root)?;
        if part.doc.is_true("nullable") && part.done & NULLABLE == 0 {
            parts[index].done |= NULLABLE;
            return Ok(Some(Kind::Nullable(self.enqueue(parts.to_vec(), types))));
        }
        let (Some(Doc::Text(reference)), 1, 0) = (part.doc.get("$ref"), asks(part.doc), part.done) else {
            return Ok(None);
        };
        let (target, name) = self.follow(part.doc, reference)?;
        let inner = self.shape_for([target]);
        self.name(inner, target, &name);
        self.annotate(id, part.doc);
        Ok(Some(Kind::Link(inner)))
    }

    /// Adds all that the parts bring in through `$ref` and `allOf`.
    fn open(&mut self, parts: &mut Vec<Part<'d>>, id: ShapeId) -> Result<(), SchemaError> {
        let mut index = 0;
        while let Some(&Part { doc, done }) = parts.get(index) {
            parts[index].done |= OPENED;
            index += 1;
            if done & OPENED != 0 {
                continue;
            }
            keywords::check(doc, self.root)?;
            self.annotate(id, doc);
            let mut brought: Vec<&Doc> = doc.get("allOf").into_iter().flat_map(Doc::items).collect();
            if let Some(Doc::Text(reference)) = doc.get("$ref") {
                let (target, name) = self.follow(doc, reference)?;
                self.name(id, target, &name);
                brought.push(target);
            }
            for doc in brought {
                self.parts_seen += 1;
                if !parts.iter().any(|part| std::ptr::eq(part.doc, doc)) {
                    parts.push(Part { doc, done: 0 });
                }
            }
        }
        Ok(())
    }

    /// Turns the first `anyOf` or `oneOf` into a union whose every arm also carries the other parts.
    fn split_arms(&mut self, parts: &mut [Part<'d>], types: Types) -> Option<Kind> {
        let (alternatives, exclusive) = parts.iter_mut().find_map(|part| {
            let pending = [("oneOf", ONE_OF), ("anyOf", ANY_OF)].into_iter().filter(|(_, bit)| part.done & bit == 0);
            let (list, bit) = pending.filter_map(|(keyword, bit)| Some((part.doc.get(keyword)?, bit))).next()?;
            part.done |= bit;
            Some((list.items(), bit == ONE_OF))
        })?;
        let is_null = |doc: &&Doc| doc.get("type").and_then(Doc::text) == Some("null");
        let takes_null = |part: &Part| match part.doc.get("type") {
            Some(Doc::Text(name)) => name == "null",
            Some(_) => part.doc.texts("type").any(|name| name == "null"),
            None => part.doc.get("enum").is_none() && part.doc.get("const").is_none(),
        };
        let (nulls, others): (Vec<&Doc>, Vec<&Doc>) = alternatives.iter().partition(is_null);
        let nullable = !nulls.is_empty() && types.has("null") && parts.iter().all(takes_null);
        let with = |doc: &'d Doc| parts.iter().copied().chain([Part { doc, done: 0 }]).collect();
        let arms: Vec<ShapeId> = others.into_iter().map(|doc| self.enqueue(with(doc), types)).collect();
        Some(match (arms.as_slice(), nullable) {
            ([], true) => Kind::Null,
            ([], false) => Kind::Never,
            ([only], true) => Kind::Nullable(*only),
            ([only], false) => Kind::Link(*only),
            _ => {
                let kind = Kind::Union(Box::new(Union { arms, exclusive, ..Union::default() }));
                if !nullable {
                    return Some(kind);
                }
                self.shapes.push(Shape { kind, ..Shape::default() });
                Kind::Nullable(self.shapes.len() - 1)
            }
        })
    }
}

/// One word of a JSON Pointer in a URI fragment, with its escapes undone.
pub(crate) fn pointer_word(word: &str) -> String {
    let mut pieces = word.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).replace("~1", "/").replace("~0", "~")
}
