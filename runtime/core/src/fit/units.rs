//! Currencies and units, and whether a field names one.

use crate::language::measures::{CURRENCIES, SCALE_LETTERS, SUBUNITS, UNITS, is_also_a_word, singular};
use crate::language::{self, Sense};

fn unit_row(word: &str) -> Option<usize> {
    UNITS.iter().position(|row| row.split(' ').any(|known| known == word || known == singular(word)))
}

pub(super) fn currency(sign: &str) -> Option<&'static str> {
    let row = CURRENCIES.iter().find(|row| row.split(' ').any(|known| known.eq_ignore_ascii_case(sign)))?;
    row.split(' ').next()
}

pub(super) fn may_be_unit(text: &str) -> bool {
    const MOST_WORDS: usize = 3;
    let is_numeral = |c: char| !c.is_ascii() && language::is(c.encode_utf8(&mut [0; 4]), Sense::Multiplier);
    let is_spelled = text.chars().all(|c| (c.is_alphabetic() && !is_numeral(c)) || " /°℃℉²³.".contains(c));
    unit_row(text).is_some() || (is_spelled && text.split(' ').count() <= MOST_WORDS && !text.starts_with(['/', '.']))
}

/// Whether the words after a number make another number of it, or offer a second: `million`, `k`, `or so`.
pub fn scales(unit: &str) -> bool {
    let has_word = language::senses(unit).any(&[Sense::Multiplier, Sense::LateBound, Sense::Alternative]);
    unit_row(unit).is_none() && has_word || unit.split(' ').any(|word| SCALE_LETTERS.contains(&word))
}

/// What a type says about one number.
pub(super) struct FieldWords<'a> {
    pub name: &'a str,
    pub descriptions: Vec<&'a str>,
}

/// The words of `heightCm`, `height_cm` or a sentence, in lower case.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in text.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    spaced
        .split(|c: char| !c.is_alphanumeric() && !"°℃℉/'".contains(c))
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

impl FieldWords<'_> {
    pub fn has_unit(&self, written: &str) -> bool {
        if written.len() == 1 && scales(written) {
            return false;
        }
        let unit = written.trim_end_matches('.').to_lowercase();
        let name = words(self.name);
        let described: Vec<String> = self.descriptions.iter().flat_map(|text| words(text)).collect();
        let is_unit_here = |word: &&String| !is_also_a_word(word) || name.last() == Some(*word);
        let measures = |words: &[String]| -> Vec<usize> {
            words.iter().filter(is_unit_here).filter_map(|word| unit_row(word)).collect()
        };
        let by_name = if self.name.len() > 1 { measures(&name) } else { Vec::new() };
        let by_description = measures(&described);
        let named = if by_name.is_empty() { by_description } else { by_name };
        match unit_row(&unit) {
            Some(row) => !named.is_empty() && named.iter().all(|other| *other == row),
            None => {
                !scales(written)
                    && named.is_empty()
                    && name.iter().chain(&described).any(|word| singular(word) == singular(&unit))
            }
        }
    }

    /// Whether an amount in `currency` is not what the field counts.
    pub fn contradicts(&self, currency_code: &str) -> bool {
        let all: Vec<String> = self.descriptions.iter().chain([&self.name]).flat_map(|text| words(text)).collect();
        let named: Vec<&str> = all
            .iter()
            .filter(|word| word.len() > 2 && !is_also_a_word(word))
            .filter_map(|word| currency(word))
            .collect();
        // One sign serves several currencies.
        let family = |code: &str| {
            ["USD CAD AUD NZD HKD SGD MXN", "JPY CNY", "SEK NOK DKK"].into_iter().find(|family| family.contains(code))
        };
        let agrees = |code: &&str| {
            *code == currency_code
                || (family(code).is_some()
                    && family(code) == family(currency_code)
                    && ["USD", "JPY", "SEK"].contains(&currency_code))
        };
        all.iter().any(|word| SUBUNITS.contains(&word.as_str())) || (!named.is_empty() && !named.iter().any(agrees))
    }
}
