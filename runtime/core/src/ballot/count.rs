//! Keeps the candidates of one reply, in any order, and concludes.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::alone::{self, Standing};
use super::stated::{self, Tier};
use crate::fit::{Misfit, View};
use crate::language::stance::Stance;
use crate::locate::Rank;
use crate::options::Pick;
use crate::report::{Budget, Fault, Faults, Span, excerpt};
use crate::sources::{Candidate, Finding, Found, Place, Weight};
use crate::{ErrorKind, RepairKind};

/// Says whether serde takes a fitted value.
pub type Verify = fn(View<'_>) -> Result<(), Misfit>;

/// What the ballot goes by.
#[derive(Clone, Copy)]
pub(crate) struct BallotRules<'a> {
    pub reply: &'a str,
    pub is_typed: bool,
    pub pick: Pick,
    /// The caller lets a cut-off reply be closed.
    pub takes_cuts: bool,
    pub verify: Verify,
    pub budget: &'a Budget,
}

pub(crate) struct Ballot<'a> {
    rules: BallotRules<'a>,
    leader: Option<(Standing, Found)>,
    /// Of each class, the last two candidates that differ. That is all it takes to find a rival of any winner.
    entries: Vec<Standing>,
    /// The gravest failure and, of equally grave ones, that of the likeliest candidate.
    failure: Option<(Faults, (Rank, usize))>,
    cut: Option<(Standing, bool)>,
    limit: Option<Fault>,
}

impl<'a> Ballot<'a> {
    #[inline]
    pub fn new(rules: BallotRules<'a>) -> Ballot<'a> {
        Ballot { rules, leader: None, entries: Vec::new(), failure: None, cut: None, limit: None }
    }

    /// Forgets all that was counted.
    pub fn clear(&mut self) {
        *self = Ballot::new(self.rules);
    }

    #[inline]
    pub fn count(&mut self, Candidate { mut place, finding }: Candidate) {
        if let Some(answer) = self.answer() {
            place.rank = alone::rank_after(self.rules.reply, place, answer);
        }
        match finding {
            Finding::Fits(found, weight) if self.leader.is_none() => {
                self.leader = Some((Standing::new(place, weight), found))
            }
            // What was cut off and closed is weak beside another value.
            Finding::Fits(found, weight) if found.notes.kinds.has(RepairKind::CutOff) => {
                self.enter(Standing::new(place, weight.min(Weight::Weak)), found)
            }
            Finding::Fits(found, weight) => self.enter(Standing::new(place, weight), found),
            Finding::Fails { faults, is_attempt } => self.fail(place, faults, is_attempt),
            Finding::Cut { is_attempt } => self.cut = Some((Standing::new(place, Weight::Full), is_attempt)),
            // A bracket at the very end of some prose is no second answer.
            Finding::LoneBracket if self.leader.is_some() => {}
            Finding::LoneBracket => self.cut = Some((Standing::new(place, Weight::Full), false)),
            Finding::Limit(fault) => self.limit = Some(fault),
        }
    }

    /// The candidate that would win so far, with its place.
    #[inline]
    pub(super) fn leader(&self) -> Option<(Place, &Found)> {
        self.leader.as_ref().map(|(entry, found)| (entry.place, found))
    }

    /// The place of the leader, if that is a value of its own, and no placeholder or part of another.
    #[inline]
    pub(super) fn answer(&self) -> Option<Place> {
        self.leader.as_ref().filter(|(entry, _)| entry.tier > Tier::Part).map(|(entry, _)| entry.place)
    }

    /// Whether the leader wins over any value at `place`, so that it need not be read.
    pub(super) fn leader_outranks(&self, place: Place) -> bool {
        let is_stated =
            |(entry, _): &&(Standing, Found)| entry.tier == Tier::Stated && entry.place.stance == Stance::Stated;
        let leader = self.leader.as_ref().filter(is_stated);
        leader.is_some_and(|(leader, _)| leader.outranks_earlier(&Standing::new(place, Weight::Full)))
    }

    /// Whether something that looked like an answer has failed.
    pub(super) fn has_failure(&self) -> bool {
        self.failure.as_ref().is_some_and(|(faults, _)| faults.kind() != ErrorKind::NoAnswer)
    }

    /// Whether a limit was passed, so that no later candidate can change the verdict.
    #[inline]
    pub fn is_closed(&self) -> bool {
        self.limit.is_some()
    }

    #[inline]
    pub fn has_value(&self) -> bool {
        self.leader.is_some()
    }

    /// Whether text outside JSON can still bear on the verdict.
    #[inline]
    pub fn hears_text(&self) -> bool {
        !self.is_closed() && (self.cut.is_none() || self.rules.takes_cuts)
    }

    fn fail(&mut self, place: Place, faults: Faults, is_attempt: bool) {
        if is_attempt && !place.is_part {
            self.record(Standing::new(place, Weight::Full));
        }
        let likelihood = (place.rank, if place.is_part { 0 } else { place.span.range().len() });
        let is_worse = |(old, old_likelihood): &(Faults, (Rank, usize))| {
            faults.kind().precedes(old.kind()) || (faults.kind() == old.kind() && likelihood > *old_likelihood)
        };
        if self.failure.as_ref().is_none_or(is_worse) {
            self.failure = Some((faults, likelihood));
        }
    }

    fn record(&mut self, new: Standing) {
        let is_alike = |old: &Standing| old.class() == new.class() && old.identity.is_some() == new.identity.is_some();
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
    fn examine(&mut self, (mut entry, found): (Standing, Found)) -> Option<(Standing, Found)> {
        let BallotRules { reply, verify, budget, is_typed, .. } = self.rules;
        if entry.identity.is_some() {
            return Some((entry, found));
        }
        if let Err(misfit) = verify(found.view(reply)) {
            self.fail(entry.place, misfit.into_fault(found.view(reply)).into(), true);
            return None;
        }
        budget.spend(found.fitted.items.len());
        let mut hasher = DefaultHasher::new();
        let untyped = || found.untyped(reply);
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

    /// Makes the candidate the leader, if it leads.
    fn enter(&mut self, entry: Standing, found: Found) {
        let BallotRules { reply, is_typed, budget, pick, .. } = self.rules;
        let old = self.leader.take().and_then(|leader| self.examine(leader));
        let is_its_item = old.as_ref().is_some_and(|(old, list)| {
            let may_be_item = is_typed && old.is_full && !entry.is_full && budget.spend(list.fitted.items.len());
            may_be_item && alone::repeats_item_of(found.view(reply), list.view(reply))
        });
        let new = if is_its_item { None } else { self.examine((entry, found)) };
        self.leader = match (old, new) {
            (Some(old), Some(new)) => Some(if new.0.leads(&old.0, pick) { new } else { old }),
            (old, new) => old.or(new),
        };
    }

    /// Each time that the winner's value stands in the reply, as far as that is kept.
    fn occurrences(&self, winner: Standing) -> impl Iterator<Item = Standing> {
        let is_equal = move |entry: &Standing| entry.identity.is_some() && entry.identity == winner.identity;
        self.entries.iter().copied().filter(is_equal).chain([winner])
    }

    /// The strongest candidate that `winner` does not beat.
    fn rival(&self, winner: Standing) -> Option<Standing> {
        let counts = |other: &&Standing| match self.rules.pick {
            Pick::Only => true,
            Pick::Last => other.identity.is_none(),
            _ => false,
        };
        let differs = |other: &&Standing| other.identity.is_none() || other.identity != winner.identity;
        let is_beaten = |other: &Standing| self.occurrences(winner).any(|occurrence| occurrence.beats(other));
        let rivals = self.entries.iter().filter(counts).filter(differs).filter(|other| !is_beaten(other));
        rivals.max_by_key(|rival| (rival.identity.is_some(), rival.class())).copied()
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

    fn test(&mut self, winner: Standing, found: &mut Found, passed: &[Span]) -> Result<(), Faults> {
        let reply = self.rules.reply;
        if let Some((cut, _)) = self.cut.filter(|(cut, is_attempt)| winner.is_threatened_by_cut(cut, *is_attempt)) {
            if !self.rules.takes_cuts {
                return Err(self.truncated(cut.place.span.start as usize));
            }
            found.notes.add(RepairKind::CutOff, end_of(reply));
        }
        // An example does not stand in for an answer that failed.
        if winner.tier == Tier::Example
            && self.has_failure()
            && let Some((faults, _)) = self.failure.take()
        {
            return Err(faults);
        }
        let rival = match self.rival(winner) {
            // Between equals there is not even a likelier one, short of the first of the caller's pairs.
            Some(rival) if rival.identity.is_some() && rival.class() == winner.class() && !winner.is_tagged() => {
                let second = if rival.is_after(&winner) { rival.place.span } else { winner.place.span };
                return Err(Fault::new(ErrorKind::Ambiguous, second, "one answer", "a second, different one").into());
            }
            Some(rival) => Some(rival.place.span),
            None if self.rules.pick == Pick::Only => alone::rival_bracket_group(reply, winner.place, passed),
            None => None,
        };
        if let Some(span) = rival {
            found.notes.add(RepairKind::Rival, span);
        }
        let last = self.occurrences(winner).max_by_key(|entry| (entry.tier, entry.place.span.start)).unwrap_or(winner);
        let is_ever_stated = self.occurrences(winner).any(|entry| entry.place.stance == Stance::Stated);
        if stated::is_only_mentioned(last.place, is_ever_stated) {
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
    use crate::fit::Value;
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
            let rules = BallotRules {
                reply: REPLY,
                is_typed: true,
                pick,
                takes_cuts: false,
                verify: |_| Ok(()),
                budget: &budget,
            };
            let mut ballot = Ballot::new(rules);
            for (at, offer) in order {
                let span = Span::new(at, at + 1);
                match *offer {
                    Offer::Value(number, rank, stance) => {
                        let mut fitted = Fitted::default();
                        fitted.push(span.start, Value::Unsigned(number.to_ne_bytes()));
                        let finding = Finding::Fits(Found::new(fitted, Notes::default(), span), Weight::Full);
                        ballot.count(Place { stance, ..Place::stated(span, rank) }.with(finding));
                    }
                    Failed(rank) => {
                        let faults = Fault::new(ErrorKind::Invalid, span, "", "").into();
                        ballot.count(Place::stated(span, rank).with(Finding::Fails { faults, is_attempt: true }));
                    }
                    Cut(rank) => ballot.count(Place::stated(span, rank).with(Finding::Cut { is_attempt: true })),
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
