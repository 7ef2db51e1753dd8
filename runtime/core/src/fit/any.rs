//! Values that have no type at all.

use std::collections::HashMap;

use super::embedded::json;
use super::{Fitter, Mode, Source, Value};
use crate::report::{ErrorKind, Fault, RepairKind, Span, Step};
use crate::syntax::{Cursor, Flags, Sort, bullets, words, yaml};

impl Fitter<'_> {
    /// Takes the node at `at` as it is written.
    pub(super) fn any(&mut self, s: &Source<'_>, at: usize) -> bool {
        let (node, span) = (s.node(at), s.span(s.node(at)));
        match node.sort() {
            Sort::Null => self.out.push(span.start, Value::Null),
            Sort::True | Sort::False => self.out.push(span.start, Value::Bool(node.sort() == Sort::True)),
            Sort::Int | Sort::Float if s.text(at).parse().is_ok_and(f64::is_finite) => {
                self.push_number(span.start, &s.text(at))
            }
            Sort::Int | Sort::Float => {
                return self.fault(ErrorKind::Invalid, s, at, || "a number that is not so large".to_owned());
            }
            Sort::Str => self.push_string(s, at, &s.text(at)),
            Sort::Text => return self.any_text(s, at),
            Sort::Call => return self.deeper(s, at, |fitter| fitter.any(s, at + 2)),
            Sort::List | Sort::Object => return self.deeper(s, at, |fitter| fitter.any_container(s, at)),
        }
        true
    }

    fn any_container(&mut self, s: &Source<'_>, at: usize) -> bool {
        let (span, is_object) = (s.span(s.node(at)), s.node(at).sort() == Sort::Object);
        let (start, mut keys) = (self.out.open(span.start), HashMap::new());
        for (index, child) in s.tape.children(at).step_by(1 + usize::from(is_object)).enumerate() {
            let (before, listed) = (self.before(), self.faults.list.len());
            let key = is_object.then(|| s.text(child));
            key.iter().for_each(|key| self.push_string(s, child, key));
            let mut fits = self.any(s, child + usize::from(is_object));
            if let Some(key) = key.clone().filter(|_| fits) {
                let earlier = *keys.entry(key).or_insert(before.items + 1);
                if earlier <= before.items {
                    let is_same = self.canonical(earlier) == self.canonical(before.items + 1);
                    self.rewind(before);
                    let fault = || {
                        Fault::new(
                            ErrorKind::Ambiguous,
                            s.span(s.node(child)),
                            "this key once",
                            "it again, with another value",
                        )
                    };
                    fits = if is_same {
                        self.repair(RepairKind::RepeatedKey, s, child)
                    } else {
                        self.mode == Mode::Partial || self.fault_at(ErrorKind::Ambiguous, fault)
                    };
                }
            }
            if !fits {
                self.under(listed, || key.as_deref().map_or(Step::Index(index), |key| Step::Key(key.to_owned())));
                return false;
            }
        }
        self.out.close(start, if is_object { Value::Map } else { Value::List }, span.end);
        true
    }

    /// Untyped text with no type: a literal, a number, JSON, a YAML block, or else a string.
    fn any_text(&mut self, s: &Source<'_>, at: usize) -> bool {
        let (node, text) = (s.node(at), s.text(at));
        let c = Cursor::new(s.text, self.rules_within(), self.setting.budget);
        let content = text.trim();
        let tape = match content.as_bytes().first() {
            _ if node.has(Flags::DECODED) || !self.setting.budget.spend(text.len()) => None,
            Some(b'{' | b'[') => {
                json(&c, Span { start: node.end - text.trim_start().len() as u32, end: node.end }, None).ok()
            }
            Some(_)
                if node.has(Flags::LOOSE) && s.text[..node.start as usize].trim_end_matches(' ').ends_with('\n') =>
            {
                let is_list = content.starts_with(['-', '*']) || content.starts_with("1.");
                if is_list {
                    bullets::read(&c, node.span())
                } else {
                    yaml::read(s.text, node.span(), c.rules.max_depth)
                }
            }
            _ => None,
        };
        match (
            tape.filter(|tape| {
                tape.nodes[0].is_container() && tape.notes.outside(self.setting.allowed).next().is_none()
            }),
            words::literal(content),
            words::number(content),
        ) {
            (Some(tape), ..) => {
                self.notes.absorb(&tape.notes, s.origin);
                return self.any(&Source { tape: &tape, ..*s }, 0);
            }
            (_, Some((Sort::Null, _)), _) => self.out.push(s.span(node).start, Value::Null),
            (_, Some((sort, _)), _) => self.out.push(s.span(node).start, Value::Bool(sort == Sort::True)),
            (_, _, Some(digits)) if digits.parse().is_ok_and(f64::is_finite) => {
                self.push_number(s.span(node).start, &digits)
            }
            _ if node.has(Flags::OPEN_ENDED) && !self.repair(RepairKind::Guess, s, at) => return false,
            _ => self.push_string(s, at, &text),
        }
        true
    }
}
