//! Text that is one JSON string, number or literal, or a row of them.

use super::fitting::fit;
use crate::RepairKind;
use crate::locate::Rank;
use crate::report::Span;
use crate::slices::trimmed;
use crate::sources::candidate::{Candidate, Finding, Place};
use crate::sources::task::{Task, finding};
use crate::syntax::{Cursor, Flags, Halt, Node, Reader, Rules, Sort, Tape, words};

enum Scalars {
    /// With where it ends.
    Whole(Tape, usize),
    Cut,
}

fn one(task: &Task<'_>, c: &Cursor<'_>, start: usize) -> Option<Scalars> {
    let mut reader = Reader::new(start, 0);
    let halt = reader.run(c);
    let [node] = reader.tape.nodes[..] else { return None };
    let is_unclosed =
        || c.quote(start).is_some_and(|quote| c.closer(quote, start + quote.opening, usize::MAX).is_none());
    if matches!(halt, Halt::Cut { .. }) && !c.rules.finished && is_unclosed() {
        reader.tape.note(RepairKind::CutOff, reader.at, reader.at);
        return Some(if task.allowed.has(RepairKind::CutOff) {
            Scalars::Whole(reader.tape, reader.at)
        } else {
            Scalars::Cut
        });
    }
    // With a type, `"A" and "B"` is sooner a text with quotations than one string with quotes inside.
    let is_sure =
        !node.has(Flags::JUDGED) || (task.setting.is_none() && c.text[node.span().range()].matches('"').count() == 1);
    // Under a value, `#### 2` is no comment.
    let has_heading = c.text[reader.at..].contains("\n#");
    let is_all = !has_heading && halt == Halt::Whole && !node.is_container() && c.is_end(c.gap(reader.at).end);
    (is_all && is_sure).then_some(Scalars::Whole(reader.tape, reader.at))
}

/// `"a", "b"` or `1 2 3`, where a list is wanted.
fn row(task: &Task<'_>, c: &Cursor<'_>, start: usize) -> Option<Scalars> {
    let written = &c.text[start..];
    // `1,234`
    let is_one_number = !written.contains([' ', '\n', '"']) && written.split(',').skip(1).all(|group| group.len() == 3);
    if is_one_number
        || written.contains("\n##")
        || written.ends_with(',')
        || !(task.setting.is_none() || task.wants_list())
    {
        return None;
    }
    let mut reader = Reader::new(start, 0);
    reader.without_opener(Sort::List);
    let is_whole = reader.run(&Cursor::new(c.text, Rules { finished: true, ..c.rules }, c.budget)) == Halt::Whole;
    let items = &reader.tape.nodes[1..];
    let notes = reader.tape.notes.kinds;
    let is_plain = |node: &Node| !node.is_container() && node.sort() != Sort::Text && !node.has(Flags::JUDGED);
    let has_prose = notes.has(RepairKind::StrayWords) || notes.has(RepairKind::Guess);
    let is_row = is_whole && reader.at == c.bytes.len() && items.len() > 1 && items.iter().all(is_plain);
    (is_row && !has_prose).then_some(Scalars::Whole(reader.tape, reader.at))
}

/// The candidate that `span` is, if it is such a text.
pub(crate) fn read(task: &Task<'_>, span: Span, rank: Rank) -> Option<Candidate> {
    let span = trimmed(task.c.text, span);
    let start = span.start as usize;
    let written = &task.c.text[span.range()];
    let c = Cursor::new(&task.c.text[..span.end as usize], task.c.rules, task.c.budget);
    // Some models write `'''json` for a fence.
    let is_fence = written.starts_with("'''json") && task.may_want_structure();
    let is_quoted = !is_fence && c.quote(start).is_some_and(|quote| !quote.closers[0].starts_with('`'));
    let may_be_bare = written.starts_with(|c: char| !c.is_ascii_punctuation() || "+-.".contains(c));
    let first_word = || written.split([' ', ',', '\n', '\r']).next().unwrap_or_default();
    if !is_quoted && !(may_be_bare && (words::is_scalar(first_word()) || words::is_json_number(written))) {
        return None;
    }
    Some(match one(task, &c, start).or_else(|| row(task, &c, start))? {
        Scalars::Whole(mut tape, end) => {
            let span = Span::new(start, end);
            Place::stated(span, rank).with(finding(fit(task, &mut tape, 0, span, false), rank == Rank::Tagged))
        }
        Scalars::Cut => Place::stated(span, rank).with(Finding::Cut { is_attempt: false }),
    })
}
