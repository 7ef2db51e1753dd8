//! The text around a candidate: what it says of it, and the repairs that it takes to leave it out.

use super::found::Found;
use crate::RepairKind;
use crate::language::stance::{self, Stance};
use crate::locate::{Hidden, Layout};
use crate::markup::{Tag, without_closing_fence, without_opening_fence};
use crate::report::Span;
use crate::slices::{head, span_in, tail};
use crate::syntax::Cursor;
use crate::syntax::scan::next_token;

/// How much of the prose on each side of a candidate is about it.
const LONGEST_CONTEXT: usize = 240;
/// How many tags and fences around a candidate are looked past.
const MOST_WRAPPERS: usize = 3;

/// Whether only JSON's own space stands around `span`.
#[inline]
pub(crate) fn is_all(c: &Cursor<'_>, span: Span) -> bool {
    next_token(c.bytes, 0).1 >= span.start as usize && next_token(c.bytes, span.end as usize).1 == c.bytes.len()
}

/// The prose that leads to the candidate at `start`, past the fence and the tags that open around it.
#[inline]
pub(crate) fn lead<'t>(c: &Cursor<'t>, layout: &Layout, start: usize) -> &'t str {
    let mut lead = tail(&c.text[layout.prose_start_before(start)..start], LONGEST_CONTEXT);
    for _ in 0..MOST_WRAPPERS {
        lead = without_opening_fence(lead).trim_end_matches(['`', ' ']);
        let Some(tag) = Tag::ending(lead).filter(|tag| !tag.closes) else { break };
        lead = &lead[..tag.start];
    }
    lead
}

/// The prose after the candidate that ends at `end`, past what closes around it and up to anything that opens.
#[inline]
fn trail<'t>(c: &Cursor<'t>, end: usize) -> &'t str {
    let mut trail = head(&c.text[end..], LONGEST_CONTEXT);
    for _ in 0..MOST_WRAPPERS {
        trail = without_closing_fence(trail);
        let Some(tag) = Tag::at(trail, 0).filter(|tag| tag.closes) else { break };
        trail = &trail[tag.end..];
    }
    &trail[..memchr::memchr3(b'{', b'[', b'<', trail.as_bytes()).unwrap_or(trail.len())]
}

/// How far the text around the object or list at `span` puts it forward.
#[inline]
pub(crate) fn stance(c: &Cursor<'_>, layout: &Layout, span: Span) -> Stance {
    match is_all(c, span) {
        true => Stance::Stated,
        false => stance::of(lead(c, layout, span.start as usize), trail(c, span.end as usize)),
    }
}

#[inline]
fn without_json_space<'t>(c: &Cursor<'t>, start: usize, mut end: usize) -> &'t str {
    let start = next_token(c.bytes, start).1;
    while end > start && matches!(c.bytes[end - 1], b' ' | b'\t' | b'\r' | b'\n') {
        end -= 1;
    }
    c.text.get(start..end).unwrap_or_default()
}

/// Notes the reasoning, and all else, that stands around the winner.
#[inline]
pub(crate) fn note_surroundings(c: &Cursor<'_>, layout: &Layout, found: &mut Found) {
    let mut note = |kind: RepairKind, start: usize, end: usize| {
        let piece = without_json_space(c, start, end);
        let is_asked_for =
            || c.rules.tag.and_then(|name| Tag::named(piece, 0, name)).is_some_and(|tag| tag.end == piece.len());
        if !piece.is_empty() && !is_asked_for() {
            let is_space = piece.chars().all(|c| c.is_whitespace() || c == '\u{feff}');
            found.notes.add(if is_space { RepairKind::Space } else { kind }, span_in(c.text, piece));
        }
    };
    for (mut at, end) in [(0, found.span.start as usize), (found.span.end as usize, c.text.len())] {
        for (span, _) in layout.hidden().iter().filter(|(_, why)| *why == Hidden::Reasoning) {
            if at <= span.start as usize && span.end as usize <= end {
                note(RepairKind::Surroundings, at, span.start as usize);
                note(RepairKind::Reasoning, span.start as usize, span.end as usize);
                at = span.end as usize;
            }
        }
        note(RepairKind::Surroundings, at, end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Budget;

    #[test]
    fn the_prose_lies_beyond_fences_and_tags() {
        let text = "Like so:\n<out>\n```json\n{}\n```\n</out>\nBye. {\"a\": \"that is wrong\"}";
        let at = text.find("{}").unwrap();
        let (parser, budget) = (crate::Parser::new(), Budget::for_length(text.len()));
        let c = &Cursor::new(text, parser.rules(true), &budget);
        assert_eq!((lead(c, &Layout::default(), at), trail(c, at + 2)), ("Like so:", "Bye. "));
    }
}
