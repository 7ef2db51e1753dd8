//! Writes `#[llm(...)]` attributes and doc comments into a JSON Schema.

use serde_json::{Value, json};

use super::Note;
use super::describe::{Describer, Keywords, append};
use crate::schema::generate::keep_check;
use crate::schema::keywords::private;
use crate::schema::wording;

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

impl Describer<'_> {
    pub(super) fn apply(&self, notes: &[Note<'_>], schema: &mut Keywords) {
        for note in notes {
            match *note {
                Note::Description(text) => join_descriptions(schema, Some(text), None),
                Note::Min(text) => tighten(schema, "minimum", text),
                Note::Max(text) => tighten(schema, "maximum", text),
                Note::MinLength(text) | Note::MaxLength(text) => {
                    let known = self.type_of(schema, 0).map(str::to_owned);
                    for (_, ends) in LENGTHS.iter().filter(|(name, _)| known.as_ref().is_none_or(|known| known == name))
                    {
                        tighten(schema, ends[usize::from(matches!(note, Note::MaxLength(_)))], text);
                    }
                }
                Note::Pattern(text) => {
                    let inner = schema.insert("pattern".to_owned(), text.into());
                    append(schema, "allOf", inner.map(|inner| json!({"pattern": inner})));
                }
                Note::Example(text) => append(schema, "examples", text.parse().ok()),
                Note::Check(index) => {
                    let kept = keep_check(Box::new(self.checks[index]));
                    append(schema, private::CHECKS, kept.map(|index| json!({"index": index})));
                }
                Note::Rule(_) => {}
            }
        }
    }

    /// The finished definition that a schema's `$ref` names.
    pub(super) fn definition(&self, schema: &Keywords) -> Option<&Keywords> {
        self.generator.definitions().get(&definition_name(schema)?)?.as_object()
    }

    fn type_of<'s>(&'s self, schema: &'s Keywords, depth: usize) -> Option<&'s str> {
        match schema.get("type") {
            Some(Value::Array(names)) => names.first()?.as_str(),
            Some(name) => name.as_str(),
            None if depth > 8 => None,
            None => {
                self.type_of(self.definition(schema).or_else(|| schema.get("anyOf")?.get(0)?.as_object())?, depth + 1)
            }
        }
    }
}

pub(super) fn definition_name(schema: &Keywords) -> Option<String> {
    let (_, word) = schema.get("$ref")?.as_str()?.rsplit_once('/')?;
    Some(crate::schema::pointer_word(word))
}
