//! Walks a reply to where the next answer may start: past reasoning and other turns, into tags, fences and calls.
//!
//! The locator only ever sees the text between values, since the reader tells it where each one ends. So markup
//! inside a string is content.

use super::brackets::{self, Bracket};
use super::ends::end_of_broken;
use super::fence::{LONGEST_CODE_LINE, OpenFence, is_closed_later, is_in_code_span};
use super::header::{self, Header};
use super::layout::{Find, Hidden, Layout, Rank};
use super::pair::Pair;
use super::start::{Start, Way};
use super::stretches::{self, Border, Closer};
use crate::markup::{
    self, ADDRESSEES, Added, CALL_TOKENS, Fence, KEYED_CALL_TOKENS, OWN_TURNS, REASONING, RECIPIENTS, RESULT_LINES, Tag,
};
use crate::report::Span;
use crate::slices::tail;
use crate::syntax::Cursor;
use crate::syntax::scan::next_token;

/// The longest tag or token that the end of a growing text may have cut in two.
const LONGEST_MARKUP: usize = 64;
/// How long a stream waits to tell what a reply, a fence or a tag starts with.
const LONGEST_OPENING: usize = 256;

/// The bytes that a value or markup may start with. 0xef starts a full-width bracket.
const MAY_MATTER: [bool; 256] = {
    let (mut table, mut index) = ([false; 256], 0);
    while index < 256 {
        table[index] = matches!(index as u8, b'{' | b'[' | b']' | b'<' | b'`' | b'~' | b'(' | 0x1b | 0xef);
        index += 1;
    }
    index = 0;
    while index < REASONING.len() + RESULT_LINES.len() {
        let opener =
            if index < REASONING.len() { REASONING[index].0 } else { RESULT_LINES[index - REASONING.len()].0.0 };
        table[opener.as_bytes()[0] as usize] = true;
        index += 1;
    }
    table
};

/// Those of them that are no letters, and the quote.
const IS_SIGN: [bool; 256] = {
    let mut table = MAY_MATTER;
    let mut index = 0;
    while index < 256 {
        table[index] = (table[index] && !(index as u8).is_ascii_alphabetic()) || index as u8 == b'"';
        index += 1;
    }
    table
};

/// Reasoning or another's turn, whose end has not been found yet.
#[derive(Clone, Copy, Debug)]
struct Skipped {
    start: usize,
    closer: Closer,
    why: Hidden,
}

/// All that a step may change besides the layout, so that a stream can take the step back.
#[derive(Clone, Copy, Debug, Default)]
struct State {
    at: usize,
    /// Where the last fence line, tag, token or value ended.
    fresh: usize,
    fence: Option<OpenFence>,
    pair: Pair,
    skipped: Option<Skipped>,
    saw_reasoning: bool,
    last_start: Option<usize>,
    after_call: bool,
    /// In a stream: the candidate to find again, and the depth of a broken one that has not ended yet.
    pending: Option<Start>,
    broken_depth: usize,
    has_ended: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Locator {
    pub layout: Layout,
    state: State,
    /// The reply is itself the answer, so markup in one of its fences is content.
    keeps_fences: bool,
}

/// What stood at a place where markup may start.
enum Markup {
    Passed,
    Found(Find),
    None,
}

impl From<Option<Find>> for Markup {
    fn from(find: Option<Find>) -> Markup {
        find.map_or(Markup::Passed, Markup::Found)
    }
}

impl Locator {
    /// A locator for a reply that may be the string that is wanted.
    pub fn of_own_text() -> Locator {
        Locator { keeps_fences: true, ..Locator::default() }
    }

    #[inline]
    pub fn at(&self) -> usize {
        self.state.at
    }

    /// Goes on after a value that ends at `end`.
    #[inline]
    pub fn resume(&mut self, end: usize) {
        self.state.at = end;
        self.state.fresh = end;
    }

    /// Whether the text has been walked to its end, with nothing left open that would still be found.
    #[inline]
    pub fn is_done(&self, c: &Cursor<'_>) -> bool {
        self.state.at >= c.bytes.len() && self.state.skipped.is_none()
    }

    pub fn saw_reasoning(&self) -> bool {
        self.state.saw_reasoning
    }

    /// Where the fence starts that is open.
    pub fn fence_opener(&self) -> Option<usize> {
        self.state.fence.map(|fence| fence.opener)
    }

    /// A number that is equal for places in the same pair of the caller's tags.
    #[inline]
    pub fn pair(&self) -> usize {
        self.state.pair.passed()
    }

    /// Makes `start` the next find.
    pub fn back_to(&mut self, start: Start) {
        self.state.pending = Some(start);
    }

    /// Goes on after a broken value that has `depth` containers open at `at`, once its end has come.
    pub fn skip_broken(&mut self, at: usize, depth: usize) {
        self.resume(at);
        self.state.broken_depth = depth;
    }

    /// The first stretch of text between reasoning and markup that is not blank, as far as it is known to be neither.
    pub fn first_prose(&self, text: &str, known: usize) -> Option<Span> {
        self.layout.first_prose(text, self.state.skipped.map_or(known, |skipped| skipped.start))
    }

    /// The rank that what stands before a candidate gives it.
    pub fn rank_ahead(&self, start: Start) -> Rank {
        match self.state.fence {
            _ if self.state.pair.is_open() => Rank::Tagged,
            _ if start.in_call => Rank::Call,
            Some(fence) if fence.holds != Fence::Code => Rank::Fenced,
            _ => Rank::Bare,
        }
    }

    /// The rank of the candidate that was found last, which ends at `end`.
    #[inline]
    pub fn rank(&mut self, c: &Cursor<'_>, start: Start, end: usize) -> Rank {
        match self.state.fence {
            _ if c.rules.tag.is_some() && self.state.pair.holds(c, start.at, end) => Rank::Tagged,
            _ if start.in_call => Rank::Call,
            Some(fence) => fence.rank(c, start.at, end),
            None => Rank::Bare,
        }
    }

    /// Whether the candidate at `start` is plain JSON that is bare or opens a fence of data.
    #[inline]
    pub fn is_plain(&self, c: &Cursor<'_>, start: Start) -> bool {
        let opens = |fence: OpenFence| fence.holds != Fence::Code && next_token(c.bytes, fence.content).1 == start.at;
        start.way == Way::Json && !start.in_call && c.rules.tag.is_none() && self.state.fence.is_none_or(opens)
    }

    /// The prose after `end`, if that closes the open fence and can hold no candidate in JSON and no markup.
    #[inline]
    pub fn plain_rest<'t>(&self, c: &Cursor<'t>, end: usize) -> Option<&'t str> {
        let mut rest = c.text[end..].trim_ascii_start();
        if self.state.fence.is_some() {
            rest = rest.strip_prefix("```").filter(|rest| rest.is_empty() || rest.starts_with(['\r', '\n']))?;
        }
        let rest = rest.trim_ascii_start();
        let starts_sentence = rest.as_bytes().first().is_none_or(u8::is_ascii_uppercase);
        (starts_sentence && !rest.bytes().any(|byte| IS_SIGN[byte as usize])).then_some(rest)
    }

    /// Takes all up to the end of the closing reasoning tag in `span` for reasoning, if there is such a tag.
    pub fn withdraw_within(
        &mut self,
        c: &Cursor<'_>,
        added: &Added,
        span: Span,
        is_content: &dyn Fn(usize) -> bool,
    ) -> bool {
        let places = memchr::memchr2_iter(b'<', b'[', &c.bytes[span.range()]).map(|at| span.start as usize + at);
        let mut closers = places.filter_map(|at| Tag::at(c.text, at)).filter(|tag| tag.closes);
        let closer = closers.find(|tag| stretches::reasoning_tag(c, added, *tag).is_some() && !is_content(tag.start));
        closer.map(|tag| self.withdraw(tag.end)).is_some()
    }

    fn withdraw(&mut self, end: usize) {
        *self = Locator { keeps_fences: self.keeps_fences, ..Locator::default() };
        self.state.saw_reasoning = true;
        self.pass(0, end, Hidden::Reasoning);
    }

    #[inline]
    fn pass(&mut self, start: usize, end: usize, why: Hidden) {
        self.layout.hide(Span::new(start, end), why);
        self.resume(end);
    }

    fn skip(&mut self, start: usize, from: usize, closer: Closer, why: Hidden) -> Markup {
        self.state.skipped = Some(Skipped { start, closer, why });
        self.state.at = from;
        Markup::Passed
    }

    #[inline]
    pub fn next(&mut self, c: &Cursor<'_>, added: &Added) -> Find {
        let (first, at) = next_token(c.bytes, 0);
        // Most replies.
        if self.state.at == 0
            && self.state.last_start.is_none()
            && first == b'{'
            && brackets::plainly_opens_object(c.bytes, at)
        {
            return self.start(at, Way::Json);
        }
        self.walk(c, added)
    }

    fn walk(&mut self, c: &Cursor<'_>, added: &Added) -> Find {
        if let Some(start) = self.state.pending.take() {
            return Find::Start(start);
        }
        if self.state.broken_depth > 0 {
            let Some(end) = end_of_broken(c, self.state.at, self.state.broken_depth) else { return Find::End };
            self.skip_broken(end, 0);
        }
        loop {
            if let Some(find) = self.finish_skipping(c, added) {
                return find;
            }
            if self.state.at == self.state.fresh {
                match self.at_fresh_place(c) {
                    Markup::Found(find) => return find,
                    Markup::Passed => continue,
                    Markup::None => {}
                }
            }
            let Some(at) = self.next_place(c, added) else {
                self.state.at = c.bytes.len();
                return self.at_end(c);
            };
            self.state.at = at;
            let before = self.state;
            let hidden = self.layout.hidden().len();
            let (find, met_end) = c.watching(|| self.step(c, added));
            if c.more && met_end {
                self.state = before;
                self.layout.keep_only(hidden);
                return Find::End;
            }
            if let Some(find) = find {
                return find;
            }
        }
    }

    /// The next byte that a value or markup may start with.
    #[inline]
    fn next_place(&self, c: &Cursor<'_>, added: &Added) -> Option<usize> {
        let starts = |text: &String, byte: &u8| text.as_bytes().first() == Some(byte);
        let is_added =
            |byte: &u8| added.envelopes.iter().any(|(open, close)| starts(open, byte) || starts(close, byte));
        let rest = &c.bytes[self.state.at..];
        let found = match added.envelopes.is_empty() {
            true => rest.iter().position(|byte| MAY_MATTER[*byte as usize]),
            false => rest.iter().position(|byte| MAY_MATTER[*byte as usize] || is_added(byte)),
        };
        found.filter(|_| !c.budget.is_spent()).map(|offset| self.state.at + offset)
    }

    /// Passes what is being skipped. If the text ends inside it, gives what that means.
    #[inline]
    fn finish_skipping(&mut self, c: &Cursor<'_>, added: &Added) -> Option<Find> {
        let Skipped { start, closer, why } = self.state.skipped?;
        let end = match stretches::end(c, added, closer, self.state.at) {
            Some(end) => end,
            None if c.more => {
                self.state.at = self.state.at.max(c.bytes.len().saturating_sub(LONGEST_MARKUP));
                return Some(Find::End);
            }
            None if why == Hidden::Reasoning => return Some(Find::Cut(start)),
            None => c.bytes.len(),
        };
        self.state.skipped = None;
        self.state.saw_reasoning |= why == Hidden::Reasoning;
        self.pass(start, end, why);
        None
    }

    /// A fence or tag that was never closed holds all the rest.
    fn at_end(&mut self, c: &Cursor<'_>) -> Find {
        if c.more || std::mem::replace(&mut self.state.has_ended, true) {
            return Find::End;
        }
        let State { fresh, last_start, fence, pair, .. } = self.state;
        if let Some(opener) = markup::half_opener(c.text).filter(|at| *at >= fresh && last_start.is_some()) {
            return Find::Cut(opener);
        }
        let fence = fence.filter(|fence| fence.holds != Fence::Code);
        let may_be_cut = |fence: &OpenFence| {
            let has_text = !c.text[fence.content..].trim().is_empty();
            !c.rules.finished && has_text && last_start.is_none_or(|start| start < fence.content)
        };
        let region = |start: usize, rank: Rank| self.region(c, start, c.bytes.len(), rank);
        let find = match (pair.unclosed(c), fence) {
            (_, Some(fence)) if may_be_cut(&fence) => Some(Find::OpenFence(fence.opener)),
            (Some((start, half_tag)), _) => region(start, Rank::Tagged).map(|find| half_tag.map_or(find, Find::Cut)),
            (None, fence) => fence.and_then(|fence| region(fence.content, Rank::Fenced)),
        };
        find.unwrap_or(Find::End)
    }

    fn region(&self, c: &Cursor<'_>, start: usize, end: usize, rank: Rank) -> Option<Find> {
        let content = c.text.get(start..end)?.trim_start();
        let was_read = content.starts_with('{') || self.state.last_start == Some(end - content.len());
        (!content.is_empty() && !was_read).then(|| Find::Region(Span::new(start, end), rank))
    }

    /// What can only start a reply, a fence or a tag's content.
    #[inline]
    fn at_fresh_place(&mut self, c: &Cursor<'_>) -> Markup {
        let before = self.state;
        let (markup, met_end) = c.watching(|| self.opening(c));
        let is_pending = c.more && met_end && c.bytes.len() < before.at + LONGEST_OPENING;
        if is_pending && !matches!(markup, Markup::Found(Find::Start(Start { in_call: true, .. }))) {
            self.state = before;
            return Markup::Found(Find::End);
        }
        markup
    }

    #[inline]
    fn opening(&mut self, c: &Cursor<'_>) -> Markup {
        let State { fresh, fence, last_start, saw_reasoning, .. } = self.state;
        let at = c.skip(fresh, |byte| byte.is_ascii_whitespace());
        let at = if c.starts(at, "\u{feff}") { at + 3 } else { at };
        let opens_fence = fence.is_some_and(|fence| fence.content == fresh);
        let follows_value = !opens_fence && last_start.is_some_and(|start| start >= self.layout.prose_start());
        let way = match c.byte(at) {
            b'{' if fence.is_none() && brackets::plainly_opens_object(c.bytes, at) => Way::Json,
            b'"' if follows_value => return Markup::None,
            b'"' if b"{[".contains(&c.byte(at + 1)) => Way::Json,
            b'"' if c.starts_member(at) => Way::Headless,
            // `("dill", "sage")`
            b'(' if (opens_fence || fresh == 0) && c.quote(at + 1).is_some() => Way::Json,
            b'<' | b'[' | b'{' | b'`' => return Markup::None,
            _ if fresh == 0 && brackets::is_rest_of_key(c, at) => Way::Headless,
            _ if fresh == 0
                && let Some(closer) = stretches::leading_reasoning(c, at) =>
            {
                return self.skip(at, at, closer, Hidden::Reasoning);
            }
            _ if fresh == 0
                && let Some(addressee) = ADDRESSEES.iter().find(|addressee| c.starts(at, addressee)) =>
            {
                self.pass(at, at + addressee.len(), Hidden::Token);
                return Markup::Passed;
            }
            _ if saw_reasoning && RECIPIENTS.iter().any(|recipient| c.starts(at, recipient)) => {
                return self.call(c, at, at).map_or(Markup::None, Markup::Found);
            }
            _ => return Markup::None,
        };
        Markup::Found(self.start(at, way))
    }

    #[inline]
    fn start(&mut self, at: usize, way: Way) -> Find {
        /// What may part a call from the one before it in the same envelope: a comma and some space.
        const LONGEST_SEPARATOR: usize = 4;
        self.state.last_start = Some(at);
        let in_call = self.state.after_call && self.state.fresh + LONGEST_SEPARATOR >= at;
        Find::Start(Start { at, way, in_call, is_inline: false, name: None })
    }

    /// The call whose opener stands from `opener` to `from`.
    fn call(&mut self, c: &Cursor<'_>, opener: usize, from: usize) -> Option<Find> {
        let is_spoken_of = || Tag::at(c.text, opener).is_some_and(|tag| stretches::is_spoken_of(c, tag));
        match header::read(c, from) {
            // `between <tool_call> and </tool_call>`
            Header::Arguments { at, .. } if c.starts(at, "</") && is_spoken_of() => None,
            Header::Arguments { at, way, name } => {
                let is_keyed = c.byte(at) == b'[' && KEYED_CALL_TOKENS.contains(&&c.text[opener..from]);
                let way = if is_keyed { Way::KeyedCalls } else { way };
                self.pass(opener, at, Hidden::Token);
                if c.text[from..at].contains("```") {
                    self.state.fence = Some(OpenFence { opener, content: at, holds: Fence::Data, is_kept: false });
                }
                self.state.last_start = Some(at);
                self.state.after_call = true;
                Some(Find::Start(Start { at, way, in_call: true, is_inline: false, name }))
            }
            Header::Cut if c.more => Some(Find::End),
            Header::Cut => Some(Find::Cut(opener)),
            Header::Unreadable if is_spoken_of() => None,
            Header::Unreadable => self.unreadable_call(c, opener, from),
        }
    }

    /// Passes an opener that no call follows. Unless it is empty or has a common name, a call has failed.
    fn unreadable_call(&mut self, c: &Cursor<'_>, opener: usize, from: usize) -> Option<Find> {
        let tag = Tag::at(c.text, opener);
        // A recipient is its own opener, and would be met again if nothing of it were passed.
        let from = if from == opener { c.name_end(opener).max(c.text.ceil_char_boundary(opener + 1)) } else { from };
        let end = tag.map_or(from, |tag| tag.end.max(from));
        let first = c.skip(end, |byte| byte.is_ascii_whitespace());
        let is_common = tag.is_some_and(|tag| tag.is_of_call() && !tag.is_special() && !tag.inside.contains("call"));
        let is_empty = c.starts(first, "</") || markup::token_end(c.text, first).is_some();
        self.pass(opener, end, Hidden::Token);
        (!is_common && !is_empty).then(|| Find::UnreadableCall(Span::new(opener, c.line_end(first))))
    }

    /// Reads what starts at the locator's place, and moves past at least one character.
    fn step(&mut self, c: &Cursor<'_>, added: &Added) -> Option<Find> {
        let at = self.state.at;
        self.state.at = c.text.ceil_char_boundary(at + 1);
        let sign = c.sign(at).0;
        let is_kept_inline = self.keeps_fences && sign == b'<' && is_in_code_span(c, at);
        let in_code = self.state.fence.is_some_and(OpenFence::is_literal) || is_kept_inline;
        let markup = match (self.added_envelope(c, added, at), sign) {
            (Markup::None, b'`' | b'~') => return self.fence_line(c, at),
            (Markup::None, b'(') => return self.call_before(c, at),
            (Markup::None, 0x1b) => self.colour_code(c, at),
            (Markup::None, b'{') => Markup::None,
            (Markup::None, b'<' | b'[') if in_code || b"{[\"-0123456789".contains(&c.byte(at + 1)) => Markup::None,
            (Markup::None, b'<' | b'[') => self.bracketed(c, added, at),
            (Markup::None, b']') if !in_code && b"<~".contains(&c.byte(at + 1)) => {
                c.rests_on(at + LONGEST_MARKUP);
                self.token(c, at)
            }
            (Markup::None, _) if !in_code => self.unbracketed(c, at),
            (markup, _) => markup,
        };
        match markup {
            Markup::Found(find) => Some(find),
            Markup::None if matches!(sign, b'[' | b'{') && self.may_start(c, at) => self.bracket(c, at),
            _ => None,
        }
    }

    fn bracket(&mut self, c: &Cursor<'_>, at: usize) -> Option<Find> {
        match brackets::opens(c, at, self.state.fresh) {
            Bracket::Value(way) => return Some(self.start(at, way)),
            Bracket::Citation(span) => self.layout.pass_list(span),
            Bracket::Prose(past) => self.state.at = past.max(self.state.at),
        }
        None
    }

    fn call_before(&mut self, c: &Cursor<'_>, at: usize) -> Option<Find> {
        let call = brackets::call_before(c, at, self.state.fresh)?;
        // In code, calls in a row are candidates if the first of them is.
        let follows_call = || {
            let is_in_fence = |fence: OpenFence| self.state.last_start.is_some_and(|start| start >= fence.content);
            let between = &c.text[self.state.fresh..call.start];
            let is_separator =
                |line: &str| line.split('#').next().unwrap_or(line).trim_matches([' ', ',', ';', '\r']).is_empty();
            self.state.fence.is_some_and(is_in_fence) && tail(between, LONGEST_CODE_LINE).lines().all(is_separator)
        };
        let in_code = self.state.fence.is_some_and(|fence| fence.holds == Fence::Code);
        if (call.is_by_place && in_code) || (!self.may_start(c, call.start) && !follows_call()) {
            return None;
        }
        match self.start(call.start, Way::Json) {
            Find::Start(start) => {
                Some(Find::Start(Start { is_inline: !call.is_introduced && !start.in_call, ..start }))
            }
            find => Some(find),
        }
    }

    fn may_start(&self, c: &Cursor<'_>, at: usize) -> bool {
        self.state.fence.is_none_or(|fence| fence.may_start(c, at))
    }

    #[inline]
    fn added_envelope(&mut self, c: &Cursor<'_>, added: &Added, at: usize) -> Markup {
        for (opener, closer) in &added.envelopes {
            let may_close = closer != opener || self.state.after_call;
            if !closer.is_empty() && c.starts(at, closer) && may_close {
                return self.close_call(at, at + closer.len());
            }
            if !opener.is_empty() && c.starts(at, opener) {
                return self.call(c, at, at + opener.len()).into();
            }
        }
        Markup::None
    }

    fn close_call(&mut self, at: usize, end: usize) -> Markup {
        self.state.after_call = false;
        self.pass(at, end, Hidden::Token);
        Markup::Passed
    }

    fn colour_code(&mut self, c: &Cursor<'_>, at: usize) -> Markup {
        let Some(end) = c.colour_code_end(at) else { return Markup::None };
        self.pass(at, end, Hidden::Colour);
        Markup::Passed
    }

    /// Markup that starts with no bracket: `◁think▷`, `Observation:`.
    fn unbracketed(&mut self, c: &Cursor<'_>, at: usize) -> Markup {
        match (stretches::reasoning_token(c, at), stretches::result_line(c, at)) {
            (Some((end, closer)), _) => self.skip(at, end, closer, Hidden::Reasoning),
            (_, Some(closer)) => self.skip(at, at, closer, Hidden::Turn),
            _ => Markup::None,
        }
    }

    /// A tag or a token.
    fn bracketed(&mut self, c: &Cursor<'_>, added: &Added, at: usize) -> Markup {
        if c.more && !c.text[at..].contains(['>', ']', '\n', ',']) {
            c.rests_on(at + LONGEST_MARKUP);
        }
        let tag = Tag::begun(c.text, at);
        if let Some(tag) = tag.filter(|tag| tag.is_spelled && !tag.is_whole) {
            c.rests_on(tag.end + LONGEST_MARKUP);
        }
        if let Some(tag) = tag.filter(|tag| tag.is_whole) {
            if c.rules.tag.is_some_and(|name| tag.is(name)) {
                return self.callers_tag(c, tag).into();
            }
            if let Some(index) = stretches::reasoning_tag(c, added, tag) {
                return self.reasoning_tag(c, tag, index);
            }
            if stretches::is_reasoning_end(c, at) {
                return self.reasoning_tag(c, Tag { closes: true, ..tag }, 0);
            }
        }
        if let Some((end, closer)) = stretches::reasoning_token(c, at) {
            return self.skip(at, end, closer, Hidden::Reasoning);
        }
        if let Some(token) = CALL_TOKENS.iter().find(|token| c.starts(at, token)) {
            return self.call(c, at, at + token.len()).into();
        }
        match tag.filter(|tag| tag.is_of_call()) {
            Some(tag) if !tag.closes => self.call(c, at, header::after_name(c, tag)).into(),
            Some(tag) if tag.is_whole => self.close_call(at, tag.end),
            _ => self.token(c, at),
        }
    }

    fn token(&mut self, c: &Cursor<'_>, at: usize) -> Markup {
        match stretches::border(c, at) {
            Some(_) if self.layout.has_prose(c.text, at) => return self.skip(at, at, Closer::Nothing, Hidden::Turn),
            // An echo of the prompt.
            Some(Border::Other) => return self.skip(at, at + 1, Closer::Tokens(OWN_TURNS), Hidden::Turn),
            _ => {}
        }
        let Some(end) = markup::token_end(c.text, at) else { return Markup::None };
        let has_role = markup::ROLE_TOKENS.contains(&&c.text[at..end]);
        let end = if has_role { c.skip(end, |byte| byte.is_ascii_lowercase()) } else { end };
        let has_recipient = has_role && c.starts(end, " to=");
        let addressee = ADDRESSEES.iter().find(|addressee| has_recipient && c.starts(end + 1, addressee));
        if has_recipient && addressee.is_none() {
            return self.call(c, at, end).into();
        }
        self.pass(at, addressee.map_or(end, |addressee| end + 1 + addressee.len()), Hidden::Token);
        Markup::Passed
    }

    fn reasoning_tag(&mut self, c: &Cursor<'_>, tag: Tag<'_>, index: usize) -> Markup {
        if stretches::is_spoken_of(c, tag) {
            return Markup::Passed;
        }
        if !tag.closes {
            return self.skip(tag.start, tag.end, Closer::Tag { index, is_spelled: tag.is_spelled }, Hidden::Reasoning);
        }
        // `<think>…</think>{"a": 1}</think>`
        let has_answered = self.state.saw_reasoning && self.state.last_start.is_some();
        if has_answered && c.is_end(c.skip(tag.end, |byte| byte.is_ascii_whitespace())) {
            self.pass(tag.start, tag.end, Hidden::Token);
            return Markup::Passed;
        }
        self.withdraw(tag.end);
        Markup::Found(Find::Withdraw)
    }

    /// Passes the caller's tag, and gives the text that it closes.
    fn callers_tag(&mut self, c: &Cursor<'_>, tag: Tag<'_>) -> Option<Find> {
        let is_bold = c.text[self.state.fresh.min(tag.start)..tag.start].ends_with("**") && c.starts(tag.end, "**");
        let (at, end) = if is_bold { (tag.start - 2, tag.end + 2) } else { (tag.start, tag.end) };
        let start = self.state.pair.close(c, Span::new(at, end), tag.closes, self.layout.markup_end());
        let region = start.and_then(|start| self.region(c, start, at, Rank::Tagged));
        if !tag.closes && region.is_none() {
            self.state.pair.open_at(end);
        }
        self.pass(at, end, Hidden::Token);
        region
    }

    fn fence_line(&mut self, c: &Cursor<'_>, at: usize) -> Option<Find> {
        let run = c.skip(at, |byte| byte == c.bytes[at]);
        self.state.at = run;
        if run < at + 3 || self.state.fence.is_some_and(|fence| fence.has_in_block(c, at)) {
            return None;
        }
        let word = c.skip(c.skip_spaces(run), |byte| byte.is_ascii_alphanumeric() || b"_+#-".contains(&byte));
        let language = c.text[run..word].trim();
        let closed = self.state.fence.take();
        let holds = Fence::of(language);
        let ends_line = b"\r\n".contains(&c.byte(c.skip_spaces(word)));
        // A line with a language opens a fence, even where the one before was not closed.
        let opens_anew = ends_line && !language.is_empty() && c.byte(run) != b' ';
        let (content, holds) = if ends_line || holds != Fence::Code { (word, holds) } else { (run, Fence::Data) };
        if closed.is_none() || opens_anew {
            let is_kept = self.keeps_fences && holds != Fence::Code && is_closed_later(c, content);
            self.state.fence = Some(OpenFence { opener: at, content, holds, is_kept });
        }
        self.resume(if self.state.fence.is_some() { content } else { run });
        let closed = closed?;
        if closed.holds == Fence::Code {
            self.layout.hide(Span::new(closed.opener, run), Hidden::Code);
            return None;
        }
        self.region(c, closed.content, at, if self.state.pair.is_open() { Rank::Tagged } else { Rank::Fenced })
    }
}
