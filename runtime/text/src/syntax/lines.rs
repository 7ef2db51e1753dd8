//! Lines as people write them: bold, bulleted or numbered, with a key before a value or without.

use super::{Cursor, Flags, Halt, Reader, Sort, Tape, yaml};
use crate::language::{self, Sense};
use crate::report::{RepairKind, Span};
use crate::slices::span_in;

/// A value of more words than this is a phrase, whose last comma is its own.
pub(super) const LONGEST_NAME: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Line<'t> {
    /// Where `text` starts.
    pub at: usize,
    /// Without the space around it.
    pub text: &'t str,
    pub column: usize,
    pub after_blank: bool,
}

impl Line<'_> {
    pub fn end(self) -> usize {
        self.at + self.text.len()
    }
}

pub(super) fn lines(text: &str, span: Span) -> impl Iterator<Item = Line<'_>> + Clone {
    let before = text[..span.start as usize].bytes().rev().take(200).take_while(|byte| *byte != b'\n').count();
    let mut next = span.start as usize;
    let mut offset = before;
    let mut after_blank = false;
    let line_break = if text[span.range()].contains('\n') { '\n' } else { '\r' };
    text[span.range()].split_inclusive(line_break).filter_map(move |whole| {
        let indent = whole.len() - whole.trim_start().len();
        let line = Line {
            at: next + indent,
            text: unbolded(whole.trim()),
            column: std::mem::take(&mut offset) + indent,
            after_blank,
        };
        next += whole.len();
        after_blank = line.text.is_empty();
        (!after_blank).then_some(line)
    })
}

/// `**Name: Bo**` without the stars at its end. Those at its start go with the key.
fn unbolded(line: &str) -> &str {
    let inner = unbulleted(line).unwrap_or(line).strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    if inner.is_some_and(|inner| inner.contains(": ") && !inner.contains("**")) {
        &line[..line.len() - 2]
    } else {
        line
    }
}

/// A line without its bullet or number, if it has one.
pub(super) fn unbulleted(line: &str) -> Option<&str> {
    let digits = line.bytes().take(4).take_while(u8::is_ascii_digit).count();
    let rest = if digits > 0 {
        line[digits..].strip_prefix(['.', ')'])?
    } else {
        line.strip_prefix(['-', '*', '+', '•', '–'])?
    };
    let is_apart = rest.starts_with([' ', '\t']) || (rest.is_empty() && digits == 0);
    (is_apart && !is_rule(line)).then(|| rest.trim_start())
}

/// `---`, `* * *`
fn is_rule(line: &str) -> bool {
    let is_of = |sign: char| line.chars().all(|c| c == sign || c == ' ') && line.matches(sign).count() >= 3;
    ['-', '*', '_'].into_iter().any(is_of)
}

/// `value` without the rules and headings after it, which belong to what follows.
pub(super) fn without_dividers(mut value: &str) -> &str {
    let is_divider = |line: &str| {
        let is_heading = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
        is_heading || (is_rule(line) && !line.starts_with(' '))
    };
    while let Some((rest, _)) =
        value.rsplit_once('\n').filter(|(rest, last)| is_divider(last) && !rest.trim().is_empty())
    {
        value = rest.trim_end();
    }
    value
}

pub fn starts_with_bullet(text: &str) -> bool {
    unbulleted(text).is_some()
}

/// The key that a line starts with, and where its value starts.
pub(super) fn key_of(line: Line<'_>, knows: &dyn Fn(&str) -> bool) -> Option<(Span, usize)> {
    let is_markup = |c: char| "*_`\"' ".contains(c);
    let heading =
        line.text.strip_prefix('#').map(|rest| rest.trim_start_matches('#')).filter(|rest| rest.starts_with(' '));
    let whole = heading.or_else(|| unbulleted(line.text)).unwrap_or(line.text);
    let rest = whole.trim_start_matches(|c| is_markup(c) && c != '_');
    let colon = rest[..rest.floor_char_boundary(100)].match_indices([':', '：', '=']).next();
    let (length, sign) = colon.or((heading.is_some() || whole.starts_with("**")).then_some((rest.len(), "")))?;
    let key = rest[..length].trim_end_matches(|c| is_markup(c) && c != '_');
    let mut value = &rest[length + sign.len()..];
    if whole.starts_with("**") && !rest[..length].ends_with('*') {
        value = value.strip_prefix("**").unwrap_or(value);
    }
    let is_plain = matches!(sign, ":" | "：")
        && (value.is_empty() || value.starts_with([' ', '\t']) || sign == "：")
        && key.split(' ').count() <= 4
        && key.chars().all(|c| c.is_alphanumeric() || "_-/ ()".contains(c));
    let start = line.end() - rest.len();
    (!key.is_empty() && (is_plain || knows(key)))
        .then(|| (Span::new(start, start + key.len()), line.end() - value.len()))
}

/// Whether a value starts with what YAML takes for a tag, an anchor or an alias.
fn has_yaml_property(value: &str) -> bool {
    let word = value.split_whitespace().next().unwrap_or_default();
    let name = word.strip_prefix("!!").or(word.strip_prefix('&')).or(value.strip_prefix('*'));
    name.is_some_and(|name| {
        name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
    })
}

/// The comma or semicolon that ends each of several lines, and so belongs to no value.
pub(super) fn separator<'t>(mut lines: impl Iterator<Item = Line<'t>>) -> Option<char> {
    let sign = lines.next()?.text.chars().next_back().filter(|sign| ",;".contains(*sign))?;
    let more = lines.by_ref().take_while(|line| line.text.ends_with(sign)).count();
    (more > 0 && lines.next().is_none()).then_some(sign)
}

/// `"Morning Star" (painted on the stern)`: the value may be what is quoted, or all of it.
fn has_remark_after_quote(value: &str) -> bool {
    let pairs = [('"', '"'), ('`', '`'), ('“', '”'), ('\'', '\'')];
    let after = pairs.iter().find_map(|(open, close)| value.strip_prefix(*open)?.split_once(*close));
    after.is_some_and(|(_, rest)| {
        rest.starts_with(' ') && rest.trim_start().starts_with(['(', '[', '<', '←', '-', '–', '—'])
    })
}

fn signs_off(line: Line<'_>) -> bool {
    line.text.starts_with("---") || language::first(line.text).has(Sense::SignOff)
}

/// A line that belongs to the YAML `block` which ends at `end`, and lacks its indentation.
fn unindented_line<'t>(c: &Cursor<'t>, block: &str, end: usize, after: Option<Line<'t>>) -> Option<Line<'t>> {
    let after = after.filter(|line| line.text != "```");
    if block.contains('\n') {
        return after.filter(|line| !line.after_blank && !signs_off(*line));
    }
    // `# Title` has been taken for the next key.
    after.or_else(|| lines(c.text, Span::new(end, c.text.len())).next().filter(|line| line.text.starts_with('#')))
}

/// Pushes the value that runs from `start` to `end`. `after` is the first line that was not taken for a part of it.
pub(super) fn push_value(
    tape: &mut Tape,
    c: &Cursor<'_>,
    key: Option<Span>,
    (start, end): (usize, usize),
    after: Option<Line<'_>>,
) {
    let whole = &c.text[start..end];
    let mut start = end - whole.trim_start().len();
    let mut value = whole.trim();
    if let Some(code) =
        value.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).filter(|code| !code.contains('`'))
    {
        start += 1;
        value = code;
    }
    // A fence that is all of the value is markup, as it is in JSON.
    let fenced =
        value.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")).and_then(|inside| inside.split_once('\n'));
    let is_followed = after.is_some_and(|line| !line.after_blank && !signs_off(line));
    if let Some((_, code)) = fenced.filter(|(_, code)| !code.contains("```") && !is_followed) {
        return tape.push_span(Sort::Text, Flags::VERBATIM, span_in(c.text, code.trim_end()));
    }
    // YAML doubles a quote inside single quotes.
    let inner = value.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).filter(|inner| inner.contains("''"));
    if let Some(inner) = inner.filter(|inner| !inner.replace("''", "").contains(['\'', '\n'])) {
        return tape.push_owned(Sort::Str, 0, Span::new(start, end), inner.replace("''", "'"));
    }
    if value.starts_with(['"', '\'', '“']) {
        let mut reader = Reader::new(start, 0);
        let inner = Cursor::new(&c.text[..start + value.trim_end_matches([',', ';', '.']).len()], c.rules, c.budget);
        let is_one = reader.run(&inner) == Halt::Whole && inner.is_end(inner.gap(reader.at).end);
        if is_one && !reader.tape.nodes[0].has(Flags::JUDGED) {
            return tape.append(reader.tape);
        }
    }
    let block = value.lines().next().is_some_and(|first| {
        matches!(first.split(" #").next().unwrap_or(first).trim_end(), "|" | "|-" | "|+" | ">" | ">-" | ">+")
    });
    if let Some(key) = key.filter(|_| block)
        && let Some(member) = yaml::read(
            c.text,
            Span::new(
                key.start as usize,
                c.text[..c.skip(end, |byte| byte.is_ascii_whitespace())]
                    .rfind('\n')
                    .map_or(end, |last| end.max(last + 1)),
            ),
            1,
        )
        && let [_, _, scalar] = member.nodes[..]
    {
        if let Some(line) = unindented_line(c, value, end, after) {
            tape.note(RepairKind::DroppedWords, line.at, line.end());
        }
        return tape.push_owned(Sort::Str, 0, Span::new(start, end), member.text(scalar, c.text).into_owned());
    }
    if !value.contains('\n') {
        let comment = [" # ", " // "]
            .iter()
            .filter_map(|sign| value.split_once(sign))
            .find(|(_, said)| said.starts_with(char::is_alphabetic));
        value = comment.map_or(value, |(before, _)| before.trim_end());
    }
    let is_prose = value.len() > 40 || value.ends_with(['.', ',', ':', '!', '?']);
    let goes_on = after
        .filter(|line| !is_rule(line.text))
        .is_some_and(|line| if line.after_blank { is_prose && !signs_off(line) } else { !signs_off(line) || is_prose });
    // The comma of `Ann Lee,` may be a separator.
    let has_comma = value.ends_with(',') && value.split_whitespace().count() <= LONGEST_NAME;
    let is_unclosed = value.strip_prefix('"').is_some_and(|rest| !rest.replace("\\\"", "").contains(['"', '”']));
    let has_odd_quotes = key.is_some() && (is_unclosed || has_remark_after_quote(value));
    let is_doubtful = goes_on || block || has_comma || has_yaml_property(value) || has_odd_quotes;
    let flags = Flags::LOOSE | Flags::JUDGED | if is_doubtful { Flags::OPEN_ENDED } else { 0 };
    tape.push(Sort::Text, flags, start, start + value.len());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_and_headings_belong_to_what_follows() {
        assert_eq!(without_dividers(" Good.\n\n* * *\n## Next"), " Good.");
        assert_eq!(without_dividers(" |\n  a\n  ---"), " |\n  a\n  ---");
        assert_eq!(["* * *", "* a"].map(unbulleted), [None, Some("a")]);
    }
}
