//! Which text outside JSON counts: as the answer where no JSON is one, and else as its rival.

use super::count::Ballot;
use super::prose::{self, Context};
use super::{alone, loose, notes};
use crate::RepairKind;
use crate::locate::{Layout, Rank};
use crate::markup::without_closing_fence;
use crate::report::Span;
use crate::schema::shape::{Kind, Shapes};
use crate::slices::span_in;
use crate::sources::text::{Plain, Regions, TextSource};
use crate::sources::{Finding, Hints, Place, Task, around, structure};

/// Asks the text source for the candidates that can bear on the verdict, and counts them.
#[inline]
pub(crate) fn hear_text(ballot: &mut Ballot<'_>, task: &Task<'_>, layout: &Layout, regions: &Regions, hints: Hints) {
    if !ballot.answer().is_some_and(|answer| around::is_all(task.c, answer.span)) {
        Hearing { ballot, source: TextSource { task, layout, is_cut: false }, regions, hints }.run();
    }
}

struct Hearing<'h, 'b> {
    ballot: &'h mut Ballot<'b>,
    source: TextSource<'h>,
    regions: &'h Regions,
    hints: Hints,
}

impl Hearing<'_, '_> {
    fn run(mut self) {
        let task = self.source.task;
        for &(span, rank) in &self.regions.list {
            if !self.source.is_part_of_string(span, rank) && !self.ballot.leader_outranks(Place::stated(span, rank)) {
                self.read(span, rank);
            }
        }
        self.drop_list_among_bullets();
        if task.wants_string() && self.hints.has_call {
            return;
        }
        let reads_all = self.ballot.answer().is_none();
        if reads_all {
            self.read_whole_reply();
        }
        // Prose that was read whole has been weighed against itself.
        if reads_all && !task.may_want_structure() {
            return;
        }
        let Some(answer) = self.ballot.answer().filter(|answer| !alone::wins_by_pair(*answer, Rank::Bare)) else {
            return;
        };
        self.read_later_attempts(answer);
        if answer.rank == Rank::Bare && !reads_all && task.may_want_structure() {
            self.read_earlier_fields(answer);
        }
    }

    /// A list in brackets that is one of several bullets, or a citation beside them, does not stand in for them.
    fn drop_list_among_bullets(&mut self) {
        let TextSource { task, layout, .. } = self.source;
        let Some((leader, _)) = self.ballot.leader() else { return };
        if leader.rank == Rank::Bare && task.wants_list() && structure::is_beside_bullets(task, layout, leader.span) {
            self.ballot.clear();
            self.hints.has_attempt = false;
        }
    }

    fn read_whole_reply(&mut self) {
        let task = self.source.task;
        let length = task.c.bytes.len();
        let shows_cut = !task.wants_string() && self.ballot.leader().is_none();
        if shows_cut && let Some(start) = self.regions.open_fence {
            self.source.is_cut = true;
            if !task.allowed.has(RepairKind::CutOff) && !self.hints.has_attempt {
                let place = Place::stated(Span::new(start, length), Rank::Fenced);
                return self.ballot.count(place.with(Finding::Cut { is_attempt: true }));
            }
        }
        self.read(Span::new(0, length), Rank::Bare);
    }

    fn read(&mut self, span: Span, rank: Rank) {
        let task = self.source.task;
        match self.source.plain(span, rank) {
            Plain::Nothing => return,
            Plain::Whole(candidate) => return self.ballot.count(candidate),
            Plain::Other => {}
        }
        let may_be_structure = task.may_want_structure() && notes::may_stand_in(self.hints, rank);
        if may_be_structure && self.read_structure(span, rank) {
            return;
        }
        let takes_scalar = task.may_want(|kind| !matches!(kind, Kind::Object(_) | Kind::List(_)));
        if !takes_scalar && !task.shapes().is_some_and(|shapes| shapes.allows_null(Shapes::ROOT)) {
            return;
        }
        let context =
            Context { is_in_callers_pair: rank == Rank::Tagged, is_beside_failure: self.ballot.has_failure() };
        if let Some((fitting, span)) = prose::answer(task, self.source.layout, span, context) {
            self.ballot.count(self.source.candidate(fitting, Place::stated(span, rank)));
        }
    }

    /// True if `span` holds YAML, lines, a table or tags, and no value in them leads already.
    fn read_structure(&mut self, span: Span, rank: Rank) -> bool {
        let structure = self.source.structure(span, rank, self.hints.has_part);
        if self.ballot.leader().is_some_and(|(leader, _)| leader.is_part) {
            // A value in one of several members is a part of this answer, and never stands in for it.
            if structure.has_several_members {
                self.ballot.clear();
            } else if !self.source.task.wants_list() {
                return false;
            }
        }
        structure.candidate.map(|candidate| self.ballot.count(candidate)).is_some()
    }

    /// A later attempt at the type, in another syntax or in none, is a rival: it may be a correction.
    fn read_later_attempts(&mut self, answer: Place) {
        let text = self.source.task.c.text;
        // Fences have been read already, which leaves the text before the first and after the last.
        let fences = self.regions.list.iter().map(|(span, _)| *span);
        if let Some(first) = fences.clone().find(|fence| fence.start > answer.span.end) {
            self.read_afterword(Span { start: answer.span.end, end: first.start });
        }
        let start = fences.map(|fence| fence.end).fold(answer.span.end, u32::max);
        self.read_afterword(Span { start, end: text.len() as u32 });
        let Some((leader, found)) = self.ballot.leader() else { return };
        if let Some(candidate) = loose::rival_after(self.source.task, self.source.layout, leader, found.view(text)) {
            self.ballot.count(candidate);
        }
    }

    fn read_afterword(&mut self, span: Span) {
        let TextSource { task, layout, .. } = self.source;
        let rest = without_closing_fence(&task.c.text[span.range()]);
        let takes_any_text = task.wants_string() || task.may_want(|kind| matches!(kind, Kind::Any));
        if rest.is_empty() || task.setting.is_none() || takes_any_text {
            return;
        }
        let span = span_in(task.c.text, rest);
        if !task.may_want_structure() {
            prose::rival(task, layout, span).into_iter().for_each(|candidate| self.ballot.count(candidate));
            return;
        }
        let Some(afterword) = self.source.afterword(span) else { return };
        if !self
            .ballot
            .leader()
            .is_some_and(|(_, found)| notes::is_note_after(task, found.view(task.c.text), span, &afterword))
        {
            self.ballot.count(afterword);
        }
    }

    fn read_earlier_fields(&mut self, answer: Place) {
        let text = self.source.task.c.text;
        let Some(candidate) = self.source.fields_before(answer.span.start as usize) else { return };
        if let (Some((_, found)), Finding::Fits(earlier, _)) = (self.ballot.leader(), &candidate.finding)
            && notes::is_note_before(found.view(text), earlier.view(text))
        {
            return;
        }
        self.ballot.count(candidate);
    }
}
