//! Writes `#[llm(...)]` attributes and doc comments into a JSON Schema.

use schemars::SchemaGenerator;
use serde_json::{Value, json};

use super::keywords::{Keywords, append, append_new, definition, join_descriptions, mark};
use crate::fit::Check;
use crate::prompt::form::Note;
use crate::schema::generate::{is_ours, keep_check};
use crate::schema::keywords::{QUOTED, private};

/// For each JSON type that has a length, the keywords that bound it.
const LENGTHS: [(&str, [&str; 2]); 3] = [
    ("string", ["minLength", "maxLength"]),
    ("array", ["minItems", "maxItems"]),
    ("object", ["minProperties", "maxProperties"]),
];

/// Sets a bound, unless a tighter one is there.
fn tighten(schema: &mut Keywords, keyword: &str, text: &str) {
    let Ok(new) = text.parse::<Value>() else { return };
    let old = schema.get(keyword).and_then(Value::as_f64);
    if old.is_none() || (old < new.as_f64()) == keyword.starts_with("min") {
        schema.insert(keyword.to_owned(), new);
    }
}

/// The attribute that a note comes from, if it suits some types only.
fn attribute(note: &Note<'_>) -> Option<&'static str> {
    match note {
        Note::Min(_) | Note::Max(_) => Some("range"),
        Note::MinLength(_) | Note::MaxLength(_) => Some("length"),
        Note::Pattern(_) => Some("pattern"),
        Note::Quoted => Some("quoted"),
        _ => None,
    }
}

pub(super) fn apply(generator: &SchemaGenerator, checks: &[Check], notes: &[Note<'_>], schema: &mut Keywords) {
    for note in notes {
        append_new(schema, private::ATTRIBUTES, attribute(note).filter(|_| is_ours()).map(Value::from));
        match *note {
            Note::Description(text) => join_descriptions(schema, Some(text), None),
            Note::Min(text) => tighten(schema, "minimum", text),
            Note::Max(text) => tighten(schema, "maximum", text),
            Note::MinLength(text) | Note::MaxLength(text) => {
                let known = type_of(generator, schema, 0).map(str::to_owned);
                for (_, ends) in LENGTHS.iter().filter(|(name, _)| known.as_ref().is_none_or(|known| known == name)) {
                    tighten(schema, ends[usize::from(matches!(note, Note::MaxLength(_)))], text);
                }
            }
            Note::Pattern(text) => {
                let inner = schema.insert("pattern".to_owned(), text.into()).filter(|inner| inner != text);
                append(schema, "allOf", inner.map(|inner| json!({"pattern": inner})));
            }
            Note::Quoted => drop(schema.insert(QUOTED.to_owned(), true.into())),
            Note::Example(text) => append_new(schema, "examples", text.parse().ok()),
            Note::Check(index) => {
                let kept = keep_check(Box::new(checks[index]));
                append(schema, private::CHECKS, kept.map(|index| json!({"index": index})));
            }
            Note::Variant(name) => mark(schema, private::VARIANT, name.into()),
            Note::Rule(_) => {}
        }
    }
}

pub(super) fn type_of<'s>(generator: &'s SchemaGenerator, schema: &'s Keywords, depth: usize) -> Option<&'s str> {
    match schema.get("type") {
        Some(Value::Array(names)) => names.first()?.as_str(),
        Some(name) => name.as_str(),
        None if depth > 8 => None,
        None => {
            let inner = definition(generator, schema).or_else(|| schema.get("anyOf")?.get(0)?.as_object())?;
            type_of(generator, inner, depth + 1)
        }
    }
}
