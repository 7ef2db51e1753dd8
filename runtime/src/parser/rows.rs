//! Gathers items that stand in a row into one list.

use super::candidates::Place;
use super::choice::{Merit, Search};
use crate::RepairKind;
use crate::locate::{Hidden, Rank};
use crate::report::Span;
use crate::schema::shape::Kind;
use crate::syntax::{Node, Sort, Tape};

/// Items in a row, on one tape under a list that is still open.
pub(super) struct Row {
    tape: Tape,
    merit: Merit,
    pair: usize,
    end: usize,
    count: usize,
    enveloped: bool,
}

impl Search<'_> {
    /// Whether only separators, bullets, fences and markup stand between the open row and `start`.
    fn continues_row(&self, start: usize) -> bool {
        let Some(row) = &self.seen.row else { return false };
        let hidden = self
            .locator
            .hidden
            .iter()
            .rev()
            .take_while(|(span, _)| span.end as usize > row.end)
            .filter(|(span, _)| (span.start as usize) < start);
        let is_blank =
            |text: &str| text.split(|c: char| !c.is_alphabetic()).all(|word| matches!(word, "" | "json" | "and"));
        let mut end = start;
        let all_blank = hidden.into_iter().all(|(span, why)| {
            *why == Hidden::Token
                && is_blank(
                    &self.c.text
                        [span.end as usize..std::mem::replace(&mut end, span.start as usize).max(span.end as usize)],
                )
        });
        all_blank && is_blank(&self.c.text[row.end.min(end)..end])
    }

    pub(super) fn join_row(&mut self, tape: Tape, span: Span, place: Place) {
        let is_same_pair =
            self.seen.row.as_ref().is_some_and(|row| row.merit.rank == place.merit.rank && row.pair == place.pair);
        if !is_same_pair || !self.continues_row(span.start as usize) {
            self.end_row();
        }
        let Place { merit, pair, enveloped } = place;
        let new_row = || Row {
            tape: Tape::of(Node::new(Sort::List, 1, span.start as usize, 0)),
            merit,
            pair,
            end: 0,
            count: 0,
            enveloped,
        };
        let row = self.seen.row.get_or_insert_with(new_row);
        row.tape.append(tape);
        (row.end, row.count) = (span.end as usize, row.count + 1);
    }

    /// A broken item spoils the row that it stands in, and the items after it.
    pub(super) fn end_row_with_failure(&mut self, span: Span) {
        if self.root_is(|kind| matches!(kind, Kind::List(_))) && self.c.byte(span.start as usize) == b'{' {
            let mut tape = Tape::of(Node::new(Sort::Text, 0, span.start as usize, span.start as usize));
            tape.notes.add(RepairKind::SkippedItem, span);
            let rank = self.seen.row.as_ref().map_or(Rank::Bare, |row| row.merit.rank);
            self.join_row(
                tape,
                span,
                Place { merit: Merit::of(rank), pair: self.locator.tags_passed, enveloped: false },
            );
        }
    }

    pub(super) fn end_row(&mut self) {
        let Some(Row { mut tape, merit, pair, end, count, enveloped }) = self.seen.row.take() else { return };
        let (span, place) = (Span::new(tape.nodes[0].start as usize, end), Place { merit, pair, enveloped });
        tape.close(0, end);
        if count > 1 {
            tape.notes.add(RepairKind::Row, span);
        } else {
            tape.nodes.remove(0);
        }
        if let Some(note) = tape.notes.outside(self.allowed).find(|note| note.kind == RepairKind::SkippedItem).copied()
        {
            return self.refuse(note, merit.rank);
        }
        let fitting = self.fit(&mut tape, 0, span, place);
        self.settle(fitting, place, span);
    }
}
