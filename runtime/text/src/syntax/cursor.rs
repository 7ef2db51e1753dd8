//! Looking ahead in the text. Nothing here changes the reader; it only records whether it met the end.

use std::cell::Cell;

use crate::language::{self, Sense};
use crate::markup::{self, QUOTE_TOKENS, Tag};
use crate::report::{Budget, RepairKind};

/// What the caller said that bears on syntax.
#[derive(Clone, Copy, Debug)]
pub struct Rules<'a> {
    /// The name of the caller's tag pair.
    pub tag: Option<&'a str>,
    pub max_depth: usize,
    /// The model stopped by itself.
    pub finished: bool,
    /// There is no type, and the likeliest reading is wanted.
    pub best_effort: bool,
}

pub struct Cursor<'a> {
    pub text: &'a str,
    pub bytes: &'a [u8],
    pub rules: Rules<'a>,
    pub budget: &'a Budget,
    /// More text may follow.
    pub more: bool,
    /// A look has met the end of the text, since [`Cursor::watching`] began to watch.
    met_end: Cell<bool>,
    /// No block comment that starts here or later is closed.
    unclosed_from: Cell<usize>,
}

/// A way to quote a string.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QuoteMarks {
    /// The bytes that open the string.
    pub opening: usize,
    pub closers: &'static [&'static str],
    pub prefixed: bool,
}

impl QuoteMarks {
    /// Whether the closer is so long that it never stands in a string by chance.
    pub fn is_long(self) -> bool {
        self.closers.len() == 1 && self.closers[0].len() > 1 && self.closers[0].is_ascii()
    }
}

const QUOTES: &[(&str, &[&str])] = &[
    ("\"\"\"", &["\"\"\""]),
    ("\"", &["\""]),
    ("'''", &["'''"]),
    ("'", &["'"]),
    ("```", &["```"]),
    ("`", &["`"]),
    (QUOTE_TOKENS[0], &[QUOTE_TOKENS[0]]),
    (QUOTE_TOKENS[1], &[QUOTE_TOKENS[1]]),
    ("#\"", &["\"#"]),
    ("\\\"", &["\\\"", "\""]),
    ("“", &["”", "\"", "“"]),
    ("”", &["”", "\"", "“"]),
    ("„", &["“", "\"", "”"]),
    ("‘", &["’", "'", "‘"]),
    ("’", &["’", "'", "‘"]),
    ("＂", &["＂", "\""]),
    ("「", &["」"]),
];

const _: () = assert!(QUOTE_TOKENS.len() == 2, "each needs a row in `QUOTES`");

/// Punctuation that stands for JSON's own.
const FULL_WIDTH: &[(char, u8)] = &[
    ('，', b','),
    ('、', b','),
    ('：', b':'),
    ('；', b';'),
    ('｛', b'{'),
    ('｝', b'}'),
    ('［', b'['),
    ('］', b']'),
    ('【', b'['),
    ('】', b']'),
];

/// The space and comments before a token.
#[derive(Clone, Copy, Default)]
pub struct Gap {
    pub end: usize,
    pub lines: usize,
    /// A comment in it holds a quote that nothing closes.
    pub doubtful: bool,
}

/// A key and its colon.
#[derive(Clone, Copy)]
pub struct Key {
    pub quoted: bool,
    pub after_colon: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(text: &'a str, rules: Rules<'a>, budget: &'a Budget) -> Cursor<'a> {
        Cursor {
            text,
            bytes: text.as_bytes(),
            rules,
            budget,
            more: false,
            met_end: Cell::new(false),
            unclosed_from: Cell::new(usize::MAX),
        }
    }

    /// A cursor over a text that may go on.
    #[inline]
    pub fn growing(text: &'a str, rules: Rules<'a>, budget: &'a Budget) -> Cursor<'a> {
        Cursor { more: true, ..Cursor::new(text, rules, budget) }
    }

    /// What `look` gives, and whether it met the end of the text on the way, so that more text could change it.
    #[inline]
    pub(crate) fn watching<R>(&self, look: impl FnOnce() -> R) -> (R, bool) {
        self.forget_end();
        (look(), self.met_end.get())
    }

    /// Whether what was decided since the watch began may change with the text that is still to come.
    #[inline]
    pub(crate) fn is_unsettled(&self) -> bool {
        self.more && self.met_end.get()
    }

    /// Says that what is being decided rests on there being no more text.
    #[inline]
    pub(crate) fn runs_to_end(&self) {
        self.met_end.set(true);
    }

    /// Says that it does not, whatever was looked at.
    #[inline]
    pub(crate) fn forget_end(&self) {
        self.met_end.set(false);
    }

    /// Says that what is being decided rests on the text up to `at`, which may not have come yet.
    #[inline]
    pub(crate) fn rests_on(&self, at: usize) {
        if at >= self.bytes.len() {
            self.runs_to_end();
        }
    }

    #[inline]
    pub fn is_end(&self, at: usize) -> bool {
        self.rests_on(at);
        at >= self.bytes.len()
    }

    /// The byte at `at`, or 0 past the end.
    #[inline]
    pub fn byte(&self, at: usize) -> u8 {
        if self.is_end(at) { 0 } else { self.bytes[at] }
    }

    pub fn char(&self, at: usize) -> char {
        if self.is_end(at) { '\0' } else { self.text.get(at..).and_then(|rest| rest.chars().next()).unwrap_or('\0') }
    }

    #[inline]
    pub fn starts(&self, at: usize, word: &str) -> bool {
        word.bytes().enumerate().all(|(offset, byte)| self.byte(at + offset) == byte)
    }

    pub fn find(&self, from: usize, word: &str) -> Option<usize> {
        let rest = &self.bytes[from..];
        let word = word.as_bytes();
        // Setting up a substring search costs more than looking at the first few bytes, where most words are found.
        let near = memchr::memchr_iter(word[0], &rest[..rest.len().min(64)]).find(|at| rest[*at..].starts_with(word));
        let found = near.or_else(|| memchr::memmem::find(rest, word));
        self.budget.spend(found.unwrap_or(self.bytes.len() - from) / 4);
        if found.is_none() {
            self.runs_to_end();
        }
        found.map(|offset| from + offset)
    }

    pub(crate) fn line_end(&self, from: usize) -> usize {
        let end = memchr::memchr2(b'\n', b'\r', &self.bytes[from..]).map_or(self.bytes.len(), |offset| from + offset);
        self.budget.spend((end - from) / 4);
        self.rests_on(end);
        end
    }

    pub fn skip(&self, mut at: usize, test: impl Fn(u8) -> bool) -> usize {
        while !self.is_end(at) && test(self.bytes[at]) {
            at += 1;
        }
        at
    }

    pub(crate) fn skip_spaces(&self, at: usize) -> usize {
        self.skip(at, |byte| byte == b' ' || byte == b'\t')
    }

    /// The end of the name of a tool or an argument at `at`. Its underscores may be escaped, as in Markdown.
    pub fn name_end(&self, mut at: usize) -> usize {
        loop {
            at = self.skip(at, |byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
            if !self.starts(at, "\\_") {
                return at;
            }
            at += 2;
        }
    }

    /// The end of the terminal's colour code at `at`.
    pub(crate) fn colour_code_end(&self, at: usize) -> Option<usize> {
        markup::colour_code_end(self.bytes, at).filter(|end| !self.is_end(end - 1))
    }

    /// The punctuation at `at` as JSON would spell it, and where it ends.
    #[inline]
    pub fn sign(&self, at: usize) -> (u8, usize) {
        match self.byte(at) {
            0xe3 | 0xef => {
                FULL_WIDTH.iter().find(|row| row.0 == self.char(at)).map_or((0xff, at + 1), |row| (row.1, at + 3))
            }
            byte => (byte, at + 1),
        }
    }

    #[inline]
    pub fn quote(&self, at: usize) -> Option<QuoteMarks> {
        match self.byte(at) {
            b'r' | b'R' | b'u' | b'b' | b'f' if !self.is_prefix(at) => None,
            b'r' | b'R' | b'u' | b'b' | b'f' | b'"' | b'\'' | b'`' | b'<' | b'\\' | 0xe2 | 0xe3 | 0xef => {
                self.listed_quote(at)
            }
            _ => None,
        }
    }

    /// Whether the letter at `at` is that of `r"…"`, and not a word of one letter before a closing quote.
    fn is_prefix(&self, at: usize) -> bool {
        b"\"'#".contains(&self.byte(at + 1))
            && !b",]}".contains(&self.byte(at + 2))
            && !matches!(self.bytes[..at], [.., b'"' | b'\''])
    }

    fn listed_quote(&self, at: usize) -> Option<QuoteMarks> {
        let prefix = usize::from(self.bytes[at].is_ascii_alphabetic());
        let prefixed = prefix == 1 && self.bytes[at] | 0x20 == b'r';
        let (opening, closers) =
            QUOTES.iter().find(|row| self.starts(at + prefix, row.0) && (prefixed || row.0 != "#\""))?;
        Some(QuoteMarks { opening: prefix + opening.len(), closers, prefixed })
    }

    /// The next closer of `quote` that no backslash escapes, before `limit`: its start and end.
    pub fn closer(&self, quote: QuoteMarks, mut at: usize, limit: usize) -> Option<(usize, usize)> {
        let from = at;
        let found = loop {
            if at >= limit || self.is_end(at) {
                break None;
            }
            let byte = self.bytes[at];
            if let Some(closer) =
                quote.closers.iter().find(|closer| closer.as_bytes()[0] == byte && self.starts(at, closer))
            {
                break Some((at, at + closer.len()));
            }
            at += if byte == b'\\' { 2 } else { 1 };
        };
        self.budget.spend(at - from);
        found
    }

    /// Where the comment at `at` ends. A block comment that is never closed ends with its line.
    pub fn comment(&self, at: usize) -> Option<usize> {
        match self.byte(at) {
            b'/' if self.byte(at + 1) == b'/' => Some(self.line_end(at)),
            b'/' if self.byte(at + 1) == b'*' => {
                let closer = if at < self.unclosed_from.get() { self.find(at + 2, "*/") } else { None };
                if closer.is_none() {
                    self.runs_to_end();
                    self.unclosed_from.update(|from| from.min(at));
                }
                Some(closer.map_or_else(|| self.line_end(at), |end| end + 2))
            }
            b'#' => Some(self.line_end(at)),
            // The slashes lean the wrong way.
            b'\\' if self.starts(at, "\\\\ ") => Some(self.line_end(at)),
            b'<' if self.starts(at, "<!--") => self.find(at, "-->").map(|end| end + 3),
            _ => None,
        }
    }

    /// One piece of a gap that JSON does not allow: what it is, and where it ends.
    pub(crate) fn odd_gap(&self, at: usize) -> Option<(RepairKind, usize)> {
        let c = self.char(at);
        if c == '\\' && matches!(self.byte(at + 1), b'n' | b'r' | b't' | b'\n' | b'\r') {
            return Some((RepairKind::Escaped, at + 2));
        }
        if let Some(end) = self.colour_code_end(at) {
            return Some((RepairKind::Space, end));
        }
        if (c.is_whitespace() || c.is_control() || matches!(c, '\u{feff}' | '\u{200b}'..='\u{200f}' | '\u{2060}'))
            && !self.is_end(at)
        {
            return Some((RepairKind::Space, at + c.len_utf8()));
        }
        // A reply may be quoted, as in Markdown.
        if c == '>' && self.bytes[..at].ends_with(b"\n") {
            return Some((RepairKind::Space, at + 1));
        }
        self.comment(at).map(|end| (RepairKind::Comment, end))
    }

    pub fn gap(&self, from: usize) -> Gap {
        let mut gap = Gap { end: from, ..Gap::default() };
        loop {
            match self.byte(gap.end) {
                b'\r' if self.byte(gap.end + 1) == b'\n' => gap.end += 1,
                b' ' | b'\t' => gap.end += 1,
                b'\n' | b'\r' => (gap.end, gap.lines) = (gap.end + 1, gap.lines + 1),
                _ => {
                    let Some((kind, end)) = self.odd_gap(gap.end).filter(|_| !self.budget.is_spent()) else { break };
                    let quotes = self.bytes[gap.end..end].iter().filter(|byte| **byte == b'"').count();
                    gap.doubtful |= kind == RepairKind::Comment && quotes % 2 == 1;
                    gap.end = end;
                }
            }
        }
        self.budget.spend(gap.end - from);
        gap
    }

    /// Whether a closing fence, a closing tag or an end-of-turn token stands at `at`.
    pub(crate) fn is_boundary(&self, at: usize) -> bool {
        let is_tag = |name: &str| {
            self.rests_on(at + name.len() + 2);
            Tag::named(self.text, at, name).is_some()
        };
        match self.byte(at) {
            b'`' | b'~' => {
                let end = self.skip(at, |byte| byte == self.bytes[at]);
                end >= at + 3 && !self.byte(end).is_ascii_alphanumeric()
            }
            b'<' if self.byte(at + 1) == b'/' || self.starts(at, "<｜") => true,
            b'<' if self.byte(at + 1) == b'|' => !QUOTE_TOKENS.iter().any(|quote| self.starts(at, quote)),
            b'<' if markup::TOKENS
                .iter()
                .chain(markup::TURN_ENDS)
                .any(|token| token.len() > 4 && self.starts(at, token)) =>
            {
                true
            }
            b'[' if self.byte(at + 1) == b'/' && self.byte(at + 2).is_ascii_uppercase() => {
                self.byte(self.skip(at + 2, |byte| byte.is_ascii_uppercase() || byte == b'_')) == b']'
            }
            b'<' | b'['
                if self.byte(at + 1).is_ascii_alphabetic()
                    || self.byte(at + 1) >= 0x80
                    || b"/\\".contains(&self.byte(at + 1)) =>
            {
                self.rules.tag.is_some_and(is_tag)
            }
            _ => false,
        }
    }

    /// The end of the colon at `at`, or of a sign that stands for one.
    pub fn colon(&self, at: usize) -> Option<usize> {
        match self.sign(at) {
            (b':', end) => Some(end),
            (b'=', end) if self.byte(end) != b'=' => Some(end + usize::from(self.byte(end) == b'>')),
            _ => None,
        }
    }

    /// The end of the run of up to five words at `at` that could be a bare key.
    pub(crate) fn bare_key_end(&self, from: usize) -> usize {
        let mut at = from;
        let mut end = from;
        let mut words = 1;
        while at < from + 96 && words <= 5 {
            let c = self.char(at);
            at += c.len_utf8();
            match c {
                ' ' if end > from => words += 1,
                _ if c.is_alphanumeric() || "_$-.@?/*".contains(c) => end = at,
                '\\' if self.byte(at) == b'_' => {}
                _ => break,
            }
        }
        end
    }

    /// The key that stands at `at`, if a colon follows it. `=` counts only in a call's arguments.
    pub fn key(&self, at: usize, in_call: bool) -> Option<Key> {
        // Its quotes may be doubled, or stand in parentheses.
        let is_doubled = self.starts(at, "\"\"") && self.char(at + 2).is_alphabetic();
        let is_bracketed = self.starts(at, "(\"");
        let at = at + usize::from(is_doubled || is_bracketed);
        let quote = self.quote(at);
        let end = match quote {
            Some(quote) => {
                self.closer(quote, at + quote.opening, usize::MAX)
                    .filter(|(start, _)| !self.bytes[at..*start].contains(&b'\n'))?
                    .1
            }
            None => Some(self.bare_key_end(at)).filter(|end| *end > at)?,
        };
        if is_bracketed && self.byte(end) != b')' {
            return None;
        }
        let end = end + usize::from(is_bracketed || (is_doubled && self.starts(end, "\":")));
        let colon =
            if quote.is_some() { self.skip(end, |byte| byte.is_ascii_whitespace()) } else { self.skip_spaces(end) };
        self.budget.spend(colon - at);
        let after_colon = self.colon(colon).filter(|_| in_call || self.byte(colon) != b'=' || quote.is_some())?;
        let is_url_or_time = self.starts(after_colon, "//")
            || (self.bytes[end - 1].is_ascii_digit()
                && self.byte(after_colon).is_ascii_digit()
                && self.bytes[at].is_ascii_digit());
        (quote.is_some() || !is_url_or_time).then_some(Key { quoted: quote.is_some(), after_colon })
    }

    /// Whether a value that is no key follows the comma or semicolon at `at`, which then stands for a colon or beside one.
    /// After a comma a string is sooner another key.
    pub(crate) fn precedes_value(&self, at: usize) -> bool {
        let value = self.skip_spaces(at + 1);
        b",;".contains(&self.byte(at))
            && self.starts_value(value)
            && !b"{[".contains(&self.byte(value))
            && (self.byte(at) == b';' || self.quote(value).is_none())
            && self.key(value, false).is_none()
    }

    /// Whether the text ends in the quoted key at `at`, or right after it.
    pub(crate) fn is_cut_key(&self, at: usize) -> bool {
        let Some(quote) = self.quote(at).filter(|_| self.bytes.len() < at + 64) else { return false };
        let key = self.text[at + quote.opening..].trim_end();
        let key = quote.closers.iter().find_map(|closer| key.strip_suffix(closer)).unwrap_or(key);
        let is_key = key.chars().all(|c| c.is_alphanumeric() || "_- ".contains(c));
        if is_key {
            self.runs_to_end();
        }
        is_key
    }

    /// The end of the `...` or `…` at `at`.
    pub fn dots(&self, at: usize) -> Option<usize> {
        let dots = ["...", "…", ". . ."].into_iter().find(|dots| self.starts(at, dots))?;
        Some(self.skip(at + dots.len(), |byte| byte == b'.'))
    }

    /// Where the item starts that the `and`, bullet or number at `at` stands before.
    pub(crate) fn item_marker(&self, at: usize) -> Option<usize> {
        let digits = self.skip(at, |byte| byte.is_ascii_digit());
        let word = self.skip(at, |byte| byte.is_ascii_lowercase());
        if word > at && self.byte(word) == b' ' && language::is(&self.text[at..word], Sense::Joint) {
            return Some(word + 1).filter(|item| self.starts_value(*item));
        }
        let signs: &[u8] = if digits > at { b".)" } else { b"-*" };
        Some(digits + 2).filter(|item| {
            signs.contains(&self.byte(digits)) && self.byte(digits + 1) == b' ' && b"\"'{".contains(&self.byte(*item))
        })
    }

    /// Whether something that is plainly a JSON value starts at `at`.
    pub(crate) fn starts_value(&self, at: usize) -> bool {
        let word = self.skip(at, |byte| byte.is_ascii_alphabetic());
        matches!(self.sign(at).0, b'{' | b'[' | b'-' | b'0'..=b'9')
            || self.quote(at).is_some()
            || super::words::literal(&self.text[at..word]).is_some()
    }

    /// Whether a quoted key, a colon and a value stand at `at`.
    pub(crate) fn starts_member(&self, at: usize) -> bool {
        self.key(at, false).is_some_and(|key| key.quoted && self.starts_value(self.gap(key.after_colon).end))
    }
}
