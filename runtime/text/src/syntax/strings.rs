//! Puts strings on the tape, in any quotes.

use super::cursor::QuoteMarks;
use super::reader::{Expect, Holds, Progress};
use super::string_end::{Brackets, StringEnd};
use super::{Cursor, Flags, Halt, Reader, Sort, escapes};
use crate::markup::{CALL_TOKENS, QUOTE_TOKENS};
use crate::report::{RepairKind, Span};

/// The end of the text, less an escape that is cut in two.
pub(super) fn whole_escapes(c: &Cursor<'_>, start: usize) -> usize {
    let mut at = start;
    let end = c.bytes.len();
    while let Some(offset) = c.bytes.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        let escape = at + offset;
        let after = &c.bytes[escape + 1..];
        let is_high = escapes::escaped_unit(after).is_some_and(|unit| (0xd800..0xdc00).contains(&unit));
        let is_short = after.len() < if is_high { 11 } else { 5 };
        if after.is_empty()
            || (after[0] == b'u'
                && is_short
                && after.iter().all(|byte| byte.is_ascii_hexdigit() || b"\\u".contains(byte)))
        {
            return escape;
        }
        at = escape + 2;
    }
    end
}

/// Whether `content` closes brackets that it did not open, and then a fence.
fn runs_over_fence(c: &Cursor<'_>, content: Span) -> bool {
    let start = content.start as usize;
    c.text[content.range()].find("\n```").is_some_and(|fence| {
        let mut brackets = Brackets::from(start);
        brackets.scan(c.bytes, start + fence);
        brackets.closers().is_some() && c.text[..start].contains("```")
    })
}

/// Whether `content` ends in a quote that was written as a character reference.
fn ends_in_quote_reference(content: &str) -> bool {
    ["&quot;", "&#34;", "&#x22;", "&apos;", "&#39;"].iter().any(|reference| content.ends_with(reference))
}

impl Reader {
    /// Pushes a string whose escapes and control characters are still to be looked at.
    pub(super) fn push_content(&mut self, c: &Cursor<'_>, content: Span, flags: u32) {
        let written = &c.text[content.range()];
        let backslashes = escapes::classify(written);
        let needs = [
            (RepairKind::ControlCharacter, written.bytes().any(|byte| byte < 0x20)),
            (RepairKind::Backslash, backslashes.repaired),
            (RepairKind::HalfCharacter, backslashes.half_character),
            (RepairKind::Guess, backslashes.is_doubtful && flags & Flags::GROWING == 0),
        ];
        needs.into_iter().filter(|(_, needed)| *needed).for_each(|(kind, _)| self.tape.notes.add(kind, content));
        self.tape.push(Sort::Str, flags | backslashes.flags, content.start as usize, content.end as usize);
    }

    pub(super) fn push_string(&mut self, c: &Cursor<'_>, content: Span, quote: QuoteMarks, flags: u32) {
        let (start, end) = (content.start as usize, content.end as usize);
        if quote.opening != 1 || quote.closers != ["\""] {
            let opener = self.at.min(start);
            self.tape.note(RepairKind::QuoteStyle, opener, (end + quote.closers[0].len()).min(c.bytes.len()));
        }
        // What `f"{folder}/a"` holds is not known.
        if quote.opening > 1 && c.byte(self.at) == b'f' && c.text[start..end].contains('{') {
            self.tape.note(RepairKind::Guess, start, end);
        }
        match quote.closers[0] {
            "\"#" => self.tape.push(Sort::Str, flags, start, end),
            closer if QUOTE_TOKENS.contains(&closer) => {
                // It has lost its closer, and run on into the next call.
                if flags & Flags::GROWING == 0 && CALL_TOKENS.iter().any(|token| c.text[start..end].contains(token)) {
                    self.tape.note(RepairKind::Guess, start, end);
                }
                self.tape.push(Sort::Str, flags, start, end);
            }
            "```" => {
                // A fenced block's language and its outer line breaks are markup.
                let block = c.text[start..end]
                    .split_once('\n')
                    .filter(|(first, _)| first.trim_end().bytes().all(|byte| byte.is_ascii_alphanumeric()));
                let (start, inner) =
                    block.map_or((start, &c.text[start..end]), |(_, code)| (end - code.len(), code.trim_end()));
                self.tape.push(Sort::Str, flags, start, start + inner.len());
            }
            // Its escapes may have been escaped once more too, or not.
            "\\\"" if c.text[start..end].contains('\\') => {
                self.tape.note(RepairKind::Guess, start, end);
                self.push_content(c, content, flags);
            }
            _ if quote.prefixed => self.tape.push(Sort::Str, flags | Flags::PREFIXED, start, end),
            _ => self.push_content(c, content, flags),
        }
    }

    /// Whether the last token is a string that was closed on trust.
    pub(super) fn doubts_last_string(&self) -> bool {
        self.trusted.0 == self.tape.nodes.len() && self.trusted.0 > 0
    }

    /// Whether the last string has an open `„` or `「`, and another starts at the reader's position. Then the quote
    /// between them may close the quotation as well as the string.
    pub(super) fn leaves_quotation_open(&self, c: &Cursor<'_>) -> bool {
        let opener = c.char(self.at);
        let last = || c.text[self.last_node().span().range()].rsplit_once(opener);
        matches!(opener, '„' | '「') && last().is_some_and(|(_, quotation)| !quotation.contains(['“', '”', '」', '"']))
    }

    pub(super) fn reread_last_string(&mut self, c: &Cursor<'_>) -> Progress {
        let opener = self.last_node().start as usize - 1;
        let quote =
            QuoteMarks { opening: 1, closers: if c.bytes[opener] == b'"' { &["\""] } else { &["'"] }, prefixed: false };
        let ending = self.string_end(c, quote, opener + 1);
        self.settled(c)?;
        self.tape.nodes.pop();
        self.tape.notes.rewind(self.trusted.1);
        self.at = opener;
        self.trusted.0 = 0;
        self.comma = 0;
        self.finish_string(c, quote, ending)
    }

    pub(super) fn string(&mut self, c: &Cursor<'_>, mut quote: QuoteMarks) -> Progress {
        let start = self.at + quote.opening;
        let closer = quote.closers[0];
        let long = quote.is_long().then(|| c.find(start, closer));
        let ending = match long {
            Some(Some(found)) => {
                // In `"""say "hi""""` the first quote of the last four is content.
                let extra = if closer.len() == 3 {
                    c.skip(found + 3, |byte| byte == closer.as_bytes()[0]) - found - 3
                } else {
                    0
                };
                Some(StringEnd::at(start, found + extra, found + extra + closer.len()))
            }
            Some(None) if closer != "\"\"\"" || c.more => None,
            _ => {
                if long.is_some() {
                    quote = QuoteMarks { opening: quote.opening - 2, closers: &["\""], ..quote };
                }
                self.string_end(c, quote, self.at + quote.opening)
            }
        };
        self.settled(c)?;
        self.finish_string(c, quote, ending)
    }

    fn finish_string(&mut self, c: &Cursor<'_>, quote: QuoteMarks, ending: Option<StringEnd>) -> Progress {
        self.expect = Expect::Next;
        let Some(ending) = ending else {
            let content = Span::new(self.at + quote.opening, whole_escapes(c, self.at + quote.opening));
            self.push_string(c, content, quote, Flags::JUDGED);
            self.join(c);
            self.at = c.bytes.len();
            if !c.rules.finished || self.top.holds == Holds::Root {
                return Err(self.cut(c));
            }
            self.tape.notes.add(RepairKind::UnbalancedQuote, content);
            return Ok(());
        };
        if ending.inner && runs_over_fence(c, ending.content) {
            self.expect = Expect::Value;
            return Err(Halt::Broken("a string with a closing quote"));
        }
        let may_have_quote = ending.unbalanced && ends_in_quote_reference(&c.text[ending.content.range()]);
        let needs = [
            (RepairKind::InnerQuote, ending.inner && quote.closers.len() == 1),
            (RepairKind::UnbalancedQuote, ending.unbalanced),
            (RepairKind::Guess, ending.guess || may_have_quote),
        ];
        self.push_string(c, ending.content, quote, if ending.inner || ending.unbalanced { Flags::JUDGED } else { 0 });
        needs.into_iter().filter(|(_, needed)| *needed).for_each(|(kind, _)| self.tape.notes.add(kind, ending.content));
        self.join(c);
        self.at = ending.next;
        self.suspect_key = ending.suspect && self.top.holds == Holds::Members;
        let plus = c.skip(self.at, |byte| byte.is_ascii_whitespace());
        if c.byte(plus) == b'+' && c.quote(c.skip(plus + 1, |byte| byte.is_ascii_whitespace())).is_some() {
            self.tape.note(RepairKind::Concatenation, plus, plus + 1);
            self.at = c.skip(plus + 1, |byte| byte.is_ascii_whitespace());
            self.expect = Expect::Value;
            self.joining = true;
        }
        Ok(())
    }

    /// Makes one string of the last two.
    fn join(&mut self, c: &Cursor<'_>) {
        if std::mem::take(&mut self.joining) {
            let end = self.last_node().end;
            let tail = self.tape.pop_text(c.text);
            let span = Span { start: self.last_node().start, end };
            let head = self.tape.pop_text(c.text);
            self.tape.push_owned(Sort::Str, 0, span, head + &tail);
        }
    }
}
