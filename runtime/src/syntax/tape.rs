//! The tape: a value as a flat list of 12-byte nodes that point into the text.

use std::borrow::Cow;

use super::escapes;
use crate::report::{Notes, RepairKind, Span};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sort {
    Null,
    True,
    False,
    /// A JSON number with no fraction and no exponent.
    Int,
    Float,
    /// A string. Its span leaves the quotes out.
    Str,
    /// Text with no type of its own: a bare word, a YAML scalar, a tag's content.
    Text,
    List,
    /// Followed by its keys and values in turn.
    Object,
    /// A tool call: followed by its name and its arguments.
    Call,
}

/// How the text of a string or text node is to be taken.
pub(crate) struct Flags;

impl Flags {
    /// Its backslashes mean what JSON says.
    pub const ESCAPES: u32 = 1;
    /// Its backslashes were written raw.
    pub const RAW: u32 = 2;
    /// It stands in `r"…"`.
    pub const PREFIXED: u32 = 4;
    /// Its value is kept beside the tape.
    pub const OWNED: u32 = 8;
    /// Where it ends was judged, so it may have swallowed a member.
    pub const JUDGED: u32 = 16;
    /// A key that is one only by a judgement, so it may be a piece of the value before it.
    pub const SUSPECT: u32 = 32;
    /// Text from a line, where a full stop or bold type may surround a scalar.
    pub const LOOSE: u32 = 64;
    /// Text whose outer space and emptiness count.
    pub const VERBATIM: u32 = 128;
    /// Text that the lines after it may or may not continue.
    pub const OPEN_ENDED: u32 = 256;
    /// A string that is still being written.
    pub const GROWING: u32 = 512;
    /// Valid JSON that only the LaTeX or the path rule makes raw.
    pub const ALSO_JSON: u32 = 1024;
    /// Text from a bullet that has bullets or members of its own, and so is no string.
    pub const NESTED: u32 = 2048;

    pub const DECODED: u32 = Flags::ESCAPES | Flags::RAW | Flags::PREFIXED | Flags::OWNED;
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    /// The sort in the low four bits. Above them a scalar's flags, or the number of nodes that a container spans.
    meta: u32,
    pub start: u32,
    pub end: u32,
}

/// What is added to the sort of a container while it is open.
const OPEN: u32 = 3;

impl Node {
    /// A container that is still being written.
    #[inline(always)]
    pub fn open(sort: Sort, start: usize) -> Node {
        Node { meta: (sort as u32 + OPEN) | 1 << 4, start: start as u32, end: start as u32 }
    }

    #[inline(always)]
    pub fn new(sort: Sort, flags: u32, start: usize, end: usize) -> Node {
        Node { meta: sort as u32 | flags << 4, start: start as u32, end: end as u32 }
    }

    #[inline(always)]
    pub fn sort(self) -> Sort {
        match self.meta & 15 {
            0 => Sort::Null,
            1 => Sort::True,
            2 => Sort::False,
            3 => Sort::Int,
            4 => Sort::Float,
            5 => Sort::Str,
            6 => Sort::Text,
            7 | 10 => Sort::List,
            8 | 11 => Sort::Object,
            _ => Sort::Call,
        }
    }

    #[inline(always)]
    pub fn is_container(self) -> bool {
        self.meta & 15 >= Sort::List as u32
    }

    #[inline(always)]
    pub fn is_textual(self) -> bool {
        matches!(self.sort(), Sort::Str | Sort::Text)
    }

    /// Whether it is a container that is still being written.
    pub fn is_open(self) -> bool {
        self.meta & 15 >= Sort::List as u32 + OPEN
    }

    /// For a scalar only.
    #[inline(always)]
    pub fn has(self, flags: u32) -> bool {
        self.meta >> 4 & flags != 0
    }

    pub fn flag(&mut self, flags: u32) {
        self.meta |= flags << 4;
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        if self.is_container() { (self.meta >> 4) as usize } else { 1 }
    }

    #[inline(always)]
    pub fn span(self) -> Span {
        Span { start: self.start, end: self.end }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tape {
    pub nodes: Vec<Node>,
    /// The values of [`Flags::OWNED`] nodes, by their start, in order.
    owned: Vec<(u32, String)>,
    pub notes: Notes,
}

impl Tape {
    pub fn of(node: Node) -> Tape {
        Tape { nodes: vec![node], ..Tape::default() }
    }

    /// A tape onto which this one's nodes can be copied.
    pub fn without_nodes(&self) -> Tape {
        Tape { owned: self.owned.clone(), ..Tape::default() }
    }

    #[inline(always)]
    pub fn push(&mut self, sort: Sort, flags: u32, start: usize, end: usize) {
        self.nodes.push(Node::new(sort, flags, start, end));
    }

    pub fn push_span(&mut self, sort: Sort, flags: u32, span: Span) {
        self.push(sort, flags, span.start as usize, span.end as usize);
    }

    pub fn push_owned(&mut self, sort: Sort, flags: u32, span: Span, value: String) {
        self.push(sort, flags | Flags::OWNED, span.start as usize, span.end as usize);
        self.owned.push((span.start, value));
    }

    /// Removes the last node, a string or text, and gives its value.
    pub fn pop_text(&mut self, text: &str) -> String {
        match self.nodes.pop() {
            Some(node) if node.has(Flags::OWNED) => self.owned.pop().unwrap_or_default().1,
            Some(node) => self.text(node, text).into_owned(),
            None => String::new(),
        }
    }

    /// Starts a container, and gives what [`Tape::close`] needs.
    #[inline(always)]
    pub fn open(&mut self, sort: Sort, start: usize) -> usize {
        self.nodes.push(Node::open(sort, start));
        self.nodes.len() - 1
    }

    #[inline(always)]
    pub fn close(&mut self, at: usize, end: usize) {
        let size = (self.nodes.len() - at) as u32;
        let node = &mut self.nodes[at];
        (node.meta, node.end) = (node.sort() as u32 | size << 4, end as u32);
    }

    /// Gives a container its size so far, and leaves it open.
    pub fn close_for_now(&mut self, at: usize) {
        let (size, node) = ((self.nodes.len() - at) as u32, &mut self.nodes[at]);
        (node.meta, node.end) = ((node.sort() as u32 + OPEN) | size << 4, node.start);
    }

    #[inline]
    pub fn note(&mut self, kind: RepairKind, start: usize, end: usize) {
        self.notes.add(kind, Span::new(start, end));
    }

    /// Adds the value on `other`, which stands later in the same text.
    pub fn append(&mut self, other: Tape) {
        self.nodes.extend_from_slice(&other.nodes);
        self.owned.extend(other.owned);
        self.notes.absorb(&other.notes, None);
    }

    /// The positions of a list's items or, stepping by two, of an object's keys and values.
    #[inline]
    pub fn children(&self, at: usize) -> impl Iterator<Item = usize> + Clone {
        let (mut next, end) = (at + 1, at + self.nodes[at].size());
        std::iter::from_fn(move || {
            let child = Some(next).filter(|child| *child < end)?;
            next += self.nodes[child].size();
            Some(child)
        })
    }

    /// Each key of an object, with the position of its value, and none for anything else.
    #[inline]
    pub fn members<'t>(&'t self, at: usize, text: &'t str) -> impl Iterator<Item = (Cow<'t, str>, usize)> + Clone {
        let node = self.nodes[at];
        let (mut next, end) = (at + 1, if node.sort() == Sort::Object { at + node.size() } else { at });
        std::iter::from_fn(move || {
            let key = Some(next).filter(|key| *key < end)?;
            next += 1 + self.nodes.get(key + 1)?.size();
            Some((self.text(self.nodes[key], text), key + 1))
        })
    }

    /// A string's value, or any other scalar as it is written.
    #[inline(always)]
    pub fn text<'t>(&'t self, node: Node, text: &'t str) -> Cow<'t, str> {
        let written = &text[node.span().range()];
        if node.is_container() || !node.has(Flags::DECODED) {
            return Cow::Borrowed(written);
        }
        self.decoded(node, written)
    }

    #[inline(never)]
    fn decoded<'t>(&'t self, node: Node, written: &'t str) -> Cow<'t, str> {
        if node.has(Flags::OWNED) {
            let found = self.owned.binary_search_by_key(&node.start, |(start, _)| *start);
            return Cow::Borrowed(found.map_or(written, |index| &self.owned[index].1));
        }
        let mut value = String::with_capacity(written.len());
        escapes::decode(written, node, &mut value);
        Cow::Owned(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_container_that_takes_no_text_can_be_closed() {
        for sort in [Sort::List, Sort::Object, Sort::Call] {
            let mut tape = Tape::default();
            tape.open(sort, 5);
            assert!(tape.nodes[0].is_open() && tape.nodes[0].sort() == sort);
            tape.close(0, 5);
            assert!(!tape.nodes[0].is_open() && tape.nodes[0].sort() == sort);
        }
    }
}
