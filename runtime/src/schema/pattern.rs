//! The `pattern` keyword: JSON Schema's dialect of regular expressions on the linear-time `regex` engine.

use regex::Regex;

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub source: String,
    /// Each must match, or must not.
    parts: Vec<(Regex, bool)>,
}

impl Pattern {
    /// Look-aheads right after a leading `^`, as zod and pydantic write them, become patterns of their own.
    pub fn new(source: &str) -> Result<Pattern, String> {
        let compile = |text: &str| {
            let last_line = |error: regex::Error| error.to_string().lines().last().unwrap_or_default().to_owned();
            Regex::new(&ascii_classes(text)).map_err(|error| last_line(error).replace("error: ", ""))
        };
        let mut parts = Vec::new();
        let mut rest = source.strip_prefix('^').unwrap_or_default();
        while (rest.starts_with("(?=") || rest.starts_with("(?!"))
            && let Some(end) = outer_sign(&rest[1..], ')')
            && outer_sign(rest, '|').is_none()
        {
            parts.push((compile(&format!("^(?:{})", &rest[3..=end]))?, rest.starts_with("(?=")));
            rest = &rest[end + 2..];
        }
        let whole = if parts.is_empty() { compile(source)? } else { compile(&format!("^{rest}"))? };
        parts.push((whole, true));
        Ok(Pattern { source: source.to_owned(), parts })
    }

    pub fn matches(&self, text: &str) -> bool {
        self.parts.iter().all(|(regex, wanted)| regex.is_match(text) == *wanted)
    }
}

/// Where `sign` first stands outside groups, classes and escapes.
fn outer_sign(pattern: &str, sign: char) -> Option<usize> {
    let (mut depth, mut in_class, mut chars) = (0, false, pattern.char_indices());
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            '[' | ']' => in_class = c == '[',
            _ if in_class => {}
            _ if c == sign && depth == 0 => return Some(at),
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// In JSON Schema `\d` and `\w` are ASCII; in `regex` they are all of Unicode.
fn ascii_classes(pattern: &str) -> String {
    let (mut out, mut chars) = (String::new(), pattern.chars());
    while let Some(c) = chars.next() {
        if c != '\\' {
            out.push(c);
            continue;
        }
        match chars.next() {
            Some('d') => out.push_str("[0-9]"),
            Some('D') => out.push_str("[^0-9]"),
            Some('w') => out.push_str("[0-9A-Za-z_]"),
            Some('W') => out.push_str("[^0-9A-Za-z_]"),
            other => out.extend(std::iter::once('\\').chain(other)),
        }
    }
    out
}
