//! Fits numbers. They stay text until the type is known, so an integer never goes by way of a float.

use super::numerals::{self, Doubt};
use super::scalars::undecorated;
use super::{Fitter, Home, Source, Value, units};
use crate::language::{self, Sense};
use crate::report::{ErrorKind, RepairKind};
use crate::schema::shape::{Kind, Num, Numeric, ShapeId};
use crate::schema::wording;
use crate::syntax::{Flags, Sort, words};

/// The value of a JSON integer of up to 18 digits that is sure to be in range.
#[inline(always)]
pub(super) fn small(written: &[u8], numeric: &Numeric) -> Option<Value> {
    let (digits, sign) = written.strip_prefix(b"-").map_or((written, 1), |digits| (digits, -1));
    let value = sign * digits.iter().take(18).fold(0, |value, digit| value * 10 + i64::from(digit & 15));
    let is_sure = digits.len() <= 18 && (numeric.sure.0..=numeric.sure.1).contains(&value) && (value != 0 || sign == 1);
    is_sure.then(|| if value < 0 { Value::Negative(value.to_ne_bytes()) } else { Value::Unsigned(value.to_ne_bytes()) })
}

/// Whether a JSON number fits without being worked out.
#[inline(always)]
pub(super) fn is_tame(written: &[u8], numeric: &Numeric) -> bool {
    numeric.sure == (i64::MIN, i64::MAX) && written.len() < 19 && written.iter().all(|byte| *byte <= b'9')
}

/// The digits of a JSON number rounded to an integer, half away from zero, and whether that changed it.
fn whole(number: &str) -> Option<(String, bool)> {
    let (sign, rest) = number.strip_prefix('-').map_or(("", number), |rest| ("-", rest));
    let (mantissa, exponent) = rest.split_once(['e', 'E']).unwrap_or((rest, "0"));
    let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = exponent.parse::<i64>().ok().filter(|exponent| exponent.abs() < 400)?;
    let padded = format!("{0}{integer}{fraction}{0}0", "0".repeat(exponent.unsigned_abs() as usize));
    let (kept, dropped) = padded.split_at((exponent.abs() + integer.len() as i64 + exponent) as usize);
    let value = format!("0{kept}").parse::<u128>().ok()?.checked_add(u128::from(dropped >= "5"))?;
    Some((format!("{}{value}", if value == 0 { "" } else { sign }), dropped.contains(|digit| digit != '0')))
}

/// A JSON number with its exponent worked in, and every digit kept.
fn without_exponent(number: &str) -> Option<String> {
    let Some((mantissa, exponent)) = number.split_once(['e', 'E']) else { return Some(number.to_owned()) };
    let (sign, mantissa) = mantissa.strip_prefix('-').map_or(("", mantissa), |rest| ("-", rest));
    let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = exponent.parse::<isize>().ok().filter(|exponent| exponent.unsigned_abs() < 400)?;
    let before = "0".repeat(exponent.min(0).unsigned_abs());
    let after = "0".repeat((exponent.max(0) as usize).saturating_sub(fraction.len()));
    let padded = format!("{before}{integer}{fraction}{after}");
    let (integer, fraction) = padded.split_at(integer.len() + exponent.max(0) as usize);
    let integer = Some(integer.trim_start_matches('0')).filter(|digits| !digits.is_empty()).unwrap_or("0");
    Some(format!("{sign}{integer}{}{fraction}", if fraction.is_empty() { "" } else { "." }))
}

/// A decimal type gets its digits in a string, which is the only way through serde that loses none.
fn fit_decimal(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId, numeric: &Numeric) -> bool {
    let is_string = s.node(at).sort() == Sort::Str && words::is_json_number(&s.text(at));
    let Some(digits) = (if is_string { Some(s.text(at).into_owned()) } else { digits_of(fitter, s, at, id) }) else {
        return false;
    };
    if without_exponent(&digits).is_some_and(|plain| !numeric.holds_every_digit(&plain)) {
        return fitter.fault(ErrorKind::Invalid, s, at, || "a number of at most 28 digits".to_owned());
    }
    let allowed =
        without_exponent(&digits).filter(|plain| !fitter.checks_constraints() || numeric.allows_digits(plain));
    match allowed {
        Some(plain) if is_string || fitter.shapes.of_rust_type => {
            fitter.out.push_text(s.span(s.node(at)).start, &plain)
        }
        Some(_) => push_number(fitter, s.span(s.node(at)).start, &digits),
        None => return fitter.mismatch(s, at, id),
    }
    true
}

pub(super) fn push_number(fitter: &mut Fitter<'_>, at: u32, digits: &str) {
    let value = match (digits.parse::<u64>(), digits.parse::<i64>()) {
        (Ok(value), _) => Value::Unsigned(value.to_ne_bytes()),
        (_, Ok(value)) if value != 0 => Value::Negative(value.to_ne_bytes()),
        _ => Value::Number(Home::Rewritten, fitter.out.keep(digits)),
    };
    fitter.out.push(at, value);
}

pub(super) fn fit_number(
    fitter: &mut Fitter<'_>,
    s: &Source<'_>,
    at: usize,
    id: ShapeId,
    numeric: &Numeric,
    is_integer: bool,
) -> bool {
    if numeric.decimal {
        return fit_decimal(fitter, s, at, id, numeric);
    }
    let Some(mut digits) = digits_of(fitter, s, at, id) else { return false };
    if is_integer && (digits.contains(['.', 'e', 'E']) || digits == "-0") {
        let read = whole(&digits)
            .map(|(digits, rounded)| (digits, if rounded { RepairKind::Rounded } else { RepairKind::WholeNumber }));
        match read.filter(|(_, kind)| fitter.allows(*kind) && fitter.repair(*kind, s, at)) {
            Some((whole, _)) => digits = whole,
            None => return fitter.mismatch(s, at, id),
        }
    }
    let value = Num::of_digits(&digits);
    let is_held =
        value.as_f64().is_finite() && (!is_integer || digits.parse::<i128>().is_ok() || digits.parse::<u128>().is_ok());
    let in_width = || Numeric { width: numeric.width, ..Numeric::default() }.allows(value);
    if !is_held || !if fitter.checks_constraints() { numeric.allows_digits(&digits) } else { in_width() } {
        let noun = if is_integer { "an integer" } else { "a number" };
        let bounds =
            wording::bounds(numeric, !in_width() && numeric.max.is_none() && digits.len() > 2 || numeric.min.is_none());
        return fitter.fault(ErrorKind::Invalid, s, at, || {
            format!("{noun}{}", if bounds.is_empty() { " that is not so large" } else { &bounds })
        });
    }
    // A long integer is a float where a float is wanted.
    if !is_integer
        && digits.len() > 18
        && digits.parse::<u64>().is_err()
        && digits.parse::<i64>().is_err()
        && !digits.contains(['.', 'e', 'E'])
    {
        digits.push_str(".0");
    }
    push_number(fitter, s.span(s.node(at)).start, &digits);
    true
}

/// The JSON spelling of the number that the scalar at `at` holds. `None` once a fault is recorded.
fn digits_of(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId) -> Option<String> {
    let node = s.node(at);
    let written = s.text(at);
    let text = if node.sort() == Sort::Text && node.has(Flags::LOOSE | Flags::VERBATIM) {
        undecorated(&written)
    } else {
        written.trim()
    };
    let is_plain =
        matches!(node.sort(), Sort::Int | Sort::Float) || (node.sort() == Sort::Text && !numerals::is_doubtful(text));
    if let Some(digits) = words::number(text)
        && is_plain
    {
        return Some(digits);
    }
    let text = without_scale(fitter, text, id);
    let numeral = numerals::read(text).filter(|_| node.is_textual() && fitter.allows(RepairKind::NumberFromText));
    let Some(numeral) = numeral else { return fitter.mismatch(s, at, id).then(String::new) };
    let is_doubtful =
        numeral.doubt == Doubt::Always || (numeral.doubt == Doubt::WithDecimalCommas && has_decimal_commas(fitter, s));
    if is_doubtful && !(fitter.allows(RepairKind::Guess) && fitter.repair(RepairKind::Guess, s, at)) {
        return fitter.fault(ErrorKind::Ambiguous, s, at, || numerals::PLAIN.to_owned()).then(String::new);
    }
    let description = fitter
        .field
        .into_iter()
        .map(|field| field.shape)
        .chain([id])
        .filter_map(|id| fitter.shapes.list[id].description.as_deref());
    let field =
        units::FieldWords { name: fitter.field.map_or("", |field| &field.name), descriptions: description.collect() };
    let repair = match numeral.unit {
        Some(unit) if field.has_unit(unit) => RepairKind::Unit,
        Some(unit) if units::scales(unit) => return fitter.mismatch(s, at, id).then(String::new),
        Some(_) => RepairKind::DroppedUnit,
        None if numeral.currency.is_some_and(|currency| field.contradicts(currency)) => RepairKind::DroppedUnit,
        None => RepairKind::NumberFromText,
    };
    if !fitter.allows(repair) {
        let shapes = fitter.shapes;
        return fitter
            .fault(ErrorKind::Invalid, s, at, || format!("{} with no unit", wording::expected(shapes, id)))
            .then(String::new);
    }
    fitter.repair(repair, s, at).then_some(numeral.digits)
}

/// `4` of `4/5` or `4 out of 5`, where 5 is the maximum of `id`.
fn without_scale<'t>(fitter: &Fitter<'_>, text: &'t str, id: ShapeId) -> &'t str {
    let (Kind::Integer(numeric) | Kind::Number(numeric)) = fitter.shapes.core(id) else { return text };
    let parts = || {
        let joint = language::words(text).find(|word| word.senses.has(Sense::OutOf))?;
        Some((&text[..joint.start], &text[joint.end..]))
    };
    let is_maximum = |scale: &str| numeric.max.is_some_and(|max| scale.trim().parse() == Ok(max.value.as_f64()));
    let on_scale = text.split_once('/').or_else(parts).filter(|(_, scale)| is_maximum(scale));
    on_scale.map_or(text, |(own, _)| own.trim_end())
}

/// Whether any number in the answer is written with a decimal comma.
fn has_decimal_commas(fitter: &mut Fitter<'_>, s: &Source<'_>) -> bool {
    *fitter.has_decimal_commas.get_or_insert_with(|| {
        let mut texts = s.tape.nodes.iter().filter(|node| node.is_textual() && node.span().range().len() < 48);
        texts.any(|node| {
            numerals::read(undecorated(&s.text[node.span().range()])).is_some_and(|numeral| numeral.decimal_comma)
        })
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_exponent_moves_the_point() {
        for (written, plain) in [("1.10", "1.10"), ("1.5e3", "1500"), ("-1.250E+1", "-12.50"), ("15e-3", "0.015")] {
            assert_eq!(super::without_exponent(written).as_deref(), Some(plain));
        }
    }
}
