//! Tells a bracket that may open an answer from one in prose or code.

use super::Way;
use super::mentions::is_mentioned;
use crate::syntax::Cursor;
use crate::syntax::scan::next_token;

/// How far ahead a list of bare words must close.
const LONGEST_BARE_LIST: usize = 2000;

/// Whether the text before `at` announces a value: the start of a line, a colon, or "is".
fn is_introduced(c: &Cursor<'_>, at: usize, fresh: usize) -> bool {
    let before = c.text[c.text.ceil_char_boundary(fresh.max(at.saturating_sub(200)))..at]
        .trim_end_matches([' ', '\t', '*', '`']);
    matches!(before, "" | ",")
        || before.ends_with(['\n', ':', '：', '=', '>'])
        || [" is", " are", " be"].iter().any(|verb| before.ends_with(verb))
}

/// Whether a quote, or one word and a colon, follows the brace at `at`.
#[inline]
pub(super) fn plainly_opens_object(bytes: &[u8], at: usize) -> bool {
    let (first, at) = next_token(bytes, at + 1);
    let length = bytes[at..].iter().take(64).take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'_').count();
    first == b'"' || (length > 0 && bytes[at + length..].starts_with(b": "))
}

/// Whether `name": ` and a value stand at `at`, as in a reply that was prefilled with `{"`.
pub(super) fn is_rest_of_key(c: &Cursor<'_>, at: usize) -> bool {
    let end = c.skip(at, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    end > at && c.starts(end, "\":") && c.starts_value(c.gap(end + 2).end)
}

/// A decision that no later text can change, so that a stream need not wait for any.
fn whatever_follows(c: &Cursor<'_>) -> Way {
    c.saw_end.set(false);
    Way::Json
}

/// How to read the value that the bracket at `at` opens, or else where to look on. `fresh` is where the last
/// fence, tag or value ended.
pub(super) fn opens_value(c: &Cursor<'_>, at: usize, fresh: usize) -> Result<Way, usize> {
    let (mut first, mut last, mut openers) = (at, 0, 0);
    while let (sign @ (b'{' | b'['), end) = c.sign(first) {
        first = c.skip(end, |byte| byte.is_ascii_whitespace());
        (last, openers) = (sign, openers + 1);
    }
    if openers > c.rules.max_depth {
        return Ok(whatever_follows(c));
    }
    let past = c.text.floor_char_boundary(c.text[..first].trim_end().len());
    let is_indexing = at > fresh && (c.bytes[at - 1].is_ascii_alphanumeric() || b"_^$\\)]".contains(&c.bytes[at - 1]));
    let introduced = is_introduced(c, at, fresh);
    let is_flat = || c.byte(c.skip(first, |byte| !b"[]{\n".contains(&byte))) == b']';
    if !introduced && openers == 1 && last == b'[' && is_mentioned(c, at, fresh) && is_flat() {
        return Err(past.max(at + 1));
    }
    // A stray `["` in a sentence would take the first quote of the answer after it for its own closing one.
    if !introduced && c.byte(first) == b'"' {
        let closer = c.find(first + 1, "\"").filter(|closer| !b",:]}".contains(&c.byte(c.skip_spaces(closer + 1))));
        if closer.is_some_and(|closer| c.text[first..closer].trim_end().ends_with(['{', '['])) {
            return Err(first);
        }
    }
    if c.byte(first) == b'"' && last == b'{' {
        return Ok(Way::Json);
    }
    if introduced || c.bytes[past..first].contains(&b'\n') {
        first = c.gap(first).end;
    }
    while c.starts(first, "\\n") || (c.byte(first) == b' ' && !c.is_end(first)) {
        first += if c.byte(first) == b' ' { 1 } else { 2 };
    }
    if c.starts(first, "\\\"") || (c.byte(first) == b'{' && c.starts(c.gap(first + 1).end, "\\\"")) {
        return Ok(Way::Escaped);
    }
    let word_end = c.skip(first, |byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    let is_value = match last {
        _ if c.is_end(word_end) => introduced || openers > 1,
        b'{' if c.key(first, false).is_some() => !is_indexing || c.starts_member(first),
        _ if is_indexing => false,
        _ if c.quote(first).is_some() || (c.byte(word_end) == b'(' && word_end > first && introduced) => true,
        _ => {
            let window = &c.bytes[first..c.bytes.len().min(first + LONGEST_BARE_LIST)];
            let end = first + memchr::memchr2(b']', b'}', window).unwrap_or(window.len());
            c.budget.spend((end - first) / 8);
            let inside = &c.text[first..c.text.floor_char_boundary(end)];
            let is_data = c.starts_value(first) || c.byte(first) == b'(';
            // `[0, 10)` is an interval.
            let sign = inside.bytes().find(|byte| b"()[{\"'\n".contains(byte));
            if is_data && openers == 1 && sign == Some(b')') {
                return Err(past.max(at + 1));
            }
            // In `[[1], 2]` the comma stands after a closer, and still inside the outer list.
            let past_closers = c.skip(end, |byte| b"]}".contains(&byte) || byte.is_ascii_whitespace());
            let closers = c.bytes[end..past_closers].iter().filter(|byte| !byte.is_ascii_whitespace()).count();
            let goes_on = (1..openers).contains(&closers) && c.byte(past_closers) == b',';
            c.budget.spend(past_closers - end);
            if (is_data && inside.contains(',') && last == b'[') || (goes_on && (is_data || inside.is_empty())) {
                return Ok(whatever_follows(c));
            }
            let after = c.skip(end, |byte| b"]}.,;*` \t\r".contains(&byte));
            let stands_alone = introduced
                && (c.is_end(after)
                    || c.byte(after) == b'\n'
                    || c.is_boundary(after)
                    || c.starts(after, "//")
                    || b"[{".contains(&c.byte(after)));
            let is_tag = inside.starts_with('/')
                || (inside.len() > 2 && inside.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_'));
            if is_data {
                stands_alone || end == first + LONGEST_BARE_LIST
            } else {
                stands_alone && !is_tag && (last == b'[' || inside.is_empty() || inside.contains([',', ':', '=']))
                    || (introduced && last == b'{' && inside.contains("\":"))
            }
        }
    };
    if is_value { Ok(Way::Json) } else { Err(past.max(at + 1)) }
}

/// The start of `name(key=…)`, if the parenthesis at `at` belongs to such a call that begins its line.
pub(super) fn call_before(c: &Cursor<'_>, at: usize, fresh: usize) -> Option<usize> {
    let length = c.bytes[fresh..at]
        .iter()
        .rev()
        .take(80)
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte))
        .count();
    let first = c.skip(at + 1, |byte| byte.is_ascii_whitespace());
    let keyword = c.skip(first, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_call = length > 0
        && c.bytes[at - length].is_ascii_alphabetic()
        && keyword > first
        && c.byte(c.skip_spaces(keyword)) == b'=';
    (is_call && is_introduced(c, at - length, fresh)).then(|| at - length)
}

/// Where a value that could not be read ends: at its balancing closer, or at a line that plainly starts afresh.
/// `None` if it runs to the end of the text.
pub(crate) fn end_of_broken(c: &Cursor<'_>, mut at: usize, mut depth: usize) -> Option<usize> {
    let mut in_string = false;
    while depth > 0 && !c.is_end(at) {
        let starts_line = at > 0 && c.bytes[at - 1] == b'\n';
        let after_blank = starts_line && c.bytes[..at - 1].ends_with(b"\n");
        match c.bytes[at] {
            b'{' | b'A'..=b'Z' if after_blank => break,
            b'`' | b'<' | b'[' if starts_line && (c.is_boundary(at) || c.starts(at, "```")) => break,
            b'\\' if c.byte(at + 1).is_ascii() => at += 1,
            b'"' => in_string = !in_string,
            b'\n' => in_string = false,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    (depth == 0 || at < c.bytes.len()).then_some(at.min(c.bytes.len()))
}

/// Where JSON that was escaped once more ends: after its balancing closer, or at the end of the text.
pub(super) fn end_of_escaped(c: &Cursor<'_>, start: usize) -> usize {
    let (mut depth, mut in_string, mut backslashes) = (0usize, false, 0);
    for (at, byte) in c.bytes.iter().enumerate().skip(start) {
        match byte {
            // `\"` is a string's own quote, and `\\\"` one inside it.
            b'"' if backslashes % 4 == 1 => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string && depth <= 1 => return at + 1,
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
        backslashes = if *byte == b'\\' { backslashes + 1 } else { 0 };
    }
    c.bytes.len()
}
