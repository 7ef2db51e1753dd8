//! The numbers of a source, each read with its grouping, its sign and its scale.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::scales::{self, Scale};
use super::signs::{self, past_currency, without_currency};
use super::words::is_spaced_letter;
use super::{Places, commas, fractions};
use crate::fit::numerals::{self, Doubt};
use crate::language::measures::GROUPED_BY_POINTS;
use crate::sorting::sort_by_key;

/// What may stand between the digits of one number, and of those what cannot stand between two.
const SEPARATORS: &str = ".,'’．， \u{a0}\u{202f}\u{2009}";
const SIGNS: &str = ".,'’．，\u{a0}\u{202f}\u{2009}";

pub(super) struct Numbers {
    /// The places of each number, by its shortest spelling.
    places: HashMap<String, Places>,
    /// Each number's digits, and those with its sign and scale, in order.
    extents: Vec<(Range<usize>, Range<usize>)>,
}

/// A number in JSON's spelling, less the zeros that change nothing.
pub(super) fn shortest(digits: &str) -> String {
    if digits.contains(['e', 'E']) {
        return digits.parse::<f64>().map_or_else(|_| digits.to_owned(), |number| number.to_string());
    }
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }.to_owned()
}

fn is_wide_digit(c: char) -> bool {
    ('０'..='９').contains(&c)
}

/// `１，２３４` as `1,234`.
fn narrow(written: &str) -> String {
    let narrow = |c: char| if ('！'..='～').contains(&c) { char::from_u32(u32::from(c) - 0xfee0) } else { Some(c) };
    written.chars().filter_map(narrow).collect()
}

/// The currency beside a number.
#[derive(Clone, Copy, PartialEq)]
enum Currency {
    None,
    /// `€12.500`, in the order of English too.
    EuroBefore,
    /// `12.500 EUR` or `Rp 12.500`, as the languages with decimal commas write it.
    OfDecimalCommas,
    Other,
}

impl Currency {
    fn beside(text: &str, digits: &Range<usize>) -> Currency {
        match [signs::currency_before(&text[..digits.start]), signs::currency_after(&text[digits.end..])] {
            [Some("EUR"), _] => Currency::EuroBefore,
            [Some(code), _] | [_, Some(code)] if GROUPED_BY_POINTS.contains(&code) => Currency::OfDecimalCommas,
            [None, None] => Currency::None,
            _ => Currency::Other,
        }
    }
}

/// The `e6` of `1.5e6`, if `after` starts with such a thing.
fn exponent(after: &str) -> Option<&str> {
    let digits = after.strip_prefix(['e', 'E'])?;
    let digits = digits.strip_prefix(['-', '+']).unwrap_or(digits);
    let count = digits.bytes().take(4).take_while(u8::is_ascii_digit).count();
    let is_whole = matches!(count, 1 | 2) && !digits[count..].starts_with(is_spaced_letter);
    is_whole.then(|| &after[..after.len() - digits.len() + count])
}

/// How a text writes fractions, as far as its numbers show.
#[derive(Default)]
struct Notation {
    has_points: bool,
    /// `12,50 €` or `1.234,5`.
    has_commas: bool,
    /// `10,12`, which may be two numbers.
    may_have_commas: bool,
    /// `449,- €` or `$ 44.000`.
    groups_by_points: bool,
    /// `$1,250`
    groups_by_commas: bool,
}

impl Notation {
    fn learn(&mut self, written: &str, currency: Currency, after: &str) {
        let is_money = currency != Currency::None;
        let has_dash_for_cents = after.strip_prefix(",-").is_some_and(|rest| {
            let has_currency = is_money || past_currency(rest).len() < rest.len();
            has_currency && !past_currency(rest).starts_with(|c: char| c.is_ascii_digit())
        });
        self.groups_by_points |= has_dash_for_cents || (is_money && written.ends_with(".000"));
        self.groups_by_commas |= written.rsplit_once(',').is_some_and(|(_, last)| last.len() == 3);
        let Some(numeral) = numerals::read(written).filter(|numeral| numeral.doubt == Doubt::None) else { return };
        let is_sure = written.contains('.') || is_money;
        self.has_commas |= numeral.decimal_comma && is_sure;
        self.may_have_commas |= numeral.decimal_comma;
        self.has_points |= !numeral.decimal_comma && written.contains('.');
    }

    /// The numbers that `written` can be. `1.234` is two where the text has both notations.
    fn readings(&self, written: &str, currency: Currency) -> Vec<String> {
        let Some(numeral) = numerals::read(written) else { return Vec::new() };
        let with_comma = if written.contains('.') { written.replace('.', "") } else { written.replace(',', ".") };
        // `1.859 EUR` may be the price of a litre, but nobody writes 12.5 as `12.500 EUR`.
        let ends_like_thousands = currency == Currency::OfDecimalCommas && written.ends_with('0');
        let is_like_the_others = self.groups_by_points && !self.groups_by_commas;
        let is_grouped_by_points =
            written.contains('.') && !self.has_points && (ends_like_thousands || is_like_the_others);
        let is_open = match currency {
            Currency::EuroBefore | Currency::OfDecimalCommas => {
                self.may_have_commas || (!self.has_points && written.contains('.'))
            }
            Currency::Other => self.has_commas,
            Currency::None => self.may_have_commas,
        };
        if numeral.doubt == Doubt::None || !(is_open || is_grouped_by_points) {
            vec![numeral.digits]
        } else if is_grouped_by_points || (self.has_commas && !self.has_points) {
            vec![with_comma]
        } else {
            vec![numeral.digits, with_comma]
        }
    }
}

/// One number as the source writes it.
struct Written {
    digits: Range<usize>,
    /// With its sign and scale.
    whole: Range<usize>,
    /// With as much of those as is beyond doubt.
    certain: Range<usize>,
    is_negative: bool,
    /// It has no sign, or one that may be a dash.
    may_be_positive: bool,
    scale: Scale,
    /// Without sign and scale.
    readings: Vec<String>,
}

struct Reader<'t> {
    text: &'t str,
    field_commas: Vec<usize>,
    notation: Notation,
    may_be_receipt: bool,
}

impl Reader<'_> {
    /// The places in `within` that hold digits, with single `separators` between them.
    fn runs(&self, within: Range<usize>, separators: &str) -> Vec<Range<usize>> {
        let mut found: Vec<Range<usize>> = Vec::new();
        let digits = self.text[within.clone()].match_indices(|c: char| c.is_ascii_digit() || is_wide_digit(c));
        for (at, digit) in digits {
            let at = within.start + at;
            let joins = |end: usize| {
                let gap = &self.text[end..at];
                // Between narrow digits, a wide comma is that of a Chinese sentence.
                let is_of_prose = gap == "，" && digit.is_ascii();
                let is_one_sign = gap.chars().nth(1).is_none() && separators.contains(gap);
                gap.is_empty() || (is_one_sign && !is_of_prose && self.field_commas.binary_search(&end).is_err())
            };
            match found.last_mut().filter(|last| joins(last.end)) {
                Some(last) => last.end = at + digit.len(),
                None => found.push(at..at + digit.len()),
            }
        }
        found
    }

    fn is_number(&self, digits: &Range<usize>) -> bool {
        numerals::read(&narrow(&self.text[digits.clone()])).is_some()
    }

    /// Whether a run with spaces in it can only be one amount: `1 028,80` or `Total : 1 234,56 €`.
    fn is_one_amount(&self, run: &Range<usize>) -> bool {
        let written = &self.text[run.clone()];
        let has_padded_group = written.contains(" 0") && signs::has_cents(written);
        let follows_label = without_currency(&self.text[..run.start]).trim_end_matches(' ').ends_with(':');
        let is_labelled_money = follows_label && Currency::beside(self.text, run) != Currency::None;
        (has_padded_group || is_labelled_money) && self.is_number(run)
    }

    /// The pieces of a run that a string may not cut: `1,2,3` has three, and `5.3.2024` is one.
    fn pieces(&self, run: &Range<usize>) -> Vec<Range<usize>> {
        if self.is_one_amount(run) {
            return vec![run.clone()];
        }
        let split = |piece: Range<usize>| if self.is_number(&piece) { vec![piece] } else { self.runs(piece, ".．") };
        self.runs(run.clone(), SIGNS).into_iter().flat_map(split).collect()
    }

    fn written(&self, mut digits: Range<usize>) -> Written {
        let text = self.text;
        let mut spelled = narrow(&text[digits.clone()]);
        // In `No.7` the point ends a word.
        let ends_word = |c: char| c.is_alphanumeric() || ".)\"”".contains(c);
        let is_fraction = text[..digits.start].strip_suffix('.').is_some_and(|rest| !rest.ends_with(ends_word));
        if is_fraction && !spelled.contains(['.', ',']) {
            digits.start -= 1;
            spelled.insert_str(0, "0.");
        }
        let before = &text[..digits.start];
        let fraction = fractions::between(before, &spelled, &text[digits.end..]);
        digits.end += fraction.as_ref().map_or(0, |fraction| fraction.length);
        let after = &text[digits.end..];
        // `2x4.99` is a count and a price.
        let is_factor = before.strip_suffix('x').is_some_and(|count| count.ends_with(char::is_numeric));
        let is_price_of_each = is_factor && signs::has_cents(&spelled);
        let is_in_word = before.ends_with(is_spaced_letter) && !signs::ends_in_currency(before) && !is_price_of_each;
        let currency = Currency::beside(text, &digits);
        let mut readings = if is_in_word { Vec::new() } else { self.notation.readings(&spelled, currency) };
        if let Some(fraction) = fraction {
            let with_decimals = |whole: &String| Some(format!("{whole}.{}", fraction.decimals.as_ref()?));
            readings = readings.iter().filter_map(with_decimals).collect();
        }
        let mut scale = scales::between(before, &spelled, after);
        scale.is_doubtful |= self.may_be_receipt && scales::may_be_tax_letter(&spelled, after);
        if let Some(exponent) = exponent(after) {
            readings = readings.iter().take(1).map(|digits| shortest(&format!("{digits}{exponent}"))).collect();
            scale.length = exponent.len();
        }
        let scaled = digits.start..digits.end + scale.length;
        let negative = signs::negative(text, &scaled);
        let is_negative = negative.is_some();
        let may_be_positive = negative.as_ref().is_none_or(|negative| negative.is_doubtful);
        let mut whole = negative.map_or(scaled.clone(), |negative| negative.whole);
        // `$(5.2) million`
        if scale.length == 0 && text[..whole.end].ends_with(')') {
            scale = scales::after_bracket(&text[whole.end..]);
            whole.end += scale.length;
        }
        let mut certain = if may_be_positive { scaled } else { whole.clone() };
        if scale.is_doubtful {
            certain.end = digits.end;
        }
        Written { digits, whole, certain, is_negative, may_be_positive, scale, readings }
    }
}

impl Written {
    /// The numbers that it can be, each with its place. `Sales - $5 million` may be positive, but is never 5.
    fn values(&self) -> Vec<(String, Range<usize>)> {
        let mut powers = vec![self.scale.power];
        if self.scale.is_doubtful {
            powers.push(0);
        }
        let mut values = Vec::new();
        for digits in &self.readings {
            for power in &powers {
                let digits = shortest(&scales::scaled(digits, *power));
                let has_scale = *power == self.scale.power;
                let place = |is_whole: bool| if is_whole { self.whole.clone() } else { self.certain.clone() };
                if self.is_negative && digits != "0" {
                    values.push((format!("-{digits}"), place(has_scale)));
                }
                if self.may_be_positive || digits == "0" {
                    values.push((digits, place(has_scale && !self.is_negative)));
                }
            }
        }
        values
    }

    /// Its digits, and what a string must hold with them.
    fn extent(self) -> (Range<usize>, Range<usize>) {
        (self.digits, self.certain)
    }

    fn first_reading(&self) -> Option<f64> {
        self.readings.first()?.parse().ok()
    }

    fn unsigned(&self) -> Option<u128> {
        shortest(&scales::scaled(self.readings.first()?, self.scale.power)).parse().ok()
    }

    /// Makes one number of `1万2000`, where `next` is the `2000`.
    fn absorb(&mut self, next: &Written) -> Option<()> {
        if self.scale.length == 0 || self.whole.end != next.digits.start {
            return None;
        }
        let sum = self.unsigned()?.checked_add(next.unsigned()?)?;
        self.readings = vec![sum.to_string()];
        self.scale = Scale { power: 0, ..next.scale };
        self.digits.end = next.digits.end;
        self.whole.end = next.whole.end;
        self.certain.end = next.certain.end;
        Some(())
    }

    /// Gives the 5 of `5 to 6 million` its scale.
    fn share_scale(&mut self, next: &Written, text: &str) {
        let is_range = text.get(self.digits.end..next.digits.start).is_some_and(scales::joins_range);
        if self.scale.length == 0 && is_range && self.first_reading() < next.first_reading() {
            self.scale.power = next.scale.power;
        }
    }
}

impl Numbers {
    pub fn of(text: &str) -> Numbers {
        let mut reader = Reader {
            text,
            field_commas: commas::between_fields(text),
            notation: Notation::default(),
            may_be_receipt: scales::may_be_receipt(text),
        };
        let runs = reader.runs(0..text.len(), SEPARATORS);
        let pieces: Vec<Vec<Range<usize>>> = runs.iter().map(|run| reader.pieces(run)).collect();
        for piece in pieces.iter().flatten() {
            reader.notation.learn(&narrow(&text[piece.clone()]), Currency::beside(text, piece), &text[piece.end..]);
        }

        let mut in_order: Vec<Written> = Vec::new();
        let mut others: Vec<Written> = Vec::new();
        for (run, pieces) in runs.into_iter().zip(pieces) {
            // `12 500` is one number or two.
            if pieces.len() > 1 && reader.is_number(&run) {
                others.push(reader.written(run));
            }
            for piece in pieces {
                // The number before has taken the `1/2` of `1 1/2`.
                if in_order.last().is_some_and(|last| piece.end <= last.digits.end) {
                    continue;
                }
                // `5.3.2024` is three.
                if !reader.is_number(&piece) {
                    others.extend(reader.runs(piece.clone(), "").into_iter().map(|digits| reader.written(digits)));
                }
                let next = reader.written(piece);
                if let Some(last) = in_order.last_mut() {
                    if last.absorb(&next).is_some() {
                        continue;
                    }
                    last.share_scale(&next, text);
                }
                in_order.push(next);
            }
        }

        let mut places = HashMap::<String, Vec<Range<usize>>>::new();
        for number in in_order.iter().chain(&others) {
            for (value, place) in number.values() {
                places.entry(value).or_default().push(place);
            }
        }
        let sorted = |(value, mut places): (String, Vec<Range<usize>>)| {
            sort_by_key(&mut places, |place| place.start);
            (value, Arc::from(places))
        };
        let extents = in_order.into_iter().map(Written::extent).collect();
        Numbers { places: places.into_iter().map(sorted).collect(), extents }
    }

    /// The places of the number that JSON writes as `digits`.
    pub fn places(&self, digits: &str) -> Places {
        self.places.get(&shortest(digits)).cloned().unwrap_or_default()
    }

    /// Every number that the text holds, in its shortest spelling.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.places.keys().map(String::as_str)
    }

    /// Whether `place` has a number's digits and lacks a part of it, as `234` in `1,234` or `$5` in `$5 million`.
    pub fn is_cut_by(&self, place: &Range<usize>) -> bool {
        let first = self.extents.partition_point(|(digits, _)| digits.end <= place.start);
        let touched = &self.extents[first..];
        let touched = &touched[..touched.partition_point(|(digits, _)| digits.start < place.end)];
        let is_cut = |(_, whole): &(Range<usize>, Range<usize>)| whole.start < place.start || place.end < whole.end;
        touched.first().is_some_and(is_cut) || touched.last().is_some_and(is_cut)
    }
}
