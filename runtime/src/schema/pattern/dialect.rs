//! Reads JSON Schema's dialect of regular expressions, which is JavaScript's, with the parser of the `regex` crate.

use std::fmt::Write;

use regex_syntax::hir::Hir;

/// That parser knows no look-around, so each becomes a group whose name is this, its kind, and a number.
pub(super) const AROUND: &str = "_around_";
const AROUNDS: [(&str, &str); 4] = [("(?=", "ahead"), ("(?!", "not_ahead"), ("(?<=", "behind"), ("(?<!", "not_behind")];

/// Whose reading a sign gets where the two dialects differ.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// That of `#[llm(pattern)]`: `[[:alpha:]]`, `\A`.
    Rust,
    /// An odd brace, a bracket in a class and an unknown escape stand for themselves.
    JavaScript,
}

/// The pattern in the syntax of `regex`, and its tree.
pub(super) fn parse(source: &str) -> Result<(String, Hir), String> {
    let read = |reading: Reading| {
        let text = translated(source, reading);
        let last_line = |error: &dyn ToString| error.to_string().lines().last().unwrap_or("").replace("error: ", "");
        regex_syntax::parse(&text).map(|tree| (text, tree)).map_err(|error| last_line(&error))
    };
    read(Reading::Rust).or_else(|_| read(Reading::JavaScript))
}

fn translated(source: &str, reading: Reading) -> String {
    let (mut out, mut rest, mut in_class) = (String::new(), source, false);
    let is_loose = reading == Reading::JavaScript;
    while let Some(c) = rest.chars().next() {
        let around = AROUNDS.iter().find(|(opener, _)| !in_class && rest.starts_with(opener));
        let (length, text) = match (c, around) {
            (_, Some((opener, kind))) => (opener.len(), format!("(?P<{AROUND}{kind}{}>", out.len())),
            ('\\', _) => escape(rest, in_class, reading),
            ('[', _) if is_loose && !in_class && rest.starts_with("[^]") => (3, "(?s:.)".to_owned()),
            ('[', _) if is_loose && !in_class && rest.starts_with("[]") => (2, r"[^\s\S]".to_owned()),
            ('[' | '&' | '~', _) if is_loose && in_class => (1, format!("\\{c}")),
            ('-', _) if is_loose && in_class && is_beside_class(&out, rest) => (1, r"\-".to_owned()),
            ('{', _) if is_loose && !in_class && !is_count(rest) => (1, r"\{".to_owned()),
            _ => {
                in_class = c == '[' || (in_class && c != ']');
                (c.len_utf8(), c.to_string())
            }
        };
        out.push_str(&text);
        rest = &rest[length..];
    }
    out
}

/// Whether the hyphen that `rest` starts with makes no range, as in `[\s-.]` and `[+-\w]`.
fn is_beside_class(before: &str, rest: &str) -> bool {
    [r"\s", r"\S", "]", "-"].iter().any(|class| before.ends_with(class))
        || [r"-\s", r"-\S", r"-\w", r"-\W", r"-\d", r"-\D"].iter().any(|class| rest.starts_with(class))
}

/// Whether `text` starts with `{2}`, `{2,}` or `{2,5}`.
fn is_count(text: &str) -> bool {
    let after = text[1..].trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
    text[1..].starts_with(|c: char| c.is_ascii_digit()) && after.starts_with('}')
}

/// The UTF-16 unit of the `\uXXXX` that `text` starts with.
fn unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()
}

/// How long the escape is that `text` starts with, and what it becomes.
fn escape(text: &str, in_class: bool, reading: Reading) -> (usize, String) {
    let Some(c) = text[1..].chars().next() else { return (1, text.to_owned()) };
    let (length, after) = (1 + c.len_utf8(), &text[1 + c.len_utf8()..]);
    let by_code = |code: u32| {
        let mut out = String::new();
        let _ = write!(out, "\\x{{{code:x}}}");
        out
    };
    match (c, unit(text)) {
        // In JSON Schema these are ASCII; in `regex` they are all of Unicode.
        ('d', _) => (length, "[0-9]".to_owned()),
        ('D', _) => (length, "[^0-9]".to_owned()),
        ('w', _) => (length, "[0-9A-Za-z_]".to_owned()),
        ('W', _) => (length, "[^0-9A-Za-z_]".to_owned()),
        ('<' | '>', _) => (length, c.to_string()),
        ('p' | 'P' | 'x' | 'u', None) if after.starts_with('{') => {
            let length = text.find('}').map_or(length, |end| end + 1);
            (length, text[..length].to_owned())
        }
        _ if reading == Reading::Rust => (length, text[..length].to_owned()),
        (_, Some(first @ 0xd800..0xe000)) => match char::decode_utf16([first, unit(&text[6..]).unwrap_or(0)]).next() {
            Some(Ok(whole)) => (12, by_code(whole.into())),
            // Half a pair stands for the characters that need pairs.
            _ => (6, by_code(if matches!(first, 0xdbff | 0xdfff) { 0x10ffff } else { 0x10000 })),
        },
        ('c', _) if after.starts_with(|c: char| c.is_ascii_alphabetic()) => {
            (3, by_code(u32::from(after.as_bytes()[0] % 32)))
        }
        ('0', _) => (length, by_code(0)),
        ('b', _) if in_class => (length, by_code(8)),
        ('Z', _) => (length, r"\z".to_owned()),
        _ if c.is_ascii_punctuation() || "123456789AbBfknpPrsStuvxz".contains(c) => (length, text[..length].to_owned()),
        _ => (length, c.to_string()),
    }
}
