//! Finds what an answer has lost of the refused one before it.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::blame::{Blame, Grounds, SOUND, Spot};
use super::lists::{Leaves, MOST_LEFT_OUT, Shortened};
use super::{Outline, leaves};
use crate::report::{Step, excerpt};
use crate::schema::spelling::fold;

pub(super) struct Loss {
    /// Innermost first.
    pub steps: Vec<Step>,
    pub expected: String,
    pub found: String,
}

impl Loss {
    fn of_items(held: impl std::fmt::Display, left: usize) -> Loss {
        let expected = format!("the whole list, with the items that were right too (it had {held})");
        Loss { steps: Vec::new(), expected, found: format!("only {left}") }
    }

    fn of_start() -> Loss {
        let expected = "the whole list, from its first item on".to_owned();
        Loss { steps: Vec::new(), expected, found: "only other items than before the cut".to_owned() }
    }

    fn of_member(key: &str) -> Loss {
        let expected = "the whole answer, with the values that were right too".to_owned();
        Loss { steps: Vec::new(), expected, found: format!("nothing for \"{}\"", excerpt(key)) }
    }

    pub fn of_value(held: &Value, new: &Value) -> Loss {
        let expected = format!("the whole answer, with this value as it was before: {}", excerpt(&held.to_string()));
        Loss { steps: Vec::new(), expected, found: excerpt(&new.to_string()) }
    }

    pub fn under(mut self, step: Step) -> Loss {
        self.steps.push(step);
        self
    }
}

pub(super) struct Comparison<'c> {
    pub outline: &'c Outline,
    pub grounds: &'c Grounds,
    /// How many values the parser may have taken out of the new answer, by the caller's leave.
    pub dropped: usize,
    /// One lost member of an object is a loss, whatever else it keeps.
    pub misses_any: bool,
}

/// A map that a dialect made the model write as a list of `key` and `value` pairs.
fn as_map(pairs: &[Value]) -> Option<Map<String, Value>> {
    let mut map = Map::new();
    for pair in pairs {
        map.insert(pair.get("key")?.as_str()?.to_owned(), pair.get("value")?.clone());
    }
    Some(map)
}

impl Comparison<'_> {
    pub fn loss(&self, held: &Value, new: &Value, spot: &Spot<'_>) -> Option<Loss> {
        match (held, new) {
            (Value::Array(held), Value::Array(new)) => self.of_list(held, new, spot),
            (Value::Array(held), Value::Null) => self.of_list(held, &[], spot),
            (Value::Object(held), Value::Object(new)) => self.of_object(held, new, spot),
            (Value::Object(held), Value::Null) if !spot.is_suspect => {
                let mut lists = held.iter().filter(|(_, member)| member.is_array());
                lists.find_map(|(key, list)| self.loss(list, &Value::Null, &spot.member(key)))
            }
            (Value::Array(held), Value::Object(new)) => match as_map(held) {
                Some(map) => self.of_object(&map, new, spot),
                None => self.of_bare_list(held, new, spot),
            },
            _ => None,
        }
    }

    /// For a list that was refused for the lack of its key: `[…]` or `{"products": […]}`, and then `{"items": […]}`.
    fn of_bare_list(&self, held: &[Value], new: &Map<String, Value>, spot: &Spot<'_>) -> Option<Loss> {
        let first_row = held.first().and_then(Value::as_object);
        let has_such_rows = |key: &str| {
            let fields = spot.place.member(key).item(0).fields();
            let has_key = |row: &Map<String, Value>| fields.iter().any(|field| row.contains_key(&field.name));
            first_row.is_some_and(has_key)
        };
        let (key, list) = new.iter().find(|(key, list)| list.is_array() && (new.len() == 1 || has_such_rows(key)))?;
        let unblamed = Spot { blame: &SOUND, place: spot.place.member(key), is_suspect: false };
        // The items may have been spread over several lists, and it is not known which of them were faulty.
        let has_lost_much = 4 * leaves::count(new.values()) < 3 * leaves::count(held);
        let was_too_long = held.len() > unblamed.place.most_items();
        if held.len() < 2 || was_too_long || !(has_lost_much || self.grounds.is_cut) {
            return None;
        }
        Some(self.of_list(held, list.as_array()?, &unblamed)?.under(Step::Key(key.clone())))
    }

    fn of_list(&self, held: &[Value], new: &[Value], spot: &Spot<'_>) -> Option<Loss> {
        let of_item = if spot.place.item(0).is_text() { leaves::of_text } else { leaves::of };
        let held_leaves: Vec<Leaves> = held.iter().map(of_item).collect();
        let new_leaves: Vec<Leaves> = new.iter().map(of_item).collect();
        let blamed = &spot.blame.items;
        let shortened = Shortened {
            held: &held_leaves,
            new: &new_leaves,
            spot,
            has_texts: new.iter().any(Value::is_string),
            grounds: self.grounds,
            dropped: self.dropped,
        };
        if shortened.cut_list().is_continued_by(&new_leaves) {
            return Some(Loss::of_start());
        }
        if new.len() < held.len() && shortened.is_part() {
            return Some(Loss::of_items(held.len(), new.len()));
        }

        // The items are compared one by one if it is plain which is which.
        let is_kept = |at: &usize| new.len() >= held.len() || !blamed.contains_key(at);
        let kept: Vec<usize> = (0..held.len()).filter(is_kept).collect();
        // Items in another order differ one by one, but lose nothing in all.
        let weight: usize = kept.iter().map(|at| held_leaves[*at].len()).sum();
        if kept.len() != new.len() || new_leaves.iter().map(Vec::len).sum::<usize>() >= weight {
            return None;
        }
        let unchanged: HashSet<&Leaves> = held_leaves.iter().collect();
        let changed: Vec<usize> = (0..new.len()).filter(|at| !unchanged.contains(&new_leaves[*at])).collect();
        let loss_of_item = |comparison: &Comparison<'_>, at: usize| {
            Some(comparison.loss(&held[kept[at]], &new[at], &spot.item(kept[at]))?.under(Step::Index(at)))
        };
        let loss = changed.iter().find_map(|at| loss_of_item(self, *at));
        if loss.is_some() || self.misses_any || spot.is_suspect {
            return loss;
        }
        // One row may lose a value on second thought. Most rows do not.
        let strict = Comparison { misses_any: true, ..*self };
        let losses: Vec<Loss> = changed.iter().filter_map(|at| loss_of_item(&strict, *at)).collect();
        let is_column = losses.len() > 1 && 2 * losses.len() > new.len();
        if is_column { losses.into_iter().next() } else { None }
    }

    /// `{"a": 1}` after `{"a": "1 kg", "b": "2 kg", "c": "3 kg"}`: one entry was corrected, so the others could be too.
    fn first_of_many_lost_entries<'v>(
        &self,
        held: &'v Map<String, Value>,
        new: &HashMap<String, (&String, &Value)>,
        spot: &Spot<'_>,
    ) -> Option<&'v str> {
        let owed: Vec<&String> = held.keys().filter(|key| !leaves::of(&held[*key]).is_empty()).collect();
        let first_lost = *owed.iter().find(|key| !new.contains_key(&fold(key)))?;
        let unexplained = owed.len().saturating_sub(new.len() + self.dropped);
        let is_most = unexplained > 1 && 2 * unexplained > owed.len();
        let has_corrected = spot.blame.members.keys().any(|key| new.contains_key(key));
        (is_most && has_corrected && !spot.is_suspect).then_some(first_lost)
    }

    fn of_object(&self, held: &Map<String, Value>, new: &Map<String, Value>, spot: &Spot<'_>) -> Option<Loss> {
        let new: HashMap<String, (&String, &Value)> = new.iter().map(|member| (fold(member.0), member)).collect();
        let is_map = !held.keys().all(|key| self.outline.fields.contains(&fold(key)))
            && !new.keys().any(|key| self.outline.fields.contains(key));
        if is_map && let Some(key) = self.first_of_many_lost_entries(held, &new, spot) {
            return Some(Loss::of_member(key));
        }
        let mut members = Members::default();
        for (key, value) in held {
            let folded = fold(key);
            let own_blame = spot.blame.members.get(&folded);
            let now = new.get(&folded);
            if let Some((key, now)) = now
                && (value.is_array() || value.is_object())
                && let Some(loss) = self.loss(value, now, &spot.member(key))
            {
                return Some(loss.under(Step::Key((*key).clone())));
            }
            // A key that the type does not know is never in an answer.
            let may_be_lost = is_map || now.is_some() || self.outline.optional.contains(&folded);
            // A row of a map may go with its fault, as one of a list may. So may a member that held only faults.
            let may_go = |blame: &Blame| {
                blame.is_own || (is_map && value.is_object()) || blame.count() >= leaves::of(value).len()
            };
            if !own_blame.is_some_and(may_go) {
                members.add(key, value, now.map(|now| now.1), may_be_lost);
            }
        }
        let unnamed = || members.lost.iter().filter(|key| !self.grounds.mentions.names(key)).count();
        let is_part = if spot.is_suspect {
            let is_correction = members.has_changed && members.lost_weight > members.kept_weight;
            is_correction || (is_map && unnamed() > MOST_LEFT_OUT)
        } else {
            let has_lost_much = members.has_lost_list || members.lost_weight >= members.kept_weight;
            has_lost_much || is_map || self.misses_any
        };
        let first =
            members.lost.first().filter(|_| is_part && members.lost.len() > self.grounds.excused(self.dropped))?;
        Some(Loss::of_member(first))
    }
}

/// What has become of the members of an object that are not blamed themselves. A weight is a number of scalars.
#[derive(Default)]
struct Members<'v> {
    lost: Vec<&'v str>,
    lost_weight: usize,
    has_lost_list: bool,
    kept_weight: usize,
    has_changed: bool,
}

impl<'v> Members<'v> {
    fn add(&mut self, key: &'v str, held: &Value, new: Option<&Value>, may_be_lost: bool) {
        let (before, after) = (leaves::of(held), new.map(leaves::of).unwrap_or_default());
        // A list that is still there has been judged by itself.
        let is_gone = after.is_empty() && !new.is_some_and(Value::is_array);
        if !is_gone {
            self.has_changed |= before != after;
            self.kept_weight += if before == after { before.len() } else { 0 };
        } else if may_be_lost && !before.is_empty() {
            self.lost.push(key);
            self.lost_weight += before.len();
            self.has_lost_list |= held.is_array();
        }
    }
}

/// For a refused reply of which only the problems are known: one in item 137 shows that there were 137 before it.
pub(super) fn loss_by_places(new: &Value, blame: &Blame) -> Option<Loss> {
    match new {
        _ if blame.is_own => None,
        Value::Array(items) => {
            let held = blame.items.keys().next_back()? + 1;
            (items.len() < held - blame.items.len()).then(|| Loss::of_items(format!("at least {held}"), items.len()))
        }
        Value::Object(members) => members.iter().find_map(|(key, member)| {
            Some(loss_by_places(member, blame.members.get(&fold(key))?)?.under(Step::Key(key.clone())))
        }),
        _ => None,
    }
}
