//! Whether a list that came back shorter has lost items that nobody objected to.

use std::collections::{HashMap, HashSet};

use super::blame::{Blame, Grounds, Spot};
use super::cuts::CutList;

/// How many items a list may lose to an objection that does not say which, such as `too many`.
pub(super) const MOST_LEFT_OUT: usize = 10;

/// An item, as its sorted scalars.
pub(super) type Leaves = Vec<String>;

/// A refused list, and the shorter one that followed it.
pub(super) struct Shortened<'s> {
    pub held: &'s [Leaves],
    pub new: &'s [Leaves],
    pub spot: &'s Spot<'s>,
    /// The new items are strings.
    pub has_texts: bool,
    pub grounds: &'s Grounds,
    /// How many values the parser has taken out of the new answer.
    pub dropped: usize,
}

fn pooled<'l>(items: impl IntoIterator<Item = &'l Leaves>) -> HashSet<&'l String> {
    items.into_iter().flatten().collect()
}

impl<'s> Shortened<'s> {
    pub fn is_part(&self) -> bool {
        // A cut, or an objection that names no item, leaves nothing by which to tell a new list from a part.
        if self.grounds.is_before_tools && !self.faulty().is_empty() {
            return self.is_made_of_corrections();
        }
        let most_items = self.spot.place.most_items();
        let was_too_long = (self.spot.is_suspect || self.grounds.is_cut) && self.held.len() > most_items;
        if was_too_long {
            return self.new.len() <= self.faulty().len() && self.new.len() != most_items && self.has_only_faulty();
        }
        if self.spot.is_suspect {
            return self.has_lost_more_than_is_mentioned();
        }
        let has_lost_sound = self.lost_sound_items() > self.excused() && !self.has_removed_faulty_kin();
        let stops_at_cut = self.cut_list().had_begun_more_than(self.new.len() + self.dropped + self.faulty().len());
        has_lost_sound || stops_at_cut || self.has_only_faulty() || self.has_given_up_on_many()
    }

    pub fn cut_list(&self) -> CutList<'s> {
        CutList { held: self.held, place: &self.spot.place, grounds: self.grounds }
    }

    /// Whether it is the faulty items again, and not a new list from what the tools gave.
    fn is_made_of_corrections(&self) -> bool {
        let of_faulty = pooled(self.faulty());
        let is_correction = |item: &Leaves| item.len() == 1 || item.iter().any(|leaf| of_faulty.contains(leaf));
        let is_few = (1..=self.faulty().len()).contains(&self.new.len());
        is_few && self.new.iter().all(is_correction) && self.has_only_faulty()
    }

    /// How many items may be gone though they are not blamed. One that was cut was to be written all the same.
    fn excused(&self) -> usize {
        let is_cut_item_owed = self.grounds.is_cut_midway && !self.cut_list().was_looping();
        self.grounds.excused(self.dropped) - usize::from(is_cut_item_owed)
    }

    /// Whether many faulty items are gone that could have been corrected: `[2]` after `["2 kg", "5 kg", "7 kg"]`.
    ///
    /// They could if another was, or if they are rows of which only a field was wrong. A row that fails its quote check
    /// may have been invented, and then no correction is owed.
    fn has_given_up_on_many(&self) -> bool {
        let held: HashSet<&Leaves> = self.held.iter().collect();
        let lost = held.len().saturating_sub(self.new.len() + self.dropped);
        let is_most = lost > 1 && 2 * lost > held.len();
        let has_corrected = self.new.iter().any(|item| !held.contains(item));
        let is_row_with_sound_values = |(at, blame): (&usize, &Blame)| {
            !blame.is_own && self.held.get(*at).is_some_and(|row| blame.count() < row.len())
        };
        let blamed = &self.spot.blame.items;
        let are_real_rows = !self.grounds.has_quotes && blamed.iter().all(is_row_with_sound_values);
        !blamed.is_empty() && ((is_most && has_corrected) || (are_real_rows && (is_most || lost > MOST_LEFT_OUT)))
    }

    /// `[3, 5, 8]` after `[3, -1, 5, -2, 8]`, where a validator named only the -1: a few items are gone from that one
    /// on, and nothing else has changed.
    fn has_removed_faulty_kin(&self) -> bool {
        let Some(first) = self.spot.blame.items.keys().next().filter(|_| self.grounds.is_of_validator) else {
            return false;
        };
        let mut later = self.held.iter().skip(first + 1);
        let is_selection = self.new.get(..*first) == self.held.get(..*first)
            && self.new.iter().skip(*first).all(|item| later.any(|held| held == item));
        let lost = self.held.len() - self.new.len();
        is_selection && lost <= MOST_LEFT_OUT && lost <= self.new.len()
    }

    fn faulty(&self) -> Vec<&'s Leaves> {
        self.spot.blame.items.keys().filter_map(|at| self.held.get(*at)).collect()
    }

    fn sound_before(&self, end: usize) -> Vec<&'s Leaves> {
        let is_sound = |at: &usize| !self.spot.blame.items.contains_key(at) && !self.held[*at].is_empty();
        (0..end.min(self.held.len())).filter(is_sound).map(|at| &self.held[at]).collect()
    }

    /// How many sound items have no successor. In `[1, 50]` after `[1, 500, 4]`, the 50 is none for the 4.
    fn lost_sound_items(&self) -> usize {
        let mut owed: HashMap<&Leaves, usize> = HashMap::new();
        let is_owed_once = self.cut_list().was_looping() || self.spot.place.has_unique_items();
        for item in self.sound_before(self.held.len()) {
            let count = owed.entry(item).or_default();
            *count = if is_owed_once { 1 } else { *count + 1 };
        }
        let mut changed = Vec::new();
        for item in self.new {
            match owed.get_mut(item) {
                Some(count) if *count > 0 => *count -= 1,
                _ => changed.push(item),
            }
        }
        owed.retain(|_, count| *count > 0);

        // A coercion changes a sound item too, which then is still more like itself than like a faulty one.
        let of_owed = pooled(owed.keys().copied());
        let of_faulty = pooled(self.faulty());
        let shared = |item: &Leaves, pool: &HashSet<&String>| item.iter().filter(|leaf| pool.contains(leaf)).count();
        let is_successor = |item: &&Leaves| of_faulty.is_empty() || shared(item, &of_owed) > shared(item, &of_faulty);
        owed.values().sum::<usize>().saturating_sub(changed.into_iter().filter(is_successor).count())
    }

    /// Whether it has the faulty items in place of the sound ones: `[30]` after `[1, 300]`, but not `[1]`.
    fn has_only_faulty(&self) -> bool {
        if self.faulty().is_empty() || self.dropped > 0 {
            return false;
        }
        // The items after the last one that is blamed may have faults that the error did not list.
        let known_end = match self.spot.blame.items.keys().next_back() {
            Some(last) if self.grounds.unlisted > 0 => *last,
            _ => self.held.len(),
        };
        let sound = pooled(self.sound_before(known_end));
        let faulty = pooled(self.faulty());
        let new = pooled(self.new);
        let telling = sound.difference(&faulty).count();
        let kept = sound.difference(&faulty).filter(|leaf| new.contains(*leaf)).count();
        let has_faulty = faulty.difference(&sound).any(|leaf| new.contains(leaf));
        telling > 0 && (kept == 0 || (has_faulty && 2 * kept <= telling))
    }

    /// For a list that was objected to as a whole: whether it has lost more items than the objection accounts for.
    fn has_lost_more_than_is_mentioned(&self) -> bool {
        let Shortened { held, new, .. } = *self;
        let mentions = &self.grounds.mentions;
        let held_items: HashSet<&Leaves> = held.iter().collect();
        let is_kept = |at: usize| {
            let is_in_place = new[at].iter().all(|leaf| held[at].binary_search(leaf).is_ok());
            is_in_place || held_items.contains(&new[at])
        };
        let changed = (0..new.len()).filter(|at| !is_kept(*at)).count();
        if changed > 0 && changed == new.len() {
            return !mentions.has_length(new.len()) && self.has_only_corrections();
        }

        // `no toys` accounts for each item with that value. `at least 1` for none, if a 1 is still there.
        let new_pool = pooled(new);
        let is_mentioned = |item: &Leaves| item.iter().any(|leaf| mentions.has(leaf) && !new_pool.contains(leaf));
        let owed: HashSet<&Leaves> =
            self.sound_before(held.len()).into_iter().filter(|item| !is_mentioned(item)).collect();
        let lost = owed.len().saturating_sub(new.len() + self.grounds.excused(self.dropped));
        if changed > 0 {
            // Two items may be merged into one. Beyond that, it is a correction with its neighbours.
            return lost > changed;
        }
        lost > MOST_LEFT_OUT && !mentions.has_length(new.len())
    }

    /// For a list that keeps none of its items: whether it is corrections alone, and not the list written anew.
    fn has_only_corrections(&self) -> bool {
        let Shortened { held, new, .. } = *self;
        let pool = pooled(held);
        let is_changed_item = |item: &Leaves| 2 * item.iter().filter(|leaf| pool.contains(leaf)).count() >= item.len();
        // Three new sentences may be eight old ones in short. Nobody shortens numbers or records so.
        let is_few = match self.has_texts {
            true => (new.len() == 1 && held.len() > 2) || held.len() - new.len() > MOST_LEFT_OUT,
            false => 2 * new.len() <= held.len(),
        };
        is_few || new.iter().all(is_changed_item)
    }
}
