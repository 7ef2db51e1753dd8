//! Tells a tool's echo of the model's own words from what the tool knew.

use std::collections::HashMap;
use std::ops::Range;

use super::numbers::{Numbers, shortest};
use super::words::Words;

/// What a model gave to its tools, and where their results stand in the source.
#[derive(Debug, Default)]
pub(super) struct Echoes {
    /// Each word and number of the arguments, with the length that the source had when it was first written.
    words: HashMap<String, usize>,
    numbers: HashMap<String, usize>,
    results: Vec<Range<usize>>,
}

impl Echoes {
    pub fn add_argument(&mut self, text: &str, offset: usize) {
        for word in Words::of(text).spelled() {
            self.words.entry(word.to_owned()).or_insert(offset);
        }
        for number in Numbers::of(text).values() {
            self.numbers.entry(number.to_owned()).or_insert(offset);
        }
    }

    pub fn add_result(&mut self, place: Range<usize>) {
        self.results.push(place);
    }

    /// Whether the text at `place` is in a result, and the model wrote all its words before. A word of the tool's own
    /// shows that it is no echo.
    pub fn repeats_words(&self, place: &Range<usize>, text: &str) -> bool {
        if self.words.is_empty() {
            return false;
        }
        let offsets: Option<Vec<usize>> = Words::of(text).spelled().map(|word| self.words.get(word).copied()).collect();
        self.holds(place, offsets.and_then(|offsets| offsets.into_iter().max()))
    }

    /// The offset from which a result that has this number may only repeat it.
    pub fn since_number(&self, digits: &str) -> Option<usize> {
        self.numbers.get(&shortest(digits)).copied()
    }

    /// Whether `place` is in a result that came after the offset `since`.
    pub fn holds(&self, place: &Range<usize>, since: Option<usize>) -> bool {
        let next = self.results.partition_point(|result| result.end <= place.start);
        let is_in_result = self.results.get(next).is_some_and(|result| result.start < place.end);
        is_in_result && since.is_some_and(|since| since <= place.start)
    }
}
