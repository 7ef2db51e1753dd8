//! The tag pair that the caller asked for, with one tag or the slash missing, or only mentioned.

use crate::language::{self, Sense};
use crate::markup::{Tag, is_only_fence};
use crate::report::Span;
use crate::syntax::Cursor;

/// How much may stand between a value and a tag whose partner is missing.
const LONGEST_BLANK: usize = 200;

/// The caller's next tag from `from`.
fn next_tag<'t>(c: &Cursor<'t>, from: usize) -> Option<Tag<'t>> {
    let mut places = memchr::memchr2_iter(b'<', b'[', &c.bytes[from..]).map(|offset| from + offset);
    places.find_map(|at| Tag::named(c.text, at, c.rules.tag?))
}

/// Whether `between` is what stands between two tags where the model only speaks of them: `<a> and </a>`.
fn is_filler(between: &str) -> bool {
    matches!(between, "..." | "…") || language::is(between, Sense::Alternative)
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pair {
    /// How many of the caller's tags have been passed.
    passed: usize,
    /// The end of the last one, if that opened a pair.
    open: Option<usize>,
    /// The next one: its start, and whether it has a slash.
    next: Option<(usize, bool)>,
}

impl Pair {
    pub fn passed(self) -> usize {
        self.passed
    }

    pub fn is_open(self) -> bool {
        self.open.is_some()
    }

    /// Passes the tag that stands at `span`, and gives where the text that it closes starts.
    pub fn close(&mut self, c: &Cursor<'_>, span: Span, has_slash: bool, prose_start: usize) -> Option<usize> {
        let at = span.start as usize;
        let end = span.end as usize;
        let is_mention = !has_slash && c.bytes[..at].ends_with(b" ") && c.byte(end) == b' ';
        // A tag with no slash closes nothing where a proper closing one is still to come.
        let closes = |start: &usize| {
            has_slash || !(c.text[*start..at].trim().is_empty() || next_tag(c, end).is_some_and(|next| next.closes))
        };
        let lacks_opener = has_slash && self.passed == 0;
        let start = self.open.take().filter(closes).or(lacks_opener.then_some(prose_start));
        self.passed += 1;
        self.next = None;
        start.filter(|start| !is_mention && c.text.get(*start..at).is_some_and(|text| !is_filler(text.trim())))
    }

    pub fn open_at(&mut self, end: usize) {
        self.open = Some(end);
    }

    /// Where the text of a pair that is still open at the end starts, and where half a closing tag does.
    pub fn unclosed(self, c: &Cursor<'_>) -> Option<(usize, Option<usize>)> {
        let is_mention = |end: &usize| c.text[..c.text[..*end].rfind(['[', '<']).unwrap_or(0)].ends_with(' ');
        let start = self.open.filter(|end| !is_mention(end))?;
        let name = c.rules.tag?.to_lowercase();
        let is_half = |(_, rest): &(&str, &str)| {
            rest.strip_prefix('/').is_some_and(|rest| name.starts_with(&rest.to_lowercase()))
        };
        let half = c.text[start..].rsplit_once(['[', '<']).filter(is_half);
        Some((start, half.map(|(content, _)| start + content.len())))
    }

    /// Whether the candidate from `start` to `end` stands in the pair, or right beside one of its tags.
    pub fn holds(&mut self, c: &Cursor<'_>, start: usize, end: usize) -> bool {
        if self.next.is_none_or(|(at, _)| at < end) {
            self.next = Some(next_tag(c, end).map_or((usize::MAX, false), |tag| (tag.start, tag.closes)));
        }
        let is_blank =
            |from: usize, to: usize| to < from + LONGEST_BLANK && c.text[from..to].split(':').all(is_only_fence);
        let closer = self.next.filter(|(_, has_slash)| *has_slash).map(|(at, _)| at);
        self.open.is_some_and(|open| closer.is_some() || is_blank(open, start))
            || closer.is_some_and(|at| is_blank(end, at))
    }
}
