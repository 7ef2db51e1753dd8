//! An object or a list inside a string, or inside untyped text: JSON, a call, YAML, lines, bullets, a table or tags.

use super::{Fitter, Source, objects, root};
use crate::markup::{Fence, without_closing_fence};
use crate::report::{ErrorKind, RepairKind, Span};
use crate::schema::shape::{Kind, Object, ShapeId, Shapes};
use crate::slices::span_in;
use crate::syntax::words::Keys;
use crate::syntax::{Cursor, Flags, Halt, Reader, Rules, Sort, Tape, bullets, members, table, tags, yaml};

/// The one JSON value that is all of `span`, or how it falls short. `unopened` is its sort if it lacks its bracket.
pub(super) fn json(c: &Cursor<'_>, span: Span, unopened: Option<Sort>) -> Result<Tape, Halt> {
    let c = Cursor::new(&c.text[..span.end as usize], c.rules, c.budget);
    let mut reader = Reader::new(span.start as usize, 0);
    unopened.into_iter().for_each(|sort| reader.without_opener(sort));
    match reader.run(&c) {
        Halt::Whole if c.is_end(c.gap(c.skip(reader.at, |byte| b" ,;.".contains(&byte))).end) => Ok(reader.tape),
        Halt::Whole => Err(Halt::Broken("the end")),
        halt => Err(halt),
    }
}

/// `text` without its outer space, and without the fence that is all of it.
pub(super) fn unfenced(text: &str) -> &str {
    let text = text.trim();
    let inside = text.strip_prefix("```").and_then(|rest| rest.split_once('\n')).and_then(|(language, rest)| {
        let closer = rest.rfind("```").filter(|at| without_closing_fence(&rest[*at..]).is_empty())?;
        (Fence::of(language.trim()) != Fence::Code).then(|| rest[..closer].trim())
    });
    inside.unwrap_or(text)
}

/// Whether `text` starts like `name(key=` and ends like a call.
fn is_call(text: &str) -> bool {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.\\".contains(c));
    let parts = text.strip_suffix(')').and_then(|rest| rest.split_once('('));
    parts.is_some_and(|(name, rest)| {
        is_name(name) && (rest.is_empty() || rest.split_once('=').is_some_and(|(key, _)| is_name(key.trim())))
    })
}

/// A string or a text that is to be read as the shape `id`.
struct Inside<'t> {
    c: Cursor<'t>,
    span: Span,
    origin: Option<Span>,
    shapes: &'t Shapes,
    id: ShapeId,
    is_string: bool,
    /// It is the reply itself, or a fence's content.
    is_reply: bool,
}

/// The syntaxes of untyped text, in the order in which they are tried.
#[derive(Clone, Copy)]
enum Syntax {
    /// In a fence that says so.
    DeclaredYaml,
    Tags,
    Lines,
    Table,
    Bullets,
    Yaml,
    /// `name: Bo, age: 3`
    MembersInOneLine,
}

const SYNTAXES: [Syntax; 7] = [
    Syntax::DeclaredYaml,
    Syntax::Tags,
    Syntax::Lines,
    Syntax::Table,
    Syntax::Bullets,
    Syntax::Yaml,
    Syntax::MembersInOneLine,
];

impl<'t> Inside<'t> {
    fn content(&self) -> &'t str {
        self.c.text[self.span.range()].trim()
    }

    fn source<'s>(&'s self, tape: &'s Tape) -> Source<'s> {
        Source { tape, text: self.c.text, origin: self.origin }
    }

    fn wants_list(&self) -> bool {
        self.shapes.any_choice(self.id, &mut |kind| matches!(kind, Kind::List(_)))
    }

    fn wants_map(&self) -> bool {
        self.shapes.any_choice(
            self.id,
            &mut |kind| matches!(kind, Kind::Object(object) if object.is_map() && object.fields.is_empty()),
        )
    }

    fn knows(&self, key: &str) -> bool {
        self.shapes.knows(self.id, key)
    }

    fn is_list(&self, key: &str) -> bool {
        let is_list = |object: &Object| {
            let field = object.spellings.find(key).position().map(|index| &object.fields[index]);
            field.is_some_and(|field| matches!(self.shapes.core(field.shape), Kind::List(_)))
        };
        self.shapes.any_choice(self.id, &mut |kind| matches!(kind, Kind::Object(object) if is_list(object)))
    }

    fn is_declared_yaml(&self) -> bool {
        Fence::opened_by(&self.c.text[..self.span.start as usize]) == Some(Fence::Yaml)
    }

    /// `name: Bo, age: 3`
    fn is_one_line_of_members(&self) -> bool {
        !self.content().contains('\n') && self.content().split_once(':').is_some_and(|(key, _)| self.knows(key))
    }

    /// Whether it may be JSON or a call. What the reply's own text has of those has been a candidate already.
    fn may_be_json(&self, content: &str) -> bool {
        let opens_object = content.starts_with('{') && (!self.wants_list() || content.contains(':'));
        let is_tuple = !self.is_string && content.starts_with('(');
        let takes_objects = || {
            let is_object = |kind: &Kind| matches!(kind, Kind::Object(_));
            self.shapes.any_choice(self.id, &mut |kind| match kind {
                Kind::List(list) => self.shapes.any_choice(list.item, &mut |kind| is_object(kind)),
                kind => is_object(kind),
            })
        };
        is_tuple
            || (!self.is_reply && (opens_object || content.starts_with('[') || (is_call(content) && takes_objects())))
    }

    fn yaml(&self) -> Option<Tape> {
        let has_keys = |tape: &Tape| match tape.nodes[0].sort() {
            Sort::Object => {
                self.wants_map()
                    || tape
                        .members(0, self.c.text)
                        .any(|(key, value)| self.knows(&key) || tape.nodes[value].is_container())
            }
            sort => sort == Sort::List,
        };
        yaml::read(self.c.text, self.span, self.c.rules.max_depth).filter(has_keys)
    }

    #[inline(never)]
    fn read(&self, syntax: Syntax) -> Option<Tape> {
        let c = &self.c;
        let span = self.span;
        let wants_list = self.wants_list();
        let keys = Keys { knows: &|key| self.knows(key), is_list: &|key| self.is_list(key) };
        let (for_lines, for_table) = match wants_list {
            true => (members::WantedLines::Records, table::WantedTable::List),
            false if self.wants_map() => (members::WantedLines::Entries, table::WantedTable::Map),
            false => (members::WantedLines::Fields, table::WantedTable::Object),
        };
        match syntax {
            Syntax::DeclaredYaml if self.is_declared_yaml() => self.yaml(),
            Syntax::Tags if !wants_list || self.content().starts_with('<') || self.content().ends_with('>') => {
                tags::read(c, span, wants_list, keys)
            }
            Syntax::Lines => members::read(c, span, for_lines, keys.knows),
            Syntax::Table => table::read(c, span, for_table, keys),
            Syntax::Bullets if wants_list => bullets::read(c, span),
            Syntax::Yaml if !self.is_declared_yaml() && self.content().contains('\n') => self.yaml(),
            Syntax::MembersInOneLine if self.is_one_line_of_members() => {
                json(&Cursor::new(c.text, Rules { finished: true, ..c.rules }, c.budget), span, Some(Sort::Object)).ok()
            }
            _ => None,
        }
    }

    /// `Sorry: I cannot do that.` is a sentence, and no map of one entry.
    fn is_sentence(&self, tape: &Tape) -> bool {
        const MOST_WORDS: usize = 3;
        let is_one_entry = self.is_reply && self.wants_map() && tape.nodes.len() <= 3;
        is_one_entry && !self.is_declared_yaml() && self.content().split_whitespace().count() > MOST_WORDS
    }
}

pub(super) fn rules_within(fitter: &Fitter<'_>) -> Rules<'static> {
    let max_depth = fitter.setting.rules.max_depth.min(super::DEEPEST_TYPED).saturating_sub(fitter.depth);
    Rules { tag: None, max_depth, finished: false, best_effort: false }
}

/// Fits the text of a whole reply or fence to the root. `None` if it holds no object or list.
pub(crate) fn fit_text(fitter: &mut Fitter<'_>, s: &Source<'_>) -> Option<bool> {
    fit_embedded(fitter, s, 0, Shapes::ROOT)
}

/// Fits the object or list that the string or text at `at` holds. `None` if it holds none.
pub(super) fn fit_embedded(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId) -> Option<bool> {
    let node = s.node(at);
    let decoded = s.text(at);
    let is_string = node.sort() == Sort::Str;
    if (is_string && !fitter.allows(RepairKind::JsonInString)) || !fitter.setting.budget.spend(decoded.len()) {
        return None;
    }
    let (text, span, origin) = match node.has(Flags::DECODED) {
        true => (&*decoded, Span::new(0, decoded.len()), Some(s.span(node))),
        false => (s.text, node.span(), s.origin),
    };
    let rules = Rules { finished: fitter.depth == 0 && fitter.setting.rules.finished, ..rules_within(fitter) };
    let c = Cursor::new(text, rules, fitter.setting.budget);
    let is_reply = fitter.depth == 0 && !is_string;
    let inside = Inside { c, span, origin, shapes: fitter.shapes, id, is_string, is_reply };
    // A bare word in JSON is a word.
    let is_written_out = !is_string && node.has(Flags::LOOSE | Flags::VERBATIM);
    embedded_json(fitter, s, at, &inside).or_else(|| is_written_out.then(|| written_out(fitter, &inside))?)
}

#[inline(never)]
fn embedded_json(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, inside: &Inside<'_>) -> Option<bool> {
    let content = Some(unfenced(inside.content())).filter(|content| inside.may_be_json(content))?;
    let tape = match json(&inside.c, span_in(inside.c.text, content), None) {
        Ok(tape) if tape.nodes[0].is_container() => tape,
        Err(Halt::Cut { .. }) if content.contains('"') => {
            // A string that was closed shows no cut in the reply, only a flaw in its content.
            let kind = if fitter.depth > 0 && inside.is_string { ErrorKind::Invalid } else { ErrorKind::Truncated };
            return Some(fitter.fault(kind, s, at, || "whole JSON".to_owned()));
        }
        Err(Halt::TooDeep) => return Some(fitter.too_deep(s, at)),
        _ => return None,
    };
    // `"[a-z]"` may as well be one item with its brackets.
    let is_bracketed_word = matches!(tape.nodes[..], [_, item] if item.sort() == Sort::Text && item.has(Flags::JUDGED));
    let reading = |fitter: &mut Fitter<'_>| {
        let is_allowed = !inside.is_string
            || (fitter.repair(RepairKind::JsonInString, s, at)
                && (!is_bracketed_word || fitter.repair(RepairKind::Guess, s, at)));
        is_allowed && fit_inner_tape(fitter, &inside.source(&tape), inside.id)
    };
    // For a list of strings, `"{\"a\": 1}"` is one string.
    match inside.wants_list() && content.starts_with('{') {
        true => fitter.trial(reading).ok().map(|()| true),
        false => Some(reading(fitter)),
    }
}

/// The first syntax in which the text fits or, if there is none, the faults of the first that it is written in.
fn written_out(fitter: &mut Fitter<'_>, inside: &Inside<'_>) -> Option<bool> {
    let mut first = None;
    for tape in SYNTAXES.into_iter().filter_map(|syntax| inside.read(syntax)).filter(|tape| !inside.is_sentence(tape)) {
        fitter.setting.budget.spend(inside.span.range().len());
        // What one syntax shows to be cut, doubtful or no answer is not made good by reading it as another.
        let is_final = tape.notes.kinds.has(RepairKind::Mention);
        match fitter.trial(|fitter| fit_inner_tape(fitter, &inside.source(&tape), inside.id)) {
            Ok(()) => return Some(true),
            Err(kind) if is_final || (kind.precedes(ErrorKind::Invalid) && !inside.is_one_line_of_members()) => {
                first = Some(tape);
                break;
            }
            Err(_) => first = first.or(Some(tape)),
        }
    }
    Some(fit_inner_tape(fitter, &inside.source(&first?), inside.id))
}

/// Fits a tape that was read while fitting, and takes over its notes.
fn fit_inner_tape(fitter: &mut Fitter<'_>, s: &Source<'_>, id: ShapeId) -> bool {
    if let Some(note) = s.tape.notes.outside(fitter.setting.allowed).next() {
        return fitter.repair_at(note.kind, s.origin.unwrap_or(note.span));
    }
    fitter.repairs.notes.absorb(&s.tape.notes, s.origin);
    fitter.out.items.reserve(s.tape.nodes.len());
    let arms = std::mem::take(&mut fitter.arms.chosen);
    let commas = fitter.has_decimal_commas.take();
    let fits =
        if fitter.depth == 0 { root::deeper_root(fitter, s, 0, id) } else { objects::fit_unchecked(fitter, s, 0, id) };
    fitter.arms.chosen = arms;
    fitter.has_decimal_commas = commas;
    fits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fence_that_is_all_of_a_text() {
        assert_eq!(unfenced(" ```json\n{\"a\": 1}\n```\n"), "{\"a\": 1}");
        assert_eq!(unfenced("```sql\n[a]\n```"), "```sql\n[a]\n```");
    }

    #[test]
    fn calls() {
        assert!(is_call("water.bed(bed = 1)") && is_call("stop()"));
        assert!(!is_call("dill (fresh)") && !is_call("f(1)"));
    }
}
