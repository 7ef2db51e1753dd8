//! Currencies and units, and whether a field names one.

/// An ISO code, then the signs and words for it.
const CURRENCIES: &[&str] = &[
    "USD $ US$ dollar dollars",
    "EUR € euro euros",
    "GBP £",
    "JPY ¥ ￥ 円 yen",
    "CNY ¥ ￥ 元 块 RMB yuan",
    "INR ₹ Rs rupees",
    "KRW ₩ 원",
    "RUB ₽",
    "BRL R$",
    "CAD C$ CA$",
    "AUD A$ AU$",
    "CHF",
    "SEK kr",
    "NOK",
    "DKK",
    "PLN zł",
    "CZK Kč",
    "TRY ₺",
    "ILS ₪",
    "UAH ₴",
    "VND ₫",
    "THB ฿",
    "NGN ₦",
    "PHP ₱",
    "MXN",
    "NZD NZ$",
    "HKD HK$",
    "SGD S$",
    "ZAR",
];
/// Parts of a currency, in which an amount with the currency's sign is not.
const SUBUNITS: &[&str] = &["cent", "cents", "pence", "minor", "thousands", "millions", "billions"];

/// The spellings of each unit. A plural `s` is taken off before one is looked up.
const UNITS: &[&str] = &[
    "mm millimeter millimetre",
    "cm centimeter centimetre 厘米",
    "m meter metre 米",
    "km kilometer kilometre 公里",
    "in inch inches",
    "ft foot feet",
    "yd yard",
    "mi mile",
    "mg milligram",
    "g gram 克",
    "kg kilogram kilo 公斤 千克",
    "lb pound",
    "oz ounce",
    "t ton tonne",
    "ml milliliter millilitre",
    "l liter litre",
    "ms millisecond millis",
    "s sec second 秒",
    "min minute 分钟",
    "h hr hour 小时",
    "d day 天",
    "week",
    "month",
    "yr year 岁",
    "°c c celsius ℃",
    "°f f fahrenheit ℉",
    "° deg degree",
    "km/h kmh kph",
    "mph",
    "kb kilobyte",
    "mb megabyte",
    "gb gigabyte",
    "kcal calorie",
    "w watt",
    "kw kilowatt",
    "v volt",
    "px pixel",
];
/// Words that multiply a number, so that dropping them gives another number.
const SCALES: &[&str] = &[
    "k",
    "M",
    "B",
    "K",
    "T",
    "b",
    "bn",
    "mn",
    "mio",
    "mil",
    "hundred",
    "thousand",
    "million",
    "billion",
    "trillion",
    "lakh",
    "crore",
    "dozen",
    "grand",
    "percent",
    "pct",
    "x",
    "e",
    "or",
    "to",
    "and",
    "and a half",
    "plus",
    "ish",
];

fn singular(word: &str) -> &str {
    word.strip_suffix('s').filter(|rest| rest.len() > 1 && word != "ms").unwrap_or(word)
}

fn unit_row(word: &str) -> Option<usize> {
    UNITS.iter().position(|row| row.split(' ').any(|known| known == word || known == singular(word)))
}

pub(super) fn currency(sign: &str) -> Option<&'static str> {
    let row = CURRENCIES.iter().find(|row| row.split(' ').any(|known| known.eq_ignore_ascii_case(sign)))?;
    row.split(' ').next()
}

pub(super) fn is_measure(word: &str) -> bool {
    word != "in" && unit_row(&word.to_lowercase()).is_some()
}

pub(super) fn may_be_unit(text: &str) -> bool {
    text.split(' ').count() <= 3
        && text
            .chars()
            .all(|c| (c.is_alphabetic() && !"十百千万萬億亿".contains(c)) || " /°℃℉²³.".contains(c) || text == "千克")
        && !text.starts_with(['/', '.'])
}

pub(super) fn scales(unit: &str) -> bool {
    unit.split(' ')
        .any(|word| SCALES.contains(&word) || (word.len() > 1 && SCALES.contains(&singular(&word.to_lowercase()))))
}

/// What a type says about one number.
pub(super) struct Field<'a> {
    pub name: &'a str,
    pub descriptions: Vec<&'a str>,
}

/// The words of `heightCm`, `height_cm` or a sentence, in lower case.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in text.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    spaced
        .split(|c: char| !c.is_alphanumeric() && !"°℃℉/'".contains(c))
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

impl Field<'_> {
    pub fn has_unit(&self, written: &str) -> bool {
        if written.len() == 1 && scales(written) {
            return false;
        }
        let (unit, name) = (written.trim_end_matches('.').to_lowercase(), words(self.name));
        let described: Vec<String> = self.descriptions.iter().flat_map(|text| words(text)).collect();
        // "in" is a preposition, except at the end of a name.
        let in_name = name
            .iter()
            .enumerate()
            .filter(|(index, word)| (*word != "in" || index + 1 == name.len()) && self.name.len() > 1)
            .map(|(_, word)| word);
        let measures = |words: &mut dyn Iterator<Item = &String>| {
            words
                .filter(|word| *word != "min" || name.last() == Some(word))
                .filter_map(|word| unit_row(word))
                .collect::<Vec<_>>()
        };
        let (by_name, by_description) =
            (measures(&mut in_name.clone()), measures(&mut described.iter().filter(|word| *word != "in")));
        let named = if by_name.is_empty() { by_description } else { by_name };
        match unit_row(&unit) {
            Some(row) => !named.is_empty() && named.iter().all(|other| *other == row),
            None => {
                !scales(written)
                    && named.is_empty()
                    && name.iter().chain(&described).any(|word| singular(word) == singular(&unit))
            }
        }
    }

    /// Whether an amount in `currency` is not what the field counts.
    pub fn contradicts(&self, currency_code: &str) -> bool {
        let all: Vec<String> = self.descriptions.iter().chain([&self.name]).flat_map(|text| words(text)).collect();
        let named: Vec<&str> =
            all.iter().filter(|word| word.len() > 2 && *word != "try").filter_map(|word| currency(word)).collect();
        // One sign serves several currencies.
        let family = |code: &str| {
            ["USD CAD AUD NZD HKD SGD MXN", "JPY CNY", "SEK NOK DKK"].into_iter().find(|family| family.contains(code))
        };
        let agrees = |code: &&str| {
            *code == currency_code
                || (family(code).is_some()
                    && family(code) == family(currency_code)
                    && ["USD", "JPY", "SEK"].contains(&currency_code))
        };
        all.iter().any(|word| SUBUNITS.contains(&word.as_str())) || (!named.is_empty() && !named.iter().any(agrees))
    }
}
