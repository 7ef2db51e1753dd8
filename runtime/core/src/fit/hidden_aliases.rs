//! A type that has only `JsonSchema` does not tell its serde aliases, nor the fields that schemars skips.
//!
//! So the fitter keeps the object's unknown members, and serde is asked about them: given a key twice, it names the
//! field that the key stands for. An alias is then held to that field's constraints, and a skipped field stays unset.

use std::cell::Cell;
use std::collections::HashMap;

use serde::de::Error as _;

use super::deserialize::{Extra, FittedNode, Within};
use super::misfit::Misfit;
use super::{Fitted, Fitter, Mode, Source, View, any, misplaced_keys};
use crate::RepairKind;
use crate::schema::shape::{Field, Object};
use crate::sorting::sort_by_key;

/// A member that the schema does not know, and serde may.
#[derive(Clone, Debug)]
pub(super) struct UnknownMember {
    /// The position of its object in the fitted value.
    pub map: usize,
    /// The address of its object's shape. Under one shape a key means the same each time.
    shape: usize,
    key: String,
    /// As it is written.
    value: Fitted,
    /// The absent fields, each with whether it takes the value as it is written.
    absent: Vec<(String, bool)>,
    /// Unless it is an alias, it was meant for a field that is absent.
    is_misplaced: bool,
    /// The object is a map too, so the member is in the fitted value already.
    is_kept: bool,
}

/// Keeps the unknown members of the object at `at`, which stands at `map` in `out`.
#[inline(never)]
pub(super) fn keep_unknown_members<'a>(
    fitter: &mut Fitter<'a>,
    s: &Source<'_>,
    at: usize,
    object: &'a Object,
    map: usize,
) {
    if fitter.mode != Mode::Whole {
        return;
    }
    let is_absent = |field: &&Field| fitter.view().member(map, &field.name).is_none();
    let absent: Vec<&Field> = object.fields.iter().filter(is_absent).collect();
    let is_emptied = absent.len() == object.fields.len();
    let may_be_misplaced = !object.is_map() && !fitter.allows(RepairKind::StrayKey);
    let mut members = Vec::new();
    for (key, at) in s.members(at).filter(|(key, _)| !object.knows(key)) {
        let Some(value) = as_written(fitter, s, at) else { continue };
        let names_absent = absent.iter().any(|field| misplaced_keys::meant_for_absent(fitter, s, at, field).is_some());
        members.push(UnknownMember {
            map,
            shape: std::ptr::from_ref(object).addr(),
            key: key.into_owned(),
            value,
            absent: absent.iter().map(|field| (field.name.clone(), takes_as_written(fitter, s, at, field))).collect(),
            is_misplaced: may_be_misplaced && (is_emptied || names_absent),
            is_kept: object.is_map(),
        });
    }
    fitter.out.keep_unknown_members(members);
}

fn as_written(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize) -> Option<Fitted> {
    let before = fitter.before();
    let outer = std::mem::take(&mut fitter.out);
    let is_read = fitter.trial(|fitter| any::fit_any(fitter, s, at)).is_ok();
    let value = std::mem::replace(&mut fitter.out, outer);
    fitter.rewind(before);
    is_read.then_some(value)
}

fn takes_as_written(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, field: &Field) -> bool {
    let before = fitter.before();
    let fits = fitter.trial(|fitter| fitter.value(s, at, field.shape)).is_ok();
    let is_as_written = fitter.repairs.cost == before.cost;
    fitter.rewind(before);
    fits && is_as_written
}

/// The object at `node` as JSON, with the members that may be aliases.
pub fn with_unknown_members(node: FittedNode<'_>) -> Result<serde_json::Value, Misfit> {
    let members = node.within.view.fitted.unknown_members_within(node.at);
    let mut extras: Vec<Extra<'_>> = members.iter().map(UnknownMember::as_extra).collect();
    sort_by_key(&mut extras, |extra| extra.map);
    serde::Deserialize::deserialize(Within { extras: &extras, ..*node.within }.node(node.at))
}

thread_local! {
    /// The first field that serde found twice. The error itself does not get out of an untagged enum.
    static DOUBLED_FIELD: Cell<Option<&'static str>> = const { Cell::new(None) };
}

pub(super) fn note_doubled_field(field: &'static str) {
    DOUBLED_FIELD.set(DOUBLED_FIELD.get().or(Some(field)));
}

/// Deserializes a value and throws it away.
pub(super) type Attempt<'r> = &'r dyn Fn(FittedNode<'_>) -> Result<(), Misfit>;

/// Asks serde which unknown members it knows.
struct Inquiry<'a> {
    node: FittedNode<'a>,
    attempt: Attempt<'a>,
    /// What serde says with no unknown member given.
    usual_error: Option<String>,
    /// The field that a key stands for, by its shape.
    fields: HashMap<(usize, &'a str), &'static str>,
}

impl UnknownMember {
    fn as_extra(&self) -> Extra<'_> {
        Extra { map: self.map, key: &self.key, value: &self.value }
    }

    /// Whether serde is to be given this member, which it reads as `field`.
    fn is_passed_on(&self, field: &str, view: View<'_>) -> Result<bool, Misfit> {
        let key = &self.key;
        let why = match self.absent.iter().find(|(name, _)| name == field) {
            Some((_, true)) => return Ok(!self.is_kept),
            Some((_, false)) => format!("write `{key}` as `{field}`, within that field's limits"),
            None if view.member(self.map, field).is_some() && key != field => format!("`{key}` is `{field}` again"),
            // The schema skips this field, so it is not the model's to set.
            None if self.is_kept => format!("no key `{key}`"),
            None => return Ok(false),
        };
        Err(Misfit::custom(why).at(self.map))
    }
}

impl<'a> Inquiry<'a> {
    /// Gives serde each of `members` twice. Where it objects, each half of them is tried by itself.
    fn ask(&mut self, members: &[&'a UnknownMember]) -> Result<(), Misfit> {
        let copies = |member: &&'a UnknownMember| vec![member.as_extra(); if member.is_kept { 1 } else { 2 }];
        let mut extras: Vec<Extra<'_>> = members.iter().flat_map(copies).collect();
        sort_by_key(&mut extras, |extra| extra.map);
        DOUBLED_FIELD.set(None);
        let within = Within { extras: &extras, ..*self.node.within };
        let error = (self.attempt)(within.node(self.node.at)).err();
        let new_error = error.filter(|error| Some(error.to_string()) != self.usual_error);
        match (members, DOUBLED_FIELD.take(), new_error) {
            (_, None, None) | ([], ..) => {}
            ([member], Some(field), _) => drop(self.fields.insert((member.shape, &member.key), field)),
            // serde knows the key, and does not take its value.
            ([_], None, Some(error)) => return Err(error),
            _ => {
                let (first, second) = members.split_at(members.len() / 2);
                self.ask(first)?;
                self.ask(second)?;
            }
        }
        Ok(())
    }
}

/// The unknown members within `node` that are aliases of absent fields, in the order of their objects.
#[cold]
pub(super) fn aliased<'a>(node: FittedNode<'a>, attempt: Attempt<'a>) -> Result<Vec<Extra<'a>>, Misfit> {
    let view = node.within.view;
    let members = view.fitted.unknown_members_within(node.at);
    let mut seen = HashMap::new();
    let is_first = |member: &&'a UnknownMember| seen.insert((member.shape, member.key.as_str()), ()).is_none();
    let distinct: Vec<&UnknownMember> = members.iter().filter(is_first).collect();
    let usual_error = attempt(node).err().map(|error| error.to_string());
    let mut inquiry = Inquiry { node, attempt, usual_error, fields: HashMap::new() };
    inquiry.ask(&distinct)?;

    // The validator of a flattened type does not see the aliases of its neighbours.
    let sees_all = node.within.hidden.1.is_empty();
    let mut extras = Vec::new();
    for member in members {
        match inquiry.fields.get(&(member.shape, member.key.as_str())) {
            Some(field) if member.is_passed_on(field, view)? => extras.push(member.as_extra()),
            None if member.is_misplaced && sees_all => {
                return Err(Misfit::custom(format_args!("unknown field `{}`", member.key)).at(member.map));
            }
            _ => {}
        }
    }
    sort_by_key(&mut extras, |extra| extra.map);
    Ok(extras)
}
