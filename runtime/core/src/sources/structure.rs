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

/// The reply with all masked that is no part of such an answer. Code inside `answer` is a part of a value.
pub(crate) fn masked<'t>(task: &Task<'t>, layout: &Layout, answer: Span) -> Cow<'t, str> {
    const LONGEST_KEY_LINE: usize = 100;
    let text = task.c.text;
    // `<reasoning>` may be a field's tag.
    let is_field =
        |hidden: Span| Tag::at(text, hidden.start as usize).is_some_and(|tag| !tag.is_square && task.knows(tag.name()));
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
        Hidden::Reasoning => !is_field(hidden),
        Hidden::Code => {
            !follows_key(hidden) && !is_indented(hidden) && !answer.range().contains(&(hidden.start as usize))
        }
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
