//! Tells an echo of the schema or of the prompt's template from an answer.

use super::{Fitter, Source, Value, View};
use crate::report::{ErrorKind, Fault, excerpt};
use crate::schema::keywords::TYPES;
use crate::syntax::Sort;

const TYPE_WORDS: &[&str] = &["string", "integer", "number", "boolean", "any", "str", "int", "float", "bool", "String"];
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

/// Whether text without quotes is a template's `string`, `[integer]`, `number | null` or `<name>`.
pub(super) fn is_type_word(text: &str) -> bool {
    let word = text.split('|').next().unwrap_or_default().trim().trim_end_matches([';', ',']);
    let bracketed = word.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    TYPE_WORDS.contains(&word.trim_matches(['[', ']']))
        || bracketed.is_some_and(|name| name.chars().all(|c| c.is_alphanumeric() || " _-".contains(c)))
}

/// Whether the object at `at` has the outline of a JSON Schema. Its `properties` may still be filled with values.
pub(super) fn is_schema(s: &Source<'_>, at: usize) -> bool {
    let (mut typed, mut properties, mut others) = (false, false, false);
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
pub(crate) fn is_echo(s: &Source<'_>, at: usize) -> bool {
    let is_type = |value: usize| match s.node(value).sort() {
        Sort::Object => s.members(value).next().is_some_and(|(key, _)| {
            KEYWORDS.contains(&&*key) && (key != "title" && key != "items") || SURE_KEYWORDS.contains(&&*key)
        }),
        Sort::Str | Sort::Text => is_type_word(&s.text(value)),
        _ => false,
    };
    let (types, all) =
        s.members(at).fold((0, 0), |(types, all), (_, value)| (types + usize::from(is_type(value)), all + 1));
    types * 2 > all
}

/// Whether a string stands in for a value, as `"..."`, `"{name}"` and `"<name>"` do.
fn is_stand_in(text: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphabetic() || c == '_');
    let is_slot = || text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).is_some_and(is_name);
    text.len() < 64 && (is_type_word(text) || matches!(text, "..." | "…") || is_slot())
}

impl View<'_> {
    /// Whether the value has strings directly in it, and every one is a stand-in.
    pub fn is_placeholder(self) -> bool {
        let step = if matches!(self.fitted.items[0].value, Value::Map(..)) { 2 } else { 1 };
        let values = self.fitted.children(0).skip(step - 1).step_by(step);
        let mut strings = values.filter(|value| matches!(self.fitted.items[*value].value, Value::Text(..))).peekable();
        strings.peek().is_some() && strings.all(|value| is_stand_in(self.text(value)))
    }
}

impl Fitter<'_> {
    pub(super) fn echo(&mut self, s: &Source<'_>, at: usize) -> bool {
        let found = || {
            if s.node(at).is_container() {
                "a copy of the type".to_owned()
            } else {
                format!("the type's name, {}", excerpt(&s.text(at)))
            }
        };
        self.fault_at(ErrorKind::NoAnswer, || {
            Fault::new(ErrorKind::NoAnswer, s.span(s.node(at)), "a real value", found())
        })
    }
}
