//! Structure inside a string or inside untyped text, and values that have no type at all.

use std::collections::HashMap;

use super::{Fitter, Mode, Source, Value, prose};
use crate::report::{ErrorKind, Fault, RepairKind, Span, Step};
use crate::schema::shape::{Kind, ShapeId};
use crate::syntax::lines::{self, Wanted};
use crate::syntax::{Cursor, Flags, Halt, Reader, Rules, Sort, Tape, tags, words, yaml};

/// The one JSON value that is all of `span`, or how it falls short.
fn json(c: &Cursor<'_>, span: Span, headless: bool) -> Result<Tape, Halt> {
    let c = Cursor::new(&c.text[..span.end as usize], c.rules, c.budget);
    let mut reader = Reader::new(span.start as usize, 0);
    if headless {
        reader.without_opener(Sort::Object);
    }
    match reader.run(&c) {
        Halt::Whole if c.is_end(c.gap(c.skip(reader.at, |byte| b" ,;.".contains(&byte))).end) => Ok(reader.tape),
        Halt::Whole => Err(Halt::Broken("the end")),
        halt => Err(halt),
    }
}

impl Fitter<'_> {
    fn rules_within(&self) -> Rules<'static> {
        let max_depth = self.setting.rules.max_depth.min(super::DEEPEST_TYPED).saturating_sub(self.depth);
        Rules { tag: None, max_depth, finished: false, best_effort: false }
    }

    /// Fits the object or list that the string or text at `at` holds. `None` if it holds none.
    pub(super) fn embedded(&mut self, s: &Source<'_>, at: usize, id: ShapeId) -> Option<bool> {
        let (node, decoded) = (s.node(at), s.text(at));
        let is_string = node.sort() == Sort::Str;
        if (is_string && !self.allows(RepairKind::JsonInString)) || !self.setting.budget.spend(decoded.len()) {
            return None;
        }
        let (text, span, origin) = match node.has(Flags::DECODED) {
            true => (&*decoded, Span::new(0, decoded.len()), Some(s.span(node))),
            false => (s.text, node.span(), s.origin),
        };
        let c = Cursor::new(
            text,
            Rules { finished: self.depth == 0 && self.setting.rules.finished, ..self.rules_within() },
            self.setting.budget,
        );
        let (shapes, content) = (self.shapes, decoded.trim());
        let wants_list = shapes.any_choice(id, &mut |kind| matches!(kind, Kind::List(_)));
        let wants_map = shapes.any_choice(
            id,
            &mut |kind| matches!(kind, Kind::Object(object) if object.is_map() && object.fields.is_empty()),
        );
        let knows = |key: &str| shapes.knows(id, key);

        let opens_object = content.starts_with('{') && (!wants_list || content.contains(':'));
        // JSON in the reply's own text has been a candidate already.
        let is_reply = self.depth == 0 && !is_string;
        if (!is_reply && (opens_object || content.starts_with('['))) || (!is_string && content.starts_with('(')) {
            let start = span.start as usize + decoded.len() - decoded.trim_start().len();
            match json(&c, Span::new(start, span.end as usize), false) {
                Ok(tape) if tape.nodes[0].is_container() => {
                    // `"[a-z]"` may as well be one item with its brackets.
                    let is_bracketed_word = is_string
                        && matches!(tape.nodes[..], [_, item] if item.sort() == Sort::Text && item.has(Flags::JUDGED));
                    let before = self.before();
                    let reading = |fitter: &mut Self| {
                        (!is_string || fitter.repair(RepairKind::JsonInString, s, at))
                            && (!is_bracketed_word || fitter.repair(RepairKind::Guess, s, at))
                            && fitter.inner(&Source { tape: &tape, text, origin }, id)
                    };
                    // For a list of strings, `"{\"a\": 1}"` is one string.
                    if !(wants_list && opens_object) {
                        return Some(reading(self));
                    }
                    if self.trial(reading).is_ok() {
                        return Some(true);
                    }
                    self.rewind(before);
                }
                Err(Halt::Cut { .. }) if content.contains('"') => {
                    return Some(self.fault(ErrorKind::Truncated, s, at, || "whole JSON".to_owned()));
                }
                Err(Halt::TooDeep) => return Some(self.fault(ErrorKind::Limit, s, at, || "less nesting".to_owned())),
                _ => {}
            }
        }
        // A bare word in JSON is a word.
        if is_string || !node.has(Flags::LOOSE | Flags::VERBATIM) {
            return None;
        }
        // The reasons for a refusal are no items.
        if is_reply && wants_list && prose::declines(content.lines().next().unwrap_or_default()) {
            return None;
        }
        let has_keys = |tape: &Tape| match tape.nodes[0].sort() {
            Sort::Object => {
                wants_map || tape.members(0, text).any(|(key, value)| knows(&key) || tape.nodes[value].is_container())
            }
            sort => sort == Sort::List,
        };
        let wanted = if wants_list {
            Wanted::Records
        } else if wants_map {
            Wanted::Entries
        } else {
            Wanted::Fields
        };
        let is_fenced = text[..span.start as usize].ends_with("yaml") || text[..span.start as usize].ends_with("yml");
        let as_yaml = || yaml::read(text, span, c.rules.max_depth).filter(has_keys);
        let starts_with_key = !content.contains('\n') && content.split_once(':').is_some_and(|(key, _)| knows(key));
        let readings: [&dyn Fn() -> Option<Tape>; 7] = [
            &|| is_fenced.then(as_yaml)?,
            &|| tags::read(&c, span, false, &knows).filter(|_| !wants_list),
            &|| tags::read(&c, span, true, &knows).filter(|_| wants_list && content.starts_with('<')),
            &|| lines::members(&c, span, wanted, &knows),
            &|| wants_list.then(|| lines::bullets(&c, span))?,
            &|| (!is_fenced && content.contains('\n')).then(as_yaml)?,
            &|| {
                starts_with_key
                    .then(|| json(&Cursor::new(text, Rules { finished: true, ..c.rules }, c.budget), span, true).ok())?
            },
        ];
        let mut first = None;
        for tape in readings.iter().filter_map(|reading| reading()) {
            self.setting.budget.spend(span.range().len());
            // One line with a colon in it is a sentence, not a map.
            if wants_map
                && self.depth == 0
                && !is_fenced
                && tape.nodes.len() <= 3
                && content.split_whitespace().count() > 3
            {
                continue;
            }
            match self.trial(|fitter| fitter.inner(&Source { tape: &tape, text, origin }, id)) {
                Ok(()) => return Some(true),
                Err(ErrorKind::Ambiguous | ErrorKind::Truncated) if content.contains('\n') || !starts_with_key => {
                    first = Some(tape);
                    break;
                }
                Err(_) => first = first.or(Some(tape)),
            }
        }
        Some(self.inner(&Source { tape: &first?, text, origin }, id))
    }

    /// Fits the text of a whole reply or fence to the root. `None` if it holds no object or list.
    pub(crate) fn text_answer(&mut self, s: &Source<'_>) -> Option<bool> {
        self.embedded(s, 0, crate::schema::shape::Shapes::ROOT)
    }

    /// Fits a tape that was read while fitting, and takes over its notes.
    fn inner(&mut self, s: &Source<'_>, id: ShapeId) -> bool {
        if let Some(note) = s.tape.notes.outside(self.setting.allowed).next() {
            return self.repair_at(note.kind, s.origin.unwrap_or(note.span));
        }
        self.notes.absorb(&s.tape.notes, s.origin);
        let (arms, commas) = (std::mem::take(&mut self.arms), self.has_decimal_commas.take());
        let fits = if self.depth == 0 { self.deeper_root(s, 0, id) } else { self.unchecked(s, 0, id) };
        (self.arms, self.has_decimal_commas) = (arms, commas);
        fits
    }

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
                json(&c, Span { start: node.end - text.trim_start().len() as u32, end: node.end }, false).ok()
            }
            Some(_)
                if node.has(Flags::LOOSE) && s.text[..node.start as usize].trim_end_matches(' ').ends_with('\n') =>
            {
                let is_list = content.starts_with(['-', '*']) || content.starts_with("1.");
                if is_list {
                    lines::bullets(&c, node.span())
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
