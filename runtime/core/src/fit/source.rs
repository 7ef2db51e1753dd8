//! What is fitted: a tape with its text.

use std::borrow::Cow;

use crate::report::{Span, excerpt};
use crate::schema::wording;
use crate::syntax::{self, Sort, Tape};

/// A tape with its text.
#[derive(Clone, Copy)]
pub struct Source<'s> {
    pub tape: &'s Tape,
    pub text: &'s str,
    /// Set if the text is not the reply but the value of the string that stands here in it.
    pub origin: Option<Span>,
}

impl<'s> Source<'s> {
    pub fn new(tape: &'s Tape, text: &'s str) -> Source<'s> {
        Source { tape, text, origin: None }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn node(&self, at: usize) -> syntax::Node {
        self.tape.nodes[at]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn span(&self, node: syntax::Node) -> Span {
        self.origin.unwrap_or(node.span())
    }

    #[inline]
    pub fn text(&self, at: usize) -> Cow<'s, str> {
        self.tape.text(self.node(at), self.text)
    }

    /// The keys of the object at `at` with the positions of their values, and none for anything else.
    #[inline]
    pub fn members(&self, at: usize) -> impl Iterator<Item = (Cow<'s, str>, usize)> + Clone + use<'s> {
        self.tape.members(at, self.text)
    }

    /// Whether the object at `at` is a call's one argument, given with no name.
    pub fn is_by_place(&self, at: usize) -> bool {
        let is_keyed = self.node(at).sort() == Sort::Object && self.node(at).size() > 1;
        is_keyed && self.node(at + 1).has(crate::syntax::Flags::BY_PLACE)
    }

    pub fn member(&self, at: usize, key: &str) -> Option<usize> {
        self.members(at).find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// The item of a list of one.
    pub fn only_item(&self, at: usize) -> Option<usize> {
        let node = self.node(at);
        (node.sort() == Sort::List && node.size() > 1 && self.node(at + 1).size() + 1 == node.size()).then_some(at + 1)
    }

    /// The span of the node at `at`, with its quotes if it has any.
    pub(super) fn quoted_span(&self, at: usize) -> Span {
        let span = self.span(self.node(at));
        let is_quoted = self.node(at).sort() == Sort::Str
            && self.origin.is_none()
            && self.text.as_bytes().get(span.end as usize).is_some_and(|byte| b"\"'".contains(byte));
        if is_quoted { Span { start: span.start.saturating_sub(1), end: span.end + 1 } } else { span }
    }

    /// A node as the words after "found" in an error.
    pub(super) fn found(&self, at: usize) -> String {
        match self.node(at).sort() {
            Sort::Object => "an object".to_owned(),
            Sort::Call => "a tool call".to_owned(),
            Sort::List => format!("a list of {}", self.tape.children(at).count()),
            Sort::Null => "null".to_owned(),
            Sort::Str => wording::quoted(&excerpt(&self.text(at))),
            _ if self.text(at).trim().is_empty() => "nothing".to_owned(),
            _ => excerpt(self.text(at).trim()),
        }
    }
}
