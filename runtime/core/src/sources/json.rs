//! Candidates in JSON's syntax, however damaged, and tool calls.

use super::around;
use super::candidate::{Candidate, Finding, Place, Weight};
use super::evidence::{self, is_attempt};
use super::fitting::fit;
use super::json_text::JsonText;
use super::rows::{Between, Row, RowItem};
use super::task::{Fitting, Task, finding, no_answer};
use crate::fit::{Source, call_parts, calls_in};
use crate::language::stance::{self, Stance};
use crate::locate::{Hidden, Layout, Locator, Rank, Start, Way};
use crate::markup::is_only_fence;
use crate::report::{Fault, Span, excerpt};
use crate::schema::shape::{Kind, Shapes};
use crate::syntax::{Halt, Node, Sort, Tape};
use crate::{ErrorKind, RepairKind};

/// Takes each candidate as soon as it is complete.
type Sink<'s> = &'s mut dyn FnMut(Candidate);

/// What a reply's JSON shows about the rest of its text.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hints {
    /// An object with keys of the type stands in the reply, so its lines are not another answer.
    pub has_attempt: bool,
    /// Some JSON is the value of a `key:` line or of a field's tag.
    pub has_part: bool,
    /// The reply makes a call, so its text is no string that is wanted.
    pub has_call: bool,
}

/// Reads one reply's JSON, in the order in which the locator finds it.
pub(crate) struct JsonSource<'t> {
    task: &'t Task<'t>,
    row: Option<Row>,
    hints: Hints,
    has_candidate: bool,
    /// A value before this place did not fit, or could not be read.
    has_failure: bool,
    /// The reply starts inside a value, as `"days": 5}, {…}]` does, and nothing of that is the answer.
    lacks_start: bool,
    /// The tool of the last call that fitted.
    tool: Option<String>,
}

impl<'t> JsonSource<'t> {
    pub fn new(task: &'t Task<'t>) -> JsonSource<'t> {
        let hints = Hints::default();
        JsonSource { task, row: None, hints, has_candidate: false, has_failure: false, lacks_start: false, tool: None }
    }

    /// Reads the candidate at `start`, and moves the locator past it. False if it proved to be part of some reasoning,
    /// and with it all that stands before it.
    #[inline]
    pub fn read(&mut self, locator: &mut Locator, start: Start, sink: Sink<'_>) -> bool {
        const FEW_SPANS: usize = 4;
        let task = self.task;
        let c = task.c;
        let is_first = !self.has_candidate && self.row.is_none();
        let room = if is_first && locator.layout.hidden().len() < FEW_SPANS { c.bytes.len() - start.at } else { 0 };
        let name = start.name.or_else(|| evidence::tool_before(task, &locator.layout, start.at));
        let start = Start { name, ..start };
        let mut text = JsonText::at(task, start, room);
        if text.withdraws_as_reasoning(task, locator) {
            return false;
        }
        let end = text.span.end as usize;
        if matches!(text.halt, Halt::TooDeep | Halt::Spent) {
            if text.halt == Halt::TooDeep {
                let expected = format!("at most {} levels of nesting", c.rules.max_depth);
                let fault = Fault::new(ErrorKind::Limit, Span::new(end, end + 1), expected, "more");
                self.emit(Place::stated(text.span, Rank::Bare).with(Finding::Limit(fault)), sink);
            }
            locator.resume(c.bytes.len());
            return true;
        }
        let place = self.place_of(&text, locator, start);
        let item = RowItem { place, pair: locator.pair(), is_enveloped: start.in_call };
        // A call with no arguments takes no text; its opener has been passed already.
        locator.resume(if start.way == Way::Tags { end } else { end.max(c.text.ceil_char_boundary(start.at + 1)) });
        self.lacks_start |= self.shows_missing_start(&locator.layout, start, end);
        if self.lacks_start && task.setting.is_some() && !task.wants_string() {
            self.emit(Place { rank: Rank::Tagged, ..place }.with(Finding::Cut { is_attempt: true }), sink);
        }
        // A part of a failing object never stands in for it.
        let goes_on_failure = self.has_failure && text.is_later_item(task);
        let is_part_of_string = task.wants_string() && start.in_call && place.stance != Stance::Stated;
        if goes_on_failure || is_part_of_string || !text.is_candidate(task, locator, start) || text.is_mark(task, place)
        {
            return true;
        }
        self.hints.has_call |= start.in_call;
        // Most replies that need a repair.
        if is_first && text.halt == Halt::Whole && around::is_all(c, text.span) && self.rival_calls(&text).is_none() {
            locator.resume(c.bytes.len());
            let fitting = fit(task, &mut text.tape, 0, text.span, item.is_enveloped);
            if fitting.is_err() {
                self.remember(&mut locator.layout, &text.tape, place);
            }
            self.emit(place.with(finding(fitting, true)), sink);
            return true;
        }
        self.remember(&mut locator.layout, &text.tape, place);
        match text.halt {
            Halt::Broken(expected) => self.broken(&locator.layout, text, expected, item, sink),
            Halt::Cut { only_outer_closer } => self.cut(&locator.layout, text, only_outer_closer, item, sink),
            _ => drop(self.whole(&locator.layout, &mut text, item, sink)),
        }
        true
    }

    /// Takes a call's opener at `span` that no call follows. It fails the list that it stands in.
    pub fn unreadable_call(&mut self, locator: &Locator, span: Span, sink: Sink<'_>) {
        let task = self.task;
        let place = Place::stated(span, Rank::Call);
        let written = &task.c.text[span.range()];
        self.hints.has_call = true;
        if task.wants_list() && !written.contains(['{', '(']) {
            self.skip_item(&locator.layout, RowItem { place, pair: locator.pair(), is_enveloped: true }, sink);
        }
        let faults = Fault::new(ErrorKind::NoAnswer, span, "a tool's name and its arguments", excerpt(written)).into();
        sink(place.with(Finding::Fails { faults, is_attempt: true }));
    }

    /// Adds an item that cannot be read to the row.
    fn skip_item(&mut self, layout: &Layout, item: RowItem, sink: Sink<'_>) {
        let span = item.place.span;
        let mut tape = Tape::of(Node::new(Sort::Text, 0, span.start as usize, span.start as usize));
        tape.notes.add(RepairKind::SkippedItem, span);
        let rank = self.row.as_ref().map_or(item.place.rank, |row| row.last().place.rank);
        self.join(layout, tape, RowItem { place: Place { rank, ..item.place }, ..item }, sink);
    }

    /// Returns the row that is still open.
    #[inline]
    pub fn finish(mut self, sink: Sink<'_>) -> Hints {
        self.end_row(sink);
        self.hints
    }

    #[inline]
    fn emit(&mut self, candidate: Candidate, sink: Sink<'_>) {
        match &candidate.finding {
            Finding::Fits(..) => self.has_candidate = true,
            Finding::Fails { faults, .. } => self.has_failure |= faults.kind() != ErrorKind::NoAnswer,
            _ => {}
        }
        self.hints.has_part |= candidate.place.is_part;
        sink(candidate);
    }

    #[inline]
    fn end_row(&mut self, sink: Sink<'_>) {
        if let Some(row) = self.row.take() {
            self.emit(row.into_candidate(self.task), sink);
        }
    }

    fn place_of(&self, text: &JsonText, locator: &mut Locator, start: Start) -> Place {
        let task = self.task;
        let rank = locator.rank(task.c, start, text.span.end as usize);
        let may_be_part = start.at > 0 && !start.in_call;
        let is_later_fence = self.has_candidate && rank == Rank::Fenced;
        let stance = match start.in_call || text.is_call(task) {
            true => around::stance_on_call(task.c, locator, text.span),
            false => around::stance(task.c, &locator.layout, text.span),
        };
        Place {
            span: text.span,
            rank,
            stance,
            is_last_word: is_later_fence && stance::gives_last_word(around::lead(task.c, &locator.layout, start.at)),
            is_part: may_be_part && evidence::is_part(task, &locator.layout, &text.tape, start.at),
            question_before: if is_later_fence { evidence::question_before(task.c.text, start.at) } else { None },
        }
    }

    /// Whether the value from `start` to `end` shows that the reply lacks its beginning.
    fn shows_missing_start(&self, layout: &Layout, start: Start, end: usize) -> bool {
        let task = self.task;
        // `"days": 5}, {…}]`
        let is_rest_of_item =
            start.way == Way::Headless && task.wants_list() && task.c.text[end..].trim_start().starts_with(',');
        is_rest_of_item || (start.at > 0 && evidence::is_continuation(task, layout, start.at))
    }

    /// Keeps a candidate's text from being read again as lines or prose.
    fn remember(&mut self, layout: &mut Layout, tape: &Tape, place: Place) {
        let task = self.task;
        let s = Source::new(tape, task.c.text);
        let is_call = place.rank == Rank::Call || s.node(0).sort() == Sort::Call;
        let is_echo = evidence::is_echo(&s, 0);
        let is_set_off = || place.rank == Rank::Fenced || around::has_own_lines(task.c.text, place.span);
        let is_of_sort = || match s.node(0).sort() {
            Sort::List => task.may_want(|kind| matches!(kind, Kind::List(_))) && s.node(0).size() > 2,
            _ => task.may_want(|kind| matches!(kind, Kind::Object(object) if object.is_map())),
        };
        let is_meant = is_call || s.members(0).any(|(key, _)| task.knows(&key)) || (is_of_sort() && is_set_off());
        self.hints.has_attempt |= is_meant && !is_echo && !place.is_part && place.rank > Rank::InCode;
        let has_lines = s.node(0).sort() == Sort::Object && task.c.text[place.span.range()].contains('\n');
        let is_no_value_of_a_line = !place.is_part && (is_echo || has_lines);
        layout.hide(place.span, if is_no_value_of_a_line { Hidden::Echo } else { Hidden::Value });
    }

    /// The position of the list of calls on the tape.
    fn calls(&self, text: &JsonText) -> Option<usize> {
        calls_in(&Source::new(&text.tape, self.task.c.text), 0, &|key| self.task.knows(key))
    }

    /// The same, where no list is wanted, so that each call is a candidate by itself.
    #[inline]
    fn rival_calls(&self, text: &JsonText) -> Option<usize> {
        match self.task.root() {
            None | Some(Kind::List(_) | Kind::Any) => None,
            _ => self.calls(text),
        }
    }

    /// False if the candidate does not fit.
    fn whole(&mut self, layout: &Layout, text: &mut JsonText, item: RowItem, sink: Sink<'_>) -> bool {
        let task = self.task;
        let place = item.place;
        if let Some(list) = self.rival_calls(text) {
            self.each_call(&mut text.tape, list, item, sink);
            return true;
        }
        if task.wants_list() && self.calls(text) == Some(0) && self.join_calls(layout, &mut text.tape, item, sink) {
            return true;
        }
        let tape = &mut text.tape;
        let takes_rows = task.wants_list() || task.takes_one_or_several();
        let may_join = takes_rows && !place.is_part && !matches!(place.stance, Stance::Mentioned | Stance::Example);
        let notes = may_join.then(|| tape.notes.clone());
        let tool = evidence::tool_name(task, tape);
        // Another call of the same tool may be a correction, whatever its arguments are.
        let was_meant = is_attempt(task, tape, 0) || (tool.is_some() && tool == self.tool);
        let mut fitting = fit(task, tape, 0, text.span, item.is_enveloped);
        if let Some(notes) = notes
            && self.is_item(tape, &fitting)
        {
            tape.notes = notes;
            self.join(layout, std::mem::take(tape), item, sink);
            return true;
        }
        self.end_row(sink);
        let fits = fitting.is_ok();
        if fits {
            self.tool = tool;
        }
        // Only as the whole reply does valid JSON keep its value whatever it looks like.
        let is_placeholder = fitting.as_ref().is_ok_and(|fit| fit.weight == Weight::Placeholder);
        let has_prose = || {
            let has_words_after = task.c.text.get(text.span.end as usize..).is_some_and(starts_with_prose);
            has_words_after || !is_only_fence(&task.c.text[..text.span.start as usize])
        };
        if is_placeholder && place.rank < Rank::Fenced && has_prose() {
            fitting = Err(no_answer(text.span, "placeholders"));
        }
        self.emit(place.with(finding(fitting, was_meant)), sink);
        fits
    }

    /// Returns each call of the list at `list` as a candidate by itself.
    fn each_call(&mut self, tape: &mut Tape, list: usize, item: RowItem, sink: Sink<'_>) {
        let task = self.task;
        let notes = tape.notes.clone();
        for call in tape.children(list).collect::<Vec<usize>>() {
            task.c.budget.spend(notes.list.len());
            tape.notes = notes.clone();
            tape.notes.add(RepairKind::ToolCall, item.place.span);
            let span = Span { start: tape.nodes[call].start, ..item.place.span };
            let is_attempt = is_attempt(task, tape, call);
            let fitting = fit(task, tape, call, span, item.is_enveloped);
            self.emit(Place { span, ..item.place }.with(finding(fitting, is_attempt)), sink);
        }
    }

    /// Whether the value on `tape` is one item of the list that is wanted, or may be one of several with no type.
    fn is_item(&self, tape: &Tape, fitting: &Fitting) -> bool {
        let task = self.task;
        let s = Source::new(tape, task.c.text);
        match fitting {
            Ok(fit) if task.setting.is_none() => fit.weight == Weight::Full,
            Ok(fit) if !task.wants_list() => fit.weight == Weight::Full && s.node(0).sort() == Sort::Object,
            Err(_) if task.setting.is_some() && !task.wants_list() => false,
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
    fn join(&mut self, layout: &Layout, tape: Tape, item: RowItem, sink: Sink<'_>) {
        let task = self.task;
        let goes_on = |row: &Row| match row.before(task.c.text, layout, item) {
            Between::Nothing => true,
            // Words may part the items of a list, but they also bring in the same item again, or talk about it.
            Between::Words => {
                let is_new = (item.is_enveloped && row.last().is_enveloped) || !row.comes_again(task.c.text, item);
                task.wants_list() && is_new && is_attempt(task, &tape, 0)
            }
            Between::Break => false,
        };
        if !self.row.as_ref().is_some_and(goes_on) {
            self.end_row(sink);
        }
        self.row.get_or_insert_with(|| Row::new(item)).push(tape, item, 1);
    }

    /// `[f(x=1)] [f(x=2)]`: adds the calls of a list to the row, if it is one of several. False if it is not.
    fn join_calls(&mut self, layout: &Layout, tape: &mut Tape, item: RowItem, sink: Sink<'_>) -> bool {
        let text = self.task.c.text;
        let goes_on = self.row.as_ref().is_some_and(|row| row.before(text, layout, item) == Between::Nothing);
        if !goes_on {
            let may_start_row =
                item.place.stance == Stance::Stated && text[item.place.span.end as usize..].contains('[');
            if !may_start_row {
                return false;
            }
            self.end_row(sink);
        }
        let count = tape.children(0).count();
        tape.nodes.remove(0);
        self.row.get_or_insert_with(|| Row::new(item)).push(std::mem::take(tape), item, count.max(2));
        true
    }

    fn broken(&mut self, layout: &Layout, mut text: JsonText, expected: &'static str, item: RowItem, sink: Sink<'_>) {
        let task = self.task;
        let start = text.span.start as usize;
        let is_attempt = is_attempt(task, &text.tape, 0);
        if text.tape.notes.kinds.has(RepairKind::CutOff) {
            return self.emit(item.place.with(Finding::Cut { is_attempt }), sink);
        }
        if task.wants_list() && (task.c.bytes[start] == b'{' || item.is_enveloped) {
            self.skip_item(layout, item, sink);
        }
        let found = excerpt(task.c.text[text.stop..].lines().next().unwrap_or_default());
        let fault = Fault::new(ErrorKind::Invalid, Span::new(text.stop, text.stop + 1), expected, found);
        let faults = text.echo(task).unwrap_or(fault.into());
        self.emit(item.place.with(finding(Err(faults), is_attempt)), sink);
    }

    fn cut(&mut self, layout: &Layout, mut text: JsonText, only_outer_closer: bool, item: RowItem, sink: Sink<'_>) {
        let task = self.task;
        let end = text.span.end as usize;
        let has_content = text.tape.nodes.len() > 1;
        let is_attempt = has_content && is_attempt(task, &text.tape, 0);
        if only_outer_closer && let Some(fitter) = task.fitter() {
            if crate::fit::has_every_field(&fitter, &Source::new(&text.tape, task.c.text), 0, Shapes::ROOT) {
                text.tape.note(RepairKind::Closers, end, end);
                self.whole(layout, &mut text, item, sink);
                return;
            }
            if let Some(faults) = text.echo(task) {
                return self.emit(item.place.with(Finding::Fails { faults, is_attempt: false }), sink);
            }
        }
        if task.allowed.has(RepairKind::CutOff) {
            text.tape.note(RepairKind::CutOff, end, end);
            if self.whole(layout, &mut text, item, sink) {
                return;
            }
        }
        let before = task.c.text[..text.span.start as usize].trim_end_matches(' ');
        let starts_afresh = before.ends_with(['\n', '}', ']', ',']);
        let finding = if has_content || starts_afresh { Finding::Cut { is_attempt } } else { Finding::LoneBracket };
        self.emit(item.place.with(finding), sink);
    }
}

fn starts_with_prose(text: &str) -> bool {
    text.trim_start().starts_with(char::is_alphabetic)
}
