//! Where a string ends when its quotes cannot be trusted: how well what follows a quote goes on the value around it.

use super::cursor::QuoteMarks;
use super::reader::Holds;
use super::scan::invites_quote;
use super::string_end::{Brackets, Follow, OTHER_QUOTES, QuoteRole, QuoteScan, StringEnd, without_closer};
use super::{Cursor, Reader, Sort, escapes, words};
use crate::markup::CALL_TAGS;

/// Whether the boundary at `at` is a special token or closes a call, and so is hardly a string's content.
fn is_family_markup(c: &Cursor<'_>, at: usize) -> bool {
    let closes_call = |name: &&str| c.starts(at, "</") && c.starts(at + 2, name) && c.byte(at + 2 + name.len()) == b'>';
    c.starts(at, "<|") || CALL_TAGS.iter().any(closes_call)
}

impl Reader {
    /// `None` if the string runs to the end of the text.
    pub(super) fn string_end(&self, c: &Cursor<'_>, quote: QuoteMarks, start: usize) -> Option<StringEnd> {
        let ending = self.weigh_quotes(c, quote, start)?;
        let content = &c.text[ending.content.range()];
        let start = ending.content.start as usize;
        let doubled = content
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
            .filter(|inner| !inner.contains('"') && quote.closers == ["\""]);
        Some(match doubled {
            // `""nut""` has doubled quotes; `""To be""` may as well be a quotation.
            Some(inner) => StringEnd {
                unbalanced: true,
                guess: inner.contains(' ') && !self.doubles_all_quotes(c),
                ..StringEnd::at(start + 1, start + 1 + inner.len(), ending.next)
            },
            None => {
                let as_in_csv = content.split("\"\"").skip(1).any(|after| after.starts_with(char::is_alphanumeric))
                    && !content.contains("\"\"\"");
                StringEnd { guess: ending.guess || (as_in_csv && ending.inner), ..ending }
            }
        })
    }

    /// Whether the value's first key has doubled quotes too, as in a CSV cell.
    fn doubles_all_quotes(&self, c: &Cursor<'_>) -> bool {
        let mut first = self.tape.nodes.iter().take(4).skip_while(|node| node.sort() != Sort::Object).skip(1);
        first.next().is_some_and(|key| c.bytes[..key.start as usize].ends_with(b"\"\""))
    }

    fn weigh_quotes(&self, c: &Cursor<'_>, quote: QuoteMarks, start: usize) -> Option<StringEnd> {
        let follow = |after: usize, is_first: bool| self.follow(c, after, is_first);
        let mut scan = QuoteScan::new(c, quote, start, self.top.holds, &follow);
        let mut from = start;
        while let Some((at, after)) = self.next_closer(c, quote, start, from).filter(|_| !c.budget.is_spent()) {
            from = after;
            match scan.weigh(at, after) {
                QuoteRole::Ends(ending) => return Some(ending),
                QuoteRole::Cut => break,
                QuoteRole::GoesOn => {}
            }
        }
        c.runs_to_end();
        c.budget.spend(c.bytes.len() - from);
        match scan.fallback() {
            Some(ending) => Some(ending).filter(|ending| self.is_finished_after(c, ending.next)),
            None => self.unclosed(c, quote, start).filter(|_| !scan.is_in_quotation()),
        }
    }

    /// Whether the text after a quote that may have closed its string shows that the reply was not cut inside it.
    fn is_finished_after(&self, c: &Cursor<'_>, after: usize) -> bool {
        let gap = c.gap(after);
        let has_closer = memchr::memchr3(b'}', b']', b')', &c.bytes[after..]).is_some() || self.closes_at(c, after);
        let goes_on = c.rules.best_effort && gap.lines > 0 && c.key(gap.end, false).is_some();
        has_closer || goes_on || self.top.holds == Holds::Root || gap.lines > 1 || c.starts(gap.end, "```")
    }

    /// As [`Cursor::closer`], but the backslash that ends `"C:\dir\"` escapes nothing.
    fn next_closer(&self, c: &Cursor<'_>, quote: QuoteMarks, start: usize, from: usize) -> Option<(usize, usize)> {
        if from == start && c.byte(start + 1) == b':' && c.byte(start + 2) == b'\\' && c.byte(start + 3) != b'\\' {
            let end = c.skip(start, |byte| byte != quote.closers[0].as_bytes()[0] && byte != b'\n');
            let folder = c.text[start..end].strip_suffix('\\').filter(|folder| !folder.ends_with('\\'));
            let is_raw = |folder: &str| escapes::classify(folder).repaired;
            if folder.is_some_and(is_raw)
                && c.byte(end).is_ascii_punctuation()
                && self.follow(c, end + 1, false) == Follow::Strong
            {
                return Some((end, end + 1));
            }
        }
        c.closer(quote, from, usize::MAX)
    }

    /// Where the string that starts at `start` with no opening quote closes, if its quotes pair up but for the last:
    /// `"why": It is "so", I think.", "n": 1`.
    pub(super) fn unopened_string_end(&self, c: &Cursor<'_>, start: usize) -> Option<usize> {
        let mut at = start;
        let mut depth = 0usize;
        let mut is_open = false;
        let found = loop {
            at = c.skip(at, |byte| !b"\"\\{}[]".contains(&byte));
            match c.byte(at) {
                _ if c.is_end(at) || !c.budget.spend(4) => break None,
                b'\\' => at += usize::from(c.byte(at + 1).is_ascii()),
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth == 0 => break None,
                b'}' | b']' => depth -= 1,
                _ if !is_open && c.starts_member(at) => break None,
                _ if !is_open && depth == 0 && self.follow(c, at + 1, false) == Follow::Strong => break Some(at),
                _ => is_open = !is_open,
            }
            at += 1;
        };
        c.budget.spend(at - start);
        found
    }

    /// Whether a closer follows `at` directly.
    fn closes_at(&self, c: &Cursor<'_>, at: usize) -> bool {
        matches!(c.sign(c.gap(at).end).0, b'}' | b']')
    }

    /// The end of a string that has no closer, if the reply shows that it was finished all the same.
    fn unclosed(&self, c: &Cursor<'_>, quote: QuoteMarks, start: usize) -> Option<StringEnd> {
        let trusting = c.rules.finished || c.rules.best_effort;
        let other = c.text[start..].match_indices(|sign| OTHER_QUOTES[..4].contains(&sign)).next();
        if let Some((offset, sign)) = other.filter(|(_, sign)| !quote.closers.contains(sign)) {
            let after = start + offset + sign.len();
            let is_shown =
                trusting || quote.closers != ["\""] || c.gap(after + usize::from(c.byte(after) == b',')).lines > 0;
            if is_shown && self.follow(c, after, false) == Follow::Strong && c.text[after..].contains(['}', ']']) {
                return Some(StringEnd {
                    unbalanced: true,
                    suspect: true,
                    ..StringEnd::at(start, start + offset, after)
                });
            }
        }
        let mut brackets = Brackets::from(start);
        let fence = c.find(start, "\n```").into_iter().chain(c.find(start, "</")).chain(c.find(start, "[/")).min();
        let end = fence.filter(|end| c.is_boundary(c.gap(*end).end)).unwrap_or(c.bytes.len());
        brackets.scan(c.bytes, end);
        let run = brackets.closers().filter(|_| brackets.is_balanced())?;
        let closers = c.bytes[run..end].iter().filter(|byte| b"}]".contains(byte));
        let wanted = [&self.top].into_iter().chain(self.outer.iter().skip(1).rev()).map(|frame| &frame.closer);
        let on_own_line = c.text[start..run].trim_end_matches([' ', '\t']).ends_with('\n');
        (closers.eq(wanted)
            && (trusting || on_own_line || c.bytes.get(end) == Some(&b'\n') || self.is_enveloped(c, end)))
        .then(|| self.before_swallowed_member(c, start, run).unwrap_or(without_closer(c, start, run)))
    }

    /// With no type to tell: `"dill, pots: 4}` has lost its quote before the comma, and not before the brace.
    fn before_swallowed_member(&self, c: &Cursor<'_>, start: usize, end: usize) -> Option<StringEnd> {
        let starts_member = |comma: &usize| {
            let at = c.skip_spaces(comma + 1);
            c.key(at, false).is_some_and(|key| {
                !c.text[at..key.after_colon].contains(' ') && c.starts_value(c.skip_spaces(key.after_colon))
            })
        };
        let may_have_member = c.rules.best_effort && self.top.holds == Holds::Members;
        let mut commas =
            memchr::memchr_iter(b',', &c.bytes[start..end]).map(|offset| start + offset).filter(|_| may_have_member);
        commas.find(starts_member).map(|comma| StringEnd { guess: true, ..without_closer(c, start, comma) })
    }

    /// Whether the tag at `end` closes one that was opened before the value.
    fn is_enveloped(&self, c: &Cursor<'_>, end: usize) -> bool {
        let name = c.text.get(end + 2..c.skip(end + 2, |byte| byte.is_ascii_alphabetic() || byte == b'_'));
        let root = self.tape.nodes.first().map_or(0, |node| node.start as usize);
        name.is_some_and(|name| name.len() > 1 && c.text[..root].contains(name))
    }

    fn follow(&self, c: &Cursor<'_>, after: usize, first: bool) -> Follow {
        let gap = c.gap(after);
        if gap.doubtful || matches!(c.byte(after), b'#' | b'/') {
            let clean = !gap.doubtful
                && (c.starts(after, "//") || c.starts(after, "/*"))
                && first
                && !invites_quote(c.bytes[after - 2]);
            return if clean || c.byte(after) == b' ' || c.byte(after) == b',' { Follow::Weak } else { Follow::No };
        }
        let (at, (sign, end)) = (gap.end, c.sign(gap.end));
        let sure = |sure: bool| if sure { Follow::Strong } else { Follow::Weak };
        match sign {
            _ if c.is_end(at) => {
                if gap.lines > 0 || at > c.skip_spaces(after) {
                    Follow::Strong
                } else {
                    Follow::End
                }
            }
            _ if c.is_boundary(at) => sure(gap.lines > 0 || (first && is_family_markup(c, at))),
            b'+' if first && c.quote(c.skip(end, |byte| byte.is_ascii_whitespace())).is_some() => Follow::Strong,
            _ if self.top.holds == Holds::Root => {
                if gap.lines > 0 {
                    Follow::Weak
                } else {
                    Follow::No
                }
            }
            b'}' | b']' => self.follow_closers(c, at),
            b'.' | 0xe2 if let Some(end) = c.dots(at).filter(|end| first && self.closes_at(c, *end)) => {
                self.follow_closers(c, c.gap(end).end)
            }
            b')' if self.top.closer == b')' => self.follow_closers(c, at),
            b',' | b';' => {
                let mut next = c.gap(end);
                while matches!(c.byte(next.end), b',' | b';') {
                    next = c.gap(next.end + 1);
                }
                match c.sign(next.end).0 {
                    _ if next.doubtful => Follow::Weak,
                    _ if c.is_end(next.end) || c.is_boundary(next.end) => sure(first || next.lines > 0),
                    b'}' | b']' => self.follow_closers(c, next.end),
                    b')' if self.top.closer == b')' => self.follow_closers(c, next.end),
                    _ if words::is_ellipsis(&c.text[next.end..]) => Follow::Strong,
                    _ => match self.follow_member(c, next.end, next.lines > 0) {
                        Follow::No if sign == b',' => Follow::Weak,
                        follow => follow,
                    },
                }
            }
            _ if self.top.holds == Holds::Items && at == after && c.quote(at).is_some() => {
                if first {
                    Follow::Weak
                } else {
                    Follow::No
                }
            }
            _ if self.top.holds == Holds::Items && gap.lines == 0 && c.quote(at).is_none() => Follow::No,
            _ => match self.follow_member(c, at, gap.lines > 0) {
                Follow::No if gap.lines > 0 && first => Follow::Weak,
                Follow::Strong if gap.lines == 0 && !first && self.top.holds == Holds::Items => Follow::Weak,
                Follow::Strong if gap.lines == 0 && c.quote(at).is_none() => Follow::Weak,
                follow => follow,
            },
        }
    }

    /// How well the member or item at `at` follows a string.
    fn follow_member(&self, c: &Cursor<'_>, at: usize, new_line: bool) -> Follow {
        if self.top.holds == Holds::Items {
            let word = c.skip(at, |byte| byte.is_ascii_alphanumeric() || b"+-._".contains(&byte));
            let is_scalar = words::is_scalar(&c.text[at..word]) && b",])\r\n\0".contains(&c.byte(c.skip_spaces(word)));
            let is_item = is_scalar || c.quote(at).is_some() || matches!(c.sign(at).0, b'{' | b'[');
            return if is_item { Follow::Strong } else { Follow::No };
        }
        match c.key(at, self.in_call()) {
            Some(key) if key.quoted || self.bare_keys || (new_line && c.starts_value(c.gap(key.after_colon).end)) => {
                Follow::Strong
            }
            Some(_) => Follow::Weak,
            None if c.byte(at) == b'{' && self.parent() == Holds::Items && c.starts_member(c.gap(at + 1).end) => {
                Follow::Strong
            }
            None if c.is_cut_key(at) && c.text[..at].trim_end().ends_with(',') => Follow::Strong,
            None => Follow::No,
        }
    }

    fn follow_closers(&self, c: &Cursor<'_>, mut at: usize) -> Follow {
        let matches = c.sign(at).0 == self.top.closer;
        let mut count = 0;
        let mut gap = c.gap(at);
        while let (b'}' | b']' | b')', end) = c.sign(at) {
            gap = c.gap(end);
            at = gap.end;
            count += 1;
        }
        let goes_on = count < self.depth() && (matches!(c.sign(at).0, b',' | b';') || c.byte(at) == b'{');
        let stops = c.is_end(at) || c.is_boundary(at) || gap.lines > 0;
        if (stops || (goes_on && matches)) && !gap.doubtful { Follow::Strong } else { Follow::Weak }
    }
}
