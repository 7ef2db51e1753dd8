//! Reads and fits one candidate in JSON syntax.

use super::choice::{Found, Merit, Search};
use super::untyped;
use crate::fit::{Cost, Fitter, Source, View, call_parts, calls_in, straight};
use crate::locate::{self, Hidden, Rank, Start, Way};
use crate::report::{Fault, Faults, Notes, Span, excerpt};
use crate::schema::shape::{Kind, Shapes};
use crate::slices::tail;
use crate::syntax::{Cursor, Flags, Halt, Node, Sort, Tape};
use crate::{Ending, ErrorKind, RepairKind};

/// A candidate as the reader left it.
pub(super) struct Reading {
    pub tape: Tape,
    pub span: Span,
    halt: Halt,
    has_second: bool,
}

/// What a candidate's place says about it.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub merit: Merit,
    pub pair: usize,
    pub enveloped: bool,
}

/// A reading that fits, and what that cost.
type Fitting = Result<(Found, Cost), Faults>;

fn read(c: &Cursor<'_>, start: Start, second_reading: bool, is_first: bool) -> Reading {
    let mut reader = start.reader(if is_first { c.bytes.len() - start.at } else { 0 });
    reader.second_reading = second_reading;
    let (mut end, halt) = start.read(c, &mut reader);
    let mut span = Span::new(start.at, end);
    if let Halt::Broken(_) = halt {
        let past = locate::end_of_broken(c, end, reader.depth());
        reader.abandon(c);
        (span.start, end) = (end as u32, past.unwrap_or(c.bytes.len()).max(c.text.ceil_char_boundary(start.at + 1)));
        span.end = end as u32;
        if past.is_none() && !c.rules.finished && !c.text.trim_end().ends_with(['}', ']', '`']) {
            reader.tape.note(RepairKind::CutOff, end, end);
        }
    }
    if !matches!(halt, Halt::TooDeep | Halt::Spent) {
        start.close(&mut reader, end);
    }
    if reader.tape.nodes.capacity() > 1 << 16 {
        reader.tape.nodes.shrink_to_fit();
    }
    Reading { tape: reader.tape, span, halt, has_second: reader.has_second_reading }
}

impl Search<'_> {
    pub(super) fn knows(&self, key: &str) -> bool {
        self.schema.is_some_and(|schema| schema.shapes().knows(Shapes::ROOT, key))
    }

    pub(super) fn root_is(&self, test: fn(&Kind) -> bool) -> bool {
        self.schema.is_some_and(|schema| test(schema.shapes().core(Shapes::ROOT)))
    }

    /// The reply's only candidate, if that is valid JSON of the type. Nothing else then needs to be looked at.
    #[inline]
    pub(super) fn sole_answer(&mut self, start: Start) -> Option<Found> {
        let (c, parser) = (self.c, self.parser);
        let is_usual = parser.ending != Ending::Cut
            && !parser.asked.wrapped
            && !parser.asked.pairs
            && parser.added().envelopes.is_empty();
        let is_first =
            std::mem::take(&mut self.is_first) && self.seen.regions.is_empty() && b"{[".contains(&c.byte(start.at));
        let rank = self.locator.plain_rank(c, start).filter(|_| is_usual && is_first)?;
        let (fitted, end) = straight(self.schema?, c.text, start.at, c.rules.max_depth)?;
        let (span, view) = (Span::new(start.at, end), View { fitted: &fitted, reply: c.text });
        let is_sole = self.is_all(span)
            || (self.locator.is_last(c, end) && !view.is_placeholder() && !self.is_a_members_value(start.at));
        is_sole.then(|| Found { fitted, notes: Notes::default(), span, json: None, merit: Merit::of(rank), pair: 0 })
    }

    pub(super) fn candidate(&mut self, start: Start) {
        let c = self.c;
        let mut reading = read(c, start, false, self.seen.best.is_none() && self.locator.hidden.len() < 4);
        if reading.has_second {
            reading = self.better(reading, read(c, start, true, false));
        }
        let (whole, end) = (Span::new(start.at, reading.span.end as usize), reading.span.end as usize);
        if self.runs_over_reasoning(&reading, start.at) {
            self.seen = Default::default();
            return;
        }
        if matches!(reading.halt, Halt::TooDeep | Halt::Spent) {
            let expected = format!("at most {} levels of nesting", c.rules.max_depth);
            self.seen.limit = (reading.halt == Halt::TooDeep)
                .then(|| Fault::new(ErrorKind::Limit, Span::new(end, end + 1), expected, "more"));
            return self.locator.resume(c.bytes.len());
        }
        let merit = Merit {
            is_free: start.at == 0 || !self.is_a_members_value(start.at),
            ..Merit::of(self.locator.rank(c, start, end))
        };
        let place = Place { merit, pair: self.locator.tags_passed, enveloped: start.in_call };
        // A call with no arguments takes no text; its opener has been passed already.
        self.locator.resume(if start.way == Way::Tags {
            end
        } else {
            end.max(c.text.ceil_char_boundary(start.at + 1))
        });
        if reading.tape.nodes.is_empty()
            || self.is_code(&reading.tape, start)
            || self.goes_on_failure(&reading.tape, start.at)
            || (self.root_is(|kind| matches!(kind, Kind::Text(_))) && !self.may_be_string(&reading, start))
        {
            return;
        }
        let is_alone = self.seen.best.is_none()
            && self.seen.row.is_none()
            && c.skip(end, |byte| byte.is_ascii_whitespace()) == c.bytes.len();
        if is_alone && start.at == 0 {
            self.locator.resume(c.bytes.len());
        }
        if !is_alone || reading.halt != Halt::Whole {
            self.remember(&reading.tape, whole, merit);
        }
        match reading.halt {
            Halt::Broken(_) if reading.tape.notes.kinds.has(RepairKind::CutOff) => {
                self.seen.cut = Some((merit.rank, start.at))
            }
            Halt::Broken(expected) => {
                let found = excerpt(c.text[reading.span.start as usize..].lines().next().unwrap_or_default());
                let echo = self
                    .fit(&mut reading.tape, 0, whole, place)
                    .err()
                    .filter(|faults| faults.kind() == ErrorKind::NoAnswer);
                let place = Span::new(reading.span.start as usize, reading.span.start as usize + 1);
                self.end_row_with_failure(whole);
                self.fail(
                    echo.unwrap_or_else(|| Fault::new(ErrorKind::Invalid, place, expected, found).into()),
                    merit.rank,
                    whole.range().len(),
                );
            }
            Halt::Cut { only_outer_closer } => self.cut_candidate(reading, only_outer_closer, place),
            _ => {
                if !self.whole_candidate(&mut reading, place, is_alone) && is_alone {
                    self.remember(&reading.tape, whole, merit);
                }
            }
        }
    }

    /// Reasoning that was never opened may hold half a draft, whose last string runs over the closing tag.
    fn runs_over_reasoning(&mut self, reading: &Reading, start: usize) -> bool {
        const SIGNS: [RepairKind; 5] = [
            RepairKind::ControlCharacter,
            RepairKind::InnerQuote,
            RepairKind::Guess,
            RepairKind::StrayWords,
            RepairKind::BareWord,
        ];
        let is_broken = matches!(reading.halt, Halt::Broken(_));
        if start == 0
            || self.locator.saw_reasoning
            || !(is_broken || SIGNS.iter().any(|kind| reading.tape.notes.kinds.has(*kind)))
        {
            return false;
        }
        let before = self.c.text[..start].trim();
        let is_content = |at: usize| {
            let last = reading
                .tape
                .nodes
                .partition_point(|node| node.start as usize <= at)
                .checked_sub(1)
                .map(|last| reading.tape.nodes[last]);
            last.is_some_and(|node| node.sort() == Sort::Str && !node.has(Flags::JUDGED) && at < node.end as usize)
        };
        let follows_prose =
            before.len() > 40 || !(matches!(before.trim_start_matches('`'), "" | "json") || before.starts_with('<'));
        follows_prose
            && self.locator.withdraw_within(
                self.c,
                self.parser.added(),
                Span::new(start, reading.span.end as usize),
                &is_content,
            )
    }

    /// Whether the candidate is assigned to a name and holds an expression, and so is no literal.
    fn is_code(&self, tape: &Tape, start: Start) -> bool {
        let is_expression = |node: &Node| {
            let word = &self.c.text[node.span().range()];
            let is_path = word.contains('.') && word.chars().all(|c| c.is_alphabetic() || "._".contains(c));
            // Beside quoted keys, a bare name is a variable.
            let is_name =
                !tape.notes.kinds.has(RepairKind::BareKey) && word.chars().all(|c| c.is_ascii_lowercase() || c == '_');
            is_path || is_name || word.contains(['(', '[']) || (word.contains(" for ") && word.contains(" in "))
        };
        tape.notes.kinds.has(RepairKind::BareWord)
            && !start.in_call
            && self.c.text[..start.at].trim_end_matches(' ').ends_with('=')
            && tape.nodes.iter().filter(|node| node.sort() == Sort::Text).any(is_expression)
    }

    /// Whether the candidate at `at` is a later item of a list, in a value that could not be read.
    fn goes_on_failure(&self, tape: &Tape, at: usize) -> bool {
        self.has_failure()
            && (self.root_is(|kind| matches!(kind, Kind::List(_))) || tape.notes.kinds.has(RepairKind::Bracket))
            && self.c.text[..at].trim_end().strip_suffix(',').is_some_and(|before| before.ends_with(['}', ']', '"']))
    }

    /// For a string, only a tool call, or an object that is the whole reply, can be a candidate.
    fn may_be_string(&self, reading: &Reading, start: Start) -> bool {
        let before = self.c.text[self.locator.prose_start().min(start.at)..start.at].trim();
        let is_all =
            matches!(before, "" | "```json") && matches!(self.c.text[reading.span.end as usize..].trim(), "" | "```");
        let has_one_string = reading.tape.nodes[0].sort() == Sort::Object
            && reading.tape.nodes.len() == 3
            && reading.tape.nodes[2].sort() == Sort::Str;
        start.in_call
            || (is_all
                && self.c.byte(start.at) == b'{'
                && (has_one_string || self.parser.asked.wrapped || matches!(reading.halt, Halt::Cut { .. })))
    }

    /// Whether the value at `at` stands after a key of the type, inside its tag, or within a bulleted line.
    fn is_a_members_value(&self, at: usize) -> bool {
        let window = tail(&self.c.text[..at], 120);
        let before = window.trim_end();
        let line = before.rsplit('\n').next().unwrap_or_default();
        let is_same_line = !window[before.len()..].contains('\n');
        let key = match line.strip_suffix('>').and_then(|rest| rest.rsplit_once('<')) {
            Some((_, name)) => Some(name),
            None => line
                .split_once(':')
                .filter(|(_, rest)| is_same_line || rest.trim_matches('*').is_empty())
                .map(|(key, _)| key),
        };
        let in_bullet = is_same_line
            && line.trim_start().starts_with(['-', '*'])
            && line.trim().contains(' ')
            && self.root_is(|kind| matches!(kind, Kind::List(_)));
        in_bullet || key.is_some_and(|key| self.knows(key.trim_start_matches(['-', ' '])))
    }

    /// Keeps a candidate's text from being read again as lines or prose.
    fn remember(&mut self, tape: &Tape, span: Span, merit: Merit) {
        let s = Source::new(tape, self.c.text);
        let is_attempt = merit.is_free
            && merit.rank > Rank::InCode
            && (merit.rank == Rank::Call
                || s.node(0).sort() == Sort::Call
                || s.members(0).any(|(key, _)| self.knows(&key)));
        let is_echo =
            s.node(0).sort() == Sort::Object && (s.member(0, "properties").is_some() || crate::fit::is_echo(&s, 0));
        self.seen.has_attempt |= is_attempt && !is_echo;
        self.locator.hide(
            span,
            if merit.is_free
                && (is_echo
                    || (s.node(0).sort() == Sort::Object
                        && span.range().len() > 2
                        && self.c.text[span.range()].contains('\n')))
            {
                Hidden::Echo
            } else {
                Hidden::Value
            },
        );
    }

    /// The second reading of a bracket counts if it is whole and the first is not, or drops more.
    fn better(&self, mut first: Reading, mut second: Reading) -> Reading {
        let place = Place { merit: Merit::of(Rank::Bare), pair: 0, enveloped: false };
        let score = |reading: &mut Reading| {
            let notes = reading.tape.notes.clone();
            let cost = (reading.halt == Halt::Whole)
                .then(|| self.fit(&mut reading.tape, 0, reading.span, place).ok())
                .flatten()
                .map(|(_, cost)| cost);
            reading.tape.notes = notes;
            (reading.halt != Halt::Whole, u32::MAX - reading.span.end, cost.is_none(), cost, reading.tape.notes.count)
        };
        if score(&mut second) < score(&mut first) && second.halt == Halt::Whole { second } else { first }
    }

    /// Fits the value at `at`, and takes the tape's notes if it does.
    pub(super) fn fit(&self, tape: &mut Tape, at: usize, span: Span, place: Place) -> Fitting {
        let (mut merit, text) = (place.merit, self.c.text);
        let mut faults = Faults::default();
        tape.notes.outside(self.allowed).for_each(|note| faults.push(Fault::refusing(*note)));
        let Some(schema) = self.schema else {
            return if faults.count == 0 { untyped::found(self, tape, span, place) } else { Err(faults) };
        };
        let (notes, nodes) = (std::mem::take(&mut tape.notes), tape.nodes[at].size());
        let (mark, mut fitter) =
            (notes.mark(), Fitter::new(self.parser.setting(schema, text, self.c.budget), nodes, notes));
        let s = Source::new(tape, text);
        if !fitter.root(&s, at, place.enveloped) || faults.count > 0 {
            // A guess at the syntax explains the misfits after it, and an echo explains the guess.
            match fitter.faults.kind {
                Some(ErrorKind::NoAnswer) => faults = fitter.faults,
                _ if crate::fit::is_echo(&s, at)
                    || fitter.faults.list.iter().filter(|fault| fault.kind == ErrorKind::NoAnswer).count() > 1 =>
                {
                    faults = Fault::new(ErrorKind::NoAnswer, span, "real values", "a copy of the type").into()
                }
                _ if faults.kind == Some(ErrorKind::Ambiguous) => {}
                _ => faults.absorb(fitter.faults),
            }
            fitter.notes.rewind(mark);
            tape.notes = fitter.notes;
            return Err(faults);
        }
        if fitter.cost != Cost::default() || span.range().len() + 2 < text.len() {
            let is_wrapped = fitter.notes.list.iter().any(|note| {
                note.kind == RepairKind::ValueAsList && note.span.start <= s.node(at).start.max(span.start)
            });
            merit.is_good &= !is_wrapped
                && fitter.cost.dropped as usize <= fitter.out.children(0).take(1 << 10).count().max(2) / 2 + 1;
            merit.is_real = !View { fitted: &fitter.out, reply: text }.is_placeholder()
                && (fitter.out.items.len() > 1 || fitter.cost.dropped == 0);
        }
        Ok((Found { fitted: fitter.out, notes: fitter.notes, span, json: None, merit, pair: place.pair }, fitter.cost))
    }

    /// False if the candidate does not fit.
    fn whole_candidate(&mut self, reading: &mut Reading, place: Place, is_alone: bool) -> bool {
        let (span, wants_list) = (reading.span, self.root_is(|kind| matches!(kind, Kind::List(_))));
        let s = Source::new(&reading.tape, self.c.text);
        if let Some(list) = calls_in(&s, 0, &|key| self.knows(key))
            .filter(|_| !wants_list && self.schema.is_some() && !self.root_is(|kind| matches!(kind, Kind::Any)))
        {
            let (notes, calls) = (reading.tape.notes.clone(), reading.tape.children(list).collect::<Vec<_>>());
            for call in calls {
                self.c.budget.spend(notes.list.len());
                reading.tape.notes = notes.clone();
                reading.tape.notes.add(RepairKind::ToolCall, span);
                let own = Span { start: reading.tape.nodes[call].start, ..span };
                let fitting = self.fit(&mut reading.tape, call, own, place);
                self.settle(fitting, place, span);
            }
            return true;
        }
        let is_call =
            s.node(0).sort() == Sort::Call || (wants_list && call_parts(&s, 0, &|key| self.knows(key)).is_some());
        let is_list = s.node(0).sort() == Sort::List;
        let joins_rows = !is_alone && (wants_list || self.schema.is_none()) && place.merit.is_free;
        let notes = joins_rows.then(|| reading.tape.notes.clone());
        let fitting = self.fit(&mut reading.tape, 0, span, place);
        let is_item = match &fitting {
            Ok((found, _)) if self.schema.is_none() => found.merit.is_good,
            Ok((found, _)) => {
                found
                    .notes
                    .list
                    .iter()
                    .any(|note| note.kind == RepairKind::ValueAsList && (note.span.start <= span.start || is_call))
                    && found.fitted.children(0).nth(1).is_none()
            }
            Err(faults) => faults.kind() != ErrorKind::NoAnswer && (!is_list || self.seen.row.is_some()),
        };
        if let Some(notes) = notes.filter(|_| is_item) {
            reading.tape.notes = notes;
            self.join_row(std::mem::take(&mut reading.tape), span, place);
            return true;
        }
        self.end_row();
        let fits = fitting.is_ok();
        self.settle(fitting, place, span);
        fits
    }

    pub(super) fn settle(&mut self, fitting: Fitting, place: Place, span: Span) {
        match fitting {
            // Valid JSON that is the whole reply keeps its value, whatever it looks like.
            Ok((found, _))
                if !found.merit.is_real
                    && self.c.text[..span.start as usize]
                        .trim_end()
                        .trim_end_matches("json")
                        .contains(|c: char| !c.is_whitespace() && c != '`')
                    && place.merit.rank < Rank::Fenced =>
            {
                self.fail(
                    Fault::new(ErrorKind::NoAnswer, span, "real values", "placeholders").into(),
                    place.merit.rank,
                    0,
                );
            }
            Ok((found, _)) => self.offer(found),
            Err(faults) if faults.kind() == ErrorKind::Truncated => {
                self.seen.cut = Some((place.merit.rank, span.start as usize))
            }
            Err(faults) => {
                self.fail(faults, place.merit.rank, if place.merit.is_free { span.range().len() } else { 0 })
            }
        }
    }

    fn cut_candidate(&mut self, mut reading: Reading, only_outer_closer: bool, mut place: Place) {
        let (span, end) = (reading.span, reading.span.end as usize);
        if let Some(schema) = self.schema.filter(|_| only_outer_closer) {
            let fitter = Fitter::new(self.parser.setting(schema, self.c.text, self.c.budget), 0, Notes::default());
            if fitter.has_every_field(&Source::new(&reading.tape, self.c.text), 0, Shapes::ROOT) {
                reading.tape.note(RepairKind::Closers, end, end);
                self.whole_candidate(&mut reading, place, false);
                return;
            }
            let notes = reading.tape.notes.clone();
            if let Some(echo) =
                self.fit(&mut reading.tape, 0, span, place).err().filter(|faults| faults.kind() == ErrorKind::NoAnswer)
            {
                return self.fail(echo, place.merit.rank, 0);
            }
            reading.tape.notes = notes;
        }
        if self.allowed.has(RepairKind::CutOff) {
            reading.tape.note(RepairKind::CutOff, end, end);
            place.merit.is_good = self.seen.best.is_none();
            if self.whole_candidate(&mut reading, place, false) {
                return;
            }
        }
        // A bracket at the very end of some prose is no second answer.
        if reading.tape.nodes.len() > 1
            || self.seen.best.is_none()
            || self.c.text[..span.start as usize].trim_end_matches(' ').ends_with(['\n', '}', ']', ','])
        {
            self.seen.cut = Some((place.merit.rank, span.start as usize));
        }
    }
}
