//! Labelled cases that a client shows its model, as experiences.

use std::collections::HashSet;
use std::sync::Mutex;

use serde_json::Value;

use super::eval::{Case, CaseError};
use super::job::Job;
use super::place::Place;
use super::waiting::lock;
use crate::experience::{Experience, TextIndex};

/// The characters that examples may take up, unless the caller sets a budget or one example needs more.
const USUAL_BUDGET: usize = 24_000;
/// More than the words around an example in a list.
const LABELS: usize = 64;

pub(super) struct Examples {
    cases: Vec<Case>,
    index: TextIndex,
    /// The hashes of the schemas that all cases are known to fit.
    checked: Mutex<HashSet<u64>>,
    pub budget: usize,
}

/// `value` with its keys in the type's order, which a `Value` forgets and a model copies.
fn in_order(value: &Value, place: &Place<'_>) -> String {
    match value {
        Value::Array(items) => {
            let items: Vec<String> = items.iter().zip(0..).map(|(item, at)| in_order(item, &place.item(at))).collect();
            format!("[{}]", items.join(","))
        }
        Value::Object(members) => {
            let (fields, mut keys) = (place.fields(), Vec::from_iter(members.keys()));
            keys.sort_by_cached_key(|key| fields.iter().position(|field| field.name == **key).unwrap_or(usize::MAX));
            let member =
                |key: &String| format!("{}:{}", Value::from(&**key), in_order(&members[key], &place.member(key)));
            format!("{{{}}}", keys.into_iter().map(member).collect::<Vec<_>>().join(","))
        }
        scalar => scalar.to_string(),
    }
}

impl Examples {
    pub fn new(cases: Vec<Case>) -> Examples {
        // A list indents each line of a text.
        let size = |case: &Case| case.text().replace('\n', "\n     ").len() + case.expect().to_string().len() + LABELS;
        let budget = cases.iter().map(size).fold(USUAL_BUDGET, usize::max);
        Examples { index: TextIndex::new(cases.iter().map(Case::text)), cases, checked: Mutex::default(), budget }
    }

    pub fn check(&self, job: &Job<'_>) -> Result<(), CaseError> {
        let schema = job.schema_hash();
        if !lock(&self.checked).contains(&schema) {
            self.cases.iter().try_for_each(|case| case.check(&job.schema))?;
            lock(&self.checked).insert(schema);
        }
        Ok(())
    }

    /// The `most` that are nearest to `request`, with the nearest last. Their scores tell a budget which to keep.
    pub fn nearest(&self, job: &Job<'_>, request: &str, most: usize) -> Vec<Experience> {
        let ranked = self.index.ranked(request).into_iter().map(|at| &self.cases[at]);
        let shown = ranked.filter(|case| !job.holds_out(case.text())).take(most);
        let root = Place::root(job.schema.shapes());
        let experience = |(rank, case): (usize, &Case)| {
            Experience::new(case.text(), in_order(case.expect(), &root)).with_score(1.0 - rank as f64 / most as f64)
        };
        let mut found: Vec<Experience> = shown.enumerate().map(experience).collect();
        found.reverse();
        found
    }
}
