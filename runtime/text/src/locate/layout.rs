//! What the locator finds, and the spans of a reply that are no prose of the model's own.

use std::borrow::Cow;

use super::start::Start;
use crate::report::Span;

/// How strongly a candidate's place marks it as the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Assigned to a name among other code.
    InCode,
    Bare,
    Fenced,
    Call,
    Tagged,
}

pub enum Find {
    Start(Start),
    /// The content of a fence or tag pair that does not start with JSON.
    Region(Span, Rank),
    /// A call's opener, and the first line after it, which is no call.
    UnreadableCall(Span),
    /// A closing reasoning tag that was never opened: all before it was reasoning.
    Withdraw,
    /// The text ends inside reasoning, a call's opener or a closing tag, which starts here.
    Cut(usize),
    /// The text ends in a fence that holds no JSON.
    OpenFence(usize),
    /// The end of the text or, in a stream, of what can be told so far.
    End,
}

/// Why a span is no part of an answer that is written in lines or prose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hidden {
    Reasoning,
    /// Another's turn, or all that follows the end of the model's.
    Turn,
    /// A terminal's colour code.
    Colour,
    Token,
    Code,
    Echo,
    Value,
}

impl Hidden {
    /// Whether it is not even a part of an answer that is the reply's own text.
    pub fn is_foreign(self) -> bool {
        matches!(self, Hidden::Reasoning | Hidden::Turn | Hidden::Colour)
    }

    pub fn is_markup(self) -> bool {
        self.is_foreign() || self == Hidden::Token
    }
}

/// How many spans are looked at for a question about the start of a reply, or kept of the lists that were passed over.
const MOST_SPANS: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Layout {
    hidden: Vec<(Span, Hidden)>,
    /// Lists such as `[4]` that were taken for citations, on no proof but their place in a sentence.
    passed: Vec<Span>,
}

impl Layout {
    #[inline]
    pub fn hide(&mut self, span: Span, why: Hidden) {
        self.hidden.push((span, why));
    }

    pub fn hidden(&self) -> &[(Span, Hidden)] {
        &self.hidden
    }

    pub(super) fn keep_only(&mut self, count: usize) {
        self.hidden.truncate(count);
    }

    pub(super) fn pass_list(&mut self, span: Span) {
        self.passed.truncate(MOST_SPANS);
        self.passed.push(span);
    }

    pub fn passed_lists(&self) -> &[Span] {
        &self.passed
    }

    /// Where the last hidden span ends.
    #[inline]
    pub fn prose_start(&self) -> usize {
        self.hidden.last().map_or(0, |last| last.0.end as usize)
    }

    /// Where the last reasoning or other markup ends.
    pub(super) fn markup_end(&self) -> usize {
        self.hidden.iter().rev().take(MOST_SPANS).find(|(_, why)| why.is_markup()).map_or(0, |last| last.0.end as usize)
    }

    /// Where the model's own prose before `at` starts: after the last reasoning, turn, code or value.
    #[inline]
    pub fn prose_start_before(&self, at: usize) -> usize {
        let near = self.hidden.iter().rev().take(MOST_SPANS);
        let mut before =
            near.filter(|(span, why)| span.end as usize <= at && !matches!(why, Hidden::Token | Hidden::Colour));
        before.next().map_or(0, |(span, _)| span.end as usize)
    }

    /// Where the run of tokens starts that ends at `at`, as those of a call's envelope do at its arguments.
    pub fn tokens_start(&self, text: &str, mut at: usize) -> usize {
        for (span, why) in self.hidden.iter().rev().take(MOST_SPANS) {
            let touches = text.get(span.end as usize..at).is_some_and(|gap| gap.trim_ascii_start().is_empty());
            if *why != Hidden::Token || !touches {
                break;
            }
            at = span.start as usize;
        }
        at
    }

    /// The first stretch before `end` that is neither markup nor blank.
    pub fn first_prose(&self, text: &str, end: usize) -> Option<Span> {
        let markup = self.hidden.iter().take(MOST_SPANS).filter(|(_, why)| why.is_markup());
        let last = (self.hidden.len() <= MOST_SPANS).then_some(end..end);
        let mut from = 0;
        markup.map(|(span, _)| span.range()).chain(last).find_map(|hidden| {
            let between = text.get(std::mem::replace(&mut from, hidden.end)..hidden.start)?.trim_start();
            (!between.is_empty()).then(|| Span::new(hidden.start - between.len(), hidden.start))
        })
    }

    /// Whether anything but markup and reasoning stands before `end`.
    pub(super) fn has_prose(&self, text: &str, end: usize) -> bool {
        self.hidden.len() > MOST_SPANS || self.first_prose(text, end).is_some()
    }

    /// `text` with spaces in place of what `hides`, so that offsets stay the reply's own. Its lines end in `\n`.
    pub fn masked<'t>(&self, text: &'t str, hides: &dyn Fn(Span, Hidden) -> bool) -> Cow<'t, str> {
        let mut spans = self.hidden.iter().filter(|(span, why)| hides(*span, *why)).peekable();
        let has_only_cr = !text.contains('\n') && text.contains('\r');
        if spans.peek().is_none() && !has_only_cr {
            return Cow::Borrowed(text);
        }
        let mut bytes = if has_only_cr { text.replace('\r', "\n").into_bytes() } else { text.as_bytes().to_vec() };
        for (span, why) in spans {
            let hidden = &mut bytes[span.range_in(text)];
            // Spaces in place of the end of a turn would be a part of a block in YAML.
            hidden.fill(if *why == Hidden::Turn { b'\n' } else { b' ' });
            // What stood on either side is not one line.
            if let Some(last) = hidden.last_mut()
                && *why != Hidden::Colour
            {
                *last = b'\n';
            }
        }
        String::from_utf8(bytes).map_or(Cow::Borrowed(text), Cow::Owned)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_keeps_offsets_and_parts_lines() {
        let mut layout = Layout::default();
        layout.hide(Span::new(1, 5), Hidden::Token);
        layout.hide(Span::new(6, 8), Hidden::Colour);
        assert_eq!(layout.masked("a<é>bxxc", &|_, _| true), "a   \nb  c");
        assert_eq!(layout.first_prose(" <é>bxxc", 9), Some(Span::new(5, 6)));
    }
}
