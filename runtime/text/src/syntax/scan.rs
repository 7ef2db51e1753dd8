//! Passing over a string, space, a name or a comment: what the hot loops of the reader and of the short way share.

const ONES: u64 = u64::MAX / 255;

#[inline(always)]
fn eight(bytes: &[u8], at: usize) -> Option<u64> {
    bytes.get(at..at.wrapping_add(8))?.first_chunk().copied().map(u64::from_le_bytes)
}

/// The first quote, backslash or control character from `at`, or the end. Eight bytes at a time.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn next_special(bytes: &[u8], mut at: usize, quote: u8) -> usize {
    while let Some(word) = eight(bytes, at) {
        let equal = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
        let hits = (equal(quote) | equal(b'\\') | word.wrapping_sub(ONES * 0x20)) & !word & (ONES * 0x80);
        if hits != 0 {
            return at + hits.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    while bytes.get(at).is_some_and(|byte| *byte != quote && *byte != b'\\' && *byte >= 0x20) {
        at += 1;
    }
    at
}

/// The next byte that is no JSON space, and its place. The byte is 0 at the end.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn next_token(bytes: &[u8], mut at: usize) -> (u8, usize) {
    // A test of bits, where a `match` would become a jump through a table.
    const SPACE: u64 = 1 << b' ' | 1 << b'\n' | 1 << b'\r' | 1 << b'\t';
    loop {
        let Some(&byte) = bytes.get(at) else { return (0, at) };
        if byte > b' ' || SPACE >> byte & 1 == 0 {
            return (byte, at);
        }
        at += 1;
        if byte == b'\n' {
            at += eight(bytes, at).map_or(0, |word| (word ^ (ONES * 0x20)).trailing_zeros() as usize / 8);
        }
    }
}

/// Whether a quote after this byte looks more like an opening one than a closing one.
#[inline(always)]
pub fn invites_quote(byte: u8) -> bool {
    matches!(byte, b' ' | b'(' | b'[' | b'{' | b'=')
}

pub(super) const IN_NAME: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// The end of the letters, digits and underscores at `at`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn name_end(bytes: &[u8], mut at: usize) -> usize {
    while bytes.get(at).is_some_and(|byte| IN_NAME[*byte as usize]) {
        at += 1;
    }
    at
}

/// The end of the `//` or `/* */` comment at `at`, if it starts with a word, as an ellipsis does not, and has no quote.
pub fn plain_comment_end(text: &str, at: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let start = at + 2;
    let rest = bytes
        .get(start..)
        .filter(|rest| matches!(rest, [b' ', first, ..] | [first, ..] if first.is_ascii_alphanumeric()))?;
    match bytes[at + 1] {
        b'/' => rest
            .iter()
            .position(|byte| matches!(byte, b'\n' | b'\r' | b'"'))
            .filter(|end| rest[*end] != b'"')
            .map(|end| start + end),
        b'*' => rest
            .iter()
            .position(|byte| matches!(byte, b'*' | b'"'))
            .filter(|end| rest[*end..].starts_with(b"*/"))
            .map(|end| start + end + 2),
        _ => None,
    }
}
