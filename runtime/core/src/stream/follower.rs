//! Keeps the locator and the reader where they stopped, and decides which candidate is shown.

use std::collections::VecDeque;
use std::sync::Arc;

use super::StreamEvent;
use super::items::Taken;
use super::view::Reported;
use crate::ballot::takes_the_lead;
use crate::fit::{Fitter, Source, View};
use crate::locate::{Find, Locator, Rank, Start, Way};
use crate::markup::is_only_fence;
use crate::parser::{Checked, Pick};
use crate::report::{Budget, Fault, Notes, Span};
use crate::schema::shape::{Kind, Shapes};
use crate::sources::Place;
use crate::syntax::{Cursor, Halt, Node, Reader, Sort, Tape};
use crate::{Error, ErrorKind, Parser, RepairKind, Schema};

/// The candidate that the text ends in.
#[derive(Clone)]
pub(super) struct OpenCandidate {
    pub reader: Reader,
    start: Start,
    /// It may yet prove to be the answer. If not, it is only read past.
    pub is_shown: bool,
    /// Only markup and reasoning stand before it.
    pub opens_reply: bool,
    /// It follows prose that may be reasoning with no opening tag, and was searched for the closing one up to here.
    watched: Option<usize>,
}

/// What is shown of candidates that have ended.
#[derive(Clone)]
pub(super) struct Shown {
    pub tape: Tape,
    /// The tape is a list, still open, of items that stand in a row.
    pub is_row: bool,
    fits: bool,
    rank: Rank,
}

pub struct Follower {
    pub(super) parser: Parser,
    pub(super) schema: Schema,
    pub(super) text: String,
    /// The length of a reply that is past the size limit, whose text is no longer kept.
    pub(super) overflow: Option<usize>,
    pub(super) open: Option<OpenCandidate>,
    pub(super) shown: Option<Shown>,
    pub(super) answer: Option<Arc<Checked>>,
    pub(super) taken: Vec<Taken>,
    /// The length of the text when it was last searched for a misfit.
    pub(super) examined: usize,
    pub(super) reported: Reported,
    locator: Locator,
    budget: Budget,
    /// How much of the text the locator and the reader have been given.
    read: usize,
    /// Up to this length the text can break no limit, so it may wait to be read.
    safe_length: usize,
    /// The text is not looked at again until it is this long.
    rest_until: usize,
    limit: Option<Error>,
    has_started: bool,
    /// The reply is over, and held no answer.
    is_refused: bool,
    events: VecDeque<StreamEvent>,
}

impl Follower {
    pub fn new(parser: Parser, schema: Schema) -> Follower {
        Follower {
            parser,
            schema,
            text: String::with_capacity(1 << 10),
            overflow: None,
            open: None,
            shown: None,
            answer: None,
            taken: Vec::new(),
            examined: 0,
            reported: Reported::default(),
            locator: Locator::default(),
            budget: Budget::for_length(0),
            read: 0,
            safe_length: 0,
            rest_until: 0,
            limit: None,
            has_started: false,
            is_refused: false,
            events: VecDeque::new(),
        }
    }

    /// Starts on another reply.
    pub fn restart(&mut self, parser: Parser) {
        self.withdraw();
        *self = Follower {
            events: std::mem::take(&mut self.events),
            reported: std::mem::take(&mut self.reported),
            ..Follower::new(parser, self.schema.clone())
        };
    }

    pub fn next_event(&mut self) -> Option<StreamEvent> {
        self.events.pop_front()
    }

    pub(super) fn announce(&mut self) {
        if !std::mem::replace(&mut self.has_started, true) {
            self.events.push_back(StreamEvent::Started);
        }
    }

    pub(super) fn withdraw(&mut self) {
        self.open = None;
        self.shown = None;
        self.answer = None;
        self.examined = 0;
        self.taken.clear();
        self.reported.withdraw();
        // Events that nobody takes must not pile up.
        if std::mem::take(&mut self.has_started) {
            self.events.truncate(1);
            self.events.retain(|event| *event == StreamEvent::Started);
            self.events.push_back(StreamEvent::Withdrawn);
        }
    }

    pub(super) fn refuse(&mut self) {
        self.withdraw();
        self.is_refused = true;
    }

    pub(super) fn cursor<'a>(&'a self, budget: &'a Budget) -> Cursor<'a> {
        Cursor::growing(&self.text, self.parser.rules(true), budget)
    }

    /// Adds a chunk and reads it.
    pub fn push(&mut self, chunk: &str) -> Result<(), Error> {
        let length = self.overflow.unwrap_or(self.text.len()).saturating_add(chunk.len());
        if let Err(error) = self.parser.check_size(length) {
            self.overflow = Some(length);
            self.safe_length = 0;
            return Err(error);
        }
        self.text.push_str(chunk);
        self.catch_up();
        self.limit.clone().map_or(Ok(()), Err)
    }

    /// Adds a chunk, and leaves it to [`Follower::catch_up`] unless it may break a limit. Taking the reader up again
    /// costs more than reading a token does.
    #[inline]
    pub(super) fn push_unread(&mut self, chunk: &str) -> Result<(), Error> {
        if self.text.len() + chunk.len() >= self.safe_length {
            return self.push(chunk);
        }
        self.text.push_str(chunk);
        Ok(())
    }

    /// Reads the text that is unread.
    pub(super) fn catch_up(&mut self) {
        let unread = self.text.len() - self.read;
        if unread == 0 {
            return;
        }
        self.read = self.text.len();
        self.budget.grow(unread);
        self.advance(unread);

        // A byte opens at most one level.
        let depth = self.open.as_ref().map_or(0, |open| open.reader.depth());
        let levels_left = self.parser.rules(true).max_depth.saturating_sub(depth);
        let has_failed = self.limit.is_some() || self.overflow.is_some();
        let safe_length = self.read.saturating_add(levels_left).min(self.parser.size_limit());
        self.safe_length = if has_failed { 0 } else { safe_length };
    }

    /// Gives `look` this follower, or a copy that has caught up if there is unread text.
    pub(super) fn caught_up<R>(&self, look: impl FnOnce(&Follower) -> R) -> R {
        if self.read == self.text.len() {
            return look(self);
        }
        look(&self.copy_ahead())
    }

    /// It has what a view needs, and not what was handed out or reported.
    fn copy_ahead(&self) -> Follower {
        let mut copy = Follower {
            text: self.text.clone(),
            open: self.open.clone(),
            shown: self.shown.clone(),
            answer: self.answer.clone(),
            locator: self.locator.clone(),
            budget: self.budget.clone(),
            read: self.read,
            rest_until: self.rest_until,
            ..Follower::new(self.parser.clone(), self.schema.clone())
        };
        copy.catch_up();
        copy
    }

    fn advance(&mut self, unread: usize) {
        if self.text.len() < self.rest_until {
            return;
        }
        while self.rest_until <= self.text.len() {
            let c = Cursor::growing(&self.text, self.parser.rules(true), &self.budget);
            let Some(open) = &mut self.open else {
                match self.locator.next(&c, self.parser.added()) {
                    Find::Start(start) => self.begin_candidate(start),
                    Find::Withdraw => self.withdraw(),
                    Find::Region(..) | Find::UnreadableCall(_) => {}
                    Find::Cut(_) | Find::OpenFence(_) | Find::End => {
                        self.rest_at(self.locator.at());
                        break;
                    }
                }
                continue;
            };
            // A draft in reasoning may break off inside a string. A raw line break after the tag shows that it did.
            let is_content = |at: usize| !c.text[at..c.text.floor_char_boundary(at + 24)].contains('\n');
            let watched = open.watched.map(|from| Span::new(from, c.bytes.len()));
            if watched.is_some_and(|span| self.locator.withdraw_within(&c, self.parser.added(), span, &is_content)) {
                self.withdraw();
                continue;
            }
            open.watched = open.watched.map(|from| from.max(c.bytes.len().saturating_sub(24)));
            match open.reader.run(&c) {
                Halt::More if open.watched.is_none() => return,
                Halt::More => break,
                halt => self.end_candidate(halt),
            }
        }
        // A long run of space is not searched again for each chunk of it.
        let has_words = !self.text.as_bytes()[self.text.len().saturating_sub(unread.max(64))..].trim_ascii().is_empty();
        if !self.has_started && has_words && self.wants_own_text() && self.own_text().is_some() {
            self.announce();
        }
    }

    fn wants_own_text(&self) -> bool {
        matches!(self.schema.shapes().core(Shapes::ROOT), Kind::Text(_)) && !self.parser.asked.wrapped
    }

    /// Where a string is wanted and the reply is itself the answer: what there is of that.
    pub(super) fn own_text(&self) -> Option<Span> {
        // The locator waits at a quote, which may open a key.
        let is_held = self.open.is_none()
            && !self.text.get(self.locator.at()..).is_some_and(|rest| rest.trim_start().starts_with('"'));
        let known = if is_held { self.locator.at() } else { self.text.len() };
        (self.wants_own_text() && !self.is_refused).then(|| self.locator.first_prose(&self.text, known))?
    }

    /// Waiting for a share of the text that is pending from `at` keeps the work linear.
    fn rest_at(&mut self, at: usize) {
        let pending = self.text.len() - at.min(self.text.len());
        self.rest_until = self.text.len() + if pending > 256 { pending / 4 } else { 1 };
    }

    pub(super) fn wants_list(&self) -> bool {
        matches!(self.schema.shapes().core(Shapes::ROOT), Kind::List(_))
    }

    fn begin_candidate(&mut self, start: Start) {
        let c = Cursor::growing(&self.text, self.parser.rules(true), &self.budget);
        let rank = self.locator.rank_ahead(start);
        let mut reader = start.reader(1 << 10);
        if let Way::Tags | Way::Escaped = start.way {
            // These cannot be resumed, so they are read again until they are whole.
            let (end, halt) = start.read(&c, &mut reader);
            if end == c.bytes.len() || matches!(halt, Halt::Cut { .. }) {
                self.locator.back_to(start);
                return self.rest_at(start.at);
            }
            reader.at = end;
        }
        let before = &self.text[self.locator.layout.prose_start().min(start.at)..start.at];
        let opens_reply = self.shown.is_none() && before.len() < 16 && is_only_fence(before);
        let watched = (!self.locator.saw_reasoning() && !opens_reply).then_some(start.at);
        let is_item = self.text.as_bytes()[start.at] != b'[' && self.wants_list();
        let is_shown = match &self.shown {
            _ if self.wants_own_text() && !opens_reply && !start.in_call => false,
            // It may be code that is spoken of. If it is the answer, it shows at the close.
            _ if start.is_inline => false,
            None => true,
            Some(shown) if shown.is_row && is_item && shown.rank == rank => true,
            Some(shown) if !shown.fits => true,
            Some(shown) => {
                let place = |at: usize, rank: Rank| Place::stated(Span::new(at, at), rank);
                let shown_at = shown.tape.nodes[0].start as usize;
                takes_the_lead(place(start.at, rank), place(shown_at, shown.rank), self.parser.picks())
            }
        };
        if is_shown && !self.shown.as_ref().is_some_and(|shown| shown.is_row && is_item && shown.rank == rank) {
            self.withdraw();
        }
        self.open = Some(OpenCandidate { reader, start, is_shown, opens_reply, watched });
        if is_shown {
            self.announce();
        }
        if let Way::Tags | Way::Escaped = start.way {
            self.end_candidate(Halt::Whole);
        }
    }

    fn end_candidate(&mut self, halt: Halt) {
        let Some(OpenCandidate { mut reader, start, is_shown, .. }) = self.open.take() else { return };
        let c = Cursor::growing(&self.text, self.parser.rules(true), &self.budget);
        let mut end = reader.at;
        match halt {
            Halt::TooDeep | Halt::Spent => {
                // Within reasoning that is closed later, `parse` would not have gone so deep.
                let is_sure = halt == Halt::TooDeep && (start.at == 0 || self.locator.saw_reasoning());
                let expected = format!("at most {} levels of nesting", c.rules.max_depth);
                let fault = Fault::new(ErrorKind::Limit, Span::new(end, end + 1), expected, "more");
                self.limit = is_sure.then(|| Error::new(fault.into(), &self.text));
                self.rest_until = usize::MAX;
                return self.withdraw();
            }
            // No part of a broken value may be taken for the answer, and where it ends is not known yet.
            Halt::Broken(_) => {
                self.locator.skip_broken(end.max(self.text.ceil_char_boundary(start.at + 1)), reader.depth());
                if is_shown {
                    self.withdraw();
                }
                return;
            }
            _ if start.way != Way::Tags => end = end.max(self.text.ceil_char_boundary(start.at + 1)),
            _ => {}
        }
        start.close(&mut reader, end);
        let rank = self.locator.rank_ahead(start);
        self.locator.resume(end);
        if is_shown && !reader.tape.nodes.is_empty() {
            self.show(reader.tape, start, rank);
        }
    }

    fn show(&mut self, tape: Tape, start: Start, rank: Rank) {
        let s = Source::new(&tape, &self.text);
        let mut fitter = Fitter::new(self.parser.setting(&self.schema, &self.text, &self.budget), 0, Notes::default());
        let is_final =
            start.at == 0 && !self.wants_list() && self.parser.picks() != Pick::Last && tape.nodes.len() > 256;
        // A long answer that opens the reply is shown whatever follows, which spares fitting it twice.
        let fits = is_final
            || (crate::fit::fit_root(&mut fitter, &s, 0, start.in_call)
                && !View { fitted: &fitter.out, reply: &self.text }.is_placeholder());
        let is_wrapped = |note: &crate::report::Note| {
            note.kind == RepairKind::ValueAsList && note.span.start <= s.node(0).start.max(start.at as u32)
        };
        let is_item = self.wants_list()
            && s.node(0).sort() != Sort::List
            && (self.shown.is_some() || (fits && fitter.repairs.notes.list.iter().any(is_wrapped)));
        if !is_item {
            self.shown = Some(Shown { tape, is_row: false, fits, rank });
            return;
        }
        let list = Node::open(Sort::List, start.at);
        let row = self.shown.get_or_insert_with(|| Shown { tape: Tape::of(list), is_row: true, fits: true, rank });
        row.tape.append(tape);
    }
}
