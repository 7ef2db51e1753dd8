//! An object, or a list of them, in `key: value` lines with prose around.
//!
//! One level is read at a time. A value is untyped text, and the type decides whether to read lines in it again.

use super::lines::{Line, key_of, lines, push_value, separator, unbulleted, without_dividers};
use super::{Cursor, Sort, Tape, words};
use crate::language::{self, Sense};
use crate::markup::Fence;
use crate::report::{RepairKind, Span};
use crate::slices::tail;

/// What the caller wants of `key: value` lines.
#[derive(Clone, Copy, PartialEq)]
pub enum WantedLines {
    /// An object that starts at the first known key.
    Fields,
    /// An object of any keys.
    Entries,
    /// A list of objects, with a new one wherever the first key comes again.
    Records,
}

/// A member whose value may still grow.
struct Member {
    key: Span,
    start: usize,
    end: usize,
    /// The end of the lines after the value, which are its own only if another key follows.
    pending: Option<usize>,
}

/// The members in `span`. `knows` says whether a key names a field.
pub fn read(c: &Cursor<'_>, span: Span, wanted: WantedLines, knows: &dyn Fn(&str) -> bool) -> Option<Tape> {
    let is_entry = |line: Line<'_>, value: usize| wanted == WantedLines::Entries && value < line.end();
    let opens = |line: &Line<'_>| {
        key_of(*line, knows).is_some_and(|(key, value)| knows(&c.text[key.range()]) || is_entry(*line, value))
    };
    let mut rest = lines(c.text, span).skip_while(|line| !opens(line)).peekable();
    // An echo of the template may stand before the answer: `name: <name>`, and then `name: Bo`.
    let key_and_stand_in = |line: Line<'_>| {
        let (key, value) = key_of(line, knows)?;
        Some((&c.text[key.range()], words::is_stand_in(c.text[value..line.end()].trim())))
    };
    if let Some((key, true)) = key_and_stand_in(*rest.peek()?)
        && wanted == WantedLines::Fields
        && let Some(echoed) = rest.clone().position(|line| key_and_stand_in(line) == Some((key, false)))
    {
        rest.nth(echoed - 1);
    }
    let first = *rest.peek()?;
    // A list with an item in braces is one for `bullets`.
    let is_braced =
        |line: Line<'_>| line.column <= first.column && unbulleted(line.text).is_some_and(|item| item.starts_with('{'));
    if wanted == WantedLines::Records && lines(c.text, span).any(is_braced) {
        return None;
    }
    let mut tape = Tape::default();
    tape.notes.add(RepairKind::Lines, span);
    let bullet = first.text.len() - unbulleted(first.text).unwrap_or(first.text).len();
    let mut members = MemberLines {
        c,
        wanted,
        knows,
        first,
        first_key: key_of(first, knows)?.0,
        level: first.column + if wanted == WantedLines::Records { bullet } else { 0 },
        separator: separator(rest.clone().filter(opens)),
        list: (wanted == WantedLines::Records).then(|| tape.open(Sort::List, first.at)),
        object: tape.open(Sort::Object, first.at),
        tape,
        member: None,
        after: None,
        is_in_code: false,
    };
    rest.for_each(|line| members.add(line));
    members.finish()
}

/// The members so far, from the line of the first one on.
struct MemberLines<'a> {
    c: &'a Cursor<'a>,
    wanted: WantedLines,
    knows: &'a dyn Fn(&str) -> bool,
    first: Line<'a>,
    first_key: Span,
    /// The column of the keys.
    level: usize,
    separator: Option<char>,
    tape: Tape,
    /// The positions on the tape of the list of records, and of the open object.
    list: Option<usize>,
    object: usize,
    member: Option<Member>,
    /// The first line after the open member that was not taken for a part of it.
    after: Option<Line<'a>>,
    is_in_code: bool,
}

impl<'a> MemberLines<'a> {
    fn text(&self, span: Span) -> &'a str {
        &self.c.text[span.range()]
    }

    fn is_field(&self, key: Span) -> bool {
        (self.knows)(self.text(key))
    }

    /// The keys are headings: `## Name`.
    fn is_by_heading(&self) -> bool {
        self.first.text.starts_with('#')
    }

    /// The open member's value so far.
    fn value(&self) -> Option<&'a str> {
        self.member.as_ref().map(|member| self.c.text[member.start..member.end].trim())
    }

    fn add(&mut self, line: Line<'a>) {
        self.c.budget.spend(line.text.len());
        if let Some(language) = line.text.strip_prefix("```") {
            self.is_in_code = Fence::of(language) == Fence::Code;
        }
        if let Some((key, start)) = key_of(line, self.knows)
            && self.starts_member(line, key)
        {
            return self.start_member(line, key, start);
        }
        let goes_on = self.goes_on_value(line);
        let Some(member) = &mut self.member else { return };
        if goes_on && member.pending.is_none() {
            member.end = line.end();
        } else {
            member.pending = Some(line.end());
            self.after.get_or_insert(line);
        }
    }

    /// Whether the `key` that `line` starts with is one of this object, and no part of the value above it.
    fn starts_member(&self, line: Line<'_>, key: Span) -> bool {
        let is_in_fence = self.is_in_code || self.value().is_some_and(is_open_fence);
        let is_other_level = line.column > self.level + 1 || (self.is_by_heading() && !line.text.starts_with('#'));
        if is_in_fence || is_other_level {
            return false;
        }
        let is_inner_bullet = unbulleted(line.text).is_some() && unbulleted(self.first.text).is_none();
        // `tags:`, and then `- name: a`
        let is_item =
            is_inner_bullet && self.value().is_some_and(|value| value.is_empty() || unbulleted(value).is_some());
        if self.is_field(key) {
            return !is_item;
        }
        let is_in_block = is_inner_bullet || self.value().is_some_and(|value| value.is_empty() || value.ends_with(':'));
        // `Step 2: …`
        let is_step = self.wanted != WantedLines::Entries && self.text(key).contains(|c: char| c.is_ascii_digit());
        !is_in_block && !is_step
    }

    /// Whether a line that starts no member plainly belongs to the value above it.
    fn goes_on_value(&self, line: Line<'_>) -> bool {
        let is_under_it = line.column > self.level || unbulleted(line.text).is_some() || self.is_by_heading();
        let is_open = |value: &str| value.is_empty() || is_unclosed(value) || is_open_fence(value);
        let only_closes = line.text.trim_matches([']', '}', ',']).is_empty();
        is_under_it || only_closes || self.value().is_some_and(is_open)
    }

    fn start_member(&mut self, line: Line<'a>, key: Span, start: usize) {
        let name = self.text(key);
        // In a map, `Explanation:` after a blank line may be an entry or not.
        if self.wanted == WantedLines::Entries && line.after_blank && language::is(name, Sense::Explanation) {
            self.tape.notes.add(RepairKind::Guess, key);
        }
        if !self.is_field(key) && amends_field(name, self.knows) {
            self.tape.notes.add(RepairKind::Rival, key);
        }
        self.after = None;
        let Some(done) = self.member.replace(Member { key, start, end: line.end(), pending: None }) else { return };
        if self.list.is_some() && name == self.text(self.first_key) {
            return self.start_record(done, line);
        }
        // After a paragraph, `Strengths: …` may go on the text and be no member.
        let is_member = self.is_field(key) || language::senses(name).any(&[Sense::Aside, Sense::Explanation]);
        let may_go_on = self.wanted == WantedLines::Fields && line.after_blank && !is_member;
        self.push(Member { end: done.pending.unwrap_or(done.end), ..done }, may_go_on.then_some(line));
    }

    /// Ends a record with its `last` member. Only headings may stand between it and the next.
    fn start_record(&mut self, last: Member, line: Line<'a>) {
        let between = last.pending.map(|end| Span::new(last.end, end));
        self.push(last, None);
        if let Some(between) = between.filter(|between| !self.text(*between).lines().all(is_heading)) {
            self.tape.notes.add(RepairKind::DroppedWords, between);
        }
        self.tape.close(self.object, line.at);
        self.object = self.tape.open(Sort::Object, line.at);
    }

    fn push(&mut self, Member { key, start, end, .. }: Member, after: Option<Line<'_>>) {
        self.tape.push_span(Sort::Str, 0, key);
        let value = without_dividers(&self.c.text[start..end]);
        let end = start + value.len();
        // A heading of the keys' own level may start a section that is no part of the value.
        let is_of_keys_level = |line: &str| line.split(' ').next() == self.first.text.split(' ').next();
        if self.is_by_heading() && value.lines().any(is_of_keys_level) {
            self.tape.note(RepairKind::Guess, start, end);
        }
        let has_separator = self.separator.is_some_and(|sign| value.ends_with(sign));
        push_value(&mut self.tape, self.c, Some(key), (start, end - usize::from(has_separator)), after);
    }

    fn finish(mut self) -> Option<Tape> {
        let last = self.member.take()?;
        // A block under a last key that is unknown, as under `Corrected:`, may be another answer.
        let has_lines = self.c.text[last.start..last.end].contains('\n');
        let is_block = has_lines && self.wanted == WantedLines::Fields && !self.is_field(last.key);
        let end = if is_block { last.key.start as usize } else { last.end };
        // `note`, or `note 2: late`, right under the members is one more of them.
        let names_field = |line: &Line<'_>| line.text.split(|c: char| c.is_ascii_digit()).take(1).any(self.knows);
        if let Some(line) = self.after.filter(|line| !line.after_blank && names_field(line)) {
            self.tape.note(RepairKind::DroppedWords, line.at, line.end());
        }
        self.push(last, self.after);
        self.tape.close(self.object, end);
        if let Some(list) = self.list {
            self.tape.close(list, end);
        }
        Some(self.tape)
    }
}

/// `Final answer` or `Corrected total`, where the rest is a field.
fn amends_field(key: &str, knows: &dyn Fn(&str) -> bool) -> bool {
    key.split_once(' ')
        .is_some_and(|(first, rest)| language::senses(first).any(&[Sense::Final, Sense::Correction]) && knows(rest))
}

/// Whether a line between two records only heads the next: `## Second`, `**Item 2**`, `Item 2:`.
fn is_heading(line: &str) -> bool {
    let line = line.trim();
    !words::has_word(line) || line.starts_with(['#', '*']) || line.ends_with(|c: char| c == ':' || c.is_ascii_digit())
}

fn is_open_fence(value: &str) -> bool {
    value.strip_prefix("```").is_some_and(|rest| !rest.ends_with("```") && !tail(rest, 400).contains("```"))
}

/// Whether a value opens a bracket that its last line has not closed.
fn is_unclosed(value: &str) -> bool {
    value.starts_with(['[', '{']) && !value.trim_end_matches(',').ends_with([']', '}'])
}
