//! The short way: a reply whose only candidate is JSON of the type, with the commonest damage at most, needs no tape and no ballot.

use crate::RepairKind;
use crate::ballot::loose::may_hold_number;
use crate::fit::{Setting, straight};
use crate::language::stance::Stance;
use crate::locate::{Hidden, Locator, Rank, Start, plain_reasoning_end, plainly_opens_object};
use crate::report::Span;
use crate::sources::around;
use crate::sources::evidence::is_a_members_value;
use crate::sources::structure::{fields_before, may_hold_answer};
use crate::sources::{Found, Task};
use crate::syntax::scan::next_token;

/// An object that seems to be all of a reply, but for reasoning before it.
#[derive(Clone, Copy)]
pub(super) struct LoneObject {
    at: usize,
    /// 0 where there is none.
    reasoning_end: usize,
}

impl LoneObject {
    #[inline]
    pub fn of(setting: &Setting<'_>) -> Option<LoneObject> {
        let reply = setting.reply;
        if !reply.trim_ascii_end().ends_with('}') {
            return None;
        }
        let may_reason =
            reply.starts_with('<') && setting.rules.tag.is_none() && setting.allowed.has(RepairKind::Reasoning);
        let reasoning_end = if may_reason { plain_reasoning_end(reply)? } else { 0 };
        let (first, at) = next_token(reply.as_bytes(), reasoning_end);
        (first == b'{' && plainly_opens_object(reply.as_bytes(), at)).then_some(LoneObject { at, reasoning_end })
    }

    /// Reads it into `found`. False unless it is such JSON, and nothing follows it.
    #[inline]
    pub fn read(self, setting: &Setting<'_>, found: &mut Found) -> bool {
        let Some(end) = straight(setting, self.at, &mut found.fitted, &mut found.notes) else { return false };
        found.span = Span::new(self.at, end);
        if self.reasoning_end > 0 {
            found.notes.add(RepairKind::Reasoning, Span::new(0, self.reasoning_end));
            if found.view(setting.reply).is_placeholder() {
                return false;
            }
        }
        next_token(setting.reply.as_bytes(), end).1 == setting.reply.len()
    }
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
    let c = task.c;
    let span = found.span;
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
        && !task.is_choice_of_calls()
        && !found.view(c.text).is_placeholder()
        && !is_a_members_value(task, &locator.layout, span.start as usize)
        && around::stance(c, &locator.layout, span) == Stance::Stated
}
