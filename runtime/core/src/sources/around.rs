//! The text around a candidate: what it says of it, and the repairs that it takes to leave it out.

use super::found::Found;
use crate::RepairKind;
use crate::language::stance::{self, Stance};
use crate::locate::{Hidden, Layout, Locator};
use crate::markup::{THOUGHT_LINE, Tag, token_end, without_closing_fence, without_opening_fence};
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
        false => match stance::of(lead(c, layout, span.start as usize), trail(c, span.end as usize)) {
            Stance::Stated if is_embedded_in_line(c, layout, span) => Stance::Shown,
            stance => stance,
        },
    }
}

/// The model's own words before `start` on its line.
#[inline]
fn line_before<'t>(c: &Cursor<'t>, layout: &Layout, start: usize) -> &'t str {
    if start == 0 || c.bytes[start - 1] == b'\n' {
        return "";
    }
    let before = tail(&c.text[layout.prose_start_before(start)..start], LONGEST_CONTEXT);
    before.rsplit('\n').next().unwrap_or(before)
}

/// Whether its line makes the value at `span` a part of a sentence, or of a ReAct thought.
#[inline]
fn is_embedded_in_line(c: &Cursor<'_>, layout: &Layout, span: Span) -> bool {
    let before = line_before(c, layout, span.start as usize);
    if before.is_empty() || before.ends_with(": ") || before.contains("```") {
        return false;
    }
    let after = head(&c.text[span.end as usize..], LONGEST_CONTEXT).split(['\n', '<']).next().unwrap_or_default();
    before.starts_with(THOUGHT_LINE) || stance::is_inside_sentence(before, after)
}

/// The text after the call that ends at `end`, past the tags and tokens that close its envelope.
pub(crate) fn after_envelope<'t>(c: &Cursor<'t>, mut end: usize) -> &'t str {
    const MOST_CLOSERS: usize = 8;
    for _ in 0..MOST_CLOSERS {
        let next = c.skip(end, |byte| byte.is_ascii_whitespace());
        let closer = Tag::at(c.text, next).filter(|tag| tag.closes).map(|tag| tag.end);
        let Some(after) = closer.or_else(|| token_end(c.text, next)) else { break };
        end = after;
    }
    &c.text[end..]
}

/// As [`stance`], for a call. It is only shown if it is brought in as an example or by a question, is quoted, or stands
/// in backticks or a fence with prose after it.
pub(crate) fn stance_on_call(c: &Cursor<'_>, locator: &Locator, span: Span) -> Stance {
    let layout = &locator.layout;
    let start = layout.tokens_start(c.text, span.start as usize);
    let whole = Span { start: start as u32, ..span };
    let has_prose = |text: &str| {
        let line = head(text, LONGEST_CONTEXT).trim_start_matches(['`', '\r', '\n']).lines().next().unwrap_or_default();
        let words = line.split(['<', '{', '[', '(', '`']).next().unwrap_or_default();
        words.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count() > 1 || !words.is_ascii()
    };
    let is_in_backticks = || {
        let before = line_before(c, layout, start);
        let after = after_envelope(c, span.end as usize).strip_prefix('`');
        before.ends_with('`') && !before.ends_with("``") && after.is_some_and(has_prose)
    };
    let is_in_fence = || {
        // The fence that some families put around the arguments opens inside the envelope.
        locator.fence_opener().is_some_and(|opener| opener < start)
            && c.find(span.end as usize, "\n```").is_some_and(|closer| has_prose(&c.text[closer + 1..]))
    };
    let is_thought =
        || line_before(c, layout, start).starts_with(THOUGHT_LINE) && !lead(c, layout, start).ends_with(':');
    let by_words = match start < span.start as usize {
        true => stance::of(lead(c, layout, start), trail(c, span.end as usize)),
        false => stance(c, layout, whole),
    };
    // `> <tool_call>…` repeats what another wrote, and `Shall I run this?` waits for an answer.
    let is_quoted_or_offered = || {
        line_before(c, layout, start).trim_start().starts_with("> ")
            || lead(c, layout, start).trim_end().ends_with(['?', '？'])
    };
    let is_set_off = || is_in_backticks() || is_in_fence() || is_thought() || is_quoted_or_offered();
    let is_shown = || stance::gives_example(lead(c, layout, start)) || is_set_off();
    if matches!(by_words, Stance::Stated | Stance::Example) && is_shown() { Stance::Shown } else { by_words }
}

/// Whether nothing but space shares a line with `span`.
pub(crate) fn has_own_lines(text: &str, span: Span) -> bool {
    let before = text[..span.start as usize].trim_end_matches([' ', '\t']);
    let after = text[span.end as usize..].trim_start_matches([' ', '\t', '\r']);
    (before.is_empty() || before.ends_with('\n')) && (after.is_empty() || after.starts_with('\n'))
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
