//! The short way: a reply whose only candidate is JSON of the type, with the commonest damage at most, needs no tape and no ballot.

use crate::fit::{Setting, straight};
use crate::language::stance::Stance;
use crate::locate::{Hidden, Locator, Rank, Start, plainly_opens_object};
use crate::report::Span;
use crate::sources::around;
use crate::sources::evidence::is_a_members_value;
use crate::sources::loose::may_hold_number;
use crate::sources::structure::{fields_before, may_hold_answer};
use crate::sources::{Found, Task};
use crate::syntax::scan::next_token;

/// Where the object starts that `reply` seems to be, with nothing around it.
#[inline]
pub fn lone_object(reply: &str) -> Option<usize> {
    let (first, at) = next_token(reply.as_bytes(), 0);
    (first == b'{' && reply.trim_ascii_end().ends_with('}') && plainly_opens_object(reply.as_bytes(), at)).then_some(at)
}

/// Reads the [`lone_object`] at `at` into `found`. False unless it is such JSON, and all of the reply.
#[inline]
pub fn read_lone(setting: &Setting<'_>, at: usize, found: &mut Found) -> bool {
    let Some(end) = straight(setting, at, &mut found.fitted, &mut found.notes) else { return false };
    found.span = Span::new(at, end);
    next_token(setting.reply.as_bytes(), end).1 == setting.reply.len()
}

/// The candidate at `start`, which is the reply's first, if it is such JSON, stated and alone.
#[inline]
pub fn sole_answer(task: &Task<'_>, locator: &Locator, start: Start) -> Option<Found> {
    let c = task.c;
    let is_plain = b"{[".contains(&c.byte(start.at)) && locator.is_plain(c, start);
    let setting = task.setting.as_ref().filter(|_| is_plain)?;
    let mut found = Found::default();
    found.span = Span::new(start.at, straight(setting, start.at, &mut found.fitted, &mut found.notes)?);
    let is_sole = around::is_all(c, found.span)
        || (is_all_but_reasoning(task, locator, found.span) && !found.view(c.text).is_placeholder())
        || is_alone(task, locator, start, &found);
    is_sole.then_some(found)
}

/// `<think>…</think>{…}`
#[inline]
fn is_all_but_reasoning(task: &Task<'_>, locator: &Locator, span: Span) -> bool {
    let bytes = task.c.bytes;
    let [(reasoning, Hidden::Reasoning)] = locator.layout.hidden() else { return false };
    reasoning.start == 0
        && bytes[span.start as usize] == b'{'
        && next_token(bytes, reasoning.end as usize).1 == span.start as usize
        && next_token(bytes, span.end as usize).1 == bytes.len()
}

fn is_alone(task: &Task<'_>, locator: &Locator, start: Start, found: &Found) -> bool {
    let (c, span) = (task.c, found.span);
    let has_plain_rest = locator
        .plain_rest(c, span.end as usize)
        .is_some_and(|rest| !may_hold_answer(rest) && !may_hold_number(task, rest));
    // Bullets or citations before a list may show that it is only a part of something.
    let is_bare = locator.rank_ahead(start) == Rank::Bare;
    let may_be_part = is_bare && c.bytes[span.start as usize] == b'[';
    let may_have_rival = is_bare && fields_before(task, &locator.layout, span.start as usize).is_some();
    has_plain_rest
        && !may_be_part
        && !may_have_rival
        && !found.view(c.text).is_placeholder()
        && !is_a_members_value(task, &locator.layout, span.start as usize)
        && around::stance(c, &locator.layout, span) == Stance::Stated
}
