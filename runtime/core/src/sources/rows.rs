//! Items or calls that stand in a row are one list.

use crate::RepairKind;
use crate::language::stance::Stance;
use crate::language::{self, Sense};
use crate::locate::{Hidden, Layout, Rank};
use crate::markup::is_only_fence;
use crate::report::{Fault, Span};
use crate::slices::{head, span_in, tail};
use crate::sources::candidate::{Candidate, Finding, Place};
use crate::sources::task::{Task, finding};
use crate::syntax::{Cursor, Node, Sort, Tape};

/// Where an item stands.
#[derive(Clone, Copy)]
pub(super) struct RowItem {
    pub place: Place,
    /// Which of the caller's pairs it is in.
    pub pair: usize,
    pub is_enveloped: bool,
}

/// Items on one tape, under a list that is still open.
pub(super) struct Row {
    tape: Tape,
    first: RowItem,
    last: RowItem,
    count: usize,
    /// One of its calls is only a specimen.
    has_shown_call: bool,
}

/// What stands between two items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Between {
    /// Separators, bullets, fences and markup.
    Nothing,
    Words,
    /// Reasoning, another value, or words that start the answer afresh.
    Break,
}

/// Whether `line` is a call that was not read, as `run("ls")` is not: its argument has no name.
fn starts_call(line: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    line.trim().strip_suffix(')').and_then(|rest| rest.split_once('(')).is_some_and(|(name, _)| is_name(name))
}

/// The line right before or after `span`, if it is such a call.
fn call_beside(c: &Cursor<'_>, span: Span) -> Option<Span> {
    const LONGEST_LINE: usize = 400;
    let text = c.text;
    let before = tail(&text[..span.start as usize], LONGEST_LINE).trim_end().lines().next_back();
    let after = head(super::around::after_envelope(c, span.end as usize), LONGEST_LINE)
        .trim_start_matches([',', ';'])
        .trim_start()
        .lines()
        .next();
    before.into_iter().chain(after).find(|line| starts_call(line)).map(|line| span_in(text, line))
}

fn prose_between(text: &str) -> Between {
    // One letter numbers an item: `b)`.
    let is_blank =
        |word: &str| (word.len() == 1 && text.contains(')')) || is_only_fence(word) || language::is(word, Sense::Joint);
    if text.split(|c: char| !c.is_alphabetic()).all(is_blank) {
        return Between::Nothing;
    }
    if text.lines().any(starts_call) {
        return Between::Break;
    }
    let starts_afresh = &[Sense::Correction, Sense::Retraction, Sense::Final, Sense::Answer, Sense::Concludes];
    let mut words = language::words(text);
    if words.any(|word| word.senses.any(starts_afresh) && !is_mid_clause(text, word)) {
        Between::Break
    } else {
        Between::Words
    }
}

/// Whether `word` stands in the middle of a clause, where it amends nothing: `please wait a moment`.
fn is_mid_clause(text: &str, word: language::Word) -> bool {
    let before = text[..word.start].strip_suffix(' ').filter(|before| before.ends_with(char::is_alphabetic));
    let (Some(before), Some(after)) = (before, text[word.end..].strip_prefix(' ')) else { return false };
    let goes_on = language::first(after).any(&[Sense::Circumstance, Sense::Contrast]);
    let is_verb = word.senses.has(Sense::Amends) && (goes_on || language::first(after).has(Sense::Filler));
    let is_noun = goes_on && language::last(tail(before, 16)).has(Sense::Filler);
    (is_verb || is_noun) && !text[word.start..word.end].contains(' ')
}

impl Row {
    pub fn new(first: RowItem) -> Row {
        Row {
            tape: Tape::of(Node::open(Sort::List, first.place.span.start as usize)),
            first,
            last: first,
            count: 0,
            has_shown_call: false,
        }
    }

    pub fn last(&self) -> RowItem {
        self.last
    }

    /// What stands between the row and `next`.
    pub fn before(&self, text: &str, layout: &Layout, next: RowItem) -> Between {
        let from = self.last.place.span.end;
        let mut end = next.place.span.start;
        let is_tagged = |item: RowItem| item.place.rank == Rank::Tagged;
        if (is_tagged(self.last), self.last.pair) != (is_tagged(next), next.pair) {
            return Between::Break;
        }
        let hidden = layout.hidden().iter().rev().take_while(|(span, _)| span.end > from);
        let mut most = Between::Nothing;
        for (span, why) in hidden.filter(|(span, _)| span.start < next.place.span.start) {
            let is_token = matches!(why, Hidden::Token | Hidden::Colour);
            let after = if is_token {
                prose_between(&text[span.end as usize..end.max(span.end) as usize])
            } else {
                Between::Break
            };
            most = most.max(after);
            end = span.start;
        }
        let first = prose_between(&text[from.min(end) as usize..end as usize]);
        match most.max(first) {
            // `Draft: {…}`, and then the same in a fence.
            Between::Words if self.last.place.rank != next.place.rank => Between::Break,
            between => between,
        }
    }

    /// Whether `next` is the last item or the first once more, in any layout.
    pub fn comes_again(&self, text: &str, next: RowItem) -> bool {
        let signs = |item: RowItem| text[item.place.span.range()].bytes().filter(|byte| !byte.is_ascii_whitespace());
        [self.first, self.last].into_iter().any(|item| signs(item).eq(signs(next)))
    }

    pub fn push(&mut self, tape: Tape, item: RowItem, count: usize) {
        self.tape.append(tape);
        self.last = item;
        self.count += count;
        self.has_shown_call |= item.place.stance == Stance::Shown && item.place.rank > Rank::Bare;
    }

    pub fn into_candidate(self, task: &Task<'_>) -> Candidate {
        let Row { mut tape, first, last, count, has_shown_call } = self;
        let span = Span { start: first.place.span.start, end: last.place.span.end };
        let rank = first.place.rank.max(last.place.rank);
        let stance = match (first.place.stance, last.place.stance) {
            _ if has_shown_call => Stance::Shown,
            (Stance::Stated, Stance::Shown) => Stance::Stated,
            (_, stance) => stance,
        };
        let place = Place { span, rank, stance, is_part: last.place.is_part, ..first.place };
        tape.close(0, span.end as usize);
        let has_calls = task.setting.is_some()
            && (last.is_enveloped || tape.nodes.get(1).is_some_and(|item| item.sort() == Sort::Call));
        if let Some(call) = has_calls.then(|| call_beside(task.c, span)).flatten() {
            tape.notes.add(RepairKind::DroppedWords, call);
        }
        if count > 1 {
            tape.notes.add(RepairKind::Row, span);
        } else {
            tape.nodes.remove(0);
        }
        // A broken item spoils the row that it stands in.
        let spoiled = tape.notes.outside(task.allowed).find(|note| note.kind == RepairKind::SkippedItem).copied();
        place.with(match spoiled {
            Some(note) => Finding::Fails { faults: Fault::refusing(note).into(), is_attempt: true },
            None => {
                let is_attempt = super::evidence::is_attempt(task, &tape, 0);
                finding(super::fitting::fit(task, &mut tape, 0, span, first.is_enveloped), is_attempt)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_stands_between() {
        assert_eq!(prose_between("\n```\n2. and ```json\n"), Between::Nothing);
        assert_eq!(prose_between(" for Oban, and for Uig: "), Between::Words);
        assert_eq!(prose_between(" Sorry, I meant "), Between::Break);
        assert_eq!(prose_between("\nrun(\"ls\")\n"), Between::Break);
    }
}
