//! Splits prose into sentences. A line break ends one, unless the line only leads to the next.

use crate::language::{self, Sense};
use crate::report::Span;
use crate::slices::{head, trimmed};

/// A sentence that runs on is taken in pieces of about this length.
const LONGEST_SENTENCE: usize = 2000;
const LONGEST_LEAD_IN: usize = 160;

#[derive(Clone, Copy, Debug)]
pub(super) struct Sentence {
    pub span: Span,
    /// Nothing else stands on its lines.
    pub is_line: bool,
}

/// `The answer is:`, `So we get:` or `### Final Answer`, with the value on the next line.
fn leads_on(line: &str) -> bool {
    let bare = line.trim_end().trim_end_matches(['*', ' ']);
    let is_heading = line.trim_start().starts_with(['#', '*']) && !bare.ends_with(['.', '!']) && !bare.contains(':');
    let is_open = bare.ends_with([':', '：']) || (is_heading && !bare.contains(|c: char| c.is_ascii_digit()));
    let ends_in_verb = || bare.ends_with(char::is_alphabetic) && language::last(bare).has(Sense::Copula);
    line.len() < LONGEST_LEAD_IN
        && (is_open || ends_in_verb())
        && language::senses(bare).any(&[Sense::Answer, Sense::Concludes, Sense::Label])
}

/// The letter or digit of a line that starts like `1. `, `**A)**` or `- (B)`.
fn marker(line: &str) -> Option<u8> {
    match line.trim_start_matches(['*', '-', '(', '#', ' ']).as_bytes() {
        [sign @ (b'1'..=b'9' | b'A'..=b'Z' | b'a'..=b'z'), b'.' | b')' | b':', b' ' | b'*', ..] => Some(*sign),
        _ => None,
    }
}

/// Whether `rest`, after the line `lead`, goes through steps or options, so that its first marker is no value.
fn is_enumeration(lead: &str, rest: &str) -> bool {
    let mut lines = head(rest, LONGEST_SENTENCE).lines().filter(|line| !line.trim().is_empty());
    let Some(first) = lines.next().and_then(marker) else { return false };
    // The other options may be gone through further down, after the one that is called the answer.
    let is_named = first.is_ascii_alphabetic() && language::senses(lead).has(Sense::Answer);
    lines.take(if is_named { 1 } else { usize::MAX }).any(|line| marker(line) == Some(first + 1))
}

/// Whether the full stop at the end of `before` is that of `e.g.`, `vs.` or `Mrs.`
fn is_abbreviation(before: &str) -> bool {
    let Some(rest) = before.strip_suffix('.') else { return false };
    let word = &rest[rest.trim_end_matches(char::is_alphabetic).len()..];
    let is_title = word.starts_with(char::is_uppercase) && language::is(word, Sense::Title);
    is_title || matches!(rest.as_bytes(), [.., b'.', b'a'..=b'z'] | [.., b' ', b'v', b's'] | [.., b'.', b'.'])
}

/// Where the sentence that `text` starts with ends.
fn end_of_first(text: &str) -> usize {
    // Once a line has led on, blank lines and the brackets of a formula do too.
    let mut line_start = 0;
    let mut is_led = false;
    for (at, c) in text.char_indices() {
        let end = at + c.len_utf8();
        let closed = || text.len() - text[end..].trim_start_matches(['*', '_', '"', '”', ')', '$', '`']).len();
        match c {
            '\n' => {
                let line = &text[std::mem::replace(&mut line_start, end)..at];
                if line.contains(char::is_alphanumeric) {
                    is_led = !is_led && leads_on(line) && !is_enumeration(line, &text[end..]);
                }
                if !is_led {
                    return at;
                }
            }
            '。' | '！' | '？' => return end,
            '.' | '!' | '?' if !is_abbreviation(&text[..end]) && !text[..at].ends_with(c) => {
                let closed = closed();
                if text[closed..].starts_with(|c: char| c.is_whitespace() || c >= '\u{2e80}') {
                    return closed;
                }
            }
            _ if at > LONGEST_SENTENCE && (c == ' ' || at > 2 * LONGEST_SENTENCE) => return at,
            _ => {}
        }
    }
    text.len()
}

/// Whether `sentence` adds nothing to the one `before` it: a sign-off, an emoji, `$\square$`, or the text of the option
/// in `It is C. Acute pancreatitis.`
pub(super) fn only_trails(text: &str, before: Span, sentence: Span) -> bool {
    const LONGEST_OPTION: usize = 80;
    let written = &text[sentence.range()];
    let is_symbol = !written.contains(char::is_alphanumeric) || (written.starts_with("$\\") && !written.contains(' '));
    let follows_letter = matches!(text.as_bytes()[before.range()], [.., b' ' | b'*', b'A'..=b'Z', b'.']);
    let is_option = follows_letter
        && before.end + 1 == sentence.start
        && written.len() < LONGEST_OPTION
        && !language::senses(written).any(&[Sense::Copula, Sense::Speaker, Sense::Denial, Sense::Continues]);
    is_symbol || is_option || language::first(head(written, 32)).has(Sense::SignOff)
}

/// The sentences in `span` of `text` that have a word or a symbol in them.
pub(super) fn of(text: &str, span: Span) -> impl Iterator<Item = Sentence> + Clone {
    let mut at = span.start as usize;
    let end = span.end as usize;
    let all = std::iter::from_fn(move || {
        let start = end - text[at..end].trim_start().len();
        let starts_line = at == span.start as usize || text[at..start].contains('\n');
        at = start + end_of_first(&text[start..end]);
        let ends_line =
            text[at..end].trim_start_matches([' ', '\t', '\r', '*']).chars().next().is_none_or(|c| c == '\n');
        (start < end).then(|| Sentence { span: trimmed(text, Span::new(start, at)), is_line: starts_line && ends_line })
    });
    all.filter(|sentence| {
        text[sentence.span.range()].contains(|c: char| c.is_alphanumeric() || !c.is_ascii() || "<>=+".contains(c))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Vec<&str> {
        of(text, Span::new(0, text.len())).map(|sentence| &text[sentence.span.range()]).collect()
    }

    #[test]
    fn stops_and_line_breaks() {
        assert_eq!(
            split("Mr. Li is 3.5, e.g. here. **Yes.** No\n---\n好。对"),
            ["Mr. Li is 3.5, e.g. here.", "**Yes.**", "No", "好。", "对"]
        );
    }

    #[test]
    fn a_line_that_leads_on() {
        assert_eq!(split("The answer is:\n\\[\n24\n\\]"), ["The answer is:\n\\[\n24"]);
        assert_eq!(split("Cost:\n$18"), ["Cost:", "$18"]);
        assert_eq!(split("Each option:\nA) Oak\nB) Elm"), ["Each option:", "A) Oak", "B) Elm"]);
        assert_eq!(split("Answer:\nA) Oak\nWhy not\nB) Elm"), ["Answer:\nA) Oak", "Why not", "B) Elm"]);
    }
}
