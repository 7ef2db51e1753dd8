//! Whatever stands where a key belongs.

use super::cursor::QuoteMarks;
use super::reader::{Expect, Holds, Progress};
use super::{Cursor, Flags, Halt, Reader, Sort, words};
use crate::report::{RepairKind, Span};

/// Whether one string or scalar stands at `at`, and then a comma and a member.
fn is_before_member(c: &Cursor<'_>, at: usize) -> bool {
    let end = match c.quote(at) {
        Some(quote) => c.closer(quote, at + quote.opening, usize::MAX).map_or(at, |closer| closer.1),
        None => c.skip(at, |byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte)),
    };
    c.starts_value(at) && c.byte(end) == b',' && c.starts_member(c.gap(end + 1).end)
}

impl Reader {
    pub(super) fn key(&mut self, c: &Cursor<'_>) -> Progress {
        let at = self.at;
        let key = c.key(self.at, self.in_call());
        // A brace may as well start the next item of the list around this object.
        let may_be_item = c.byte(at) != b'{' || self.parent() != Holds::Items;
        if key.is_none() && may_be_item && c.starts_value(at) && self.item_in_object(c)? {
            return Ok(());
        }
        if self.doubts_last_string() && !key.is_some_and(|key| key.quoted || self.bare_keys) && !c.is_cut_key(at) {
            return self.reread_last_string(c);
        }
        match (c.sign(at).0, c.quote(at)) {
            (_, Some(quote)) => self.quoted_key(c, quote),
            (b'(', _) if key.is_some() => self.decorated_key(c, "(\"", "\"):"),
            (b'{' | b'[' | b'(', _) if self.is_empty() && !self.top.doubled && !self.in_call() && !self.headless => {
                self.settled(c)?;
                self.become_other();
                Ok(())
            }
            (b'{', _) if self.parent() == Holds::Items => {
                self.settled(c)?;
                self.tape.note(RepairKind::Bracket, at, at);
                self.leave(at);
                self.expect = Expect::Item;
                Ok(())
            }
            (b'{' | b'[', _) => Err(Halt::Broken("a key")),
            (b'*', _) if c.starts(at, "**\"") => self.decorated_key(c, "**\"", "\"**:"),
            _ if words::is_ellipsis(&c.text[at..]) => {
                self.skip_noting(c, RepairKind::Ellipsis, c.skip(at, |byte| !b",}]\n\"".contains(&byte)))
            }
            _ => self.bare_key(c),
        }
    }

    /// Finishes a member's key, which is on the tape, given where it ends and where its colon does.
    fn take_colon(&mut self, c: &Cursor<'_>, key_end: usize, colon: Option<(usize, usize)>) -> Progress {
        if (std::mem::take(&mut self.suspect_key) || colon.is_none())
            && let Some(key) = self.tape.nodes.last_mut()
        {
            key.flag(Flags::SUSPECT);
        }
        let (start, end) = colon.unwrap_or((key_end, key_end));
        if !c.bytes[key_end..start].iter().all(|byte| b" \t\r\n".contains(byte)) {
            self.tape.note(RepairKind::Space, key_end, start);
        }
        match &c.text[start..end] {
            ":" => {}
            "=" if self.in_call() => {}
            sign => self.tape.note(if sign.is_ascii() { RepairKind::Colon } else { RepairKind::FullWidth }, start, end),
        }
        self.at = end;
        self.expect = Expect::Value;
        Ok(())
    }

    fn quoted_key(&mut self, c: &Cursor<'_>, quote: QuoteMarks) -> Progress {
        let start = self.at + quote.opening;
        let closer = c.closer(quote, start, usize::MAX);
        let (end, after) = closer.unwrap_or((c.bytes.len(), c.bytes.len()));
        let next = c.gap(after).end;
        if let Some(colon) = closer.and_then(|_| c.colon(next)) {
            self.settled(c)?;
            self.push_string(c, Span::new(start, end), quote, 0);
            // It has run on to the closing quote of a later key.
            if c.text[start..end].contains('\n') && c.text[start..end].contains(':') {
                self.tape.note(RepairKind::Guess, start, end);
            }
            return self.take_colon(c, after, Some((next, colon)));
        }
        let colon = if c.starts(next, ",:") { Some(next + 2) } else { c.precedes_value(next).then_some(next + 1) };
        if let Some(colon) = colon
            && closer.is_some()
            && !self.is_empty()
        {
            self.settled(c)?;
            self.push_string(c, Span::new(start, end), quote, Flags::SUSPECT);
            return self.take_colon(c, after, Some((next, colon)));
        }
        let stands_alone = closer.is_some() && matches!(c.sign(next).0, b',' | b'}' | b';');
        // No set has a member for its third item, so the comma may stand for a colon.
        if stands_alone && self.is_empty() && c.byte(next) == b',' && is_before_member(c, c.gap(next + 1).end) {
            self.settled(c)?;
            self.push_string(c, Span::new(start, end), quote, Flags::SUSPECT);
            self.tape.note(RepairKind::Guess, next, next + 1);
            return self.take_colon(c, after, Some((next, next + 1)));
        }
        if stands_alone && self.is_empty() && !self.in_call() && !self.headless {
            self.settled(c)?;
            self.become_other();
            return Ok(());
        }
        // The closing quote is missing, doubled or another sort, or there are quotes inside.
        let sign = c.skip(start, |byte| !b":,{}[]\n".contains(&byte));
        let is_damaged = c.byte(sign) == b':'
            && (sign < end || !c.starts_value(next) || next == after)
            && !(stands_alone && sign > end);
        if is_damaged && (closer.is_some() || c.text[sign..].trim_end().ends_with(['}', '`'])) {
            self.settled(c)?;
            let is_quote = |c: char| "\"'“”‘’ \\".contains(c);
            let written = &c.text[start..sign];
            let first = if written.trim_matches(is_quote).contains('"') {
                start
            } else {
                sign - written.trim_start_matches(is_quote).len()
            };
            let last = first + c.text[first..sign].trim_end_matches(is_quote).len();
            self.push_string(c, Span::new(first, last), quote, Flags::SUSPECT);
            self.tape.note(RepairKind::UnbalancedQuote, self.at, sign);
            return self.take_colon(c, sign, Some((sign, sign + 1)));
        }
        self.settled(c)?;
        if c.is_end(next) {
            self.at = next;
            return Err(self.cut(c));
        }
        // `"minutes="20"`
        if c.text[start..end].ends_with('=') {
            return Err(Halt::Broken("a key and a colon"));
        }
        self.push_string(c, Span::new(start, end), quote, 0);
        if stands_alone || c.starts_member(next) {
            self.at = after;
            return self.missing_value();
        }
        self.take_colon(c, after, None)
    }

    /// `**"name"**:`, `("name"):`
    fn decorated_key(&mut self, c: &Cursor<'_>, before: &str, after: &str) -> Progress {
        let start = self.at + before.len();
        let end = c.skip(start, |byte| !b"\"\\\n".contains(&byte));
        if !c.starts(end, after) {
            return self.bare_key(c);
        }
        self.settled(c)?;
        let colon = end + after.len() - 1;
        self.tape.push(Sort::Str, 0, start, end);
        self.tape.note(RepairKind::QuoteStyle, self.at, colon);
        self.take_colon(c, colon, Some((colon, colon + 1)))
    }

    fn bare_key(&mut self, c: &Cursor<'_>) -> Progress {
        let at = self.at;
        let mut end = self.at;
        while !c.is_end(end)
            && !b":=,;{}[]()\n".contains(&c.sign(end).0)
            && (c.quote(end).is_none_or(|quote| quote.opening > 1 && c.bytes[end].is_ascii_alphabetic())
                || c.bytes[end] == b'\'' && c.char(end + 1).is_alphabetic() && !c.bytes[..end].ends_with(b" "))
        {
            end += c.char(end).len_utf8();
        }
        let word = c.text[at..end].trim_end();
        let word_end = at + word.len();
        // The opening quote is missing.
        let sign = c
            .quote(end)
            .filter(|_| end == word_end)
            .map_or(end, |quote| c.skip(end + quote.opening, |byte| b" \t\"".contains(&byte)));
        let colon = c.colon(sign).map(|after| (sign, after)).filter(|_| !word.is_empty());
        let is_name = !word.is_empty() && !word.contains(' ');
        let introduces_member = colon.is_some_and(|(_, after)| !is_name && c.starts_member(c.gap(after).end));
        if colon.is_some() && !introduces_member {
            self.settled(c)?;
            // TypeScript marks an optional field with `?`.
            let name = word.trim_matches('*');
            let name = name.strip_suffix('?').filter(|_| is_name).unwrap_or(name);
            let start = at + word.len() - word.trim_start_matches('*').len();
            self.tape.push(Sort::Str, 0, start, start + name.len());
            if sign > end {
                self.tape.note(RepairKind::UnbalancedQuote, at, sign);
            } else if !self.in_call() {
                self.tape.note(RepairKind::BareKey, at, word_end);
            }
            self.bare_keys |= sign == end;
            return self.take_colon(c, sign, colon);
        }
        if c.is_end(end) {
            self.settled(c)?;
            self.at = end;
            return Err(self.cut(c));
        }
        if self.is_empty() && matches!(c.sign(end).0, b',' | b'}') && !self.in_call() && !self.headless {
            self.settled(c)?;
            self.become_other();
            return Ok(());
        }
        let lacks_colon = is_name && end > word_end && c.starts_value(end) && c.key(end, false).is_none();
        if lacks_colon && (self.bare_keys || self.is_empty() || self.comma != 0) {
            self.settled(c)?;
            self.tape.push(Sort::Str, 0, at, word_end);
            self.tape.note(RepairKind::BareKey, at, word_end);
            return self.take_colon(c, word_end, None);
        }
        if self.in_call() {
            return Err(Halt::Broken("an argument's name"));
        }
        self.stray_words(c)
    }

    /// Drops words between members.
    pub(super) fn stray_words(&mut self, c: &Cursor<'_>) -> Progress {
        let at = self.at;
        let mut parens = 0;
        let mut end = at;
        while !c.is_end(end) {
            match c.sign(end).0 {
                b'(' => parens += 1,
                b')' if parens > 0 => parens -= 1,
                b'\n' => break,
                b'"' | b'{' | b'}' | b'[' | b']' | b',' | b';' if parens == 0 && end > at => break,
                b'\'' if parens == 0 && end > at && c.bytes[end - 1] == b' ' => break,
                _ => {}
            }
            end += c.char(end).len_utf8();
        }
        self.settled(c)?;
        if c.is_end(end) {
            self.at = end;
            return Err(self.cut(c));
        }
        self.drop_words(c, at, end);
        self.at = end;
        Ok(())
    }
}
