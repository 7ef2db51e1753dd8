//! The state of one reading, the choice of a function by shape, and the way back from a reading that was tried.

use super::arms::ArmMemory;
use super::fault_log::FaultLog;
use super::fitted::Doubt;
use super::repair_log::{Cost, RepairLog};
use super::{
    DEEPEST_TYPED, Fitted, Home, Mode, Setting, Source, Value, View, calls, checks, coerce, lists, numbers, objects,
    quoted, unions,
};
use crate::report::{ErrorKind, Fault, Note, Notes, NotesMark, RepairKind, Span};
use crate::schema::shape::{CheckUse, Field, Kind, Shape, ShapeId, Shapes, ValidatorUse};
use crate::schema::wording;
use crate::syntax::{Flags, Sort};

pub struct Fitter<'a> {
    pub out: Fitted,
    pub repairs: RepairLog,
    pub faults: FaultLog,
    pub mode: Mode,
    pub(super) setting: Setting<'a>,
    pub(super) shapes: &'a Shapes,
    pub(super) depth: usize,
    /// What is being fitted stands in a call's arguments, where no key may be dropped.
    pub(super) in_arguments: bool,
    /// The nearest field, whose name may hold a unit.
    pub(super) field: Option<&'a Field>,
    /// For each field of each open object, the position of its value in `out`, or 0.
    pub(super) seen: Vec<u32>,
    pub(super) arms: ArmMemory<'a>,
    /// Set when a value fails for not being in the source.
    pub(super) unquoted: Option<quoted::Unquoted>,
    pub(super) has_decimal_commas: Option<bool>,
    /// The values that are being read as a list of one, by their start, each with the shape of that list.
    pub(super) wrapping: Vec<(u32, ShapeId)>,
}

/// A state of the fitter to go back to.
#[derive(Clone, Copy)]
pub(super) struct Before {
    pub(super) items: usize,
    rewritten: usize,
    notes: NotesMark,
    pub(super) cost: Cost,
}

impl<'a> Fitter<'a> {
    /// A fitter with room for a tape of `nodes`, which has `notes` already.
    #[inline]
    pub fn new(setting: Setting<'a>, nodes: usize, notes: Notes) -> Fitter<'a> {
        Fitter {
            out: Fitted::with_capacity(nodes + 2),
            repairs: RepairLog { notes, cost: Cost::default() },
            faults: FaultLog::default(),
            mode: Mode::Whole,
            setting,
            shapes: setting.schema.shapes(),
            depth: 0,
            in_arguments: setting.asked.arguments,
            field: None,
            seen: Vec::new(),
            arms: ArmMemory::default(),
            unquoted: None,
            has_decimal_commas: None,
            wrapping: Vec::new(),
        }
    }

    /// Fits the node at `at` to the shape `id`, and adds its value to `out`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn value(&mut self, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
        let shape = &self.shapes.list[id];
        let node = s.node(at);
        if shape.checks.is_empty() && s.origin.is_none() {
            let value = match (&shape.kind, node.sort()) {
                (Kind::Text(textual), Sort::Str) if textual.free && !node.has(Flags::DECODED) => {
                    Some(Value::Text(Home::Reply, node.span()))
                }
                (Kind::Integer(numeric) | Kind::Number(numeric), Sort::Int) => {
                    numbers::small(&s.text.as_bytes()[node.span().range()], numeric)
                }
                (Kind::Number(numeric), Sort::Float)
                    if numbers::is_tame(&s.text.as_bytes()[node.span().range()], numeric) =>
                {
                    Some(Value::Number(Home::Reply, node.span()))
                }
                (Kind::Bool, sort @ (Sort::True | Sort::False)) => Some(Value::Bool(sort == Sort::True)),
                _ => None,
            };
            if let Some(value) = value {
                self.out.push(node.start, value);
                return true;
            }
        }
        self.any_value(s, at, id)
    }

    fn any_value(&mut self, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
        let id = if s.node(at).sort() == Sort::Object { self.past_links(id) } else { id };
        let shape = &self.shapes.list[id];
        let start = self.out.items.len();
        let fits = match (&shape.kind, s.node(at).sort()) {
            (Kind::Link(inner), _) => self.any_value(s, at, *inner),
            (Kind::Nullable(inner), _) => coerce::fit_nullable(self, s, at, *inner),
            (Kind::Object(object), Sort::Object) => {
                self.deeper(s, at, |fitter| objects::fit_object(fitter, s, at, id, object, None))
            }
            (Kind::List(list), Sort::List) => self.deeper(s, at, |fitter| lists::fit_list(fitter, s, at, id, list)),
            (_, Sort::Call) => self.deeper(s, at, |fitter| calls::fit_call(fitter, s, Some(at + 1), at + 2, id)),
            (Kind::Union(union), _) => unions::fit_union(self, s, at, id, union),
            _ => coerce::coerce(self, s, at, id),
        };
        fits && (shape.checks.is_empty() || self.validate(s, at, shape, start))
    }

    /// The shape behind the links and options that mean nothing for an object.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn past_links(&self, mut id: ShapeId) -> ShapeId {
        while let Shape { kind: Kind::Link(inner) | Kind::Nullable(inner), checks, .. } = &self.shapes.list[id]
            && checks.is_empty()
        {
            id = *inner;
        }
        id
    }

    /// Runs `inner` one level down, unless that is past a limit.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn deeper(&mut self, s: &Source<'_>, at: usize, inner: impl FnOnce(&mut Self) -> bool) -> bool {
        if self.depth > self.setting.rules.max_depth.min(DEEPEST_TYPED) + 4 || !self.setting.budget.spend(4) {
            return self.too_deep(s, at);
        }
        self.depth += 1;
        let fits = inner(self);
        self.depth -= 1;
        fits
    }

    #[cold]
    pub(super) fn too_deep(&mut self, s: &Source<'_>, at: usize) -> bool {
        self.fault(ErrorKind::Limit, s, at, || "less nesting".to_owned())
    }

    #[inline(never)]
    pub(super) fn validate(&mut self, s: &Source<'_>, at: usize, shape: &Shape, start: usize) -> bool {
        let mut fits = true;
        for check in if self.checks_constraints() { &shape.checks[..] } else { &[] } {
            if matches!(check, CheckUse::Quoted) && !quoted::check_quote(self, s, at, shape, start) {
                return false;
            }
            let Some(mut fault) = checks::fault_of(self.setting.schema, self.view(), check, start) else { continue };
            if let CheckUse::Validator(ValidatorUse { suspect: Some(suspect), .. }) = check {
                let Fault { expected, failure, .. } = fault;
                self.out.keep_doubt(Doubt { map: start, suspect: suspect.clone(), expected, failure });
                continue;
            }
            if fault.steps.is_empty() {
                fault.span = s.quoted_span(at);
                fault.found = s.found(at);
            }
            // A validator that could not do its work must be heard, even on trial.
            if self.faults.is_on_trial() && fault.failure.is_some() {
                self.faults.push(fault.clone());
            }
            fits = self.fault_at(fault.kind, || fault.clone());
        }
        fits
    }

    pub(super) fn view(&self) -> View<'_> {
        View { fitted: &self.out, reply: self.setting.reply }
    }

    /// The value at `at` in `out` as text that is equal for equal values.
    #[inline(never)]
    pub(super) fn canonical(&self, at: usize) -> String {
        self.setting.budget.spend(self.out.size(at));
        self.view().canonical(at)
    }

    pub(super) fn checks_constraints(&self) -> bool {
        self.mode == Mode::Whole
    }

    /// Logs a fault, and gives false for the caller to return.
    #[inline]
    pub(super) fn fault_at(&mut self, kind: ErrorKind, mut word: impl FnMut() -> Fault) -> bool {
        self.faults.add(kind, &mut word)
    }

    /// Logs that the node at `at` is not what was `expected`.
    #[inline]
    pub(super) fn fault(&mut self, kind: ErrorKind, s: &Source<'_>, at: usize, expected: impl Fn() -> String) -> bool {
        self.fault_of_node(kind, s, at, &expected)
    }

    #[cold]
    fn fault_of_node(&mut self, kind: ErrorKind, s: &Source<'_>, at: usize, expected: &dyn Fn() -> String) -> bool {
        self.fault_at(kind, || Fault::new(kind, s.quoted_span(at), expected(), s.found(at)))
    }

    #[inline(never)]
    pub(super) fn mismatch(&mut self, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
        let shapes = self.shapes;
        self.fault(ErrorKind::Invalid, s, at, || wording::expected(shapes, id))
    }

    #[inline]
    pub(super) fn allows(&self, kind: RepairKind) -> bool {
        self.setting.allowed.has(kind)
    }

    /// Whether the reader had to mend a bracket of this sort, so that a value may stand one level off.
    pub(super) fn has_mended(&self, s: &Source<'_>, signs: [char; 2]) -> bool {
        let can_look = || self.setting.budget.spend(self.repairs.notes.list.len() / 8);
        self.repairs.has_brackets() && (!can_look() || self.repairs.has_bracket(signs, s.text))
    }

    /// Notes a repair of the node at `at`, or records the fault of needing it.
    #[inline]
    pub(super) fn repair(&mut self, kind: RepairKind, s: &Source<'_>, at: usize) -> bool {
        self.repair_at(kind, s.span(s.node(at)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn repair_at(&mut self, kind: RepairKind, span: Span) -> bool {
        if !self.allows(kind) {
            return self.refuse(Note { kind, span });
        }
        self.repairs.add(kind, span);
        true
    }

    #[cold]
    fn refuse(&mut self, note: Note) -> bool {
        self.fault_at(Fault::kind_of_refusing(note.kind), || Fault::refusing(note))
    }

    pub(super) fn before(&self) -> Before {
        Before {
            items: self.out.items.len(),
            rewritten: self.out.rewritten.len(),
            notes: self.repairs.notes.mark(),
            cost: self.repairs.cost,
        }
    }

    #[inline(never)]
    pub(super) fn rewind(&mut self, before: Before) {
        self.out.truncate(before.items, before.rewritten);
        self.repairs.notes.rewind(before.notes);
        self.repairs.cost = before.cost;
    }

    /// Tries a reading. If it does not fit, nothing is left of it but the kind of its fault.
    #[inline]
    pub(super) fn trial(&mut self, mut reading: impl FnMut(&mut Self) -> bool) -> Result<(), ErrorKind> {
        self.run_trial(&mut reading)
    }

    fn run_trial(&mut self, reading: &mut dyn FnMut(&mut Self) -> bool) -> Result<(), ErrorKind> {
        let before = self.before();
        let outer = self.faults.start_trial();
        let fits = self.setting.budget.spend(4) && reading(self);
        let kind = self.faults.end_trial(outer);
        if fits {
            return Ok(());
        }
        self.rewind(before);
        Err(kind)
    }

    /// The canonical text of what a reading would give. Nothing is left of it.
    pub(super) fn preview(&mut self, reading: impl FnMut(&mut Self) -> bool) -> Result<String, ErrorKind> {
        let before = self.before();
        self.trial(reading)?;
        let value = self.canonical(before.items);
        self.rewind(before);
        Ok(value)
    }
}
