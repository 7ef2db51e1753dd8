//! Checks one schema object's keywords: each is enforced, an annotation, or an error that names it.

use super::{Doc, SchemaError};

/// Keys that the derive leaves for the loader. They never reach a schema's text.
pub(crate) mod private {
    pub const PREFIX: &str = "x-llm-";
    pub const CHECKS: &str = "x-llm-checks";
    pub const NAME: &str = "x-llm-name";
    pub const ORDER: &str = "x-llm-order";
    pub const OTHER: &str = "x-llm-other";
}

pub(crate) const ALIASES: &str = "x-aliases";
pub(crate) const TYPES: [&str; 7] = ["object", "array", "string", "integer", "number", "boolean", "null"];

/// Keywords that hold a schema, or a list of schemas.
pub(super) const HOLD_SCHEMAS: &[&str] = &[
    "items",
    "prefixItems",
    "additionalItems",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "anyOf",
    "oneOf",
    "allOf",
];
/// Keywords that hold a map from names to schemas.
pub(super) const HOLD_NAMED_SCHEMAS: &[&str] = &["properties", "patternProperties", "$defs", "definitions"];

const NOT_ENFORCED: &[&str] = &[
    "if",
    "then",
    "else",
    "contains",
    "minContains",
    "maxContains",
    "dependentSchemas",
    "dependencies",
    "unevaluatedItems",
    "$dynamicRef",
    "$recursiveRef",
];

/// What the value of an enforced keyword must be, and whether `value` is that. `None` for an annotation.
fn demand(keyword: &str, value: &Doc) -> Option<(&'static str, bool)> {
    let is_schema = |doc: &Doc| matches!(doc, Doc::Object(_) | Doc::Bool(_));
    let list_of = |doc: &Doc, test: &dyn Fn(&Doc) -> bool| matches!(doc, Doc::List(items) if items.iter().all(test));
    let map_of =
        |test: &dyn Fn(&Doc) -> bool| matches!(value, Doc::Object(all) if all.iter().all(|(_, doc)| test(doc)));
    let is_text = |doc: &Doc| doc.text().is_some();
    let is_type = |doc: &Doc| doc.text().is_some_and(|name| TYPES.contains(&name));
    let is_scalar = |doc: &Doc| !matches!(doc, Doc::List(_) | Doc::Object(_));
    let number = if let Doc::Number(number) = value { number.as_f64() } else { None };
    Some(match keyword {
        "type" => ("a JSON type or a list of them", is_type(value) || list_of(value, &is_type)),
        "const" => ("a string, number, boolean or null", is_scalar(value)),
        "enum" => ("a list of strings, numbers, booleans or null", list_of(value, &is_scalar)),
        "$ref" | "pattern" | "format" => ("a string", is_text(value)),
        "required" => ("a list of strings", list_of(value, &is_text)),
        "dependentRequired" => ("a map of lists of strings", map_of(&|doc| list_of(doc, &is_text))),
        "properties" | "patternProperties" => ("a map of schemas", map_of(&is_schema)),
        "anyOf" | "oneOf" | "allOf" | "prefixItems" => ("a list of schemas", list_of(value, &is_schema)),
        "items" => ("a schema", is_schema(value) || list_of(value, &is_schema)),
        "additionalItems" | "additionalProperties" | "unevaluatedProperties" | "propertyNames" => {
            ("a schema", is_schema(value))
        }
        "minimum" | "maximum" => ("a number", number.is_some()),
        "exclusiveMinimum" | "exclusiveMaximum" => ("a number", number.is_some() || matches!(value, Doc::Bool(_))),
        "multipleOf" => ("a number above 0", number.is_some_and(|number| number > 0.0)),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            ("a whole number from 0", number.is_some_and(|number| number >= 0.0 && number.fract() == 0.0))
        }
        "uniqueItems" | "nullable" => ("true or false", matches!(value, Doc::Bool(_))),
        "not" => ("`{}`; no other `not` is enforced", *value == Doc::Bool(true) || *value == Doc::Object(Vec::new())),
        _ => return None,
    })
}

/// Whether `keyword` says anything about which values fit.
pub(super) fn constrains(keyword: &str, value: &Doc) -> bool {
    demand(keyword, value).is_some() || (keyword == ALIASES && matches!(value, Doc::Object(_)))
}

pub(super) fn check(schema: &Doc, root: &Doc) -> Result<(), SchemaError> {
    if !matches!(schema, Doc::Object(_) | Doc::Bool(_)) {
        return Err(SchemaError::at(root, schema, "a schema must be an object, true or false"));
    }
    for (keyword, value) in schema.members() {
        if NOT_ENFORCED.contains(&keyword.as_str()) {
            return Err(SchemaError::at(root, schema, format!("the keyword `{keyword}` is not enforced")));
        }
        if let Some((wanted, false)) = demand(keyword, value) {
            return Err(SchemaError::at(root, schema, format!("`{keyword}` must be {wanted}")));
        }
    }
    Ok(())
}

/// Whether a private key could stand in the members of `keyword`'s value only as a user's own name.
pub(super) fn holds_names(keyword: &str) -> bool {
    HOLD_NAMED_SCHEMAS.contains(&keyword)
}

/// An example of the answer would load as a schema that takes anything, so it is told from one by its keys.
pub(super) fn check_root(root: &Doc) -> Result<(), SchemaError> {
    const ANNOTATIONS: &[&str] = &["title", "description", "default", "examples", "definitions", "deprecated", "id"];
    let is_foreign = |key: &str| {
        !key.starts_with('$') && !key.starts_with("x-") && !ANNOTATIONS.contains(&key) && !NOT_ENFORCED.contains(&key)
    };
    match root.members().iter().find(|(key, _)| is_foreign(key)) {
        Some((key, _)) if !root.members().iter().any(|(key, value)| constrains(key, value)) => Err(SchemaError::at(
            root,
            root,
            format!(
                "`{key}` is no JSON Schema keyword, and nothing here limits the answer; fields go under `properties`"
            ),
        )),
        _ => Ok(()),
    }
}
