//! The scale that follows a number in a source: `$5 million`, `5k`, `3万`.

use super::signs::{past_currency, without_currency};
use super::words::is_spaced_letter;
use crate::language::affixes::{
    MONEY_SCALE_LETTERS, RANGE_JOINTS, SCALE_CHARACTERS, SCALE_LETTERS, SCALE_WORDS, SCALED_UNITS, power,
};

/// No number has more scales than `5 hundred thousand million`.
const MOST_SCALES: usize = 3;
const LONGEST_WORD: usize = 12;

#[derive(Clone, Copy, Default)]
pub(super) struct Scale {
    /// Of ten.
    pub power: usize,
    /// How many bytes it takes after the digits.
    pub length: usize,
}

/// The scale of the number between `before` and `after`.
pub(super) fn between(before: &str, after: &str) -> Scale {
    let has_currency_before = without_currency(before).len() < before.len();
    let mut scale = Scale::default();
    for _ in 0..MOST_SCALES {
        let Some(next) = first(&after[scale.length..], has_currency_before) else { break };
        scale = Scale { power: scale.power + next.power, length: scale.length + next.length };
    }
    scale
}

fn first(text: &str, has_currency_before: bool) -> Option<Scale> {
    let rest = text.strip_prefix([' ', '\u{a0}', '\n', '-']).unwrap_or(text);
    let gap = text.len() - rest.len();
    let character = rest.chars().next()?;
    if let Some(power) = power(SCALE_CHARACTERS, &rest[..character.len_utf8()]) {
        let is_unit = SCALED_UNITS.iter().any(|unit| rest.starts_with(unit));
        return (!is_unit).then_some(Scale { power, length: gap + character.len_utf8() });
    }
    let length: usize = rest.chars().take(LONGEST_WORD).take_while(|c| is_spaced_letter(*c)).map(char::len_utf8).sum();
    let (word, after) = rest.split_at(length);
    let is_money = has_currency_before || past_currency(after).len() < after.len();
    let is_on_line = gap == 0 || text.starts_with([' ', '\u{a0}']);
    let of_letters = if is_money && is_on_line {
        power(SCALE_LETTERS, word).or_else(|| power(MONEY_SCALE_LETTERS, word))
    } else if gap == 0 {
        power(SCALE_LETTERS, word)
    } else {
        None
    };
    let power = of_letters.or_else(|| power(SCALE_WORDS, &word.to_lowercase()))?;
    Some(Scale { power, length: gap + length })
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
