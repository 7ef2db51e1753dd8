//! What two models get right together, if the second is asked only where the first is unsure.

use super::score::{CaseScore, Score};
use super::share::Share;

/// What `min_confidence(threshold).or_else(second)` would give, worked out from the scores of both on the same cases.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Cascade {
    threshold: f64,
    passed_on: Share,
    right: Share,
    undecided: Share,
    right_trusting_last: Share,
}

impl Cascade {
    /// `None` unless both scores have as many cases.
    pub fn new(first: &Score, second: &Score, threshold: f64) -> Option<Cascade> {
        let cases = Some(first.cases.len()).filter(|cases| *cases == second.cases.len())?;
        let is_sure = |case: &CaseScore| case.confidence.is_some_and(|confidence| confidence >= threshold);
        let share = |counts: &dyn Fn(&CaseScore, &CaseScore) -> bool| Share {
            count: first.cases.iter().zip(&second.cases).filter(|(one, other)| counts(one, other)).count(),
            of: cases,
        };
        Some(Cascade {
            threshold,
            passed_on: share(&|one, _| !is_sure(one)),
            right: share(&|one, other| if is_sure(one) { one.is_right } else { is_sure(other) && other.is_right }),
            undecided: share(&|one, other| !is_sure(one) && !is_sure(other)),
            right_trusting_last: share(&|one, other| if is_sure(one) { one.is_right } else { other.is_right }),
        })
    }

    /// The cases that go on to the second model.
    pub fn passed_on(self) -> Share {
        self.passed_on
    }

    /// The cases that give wholly the right value.
    pub fn right(self) -> Share {
        self.right
    }

    /// The cases that give no value, since neither model is sure of one.
    pub fn undecided(self) -> Share {
        self.undecided
    }

    /// The cases that give wholly the right value with [`trust_last`](crate::ask::Ask::trust_last).
    pub fn right_trusting_last(self) -> Share {
        self.right_trusting_last
    }
}
