//! A fraction that follows a whole number with no decimal point: `1½`, `1 1/2`, `12€50`.

use super::signs::{ends_in_currency, is_currency_sign};

/// The fractions that have a sign and a short decimal spelling.
const SIGNS: [(char, &str); 3] = [('¼', "25"), ('½', "5"), ('¾', "75")];
/// Those of measures. After a number, `3/5` is more likely a date or a score.
const DENOMINATORS: [u8; 5] = [2, 3, 4, 8, 16];
/// In `Invoice 123 1/2`, the first number is no measure, and a page's number follows.
const LONGEST_WHOLE: usize = 2;

pub(super) struct Fraction {
    /// The digits after the point. A third has none that end.
    pub decimals: Option<String>,
    /// How many bytes it adds to the number's digits.
    pub length: usize,
}

/// The fraction of the number `whole`, which stands between `before` and `after`.
pub(super) fn between(before: &str, whole: &str, after: &str) -> Option<Fraction> {
    if let Some(fraction) = as_sign(after) {
        return Some(fraction);
    }
    // The 30 of `9:30 1/2` and the 5 of `4/5 1/2` end other things.
    let starts_number = !before.ends_with([':', '/', '.']);
    if !starts_number || whole.contains(['.', ',']) {
        return None;
    }
    with_slash(whole, after).or_else(|| after_currency(before, after))
}

fn as_sign(after: &str) -> Option<Fraction> {
    let sign = after.trim_start_matches(' ').chars().next()?;
    let decimals = SIGNS.iter().find(|(known, _)| *known == sign).map(|(_, decimals)| (*decimals).to_owned());
    matches!(sign, '¼'..='¾' | '⅐'..='⅞').then_some(Fraction { decimals, length: 0 })
}

/// The digits that `text` starts with, and what follows them.
fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Whether `rest` carries on a number or a date, as in `1/2/2024`.
fn goes_on(rest: &str) -> bool {
    rest.strip_prefix(['/', '.', ',']).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// `1 1/2` or `1-1/2`.
fn with_slash(whole: &str, after: &str) -> Option<Fraction> {
    let (above, rest) = split_digits(after.strip_prefix([' ', '\u{a0}', '-'])?);
    let (below, rest) = split_digits(rest.strip_prefix(['/', '⁄'])?);
    if whole.len() > LONGEST_WHOLE || above.starts_with('0') || below.starts_with('0') || goes_on(rest) {
        return None;
    }
    let above: u8 = above.parse().ok()?;
    let below: u8 = below.parse().ok()?;
    // Nobody measures `2/4` of a cup.
    let is_reduced = above < below && (below == 3 || above % 2 == 1);
    if !is_reduced || !DENOMINATORS.contains(&below) {
        return None;
    }
    let decimals = below.is_power_of_two().then(|| format!("{:04}", u32::from(above) * 10_000 / u32::from(below)));
    Some(Fraction { decimals, length: after.len() - rest.len() })
}

/// `12€50`. In `€12€50` and `12€50€`, each amount has a sign of its own.
fn after_currency(before: &str, after: &str) -> Option<Fraction> {
    let (cents, rest) = split_digits(after.strip_prefix('€')?);
    let has_other_sign = ends_in_currency(before) || rest.starts_with(is_currency_sign);
    let is_cents = cents.len() == 2 && !has_other_sign && !goes_on(rest);
    is_cents.then(|| Fraction { decimals: Some(cents.to_owned()), length: after.len() - rest.len() })
}
