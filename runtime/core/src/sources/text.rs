//! Candidates in text that holds no JSON: a fence's or a tag pair's content, the whole reply, or what stands beside an
//! answer.

use super::candidate::{Candidate, Place};
use super::fitting::fit;
use super::task::{Fitting, Task, finding};
use super::{around, evidence, scalar, structure};
use crate::RepairKind;
use crate::fit::Setting;
use crate::locate::{Hidden, Layout, Rank};
use crate::markup::Fence;
use crate::report::Span;
use crate::schema::shape::Kind;
use crate::slices::trimmed;
use crate::syntax::{Sort, Tape, lines, yaml};

/// The fences and tag pairs without JSON. They are read once the reply's layout is known.
#[derive(Default)]
pub(crate) struct Regions {
    pub list: Vec<(Span, Rank)>,
    /// The start of a fence that the reply ends in.
    pub open_fence: Option<usize>,
}

impl Regions {
    pub fn add(&mut self, span: Span, rank: Rank) {
        const MOST_REGIONS: usize = 64;
        // The last one is kept whatever happens, since it may be a correction.
        self.list.truncate(MOST_REGIONS - 1);
        self.list.push((span, rank));
    }
}

/// What a span is at first sight.
pub(crate) enum Plain {
    /// It is blank, or no syntax of text can hold the type.
    Nothing,
    /// One JSON scalar, the string itself, or YAML with no type.
    Whole(Candidate),
    /// It may be lines, a table, tags or prose.
    Other,
}

/// What a span holds in YAML, lines, a table or tags.
pub(crate) struct Structure {
    pub candidate: Option<Candidate>,
    /// It has several members of the type, so the JSON in one of them is only a part.
    pub has_several_members: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct TextSource<'r> {
    pub task: &'r Task<'r>,
    pub layout: &'r Layout,
    /// The text that is read ends in a fence that was never closed.
    pub is_cut: bool,
}

impl TextSource<'_> {
    pub fn candidate(&self, mut fitting: Fitting, place: Place) -> Candidate {
        if self.is_cut
            && let Ok(fit) = &mut fitting
        {
            let end = self.task.c.bytes.len();
            fit.found.notes.add(RepairKind::CutOff, Span::new(end, end));
        }
        place.with(finding(fitting, place.rank > Rank::Bare))
    }

    /// Whether the region is a fence within the text that is wanted as a string.
    pub fn is_part_of_string(&self, span: Span, rank: Rank) -> bool {
        let holds_json = || Fence::opened_by(&self.task.c.text[..span.start as usize]) == Some(Fence::Json);
        self.task.wants_string() && rank == Rank::Fenced && !holds_json()
    }

    pub fn plain(&self, span: Span, rank: Rank) -> Plain {
        let task = self.task;
        let text = task.c.text;
        task.c.budget.spend(text.len() / 8);
        let visible = self.layout.masked(text, &|_, why| why.is_markup());
        let inner = trimmed(&visible, span);
        if inner.start == inner.end {
            return Plain::Nothing;
        }
        // The whole reply has been tried as a scalar already.
        let is_new = inner != trimmed(text, Span::new(0, text.len()));
        if is_new
            && visible[inner.range()] == text[inner.range()]
            && let Some(candidate) = scalar::read(task, inner, rank)
        {
            return Plain::Whole(candidate);
        }
        if task.setting.is_none() || task.may_want(|kind| matches!(kind, Kind::Any)) {
            return self.untyped_yaml(inner, rank).map_or(Plain::Nothing, Plain::Whole);
        }
        if task.wants_string() && rank != Rank::Fenced {
            return Plain::Whole(self.itself(inner, rank));
        }
        Plain::Other
    }

    /// With no type, only a fence that says `yaml` is read as YAML: any sentence with a colon would be.
    fn untyped_yaml(&self, span: Span, rank: Rank) -> Option<Candidate> {
        let c = self.task.c;
        if Fence::opened_by(&c.text[..span.start as usize]) != Some(Fence::Yaml) {
            return None;
        }
        let mut tape = yaml::read(c.text, span, c.rules.max_depth).filter(|tape| tape.nodes[0].is_container())?;
        Some(self.candidate(fit(self.task, &mut tape, 0, span, false), Place::stated(span, rank)))
    }

    /// For a string, the text is itself the answer, less its reasoning and other turns.
    fn itself(&self, span: Span, rank: Rank) -> Candidate {
        let text = self.task.c.text;
        let mut value = String::new();
        let mut tape = Tape::default();
        let mut at = span.start as usize;
        let is_inside = |hidden: &Span| hidden.start >= span.start && hidden.end <= span.end;
        for (hidden, why) in self.layout.hidden().iter().filter(|(hidden, why)| why.is_foreign() && is_inside(hidden)) {
            value.push_str(text.get(at..hidden.start as usize).unwrap_or_default());
            at = hidden.end as usize;
            let kind = if *why == Hidden::Reasoning { RepairKind::Reasoning } else { RepairKind::Surroundings };
            tape.notes.add(kind, *hidden);
        }
        tape.notes.add(RepairKind::BareWord, span);
        tape.push_owned(Sort::Str, 0, span, value + &text[at..span.end as usize]);
        self.candidate(fit(self.task, &mut tape, 0, span, false), Place::stated(span, rank))
    }

    /// The members are counted only if `has_part`, that is if some JSON stands in one of them.
    pub fn structure(&self, span: Span, rank: Rank, has_part: bool) -> Structure {
        let task = self.task;
        let mut masked = structure::masked(task, self.layout, Span::default());
        let mut reading = structure::read(task, &masked, span, rank);
        if let Some((Ok(_), extent)) = reading
            && structure::has_masked_content(task, self.layout, extent)
        {
            masked = structure::masked(task, self.layout, extent);
            reading = structure::read(task, &masked, span, rank);
        }
        if let Some((Ok(fit), _)) = &mut reading
            && let Some(lost) = structure::markup_in_value(task, self.layout, span, &fit.found)
        {
            fit.found.notes.add(RepairKind::DroppedWords, lost);
        }
        let candidate = reading.map(|(fitting, extent)| {
            // The prose around a fence or a tag pair is outside all of it.
            let stance = around::stance(task.c, self.layout, if rank == Rank::Bare { extent } else { span });
            self.candidate(fitting, Place { stance, ..Place::stated(extent, rank) })
        });
        Structure { candidate, has_several_members: has_part && structure::has_several_members(task, &masked, span) }
    }

    /// The fields that stand in another syntax before `start`. Bullets, or a single line with a key, are the working.
    pub fn fields_before(&self, start: usize) -> Option<Candidate> {
        let task = self.task;
        let span = structure::fields_before(task, self.layout, start)?;
        let masked = self.layout.masked(task.c.text, &|_, _| true);
        let (Ok(fit), extent) = structure::read(task, &masked, span, Rank::Bare)? else { return None };
        let has_fields =
            fit.found.notes.kinds.has(RepairKind::Table) || structure::has_several_members(task, &masked, span);
        if !has_fields || fit.cost.lossy > 0 || lines::starts_with_bullet(&task.c.text[extent.range()]) {
            return None;
        }
        let stance = around::stance(task.c, self.layout, extent);
        Some(Place { stance, ..Place::stated(extent, Rank::Bare) }.with(finding(Ok(fit), true)))
    }

    /// What `span`, which follows an answer, holds in another syntax.
    pub fn afterword(&self, span: Span) -> Option<Candidate> {
        let task = self.task;
        let text = task.c.text;
        if !structure::may_hold_answer(&text[span.range()]) {
            return None;
        }
        // What JSON there is has been read already.
        let is_in_member = |value: Span| evidence::is_a_members_value(task, &Layout::default(), value.start as usize);
        let masked = self.layout.masked(text, &|hidden, why| why != Hidden::Value || !is_in_member(hidden));
        // Whether lines are notes shows in their likeliest reading.
        let setting =
            task.setting.map(|setting| Setting { allowed: setting.allowed.with(RepairKind::Guess), ..setting });
        let (fitting, extent) = structure::read(&Task { setting, ..*task }, &masked, span, Rank::Bare)?;
        let stance = around::stance(task.c, self.layout, extent);
        Some(Place { stance, ..Place::stated(extent, Rank::Bare) }.with(finding(fitting, true)))
    }
}
