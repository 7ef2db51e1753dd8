//! Goes through a reply's candidates, and chooses the answer or the error.

use super::rows::Row;
use super::{Ending, Parser, Pick, Verify};
use crate::fit::{Fitted, View};
use crate::locate::{Find, Hidden, Locator, Rank, leads_to_example};
use crate::report::{Fault, Faults, Kinds, Note, Notes, Span, excerpt};
use crate::syntax::scan::next_token;
use crate::syntax::{Cursor, tag_at};
use crate::{ErrorKind, RepairKind, Schema};

/// How many fences and tag pairs without JSON are read in another syntax.
const MOST_REGIONS: usize = 64;

/// What decides between two candidates that fit, in the order of its weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Merit {
    /// It is more than the template's placeholders.
    pub is_real: bool,
    /// It is no value of a `key:` line or of a field's tag.
    pub is_free: bool,
    pub rank: Rank,
    /// It fits without being wrapped in a list, cut off, or mostly dropped.
    pub is_good: bool,
}

impl Merit {
    pub fn of(rank: Rank) -> Merit {
        Merit { is_real: true, is_free: true, rank, is_good: true }
    }
}

/// A candidate that fits.
pub(crate) struct Found {
    pub fitted: Fitted,
    pub notes: Notes,
    pub span: Span,
    /// With no type: the repaired text, unless the candidate is valid as it stands.
    pub json: Option<String>,
    pub(super) merit: Merit,
    /// Which of the caller's tag pairs it stands in.
    pub(super) pair: usize,
}

pub(crate) struct Search<'a> {
    pub(super) parser: &'a Parser,
    pub(super) c: &'a Cursor<'a>,
    pub(super) schema: Option<&'a Schema>,
    pub(super) allowed: Kinds,
    pub(super) locator: Locator,
    pub(super) seen: Seen,
    /// No candidate has been read yet.
    pub(super) is_first: bool,
    verify: Verify,
}

/// What the candidates so far have shown.
#[derive(Default)]
pub(super) struct Seen {
    pub best: Option<Found>,
    is_verified: bool,
    /// A different answer of the same merit as the best.
    rival: Option<Span>,
    failure: Option<(Faults, (Rank, usize))>,
    /// The rank of a candidate that the reply ends in, and where that starts.
    pub cut: Option<(Rank, usize)>,
    /// An object with keys of the type stands in the reply, so its lines are not another answer.
    pub has_attempt: bool,
    pub row: Option<Row>,
    pub regions: Vec<(Span, Rank, usize)>,
    pub limit: Option<Fault>,
}

impl Seen {
    pub fn forget_best(&mut self) {
        (self.best, self.rival, self.is_verified, self.has_attempt) = (None, None, false, false);
    }
}

impl<'a> Search<'a> {
    #[inline]
    pub fn new(parser: &'a Parser, c: &'a Cursor<'a>, schema: Option<&'a Schema>, verify: Verify) -> Search<'a> {
        Search {
            parser,
            c,
            schema,
            allowed: parser.allowed(schema.is_some()),
            locator: Locator::default(),
            seen: Seen::default(),
            is_first: true,
            verify,
        }
    }

    pub fn run(&mut self) -> Result<Found, Faults> {
        let (c, end) = (self.c, Span::new(self.c.bytes.len(), self.c.bytes.len()));
        let takes_cuts = self.allowed.has(RepairKind::CutOff);
        if self.parser.ending == Ending::Cut && !takes_cuts {
            return Err(Fault::new(ErrorKind::Truncated, end, "the rest of the answer", "the token limit").into());
        }
        let mut open_fence = None;
        let is_scalar = !matches!(c.bytes.first(), Some(b'{' | b'['))
            && self.lone_scalar(Span::new(0, c.bytes.len()), super::text::place(Rank::Bare, 0));
        while !is_scalar
            && self.seen.limit.is_none()
            && (self.locator.at < c.bytes.len() || self.seen.best.is_none() || self.locator.is_reasoning())
        {
            match self.locator.next(c, self.parser.added()) {
                Find::Start(start) => match self.sole_answer(start) {
                    Some(found) => return self.with_surroundings(found),
                    None => self.candidate(start),
                },
                Find::Region(span, rank) if self.seen.regions.len() < MOST_REGIONS => {
                    self.seen.regions.push((span, rank, self.locator.tags_passed))
                }
                Find::Region(..) => {}
                Find::Withdraw => self.seen = Seen::default(),
                Find::Cut(start) if b"`~".contains(&c.bytes[start]) => open_fence = Some(start),
                Find::Cut(start) => {
                    self.locator.hide(Span::new(start, c.bytes.len()), Hidden::Reasoning);
                    self.seen.cut = Some((Rank::Tagged, start));
                    break;
                }
                Find::End => break,
            }
        }
        self.end_row();
        if !is_scalar && self.seen.limit.is_none() && (self.seen.cut.is_none() || takes_cuts) {
            self.other_syntaxes(open_fence);
        }
        self.conclude()
    }

    fn conclude(&mut self) -> Result<Found, Faults> {
        let (c, seen) = (self.c, &mut self.seen);
        let (whole, end) = (Span::new(0, c.bytes.len()), Span::new(c.text.trim_end().len(), c.text.trim_end().len()));
        if seen.limit.is_some() || c.budget.is_spent() {
            let tangled = || Fault::new(ErrorKind::Limit, whole, "text with few ways to read it", "too many to try");
            return Err(seen.limit.take().unwrap_or_else(tangled).into());
        }
        if let Some((rank, start)) =
            seen.cut.filter(|(rank, _)| seen.best.as_ref().is_none_or(|best| best.merit <= Merit::of(*rank)))
        {
            let found = format!(
                "the end of the reply, after {}",
                excerpt(c.text[c.text.ceil_char_boundary(c.bytes.len().saturating_sub(30).max(start))..].trim())
            );
            match &mut seen.best {
                Some(best) if self.allowed.has(RepairKind::CutOff) && rank > Rank::InCode => {
                    best.notes.add(RepairKind::CutOff, end)
                }
                _ => return Err(Fault::new(ErrorKind::Truncated, end, "the rest of the answer", found).into()),
            }
        }
        if let Some(rival) = seen.rival {
            return Err(Fault::new(ErrorKind::Ambiguous, rival, "one answer", "a second, different one").into());
        }
        let Some(mut best) = seen.best.take() else {
            let expected =
                self.schema.map_or("JSON".to_owned(), |schema| crate::schema::wording::expected(schema.shapes(), 0));
            let nothing = || {
                Fault::new(
                    ErrorKind::NoAnswer,
                    whole,
                    expected,
                    if c.text.trim().is_empty() { "an empty reply" } else { "none in the text" },
                )
            };
            return Err(seen.failure.take().map_or_else(|| nothing().into(), |(faults, _)| faults));
        };
        if self.parser.ending == Ending::Cut && !best.notes.kinds.has(RepairKind::CutOff) {
            best.notes.add(RepairKind::CutOff, end);
        }
        self.with_surroundings(best)
    }

    #[inline]
    fn with_surroundings(&mut self, mut best: Found) -> Result<Found, Faults> {
        if !self.is_all(best.span) {
            if best.merit.rank == Rank::Bare && leads_to_example(self.prose_before(best.span), self.has_failure()) {
                let example = || Fault::new(ErrorKind::NoAnswer, best.span, "real values", "an example").into();
                return Err(self.seen.failure.take().map_or_else(example, |(faults, _)| faults));
            }
            self.note_surroundings(&mut best);
        }
        let refused = best.notes.outside(self.allowed).next().copied();
        refused.map_or(Ok(best), |note| Err(Fault::refusing(note).into()))
    }

    /// The text between the last reasoning and `span`.
    fn prose_before(&self, span: Span) -> &str {
        let reasoning =
            self.locator.hidden.iter().filter(|(hidden, why)| *why == Hidden::Reasoning && hidden.end <= span.start);
        let start = reasoning.map(|(hidden, _)| hidden.end as usize).max().unwrap_or(0);
        self.c.text.get(start..span.start as usize).unwrap_or_default()
    }

    /// Whether only JSON's own space stands around `span`.
    #[inline]
    pub(super) fn is_all(&self, span: Span) -> bool {
        next_token(self.c.bytes, 0).1 >= span.start as usize
            && next_token(self.c.bytes, span.end as usize).1 == self.c.bytes.len()
    }

    fn note_surroundings(&self, best: &mut Found) {
        let text = self.c.text;
        let mut note = |kind: RepairKind, start: usize, end: usize| {
            let piece = text[start..end.max(start)].trim_start_matches([' ', '\t', '\r', '\n']);
            let (start, piece) = (end.max(start) - piece.len(), piece.trim_end_matches([' ', '\t', '\r', '\n']));
            let is_asked_for =
                self.c.rules.tag.and_then(|name| tag_at(piece, 0, name)).is_some_and(|(end, _)| end == piece.len());
            if !piece.is_empty() && !is_asked_for {
                let is_space = piece.chars().all(|c| c.is_whitespace() || c == '\u{feff}');
                best.notes.add(if is_space { RepairKind::Space } else { kind }, Span::new(start, start + piece.len()));
            }
        };
        for (mut at, end) in [(0, best.span.start as usize), (best.span.end as usize, text.len())] {
            for (span, _) in self.locator.hidden.iter().filter(|(_, why)| *why == Hidden::Reasoning) {
                if at <= span.start as usize && span.end as usize <= end {
                    note(RepairKind::Surroundings, at, span.start as usize);
                    note(RepairKind::Reasoning, span.start as usize, span.end as usize);
                    at = span.end as usize;
                }
            }
            note(RepairKind::Surroundings, at, end);
        }
    }

    /// Keeps the gravest failure and, of equally grave ones, that of the likeliest candidate.
    pub(super) fn fail(&mut self, faults: Faults, rank: Rank, weight: usize) {
        let is_worse = |(old, likelihood): &(Faults, (Rank, usize))| {
            faults.kind().precedes(old.kind()) || (faults.kind() == old.kind() && (rank, weight) > *likelihood)
        };
        if self.seen.failure.as_ref().is_none_or(is_worse) {
            self.seen.failure = Some((faults, (rank, weight)));
        }
    }

    pub(super) fn refuse(&mut self, note: Note, rank: Rank) {
        self.fail(Fault::refusing(note).into(), rank, usize::MAX);
    }

    pub(super) fn has_failure(&self) -> bool {
        self.seen.failure.as_ref().is_some_and(|(faults, _)| faults.kind() != ErrorKind::NoAnswer)
    }

    fn view<'f>(&'f self, found: &'f Found) -> View<'f> {
        View { fitted: &found.fitted, reply: self.c.text }
    }

    /// serde has the last word on whether a candidate fits. It is asked early only where there is a choice.
    fn verified(&mut self, found: Found) -> Option<Found> {
        let Err(misfit) = (self.verify)(self.view(&found)) else { return Some(found) };
        self.fail(misfit.into_fault(self.view(&found)).into(), found.merit.rank, usize::MAX);
        None
    }

    #[inline]
    pub(super) fn offer(&mut self, new: Found) {
        if self.seen.best.is_none() { self.seen.best = Some(new) } else { self.compare(new) }
    }

    fn compare(&mut self, new: Found) {
        let Some(new) = self.verified(new) else { return };
        let old = self.seen.best.take();
        let old = if std::mem::replace(&mut self.seen.is_verified, true) {
            old
        } else {
            old.and_then(|old| self.verified(old))
        };
        let Some(old) = old.filter(|old| old.merit >= new.merit) else {
            (self.seen.best, self.seen.rival) = (Some(new), None);
            return;
        };
        let is_open = old.merit == new.merit && self.seen.rival.is_none() && old.span != new.span;
        let identity = |found: &Found| match self.schema {
            Some(_) => self.view(found).canonical(0),
            None => super::untyped::identity(found, self.c.text),
        };
        self.c.budget.spend(if is_open { old.span.range().len() } else { 0 });
        let differs = is_open && identity(&old) != identity(&new);
        let in_two_pairs = old.merit.rank == Rank::Tagged && old.pair != new.pair;
        let (first, last) = if differs && new.span.start < old.span.start { (new, old) } else { (old, new) };
        if differs && self.parser.pick == Pick::Only && !in_two_pairs {
            self.seen.rival = Some(last.span);
        }
        self.seen.best = Some(if differs && self.parser.pick == Pick::Last { last } else { first });
    }
}
