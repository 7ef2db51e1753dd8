//! Passes over reasoning, also where its opening tag is missing.

use super::markup::{Added, REASONING_TAGS};
use super::{Hidden, LONGEST_MARKUP, Locator};
use crate::report::Span;
use crate::syntax::{Cursor, tag_at};

#[derive(Clone, Debug)]
pub(super) enum Closer {
    Tag(String),
    Tokens(&'static [&'static str]),
}

impl Locator {
    /// Takes all up to the end of the closing reasoning tag in `span` for reasoning, if there is such a tag.
    pub fn withdraw_within(
        &mut self,
        c: &Cursor<'_>,
        added: &Added,
        span: Span,
        is_content: &dyn Fn(usize) -> bool,
    ) -> bool {
        let places =
            memchr::memchr2_iter(b'<', b'[', &c.bytes[span.range()]).map(|offset| span.start as usize + offset);
        let end = places
            .filter_map(|at| reasoning_tag(c, added, at).filter(|(_, _, closes)| *closes && !is_content(at)))
            .next();
        end.map(|(_, end, _)| self.withdraw(end)).is_some()
    }

    /// The first stretch of text between reasoning and markup that is not blank, as far as it is known to be neither.
    pub fn first_prose(&self, text: &str, known: usize) -> Option<Span> {
        const MOST_PASSED: usize = 64;
        let markup =
            self.hidden.iter().take(MOST_PASSED).filter(|(_, why)| matches!(why, Hidden::Reasoning | Hidden::Token));
        let last = self.reasoning.as_ref().map_or(known, |(start, _)| *start);
        let mut from = 0;
        markup.map(|(span, _)| span.range()).chain((self.hidden.len() <= MOST_PASSED).then_some(last..last)).find_map(
            |hidden| {
                let between = text.get(std::mem::replace(&mut from, hidden.end)..hidden.start)?.trim_start();
                (!between.is_empty()).then(|| Span::new(hidden.start - between.len(), hidden.start))
            },
        )
    }

    pub(super) fn withdraw(&mut self, end: usize) {
        *self = Locator { saw_reasoning: true, ..Locator::default() };
        self.pass(0, end, Hidden::Reasoning);
    }

    /// Gives the start of the reasoning that the text ends in, if it does.
    pub(super) fn skip_reasoning(&mut self, c: &Cursor<'_>) -> Option<usize> {
        let (start, closer) = self.reasoning.as_ref()?;
        let (start, rest) = (*start, &c.bytes[self.at..]);
        let end = match closer {
            Closer::Tag(name) => memchr::memchr_iter(b'/', rest).find_map(|offset| {
                let bracket = (self.at + offset).checked_sub(1)?;
                tag_at(c.text, bracket, name).filter(|(_, slash)| *slash).map(|(end, _)| end)
            }),
            Closer::Tokens(tokens) => {
                let firsts = (tokens[0].as_bytes()[0], tokens[tokens.len() - 1].as_bytes()[0]);
                memchr::memchr2_iter(firsts.0, firsts.1, rest).find_map(|offset| {
                    let token = tokens.iter().find(|token| rest[offset..].starts_with(token.as_bytes()))?;
                    Some(self.at + offset + if matches!(*token, "<|channel|>" | "<|start|>") { 0 } else { token.len() })
                })
            }
        };
        let Some(end) = end else {
            self.at = self.at.max(c.bytes.len().saturating_sub(LONGEST_MARKUP));
            return Some(start);
        };
        (self.reasoning, self.saw_reasoning) = (None, true);
        self.pass(start, end, Hidden::Reasoning);
        None
    }
}

/// The reasoning tag at `at`: its name, its end, and whether it closes.
pub(super) fn reasoning_tag<'a>(c: &Cursor<'_>, added: &'a Added, at: usize) -> Option<(&'a str, usize, bool)> {
    let mut names = REASONING_TAGS.iter().copied().chain(added.reasoning_tags.iter().map(String::as_str));
    let found = names.find_map(|name| tag_at(c.text, at, name).map(|(end, slash)| (name, end, slash)));
    // In square brackets only capitals are a tag: `[thinking]` is a stage direction or a list.
    let is_tag = |name: &str, end: usize| {
        c.bytes[at] == b'<' || !c.text[at..end].contains(char::is_lowercase) || !REASONING_TAGS.contains(&name)
    };
    found.filter(|(name, end, _)| is_tag(name, *end) && c.rules.tag.is_none_or(|tag| !tag.eq_ignore_ascii_case(name)))
}
