//! The text that quoted values must stand in, and the places where one does.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::fit::numerals::{self, Doubt};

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
/// What may stand between the digits of one number.
const SEPARATORS: &str = ".,'’ \u{a0}\u{202f}\u{2009}";

/// The indexes are made when the first value is looked up.
pub(crate) struct SourceText {
    text: String,
    words: OnceLock<Words>,
    /// The places of each number, by its shortest spelling.
    numbers: OnceLock<HashMap<String, Vec<Range<usize>>>>,
}

/// A text without case, spacing, Unicode form and the style of its signs.
#[derive(Default)]
struct Words {
    folded: String,
    /// Each word or sign: where it starts in `folded`, and where it stands in the text.
    places: Vec<(usize, Range<usize>)>,
}

fn is_spaced_letter(c: char) -> bool {
    c.is_alphanumeric() && !QUOTES.contains(c) && !UNSPACED.iter().any(|(first, last)| (*first..=*last).contains(&c))
}

/// Whether `c` is a part of the character before it: an accent, a voicing mark, or a Korean vowel or final.
fn is_attached(c: char) -> bool {
    is_combining_mark(c) || matches!(c, '\u{1160}'..='\u{11ff}' | '\u{ff9e}' | '\u{ff9f}' | '\u{ad}')
}

/// The length of the word or sign that `text` starts with. `1,234.50` is one word.
fn word_length(text: &str) -> usize {
    let is_word = text.starts_with(is_spaced_letter);
    let is_inside = |(at, c): &(usize, char)| {
        let is_between_digits = || {
            text[..*at].ends_with(|c: char| c.is_ascii_digit())
                && text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
        };
        is_attached(*c) || (is_word && (is_spaced_letter(*c) || (matches!(c, '.' | ',') && is_between_digits())))
    };
    text.char_indices().skip(1).find(|next| !is_inside(next)).map_or(text.len(), |(at, _)| at)
}

impl Words {
    fn of(text: &str) -> Words {
        let (mut words, mut at) = (Words::default(), 0);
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

    /// The first word that starts at `offset` in `folded` or after it, and where it does.
    fn from(&self, offset: usize) -> (usize, usize) {
        let index = self.places.partition_point(|(start, _)| *start < offset);
        (index, self.places.get(index).map_or(self.folded.len(), |(start, _)| *start))
    }
}

/// A number in JSON's spelling, less the zeros that change nothing.
fn shortest(digits: &str) -> String {
    if digits.contains(['e', 'E']) {
        return digits.parse::<f64>().map_or_else(|_| digits.to_owned(), |number| number.to_string());
    }
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }.to_owned()
}

/// The places in `within` of `text` that hold digits, with single `separators` between them.
fn runs(text: &str, within: Range<usize>, separators: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (at, _) in text[within.clone()].match_indices(|c: char| c.is_ascii_digit()) {
        let at = within.start + at;
        let joins = |gap: &str| gap.is_empty() || (gap.chars().nth(1).is_none() && separators.contains(gap));
        match found.last_mut().filter(|last| joins(&text[last.end..at])) {
            Some(last) => last.end = at + 1,
            None => found.push(at..at + 1),
        }
    }
    found
}

/// The numbers that `written` can be: `1.234` is two.
fn readings(written: &str) -> Vec<String> {
    let Some(numeral) = numerals::read(written) else { return Vec::new() };
    let other = if written.contains('.') { written.replace('.', "") } else { written.replace(',', ".") };
    [numeral.digits].into_iter().chain((numeral.doubt != Doubt::None).then_some(other)).collect()
}

/// Where the minus sign of the number after `before` starts. In `3-5` there is none, and in `-$5` there is.
fn minus(before: &str) -> Option<usize> {
    let is_symbol = |c: char| !c.is_alphanumeric() && !c.is_whitespace() && (c == '$' || !c.is_ascii()) && c != '−';
    let rest = before.strip_suffix(is_symbol).unwrap_or(before).strip_suffix(['-', '−'])?;
    (!rest.ends_with(|c: char| c.is_alphanumeric() || c == '-')).then_some(rest.len())
}

fn numbers(text: &str) -> HashMap<String, Vec<Range<usize>>> {
    let mut found = HashMap::<String, Vec<Range<usize>>>::new();
    let mut add = |place: &Range<usize>| {
        let (before, read) = (&text[..place.start], readings(&text[place.clone()]));
        let is_fraction = before.strip_suffix('.').is_some_and(|rest| rest.is_empty() || rest.ends_with([' ', '$']));
        let (start, lead) = match minus(before) {
            Some(start) => (start, "-"),
            None if is_fraction => (place.start - 1, "0."),
            None => (place.start, ""),
        };
        for digits in read.iter().filter(|_| !before.ends_with(is_spaced_letter)) {
            let digits = if lead == "0." { &text[place.clone()] } else { digits };
            found.entry(shortest(&format!("{lead}{digits}"))).or_default().push(start..place.end);
        }
        !read.is_empty()
    };
    for run in runs(text, 0..text.len(), SEPARATORS) {
        // `12 500` is one number or two. `1,2,3` and `5.3.2024` are three.
        let pieces = runs(text, run.clone(), ".,'’");
        if pieces.len() > 1 {
            add(&run);
        }
        for piece in pieces {
            if !add(&piece) {
                runs(text, piece, "").iter().for_each(|digits| _ = add(digits));
            }
        }
    }
    found
}

impl SourceText {
    pub fn new(text: String) -> SourceText {
        SourceText { text, words: OnceLock::new(), numbers: OnceLock::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Each place where `value` stands as whole words, in order.
    pub fn places_of_text(&self, value: &str) -> impl Iterator<Item = Range<usize>> + use<'_> {
        let (words, wanted) = (self.words.get_or_init(|| Words::of(&self.text)), Words::of(value).folded);
        let (finder, mut from) = (memchr::memmem::Finder::new(&wanted).into_owned(), 0);
        std::iter::from_fn(move || {
            loop {
                let start = from + finder.find(&words.folded.as_bytes()[from..]).filter(|_| !wanted.is_empty())?;
                let ((first, first_at), (next, next_at)) = (words.from(start), words.from(start + wanted.len()));
                if first_at == start && next_at == start + wanted.len() {
                    from = next_at;
                    return Some(words.places[first].1.start..words.places[next - 1].1.end);
                }
                from = words.from(start + 1).1;
            }
        })
    }

    /// Each place where the number stands that JSON writes as `digits`, in order.
    pub fn places_of_number(&self, digits: &str) -> &[Range<usize>] {
        self.numbers.get_or_init(|| numbers(&self.text)).get(&shortest(digits)).map_or(&[], Vec::as_slice)
    }
}

/// A client's cache tells calls apart by this, so it holds all of the text and no index.
impl fmt::Debug for SourceText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::SourceText;

    #[test]
    fn words_match_whole_and_apart_from_their_style() {
        for (text, value, found) in [
            ("to NEW\n  York.", "new york", Some("NEW\n  York")),
            ("in Yorkshire", "York", None),
            ("Bob’s “big” day—out", "bob's 'big' day-out", Some("Bob’s “big” day—out")),
            ("at Cafe\u{301} Straße", "CAFÉ STRASSE", Some("Cafe\u{301} Straße")),
            ("at Café", "Cafe", None),
            ("明天去北京开会", "北京", Some("北京")),
            ("서울에서 만나요", "서울", Some("서울")),
            ("at 10am", "10 AM", Some("10am")),
            ("ＡＢＣ社", "abc", Some("ＡＢＣ")),
            ("costs 1,234.50", "234", None),
            ("aaa a a", "a a", Some("a a")),
            ("anything", " ", None),
        ] {
            let source = SourceText::new(text.to_owned());
            assert_eq!(source.places_of_text(value).next().map(|place| &text[place]), found, "{value} in {text}");
        }
    }

    #[test]
    fn numbers_match_as_they_are_written() {
        for (text, digits, found) in [
            ("pay $1,234.50.", "1234.5", Some("1,234.50")),
            ("pay 1.234,50 €", "1234.50", Some("1.234,50")),
            ("pay 1,234.50", "234", None),
            ("12 500 km", "12500", Some("12 500")),
            ("rooms 12 500", "500", Some("500")),
            ("rooms 1,2,3", "2", Some("2")),
            ("3-5 days", "5", Some("5")),
            ("it is -5", "5", None),
            ("owes -$5", "-5", Some("-$5")),
            ("175cm, size A5", "175", Some("175")),
            ("175cm, size A5", "5", None),
            ("about .05 of it", "0.05", Some(".05")),
            ("共58元", "58.0", Some("58")),
            ("at 09:30", "9", Some("09")),
        ] {
            let source = SourceText::new(text.to_owned());
            let place = source.places_of_number(digits).first().cloned();
            assert_eq!(place.map(|place| &text[place]), found, "{digits} in {text}");
        }
    }
}
