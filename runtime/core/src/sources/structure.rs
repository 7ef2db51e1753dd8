//! An object or a list in YAML, `key: value` lines, bullets, a table or tags.

use std::borrow::Cow;

use crate::RepairKind;
use crate::fit::{Source, Value, View};
use crate::locate::{Hidden, Layout, Rank};
use crate::markup::Tag;
use crate::report::Span;
use crate::slices::{tail, trimmed};
use crate::sources::candidate::Weight;
use crate::sources::found::Found;
use crate::sources::task::{Fit, Fitting, Task, no_answer};
use crate::syntax::members::{self, WantedLines};
use crate::syntax::words::Keys;
use crate::syntax::{Cursor, Flags, Node, Sort, Tape, bullets, tags};

/// Whether `text` has a sign that one of these syntaxes cannot do without.
#[inline]
pub(crate) fn may_hold_answer(text: &str) -> bool {
    let starts_item = |line: &str| line.trim_start().starts_with(|c: char| !c.is_alphabetic());
    let has_one_of = |[a, b, c]: [u8; 3]| memchr::memchr3(a, b, c, text.as_bytes()).is_some();
    has_one_of(*b":=|") || has_one_of(*b"<[\xef") || text.lines().any(starts_item)
}

/// The prose before the candidate at `start`, if that may hold several fields: in lines, a table or tags.
#[inline]
pub(crate) fn fields_before(task: &Task<'_>, layout: &Layout, start: usize) -> Option<Span> {
    let before = Span::new(layout.prose_start_before(start), start);
    let text = task.c.text[before.range()].trim_ascii();
    (text.contains(['\n', '<']) && may_hold_answer(text)).then_some(before)
}

/// How far back a key or a tag is looked for.
const LONGEST_KEY_LINE: usize = 100;

fn is_of_field(task: &Task<'_>, tag: Tag<'_>) -> bool {
    !tag.is_square && task.knows(tag.name())
}

/// `<reasoning>` may be a field's tag.
fn is_field(task: &Task<'_>, hidden: Span) -> bool {
    Tag::at(task.c.text, hidden.start as usize).is_some_and(|tag| is_of_field(task, tag))
}

fn starts_on_indented_line(text: &str, hidden: Span) -> bool {
    const LONGEST_LINE: usize = 400;
    let before = tail(&text[..hidden.start as usize], LONGEST_LINE);
    before.rsplit_once('\n').is_some_and(|(_, line)| line.starts_with([' ', '\t']))
}

/// Whether the code or the braces at `hidden` belong to a value of `answer`, such as the content of a file. Braces may
/// also be the last lines of a block, which the answer lacked while they were masked.
fn is_content(text: &str, answer: Span, hidden: Span, why: Hidden) -> bool {
    let is_inside = answer.range().contains(&(hidden.start as usize));
    match why {
        Hidden::Code => is_inside,
        Hidden::Echo if answer.start == answer.end || hidden.start <= answer.start => false,
        Hidden::Echo => is_inside || starts_on_indented_line(text, hidden),
        _ => false,
    }
}

/// Whether `answer` must be read again, with its code and braces in it.
pub(crate) fn has_masked_content(task: &Task<'_>, layout: &Layout, answer: Span) -> bool {
    layout.hidden().iter().any(|(hidden, why)| is_content(task.c.text, answer, *hidden, *why))
}

/// Markup in `span` that the value of a field in `found` would lose: `<content><think>a</think> b</content>`,
/// `content: <s>a`, or markup in a block of YAML. Between tags, only the ends of a value can lose it.
pub(crate) fn markup_in_value(task: &Task<'_>, layout: &Layout, span: Span, found: &Found) -> Option<Span> {
    let text = task.c.text;
    let is_in_block = |hidden: Span| {
        let has_block = || text[span.start as usize..hidden.start as usize].contains(": |");
        !found.notes.kinds.has(RepairKind::FieldTags)
            && starts_on_indented_line(text, hidden)
            && task.c.budget.spend(span.range().len() / 16)
            && has_block()
    };
    let starts_value = |hidden: Span| {
        let before = tail(&text[..hidden.start as usize], LONGEST_KEY_LINE).trim_end_matches([' ', '\t']);
        let follows_tag = Tag::ending(before.trim_end()).is_some_and(|tag| !tag.closes && is_of_field(task, tag));
        let block_line = before.trim_end().strip_suffix(['|', '>']).map(str::trim_end);
        let key = block_line.unwrap_or(before).rsplit('\n').next().and_then(|line| line.strip_suffix(':'));
        follows_tag || key.is_some_and(|key| task.knows(key))
    };
    let ends_value = |hidden: Span| {
        let next = task.c.skip(hidden.end as usize, |byte| byte.is_ascii_whitespace());
        Tag::at(text, next).is_some_and(|tag| tag.closes && is_of_field(task, tag))
    };
    let is_lost = |hidden: Span, why: Hidden| match why {
        _ if !span.range().contains(&(hidden.start as usize)) || is_field(task, hidden) => false,
        Hidden::Reasoning => starts_value(hidden) || ends_value(hidden) || is_in_block(hidden),
        Hidden::Token => starts_value(hidden) || is_in_block(hidden),
        _ => false,
    };
    layout.hidden().iter().find(|(hidden, why)| is_lost(*hidden, *why)).map(|(hidden, _)| *hidden)
}

/// The reply with all masked that is no part of such an answer. Code inside `answer` is a part of a value.
pub(crate) fn masked<'t>(task: &Task<'t>, layout: &Layout, answer: Span) -> Cow<'t, str> {
    let text = task.c.text;
    let follows_key = |hidden: Span| {
        let before = tail(&text[..hidden.start as usize], LONGEST_KEY_LINE).trim_end();
        let line = before.rsplit('\n').next().unwrap_or_default();
        let key = line
            .split_once(':')
            .map_or(line.strip_prefix('#').map(|rest| rest.trim_start_matches('#')), |(key, _)| Some(key));
        before.ends_with('>') || key.is_some_and(|key| task.knows(key))
    };
    let is_indented = |hidden: Span| {
        let before = &text[..hidden.start as usize];
        before.ends_with("  ") && before.trim_end_matches(' ').ends_with('\n')
    };
    layout.masked(text, &|hidden, why| match why {
        Hidden::Reasoning => !is_field(task, hidden),
        _ if is_content(text, answer, hidden, why) => false,
        Hidden::Code => !follows_key(hidden) && !is_indented(hidden),
        why => why != Hidden::Value,
    })
}

/// The reading of `span` in `masked`, and where the answer itself stands in it. `None` if it holds no structure.
pub(crate) fn read(task: &Task<'_>, masked: &str, span: Span, rank: Rank) -> Option<(Fitting, Span)> {
    let inner = trimmed(masked, span);
    // In a fence, the indentation and the blank lines at the ends may be YAML's.
    let content = if rank == Rank::Fenced { span } else { inner };
    let tape = Tape::of(Node::new(Sort::Text, Flags::LOOSE, content.start as usize, content.end as usize));
    let mut fitter = task.fitter()?;
    if !crate::fit::fit_text(&mut fitter, &Source::new(&tape, masked))? {
        return Some((Err(fitter.faults.take()), inner));
    }
    let view = View { fitted: &fitter.out, reply: task.c.text };
    if view.is_placeholder() || view.is_description() {
        return Some((Err(no_answer(inner, "placeholders")), inner));
    }
    let extent = match fitter.out.items[0] {
        first
            if let Value::List(_, end) | Value::Map(_, end) = first.value
                && first.at < end =>
        {
            Span { start: first.at, end }
        }
        _ => inner,
    };
    // One record in lines is as little all of a list as one object is.
    let is_one_record = matches!(fitter.out.items[..], [list, item, ..] if matches!((list.value, item.value), (Value::List(..), Value::Map(..))))
        && fitter.out.children(0).nth(1).is_none()
        && fitter.repairs.notes.kinds.has(RepairKind::Lines);
    let weight = if is_one_record { Weight::Weak } else { Weight::Full };
    Some((
        Ok(Fit { found: Found::new(fitter.out, fitter.repairs.notes, inner), cost: fitter.repairs.cost, weight }),
        extent,
    ))
}

/// Whether `span` of `masked` has several members of the type, so that the value of one is only a part.
pub(crate) fn has_several_members(task: &Task<'_>, masked: &str, span: Span) -> bool {
    let c = Cursor::new(masked, task.c.rules, task.c.budget);
    let inner = trimmed(masked, span);
    let keys = Keys { knows: &|key| task.knows(key), is_list: &|_| false };
    let members =
        members::read(&c, inner, WantedLines::Fields, keys.knows).or_else(|| tags::read(&c, inner, false, keys));
    members.is_some_and(|tape| tape.members(0, masked).filter(|(key, _)| keys.knows(key)).count() > 1)
}

/// Whether the list at `list` is only some items of a bulleted one, or a citation such as `[1]` beside one.
pub(crate) fn is_beside_bullets(task: &Task<'_>, layout: &Layout, list: Span) -> bool {
    let visible = layout.masked(task.c.text, &|_, why| why.is_markup() || why == Hidden::Code);
    let read = bullets::read(&Cursor::new(&visible, task.c.rules, task.c.budget), Span::new(0, visible.len()));
    let Some(tape) = read else { return false };
    let items = &tape.nodes[1..];
    let written = &task.c.text[list.range()];
    let is_citation =
        items.len() > 1 && written.trim_matches(['[', ']']).parse::<u8>().is_ok() && written.len() < "[100]".len();
    let is_an_item = items.iter().any(|item| item.start == list.start);
    (is_citation || is_an_item) && items.iter().any(|item| item.end <= list.start || list.end <= item.start)
}
