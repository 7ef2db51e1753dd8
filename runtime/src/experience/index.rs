//! Texts in memory, searched by BM25.

use std::collections::HashMap;

use super::terms::{self, B, K};
use crate::sorting::sort_by;

/// Finds the texts that are most similar to a request.
pub(crate) struct TextIndex {
    /// For each term, the texts that have it.
    holders: HashMap<String, Vec<usize>>,
    /// How many terms each text has.
    lengths: Vec<usize>,
}

impl TextIndex {
    pub fn new<'t>(texts: impl Iterator<Item = &'t str>) -> TextIndex {
        let mut index = TextIndex { holders: HashMap::new(), lengths: Vec::new() };
        for (at, text) in texts.enumerate() {
            let terms = terms::of(text);
            index.lengths.push(terms.len());
            terms.into_iter().for_each(|term| index.holders.entry(term).or_default().push(at));
        }
        index
    }

    /// The positions of all texts: the most similar first, and of equals the earlier.
    pub fn ranked(&self, request: &str) -> Vec<usize> {
        let total = self.lengths.len() as f64;
        let usual_length = self.lengths.iter().sum::<usize>().max(1) as f64 / total;
        let mut scores = vec![0.0; self.lengths.len()];
        for holders in terms::of(request).iter().filter_map(|term| self.holders.get(term)) {
            let count = holders.len() as f64;
            let weight = ((total - count + 0.5) / (count + 0.5)).ln_1p();
            holders.iter().for_each(|at| scores[*at] += weight);
        }
        for (score, length) in scores.iter_mut().zip(&self.lengths) {
            *score /= 1.0 + K * (1.0 - B + B * *length as f64 / usual_length);
        }
        let mut ranked: Vec<usize> = (0..scores.len()).collect();
        sort_by(&mut ranked, |a, b| scores[*b].total_cmp(&scores[*a]));
        ranked
    }
}

#[cfg(test)]
mod tests {
    use super::TextIndex;

    #[test]
    fn a_rare_word_counts_for_more_and_no_text_is_left_out() {
        let index = TextIndex::new(["play a song", "", "play a tune", "rain in Köln", "东京的天气"].into_iter());
        assert_eq!(index.ranked("Play KOLN"), [3, 0, 2, 1, 4]);
        assert_eq!(index.ranked("天气")[0], 4);
    }
}
