//! Where the next answer may start: past reasoning, inside tags, fences and tool calls.
//!
//! The locator only ever sees the text between values, since the reader tells it where each one ends. So markup
//! inside a string is content.

mod brackets;
mod calls;
pub(crate) mod markup;
mod mentions;
mod pair;
mod reasoning;
mod start;

pub(crate) use brackets::end_of_broken;
use calls::Header;
use markup::{Added, BARE_HARMONY, CALL_TAGS, CALL_TOKENS, DATA_LANGUAGES, PREAMBLE, REASONING_TOKENS};
pub(crate) use mentions::leads_to_example;
use reasoning::{Closer, reasoning_tag};
pub(crate) use start::{Start, Way};

use crate::report::Span;
use crate::slices::tail;
use crate::syntax::scan::next_token;
use crate::syntax::{Cursor, tag_at};

/// How strongly a candidate's place marks it as the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    /// Assigned to a name among other code.
    InCode,
    Bare,
    Fenced,
    Call,
    Tagged,
}

pub(crate) enum Find {
    Start(Start),
    /// The content of a fence or tag pair that does not start with JSON.
    Region(Span, Rank),
    /// A closing reasoning tag that was never opened: all before it was reasoning.
    Withdraw,
    /// The text ends inside reasoning or a call's opener, which starts here.
    Cut(usize),
    /// The end of the text or, in a stream, of what can be told so far.
    End,
}

/// Text that is no part of an answer written in lines or prose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Hidden {
    Reasoning,
    Token,
    Code,
    Echo,
    Value,
}

#[derive(Clone, Copy, Debug)]
struct Fence {
    opener: usize,
    content: usize,
    is_code: bool,
    is_yaml: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Locator {
    pub at: usize,
    pub hidden: Vec<(Span, Hidden)>,
    /// How many of the caller's tags have been passed.
    pub tags_passed: usize,
    pub saw_reasoning: bool,
    /// Where the last fence line, tag, token or value ended.
    fresh: usize,
    fence: Option<Fence>,
    /// The end of the caller's last tag, if that opened a pair.
    tag_open: Option<usize>,
    /// The caller's next tag: its start, and whether it has a slash.
    next_tag: Option<(usize, bool)>,
    reasoning: Option<(usize, Closer)>,
    last_start: Option<usize>,
    after_call: bool,
    /// In a stream: the candidate to find again, and the depth of a broken one that has not ended yet.
    pending: Option<Start>,
    broken_depth: usize,
    ended: bool,
}

const MAY_MATTER: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] = matches!(byte as u8, b'{' | b'[' | b'<' | b'`' | b'~' | b'(' | 0xef);
        byte += 1;
    }
    table
};

/// The longest tag or token that the end of a growing text may have cut in two.
const LONGEST_MARKUP: usize = 64;

impl Locator {
    /// Goes on after a value that ends at `end`.
    pub fn resume(&mut self, end: usize) {
        (self.at, self.fresh) = (end, end);
    }

    pub fn is_reasoning(&self) -> bool {
        self.reasoning.is_some()
    }

    pub fn hide(&mut self, span: Span, why: Hidden) {
        self.hidden.push((span, why));
    }

    fn pass(&mut self, start: usize, end: usize, why: Hidden) {
        self.hide(Span::new(start, end), why);
        self.resume(end);
    }

    /// Makes `start` the next find.
    pub fn back_to(&mut self, start: Start) {
        self.pending = Some(start);
    }

    /// Goes on after a broken value that has `depth` containers open at `at`, once its end has come.
    pub fn skip_broken(&mut self, at: usize, depth: usize) {
        self.resume(at);
        self.broken_depth = depth;
    }

    /// Where the last reasoning or markup ends.
    pub fn prose_start(&self) -> usize {
        self.hidden.last().map_or(0, |last| last.0.end as usize)
    }

    /// The rank that what stands before a candidate gives it.
    pub fn rank_ahead(&self, start: Start) -> Rank {
        match self.fence {
            _ if self.tag_open.is_some() => Rank::Tagged,
            _ if start.in_call => Rank::Call,
            Some(fence) if !fence.is_code => Rank::Fenced,
            _ => Rank::Bare,
        }
    }

    /// The rank of the candidate at `start`, if it is plain JSON that is bare or opens a fence of data.
    #[inline]
    pub fn plain_rank(&self, c: &Cursor<'_>, start: Start) -> Option<Rank> {
        match self.fence {
            _ if start.way != Way::Json || start.in_call || c.rules.tag.is_some() => None,
            None => Some(Rank::Bare),
            Some(fence) => (!fence.is_code && next_token(c.bytes, fence.content).1 == start.at).then_some(Rank::Fenced),
        }
    }

    /// Whether all that follows `end` is the closing of the open fence, and prose that can hold no candidate or markup.
    #[inline]
    pub fn is_last(&self, c: &Cursor<'_>, end: usize) -> bool {
        let rest = c.bytes[end..].trim_ascii_start();
        let rest = if self.fence.is_some() {
            rest.strip_prefix(b"```").filter(|rest| matches!(rest, [] | [b'\r' | b'\n', ..]))
        } else {
            Some(rest)
        };
        rest.map(<[u8]>::trim_ascii_start).is_some_and(|rest| {
            rest.first().is_none_or(u8::is_ascii_uppercase)
                && !rest.iter().any(|byte| MAY_MATTER[*byte as usize] || *byte == b'"')
        })
    }

    pub fn next(&mut self, c: &Cursor<'_>, added: &Added) -> Find {
        if let Some(start) = self.pending.take() {
            return Find::Start(start);
        }
        if self.broken_depth > 0 {
            let Some(end) = end_of_broken(c, self.at, self.broken_depth) else { return Find::End };
            self.skip_broken(end, 0);
        }
        loop {
            if let Some(start) = self.skip_reasoning(c) {
                return if c.more { Find::End } else { Find::Cut(start) };
            }
            if self.at == self.fresh {
                c.saw_end.set(false);
                match self.at_fresh_place(c) {
                    Some(find) => return find,
                    None if self.reasoning.is_some() => continue,
                    None => {}
                }
            }
            let is_opener = |byte: &u8| {
                added
                    .envelopes
                    .iter()
                    .any(|(open, close)| [open, close].iter().any(|text| text.as_bytes().first() == Some(byte)))
            };
            let rest = &c.bytes[self.at..];
            let found = match added.envelopes.is_empty() {
                true => rest.iter().position(|byte| MAY_MATTER[*byte as usize]),
                false => rest.iter().position(|byte| MAY_MATTER[*byte as usize] || is_opener(byte)),
            };
            let Some(offset) = found.filter(|_| !c.budget.is_spent()) else {
                self.at = c.bytes.len();
                return self.at_end(c);
            };
            self.at += offset;
            c.saw_end.set(false);
            let before =
                c.more.then_some((Locator { hidden: Vec::new(), reasoning: None, ..*self }, self.hidden.len()));
            let find = self.step(c, added);
            if let Some((before, hidden)) = before.filter(|_| c.saw_end.get()) {
                self.hidden.truncate(hidden);
                *self = Locator { hidden: std::mem::take(&mut self.hidden), ..before };
                return Find::End;
            }
            if let Some(find) = find {
                return find;
            }
        }
    }

    /// A fence or tag that was never closed holds all the rest.
    fn at_end(&mut self, c: &Cursor<'_>) -> Find {
        if c.more || std::mem::replace(&mut self.ended, true) {
            return Find::End;
        }
        if let Some(opener) = markup::half_opener(c.text).filter(|at| *at >= self.fresh && self.last_start.is_some()) {
            return Find::Cut(opener);
        }
        match (self.unclosed_pair(c), self.fence) {
            (_, Some(fence))
                if !fence.is_code
                    && !c.rules.finished
                    && self.last_start.is_none_or(|start| start < fence.content)
                    && !c.text[fence.content..].trim().is_empty() =>
            {
                Find::Cut(fence.opener)
            }
            (Some(find), _) => find,
            (_, Some(fence)) if !fence.is_code => {
                self.region(c, fence.content, c.bytes.len(), Rank::Fenced).unwrap_or(Find::End)
            }
            _ => Find::End,
        }
    }

    fn region(&self, c: &Cursor<'_>, start: usize, end: usize, rank: Rank) -> Option<Find> {
        let content = c.text.get(start..end)?.trim_start();
        (!content.is_empty() && !content.starts_with(['{']) && self.last_start != Some(end - content.len()))
            .then(|| Find::Region(Span::new(start, end), rank))
    }

    /// What can only start a reply, a fence or a tag's content.
    fn at_fresh_place(&mut self, c: &Cursor<'_>) -> Option<Find> {
        let at = c.skip(self.at, |byte| byte.is_ascii_whitespace());
        let at = if c.starts(at, "\u{feff}") { at + 3 } else { at };
        let follows_value = self.last_start.is_some_and(|start| start >= self.prose_start())
            && self.fence.is_none_or(|fence| fence.content != self.fresh);
        let way = match c.byte(at) {
            b'{' if self.fence.is_none() && brackets::plainly_opens_object(c.bytes, at) => Some(Way::Json),
            _ if self.fresh == 0 && brackets::is_rest_of_key(c, at) => Some(Way::Headless),
            b'a' if self.fresh == 0 && c.starts(at, "analysis") => {
                if c.char(at + 8).is_alphanumeric() && c.byte(at + 8) < b'a'
                    || c.find(at, BARE_HARMONY[0]).is_some() && !c.more
                {
                    self.reasoning = Some((at, Closer::Tokens(BARE_HARMONY)));
                }
                None
            }
            b't' if self.saw_reasoning && c.starts(at, "to=functions.") => return self.call(c, at, at),
            b'"' if follows_value => None,
            b'"' if b"{[".contains(&c.byte(at + 1)) => Some(Way::Json),
            b'"' => c.starts_member(at).then_some(Way::Headless),
            _ => None,
        };
        if c.more && c.saw_end.get() && c.bytes.len() < self.at + 256 {
            self.reasoning = None;
            return Some(Find::End);
        }
        way.map(|way| self.start(at, way))
    }

    fn start(&mut self, at: usize, way: Way) -> Find {
        self.last_start = Some(at);
        Find::Start(Start { at, way, in_call: self.after_call && self.fresh + 4 >= at, name: None })
    }

    fn call(&mut self, c: &Cursor<'_>, opener: usize, from: usize) -> Option<Find> {
        match calls::header(c, from) {
            Header::Arguments { at, way, name } => {
                self.pass(opener, at, Hidden::Token);
                if c.text[from..at].contains("```") {
                    self.fence = Some(Fence { opener, content: at, is_code: false, is_yaml: false });
                }
                (self.last_start, self.after_call) = (Some(at), true);
                Some(Find::Start(Start { at, way, in_call: true, name }))
            }
            Header::Cut if c.more => Some(Find::End),
            Header::Cut => Some(Find::Cut(opener)),
            Header::Prose => {
                self.pass(opener, from, Hidden::Token);
                None
            }
        }
    }

    fn step(&mut self, c: &Cursor<'_>, added: &Added) -> Option<Find> {
        let at = self.at;
        for (opener, closer) in &added.envelopes {
            if !closer.is_empty() && c.starts(at, closer) && (closer != opener || self.after_call) {
                self.after_call = false;
                self.pass(at, at + closer.len(), Hidden::Token);
                return None;
            }
            if !opener.is_empty() && c.starts(at, opener) {
                return self.call(c, at, at + opener.len());
            }
        }
        self.at = c.text.ceil_char_boundary(at + 1);
        let in_code = self.fence.is_some_and(|fence| fence.is_code);
        match c.sign(at).0 {
            b'`' | b'~' => self.fence_line(c, at),
            b'(' => brackets::call_before(c, at, self.fresh)
                .filter(|start| self.may_start(c, *start))
                .map(|start| self.start(start, Way::Json)),
            sign @ (b'<' | b'[' | b'{') => {
                if sign != b'{' && !in_code && !b"{[\"-0123456789".contains(&c.byte(at + 1)) {
                    if c.more && !c.text[at..].contains(['>', ']', '\n', ',']) {
                        c.is_end(at + LONGEST_MARKUP);
                    }
                    if let Some(outcome) = self.markup(c, added, at) {
                        return outcome;
                    }
                }
                if sign == b'<' || !self.may_start(c, at) {
                    return None;
                }
                brackets::opens_value(c, at, self.fresh)
                    .map(|way| self.start(at, way))
                    .map_err(|past| self.at = past.max(self.at))
                    .ok()
            }
            _ => None,
        }
    }

    /// In code, only the first thing in the fence or the right side of an assignment is a candidate.
    fn may_start(&self, c: &Cursor<'_>, at: usize) -> bool {
        let Some(fence) = self.fence.filter(|fence| fence.is_code || fence.is_yaml) else { return true };
        let before = c.text[fence.content.min(at)..at].trim_end();
        let last_line = tail(before, 200).rsplit('\n').next().unwrap_or_default();
        let after_comment = last_line.starts_with(['/', '#']) && c.bytes[at - 1] == b'\n';
        before.is_empty()
            || (fence.is_code
                && (after_comment
                    || (before.ends_with('=')
                        && !last_line.contains('(')
                        && !last_line.trim_start().starts_with("type "))))
    }

    /// `None` if there is no markup at `at`.
    fn markup(&mut self, c: &Cursor<'_>, added: &Added, at: usize) -> Option<Option<Find>> {
        if let Some((end, slash)) = c.rules.tag.and_then(|name| tag_at(c.text, at, name)) {
            return Some(self.callers_tag(c, at, end, slash));
        }
        if let Some((name, end, closes)) = reasoning_tag(c, added, at) {
            if at > 0 && c.bytes[at - 1] == b'`' && c.byte(end) == b'`' {
                return Some(None);
            }
            if closes
                && self.saw_reasoning
                && self.last_start.is_some()
                && c.is_end(c.skip(end, |byte| byte.is_ascii_whitespace()))
            {
                self.pass(at, end, Hidden::Token);
                return Some(None);
            }
            if closes {
                self.withdraw(end);
                return Some(Some(Find::Withdraw));
            }
            (self.reasoning, self.at) = (Some((at, Closer::Tag(name.to_owned()))), end);
            return Some(None);
        }
        if let Some((opener, closers)) = REASONING_TOKENS
            .iter()
            .find(|row| c.starts(at, row.0) && !(row.0 == PREAMBLE && c.byte(at + row.0.len()) == b'{'))
        {
            (self.reasoning, self.at) = (Some((at, Closer::Tokens(closers))), at + opener.len());
            return Some(None);
        }
        if let Some(token) = CALL_TOKENS.iter().find(|token| c.starts(at, token)) {
            return Some(self.call(c, at, at + token.len()));
        }
        match markup::tag_name(c.text, at).filter(|(name, ..)| CALL_TAGS.contains(name)) {
            Some((_, false, end)) => return Some(self.call(c, at, end)),
            Some((_, true, end)) if c.byte(end) == b'>' => {
                self.after_call = false;
                self.pass(at, end + 1, Hidden::Token);
                return Some(None);
            }
            _ => {}
        }
        let end = markup::token_end(c.text, at)?;
        let role = c.skip(end, |byte| byte.is_ascii_lowercase());
        let is_header = ["<|start|>", "<|channel|>", "<|im_start|>", "<|constrain|>"].contains(&&c.text[at..end]);
        if is_header && c.starts(role, " to=") {
            return Some(self.call(c, at, role));
        }
        self.pass(at, if is_header { role } else { end }, Hidden::Token);
        Some(None)
    }

    fn fence_line(&mut self, c: &Cursor<'_>, at: usize) -> Option<Find> {
        let run = c.skip(at, |byte| byte == c.bytes[at]);
        self.at = run;
        if run < at + 3 {
            return None;
        }
        let word = c.skip(c.skip_spaces(run), |byte| byte.is_ascii_alphanumeric() || b"_+#-".contains(&byte));
        let language = c.text[run..word].trim().to_ascii_lowercase();
        let ends_line = b"\r\n".contains(&c.byte(c.skip_spaces(word)));
        let closed = self.fence.take();
        if closed.is_none() || (ends_line && !language.is_empty() && c.byte(run) != b' ') {
            let has_language = ends_line || DATA_LANGUAGES.contains(&language.as_str());
            let (is_code, is_yaml) =
                (has_language && !DATA_LANGUAGES.contains(&language.as_str()), language.starts_with('y'));
            self.fence = Some(Fence { opener: at, content: if has_language { word } else { run }, is_code, is_yaml });
            self.resume(if has_language { word } else { run });
        } else {
            self.resume(run);
        }
        let closed = closed?;
        if closed.is_code {
            self.hide(Span::new(closed.opener, run), Hidden::Code);
            return None;
        }
        self.region(c, closed.content, at, if self.tag_open.is_some() { Rank::Tagged } else { Rank::Fenced })
    }

    /// The rank of the candidate that was found last, which ends at `end`.
    pub fn rank(&mut self, c: &Cursor<'_>, start: Start, end: usize) -> Rank {
        if c.rules.tag.is_some() && self.is_tagged(c, start.at, end) {
            return Rank::Tagged;
        }
        match self.fence {
            _ if start.in_call => Rank::Call,
            Some(fence) if fence.is_code => {
                let before = &c.text[fence.content..start.at];
                let is_last = c.is_boundary(c.skip(end, |byte| byte.is_ascii_whitespace() || byte == b';'));
                match before.len() < 200 && is_last && !before.trim().contains('\n') {
                    true if before.trim().is_empty() => Rank::Fenced,
                    true => Rank::Bare,
                    false => Rank::InCode,
                }
            }
            Some(_) => Rank::Fenced,
            None => Rank::Bare,
        }
    }
}
