//! What a language sets before a word to deny it, or after a number to multiply it.

/// Before a hyphen.
pub const NEGATING_PREFIXES: &[&str] = &["anti", "not", "nicht"];
/// The same, but not before a name or a number: `UN-Habitat`, `No-12345`.
pub const SHORT_NEGATING_PREFIXES: &[&str] = &["un", "no"];
/// The one prefix that is also written apart.
pub const NEGATING_WORD: &str = "non";
/// In scripts without spaces.
pub const NEGATING_CHARACTERS: [char; 5] = ['不', '非', '无', '無', '未'];
/// Words that end in one of those characters, and deny nothing after them.
pub const NOT_NEGATING: &[&str] = &["南非", "北非", "东非", "西非", "除非", "是非"];

/// Words that may be the sign of the number after them.
pub const MINUS_WORDS: &[&str] = &["minus", NEGATIVE, "moins", "menos"];
/// The one of them that never subtracts.
pub const NEGATIVE: &str = "negative";
/// What a bank statement sets after a debit.
pub const DEBIT: &str = "DR";

/// Words in lower case, with the power of ten that each stands for.
pub const SCALE_WORDS: &[(&str, usize)] = &[
    ("hundred hundert", 2),
    ("thousand tausend tsd mil mille тыс tys duizend ribu", 3),
    ("lakh lakhs lac lacs", 5),
    (
        "million millions millionen mio mill mln mn млн millón millones milione milioni milhão milhões miljoen milyon juta",
        6,
    ),
    ("crore crores", 7),
    (
        "billion bn bln md mds млрд milliard milliards milliarde milliarden mrd miliardo miliardi bilhão bilhões miljard milyar mld",
        9,
    ),
    ("trillion tn billionen billón billones", 12),
];
/// Letters that multiply a number which they touch: `5k`.
pub const SCALE_LETTERS: &[(&str, usize)] = &[("k K", 3), ("M", 6)];
/// Letters that multiply money, and elsewhere may be a unit too: `7B` parameters, `512B` of memory.
pub const DOUBTFUL_SCALE_LETTERS: &[(&str, usize)] = &[("MM", 6), ("B", 9)];
/// Letters that multiply only an amount of money, and are a unit elsewhere: `£5m`.
pub const MONEY_SCALE_LETTERS: &[(&str, usize)] = &[("m mm", 6), ("b", 9), ("T", 12)];
/// Letters that multiply only an amount of rupees: `Rs 450 Cr`.
pub const RUPEE_SCALE_LETTERS: &[(&str, usize)] = &[("L", 5), ("cr Cr CR", 7)];
/// Letters that multiply the currency code which they start: `TEUR`, `MSEK`.
pub const CURRENCY_SCALE_LETTERS: &[(&str, usize)] = &[("k K T", 3), ("M", 6)];
/// In scripts without spaces. Several multiply each other: `5千万`.
pub const SCALE_CHARACTERS: &[(&str, usize)] = &[("百", 2), ("千 천", 3), ("万 萬 만", 4), ("亿 億 억", 8), ("兆", 12)];
/// Units and names that start with one of those characters.
pub const SCALED_UNITS: &[&str] = &["千葉", "千克", "千米", "千瓦", "千卡", "百分", "兆瓦"];
/// What may stand between a number and such a character: `500多万`.
pub const APPROXIMATING: [char; 3] = ['多', '余', '餘'];
/// What joins the ends of a range that has one scale for both: `5 to 6 million`.
pub const RANGE_JOINTS: &[&str] = &["-", "–", "~", "〜", "to", "or", "and", "bis", "a", "à", "到", "至"];

/// The power of ten that `word` has in `table`.
pub fn power(table: &[(&str, usize)], word: &str) -> Option<usize> {
    table.iter().find(|(words, _)| words.split(' ').any(|known| known == word)).map(|(_, power)| *power)
}
