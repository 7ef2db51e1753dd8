//! Precision against recall, as a threshold on confidence moves.

use serde::ser::{Serialize, Serializer};

use super::score::FieldScore;
use super::share::Share;
use crate::sorting::sort_by;

/// The thresholds that a table shows.
pub(super) const THRESHOLDS: [f64; 9] = [0.0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999];

#[derive(Clone, Copy, Debug)]
pub(super) struct Ranked {
    pub confidence: f64,
    /// How many are right, of this value and the surer ones.
    right: usize,
}

/// The values that a model gave, by their confidence. Null is no value.
#[derive(Clone, Debug)]
pub struct Curve {
    /// The surest first.
    pub(super) values: Vec<Ranked>,
    pub(super) cases: usize,
    given: usize,
    expected: usize,
}

impl Curve {
    /// `given` has each value's confidence, and whether it is right. One with none is kept by no threshold.
    pub(super) fn new(given: &[(Option<f64>, bool)], expected: usize, cases: usize) -> Curve {
        let mut rated: Vec<(f64, bool)> =
            given.iter().filter_map(|(sure, is_right)| Some(((*sure)?, *is_right))).collect();
        sort_by(&mut rated, |a, b| b.0.total_cmp(&a.0));
        let mut right = 0;
        let ranked = |(confidence, is_right): (f64, bool)| {
            right += usize::from(is_right);
            Ranked { confidence, right }
        };
        Curve { values: rated.into_iter().map(ranked).collect(), cases, given: given.len(), expected }
    }

    pub(super) fn count_at(&self, threshold: f64) -> usize {
        self.values.partition_point(|value| value.confidence >= threshold)
    }

    pub(super) fn right_among(&self, surest: usize) -> usize {
        self.values[..surest].last().map_or(0, |last| last.right)
    }

    /// How the values at or above `threshold` come out, if the others are dropped.
    pub fn at(&self, threshold: f64) -> FieldScore {
        let given = self.count_at(threshold);
        FieldScore { right: self.right_among(given), given, expected: self.expected }
    }

    /// Of the values that the model gave, those at or above `threshold`.
    pub fn kept(&self, threshold: f64) -> Share {
        Share { count: self.count_at(threshold), of: self.given }
    }

    /// Each confidence that a value has, from the highest, with the score at that threshold.
    pub fn points(&self) -> impl Iterator<Item = (f64, FieldScore)> {
        let equals = self.values.chunk_by(|a, b| a.confidence == b.confidence);
        equals.map(|equal| (equal[0].confidence, self.at(equal[0].confidence)))
    }
}

/// As the list of its [`points`](Curve::points).
impl Serialize for Curve {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct Point {
            threshold: f64,
            #[serde(flatten)]
            score: FieldScore,
        }
        serializer.collect_seq(self.points().map(|(threshold, score)| Point { threshold, score }))
    }
}
