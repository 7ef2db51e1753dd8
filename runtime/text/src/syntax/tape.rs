//! The tape: a value as a flat list of 12-byte nodes that point into the text.

use std::borrow::Cow;

use super::escapes;
use super::node::{Flags, Node, Sort};
use crate::report::{Notes, RepairKind, Span};

#[derive(Clone, Debug, Default)]
pub struct Tape {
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
        let size = self.nodes.len() - at;
        self.nodes[at].close(size, end);
    }

    /// Gives a container its size so far, and leaves it open.
    pub fn close_for_now(&mut self, at: usize) {
        let size = self.nodes.len() - at;
        self.nodes[at].grow(size);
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
        let mut next = at + 1;
        let end = at + self.nodes[at].size();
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
        let mut next = at + 1;
        let end = if node.sort() == Sort::Object { at + node.size() } else { at };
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
