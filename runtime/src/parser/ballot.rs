//! The one owner of the verdict. Sources offer what they found, in any order, and the ballot concludes.
//!
//! A source has seen to it that a reading is *whole*, or has noted that it is not. The ballot sees to it that the
//! winner is *stated* and *alone*. A winner that fails one of these gets a lossy note, and so is refused by default.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::found::Found;
use super::options::Pick;
use crate::fit::{Misfit, Value, View};
use crate::language::stance::Stance;
use crate::locate::Rank;
use crate::report::{Budget, Fault, Faults, Span, excerpt};
use crate::{ErrorKind, RepairKind};

/// Says whether serde takes a fitted value.
pub(crate) type Verify = fn(View<'_>) -> Result<(), Misfit>;

/// What the place of a candidate says about it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub span: Span,
    pub rank: Rank,
    pub stance: Stance,
    /// It is the value of a `key:` line or of a field's tag, and so a part of something else.
    pub is_part: bool,
}

impl Place {
    pub fn stated(span: Span, rank: Rank) -> Place {
        Place { span, rank, stance: Stance::Stated, is_part: false }
    }
}

/// How much of an answer a value that fits is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    /// The template's placeholders, or nothing at all.
    Placeholder,
    /// One item for a list, a value that was cut off, or one of which most was dropped.
    Weak,
    Full,
}

pub(super) enum Outcome {
    Fits(Found, Weight),
    /// `is_attempt` if it was plainly meant for the type, and so may be a correction.
    Fails {
        faults: Faults,
        is_attempt: bool,
    },
    /// The reply ends inside it.
    Cut {
        is_attempt: bool,
    },
    Limit(Fault),
}

/// Candidates of a higher tier leave those of a lower one out of account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    Placeholder,
    Part,
    Mentioned,
    Example,
    Stated,
}

/// What is kept of each candidate.
#[derive(Clone, Copy, Debug)]
struct Entry {
    place: Place,
    tier: Tier,
    is_full: bool,
    /// Equal for equal values. An attempt that failed has none.
    identity: Option<u64>,
}

impl Entry {
    #[inline]
    fn new(place: Place, weight: Weight) -> Entry {
        let tier = match place.stance {
            _ if weight == Weight::Placeholder => Tier::Placeholder,
            _ if place.is_part => Tier::Part,
            Stance::Mentioned => Tier::Mentioned,
            Stance::Example => Tier::Example,
            Stance::Stated | Stance::TakenBack => Tier::Stated,
        };
        Entry { place, tier, is_full: weight == Weight::Full, identity: None }
    }

    fn class(&self) -> (Tier, Rank, bool) {
        (self.tier, self.place.rank, self.is_full)
    }

    fn is_tagged(&self) -> bool {
        self.place.rank == Rank::Tagged
    }

    fn is_after(&self, other: &Entry) -> bool {
        self.place.span.start > other.place.span.start
    }

    /// The later wins if it also ranks higher, and the caller's pair wins over what follows outside any pair.
    fn beats(&self, other: &Entry) -> bool {
        let by_tag = self.is_tagged() && !other.is_tagged();
        match other.identity {
            _ if self.tier != other.tier => self.tier > other.tier,
            // A failure inside the winner is a piece of it, and one before it has been corrected.
            None => by_tag || self.place.span.end > other.place.span.start,
            // Of two single items for a list, neither is all of it.
            Some(_) => {
                by_tag || (self.is_after(other) && self.class() > other.class() && (self.is_full || other.is_full))
            }
        }
    }
}

/// What the ballot goes by.
#[derive(Clone, Copy)]
pub(super) struct Rules<'a> {
    pub reply: &'a str,
    pub is_typed: bool,
    pub pick: Pick,
    /// The caller lets a cut-off reply be closed.
    pub takes_cuts: bool,
    pub verify: Verify,
    pub budget: &'a Budget,
}

pub(super) struct Ballot<'a> {
    rules: Rules<'a>,
    leader: Option<(Entry, Found)>,
    /// Of each class, the last two candidates that differ. That is all it takes to find a rival of any winner.
    entries: Vec<Entry>,
    /// The gravest failure and, of equally grave ones, that of the likeliest candidate.
    failure: Option<(Faults, (Rank, usize))>,
    cut: Option<(Entry, bool)>,
    limit: Option<Fault>,
}

impl<'a> Ballot<'a> {
    #[inline]
    pub fn new(rules: Rules<'a>) -> Ballot<'a> {
        Ballot { rules, leader: None, entries: Vec::new(), failure: None, cut: None, limit: None }
    }

    /// Forgets all that was offered.
    pub fn withdraw(&mut self) {
        *self = Ballot::new(self.rules);
    }

    #[inline]
    pub fn offer(&mut self, place: Place, outcome: Outcome) {
        match outcome {
            Outcome::Fits(found, weight) if self.leader.is_none() => {
                self.leader = Some((Entry::new(place, weight), found))
            }
            Outcome::Fits(found, weight) => self.contest(Entry::new(place, weight), found),
            Outcome::Fails { faults, is_attempt } => self.fail(place, faults, is_attempt),
            Outcome::Cut { is_attempt } => self.cut = Some((Entry::new(place, Weight::Full), is_attempt)),
            Outcome::Limit(fault) => self.limit = Some(fault),
        }
    }

    /// The candidate that would win so far, with its place.
    #[inline]
    pub fn leader(&self) -> Option<(Place, &Found)> {
        self.leader.as_ref().map(|(entry, found)| (entry.place, found))
    }

    /// Whether the leader is a value of its own, and no placeholder or part of another.
    #[inline]
    pub fn has_answer(&self) -> bool {
        self.leader.as_ref().is_some_and(|(entry, _)| entry.tier > Tier::Part)
    }

    /// Whether something that looked like an answer has failed.
    pub fn has_failure(&self) -> bool {
        self.failure.as_ref().is_some_and(|(faults, _)| faults.kind() != ErrorKind::NoAnswer)
    }

    /// Whether nothing that is offered from now on can change the verdict.
    #[inline]
    pub fn is_closed(&self) -> bool {
        self.limit.is_some()
    }

    #[inline]
    pub fn is_cut(&self) -> bool {
        self.cut.is_some()
    }

    fn fail(&mut self, place: Place, faults: Faults, is_attempt: bool) {
        if is_attempt && !place.is_part {
            self.record(Entry::new(place, Weight::Full));
        }
        let likelihood = (place.rank, if place.is_part { 0 } else { place.span.range().len() });
        let is_worse = |(old, old_likelihood): &(Faults, (Rank, usize))| {
            faults.kind().precedes(old.kind()) || (faults.kind() == old.kind() && likelihood > *old_likelihood)
        };
        if self.failure.as_ref().is_none_or(is_worse) {
            self.failure = Some((faults, likelihood));
        }
    }

    fn record(&mut self, new: Entry) {
        let is_alike = |old: &Entry| old.class() == new.class() && old.identity.is_some() == new.identity.is_some();
        if self.entries.iter().any(|old| is_alike(old) && old.identity == new.identity && old.is_after(&new)) {
            return;
        }
        self.entries.retain(|old| !is_alike(old) || old.identity != new.identity);
        self.entries.insert(self.entries.partition_point(|old| new.is_after(old)), new);
        if self.entries.iter().filter(|old| is_alike(old)).count() > 2 {
            self.entries.remove(self.entries.iter().position(is_alike).unwrap_or(0));
        }
    }

    /// Gives a candidate its identity, or makes a failure of it. serde has the last word on whether it fits, and is
    /// asked this early only where there is a choice.
    fn examine(&mut self, (mut entry, found): (Entry, Found)) -> Option<(Entry, Found)> {
        let Rules { reply, verify, budget, is_typed, .. } = self.rules;
        if entry.identity.is_some() {
            return Some((entry, found));
        }
        if let Err(misfit) = verify(found.view(reply)) {
            self.fail(entry.place, misfit.into_fault(found.view(reply)).into(), true);
            return None;
        }
        budget.spend(found.fitted.items.len());
        let (mut hasher, untyped) = (DefaultHasher::new(), || found.untyped(reply));
        match is_typed {
            true => found.view(reply).canonical(0).hash(&mut hasher),
            false => serde_json::from_str::<serde_json::Value>(untyped())
                .map_or_else(|_| untyped().to_owned(), |value| value.to_string())
                .hash(&mut hasher),
        }
        entry.identity = Some(hasher.finish());
        self.record(entry);
        Some((entry, found))
    }

    fn contest(&mut self, entry: Entry, found: Found) {
        let old = self.leader.take().and_then(|leader| self.examine(leader));
        let is_its_item = |(old, list): &(Entry, Found)| !entry.is_full && old.is_full && self.holds(list, &found);
        let new = if old.as_ref().is_some_and(is_its_item) { None } else { self.examine((entry, found)) };
        self.leader = match (old, new) {
            (Some(old), Some(new)) => Some(if self.leads(&new.0, &old.0) { new } else { old }),
            (old, new) => old.or(new),
        };
    }

    /// Whether `list` has the one item of `single`, as where the text after an answer goes through its items.
    fn holds(&self, list: &Found, single: &Found) -> bool {
        let is_list =
            |found: &Found| matches!(found.fitted.items[..], [first, _, ..] if matches!(first.value, Value::List(..)));
        if !self.rules.is_typed
            || !is_list(list)
            || !is_list(single)
            || !self.rules.budget.spend(list.fitted.items.len())
        {
            return false;
        }
        let (items, item) = (list.view(self.rules.reply), single.view(self.rules.reply).canonical(1));
        single.fitted.children(0).count() == 1 && list.fitted.children(0).any(|at| items.canonical(at) == item)
    }

    /// Whether `new` takes the lead from `old`. Of two that are level, the first keeps it.
    fn leads(&self, new: &Entry, old: &Entry) -> bool {
        let last = |entry: &Entry| (entry.tier, entry.is_tagged(), entry.is_full, entry.place.span.start);
        let first = |entry: &Entry| (entry.class(), std::cmp::Reverse(entry.place.span.start));
        let by_position = self.rules.pick == Pick::Last && new.identity != old.identity;
        if by_position { last(new) > last(old) } else { first(new) > first(old) }
    }

    /// Each time that the winner's value stands in the reply, as far as that is kept.
    fn occurrences(&self, winner: Entry) -> impl Iterator<Item = Entry> {
        let is_equal = move |entry: &Entry| entry.identity.is_some() && entry.identity == winner.identity;
        self.entries.iter().copied().filter(is_equal).chain([winner])
    }

    /// The strongest candidate that `winner` does not beat.
    fn rival(&self, winner: Entry) -> Option<Entry> {
        let counts = |other: &&Entry| match self.rules.pick {
            Pick::Only => true,
            Pick::Last => other.identity.is_none(),
            _ => false,
        };
        let differs = |other: &&Entry| other.identity.is_none() || other.identity != winner.identity;
        let is_beaten = |other: &Entry| self.occurrences(winner).any(|occurrence| occurrence.beats(other));
        let rivals = self.entries.iter().filter(counts).filter(differs).filter(|other| !is_beaten(other));
        rivals.max_by_key(|rival| (rival.identity.is_some(), rival.class())).copied()
    }

    /// A list that was passed over for a citation, though it looks like the winner or hangs on it: `[4] > [2]`.
    fn passed_rival(&self, winner: Entry, passed: &[Span]) -> Option<Span> {
        let (reply, own) = (self.rules.reply, winner.place.span);
        let written = &reply[own.range()];
        let is_rival = |other: &&Span| {
            let between = reply.get(own.end.min(other.end) as usize..own.start.max(other.start) as usize);
            let hangs_on = || between.is_some_and(|gap| !gap.contains(|c: char| c.is_alphabetic() || c == '\n'));
            reply[other.range()] != *written && (!written.contains([',', '"', '{']) || hangs_on())
        };
        let is_open = self.rules.pick == Pick::Only && winner.place.rank == Rank::Bare && written.starts_with('[');
        passed.iter().filter(|_| is_open).find(is_rival).copied()
    }

    fn truncated(&self, start: usize) -> Faults {
        const SHOWN: usize = 30;
        let reply = self.rules.reply;
        let last = reply[reply.ceil_char_boundary(reply.len().saturating_sub(SHOWN).max(start))..].trim();
        let found = format!("the end of the reply, after {}", excerpt(last));
        Fault::new(ErrorKind::Truncated, end_of(reply), "the rest of the answer", found).into()
    }

    /// The winner, with a lossy note for each test that it fails. `passed` are the lists that were taken for
    /// citations, and `nothing` words the error for a reply that has no candidate.
    #[inline]
    pub fn conclude(mut self, passed: &[Span], nothing: &dyn Fn() -> Fault) -> Result<Found, Faults> {
        if self.limit.is_some() || self.rules.budget.is_spent() {
            let whole = Span::new(0, self.rules.reply.len());
            let tangled = || Fault::new(ErrorKind::Limit, whole, "text with few ways to read it", "too many to try");
            return Err(self.limit.take().unwrap_or_else(tangled).into());
        }
        let Some((winner, mut found)) = self.leader.take() else {
            let failure = self.failure.take().map_or_else(|| nothing().into(), |(faults, _)| faults);
            return Err(self.cut.map_or(failure, |(cut, _)| self.truncated(cut.place.span.start as usize)));
        };
        let is_unopposed = self.entries.is_empty() && self.cut.is_none() && passed.is_empty();
        if !is_unopposed || winner.place.stance != Stance::Stated {
            self.test(winner, &mut found, passed)?;
        }
        Ok(found)
    }

    fn test(&mut self, winner: Entry, found: &mut Found, passed: &[Span]) -> Result<(), Faults> {
        let is_protected = |cut: &Entry| winner.is_tagged() && !cut.is_tagged();
        let bears_on_winner =
            |(cut, is_attempt): &(Entry, bool)| winner.class() <= cut.class() || (*is_attempt && !is_protected(cut));
        if let Some((cut, _)) = self.cut.filter(bears_on_winner) {
            if !self.rules.takes_cuts {
                return Err(self.truncated(cut.place.span.start as usize));
            }
            found.notes.add(RepairKind::CutOff, end_of(self.rules.reply));
        }
        // An example does not stand in for an answer that failed.
        if winner.tier == Tier::Example
            && self.has_failure()
            && let Some((faults, _)) = self.failure.take()
        {
            return Err(faults);
        }
        match self.rival(winner) {
            // Between equals there is not even a likelier one, short of the first of the caller's pairs.
            Some(rival) if rival.identity.is_some() && rival.class() == winner.class() && !winner.is_tagged() => {
                let second = if rival.is_after(&winner) { rival } else { winner };
                return Err(Fault::new(
                    ErrorKind::Ambiguous,
                    second.place.span,
                    "one answer",
                    "a second, different one",
                )
                .into());
            }
            Some(rival) => found.notes.add(RepairKind::Rival, rival.place.span),
            None => {
                self.passed_rival(winner, passed).into_iter().for_each(|span| found.notes.add(RepairKind::Rival, span))
            }
        }
        let last = self.occurrences(winner).max_by_key(|entry| (entry.tier, entry.place.span.start)).unwrap_or(winner);
        if matches!(last.place.stance, Stance::Mentioned | Stance::TakenBack) {
            found.notes.add(RepairKind::Mention, winner.place.span);
        }
        Ok(())
    }
}

fn end_of(reply: &str) -> Span {
    Span::new(reply.trim_end().len(), reply.trim_end().len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fit::Fitted;
    use crate::report::Notes;

    const REPLY: &str = "0123456789";

    enum Offer {
        Value(u64, Rank, Stance),
        Failed(Rank),
        Cut(Rank),
    }
    use Offer::{Cut, Failed};
    use Rank::{Bare, Fenced, Tagged};

    fn value(number: u64, rank: Rank) -> Offer {
        Offer::Value(number, rank, Stance::Stated)
    }

    /// The verdict on offers in the order of the reply. It is the same if they come the other way round.
    fn verdict(pick: Pick, offers: &[Offer]) -> String {
        let conclude = |order: &mut dyn Iterator<Item = (usize, &Offer)>| {
            let budget = Budget::for_length(0);
            let rules =
                Rules { reply: REPLY, is_typed: true, pick, takes_cuts: false, verify: |_| Ok(()), budget: &budget };
            let mut ballot = Ballot::new(rules);
            for (at, offer) in order {
                let span = Span::new(at, at + 1);
                match *offer {
                    Offer::Value(number, rank, stance) => {
                        let mut fitted = Fitted::default();
                        fitted.push(span.start, Value::Unsigned(number.to_ne_bytes()));
                        let outcome = Outcome::Fits(Found::new(fitted, Notes::default(), span), Weight::Full);
                        ballot.offer(Place { stance, ..Place::stated(span, rank) }, outcome);
                    }
                    Failed(rank) => {
                        let faults = Fault::new(ErrorKind::Invalid, span, "", "").into();
                        ballot.offer(Place::stated(span, rank), Outcome::Fails { faults, is_attempt: true });
                    }
                    Cut(rank) => ballot.offer(Place::stated(span, rank), Outcome::Cut { is_attempt: true }),
                }
            }
            match ballot.conclude(&[], &|| Fault::new(ErrorKind::NoAnswer, Span::default(), "", "")) {
                Ok(found) => {
                    found.notes.list.iter().fold(found.view(REPLY).json(0), |all, note| format!("{all} {}", note.kind))
                }
                Err(faults) => faults.kind().to_string(),
            }
        };
        let forward = conclude(&mut offers.iter().enumerate());
        assert_eq!(forward, conclude(&mut offers.iter().enumerate().rev()));
        forward
    }

    fn only(offers: &[Offer]) -> String {
        verdict(Pick::Only, offers)
    }

    #[test]
    fn equal_candidates_count_once() {
        assert_eq!(only(&[value(1, Fenced), value(1, Bare), value(1, Bare)]), "1");
        assert_eq!(only(&[value(1, Bare), value(2, Bare), value(1, Bare)]), "ambiguous");
    }

    #[test]
    fn the_later_wins_only_if_it_ranks_higher() {
        assert_eq!(only(&[value(1, Bare), value(2, Bare), value(3, Fenced)]), "3");
        assert_eq!(only(&[value(1, Fenced), value(2, Bare)]), "1 rival");
        assert_eq!(only(&[value(1, Fenced), value(2, Bare), value(1, Fenced)]), "1");
    }

    #[test]
    fn the_callers_pair_wins_over_all_but_another() {
        assert_eq!(only(&[value(1, Tagged), value(2, Fenced), Failed(Bare), Cut(Bare)]), "1");
        assert_eq!(only(&[value(1, Tagged), value(2, Tagged)]), "1 rival");
    }

    #[test]
    fn a_later_attempt_may_be_a_correction() {
        assert_eq!(only(&[Failed(Fenced), value(1, Bare)]), "1");
        assert_eq!(only(&[value(1, Fenced), Failed(Bare)]), "1 rival");
        assert_eq!(only(&[value(1, Fenced), Cut(Bare)]), "truncated");
    }

    #[test]
    fn what_is_not_stated() {
        assert_eq!(only(&[value(1, Bare), Offer::Value(2, Fenced, Stance::Example)]), "1");
        assert_eq!(only(&[Offer::Value(1, Bare, Stance::Example), Failed(Bare)]), "invalid");
        assert_eq!(only(&[Offer::Value(1, Bare, Stance::Mentioned)]), "1 mention");
        assert_eq!(only(&[Offer::Value(1, Bare, Stance::TakenBack), value(2, Bare)]), "ambiguous");
    }

    #[test]
    fn a_pick_settles_what_rank_does_not() {
        let offers = [value(1, Bare), value(2, Fenced), value(3, Fenced), value(4, Bare)];
        assert_eq!((verdict(Pick::First, &offers), verdict(Pick::Last, &offers)), ("2".into(), "4".into()));
    }

    #[test]
    fn errors_in_their_order() {
        assert_eq!(
            [only(&[]), only(&[Failed(Bare)]), only(&[Failed(Bare), Cut(Bare)])],
            ["no_answer", "invalid", "truncated"]
        );
    }
}
