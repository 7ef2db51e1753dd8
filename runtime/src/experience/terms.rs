//! A request as search terms. They hold only letters and digits, so no request is ever query syntax.

use std::collections::BTreeSet;

const LONGEST_WORD: usize = 32;
const MOST_TERMS: usize = 2000;

/// BM25's saturation and length weight, for terms that each count once.
pub(super) const K: f64 = 1.2;
pub(super) const B: f64 = 0.75;

/// Scripts that put no space between words, or join endings to them: Thai, Lao, Myanmar, Khmer, kana, Han, Hangul.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{30fa}'
        | '\u{30fc}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

fn is_han(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{f900}'..)
}

/// Lower case, with full-width forms made plain and the accents of Latin, Greek and Cyrillic left off.
fn folded(text: &str) -> Vec<char> {
    use unicode_normalization::UnicodeNormalization;
    text.nfkd().filter(|c| !matches!(c, '\u{300}'..='\u{36f}')).nfc().flat_map(char::to_lowercase).collect()
}

/// The distinct terms of `text`: words, and in unspaced scripts each pair of characters and each Han character.
pub(super) fn of(text: &str) -> BTreeSet<String> {
    let (chars, mut terms) = (folded(text), BTreeSet::new());
    let class = |c: &char| (is_unspaced(*c), is_unspaced(*c) || c.is_alphanumeric());
    let mut add = |term: &[char]| {
        if terms.len() < MOST_TERMS {
            terms.insert(String::from_iter(term));
        }
    };
    for run in chars.chunk_by(|a, b| class(a) == class(b)) {
        match class(&run[0]) {
            (true, _) if run.len() > 1 => {
                run.windows(2).chain(run.chunks(1).filter(|one| is_han(one[0]))).for_each(&mut add)
            }
            (_, true) => add(&run[..run.len().min(LONGEST_WORD)]),
            _ => {}
        }
    }
    terms
}

/// The terms of `text`, each with the id of its type in a store before it.
#[cfg(feature = "sqlite")]
pub(super) fn of_type(type_id: i64, text: &str) -> BTreeSet<String> {
    of(text).into_iter().map(|term| format!("{type_id}x{term}")).collect()
}

/// Whether two texts are the same apart from case, accents, spacing and punctuation.
#[cfg(feature = "ask")]
pub(crate) fn is_same_text(one: &str, other: &str) -> bool {
    let letters = |text: &str| folded(text).into_iter().filter(|c| c.is_alphanumeric());
    letters(one).eq(letters(other))
}
