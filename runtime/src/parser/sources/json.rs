//! Candidates in JSON's syntax, however damaged, and tool calls.

use super::evidence::{self, is_attempt};
use super::fit;
use super::rows::{Between, Item, Row};
use crate::fit::{Source, call_parts, calls_in};
use crate::language::claim;
use crate::language::stance::Stance;
use crate::locate::{self, Hidden, Locator, Rank, Start, Way};
use crate::markup::{is_only_fence, without_closing_fence};
use crate::parser::around;
use crate::parser::ballot::{Ballot, Outcome, Place, Weight};
use crate::parser::task::{Fitting, Task, no_answer, outcome};
use crate::report::{Fault, Faults, Span, excerpt};
use crate::schema::shape::{Kind, Shapes};
use crate::slices::{head, tail};
use crate::syntax::{Cursor, Flags, Halt, Node, Sort, Tape};
use crate::{ErrorKind, RepairKind};

/// A tape with more nodes than this gives back the room that it did not use.
const LARGE_TAPE: usize = 1 << 16;
/// More text than this before a value is prose, whatever it starts with.
const LONGEST_OPENING: usize = 40;

/// A candidate as the reader left it.
struct Reading {
    tape: Tape,
    span: Span,
    halt: Halt,
    /// Where the reader stopped, which for a broken value is before its end.
    stop: usize,
    /// One of its brackets can be read in another way.
    has_second: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Brackets {
    Likeliest,
    OtherWay,
}

/// Reads the candidate at `start`, with room for `length` bytes.
#[inline]
fn read(c: &Cursor<'_>, start: Start, brackets: Brackets, length: usize) -> Reading {
    let mut reader = start.reader(length);
    reader.second_reading = brackets == Brackets::OtherWay;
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
    Reading { tape: reader.tape, span: Span::new(start.at, end), halt, stop, has_second: reader.has_second_reading }
}

/// The second reading of a bracket counts if it is whole and the first is not, or drops more.
fn better(task: &Task<'_>, mut first: Reading, mut second: Reading) -> Reading {
    let score = |reading: &mut Reading| {
        let (notes, is_whole) = (reading.tape.notes.clone(), reading.halt == Halt::Whole);
        let cost =
            is_whole.then(|| fit(task, &mut reading.tape, 0, reading.span, false).ok()).flatten().map(|fit| fit.cost);
        reading.tape.notes = notes;
        (!is_whole, u32::MAX - reading.span.end, cost.is_none(), cost, reading.tape.notes.count)
    };
    if second.halt == Halt::Whole && score(&mut second) < score(&mut first) { second } else { first }
}

/// The candidate at `at` does not outrank the leader if it answers a task that the model went on to set itself.
fn rank_after(text: &str, ballot: &Ballot<'_>, at: usize, own: Rank) -> Rank {
    const LONGEST_TASK: usize = 2000;
    let Some((leader, _)) = ballot.leader().filter(|(leader, _)| leader.rank < own && own == Rank::Fenced) else {
        return own;
    };
    let between = tail(text.get(leader.span.end as usize..at).unwrap_or_default(), LONGEST_TASK);
    if between.lines().any(claim::poses_task) && ballot.has_answer() { leader.rank } else { own }
}

impl Reading {
    /// Reasoning that was never opened may hold half a draft, whose last string runs over the closing tag.
    fn withdraws_as_reasoning(&self, task: &Task<'_>, locator: &mut Locator) -> bool {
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

    /// `…"x"}, {"a": 1}]`: it is a later item of a list, in a value that could not be read.
    fn goes_on_failure(&self, task: &Task<'_>, ballot: &Ballot<'_>) -> bool {
        let may_be_item = task.wants_list() || self.tape.notes.kinds.has(RepairKind::Bracket);
        let before = || task.c.text[..self.span.start as usize].trim_end().strip_suffix(',');
        ballot.has_failure() && may_be_item && before().is_some_and(|before| before.ends_with(['}', ']', '"']))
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
    fn is_mark(&self, task: &Task<'_>, place: Place) -> bool {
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

    fn is_candidate(&self, task: &Task<'_>, locator: &Locator, start: Start, ballot: &Ballot<'_>) -> bool {
        let is_code = || self.is_code(task.c, start) || self.is_changed_later(task.c.text);
        match self.tape.nodes.is_empty() || is_code() || self.goes_on_failure(task, ballot) {
            true => false,
            false if start.is_inline => is_attempt(task, &self.tape, 0),
            false => !task.wants_string() || self.may_be_string(task, locator, start),
        }
    }

    /// The misfit of an echo, which explains why the candidate is broken or cut.
    fn echo(&mut self, task: &Task<'_>) -> Option<Faults> {
        let notes = self.tape.notes.clone();
        let faults = fit(task, &mut self.tape, 0, self.span, false).err();
        self.tape.notes = notes;
        faults.filter(|faults| faults.kind() == ErrorKind::NoAnswer)
    }
}

#[derive(Default)]
pub(in crate::parser) struct Json {
    row: Option<Row>,
    /// An object with keys of the type stands in the reply, so its lines are not another answer.
    has_attempt: bool,
    lacks_start: bool,
}

impl Json {
    /// Reads the candidate at `start`, and moves the locator past it. False if it proved to be part of some reasoning,
    /// and with it all that stands before it.
    #[inline]
    pub fn read(&mut self, task: &Task<'_>, locator: &mut Locator, start: Start, ballot: &mut Ballot<'_>) -> bool {
        const FEW_SPANS: usize = 4;
        let c = task.c;
        let is_first = ballot.leader().is_none() && self.row.is_none();
        let room = if is_first && locator.layout.hidden().len() < FEW_SPANS { c.bytes.len() - start.at } else { 0 };
        let start =
            Start { name: start.name.or_else(|| evidence::tool_before(task, &locator.layout, start.at)), ..start };
        let mut reading = read(c, start, Brackets::Likeliest, room);
        if reading.has_second {
            reading = better(task, reading, read(c, start, Brackets::OtherWay, 0));
        }
        if reading.withdraws_as_reasoning(task, locator) {
            return false;
        }
        let (span, end) = (reading.span, reading.span.end as usize);
        if matches!(reading.halt, Halt::TooDeep | Halt::Spent) {
            if reading.halt == Halt::TooDeep {
                let expected = format!("at most {} levels of nesting", c.rules.max_depth);
                let fault = Fault::new(ErrorKind::Limit, Span::new(end, end + 1), expected, "more");
                ballot.offer(Place::stated(span, Rank::Bare), Outcome::Limit(fault));
            }
            locator.resume(c.bytes.len());
            return true;
        }
        let place = Place {
            span,
            rank: rank_after(c.text, ballot, start.at, locator.rank(c, start, end)),
            stance: around::stance(c, &locator.layout, span),
            is_part: start.at > 0
                && !start.in_call
                && evidence::is_part(task, &locator.layout, &reading.tape, start.at),
        };
        let item = Item { place, pair: locator.pair(), is_enveloped: start.in_call };
        // A call with no arguments takes no text; its opener has been passed already.
        locator.resume(if start.way == Way::Tags { end } else { end.max(c.text.ceil_char_boundary(start.at + 1)) });
        // The reply starts inside a value, as `"days": 5}, {…}]` does, and nothing of that is the answer.
        self.lacks_start |= start.at > 0 && evidence::is_continuation(task, &locator.layout, start.at);
        self.lacks_start |=
            start.way == Way::Headless && task.wants_list() && c.text[end..].trim_start().starts_with(',');
        if self.lacks_start && task.setting.is_some() && !task.wants_string() {
            ballot.offer(Place { rank: Rank::Tagged, ..place }, Outcome::Cut { is_attempt: true });
        }
        if !reading.is_candidate(task, locator, start, ballot) || reading.is_mark(task, place) {
            return true;
        }
        // Most replies that need a repair.
        if is_first && reading.halt == Halt::Whole && around::is_all(c, span) && self.calls(task, &reading).is_none() {
            locator.resume(c.bytes.len());
            let fitting = fit(task, &mut reading.tape, 0, span, item.is_enveloped);
            if fitting.is_err() {
                self.remember(task, locator, &reading.tape, place);
            }
            ballot.offer(place, outcome(fitting, true));
            return true;
        }
        self.remember(task, locator, &reading.tape, place);
        match reading.halt {
            Halt::Broken(expected) => self.broken(task, locator, reading, expected, item, ballot),
            Halt::Cut { only_outer_closer } => self.cut(task, locator, reading, only_outer_closer, item, ballot),
            _ => drop(self.whole(task, locator, &mut reading, item, ballot)),
        }
        true
    }

    /// Offers the row that is still open, and says whether the reply has an attempt at the type.
    #[inline]
    pub fn finish(mut self, task: &Task<'_>, ballot: &mut Ballot<'_>) -> bool {
        self.end_row(task, ballot);
        self.has_attempt
    }

    #[inline]
    fn end_row(&mut self, task: &Task<'_>, ballot: &mut Ballot<'_>) {
        if let Some(row) = self.row.take() {
            row.offer(task, ballot);
        }
    }

    /// Keeps a candidate's text from being read again as lines or prose.
    fn remember(&mut self, task: &Task<'_>, locator: &mut Locator, tape: &Tape, place: Place) {
        let s = Source::new(tape, task.c.text);
        let is_call = place.rank == Rank::Call || s.node(0).sort() == Sort::Call;
        let is_echo = evidence::is_echo(&s, 0);
        let is_meant = is_call || s.members(0).any(|(key, _)| task.knows(&key));
        self.has_attempt |= is_meant && !is_echo && !place.is_part && place.rank > Rank::InCode;
        let has_lines = s.node(0).sort() == Sort::Object && task.c.text[place.span.range()].contains('\n');
        let is_no_value_of_a_line = !place.is_part && (is_echo || has_lines);
        locator.layout.hide(place.span, if is_no_value_of_a_line { Hidden::Echo } else { Hidden::Value });
    }

    /// The list of calls on the tape, each of which is a candidate by itself where no list is wanted.
    #[inline]
    fn calls(&self, task: &Task<'_>, reading: &Reading) -> Option<usize> {
        let takes_one = !matches!(task.root(), None | Some(Kind::List(_) | Kind::Any));
        calls_in(&Source::new(&reading.tape, task.c.text), 0, &|key| task.knows(key)).filter(|_| takes_one)
    }

    /// False if the candidate does not fit.
    fn whole(
        &mut self,
        task: &Task<'_>,
        locator: &Locator,
        reading: &mut Reading,
        item: Item,
        ballot: &mut Ballot<'_>,
    ) -> bool {
        let (span, place) = (reading.span, item.place);
        if let Some(list) = calls_in(&Source::new(&reading.tape, task.c.text), 0, &|key| task.knows(key)) {
            if self.calls(task, reading).is_some() {
                offer_each_call(task, &mut reading.tape, list, item, ballot);
                return true;
            }
            if task.wants_list() && list == 0 && self.join_calls(task, locator, &mut reading.tape, item, ballot) {
                return true;
            }
        }
        let tape = &mut reading.tape;
        let may_join = (task.wants_list() || task.setting.is_none())
            && !place.is_part
            && place.stance != Stance::Mentioned
            && place.stance != Stance::Example;
        let (notes, was_meant) = (may_join.then(|| tape.notes.clone()), is_attempt(task, tape, 0));
        let mut fitting = fit(task, tape, 0, span, item.is_enveloped);
        if let Some(notes) = notes.filter(|_| self.is_item(task, tape, &fitting)) {
            tape.notes = notes;
            self.join(task, locator, std::mem::take(tape), item, ballot);
            return true;
        }
        self.end_row(task, ballot);
        let fits = fitting.is_ok();
        if let Ok(fit) = &mut fitting {
            // Only as the whole reply does valid JSON keep its value whatever it looks like.
            let follows_prose = || !is_only_fence(&task.c.text[..span.start as usize]);
            if fit.weight == Weight::Placeholder && place.rank < Rank::Fenced && follows_prose() {
                fitting = Err(no_answer(span, "placeholders"));
            } else if fit.found.notes.kinds.has(RepairKind::CutOff) && ballot.leader().is_some() {
                fit.weight = fit.weight.min(Weight::Weak);
            }
        }
        ballot.offer(place, outcome(fitting, was_meant));
        fits
    }

    /// Whether the value on `tape` is one item of the list that is wanted, or may be one of several with no type.
    fn is_item(&self, task: &Task<'_>, tape: &Tape, fitting: &Fitting) -> bool {
        let s = Source::new(tape, task.c.text);
        match fitting {
            Ok(fit) if task.setting.is_none() => fit.weight == Weight::Full,
            Ok(fit) => {
                let is_call = s.node(0).sort() == Sort::Call || call_parts(&s, 0, &|key| task.knows(key)).is_some();
                let mut wrappings = fit.found.notes.list.iter().filter(|note| note.kind == RepairKind::ValueAsList);
                !evidence::has_only_stand_ins(&s)
                    && wrappings.any(|note| is_call || note.span.start <= fit.found.span.start)
                    && fit.found.fitted.children(0).nth(1).is_none()
            }
            Err(faults) => {
                faults.kind() != ErrorKind::NoAnswer && (s.node(0).sort() != Sort::List || self.row.is_some())
            }
        }
    }

    /// Adds an item to the open row, or starts a new one with it.
    fn join(&mut self, task: &Task<'_>, locator: &Locator, tape: Tape, item: Item, ballot: &mut Ballot<'_>) {
        let goes_on = |row: &Row| match row.before(task.c.text, &locator.layout, item) {
            Between::Nothing => true,
            // Words may part the items of a list, but they also bring in the same item again, or talk about it.
            Between::Words => {
                let is_new = (item.is_enveloped && row.last().is_enveloped) || !row.comes_again(task.c.text, item);
                task.setting.is_some() && is_new && is_attempt(task, &tape, 0)
            }
            Between::Break => false,
        };
        if !self.row.as_ref().is_some_and(goes_on) {
            self.end_row(task, ballot);
        }
        self.row.get_or_insert_with(|| Row::new(item)).push(tape, item, 1);
    }

    /// `[f(x=1)] [f(x=2)]`: adds the calls of a list to the row, if it is one of several. False if it is not.
    fn join_calls(
        &mut self,
        task: &Task<'_>,
        locator: &Locator,
        tape: &mut Tape,
        item: Item,
        ballot: &mut Ballot<'_>,
    ) -> bool {
        let is_near = |row: &Row| row.before(task.c.text, &locator.layout, item) == Between::Nothing;
        let goes_on = self.row.as_ref().is_some_and(is_near);
        if !goes_on
            && (item.place.stance != Stance::Stated || !task.c.text[item.place.span.end as usize..].contains('['))
        {
            return false;
        }
        if !goes_on {
            self.end_row(task, ballot);
        }
        let count = tape.children(0).count();
        tape.nodes.remove(0);
        self.row.get_or_insert_with(|| Row::new(item)).push(std::mem::take(tape), item, count.max(2));
        true
    }

    fn broken(
        &mut self,
        task: &Task<'_>,
        locator: &Locator,
        mut reading: Reading,
        expected: &'static str,
        item: Item,
        ballot: &mut Ballot<'_>,
    ) {
        let (text, span) = (task.c.text, reading.span);
        let is_attempt = is_attempt(task, &reading.tape, 0);
        if reading.tape.notes.kinds.has(RepairKind::CutOff) {
            return ballot.offer(item.place, Outcome::Cut { is_attempt });
        }
        if task.wants_list() && text.as_bytes()[span.start as usize] == b'{' {
            let mut tape = Tape::of(Node::new(Sort::Text, 0, span.start as usize, span.start as usize));
            tape.notes.add(RepairKind::SkippedItem, span);
            let rank = self.row.as_ref().map_or(item.place.rank, |row| row.last().place.rank);
            self.join(task, locator, tape, Item { place: Place { rank, ..item.place }, ..item }, ballot);
        }
        let found = excerpt(text[reading.stop..].lines().next().unwrap_or_default());
        let fault = Fault::new(ErrorKind::Invalid, Span::new(reading.stop, reading.stop + 1), expected, found);
        ballot.offer(item.place, outcome(Err(reading.echo(task).unwrap_or(fault.into())), is_attempt));
    }

    fn cut(
        &mut self,
        task: &Task<'_>,
        locator: &Locator,
        mut reading: Reading,
        only_outer_closer: bool,
        item: Item,
        ballot: &mut Ballot<'_>,
    ) {
        let (text, end) = (task.c.text, reading.span.end as usize);
        let is_attempt = is_attempt(task, &reading.tape, 0) && reading.tape.nodes.len() > 1;
        let has_more = reading.tape.nodes.len() > 1;
        if let Some(fitter) = task.fitter().filter(|_| only_outer_closer) {
            if fitter.has_every_field(&Source::new(&reading.tape, text), 0, Shapes::ROOT) {
                reading.tape.note(RepairKind::Closers, end, end);
                self.whole(task, locator, &mut reading, item, ballot);
                return;
            }
            if let Some(faults) = reading.echo(task) {
                return ballot.offer(item.place, Outcome::Fails { faults, is_attempt: false });
            }
        }
        if task.allowed.has(RepairKind::CutOff) {
            reading.tape.note(RepairKind::CutOff, end, end);
            if self.whole(task, locator, &mut reading, item, ballot) {
                return;
            }
        }
        // A bracket at the very end of some prose is no second answer.
        let starts_afresh = text[..reading.span.start as usize].trim_end_matches(' ').ends_with(['\n', '}', ']', ',']);
        if has_more || starts_afresh || ballot.leader().is_none() {
            ballot.offer(item.place, Outcome::Cut { is_attempt });
        }
    }
}

/// Offers each call of the list at `list` as a candidate by itself.
fn offer_each_call(task: &Task<'_>, tape: &mut Tape, list: usize, item: Item, ballot: &mut Ballot<'_>) {
    let (notes, span) = (tape.notes.clone(), item.place.span);
    for call in tape.children(list).collect::<Vec<usize>>() {
        task.c.budget.spend(notes.list.len());
        tape.notes = notes.clone();
        tape.notes.add(RepairKind::ToolCall, span);
        let (own, is_attempt) = (Span { start: tape.nodes[call].start, ..span }, is_attempt(task, tape, call));
        ballot.offer(
            Place { span: own, ..item.place },
            outcome(fit(task, tape, call, own, item.is_enveloped), is_attempt),
        );
    }
}
