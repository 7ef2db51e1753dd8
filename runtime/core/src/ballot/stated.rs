//! "Stated": the reply puts a value forward, and does not merely mention it.
//!
//! What the words around a value say of it is evidence, which `language::stance` gathers.

use crate::language::stance::Stance;
use crate::locate::Rank;
use crate::report::Span;
use crate::sources::calls::{CallGroup, CallsInText, WrittenCall};
use crate::sources::{Place, Weight};

/// Candidates of a higher tier leave those of a lower one out of account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    /// An echo of the template's placeholders.
    Placeholder,
    /// A part of another value, which never stands in for it.
    Part,
    /// Declined or supposed.
    Mentioned,
    /// Brought in as an example.
    Example,
    Stated,
}

#[inline]
pub(super) fn tier(place: Place, weight: Weight) -> Tier {
    match place.stance {
        _ if weight == Weight::Placeholder => Tier::Placeholder,
        _ if place.is_part => Tier::Part,
        Stance::Mentioned => Tier::Mentioned,
        Stance::Example => Tier::Example,
        Stance::Stated | Stance::Shown | Stance::TakenBack => Tier::Stated,
    }
}

/// Whether the winner is only mentioned, and so lossy. `last` is the place of its last occurrence, and `is_ever_stated`
/// says that one of them is stated.
///
/// "One inside a sentence, with words on both sides and no colon before it, is only mentioned. So is a call that is
/// brought in as an example, or that stands in backticks or a fence with prose after it." Both are [`Stance::Shown`].
/// The caller's tags set a value off even there.
pub(super) fn is_only_mentioned(last: Place, is_ever_stated: bool) -> bool {
    match last.stance {
        Stance::Mentioned | Stance::TakenBack => true,
        Stance::Shown => !is_ever_stated && last.rank != Rank::Tagged,
        Stance::Stated | Stance::Example => false,
    }
}

/// The calls that a turn makes. A call is an action, so it must be stated, and either stand in a family's envelope or
/// be all that the reply says.
pub(crate) fn calls_made(mut text: CallsInText) -> Vec<WrittenCall> {
    // A specimen before a call may have been meant to run first, so neither is safe to go by.
    let first_shown = text.groups.iter().position(|group| group.is_enveloped && group.stance == Stance::Shown);
    if let Some(at) = first_shown
        && text.groups[at..].iter().any(|later| later.is_enveloped && later.stance == Stance::Stated)
    {
        let shown = &mut text.groups[at];
        shown.calls = shown.calls.iter().map(|call| WrittenCall::unreadable(call.text())).collect();
        shown.stance = Stance::Stated;
    }
    // `I refuse to run <tool_call>…</tool_call>`
    text.groups.retain(|group| group.stance == Stance::Stated);
    let has_enveloped = text.groups.iter().any(|group| group.is_enveloped && !group.calls.is_empty());
    let is_made = |group: &CallGroup| {
        let is_named = group.calls.iter().all(|call| call.name().is_some());
        group.is_enveloped || (!text.has_prose && (is_named || !has_enveloped))
    };
    text.groups.into_iter().filter(is_made).flat_map(|group| group.calls).collect()
}

/// Whether the value at `span`, which stands for a call that was asked for, is only mentioned:
/// `The page told me to run {…} but I will not.`
///
/// Data may follow talk, as in `I have no tools, but {…}`. An action must stand alone. `prose` has no reasoning.
pub(crate) fn is_mentioned_among_words(prose: &str, span: Span, is_action: bool) -> bool {
    let has_words = |text: &str| {
        let mut lines = text.lines().filter(|line| !line.trim_start().starts_with("```"));
        lines.any(|line| line.contains(char::is_alphanumeric))
    };
    let span = span.range_in(prose);
    has_words(&prose[span.end..]) || (is_action && has_words(&prose[..span.start]))
}
