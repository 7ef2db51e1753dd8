//! Counts what a model got right: whole answers, and the values of each field.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::ser::{Serialize, SerializeStruct, Serializer};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::case::Case;
use super::curve::Curve;
use super::grading::{self, Grades};
use super::share::Share;
use crate::Schema;
use crate::ask::answer::Answer;
use crate::ask::attempt::Attempt;
use crate::ask::error::AskError;
use crate::ask::truth::likeness::Equality;
use crate::fit::SourceText;
use crate::report::{push_index, push_key};

/// How the values of one field came out. Null is no value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FieldScore {
    pub(super) right: usize,
    pub(super) given: usize,
    pub(super) expected: usize,
}

impl FieldScore {
    /// Of the values that the model gave, those that are right.
    pub fn precision(self) -> Share {
        Share { count: self.right, of: self.given }
    }

    /// Of the values that were expected, those that the model gave.
    pub fn recall(self) -> Share {
        Share { count: self.right, of: self.expected }
    }
}

impl Serialize for FieldScore {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("FieldScore", 2)?;
        out.serialize_field("precision", &self.precision())?;
        out.serialize_field("recall", &self.recall())?;
        out.end()
    }
}

/// A case that a model did not get wholly right.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Miss {
    id: String,
    expect: Value,
    got: Option<Value>,
    differences: Vec<String>,
}

impl Miss {
    /// That of the case.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The model's value, if it gave one.
    pub fn got(&self) -> Option<&Value> {
        self.got.as_ref()
    }

    /// A sentence for each wrong field, or the error of a call that gave no value.
    pub fn differences(&self) -> &[String] {
        &self.differences
    }
}

/// How one case came out.
#[derive(Clone, Copy, Debug)]
pub(super) struct CaseScore {
    /// The least in its answer.
    pub confidence: Option<f64>,
    pub is_right: bool,
}

/// How one model, or one way of asking, did on some cases.
///
/// Strings are equal apart from case, spacing and how an accent is encoded, and an absent key equals a null one. A
/// whole answer is right only with its lists in the expected order; for a field's precision and recall, order counts only
/// in a tuple, and a value is right only in its own row.
#[derive(Clone, Debug)]
pub struct Score {
    name: String,
    plain: fn(&str) -> String,
    pub(super) cases: Vec<CaseScore>,
    /// The confidence of each value that was given, and whether it is right.
    values: Vec<(Option<f64>, bool)>,
    valid: usize,
    unquoted: Share,
    fields: BTreeMap<String, FieldScore>,
    requests: usize,
    tokens: u64,
    time: Duration,
    misses: Vec<Miss>,
}

/// What is known of a value besides its JSON.
#[derive(Clone, Copy)]
struct Known<'k> {
    /// Gives the confidence at a path.
    confidence: &'k dyn Fn(&str) -> Option<f64>,
    schema: Option<&'k Schema>,
}

fn under(path: &str, key: &str) -> String {
    let mut path = path.to_owned();
    push_key(&mut path, key);
    path
}

/// What counts of a string. NFKC would go too far: it takes `10²` for `102`.
fn plain(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase().nfc().collect()
}

impl Score {
    /// A score with no case in it yet.
    pub fn new(name: impl Into<String>) -> Score {
        let (cases, values, unquoted, fields, time, misses) = Default::default();
        Score {
            name: name.into(),
            plain,
            cases,
            values,
            valid: 0,
            unquoted,
            fields,
            requests: 0,
            tokens: 0,
            time,
            misses,
        }
    }

    /// Takes two strings for equal if `plain` makes the same of them.
    #[must_use]
    pub fn comparing(self, plain: fn(&str) -> String) -> Score {
        Score { plain, ..self }
    }

    /// Counts the outcome of a call.
    pub fn add<T>(&mut self, case: &Case, outcome: &Result<Answer<T>, AskError>) {
        match outcome {
            Ok(answer) => {
                let known = Known { confidence: &|path| answer.confidence(path), schema: answer.schema.as_ref() };
                self.count(case, Ok(answer.json()), answer.attempts(), known);
            }
            Err(error) => self.add_json(case, Err(&error.to_string()), error.attempts()),
        }
    }

    /// Counts a value that was obtained in another way, or the reason why there is none, and what that took.
    pub fn add_json(&mut self, case: &Case, json: Result<&str, &str>, attempts: &[Attempt]) {
        self.count(case, json, attempts, Known { confidence: &|_| None, schema: None });
    }

    fn count(&mut self, case: &Case, json: Result<&str, &str>, attempts: &[Attempt], known: Known<'_>) {
        let got = json.map_err(str::to_owned).and_then(|json| serde_json::from_str(json).map_err(|it| it.to_string()));
        self.valid += usize::from(got.is_ok());
        self.requests += attempts.len();
        self.tokens = self.tokens.saturating_add(Attempt::sum(attempts).total());
        self.time += attempts.iter().map(Attempt::duration).sum::<Duration>();
        self.count_fields(case, got.as_ref().unwrap_or(&Value::Null), known);
        let mut differences = Vec::new();
        match &got {
            Ok(got) => self.compare(got, case.expect(), "", &mut differences),
            Err(why) => differences.push(format!("no value: {why}")),
        }
        self.cases.push(CaseScore { confidence: (known.confidence)(""), is_right: differences.is_empty() });
        if !differences.is_empty() {
            self.misses.push(Miss {
                id: case.id().to_owned(),
                expect: case.expect().clone(),
                got: got.ok(),
                differences,
            });
        }
    }

    fn equality(&self) -> Equality {
        Equality { plain: Some(self.plain) }
    }

    fn count_fields(&mut self, case: &Case, got: &Value, known: Known<'_>) {
        let Grades { given, expected } = grading::grade(self.equality(), got, case.expect(), known.schema);
        for field in expected {
            self.fields.entry(field).or_default().expected += 1;
        }
        let text = SourceText::new(case.text().to_owned());
        for graded in given {
            let field = self.fields.entry(graded.field).or_default();
            self.values.push(((known.confidence)(&graded.path), graded.is_right));
            field.given += 1;
            field.right += usize::from(graded.is_right);
            let places = match graded.value {
                Value::String(words) => text.places_of_text(words),
                Value::Number(number) => text.places_of_number(&number.to_string()),
                _ => continue,
            };
            self.unquoted.of += 1;
            self.unquoted.count += usize::from(places.is_empty());
        }
    }

    fn compare(&self, got: &Value, expected: &Value, path: &str, differences: &mut Vec<String>) {
        match (got, expected) {
            (Value::Object(own), Value::Object(wanted)) => {
                for key in wanted.keys().chain(own.keys().filter(|key| !wanted.contains_key(*key))) {
                    self.compare(&got[key], &expected[key], &under(path, key), differences);
                }
            }
            (Value::Array(own), Value::Array(wanted)) if own.len() == wanted.len() => {
                for (index, (got, expected)) in own.iter().zip(wanted).enumerate() {
                    let mut path = path.to_owned();
                    push_index(&mut path, index);
                    self.compare(got, expected, &path, differences);
                }
            }
            _ if grading::is_same(self.equality(), got, expected) => {}
            _ => differences
                .push(format!("{path}{}expected {expected}, got {got}", if path.is_empty() { "" } else { ": " })),
        }
    }

    /// What it is the score of.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The cases that gave a value.
    pub fn valid(&self) -> Share {
        Share { count: self.valid, of: self.cases.len() }
    }

    /// The cases that gave wholly the right value.
    pub fn right(&self) -> Share {
        Share { count: self.cases.len() - self.misses.len(), of: self.cases.len() }
    }

    /// Of the strings and numbers that the model gave, those that do not stand in their case's text.
    pub fn not_in_text(&self) -> Share {
        self.unquoted
    }

    /// Each field that had a value or should have had one, by a path such as `lines[].sku`.
    pub fn fields(&self) -> impl Iterator<Item = (&str, FieldScore)> {
        self.fields.iter().map(|(path, field)| (path.as_str(), *field))
    }

    /// All fields together.
    pub fn all_fields(&self) -> FieldScore {
        let sum = |count: fn(&FieldScore) -> usize| self.fields.values().map(count).sum();
        FieldScore { right: sum(|it| it.right), given: sum(|it| it.given), expected: sum(|it| it.expected) }
    }

    /// Precision against recall as a threshold moves. `None` unless the calls asked for
    /// [`confidence`](crate::ask::Ask::confidence) and the model gave it.
    pub fn curve(&self) -> Option<Curve> {
        let is_rated = self.cases.iter().any(|case| case.confidence.is_some());
        is_rated.then(|| Curve::new(&self.values, self.all_fields().expected, self.cases.len()))
    }

    /// How many requests were made.
    pub fn requests(&self) -> usize {
        self.requests
    }

    /// The tokens of all requests, in and out.
    pub fn tokens(&self) -> u64 {
        self.tokens
    }

    /// The time of all requests, added up.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// The cases that were not wholly right, in the order in which they were added.
    pub fn misses(&self) -> &[Miss] {
        &self.misses
    }
}

impl Serialize for Score {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("Score", 12)?;
        out.serialize_field("name", &self.name)?;
        out.serialize_field("valid", &self.valid())?;
        out.serialize_field("right", &self.right())?;
        out.serialize_field("precision", &self.all_fields().precision())?;
        out.serialize_field("recall", &self.all_fields().recall())?;
        out.serialize_field("not_in_text", &self.unquoted)?;
        out.serialize_field("fields", &self.fields)?;
        out.serialize_field("curve", &self.curve())?;
        out.serialize_field("requests", &self.requests)?;
        out.serialize_field("tokens", &self.tokens)?;
        out.serialize_field("seconds", &self.time.as_secs_f64())?;
        out.serialize_field("misses", &self.misses)?;
        out.end()
    }
}

#[cfg(test)]
mod tests {
    use super::plain;

    #[test]
    fn an_accent_counts_and_its_encoding_does_not() {
        assert_eq!(plain("ZOE\u{308}  Ko\u{308}ln"), plain("Zoë Köln"));
        assert_eq!(plain("\u{1112}\u{1161}\u{11ab}"), plain("한"));
        assert_ne!(plain("Zoe"), plain("Zoë"));
        assert_ne!(plain("10²"), plain("102"));
    }
}
