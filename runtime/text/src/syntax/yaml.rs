//! YAML to the tape. Plain scalars stay untyped text, so `NO` and `1.20` mean what the type says.

use granit_parser::{Event, Parser, ScalarStyle};

use super::{Flags, Sort, Tape};
use crate::report::{RepairKind, Span};
use crate::slices::span_in;

/// The `#4a5d23` that YAML took for a comment, and so left the next key's value or item on `tape` empty.
fn hashed_value(text: &str, tape: &Tape, is_item: bool) -> Option<Span> {
    let last = tape.nodes.last()?;
    let line = match is_item {
        true if last.is_open() => text[last.start as usize..].lines().next(),
        true => text[last.end as usize..].lines().skip(1).find(|line| line.trim_start().starts_with('-')),
        false => text[last.end as usize..].lines().next(),
    };
    let value = line?.trim_start_matches([':', '-', ' ']).trim_end();
    value.starts_with('#').then(|| span_in(text, value.split(" # ").next().unwrap_or(value)))
}

/// The one document in `span`, if it is valid YAML with no alias and no tag, and not deeper than `max_depth`.
pub fn read(text: &str, span: Span, max_depth: usize) -> Option<Tape> {
    // A value that starts in the middle of a line keeps its column, which the lines below it are aligned to.
    let before = &text[..span.start as usize];
    let column = before.bytes().rev().take(200).take_while(|byte| *byte != b'\n').count();
    let source = " ".repeat(column) + &text[span.range()];
    let mut tape = Tape::default();
    let mut open = Vec::<(usize, bool, usize)>::new();
    tape.notes.add(RepairKind::Yaml, span);
    for event in Parser::new_from_str(&source) {
        let (event, place) = event.ok()?;
        let place = place.byte_range().unwrap_or_default();
        let offset = |at: usize| {
            text.floor_char_boundary((span.start as usize + at.saturating_sub(column)).min(span.end as usize))
        };
        let (start, end) = (offset(place.start), offset(place.end.max(place.start)));
        let is_key = open.last().is_some_and(|(_, is_object, count)| *is_object && count % 2 == 0);
        if event.is_node() {
            match open.last_mut() {
                Some((_, _, count)) => *count += 1,
                None if tape.nodes.is_empty() => {}
                None => return None,
            }
        }
        match event {
            Event::Scalar { value, style, anchor_id: 0, tag: None, .. } => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                // Under `text: |`, a `# Title` that lacks its indentation is no comment.
                let is_block = matches!(style, ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. });
                if is_block && value.trim().is_empty() && text[end..span.end as usize].trim_start().starts_with('#') {
                    return None;
                }
                // In `Bolt #8` the model meant no comment.
                let rest = text[end..span.end as usize]
                    .strip_prefix(" #")
                    .filter(|rest| is_plain && rest.starts_with(char::is_alphanumeric));
                let end = rest.map_or(end, |rest| end + 2 + rest.lines().next().unwrap_or_default().trim_end().len());
                let sort = if is_plain && !is_key { Sort::Text } else { Sort::Str };
                let is_item = open.last().is_some_and(|(_, is_object, _)| !is_object);
                if is_plain
                    && !is_key
                    && matches!(&*value, "" | "~")
                    && let Some(hashed) = hashed_value(text, &tape, is_item)
                {
                    tape.push_span(Sort::Text, 0, hashed);
                } else if is_plain && !is_key && matches!(&*value, "" | "~") && rest.is_none() {
                    tape.push(Sort::Null, 0, start, start);
                } else if is_plain && matches!(&*value, "..." | "…") && is_item {
                    tape.note(RepairKind::Ellipsis, start, end);
                } else if rest.is_some() || text[start..end] == *value {
                    tape.push(sort, 0, start, end);
                } else {
                    tape.push_owned(
                        sort,
                        if is_plain { 0 } else { Flags::VERBATIM },
                        Span::new(start, end),
                        value.into_owned(),
                    );
                }
            }
            Event::SequenceStart { anchor_id: 0, tag: None, .. }
            | Event::MappingStart { anchor_id: 0, tag: None, .. } => {
                if is_key || open.len() >= max_depth {
                    return None;
                }
                let is_object = matches!(event, Event::MappingStart { .. });
                open.push((tape.open(if is_object { Sort::Object } else { Sort::List }, start), is_object, 0));
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => tape.close(open.pop()?.0, end),
            _ if event.is_node() => return None,
            _ => {}
        }
    }
    (!tape.nodes.is_empty() && open.is_empty()).then_some(tape)
}
