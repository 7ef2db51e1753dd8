//! One schema object as schemars holds it, and the small edits that the derive makes to it.

use schemars::SchemaGenerator;
use serde_json::{Map, Value, json};

use crate::schema::generate::is_ours;
use crate::schema::keywords::ALIASES;
use crate::schema::wording;

pub(super) type Keywords = Map<String, Value>;

pub(super) fn keywords(schema: Value) -> Keywords {
    match schema {
        Value::Object(keywords) => keywords,
        Value::Bool(true) => Keywords::new(),
        _ => keywords(json!({"not": {}})),
    }
}

/// Sets a private key, unless the schema is for someone else's use of schemars.
pub(super) fn mark(schema: &mut Keywords, key: &str, value: Value) {
    if is_ours() {
        schema.insert(key.to_owned(), value);
    }
}

/// Adds to the list under `key`.
pub(super) fn append(schema: &mut Keywords, key: &str, values: impl IntoIterator<Item = Value>) {
    let mut values = values.into_iter().peekable();
    if values.peek().is_some()
        && let Value::Array(list) = schema.entry(key).or_insert_with(|| json!([]))
    {
        list.extend(values);
    }
}

pub(super) fn is_null(schema: &Value) -> bool {
    schema["type"] == "null"
}

/// As [`append`], for a list that holds nothing twice, even if the type is amended again.
pub(super) fn append_new(schema: &mut Keywords, key: &str, values: impl IntoIterator<Item = Value>) {
    let old = schema.get(key).and_then(Value::as_array).cloned().unwrap_or_default();
    append(schema, key, values.into_iter().filter(|value| !old.contains(value)));
}

/// Lists a field's aliases. Where the keyword already maps variants to theirs, that map moves one level in.
pub(super) fn add_aliases(schema: &mut Keywords, aliases: &[&str]) {
    if !aliases.is_empty() && schema.get(ALIASES).is_some_and(Value::is_object) {
        *schema = keywords(json!({"allOf": [std::mem::take(schema)]}));
    }
    append_new(schema, ALIASES, aliases.iter().map(|alias| json!(alias)));
}

pub(super) fn join_descriptions(schema: &mut Keywords, first: Option<&str>, last: Option<&str>) {
    let own = schema.get("description").and_then(Value::as_str);
    let joined = [first, own, last]
        .into_iter()
        .flatten()
        .map(str::to_owned)
        .reduce(|first, second| wording::joined(&first, &second));
    if let Some(joined) = joined {
        schema.insert("description".to_owned(), joined.into());
    }
}

pub(super) fn definition_name(schema: &Keywords) -> Option<String> {
    let (_, word) = schema.get("$ref")?.as_str()?.rsplit_once('/')?;
    Some(crate::schema::pointer_word(word))
}

/// The finished definition that a schema's `$ref` names.
pub(super) fn definition<'g>(generator: &'g SchemaGenerator, schema: &Keywords) -> Option<&'g Keywords> {
    generator.definitions().get(&definition_name(schema)?)?.as_object()
}
