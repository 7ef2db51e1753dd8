//! An answer that is written in no syntax of its type: `Answer: 3, 2, 1` for a list, `The answer is 10.` for an object
//! with an `answer`. It is no value, but it shows that an earlier one was only the working.

use super::notes::{with_is_note, words_of};
use crate::ErrorKind;
use crate::fit::{Asked, View};
use crate::language::claim::{self, Subject};
use crate::language::{self, Sense, stance};
use crate::locate::{Layout, Rank};
use crate::report::{Fault, excerpt};
use crate::slices::{head, last_line, offset_in, span_in, tail};
use crate::sorting::sort;
use crate::sources::{Candidate, Finding, Place, Task};

/// How much of a line, and of the block under it, is looked at.
const LONGEST_LINE: usize = 200;
/// A piece of more words than this is a clause, and no item.
const LONGEST_ITEM: usize = 4;
/// How many numbers are looked for in an answer.
const MOST_NUMBERS: usize = 8;

/// Finds, in some prose, an answer other than the one whose JSON it is given.
type FindOther = for<'t> fn(&str, &'t str) -> Option<&'t str>;

/// Such an answer after `answer`, which stands at `place`, as an attempt that fails.
pub(super) fn rival_after(task: &Task<'_>, layout: &Layout, place: Place, answer: View<'_>) -> Option<Candidate> {
    let end = place.span.end as usize;
    let (find, expected): (FindOther, _) = match place.rank {
        Rank::Bare if task.wants_list() && has_label(&task.c.text[..place.span.start as usize]) => {
            (other_list_or_numbers, "a list in square brackets")
        }
        Rank::Bare if task.wants_list() => (other_list, "a list in square brackets"),
        _ if may_hold_number(task, &task.c.text[end..]) => (other_number, "one answer"),
        _ => return None,
    };
    let prose = layout.masked(task.c.text, &|_, _| true);
    let other = find(&answer.json(0), &prose[end..])?;
    let span = span_in(&prose, other);
    let faults = Fault::new(ErrorKind::Ambiguous, span, expected, excerpt(other)).into();
    Some(Place::stated(span, Rank::Bare).with(Finding::Fails { faults, is_attempt: true }))
}

/// `dill, sage`, `3 1 2`, or short lines.
fn has_items(text: &str) -> bool {
    let pieces = || text.split([',', '、', '，', '>', '\n']).filter(|piece| piece.contains(char::is_alphanumeric));
    let are_numbers = text.split_whitespace().filter(|word| word.parse::<f64>().is_ok()).count() > 1
        && !text.contains(char::is_alphabetic);
    are_numbers || (pieces().count() > 1 && pieces().all(|piece| piece.split_whitespace().count() <= LONGEST_ITEM))
}

/// Where the text starts that `line` puts forward, and whether it calls that the answer.
fn given_in(line: &str) -> Option<(usize, bool)> {
    const BOX: &str = "\\boxed{";
    if let Some(at) = line.find(BOX) {
        return Some((at + BOX.len(), true));
    }
    if let Some((start, frame)) = claim::lead_in(line) {
        return Some((start, frame.subject == Subject::Answer));
    }
    let (label, rest) = line.split_once([':', '：']).or((line.trim() == "```").then_some(("", "")))?;
    let is_remark = language::senses(label).any(&[Sense::Explanation, Sense::SignOff, Sense::Section, Sense::Aside]);
    (!is_remark && label.split_whitespace().count() <= LONGEST_ITEM).then_some((line.len() - rest.len(), false))
}

/// The first such list in `prose` whose words are not those of `answer`. Under a heading that explains, only one that
/// is called the answer counts.
fn other_list<'t>(answer: &str, prose: &'t str) -> Option<&'t str> {
    with_is_note(prose).find_map(|(line, is_note)| {
        let line = head(line, LONGEST_LINE);
        let (start, _) = given_in(line).filter(|(_, is_named)| *is_named || !is_note)?;
        let own = line[start..].trim_matches(['*', ' ']);
        let below =
            || head(&prose[offset_in(prose, line) + line.len()..], LONGEST_LINE).trim_start_matches(['\r', '\n', '`']);
        let list = if own.is_empty() { below().split("\n\n").next()?.split("```").next()? } else { own };
        let is_same = || words_of(list).zip(words_of(head(answer, 2 * LONGEST_LINE))).all(|(one, other)| one == other);
        (has_items(list) && !is_same()).then_some(list)
    })
}

/// Whether `before` ends in a label that does not call what follows the answer: `Input: `.
fn has_label(before: &str) -> bool {
    let line = last_line(before, LONGEST_LINE);
    line.trim_end().ends_with(':') && !stance::gives_last_word(line)
}

/// As [`other_list`], or else the numbers of `answer` in another order that `prose` ends on: `Sorted, that is 2, 5, 9.`
fn other_list_or_numbers<'t>(answer: &str, prose: &'t str) -> Option<&'t str> {
    let reordered = || {
        let end = tail(prose.trim_end_matches(|sign: char| !sign.is_alphanumeric()), LONGEST_LINE);
        let lead = end.trim_end_matches(|sign: char| sign.is_ascii_digit() || ", .-".contains(sign));
        let numbers = end[lead.len()..].trim_start();
        let mut later: Vec<String> = words_of(numbers).collect();
        let mut own: Vec<String> = words_of(head(answer, LONGEST_LINE)).collect();
        let is_same = later == own;
        sort(&mut later);
        sort(&mut own);
        (!is_same && later == own).then_some(numbers)
    };
    other_list(answer, prose).or_else(reordered)
}

/// Whether the type has a field for the answer itself, and `prose` a digit.
#[inline]
pub(crate) fn may_hold_number(task: &Task<'_>, prose: &str) -> bool {
    prose.bytes().any(|byte| byte.is_ascii_digit()) && !task.wants_list() && task.knows(Asked::WRAPPER)
}

/// The first number that `prose` calls the answer, and that does not stand in `answer`.
fn other_number<'t>(answer: &str, prose: &'t str) -> Option<&'t str> {
    let answer = answer.replace(',', "");
    let numbers = prose.lines().map(|line| head(line, LONGEST_LINE)).filter_map(|line| {
        let (start, _) = given_in(line).filter(|(_, is_named)| *is_named)?;
        let rest = line[start..].trim_start_matches(claim::is_markup);
        let length = rest.bytes().take_while(|byte| byte.is_ascii_digit() || b",.".contains(byte)).count();
        Some(rest[..length].trim_end_matches([',', '.'])).filter(|number| !number.is_empty())
    });
    let digits = |number: &str| number.replace(',', "").trim_end_matches(".00").trim_end_matches(".0").to_owned();
    numbers.take(MOST_NUMBERS).find(|number| !answer.contains(&digits(number)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_different_list_that_is_put_forward() {
        for prose in
            ["The answer is 3, 2, 1.", "$\\boxed{3, 2, 1}$", "Rotated list: 3 1 2", "Output:\n```\n3 2\n1 0\n```"]
        {
            assert!(other_list("[1,2,3]", prose).is_some(), "{prose}");
        }
    }

    #[test]
    fn a_number_that_is_called_the_answer() {
        let other = |prose| other_number(r#"{"answer":1250}"#, prose);
        assert_eq!(
            ["So the answer is $1,250.00.", "It took 3 steps.", "Final answer: 10"].map(other),
            [None, None, Some("10")]
        );
    }

    #[test]
    fn the_same_list_and_remarks() {
        for prose in ["The answer is 1, 2 and 3.", "Score: 8", "Note: 4, 5 are left out", "Why:\nFirst pass: 2, 1, 3"] {
            assert_eq!(other_list("[1,2,3]", prose), None, "{prose}");
        }
    }
}
