//! Constraints as keywords, as far as a dialect has them.

use super::table::{Bounds, Dialect, Patterns};
use crate::schema::Doc;
use crate::schema::shape::{Count, Num, Numeric, Textual};

/// The keywords of one schema.
#[derive(Default)]
pub(super) struct Keywords {
    pub members: Vec<(&'static str, Doc)>,
    /// A constraint has no keyword here, so the description must tell it.
    pub lost: bool,
}

fn number(value: Num) -> Option<Doc> {
    match value {
        Num::Whole(value) => serde_json::Number::from_i128(value),
        Num::Real(value) => serde_json::Number::from_f64(value),
    }
    .map(Doc::Number)
}

impl Keywords {
    pub fn of_type(name: &str) -> Keywords {
        Keywords::default().with("type", name.into())
    }

    pub fn with(mut self, key: &'static str, value: Doc) -> Keywords {
        self.members.push((key, value));
        self
    }

    fn add(&mut self, key: &'static str, value: Option<Doc>) {
        self.lost |= value.is_none();
        self.members.extend(value.map(|value| (key, value)));
    }

    /// The bounds of a length, where they are at most `longest`.
    pub fn counted(mut self, count: Count, keys: [&'static str; 2], longest: usize) -> Keywords {
        for (key, bound, absent) in [(keys[0], count.min, 0), (keys[1], count.max, usize::MAX)] {
            let is_taken = longest > 0 && bound <= longest;
            if bound != absent {
                self.add(key, is_taken.then(|| Doc::Number(bound.into())));
            }
        }
        self
    }

    pub fn numeric(numeric: &Numeric, is_integer: bool, dialect: &Dialect) -> Keywords {
        let mut keywords = Keywords::of_type(if is_integer { "integer" } else { "number" });
        let takes_inclusive = dialect.bounds != Bounds::Never && (is_integer || dialect.bounds != Bounds::OfIntegers);
        let ends =
            [(numeric.min, ["minimum", "exclusiveMinimum"], 1), (numeric.max, ["maximum", "exclusiveMaximum"], -1)];
        for (bound, [inclusive, exclusive], inwards) in ends {
            match bound.map(|bound| (bound.value, bound.exclusive)) {
                None => {}
                Some((Num::Whole(value), true)) if is_integer => keywords
                    .add(inclusive, number(Num::Whole(value.saturating_add(inwards))).filter(|_| takes_inclusive)),
                Some((value, true)) => keywords.add(exclusive, number(value).filter(|_| dialect.bounds == Bounds::All)),
                Some((value, false)) => keywords.add(inclusive, number(value).filter(|_| takes_inclusive)),
            }
        }
        if let [step, others @ ..] = numeric.multiple_of.as_slice() {
            keywords.add("multipleOf", number(*step).filter(|_| dialect.bounds == Bounds::All && others.is_empty()));
        }
        keywords
    }

    pub fn textual(textual: &Textual, dialect: &Dialect) -> Keywords {
        let mut keywords = Keywords::of_type("string");
        if let Some(format) = textual.format {
            keywords.add("format", dialect.formats.contains(&format).then(|| format.name().into()));
        }
        if let [pattern, others @ ..] = textual.patterns.as_slice() {
            let source = pattern.source.as_str();
            let is_plain = others.is_empty() && textual.format.is_none() && !source.replace("(?:", "").contains("(?");
            let is_taken = match dialect.patterns {
                Patterns::Never => false,
                Patterns::Simple => {
                    is_plain
                        && source.starts_with('^')
                        && source.ends_with('$')
                        && !source.contains(['\\', '|', '.'])
                        && !source.contains("(?")
                        && !source.contains("[^")
                }
                Patterns::Plain => is_plain,
            };
            keywords.add("pattern", is_taken.then(|| source.into()));
        }
        // Grammar compilers take no length beside a pattern or a format.
        let longest = if keywords.members.len() == 1 { dialect.longest.0 } else { 0 };
        keywords.counted(textual.length, ["minLength", "maxLength"], longest)
    }
}
