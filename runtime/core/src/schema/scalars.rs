//! Merges the keywords that limit numbers, strings and lengths, of schemas that must all hold.

use std::cmp::Ordering;

use super::doc::Doc;
use super::error::SchemaError;
use super::format::{Format, integer_width};
use super::keywords::private;
use super::pattern::{Pattern, Patterns};
use super::shape::{Bound, Count, Num, Numeric, Textual};

/// How schemars spells the string that a `Decimal` or a `BigDecimal` is read from.
const DECIMAL: &str = r"^-?\d+(\.\d+)?([eE]\d+)?$";

pub(super) fn all<'a, 'd>(docs: &'a [&'d Doc], keyword: &'a str) -> impl Iterator<Item = &'d Doc> + 'a {
    docs.iter().filter_map(move |doc| doc.get(keyword))
}

fn numbers<'a>(docs: &'a [&Doc], keyword: &'a str) -> impl Iterator<Item = Num> + 'a {
    all(docs, keyword).filter_map(|doc| if let Doc::Number(number) = doc { Some(Num::of(number)) } else { None })
}

pub(super) fn count(docs: &[&Doc], min: &str, max: &str) -> Count {
    let sizes = |keyword| numbers(docs, keyword).map(|number| number.as_f64() as usize);
    Count { min: sizes(min).max().unwrap_or(0), max: sizes(max).min().unwrap_or(usize::MAX) }
}

/// Whether schemas that take both strings and numbers are those of a decimal type, and ask no more of its string.
pub(super) fn is_decimal(docs: &[&Doc]) -> bool {
    let mut patterns = all(docs, "pattern").peekable();
    patterns.peek().is_some()
        && patterns.all(|pattern| pattern.text() == Some(DECIMAL))
        && count(docs, "minLength", "maxLength") == Count::ANY
}

/// schemars describes all decimal types alike, so one is held to `rust_decimal`'s digits unless it is known to be wider.
pub(super) fn decimal(docs: &[&Doc], of_rust_type: bool) -> Numeric {
    let has_96_bits = of_rust_type && !docs.iter().any(|doc| doc.is_true(private::ALL_DIGITS));
    Numeric { decimal: true, has_96_bits, width: None, sure: Numeric::NEVER_SURE, ..numeric(docs) }
}

pub(super) fn numeric(docs: &[&Doc]) -> Numeric {
    let tightest = |inclusive: &str, exclusive: &str, inward: Ordering| {
        let each = docs.iter().flat_map(|doc| {
            let one = std::slice::from_ref(doc);
            // In draft 4 the exclusive keyword is a flag on the inclusive one.
            let plain = numbers(one, inclusive).map(|value| Bound { value, exclusive: doc.is_true(exclusive) });
            plain.chain(numbers(one, exclusive).map(|value| Bound { value, exclusive: true }))
        });
        each.reduce(|old, new| match new.value.compare(old.value) {
            Ordering::Equal if new.exclusive => new,
            order if order == inward => new,
            _ => old,
        })
    };
    let formats = || all(docs, "format").filter_map(Doc::text);
    let mut numeric = Numeric {
        min: tightest("minimum", "exclusiveMinimum", Ordering::Greater),
        max: tightest("maximum", "exclusiveMaximum", Ordering::Less),
        multiple_of: numbers(docs, "multipleOf").collect(),
        width: formats().find_map(integer_width),
        single: formats().any(|format| format == "float"),
        decimal: false,
        has_96_bits: false,
        sure: Numeric::NEVER_SURE,
    };
    let end = |bound: Option<Bound>, widest: Option<i128>, otherwise: i64| {
        let value = bound.map(|bound| bound.value.as_f64() as i128).or(widest);
        value.map_or(otherwise, |value| value.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    };
    let low = end(numeric.min, numeric.width.map(|width| width.0), i64::MIN);
    let high = end(numeric.max, numeric.width.map(|width| width.1), i64::MAX);
    if numeric.multiple_of.is_empty() && [low, high].iter().all(|end| numeric.allows(Num::Whole((*end).into()))) {
        numeric.sure = (low, high);
    }
    numeric
}

/// Compiles what the strings of one schema must be like.
pub(super) struct Strings<'d> {
    root: &'d Doc,
    patterns: Patterns,
    of_rust_type: bool,
}

impl<'d> Strings<'d> {
    pub fn new(root: &'d Doc, of_rust_type: bool) -> Strings<'d> {
        Strings { root, patterns: Patterns::new(), of_rust_type }
    }

    pub fn pattern(&mut self, holder: &Doc, source: &str) -> Result<Pattern, SchemaError> {
        let fail = |why| SchemaError::at(self.root, holder, format!("the `pattern` {source:?} cannot be used: {why}"));
        self.patterns.get(source).map_err(fail)
    }

    pub fn textual(&mut self, docs: &[&Doc]) -> Result<Textual, SchemaError> {
        let sources = docs.iter().filter_map(|doc| Some((doc, doc.get("pattern")?.text()?)));
        let patterns = sources.map(|(doc, source)| self.pattern(doc, source)).collect::<Result<Vec<_>, _>>()?;
        let length = count(docs, "minLength", "maxLength");
        let format = all(docs, "format").filter_map(Doc::text).find_map(Format::named);
        let fallback = self.of_rust_type && docs.iter().any(|doc| doc.is_true(private::OTHER));
        let free = patterns.is_empty() && length == Count::ANY && format.is_none() && !fallback;
        Ok(Textual { length, patterns, format, needs_offset: self.of_rust_type, fallback, free })
    }
}
