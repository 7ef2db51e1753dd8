//! Hands the text that holds no JSON to the source that can read it as the type: a fence's or a tag pair's content,
//! the whole reply, or what follows an answer and may correct it.

use super::{fit, loose, prose, scalar, structure};
use crate::language::stance::Stance;
use crate::language::{self, Sense};
use crate::locate::{Hidden, Layout, Rank};
use crate::markup::Fence;
use crate::parser::around;
use crate::parser::ballot::{Ballot, Outcome, Place};
use crate::parser::found::Found;
use crate::parser::task::{Fitting, Task, outcome};
use crate::report::{Fault, Span, excerpt};
use crate::schema::shape::{Kind, Shapes};
use crate::slices::{head, span_in, trimmed};
use crate::syntax::{Sort, Tape, lines, yaml};
use crate::{ErrorKind, RepairKind};

/// How many fences and tag pairs without JSON are read.
const MOST_REGIONS: usize = 64;
/// How much of the text after an answer is looked at to tell what it is for.
const LONGEST_OPENING: usize = 80;

#[derive(Default)]
pub(in crate::parser) struct Text {
    regions: Vec<(Span, Rank)>,
    /// The start of a fence that the reply ends in.
    open_fence: Option<usize>,
}

impl Text {
    /// Keeps a fence's or a tag pair's content to be read once the reply's layout is known.
    pub fn add_region(&mut self, span: Span, rank: Rank) {
        // The last one is kept whatever happens, since it may be a correction.
        self.regions.truncate(MOST_REGIONS - 1);
        self.regions.push((span, rank));
    }

    pub fn ends_in_fence(&mut self, start: usize) {
        self.open_fence = Some(start);
    }

    /// `has_attempt` if the reply has JSON with keys of the type.
    #[inline]
    pub fn read(self, task: &Task<'_>, layout: &Layout, has_attempt: bool, ballot: &mut Ballot<'_>) {
        let is_all =
            ballot.has_answer() && ballot.leader().is_some_and(|(place, _)| around::is_all(task.c, place.span));
        if !is_all {
            Reader { task, layout, has_attempt, is_cut: false }.read(self, ballot);
        }
    }
}

struct Reader<'r> {
    task: &'r Task<'r>,
    layout: &'r Layout,
    has_attempt: bool,
    /// The text that is read ends in a fence that was never closed.
    is_cut: bool,
}

impl Reader<'_> {
    fn read(mut self, text: Text, ballot: &mut Ballot<'_>) {
        let task = self.task;
        let whole = Span::new(0, task.c.bytes.len());
        for &(span, rank) in &text.regions {
            let is_outranked = |(leader, _): (Place, _)| {
                leader.rank > rank && leader.span.start > span.start && leader.stance == Stance::Stated
            };
            // For a string, a fence is a part of the text.
            let is_content = task.wants_string()
                && rank == Rank::Fenced
                && Fence::opened_by(&task.c.text[..span.start as usize]) != Some(Fence::Json);
            let cannot_win = ballot.has_answer() && ballot.leader().is_some_and(is_outranked);
            if !is_content && !cannot_win {
                self.offer(span, rank, ballot);
            }
        }
        let is_bare_list = |(leader, _): &(Place, _)| leader.rank == Rank::Bare && task.wants_list();
        if ballot
            .leader()
            .filter(is_bare_list)
            .is_some_and(|(leader, _)| structure::is_beside_bullets(task, self.layout, leader.span))
        {
            ballot.withdraw();
            self.has_attempt = false;
        }
        let reads_all = !ballot.has_answer();
        if reads_all {
            let open_fence = text.open_fence.filter(|_| !task.wants_string() && ballot.leader().is_none());
            self.is_cut = open_fence.is_some();
            match open_fence.filter(|_| !task.allowed.has(RepairKind::CutOff) && !self.has_attempt) {
                Some(start) => ballot.offer(
                    Place::stated(Span::new(start, task.c.bytes.len()), Rank::Fenced),
                    Outcome::Cut { is_attempt: true },
                ),
                None => self.offer(whole, Rank::Bare, ballot),
            }
        }
        // Prose that was read whole has been weighed against itself.
        let may_have_rival = ballot.has_answer() && (!reads_all || task.may_want_structure());
        if let Some((leader, _)) = ballot.leader().filter(|(leader, _)| leader.rank < Rank::Tagged && may_have_rival) {
            // Fences have been read already.
            let start = text.regions.iter().map(|(span, _)| span.end).fold(leader.span.end, u32::max);
            let first_fence = text.regions.iter().map(|(span, _)| span.start).find(|start| *start > leader.span.end);
            if let Some(end) = first_fence {
                self.offer_rival(Span { start: leader.span.end, end }, ballot);
            }
            self.offer_rival(Span { start, ..whole }, ballot);
            self.offer_loose(ballot);
            if leader.rank == Rank::Bare && !reads_all && task.may_want_structure() {
                self.offer_earlier(leader.span.start as usize, ballot);
            }
        }
    }

    /// Offers, as an attempt that fails, an answer in no syntax that follows the leader.
    fn offer_loose(&self, ballot: &mut Ballot<'_>) {
        let (task, text) = (self.task, self.task.c.text);
        let Some((leader, found)) = ballot.leader() else { return };
        let (find, expected): (loose::Find, _) = match leader.rank {
            Rank::Bare if task.wants_list() => (loose::other_list, "a list in square brackets"),
            _ if loose::may_hold_number(task, &text[leader.span.end as usize..]) => (loose::other_number, "one answer"),
            _ => return,
        };
        let prose = self.layout.masked(text, &|_, _| true);
        if let Some(other) = find(&found.view(text).json(0), &prose[leader.span.end as usize..]) {
            let span = span_in(&prose, other);
            let faults = Fault::new(ErrorKind::Ambiguous, span, expected, excerpt(other)).into();
            ballot.offer(Place::stated(span, Rank::Bare), Outcome::Fails { faults, is_attempt: true });
        }
    }

    /// Offers the fields that stand in another syntax before the bare leader at `start`. Bullets, or a single line with
    /// a key, are the working.
    fn offer_earlier(&self, start: usize, ballot: &mut Ballot<'_>) {
        let task = self.task;
        let Some(span) = structure::fields_before(task, self.layout, start) else { return };
        let masked = self.layout.masked(task.c.text, &|_, _| true);
        let Some((Ok(fit), extent)) = structure::read(task, &masked, span, Rank::Bare) else { return };
        let has_fields =
            fit.found.notes.kinds.has(RepairKind::Table) || structure::has_several_members(task, &masked, span);
        let comments = |(_, answer): (_, &Found)| {
            let (answer, earlier) = (answer.view(task.c.text), fit.found.view(task.c.text));
            structure::comments_on(answer, earlier) || loose::is_within(&answer.json(0), &earlier.json(0))
        };
        let is_bulleted = lines::starts_with_bullet(&task.c.text[extent.range()]);
        if has_fields && !is_bulleted && fit.cost.lossy == 0 && !ballot.leader().is_some_and(comments) {
            let stance = around::stance(task.c, self.layout, extent);
            ballot.offer(Place { stance, ..Place::stated(extent, Rank::Bare) }, outcome(Ok(fit), true));
        }
    }

    fn submit(&self, mut fitting: Fitting, place: Place, ballot: &mut Ballot<'_>) {
        if let Some(fit) = fitting.as_mut().ok().filter(|_| self.is_cut) {
            fit.found.notes.add(RepairKind::CutOff, Span::new(self.task.c.bytes.len(), self.task.c.bytes.len()));
        }
        ballot.offer(place, outcome(fitting, place.rank > Rank::Bare));
    }

    fn offer(&self, span: Span, rank: Rank, ballot: &mut Ballot<'_>) {
        let (task, text) = (self.task, self.task.c.text);
        task.c.budget.spend(text.len() / 8);
        let visible = self.layout.masked(text, &|_, why| why.is_markup());
        let inner = trimmed(&visible, span);
        // The whole reply has been tried as a scalar already.
        let may_be_scalar =
            visible[inner.range()] == text[inner.range()] && inner != trimmed(text, Span::new(0, text.len()));
        if inner.start == inner.end || (may_be_scalar && scalar::offer(task, inner, rank, ballot)) {
            return;
        }
        let Some(shapes) = task.shapes().filter(|_| !task.may_want(|kind| matches!(kind, Kind::Any))) else {
            return self.untyped_yaml(inner, rank, ballot);
        };
        if task.wants_string() && rank != Rank::Fenced {
            return self.itself(inner, rank, ballot);
        }
        let may_be_structure = task.may_want_structure() && (!self.has_attempt || rank > Rank::Bare);
        if may_be_structure && self.structure(span, rank, ballot) {
            return;
        }
        let may_be_scalar =
            task.may_want(|kind| !matches!(kind, Kind::Object(_) | Kind::List(_))) || shapes.allows_null(Shapes::ROOT);
        if may_be_scalar && let Some((fitting, span)) = prose::read(task, self.layout, span, rank, ballot.has_failure())
        {
            self.submit(fitting, Place::stated(span, rank), ballot);
        }
    }

    /// With no type, only a fence that says `yaml` is read as YAML: any sentence with a colon would be.
    fn untyped_yaml(&self, span: Span, rank: Rank, ballot: &mut Ballot<'_>) {
        let c = self.task.c;
        let is_yaml = Fence::opened_by(&c.text[..span.start as usize]) == Some(Fence::Yaml);
        let tape = is_yaml.then(|| yaml::read(c.text, span, c.rules.max_depth)).flatten();
        if let Some(mut tape) = tape.filter(|tape| tape.nodes[0].is_container()) {
            self.submit(fit(self.task, &mut tape, 0, span, false), Place::stated(span, rank), ballot);
        }
    }

    /// For a string, the text is itself the answer, less its reasoning and other turns.
    fn itself(&self, span: Span, rank: Rank, ballot: &mut Ballot<'_>) {
        let text = self.task.c.text;
        let (mut value, mut at, mut tape) = (String::new(), span.start as usize, Tape::default());
        let is_inside = |hidden: &Span| hidden.start >= span.start && hidden.end <= span.end;
        for (hidden, why) in self.layout.hidden().iter().filter(|(hidden, why)| why.is_foreign() && is_inside(hidden)) {
            value.push_str(text.get(at..hidden.start as usize).unwrap_or_default());
            at = hidden.end as usize;
            tape.notes
                .add(if *why == Hidden::Reasoning { RepairKind::Reasoning } else { RepairKind::Surroundings }, *hidden);
        }
        tape.notes.add(RepairKind::BareWord, span);
        tape.push_owned(Sort::Str, 0, span, value + &text[at..span.end as usize]);
        self.submit(fit(self.task, &mut tape, 0, span, false), Place::stated(span, rank), ballot);
    }

    /// True if `span` holds YAML, lines, a table or tags, and no value in them leads already.
    fn structure(&self, span: Span, rank: Rank, ballot: &mut Ballot<'_>) -> bool {
        let (task, mut masked) = (self.task, structure::masked(self.task, self.layout, Span::default()));
        let mut reading = structure::read(task, &masked, span, rank);
        if let Some((Ok(_), extent)) = reading
            && self.layout.has_code_in(extent)
        {
            masked = structure::masked(task, self.layout, extent);
            reading = structure::read(task, &masked, span, rank);
        }
        if ballot.leader().is_some_and(|(leader, _)| leader.is_part) {
            // A value in one of several members is a part of this answer, and never stands in for it.
            if structure::has_several_members(task, &masked, span) {
                ballot.withdraw();
            } else if !task.wants_list() {
                return false;
            }
        }
        let Some((fitting, extent)) = reading else { return false };
        // The prose around a fence or a tag pair is outside all of it.
        let around = if rank == Rank::Bare { extent } else { span };
        let stance = around::stance(task.c, self.layout, around);
        self.submit(fitting, Place { span: extent, rank, stance, is_part: false }, ballot);
        true
    }

    /// Offers what `span`, which follows the leader, holds in another syntax.
    fn offer_rival(&self, span: Span, ballot: &mut Ballot<'_>) {
        let task = self.task;
        let rest = crate::markup::without_closing_fence(&task.c.text[span.range()]);
        if rest.is_empty()
            || task.setting.is_none()
            || task.wants_string()
            || task.may_want(|kind| matches!(kind, Kind::Any))
        {
            return;
        }
        let span = span_in(task.c.text, rest);
        if !task.may_want_structure() {
            if let Some((fitting, span)) = prose::read_statement(task, self.layout, span) {
                ballot.offer(Place::stated(span, Rank::Bare), outcome(fitting, true));
            }
            return;
        }
        if !structure::may_hold_answer(rest) {
            return;
        }
        // What JSON there is has been offered already.
        let masked = self.layout.masked(task.c.text, &|hidden, why| {
            why != Hidden::Value
                || !super::evidence::is_a_members_value(task, &Layout::default(), hidden.start as usize)
        });
        let Some((fitting, extent)) = structure::read(task, &masked, span, Rank::Bare) else { return };
        let opening = language::senses(head(rest, LONGEST_OPENING).lines().next().unwrap_or_default());
        let corrects = opening.any(&[Sense::Correction, Sense::Final]);
        let is_commentary = match (&fitting, ballot.leader()) {
            _ if corrects => false,
            _ if language::senses(head(
                &task.c.text[span.start as usize..extent.start.max(span.start) as usize],
                LONGEST_OPENING,
            ))
            .has(Sense::Explanation) =>
            {
                true
            }
            (Ok(fit), Some((_, answer))) => {
                structure::comments_on(answer.view(task.c.text), fit.found.view(task.c.text))
            }
            // A line or two that start with a key are no attempt at the answer, unless it is all that is wrong with them.
            (fitting, _) => fitting.as_ref().is_err_and(|faults| faults.kind() != ErrorKind::Ambiguous),
        };
        if !is_commentary {
            let stance = around::stance(task.c, self.layout, extent);
            ballot.offer(Place { span: extent, rank: Rank::Bare, stance, is_part: false }, outcome(fitting, true));
        }
    }
}
