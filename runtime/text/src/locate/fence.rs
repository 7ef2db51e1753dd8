//! A fence that is open: which lines close it, and which of the values in it are candidates.

use super::layout::Rank;
use crate::markup::Fence;
use crate::slices::{head, last_line};
use crate::syntax::Cursor;

/// How far back a line of code is read.
pub(super) const LONGEST_CODE_LINE: usize = 200;

#[derive(Clone, Copy, Debug)]
pub(super) struct OpenFence {
    pub opener: usize,
    pub content: usize,
    pub holds: Fence,
    /// It is a part of a string that is the reply's own text.
    pub is_kept: bool,
}

/// How many later fence lines tell whether a fence is closed.
const MOST_LINES: usize = 65;

/// Whether the fence whose content starts at `from` has a closer of its own. A draft in reasoning may leave its fence
/// open, and then the later fence lines pair up among themselves.
pub(super) fn is_closed_later(c: &Cursor<'_>, from: usize) -> bool {
    let mut is_open = true;
    let mut searched = 0;
    let lines = c.text[from..].lines().inspect(|line| searched += line.len()).map(str::trim);
    for line in lines.filter(|line| line.starts_with("```") || line.starts_with("~~~")).take(MOST_LINES) {
        // A line with a language opens a fence, so all before it must have paired up.
        if line.contains(char::is_alphanumeric) {
            break;
        }
        is_open = !is_open;
    }
    c.budget.spend(searched / 16);
    !is_open
}

/// Whether `at` stands between two single backticks of its line.
pub(super) fn is_in_code_span(c: &Cursor<'_>, at: usize) -> bool {
    let before = last_line(&c.text[..at], LONGEST_CODE_LINE);
    let after = || head(&c.text[at..], LONGEST_CODE_LINE).lines().next().unwrap_or_default();
    before.matches('`').count() % 2 == 1 && !before.contains("```") && after().matches('`').count() % 2 == 1
}

impl OpenFence {
    /// Whether tags and tokens in it are only text.
    pub fn is_literal(self) -> bool {
        self.holds == Fence::Code || self.is_kept
    }

    /// Whether the backticks at `at` are text of a block in YAML: their line is indented further, under a `key: |`.
    pub fn has_in_block(self, c: &Cursor<'_>, at: usize) -> bool {
        const LONGEST_LINE: usize = 2000;
        let indent_of_line = |at: usize| {
            let line = last_line(&c.text[..at], LONGEST_LINE);
            c.budget.spend(line.len() / 16);
            line.len() - line.trim_start_matches(' ').len()
        };
        let has_block = || {
            let before = &c.bytes[self.content.min(at)..at];
            let block = memchr::memmem::find(before, b": |").or_else(|| memchr::memmem::find(before, b": >"));
            c.budget.spend(block.unwrap_or(before.len()) / 16);
            block.is_some()
        };
        matches!(self.holds, Fence::Yaml | Fence::Data)
            && indent_of_line(at) > indent_of_line(self.opener)
            && has_block()
    }

    /// In code, only the first thing in the fence or the right side of an assignment is a candidate.
    pub fn may_start(self, c: &Cursor<'_>, at: usize) -> bool {
        if !matches!(self.holds, Fence::Code | Fence::Yaml) {
            return true;
        }
        let before = c.text[self.content.min(at)..at].trim_end();
        let line = last_line(before, LONGEST_CODE_LINE);
        let follows_comment = line.starts_with(['/', '#']) && c.bytes[at - 1] == b'\n';
        let is_assigned = before.ends_with('=') && !line.contains('(') && !line.trim_start().starts_with("type ");
        before.is_empty() || (self.holds == Fence::Code && (follows_comment || is_assigned))
    }

    /// The rank of the value from `start` to `end` in it.
    #[inline]
    pub fn rank(self, c: &Cursor<'_>, start: usize, end: usize) -> Rank {
        if self.holds == Fence::Code { rank_in_code(c, &c.text[self.content..start], end) } else { Rank::Fenced }
    }
}

/// The rank of a value in a fence of code, after the code `before` it and up to `end`.
fn rank_in_code(c: &Cursor<'_>, before: &str, end: usize) -> Rank {
    let is_last = c.is_boundary(c.skip(end, |byte| byte.is_ascii_whitespace() || byte == b';'));
    let is_only_statement = is_last && before.len() < LONGEST_CODE_LINE && !before.trim().contains('\n');
    match is_only_statement {
        true if before.trim().is_empty() => Rank::Fenced,
        true => Rank::Bare,
        false => Rank::InCode,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::testing::with_cursor;

    fn fence(holds: Fence) -> OpenFence {
        OpenFence { opener: 0, content: 0, holds, is_kept: false }
    }

    fn may_follow(holds: Fence, before: &str) -> bool {
        with_cursor(&format!("{before}[1]"), |c| fence(holds).may_start(c, before.len()))
    }

    fn rank_after(holds: Fence, before: &str) -> Rank {
        with_cursor(&format!("{before}[1]\n```"), |c| fence(holds).rank(c, before.len(), before.len() + 3))
    }

    #[test]
    fn in_code_a_candidate_stands_first_or_is_assigned() {
        assert!(may_follow(Fence::Code, "\n") && may_follow(Fence::Code, "ids = "));
        assert!(!may_follow(Fence::Code, "print(") && !may_follow(Fence::Code, "load(ids="));
        assert!(!may_follow(Fence::Yaml, "ids: ") && may_follow(Fence::Data, "ids: "));
    }

    #[test]
    fn more_code_before_a_value_lowers_its_rank() {
        assert_eq!(rank_after(Fence::Code, ""), Rank::Fenced);
        assert_eq!(rank_after(Fence::Code, "ids = "), Rank::Bare);
        assert_eq!(rank_after(Fence::Code, "import json\nids = "), Rank::InCode);
        assert_eq!(rank_after(Fence::Data, "import json\nids = "), Rank::Fenced);
    }
}
