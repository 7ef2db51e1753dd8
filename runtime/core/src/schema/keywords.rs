//! Checks one schema object's keywords: each is enforced, an annotation, or an error that names it.

use serde_json::{Map, Value};

use super::doc::Doc;
use super::error::SchemaError;

/// Keys that the derive leaves for the loader. They never reach a schema's text.
pub mod private {
    pub const PREFIX: &str = "x-llm-";
    pub const CHECKS: &str = "x-llm-checks";
    /// The `#[llm(…)]` attributes that suit some types only.
    pub const ATTRIBUTES: &str = "x-llm-attributes";
    /// The derive has seen the object's fields, and listed their aliases.
    pub const DERIVED: &str = "x-llm-derived";
    /// The decimal type holds any number of digits.
    pub const ALL_DIGITS: &str = "x-llm-all-digits";
    /// The schema of a Rust map's keys.
    pub const KEYS: &str = "x-llm-keys";
    pub const NAME: &str = "x-llm-name";
    pub const ORDER: &str = "x-llm-order";
    pub const OTHER: &str = "x-llm-other";
    /// The name of an untagged variant, which its JSON does not hold.
    pub const VARIANT: &str = "x-llm-variant";
}

pub const ALIASES: &str = "x-aliases";
pub const QUOTED: &str = "x-quoted";
pub const TYPES: [&str; 7] = ["object", "array", "string", "integer", "number", "boolean", "null"];

/// The JSON types that a value may have, one bit for each of [`TYPES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Types(u8);

impl Types {
    pub const NONE: Types = Types(0);
    pub const NULL: Types = Types(64);
    pub const ALL: Types = Types(127);

    pub fn named(name: &str) -> Types {
        let bit = TYPES.iter().position(|known| *known == name).map_or(0, |index| 1 << index);
        match name {
            "number" => Types(bit | Types::named("integer").0),
            "any" => Types::ALL,
            _ => Types(bit),
        }
    }

    /// What a schema's `type` allows.
    pub fn of(schema: &Doc) -> Types {
        match schema.get("type") {
            Some(Doc::Text(name)) => Types::named(name),
            Some(_) => Types(schema.texts("type").fold(0, |all, name| all | Types::named(name).0)),
            None if *schema == Doc::Bool(false) => Types::NONE,
            None => Types::ALL,
        }
    }

    pub fn of_values(values: &[Doc]) -> Types {
        let of = |value: &Doc| match value {
            Doc::Null => Types::NULL,
            Doc::Bool(_) => Types::named("boolean"),
            Doc::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => {
                Types::named("integer")
            }
            Doc::Number(_) => Types::named("number").without("integer"),
            Doc::Text(_) => Types::named("string"),
            Doc::List(_) => Types::named("array"),
            Doc::Object(_) => Types::named("object"),
        };
        let all = values.iter().fold(0, |all, value| all | of(value).0);
        // Where one of several is a fraction, any number is looked at.
        let has_fraction = all & Types::named("number").without("integer").0 != 0 && values.len() > 1;
        Types(if has_fraction { all | Types::named("number").0 } else { all })
    }

    pub fn has(self, name: &str) -> bool {
        self.and(Types::named(name)) == Types::named(name)
    }

    pub fn and(self, other: Types) -> Types {
        Types(self.0 & other.0)
    }

    pub fn without(self, name: &str) -> Types {
        Types(self.0 & !Types::named(name).0)
    }
}

/// Keywords that hold one schema.
const HOLD_ONE: &[&str] = &[
    "additionalItems",
    "additionalProperties",
    "unevaluatedItems",
    "unevaluatedProperties",
    "propertyNames",
    "contains",
    "not",
    "if",
    "then",
    "else",
];
const HOLD_LISTS: &[&str] = &["anyOf", "oneOf", "allOf", "prefixItems"];
/// Keywords that hold a map from names to schemas.
const HOLD_NAMED: &[&str] =
    &["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];
/// Keywords that only a rule can check.
const CONDITIONS: &[&str] =
    &["if", "contains", "dependentSchemas", "dependencies", "unevaluatedItems", "unevaluatedProperties"];
/// Keywords of draft 3 that later drafts took away.
const OF_DRAFT_3: &[&str] = &["disallow", "divisibleBy", "extends"];

/// What the value of an enforced keyword must be, and whether `value` is that. `None` for an annotation.
fn demand(keyword: &str, value: &Doc) -> Option<(&'static str, bool)> {
    let is_schema = |doc: &Doc| matches!(doc, Doc::Object(_) | Doc::Bool(_));
    let list_of = |doc: &Doc, test: &dyn Fn(&Doc) -> bool| matches!(doc, Doc::List(items) if items.iter().all(test));
    let map_of =
        |test: &dyn Fn(&Doc) -> bool| matches!(value, Doc::Object(all) if all.iter().all(|(_, doc)| test(doc)));
    let is_text = |doc: &Doc| doc.text().is_some();
    let is_type = |doc: &Doc| doc.text().is_some_and(|name| TYPES.contains(&name) || name == "any");
    let number = if let Doc::Number(number) = value { number.as_f64() } else { None };
    Some(match keyword {
        "type" => ("a JSON type or a list of them", is_type(value) || list_of(value, &is_type)),
        "const" => ("a value", true),
        "enum" => ("a list", matches!(value, Doc::List(_))),
        "$ref" | "$dynamicRef" | "$recursiveRef" | "pattern" | "format" => ("a string", is_text(value)),
        "required" => ("a list of strings", list_of(value, &is_text) || matches!(value, Doc::Bool(_))),
        "dependentRequired" => ("a map of lists of strings", map_of(&|doc| list_of(doc, &is_text))),
        "dependencies" => {
            ("a map of schemas or lists of strings", map_of(&|doc| is_schema(doc) || list_of(doc, &is_text)))
        }
        "properties" | "patternProperties" | "dependentSchemas" => ("a map of schemas", map_of(&is_schema)),
        "items" => ("a schema", is_schema(value) || list_of(value, &is_schema)),
        _ if HOLD_LISTS.contains(&keyword) => ("a list of schemas", list_of(value, &is_schema)),
        _ if HOLD_ONE.contains(&keyword) => ("a schema", is_schema(value)),
        "minimum" | "maximum" => ("a number", number.is_some()),
        "exclusiveMinimum" | "exclusiveMaximum" => ("a number", number.is_some() || matches!(value, Doc::Bool(_))),
        "multipleOf" => ("a number above 0", number.is_some_and(|number| number > 0.0)),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" | "minContains"
        | "maxContains" => {
            ("a whole number from 0", number.is_some_and(|number| number >= 0.0 && number.fract() == 0.0))
        }
        "uniqueItems" | "nullable" => ("true or false", matches!(value, Doc::Bool(_))),
        _ => return None,
    })
}

/// Whether `keyword` says anything about which values fit.
pub(super) fn constrains(keyword: &str, value: &Doc) -> bool {
    demand(keyword, value).is_some()
        || keyword == private::ATTRIBUTES
        || (keyword == ALIASES && matches!(value, Doc::Object(_)))
}

pub(super) fn check(schema: &Doc, root: &Doc) -> Result<(), SchemaError> {
    if !matches!(schema, Doc::Object(_) | Doc::Bool(_)) {
        return Err(SchemaError::at(root, schema, "a schema must be an object, true or false"));
    }
    for (keyword, value) in schema.members() {
        let is_of_draft_3 = || root.get("$schema").and_then(Doc::text).is_some_and(|draft| draft.contains("draft-03"));
        if OF_DRAFT_3.contains(&keyword.as_str()) && is_of_draft_3() {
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
    HOLD_NAMED.contains(&keyword)
}

/// Whether `keyword` holds a schema, or a list of schemas.
pub(super) fn holds_schemas(keyword: &str) -> bool {
    keyword == "items" || HOLD_ONE.contains(&keyword) || HOLD_LISTS.contains(&keyword)
}

pub(crate) fn property_names(schema: &Map<String, Value>) -> Vec<Value> {
    let properties = schema.get("properties").and_then(Value::as_object);
    properties.into_iter().flat_map(Map::keys).map(|name| name.as_str().into()).collect()
}

/// Whether no value fits: `false`, or `{"not": {}}`.
pub(super) fn is_never(schema: &Doc) -> bool {
    let takes_all = |inner: &Doc| *inner == Doc::Bool(true) || *inner == Doc::Object(Vec::new());
    *schema == Doc::Bool(false) || schema.get("not").is_some_and(takes_all)
}

/// Whether a schema takes null, and nothing else.
pub(super) fn is_only_null(schema: &Doc) -> bool {
    Types::of(schema) == Types::NULL
        && schema.members().iter().all(|(key, value)| key == "type" || !constrains(key, value))
}

/// Whether a schema asks for something that no shape expresses.
pub(super) fn needs_rule(schema: &Doc) -> bool {
    CONDITIONS.iter().any(|keyword| schema.get(keyword).is_some())
        || (schema.get("not").is_some() && !is_never(schema))
        || composite_values(schema).is_some()
}

/// The values of a `const` or an `enum` that holds a list or an object.
pub(super) fn composite_values(schema: &Doc) -> Option<&[Doc]> {
    let lists = schema.get("const").map(std::slice::from_ref).into_iter().chain(schema.get("enum").map(Doc::items));
    { lists }.find(|values| values.iter().any(Doc::is_container))
}

/// The required keys. In draft 3, each property says so itself.
pub(super) fn required(schema: &Doc) -> impl Iterator<Item = &str> {
    let properties = schema.get("properties").into_iter().flat_map(Doc::members);
    schema.texts("required").chain(properties.filter(|(_, own)| own.is_true("required")).map(|(key, _)| key.as_str()))
}

/// Each key that makes a demand when it is there, with the keys or the schema that it demands.
pub(super) fn dependencies(schema: &Doc) -> impl Iterator<Item = &(String, Doc)> {
    ["dependencies", "dependentRequired", "dependentSchemas"]
        .iter()
        .filter_map(|key| schema.get(key))
        .flat_map(Doc::members)
}

/// The schemas that apply to the same value, or not, as the value has it.
pub(super) fn conditional(schema: &Doc) -> impl Iterator<Item = &Doc> {
    let branches =
        ["if", "then", "else"].iter().filter(|_| schema.get("if").is_some()).filter_map(|key| schema.get(key));
    branches.chain(dependencies(schema).map(|(_, needed)| needed).filter(|needed| !matches!(needed, Doc::List(_))))
}

/// The schemas of a list's first items, and that of the rest, in the words of any draft.
pub(super) fn items(schema: &Doc) -> (&[Doc], Option<&Doc>) {
    match schema.get("items") {
        Some(Doc::List(prefix)) => (prefix, schema.get("additionalItems")),
        item => (schema.get("prefixItems").map_or(&[], Doc::items), item),
    }
}

/// An example of the answer would load as a schema that takes anything, so it is told from one by its keys.
pub(super) fn check_root(root: &Doc) -> Result<(), SchemaError> {
    const ANNOTATIONS: &[&str] = &["title", "description", "default", "examples", "definitions", "deprecated", "id"];
    let is_foreign = |key: &str| !key.starts_with('$') && !key.starts_with("x-") && !ANNOTATIONS.contains(&key);
    let is_schema = root.members().iter().any(|(key, value)| key == "$schema" || constrains(key, value));
    match root.members().iter().find(|(key, _)| is_foreign(key)) {
        Some((key, _)) if !is_schema => Err(SchemaError::at(
            root,
            root,
            format!(
                "`{key}` is no JSON Schema keyword, and nothing here limits the answer; fields go under `properties`"
            ),
        )),
        _ => Ok(()),
    }
}
