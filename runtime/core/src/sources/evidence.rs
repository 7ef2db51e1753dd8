//! What a candidate's keys, and the text right before it, show about what it was meant for.

use crate::fit::{self, Source, call_parts};
use crate::language::claim;
use crate::locate::Layout;
use crate::markup::{ARGUMENT_KEYS, Fence, NAME_KEYS, Tag, without_opening_fence};
use crate::report::Span;
use crate::schema::shape::Kind;
use crate::schema::spelling::fold;
use crate::slices::{span_in, tail};
use crate::sources::task::Task;
use crate::syntax::{Sort, Tape, words};

/// How far back a key may stand before its value.
const LONGEST_KEY_LINE: usize = 120;
/// How many items of a list are looked at.
const MOST_ITEMS: usize = 8;

/// Whether the object at `at` is a copy of the schema or of the template.
pub(crate) fn is_echo(s: &Source<'_>, at: usize) -> bool {
    s.node(at).sort() == Sort::Object && (s.member(at, "properties").is_some() || fit::is_echo(s, at))
}

/// Whether the value on the tape is an object of placeholders: `{"name": "..."}`.
pub(crate) fn has_only_stand_ins(s: &Source<'_>) -> bool {
    let is_stand_in = |value: usize| s.node(value).is_textual() && words::is_stand_in(&s.text(value));
    s.members(0).next().is_some() && s.members(0).all(|(_, value)| is_stand_in(value))
}

/// Whether the value at `at` was plainly meant for the type: it, its arguments or its items have a key of the type,
/// or it is a list of scalars where one is wanted.
pub(crate) fn is_attempt(task: &Task<'_>, tape: &Tape, at: usize) -> bool {
    let s = Source::new(tape, task.c.text);
    let has_key = |at: usize| {
        let arguments = match s.node(at).sort() {
            Sort::Call if s.node(at).size() > 2 => at + 2,
            _ => call_parts(&s, at, &|key| task.knows(key)).map_or(at, |(_, arguments)| arguments),
        };
        let names_tool = || s.node(at).sort() == Sort::Call && arguments > at && task.has_tool(&s.text(at + 1));
        (s.members(arguments).any(|(key, _)| task.knows(&key)) || names_tool()) && !is_echo(&s, arguments)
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

/// The name of the tool, if the value on `tape` is a call.
pub(crate) fn tool_name(task: &Task<'_>, tape: &Tape) -> Option<String> {
    let s = Source::new(tape, task.c.text);
    let name = match s.node(0).sort() {
        Sort::Call => 1,
        _ => call_parts(&s, 0, &|key| task.knows(key))?.0?,
    };
    Some(s.text(name).into_owned())
}

/// The text before `at`, back to the last reasoning or turn and no further than a key could stand.
fn window<'t>(task: &Task<'t>, layout: &Layout, at: usize) -> &'t str {
    let foreign = layout.hidden().last().filter(|(span, why)| why.is_foreign() && span.end as usize <= at);
    tail(&task.c.text[foreign.map_or(0, |(span, _)| span.end as usize)..at], LONGEST_KEY_LINE)
}

/// The name of the tool whose arguments the object at `at` is: in `search({…})`, or under ReAct's `Action: search`.
pub(crate) fn tool_before(task: &Task<'_>, layout: &Layout, at: usize) -> Option<Span> {
    const MARKUP: [char; 4] = ['*', '`', ' ', '\r'];
    let is_key = |key: &str, keys: &[&str]| {
        !task.knows(key) && keys.iter().any(|known| fold(known) == fold(key.trim_matches(MARKUP)))
    };
    let before = without_opening_fence(window(task, layout, at));
    let in_lines = || {
        let (rest, key) = before.trim_end_matches(MARKUP).strip_suffix(':')?.rsplit_once('\n')?;
        let (name_key, name) = rest.trim_end().rsplit('\n').next()?.split_once(':')?;
        (is_key(key, ARGUMENT_KEYS) && is_key(name_key, NAME_KEYS)).then(|| name.trim_matches(MARKUP))
    };
    let in_call = || before.strip_suffix('(')?.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
    let name = in_call().or_else(in_lines).filter(|name| task.c.byte(at) == b'{' && task.has_tool(name))?;
    Some(span_in(task.c.text, name))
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
pub(crate) fn is_a_members_value(task: &Task<'_>, layout: &Layout, at: usize) -> bool {
    let window = window(task, layout, at);
    let line = window.rsplit('\n').next().unwrap_or_default().trim();
    let is_in_bullet = line.starts_with(['-', '*']) && line.contains(' ') && task.wants_list();
    is_in_bullet || line.starts_with('|') || key_before(window).is_some_and(|key| task.knows(key))
}

/// Whether the value on `tape`, which starts at `at`, is only a part of an answer in another syntax.
pub(crate) fn is_part(task: &Task<'_>, layout: &Layout, tape: &Tape, at: usize) -> bool {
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
pub(crate) fn is_continuation(task: &Task<'_>, layout: &Layout, at: usize) -> bool {
    let lead = tail(&task.c.text[layout.prose_start().min(at)..at], LONGEST_KEY_LINE).trim_end();
    let follows_item = lead.strip_suffix(',').is_some_and(|rest| rest.ends_with(['}', ']']));
    lead.contains("\":")
        && !lead.contains(['{', '['])
        && (follows_item || (lead.ends_with("\":") && lead.contains("\", \"")))
}

/// Where the last line shortly before `at` starts in which the model sets itself another task: `Question: …`.
pub(crate) fn question_before(text: &str, at: usize) -> Option<u32> {
    const LONGEST_TASK: usize = 2000;
    let line = tail(&text[..at], LONGEST_TASK).lines().rev().find(|line| claim::poses_question(line))?;
    Some(span_in(text, line).start)
}
