//! Where a value ends that the reader cannot follow.

use crate::syntax::Cursor;

/// Where a value that could not be read ends: at its balancing closer, or at a line that plainly starts afresh.
/// `None` if it runs to the end of the text.
pub fn end_of_broken(c: &Cursor<'_>, mut at: usize, mut depth: usize) -> Option<usize> {
    let mut in_string = false;
    while depth > 0 && !c.is_end(at) {
        let starts_line = at > 0 && c.bytes[at - 1] == b'\n';
        let after_blank = starts_line && c.bytes[..at - 1].ends_with(b"\n");
        match c.bytes[at] {
            b'{' | b'A'..=b'Z' if after_blank => break,
            b'`' | b'<' | b'[' if starts_line && (c.is_boundary(at) || c.starts(at, "```")) => break,
            b'\\' if c.byte(at + 1).is_ascii() => at += 1,
            b'"' => in_string = !in_string,
            b'\n' => in_string = false,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    (depth == 0 || at < c.bytes.len()).then_some(at.min(c.bytes.len()))
}

/// Where JSON that was escaped once more ends: after its balancing closer, or at the end of the text.
pub(super) fn end_of_escaped(c: &Cursor<'_>, start: usize) -> usize {
    let mut depth = 0usize;
    let mut in_string = false;
    let mut backslashes = 0;
    for (at, byte) in c.bytes.iter().enumerate().skip(start) {
        match byte {
            // `\"` is a string's own quote, and `\\\"` one inside it.
            b'"' if backslashes % 4 == 1 => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string && depth <= 1 => return at + 1,
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
        backslashes = if *byte == b'\\' { backslashes + 1 } else { 0 };
    }
    c.bytes.len()
}
