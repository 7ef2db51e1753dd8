//! The words of human languages, one table a language, and pure questions put to them.
//!
//! A word may put a value forward or veto one. Text in a language that has no table here does neither, and so states
//! nothing.

pub mod affixes;
mod chinese;
pub mod claim;
mod english;
mod french;
mod german;
mod japanese;
mod lexicon;
pub mod measures;
mod sense;
mod sieve;
mod spanish;
pub mod stance;

pub use lexicon::{Word, first, is, is_word_character, last, senses, words};
pub use sense::{Sense, Senses};

/// The phrases of one language, by their sense. They are in lower case, with `|` between them.
type Language = &'static [(Sense, &'static str)];

const LANGUAGES: &[Language] =
    &[english::TABLE, chinese::TABLE, japanese::TABLE, spanish::TABLE, german::TABLE, french::TABLE];

/// The place of `word`, or of the one phrase that it abbreviates, among a language's phrases of an ordered sense.
pub fn position(word: &str, sense: Sense) -> Option<usize> {
    const SHORTEST_ABBREVIATION: usize = 3;
    let mut rows = LANGUAGES.iter().copied().flatten().filter(|row| row.0 == sense);
    rows.find_map(|(_, phrases)| {
        let mut found = phrases.split('|').enumerate().filter(|(_, phrase)| phrase.starts_with(word));
        found.next().filter(|_| word.len() >= SHORTEST_ABBREVIATION && found.next().is_none()).map(|(index, _)| index)
    })
}

/// What a word for yes or no stands for.
pub fn boolean(word: &str) -> Option<bool> {
    let senses = lexicon::only(word);
    let yes = senses.has(Sense::Yes) || senses.has(Sense::True);
    let no = senses.has(Sense::No) || senses.has(Sense::False);
    (yes != no).then_some(yes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_are_in_lower_case_with_no_empty_phrase() {
        for (sense, phrases) in LANGUAGES.iter().copied().flatten() {
            assert_eq!(*phrases, phrases.to_lowercase(), "{sense:?}");
            for phrase in phrases.split('|') {
                assert!(is(phrase, *sense), "{phrase:?} is not found as {sense:?}");
            }
        }
    }

    #[test]
    fn months_and_booleans() {
        assert_eq!((position("sep", Sense::Month), position("ma", Sense::Month)), (Some(8), None));
        assert_eq!(["Yes", "nein", "Sí", "maybe"].map(boolean), [Some(true), Some(false), Some(true), None]);
    }
}
