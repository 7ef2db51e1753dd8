//! Runs the reader: the hot loop of [`plain`](super::plain), and one step for each token that it leaves.
//!
//! A step looks ahead first and changes the state last. If it met the end of a text that is still growing, it
//! changes nothing, and is taken again when there is more.

use super::cursor::Key;
use super::plain::Stop;
use super::reader::{Expect, Halt, Holds, Progress, Reader, Wait};
use super::{Cursor, Flags, Node, Sort, Tape};
use crate::markup;
use crate::report::{RepairKind, Span};

/// A value that is still being written.
pub struct Frontier<'r> {
    pub tape: &'r Tape,
    /// The nodes of that tape, less a key that has no value yet.
    pub nodes: &'r [Node],
    /// The positions of the containers that are open.
    pub containers: Vec<usize>,
    /// The start of the string that is being written, and a node for what is wanted of it.
    pub string: Option<(u32, Node)>,
}

/// Whether the `#` at `at` starts a value such as `#fff` or `#12`, and no comment.
fn is_hashed_value(c: &Cursor<'_>, at: usize) -> bool {
    if c.byte(at) != b'#' || !c.byte(at + 1).is_ascii_hexdigit() {
        return false;
    }
    let end = c.skip_spaces(c.skip(at + 1, |byte| byte.is_ascii_hexdigit()));
    b",}]\r\n".contains(&c.byte(end))
}

impl Reader {
    #[inline]
    pub fn run(&mut self, c: &Cursor<'_>) -> Halt {
        if c.more && !self.is_worth_a_step(c) {
            return Halt::More;
        }
        loop {
            let stop = if self.joining { Stop::NeedsStep } else { self.read_plain(c) };
            if stop == Stop::NeedsText && c.more {
                return Halt::More;
            }
            if self.top.holds == Holds::Root
                && self.expect == Expect::Next
                && (c.more || c.bytes[self.at..].trim_ascii_start().is_empty())
            {
                return Halt::Whole;
            }
            match c.watching(|| self.step(c)).0 {
                _ if !c.budget.spend(1) => return Halt::Spent,
                Ok(()) => {}
                Err(Halt::More) => {
                    // Waiting for a share of what is pending keeps the work linear however long a token grows.
                    let pending = c.bytes.len() - self.at;
                    self.wait = if pending > 128 { Wait::Length(c.bytes.len() + pending / 4) } else { Wait::Anything };
                    return Halt::More;
                }
                Err(halt) => return halt,
            }
        }
    }

    fn step(&mut self, c: &Cursor<'_>) -> Progress {
        if self.top.holds == Holds::Root && self.expect == Expect::Next {
            return self.after_root(c);
        }
        let at = self.at;
        if let Some(quote) = self.joining.then(|| c.quote(at)).flatten() {
            return self.string(c, quote);
        }
        if c.is_end(at) {
            self.settled(c)?;
            return Err(self.end(c, false));
        }
        let is_value = matches!(self.expect, Expect::Value | Expect::Item) && is_hashed_value(c, at);
        if let Some((kind, end)) = c.odd_gap(at)
            && !is_value
        {
            return if kind == RepairKind::Comment { self.comment(c, end) } else { self.skip_noting(c, kind, end) };
        }
        let opens_string = self.expect == Expect::Value && c.starts(at, "```") && c.find(at + 3, "```").is_some();
        if c.is_boundary(at) && !opens_string {
            if c.byte(at + 1) == b'|' {
                c.rests_on(c.skip(at, |byte| byte != b'>' && !byte.is_ascii_whitespace()));
            }
            self.settled(c)?;
            return Err(if markup::is_stray_token(c.text, at) && self.depth() > 0 {
                self.cut(c)
            } else {
                self.end(c, true)
            });
        }
        let (sign, end) = c.sign(at);
        match (self.expect, sign) {
            (Expect::Value, b',' | b';') if self.top.holds == Holds::Members && c.precedes_value(at) => {
                self.skip_noting(c, RepairKind::Comma, end)
            }
            (Expect::Value, b',' | b';' | b'}' | b']') if self.top.holds == Holds::Members => {
                self.settled(c).and_then(|()| self.missing_value())
            }
            (Expect::Value, b',' | b';' | b'}' | b']' | b')') => Err(Halt::Broken("a value")),
            (_, b'}' | b']') => self.closers(c),
            (_, b')') if self.top.closer == b')' => self.closers(c),
            (Expect::Next, b':') if self.is_colon_for_comma(c, end) => self.skip_noting(c, RepairKind::Comma, end),
            (Expect::Next, b',' | b';') if self.top.holds != Holds::Wrapped => {
                if sign == b';' {
                    self.tape.note(RepairKind::Comma, at, end);
                    self.doubt_decimal_comma(c);
                }
                self.comma = at;
                self.expect = if self.top.holds == Holds::Members { Expect::Key } else { Expect::Item };
                self.take_sign(c, end);
                Ok(())
            }
            (Expect::Next | Expect::Item, b'"') if self.is_stray_quote(c) => {
                self.skip_noting(c, RepairKind::UnbalancedQuote, end)
            }
            (Expect::Next, b'.' | 0xe2) if let Some(end) = c.dots(at) => self.skip_noting(c, RepairKind::Ellipsis, end),
            (Expect::Next, _) => self.missing_comma(c),
            (Expect::Item, _) if let Some(end) = c.item_marker(at) => self.skip_noting(c, RepairKind::StrayWords, end),
            (_, b',' | b';') => self.skip_noting(c, RepairKind::Comma, end),
            (Expect::Value, b':')
                if self.top.holds == Holds::Members
                    && !c.byte(end).is_ascii_alphanumeric()
                    && c.starts_value(c.skip_spaces(end)) =>
            {
                self.skip_noting(c, RepairKind::Colon, end)
            }
            (Expect::Key, _) => self.key(c),
            _ => self.value(c),
        }
    }

    /// Before a semicolon, `0,5` may be one number: `[0,5; 0,25]`.
    fn doubt_decimal_comma(&mut self, c: &Cursor<'_>) {
        if let [.., whole, fraction] = self.tape.nodes[..]
            && whole.sort() == Sort::Int
            && c.text.get(whole.end as usize..fraction.start as usize) == Some(",")
        {
            self.tape.note(RepairKind::Guess, whole.start as usize, fraction.end as usize);
        }
    }

    /// Whether a member, or a container after another, follows the colon that ends at `end`.
    fn is_colon_for_comma(&self, c: &Cursor<'_>, end: usize) -> bool {
        let next = c.gap(end).end;
        match self.top.holds {
            Holds::Members => c.starts_member(next) && !matches!(self.last_node().sort(), Sort::Str | Sort::Text),
            Holds::Items => {
                b"}]".contains(&c.bytes[self.at - 1]) && c.byte(next).wrapping_add(2) == c.bytes[self.at - 1]
            }
            _ => false,
        }
    }

    fn missing_comma(&mut self, c: &Cursor<'_>) -> Progress {
        let last_end = self.tape.nodes.last().map_or(0, |node| node.end as usize);
        let before = c.text[..self.at].trim_end_matches([' ', '\t', '\r']);
        let new_paragraph = before.len() == self.at
            && before.strip_suffix('\n').is_some_and(|rest| rest.trim_end_matches('\r').ends_with('\n'));
        let splits_number = self.top.holds == Holds::Items && self.splits_number(c);
        match self.top.holds {
            Holds::Wrapped => return Err(Halt::Broken("`)`")),
            // Prose after a value that was never closed.
            _ if new_paragraph && !c.starts_value(self.at) && !(self.bare_keys && self.headless) => {
                self.settled(c)?;
                self.at = before.trim_end().len();
                return Err(self.end(c, false));
            }
            Holds::Items
                if !c.starts_value(self.at)
                    && !c.bytes[last_end..self.at].contains(&b'\n')
                    && c.byte(self.at) != b'(' =>
            {
                return self.stray_words(c);
            }
            _ => self.settled(c)?,
        }
        if splits_number {
            self.tape.note(RepairKind::Guess, self.last_node().start as usize, self.at + 1);
        }
        // An empty string right after another is sooner two of its quotes.
        if self.top.holds == Holds::Items && last_end + 1 == self.at && c.bytes[self.at..].starts_with(b"\"\"") {
            self.tape.note(RepairKind::Guess, last_end, self.at + 2);
        }
        self.tape.note(RepairKind::Comma, self.at, self.at);
        self.comma = 0;
        self.expect = if self.top.holds == Holds::Members { Expect::Key } else { Expect::Item };
        Ok(())
    }

    /// Whether `key`, which stands where an item belongs, starts a member: `["a": 1]`, and not `[note: none]`.
    fn starts_pair(&self, c: &Cursor<'_>, key: Key) -> bool {
        if !c.starts_value(c.gap(key.after_colon).end) {
            return false;
        }
        match self.is_empty() {
            _ if key.quoted => true,
            true => c.byte(key.after_colon) == b' ',
            false => self.bare_keys && self.parent() == Holds::Members,
        }
    }

    fn value(&mut self, c: &Cursor<'_>) -> Progress {
        let (at, (sign, end)) = (self.at, c.sign(self.at));
        let key = c.key(at, false).filter(|_| self.top.holds != Holds::Root);
        if self.expect == Expect::Item {
            if key.is_some_and(|key| self.starts_pair(c, key)) {
                return self.pair_in_list(c);
            }
            if self.doubts_last_string() && self.leaves_quotation_open(c) {
                self.settled(c)?;
                self.tape.note(RepairKind::Guess, self.last_node().start as usize, at);
                self.trusted.0 = 0;
                return Ok(());
            }
            if self.doubts_last_string() && !c.starts_value(at) {
                return self.reread_last_string(c);
            }
        } else if key.is_some() && c.starts_member(at) && self.has_spare_brace(c)? {
            return self.supply_brace(c);
        } else if key.is_some_and(|key| key.quoted || self.bare_keys)
            && c.text[..at].trim_end_matches([' ', '\t']).ends_with('\n')
        {
            self.settled(c)?;
            return self.missing_value();
        }
        if let Some(quote) = c.quote(at) {
            return self.string(c, quote);
        }
        // As in Python, `("loam")` is no tuple.
        if sign == b'('
            && self.top.holds == Holds::Members
            && c.quote(end).is_some()
            && c.end_of_lone_scalar(end).is_some()
        {
            self.settled(c)?;
            self.tape.note(RepairKind::Collection, at, end);
            self.enter_wrapper(end);
            return Ok(());
        }
        let is_tuple = sign == b'(' && {
            let inner = c.skip(at + 1, |byte| !b"()[{,\"'\n".contains(&byte));
            c.byte(inner) != b')' || inner == at + 1
        };
        if !matches!(sign, b'{' | b'[') && !is_tuple {
            return self.bare(c);
        }
        let doubled = sign == b'{' && c.byte(end) == b'{' && self.opens_template(c, end + 1);
        self.settled(c)?;
        if self.depth() >= c.rules.max_depth {
            return Err(Halt::TooDeep);
        }
        let (holds, closer) = match sign {
            b'{' => (Holds::Members, b'}'),
            b'[' => (Holds::Items, b']'),
            _ => (Holds::Items, b')'),
        };
        self.enter(holds, closer, at);
        self.take_sign(c, end + usize::from(doubled));
        self.top.doubled = doubled;
        if doubled || is_tuple {
            self.tape.note(if doubled { RepairKind::TemplateBraces } else { RepairKind::Collection }, at, self.at);
        }
        Ok(())
    }

    /// Whether `{{` is a template's brace, and not a set whose first item is an object.
    fn opens_template(&self, c: &Cursor<'_>, inside: usize) -> bool {
        let first = c.gap(inside).end;
        c.starts(first, "}}") || c.key(first, false).is_some()
    }

    /// What there is of the value so far. `kept_from` gives, of the start of a string that is being written, the
    /// place from which its text is wanted.
    pub fn frontier(&self, c: &Cursor<'_>, kept_from: &dyn Fn(usize) -> usize) -> Frontier<'_> {
        let is_at_value = matches!(self.expect, Expect::Value | Expect::Item) && !self.joining;
        let string = c.quote(self.at).filter(|_| is_at_value).map(|quote| {
            let start = self.at + quote.opening;
            let mut scratch = Reader::new(self.at, 0);
            let from = kept_from(start);
            let end = c
                .closer(quote, from, usize::MAX)
                .map_or_else(|| super::strings::whole_escapes(c, from), |closer| closer.0);
            scratch.push_string(c, Span::new(from, end), quote, Flags::GROWING);
            (start as u32, scratch.last_node())
        });
        let frames =
            self.outer.iter().chain([&self.top]).filter(|frame| matches!(frame.holds, Holds::Items | Holds::Members));
        // Not `self.top`, which in `"a": f(` is the call around the value.
        let is_in_object = frames.clone().next_back().is_some_and(|frame| frame.holds == Holds::Members);
        let has_lone_key = string.is_none() && is_at_value && self.expect == Expect::Value && is_in_object;
        let nodes = match &self.tape.nodes[..self.tape.nodes.len() - usize::from(has_lone_key)] {
            // The name of a call whose arguments have not begun is nothing to show.
            [call, _] if call.sort() == Sort::Call && string.is_none() => &[],
            nodes => nodes,
        };
        Frontier { tape: &self.tape, nodes, containers: frames.map(|frame| frame.node as usize).collect(), string }
    }
}
