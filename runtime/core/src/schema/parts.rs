//! The loader's state: lists of schemas that must all hold, each waiting to become a shape.
//!
//! Equal lists share a shape, which is what closes a recursive schema. Lists wait in a queue, so a long chain of
//! references costs no stack.

use std::collections::HashMap;

use super::doc::Doc;
use super::keywords::Types;
use super::refs::Refs;
use super::rules::RuleQueue;
use super::scalars::Strings;
use super::shape::{Shape, ShapeId};

/// What one schema means for the values of a shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Force {
    Binding,
    /// It holds under a condition that a rule checks. The shape only keeps the keys that it names.
    Conditional,
    /// It stands under `not`: its keys are kept so that the rule sees them, and are not asked for.
    Denied,
}

/// One schema object among those that a value must match, with what has been dealt with already.
#[derive(Clone, Copy)]
pub(super) struct Part<'d> {
    pub doc: &'d Doc,
    pub force: Force,
    pub done: u8,
}

impl<'d> Part<'d> {
    pub const OPENED: u8 = 1;
    pub const ANY_OF: u8 = 2;
    pub const ONE_OF: u8 = 4;
    pub const NULLABLE: u8 = 8;

    pub fn new(doc: &'d Doc, force: Force) -> Part<'d> {
        Part { doc, force, done: 0 }
    }

    pub fn binds(&self) -> bool {
        self.force == Force::Binding
    }
}

/// What a shape takes over from the one around it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Outer {
    pub types: Types,
    /// Its strings and numbers must stand in the source.
    pub quoted: bool,
}

impl Outer {
    pub const FREE: Outer = Outer { types: Types::ALL, quoted: false };
}

pub(super) struct PendingShape<'d> {
    pub parts: Vec<Part<'d>>,
    pub outer: Outer,
    pub id: ShapeId,
}

/// The parts of the document that a shape is made of, by address.
type Identity = (Vec<(*const Doc, Force, u8)>, Outer);

pub(super) struct Loader<'d> {
    pub root: &'d Doc,
    pub of_rust_type: bool,
    pub refs: Refs<'d>,
    pub rules: RuleQueue<'d>,
    pub strings: Strings<'d>,
    pub shapes: Vec<Shape>,
    /// Each shape that stands for a `oneOf`, with the schema that has it.
    pub exclusive: Vec<(ShapeId, &'d Doc)>,
    /// How many shapes the unions on one value may be multiplied out to.
    pub widest: usize,
    pub parts_seen: usize,
    known: HashMap<Identity, ShapeId>,
    queue: Vec<PendingShape<'d>>,
}

impl<'d> Loader<'d> {
    pub fn new(root: &'d Doc, of_rust_type: bool, widest: usize) -> Loader<'d> {
        Loader {
            root,
            of_rust_type,
            refs: Refs::new(root),
            rules: RuleQueue::default(),
            strings: Strings::new(root, of_rust_type),
            shapes: Vec::new(),
            exclusive: Vec::new(),
            widest,
            parts_seen: 0,
            known: HashMap::new(),
            queue: Vec::new(),
        }
    }

    /// The shape of values that match all of `docs`.
    pub fn shape_for(&mut self, docs: impl IntoIterator<Item = &'d Doc>, outer: Outer) -> ShapeId {
        self.enqueue(docs.into_iter().map(|doc| Part::new(doc, Force::Binding)).collect(), outer)
    }

    pub fn enqueue(&mut self, parts: Vec<Part<'d>>, outer: Outer) -> ShapeId {
        self.parts_seen += 1 + parts.len();
        let key = parts.iter().map(|part| (std::ptr::from_ref(part.doc), part.force, part.done)).collect();
        *self.known.entry((key, outer)).or_insert_with(|| {
            self.queue.push(PendingShape { parts, outer, id: self.shapes.len() });
            self.shapes.push(Shape::default());
            self.shapes.len() - 1
        })
    }

    pub fn next_task(&mut self) -> Option<PendingShape<'d>> {
        self.queue.pop()
    }
}

/// The schemas among `parts` that hold without condition.
pub(super) fn binding<'d>(parts: &[Part<'d>]) -> Vec<&'d Doc> {
    parts.iter().filter(|part| part.binds()).map(|part| part.doc).collect()
}
