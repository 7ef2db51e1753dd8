//! Finds a threshold whose precision holds on new cases, with a confidence of 95%.
//!
//! Each threshold is an exact binomial test. They are tried in a fixed order from high to low, stopping at the first
//! that fails, which costs no confidence however many are tried. One early mistake would stop that for good, so with
//! enough values the search starts at up to four places, which share the risk.

use serde::Serialize;

use super::curve::Curve;
use super::score::FieldScore;
use super::share::Share;

/// The chance that a certified threshold misses its target.
const RISK: f64 = 0.05;
const MOST_STARTS: usize = 4;

/// Whether some threshold is known to reach a precision.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Certificate {
    /// The values at or above `threshold` reach it.
    #[non_exhaustive]
    Reached {
        /// For [`min_confidence`](crate::ask::Ask::min_confidence).
        threshold: f64,
        /// Of the values that the model gave, those that it keeps.
        kept: Share,
        /// How those came out.
        #[serde(flatten)]
        score: FieldScore,
    },
    /// One may, but there are too few values to tell.
    #[non_exhaustive]
    TooFew {
        /// About how many more values it takes, if they come out as these did.
        more_values: usize,
        /// The cases that would give as many.
        more_cases: usize,
    },
    /// Not even the surest values reach it.
    Unreached,
}

/// At `[e]`: the fewest values, up to `most`, of which `e` may be wrong for the precision to be above `target`.
fn sizes(target: f64, risk: f64, most: usize) -> Vec<usize> {
    let wrong = 1.0 - target;
    // At the target: the chance of exactly `sizes.len()` wrong values among `n`, and of no more than that.
    let (mut sizes, mut exactly, mut at_most) = (Vec::new(), 1.0, 1.0);
    for n in 1..=most {
        let errors = sizes.len();
        at_most -= wrong * exactly;
        exactly *= n as f64 / (n - errors) as f64 * target;
        if at_most <= risk {
            sizes.push(n);
            exactly *= (n - errors) as f64 / (errors + 1) as f64 * wrong / target;
            at_most += exactly;
        }
    }
    sizes
}

/// About how many values of this `precision` show that it is above `target`, by Chernoff's bound.
fn values_needed(precision: f64, target: f64, risk: f64) -> f64 {
    let term = |seen: f64, wanted: f64| if seen > 0.0 { seen * (seen / wanted).ln() } else { 0.0 };
    (-risk.ln() / (term(precision, target) + term(1.0 - precision, 1.0 - target))).ceil()
}

impl Curve {
    /// The lowest threshold at which precision is at least `target`, with a confidence of 95% that allows for the
    /// search. It holds for cases like these, asked in the same way.
    pub fn certify(&self, target: f64) -> Certificate {
        if target.is_nan() || target >= 1.0 {
            return Certificate::Unreached;
        }
        let target = target.max(f64::EPSILON);
        let (values, fewest) = (self.values.len(), values_needed(1.0, target, RISK));
        let starts = ((values as f64 / fewest).log2() as usize + 1).min(MOST_STARTS);
        let risk = RISK / starts as f64;
        match self.most_kept(&sizes(target, risk, values), starts) {
            Some(kept) => {
                let threshold = self.values[kept - 1].confidence;
                Certificate::Reached { threshold, kept: self.kept(threshold), score: self.at(threshold) }
            }
            None => self.shortfall(target, risk, fewest as usize),
        }
    }

    /// How many values the lowest threshold that passes keeps.
    fn most_kept(&self, sizes: &[usize], starts: usize) -> Option<usize> {
        // A threshold keeps all values of equal confidence.
        let kept_at = |size: &usize| self.count_at(self.values[size - 1].confidence);
        let passes = |kept: &usize| sizes.get(kept - self.right_among(*kept)).is_some_and(|size| size <= kept);
        let (first, all) = (*sizes.first()? as f64, self.values.len());
        let search_from = |start: usize| {
            let size = first * (all as f64 / first).powf(start as f64 / starts as f64);
            let later = sizes.iter().skip_while(|later| (**later as f64) < size);
            later.chain([&all]).map(kept_at).take_while(passes).last()
        };
        (0..starts).filter_map(search_from).max()
    }

    fn shortfall(&self, target: f64, risk: f64, fewest: usize) -> Certificate {
        let values = self.values.len();
        // Fewer surest values than this say nothing of those that more cases would bring.
        let telling = fewest.div_ceil(2).min(values).max(1);
        let growth = |size: usize| {
            let kept = self.count_at(self.values[size - 1].confidence);
            let precision = self.right_among(kept) as f64 / kept as f64;
            (precision > target).then(|| values_needed(precision, target, risk) / kept as f64)
        };
        let needed = match (telling..=values).filter_map(growth).reduce(f64::min) {
            Some(growth) => (growth * values as f64).round() as usize,
            None if values < fewest => fewest,
            None => return Certificate::Unreached,
        };
        let more_values = needed.saturating_sub(values).max(1);
        Certificate::TooFew { more_values, more_cases: more_values.saturating_mul(self.cases).div_ceil(values.max(1)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn curve(values: impl IntoIterator<Item = (f64, bool)>) -> Curve {
        let values: Vec<(Option<f64>, bool)> =
            values.into_iter().map(|(sure, is_right)| (Some(sure), is_right)).collect();
        Curve::new(&values, values.len(), values.len())
    }

    #[test]
    fn the_sizes_are_those_of_the_exact_binomial_test() {
        assert_eq!(sizes(0.95, 0.05, 160), [59, 93, 124, 153]);
        assert_eq!(sizes(0.9, 0.05, 61), [29, 46, 61]);
    }

    #[test]
    fn five_percent_of_error_takes_59_values() {
        let all_right = |count: usize| curve(vec![(0.9, true); count]).certify(0.95);
        assert_eq!(all_right(40), Certificate::TooFew { more_values: 19, more_cases: 19 });
        assert_eq!(all_right(58), Certificate::TooFew { more_values: 1, more_cases: 1 });
        assert!(matches!(all_right(59), Certificate::Reached { threshold: 0.9, .. }));
        assert!(matches!(all_right(0), Certificate::TooFew { more_values: 59, .. }));
        assert_eq!(curve((0..200).map(|at| (0.9, at % 2 == 0))).certify(0.95), Certificate::Unreached);
    }

    #[test]
    fn one_wrong_value_at_the_top_does_not_end_the_search() {
        let values = (0..1000).map(|at| (1.0 - f64::from(at) / 1000.0, (1..800).contains(&at)));
        let Certificate::Reached { kept, .. } = curve(values).certify(0.95) else { panic!() };
        assert!((800..840).contains(&kept.count()), "{kept:?}");
    }

    /// Confidences are uniform and true, so the precision above `t` is `(1 + t) / 2`.
    #[test]
    fn a_certified_threshold_holds_19_times_in_20() {
        let mut state = 1_u64;
        let mut random = move || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 11) as f64 / (1_u64 << 53) as f64
        };
        let mut thresholds = Vec::new();
        for _ in 0..1000 {
            let values = (0..400).map(|_| (random(), random())).map(|(sure, luck)| (sure, luck < sure));
            if let Certificate::Reached { threshold, .. } = curve(values).certify(0.8) {
                thresholds.push(threshold);
            }
        }
        let broken = thresholds.iter().filter(|threshold| **threshold < 0.6).count();
        assert!(thresholds.len() > 800 && broken <= 50, "{broken} of {}", thresholds.len());
    }
}
