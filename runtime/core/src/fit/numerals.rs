//! Numbers as people write them: with a currency, thousands separators, a decimal comma or a unit.

use super::units;
use crate::language::measures::GROUPED_BY_POINTS;
use crate::syntax::words;

/// What models write for a minus sign.
pub const MINUS: [char; 6] = ['-', '−', '–', '‑', '‒', '－'];

/// What to write in place of a number that is in [`Doubt`].
pub const PLAIN: &str = "a plain number, with a point and no thousands separator";

/// Whether one separator before three digits might be the other sort.
#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    None,
    WithDecimalCommas,
    Always,
}

pub struct Numeral<'t> {
    /// In JSON's spelling.
    pub digits: String,
    pub unit: Option<&'t str>,
    /// As its ISO code.
    pub currency: Option<&'static str>,
    pub decimal_comma: bool,
    pub doubt: Doubt,
}

/// Whether `text` is `1.234`, which is a thousand and more where commas are decimal.
pub fn is_doubtful(text: &str) -> bool {
    text.split_once('.').is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3 && text.parse::<f64>().is_ok()
    })
}

/// Whether `groups` are thousands, or the lakhs of `1,23,456`.
fn is_grouped(groups: &[&str]) -> bool {
    let [first, middle @ .., last] = groups else { return true };
    let even = |size: usize| middle.iter().all(|group| group.len() == size);
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && (even(3) || (even(2) && first.len() < 3))
}

fn signed(text: &str) -> (&str, Option<&'static str>) {
    match (text.strip_prefix(MINUS), text.strip_prefix('+')) {
        (Some(rest), _) => (rest, Some("-")),
        (_, Some(rest)) => (rest, Some("")),
        _ => (text, None),
    }
}

pub fn read(text: &str) -> Option<Numeral<'_>> {
    let plain =
        |digits: String, doubt: Doubt| Numeral { digits, unit: None, currency: None, decimal_comma: false, doubt };
    if let Some(digits) = words::number(text) {
        return Some(plain(digits, if is_doubtful(text) { Doubt::WithDecimalCommas } else { Doubt::None }));
    }
    let (rest, sign) = signed(Some(text).filter(|text| text.len() < 128)?);
    let (before, rest) =
        rest.split_at(rest.find(|c: char| c.is_ascii_digit() || MINUS.contains(&c) || "+.".contains(c))?);
    let (rest, sign) = if sign.is_some() { (rest, sign) } else { signed(rest) };
    let is_separator = |c: char| ".,'’ \u{a0}\u{202f}\u{2009}".contains(c);
    let body = rest[..rest.find(|c: char| !c.is_ascii_digit() && !is_separator(c)).unwrap_or(rest.len())]
        .trim_end_matches(is_separator);
    let after = rest[body.len()..].trim();
    let before = if before.trim().is_empty() { None } else { Some(units::currency(before.trim())?) };
    let currency = units::currency(after).or(before);
    let unit = Some(after).filter(|after| !after.is_empty() && units::currency(after).is_none());
    if body.is_empty()
        || unit.is_some_and(|unit| !units::may_be_unit(unit) || (before.is_some() && !unit.contains(['/', ' '])))
    {
        return None;
    }

    let separators: Vec<char> = body.matches(is_separator).filter_map(|sign| sign.chars().next()).collect();
    let mut groups: Vec<&str> = body.split(is_separator).collect();
    let last = separators.last().copied();
    let mut doubt = Doubt::None;
    let is_decimal = match last {
        Some(',') if separators.len() == 1 && is_grouped(&groups) => {
            doubt = Doubt::WithDecimalCommas;
            false
        }
        Some('.') if separators.len() == 1 && is_grouped(&groups) => {
            let may_be_thousands = currency.is_some_and(|code| GROUPED_BY_POINTS.contains(&code));
            doubt = if may_be_thousands { Doubt::Always } else { Doubt::WithDecimalCommas };
            true
        }
        Some(sign @ ('.' | ',')) => separators.iter().filter(|other| **other == sign).count() == 1,
        _ => false,
    };
    let fraction = if is_decimal { format!(".{}", groups.pop()?) } else { String::new() };
    let thousands = &separators[..separators.len() - usize::from(is_decimal)];
    if !is_grouped(&groups) || thousands.iter().any(|sign| *sign != thousands[0]) {
        return None;
    }
    let whole = groups.concat();
    let whole = Some(whole.trim_start_matches('0')).filter(|digits| !digits.is_empty()).unwrap_or("0");
    let digits = Some(format!("{}{whole}{fraction}", sign.unwrap_or_default()))
        .filter(|digits| words::is_json_number(digits))?;
    let decimal_comma = (is_decimal && last == Some(',')) || thousands.first() == Some(&'.');
    Some(Numeral { unit, currency, decimal_comma, ..plain(digits, doubt) })
}
