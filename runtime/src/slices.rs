//! Slices of a text.

/// The end of `text`, in at most `length` bytes. Looking back only so far keeps the work linear.
#[inline]
pub(crate) fn tail(text: &str, length: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(length))..]
}

/// Where `part`, which is a slice of `text`, starts in it.
#[inline]
pub(crate) fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}
