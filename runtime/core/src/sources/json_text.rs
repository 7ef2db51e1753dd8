//! One span in JSON's syntax as the reader left it, and what shows whether it is a candidate at all.

use super::around;
use super::candidate::Place;
use super::evidence::is_attempt;
use super::fitting::fit;
use super::task::Task;
use crate::fit::{Source, call_parts, calls_in};
use crate::locate::{self, Locator, Rank, Start};
use crate::markup::{is_only_fence, without_closing_fence};
use crate::report::{Faults, Span};
use crate::schema::shape::{Kind, Shapes};
use crate::slices::{head, tail};
use crate::syntax::{Cursor, Flags, Halt, Node, Sort, Tape};
use crate::{ErrorKind, RepairKind};

/// A tape with more nodes than this gives back the room that it did not use.
const LARGE_TAPE: usize = 1 << 16;
/// More text than this before a value is prose, whatever it starts with.
const LONGEST_OPENING: usize = 40;

/// A candidate as the reader left it.
pub(super) struct JsonText {
    pub tape: Tape,
    pub span: Span,
    pub halt: Halt,
    /// Where the reader stopped, which for a broken value is before its end.
    pub stop: usize,
    /// One of its brackets can be read in another way.
    has_second: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum BracketReading {
    Likeliest,
    OtherWay,
}

#[inline]
fn read(c: &Cursor<'_>, start: Start, brackets: BracketReading, length: usize) -> JsonText {
    let mut reader = start.reader(length);
    reader.second_reading = brackets == BracketReading::OtherWay;
    let (stop, halt) = start.read(c, &mut reader);
    let mut end = stop;
    if let Halt::Broken(_) = halt {
        let past = locate::end_of_broken(c, stop, reader.depth());
        reader.abandon(c);
        end = past.unwrap_or(c.bytes.len()).max(c.text.ceil_char_boundary(start.at + 1));
        let looks_finished = c.rules.finished || c.text.trim_end().ends_with(['}', ']', '`']);
        if past.is_none() && !looks_finished {
            reader.tape.note(RepairKind::CutOff, end, end);
        }
    }
    if !matches!(halt, Halt::TooDeep | Halt::Spent) {
        start.close(&mut reader, end);
    }
    if reader.tape.nodes.capacity() > LARGE_TAPE {
        reader.tape.nodes.shrink_to_fit();
    }
    JsonText { tape: reader.tape, span: Span::new(start.at, end), halt, stop, has_second: reader.has_second_reading }
}

/// The second reading of a bracket counts if it is whole and the first is not, or drops more.
fn better(task: &Task<'_>, mut first: JsonText, mut second: JsonText) -> JsonText {
    let score = |reading: &mut JsonText| {
        let notes = reading.tape.notes.clone();
        let is_whole = reading.halt == Halt::Whole;
        let cost =
            is_whole.then(|| fit(task, &mut reading.tape, 0, reading.span, false).ok()).flatten().map(|fit| fit.cost);
        reading.tape.notes = notes;
        (!is_whole, u32::MAX - reading.span.end, cost.is_none(), cost, reading.tape.notes.count)
    };
    if second.halt == Halt::Whole && score(&mut second) < score(&mut first) { second } else { first }
}

impl JsonText {
    /// Reads the candidate at `start`, with room for `length` bytes.
    #[inline]
    pub fn at(task: &Task<'_>, start: Start, length: usize) -> JsonText {
        let first = read(task.c, start, BracketReading::Likeliest, length);
        if !first.has_second {
            return first;
        }
        better(task, first, read(task.c, start, BracketReading::OtherWay, 0))
    }

    /// Reasoning that was never opened may hold half a draft, whose last string runs over the closing tag.
    pub fn withdraws_as_reasoning(&self, task: &Task<'_>, locator: &mut Locator) -> bool {
        use RepairKind::{BareWord, ControlCharacter, Guess, InnerQuote, StrayWords};
        if self.span.start == 0 || locator.saw_reasoning() {
            return false;
        }
        let is_damaged = matches!(self.halt, Halt::Broken(_))
            || [ControlCharacter, InnerQuote, Guess, StrayWords, BareWord]
                .iter()
                .any(|kind| self.tape.notes.kinds.has(*kind));
        let before = task.c.text[..self.span.start as usize].trim();
        let follows_prose = before.len() > LONGEST_OPENING || !(is_only_fence(before) || before.starts_with('<'));
        let is_content = |at: usize| {
            let nodes = &self.tape.nodes;
            let last = nodes[..nodes.partition_point(|node| node.start as usize <= at)].last();
            last.is_some_and(|node| node.sort() == Sort::Str && !node.has(Flags::JUDGED) && at < node.end as usize)
        };
        is_damaged && follows_prose && locator.withdraw_within(task.c, task.added, self.span, &is_content)
    }

    /// Whether it is a call with a tool's name, or a list of them.
    pub fn is_call(&self, task: &Task<'_>) -> bool {
        let s = Source::new(&self.tape, task.c.text);
        let is_choice_of_calls = task.is_choice_of_calls();
        let knows = |key: &str| !is_choice_of_calls && task.knows(key);
        let is_call = |root: &Node| match root.sort() {
            Sort::Call => true,
            _ => call_parts(&s, 0, &knows).is_some_and(|(name, _)| name.is_some()) || calls_in(&s, 0, &knows).is_some(),
        };
        task.setting.is_some() && self.tape.nodes.first().is_some_and(is_call)
    }

    /// `x = {"a": y.z}`: it is assigned to a name and holds an expression, and so is no literal.
    fn is_code(&self, c: &Cursor<'_>, start: Start) -> bool {
        let notes = self.tape.notes.kinds;
        let is_expression = |node: &Node| {
            let word = &c.text[node.span().range()];
            let is_path = word.contains('.') && word.chars().all(|c| c.is_alphabetic() || "._".contains(c));
            // Beside quoted keys, a bare name is a variable.
            let is_name = !notes.has(RepairKind::BareKey) && word.chars().all(|c| c.is_ascii_lowercase() || c == '_');
            let is_comprehension = word.contains(" for ") && word.contains(" in ");
            is_path || is_name || is_comprehension || word.contains(['(', '['])
        };
        let is_assigned = || !start.in_call && c.text[..start.at].trim_end_matches(' ').ends_with('=');
        let mut words = self.tape.nodes.iter().filter(|node| node.sort() == Sort::Text);
        notes.has(RepairKind::BareWord) && is_assigned() && words.any(is_expression)
    }

    /// `x = {"a": 0}`, and then `x["a"] += 1`: the code goes on to change it.
    fn is_changed_later(&self, text: &str) -> bool {
        const NEAR: usize = 1000;
        let Some(left) = tail(&text[..self.span.start as usize], NEAR).trim_end_matches(' ').strip_suffix('=') else {
            return false;
        };
        let name = left.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
        let changes =
            |line: &str| line.trim_start().strip_prefix(name).is_some_and(|rest| rest.starts_with(['[', '.']));
        !name.is_empty() && head(&text[self.span.end as usize..], NEAR).lines().any(changes)
    }

    /// `…"x"}, {"a": 1}]`: it stands like a later item of a list.
    pub fn is_later_item(&self, task: &Task<'_>) -> bool {
        let may_be_item = task.wants_list() || self.tape.notes.kinds.has(RepairKind::Bracket);
        let before = || task.c.text[..self.span.start as usize].trim_end().strip_suffix(',');
        may_be_item && before().is_some_and(|before| before.ends_with(['}', ']', '"']))
    }

    /// For a string, only a tool call, or an object that is the whole reply, can be a candidate.
    fn may_be_string(&self, task: &Task<'_>, locator: &Locator, start: Start) -> bool {
        let text = task.c.text;
        let before = &text[locator.layout.prose_start().min(start.at)..start.at];
        let is_all = without_closing_fence(&text[self.span.end as usize..]).is_empty() && is_only_fence(before);
        let allows_null = || task.shapes().is_some_and(|shapes| shapes.allows_null(Shapes::ROOT));
        let is_string = |value: Node| value.sort() == Sort::Str || (value.sort() == Sort::Null && allows_null());
        let has_one_string = matches!(self.tape.nodes[..], [_, _, value] if is_string(value));
        let is_wrapped = task.setting.is_some_and(|setting| setting.asked.wrapped);
        let may_hold_it = has_one_string || is_wrapped || matches!(self.halt, Halt::Cut { .. });
        start.in_call || (is_all && task.c.byte(start.at) == b'{' && may_hold_it)
    }

    /// Where a scalar is wanted, the brackets of `Rating: [[6]]` and of `p = P(X=3)` are for the prose source to read.
    pub fn is_mark(&self, task: &Task<'_>, place: Place) -> bool {
        let is_flat = || self.tape.nodes.iter().all(|node| node.sort() == Sort::List || !node.is_container());
        let wants_scalar = || {
            task.setting.is_some() && !task.may_want(|kind| matches!(kind, Kind::Object(_) | Kind::List(_) | Kind::Any))
        };
        let is_term = || task.c.text[..self.span.start as usize].trim_end_matches(' ').ends_with('=');
        let looks_like_prose = || match self.tape.nodes[0].sort() {
            Sort::List => is_flat(),
            sort => sort == Sort::Call && is_term(),
        };
        place.rank == Rank::Bare && wants_scalar() && !around::is_all(task.c, self.span) && looks_like_prose()
    }

    pub fn is_candidate(&self, task: &Task<'_>, locator: &Locator, start: Start) -> bool {
        if self.tape.nodes.is_empty() || self.is_code(task.c, start) || self.is_changed_later(task.c.text) {
            return false;
        }
        let is_by_place = self.tape.nodes.get(3).is_some_and(|key| key.sort() == Sort::Str && key.has(Flags::BY_PLACE));
        if is_by_place && !start.in_call && !task.knows_any_key() {
            return false;
        }
        if start.is_inline {
            return is_attempt(task, &self.tape, 0);
        }
        !task.wants_string() || self.may_be_string(task, locator, start)
    }

    /// The misfit of an echo, which explains why the candidate is broken or cut.
    pub fn echo(&mut self, task: &Task<'_>) -> Option<Faults> {
        let notes = self.tape.notes.clone();
        let faults = fit(task, &mut self.tape, 0, self.span, false).err();
        self.tape.notes = notes;
        faults.filter(|faults| faults.kind() == ErrorKind::NoAnswer)
    }
}
