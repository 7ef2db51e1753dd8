//! Lines beside an answer that only comment on it are notes, and no rival.

use std::collections::HashSet;

use crate::ErrorKind;
use crate::fit::{Value, View};
use crate::language::{self, Sense, stance};
use crate::locate::Rank;
use crate::report::Span;
use crate::slices::head;
use crate::sources::{Candidate, Finding, Hints, Task};
use crate::syntax::lines;

/// How much of the text after an answer is looked at to tell what it is for.
const LONGEST_OPENING: usize = 80;
/// A line of more words than this is a sentence that brings something in.
const LONGEST_HEADING: usize = 3;

/// Whether `text` is bullets under a heading that names neither the answer nor a field.
fn has_heading(task: &Task<'_>, text: &str) -> bool {
    let mut filled = text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
    let (Some(heading), Some(next)) = (filled.next(), filled.next()) else { return false };
    let name = heading.trim_matches(['#', '*', ':', '：', ' ']);
    let is_heading = heading.starts_with('#') || heading.trim_end_matches('*').ends_with([':', '：']);
    let names_answer = language::senses(name).any(&[Sense::Answer, Sense::Label, Sense::Chosen, Sense::Continues]);
    let is_short = name.split_whitespace().count() <= LONGEST_HEADING;
    is_heading && is_short && lines::starts_with_bullet(next) && !names_answer && !task.knows(name)
}

/// "Bullets or labelled lines under a heading after a JSON value are notes on it. They neither rival it nor, if it is
/// refused, stand in for it." This decides the first for `later`, which stands in the text `after` the answer, and
/// [`may_stand_in`] the second.
pub(super) fn is_note_after(task: &Task<'_>, answer: View<'_>, after: Span, later: &Candidate) -> bool {
    let text = &answer.reply[after.range()];
    let first_line = head(text, LONGEST_OPENING).lines().next().unwrap_or_default();
    if language::senses(first_line).any(&[Sense::Correction, Sense::Final]) {
        return false;
    }
    let lead = head(text, (later.place.span.start.saturating_sub(after.start) as usize).min(LONGEST_OPENING));
    if language::senses(lead).has(Sense::Explanation) {
        return true;
    }
    // Bullets that give a type's own fields, or a list's items, may be a second answer under any heading.
    let is_headed = !task.knows_any_key() && !task.wants_list() && has_heading(task, text);
    match &later.finding {
        Finding::Fits(found, _) if is_headed && !shares_item(answer, found.view(answer.reply)) => true,
        Finding::Fails { .. } if is_headed => true,
        Finding::Fits(found, _) => comments_on(answer, found.view(answer.reply)),
        // A line or two that start with a key are no attempt at the answer, unless they can be read in two ways.
        Finding::Fails { faults, .. } => faults.kind() != ErrorKind::Ambiguous,
        _ => true,
    }
}

/// Whether lines of this `rank` may be the answer. Beside JSON that was refused, only a fence or the caller's tags may.
pub(super) fn may_stand_in(hints: Hints, rank: Rank) -> bool {
    !hints.has_attempt || rank > Rank::Bare
}

/// For the lines after an answer, in their order: whether each is a note. All are from a heading such as `Why:` on.
pub(super) fn with_is_note(prose: &str) -> impl Iterator<Item = (&str, bool)> {
    prose.lines().scan(false, |is_note, line| {
        *is_note |= stance::heads_notes(head(line, LONGEST_OPENING));
        Some((line, *is_note))
    })
}

/// Whether two lists or objects have a value in common, so that one is a version of the other.
fn shares_item(answer: View<'_>, later: View<'_>) -> bool {
    const MOST_COMPARED: usize = 32;
    let values = |view: View<'_>| -> Vec<String> {
        let is_object = matches!(view.fitted.items[0].value, Value::Map(..));
        let children = view.fitted.children(0).skip(usize::from(is_object)).step_by(1 + usize::from(is_object));
        children.take(MOST_COMPARED).map(|at| view.canonical(at)).collect()
    };
    let own = values(answer);
    values(later).iter().any(|value| own.contains(value))
}

/// Whether the fields that stand before `answer` in another syntax are its working.
pub(super) fn is_note_before(answer: View<'_>, earlier: View<'_>) -> bool {
    comments_on(answer, earlier) || is_within(&answer.json(0), &earlier.json(0))
}

pub(super) fn words_of(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.filter(|word| !language::is(word, Sense::Joint)).map(str::to_lowercase)
}

/// Whether each word of the JSON `part` stands in `answer` too.
fn is_within(answer: &str, part: &str) -> bool {
    let known: HashSet<String> = words_of(answer).collect();
    words_of(part).all(|word| known.contains(&word))
}

/// Whether `later`, a text in one of these syntaxes, goes through `answer` and says more about it: each of its own
/// first texts holds one of the answer's and more, or is a sentence where the answer has none.
fn comments_on(answer: View<'_>, later: View<'_>) -> bool {
    const MOST_COMPARED: usize = 8;
    /// A value is a remark on another if it has this many words more.
    const REMARK_WORDS: usize = 3;
    let texts = |view: View<'_>| -> Vec<String> {
        let items = view.fitted.items.iter().enumerate().filter(|(_, item)| matches!(item.value, Value::Text(..)));
        items.take(MOST_COMPARED).map(|(at, _)| view.text(at).to_lowercase()).collect()
    };
    let own = texts(answer);
    let others = texts(later);
    let words = |text: &String| text.split_whitespace().count();
    let is_sentence = |text: &String| text.ends_with('.') && words(text) > REMARK_WORDS;
    let is_remark = |other: &String| {
        let extends = |own: &String| other.contains(own.as_str()) && words(other) >= words(own) + REMARK_WORDS;
        own.iter().any(extends) || (is_sentence(other) && !own.iter().any(is_sentence))
    };
    let is_new = |other: &&String| !own.contains(other);
    others.iter().any(|other| is_new(&other)) && others.iter().filter(is_new).all(is_remark)
}
