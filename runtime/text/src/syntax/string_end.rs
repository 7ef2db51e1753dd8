//! Weighs each quote inside a string as its end.
//!
//! A quote counts by what follows it, and by whether it closes a quotation inside the string. One that might have been
//! the end is kept as a fallback, and taken once the scan has plainly run into the next member.

use super::cursor::{Cursor, QuoteMarks};
use super::reader::Holds;
use super::scan::invites_quote;
use crate::report::Span;

/// Scripts from here on put no space before a quotation.
const UNSPACED: char = '\u{2e80}';
/// How far ahead the backtick may stand that closes some code.
const LONGEST_CODE: usize = 200;

/// How well the text after a quote goes on the value around the string.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Follow {
    No,
    Weak,
    Strong,
    /// Nothing follows.
    End,
}

#[derive(Clone, Copy)]
pub(super) struct StringEnd {
    pub content: Span,
    /// Where reading goes on.
    pub next: usize,
    pub inner: bool,
    pub unbalanced: bool,
    /// Another reading is as likely.
    pub guess: bool,
    /// The key after it may be a piece of the string.
    pub suspect: bool,
}

impl StringEnd {
    pub fn at(start: usize, end: usize, next: usize) -> StringEnd {
        StringEnd {
            content: Span::new(start, end),
            next,
            inner: false,
            unbalanced: false,
            guess: false,
            suspect: false,
        }
    }
}

/// The brackets inside the string so far.
#[derive(Default)]
pub(super) struct Brackets {
    scanned: usize,
    depth: usize,
    /// An odd number of backticks has been passed.
    is_in_code: bool,
    /// The last run of closers that nothing in the string opened.
    unopened: Option<usize>,
    in_run: bool,
}

impl Brackets {
    pub fn from(start: usize) -> Brackets {
        Brackets { scanned: start, ..Brackets::default() }
    }

    /// Where the run of closers starts that the string so far ends in, if nothing in it opened them.
    pub fn closers(&self) -> Option<usize> {
        self.unopened.filter(|_| self.in_run)
    }

    pub fn is_balanced(&self) -> bool {
        self.depth == 0
    }

    pub fn scan(&mut self, bytes: &[u8], to: usize) {
        for (at, byte) in bytes.iter().enumerate().take(to).skip(self.scanned) {
            match byte {
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' if self.depth > 0 => self.depth -= 1,
                b'}' | b']' if !self.in_run => (self.unopened, self.in_run) = (Some(at), true),
                b'}' | b']' | b',' | b' ' | b'\t' | b'\r' | b'\n' => {}
                _ => (self.in_run, self.is_in_code) = (false, self.is_in_code != (*byte == b'`')),
            }
        }
        self.scanned = to;
    }
}

/// Whether a quote after `text` may be an inch mark: `27` and `3x4` are lengths, and `b2` is none.
fn ends_in_length(text: &str) -> bool {
    let word = text.chars().rev().take(16).take_while(|c| c.is_alphanumeric() && *c < UNSPACED);
    text.ends_with(char::is_numeric) && word.last().is_some_and(char::is_numeric)
}

pub(super) const OTHER_QUOTES: [char; 6] = ['"', '\'', '”', '’', '“', '`'];

/// The ending of a string whose closer is missing, or is another sort of quote, before `end`.
pub(super) fn without_closer(c: &Cursor<'_>, start: usize, end: usize) -> StringEnd {
    let content = c.text[start..end].trim_end();
    let content = content.strip_suffix(',').unwrap_or(content);
    let next = start + content.len();
    let is_paired = |rest: &str| rest.contains(if content.ends_with('”') { "“" } else { &content[rest.len()..] });
    let content =
        content.strip_suffix(OTHER_QUOTES).filter(|rest| !is_paired(rest) || rest.contains("'s ")).unwrap_or(content);
    StringEnd { unbalanced: true, suspect: true, ..StringEnd::at(start, start + content.len(), next) }
}

pub(super) enum QuoteRole {
    Ends(StringEnd),
    /// The text ends inside a quotation.
    Cut,
    GoesOn,
}

/// One quote, and what stands around it.
#[derive(Clone, Copy)]
struct Sighting {
    at: usize,
    after: usize,
    previous: Option<char>,
    next: char,
    follow: Follow,
    /// `27"`
    is_inch: bool,
    /// A space or an opening bracket stands before it, as before an opening quote.
    is_invited: bool,
    /// The ending that it would be.
    here: StringEnd,
}

/// The quotes of one string so far.
pub(super) struct QuoteScan<'a> {
    c: &'a Cursor<'a>,
    /// How well the text from a place follows the string, given whether that would end at its first quote.
    follow: &'a dyn Fn(usize, bool) -> Follow,
    start: usize,
    holds: Holds,
    is_single: bool,
    brackets: Brackets,
    count: usize,
    fallback: Option<(StringEnd, Follow)>,
    /// In a list: the ending before the first quote, which may open the next item.
    before_item: Option<StringEnd>,
    /// A quotation inside the string is open.
    is_open: bool,
    /// `"a" + name + "b"`
    is_spliced: bool,
    /// The last quote stood between two letters, as in `O"Neill` and in Hebrew abbreviations.
    was_within_word: bool,
}

impl<'a> QuoteScan<'a> {
    pub fn new(
        c: &'a Cursor<'a>,
        quote: QuoteMarks,
        start: usize,
        holds: Holds,
        follow: &'a dyn Fn(usize, bool) -> Follow,
    ) -> QuoteScan<'a> {
        QuoteScan {
            c,
            follow,
            start,
            holds,
            is_single: quote.closers.contains(&"'"),
            brackets: Brackets::from(start),
            count: 0,
            fallback: None,
            before_item: None,
            is_open: false,
            is_spliced: false,
            was_within_word: false,
        }
    }

    pub fn fallback(&self) -> Option<StringEnd> {
        self.fallback.map(|(ending, _)| ending)
    }

    pub fn is_in_quotation(&self) -> bool {
        self.is_open
    }

    /// Weighs the quote from `at` to `after`.
    pub fn weigh(&mut self, at: usize, after: usize) -> QuoteRole {
        let before = &self.c.text[self.start..at];
        let next = self.c.char(after);
        let previous = before.chars().next_back();
        let is_apostrophe = self.is_single && previous.is_some_and(char::is_alphanumeric) && next.is_alphabetic();
        if is_apostrophe {
            self.count += 2;
            return QuoteRole::GoesOn;
        }
        let quote = Sighting {
            at,
            after,
            previous,
            next,
            follow: (self.follow)(after, self.count == 0),
            is_inch: !self.is_open && ends_in_length(before),
            is_invited: previous
                .is_none_or(|sign| sign.is_whitespace() || (sign.is_ascii() && invites_quote(sign as u8))),
            here: StringEnd { inner: self.count > 0, ..StringEnd::at(self.start, at, after) },
        };
        if let Some(ending) = self.as_first(quote)
            && self.count == 0
        {
            return QuoteRole::Ends(ending);
        }
        self.brackets.scan(self.c.bytes, at);
        if self.is_in_code(quote) {
            self.count += 2;
            return QuoteRole::GoesOn;
        }
        self.has_run_on(quote).map_or_else(|| self.as_later(quote), QuoteRole::Ends)
    }

    /// The ending that the string's first quote plainly is.
    fn as_first(&self, quote: Sighting) -> Option<StringEnd> {
        let Sighting { at, after, here, .. } = quote;
        let is_followed =
            |after: usize| self.count == 0 && !quote.is_invited && (self.follow)(after, false) == Follow::Strong;
        let may_end_text = !quote.is_invited || quote.previous.is_none() || self.holds == Holds::Root;
        let is_doubled = !quote.is_inch && self.c.text[after..].starts_with(&self.c.text[at..after]);
        match quote.follow {
            Follow::Strong => Some(here),
            Follow::End if may_end_text => Some(here),
            // `"nut"", `
            _ if is_doubled && is_followed(2 * after - at) => {
                Some(StringEnd { unbalanced: true, next: 2 * after - at, ..here })
            }
            // `"nut"', `
            _ if !self.is_single && quote.next == '\'' && is_followed(after + 1) => Some(StringEnd {
                unbalanced: true,
                ..StringEnd::at(self.start, if quote.is_inch { after } else { at }, after + 1)
            }),
            _ => None,
        }
    }

    /// Whether a comma or a line break stands right before the quote.
    fn is_separated(&self, quote: Sighting) -> bool {
        let before = &self.c.text[self.start..quote.at];
        before[before.trim_end().len()..].contains('\n') || before.trim_end().ends_with(',')
    }

    /// The ending that has been passed, if the quote plainly belongs to the next member or item.
    fn has_run_on(&self, quote: Sighting) -> Option<StringEnd> {
        let c = self.c;
        let in_list = self.holds == Holds::Items;
        let is_separated = self.is_separated(quote);
        let closers = self.brackets.closers();
        let is_outside = self.brackets.is_balanced() || closers.is_some();
        let opens_key = is_outside && (quote.is_invited || is_separated) && c.starts_member(quote.at);
        let closes_key = !self.is_open && !in_list && self.brackets.is_balanced() && quote.next == ':';
        let opens_value =
            || quote.is_invited && (in_list || c.text[..quote.at].trim_end().ends_with([':', '=', '{', '[']));
        let opens_item = in_list && quote.is_invited && is_separated;
        match (self.fallback, closers) {
            // `"a" note, "b": 1`
            (Some((ending, _)), _) if opens_key || closes_key => Some(ending),
            // `"a", b: "c"`
            (Some((ending, Follow::Weak)), _) if opens_value() => Some(ending),
            _ if self.is_open => None,
            // `["a], "b": 1`
            (None, Some(closers)) if opens_key || opens_item => Some(without_closer(c, self.start, closers)),
            // `"a, "b": 1`
            (None, None) if opens_key && is_separated && !in_list => Some(without_closer(c, self.start, quote.at)),
            _ => None,
        }
    }

    /// ``"use `split(" ")` here"``: whatever the quotes in some code do, they end no string.
    fn is_in_code(&self, quote: Sighting) -> bool {
        let closes_soon = || {
            let limit = quote.after + LONGEST_CODE;
            let stop = (quote.after..limit).find(|at| matches!(self.c.byte(*at), b'`' | b'\n' | 0));
            stop.is_some_and(|at| self.c.byte(at) == b'`' && self.c.byte(at + 1) != b'`')
        };
        self.brackets.is_in_code && !self.is_single && self.holds == Holds::Members && closes_soon()
    }

    fn as_later(&mut self, quote: Sighting) -> QuoteRole {
        let Sighting { at, after, here, follow, .. } = quote;
        let text = self.c.text;
        if self.count == 0 && self.holds == Holds::Items && self.is_separated(quote) && self.brackets.is_balanced() {
            self.before_item = Some(without_closer(self.c, self.start, at));
        }
        self.is_spliced |= !self.is_open && text[after..].trim_start_matches(' ').starts_with('+');
        let is_second = follow == Follow::Strong && self.count == 1;
        let are_paired = !self.is_open || (self.count.is_multiple_of(2) && self.fallback.is_none());
        match (follow, self.before_item) {
            // `"he said "stop"`
            (Follow::End, _) if self.is_open || quote.is_invited => QuoteRole::Cut,
            (Follow::Strong | Follow::End, _) if are_paired => QuoteRole::Ends(self.here_or_earlier(here)),
            // `""nut", `
            _ if is_second && text[self.start..].starts_with(&text[at..after]) => {
                QuoteRole::Ends(StringEnd { unbalanced: true, ..StringEnd::at(self.start + after - at, at, after) })
            }
            // `["a, "b"]`
            (_, Some(ending)) if is_second => QuoteRole::Ends(ending),
            // `"O"Neill", `
            _ if is_second && self.was_within_word && !quote.is_invited => QuoteRole::Ends(here),
            _ => {
                self.pass(quote);
                QuoteRole::GoesOn
            }
        }
    }

    /// In `["a", b", "c"]` an opening quote is missing, unless the first is an inch mark or closes `„`.
    fn here_or_earlier(&self, here: StringEnd) -> StringEnd {
        let content = |ending: &StringEnd| &self.c.text[ending.content.range()];
        let may_end_item = |(first, follow): &(StringEnd, Follow)| {
            self.holds == Holds::Items && *follow == Follow::Weak && !content(first).contains(['„', '“'])
        };
        match self.fallback.filter(may_end_item) {
            Some((first, _)) if !ends_in_length(content(&first)) => first,
            earlier => StringEnd { guess: self.is_spliced || (earlier.is_some() && self.count == 1), ..here },
        }
    }

    /// Takes the quote for content, and keeps the first one that may have been the end.
    fn pass(&mut self, quote: Sighting) {
        let Sighting { previous, next, here, follow, is_invited, .. } = quote;
        let starts_word = !next.is_whitespace() && !",.;:!?)]}\0".contains(next);
        let opens = is_invited || (!quote.is_inch && starts_word);
        let plainly_opens = is_invited && previous.is_some() && next.is_alphanumeric();
        let ending = match follow {
            Follow::Strong => Some(StringEnd { guess: true, ..here }),
            Follow::Weak if !plainly_opens && !self.is_open => Some(StringEnd { suspect: true, ..here }),
            Follow::No if !self.is_open && !opens => {
                Some(StringEnd { guess: quote.is_inch || self.is_spliced, ..here })
            }
            _ => None,
        };
        self.fallback = self.fallback.or(ending.map(|ending| (ending, follow)));
        self.was_within_word = [previous.unwrap_or(' '), next].iter().all(|c| c.is_alphabetic() && *c < UNSPACED);
        // Inside a quotation, another may open: `"a "b "c" d" e"`.
        self.is_open = if self.is_open { is_invited && (next.is_alphanumeric() || next == '$') } else { opens };
        self.count += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::ends_in_length;
    use crate::syntax::testing::repaired;

    #[test]
    fn quotes_that_are_content() {
        assert_eq!(repaired(r#"{"a": "say "hi" now", "b": 1}"#), r#"{"a": "say \"hi\" now", "b": 1}"#);
        assert_eq!(repaired(r#"{"a": "O"Neill", "b": 1}"#), r#"{"a": "O\"Neill", "b": 1}"#);
        assert_eq!(repaired(r#"{"a": "for `" "`, it: ends", "b": 1}"#), r#"{"a": "for `\" \"`, it: ends", "b": 1}"#);
        assert_eq!(repaired("{'a': 'it's', 'b': 1}"), r#"{"a": "it's", "b": 1}"#);
    }

    #[test]
    fn quotes_that_are_missing_or_doubled() {
        for text in
            [r#"{"a": "nut, "b": 1}"#, r#"{"a": "nut"", "b": 1}"#, r#"{"a": ""nut", "b": 1}"#, r#"{"a": nut", "b": 1}"#]
        {
            assert_eq!(repaired(text), r#"{"a": "nut", "b": 1}"#, "{text}");
        }
        assert_eq!(repaired(r#"["a, "b"]"#), r#"["a", "b"]"#);
        assert_eq!(repaired(r#"["a", b", "c"]"#), r#"["a", "b", "c"]"#);
    }

    #[test]
    fn inch_marks() {
        assert!(ends_in_length("a 27") && ends_in_length("3x4") && !ends_in_length("b2"));
    }
}
