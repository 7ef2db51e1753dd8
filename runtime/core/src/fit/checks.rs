//! What a value must pass once it has been fitted: rules and validators. The one-pass path and the tape both ask here.

use super::deserialize::{FittedNode, Within, read_node};
use super::fitted::{Value, View};
use super::misfit::Misfit;
use super::rules::{Breach, judge};
use crate::Schema;
use crate::report::error::{Hop, Objection, hops_of};
use crate::report::{ErrorKind, Fault, Step, excerpt};
use crate::schema::shape::{CheckUse, ValidatorUse};

/// A user's validator, behind the reading of its value.
pub type Check = fn(FittedNode<'_>) -> Result<(), Objection>;

/// Runs a validator on the value, if that can be read.
pub fn check<T>(
    node: FittedNode<'_>,
    read: fn(FittedNode<'_>) -> Result<T, Misfit>,
    validate: fn(&T) -> Result<(), Objection>,
) -> Result<(), Objection> {
    validate(&read_node(node, read).map_err(Misfit::into_objection)?)
}

/// Runs the validator of the field `key` on its default, if the object lacks that field.
pub fn check_default(
    node: FittedNode<'_>,
    key: &str,
    validate: fn() -> Result<(), Objection>,
) -> Result<(), Objection> {
    if node.within.view.member(node.at, key).is_some() {
        return Ok(());
    }
    validate().map_err(|objection| objection.at(key))
}

/// What `check` has against the value at `start`, with a path from there. A quote is not its business.
pub(super) fn fault_of(schema: &Schema, view: View<'_>, check: &CheckUse, start: usize) -> Option<Fault> {
    match check {
        CheckUse::Validator(used) => Some(view.objected(start, objection(schema, view, used, start)?)),
        CheckUse::Rule { unless_key: Some(key), .. } if view.member(start, key).is_some() => None,
        CheckUse::Rule { rule, .. } => {
            judge(&schema.shapes().rules, *rule, view, start).err().map(|breach| view.breached(start, &breach))
        }
        CheckUse::Quoted => None,
    }
}

fn objection(schema: &Schema, view: View<'_>, used: &ValidatorUse, start: usize) -> Option<Objection> {
    let check = schema.checks().get(used.index)?.downcast_ref::<Check>()?;
    if let Some(key) = &used.key {
        let key_position = view.member(start, key)? - 1;
        return check(Within::of(view).node(key_position)).err().map(|objection| objection.at(key));
    }
    let is_hidden = |key: usize| used.hidden.iter().any(|name| name == view.text(key));
    let may_have_aliases = used.suspect.is_some() && !view.fitted.unknown_members_within(start).is_empty();
    let is_absent = used.optional && !may_have_aliases && view.fitted.children(start).step_by(2).all(is_hidden);
    let within = Within { hidden: (start, &used.hidden), ..Within::of(view) };
    if is_absent { None } else { check(within.node(start)).err() }
}

impl View<'_> {
    fn breached(self, start: usize, breach: &Breach<'_>) -> Fault {
        let mut fault = self.fault(start, breach.at, breach.kind(), breach.expected());
        if let Some(key) = breach.missing_key() {
            fault.steps.insert(0, Step::Key(key.to_owned()));
            fault.found = "no such key".to_owned();
        }
        fault
    }

    /// The fault of a validator that was given the value at `start`.
    pub fn objected(self, start: usize, objection: Objection) -> Fault {
        let hops = hops_of(&objection.path).unwrap_or_else(|| vec![Hop::Key(objection.path)]);
        let mut at = Some(start);
        let mut steps = Vec::new();
        for hop in hops {
            let item = |at: usize, index: usize| {
                self.fitted.children(at).nth(index).filter(|_| matches!(self.fitted.items[at].value, Value::List(..)))
            };
            let (inner, step) = match hop {
                Hop::Key(key) => (at.and_then(|at| self.member(at, &key)), Step::Key(key)),
                Hop::Index(index) => (at.and_then(|at| item(at, index)), Step::Index(index)),
                Hop::Each => break,
            };
            at = inner;
            steps.insert(0, step);
        }
        let expected = format!("a value that passes its check ({})", objection.message);
        let found = at.map_or("nothing".to_owned(), |at| excerpt(&self.json(at)));
        let fault = Fault::new(ErrorKind::Invalid, self.span(at.unwrap_or(start)), expected, found);
        Fault { steps, failure: objection.failure, ..fault }
    }
}
