//! A text with the value that it should give.

use std::fmt;

use serde_json::Value;

use crate::ask::truth::long_integers::with_long_integers_quoted;
use crate::{Ending, Grade, Parser, Problem, Schema};

/// One text, and its right answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    id: String,
    text: String,
    expect: Value,
}

impl Case {
    /// `id` names the case where it is missed.
    pub fn new(id: impl Into<String>, text: impl Into<String>, expect: Value) -> Case {
        Case { id: id.into(), text: text.into(), expect }
    }

    /// The cases of a JSON Lines text. Each line has `text` and `expect`, and perhaps `id`; blank lines are skipped.
    ///
    /// # Errors
    /// If a line is no such object, or there is no case.
    pub fn from_lines(lines: &str) -> Result<Vec<Case>, CaseError> {
        let numbered =
            lines.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
        let read = |(line, number): (&str, usize)| {
            Case::from_line(line, number).map_err(|why| CaseError(format!("line {number} {why}")))
        };
        let cases = numbered.map(read).collect::<Result<Vec<Case>, CaseError>>()?;
        if cases.is_empty() { Err(CaseError("there is no case".to_owned())) } else { Ok(cases) }
    }

    fn from_line(line: &str, number: usize) -> Result<Case, String> {
        let value: Value = serde_json::from_str(line).map_err(|error| {
            format!("is not JSON: {}", error.to_string().replace(" at line 1 column", " at column"))
        })?;
        let text = value["text"].as_str().ok_or("needs a string under \"text\"")?;
        let expect = value.get("expect").ok_or("needs the right answer under \"expect\"")?;
        if serde_json::from_str::<Value>(&with_long_integers_quoted(line)).is_ok_and(|exact| exact["expect"] != *expect)
        {
            return Err("expects an integer beyond 64 bits, which cannot be compared; make that field a string".into());
        }
        let id = match &value["id"] {
            Value::Null => format!("line {number}"),
            Value::String(id) => id.clone(),
            other => other.to_string(),
        };
        Ok(Case::new(id, text, expect.clone()))
    }

    /// Checks that the right answer is a value of `schema` as it stands, with no repair.
    ///
    /// # Errors
    /// If it is not. The message names the case and the field.
    pub fn check(&self, schema: &Schema) -> Result<(), CaseError> {
        let (exact, json) = (Parser::new().check_quotes(false).max_grade(Grade::Exact), self.expect.to_string());
        let Err(error) = exact.ending(Ending::Stopped).parse_json(schema, &json) else { return Ok(()) };
        let told = |problem: &Problem| {
            let colon = if problem.path().is_empty() { "" } else { ": " };
            format!("{}{colon}expected {}, found {}", problem.path(), problem.expected(), problem.found())
        };
        let problems: Vec<String> = error.problems().iter().map(told).collect();
        Err(CaseError(format!("the answer of {} does not fit the type: {}", self.id, problems.join("; "))))
    }

    /// Its name.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What the model is given.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The right answer.
    pub fn expect(&self) -> &Value {
        &self.expect
    }
}

/// A case that cannot be read or used. The message names its line or its id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CaseError(String);

impl fmt::Display for CaseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for CaseError {}
