//! Gives a map the constraints of its key type.
//!
//! schemars keeps only a key's `pattern`, and tells no type that it is being described as a key. So a schema with a
//! constrained string or integer type is made a second time, with a numbered pattern in place of each such type.
//! Where that pattern turns up under `patternProperties`, the first schema has a map with that key.

use std::cell::RefCell;

use serde_json::{Map, Value, json};

use super::keywords::private;

const MARK: &str = "x-llm-key-";

thread_local! {
    static PASS: RefCell<Option<Pass>> = const { RefCell::new(None) };
}

/// One making of a schema.
#[derive(Default)]
struct Pass {
    /// For each derived type in the order of its description, its schema if it is a key with constraints.
    keys: Vec<Option<Value>>,
    /// In the second pass, how many types have been described.
    described: Option<usize>,
}

/// Is told of each derived type's schema, and gives the schema that schemars is to see.
pub fn described(schema: Value, is_constrained_key: bool) -> Value {
    PASS.with_borrow_mut(|pass| match pass {
        Some(Pass { keys, described: None }) => {
            keys.push(is_constrained_key.then(|| schema.clone()));
            schema
        }
        Some(Pass { keys, described: Some(count) }) => {
            let number = *count;
            *count += 1;
            match keys.get(number) {
                Some(Some(_)) => json!({"type": "string", "pattern": format!("{MARK}{number}")}),
                _ => schema,
            }
        }
        None => schema,
    })
}

/// The schema that `make` gives, in which each map has the schema of its keys.
pub(super) fn with_key_schemas(make: &dyn Fn() -> Value) -> Value {
    let outer = PASS.replace(Some(Pass::default()));
    let mut schema = make();
    let keys = PASS.take().unwrap_or_default().keys;
    if keys.iter().any(Option::is_some) {
        PASS.set(Some(Pass { keys: keys.clone(), described: Some(0) }));
        add_keys(&mut schema, &make(), &keys);
    }
    PASS.set(outer);
    schema
}

/// Walks the real schema and the marked one side by side.
fn add_keys(real: &mut Value, marked: &Value, keys: &[Option<Value>]) {
    match (real, marked) {
        (Value::Array(real), Value::Array(marked)) => {
            for (real, marked) in real.iter_mut().zip(marked) {
                add_keys(real, marked, keys);
            }
        }
        (Value::Object(real), Value::Object(members)) => {
            let Some((key, value)) = marked_entry(marked, keys) else {
                for (name, inner) in real {
                    add_keys(inner, members.get(name).unwrap_or(&Value::Null), keys);
                }
                return;
            };
            add_keys_within_map(real, marked, value, keys);
            add_variant_checks(real, marked, key);
            real.insert(private::KEYS.to_owned(), key.clone());
        }
        _ => {}
    }
}

/// The schemas of the keys and of the values, if `marked` is a map with a marked key.
fn marked_entry<'v>(marked: &'v Value, keys: &'v [Option<Value>]) -> Option<(&'v Value, &'v Value)> {
    marked.get("patternProperties")?.as_object()?.iter().find_map(|(pattern, value)| {
        let number: usize = pattern.strip_prefix(MARK)?.parse().ok()?;
        Some((keys.get(number)?.as_ref()?, value))
    })
}

/// The values of a map may be maps too. They stand under other keywords in `real` than in `marked`.
fn add_keys_within_map(real: &mut Map<String, Value>, marked: &Value, value: &Value, keys: &[Option<Value>]) {
    for (keyword, inner) in real {
        match (keyword.as_str(), inner) {
            ("properties" | "patternProperties", Value::Object(named)) => {
                for (name, schema) in named {
                    add_keys(schema, marked[keyword].get(name).unwrap_or(value), keys);
                }
            }
            ("additionalProperties" | "unevaluatedProperties", schema) => add_keys(schema, value, keys),
            (_, other) => add_keys(other, &marked[keyword], keys),
        }
    }
}

/// The variants of an enum are the map's `properties`, so the enum's validators stand on the map, once for each.
fn add_variant_checks(real: &mut Map<String, Value>, marked: &Value, key: &Value) {
    let properties = real.get("properties").and_then(Value::as_object).into_iter().flatten();
    let variants = properties.map(|(name, _)| name).filter(|name| marked["properties"].get(*name).is_none());
    let mut checks = real.get(private::CHECKS).and_then(Value::as_array).cloned().unwrap_or_default();
    for variant in variants {
        let of_key = key[private::CHECKS].as_array().into_iter().flatten();
        checks.extend(of_key.map(|check| json!({"index": check["index"], "key": variant})));
    }
    real.insert(private::CHECKS.to_owned(), checks.into());
}
