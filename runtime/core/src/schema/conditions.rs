//! The keywords that are checked on the repaired value, in words for prompts and errors.

use super::doc::Doc;
use super::keywords::{self, constrains};
use super::scalars::count;
use super::shape::Count;
use super::wording::{counted, quoted};

/// A longer condition is cut short in an error, and left out of a prompt.
const LONGEST: usize = 240;

fn joined(words: impl Iterator<Item = String>, joint: &str) -> String {
    let mut text = String::new();
    for word in words.filter(|word| !word.is_empty()) {
        text += if text.is_empty() { "" } else { joint };
        text += &word;
        if text.len() > LONGEST {
            return format!("{}…", &text[..text.floor_char_boundary(LONGEST)]);
        }
    }
    text
}

/// What a schema asks, as in `with "vat" and "trade" being true`. A list is one of alternatives.
pub(super) fn in_words(schema: &Doc) -> String {
    let keyword = |(keyword, value): &(String, Doc)| match keyword.as_str() {
        "const" => value.to_string(),
        "enum" => joined(value.items().iter().map(Doc::to_string), " or "),
        "required" => {
            let is_told = |key: &&str| schema.get("properties").is_some_and(|told| told.get(key).is_some());
            let keys = joined(schema.texts(keyword).filter(|key| !is_told(key)).map(quoted), ", ");
            if keys.is_empty() { keys } else { format!("with {keys}") }
        }
        "properties" => {
            let members = value.members().iter();
            joined(members.map(|(key, schema)| format!("{} being {}", quoted(key), in_words(schema))), " and ")
        }
        "type" => value.text().map_or_else(|| value.to_string(), str::to_owned),
        "not" => format!("not ({})", in_words(value)),
        "anyOf" | "oneOf" => format!("({})", in_words(value)),
        _ if constrains(keyword, value) => format!("{keyword} {value}"),
        _ => String::new(),
    };
    match schema {
        Doc::List(arms) => joined(arms.iter().map(in_words), ", or "),
        Doc::Bool(false) => "absent".to_owned(),
        _ => Some(joined(schema.members().iter().map(keyword), " and "))
            .filter(|words| !words.is_empty())
            .unwrap_or_else(|| "anything".to_owned()),
    }
}

/// How many items must fit `contains`.
pub(super) fn contained(doc: &Doc) -> Count {
    let stated = count(&[doc], "minContains", "maxContains");
    Count { min: doc.get("minContains").map_or(1, |_| stated.min), ..stated }
}

/// A union that is checked and not read by, for a prompt.
pub(super) fn union_note(doc: &Doc, keyword: &str) -> Option<String> {
    let how_many = if keyword == "oneOf" { "exactly" } else { "at least" };
    Some(format!("{how_many} one of: {}", in_words(doc.get(keyword)?))).filter(|note| !note.contains('…'))
}

/// The conditions of one schema, for a prompt.
pub(super) fn notes(doc: &Doc) -> Vec<String> {
    let mut notes = Vec::new();
    notes.extend(doc.get("not").map(|schema| format!("never {}", in_words(schema))));
    for (branch, word) in [("then", "if"), ("else", "unless")] {
        let both = doc.get("if").zip(doc.get(branch));
        notes.extend(both.map(|(test, schema)| format!("{word} {}, then {}", in_words(test), in_words(schema))));
    }
    if let Some(schema) = doc.get("contains") {
        notes.push(format!("{} being {}", counted(contained(doc), "item"), in_words(schema)));
    }
    for (present, needed) in keywords::dependencies(doc) {
        let needs = match needed {
            Doc::List(keys) => format!("with {}", joined(keys.iter().map(Doc::to_string), ", ")),
            schema => in_words(schema),
        };
        notes.push(format!("if with {}, then {needs}", quoted(present)));
    }
    notes.retain(|note| !note.contains('…'));
    // The model cannot guess fixed values, however long they are.
    let fixed = keywords::composite_values(doc).map(|values| values.iter().map(Doc::to_string).collect::<Vec<_>>());
    notes.extend(fixed.map(|values| format!("exactly {}", values.join(" or "))));
    notes
}
