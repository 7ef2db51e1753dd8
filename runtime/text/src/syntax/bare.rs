//! Values without quotes: words, numbers in any spelling, and literals.

use super::cursor::Key;
use super::reader::{Expect, Holds, Progress};
use super::{Cursor, Flags, Halt, Reader, Sort, words};
use crate::language::{self, Sense};
use crate::markup::QUOTE_TOKENS;
use crate::report::{RepairKind, Span};

/// How many digits stand between two separators of thousands.
const GROUP: usize = 3;

/// Whether `word` is a currency sign and digits, so that a comma and three more digits go on it even in a list.
fn is_amount(word: &str) -> bool {
    word.len() < 32 && word.ends_with(|c: char| c.is_ascii_digit()) && word.contains(['$', '€', '£', '¥', '₹', '₩'])
}

/// Whether `word` is code that works a value out, as `os.getenv("HOME")` is.
fn is_method_call(word: &str) -> bool {
    let is_name =
        |name: &str| name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    word.ends_with(')')
        && word.split_once('(').is_some_and(|(path, _)| path.contains('.') && path.split('.').all(is_name))
}

/// Whether `word` would be a variable in Python, or start with one: `result.order_id`, `rows[0]`, `price * 2`, `today()`.
fn is_variable(word: &str) -> bool {
    const GOES_ON: [&str; 9] = ["(", "+", "*", " + ", " - ", " * ", " / ", " if ", " or "];
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_.[]'\"".contains(c);
    let rest = word.trim_start_matches(is_in_name);
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && (rest.is_empty() || GOES_ON.iter().any(|sign| rest.starts_with(sign)))
}

impl Reader {
    pub(super) fn bare(&mut self, c: &Cursor<'_>) -> Progress {
        if let Some(step) = self.call(c) {
            return step;
        }
        let start = self.at;
        let stop = self.regex_end(c).or_else(|| self.beside_dots(c)).unwrap_or_else(|| self.bare_end(c));
        let mut word = c.text[start..stop].trim_end();
        let mut end = start + word.len();
        c.budget.spend(word.len());
        let may_lack_quote = self.top.holds == Holds::Members && !self.bare_keys && !words::is_scalar(word);
        let closer = may_lack_quote.then(|| self.unopened_string_end(c, start)).flatten();
        self.settled(c)?;
        if let Some(closer) = closer.filter(|closer| *closer >= stop) {
            self.tape.note(RepairKind::UnbalancedQuote, start, closer + 1);
            // As of any text without its quotes, the space at its end is none of it.
            self.push_content(c, Span::new(start, start + c.text[start..closer].trim_end().len()), Flags::JUDGED);
            self.at = closer + 1;
            self.expect = Expect::Next;
            return Ok(());
        }
        if word.is_empty() {
            return Err(Halt::Broken("a value"));
        }
        if words::is_ellipsis(word) {
            if self.expect == Expect::Value {
                self.tape.push(Sort::Null, 0, start, end);
            }
            self.expect = Expect::Next;
            self.comma = 0;
            return self.skip_noting(c, RepairKind::Ellipsis, end);
        }
        let is_number = |word: &str| words::number(word).is_some();
        let remark = word.split_once(' ').filter(|(head, rest)| {
            words::is_scalar(head) && c.quote(stop).is_some() && language::is(rest.trim(), Sense::Joint)
        });
        if let Some((head, _)) = remark {
            self.drop_words(c, start + head.len() + 1, end);
            word = head;
        }
        // In a list, a comma before it may belong to the same string.
        let before_token = QUOTE_TOKENS.iter().find_map(|token| word.strip_suffix(token));
        let unopened = word
            .strip_suffix(['"', '\'', '”'])
            .or(before_token.filter(|_| self.top.holds == Holds::Members))
            .filter(|rest| !rest.contains(&word[rest.len()..]) && !rest.is_empty());
        // The quote in `27"` is an inch mark.
        if let Some(rest) = unopened.filter(|rest| !word.ends_with('\'') || !rest.ends_with('s')) {
            self.tape.note(
                if is_number(rest) && !c.rules.best_effort {
                    RepairKind::BareWord
                } else {
                    RepairKind::UnbalancedQuote
                },
                start,
                end,
            );
            self.push_content(c, Span::new(start, start + rest.len()), Flags::JUDGED);
            self.at = end;
            self.expect = Expect::Next;
            return Ok(());
        }
        let next = std::mem::replace(&mut end, start + word.len());
        let unfinished = c.is_end(stop) && self.top.holds != Holds::Root && !c.rules.finished;
        let literal = words::literal(word).or_else(|| {
            words::literal_from_start(word).filter(|_| unfinished && word.len() > 1).map(|sort| (sort, false))
        });
        let (sort, flags, note) = match (literal, words::json_number(word.as_bytes(), 0)) {
            (Some((sort, is_json)), _) => (sort, 0, (!is_json).then_some(RepairKind::Literal)),
            (_, Some((length, sort))) if length == word.len() => (sort, 0, None),
            _ if is_number(word) => (Sort::Text, 0, Some(RepairKind::NumberSyntax)),
            _ if is_variable(word) && self.is_within_call() => {
                (Sort::Text, Flags::JUDGED | Flags::VARIABLE, Some(RepairKind::BareWord))
            }
            _ => (Sort::Text, Flags::JUDGED, Some(RepairKind::BareWord)),
        };
        if is_method_call(word) || QUOTE_TOKENS.iter().any(|token| word.contains(token)) {
            self.tape.note(RepairKind::Guess, start, end);
        }
        if self.goes_on_number(word) {
            self.tape.note(RepairKind::Guess, self.last_node().start as usize, end);
        }
        // `0. 72`
        let joined = word.split_once(". ").map(|(whole, fraction)| format!("{whole}.{fraction}"));
        if let Some(number) = joined.filter(|number| c.rules.best_effort && words::is_json_number(number)) {
            self.tape.note(RepairKind::Guess, start, end);
            self.tape.push_owned(Sort::Text, 0, Span::new(start, end), number);
            self.at = next;
            self.expect = Expect::Next;
            return Ok(());
        }
        self.tape.push(sort, flags, start, end);
        note.into_iter().for_each(|kind| self.tape.note(kind, start, end));
        self.at = next;
        self.expect = Expect::Next;
        let is_whole = words::literal(word).is_some() || (sort != Sort::Text && end < stop);
        if unfinished && !is_whole { Err(self.cut(c)) } else { Ok(()) }
    }

    /// Whether the space before the reader's position may stand inside one number: `[12 500]`, `[0. 72]`, `[0 .5]`.
    pub(super) fn splits_number(&self, c: &Cursor<'_>) -> bool {
        let last = self.last_node();
        if last.is_container() || last.end as usize + 1 != self.at || c.bytes[self.at - 1] != b' ' {
            return false;
        }
        let written = c.text[last.span().range()].trim_start_matches('-');
        let digits = c.skip(self.at, |byte| byte.is_ascii_digit()) - self.at;
        match last.sort() {
            Sort::Int => (digits == GROUP && written.len() <= GROUP) || c.byte(self.at) == b'.',
            // NumPy prints `[1. 2.]`.
            _ if c.byte(self.at + digits) == b'.' => false,
            _ => digits > 0 && written.ends_with('.') && words::number(written).is_some(),
        }
    }

    /// Whether `word` and the number before its comma also read as one: `[1,000]`, `[1,200 kg]`.
    fn goes_on_number(&self, word: &str) -> bool {
        let last = self.last_node();
        if last.sort() != Sort::Int || last.end as usize + 1 != self.at {
            return false;
        }
        let digits = word.bytes().take_while(u8::is_ascii_digit).count();
        digits >= GROUP && (word.starts_with('0') || words::number(word).is_none())
    }

    /// The end of the first part of `... 10` or `3...`, where an ellipsis and an item have no comma between them.
    fn beside_dots(&self, c: &Cursor<'_>) -> Option<usize> {
        let number_end = |at: usize| words::json_number(c.bytes, at).map(|(end, _)| end);
        let is_item = |at: usize| {
            b"\"'{[".contains(&c.byte(at))
                || number_end(at).is_some_and(|end| b",]\r\n".contains(&c.byte(c.skip_spaces(end))))
        };
        match c.dots(self.at) {
            _ if self.top.holds != Holds::Items => None,
            Some(end) => Some(end).filter(|end| is_item(c.skip_spaces(*end))),
            None => Some(c.skip(self.at, |byte| byte.is_ascii_digit()))
                .filter(|end| c.dots(*end).is_some_and(|end| c.byte(c.skip_spaces(end)) == b']')),
        }
    }

    /// The end of the regex literal at the reader's position, whose commas and brackets are its own.
    fn regex_end(&self, c: &Cursor<'_>) -> Option<usize> {
        let mut at = Some(self.at + 1).filter(|_| c.byte(self.at) == b'/')?;
        let mut in_class = false;
        while c.byte(at) != b'/' || in_class {
            match c.byte(at) {
                0 | b'\n' => return None,
                b' ' if c.bytes[at - 1] == b',' => return None,
                b'\\' => at += 1,
                sign @ (b'[' | b']') => in_class = sign == b'[',
                _ => {}
            }
            at += 1;
            c.budget.spend(1);
        }
        let end = c.skip(at + 1, |byte| b"dgimsuvy".contains(&byte));
        b",;}])\r\n".contains(&c.byte(c.skip_spaces(end))).then_some(end)
    }

    /// Whether the comma or semicolon at `at` ends a member's bare value, in which these brackets are `open`.
    fn separator_ends_member(&self, c: &Cursor<'_>, at: usize, open: [usize; 3]) -> bool {
        let (sign, after) = c.sign(at);
        let next = c.gap(after);
        // `1,234`
        let groups_digits = sign == b',' && c.bytes[at - 1].is_ascii_digit() && c.byte(after).is_ascii_digit();
        let starts_member = c.key(next.end, self.in_call()).is_some() && open[2] == 0;
        // Words go on after the comma of `hello, world`.
        let words_stop = next.lines > 0
            || c.is_end(next.end)
            || c.quote(next.end).is_some()
            || b",}]{".contains(&c.sign(next.end).0)
            || words::is_ellipsis(&c.text[next.end..]);
        let is_scalar = || words::is_scalar(c.text[self.at..at].trim_end()) && !groups_digits;
        starts_member || (open == [0; 3] && (words_stop || is_scalar()))
    }

    /// Whether a comment, or the next member or item, follows the space at `at`: `1 // one`, `{a: 1 b: 2}`, `[1 2]`.
    fn space_ends_word(&self, c: &Cursor<'_>, at: usize) -> bool {
        let after = at + 1;
        if matches!(c.byte(after), b' ' | b'\t') {
            return false;
        }
        let is_scalar = || words::is_scalar(c.text[self.at..at].trim_end());
        // In `Bolt #8` the sign starts no comment.
        let is_hash_comment = c.byte(after) == b'#' && (c.byte(after + 1) == b' ' || is_scalar());
        if is_hash_comment || c.starts(after, "//") || c.starts(after, "/*") {
            return true;
        }
        if self.top.holds != Holds::Members {
            return is_scalar() && self.starts_item(c, after);
        }
        let is_one_word = |key: Key| !c.text[after..key.after_colon].contains(' ');
        c.key(after, self.in_call()).is_some_and(|key| key.quoted || (is_scalar() && is_one_word(key)))
    }

    /// Where the bare value at the reader's position ends.
    fn bare_end(&self, c: &Cursor<'_>) -> usize {
        let start = self.at;
        let in_object = self.top.holds == Holds::Members;
        let (mut at, mut open) = (start, [0usize; 3]);
        while !c.is_end(at) && !c.budget.is_spent() {
            let (sign, after) = c.sign(at);
            let so_far = || words::is_scalar(c.text[start..at].trim_end());
            let bracket = |signs: &[u8; 3]| signs.iter().position(|known| *known == sign).unwrap_or(0);
            match sign {
                b'\n' | b'\r' | 0x1b => break,
                // `{"pots":1{"pots":2}`
                b'{' if at > start && so_far() && c.starts_member(c.gap(after).end) => break,
                b'(' | b'[' | b'{' if !(at > start && c.is_boundary(at)) => open[bracket(b"([{")] += 1,
                b')' | b']' | b'}' if open[bracket(b")]}")] > 0 => open[bracket(b")]}")] -= 1,
                b']' | b'}' => break,
                b')' if self.top.closer == b')' => break,
                b',' | b';' if in_object && self.separator_ends_member(c, at, open) => break,
                b',' | b';' if in_object => {}
                b',' if is_amount(&c.text[start..at]) && c.skip(after, |byte| byte.is_ascii_digit()) == after + 3 => {}
                b',' | b';' if open == [0; 3] => break,
                b':' if in_object && so_far() && c.starts_member(c.gap(after).end) => break,
                b'/' if at > start && matches!(c.byte(after), b'/' | b'*') && so_far() => break,
                b'<' | b'`' | b'[' if at > start && c.is_boundary(at) => break,
                b'"' if at > start && in_object && so_far() && c.starts_member(at) => break,
                b' ' | b'\t' if open == [0; 3] && self.space_ends_word(c, at) => return after,
                _ => {}
            }
            at = if sign == 0xff || sign >= 0x80 { at + c.char(at).len_utf8() } else { after };
        }
        at
    }

    /// Whether the next item of a list that lacks its commas starts at `at`.
    fn starts_item(&self, c: &Cursor<'_>, at: usize) -> bool {
        let word = c.skip(at, |byte| !b" \t\r\n,;]})".contains(&byte));
        c.budget.spend(word - at);
        self.top.holds == Holds::Items
            && (words::is_scalar(&c.text[at..word])
                || words::is_ellipsis(&c.text[at..word])
                || c.quote(at).is_some()
                || b"{[".contains(&c.byte(at)))
    }
}
