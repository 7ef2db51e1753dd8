//! The scale that follows a number in a source: `$5 million`, `5k`, `3万`.

use super::signs::{currency_before, ends_in_currency, has_cents, past_currency, without_currency};
use super::words::{is_currency_code, is_spaced_letter};
use crate::language::affixes::{
    APPROXIMATING, CURRENCY_SCALE_LETTERS, DOUBTFUL_SCALE_LETTERS, MONEY_SCALE_LETTERS, RANGE_JOINTS,
    RUPEE_SCALE_LETTERS, SCALE_CHARACTERS, SCALE_LETTERS, SCALE_WORDS, SCALED_UNITS, power,
};

/// No number has more scales than `5 hundred thousand million`.
const MOST_SCALES: usize = 3;
const LONGEST_WORD: usize = 12;
/// Between a number and its scale there may be a line break, a mail's `>`, or the end of Markdown's emphasis.
const LONGEST_GAP: usize = 6;

#[derive(Clone, Copy, Default)]
pub(super) struct Scale {
    /// Of ten.
    pub power: usize,
    /// How many bytes it takes after the digits.
    pub length: usize,
    /// It may be a unit too.
    pub is_doubtful: bool,
}

/// The scale of the number `digits`, which stands between `before` and `after`.
pub(super) fn between(before: &str, digits: &str, after: &str) -> Scale {
    let has_currency_before = ends_in_currency(before);
    let mut scale = Scale::default();
    for _ in 0..MOST_SCALES {
        let Some(next) = first(&after[scale.length..], has_currency_before) else { break };
        scale = Scale { power: scale.power + next.power, length: scale.length + next.length, ..next };
    }
    let is_settled = scale.length > 0 && !scale.is_doubtful;
    if is_settled {
        return scale;
    }
    in_currency_before(before, digits).or_else(|| of_rupees(before, digits, after)).unwrap_or(scale)
}

/// The scale in `Rs 450 Cr`. On a bank statement, `Rs 450.00 Cr` is a credit.
fn of_rupees(before: &str, digits: &str, after: &str) -> Option<Scale> {
    if currency_before(before) != Some("INR") {
        return None;
    }
    let spaced = after.strip_prefix([' ', '\u{a0}']).unwrap_or(after);
    let (word, rest) = spaced.split_at(spaced.bytes().take(LONGEST_WORD).take_while(u8::is_ascii_alphanumeric).count());
    // In `₹500 L&T` the letter starts a name.
    if rest.starts_with(['&', '\'']) {
        return None;
    }
    let power = power(RUPEE_SCALE_LETTERS, word)?;
    Some(Scale { power, length: after.len() - rest.len(), is_doubtful: has_cents(digits) })
}

/// The power of a currency with a scale in its name: `MSEK`, `kEUR`.
fn power_of_currency(word: &str) -> Option<usize> {
    let (letter, code) = word.split_at_checked(1)?;
    let is_code = code.len() == 3 && is_currency_code(code);
    if is_code { power(CURRENCY_SCALE_LETTERS, letter) } else { None }
}

/// The scale in `TEUR 450`. It may belong to a number before it, or head a column of a year: `MSEK 2023`.
fn in_currency_before(before: &str, digits: &str) -> Option<Scale> {
    let before = before.strip_suffix([' ', '\u{a0}'])?;
    let (rest, word) = before.split_at_checked(before.len().checked_sub("TEUR".len())?)?;
    if rest.ends_with(is_spaced_letter) {
        return None;
    }
    let follows_number = rest.strip_suffix(' ').is_some_and(|rest| rest.ends_with(char::is_numeric));
    let may_be_year = digits.len() == 4 && (digits.starts_with("19") || digits.starts_with("20"));
    Some(Scale { power: power_of_currency(word)?, length: 0, is_doubtful: follows_number || may_be_year })
}

/// Whether a price with cents has no scale after it, as a receipt's total has none.
pub(super) fn may_be_receipt(text: &str) -> bool {
    let is_plain_price = |at: usize| {
        let [b'0'..=b'9', b'0'..=b'9', rest @ ..] = &text.as_bytes()[at + 1..] else { return false };
        let has_more_digits = rest.first().is_some_and(u8::is_ascii_digit);
        text[..at].ends_with(char::is_numeric) && !has_more_digits && first(&text[at + 3..], true).is_none()
    };
    text.match_indices(['.', ',']).any(|(at, _)| is_plain_price(at))
}

/// A till follows a price with a letter for the rate of tax: `MILK $3.49 T`.
pub(super) fn may_be_tax_letter(digits: &str, after: &str) -> bool {
    let [b' ', b'A'..=b'Z', rest @ ..] = after.as_bytes() else { return false };
    has_cents(digits) && matches!(rest, [] | [b' '] | [b'\n' | b'\r' | b'\t', ..] | [b' ', b' ' | b'\n' | b'\r', ..])
}

/// The scale that `text` starts with, after the bracket that closes a negative amount.
pub(super) fn after_bracket(text: &str) -> Scale {
    first(text, false).unwrap_or_default()
}

fn first(text: &str, has_currency_before: bool) -> Option<Scale> {
    let is_gap = |c: &char| (c.is_whitespace() && *c != '\t') || "*->".contains(*c) || APPROXIMATING.contains(c);
    let (gap, rest) = text.split_at(text.chars().take(LONGEST_GAP).take_while(is_gap).map(char::len_utf8).sum());
    let character = rest.chars().next()?;
    let is_on_line = !gap.contains(['\n', '\r']);
    let scale = |power: usize, length: usize| Scale { power, length: gap.len() + length, is_doubtful: false };
    if let Some(power) = power(SCALE_CHARACTERS, &rest[..character.len_utf8()]) {
        let is_unit = SCALED_UNITS.iter().any(|unit| rest.starts_with(unit));
        return (is_on_line && !is_unit).then_some(scale(power, character.len_utf8()));
    }
    // In `$4.5B¹` the last sign marks a footnote.
    let is_of_word = |c: &char| is_spaced_letter(*c) && (c.is_ascii() || !c.is_numeric() || !has_currency_before);
    let length: usize = rest.chars().take(LONGEST_WORD).take_while(is_of_word).map(char::len_utf8).sum();
    let (word, after) = rest.split_at(length);
    // A capital on the next line starts a sentence.
    if let (Some(power), true) = (power(SCALE_WORDS, &word.to_lowercase()), is_on_line || character.is_lowercase()) {
        return Some(scale(power, length));
    }
    if let (Some(power), true) = (power_of_currency(word), is_on_line) {
        // In `2023 MSEK 45` it is that of the next number.
        let is_doubtful = after.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_numeric));
        return Some(Scale { is_doubtful, ..scale(power, length) });
    }
    // In `cable 5m $12` the currency is that of the next number.
    let beyond = past_currency(after);
    let has_currency_after = beyond.len() < after.len() && !beyond.starts_with(|c: char| c.is_ascii_digit());
    let is_money = has_currency_before || has_currency_after;
    // In `$5 T-shirt` and `£5 B&Q` the letter starts a word.
    let is_apart = matches!(gap, " " | "\u{a0}") && !after.starts_with(['-', '&']);
    if is_money && (gap.is_empty() || is_apart) {
        let tables = [SCALE_LETTERS, DOUBTFUL_SCALE_LETTERS, MONEY_SCALE_LETTERS];
        return tables.iter().find_map(|table| power(table, word)).map(|power| scale(power, length));
    }
    if !gap.is_empty() {
        return None;
    }
    let doubtful = power(DOUBTFUL_SCALE_LETTERS, word).map(|power| Scale { is_doubtful: true, ..scale(power, length) });
    power(SCALE_LETTERS, word).map(|power| scale(power, length)).or(doubtful)
}

/// Whether `gap` makes a range of the numbers around it.
pub(super) fn joins_range(gap: &str) -> bool {
    RANGE_JOINTS.contains(&without_currency(gap).trim())
}

/// `digits`, which has no sign and no exponent, times ten to the `power`.
pub(super) fn scaled(digits: &str, power: usize) -> String {
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let fraction = format!("{fraction:0<power$}");
    let (moved, rest) = fraction.split_at(power);
    let whole = format!("{whole}{moved}");
    format!("{:0>1}.{rest}", whole.trim_start_matches('0'))
}
