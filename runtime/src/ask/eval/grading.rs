//! Says of each value in an answer whether it is right.
//!
//! The order of a list does not count, but a value is right only in its own row: `Ana 99, Bo 10` has two wrong values
//! where Ana paid 10 and Bo 99.

use serde_json::Value;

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

pub(super) fn grade<'v>(equality: Equality, got: &'v Value, expected: &Value) -> Grades<'v> {
    let mut grades = Grades::default();
    grades.compare(equality, got, expected, "", "");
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
        Value::Object(members) => members.iter().map(|(key, member)| (key.clone(), with_numbers(member))).collect(),
        _ => value.clone(),
    }
}

impl<'v> Grades<'v> {
    fn compare(&mut self, equality: Equality, got: &'v Value, expected: &Value, field: &str, path: &str) {
        match got {
            Value::Null => {}
            Value::Object(members) => {
                for (key, member) in members {
                    self.compare(equality, member, &expected[key], &under(field, key), &under(path, key));
                }
            }
            Value::Array(items) => {
                let others = expected.as_array().map_or(&[][..], Vec::as_slice);
                let [own, wanted] = [items, others].map(|list| list.iter().map(with_numbers).collect::<Vec<_>>());
                let field = format!("{field}[]");
                for (index, (item, other)) in items.iter().zip(equality.counterparts(&own, &wanted)).enumerate() {
                    let mut path = path.to_owned();
                    push_index(&mut path, index);
                    self.compare(equality, item, other.map_or(&Value::Null, |at| &others[at]), &field, &path);
                }
            }
            value => self.given.push(Graded {
                field: field.to_owned(),
                path: path.to_owned(),
                value,
                is_right: is_same(equality, value, expected),
            }),
        }
    }
}
