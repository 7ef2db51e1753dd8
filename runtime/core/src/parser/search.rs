//! Goes through a reply once, hands each place to the source that reads it, and lets the ballot conclude.

use super::short_way::sole_answer;
use crate::ballot::{Ballot, BallotRules, Verify, beside, hear_text};
use crate::locate::{Find, Hidden, Locator, Rank};
use crate::options::{Ending, Pick};
use crate::report::{Fault, Faults, Span};
use crate::schema::wording;
use crate::sources::text::Regions;
use crate::sources::{Finding, Found, JsonSource, Place, Task, around, scalar};
use crate::{ErrorKind, RepairKind};

/// What the caller chose that bears on the search itself.
#[derive(Clone, Copy)]
pub(super) struct Choices {
    pub pick: Pick,
    pub ending: Ending,
    pub verify: Verify,
    /// Valid JSON of the type may be read in one pass, with no tape.
    pub takes_short_way: bool,
}

/// The answer in the task's reply.
#[inline(never)]
pub(super) fn search(task: &Task<'_>, choices: Choices) -> Result<Found, Faults> {
    let c = task.c;
    let end = Span::new(c.bytes.len(), c.bytes.len());
    if choices.ending == Ending::Cut && !task.allowed.has(RepairKind::CutOff) {
        return Err(Fault::new(ErrorKind::Truncated, end, "the rest of the answer", "the token limit").into());
    }
    let mut locator = if task.wants_string() { Locator::of_own_text() } else { Locator::default() };
    let first = locator.next(c, task.added);
    let sole = match first {
        Find::Start(start) if choices.takes_short_way => sole_answer(task, &locator, start),
        _ => None,
    };
    let mut found = match sole {
        Some(found) => found,
        None => vote(task, choices, &mut locator, first)?,
    };
    if choices.ending == Ending::Cut && !found.notes.kinds.has(RepairKind::CutOff) {
        found.notes.add(RepairKind::CutOff, end);
    }
    if !around::is_all(c, found.span) {
        beside::weigh(task, &locator.layout, choices.pick, &mut found)?;
        around::note_surroundings(c, &locator.layout, &mut found);
    }
    let refused = found.notes.outside(task.allowed).next().copied();
    refused.map_or(Ok(found), |note| Err(Fault::refusing(note).into()))
}

/// Counts all that the reply holds, from the locator's `first` find on.
#[inline(never)]
fn vote(task: &Task<'_>, choices: Choices, locator: &mut Locator, first: Find) -> Result<Found, Faults> {
    let c = task.c;
    let mut ballot = Ballot::new(BallotRules {
        reply: c.text,
        is_typed: task.setting.is_some(),
        pick: choices.pick,
        takes_cuts: task.allowed.has(RepairKind::CutOff),
        verify: choices.verify,
        budget: c.budget,
    });
    let whole = Span::new(0, c.bytes.len());
    let nothing = || {
        let expected = task.shapes().map_or("JSON".to_owned(), |shapes| wording::expected(shapes, 0));
        let found = if c.text.trim().is_empty() { "an empty reply" } else { "none in the text" };
        Fault::new(ErrorKind::NoAnswer, whole, expected, found)
    };
    if !matches!(c.bytes.first(), Some(b'{' | b'['))
        && let Some(candidate) = scalar::read(task, whole, Rank::Bare)
    {
        *locator = Locator::default();
        ballot.count(candidate);
        return ballot.conclude(&[], &nothing);
    }
    let mut json = JsonSource::new(task);
    let mut regions = Regions::default();
    let mut find = first;
    loop {
        let mut was_reasoning = false;
        match find {
            Find::Start(start) => was_reasoning = !json.read(locator, start, &mut |candidate| ballot.count(candidate)),
            Find::Region(span, rank) => regions.add(span, rank),
            Find::UnreadableCall(span) => json.unreadable_call(locator, span, &mut |candidate| ballot.count(candidate)),
            Find::Withdraw => was_reasoning = true,
            Find::OpenFence(start) => regions.open_fence = Some(start),
            Find::Cut(start) => {
                let rest = Span::new(start, c.bytes.len());
                locator.layout.hide(rest, Hidden::Reasoning);
                ballot.count(Place::stated(rest, Rank::Tagged).with(Finding::Cut { is_attempt: false }));
                break;
            }
            Find::End => break,
        }
        if was_reasoning {
            json = JsonSource::new(task);
            regions = Regions::default();
            ballot.clear();
        }
        if ballot.is_closed() || (locator.is_done(c) && ballot.has_value()) {
            break;
        }
        find = locator.next(c, task.added);
    }
    let hints = json.finish(&mut |candidate| ballot.count(candidate));
    if ballot.hears_text() {
        hear_text(&mut ballot, task, &locator.layout, &regions, hints);
    }
    ballot.conclude(locator.layout.passed_lists(), &nothing)
}
