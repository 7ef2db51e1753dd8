//! Runs schemars for a Rust type, and gets back what its output cannot hold: field order and validators.

use std::any::Any;
use std::cell::RefCell;

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::doc::Doc;
use super::keywords::{holds_names, holds_schemas, private};
use super::map_keys::with_key_schemas;
use crate::sorting::sort_by_key;

/// A validator. Its type is known to the module that runs it.
pub type KeptCheck = Box<dyn Any + Send + Sync>;

thread_local! {
    /// The validators met so far, while a schema is being made for us and not for someone else's use of schemars.
    static CHECKS: RefCell<Option<Vec<KeptCheck>>> = const { RefCell::new(None) };
}

/// Whether private keys are wanted in the schema that is being made.
pub fn is_ours() -> bool {
    CHECKS.with_borrow(Option::is_some)
}

/// Keeps a validator for the schema that is being made, and gives the number by which to name it.
pub fn keep_check(check: KeptCheck) -> Option<usize> {
    CHECKS.with_borrow_mut(|checks| {
        checks.as_mut().map(|checks| {
            checks.push(check);
            checks.len() - 1
        })
    })
}

pub(super) fn generate(make: &dyn Fn(&mut SchemaGenerator) -> schemars::Schema) -> (Doc, Vec<KeptCheck>) {
    let outer = CHECKS.replace(Some(Vec::new()));
    let schema = with_key_schemas(&|| make(&mut SchemaSettings::draft2020_12().into_generator()).to_value());
    let checks = CHECKS.replace(outer).unwrap_or_default();
    (ordered(&schema), checks)
}

/// Makes a schema for someone else's use of schemars, with all that the derive adds to one of ours.
pub fn published(
    generator: &mut SchemaGenerator,
    make: &dyn Fn(&mut SchemaGenerator) -> schemars::Schema,
) -> schemars::Schema {
    if is_ours() {
        return make(generator);
    }
    CHECKS.set(Some(Vec::new()));
    let made = make(generator);
    CHECKS.set(None);
    let public = |schema: &Value| {
        let mut doc = serde::Deserialize::deserialize(schema).unwrap_or(Doc::Bool(true));
        remove_private(&mut doc);
        serde_json::to_value(doc).unwrap_or(Value::Bool(true))
    };
    generator.definitions_mut().values_mut().for_each(|schema| *schema = public(schema));
    public(made.as_value()).try_into().unwrap_or(made)
}

/// Keywords in the order in which a reader wants them. Others follow, and definitions come last.
const LEADING: &[&str] = &["$schema", "title", "description", "type", "format", "properties", "required"];

fn ordered(value: &Value) -> Doc {
    let schema = match value {
        Value::Object(schema) => schema,
        Value::Array(items) => return Doc::List(items.iter().map(ordered).collect()),
        other => return serde::Deserialize::deserialize(other).unwrap_or(Doc::Null),
    };
    // A type that is not ours tells the order of its required fields only.
    let order = schema.get(private::ORDER).or(schema.get("required")).and_then(Value::as_array);
    let place = |name: &str| order.and_then(|order| order.iter().position(|known| known == name)).unwrap_or(usize::MAX);
    let mut members = Vec::new();
    for (keyword, value) in schema {
        let doc = match value {
            Value::Object(named) if holds_names(keyword) => {
                let mut named: Vec<(String, Doc)> =
                    named.iter().map(|(name, value)| (name.clone(), ordered(value))).collect();
                if keyword == "properties" {
                    let mut placed: Vec<_> = named.into_iter().map(|member| (place(&member.0), member)).collect();
                    sort_by_key(&mut placed, |(place, _)| *place);
                    named = placed.into_iter().map(|(_, member)| member).collect();
                }
                Doc::Object(named)
            }
            _ => ordered(value),
        };
        members.push((keyword.clone(), doc));
    }
    let rank = |keyword: &str| LEADING.iter().position(|known| *known == keyword).unwrap_or(LEADING.len());
    sort_by_key(&mut members, |(keyword, _)| (keyword == "$defs", rank(keyword)));
    Doc::Object(members)
}

pub(super) fn remove_private(schema: &mut Doc) {
    match schema {
        Doc::List(schemas) => schemas.iter_mut().for_each(remove_private),
        Doc::Object(members) => {
            members.retain(|(keyword, _)| !keyword.starts_with(private::PREFIX));
            for (keyword, value) in members {
                match value {
                    Doc::Object(named) if holds_names(keyword) => {
                        named.iter_mut().for_each(|(_, schema)| remove_private(schema))
                    }
                    _ if holds_schemas(keyword) => remove_private(value),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}
