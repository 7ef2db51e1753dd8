//! Where reasoning, and the turns of others, start and end.

use crate::language;
use crate::markup::{
    Added, BarredToken, COMMONEST_REASONING, LEADING_REASONING, OTHER_TURNS, OWN_TURNS, REASONING, REASONING_ENDS,
    REASONING_TAGS, REMARKS, RESULT_LINES, ROLE_TOKENS, TURN_ENDS, Tag, starting,
};
use crate::slices::tail;
use crate::syntax::Cursor;

/// What ends a stretch that is passed over.
#[derive(Clone, Copy, Debug)]
pub(super) enum Closer {
    /// The closing tag whose name has the place `index` among the reasoning tags. Only after an opener that is
    /// spelled in tokens may it be so too: `<|close|>think<|sep|>`.
    Tag { index: usize, is_spelled: bool },
    /// Any of these, which belong to the stretch.
    Tokens(&'static [&'static str]),
    /// Any of these, which start what follows it.
    Before(&'static [&'static str]),
    /// A token whose name says that it ends reasoning.
    AnyOfReasoning,
    /// The end of the text.
    Nothing,
}

fn reasoning_names(added: &Added) -> impl Iterator<Item = &str> {
    REASONING_TAGS.iter().copied().chain(added.reasoning_tags.iter().map(String::as_str))
}

/// The place of `tag` among the reasoning tags.
#[inline]
pub(super) fn reasoning_tag(c: &Cursor<'_>, added: &Added, tag: Tag<'_>) -> Option<usize> {
    // Further on, `<critical_thinking>` is sooner a field.
    let may_be_field = || tag.inside.ends_with("_thinking") && !c.bytes[..tag.start].trim_ascii_end().is_empty();
    let affixed = || if may_be_field() { None } else { REASONING_TAGS.iter().position(|name| tag.is_like(name)) };
    let index = reasoning_names(added).position(|name| tag.is(name)).or_else(affixed)?;
    // In square brackets only capitals are a tag: `[thinking]` is a stage direction or a list.
    let is_direction = tag.is_square && index < REASONING_TAGS.len() && tag.inside.contains(char::is_lowercase);
    (!is_direction && c.rules.tag.is_none_or(|own| !tag.is(own))).then_some(index)
}

/// "A closer with a word and a space on both sides of it is only spoken of, and closes nothing." This decides it, for
/// the tags of reasoning and of calls: `It ends with </think> and a line break`, `"</think>"`, `用</think>结束`.
/// Reasoning that was opened must end somewhere, so [`ends_open_reasoning`] also asks whether an answer follows.
pub(super) fn is_spoken_of(c: &Cursor<'_>, tag: Tag<'_>) -> bool {
    let before = &c.text[..tag.start];
    let is_unspaced = |sign: char| sign.is_alphabetic() && !language::is_word_character(sign);
    if before.ends_with(is_unspaced) && is_unspaced(c.char(tag.end)) {
        return true;
    }
    let pairs = [('`', '`'), ('"', '"'), ('\'', '\''), ('“', '”'), ('(', ')')];
    if pairs.iter().any(|(open, close)| before.ends_with(*open) && c.char(tag.end) == *close) {
        return true;
    }
    let Some(before) = before.strip_suffix(' ') else { return false };
    let after = c.char(tag.end);
    let next_word = if after == ' ' { c.char(tag.end + 1) } else { ' ' };
    if before.ends_with([',', ':']) {
        return next_word.is_lowercase();
    }
    // An opener before a capital starts a thought: `Sure <think> The user asks`.
    let goes_on = if tag.closes { next_word.is_alphanumeric() } else { next_word.is_lowercase() };
    before.ends_with(char::is_alphanumeric) && (goes_on || ".,;:!?)".contains(after))
}

/// Whether the token at `at` can only end reasoning.
pub(super) fn is_reasoning_end(c: &Cursor<'_>, at: usize) -> bool {
    REASONING_ENDS.iter().any(|token| c.starts(at, token))
        || BarredToken::at(c.text, at).is_some_and(|token| token.is_of_reasoning && token.closes)
}

/// Whether `tag` ends reasoning that was opened. Then even one that [`is_spoken_of`] does, if an answer starts after it.
fn ends_open_reasoning(c: &Cursor<'_>, tag: Tag<'_>) -> bool {
    // A stream waits for what follows.
    if c.more && c.bytes[..tag.start].ends_with(b" ") && c.is_end(tag.end + 1) {
        return false;
    }
    let starts_answer = || match c.char(tag.end) {
        ' ' => !c.char(tag.end + 1).is_lowercase(),
        next => next.is_alphabetic(),
    };
    tag.closes && (!is_spoken_of(c, tag) || starts_answer())
}

/// The end of the token at `at` that opens reasoning, and what closes that.
pub(super) fn reasoning_token(c: &Cursor<'_>, at: usize) -> Option<(usize, Closer)> {
    let is_remark = |opener: &str| c.starts(at, opener) && c.byte(at + opener.len()) != b'{';
    let row = REASONING.iter().find(|row| c.starts(at, row.0)).or_else(|| REMARKS.iter().find(|row| is_remark(row.0)));
    let unlisted = || {
        let token = BarredToken::at(c.text, at).filter(|token| token.is_of_reasoning && !token.closes)?;
        Tag::at(c.text, at).filter(|tag| !is_spoken_of(c, *tag)).map(|_| (token.end, Closer::AnyOfReasoning))
    };
    row.map(|row| (at + row.0.len(), Closer::Tokens(row.1))).or_else(unlisted)
}

/// What closes the reasoning that an ordinary word opens at the start of a reply: `analysisThe user asks…`.
pub(super) fn leading_reasoning(c: &Cursor<'_>, at: usize) -> Option<Closer> {
    let (opener, closers) = LEADING_REASONING.iter().find(|row| c.starts(at, row.0))?;
    let next = at + opener.len();
    let is_glued = !opener.ends_with('\n') && c.char(next).is_alphanumeric() && c.byte(next) < b'a';
    (is_glued || opener.ends_with('>') || (c.find(at, closers[0]).is_some() && !c.more))
        .then_some(Closer::Tokens(closers))
}

/// A border of the model's turn.
pub(super) enum Border {
    /// The model's turn ends.
    End,
    /// Another's starts.
    Other,
}

/// The border whose token stands at `at`.
pub(super) fn border(c: &Cursor<'_>, at: usize) -> Option<Border> {
    let rest = &c.bytes[at..];
    let (token, border) = match starting(TURN_ENDS, rest) {
        Some(token) => (token, Border::End),
        None => (starting(OTHER_TURNS, rest)?, Border::Other),
    };
    let end = at + token.len();
    let before = &c.text[..at];
    // `End it with </s> as usual`
    let is_in_sentence =
        before.ends_with([' ', '`']) && c.byte(end) == c.bytes[at - 1] && c.char(end + 1).is_alphabetic()
            || before.ends_with(['`', '"']) && c.byte(end) == c.bytes[at - 1];
    // `a <s>struck</s> word`
    let is_html = Tag::at(c.text, at).is_some_and(|closer| {
        closer.closes && tail(before, 200).rfind(&format!("<{}>", closer.inside)).is_some_and(|opener| opener > 0)
    });
    // With no other's turn between, it is not known which of the two is the model's.
    let goes_on = || {
        let next = c.skip(end, |byte| byte.is_ascii_whitespace());
        OWN_TURNS.iter().any(|own| c.starts(next, own))
    };
    let is_text = is_in_sentence || is_html || (matches!(border, Border::End) && goes_on());
    (!is_text).then_some(border)
}

/// What closes the tool's result whose line starts at `at`.
pub(super) fn result_line(c: &Cursor<'_>, at: usize) -> Option<Closer> {
    let starts_line = c.bytes[..at].ends_with(b"\n");
    let ((_, closers), call) = RESULT_LINES.iter().find(|row| starts_line && c.starts(at, row.0.0))?;
    let found = memchr::memmem::rfind(&c.bytes[..at], call.as_bytes());
    c.budget.spend((at - found.unwrap_or(0)) / 16);
    found.map(|_| Closer::Before(closers))
}

/// Where the stretch that `closer` closes ends, searching from `from`.
#[inline]
pub(super) fn end(c: &Cursor<'_>, added: &Added, closer: Closer, from: usize) -> Option<usize> {
    let rest = &c.bytes[from..];
    let first_of = |tokens: &'static [&'static str]| {
        let [a, b] = [tokens[0], tokens[tokens.len() - 1]].map(|token| token.as_bytes()[0]);
        let mut places = memchr::memchr3_iter(a, b, b'[', rest);
        places.find_map(|offset| Some((from + offset, starting(tokens, &rest[offset..])?)))
    };
    match closer {
        Closer::Tag { index, is_spelled } => {
            let name = reasoning_names(added).nth(index)?;
            let closing = |second: usize| Tag::at(c.text, (from + second).checked_sub(1)?).filter(|tag| tag.closes);
            let other_sign = if is_spelled { b'|' } else { b'/' };
            let mut closers = memchr::memchr2_iter(b'/', other_sign, rest).filter_map(closing);
            closers.find(|tag| tag.is_like(name) && ends_open_reasoning(c, *tag)).map(|tag| tag.end)
        }
        Closer::AnyOfReasoning => {
            let mut tokens = memchr::memchr_iter(b'<', rest).filter_map(|at| BarredToken::at(c.text, from + at));
            tokens.find(|token| token.is_of_reasoning && token.closes).map(|token| token.end)
        }
        // A token that a role follows is left to be read with it.
        Closer::Tokens(tokens) => first_of(tokens)
            .map(|(at, token)| at + if starting(ROLE_TOKENS, token.as_bytes()).is_some() { 0 } else { token.len() }),
        Closer::Before(tokens) => first_of(tokens).map(|(at, _)| at),
        Closer::Nothing => None,
    }
}

/// Where the reasoning ends that opens `text`, if it stands in the commonest pair and holds no other closing tag.
#[inline]
pub fn plain_reasoning_end(text: &str) -> Option<usize> {
    let (opener, closer) = COMMONEST_REASONING;
    let rest = text.strip_prefix(opener)?.as_bytes();
    let follows_bracket = |slash: &usize| matches!(rest[..*slash], [.., b'<' | b'[']);
    let at = memchr::memchr_iter(b'/', rest).find(follows_bracket)? - 1;
    let end = opener.len() + at + closer.len();
    // Any other closer is left to the long way, and so to `is_spoken_of`.
    let is_closer = rest[at..].starts_with(closer.as_bytes()) && matches!(text.as_bytes().get(end)?, b'\n' | b'{');
    is_closer.then_some(end)
}
