//! What a word without quotes stands for.

use super::Sort;
use crate::language::{self, Sense};

/// Each literal, and whether JSON has it.
const LITERALS: &[(&str, Sort, bool)] = &[
    ("true", Sort::True, true),
    ("false", Sort::False, true),
    ("null", Sort::Null, true),
    ("True", Sort::True, false),
    ("False", Sort::False, false),
    ("None", Sort::Null, false),
    ("TRUE", Sort::True, false),
    ("FALSE", Sort::False, false),
    ("NULL", Sort::Null, false),
    ("Null", Sort::Null, false),
    ("nil", Sort::Null, false),
    ("undefined", Sort::Null, false),
];

pub fn literal(word: &str) -> Option<(Sort, bool)> {
    LITERALS.iter().find(|row| row.0 == word).map(|row| (row.1, row.2))
}

/// The literal that a cut-off word can only have been.
pub(super) fn literal_from_start(word: &str) -> Option<Sort> {
    LITERALS[..6].iter().find(|row| row.0.starts_with(word)).map(|row| row.1)
}

/// Where the JSON number that starts at `at` ends, and its sort.
#[inline(always)]
pub fn json_number(bytes: &[u8], mut at: usize) -> Option<(usize, Sort)> {
    let digits = |mut at: usize| {
        let start = at;
        while bytes.get(at).is_some_and(u8::is_ascii_digit) {
            at += 1;
        }
        (at > start).then_some(at)
    };
    let mut sort = Sort::Int;
    at += usize::from(bytes.get(at) == Some(&b'-'));
    at = if bytes.get(at) == Some(&b'0') { at + 1 } else { digits(at)? };
    if bytes.get(at) == Some(&b'.') {
        (at, sort) = (digits(at + 1)?, Sort::Float);
    }
    if matches!(bytes.get(at), Some(b'e' | b'E')) {
        (at, sort) = (digits(at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-'))))?, Sort::Float);
    }
    Some((at, sort))
}

pub fn is_json_number(word: &str) -> bool {
    json_number(word.as_bytes(), 0).is_some_and(|(end, _)| end == word.len())
}

/// The JSON spelling of a number, also of one written as `+1`, `.5`, `2.` or `1_000`.
///
/// Underscores must group thousands, so that `2024_06` stays text, and so do leading zeros.
pub fn number(word: &str) -> Option<String> {
    let (sign, rest) = match word.strip_prefix(['-', '−']) {
        Some(rest) => ("-", rest),
        None => ("", word.strip_prefix('+').unwrap_or(word)),
    };
    if !rest.starts_with(|c: char| c.is_ascii_digit() || c == '.') || !rest.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (digits, exponent) = rest.split_at(rest.find(['e', 'E']).unwrap_or(rest.len()));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut groups = whole.split('_');
    let grouped =
        groups.next().is_some_and(|first| (1..=3).contains(&first.len())) && groups.all(|group| group.len() == 3);
    if (whole.contains('_') && !grouped) || whole.len() + fraction.len() == 0 {
        return None;
    }
    let whole = if whole.is_empty() { "0" } else { whole };
    let point = if fraction.is_empty() { "" } else { "." };
    Some(format!("{sign}{whole}{point}{fraction}{exponent}").replace('_', "")).filter(|text| is_json_number(text))
}

pub fn is_scalar(word: &str) -> bool {
    word.len() < 64 && (literal(word).is_some() || is_json_number(word) || number(word).is_some())
}

/// Whether `text` has a letter or a digit, and so says something.
pub(super) fn has_word(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

/// What the type tells a syntax that cannot do without it.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    pub knows: &'a dyn Fn(&str) -> bool,
    pub is_list: &'a dyn Fn(&str) -> bool,
}

impl Keys<'_> {
    /// Whether `key` names a field.
    pub fn knows(self, key: &str) -> bool {
        (self.knows)(key)
    }

    /// Whether it names one that is a list.
    pub fn is_list(self, key: &str) -> bool {
        (self.is_list)(key)
    }
}

pub(super) fn is_ellipsis(word: &str) -> bool {
    let word = word.trim_start_matches(['(', '<', '[', ' ']);
    (word.starts_with("...") && !word.starts_with(".../"))
        || word.starts_with('…')
        || word.starts_with(". . .")
        || matches!(word, ".." | "etc." | "etc")
}

const TYPE_WORDS: &[&str] = &["string", "integer", "number", "boolean", "any", "str", "int", "float", "bool", "String"];

/// Whether text without quotes is a template's `string`, `[integer]`, `number | null` or `<name>`.
pub fn is_type_word(text: &str) -> bool {
    let word = text.split(['|', '=']).next().unwrap_or_default().trim().trim_end_matches([';', ',']);
    let bracketed = word.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    TYPE_WORDS.contains(&word.trim_matches(['[', ']']))
        || bracketed.is_some_and(|name| name.chars().all(|c| c.is_alphanumeric() || " _-".contains(c)))
}

/// Whether a string stands in for a value, as `"..."`, `"{name}"` and `"<name>"` do.
pub fn is_stand_in(text: &str) -> bool {
    // Only `String` starts with a capital.
    if text.starts_with(|c: char| c.is_ascii_digit() || (c.is_ascii_uppercase() && c != 'S')) {
        return false;
    }
    let is_key = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_lowercase() || c == '_');
    // `[Your title]`, `[Author name]`
    let is_request =
        |name: &str| [language::first(name), language::last(name)].iter().any(|word| word.has(Sense::Slot));
    let is_name = |name: &str| is_key(name) || (name.contains(' ') && is_request(name));
    let is_slot = || text.strip_prefix(['{', '[']).and_then(|rest| rest.strip_suffix(['}', ']'])).is_some_and(is_name);
    text.len() < 64 && (is_type_word(text) || matches!(text, "..." | "…") || is_slot())
}
