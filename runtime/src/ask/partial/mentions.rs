//! What an objection speaks of, where it has words and no path.

use std::collections::HashSet;

use llm_output_text::language::{self, Sense};
use serde_json::Value;

use super::leaves;
use crate::Error;

/// A value of more words is not looked for.
const MOST_WORDS: usize = 8;

/// The words in which an error says what it expected.
#[derive(Default)]
pub(super) struct Mentions {
    /// Each short run of them, spelled as a leaf is.
    runs: HashSet<String>,
    /// The 3 of `at most 3`, and not of `row 3`.
    bounds: Vec<usize>,
}

impl Mentions {
    pub fn of(error: &Error) -> Mentions {
        let mut mentions = Mentions::default();
        error.problems().iter().for_each(|problem| mentions.add(problem.expected()));
        mentions
    }

    fn add(&mut self, text: &str) {
        let text = text.to_lowercase();
        let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        for start in 0..words.len() {
            for end in start..words.len().min(start + MOST_WORDS) {
                self.runs.insert(words[start..=end].concat());
            }
            let Ok(number) = words[start].parse() else { continue };
            let before = words[start.saturating_sub(2)..start].join(" ");
            if language::last(&before).any(&[
                Sense::Bound,
                Sense::NumberBound,
                Sense::Filler,
                Sense::Completes,
                Sense::Cites,
            ]) {
                self.bounds.push(number);
            }
        }
    }

    pub fn has(&self, leaf: &str) -> bool {
        self.runs.contains(leaf)
    }

    pub fn names(&self, key: &str) -> bool {
        leaves::of(&Value::from(key)).iter().any(|leaf| self.has(leaf))
    }

    /// `at most 3`, or `fewer than 4`, for a list of three.
    pub fn has_length(&self, length: usize) -> bool {
        length > 0 && (self.bounds.contains(&length) || (length > 1 && self.bounds.contains(&(length + 1))))
    }
}
