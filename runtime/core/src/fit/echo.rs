//! Tells an echo of the schema or of the prompt's template from an answer.

use super::{Fitter, Source, Value, View};
use crate::language::{self, Sense};
use crate::report::{ErrorKind, Fault, excerpt};
use crate::schema::keywords::TYPES;
use crate::schema::spelling::fold;
use crate::syntax::Sort;
use crate::syntax::words::{is_stand_in, is_type_word};

/// Keywords that no ordinary answer has beside a `type`.
const KEYWORDS: &[&str] = &[
    "type",
    "properties",
    "required",
    "items",
    "enum",
    "const",
    "description",
    "title",
    "format",
    "minimum",
    "maximum",
    "pattern",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "additionalProperties",
    "default",
    "examples",
    "nullable",
    "uniqueItems",
];
const SURE_KEYWORDS: &[&str] = &["$schema", "$defs", "$ref", "oneOf", "anyOf", "allOf"];

/// Whether the object at `at` has the outline of a JSON Schema. Its `properties` may still be filled with values.
pub(super) fn is_schema(s: &Source<'_>, at: usize) -> bool {
    let mut typed = false;
    let mut properties = false;
    let mut others = false;
    for (key, value) in s.members(at) {
        match &*key {
            "type" => {
                typed = TYPES.contains(&&*s.text(value))
                    || (s.node(value).sort() == Sort::List
                        && s.node(value).size() > 1
                        && TYPES.contains(&&*s.text(value + 1)))
            }
            "properties" => properties = s.node(value).is_container(),
            key if SURE_KEYWORDS.contains(&key) => return true,
            key => others |= !KEYWORDS.contains(&key),
        }
    }
    (typed && !others) || (properties && (s.member(at, "type").is_some() || s.member(at, "required").is_some()))
}

/// Whether most members of the object at `at` are types and not values.
pub fn is_echo(s: &Source<'_>, at: usize) -> bool {
    let is_type = |value: usize| match s.node(value).sort() {
        Sort::Object => s.members(value).next().is_some_and(|(key, first)| match &*key {
            "title" | "items" => false,
            // The tag of a union is often named `type` too.
            "type" => !s.node(first).is_textual() || TYPES.contains(&&*s.text(first)) || is_type_word(&s.text(first)),
            key => KEYWORDS.contains(&key) || SURE_KEYWORDS.contains(&key),
        }),
        Sort::Str | Sort::Text => is_type_word(&s.text(value)),
        _ => false,
    };
    let (types, all) =
        s.members(at).fold((0, 0), |(types, all), (_, value)| (types + usize::from(is_type(value)), all + 1));
    types * 2 > all
}

/// Whether `text` tells what the field `key` is for, as in `name: the name of the person`.
fn describes(key: &str, text: &str) -> bool {
    let text = text[..text.floor_char_boundary(200)].trim_start_matches('[').to_lowercase();
    let opening = language::first(&text);
    // `a string that holds…`, `integer (the age)`
    let rest = if opening.has(Sense::Filler) { text.split_once(' ').map_or("", |(_, rest)| rest) } else { &text };
    let names_type = rest.split_once(' ').is_some_and(|(word, rest)| {
        is_type_word(word)
            && (rest.starts_with(['(', '-']) || language::first(rest).any(&[Sense::Relative, Sense::Describes]))
    });
    let names_key = opening.has(Sense::Describes) && fold(&text).contains(&fold(key));
    names_type || names_key || opening.has(Sense::DescribesField)
}

impl View<'_> {
    /// Whether the value is an object of several members, each of which describes its own field.
    pub fn is_description(self) -> bool {
        let text = |value: usize| self.text(value + self.fitted.size(value) - 1);
        matches!(self.fitted.items[0].value, Value::Map(5.., _))
            && self.fitted.children(0).step_by(2).all(|key| describes(self.text(key), text(key + 1)))
    }

    /// Whether the value has strings directly in it, and every one is a stand-in.
    pub fn is_placeholder(self) -> bool {
        let step = if matches!(self.fitted.items[0].value, Value::Map(..)) { 2 } else { 1 };
        let values = self.fitted.children(0).skip(step - 1).step_by(step);
        let mut strings = values.filter(|value| matches!(self.fitted.items[*value].value, Value::Text(..))).peekable();
        strings.peek().is_some() && strings.all(|value| is_stand_in(self.text(value)))
    }
}

#[cold]
pub(super) fn refuse_echo(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize) -> bool {
    let found = || {
        if s.node(at).is_container() {
            "a copy of the type".to_owned()
        } else {
            format!("the type's name, {}", excerpt(&s.text(at)))
        }
    };
    fitter
        .fault_at(ErrorKind::NoAnswer, || Fault::new(ErrorKind::NoAnswer, s.span(s.node(at)), "a real value", found()))
}
