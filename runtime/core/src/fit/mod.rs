//! A tape against a shape: keys, coercions, untyped text, unions and constraints.

mod any;
mod arms;
mod calls;
mod checks;
mod coerce;
mod dates;
mod deserialize;
mod echo;
mod embedded;
mod fitted;
mod growing;
mod hidden_aliases;
mod lists;
mod meant;
mod numbers;
pub mod numerals;
mod objects;
mod paths;
mod quoted;
mod root;
mod rules;
mod scalars;
mod straight;
mod unions;
pub mod units;

use std::borrow::Cow;
use std::collections::BTreeMap;

pub use calls::{call_parts, calls_in};
pub use deserialize::{Check, Misfit, Node, check, check_default};
pub use deserialize::{Within, read_node};
pub use echo::is_echo;
pub use fitted::{Fitted, Home, Value, View};
pub use quoted::Quoting;
pub use quoted::quote::Quote;
pub use quoted::source::SourceText;
pub use straight::straight;

use crate::Schema;
use crate::report::{
    Budget, ErrorKind, Fault, Faults, Grade, Kinds, Mark, Note, Notes, RepairKind, Span, Step, excerpt,
};
use crate::schema::shape::{CheckUse, Field, Kind, Object, Shape, ShapeId, Shapes};
use crate::schema::wording;
use crate::syntax::{self, Flags, Rules, Sort, Tape};

/// Fitting and serde recurse, so a typed value has this bound whatever the caller's depth limit is.
///
/// Its frames are kept small, so that the default depth fits in a stack of 256 KB: the rare ways are never inlined, and
/// the common ones only when optimizing, since in a debug build each copy would add to the frame.
pub const DEEPEST_TYPED: usize = 256;

/// A tape with its text.
#[derive(Clone, Copy)]
pub struct Source<'s> {
    pub tape: &'s Tape,
    pub text: &'s str,
    /// Set if the text is not the reply but the value of the string that stands here in it.
    pub origin: Option<Span>,
}

impl<'s> Source<'s> {
    pub fn new(tape: &'s Tape, text: &'s str) -> Source<'s> {
        Source { tape, text, origin: None }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn node(&self, at: usize) -> syntax::Node {
        self.tape.nodes[at]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn span(&self, node: syntax::Node) -> Span {
        self.origin.unwrap_or(node.span())
    }

    #[inline]
    pub fn text(&self, at: usize) -> Cow<'s, str> {
        self.tape.text(self.node(at), self.text)
    }

    /// The keys of the object at `at` with the positions of their values, and none for anything else.
    #[inline]
    pub fn members(&self, at: usize) -> impl Iterator<Item = (Cow<'s, str>, usize)> + Clone + use<'s> {
        self.tape.members(at, self.text)
    }

    pub fn member(&self, at: usize, key: &str) -> Option<usize> {
        self.members(at).find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// The item of a list of one.
    pub fn only_item(&self, at: usize) -> Option<usize> {
        let node = self.node(at);
        (node.sort() == Sort::List && node.size() > 1 && self.node(at + 1).size() + 1 == node.size()).then_some(at + 1)
    }

    /// The span of the node at `at`, with its quotes if it has any.
    fn quoted_span(&self, at: usize) -> Span {
        let span = self.span(self.node(at));
        let is_quoted = self.node(at).sort() == Sort::Str
            && self.origin.is_none()
            && self.text.as_bytes().get(span.end as usize).is_some_and(|byte| b"\"'".contains(byte));
        if is_quoted { Span { start: span.start.saturating_sub(1), end: span.end + 1 } } else { span }
    }

    /// A node as the words after "found" in an error.
    fn found(&self, at: usize) -> String {
        match self.node(at).sort() {
            Sort::Object => "an object".to_owned(),
            Sort::Call => "a tool call".to_owned(),
            Sort::List => format!("a list of {}", self.tape.children(at).count()),
            Sort::Null => "null".to_owned(),
            Sort::Str => wording::quoted(&excerpt(&self.text(at))),
            _ if self.text(at).trim().is_empty() => "nothing".to_owned(),
            _ => excerpt(self.text(at).trim()),
        }
    }
}

/// What a reading costs. The fields are in the order of their weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    pub lossy: u32,
    pub dropped: u32,
    pub coerced: u32,
}

/// How closely a value is held to its shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Whole,
    /// A view of an answer that is still being written: what is missing or does not fit is left out.
    Partial,
    /// As serde reads: it knows no constraint and runs no validator.
    Serde,
}

/// What a fitter needs besides the tape.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub schema: &'a Schema,
    pub reply: &'a str,
    pub rules: Rules<'a>,
    pub allowed: Kinds,
    pub budget: &'a Budget,
    pub asked: Asked,
    pub quoting: Option<Quoting<'a>>,
}

/// How a provider's dialect made the model write the value. Undoing that is no repair.
#[derive(Clone, Copy, Debug, Default)]
pub struct Asked {
    /// The answer stands in an object, under [`Asked::WRAPPER`].
    pub wrapped: bool,
    /// Each map is a list of `key` and `value` pairs.
    pub pairs: bool,
    /// An absent field is null.
    pub nulls: bool,
    /// The text is a call's arguments, so an unknown key is an error.
    pub arguments: bool,
}

impl Asked {
    pub const WRAPPER: &str = "answer";
}

pub struct Fitter<'a> {
    pub out: Fitted,
    pub notes: Notes,
    pub faults: Faults,
    pub cost: Cost,
    pub mode: Mode,
    setting: Setting<'a>,
    shapes: &'a Shapes,
    /// A reading is on trial: it stops at its first fault and only `doubt` is kept of that.
    quiet: bool,
    doubt: Option<ErrorKind>,
    depth: usize,
    /// What is being fitted stands in a call's arguments, where no key may be dropped.
    in_arguments: bool,
    /// The nearest field, whose name may hold a unit.
    field: Option<&'a Field>,
    /// For each field of each open object, the position of its value in `out`, or 0.
    seen: Vec<u32>,
    /// The arm, or the lack of one, that a union was found to have for the container that starts at a place.
    arms: BTreeMap<(u32, ShapeId), Option<arms::Choice<'a>>>,
    /// The object that starts here fits these further arms of its `anyOf`, and keeps their fields too.
    companions: (u32, Vec<&'a Object>),
    /// Set when a value fails for not being in the source.
    unquoted: Option<quoted::Unquoted>,
    has_decimal_commas: Option<bool>,
    /// The values that are being read as a list of one, by their start, each with the shape of that list.
    wrapping: Vec<(u32, ShapeId)>,
}

/// A state of the fitter to go back to.
#[derive(Clone, Copy)]
struct Before {
    items: usize,
    rewritten: usize,
    notes: Mark,
    cost: Cost,
}

impl<'a> Fitter<'a> {
    /// A fitter with room for a tape of `nodes`, which has `notes` already.
    #[inline]
    pub fn new(setting: Setting<'a>, nodes: usize, notes: Notes) -> Fitter<'a> {
        Fitter {
            out: Fitted::with_capacity(nodes + 2),
            notes,
            faults: Faults::default(),
            cost: Cost::default(),
            mode: Mode::Whole,
            setting,
            shapes: setting.schema.shapes(),
            quiet: false,
            doubt: None,
            depth: 0,
            in_arguments: setting.asked.arguments,
            field: None,
            seen: Vec::new(),
            arms: BTreeMap::new(),
            companions: (0, Vec::new()),
            unquoted: None,
            has_decimal_commas: None,
            wrapping: Vec::new(),
        }
    }

    /// Fits the node at `at` to the shape `id`, and adds its value to `out`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn value(&mut self, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
        let (shape, node) = (&self.shapes.list[id], s.node(at));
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
        let (shape, start) = (&self.shapes.list[id], self.out.items.len());
        let fits = match (&shape.kind, s.node(at).sort()) {
            (Kind::Link(inner), _) => self.any_value(s, at, *inner),
            (Kind::Nullable(inner), _) => self.nullable(s, at, *inner),
            (Kind::Object(object), Sort::Object) => self.deeper(s, at, |fitter| fitter.object(s, at, id, object, None)),
            (Kind::List(list), Sort::List) => self.deeper(s, at, |fitter| fitter.list(s, at, id, list)),
            (_, Sort::Call) => self.deeper(s, at, |fitter| fitter.call(s, Some(at + 1), at + 2, id)),
            (Kind::Union(union), _) => self.union(s, at, id, union),
            _ => self.coerce(s, at, id),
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
    fn deeper(&mut self, s: &Source<'_>, at: usize, inner: impl FnOnce(&mut Self) -> bool) -> bool {
        if self.depth > self.setting.rules.max_depth.min(DEEPEST_TYPED) + 4 || !self.setting.budget.spend(4) {
            return self.too_deep(s, at);
        }
        self.depth += 1;
        let fits = inner(self);
        self.depth -= 1;
        fits
    }

    #[cold]
    fn too_deep(&mut self, s: &Source<'_>, at: usize) -> bool {
        self.fault(ErrorKind::Limit, s, at, || "less nesting".to_owned())
    }

    #[inline(never)]
    fn validate(&mut self, s: &Source<'_>, at: usize, shape: &Shape, start: usize) -> bool {
        let mut fits = true;
        for check in if self.checks_constraints() { &shape.checks[..] } else { &[] } {
            if matches!(check, CheckUse::Quoted) && !self.quote(s, at, shape, start) {
                return false;
            }
            let Some(mut fault) = checks::fault_of(self.setting.schema, self.view(), check, start) else { continue };
            if fault.steps.is_empty() {
                (fault.span, fault.found) = (s.quoted_span(at), s.found(at));
            }
            // A validator that could not do its work must be heard, even on trial.
            if self.quiet && fault.failure.is_some() {
                self.faults.push(fault.clone());
            }
            fits = self.fault_at(fault.kind, || fault);
        }
        fits
    }

    fn view(&self) -> View<'_> {
        View { fitted: &self.out, reply: self.setting.reply }
    }

    /// The value at `at` in `out` as text that is equal for equal values.
    #[inline(never)]
    fn canonical(&self, at: usize) -> String {
        self.setting.budget.spend(self.out.size(at));
        self.view().canonical(at)
    }

    fn checks_constraints(&self) -> bool {
        self.mode == Mode::Whole
    }

    /// Records a fault, and gives false for the caller to return.
    #[cold]
    #[inline(never)]
    fn fault_at(&mut self, kind: ErrorKind, word: impl FnOnce() -> Fault) -> bool {
        if self.quiet {
            return self.doubts(kind);
        }
        self.faults.add(kind, word);
        false
    }

    /// Keeps the kind of a fault on trial, and gives false for the caller to return.
    fn doubts(&mut self, kind: ErrorKind) -> bool {
        if self.doubt.is_none_or(|old| kind.precedes(old)) {
            self.doubt = Some(kind);
        }
        false
    }

    fn fault(&mut self, kind: ErrorKind, s: &Source<'_>, at: usize, expected: impl FnOnce() -> String) -> bool {
        self.fault_at(kind, || Fault::new(kind, s.quoted_span(at), expected(), s.found(at)))
    }

    #[inline(never)]
    fn mismatch(&mut self, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
        let shapes = self.shapes;
        self.fault(ErrorKind::Invalid, s, at, || wording::expected(shapes, id))
    }

    /// Puts the faults that were recorded since there were `listed` under `step`.
    #[cold]
    #[inline(never)]
    fn under(&mut self, listed: usize, step: impl Fn() -> Step) {
        self.faults.list.iter_mut().skip(listed).for_each(|fault| fault.steps.push(step()));
    }

    #[inline]
    fn allows(&self, kind: RepairKind) -> bool {
        self.setting.allowed.has(kind)
    }

    /// Whether the reader had to mend a bracket of this sort, so that a value may stand one level off.
    fn has_mended(&self, s: &Source<'_>, signs: [char; 2]) -> bool {
        let is_mended = |note: &Note| match note.kind {
            RepairKind::Bracket => {
                s.text.get(note.span.range()).is_none_or(|written| written.is_empty() || written.contains(signs))
            }
            kind => kind == RepairKind::Closers && signs[0] == '{',
        };
        (self.notes.kinds.has(RepairKind::Bracket) || self.notes.kinds.has(RepairKind::Closers))
            && (!self.setting.budget.spend(self.notes.list.len() / 8) || self.notes.list.iter().any(is_mended))
    }

    /// Notes a repair of the node at `at`, or records the fault of needing it.
    #[inline]
    fn repair(&mut self, kind: RepairKind, s: &Source<'_>, at: usize) -> bool {
        self.repair_at(kind, s.span(s.node(at)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn repair_at(&mut self, kind: RepairKind, span: Span) -> bool {
        if !self.allows(kind) {
            return self.refuse(Note { kind, span });
        }
        self.notes.add(kind, span);
        match kind.grade() {
            _ if kind == RepairKind::UnknownKey => self.cost.dropped += 1,
            Grade::Lossy => self.cost.lossy += 1,
            // A change of structure weighs more than a change of spelling.
            Grade::Coercion
                if matches!(kind, RepairKind::ValueAsList | RepairKind::ListAsValue | RepairKind::Wrapper) =>
            {
                self.cost.coerced += 3
            }
            Grade::Coercion => self.cost.coerced += 1,
            _ => {}
        }
        true
    }

    #[cold]
    fn refuse(&mut self, note: Note) -> bool {
        self.fault_at(Fault::kind_of_refusing(note.kind), || Fault::refusing(note))
    }

    fn before(&self) -> Before {
        Before {
            items: self.out.items.len(),
            rewritten: self.out.rewritten.len(),
            notes: self.notes.mark(),
            cost: self.cost,
        }
    }

    #[inline(never)]
    fn rewind(&mut self, before: Before) {
        self.out.truncate(before.items, before.rewritten);
        self.notes.rewind(before.notes);
        self.cost = before.cost;
    }

    /// Tries a reading. If it does not fit, nothing is left of it but the kind of its fault.
    fn trial(&mut self, reading: impl FnOnce(&mut Self) -> bool) -> Result<(), ErrorKind> {
        let (before, quiet, doubt) = (self.before(), std::mem::replace(&mut self.quiet, true), self.doubt.take());
        let fits = self.setting.budget.spend(4) && reading(self);
        self.quiet = quiet;
        let kind = std::mem::replace(&mut self.doubt, doubt).unwrap_or(ErrorKind::Invalid);
        if fits {
            return Ok(());
        }
        self.rewind(before);
        Err(kind)
    }

    /// The canonical text of what a reading would give. Nothing is left of it.
    fn preview(&mut self, reading: impl FnOnce(&mut Self) -> bool) -> Result<String, ErrorKind> {
        let before = self.before();
        self.trial(reading)?;
        let value = self.canonical(before.items);
        self.rewind(before);
        Ok(value)
    }
}
