//! What the unit tests of the reader share.

use super::cursor::{Cursor, Rules};
use super::tape::Tape;
use crate::report::Budget;

pub(crate) fn with_cursor<R>(text: &str, test: impl FnOnce(&Cursor<'_>) -> R) -> R {
    let rules = Rules { tag: None, max_depth: 128, finished: false, best_effort: false };
    test(&Cursor::new(text, rules, &Budget::for_length(text.len())))
}

pub(crate) fn json_of(tape: &Tape, text: &str) -> String {
    let mut json = String::new();
    super::write::json(tape, 0, text, &mut json);
    json
}

/// The value that `text` starts with, as JSON.
pub(crate) fn repaired(text: &str) -> String {
    let mut reader = super::Reader::new(0, 0);
    with_cursor(text, |c| reader.run(c));
    json_of(&reader.tape, text)
}
