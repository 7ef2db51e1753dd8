//! What an objection speaks of, where it has words and no path.

use std::collections::HashSet;

use crate::Error;

/// A value of more words is not looked for.
const MOST_WORDS: usize = 8;

/// Each short run of the words in which an error says what it expected, spelled as a leaf is.
pub(super) struct Mentions(HashSet<String>);

impl Mentions {
    pub fn of(error: &Error) -> Mentions {
        let mut mentions = Mentions(HashSet::new());
        for problem in error.problems() {
            mentions.add(problem.expected());
        }
        mentions
    }

    fn add(&mut self, text: &str) {
        let text = text.to_lowercase();
        let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        for start in 0..words.len() {
            for end in start..words.len().min(start + MOST_WORDS) {
                self.0.insert(words[start..=end].concat());
            }
        }
    }

    pub fn has(&self, leaf: &str) -> bool {
        self.0.contains(leaf)
    }

    /// `at most 3`, or `fewer than 4`, for a list of three.
    pub fn has_length(&self, length: usize) -> bool {
        self.has(&length.to_string()) || (length > 1 && self.has(&(length + 1).to_string()))
    }
}
