//! A quick test that a text has no phrase of some senses, which spares looking each of its words up.

use super::lexicon::only;
use super::{LANGUAGES, Senses};

const BITS: u32 = 14;

/// One bit for the longest word of each wanted phrase.
pub(super) struct Sieve([u64; 1 << (BITS - 6)]);

/// The place in a sieve of each run of ASCII's letters in `text`, with the run's length.
#[inline]
fn places(text: &str) -> impl Iterator<Item = (usize, usize)> {
    let runs = text.as_bytes().split(|byte| !byte.is_ascii_alphabetic()).filter(|run| !run.is_empty());
    runs.map(|run| {
        let last = run.len() - 1;
        let sample = u32::from_le_bytes([run[0], run[last / 2], run[last * 3 / 4], run[last]]) | 0x2020_2020;
        ((sample.wrapping_add(last as u32 * 0x80).wrapping_mul(0x9e37_79b1) >> (32 - BITS)) as usize, run.len())
    })
}

impl Sieve {
    /// For the phrases whose senses are wanted.
    pub fn of(is_wanted: fn(Senses) -> bool) -> Sieve {
        let mut bits = [0; _];
        for phrase in LANGUAGES.iter().copied().flatten().flat_map(|(_, phrases)| phrases.split('|')) {
            let longest = places(phrase).max_by_key(|(_, length)| *length);
            if let Some((place, _)) = longest
                && is_wanted(only(phrase))
            {
                bits[place / 64] |= 1 << (place % 64);
            }
        }
        Sieve(bits)
    }

    /// False only if no wanted phrase stands in `text`.
    #[inline]
    pub fn may_hold(&self, text: &str) -> bool {
        !text.is_ascii() || places(text).any(|(place, _)| self.0[place / 64] >> (place % 64) & 1 == 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::{Sense, senses};

    #[test]
    fn no_wanted_phrase_falls_through() {
        let sieve = Sieve::of(|senses| senses.any(&[Sense::Retraction, Sense::Example]));
        for phrase in LANGUAGES.iter().copied().flatten().flat_map(|(_, phrases)| phrases.split('|')) {
            let text = format!("Blorp, {}!", phrase.to_uppercase());
            assert!(sieve.may_hold(&text) || !senses(&text).any(&[Sense::Retraction, Sense::Example]), "{phrase}");
        }
        assert!(!sieve.may_hold("Here is the invoice."));
    }
}
