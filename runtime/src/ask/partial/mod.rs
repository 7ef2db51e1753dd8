//! Tells a corrected answer from a part of one.
//!
//! Told of a mistake in item 137 of 200, a model may send that item alone, which fits the type too. So a reply is held
//! against the refused one before it: what nobody objected to must still be there.

mod blame;
mod compare;
mod cuts;
mod ditto;
mod leaves;
mod likeness;
mod lists;
mod loose;
mod mentions;

use std::collections::HashSet;

use blame::{Blame, Grounds, Spot};
use compare::{Comparison, Loss};
use mentions::Mentions;
use serde_json::Value;

use super::place::Place;
use crate::parser::Checked;
use crate::report::{Fault, Span};
use crate::schema::shape::Kind;
use crate::schema::spelling::fold;
use crate::{Error, ErrorKind, Grade, Parsed, Parser, Schema};

/// A reply that breaks off within this many bytes and scalars has not begun, and the next may be quite another.
const LONGEST_FALSE_START: usize = 24;
const MOST_SCALARS_OF_FALSE_START: usize = 3;

/// What a refused reply held, and what was wrong with it.
pub(super) struct Held {
    /// `None` if it cannot be read.
    value: Option<Value>,
    blame: Blame,
    grounds: Grounds,
}

/// What a comparison needs to know of the type.
struct Outline {
    /// The folded names of all fields, and of those that may be absent.
    fields: HashSet<String>,
    optional: HashSet<String>,
}

impl Outline {
    fn of(schema: &Schema) -> Outline {
        let mut outline = Outline { fields: HashSet::new(), optional: HashSet::new() };
        for shape in &schema.shapes().list {
            if let Kind::Object(object) = &shape.kind {
                outline.fields.extend(object.fields.iter().map(|field| fold(&field.name)));
                outline.optional.extend(object.fields.iter().filter(|it| !it.required).map(|it| fold(&it.name)));
            }
        }
        outline
    }

    /// `held` without what stands around the answer, such as `{"answer": …}` or a tool call: a key that the type lacks,
    /// with most of the reply under it.
    fn unwrapped<'v>(&self, held: &'v Value, answer: &Value) -> &'v Value {
        let Value::Object(members) = held else { return held };
        let is_own = |key: &String| self.fields.contains(&fold(key)) || answer.get(key).is_some();
        let weight = leaves::of(held).len();
        let is_most = |inner: &Value| (inner.is_array() || inner.is_object()) && 2 * leaves::of(inner).len() > weight;
        let envelope = members.iter().find(|(key, inner)| !is_own(key) && is_most(inner));
        // Beside two keys of the answer it is a stray member. A call's `name` may be one by chance.
        let is_around = members.keys().filter(|key| is_own(key)).count() < 2;
        envelope.filter(|_| is_around).map_or(held, |(_, inner)| self.unwrapped(inner, answer))
    }
}

fn value_of(checked: &Checked) -> Option<Value> {
    serde_json::from_str(&checked.view().json(0)).ok()
}

impl Held {
    /// `checked` is there if the reply fitted, and a validator refused it. `None` if it held no answer.
    pub fn new(parser: &Parser, schema: &Schema, text: &str, checked: Option<&Checked>, error: &Error) -> Option<Held> {
        if matches!(error.kind(), ErrorKind::NoAnswer | ErrorKind::Limit) {
            return None;
        }
        let read = if checked.is_none() { loose::read(parser, schema, text) } else { None };
        let blame = Blame::of(error, read.as_ref().map_or(&[], Parsed::repairs));
        let json = checked.map(|checked| checked.view().json(0)).or(read.map(Parsed::into_value));
        let value: Option<Value> = json.as_ref().and_then(|json| serde_json::from_str(json).ok());
        let is_cut = error.kind() == ErrorKind::Truncated;
        let has_begun = || text.len() > LONGEST_FALSE_START || leaves::count(&value) > MOST_SCALARS_OF_FALSE_START;
        let is_cut_midway = is_cut && has_begun();
        // A `Value` has lost the order of its keys, so the text is read again.
        let last_scalar = || leaves::last(&serde_json::from_str(json.as_ref()?).ok()?);
        Some(Held {
            value,
            blame,
            grounds: Grounds {
                mentions: Mentions::of(error),
                unlisted: error.omitted_problems(),
                is_cut,
                is_cut_midway,
                last_before_cut: if is_cut_midway { last_scalar() } else { None },
                is_before_tools: false,
                is_of_validator: checked.is_some(),
                has_quotes: schema.has_quotes(),
            },
        })
    }

    /// Notes that the model has called tools since, and may have learnt better.
    pub fn note_tool_calls(&mut self) {
        self.grounds.is_before_tools = true;
    }

    /// Whether this has lost nothing of `earlier`, and so takes its place. A part with a mistake in it does not.
    pub fn replaces(&self, earlier: &Held, schema: &Schema) -> bool {
        let weight = |held: &Held| leaves::count(&held.value);
        let is_unmeasured = earlier.value.is_none() && self.value.is_some();
        let has_lost = |value: &Value| {
            let outline = Outline::of(schema);
            earlier.loss(schema, &outline, outline.unwrapped(value, &Value::Null), 0).is_some()
        };
        !is_unmeasured && 2 * weight(self) >= weight(earlier) && !self.value.as_ref().is_some_and(has_lost)
    }

    /// What `new` lacks of this. The parser has taken `dropped` values out of it.
    fn loss(&self, schema: &Schema, outline: &Outline, new: &Value, dropped: usize) -> Option<Loss> {
        let Some(held) = &self.value else { return compare::loss_by_places(new, &self.blame) };
        let comparison = Comparison { outline, grounds: &self.grounds, dropped, misses_any: false };
        let root = Spot { blame: &self.blame, place: Place::root(schema.shapes()), is_suspect: self.blame.is_own };
        let held = outline.unwrapped(held, new);
        comparison.loss(held, new, &root).or_else(|| ditto::find(held, new, &root, &self.grounds))
    }

    /// Refuses `answer` if it gives only a part of what this held.
    pub fn check(&self, schema: &Schema, answer: &Checked) -> Result<(), Error> {
        let Some(new) = value_of(answer) else { return Ok(()) };
        let dropped = answer.repairs().iter().filter(|repair| repair.grade() == Grade::Lossy).count();
        let loss = self.loss(schema, &Outline::of(schema), &new, dropped);
        let Some(Loss { steps, expected, found }) = loss else { return Ok(()) };
        let reply = answer.view().reply;
        let fault = Fault { steps, ..Fault::new(ErrorKind::Invalid, Span::new(0, reply.len()), expected, found) };
        Err(Error::new(fault.into(), reply))
    }
}
