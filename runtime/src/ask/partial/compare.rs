//! Finds what an answer has lost of the refused one before it.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::blame::{Blame, SOUND};
use super::mentions::Mentions;
use super::{Outline, leaves};
use crate::Parser;
use crate::report::{Step, excerpt};
use crate::schema::spelling::fold;

/// How many items a list may lose to an objection that does not say which, such as `too many`.
const MOST_LEFT_OUT: usize = 10;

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

    fn of_member(key: &str) -> Loss {
        let expected = "the whole answer, with the values that were right too".to_owned();
        Loss { steps: Vec::new(), expected, found: format!("nothing for \"{}\"", excerpt(key)) }
    }

    fn under(mut self, step: Step) -> Loss {
        self.steps.push(step);
        self
    }
}

pub(super) struct Comparison<'c> {
    pub outline: &'c Outline,
    pub mentions: &'c Mentions,
    /// How many faulty values come after the last one that is blamed.
    pub unlisted: usize,
    /// How many values the parser may have taken out of the new answer, by the caller's leave.
    pub dropped: usize,
    pub is_cut: bool,
}

type Leaves = Vec<String>;

fn pooled<'l>(items: impl IntoIterator<Item = &'l Leaves>) -> HashSet<&'l String> {
    items.into_iter().flatten().collect()
}

/// `"N/A"` is read as null, and so is not lost when it is.
fn stands_for_null(value: &Value) -> bool {
    value.is_string() && Parser::new().parse_value::<Option<u8>>(value).is_ok_and(|read| read.value().is_none())
}

/// A map that a dialect made the model write as a list of `key` and `value` pairs.
fn as_map(pairs: &[Value]) -> Option<Map<String, Value>> {
    let mut map = Map::new();
    for pair in pairs {
        map.insert(pair.get("key")?.as_str()?.to_owned(), pair.get("value")?.clone());
    }
    Some(map)
}

/// Whether `new` has the faulty items in place of the sound ones: `[30]` after `[1, 300]`, but not `[1]`.
fn has_only_faulty(sound: &[&Leaves], faulty: &[&Leaves], new: &[Leaves]) -> bool {
    let (sound, faulty, new) = (pooled(sound.iter().copied()), pooled(faulty.iter().copied()), pooled(new));
    let telling = sound.difference(&faulty).count();
    let kept = sound.difference(&faulty).filter(|leaf| new.contains(*leaf)).count();
    let has_faulty = faulty.difference(&sound).any(|leaf| new.contains(leaf));
    telling > 0 && (kept == 0 || (has_faulty && 2 * kept <= telling))
}

/// For a list that keeps none of its items: whether `new` is corrections alone, and not the list written anew.
fn has_only_corrections(held: &[Leaves], new: &[Leaves], has_texts: bool) -> bool {
    let pool = pooled(held);
    let is_changed_item = |item: &Leaves| 2 * item.iter().filter(|leaf| pool.contains(leaf)).count() >= item.len();
    // Three new sentences may be eight old ones in short. Nobody shortens numbers or records so.
    let is_few = if has_texts { new.len() == 1 && held.len() > 2 } else { 2 * new.len() <= held.len() };
    is_few || new.iter().all(is_changed_item)
}

impl Comparison<'_> {
    /// With `is_suspect`, a problem was about a value around this one, so any part of it may have been meant.
    pub fn loss(&self, held: &Value, new: &Value, blame: &Blame, is_suspect: bool) -> Option<Loss> {
        let is_suspect = is_suspect || blame.is_own;
        match (held, new) {
            (Value::Array(held), Value::Array(new)) => self.of_list(held, new, blame, is_suspect),
            (Value::Object(held), Value::Object(new)) => self.of_object(held, new, blame, is_suspect),
            (Value::Array(pairs), Value::Object(new)) => self.of_object(&as_map(pairs)?, new, blame, is_suspect),
            _ => None,
        }
    }

    /// How many values may be gone though they are not blamed. The last one before a cut may be half written.
    fn excused(&self) -> usize {
        self.unlisted + self.dropped + usize::from(self.is_cut)
    }

    /// For a list that was objected to as a whole: whether it has lost more items than the objection accounts for.
    fn is_short_of_objection(&self, held: &[Leaves], new: &[Leaves], has_texts: bool, blame: &Blame) -> bool {
        let held_items: HashSet<&Leaves> = held.iter().collect();
        let is_kept = |at: usize| {
            let is_in_place = new[at].iter().all(|leaf| held[at].binary_search(leaf).is_ok());
            is_in_place || held_items.contains(&new[at])
        };
        let changed = (0..new.len()).filter(|at| !is_kept(*at)).count();
        if changed > 0 && changed == new.len() {
            return has_only_corrections(held, new, has_texts);
        }

        // `no toys` accounts for each item with that value. `at least 1` for none, if a 1 is still there.
        let new_pool = pooled(new);
        let is_mentioned = |item: &Leaves| item.iter().any(|leaf| self.mentions.has(leaf) && !new_pool.contains(leaf));
        let is_owed = |at: &usize| !blame.items.contains_key(at) && !is_mentioned(&held[*at]);
        let owed: HashSet<&Leaves> = (0..held.len()).filter(is_owed).map(|at| &held[at]).collect();
        let lost = owed.len().saturating_sub(new.len() + self.excused());
        if changed > 0 {
            // Two items may be merged into one. Beyond that, it is a correction with its neighbours.
            return lost > changed;
        }
        lost > MOST_LEFT_OUT && !self.mentions.has_length(new.len())
    }

    fn is_short(&self, held: &[Leaves], new: &[Leaves], has_texts: bool, blame: &Blame, is_suspect: bool) -> bool {
        let is_sound = |at: &usize| !blame.items.contains_key(at) && !held[*at].is_empty();
        let sound_before = |end: usize| (0..end.min(held.len())).filter(is_sound).map(|at| &held[at]);
        let faulty: Vec<&Leaves> = blame.items.keys().filter_map(|at| held.get(*at)).collect();
        let known_end = blame.items.keys().next_back().filter(|_| self.unlisted > 0).copied().unwrap_or(held.len());
        let lacks_sound = || {
            let sound: Vec<&Leaves> = sound_before(known_end).collect();
            !faulty.is_empty() && self.dropped == 0 && has_only_faulty(&sound, &faulty, new)
        };
        if (is_suspect || self.is_cut) && held.len() > self.outline.most_items {
            return new.len() <= faulty.len() && new.len() != self.outline.most_items && lacks_sound();
        }
        if is_suspect {
            return self.is_short_of_objection(held, new, has_texts, blame);
        }
        // An item that stood twice may rightly stand once, above all in a reply that repeated itself to its limit.
        let distinct = sound_before(held.len()).collect::<HashSet<_>>().len();
        new.len() + self.excused() < distinct || lacks_sound()
    }

    fn of_list(&self, held: &[Value], new: &[Value], blame: &Blame, is_suspect: bool) -> Option<Loss> {
        let held_leaves: Vec<Leaves> = held.iter().map(leaves::of).collect();
        let new_leaves: Vec<Leaves> = new.iter().map(leaves::of).collect();
        let has_texts = new.iter().any(Value::is_string);
        if new.len() < held.len() && self.is_short(&held_leaves, &new_leaves, has_texts, blame, is_suspect) {
            return Some(Loss::of_items(held.len(), new.len()));
        }

        // The items are compared one by one if it is plain which is which.
        let is_kept = |at: &usize| new.len() >= held.len() || !blame.items.contains_key(at);
        let kept: Vec<usize> = (0..held.len()).filter(is_kept).collect();
        // Items in another order differ one by one, but lose nothing in all.
        let weight: usize = kept.iter().map(|at| held_leaves[*at].len()).sum();
        if kept.len() != new.len() || new_leaves.iter().map(Vec::len).sum::<usize>() >= weight {
            return None;
        }
        let unchanged: HashSet<&Leaves> = held_leaves.iter().collect();
        kept.into_iter().enumerate().filter(|(to, _)| !unchanged.contains(&new_leaves[*to])).find_map(|(to, from)| {
            let blame = blame.items.get(&from).unwrap_or(&SOUND);
            Some(self.loss(&held[from], &new[to], blame, is_suspect)?.under(Step::Index(to)))
        })
    }

    fn of_object(
        &self,
        held: &Map<String, Value>,
        new: &Map<String, Value>,
        blame: &Blame,
        is_suspect: bool,
    ) -> Option<Loss> {
        let new: HashMap<String, (&String, &Value)> = new.iter().map(|member| (fold(member.0), member)).collect();
        let is_map = !held.keys().all(|key| self.outline.fields.contains(&fold(key)))
            && !new.keys().any(|key| self.outline.fields.contains(key));
        let mut members = Members::default();
        for (key, value) in held {
            let folded = fold(key);
            let own_blame = blame.members.get(&folded);
            let now = new.get(&folded);
            if let Some((key, now)) = now
                && let Some(loss) = self.loss(value, now, own_blame.unwrap_or(&SOUND), is_suspect)
            {
                return Some(loss.under(Step::Key((*key).clone())));
            }
            // A key that the type does not know is never in an answer.
            let may_be_lost = is_map || self.outline.optional.contains(&folded);
            if own_blame.is_none_or(|blame| !blame.is_own) {
                members.add(key, value, now.map(|now| now.1), may_be_lost);
            }
        }
        let is_part = match is_suspect {
            true => members.has_changed && members.lost_weight > members.kept_weight,
            false => members.has_lost_list || members.lost_weight >= members.kept_weight,
        };
        let first = members.lost.first().filter(|_| is_part && members.lost.len() > self.excused())?;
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
        } else if may_be_lost && !before.is_empty() && !stands_for_null(held) {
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
