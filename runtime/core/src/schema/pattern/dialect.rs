//! Reads JSON Schema's dialect of regular expressions, which is JavaScript's, with the parser of the `regex` crate.

use regex_syntax::hir::Hir;

/// That parser knows no look-around, so each becomes a group whose name is this, its kind, and a number.
pub(super) const AROUND: &str = "_around_";
const AROUNDS: [(&str, &str); 4] = [("(?=", "ahead"), ("(?!", "not_ahead"), ("(?<=", "behind"), ("(?<!", "not_behind")];

/// What `.` matches: all but JavaScript's four line ends.
const ANY_BUT_LINE_END: &str = r"[^\n\r\x{2028}\x{2029}]";
/// The inside of a class for JavaScript's `\s`, which has the byte-order mark and lacks U+0085.
const SPACES: &str = r"\t-\r\x{20}\x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}";

/// The pattern in the syntax of `regex`, and its tree.
///
/// What JavaScript's Unicode mode refuses keeps the meaning that it has in Rust: `(?i)`, `\A`, `[[:alpha:]]`.
pub(super) fn parse(source: &str) -> Result<(String, Hir), String> {
    let text = translated(source);
    match regex_syntax::parse(&text) {
        Ok(tree) => Ok((text, tree)),
        Err(error) => Err(error.to_string().lines().last().unwrap_or("").replace("error: ", "")),
    }
}

fn translated(source: &str) -> String {
    let dot_takes_all = has_flag(source, 's');
    let mut out = String::new();
    let mut rest = source;
    while let Some(c) = rest.chars().next() {
        let around = AROUNDS.iter().find(|(opener, _)| rest.starts_with(opener));
        let (length, text) = match (c, around) {
            (_, Some((opener, kind))) => (opener.len(), format!("(?P<{AROUND}{kind}{}>", out.len())),
            ('\\', _) if rest.starts_with(r"\b") || rest.starts_with(r"\B") => (2, format!("(?-u:{})", &rest[..2])),
            ('\\', _) => escape(rest),
            ('[', _) => class(rest),
            ('.', _) if !dot_takes_all => (1, ANY_BUT_LINE_END.to_owned()),
            ('{', _) if !is_count(rest) => (1, r"\{".to_owned()),
            _ => (c.len_utf8(), c.to_string()),
        };
        out.push_str(&text);
        rest = &rest[length..];
    }
    out
}

/// Whether the pattern turns `flag` on, as `(?is)` and `(?s:…)` do.
fn has_flag(source: &str, flag: char) -> bool {
    source.split("(?").skip(1).any(|after| after.chars().take_while(char::is_ascii_lowercase).any(|c| c == flag))
}

/// How long the class is that `text` starts with, and what it becomes. In it, `[`, `&&` and `--` are only signs.
fn class(text: &str) -> (usize, String) {
    let opener = if text.starts_with("[^") { "[^" } else { "[" };
    let mut rest = &text[opener.len()..];
    let mut out = opener.to_owned();
    if let Some(after) = rest.strip_prefix(']') {
        // In `[^]]` the first bracket is a member, or else the second would close nothing.
        let is_member = after.find([']', '[']).is_some_and(|at| after[at..].starts_with(']'));
        if !is_member {
            return (opener.len() + 1, if opener == "[^" { "(?s:.)" } else { r"[^\s\S]" }.to_owned());
        }
    }
    while let Some((length, first)) = member(rest) {
        rest = &rest[length..];
        out.push_str(&first);
        // `[\s-.]` and `[+-\w]` make no range.
        let last = rest.strip_prefix('-').filter(|after| !after.starts_with(']')).and_then(member);
        if let Some((length, last)) = last {
            rest = &rest[1 + length..];
            out.push_str(if is_set(&first) || is_set(&last) { r"\-" } else { "-" });
            out.push_str(&last);
        }
        if rest.starts_with(']') {
            return (text.len() - rest.len() + 1, out + "]");
        }
    }
    (text.len(), out)
}

/// Whether a translated member of a class stands for several characters.
fn is_set(member: &str) -> bool {
    member.starts_with('[') || member.starts_with(r"\p") || member.starts_with(r"\P")
}

/// How long the member of a class is that `text` starts with, and what it becomes.
fn member(text: &str) -> Option<(usize, String)> {
    let named = text.strip_prefix("[:").and_then(|rest| rest.split_once(":]")).map(|(name, _)| name);
    Some(match text.chars().next()? {
        '[' if let Some(name) = named.filter(|name| name.chars().all(|c| c.is_ascii_lowercase() || c == '^')) => {
            (name.len() + 4, format!("[:{name}:]"))
        }
        '\\' if text.starts_with(r"\b") => (2, by_code(8)),
        '\\' => escape(text),
        c => (c.len_utf8(), by_code(c.into())),
    })
}

/// Whether `text` starts with `{2}`, `{2,}` or `{2,5}`.
fn is_count(text: &str) -> bool {
    let after = text[1..].trim_start_matches(|c: char| c.is_ascii_digit() || c == ',' || c == ' ');
    text[1..].starts_with(|c: char| c.is_ascii_digit()) && after.starts_with('}')
}

fn by_code(code: u32) -> String {
    format!("\\x{{{code:x}}}")
}

/// The number in the first `count` hex digits of `text`.
fn hex(text: &str, count: usize) -> Option<u32> {
    u32::from_str_radix(text.get(..count)?, 16).ok()
}

/// How long the `\uXXXX`, or the pair of them, is that `text` starts with, and its character.
fn utf16_escape(text: &str) -> Option<(usize, String)> {
    let unit = |text: &str| u16::try_from(hex(text.strip_prefix(r"\u")?, 4)?).ok();
    let first = unit(text)?;
    Some(match char::decode_utf16([first, unit(&text[6..]).unwrap_or(0)]).next()? {
        Ok(whole) => (6 * whole.len_utf16(), by_code(whole.into())),
        // Half a pair stands for the characters that need pairs.
        Err(_) => (6, by_code(if matches!(first, 0xdbff | 0xdfff) { 0x10ffff } else { 0x10000 })),
    })
}

/// How long the escape is that `text` starts with, and what it becomes.
fn escape(text: &str) -> (usize, String) {
    let Some(c) = text[1..].chars().next() else { return (1, text.to_owned()) };
    let length = 1 + c.len_utf8();
    let after = &text[length..];
    let as_written = |length: usize| (length, text[..length].to_owned());
    match c {
        // In JSON Schema these are ASCII; in `regex` they are all of Unicode.
        'd' => (length, "[0-9]".to_owned()),
        'D' => (length, "[^0-9]".to_owned()),
        'w' => (length, "[0-9A-Za-z_]".to_owned()),
        'W' => (length, "[^0-9A-Za-z_]".to_owned()),
        's' => (length, format!("[{SPACES}]")),
        'S' => (length, format!("[^{SPACES}]")),
        'p' | 'P' | 'x' | 'u' if after.starts_with('{') => as_written(text.find('}').map_or(length, |end| end + 1)),
        'p' | 'P' => as_written(text.ceil_char_boundary(length + 1)),
        'x' if let Some(code) = hex(after, 2) => (length + 2, by_code(code)),
        'U' if let Some(code) = hex(after, 8) => (length + 8, by_code(code)),
        'u' if let Some(escape) = utf16_escape(text) => escape,
        'c' if after.starts_with(|c: char| c.is_ascii_alphabetic()) => {
            (length + 1, by_code(u32::from(after.as_bytes()[0] % 32)))
        }
        '0' => (length, by_code(0)),
        'Z' => (length, r"\z".to_owned()),
        _ if "123456789Afknrtvz".contains(c) => as_written(length),
        _ => (length, by_code(c.into())),
    }
}
