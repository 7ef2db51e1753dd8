//! Scores side by side, as text.

use super::cascade::Cascade;
use super::curve::{Curve, THRESHOLDS};
use super::score::{FieldScore, Score};
use super::share::Share;
use crate::sorting::{sort, sort_by};

fn with_interval(share: Share) -> String {
    let interval = share.interval().map(|(low, high)| format!(" ({:.0}-{:.0})", 100.0 * low, 100.0 * high));
    format!("{share}{}", interval.unwrap_or_default())
}

fn both(field: FieldScore) -> String {
    format!("{} / {}", field.precision(), field.recall())
}

/// The scores side by side as a Markdown table, with a 95% interval behind the shares of whole answers.
pub fn table(scores: &[Score]) -> String {
    let mut rows: Vec<Vec<String>> = Vec::new();
    let mut row = |label: &str, cell: &dyn Fn(&Score) -> String| {
        let cells = [label.to_owned()].into_iter().chain(scores.iter().map(cell));
        rows.push(cells.map(|cell| cell.replace(char::is_control, " ").replace('|', "\\|")).collect());
    };
    row("", &|score| score.name().to_owned());
    row("cases", &|score| score.valid().of().to_string());
    row("valid", &|score| with_interval(score.valid()));
    row("right", &|score| with_interval(score.right()));
    row("precision / recall", &|score| both(score.all_fields()));
    let mut paths: Vec<&str> = scores.iter().flat_map(Score::fields).map(|(path, _)| path).collect();
    sort(&mut paths);
    paths.dedup();
    for path in paths.into_iter().filter(|path| !path.is_empty()) {
        let of = |score: &Score| score.fields().find(|(own, _)| *own == path).map(|(_, field)| field);
        row(&format!("  {path}"), &|score| both(of(score).unwrap_or_default()));
    }
    row("values not in the text", &|score| format!("{} of {}", score.not_in_text().count(), score.not_in_text().of()));
    row("requests", &|score| score.requests().to_string());
    row("tokens", &|score| score.tokens().to_string());
    row("time", &|score| format!("{:.1} s", score.time().as_secs_f64()));
    markdown(rows)
}

/// The usual thresholds and `more`, in order.
fn thresholds(more: Option<f64>) -> Vec<f64> {
    let mut all: Vec<f64> = THRESHOLDS.into_iter().chain(more).collect();
    sort_by(&mut all, f64::total_cmp);
    all.dedup();
    all
}

fn under_heading<const COLUMNS: usize>(
    heading: [&str; COLUMNS],
    rows: impl Iterator<Item = [String; COLUMNS]>,
) -> String {
    markdown([heading.map(str::to_owned)].into_iter().chain(rows).map(Vec::from).collect())
}

/// Precision and recall at the usual thresholds and at one `more`, as a Markdown table with 95% intervals.
pub fn threshold_table(curve: &Curve, more: Option<f64>) -> String {
    let row = |threshold: f64| {
        let (kept, score) = (curve.kept(threshold), curve.at(threshold));
        let kept = format!("{} of {}", kept.count(), kept.of());
        [threshold.to_string(), kept, with_interval(score.precision()), with_interval(score.recall())]
    };
    under_heading(["threshold", "values kept", "precision", "recall"], thresholds(more).into_iter().map(row))
}

/// The [`Cascade`] of two models at the usual thresholds and at one `more`, as a Markdown table.
pub fn cascade_table(first: &Score, second: &Score, more: Option<f64>) -> String {
    let row = |threshold: f64| {
        let both = Cascade::new(first, second, threshold)?;
        let [passed_on, right, undecided, trusting] =
            [both.passed_on(), both.right(), both.undecided(), both.right_trusting_last()].map(with_interval);
        Some([threshold.to_string(), passed_on, right, undecided, trusting])
    };
    let heading = ["threshold", "passed on", "right", "undecided", "right, trusting the last"];
    under_heading(heading, thresholds(more).into_iter().filter_map(row))
}

/// The first row is the heading.
fn markdown(mut rows: Vec<Vec<String>>) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).fold(3, usize::max);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let rule = |(column, width): (usize, &usize)| "-".repeat(width - 1) + if column == 0 { "-" } else { ":" };
    rows.insert(1, widths.iter().enumerate().map(rule).collect());
    let cell = |(column, (cell, width)): (usize, (&String, &usize))| match column {
        0 => format!("| {cell:<width$} |"),
        _ => format!(" {cell:>width$} |"),
    };
    rows.iter().map(|row| row.iter().zip(&widths).enumerate().map(cell).collect::<String>() + "\n").collect()
}
