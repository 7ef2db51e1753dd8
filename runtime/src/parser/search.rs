//! Goes through a reply once, hands each place to the source that reads it, and lets the ballot conclude.

use super::around;
use super::ballot::{Ballot, Outcome, Place, Rules, Verify};
use super::found::Found;
use super::options::{Ending, Pick};
use super::sources::{Json, Text, scalar, sole_answer};
use super::task::Task;
use crate::locate::{Find, Hidden, Locator, Rank};
use crate::report::{Fault, Faults, Span};
use crate::schema::wording;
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
    let mut locator = Locator::default();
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
        around::note_surroundings(c, &locator.layout, &mut found);
    }
    let refused = found.notes.outside(task.allowed).next().copied();
    refused.map_or(Ok(found), |note| Err(Fault::refusing(note).into()))
}

/// Offers all that the reply holds to a ballot, from the locator's `first` find on.
#[inline(never)]
fn vote(task: &Task<'_>, choices: Choices, locator: &mut Locator, first: Find) -> Result<Found, Faults> {
    let (c, takes_cuts) = (task.c, task.allowed.has(RepairKind::CutOff));
    let Choices { pick, verify, .. } = choices;
    let is_typed = task.setting.is_some();
    let mut ballot = Ballot::new(Rules { reply: c.text, is_typed, pick, takes_cuts, verify, budget: c.budget });
    let whole = Span::new(0, c.bytes.len());
    let nothing = || {
        let expected = task.shapes().map_or("JSON".to_owned(), |shapes| wording::expected(shapes, 0));
        let found = if c.text.trim().is_empty() { "an empty reply" } else { "none in the text" };
        Fault::new(ErrorKind::NoAnswer, whole, expected, found)
    };
    if !matches!(c.bytes.first(), Some(b'{' | b'[')) && scalar::offer(task, whole, Rank::Bare, &mut ballot) {
        *locator = Locator::default();
        return ballot.conclude(&[], &nothing);
    }
    let (mut json, mut text, mut find) = (Json::default(), Text::default(), first);
    loop {
        let is_withdrawn = match find {
            Find::Start(start) => !json.read(task, locator, start, &mut ballot),
            Find::Region(span, rank) => {
                text.add_region(span, rank);
                false
            }
            Find::Withdraw => true,
            Find::OpenFence(start) => {
                text.ends_in_fence(start);
                false
            }
            Find::Cut(start) => {
                let rest = Span::new(start, c.bytes.len());
                locator.layout.hide(rest, Hidden::Reasoning);
                ballot.offer(Place::stated(rest, Rank::Tagged), Outcome::Cut { is_attempt: false });
                break;
            }
            Find::End => break,
        };
        if is_withdrawn {
            (json, text) = (Json::default(), Text::default());
            ballot.withdraw();
        }
        if ballot.is_closed() || (locator.is_done(c) && ballot.leader().is_some()) {
            break;
        }
        find = locator.next(c, task.added);
    }
    let has_attempt = json.finish(task, &mut ballot);
    if !ballot.is_closed() && (!ballot.is_cut() || takes_cuts) {
        text.read(task, &locator.layout, has_attempt, &mut ballot);
    }
    ballot.conclude(locator.layout.passed_lists(), &nothing)
}
