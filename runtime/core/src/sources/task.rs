//! One reply to read: what every source is given, and the step from a tape to a finding that they share.

use super::candidate::{Finding, Weight};
use super::found::Found;
use crate::fit::{self, Cost, Fitter, Setting, Source, View};
use crate::markup::ARGUMENT_KEYS;
use crate::markup::Added;
use crate::report::{Fault, Faults, Kinds, Notes, Span};
use crate::schema::shape::{Kind, Shapes};
use crate::syntax::{Cursor, Tape};
use crate::{ErrorKind, RepairKind};

#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub c: &'a Cursor<'a>,
    pub added: &'a Added,
    pub allowed: Kinds,
    /// What fitting needs. There is none with no type.
    pub setting: Option<Setting<'a>>,
}

/// A reading that fits, with what that cost and how much of an answer it is.
pub(crate) struct Fit {
    pub found: Found,
    pub cost: Cost,
    pub weight: Weight,
}

pub(crate) type Fitting = Result<Fit, Faults>;

/// What a fitting shows. `is_attempt` says of one that fails that it was meant for the type.
#[inline]
pub(crate) fn finding(fitting: Fitting, is_attempt: bool) -> Finding {
    match fitting {
        Ok(fit) => Finding::Fits(fit.found, fit.weight),
        Err(faults) if faults.kind() == ErrorKind::Truncated => Finding::Cut { is_attempt },
        Err(faults) => Finding::Fails { is_attempt: is_attempt && faults.kind() != ErrorKind::NoAnswer, faults },
    }
}

pub(crate) fn no_answer(span: Span, found: &str) -> Faults {
    Fault::new(ErrorKind::NoAnswer, span, "real values", found).into()
}

impl<'a> Task<'a> {
    #[inline]
    pub fn shapes(&self) -> Option<&'a Shapes> {
        self.setting.map(|setting| setting.schema.shapes())
    }

    #[inline]
    pub fn knows(&self, key: &str) -> bool {
        self.shapes().is_some_and(|shapes| shapes.knows(Shapes::ROOT, key))
    }

    /// Whether the answer, or each of its items, may be an object with fields.
    pub fn knows_any_key(&self) -> bool {
        let id = if let Some(Kind::List(list)) = self.root() { list.item } else { Shapes::ROOT };
        let mut has_fields = |kind: &Kind| matches!(kind, Kind::Object(object) if !object.fields.is_empty());
        self.shapes().is_some_and(|shapes| shapes.any_choice(id, &mut has_fields))
    }

    #[inline]
    pub fn root(&self) -> Option<&'a Kind> {
        self.shapes().map(|shapes| shapes.core(Shapes::ROOT))
    }

    #[inline]
    pub fn wants_list(&self) -> bool {
        matches!(self.root(), Some(Kind::List(_)))
    }

    /// Whether one value will do as well as a list of them, as it does with no type.
    pub fn takes_one_or_several(&self) -> bool {
        self.setting.is_none()
            || (matches!(self.root(), Some(Kind::Union(_))) && self.may_want(|kind| matches!(kind, Kind::List(_))))
    }

    #[inline]
    pub fn wants_string(&self) -> bool {
        matches!(self.root(), Some(Kind::Text(_)))
    }

    /// Whether the type is a choice among objects that are written as calls are: `{"name": …, "arguments": …}`.
    #[inline]
    pub fn is_choice_of_calls(&self) -> bool {
        matches!(self.root(), Some(Kind::Union(_))) && ARGUMENT_KEYS.iter().any(|key| self.knows(key))
    }

    /// Whether `test` holds for the root or for one of its choices.
    pub fn may_want(&self, test: fn(&Kind) -> bool) -> bool {
        self.shapes().is_some_and(|shapes| shapes.any_choice(Shapes::ROOT, &mut |kind| test(kind)))
    }

    pub fn may_want_structure(&self) -> bool {
        self.may_want(|kind| matches!(kind, Kind::Object(_) | Kind::List(_)))
    }

    pub fn has_tool(&self, name: &str) -> bool {
        self.fitter().is_some_and(|fitter| crate::fit::has_tool(&fitter, name))
    }

    /// A fitter with nothing in it yet.
    pub fn fitter(&self) -> Option<Fitter<'a>> {
        self.setting.map(|setting| Fitter::new(setting, 0, Notes::default()))
    }

    /// The faults of the repairs on `tape` that the caller does not allow.
    #[inline]
    pub fn refusals(&self, tape: &Tape) -> Faults {
        let mut faults = Faults::default();
        tape.notes.outside(self.allowed).for_each(|note| faults.push(Fault::refusing(*note)));
        faults
    }

    /// Fits the value at `at` to the type, and takes the tape's notes if it does.
    #[inline]
    pub fn fit(&self, setting: Setting<'a>, tape: &mut Tape, at: usize, span: Span, is_enveloped: bool) -> Fitting {
        let refusals = self.refusals(tape);
        let notes = std::mem::take(&mut tape.notes);
        let mark = notes.mark();
        let mut fitter = Fitter::new(setting, tape.nodes[at].size(), notes);
        let s = Source::new(tape, self.c.text);
        if !crate::fit::fit_root(&mut fitter, &s, at, is_enveloped) || refusals.count > 0 {
            let faults = explained(refusals, fitter.faults.take(), fit::is_echo(&s, at), span);
            fitter.repairs.notes.rewind(mark);
            tape.notes = fitter.repairs.notes;
            return Err(faults);
        }
        let is_all = fitter.repairs.cost == Cost::default() && span.range().len() + 2 >= self.c.text.len();
        let weight = if is_all { Weight::Full } else { weigh(&fitter, self.c.text, s.node(at).start.max(span.start)) };
        Ok(Fit { cost: fitter.repairs.cost, weight, found: Found::new(fitter.out, fitter.repairs.notes, span) })
    }
}

/// A guess at the syntax explains the misfits after it, and an echo explains the guess.
#[cold]
fn explained(mut refusals: Faults, misfits: Faults, is_echo: bool, span: Span) -> Faults {
    let echoed = misfits.list.iter().filter(|fault| fault.kind == ErrorKind::NoAnswer).count();
    match misfits.kind {
        Some(ErrorKind::NoAnswer) => misfits,
        _ if is_echo || echoed > 1 => no_answer(span, "a copy of the type"),
        _ if refusals.kind == Some(ErrorKind::Ambiguous) => refusals,
        _ => {
            refusals.absorb(misfits);
            refusals
        }
    }
}

/// How much of an answer the value is that `fitter` made of what starts at `start`.
fn weigh(fitter: &Fitter<'_>, reply: &str, start: u32) -> Weight {
    const MOST_COUNTED: usize = 1 << 10;
    let is_emptied = fitter.out.items.len() == 1 && fitter.repairs.cost.dropped > 0;
    if is_emptied || (View { fitted: &fitter.out, reply }).is_placeholder() {
        return Weight::Placeholder;
    }
    let mut notes = fitter.repairs.notes.list.iter();
    let is_wrapped = fitter.repairs.notes.kinds.has(RepairKind::ValueAsList)
        && notes.any(|note| note.kind == RepairKind::ValueAsList && note.span.start <= start);
    let kept = || fitter.out.children(0).take(MOST_COUNTED).count().max(2) / 2;
    let is_mostly_dropped = fitter.repairs.cost.dropped > 0 && fitter.repairs.cost.dropped as usize > kept() + 1;
    if is_wrapped || is_mostly_dropped { Weight::Weak } else { Weight::Full }
}
