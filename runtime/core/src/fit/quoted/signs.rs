//! Whether a number in a source is negative: `-5`, `-$5`, and in accounts `(40.00)` or `40.00-`.

use std::ops::Range;

use super::words::is_currency_code;
use crate::fit::numerals::MINUS;

/// How far the lines above and below a number are searched for its column.
const NEAR_BYTES: usize = 400;
const NEAR_LINES: usize = 2;

fn is_currency_sign(c: char) -> bool {
    matches!(c, '$' | '¢'..='¥' | '₠'..='⃀' | '฿' | '＄' | '￡' | '￥' | '￦')
}

/// `before` without the currency that it ends in, such as `$`, `US$` or `EUR `.
pub(super) fn without_currency(before: &str) -> &str {
    let spaced = before.strip_suffix([' ', '\u{a0}']).unwrap_or(before);
    let unsigned = spaced.strip_suffix(is_currency_sign).unwrap_or(spaced);
    let letters = unsigned.bytes().rev().take(4).take_while(u8::is_ascii_alphabetic).count();
    let start = unsigned.len() - letters;
    if is_currency_code(&spaced[start..]) {
        &spaced[..start]
    } else if unsigned.len() < spaced.len() {
        unsigned
    } else {
        before
    }
}

/// `after` without the currency that it starts with.
pub(super) fn past_currency(after: &str) -> &str {
    let spaced = after.strip_prefix([' ', '\u{a0}']).unwrap_or(after);
    let letters = spaced.bytes().take(4).take_while(u8::is_ascii_alphabetic).count();
    match spaced.strip_prefix(is_currency_sign) {
        Some(rest) => rest,
        None if is_currency_code(&spaced[..letters]) => &spaced[letters..],
        None => after,
    }
}

/// The number at `digits` with its sign, if it is negative.
pub(super) fn negative(text: &str, digits: &Range<usize>) -> Option<Range<usize>> {
    let leading = minus(&text[..digits.start]).map(|start| start..digits.end);
    leading.or_else(|| trailing_minus(text, digits)).or_else(|| bracketed(text, digits))
}

/// Where the minus sign after `before` starts. In `3-5` and `5%-7%` there is none.
fn minus(before: &str) -> Option<usize> {
    let rest = without_currency(before).strip_suffix(MINUS)?;
    let is_joint = rest.ends_with(|c: char| c.is_alphanumeric() || is_currency_sign(c) || "-%)".contains(c));
    // `$-5` and `EUR-5` have a sign, and `5€-7€` has none.
    let bare = without_currency(rest);
    let follows_currency = bare.len() < rest.len() && !bare.trim_end().ends_with(char::is_numeric);
    (!is_joint || follows_currency).then_some(rest.len())
}

fn has_cents(digits: &str) -> bool {
    digits.rsplit_once(['.', ',']).is_some_and(|(_, fraction)| fraction.len() == 2)
}

fn ends_cell(after: &str) -> bool {
    let rest = after.strip_prefix(' ').unwrap_or(after);
    let is_next_field = after.starts_with([',', ';']) && !after[1..].starts_with(' ');
    rest.is_empty() || rest.starts_with(['\n', '\r', '\t', '|', ' ', '"']) || is_next_field
}

fn starts_cell(before: &str) -> bool {
    let rest = before.strip_suffix(' ').unwrap_or(before);
    let is_next_field = before.ends_with([',', ';', '"']);
    rest.is_empty() || rest.ends_with(['\n', '\r', '\t', '|', ' ', ':']) || rest.ends_with("..") || is_next_field
}

fn trailing_minus(text: &str, digits: &Range<usize>) -> Option<Range<usize>> {
    let after = text[digits.end..].strip_prefix('-')?;
    (has_cents(&text[digits.clone()]) && ends_cell(past_currency(after))).then_some(digits.start..digits.end + 1)
}

/// The brackets around a number in a column of amounts. In `Bo (40) came` and `(1) Pay` they mean nothing.
fn bracketed(text: &str, digits: &Range<usize>) -> Option<Range<usize>> {
    let before = without_currency(&text[..digits.start]).strip_suffix(['(', '（'])?;
    let after = past_currency(&text[digits.end..]).strip_prefix([')', '）'])?;
    let whole = before.len()..text.len() - after.len();
    let written = &text[digits.clone()];
    let is_amount = written.contains(['.', ',']);
    let before = without_currency(before);
    let after = past_currency(after);

    let is_numbering = !is_amount && (before.is_empty() || before.ends_with(['\n', '\r']));
    let is_after_number =
        before.strip_suffix(' ').is_some_and(|rest| rest.trim_end_matches(')').ends_with(char::is_numeric));
    let is_before_number =
        after.strip_prefix(' ').is_some_and(|rest| rest.trim_start_matches(['(', '$']).starts_with(char::is_numeric));
    let ends_cell = ends_cell(after) || (is_amount && is_before_number);
    if !ends_cell {
        return None;
    }
    let has_own_cell = starts_cell(before) || (is_amount && is_after_number);
    let is_alone_on_line = is_numbering && after.trim_start_matches(' ').starts_with(['\n', '\r']);
    if has_own_cell && !is_numbering {
        return Some(whole);
    }
    if is_numbering && !is_alone_on_line && !after.is_empty() {
        return None;
    }
    // `Tea ($3.00)` among its like is a price list, and `Refund (3.00)` among its like is an account.
    let is_price = text[whole.clone()].contains(is_currency_sign);
    let is_in_column = near_lines(text, &whole).any(|line| match last_number(line) {
        Some((other, false)) => has_cents(other) == has_cents(written),
        Some((other, true)) => has_cents(other) && has_cents(written) && !is_price,
        None => false,
    });
    is_in_column.then_some(whole)
}

/// The lines just above and below the one that holds `place`.
fn near_lines<'t>(text: &'t str, place: &Range<usize>) -> impl Iterator<Item = &'t str> {
    let above = &text[text.ceil_char_boundary(place.start.saturating_sub(NEAR_BYTES))..place.start];
    let below = &text[place.end..text.floor_char_boundary(place.end + NEAR_BYTES)];
    let is_filled = |line: &&str| line.contains(char::is_alphanumeric);
    let above = above.rsplit(['\n', '\r']).skip(1).filter(is_filled).take(NEAR_LINES);
    above.chain(below.split(['\n', '\r']).skip(1).filter(is_filled).take(NEAR_LINES))
}

/// The number that a line ends in, and whether it is in brackets.
fn last_number(line: &str) -> Option<(&str, bool)> {
    let line = without_currency(line.trim_end()).trim_end();
    let inside = without_currency(line.strip_suffix(')').unwrap_or(line)).trim_end();
    let start = inside.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ',').len();
    inside.ends_with(|c: char| c.is_ascii_digit()).then(|| (&inside[start..], line.ends_with(')')))
}
