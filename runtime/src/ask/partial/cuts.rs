//! What a list that was cut off shows of the list that the model meant.

use std::collections::{HashMap, HashSet};

use super::blame::Grounds;
use super::likeness;
use super::lists::Leaves;
use crate::ask::place::Place;

/// A text that is written again in fewer words keeps this many bytes of its start.
const KEPT_START: usize = 24;
const LONGEST_CIRCLE: usize = 64;

/// A list in a refused reply, which may have been cut off.
pub(super) struct CutList<'c> {
    pub held: &'c [Leaves],
    pub place: &'c Place<'c>,
    pub grounds: &'c Grounds,
}

fn start(leaf: &str) -> &str {
    &leaf[..leaf.floor_char_boundary(KEPT_START)]
}

/// In how many of `items` each piece stands.
fn count_uses<'l>(items: &[&'l Leaves], pieces: fn(&'l str) -> Vec<&'l str>) -> HashMap<&'l str, usize> {
    let mut uses = HashMap::new();
    for item in items {
        let own: HashSet<&str> = item.iter().flat_map(|leaf| pieces(leaf)).collect();
        for piece in own {
            *uses.entry(piece).or_default() += 1;
        }
    }
    uses
}

impl CutList<'_> {
    /// Whether the reply was cut inside this list. The item at the cut may have no scalar yet.
    fn was_open(&self) -> bool {
        let Some(last) = &self.grounds.last_before_cut else { return false };
        self.held.iter().rev().take(2).any(|item| item.contains(last))
    }

    /// All but the last item, which may be half written. A lone row counts, once it has a whole value.
    fn finished(&self) -> &[Leaves] {
        match self.held {
            [row] if row.len() > 1 => self.held,
            [finished @ .., _] => finished,
            [] => &[],
        }
    }

    fn has_repeats(&self) -> bool {
        self.held.iter().collect::<HashSet<_>>().len() < self.held.len()
    }

    /// Whether the reply repeated itself up to its limit, and so meant each item once.
    ///
    /// Numbers and variants recur in a sound list too, so there the later half must go round in a circle.
    pub fn was_looping(&self) -> bool {
        if !self.grounds.is_cut || !self.has_repeats() {
            return false;
        }
        let item = self.place.item(0);
        let is_free_text = item.is_text() && item.variants().is_none();
        if is_free_text || self.held.iter().any(|item| item.len() > 1) {
            return true;
        }
        let later = &self.finished()[self.finished().len() / 2..];
        (1..=LONGEST_CIRCLE.min(later.len() / 2)).any(|circle| later[circle..] == later[..later.len() - circle])
    }

    /// Whether the model had begun more items than the `count` that it gave afterwards.
    pub fn had_begun_more_than(&self, count: usize) -> bool {
        self.was_open() && !self.has_repeats() && self.held.len() > count + self.grounds.unlisted
    }

    /// Whether `new` goes on from the cut, or from shortly before it, and does not start the list again.
    pub fn is_continued_by(&self, new: &[Leaves]) -> bool {
        if !self.was_open() || self.held.len() > self.place.most_items() {
            return false;
        }
        if self.has_repeats() && !self.was_looping() {
            // Labels that recur are known only by their order.
            let in_place = self.finished().iter().zip(new).filter(|(held, new)| held == new).count();
            return 4 * in_place < 3 * self.finished().len();
        }
        let kept = self.kept_in(new);
        let has_lost_most = kept.len() > 1 && 2 * kept.iter().filter(|is_kept| **is_kept).count() < kept.len();
        // A lone text may have been put in other words, but a row is known again.
        let has_lost_only_row = kept == [false] && self.held[0].len() > 1;
        let has_lost_first = has_lost_only_row || (kept.first() == Some(&false) && self.is_taken_up_midway(new));
        has_lost_most || has_lost_first
    }

    /// Whether `new` starts with a later item than the first, or with the one that was cut.
    fn is_taken_up_midway(&self, new: &[Leaves]) -> bool {
        let (Some(first), Some(cut)) = (new.first(), self.held.last()) else { return false };
        let is_completed = |leaf: &String| first.iter().any(|whole| whole.starts_with(leaf.as_str()));
        let has_word = cut.iter().any(|leaf| leaf.contains(char::is_alphabetic));
        self.finished().contains(first) || (has_word && cut.iter().all(is_completed))
    }

    /// For each finished item, once, whether `new` has it.
    ///
    /// Rows share numbers by chance, so one that was changed is known by words that no other has.
    fn kept_in(&self, new: &[Leaves]) -> Vec<bool> {
        let mut seen = HashSet::new();
        let finished: Vec<&Leaves> = self.finished().iter().filter(|item| seen.insert(*item)).collect();
        let uses_of_starts = count_uses(&finished, |leaf| vec![start(leaf)]);
        let uses_of_runs = count_uses(&finished, likeness::runs);
        let new_items: HashSet<&Leaves> = new.iter().collect();
        let new_starts: HashSet<&str> = new.iter().flatten().map(|leaf| start(leaf)).collect();

        let is_own_word = |leaf: &str| uses_of_starts[leaf] == 1 && leaf.contains(char::is_alphabetic);
        let has_own_word = |item: &Leaves| {
            item.iter().map(|leaf| start(leaf)).any(|leaf| is_own_word(leaf) && new_starts.contains(leaf))
        };
        let is_reworded = |item: &Leaves, new: &Leaves| {
            let runs = item.iter().flat_map(|leaf| likeness::runs(leaf));
            let own: HashSet<&str> = runs.filter(|run| uses_of_runs[run] == 1).collect();
            likeness::is_drawn_from(new, &|run| own.contains(run))
        };
        let is_kept = |(at, item): (usize, &&Leaves)| {
            new_items.contains(*item) || has_own_word(item) || new.get(at).is_some_and(|new| is_reworded(item, new))
        };
        finished.iter().enumerate().map(is_kept).collect()
    }
}
