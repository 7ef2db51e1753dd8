//! The tag pair that the caller asked for, with one tag or the slash missing, or only mentioned.

use super::{Find, Hidden, Locator, Rank};
use crate::syntax::{Cursor, tag_at};

/// What stands between two tags where the model only speaks of them.
const FILLERS: &[&str] = &["and", "or", "...", "…"];

/// The caller's next tag from `from`: its start, and whether it has a slash.
fn next_tag(c: &Cursor<'_>, from: usize) -> Option<(usize, bool)> {
    let mut places = memchr::memchr2_iter(b'<', b'[', &c.bytes[from..]).map(|offset| from + offset);
    places.find_map(|at| Some((at, tag_at(c.text, at, c.rules.tag?)?.1)))
}

impl Locator {
    /// Passes the tag from `at` to `end`, and gives the text that it closes.
    pub(super) fn callers_tag(&mut self, c: &Cursor<'_>, at: usize, end: usize, slash: bool) -> Option<Find> {
        let is_bold = at >= self.fresh + 2 && c.bytes[..at].ends_with(b"**") && c.starts(end, "**");
        let (at, end) = if is_bold { (at - 2, end + 2) } else { (at, end) };
        let is_mention = !slash && at > 0 && c.bytes[at - 1] == b' ' && c.byte(end) == b' ';
        // A tag with no slash closes nothing where a proper closing one is still to come.
        let closes = |start: &usize| {
            slash || !(c.text[*start..at].trim().is_empty() || next_tag(c, end).is_some_and(|next| next.1))
        };
        let start =
            self.tag_open.take().filter(closes).or((slash && self.tags_passed == 0).then_some(self.prose_start()));
        let start = start
            .filter(|start| !is_mention && c.text.get(*start..at).is_some_and(|text| !FILLERS.contains(&text.trim())));
        let region = start.and_then(|start| self.region(c, start, at, Rank::Tagged));
        (self.tag_open, self.next_tag) = ((!slash && region.is_none()).then_some(end), None);
        self.tags_passed += 1;
        self.pass(at, end, Hidden::Token);
        region
    }

    /// The text of a pair that is still open at the end. Half a closing tag after it shows a cut.
    pub(super) fn unclosed_pair(&self, c: &Cursor<'_>) -> Option<Find> {
        let is_mention = |start: &usize| {
            c.text[..*start].trim_end_matches(|c| c != '[' && c != '<').trim_end_matches(['[', '<']).ends_with(' ')
        };
        let (start, name) = (self.tag_open.filter(|start| !is_mention(start))?, c.rules.tag?.to_lowercase());
        let is_half = |(_, rest): &(&str, &str)| {
            rest.strip_prefix('/').is_some_and(|rest| name.starts_with(&rest.to_lowercase()))
        };
        let half = c.text[start..]
            .rsplit_once(['[', '<'])
            .filter(is_half)
            .map(|(content, _)| Find::Cut(start + content.len()));
        Some(self.region(c, start, c.bytes.len(), Rank::Tagged).map_or(Find::End, |region| half.unwrap_or(region)))
    }

    /// Whether the candidate from `start` to `end` stands in the pair, or right beside one of its tags.
    pub(super) fn is_tagged(&mut self, c: &Cursor<'_>, start: usize, end: usize) -> bool {
        if self.next_tag.is_none_or(|(at, _)| at < end) {
            self.next_tag = next_tag(c, end).or(Some((usize::MAX, false)));
        }
        let is_blank = |from: usize, to: usize| {
            to < from + 200 && c.text[from..to].split('`').all(|piece| matches!(piece.trim(), "" | "json" | ":"))
        };
        let closer = self.next_tag.filter(|(_, slash)| *slash).map(|(at, _)| at);
        self.tag_open.is_some_and(|open| closer.is_some() || is_blank(open, start))
            || closer.is_some_and(|at| is_blank(end, at))
    }
}
