//! Lists, tuples and sets, and one value where a list is wanted.

use std::collections::HashSet;

use super::{Fitter, Mode, Source, Value, call_parts};
use crate::language::{self, Sense};
use crate::report::{ErrorKind, RepairKind, Step};
use crate::schema::shape::{Kind, List, ShapeId};
use crate::syntax::{Flags, Sort};

/// Whether a string has several lines, tags, or short pieces between commas: `dill, sage`, and not `Yes, I will come.`
fn looks_like_list(text: &str) -> bool {
    const LONGEST_PIECE: usize = 4;
    let text = text.trim();
    let is_json = text.starts_with(['{', '[']);
    let mut pieces = text.split([',', ';', '、', '，']);
    let has_pieces =
        pieces.clone().nth(1).is_some() && pieces.all(|piece| piece.split_whitespace().count() <= LONGEST_PIECE);
    let is_number = super::numerals::read(text).is_some();
    !is_json
        && (text.contains('\n')
            || text.contains("><")
            || text.contains("<br")
            || text.starts_with("- ")
            || (has_pieces && !is_number && !text.ends_with(['.', '!', '?'])))
}

impl<'a> Fitter<'a> {
    #[inline(never)]
    pub(super) fn list(&mut self, s: &Source<'_>, at: usize, id: ShapeId, list: &'a List) -> bool {
        let (node, span) = (s.node(at), s.span(s.node(at)));
        // `[1, 2]` for a list of lists is one row, not two.
        if node.size() > 1
            && !s.node(at + 1).is_container()
            && !s.node(at + 1).is_textual()
            && s.node(at + 1).sort() != Sort::Null
            && list.prefix.is_empty()
            && matches!(self.shapes.core(list.item), Kind::List(_))
        {
            return s.tape.children(at).all(|item| !s.node(item).is_container())
                && self.trial(|fitter| fitter.list_of_one(s, at, id, list)).is_ok()
                || self.mismatch(s, at + 1, list.item);
        }
        if self.may_be_one_row(s, at, list) && !self.repair(RepairKind::Guess, s, at) {
            return false;
        }
        let lenient = self.mode == Mode::Partial || (self.allows(RepairKind::SkippedItem) && list.prefix.is_empty());
        let (start, end) = (self.out.open(span.start), at + node.size());
        let (mut item, mut index, mut kept, mut fits) = (at + 1, 0, 0, true);
        let mut quoted = false;
        while item < end && (fits || !self.quiet) {
            let (shape, listed) = (list.prefix.get(index).copied().unwrap_or(list.item), self.faults.list.len());
            if lenient {
                match self.trial(|fitter| fitter.item(s, item, shape)) {
                    Ok(()) => kept += 1,
                    Err(_) if self.mode == Mode::Partial => {}
                    Err(_) => fits &= self.repair(RepairKind::SkippedItem, s, item),
                }
            } else if self.tries_quotes() && list.prefix.is_empty() {
                let read = self.unless_unquoted(s.span(s.node(item)), &|fitter| fitter.item(s, item, shape));
                if read == Some(false) {
                    self.under(listed, || Step::Index(index));
                }
                (fits, kept, quoted) = (fits && read != Some(false), kept + usize::from(read.is_some()), true);
            } else if if self.depth == 1 { self.item(s, item, shape) } else { self.value(s, item, shape) } {
                kept += 1;
            } else {
                self.under(listed, || Step::Index(index));
                (fits, kept) = (false, kept + 1);
            }
            (item, index) = (item + s.node(item).size(), index + 1);
        }
        self.setting.budget.spend(index);
        self.out.close(start, Value::List, span.end);
        if kept == 0 && index > 0 && !quoted && self.mode != Mode::Partial && !s.node(at + 1).is_container() {
            return self.mismatch(s, at + 1, list.item);
        }
        let counts = self.checks_constraints() || (self.mode == Mode::Serde && !list.prefix.is_empty());
        if counts && !list.count.allows(kept) && (fits || !self.quiet) {
            return self.mismatch(s, at, id);
        }
        fits && (!list.unique || !self.checks_constraints() || self.check_unique(s, at, start))
    }

    /// Whether plain texts stand where rows are wanted: `["a", "b"]` may be one row, two, or rows that were not split.
    fn may_be_one_row(&self, s: &Source<'_>, at: usize, list: &List) -> bool {
        let is_plain = |item: usize| {
            s.node(item).is_textual()
                && !s.node(item).has(Flags::NESTED)
                && !s.text(item).trim_start().starts_with(['[', '(', '-', '`', '<'])
        };
        let wants_texts = |row: &List| matches!(self.shapes.core(row.item), Kind::Text(_));
        matches!(self.shapes.core(list.item), Kind::List(row) if wants_texts(row))
            && self.mode == Mode::Whole
            && s.tape.children(at).nth(1).is_some()
            && s.tape.children(at).all(is_plain)
    }

    /// An item of the outermost list may be a tool call in JSON.
    #[inline]
    pub fn item(&mut self, s: &Source<'_>, at: usize, shape: ShapeId) -> bool {
        let is_outermost = self.depth <= 1 && s.node(at).sort() == Sort::Object;
        match is_outermost.then(|| call_parts(s, at, &|key| self.shapes.knows(shape, key))).flatten() {
            Some(call) => self.json_call(s, at, call, shape, false),
            None => self.value(s, at, shape),
        }
    }

    #[inline(never)]
    fn check_unique(&mut self, s: &Source<'_>, at: usize, start: usize) -> bool {
        let mut seen = HashSet::new();
        let Some(index) = self.out.children(start).position(|item| !seen.insert(self.canonical(item))) else {
            return true;
        };
        let listed = self.faults.list.len();
        self.fault(ErrorKind::Invalid, s, s.tape.children(at).nth(index).unwrap_or(at), || "no item twice".to_owned());
        self.under(listed, || Step::Index(index));
        false
    }

    pub(super) fn list_of_one(&mut self, s: &Source<'_>, at: usize, id: ShapeId, list: &'a List) -> bool {
        let (node, shape) = (s.node(at), list.prefix.first().copied().unwrap_or(list.item));
        let is_placeholder = node.is_textual() && super::scalars::is_null_word(&s.text(at));
        // In a type that holds lists of itself, wrapping could go on for ever.
        let is_wrapped = self.wrapping.contains(&(node.start, id));
        if node.sort() == Sort::Null
            || is_placeholder
            || is_wrapped
            || !list.count.allows(1)
            || !self.allows(RepairKind::ValueAsList)
        {
            return self.mismatch(s, at, id);
        }
        // A string is never split, and yet `tags: a, b` hardly means one tag.
        let is_loose = node.sort() == Sort::Text && node.has(Flags::LOOSE | Flags::VERBATIM);
        let may_be_several = || {
            let text = s.text(at);
            // Nor need `"101,102"` mean one number.
            let is_row = matches!(self.shapes.core(shape), Kind::Integer(_) | Kind::Number(_))
                && text.trim().contains([',', ' '])
                && text.bytes().all(|byte| byte.is_ascii_digit() || b"-,. ".contains(&byte));
            let is_text = matches!(self.shapes.core(shape), Kind::Text(_) | Kind::Any);
            // `None mentioned` may be no item at all.
            let is_unclear = text.contains([',', '\n', ';', '、']) || language::first(&text).has(Sense::Nothing);
            is_row || (is_loose && is_unclear) || (is_text && looks_like_list(&text))
        };
        if node.is_textual()
            && may_be_several()
            && !(self.allows(RepairKind::Guess) && self.repair(RepairKind::Guess, s, at))
        {
            return self.fault(ErrorKind::Ambiguous, s, at, || "a list in square brackets".to_owned());
        }
        // With a bracket astray, this may be the first of several items.
        if self.depth > 0 && self.has_mended(s, ['[', ']']) && !self.repair(RepairKind::Guess, s, at) {
            return false;
        }
        let (span, listed) = (s.span(node), self.faults.list.len());
        self.repair(RepairKind::ValueAsList, s, at);
        let start = self.out.open(span.start);
        self.wrapping.push((node.start, id));
        let reading = |fitter: &mut Self| fitter.deeper(s, at, |fitter| fitter.item(s, at, shape));
        let may_be_dropped = self.tries_quotes() && list.count.allows(0);
        let fits = if may_be_dropped { self.unless_unquoted(span, &reading) != Some(false) } else { reading(self) };
        self.wrapping.pop();
        self.out.close(start, Value::List, span.end);
        if !fits {
            self.under(listed, || Step::Index(0));
        }
        fits
    }
}
