//! A bulleted or numbered list, with prose around it.

use super::lines::{LONGEST_NAME, Line, key_of, lines, push_value, separator, unbulleted};
use super::{Cursor, Flags, Node, Sort, Tape, words};
use crate::language::{self, Sense, stance};
use crate::report::{RepairKind, Span};

/// Whether the bullets after `lead` are the reasons for a refusal, questions, or notes on what was said before.
fn are_remarks(text: &str, lead: Span) -> bool {
    let Some((earlier, line)) = lines(text, lead).enumerate().last() else { return false };
    let heads_notes = stance::heads_notes(line.text) && language::words(line.text).count() <= LONGEST_NAME;
    // `They are **dill** and **sage**.`
    let has_answered = line.text.ends_with('.') && line.text.matches("**").count() > 2;
    // `I will return them as JSON.` promises what the lines below it are not.
    let promises_json = line.text.contains("JSON") && line.text.ends_with(['.', '。']);
    stance::declines_or_asks(line.text) || promises_json || (earlier > 0 && heads_notes) || has_answered
}

/// Whether `lead` holds the item before `first`, whose bullet the prompt gave or a sentence has: `Here: 1. oak`.
fn holds_first_item(lead: &str, first: Line<'_>) -> bool {
    let is_item = lead.trim_start().starts_with(char::is_lowercase)
        && lead.trim_end().ends_with(char::is_alphanumeric)
        && lead.split_whitespace().count() <= LONGEST_NAME;
    (first.text.starts_with("2.") && words::has_word(lead))
        || (is_item && !first.after_blank && !first.text.starts_with('1'))
}

/// Whether `item` is a sentence, or a remark in parentheses.
fn is_sentence(item: &str) -> bool {
    let is_aside = item.starts_with('(') && item.ends_with(')');
    let has_words = item.split_whitespace().count() > LONGEST_NAME;
    (has_words && (is_aside || item.ends_with(['.', '!', '?']))) || item.ends_with(['。', '！', '？'])
}

/// Whether the last of `items` may be no item, since it is a sentence and the others are names.
fn ends_in_remark(items: &[Node], text: &str) -> bool {
    let written = |item: &Node| &text[item.span().range()];
    let is_name = |item: &Node| !is_sentence(written(item)) && written(item).split(' ').count() <= 2 * LONGEST_NAME;
    let is_text = |item: &Node| item.sort() == Sort::Text;
    matches!(items, [others @ .., last] if others.len() > 1 && is_text(last) && is_sentence(written(last)) && others.iter().all(is_name))
}

/// The one bulleted or numbered list in `span`. Prose may stand before and after it, but not between its items.
pub fn read(c: &Cursor<'_>, span: Span) -> Option<Tape> {
    let mut rest = lines(c.text, span).skip_while(|line| unbulleted(line.text).is_none()).peekable();
    let first = *rest.peek()?;
    let mut tape = Tape::default();
    tape.notes.add(RepairKind::Lines, span);
    if are_remarks(c.text, Span { end: first.at as u32, ..span }) {
        tape.notes.add(RepairKind::Mention, span);
    }
    if holds_first_item(&c.text[span.start as usize..first.at], first) {
        tape.note(RepairKind::DroppedWords, span.start as usize, first.at);
    }
    let separator = separator(rest.clone().filter(|line| unbulleted(line.text).is_some()));
    let list = tape.open(Sort::List, first.at);
    let mut end = first.at;
    while let Some(line) = rest.next_if(|line| unbulleted(line.text).is_some()) {
        let start = line.end() - unbulleted(line.text)?.len();
        end = line.end();
        while let Some(more) = rest.next_if(|more| {
            more.column > line.column + 1 || (more.column > line.column && unbulleted(more.text).is_none())
        }) {
            end = more.end();
        }
        let after = rest.peek().copied().filter(|next| unbulleted(next.text).is_none() && !next.after_blank);
        let item = &c.text[start..end];
        if words::is_ellipsis(item) && item.len() < 20 {
            tape.note(RepairKind::Ellipsis, start, end);
            continue;
        }
        // `1. oak 2. elm`
        let holds_the_next = line.text.starts_with('1')
            && [" 2. ", " 2) "].iter().any(|next| item.contains(next))
            && rest.peek().is_none_or(|next| !next.text.starts_with('2'));
        // A lone `- None` may be the empty list.
        let is_only = line.at == first.at && rest.peek().is_none_or(|next| unbulleted(next.text).is_none());
        // A box may be decoration, or tell which items are meant.
        let has_box = ["[ ] ", "[x] ", "[X] "].iter().any(|sign| item.starts_with(sign));
        if holds_the_next || has_box || (is_only && language::first(item).has(Sense::Nothing)) {
            tape.note(RepairKind::Guess, start, end);
        }
        let has_separator = separator.is_some_and(|sign| item.ends_with(sign));
        push_value(&mut tape, c, None, (start, end - usize::from(has_separator)), after);
        let is_member = |more: Line<'_>| unbulleted(more.text).is_some() || key_of(more, &|_| false).is_some();
        if lines(c.text, Span::new(line.end(), end)).any(is_member)
            && let Some(node) = tape.nodes.last_mut()
        {
            node.flag(Flags::NESTED);
        }
    }
    if let Some(second) = rest.find(|line| unbulleted(line.text).is_some()) {
        tape.note(RepairKind::Guess, second.at, second.end());
    }
    if ends_in_remark(&tape.nodes[list + 1..], c.text) {
        tape.note(RepairKind::Guess, tape.nodes[tape.nodes.len() - 1].start as usize, end);
    }
    tape.close(list, end);
    Some(tape)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::testing::with_cursor;

    fn has(text: &str, kind: RepairKind) -> bool {
        with_cursor(text, |c| read(c, Span::new(0, text.len()))).unwrap().notes.kinds.has(kind)
    }

    #[test]
    fn bullets_that_are_not_the_answer_or_not_all_of_it() {
        assert!(
            has("It is dill.\nNotes:\n- fresh", RepairKind::Mention) && !has("Notes:\n- fresh", RepairKind::Mention)
        );
        assert!(has("oak\n2. elm", RepairKind::DroppedWords) && !has("Trees\n- oak", RepairKind::DroppedWords));
        assert!(has("- None found", RepairKind::Guess));
    }
}
