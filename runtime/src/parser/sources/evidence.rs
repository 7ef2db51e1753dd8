//! What a candidate's keys, and the text right before it, show about what it was meant for.

use crate::fit::{self, Source, call_parts};
use crate::locate::Layout;
use crate::markup::{Fence, Tag, without_opening_fence};
use crate::parser::task::Task;
use crate::schema::shape::Kind;
use crate::schema::spelling::fold;
use crate::slices::tail;
use crate::syntax::{Sort, Tape};

/// How far back a key may stand before its value.
const LONGEST_KEY_LINE: usize = 120;
/// How many items of a list are looked at.
const MOST_ITEMS: usize = 8;

/// Whether the object at `at` is a copy of the schema or of the template.
pub(super) fn is_echo(s: &Source<'_>, at: usize) -> bool {
    s.node(at).sort() == Sort::Object && (s.member(at, "properties").is_some() || fit::is_echo(s, at))
}

/// Whether the value at `at` was plainly meant for the type: it, its arguments or its items have a key of the type,
/// or it is a list of scalars where one is wanted.
pub(super) fn is_attempt(task: &Task<'_>, tape: &Tape, at: usize) -> bool {
    let s = Source::new(tape, task.c.text);
    let has_key = |at: usize| {
        let arguments = match s.node(at).sort() {
            Sort::Call if s.node(at).size() > 2 => at + 2,
            _ => call_parts(&s, at, &|key| task.knows(key)).map_or(at, |(_, arguments)| arguments),
        };
        s.members(arguments).any(|(key, _)| task.knows(&key)) && !is_echo(&s, arguments)
    };
    let wants_scalars = || match (task.shapes(), task.root()) {
        (Some(shapes), Some(Kind::List(list))) => {
            !shapes.any_choice(list.item, &mut |kind| matches!(kind, Kind::Object(_)))
        }
        _ => false,
    };
    match s.node(at).sort() {
        Sort::List => wants_scalars() || tape.children(at).take(MOST_ITEMS).any(has_key),
        _ => has_key(at),
    }
}

/// The text before `at`, back to the last reasoning or turn and no further than a key could stand.
fn window<'t>(task: &Task<'t>, layout: &Layout, at: usize) -> &'t str {
    let foreign = layout.hidden().last().filter(|(span, why)| why.is_foreign() && span.end as usize <= at);
    tail(&task.c.text[foreign.map_or(0, |(span, _)| span.end as usize)..at], LONGEST_KEY_LINE)
}

/// The key or tag that `window` ends in.
fn key_before(window: &str) -> Option<&str> {
    let before = window.trim_end();
    let line = before.rsplit('\n').next().unwrap_or_default();
    let is_same_line = !window[before.len()..].contains('\n');
    let after_colon = || line.split_once(':').filter(|(_, rest)| is_same_line || rest.trim_matches('*').is_empty());
    match Tag::ending(line).filter(|tag| !tag.is_square) {
        Some(tag) => Some(tag).filter(|tag| !tag.closes).map(|tag| tag.attribute("name").unwrap_or(tag.name())),
        None => after_colon().map(|(key, _)| key.trim_start_matches(['-', ' '])),
    }
}

/// Whether the value at `at` stands after a key of the type, inside its tag, or within a bulleted line or a cell.
pub(super) fn is_a_members_value(task: &Task<'_>, layout: &Layout, at: usize) -> bool {
    let window = window(task, layout, at);
    let line = window.rsplit('\n').next().unwrap_or_default().trim();
    let is_in_bullet = line.starts_with(['-', '*']) && line.contains(' ') && task.wants_list();
    is_in_bullet || line.starts_with('|') || key_before(window).is_some_and(|key| task.knows(key))
}

/// Whether the value on `tape`, which starts at `at`, is only a part of an answer in another syntax.
pub(super) fn is_part(task: &Task<'_>, layout: &Layout, tape: &Tape, at: usize) -> bool {
    let window = window(task, layout, at);
    // Under `Answer:`, an object with an `answer` of its own is the whole.
    let has_own = |key: &str| Source::new(tape, task.c.text).members(0).any(|(own, _)| fold(&own) == fold(key));
    match Fence::opened_by(window) {
        _ if tape.nodes.is_empty() => false,
        Some(_) => {
            key_before(without_opening_fence(window)).is_some_and(|key| task.knows(key)) && !is_attempt(task, tape, 0)
        }
        None => {
            is_a_members_value(task, layout, at)
                && (window.trim_end().ends_with('>') || !key_before(window).is_some_and(has_own))
        }
    }
}

/// Whether the candidate at `at` goes on a value whose start the reply lacks: `side", "days": 5}, {`.
pub(super) fn is_continuation(task: &Task<'_>, layout: &Layout, at: usize) -> bool {
    let lead = tail(&task.c.text[layout.prose_start().min(at)..at], LONGEST_KEY_LINE).trim_end();
    let follows_item = lead.strip_suffix(',').is_some_and(|rest| rest.ends_with(['}', ']']));
    lead.contains("\":")
        && !lead.contains(['{', '['])
        && (follows_item || (lead.ends_with("\":") && lead.contains("\", \"")))
}
