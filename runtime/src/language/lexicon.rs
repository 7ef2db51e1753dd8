//! Splits text into words, and looks each up in all the tables at once. The longest phrase counts.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::LazyLock;

use super::{LANGUAGES, Sense, Senses};

/// Scripts from here on put no space between words, so each character counts as one.
const UNSPACED: char = '\u{2e80}';

/// Whether `c` goes on a word of a script that has spaces.
#[inline]
pub(crate) fn is_word_character(c: char) -> bool {
    (c.is_alphanumeric() && c < UNSPACED) || c == '_'
}

/// A word or a known phrase.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Word {
    pub start: usize,
    pub end: usize,
    pub senses: Senses,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    senses: Senses,
    /// A longer phrase starts like this.
    goes_on: bool,
}

/// Keys are hashes already.
#[derive(Default)]
struct AsItIs(u64);

impl Hasher for AsItIs {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, byte| mix(hash, u32::from(*byte)));
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

type Lexicon = HashMap<u64, Entry, BuildHasherDefault<AsItIs>>;

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let mut lexicon = Lexicon::with_capacity_and_hasher(1 << 11, Default::default());
    for (sense, phrases) in LANGUAGES.iter().copied().flatten() {
        for phrase in phrases.split('|') {
            let (mut end, mut hash) = (0, 0);
            while let Some(start) = word_start(phrase, end) {
                lexicon.entry(hash).or_default().goes_on = true;
                (end, hash) = hashed_word(phrase, start, hash);
            }
            let entry = lexicon.entry(hash).or_default();
            entry.senses = entry.senses.and(Senses::of(&[*sense]));
        }
    }
    lexicon
});

#[inline(always)]
fn mix(hash: u64, unit: u32) -> u64 {
    (hash.rotate_left(23) ^ u64::from(unit)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[inline]
fn word_start(text: &str, from: usize) -> Option<usize> {
    let mut at = from;
    loop {
        match *text.as_bytes().get(at)? {
            byte if byte.is_ascii_alphanumeric() => return Some(at),
            0..0x80 => at += 1,
            _ => return text[at..].find(char::is_alphanumeric).map(|offset| at + offset),
        }
    }
}

/// The end of the word at `start`, and `hash` gone on with its letters in lower case.
#[inline]
fn hashed_word(text: &str, start: usize, hash: u64) -> (usize, u64) {
    let (bytes, mut at, mut hash) = (text.as_bytes(), start, mix(hash, 1));
    loop {
        while let Some(byte) = bytes.get(at).filter(|byte| byte.is_ascii_alphanumeric()) {
            (hash, at) = (mix(hash, u32::from(byte | 0x20)), at + 1);
        }
        if bytes.get(at).is_none_or(|byte| byte.is_ascii() && *byte != b'\'') {
            return (at, hash);
        }
        let mut rest = text[at..].chars();
        match rest.next().unwrap_or_default() {
            c @ UNSPACED.. if at == start => return (at + c.len_utf8(), mix(hash, c.into())),
            // `isn't`, `c’est`
            c @ ('\'' | '’') if rest.next().is_some_and(|next| next.is_alphabetic() && next < UNSPACED) => {
                (hash, at) = (mix(hash, '\''.into()), at + c.len_utf8());
            }
            c if is_word_character(c) => {
                (hash, at) = (c.to_lowercase().fold(hash, |hash, c| mix(hash, c.into())), at + c.len_utf8());
            }
            _ => return (at, hash),
        }
    }
}

/// Where the next word of a phrase may start: after a space, the `.` of `e.g`, the `/` of `n/a`, or nothing.
#[inline]
fn phrase_goes_on(text: &str, end: usize) -> Option<usize> {
    let start = end + usize::from(matches!(text.as_bytes().get(end)?, b' ' | b'.' | b'/'));
    text[start..].starts_with(char::is_alphanumeric).then_some(start)
}

/// The words of `text`. One that no table has comes with no sense.
#[inline]
pub(crate) fn words(text: &str) -> impl Iterator<Item = Word> + Clone {
    let (lexicon, mut at) = (&*LEXICON, 0);
    std::iter::from_fn(move || {
        let start = word_start(text, at)?;
        let (mut end, mut hash) = hashed_word(text, start, 0);
        let mut word = Word { start, end, senses: Senses::NONE };
        while let Some(entry) = lexicon.get(&hash) {
            if entry.senses != Senses::NONE {
                word = Word { start, end, senses: entry.senses };
            }
            let Some(next) = entry.goes_on.then(|| phrase_goes_on(text, end)).flatten() else { break };
            (end, hash) = hashed_word(text, next, hash);
        }
        at = word.end;
        Some(word)
    })
}

/// All the senses that stand in `text`.
#[inline]
pub(crate) fn senses(text: &str) -> Senses {
    words(text).fold(Senses::NONE, |all, word| all.and(word.senses))
}

/// The senses of the first word of `text`.
pub(crate) fn first(text: &str) -> Senses {
    words(text).next().map_or(Senses::NONE, |word| word.senses)
}

/// The senses of its last word.
pub(crate) fn last(text: &str) -> Senses {
    words(text).last().map_or(Senses::NONE, |word| word.senses)
}

/// The senses of `text`, if it is one phrase and nothing else.
pub(super) fn only(text: &str) -> Senses {
    let word = words(text).next().filter(|word| (word.start, word.end) == (0, text.len()));
    word.map_or(Senses::NONE, |word| word.senses)
}

/// Whether all of `text` is one phrase with this sense.
pub(crate) fn is(text: &str, sense: Sense) -> bool {
    only(text).has(sense)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Vec<&str> {
        words(text).map(|word| &text[word.start..word.end]).collect()
    }

    #[test]
    fn the_longest_phrase_counts() {
        assert_eq!(split("It would look like this, e.g. x"), ["It", "would look like", "this", "e.g", "x"]);
        assert_eq!(split("would look at"), ["would", "look", "at"]);
    }

    #[test]
    fn case_and_the_style_of_an_apostrophe_do_not_matter() {
        assert!(is("ISN’T", Sense::Denial) && is("Endgültige", Sense::Final));
        assert_eq!(split("'quoted' it's"), ["quoted", "it's"]);
    }

    #[test]
    fn a_script_without_spaces() {
        assert_eq!(split("答案是36。"), ["答案", "是", "36"]);
        assert!(senses("这不是垃圾").has(Sense::Denial));
    }

    #[test]
    fn punctuation_parts_a_phrase() {
        assert!(!senses("for, example").has(Sense::Example));
    }
}
