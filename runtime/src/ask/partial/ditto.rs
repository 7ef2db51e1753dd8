//! Finds the places where an answer only points at what was written before: `unchanged`, `...`.

use std::collections::{HashMap, HashSet};

use llm_output_text::language::{self, Sense};
use serde_json::Value;

use super::blame::{Grounds, Spot};
use super::compare::Loss;
use super::{leaves, likeness};
use crate::report::Step;
use crate::schema::spelling::fold;

/// A text of this many characters says something that a few other words do not.
const SHORTEST_SENTENCE: usize = 24;
const LONGEST_STAND_IN: usize = 40;

fn is_ditto(text: &str) -> bool {
    matches!(text, "..." | "…") || language::is(text.trim_matches(['(', ')', '[', ']', '<', '>', '.']), Sense::Ditto)
}

/// Whether `new` stands in for `held` in any language: it is blank, trails off, or is a few words that `held` lacks.
fn is_stand_in(held: &str, new: &str) -> bool {
    let trails_off = |text: &str| text.ends_with("...") || text.ends_with('…');
    let (length, new_length) = (held.chars().count(), new.chars().count());
    if new.trim().is_empty() || (trails_off(new) && !trails_off(held) && new_length < length) {
        return !leaves::of(&held.into()).is_empty();
    }
    let is_short = length >= SHORTEST_SENTENCE && new_length <= LONGEST_STAND_IN.min(2 * length / 3);
    // A date or an amount may have been spelled out before.
    if !is_short || new.contains(char::is_numeric) {
        return false;
    }
    let held = leaves::of_text(&held.into()).concat();
    let new = leaves::of_text(&new.into());
    !held.contains(&new.concat()) && !likeness::is_drawn_from(&new, &|run| held.contains(run))
}

fn texts_of(value: &Value) -> HashSet<&str> {
    let mut texts = HashSet::new();
    let mut waiting = vec![value];
    while let Some(value) = waiting.pop() {
        match value {
            Value::Array(items) => waiting.extend(items),
            Value::Object(members) => waiting.extend(members.values()),
            Value::String(text) => drop(texts.insert(text.as_str())),
            _ => {}
        }
    }
    texts
}

struct Search<'v> {
    /// A text that the refused answer had too is a value, and has at most moved.
    held_texts: HashSet<&'v str>,
    new_texts: HashSet<&'v str>,
    /// After a cut or a tool call, the model has reason to word its answer anew.
    may_be_reworded: bool,
    /// One value of those that an objection may be about has become such a word, which may be its correction.
    has_correction: bool,
}

impl Search<'_> {
    fn points_back(&self, held: &Value, new: &str, spot: &Spot<'_>) -> bool {
        if self.held_texts.contains(new) && !new.is_empty() {
            return false;
        }
        let is_owed = |held: &str| !self.may_be_reworded && !spot.is_suspect && !self.new_texts.contains(held);
        let has_lost = |held: &str| is_owed(held) && spot.place.variants().is_none() && is_stand_in(held, new);
        is_ditto(new) || held.as_str().is_some_and(has_lost)
    }

    fn within(&mut self, held: &Value, new: &Value, spot: &Spot<'_>) -> Option<Loss> {
        match (held, new) {
            (_, Value::String(text)) if self.points_back(held, text, spot) => {
                let is_variant = spot.is_suspect && spot.place.variants().is_some();
                if spot.blame.is_own || is_variant {
                    return None;
                }
                let is_correction = spot.is_suspect && !self.has_correction;
                self.has_correction = true;
                (!is_correction).then(|| Loss::of_value(held, new))
            }
            (Value::Array(held), Value::Array(new)) => {
                // Where faulty items are gone, the others have moved up.
                let is_kept = |at: &usize| new.len() >= held.len() || !spot.blame.items.contains_key(at);
                let mut pairs = (0..held.len()).filter(is_kept).zip(new).enumerate();
                pairs.find_map(|(at, (before, new))| {
                    Some(self.within(&held[before], new, &spot.item(before))?.under(Step::Index(at)))
                })
            }
            (Value::Object(held), Value::Object(new)) => {
                let held: HashMap<String, &Value> = held.iter().map(|(key, member)| (fold(key), member)).collect();
                new.iter().find_map(|(key, new)| {
                    let loss = self.within(held.get(&fold(key))?, new, &spot.member(key))?;
                    Some(loss.under(Step::Key(key.clone())))
                })
            }
            _ => None,
        }
    }
}

/// The first such place in `new`.
pub(super) fn find(held: &Value, new: &Value, root: &Spot<'_>, grounds: &Grounds) -> Option<Loss> {
    let mut search = Search {
        held_texts: texts_of(held),
        new_texts: texts_of(new),
        may_be_reworded: grounds.is_cut || grounds.is_before_tools,
        has_correction: false,
    };
    search.within(held, new, root)
}
