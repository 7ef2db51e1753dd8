//! The hot loop: valid JSON, and the commonest damage, with no look ahead beyond the next sign.

use super::paths::may_be_path;
use super::reader::{Expect, Holds, Wait};
use super::scan::{IN_NAME, invites_quote, name_end, next_special, next_token};
use super::{Cursor, Flags, Reader, Sort, escapes, words};
use crate::report::RepairKind;

/// Why the hot loop left a token unread.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stop {
    /// The text ends in it.
    NeedsText,
    /// It is not plain, and is left to the reader's steps.
    NeedsStep,
}

impl Stop {
    #[inline]
    fn at_end_if(is_at_end: bool) -> Stop {
        if is_at_end { Stop::NeedsText } else { Stop::NeedsStep }
    }

    /// For the token at `start`, which was read up to `end`. A long one is not read again after each chunk.
    #[inline]
    fn in_token(bytes: &[u8], start: usize, end: usize) -> Stop {
        const LONGEST_REREAD: usize = 128;
        Stop::at_end_if(end >= bytes.len() && end - start < LONGEST_REREAD)
    }
}

/// How a string goes on from a byte that is no quote.
enum Rest {
    /// It closes here, and every escape in it is JSON's and innocent.
    Escaped(usize),
    /// It closes here, but needs a closer look.
    Odd(usize),
    /// It has no closer before this place.
    Open(usize),
}

fn rest_of_string(bytes: &[u8], mut at: usize, quote: u8) -> Rest {
    let mut odd = false;
    loop {
        match (bytes.get(at), bytes.get(at + 1)) {
            (Some(byte), _) if *byte == quote => return if odd { Rest::Odd(at) } else { Rest::Escaped(at) },
            (None, _) | (Some(b'\\'), None) => return Rest::Open(at),
            (Some(b'\\'), Some(b'"' | b'\\' | b'/')) => at += 2,
            (Some(b'\\'), Some(b'n' | b'r' | b't')) => {
                (odd, at) = (odd || escapes::is_surely_latex(&bytes[at + 1..]), at + 2)
            }
            (Some(b'\\'), _) => {
                odd |= escapes::escaped_unit(&bytes[at + 1..]).is_none_or(|unit| (0xd800..0xe000).contains(&unit));
                at += 2;
            }
            (Some(byte), _) => (odd, at) = (odd || *byte < 0x20, at + 1),
        }
        at = next_special(bytes, at, quote);
    }
}

impl Reader {
    /// Whether what a stream's reader waits for has come.
    #[inline]
    pub(super) fn is_worth_a_step(&mut self, c: &Cursor<'_>) -> bool {
        match self.wait {
            Wait::Anything => return true,
            Wait::Length(length) if c.bytes.len() < length => return false,
            Wait::Length(_) => {}
            Wait::Quote { quote, scanned } => {
                if let Rest::Open(scanned) = rest_of_string(c.bytes, next_special(c.bytes, scanned, quote), quote) {
                    self.wait = Wait::Quote { quote, scanned };
                    return false;
                }
            }
        }
        self.wait = Wait::Anything;
        true
    }

    /// Reads tokens while they are plain.
    #[inline]
    pub(super) fn read_plain(&mut self, c: &Cursor<'_>) -> Stop {
        let bytes = c.bytes;
        let mut at = self.at;
        let mut expect = self.expect;
        let mut byte;
        let stop = loop {
            if expect == Expect::Next {
                if self.top.holds == Holds::Root {
                    break Stop::NeedsStep;
                }
                (byte, at) = next_token(bytes, at);
                if byte == b',' && self.top.holds != Holds::Wrapped {
                    self.comma = at;
                    at += 1;
                    expect = if self.top.holds == Holds::Members { Expect::Key } else { Expect::Item };
                } else if byte == self.top.closer && !self.top.doubled {
                    at += 1;
                    self.leave(at);
                    continue;
                } else {
                    break Stop::at_end_if(at == bytes.len());
                }
            }
            (byte, at) = next_token(bytes, at);
            if expect != Expect::Value && byte == self.top.closer && !self.top.doubled {
                if self.comma != 0 {
                    self.tape.note(RepairKind::Comma, self.comma, self.comma + 1);
                }
                at += 1;
                expect = Expect::Next;
                self.leave(at);
                continue;
            }
            if expect == Expect::Key {
                match self.plain_key(bytes, at, byte) {
                    Ok(after_colon) => (byte, at) = next_token(bytes, after_colon),
                    Err(stop) => break stop,
                }
                expect = Expect::Value;
            }
            match byte {
                b'"' | b'\'' => match self.plain_string(c, at, byte) {
                    Ok(end) => at = end,
                    Err(stop) => break stop,
                },
                b'{' | b'[' => {
                    let next = bytes.get(at + 1).copied().unwrap_or(0);
                    let needs_look = if byte == b'{' {
                        next == b'{'
                    } else {
                        next >= b'A' && next != b'{' && next != b'[' && next != b']' || next == b'/'
                    };
                    if needs_look || next == 0 || self.depth() >= c.rules.max_depth {
                        break Stop::at_end_if(at + 1 == bytes.len() && byte == b'[');
                    }
                    self.enter(if byte == b'{' { Holds::Members } else { Holds::Items }, byte + 2, at);
                    at += 1;
                    expect = self.expect;
                    continue;
                }
                _ => match self.plain_word(bytes, at, byte) {
                    Ok(end) => at = end,
                    Err(stop) => break stop,
                },
            }
            expect = Expect::Next;
        };
        self.at = at;
        self.expect = expect;
        stop
    }

    #[inline(always)]
    fn plain_key(&mut self, bytes: &[u8], at: usize, byte: u8) -> Result<usize, Stop> {
        if self.suspect_key {
            return Err(Stop::NeedsStep);
        }
        if byte == b'"' || byte == b'\'' {
            let end = next_special(bytes, at + 1, byte);
            if bytes.get(end..end + 2) != Some(&[byte, b':']) {
                return Err(Stop::in_token(bytes, at, end + 1));
            }
            self.tape.push(Sort::Str, 0, at + 1, end);
            if byte == b'\'' {
                self.tape.note(RepairKind::QuoteStyle, at, end + 1);
            }
            return Ok(end + 2);
        }
        let end = name_end(bytes, at);
        // The first bare key may as well be a piece of the string before it, unless it opens its object.
        if end == at
            || bytes.get(end..end + 2) != Some(b": ")
            || !(self.bare_keys || (self.is_empty() && !self.in_call()))
        {
            return Err(Stop::in_token(bytes, at, end + 1));
        }
        self.tape.push(Sort::Str, 0, at, end);
        self.tape.note(RepairKind::BareKey, at, end);
        self.bare_keys = true;
        Ok(end + 2)
    }

    /// A string that ends at its first quote, on trust: if no member follows the comma, it is read again.
    #[inline(always)]
    fn plain_string(&mut self, c: &Cursor<'_>, at: usize, quote: u8) -> Result<usize, Stop> {
        let bytes = c.bytes;
        let mut end = next_special(bytes, at + 1, quote);
        let mut flags = 0;
        let mut odd = false;
        if bytes.get(end) != Some(&quote) {
            match rest_of_string(bytes, end, quote) {
                Rest::Escaped(closer) => (end, flags, odd) = (closer, Flags::ESCAPES, may_be_path(bytes, at + 1)),
                Rest::Odd(closer) => (end, odd) = (closer, true),
                Rest::Open(scanned) => {
                    self.wait = Wait::Quote { quote, scanned };
                    return Err(Stop::NeedsText);
                }
            }
        }
        if bytes.get(end + 1) != Some(&b',') {
            let (next, place) = next_token(bytes, end + 1);
            if next != self.top.closer || next == 0 || invites_quote(bytes[end - 1]) {
                return Err(Stop::in_token(bytes, at, place));
            }
        }
        self.trusted = (self.tape.nodes.len() + 1, self.tape.notes.mark());
        if quote == b'\'' {
            self.tape.note(RepairKind::QuoteStyle, at, end + 1);
        }
        if odd {
            self.push_content(c, crate::report::Span::new(at + 1, end), 0);
        } else {
            self.tape.push(Sort::Str, flags, at + 1, end);
        }
        Ok(end + 1)
    }

    #[inline(always)]
    fn plain_word(&mut self, bytes: &[u8], at: usize, byte: u8) -> Result<usize, Stop> {
        let literal = |word: &[u8], sort: Sort| bytes[at..].starts_with(word).then_some((at + word.len(), sort));
        let found = match byte {
            b't' => literal(b"true", Sort::True),
            b'f' => literal(b"false", Sort::False),
            b'n' => literal(b"null", Sort::Null),
            _ => words::json_number(bytes, at),
        };
        let unfinished =
            || bytes.len() - at < 32 && bytes[at..].iter().all(|byte| IN_NAME[*byte as usize] || *byte == b'.');
        let Some((end, sort)) = found else { return Err(Stop::at_end_if(unfinished())) };
        match (bytes.get(end), bytes.get(end + 1)) {
            // In an object, `1,234` is one number.
            (Some(b','), next) if self.top.holds == Holds::Members && next.is_none_or(u8::is_ascii_digit) => {
                return Err(Stop::at_end_if(next.is_none()));
            }
            (Some(b',' | b'\n' | b'}' | b']'), _) | (Some(b'\r'), Some(b'\n')) | (Some(b' '), Some(b'}' | b']')) => {}
            _ => return Err(Stop::at_end_if(unfinished())),
        }
        self.tape.push(sort, 0, at, end);
        Ok(end)
    }
}
