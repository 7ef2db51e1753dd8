//! Splits text into words, and looks each up in all the tables at once. The longest phrase counts.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::LazyLock;

use super::{LANGUAGES, Sense, Senses};

/// Scripts from here on put no space between words, so each character counts as one.
const UNSPACED: char = '\u{2e80}';

/// Whether `c` goes on a word of a script that has spaces.
#[inline]
pub fn is_word_character(c: char) -> bool {
    (c.is_alphanumeric() && c < UNSPACED) || c == '_'
}

/// A word or a known phrase.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Word {
    pub start: usize,
    pub end: usize,
    pub senses: Senses,
}

#[derive(Clone, Copy, Default)]
struct Phrase {
    senses: Senses,
    /// A longer phrase starts like this.
    goes_on: bool,
}

/// Keys are hashes already.
#[derive(Default)]
struct AsItIs(u64);

impl Hasher for AsItIs {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, byte| mix(hash, u64::from(*byte)));
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

type Lexicon = HashMap<u64, Phrase, BuildHasherDefault<AsItIs>>;

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let mut lexicon = Lexicon::with_capacity_and_hasher(1 << 11, Default::default());
    for (sense, phrases) in LANGUAGES.iter().copied().flatten() {
        for phrase in phrases.split('|') {
            let mut end = 0;
            let mut hash = 0;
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
fn mix(hash: u64, unit: u64) -> u64 {
    let product = (hash.wrapping_add(1) ^ unit).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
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

/// The end of the word at `start`, and `hash` gone on with its letters in lower case, eight bytes at a time.
#[inline(always)]
fn hashed_word(text: &str, start: usize, hash: u64) -> (usize, u64) {
    match short_word(text.as_bytes(), start) {
        Some((length, letters)) => (start + length, mix(hash, letters)),
        None => hashed_any_word(text, start, hash),
    }
}

/// The length and the lower case of the word at `start`, if it is of ASCII's letters alone and has fewer than eight.
#[inline(always)]
fn short_word(bytes: &[u8], start: usize) -> Option<(usize, u64)> {
    const ONES: u64 = u64::MAX / 255;
    let chunk: &[u8; 8] = bytes.get(start..)?.first_chunk()?;
    let lower = u64::from_le_bytes(*chunk) | (ONES * 0x20);
    let at_least = |byte: u8| (lower & (ONES * 0x7f)) + ONES * u64::from(0x80 - byte);
    let length = (!(at_least(b'a') & !at_least(b'z' + 1) & !lower) & (ONES * 0x80)).trailing_zeros() as usize / 8;
    let ends = |byte: &u8| byte.is_ascii() && !matches!(byte, b'\'' | b'0'..=b'9');
    chunk.get(length).is_some_and(ends).then(|| (length, lower & ((1 << (8 * length)) - 1)))
}

fn hashed_any_word(text: &str, start: usize, mut hash: u64) -> (usize, u64) {
    let bytes = text.as_bytes();
    let mut at = start;
    let mut letters = 0u64;
    let mut count = 0;
    let mut take = |byte: u8| {
        letters |= u64::from(byte) << (8 * count);
        count += 1;
        if count == 8 {
            hash = mix(hash, letters);
            letters = 0;
            count = 0;
        }
    };
    loop {
        while let Some(byte) = bytes.get(at).filter(|byte| byte.is_ascii_alphanumeric()) {
            take(byte | 0x20);
            at += 1;
        }
        if bytes.get(at).is_none_or(|byte| byte.is_ascii() && *byte != b'\'') {
            break;
        }
        let mut rest = text[at..].chars();
        let c = rest.next().unwrap_or_default();
        match c {
            // `isn't`, `c’est`
            '\'' | '’' if rest.next().is_some_and(|next| next.is_alphabetic() && next < UNSPACED) => take(b'\''),
            _ if is_word_character(c) || (c >= UNSPACED && at == start) => {
                c.to_lowercase().for_each(|c| c.encode_utf8(&mut [0; 4]).bytes().for_each(&mut take));
            }
            _ => break,
        }
        at += c.len_utf8();
        if c >= UNSPACED {
            break;
        }
    }
    (at, mix(hash, letters))
}

/// Where the next word of a phrase may start: after a space, the `.` of `e.g`, the `/` of `n/a`, or nothing.
#[inline]
fn phrase_goes_on(text: &str, end: usize) -> Option<usize> {
    let start = end + usize::from(matches!(text.as_bytes().get(end)?, b' ' | b'.' | b'/'));
    text[start..].starts_with(char::is_alphanumeric).then_some(start)
}

/// The words of `text`. One that no table has comes with no sense.
#[inline]
pub fn words(text: &str) -> impl Iterator<Item = Word> + Clone {
    let lexicon = &*LEXICON;
    let mut at = 0;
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
pub fn senses(text: &str) -> Senses {
    words(text).fold(Senses::NONE, |all, word| all.and(word.senses))
}

/// The senses of the first word of `text`.
pub fn first(text: &str) -> Senses {
    words(text).next().map_or(Senses::NONE, |word| word.senses)
}

/// The senses of its last word.
pub fn last(text: &str) -> Senses {
    words(text).last().map_or(Senses::NONE, |word| word.senses)
}

/// The senses of `text`, if it is one phrase and nothing else.
pub(super) fn only(text: &str) -> Senses {
    let word = words(text).next().filter(|word| (word.start, word.end) == (0, text.len()));
    word.map_or(Senses::NONE, |word| word.senses)
}

/// Whether all of `text` is one phrase with this sense.
pub fn is(text: &str, sense: Sense) -> bool {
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
    fn the_short_way_gives_the_same_hash() {
        for text in
            ["I do it now", "Answers: one", "so_far it is", "a@b`c[d{e", "it's a long way", "café au lait", "b2b sales"]
        {
            assert_eq!(hashed_word(text, 0, 7), hashed_any_word(text, 0, 7), "{text}");
        }
    }

    #[test]
    fn a_script_without_spaces() {
        assert_eq!(split("答案是36。"), ["答案", "是", "36"]);
        assert!(senses("这不是垃圾").has(Sense::Denial));
    }

    #[test]
    fn punctuation_parts_a_phrase() {
        assert!(!senses("for, instance").has(Sense::Example));
    }
}
