//! Where a string ends when its quotes cannot be trusted.
//!
//! Each quote is weighed by what follows it and by whether it closes a quotation inside the string. A quote that
//! might have been the end is kept as a fallback, and taken once the scan has plainly run into the next member.

use super::cursor::Quote;
use super::plain::invites_quote;
use super::reader::Holds;
use super::{Cursor, Reader, Sort, escapes, words};
use crate::report::Span;

/// How well the text after a quote goes on the value around the string.
#[derive(Clone, Copy, PartialEq)]
enum Follow {
    No,
    Weak,
    Strong,
    /// Nothing follows.
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Ending {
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

impl Ending {
    pub fn at(start: usize, end: usize, next: usize) -> Ending {
        Ending { content: Span::new(start, end), next, inner: false, unbalanced: false, guess: false, suspect: false }
    }
}

/// The brackets inside the string so far.
#[derive(Default)]
struct Brackets {
    scanned: usize,
    depth: usize,
    /// The last run of closers that nothing in the string opened.
    unopened: Option<usize>,
    in_run: bool,
}

impl Brackets {
    fn scan(&mut self, bytes: &[u8], to: usize) {
        for (at, byte) in bytes.iter().enumerate().take(to).skip(self.scanned) {
            match byte {
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' if self.depth > 0 => self.depth -= 1,
                b'}' | b']' if !self.in_run => (self.unopened, self.in_run) = (Some(at), true),
                b'}' | b']' | b',' | b' ' | b'\t' | b'\r' | b'\n' => {}
                _ => self.in_run = false,
            }
        }
        self.scanned = to;
    }
}

/// Whether a quote after `text` may be an inch mark: `27` and `3x4` are lengths, and `b2` is none.
fn ends_in_length(text: &str) -> bool {
    let word = text.chars().rev().take(16).take_while(|c| c.is_alphanumeric() && *c < '\u{2e80}');
    text.ends_with(char::is_numeric) && word.last().is_some_and(char::is_numeric)
}

const OTHER_QUOTES: [char; 6] = ['"', '\'', '”', '’', '“', '`'];

/// The ending of a string whose closer is missing, or is another sort of quote, before `end`.
fn without_closer(c: &Cursor<'_>, start: usize, end: usize) -> Ending {
    let content = c.text[start..end].trim_end();
    let content = content.strip_suffix(',').unwrap_or(content);
    let next = start + content.len();
    let is_paired = |rest: &str| rest.contains(if content.ends_with('”') { "“" } else { &content[rest.len()..] });
    let content =
        content.strip_suffix(OTHER_QUOTES).filter(|rest| !is_paired(rest) || rest.contains("'s ")).unwrap_or(content);
    Ending { unbalanced: true, suspect: true, ..Ending::at(start, start + content.len(), next) }
}

impl Reader {
    /// `None` if the string runs to the end of the text.
    pub(super) fn string_end(&self, c: &Cursor<'_>, quote: Quote, start: usize) -> Option<Ending> {
        let ending = self.weigh_quotes(c, quote, start)?;
        let (content, start) = (&c.text[ending.content.range()], ending.content.start as usize);
        let doubled = content
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
            .filter(|inner| !inner.contains('"') && quote.closers == ["\""]);
        Some(match doubled {
            // `""nut""` has doubled quotes; `""To be""` may as well be a quotation.
            Some(inner) => Ending {
                unbalanced: true,
                guess: inner.contains(' ') && !self.doubles_all_quotes(c),
                ..Ending::at(start + 1, start + 1 + inner.len(), ending.next)
            },
            None => {
                let as_in_csv = content.split("\"\"").skip(1).any(|after| after.starts_with(char::is_alphanumeric))
                    && !content.contains("\"\"\"");
                Ending { guess: ending.guess || (as_in_csv && ending.inner), ..ending }
            }
        })
    }

    /// Whether the value's first key has doubled quotes too, as in a CSV cell.
    fn doubles_all_quotes(&self, c: &Cursor<'_>) -> bool {
        let mut first = self.tape.nodes.iter().take(4).skip_while(|node| node.sort() != Sort::Object).skip(1);
        first.next().is_some_and(|key| c.bytes[..key.start as usize].ends_with(b"\"\""))
    }

    fn weigh_quotes(&self, c: &Cursor<'_>, quote: Quote, start: usize) -> Option<Ending> {
        let (in_list, single) = (self.top.holds == Holds::Items, quote.closers.contains(&"'"));
        let mut brackets = Brackets { scanned: start, ..Brackets::default() };
        let (mut fallback, mut before_item, mut within_word) = (None::<(Ending, Follow)>, None, false);
        let (mut count, mut open, mut spliced, mut from) = (0, false, false, start);
        while let Some((at, after)) = self.next_closer(c, quote, start, from).filter(|_| !c.budget.is_spent()) {
            from = after;
            let (prev, next) = (c.text[start..at].chars().next_back(), c.char(after));
            if single && prev.is_some_and(char::is_alphanumeric) && next.is_alphabetic() {
                count += 2;
                continue;
            }
            let here = Ending { inner: count > 0, ..Ending::at(start, at, after) };
            let follow = self.follow(c, after, count == 0);
            let inch = !open && ends_in_length(&c.text[start..at]);
            let invited =
                prev.is_none_or(|prev| prev.is_whitespace() || (prev.is_ascii() && invites_quote(prev as u8)));
            if count == 0
                && (follow == Follow::Strong
                    || (follow == Follow::End && (!invited || prev.is_none() || self.top.holds == Holds::Root)))
            {
                return Some(here);
            }
            if count == 0
                && !inch
                && c.text[after..].starts_with(&c.text[at..after])
                && !invited
                && self.follow(c, 2 * after - at, false) == Follow::Strong
            {
                return Some(Ending { unbalanced: true, next: 2 * after - at, ..here });
            }
            if count == 0 && !single && next == '\'' && !invited && self.follow(c, after + 1, false) == Follow::Strong {
                return Some(Ending {
                    unbalanced: true,
                    ..Ending::at(start, if inch { after } else { at }, after + 1)
                });
            }
            brackets.scan(c.bytes, at);
            let gap = &c.text[start + c.text[start..at].trim_end().len()..at];
            let separated = gap.contains('\n') || c.text[start..at].trim_end().ends_with(',');
            let unopened = brackets.unopened.filter(|_| brackets.in_run);
            let is_key = (brackets.depth == 0 || unopened.is_some()) && (invited || separated) && c.starts_member(at);
            match (fallback, unopened) {
                (Some((ending, _)), _) if is_key || (!open && !in_list && brackets.depth == 0 && next == ':') => {
                    return Some(ending);
                }
                (Some((ending, Follow::Weak)), _)
                    if invited && (in_list || c.text[..at].trim_end().ends_with([':', '=', '{', '['])) =>
                {
                    return Some(ending);
                }
                (None, Some(closers)) if !open && (is_key || (invited && separated && in_list)) => {
                    return Some(without_closer(c, start, closers));
                }
                (None, None) if is_key && separated && !open && !in_list => return Some(without_closer(c, start, at)),
                _ => {}
            }
            if count == 0 && in_list && separated && brackets.depth == 0 {
                before_item = Some(without_closer(c, start, at));
            }
            spliced |= !open && c.text[after..].trim_start_matches(' ').starts_with('+');
            let opens = invited || (!inch && !next.is_whitespace() && !",.;:!?)]}\0".contains(next));
            match follow {
                Follow::End if open || invited => break,
                Follow::Strong | Follow::End if !open || (count % 2 == 0 && fallback.is_none()) => {
                    // In `["a", b", "c"]` an opening quote is missing, unless the first is an inch mark or closes `„`.
                    let head = |first: &Ending| &c.text[first.content.range()];
                    let earlier = fallback.filter(|(first, follow)| {
                        in_list && *follow == Follow::Weak && !head(first).contains(['„', '“'])
                    });
                    return Some(match earlier {
                        Some((first, _)) if !ends_in_length(head(&first)) => first,
                        _ => Ending { guess: spliced || (earlier.is_some() && count == 1), ..here },
                    });
                }
                Follow::Strong if count == 1 && c.text[start..].starts_with(&c.text[at..after]) => {
                    return Some(Ending { unbalanced: true, ..Ending::at(start + after - at, at, after) });
                }
                Follow::Strong if count == 1 && before_item.is_some() => return before_item,
                Follow::Strong if count == 1 && within_word && !invited => return Some(here),
                _ if fallback.is_some() => {}
                Follow::Strong => fallback = Some((Ending { guess: true, ..here }, follow)),
                Follow::Weak if invited && prev.is_some() && next.is_alphanumeric() => {}
                Follow::Weak if !open => fallback = Some((Ending { suspect: true, ..here }, follow)),
                Follow::No if !open && !opens => fallback = Some((Ending { guess: inch || spliced, ..here }, follow)),
                _ => {}
            }
            // `O"Neill` and Hebrew abbreviations. Scripts from U+2E80 on put no space before a quotation.
            within_word = [prev.unwrap_or(' '), next].iter().all(|c| c.is_alphabetic() && *c < '\u{2e80}');
            open = if open { invited && (next.is_alphanumeric() || next == '$') } else { opens };
            count += 1;
        }
        c.is_end(usize::MAX);
        c.budget.spend(c.bytes.len() - from);
        match fallback {
            Some((ending, _)) => Some(ending).filter(|_| {
                memchr::memchr3(b'}', b']', b')', &c.bytes[ending.next..]).is_some()
                    || self.top.holds == Holds::Root
                    || self.closes_at(c, ending.next)
                    || c.gap(ending.next).lines > 1
            }),
            None => self.unclosed(c, quote, start).filter(|_| !open),
        }
    }

    /// As [`Cursor::closer`], but the backslash that ends `"C:\dir\"` escapes nothing.
    fn next_closer(&self, c: &Cursor<'_>, quote: Quote, start: usize, from: usize) -> Option<(usize, usize)> {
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

    /// Whether a closer follows `at` directly.
    fn closes_at(&self, c: &Cursor<'_>, at: usize) -> bool {
        matches!(c.sign(c.gap(at).end).0, b'}' | b']')
    }

    /// The end of a string that has no closer, if the reply shows that it was finished all the same.
    fn unclosed(&self, c: &Cursor<'_>, quote: Quote, start: usize) -> Option<Ending> {
        let trusting = c.rules.finished || c.rules.best_effort;
        let other = c.text[start..].match_indices(|sign| OTHER_QUOTES[..4].contains(&sign)).next();
        if let Some((offset, sign)) = other.filter(|(_, sign)| !quote.closers.contains(sign)) {
            let after = start + offset + sign.len();
            let is_shown =
                trusting || quote.closers != ["\""] || c.gap(after + usize::from(c.byte(after) == b',')).lines > 0;
            if is_shown && self.follow(c, after, false) == Follow::Strong && c.text[after..].contains(['}', ']']) {
                return Some(Ending { unbalanced: true, suspect: true, ..Ending::at(start, start + offset, after) });
            }
        }
        let mut brackets = Brackets { scanned: start, ..Brackets::default() };
        let fence = c.find(start, "\n```").into_iter().chain(c.find(start, "</")).chain(c.find(start, "[/")).min();
        let end = fence.filter(|end| c.is_boundary(c.gap(*end).end)).unwrap_or(c.bytes.len());
        brackets.scan(c.bytes, end);
        let run = brackets.unopened.filter(|_| brackets.in_run && brackets.depth == 0)?;
        let closers = c.bytes[run..end].iter().filter(|byte| b"}]".contains(byte));
        let wanted = [&self.top].into_iter().chain(self.outer.iter().skip(1).rev()).map(|frame| &frame.closer);
        let on_own_line = c.text[start..run].trim_end_matches([' ', '\t']).ends_with('\n');
        (closers.eq(wanted)
            && (trusting || on_own_line || c.bytes.get(end) == Some(&b'\n') || self.is_enveloped(c, end)))
        .then(|| without_closer(c, start, run))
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
            _ if c.is_boundary(at) => {
                sure(gap.lines > 0 || (first && (c.starts(at, "<|") || c.starts(at, "</tool_call>"))))
            }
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
        let (matches, mut count) = (c.sign(at).0 == self.top.closer, 0);
        let mut gap = c.gap(at);
        while let (b'}' | b']' | b')', end) = c.sign(at) {
            gap = c.gap(end);
            (at, count) = (gap.end, count + 1);
        }
        let goes_on = count < self.depth() && (matches!(c.sign(at).0, b',' | b';') || c.byte(at) == b'{');
        let stops = c.is_end(at) || c.is_boundary(at) || gap.lines > 0;
        if (stops || (goes_on && matches)) && !gap.doubtful { Follow::Strong } else { Follow::Weak }
    }
}
