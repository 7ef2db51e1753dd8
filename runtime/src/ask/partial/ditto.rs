//! Finds the places where an answer only points at what was written before: `unchanged`, `...`.

use std::collections::{HashMap, HashSet};

use llm_output_text::language::{self, Sense};
use serde_json::Value;

use super::blame::Spot;
use crate::report::Step;
use crate::schema::spelling::fold;

fn is_ditto(text: &str) -> bool {
    matches!(text, "..." | "…") || language::is(text.trim_matches(['(', ')', '[', ']', '<', '>', '.']), Sense::Ditto)
}

fn add_dittos<'v>(value: &'v Value, found: &mut HashSet<&'v str>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| add_dittos(item, found)),
        Value::Object(members) => members.values().for_each(|member| add_dittos(member, found)),
        Value::String(text) if is_ditto(text) => drop(found.insert(text)),
        _ => {}
    }
}

struct Search<'v> {
    /// Such words that the refused answer had too, and that are therefore values.
    meant: HashSet<&'v str>,
    /// One value of those that an objection may be about has become such a word, which may be its correction.
    has_correction: bool,
}

impl Search<'_> {
    fn within(&mut self, held: &Value, new: &Value, spot: &Spot<'_>) -> Option<Vec<Step>> {
        let under = |step: Step, mut steps: Vec<Step>| {
            steps.push(step);
            steps
        };
        match (held, new) {
            (_, Value::String(text)) if is_ditto(text) && !self.meant.contains(text.as_str()) => {
                let is_variant = spot.is_suspect && spot.place.variants().is_some();
                if spot.blame.is_own || is_variant {
                    return None;
                }
                let is_correction = spot.is_suspect && !self.has_correction;
                self.has_correction = true;
                (!is_correction).then(Vec::new)
            }
            (Value::Array(held), Value::Array(new)) => {
                let mut pairs = held.iter().zip(new).enumerate();
                pairs
                    .find_map(|(at, (held, new))| Some(under(Step::Index(at), self.within(held, new, &spot.item(at))?)))
            }
            (Value::Object(held), Value::Object(new)) => {
                let held: HashMap<String, &Value> = held.iter().map(|(key, member)| (fold(key), member)).collect();
                new.iter().find_map(|(key, new)| {
                    let steps = self.within(held.get(&fold(key))?, new, &spot.member(key))?;
                    Some(under(Step::Key(key.clone()), steps))
                })
            }
            _ => None,
        }
    }
}

/// The first such place in `new`, innermost step first.
pub(super) fn find(held: &Value, new: &Value, root: &Spot<'_>) -> Option<Vec<Step>> {
    let mut meant = HashSet::new();
    add_dittos(held, &mut meant);
    Search { meant, has_correction: false }.within(held, new, root)
}
