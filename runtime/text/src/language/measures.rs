//! Currencies and units, whose signs are the same in every language, with the words for them.

/// An ISO code, then the signs and words for it.
pub const CURRENCIES: &[&str] = &[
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
    "VND ₫ đ đồng VNĐ",
    "THB ฿",
    "NGN ₦",
    "PHP ₱",
    "MXN",
    "NZD NZ$",
    "HKD HK$",
    "SGD S$",
    "ZAR",
    "IDR Rp",
];
/// Those that may stand before an amount with a point: `Rs. 450`.
pub const ABBREVIATED_CURRENCIES: &[&str] = &["Rs", "Rp", "kr"];
/// The currencies whose users may write a thousand as `1.000`.
pub const GROUPED_BY_POINTS: &[&str] = &["EUR", "BRL", "DKK", "IDR", "SEK", "TRY", "VND"];
/// Parts of a currency, in which an amount with the currency's sign is not.
pub const SUBUNITS: &[&str] = &["cent", "cents", "pence", "minor", "thousands", "millions", "billions"];

/// The spellings of each unit. A plural `s` is taken off before one is looked up.
pub const UNITS: &[&str] = &[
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
/// Letters after a number that multiply it. Their case counts: `5 M` is not `5 m`.
pub const SCALE_LETTERS: &[&str] = &["k", "M", "B", "K", "T", "b", "x", "e"];

/// `word` without a plural's `s`.
pub fn singular(word: &str) -> &str {
    word.strip_suffix('s').filter(|rest| rest.len() > 1 && word != "ms").unwrap_or(word)
}

/// Whether the unit `word` is an ordinary word too, and so names a unit only at the end of a name: `width_in`.
pub fn is_also_a_word(word: &str) -> bool {
    matches!(word, "in" | "min" | "try")
}
