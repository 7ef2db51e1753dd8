//! Closing brackets that are wrong, early, swallowed by a comment, or never written.

use super::reader::{Expect, Frame, Holds, Progress};
use super::{Cursor, Halt, Reader, Sort, words};
use crate::report::RepairKind;
use crate::sorting::sort_by_key;

/// How many closers in a row are weighed against the open containers.
const LONGEST_RUN: usize = 12;

/// The fewest closers to add, drop or change to make `written` into each prefix of `wanted`.
fn distances(written: &[u8], wanted: &[u8]) -> Vec<usize> {
    let mut row: Vec<usize> = (0..=wanted.len()).collect();
    for sign in written {
        let mut diagonal = row[0];
        row[0] += 1;
        for (index, closer) in wanted.iter().enumerate() {
            let best = (diagonal + usize::from(sign != closer)).min(row[index] + 1).min(row[index + 1] + 1);
            diagonal = std::mem::replace(&mut row[index + 1], best);
        }
    }
    row
}

impl Reader {
    /// The open containers, from the innermost out.
    fn frames(&self) -> impl Iterator<Item = &Frame> {
        [&self.top].into_iter().chain(self.outer.iter().rev()).take(self.depth())
    }

    fn note_trailing_comma(&mut self) {
        if self.comma != 0 && self.expect != Expect::Next {
            self.tape.note(RepairKind::Comma, self.comma, self.comma + 1);
        }
    }

    /// Takes a closer that the hot loop left. What follows a run of wrong ones tells how much they close.
    pub(super) fn closers(&mut self, c: &Cursor<'_>) -> Progress {
        let (sign, end) = c.sign(self.at);
        if sign == self.top.closer {
            let second = self.top.doubled && c.byte(end) == b'}';
            // `{{"a": 1}, {"a": 2}}` was a set after all.
            if self.top.doubled
                && !second
                && c.byte(end) == b','
                && c.byte(c.gap(end + 1).end) == b'{'
                && self.parent() != Holds::Items
            {
                return Err(Halt::Broken("`}}`"));
            }
            self.settled(c)?;
            self.note_trailing_comma();
            self.take_sign(c, end + usize::from(second));
            self.leave(self.at);
            return Ok(());
        }
        let mut written = Vec::new();
        let mut end = self.at;
        while let (sign @ (b'}' | b']' | b')'), after) = c.sign(c.gap(end).end)
            && written.len() < LONGEST_RUN
        {
            written.push(sign);
            end = after;
        }
        let next = c.gap(end).end;
        let comma = matches!(c.sign(next).0, b',' | b';');
        let next = if comma { c.gap(c.sign(next).1).end } else { next };
        let goes_on_in = match c.key(next, false) {
            Some(key) if key.quoted || (self.bare_keys && (comma || c.starts_value(c.gap(key.after_colon).end))) => {
                Some(Holds::Members)
            }
            _ if (comma || c.byte(next) == b'{') && c.starts_value(next) && !c.is_boundary(next) => Some(Holds::Items),
            _ => None,
        };
        self.settled(c)?;

        let frames: Vec<Frame> = self.frames().take(2 * LONGEST_RUN).copied().collect();
        let costs = distances(&written, &frames.iter().map(|frame| frame.closer).collect::<Vec<_>>());
        let fits = |count: &usize| frames.get(*count).map(|frame| frame.holds) == goes_on_in;
        let mut counts: Vec<usize> = (0..frames.len()).filter(fits).collect();
        if counts.is_empty() || (goes_on_in == Some(Holds::Items) && !comma && costs[frames.len()] < costs[counts[0]]) {
            counts = (0..=frames.len()).collect();
        }
        if goes_on_in.is_none() && written.len() >= frames.len() {
            counts = vec![frames.len()];
        }
        // A forgotten closer is likelier than a surplus one.
        sort_by_key(&mut counts, |count| (costs[*count], usize::MAX - count));
        let tied = goes_on_in.is_some() && counts.get(1).is_some_and(|second| costs[*second] == costs[counts[0]]);
        self.has_second_reading |= tied;
        self.note_trailing_comma();
        self.tape.note(RepairKind::Bracket, self.at, end);
        for _ in 0..counts[usize::from(tied && self.second_reading)] {
            self.leave(end);
        }
        self.at = end;
        self.trusted.0 = 0;
        self.comma = 0;
        self.expect = Expect::Next;
        Ok(())
    }

    fn reopen(&mut self) {
        self.outer.push(self.top);
        self.top = Frame { doubled: false, ..self.closed };
        self.expect = Expect::Next;
    }

    /// Whether the container that was closed last ends the tape so far.
    fn closed_is_last(&self) -> bool {
        let last = self.closed.node as usize;
        last > self.top.node as usize && last + self.tape.nodes[last].size() == self.tape.nodes.len()
    }

    /// Takes an item where a key belongs, if a later `]` has no opener: the list before it was closed early, or the
    /// scalar before it lacks its `[`. False if it is no such item.
    pub(super) fn item_in_object(&mut self, c: &Cursor<'_>) -> Result<bool, Halt> {
        let after_list = self.closed.holds == Holds::Items && self.closed_is_last();
        let after_scalar =
            self.comma != 0 && !self.closed_is_last() && !self.is_empty() && self.depth() < c.rules.max_depth;
        let closer = (after_list || after_scalar).then(|| unopened(c, self.at, b']')).flatten();
        let holds_keys = |closer: usize| {
            c.text[self.at..closer].contains("\":") && !(after_list && b"{[".contains(&c.byte(self.at)))
        };
        self.settled(c)?;
        if closer.is_none_or(holds_keys) {
            return Ok(false);
        }
        self.tape.note(RepairKind::Bracket, self.at, closer.unwrap_or(self.at) + 1);
        if after_list {
            self.reopen();
        } else if let Some(first) = self.tape.nodes.pop() {
            self.enter(Holds::Items, b']', first.start as usize);
            self.tape.nodes.push(first);
        }
        self.expect = Expect::Item;
        self.trusted.0 = 0;
        Ok(true)
    }

    /// Whether the key in a list starts an item that has lost its `{`: a `}` ends that item, and the key is the list's
    /// first or one that the item before it has too.
    fn lacks_opener(&self, c: &Cursor<'_>, after_object: bool) -> bool {
        let key = c.text[self.at..].trim_start_matches(['"', '\'']);
        let is_same = |name: &str| key.strip_prefix(name).is_some_and(|rest| rest.starts_with(['"', '\'', ':']));
        let repeats = || {
            c.budget.spend(self.tape.nodes[self.closed.node as usize].size());
            self.tape.members(self.closed.node as usize, c.text).any(|(name, _)| is_same(&name))
        };
        let ends_item = |closer: usize| {
            let next = c.gap(closer + 1).end;
            c.byte(next) == b']' || (c.byte(next) == b',' && (after_object || c.byte(c.gap(next + 1).end) == b'{'))
        };
        // Among objects, the `[` itself was meant for one.
        let is_first = self.is_empty() && !(self.parent() == Holds::Items && self.closed.holds == Holds::Members);
        (is_first || (after_object && repeats())) && unopened(c, self.at, b'}').is_some_and(ends_item)
    }

    /// Whether the rest of the value closes an object, and then every container that is open.
    pub(super) fn has_spare_brace(&mut self, c: &Cursor<'_>) -> Result<bool, Halt> {
        if self.is_balanced || self.top.holds != Holds::Members {
            return Ok(false);
        }
        let end = unopened(c, self.at, b'}')
            .and_then(|spare| self.frames().try_fold(spare, |last, frame| unopened(c, last + 1, frame.closer)));
        self.settled(c)?;
        self.is_balanced = end.is_none();
        Ok(end.is_some())
    }

    /// Opens an object at the reader's position, where its `{` is missing.
    pub(super) fn supply_brace(&mut self, c: &Cursor<'_>) -> Progress {
        if self.depth() >= c.rules.max_depth {
            return Err(Halt::TooDeep);
        }
        self.tape.note(RepairKind::Bracket, self.at, self.at);
        self.enter(Holds::Members, b'}', self.at);
        Ok(())
    }

    /// Whether the quote at the reader's position stands alone beside an object in a list of objects.
    pub(super) fn is_stray_quote(&self, c: &Cursor<'_>) -> bool {
        let is_stray = match self.expect {
            // A string that holds JSON has its quotes escaped.
            Expect::Item => {
                c.byte(self.at + 1) == b'{' && {
                    let key = c.skip(self.at + 2, |byte| byte.is_ascii_whitespace());
                    c.byte(key) == b'"' && c.char(key + 1).is_alphabetic() && c.starts_member(key)
                }
            }
            _ => c.bytes[self.at - 1] == b'}' && b",]".contains(&c.byte(c.gap(self.at + 1).end)),
        };
        self.top.holds == Holds::Items && self.closed.holds == Holds::Members && self.closed_is_last() && is_stray
    }

    /// A key in a list: an item lacks its `{`, or the list is an object or lacks its `]`, or its last object was closed
    /// early.
    pub(super) fn pair_in_list(&mut self, c: &Cursor<'_>) -> Progress {
        let after_object = self.closed.holds == Holds::Members && !self.closed.call && self.closed_is_last();
        let lacks_opener = self.lacks_opener(c, after_object);
        self.settled(c)?;
        if lacks_opener {
            return self.supply_brace(c);
        }
        if self.is_empty() {
            self.become_other();
            return Ok(());
        }
        let in_object = self.parent() == Holds::Members;
        self.has_second_reading |= after_object && in_object;
        self.tape.note(RepairKind::Bracket, self.at, self.at);
        if after_object && (!in_object || self.second_reading) {
            self.reopen();
        } else if in_object {
            self.leave(self.at);
        } else {
            return Err(Halt::Broken("an item"));
        }
        self.expect = Expect::Key;
        self.comma = 0;
        self.suspect_key = true;
        Ok(())
    }

    /// Takes surplus closers, and goes on if more members show that the value was closed early.
    pub(super) fn after_root(&mut self, c: &Cursor<'_>) -> Progress {
        let mut end = self.at;
        let mut next = c.skip(end, |byte| byte.is_ascii_whitespace());
        while b"}]".contains(&c.byte(next)) && self.closed.holds != Holds::Root {
            end = next + 1;
            next = c.skip(end, |byte| byte.is_ascii_whitespace());
        }
        let comma = c.byte(next) == b',';
        let next = if comma { c.gap(next + 1).end } else { next };
        let goes_on = match self.closed.holds {
            Holds::Members if !self.closed.call && (comma || c.byte(next) == b'"') => {
                let is_member = |key: super::cursor::Key| {
                    (key.quoted || self.bare_keys) && c.starts_value(c.gap(key.after_colon).end)
                };
                let is_closed = || unopened(c, next, b'}').is_some();
                match c.key(next, false) {
                    Some(key) if is_member(key) => comma || is_closed(),
                    // `}, "seats" 2}`
                    key => comma && (key.is_some() || c.byte(next) == b'"') && is_closed(),
                }
            }
            Holds::Items => comma && c.starts_value(next) && c.byte(next) != b'[' && unopened(c, next, b']').is_some(),
            _ => false,
        };
        if end > self.at || goes_on {
            self.tape.note(RepairKind::Bracket, self.at - usize::from(goes_on), end);
        }
        self.at = end;
        if !goes_on {
            return Err(Halt::Whole);
        }
        self.reopen();
        Ok(())
    }

    /// Skips the comment that ends at `end`, less the closers that it swallowed.
    pub(super) fn comment(&mut self, c: &Cursor<'_>, mut end: usize) -> Progress {
        let text = c.text[self.at..end].trim_end();
        let next = c.skip(end, |byte| byte.is_ascii_whitespace());
        let is_last = !text.ends_with("*/") && (c.is_end(next) || c.is_boundary(next));
        self.settled(c)?;
        let mut body = text;
        let swallowed =
            is_last
                && self.frames().collect::<Vec<_>>().iter().rev().all(|frame| {
                    body.strip_suffix(char::from(frame.closer)).map(|rest| body = rest.trim_end()).is_some()
                });
        if swallowed && self.depth() > 0 && !body.contains(['{', '[']) {
            end = self.at + body.len();
            if body.contains("\":") || (self.top.holds == Holds::Items && body.contains(',')) {
                self.tape.note(RepairKind::Guess, self.at, end);
            }
        }
        let said = text.trim_start_matches(['/', '*', '#', ' ']);
        if self.expect != Expect::Value
            && (said.starts_with("...") || said.starts_with('…'))
            && words::is_ellipsis(said)
        {
            self.tape.note(RepairKind::Ellipsis, self.at, end);
        }
        self.skip_noting(c, RepairKind::Comment, end)
    }

    /// The value's text ends between tokens. `shown` if the model went on to close a fence or a tag.
    pub(super) fn end(&mut self, c: &Cursor<'_>, shown: bool) -> Halt {
        let finished = shown || c.rules.finished;
        let in_lines = self.headless && self.depth() == 1 && self.expect == Expect::Next;
        match self.expect {
            _ if self.tape.nodes.is_empty() => return Halt::Broken("a value"),
            Expect::Value if self.top.holds == Holds::Wrapped => return Halt::Broken("a value"),
            Expect::Value if finished => drop(self.missing_value()),
            // An opener with nothing after it is no empty list.
            _ if self.is_empty() && self.top.holds != Holds::Wrapped => return self.cut(c),
            // The model broke off, and closed its fence all the same.
            Expect::Item if self.comma != 0 && !c.rules.finished => return self.cut(c),
            _ if finished || in_lines => {}
            Expect::Next if self.depth() == 1 && self.top.holds == Holds::Members => {
                self.leave(self.at);
                return Halt::Cut { only_outer_closer: true };
            }
            _ => return self.cut(c),
        }
        self.note_trailing_comma();
        self.tape.note(RepairKind::Closers, self.at, self.at);
        while self.top.holds != Holds::Root {
            self.leave(self.at);
        }
        Halt::Whole
    }

    /// Closes what there is of a value that was cut off.
    pub(super) fn cut(&mut self, c: &Cursor<'_>) -> Halt {
        if self.expect == Expect::Value && self.top.holds != Holds::Items {
            self.tape.push(Sort::Null, 0, self.at, self.at);
        }
        while self.top.holds != Holds::Root {
            self.leave(self.at.min(c.bytes.len()));
        }
        Halt::Cut { only_outer_closer: false }
    }

    /// Closes what was read of a broken value, so that its keys can be looked at.
    pub fn abandon(&mut self, c: &Cursor<'_>) {
        self.cut(c);
    }
}

/// The next closer that nothing from `from` on opened, if it is `closer` and comes before the paragraph ends.
fn unopened(c: &Cursor<'_>, from: usize, closer: u8) -> Option<usize> {
    let mut at = from;
    let mut depth = 0usize;
    let found = loop {
        match c.byte(at) {
            _ if c.is_end(at) || c.starts(at, "\n\n") || c.starts(at, "```") => break false,
            b'"' => {
                at = c
                    .quote(at)
                    .and_then(|quote| c.closer(quote, at + quote.opening, usize::MAX))
                    .map_or(at, |found| found.1 - 1)
            }
            b'{' | b'[' => depth += 1,
            sign @ (b'}' | b']') if depth == 0 => break sign == closer,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
        if c.budget.is_spent() {
            break false;
        }
    };
    c.budget.spend(at - from);
    found.then_some(at)
}
