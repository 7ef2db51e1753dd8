//! Merges the schema of a flattened value into its object. A flattened enum makes one object for each variant.

use schemars::SchemaGenerator;
use serde_json::{Value, json};

use super::keywords::{Keywords, append, definition, is_null, join_descriptions, keywords};
use crate::schema::generate::is_ours;
use crate::schema::keywords::{private, property_names};
use crate::schema::merged;

fn take_list(schema: &mut Keywords, key: &str) -> Vec<Value> {
    if let Some(Value::Array(list)) = schema.remove(key) { list } else { Vec::new() }
}

pub(super) fn flatten(
    generator: &SchemaGenerator,
    objects: Vec<Keywords>,
    flattened: Keywords,
    may_close: bool,
) -> Vec<Keywords> {
    let parts = alternatives(generator, flattened);
    parts.iter().flat_map(|part| objects.iter().map(|object| merge(object.clone(), part.clone(), may_close))).collect()
}

/// The objects that `schema` may put into its parent.
fn alternatives(generator: &SchemaGenerator, mut schema: Keywords) -> Vec<Keywords> {
    merged::mend(&mut schema);
    let mut arms = take_list(&mut schema, "oneOf");
    arms.extend(take_list(&mut schema, "anyOf"));
    arms.extend(definition(generator, &schema).cloned().map(Value::Object));
    let nullable = arms.iter().any(is_null) || schema.get("type").is_some_and(Value::is_array);
    let mut found: Vec<Keywords> = Vec::new();
    if arms.is_empty() {
        let variants = take_list(&mut schema, "enum").into_iter().chain(schema.remove("const"));
        let variant = |name: Value| json!({"properties": {name.as_str().unwrap_or_default(): {"type": "null"}}, "required": [name]});
        found.extend(variants.map(variant).map(keywords));
    }
    found.extend(arms.into_iter().filter(|arm| !is_null(arm)).flat_map(|arm| alternatives(generator, keywords(arm))));
    if found.is_empty() {
        // A flattened `serde_json::Value` takes every other key.
        if !["type", "$ref", "allOf"].iter().any(|keyword| schema.contains_key(*keyword)) {
            schema.entry("additionalProperties").or_insert(true.into());
        }
        found.push(schema);
    } else {
        let description = schema.get("description").and_then(Value::as_str).filter(|_| found.len() == 1);
        let checks = schema.get(private::CHECKS).and_then(Value::as_array);
        for alternative in &mut found {
            join_descriptions(alternative, description, None);
            append(alternative, private::CHECKS, checks.into_iter().flatten().cloned());
        }
    }
    match found.as_mut_slice() {
        [only] if nullable => make_optional(only),
        _ if nullable => found.push(Keywords::new()),
        _ => {}
    }
    found
}

/// serde reads a flattened `Option` as `None` when a field is missing, and the others vanish. So: all, or none.
fn make_optional(schema: &mut Keywords) {
    if !schema.contains_key(private::ORDER) && is_ours() {
        let order = schema.get("required").and_then(Value::as_array).cloned();
        append(schema, private::ORDER, order.into_iter().flatten());
    }
    let required = take_list(schema, "required");
    if !required.is_empty() {
        let needs: Keywords = property_names(schema)
            .iter()
            .filter_map(Value::as_str)
            .map(|name| (name.to_owned(), json!(required)))
            .collect();
        schema.insert("dependentRequired".to_owned(), needs.into());
    }
    for check in schema.get_mut(private::CHECKS).and_then(Value::as_array_mut).into_iter().flatten() {
        check["optional"] = true.into();
    }
}

fn merge(mut object: Keywords, mut part: Keywords, may_close: bool) -> Keywords {
    let own = property_names(&part);
    // A flattened map is given every other key, so one that it cannot take is a mistake.
    let may_close = may_close || part.contains_key("patternProperties");
    let required = take_list(&mut part, "required");
    if !own.is_empty() && !part.contains_key(private::DERIVED) {
        object.remove(private::DERIVED);
    }
    let order = take_list(&mut part, private::ORDER).into_iter().chain(required.clone()).chain(own.clone());
    append(&mut object, private::ORDER, order.filter(|_| is_ours()));
    append(&mut object, "required", required);
    let mut checks = take_list(&mut part, private::CHECKS);
    for check in checks.iter_mut().filter(|check| check.get("own").is_none()) {
        check["own"] = json!(own);
    }
    append(&mut object, private::CHECKS, checks);
    append(&mut object, "allOf", take_list(&mut part, "allOf"));
    append(&mut object, "allOf", part.remove("$ref").map(|target| json!({"$ref": target})));
    join_descriptions(&mut object, None, part.get("description").and_then(Value::as_str));
    for key in ["properties", "patternProperties", "dependentRequired"] {
        if let Some(Value::Object(members)) = part.remove(key)
            && let Value::Object(all) = object.entry(key).or_insert_with(|| json!({}))
        {
            all.extend(members);
        }
    }
    if let Some(rest) = part.remove("additionalProperties").filter(|rest| may_close || *rest != false) {
        object.insert("additionalProperties".to_owned(), rest);
    }
    object
}

/// The validator of a flattened type must not see the keys of its parent.
pub(super) fn hide_other_keys(object: &mut Keywords) {
    let all = property_names(object);
    for check in object.get_mut(private::CHECKS).and_then(Value::as_array_mut).into_iter().flatten() {
        let own = check["own"].as_array().cloned().unwrap_or_default();
        check["hidden"] = all.iter().filter(|name| !own.contains(name)).cloned().collect();
    }
}
