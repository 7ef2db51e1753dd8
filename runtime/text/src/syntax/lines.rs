//! `key: value` lines, as people write them: bold, numbered, and with prose around.
//!
//! One level is read at a time. A value is untyped text, and the type decides whether to read lines in it again.

use super::{Cursor, Flags, Halt, Reader, Sort, Tape, words, yaml};
use crate::language::{self, Sense};
use crate::markup::Fence;
use crate::report::{RepairKind, Span};
use crate::slices::{span_in, tail};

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
    let (mut next, mut offset, mut after_blank) = (span.start as usize, before, false);
    let line_break = if text[span.range()].contains('\n') { '\n' } else { '\r' };
    text[span.range()].split_inclusive(line_break).filter_map(move |whole| {
        let indent = whole.len() - whole.trim_start().len();
        let line = Line {
            at: next + indent,
            text: unbolded(whole.trim()),
            column: std::mem::take(&mut offset) + indent,
            after_blank,
        };
        (next, after_blank) = (next + whole.len(), line.text.is_empty());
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
fn without_dividers(mut value: &str) -> &str {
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

fn signs_off(line: Line<'_>) -> bool {
    line.text.starts_with("---") || language::first(line.text).has(Sense::SignOff)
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
    let (mut start, mut value) = (end - whole.trim_start().len(), whole.trim());
    if let Some(code) =
        value.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).filter(|code| !code.contains('`'))
    {
        (start, value) = (start + 1, code);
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
    let is_doubtful = goes_on || block || has_comma || has_yaml_property(value);
    let flags = Flags::LOOSE | Flags::JUDGED | if is_doubtful { Flags::OPEN_ENDED } else { 0 };
    tape.push(Sort::Text, flags, start, start + value.len());
}

/// What the caller wants of `key: value` lines.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    /// An object that starts at the first known key.
    Fields,
    /// An object of any keys.
    Entries,
    /// A list of objects, with a new one wherever the first key comes again.
    Records,
}

/// A member whose value may still grow.
struct Member {
    key: Span,
    value: (usize, usize),
    /// The lines after the value that are its own only if another key follows.
    pending: Option<usize>,
}

pub fn members(c: &Cursor<'_>, span: Span, wanted: Wanted, knows: &dyn Fn(&str) -> bool) -> Option<Tape> {
    let key_text = |key: Span| &c.text[key.range()];
    let opens = |line: &Line<'_>| {
        key_of(*line, knows)
            .is_some_and(|(key, value)| knows(key_text(key)) || (wanted == Wanted::Entries && value < line.end()))
    };
    let mut rest = lines(c.text, span).skip_while(|line| !opens(line)).peekable();
    // An echo of the template may stand before the answer.
    let member = |line: Line<'_>| {
        key_of(line, knows).map(|(key, value)| (key_text(key), words::is_stand_in(c.text[value..line.end()].trim())))
    };
    if let Some((key, true)) = member(*rest.peek()?).filter(|_| wanted == Wanted::Fields)
        && let Some(echoed) = rest.clone().position(|line| member(line) == Some((key, false)))
    {
        rest.nth(echoed - 1);
    }
    let first = *rest.peek()?;
    // A list with an item in braces is one for `bullets`.
    let is_braced =
        |line: Line<'_>| line.column <= first.column && unbulleted(line.text).is_some_and(|item| item.starts_with('{'));
    if wanted == Wanted::Records && lines(c.text, span).any(is_braced) {
        return None;
    }
    let separator = separator(rest.clone().filter(opens));
    let (first_key, _) = key_of(first, knows)?;
    let (bulleted, by_heading) = (unbulleted(first.text).is_some(), first.text.starts_with('#'));
    let level = first.column
        + if wanted == Wanted::Records {
            first.text.len() - unbulleted(first.text).unwrap_or(first.text).len()
        } else {
            0
        };

    let mut tape = Tape::default();
    tape.notes.add(RepairKind::Lines, span);
    let list = (wanted == Wanted::Records).then(|| tape.open(Sort::List, first.at));
    let mut object = tape.open(Sort::Object, first.at);
    let (mut member, mut after) = (None::<Member>, None);
    let push = |tape: &mut Tape, member: Member, after: Option<Line<'_>>| {
        tape.push(Sort::Str, 0, member.key.start as usize, member.key.end as usize);
        let start = member.value.0;
        let end = start + without_dividers(&c.text[start..member.value.1]).len();
        // A heading of the keys' own level may start a section that is no part of the value.
        if by_heading && c.text[start..end].lines().any(|line| line.split(' ').next() == first.text.split(' ').next()) {
            tape.note(RepairKind::Guess, start, end);
        }
        let has_separator = separator.is_some_and(|sign| c.text[start..end].ends_with(sign));
        push_value(tape, c, Some(member.key), (start, end - usize::from(has_separator)), after);
    };
    let mut is_in_code = false;
    for line in rest {
        if let Some(language) = line.text.strip_prefix("```") {
            is_in_code = Fence::of(language) == Fence::Code;
        }
        let so_far = member.as_ref().map_or("x", |member| c.text[member.value.0..member.value.1].trim());
        let is_bullet = unbulleted(line.text).is_some();
        let key = key_of(line, knows).filter(|(key, _)| {
            let in_block = (is_bullet && !bulleted) || so_far.is_empty() || so_far.ends_with(':');
            let is_step = key_text(*key).contains(|c: char| c.is_ascii_digit()) && wanted != Wanted::Entries;
            let is_known = knows(key_text(*key))
                && !(is_bullet && !bulleted && (so_far.is_empty() || unbulleted(so_far).is_some()));
            line.column <= level + 1
                && !is_in_code
                && !is_open_fence(so_far)
                && (is_known || (!in_block && !is_step))
                && (!by_heading || line.text.starts_with('#'))
        });
        match (key, &mut member) {
            (Some((key, value)), _) => {
                if wanted == Wanted::Entries && line.after_blank && language::is(key_text(key), Sense::Explanation) {
                    tape.notes.add(RepairKind::Guess, key);
                }
                if !knows(key_text(key)) && amends_field(key_text(key), knows) {
                    tape.notes.add(RepairKind::Rival, key);
                }
                let repeats = list.is_some() && member.is_some() && key_text(key) == key_text(first_key);
                if let Some(mut done) = member.replace(Member { key, value: (value, line.end()), pending: None }) {
                    done.value.1 = done.pending.filter(|_| !repeats).unwrap_or(done.value.1);
                    let lost = done.pending.filter(|_| repeats).map(|end| Span::new(done.value.1, end));
                    // After a paragraph, `Strengths: …` may go on the text and be no member.
                    let is_member = knows(key_text(key))
                        || language::senses(key_text(key)).any(&[Sense::Aside, Sense::Explanation]);
                    let may_go_on = wanted == Wanted::Fields && line.after_blank && !is_member;
                    push(&mut tape, done, may_go_on.then_some(line));
                    if let Some(lost) = lost.filter(|lost| !c.text[lost.range()].lines().all(is_heading)) {
                        tape.notes.add(RepairKind::DroppedWords, lost);
                    }
                }
                if repeats {
                    tape.close(object, line.at);
                    object = tape.open(Sort::Object, line.at);
                }
                after = None;
            }
            (None, Some(member))
                if member.pending.is_none()
                    && (line.column > level
                        || is_bullet
                        || so_far.is_empty()
                        || by_heading
                        || is_unclosed(so_far)
                        || is_open_fence(so_far)
                        || line.text.trim_matches([']', '}', ',']).is_empty()) =>
            {
                member.value.1 = line.end();
            }
            (None, Some(member)) => (member.pending, after) = (Some(line.end()), after.or(Some(line))),
            (None, None) => {}
        }
        c.budget.spend(line.text.len());
    }
    let last = member.as_ref()?;
    // A block under a last key that is unknown, as under `Corrected:`, may be another answer.
    let is_block =
        wanted == Wanted::Fields && !knows(key_text(last.key)) && c.text[last.value.0..last.value.1].contains('\n');
    let end = if is_block { last.key.start as usize } else { last.value.1 };
    // `note`, or `note 2: late`, right under the members is one more of them.
    let names_field = |line: &Line<'_>| line.text.split(|c: char| c.is_ascii_digit()).take(1).any(knows);
    if let Some(line) = after.filter(|line| !line.after_blank && names_field(line)) {
        tape.note(RepairKind::DroppedWords, line.at, line.end());
    }
    push(&mut tape, member?, after);
    [Some(object), list].into_iter().flatten().for_each(|open| tape.close(open, end));
    Some(tape)
}

/// `Final answer` or `Corrected total`, where the rest is a field.
fn amends_field(key: &str, knows: &dyn Fn(&str) -> bool) -> bool {
    key.split_once(' ')
        .is_some_and(|(first, rest)| language::senses(first).any(&[Sense::Final, Sense::Correction]) && knows(rest))
}

/// Whether a line between two records only heads the next: `## Second`, `**Item 2**`, `Item 2:`.
fn is_heading(line: &str) -> bool {
    let line = line.trim();
    !words::has_word(line) || line.starts_with(['#', '*']) || line.ends_with(|c: char| c == ':' || c.is_ascii_digit())
}

fn is_open_fence(value: &str) -> bool {
    value.strip_prefix("```").is_some_and(|rest| !rest.ends_with("```") && !tail(rest, 400).contains("```"))
}

/// Whether a value opens a bracket that its last line has not closed.
fn is_unclosed(value: &str) -> bool {
    value.starts_with(['[', '{']) && !value.trim_end_matches(',').ends_with([']', '}'])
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
