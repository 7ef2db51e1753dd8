//! "Alone": nothing else in the model's own turn could be the answer.
//!
//! Which spans are the model's own turn, and no reasoning, is for `locate` to say.

use std::cmp::Reverse;

use super::stated::{Tier, tier};
use crate::fit::{Value, View};
use crate::locate::Rank;
use crate::options::Pick;
use crate::report::Span;
use crate::sources::{Place, Weight, around};

/// What is kept of each candidate to compare it with the others.
#[derive(Clone, Copy, Debug)]
pub(super) struct Standing {
    pub place: Place,
    pub tier: Tier,
    pub is_full: bool,
    /// Equal for equal values, which count once. An attempt that failed has none.
    pub identity: Option<u64>,
}

impl Standing {
    #[inline]
    pub fn new(place: Place, weight: Weight) -> Standing {
        Standing { place, tier: tier(place, weight), is_full: weight == Weight::Full, identity: None }
    }

    /// What it is compared by, in this order: how far it is stated, the rank of its place, and whether it is a full answer.
    pub fn class(&self) -> (Tier, Rank, bool) {
        (self.tier, self.place.rank, self.is_full)
    }

    pub fn is_tagged(&self) -> bool {
        self.place.rank == Rank::Tagged
    }

    pub fn is_after(&self, other: &Standing) -> bool {
        self.place.span.start > other.place.span.start
    }

    /// "Of two different candidates, the later wins if it also ranks higher": the caller's tag pair, then a tool call,
    /// then a fence, then bare text. [`rank_after`] has the exceptions.
    pub fn outranks_earlier(&self, other: &Standing) -> bool {
        // Of two single items for a list, neither is all of it.
        self.is_after(other) && self.class() > other.class() && (self.is_full || other.is_full)
    }

    /// Whether `other` is no rival of this one.
    pub fn beats(&self, other: &Standing) -> bool {
        if self.tier != other.tier {
            return self.tier > other.tier;
        }
        if wins_by_pair(self.place, other.place.rank) {
            return true;
        }
        match other.identity {
            // A later attempt that does not fit is a rival too: it may be a correction. A failure inside the winner is
            // a piece of it, and one before it has been corrected.
            None => self.place.span.end > other.place.span.start,
            Some(_) => self.outranks_earlier(other),
        }
    }

    /// Whether it takes the lead from `old`. That only picks the one to test: [`Standing::beats`] says if it wins. Of
    /// two that are level the first keeps it, unless the caller chose the last.
    pub fn leads(&self, old: &Standing, pick: Pick) -> bool {
        let by_position = |one: &Standing| (one.tier, one.is_tagged(), one.is_full, one.place.span.start);
        let by_rank = |one: &Standing| (one.class(), Reverse(one.place.span.start));
        let is_same_value = self.identity.is_some() && self.identity == old.identity;
        if pick == Pick::Last && !is_same_value {
            by_position(self) > by_position(old)
        } else {
            by_rank(self) > by_rank(old)
        }
    }

    /// Whether the cut-off candidate `cut` may have been the answer in place of this one.
    pub fn is_threatened_by_cut(&self, cut: &Standing, is_attempt: bool) -> bool {
        let is_protected = wins_by_pair(self.place, cut.place.rank);
        self.class() <= cut.class() || (is_attempt && !is_protected)
    }
}

/// "The caller's tag pair also wins over what follows it outside any pair."
pub(super) fn wins_by_pair(place: Place, other: Rank) -> bool {
    place.rank == Rank::Tagged && other != Rank::Tagged
}

/// For a stream: whether a value that starts at `later` is to be shown in place of the one at `earlier`.
pub(crate) fn takes_the_lead(later: Place, earlier: Place, pick: Pick) -> bool {
    Standing::new(later, Weight::Full).leads(&Standing::new(earlier, Weight::Full), pick)
}

/// The rank that `place` has after `answer`. "A fence never outranks a value on lines of its own", unless it is called
/// final or a correction. Nor does one that stands under a `Question:` which the model went on to set itself.
pub(super) fn rank_after(reply: &str, place: Place, answer: Place) -> Rank {
    let follows_own_question = place.question_before.is_some_and(|task| task >= answer.span.end);
    let is_json = |place: Place| reply[place.span.range()].starts_with(['{', '[']);
    let is_level = place.rank == Rank::Fenced
        && answer.rank == Rank::Bare
        && !place.is_last_word
        && is_json(place)
        && around::has_own_lines(reply, answer.span);
    if follows_own_question || is_level { place.rank.min(answer.rank) } else { place.rank }
}

/// Whether `single` is a list of one item that `list` has too, as where the text after an answer goes through it.
pub(super) fn repeats_item_of(single: View<'_>, list: View<'_>) -> bool {
    let is_list = |view: View<'_>| view.fitted.items.len() > 1 && matches!(view.fitted.items[0].value, Value::List(..));
    if !is_list(list) || !is_list(single) || single.fitted.children(0).count() != 1 {
        return false;
    }
    let item = single.canonical(1);
    list.fitted.children(0).any(|at| list.canonical(at) == item)
}

/// Passing over a candidate takes as much proof as taking one. Of the lists that were `passed` for citations, one is a
/// rival if it looks like the winner, or if symbols join it to the winner: `[4] > [2]`.
pub(super) fn rival_bracket_group(reply: &str, winner: Place, passed: &[Span]) -> Option<Span> {
    let own = winner.span;
    let written = &reply[own.range()];
    if winner.rank != Rank::Bare || !written.starts_with('[') {
        return None;
    }
    let looks_like_citation = !written.contains([',', '"', '{']);
    let is_joined = |other: Span| {
        let between = reply.get(own.end.min(other.end) as usize..own.start.max(other.start) as usize);
        between.is_some_and(|gap| !gap.contains(|c: char| c.is_alphabetic() || c == '\n'))
    };
    let mut others = passed.iter().copied().filter(|other| reply[other.range()] != *written);
    others.find(|other| looks_like_citation || is_joined(*other))
}
