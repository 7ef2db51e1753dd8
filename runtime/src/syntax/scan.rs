//! Passing over the inside of a string and over space, eight bytes at a time.

const ONES: u64 = u64::MAX / 255;

/// The first quote, backslash or control character from `at`, or the end. Eight bytes at a time.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn next_special(bytes: &[u8], mut at: usize, quote: u8) -> usize {
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*chunk);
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
pub(crate) fn next_token(bytes: &[u8], mut at: usize) -> (u8, usize) {
    loop {
        match bytes.get(at) {
            Some(&byte) if byte > b' ' => return (byte, at),
            Some(b'\n') => {
                at += 1;
                if let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
                    at += (u64::from_le_bytes(*chunk) ^ (ONES * 0x20)).trailing_zeros() as usize / 8;
                }
            }
            Some(b' ' | b'\r' | b'\t') => at += 1,
            other => return (other.copied().unwrap_or(0), at),
        }
    }
}
