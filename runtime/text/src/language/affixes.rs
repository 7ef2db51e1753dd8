//! What a language sets before a word to deny it, or after a number to multiply it.

/// Before a hyphen.
pub const NEGATING_PREFIXES: &[&str] = &["non", "un", "anti", "no", "not", "nicht"];
/// The one prefix that is also written apart.
pub const NEGATING_WORD: &str = "non";
/// In scripts without spaces.
pub const NEGATING_CHARACTERS: [char; 5] = ['不', '非', '无', '無', '未'];

/// Words in lower case, with the power of ten that each stands for.
pub const SCALE_WORDS: &[(&str, usize)] = &[
    ("hundred hundert", 2),
    ("thousand tausend tsd mil mille", 3),
    ("lakh lakhs", 5),
    ("million millions millionen mio mln mn millón millones", 6),
    ("crore crores", 7),
    ("billion bn milliard milliards milliarde milliarden mrd", 9),
    ("trillion tn billionen billón billones", 12),
];
/// Letters that multiply a number which they touch: `5k`.
pub const SCALE_LETTERS: &[(&str, usize)] = &[("k K", 3), ("M MM", 6), ("B", 9)];
/// Letters that multiply only an amount of money, and are a unit elsewhere: `£5m`.
pub const MONEY_SCALE_LETTERS: &[(&str, usize)] = &[("m mm", 6), ("b", 9), ("T", 12)];
/// In scripts without spaces. Several multiply each other: `5千万`.
pub const SCALE_CHARACTERS: &[(&str, usize)] = &[("百", 2), ("千 천", 3), ("万 萬 만", 4), ("亿 億 억", 8), ("兆", 12)];
/// Units that start with one of those characters.
pub const SCALED_UNITS: &[&str] = &["千克", "千米", "千瓦", "千卡", "百分", "兆瓦"];
/// What joins the ends of a range that has one scale for both: `5 to 6 million`.
pub const RANGE_JOINTS: &[&str] = &["-", "–", "~", "〜", "to", "or", "and", "bis", "a", "à", "到", "至"];

/// The power of ten that `word` has in `table`.
pub fn power(table: &[(&str, usize)], word: &str) -> Option<usize> {
    table.iter().find(|(words, _)| words.split(' ').any(|known| known == word)).map(|(_, power)| *power)
}
