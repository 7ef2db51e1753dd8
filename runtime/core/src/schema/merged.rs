//! Mends our private keywords where a type that has only `JsonSchema` flattens a derived one.
//!
//! schemars copies the inner type's keywords onto the outer object, unless that has one of the same name already.

use serde_json::{Map, Value, json};

use super::keywords::{private, property_names};

type Keywords = Map<String, Value>;

/// With a check's number after it, a keyword that no other type has.
const SPARE_CHECK: &str = "x-llm-spare-check-";

/// Notes how many fields the derive has seen, if it has seen all.
pub fn count_derived_fields(schema: &mut Keywords) {
    if schema.contains_key(private::DERIVED) {
        schema.insert(private::DERIVED.to_owned(), property_names(schema).len().into());
    }
}

/// Copies a type's checks to keywords of their own, since those of a second flattened type would be lost.
pub fn add_spare_checks(schema: &mut Keywords) {
    let fields = property_names(schema);
    let has_required = schema.contains_key("required");
    for mut check in schema.get(private::CHECKS).and_then(Value::as_array).cloned().unwrap_or_default() {
        if !fields.is_empty() && check.get("own").is_none() {
            check["own"] = json!(fields);
            // If none of its fields is there, though one is required, it was flattened as an `Option`.
            check["optional"] = has_required.into();
        }
        schema.insert(format!("{SPARE_CHECK}{}", check["index"]), check);
    }
}

/// Puts lost checks back, and takes away the claim that the derive has seen fields which it has not.
pub fn mend(schema: &mut Keywords) {
    let fields = property_names(schema);
    let derived_fields = schema.get(private::DERIVED).and_then(Value::as_u64);
    if derived_fields.is_some_and(|count| count < fields.len() as u64) {
        schema.remove(private::DERIVED);
    }
    let spares: Vec<String> = schema.keys().filter(|keyword| keyword.starts_with(SPARE_CHECK)).cloned().collect();
    for keyword in spares {
        let mut spare = schema.remove(&keyword).unwrap_or_default();
        if let Some(own) = spare["own"].as_array() {
            let others: Vec<&Value> = fields.iter().filter(|name| !own.contains(name)).collect();
            spare["hidden"] = json!(others);
        }
        let Value::Array(checks) = schema.entry(private::CHECKS).or_insert_with(|| json!([])) else { continue };
        match checks.iter_mut().find(|check| check["index"] == spare["index"]) {
            Some(check) => *check = spare,
            None => checks.push(spare),
        }
    }
}
