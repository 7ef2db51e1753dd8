//! Whether a number in a source is negative: `-5`, `-$5`, and in accounts `(40.00)` or `40.00-`.

use std::ops::Range;

use super::words::{is_currency_code, is_spaced_letter};
use crate::fit::numerals::MINUS;
use crate::fit::units;
use crate::language::affixes::{DEBIT, MINUS_WORDS, NEGATIVE, SCALE_WORDS, power};
use crate::language::measures::ABBREVIATED_CURRENCIES;
use crate::slices::tail;

/// How far the lines above and below a number are searched for its column.
const NEAR_BYTES: usize = 400;
const NEAR_LINES: usize = 2;
/// How far a spreadsheet sets a currency from its amount.
const MOST_PADDING: usize = 16;
/// Japanese accounts write these for a minus.
const TRIANGLES: [char; 2] = ['△', '▲'];

/// A number with its sign.
pub(super) struct Negative {
    pub whole: Range<usize>,
    /// The sign may be none, as in `Ana (40)` above `Room 12`.
    pub is_doubtful: bool,
}

pub(super) fn is_currency_sign(c: char) -> bool {
    matches!(c, '$' | '¢'..='¥' | '₠'..='⃀' | '฿' | '＄' | '￡' | '￥' | '￦')
}

/// `before` without the currency that it ends in, such as `$`, `US$`, `EUR ` or `Rs. `.
pub(super) fn without_currency(before: &str) -> &str {
    let spaced = before.strip_suffix([' ', '\u{a0}']).unwrap_or(before);
    if let Some(rest) = ABBREVIATED_CURRENCIES.iter().find_map(|short| without_abbreviation(spaced, short)) {
        return rest;
    }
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

pub(super) fn ends_in_currency(before: &str) -> bool {
    without_currency(before).len() < before.len()
}

/// The code of the currency that `before` ends in.
pub(super) fn currency_before(before: &str) -> Option<&'static str> {
    units::currency(before[without_currency(before).len()..].trim().trim_end_matches('.'))
}

fn without_abbreviation<'t>(text: &'t str, short: &str) -> Option<&'t str> {
    let rest = text.strip_suffix('.').unwrap_or(text).strip_suffix(short)?;
    // In `45 kr. 12 people came`, it belongs to the number before.
    let starts_amount = !rest.ends_with(char::is_alphabetic) && !rest.trim_end_matches(' ').ends_with(char::is_numeric);
    starts_amount.then_some(rest)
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

/// The code of the currency that `after` starts with, as a sign, a code, or a word of another alphabet such as `đ`.
pub(super) fn currency_after(after: &str) -> Option<&'static str> {
    const LONGEST_NAME: usize = 5;
    let spaced = after.strip_prefix([' ', '\u{a0}']).unwrap_or(after);
    let length = spaced.chars().take(LONGEST_NAME).take_while(|c| c.is_alphabetic()).map(char::len_utf8).sum();
    let word = &spaced[..length];
    let sign = &after[..after.len() - past_currency(after).len()];
    units::currency(if sign.is_empty() && !word.is_ascii() { word } else { sign.trim() })
}

/// The number at `digits` with its sign, if it may be negative.
pub(super) fn negative(text: &str, digits: &Range<usize>) -> Option<Negative> {
    if let Some(start) = minus(&text[..digits.start]) {
        return Some(Negative { whole: start..digits.end, is_doubtful: false });
    }
    trailing_minus(text, digits)
        .or_else(|| bracketed(text, digits))
        .or_else(|| spaced_minus(text, digits))
        .or_else(|| spelled_minus(text, digits))
        .or_else(|| debit(text, digits))
}

/// `before` without the currency that it ends in, however far that is set from the number: `$    `.
fn without_padded_currency(before: &str) -> &str {
    let padding = before.bytes().rev().take(MOST_PADDING).take_while(|byte| *byte == b' ').count();
    let unpadded = &before[..before.len() - padding];
    if unpadded.ends_with(is_currency_sign) { without_currency(unpadded) } else { without_currency(before) }
}

/// Where the minus sign after `before` starts. In `3-5`, `5%-7%` and `3元-5元` there is none, and in `$-5` there is.
fn minus(before: &str) -> Option<usize> {
    let before = without_padded_currency(before);
    let rest = before.strip_suffix(MINUS).or_else(|| before.strip_suffix(TRIANGLES))?;
    let bare = without_currency(rest);
    let follows_currency = bare.len() < rest.len() && !bare.trim_end().ends_with(char::is_numeric);
    let follows_word = rest.ends_with(|c: char| is_spaced_letter(c) || is_currency_sign(c) || "-%)".contains(c));
    let follows_unit = rest.strip_suffix(char::is_alphabetic).is_some_and(|rest| rest.ends_with(char::is_numeric));
    (follows_currency || !(follows_word || follows_unit)).then_some(rest.len())
}

/// A minus that a space parts from its amount: `Tesco   - £40.00`. In `Tea - $3.00` it may be a dash.
fn spaced_minus(text: &str, digits: &Range<usize>) -> Option<Negative> {
    let before = without_padded_currency(&text[..digits.start]);
    let is_amount = before.len() < digits.start || has_cents(&text[digits.clone()]);
    let before = before.strip_suffix([' ', '\u{a0}'])?.strip_suffix(MINUS)?;
    let whole = before.len()..digits.end;
    let label = tail(before, NEAR_BYTES).trim_end_matches(' ');
    let is_bullet = label.trim_end_matches('\t').is_empty() || label.trim_end_matches('\t').ends_with(['\n', '\r']);
    if !is_amount || is_bullet || label.ends_with(MINUS) {
        return None;
    }
    if label.ends_with(['|', ';', ':', '\t']) {
        // `Total:- ₹500.00` is a way to write a colon.
        return Some(Negative { whole, is_doubtful: before.ends_with(':') });
    }
    let has_own_cell = before.ends_with("  ");
    if !has_own_cell {
        // `$3.00 - $5.00` and `$5 million - $6 million` are ranges.
        let word = last_word(label);
        let follows_word = before.ends_with(' ') && !word.is_empty() && power(SCALE_WORDS, word).is_none();
        return follows_word.then_some(Negative { whole, is_doubtful: true });
    }
    // A price list has its dash on line after line, and no plus.
    let amounts: Vec<&str> = near_lines(text, whole.clone()).filter(|line| has_amount(line, true)).collect();
    let is_only_dash = !amounts.is_empty() && !amounts.iter().any(|line| line.contains(" - "));
    let is_sign = is_only_dash || amounts.iter().any(|line| line.contains("  +"));
    Some(Negative { whole, is_doubtful: !is_sign })
}

fn last_word(before: &str) -> &str {
    tail(before, NEAR_BYTES).rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default()
}

/// `Balance: minus 40`. Beside another number it may be a subtraction, or a label: `negative 12, positive 30`.
fn spelled_minus(text: &str, digits: &Range<usize>) -> Option<Negative> {
    let before = without_currency(&text[..digits.start]).strip_suffix(' ')?;
    let word = last_word(before);
    if !MINUS_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word)) {
        return None;
    }
    let start = before.len() - word.len();
    let rest = &text[digits.end..text.floor_char_boundary(digits.end + NEAR_BYTES)];
    let ends_line = !rest.lines().next().is_some_and(|line| line.contains(char::is_numeric));
    let is_alone = text[..start].ends_with(": ") && ends_line;
    // `negative $3` is neither.
    let is_of_money = word == NEGATIVE && before.len() + 1 < digits.start;
    Some(Negative { whole: start..digits.end, is_doubtful: !is_alone && !is_of_money })
}

/// `850.00 DR` lowers a balance, and is a positive amount among the debits.
fn debit(text: &str, digits: &Range<usize>) -> Option<Negative> {
    let rest = past_currency(&text[digits.end..]);
    let (mark, after) = rest.strip_prefix(' ').unwrap_or(rest).split_at_checked(DEBIT.len())?;
    let is_debit = mark.eq_ignore_ascii_case(DEBIT) && has_cents(&text[digits.clone()]) && ends_cell(after);
    is_debit.then_some(Negative { whole: digits.start..text.len() - after.len(), is_doubtful: true })
}

pub(super) fn has_cents(digits: &str) -> bool {
    digits.rsplit_once(['.', ',']).is_some_and(|(_, fraction)| fraction.len() == 2)
}

fn ends_cell(after: &str) -> bool {
    let after = after.strip_prefix("**").or(after.strip_prefix('*')).unwrap_or(after);
    let rest = after.strip_prefix(' ').unwrap_or(after);
    rest.is_empty() || rest.starts_with(['\n', '\r', '\t', '|', ' ', '"', '<', ',', ';'])
}

fn starts_cell(before: &str) -> bool {
    let before = before.strip_suffix("**").unwrap_or(before);
    let rest = before.strip_suffix(' ').unwrap_or(before);
    rest.is_empty() || rest.ends_with(['\n', '\r', '\t', '|', ' ', ':', '"', '>', ',', ';']) || rest.ends_with("..")
}

/// `40.00-` or `40,00 €-`. In `40.00 -` the dash may stand for an empty cell.
fn trailing_minus(text: &str, digits: &Range<usize>) -> Option<Negative> {
    let rest = past_currency(&text[digits.end..]);
    let after = rest.strip_prefix(' ').unwrap_or(rest).strip_prefix('-')?;
    let is_sign = has_cents(&text[digits.clone()]) && ends_cell(past_currency(after));
    let whole = digits.start..text.len() - after.len();
    let has_plus_near = || near_lines(text, whole.clone()).any(|line| line.trim_end().ends_with(" +"));
    let is_doubtful = rest.starts_with(' ') && !has_plus_near();
    is_sign.then_some(Negative { whole, is_doubtful })
}

/// The brackets around a number in a column of amounts. In `Bo (40) came` they mean nothing.
fn bracketed(text: &str, digits: &Range<usize>) -> Option<Negative> {
    let before = without_padded_currency(&text[..digits.start]);
    let before = before.strip_suffix(' ').unwrap_or(before).strip_suffix(['(', '（'])?;
    let after = past_currency(&text[digits.end..]);
    let after = after.strip_prefix([' ', '%']).unwrap_or(after).strip_prefix([')', '）'])?;
    let whole = before.len()..text.len() - after.len();
    // `$(40)` and `(3.2)%` are no remarks, wherever they stand.
    if before.ends_with(is_currency_sign) || after.starts_with('%') {
        return Some(Negative { whole, is_doubtful: false });
    }
    let before = without_padded_currency(before);
    let after = past_currency(after);
    let has_own_cell = starts_cell(before) && ends_cell(after);
    let starts_line = before.is_empty() || before.ends_with(['\n', '\r']);
    let mut near = near_lines(text, whole.clone());

    // A whole number may be an age, a year or the number of a paragraph, unless a table shows that it is not.
    if !text[digits.clone()].contains(['.', ',']) {
        let is_doubtful = !has_own_cell || starts_line;
        let ends_in_number = |line: &str| line.trim_end().ends_with(|c: char| c.is_ascii_digit());
        let may_be_amount =
            has_own_cell || is_beside_its_like(before, after) || (ends_cell(after) && near.any(ends_in_number));
        return may_be_amount.then_some(Negative { whole, is_doubtful });
    }
    let is_beside_number = before.trim_end_matches([' ', ')']).ends_with(char::is_numeric)
        || after.trim_start_matches([' ', '(', '$']).starts_with(char::is_numeric);
    let goes_on_as_prose = after.strip_prefix(' ').unwrap_or(after).starts_with(|c: char| c.is_lowercase() || c == '.');
    // `Tea ($3.00)` among its like is a price list, and `Refund (3.00)` among its like is an account.
    let is_price = text[whole.clone()].contains(is_currency_sign);
    let is_in_column = near.any(|line| has_amount(line, !is_price));
    let is_negative = has_own_cell || (!goes_on_as_prose && (is_beside_number || is_in_column));
    is_negative.then_some(Negative { whole, is_doubtful: false })
}

/// Whether another number in brackets stands right before or after: `Net loss (340) (95)`.
fn is_beside_its_like(before: &str, after: &str) -> bool {
    let follows = before.strip_suffix(") ").is_some_and(|rest| rest.ends_with(char::is_numeric));
    follows || after.strip_prefix(" (").is_some_and(|rest| rest.starts_with(char::is_numeric))
}

/// The lines just above and below the one that holds `place`.
fn near_lines(text: &str, place: Range<usize>) -> impl Iterator<Item = &str> {
    let above = &text[text.ceil_char_boundary(place.start.saturating_sub(NEAR_BYTES))..place.start];
    let below = &text[place.end..text.floor_char_boundary(place.end + NEAR_BYTES)];
    let is_filled = |line: &&str| line.contains(char::is_alphanumeric);
    let above = above.rsplit(['\n', '\r']).skip(1).filter(is_filled).take(NEAR_LINES);
    above.chain(below.split(['\n', '\r']).skip(1).filter(is_filled).take(NEAR_LINES))
}

/// Whether a word of `line` is a number with a point or a comma in it.
fn has_amount(line: &str, counts_bracketed: bool) -> bool {
    let is_amount = |word: &str| {
        let digits = word.trim_matches(|c: char| !c.is_ascii_digit());
        digits.contains(['.', ',']) && digits.chars().all(|c| c.is_ascii_digit() || c == '.' || c == ',')
    };
    line.split_whitespace().any(|word| is_amount(word) && (counts_bracketed || !word.contains('(')))
}
