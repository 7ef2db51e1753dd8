//! Tells the commas that separate fields, as in `bolt,3,45`, from those inside a number.

use std::ops::Range;

use crate::language::{self, Sense};
use crate::slices::tail;
use crate::sorting::sort;

/// The offsets of the commas that stand between two digits and separate fields, in order.
pub(super) fn between_fields(text: &str) -> Vec<usize> {
    let mut found = Vec::new();
    let mut start = 0;
    let mut lines: Vec<Line> = Vec::new();
    for line in text.split_inclusive(['\n', '\r']) {
        if !line.trim().is_empty() {
            lines.push(Line::at(line, start));
        }
        start += line.len();
    }
    // The rows of a table have equally many commas, so a header tells of `3,45` under it.
    for table in lines.chunk_by(|a, b| a.commas.len() == b.commas.len()) {
        if table.len() > 1 && table.iter().any(|line| line.is_row(text)) {
            let in_prose = |line: &Line, at: usize| line.has_words && may_group(text, at);
            found.extend(table.iter().flat_map(|line| line.commas.iter().filter(move |at| !in_prose(line, **at))));
        }
    }
    for stretch in stretches(text) {
        if holds_fields(text, &stretch) {
            found.extend(text[stretch.clone()].match_indices(',').map(|(at, _)| stretch.start + at));
        }
    }
    found.extend(text.match_indices(',').map(|(at, _)| at).filter(|at| ends_day_of_date(text, *at)));
    found.retain(|at| is_between_digits(text, *at) && !groups_marked_number(text, *at));
    sort(&mut found);
    found
}

struct Line {
    /// Those outside double quotes.
    commas: Vec<usize>,
    /// It has a space or a letter beyond ASCII, and so may be a sentence.
    has_words: bool,
}

impl Line {
    fn at(line: &str, start: usize) -> Line {
        let mut is_quoted = false;
        let mut commas = Vec::new();
        for (at, byte) in line.bytes().enumerate() {
            is_quoted ^= byte == b'"';
            if byte == b',' && !is_quoted {
                commas.push(start + at);
            }
        }
        Line { commas, has_words: line.trim().contains(' ') || !line.is_ascii() }
    }

    /// Whether it is like `name,qty,price`: no comma is that of prose, and one cannot be a number's.
    fn is_row(&self, text: &str) -> bool {
        let is_of_prose = |at: &usize| text[at + 1..].starts_with(' ');
        !self.commas.iter().any(is_of_prose) && self.commas.iter().any(|at| is_plainly_a_separator(text, *at))
    }
}

fn is_between_digits(text: &str, at: usize) -> bool {
    text[..at].ends_with(|c: char| c.is_ascii_digit()) && text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
}

/// `March 5,2024`
fn ends_day_of_date(text: &str, at: usize) -> bool {
    const LONGEST_MONTH_AND_DAY: usize = 16;
    let has_year = text[at + 1..].bytes().take(5).take_while(u8::is_ascii_digit).count() == 4;
    let before_day = tail(&text[..at], LONGEST_MONTH_AND_DAY).trim_end_matches(|c: char| c.is_ascii_digit());
    has_year && language::last(before_day).has(Sense::Month)
}

/// Whether exactly three digits follow the comma at `at`.
fn may_group(text: &str, at: usize) -> bool {
    text[at + 1..].bytes().take(4).take_while(u8::is_ascii_digit).count() == 3
}

/// Whether the comma at `at` groups a number that does not start a field: `$1,234`, `Total:1,234` or `[1,234.50]`.
fn groups_marked_number(text: &str, at: usize) -> bool {
    const LONGEST_NUMBER: usize = 24;
    let length =
        text[..at].bytes().rev().take(LONGEST_NUMBER).take_while(|byte| byte.is_ascii_digit() || *byte == b',');
    let (before, digits) = text[..at].split_at(at - length.count());
    let is_grouped = digits
        .split(',')
        .enumerate()
        .all(|(index, group)| group.len() == 3 || (index == 0 && matches!(group.len(), 1 | 2)));
    let follows_label = before.strip_suffix([':', '=']).is_some_and(|label| label.ends_with(char::is_alphabetic));
    let has_cents = text.as_bytes().get(at + 4) == Some(&b'.');
    may_group(text, at)
        && is_grouped
        && (before.ends_with(['$', '£']) || follows_label || (before.ends_with('[') && has_cents))
}

/// Whether the comma at `at` has no space after it, and is in no number.
fn is_plainly_a_separator(text: &str, at: usize) -> bool {
    text[at + 1..].starts_with(|c: char| !c.is_whitespace()) && !is_between_digits(text, at)
}

/// The stretches of ASCII with no space, quote or separator of another sort in them.
fn stretches(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_inside = |byte: &u8| byte.is_ascii_graphic() && !b"\";|".contains(byte);
    let mut start = 0;
    text.as_bytes().split(move |byte| !is_inside(byte)).map(move |stretch| {
        let range = start..start + stretch.len();
        start = range.end + 1;
        range
    })
}

/// Whether all commas of a stretch separate: `bolt,3,45`, `[1,234]` or `2024-03-15,45`.
fn holds_fields(text: &str, stretch: &Range<usize>) -> bool {
    if stretch.is_empty() {
        return false;
    }
    let inside = &text[stretch.clone()];
    // In `"it cost $1,234," she said`, the last comma is that of prose.
    let inner = inside.strip_suffix(',').filter(|_| text[stretch.end..].starts_with(['"', '”'])).unwrap_or(inside);
    let has_separator = inner.match_indices(',').any(|(at, _)| is_plainly_a_separator(text, stretch.start + at));
    let joins_digits =
        |signs: &[u8]| signs[0].is_ascii_digit() && b"-/:".contains(&signs[1]) && signs[2].is_ascii_digit();
    let has_date = inside.as_bytes().windows(3).filter(|signs| joins_digits(signs)).count() >= 2;
    let is_list = inside.as_bytes().windows(2).any(|signs| signs[0] == b'[' && signs[1].is_ascii_digit());
    has_separator || has_date || is_list
}
