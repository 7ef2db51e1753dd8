//! Slices of a text.

use crate::report::Span;

/// The end of `text`, in at most `length` bytes. Looking back only so far keeps the work linear.
#[inline]
pub fn tail(text: &str, length: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(length))..]
}

/// The last line of `text`, in at most `length` bytes.
#[inline]
pub fn last_line(text: &str, length: usize) -> &str {
    tail(text, length).rsplit('\n').next().unwrap_or_default()
}

/// Where `part`, which is a slice of `text`, starts in it.
#[inline]
pub fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// The span of `part`, which is a slice of `text`.
#[inline]
pub fn span_in(text: &str, part: &str) -> Span {
    Span::new(offset_in(text, part), offset_in(text, part) + part.len())
}

/// The start of `text`, in at most `length` bytes.
#[inline]
pub fn head(text: &str, length: usize) -> &str {
    &text[..text.floor_char_boundary(length)]
}

/// `span` of `text` without the space, or a byte-order mark, at its ends.
pub fn trimmed(text: &str, span: Span) -> Span {
    span_in(text, text[span.range()].trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').trim_end())
}
