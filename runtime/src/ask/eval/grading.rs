//! Says of each value in an answer whether it is right.
//!
//! The order of a list does not count, but a value is right only in its own row: `Ana 99, Bo 10` has two wrong values
//! where Ana paid 10 and Bo 99. In a tuple, it is right only in its own place.

use serde_json::{Map, Value};

use crate::Schema;
use crate::ask::place::Place;
use crate::ask::truth::likeness::Equality;
use crate::report::{push_index, push_key};

/// A string, number or boolean that the model gave.
pub(super) struct Graded<'v> {
    /// Its path without indexes, such as `lines[].sku`.
    pub field: String,
    /// With them.
    pub path: String,
    pub value: &'v Value,
    pub is_right: bool,
}

#[derive(Default)]
pub(super) struct Grades<'v> {
    pub given: Vec<Graded<'v>>,
    /// The field of each value that was expected.
    pub expected: Vec<String>,
}

/// Where a value stands.
struct Site<'s> {
    field: String,
    path: String,
    /// `None` where the type is not known.
    place: Option<Place<'s>>,
}

impl<'s> Site<'s> {
    fn member(&self, key: &str) -> Site<'s> {
        let place = self.place.as_ref().map(|place| place.member(key));
        Site { field: under(&self.field, key), path: under(&self.path, key), place }
    }

    fn item(&self, index: usize) -> Site<'s> {
        let mut path = self.path.clone();
        push_index(&mut path, index);
        Site { field: format!("{}[]", self.field), path, place: self.place.as_ref().map(|place| place.item(index)) }
    }
}

pub(super) fn grade<'v>(equality: Equality, got: &'v Value, expected: &Value, schema: Option<&Schema>) -> Grades<'v> {
    let place = schema.map(|schema| Place::root(schema.shapes()));
    let mut grades = Grades::default();
    grades.compare(equality, got, expected, Site { field: String::new(), path: String::new(), place });
    list_fields(expected, "", &mut grades.expected);
    grades
}

/// A decimal type is written as a string, so one may equal a number.
pub(super) fn is_same(equality: Equality, got: &Value, expected: &Value) -> bool {
    match (got, expected) {
        (Value::String(text), Value::Number(number)) | (Value::Number(number), Value::String(text)) => {
            text.parse().ok() == number.as_f64()
        }
        _ => equality.same(got, expected),
    }
}

fn under(field: &str, key: &str) -> String {
    let mut field = field.to_owned();
    push_key(&mut field, key);
    field
}

fn list_fields(value: &Value, field: &str, found: &mut Vec<String>) {
    match value {
        Value::Null => {}
        Value::Array(items) => items.iter().for_each(|item| list_fields(item, &format!("{field}[]"), found)),
        Value::Object(members) => {
            members.iter().for_each(|(key, member)| list_fields(member, &under(field, key), found))
        }
        _ => found.push(field.to_owned()),
    }
}

/// `value` with each string that is a number as that number, so that rows can be paired by their decimals too.
fn with_numbers(value: &Value) -> Value {
    match value {
        Value::String(text) => text.parse().map_or_else(|_| value.clone(), Value::Number),
        Value::Array(items) => items.iter().map(with_numbers).collect(),
        Value::Object(members) => {
            let mut object = Map::new();
            object.extend(members.iter().map(|(key, member)| (key.clone(), with_numbers(member))));
            Value::Object(object)
        }
        _ => value.clone(),
    }
}

/// For each of `items`, the place of the one among `others` that it is held against.
fn counterparts(equality: Equality, items: &[Value], others: &[Value], site: &Site<'_>) -> Vec<Option<usize>> {
    if site.place.as_ref().is_some_and(Place::is_tuple) {
        return (0..items.len()).map(|at| (at < others.len()).then_some(at)).collect();
    }
    let [own, wanted] = [items, others].map(|list| list.iter().map(with_numbers).collect::<Vec<_>>());
    equality.counterparts(&own, &wanted)
}

impl<'v> Grades<'v> {
    fn compare(&mut self, equality: Equality, got: &'v Value, expected: &Value, site: Site<'_>) {
        match got {
            Value::Null => {}
            Value::Object(members) => {
                for (key, member) in members {
                    self.compare(equality, member, &expected[key], site.member(key));
                }
            }
            Value::Array(items) => {
                let others = expected.as_array().map_or(&[][..], Vec::as_slice);
                for (index, other) in counterparts(equality, items, others, &site).into_iter().enumerate() {
                    let other = other.map_or(&Value::Null, |at| &others[at]);
                    self.compare(equality, &items[index], other, site.item(index));
                }
            }
            value => {
                let is_right = is_same(equality, value, expected);
                self.given.push(Graded { field: site.field, path: site.path, value, is_right });
            }
        }
    }
}
