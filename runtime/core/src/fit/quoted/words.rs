//! A source as words, and the places where a string stands among them.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::fit::units;
use crate::language::affixes::{
    NEGATING_CHARACTERS, NEGATING_PREFIXES, NEGATING_WORD, NOT_NEGATING, SHORT_NEGATING_PREFIXES,
};

/// Scripts that set no space between words, or none before an ending, so that each character is a border.
const UNSPACED: &[(char, char)] = &[
    ('\u{e00}', '\u{109f}'),
    ('\u{1100}', '\u{11ff}'),
    ('\u{1780}', '\u{17ff}'),
    ('\u{2e80}', '\u{9fff}'),
    ('\u{ac00}', '\u{d7ff}'),
    ('\u{f900}', '\u{faff}'),
    ('\u{ff66}', '\u{ffdc}'),
    ('\u{20000}', '\u{3ffff}'),
];
const QUOTES: &str = "'\"`´‘’‚‛“”„‟«»‹›′″ʼ「」『』";
const DASHES: &str = "-‐‑‒–—―−";
/// They are in a text, and are no part of how it reads.
const UNSEEN: &str = "\u{ad}\u{200b}\u{200c}\u{200d}\u{200e}\u{200f}\u{2060}\u{feff}";
/// The index orders words by this many bytes from their start, so that a text that repeats itself sorts quickly.
const INDEXED_BYTES: usize = 256;

/// A text without case, spacing, Unicode form and the style of its signs.
#[derive(Default)]
pub(super) struct Words {
    pub folded: String,
    /// Each word or sign: where it starts in `folded`, and where it stands in the text.
    places: Vec<(usize, Range<usize>)>,
}

/// The words of a source, with their numbers in the order of what follows from each.
pub(super) struct WordIndex {
    words: Words,
    sorted: Vec<usize>,
}

pub(super) fn is_spaced_letter(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric();
    }
    c.is_alphanumeric() && !QUOTES.contains(c) && !UNSPACED.iter().any(|(first, last)| (*first..=*last).contains(&c))
}

/// Whether `c` is a part of the character before it: an accent, a voicing mark, or a Korean vowel or final.
fn is_attached(c: char) -> bool {
    !c.is_ascii() && (is_combining_mark(c) || matches!(c, '\u{1160}'..='\u{11ff}' | '\u{ff9e}' | '\u{ff9f}' | '\u{ad}'))
}

/// Whether letters that touch a number are a currency: `EUR` or `Rs`, and not the `try` of `try5`.
pub(super) fn is_currency_code(letters: &str) -> bool {
    letters.starts_with(char::is_uppercase) && units::currency(letters).is_some()
}

/// The length of the word or sign that `text` starts with. `A5` is one word, and `EUR1200` is two.
fn word_length(text: &str) -> usize {
    let is_word = text.starts_with(is_spaced_letter);
    let goes_on = |c: char| is_attached(c) || (is_word && is_spaced_letter(c));
    let length = text.char_indices().skip(1).find(|(_, c)| !goes_on(*c)).map_or(text.len(), |(at, _)| at);
    let word = &text[..length];
    let starts_with_digit = word.starts_with(|c: char| c.is_ascii_digit());
    let Some(border) = word.find(|c: char| c.is_ascii_digit() != starts_with_digit) else { return length };
    let letters = if starts_with_digit { &word[border..] } else { &word[..border] };
    // `2024-01-05T10:00`
    let starts_time = matches!(letters.as_bytes(), [b'T', b'0'..=b'9', b'0'..=b'9']) && text[length..].starts_with(':');
    if is_currency_code(letters) || starts_time { border } else { length }
}

/// Whether `word` is denied by a prefix at the end of `before`: `non-refundable`, `不可退款`.
pub(super) fn follows_negation(before: &str, word: &str) -> bool {
    const LONGEST_PREFIX: usize = 8;
    /// A line may be broken and indented after the prefix.
    const LONGEST_GAP: usize = 16;
    let is_hyphen = |c: char| DASHES.contains(c) || c == '_';
    let gap = before.chars().rev().take(LONGEST_GAP).take_while(|c| c.is_whitespace() || is_hyphen(*c));
    let (rest, gap) = before.split_at(before.len() - gap.map(char::len_utf8).sum::<usize>());
    if gap.is_empty() {
        return rest.ends_with(NEGATING_CHARACTERS) && !NOT_NEGATING.iter().any(|known| rest.ends_with(known));
    }
    let letters = rest.chars().rev().take_while(|c| c.is_alphabetic()).take(LONGEST_PREFIX).map(char::len_utf8);
    let (earlier, prefix) = rest.split_at(rest.len() - letters.sum::<usize>());
    let prefix = prefix.to_lowercase();
    // `non-tax-deductible`
    let earlier_word =
        earlier.strip_suffix('-').and_then(|earlier| earlier.rsplit(|c: char| !c.is_alphabetic()).next());
    if gap == "-" && earlier_word.is_some_and(|earlier| earlier.eq_ignore_ascii_case(NEGATING_WORD)) {
        return true;
    }
    let is_name = word.starts_with(char::is_numeric)
        || (word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase));
    match gap.starts_with(is_hyphen) {
        _ if prefix == NEGATING_WORD => !gap.starts_with(char::is_whitespace) || gap.trim().is_empty(),
        true => NEGATING_PREFIXES.contains(&&*prefix) || (SHORT_NEGATING_PREFIXES.contains(&&*prefix) && !is_name),
        false => false,
    }
}

/// Whether `place` is only a piece of a mail address, as `ana@example.com` is of `joe.ana@example.com`.
pub(super) fn cuts_address(text: &str, place: &Range<usize>) -> bool {
    let before = text[..place.start].strip_suffix(['.', '_', '-', '+']);
    let after = text[place.end..].strip_prefix(['.', '-']);
    let goes_on = before.is_some_and(|rest| rest.ends_with(is_spaced_letter))
        || after.is_some_and(|rest| rest.starts_with(is_spaced_letter));
    goes_on && text[place.clone()].contains('@')
}

impl Words {
    pub fn of(text: &str) -> Words {
        let mut words = Words::default();
        let mut at = 0;
        while let Some(gap) = text[at..].find(|c: char| !c.is_whitespace() && !UNSEEN.contains(c)) {
            let place = at + gap..at + gap + word_length(&text[at + gap..]);
            at = place.end;
            words.places.push((words.folded.len(), place.clone()));
            match &text[place] {
                sign if QUOTES.contains(sign) => words.folded.push('\''),
                sign if DASHES.contains(sign) => words.folded.push('-'),
                word if word.is_ascii() => words.folded.extend(word.chars().map(|c| c.to_ascii_lowercase())),
                // By way of capitals, `ß` is `ss` and a final sigma is a sigma.
                word => words.folded.extend(
                    (word.nfkd().filter(|c| !UNSEEN.contains(*c) && !c.is_whitespace()))
                        .flat_map(char::to_uppercase)
                        .flat_map(char::to_lowercase),
                ),
            }
        }
        words
    }

    /// Where the word with this number starts in `folded`.
    fn start(&self, number: usize) -> usize {
        self.places.get(number).map_or(self.folded.len(), |(start, _)| *start)
    }

    /// The folded words, less the signs.
    pub fn spelled(&self) -> impl Iterator<Item = &str> {
        let all = (0..self.places.len()).map(|number| &self.folded[self.start(number)..self.start(number + 1)]);
        all.filter(|word| word.starts_with(char::is_alphanumeric))
    }

    /// Up to `length` folded bytes from the start of a word.
    fn bytes_from(&self, number: usize, length: usize) -> &[u8] {
        let rest = &self.folded.as_bytes()[self.start(number)..];
        &rest[..rest.len().min(length)]
    }
}

impl WordIndex {
    pub fn of(text: &str) -> WordIndex {
        let words = Words::of(text);
        let mut sorted: Vec<usize> = (0..words.places.len()).collect();
        sorted.sort_unstable_by_key(|number| words.bytes_from(*number, INDEXED_BYTES));
        WordIndex { words, sorted }
    }

    /// The numbers of the words from which the text may go on with `folded`.
    pub fn candidates(&self, folded: &str) -> &[usize] {
        let wanted = &folded.as_bytes()[..folded.len().min(INDEXED_BYTES)];
        if wanted.is_empty() {
            return &[];
        }
        let start_of = |number: &usize| self.words.bytes_from(*number, wanted.len());
        let later = &self.sorted[self.sorted.partition_point(|number| start_of(number) < wanted)..];
        &later[..later.partition_point(|number| start_of(number) == wanted)]
    }

    /// The place of `folded` in the text, if it stands there as whole words from the word `first` on.
    pub fn place(&self, first: usize, folded: &str) -> Option<Range<usize>> {
        let words = &self.words;
        let end = words.start(first) + folded.len();
        let next = words.places.partition_point(|(start, _)| *start < end);
        let is_there = words.start(next) == end && words.bytes_from(first, folded.len()) == folded.as_bytes();
        is_there.then(|| words.places[first].1.start..words.places[next - 1].1.end)
    }
}
