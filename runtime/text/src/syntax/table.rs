//! A Markdown table: a row for each item, or a row for each field.

use super::cursor::Cursor;
use super::node::{Flags, Sort};
use super::tape::Tape;
use super::words::{self, Keys};
use crate::language::{self, Sense};
use crate::report::{RepairKind, Span};
use crate::slices::span_in;

/// What the caller wants of a table.
#[derive(Clone, Copy, PartialEq)]
pub enum WantedTable {
    Object,
    /// An object of any keys.
    Map,
    List,
}

/// `|---|:-:|`
fn is_rule(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.chars().all(|c| "|-: \t\r".contains(c))
}

/// The cells of a row. `\|` parts none.
fn cells(line: &str) -> Vec<&str> {
    let line = line.trim();
    let line = line.strip_prefix('|').unwrap_or(line);
    let line = line.strip_suffix('|').filter(|rest| !rest.ends_with('\\')).unwrap_or(line);
    let mut is_escaped = false;
    line.split(|c: char| !std::mem::replace(&mut is_escaped, c == '\\') && c == '|').map(str::trim).collect()
}

/// Whether `row` may sum the others up, and be no item: `| **Total** | 42 |`.
fn is_total(row: &str) -> bool {
    let label = cells(row).into_iter().find(|cell| !cell.is_empty()).unwrap_or_default();
    let label = label.trim_matches(['*', ':', ' ']);
    // `SO` is a code.
    label.len() > 2 && language::is(label, Sense::Concludes)
}

fn push_cell(tape: &mut Tape, c: &Cursor<'_>, cell: &str) {
    let cell = cell
        .strip_prefix('`')
        .and_then(|rest| rest.strip_suffix('`'))
        .filter(|code| !code.contains('`'))
        .unwrap_or(cell);
    let span = span_in(c.text, cell);
    match cell {
        "-" | "–" | "—" => tape.push_span(Sort::Null, 0, span),
        _ if cell.contains("\\|") => tape.push_owned(Sort::Text, Flags::LOOSE, span, cell.replace("\\|", "|")),
        _ => tape.push_span(Sort::Text, Flags::LOOSE, span),
    }
}

fn push_member(tape: &mut Tape, c: &Cursor<'_>, key: &str, value: &str) {
    tape.push_span(Sort::Str, 0, span_in(c.text, key.trim_matches(['*', '`'])));
    push_cell(tape, c, value);
}

/// The first table in `span`.
pub fn read(c: &Cursor<'_>, span: Span, wanted: WantedTable, keys: Keys<'_>) -> Option<Tape> {
    let text = &c.text[span.range()];
    let header = text.lines().zip(text.lines().skip(1)).position(|(line, next)| is_rule(next) && line.contains('|'))?;
    let mut lines = text.lines().skip(header);
    let first = lines.next()?;
    let columns = cells(first);
    let rule = lines.next()?;
    let rows = lines.clone().take_while(|line| line.contains('|'));
    let last = rows.clone().last().unwrap_or(rule);
    let whole = Span { start: span_in(c.text, first).start, end: span_in(c.text, last).end };

    let has_fields_across = columns.iter().any(|column| keys.knows(column));
    let names_field = |line: &str| wanted == WantedTable::Map || keys.knows(cells(line)[0]);
    let has_fields_down = wanted != WantedTable::List && columns.len() == 2 && rows.clone().any(names_field);
    let by_field = has_fields_down && !(has_fields_across && rows.clone().count() == 1);
    let is_one_object = by_field || (wanted != WantedTable::List && rows.clone().count() == 1);

    let mut tape = Tape::default();
    tape.notes.add(RepairKind::Table, whole);
    let root = tape.open(if is_one_object { Sort::Object } else { Sort::List }, whole.start as usize);
    // A table of fields may have no header: `| name | Bo |`, then the rule.
    if by_field
        && keys.knows(columns[0])
        && !rows.clone().any(|row| cells(row)[0] == columns[0])
        && !keys.knows(columns[1])
    {
        tape.notes.add(RepairKind::Guess, span_in(c.text, first));
    }
    // `| name | Al | Bo |`, then `| age | 3 | 4 |`: an item for each column.
    let has_one_field_across = keys.knows(columns[0]) && !columns[1..].iter().any(|column| keys.knows(column));
    if wanted == WantedTable::List && columns.len() > 1 && has_one_field_across && rows.clone().any(names_field) {
        tape.notes.add(RepairKind::Guess, span_in(c.text, first));
    }
    for line in rows {
        let row = cells(line);
        let place = span_in(c.text, line);
        c.budget.spend(line.len() + columns.len());
        let lacks_end = first.trim_end().ends_with('|') && !line.trim_end().ends_with('|');
        let flaw = match line {
            _ if row.iter().all(|cell| cell.is_empty() || words::is_ellipsis(cell)) => Some(RepairKind::Ellipsis),
            _ if lacks_end && place.end >= span.end => Some(RepairKind::CutOff),
            _ if row.len() != columns.len() || is_rule(line) => Some(RepairKind::Guess),
            _ => None,
        };
        match flaw {
            _ if c.budget.is_spent() => return None,
            Some(kind) => tape.notes.add(kind, place),
            None if by_field => push_member(&mut tape, c, row[0], row[1]),
            None if row.len() == 1 && !has_fields_across && !is_one_object => push_cell(&mut tape, c, row[0]),
            None => {
                let object = (!is_one_object).then(|| tape.open(Sort::Object, place.start as usize));
                columns.iter().zip(row).for_each(|(key, value)| push_member(&mut tape, c, key, value));
                object.into_iter().for_each(|object| tape.close(object, place.end as usize));
            }
        }
    }
    tape.close(root, whole.end as usize);
    if !is_one_object && is_total(last) {
        tape.notes.add(RepairKind::Guess, span_in(c.text, last));
    }
    // Rows after a line that is none have lost their table.
    let mut rest = lines.skip_while(|line| line.contains('|')).take_while(|line| !line.trim().is_empty());
    if let Some(line) = rest.find(|line| line.trim_start().starts_with('|')) {
        tape.notes.add(RepairKind::DroppedWords, span_in(c.text, line));
    }
    (last != rule).then_some(tape)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::testing::{json_of, with_cursor};

    fn table(text: &str, wanted: WantedTable) -> Tape {
        let keys = Keys { knows: &|key| ["port", "seats"].contains(&key), is_list: &|_| false };
        with_cursor(text, |c| read(c, Span::new(0, text.len()), wanted, keys)).unwrap()
    }

    #[test]
    fn a_row_for_each_item_or_field() {
        let across = "Here:\n| port | seats |\n|---|--:|\n| A \\| B | 2 |\nDone.";
        assert_eq!(json_of(&table(across, WantedTable::List), across), r#"[{"port": "A | B", "seats": 2}]"#);
        let down = "Field | Value\n--- | ---\nport | Oban\nseats | -";
        assert_eq!(json_of(&table(down, WantedTable::Object), down), r#"{"port": "Oban", "seats": null}"#);
    }

    #[test]
    fn a_row_that_is_short_or_cut() {
        let has = |row: &str, kind| {
            table(&format!("| port | seats |\n|-|-|\n{row}"), WantedTable::List).notes.kinds.has(kind)
        };
        assert!(has("| Oban |", RepairKind::Guess) && has("| Oban | 2", RepairKind::CutOff));
        assert!(has("| Oban | 2 |\n| **Total** | 2 |", RepairKind::Guess));
    }
}
