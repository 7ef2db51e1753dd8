//! The text that quoted values must stand in, and the places where one does.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::Places;
use super::echoes::Echoes;
use super::numbers::Numbers;
use super::words::{WordIndex, Words, cuts_address, follows_negation};
use crate::sorting::sort_by_key;

/// The places of a value that has more candidates than this are worked out only once.
const FEW_PLACES: usize = 8;

/// Why a value that is not found may be right all the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Gap {
    NoSource,
    Attachment,
}

/// The indexes are made when the first value is looked up.
#[derive(Default)]
pub struct SourceText {
    text: String,
    gap: Option<Gap>,
    echoes: Echoes,
    words: OnceLock<WordIndex>,
    numbers: OnceLock<Numbers>,
    /// The places of common strings, by their folded text.
    common: Mutex<HashMap<String, Places>>,
}

impl SourceText {
    pub fn new(text: String) -> SourceText {
        SourceText { text, ..SourceText::default() }
    }

    /// What stands for a source that the caller did not give.
    pub fn missing() -> SourceText {
        SourceText { gap: Some(Gap::NoSource), ..SourceText::default() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn gap(&self) -> Option<Gap> {
        self.gap
    }

    fn numbers(&self) -> &Numbers {
        self.numbers.get_or_init(|| Numbers::of(&self.text))
    }

    /// Each place where `value` stands as whole words, in order.
    pub fn places_of_text(&self, value: &str) -> Places {
        let index = self.words.get_or_init(|| WordIndex::of(&self.text));
        let wanted = Words::of(value);
        let candidates = index.candidates(&wanted.folded);
        let find = || {
            let is_said = |place: &Range<usize>| {
                let written = &self.text[place.clone()];
                !follows_negation(&self.text[..place.start], written)
                    && !cuts_address(&self.text, place)
                    && !self.numbers().is_cut_by(place)
                    && !self.echoes.repeats_words(place, written)
            };
            let places = candidates.iter().filter_map(|first| index.place(*first, &wanted.folded));
            let mut places: Vec<Range<usize>> = places.filter(is_said).collect();
            sort_by_key(&mut places, |place| place.start);
            Places::from(places)
        };
        if candidates.len() <= FEW_PLACES {
            return find();
        }
        let mut common = self.common.lock().unwrap_or_else(PoisonError::into_inner);
        common.entry(wanted.folded.clone()).or_insert_with(find).clone()
    }

    /// Each place where the number stands that JSON writes as `digits`, in order.
    pub fn places_of_number(&self, digits: &str) -> Places {
        let places = self.numbers().places(digits);
        match self.echoes.since_number(digits) {
            None => places,
            since => places.iter().filter(|place| !self.echoes.holds(place, since)).cloned().collect(),
        }
    }
}

/// A conversation becomes a source one message at a time, before any value is looked up.
impl SourceText {
    /// Adds a message of the user. A blank line stands between two messages.
    pub fn add_message(&mut self, text: &str) {
        if self.gap == Some(Gap::NoSource) && !text.trim().is_empty() {
            self.gap = None;
        }
        if !self.text.is_empty() {
            self.text.push_str("\n\n");
        }
        self.text.push_str(text);
    }

    /// Adds a tool's result.
    pub fn add_result(&mut self, text: &str) {
        self.add_message(text);
        self.echoes.add_result(self.text.len() - text.len()..self.text.len());
    }

    /// Notes a string or number that the model gave to a tool. Later results that repeat it are no source for it.
    pub fn add_argument(&mut self, text: &str) {
        self.echoes.add_argument(text, self.text.len());
    }

    /// Notes that the model also read an image or a PDF.
    pub fn add_attachment(&mut self) {
        self.gap = Some(Gap::Attachment);
    }
}

/// A client's cache tells calls apart by this, so it holds all of the text and no index.
impl fmt::Debug for SourceText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (&self.text, self.gap).fmt(f)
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
            ("a non-refundable fare", "refundable", None),
            ("a Non‑refundable fare", "refundable fare", None),
            ("a non refundable fare", "refundable", None),
            ("a non-refundable fare", "non-refundable", Some("non-refundable")),
            ("a semi-final in Lebanon today", "today", Some("today")),
            ("此票不可退款", "可退款", None),
            ("non–refundable, non-\n  refundable, non\u{a0}refundable, NON_REFUNDABLE", "refundable", None),
            ("Invoice No-12345 of UN-Habitat", "12345", Some("12345")),
            ("Invoice No-12345 of UN-Habitat", "Habitat", Some("Habitat")),
            ("南非开普敦", "开普敦", Some("开普敦")),
            ("to joe.ana@example.com.", "ana@example.com", None),
            ("to ana@example.com.", "ana@example.com", Some("ana@example.com")),
            ("bolt,2024-03-05,45", "2024-03-05", Some("2024-03-05")),
            ("2024-03-15,45", "2024-03-15", Some("2024-03-15")),
            ("bolt,3,45", "45", Some("45")),
            ("raised $5 million", "$5", None),
            ("raised $5 million", "$5 million", Some("$5 million")),
            ("Revenue - $5 million", "$5", None),
            ("Revenue - $5 million", "$5 million", Some("$5 million")),
            ("version 1.2.3", "1.2", None),
            ("at 2024-01-05T10:00:00Z", "2024-01-05", Some("2024-01-05")),
            ("at 2024-01-05T10:00:00Z", "2024-01-05T10:00:00Z", Some("2024-01-05T10:00:00Z")),
            ("a non-tax-deductible gift", "deductible", None),
            ("pay EUR1200", "EUR", Some("EUR")),
            ("pay 1200EUR", "EUR", Some("EUR")),
        ] {
            let source = SourceText::new(text.to_owned());
            assert_eq!(
                source.places_of_text(value).first().map(|place| &text[place.clone()]),
                found,
                "{value} in {text}"
            );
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
            ("1\u{a0}234,56 €", "234.56", None),
            ("1½ cups", "1", None),
            ("1 ½ cups", "1.5", Some("1")),
            ("rooms 1,2,3", "2", Some("2")),
            ("3-5 days", "5", Some("5")),
            ("it is -5", "5", None),
            ("owes -$5", "-5", Some("-$5")),
            ("175cm, size A5", "175", Some("175")),
            ("175cm, size A5", "5", None),
            ("about .05 of it", "0.05", Some(".05")),
            ("共58元", "58.0", Some("58")),
            ("at 09:30", "9", Some("09")),
            ("pay EUR1200", "1200", Some("1200")),
            ("owes -EUR1200", "-1200", Some("-EUR1200")),
            ("from 5€-7€", "7", Some("7")),
            ("合計１２３円", "123", Some("１２３")),
            ("合計１，２３４円", "1234", Some("１，２３４")),
            ("有3，45个", "3.45", None),
            ("价格1,234元,数量5", "1234", Some("1,234")),
        ] {
            let source = SourceText::new(text.to_owned());
            let place = source.places_of_number(digits).first().cloned();
            assert_eq!(place.map(|place| &text[place]), found, "{digits} in {text}");
        }
    }

    /// Each text holds the first numbers, and not the second.
    fn assert_holds(rows: &[(&str, &[&str], &[&str])]) {
        for (text, held, lacked) in rows {
            let source = SourceText::new((*text).to_owned());
            for digits in held.iter().chain(*lacked) {
                assert_eq!(!source.places_of_number(digits).is_empty(), held.contains(digits), "{digits} in {text:?}");
            }
        }
    }

    #[test]
    fn brackets_negate_in_a_column_of_amounts_alone() {
        assert_holds(&[
            ("Rent     1,200.00\nRefund    (40.00)", &["-40", "1200"], &["40"]),
            ("Rent 1,200.00\nRefund (40.00)\nFee 3.00", &["-40"], &["40"]),
            ("Refund (40.00)\nCredit (12.00)", &["-40", "-12"], &["40", "12"]),
            ("| Refund | ($40.00) |", &["-40"], &["40"]),
            ("Refund\t$(1,040)", &["-1040"], &["1040"]),
            ("refund,(40.00),x", &["-40"], &["40"]),
            ("Balance: (40.00)", &["-40"], &["40"]),
            ("Loss (40.00) (35.00)\nSales 90.00 80.00", &["-40", "-35"], &["40", "35"]),
            ("Rent 1200\nRefund (40)", &["-40"], &[]),
            ("Ana (40)\nRoom 12", &["40"], &[]),
            ("03-01 9.00 Fee\n03-02 (40.00) Refund", &["-40"], &["40"]),
            ("Fee 9.00\nRefund (40.00) Cr\nBack (30.00)*", &["-40", "-30"], &["40", "30"]),
            ("Refund, (40.00), b", &["-40"], &["40"]),
            (
                "| **(40.00)** | ( 30.00 ) | (4.5%) | -$   20.00 |",
                &["-40", "-30", "-4.5", "-20"],
                &["40", "30", "4.5", "20"],
            ),
            ("<td>(40.00)</td>", &["-40"], &["40"]),
            ("余额-40元，残高は△500円，3元-5元", &["-40", "-500", "5"], &["40", "500", "-5"]),
            ("It was 9.00 before.\nThe fee (40.00) is due.", &["40"], &["-40"]),
            ("Refund 40.00-\nFee 3.00", &["-40"], &["40"]),
            ("Bo (40) came", &["40"], &["-40"]),
            ("Ana (40)\nBo (35)", &["40", "35"], &["-40"]),
            ("The fee (40.00) is due.", &["40"], &["-40"]),
            ("Coffee ($4.50)\nTea ($3.00)", &["4.5", "3"], &["-4.5"]),
            ("(1)  Pay 5\n(2)  Leave at 6", &["1", "2"], &[]),
            ("Tel: (20) 7946", &["20"], &["-20"]),
            ("Sales $1,200 $1,100\nNet loss $(340) $(95)", &["-340", "-95"], &["340", "95"]),
            ("It was $(1,234) for the year, or $(5.2) million.", &["-1234", "-5200000"], &["1234", "5.2", "-5.2"]),
            ("Net loss (340) (95)", &["-340", "-95"], &[]),
        ]);
    }

    #[test]
    fn a_minus_may_stand_apart_from_its_amount() {
        assert_holds(&[
            ("05 Jan  Tesco   - £40.00\n06 Jan  Salary  + £900.00", &["-40", "900"], &["40"]),
            ("| Discount | - $40.00 |", &["-40"], &["40"]),
            ("05.01.2024;- 40,00", &["-40"], &["40"]),
            ("Miete 850,00 €-", &["-850"], &["850"]),
            ("Balance: minus 40 euros", &["-40"], &["40"]),
            ("50 euros minus 40, at minus 3 degrees", &["40", "-3"], &[]),
            ("Miete 850,00 -", &["-850"], &[]),
            ("Tea     - $3.00\nCoffee  - $4.00", &["3", "4"], &[]),
            ("Tea - $3.00", &["3"], &[]),
            ("Tea     - $3.00\nCoffee  - $4.00\nTotal     $7.00", &["3", "4"], &[]),
            ("Rent -Rs. 450, fee -kr 45,00", &["-450", "-45"], &["450", "45"]),
            ("Miete 49,99 -\nLohn 20,00 +", &["-49.99", "20"], &["49.99"]),
            ("Margin (3.2)% vs 4.1%", &["-3.2"], &["3.2"]),
            ("Subtotal     $50.00\nDiscount   - $5.00\nTotal        $45.00", &["-5"], &["5"]),
            ("Total:- ₹500.00", &["500"], &[]),
            ("Reviews: negative 12, positive 30", &["12", "30"], &[]),
            ("Revenue - $5 million", &["5e6"], &["5", "-5"]),
            ("a cash flow of negative $3.2 million in 2024", &["-3.2e6"], &["3.2e6"]),
            ("the price minus $5", &["5"], &[]),
            ("Rent 850.00 DR\nPaid 40.00 Dr Rao", &["-850", "850", "40"], &["-40"]),
            ("au moins 5 millions", &["5e6"], &["5"]),
            ("$5 million - $6 million", &["5e6", "6e6"], &["6", "-6e6"]),
            ("COUPON -$3.49 T\nTOTAL $9.00", &["-3.49"], &["3.49"]),
            ("Fees:\n- $40.00 for post\n  - $5.00 for ink", &["40", "5"], &["-40", "-5"]),
            ("from $3.00 - $5.00, or 7 - 9 days", &["3", "5", "9"], &["-3", "-5", "-9"]),
        ]);
    }

    #[test]
    fn a_scale_is_a_part_of_its_number() {
        assert_holds(&[
            ("raised $5 million", &["5000000", "5e6"], &["5"]),
            ("a $2.5-billion deal", &["2500000000"], &["2.5"]),
            ("£5m, 7k and 3M users", &["5000000", "7000", "3000000"], &["5", "7", "3"]),
            ("1,5 Mio. Euro", &["1500000"], &["1.5"]),
            (
                "$5\r\nmillion, **$6** million, 7\u{202f}millions, 8 Md€, 9 млн",
                &["5e6", "8e9"],
                &["5", "6", "7", "8", "9"],
            ),
            ("MILK $3.49 T\nBread €1.99 B\nTOTAL 5.48", &["3.49", "1.99"], &[]),
            ("raised $5 M. It is valued at $1.25 B", &["5e6", "1.25e9"], &["5", "1.25"]),
            ("auf TEUR 450, 45 MSEK, 5 TEUR 6 TEUR", &["450000", "45e6", "5000", "6000"], &["450", "45", "6e6"]),
            ("Umsatz TEUR 450 TEUR 380", &["450000", "380000"], &["450", "45e7"]),
            ("MSEK 2023 2022\nin 2021 MSEK 45", &["2023", "2021", "45e6"], &[]),
            ("MILK $3.49 T\nSOAP $2.99 T   1\nTOTAL $6.48 USD", &["3.49", "2.99"], &[]),
            ("Acme $1.25 B\nBolt $2.50 B", &["1.25e9"], &["1.25"]),
            ("Revenue $4.5B¹, 3,5 miljoen", &["4.5e9", "3.5e6"], &["4.5", "3.5"]),
            ("cable 5m $12.00, 2x4.99", &["5", "12", "4.99"], &["5e6"]),
            ("05/01 £40.00 B&Q", &["40"], &["4e10"]),
            ("raised $5 M, and $1.5 B", &["5e6", "1.5e9"], &["5", "1.5"]),
            ("> we raised $5\r\n> million", &["5e6"], &["5"]),
            ("a profit of Rs 450 Cr, ₹12L or 3 lacs", &["45e8", "12e5", "3e5"], &["450", "12", "3"]),
            ("Rs. 450.00 Cr\n₹500 L&T\n$20 Cr, 5 L", &["450", "500", "20", "5"], &["5e7", "2e8", "5e5"]),
            ("500多万元", &["5000000"], &["500"]),
            ("a $5 T-shirt, 512B, 10MM, 7B, Room 6\nMillion", &["5", "512", "10", "7e9", "6"], &["5e12", "6e6"]),
            ("1.5e6 and 2E-3", &["1500000", "0.002"], &["1.5", "2"]),
            ("5 to 6 million", &["5000000", "6000000"], &["5", "6"]),
            ("up in 2020 to 6 million", &["2020"], &["6"]),
            ("5m long, 3 km, 5 miles, 300 K", &["5", "3", "300"], &["5000000"]),
            ("共3万元，1万2000人，5千万，2千克", &["30000", "12000", "50000000", "2"], &["3", "1", "2000"]),
        ]);
    }

    #[test]
    fn a_fraction_is_a_part_of_its_number() {
        assert_holds(&[
            ("1 1/2 cups and a 5-3/16 in. bolt", &["1.5", "5.1875"], &["1", "2", "3", "5", "16"]),
            ("2 1/3 cups, 7 1/16 in.", &["7.0625"], &["2", "1", "3"]),
            ("$2 1/2 million", &["2.5e6"], &["2", "2e6"]),
            ("menu à 12€50, remise -1€20", &["12.5", "-1.2"], &["12", "50", "20"]),
            ("€12€50, 13€60€, 14€700", &["12", "50", "13", "60", "14", "700"], &["12.5", "13.6"]),
            ("order 17 3/4/2024, 18 3/5, 19 2/4, 20 01/02", &["17", "18", "19", "20"], &["17.75", "19.5", "20.5"]),
            ("Invoice 123 1/2, at 9:30 1/2", &["123", "30"], &["123.5", "30.5"]),
            ("45 3 1/2 in.", &["45", "3.5"], &["3", "1"]),
            ("1 200€50", &["1200.5"], &["1200", "50"]),
        ]);
    }

    #[test]
    fn a_comma_groups_or_separates_as_the_text_shows() {
        assert_holds(&[
            ("pay $1,234", &["1234"], &["1.234"]),
            ("weighs 1.234 kg", &["1.234"], &["1234"]),
            ("12,50 € für 1,234 kg und 2.500 Stück", &["12.5", "1.234", "2500"], &["1234", "2.5"]),
            ("1.234 €", &["1234"], &[]),
            ("Gesamt: 12.500 EUR", &["12500"], &["12.5"]),
            ("Sofa 1.299,- €\nTisch 449,- €", &["1299", "449"], &["1.299"]),
            ("Tổng 250.000đ", &["250000"], &["250"]),
            ("cao 1.250 điểm", &["1.25"], &[]),
            ("Total Rp 150.000", &["150000"], &["150"]),
            ("Queso $ 44.000\nTotal $ 45.990", &["44000", "45990"], &["44", "45.99"]),
            ("HT 1 028,80 €\nTotal TTC : 1 234,56 €", &["1028.8", "1234.56"], &["28.8", "234.56", "1"]),
            ("Widget 2 150.00", &["2", "150"], &[]),
            ("2024-03-01,12,-4\n2024-03-02,\"1,250\",5", &["1250"], &["1.25"]),
            ("at 40.713,-74.006", &["40.713", "-74.006"], &["40713"]),
            ("Par value $1.000, price $1,250", &["1", "1250"], &["1.25"]),
            ("Diesel costs 1.859 EUR", &["1.859"], &[]),
            ("on March 5,2024", &["5", "2024"], &["5.2024"]),
            ("pay $1,234 see pages 10,12", &["1234"], &["1.234"]),
            ("Hi,Bob\nI paid $1,234 today", &["1234"], &["234"]),
            ("价格1,234元,数量5\n价格2,345元,数量6", &["1234"], &["234"]),
            ("Total [1,234.50] Total:2,345.50,Tax:12.00", &["1234.5", "2345.5", "12"], &["234.5", "345.5"]),
            ("p<.05, €.99, r=-.35, |.75|, No.7", &["0.05", "0.99", "-0.35", "0.75", "7"], &["5", "99", "35", "75"]),
            ("1\u{202f}234,50 € and EUR 4.200", &["1234.5", "4200"], &["234.5"]),
            ("4.200 Euro", &["4200"], &[]),
            ("bolt,3,45", &["3", "45"], &["3.45"]),
            ("3,45,bolt", &["3", "45"], &["3.45"]),
            ("bolt,1,234", &["1", "234"], &["1234"]),
            ("qty,price\r\n3,45\r\n1,200", &["3", "45", "200"], &["3.45", "1200"]),
            ("bolt,\"1,234\",5", &["1234", "5"], &["234"]),
            ("bolt,3.50,4.25,-7", &["3.5", "4.25", "-7"], &["50"]),
            ("bolt;3,45", &["3.45"], &["45"]),
            ("[1,234]", &["1", "234"], &["1234"]),
            ("\"It cost $1,234,\" she said.", &["1234"], &["234"]),
            ("Yes, it is 1,234, I think.", &["1234"], &["234"]),
        ]);
    }
}
