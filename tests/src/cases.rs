//! The labelled replies in `cases/`, and how a result is judged against a label.

use llm_output::{Error, Grade, Parser, Schema};
use serde::Deserialize;
use serde_json::Value;

/// One reply with its label. `cases/README.md` describes the fields.
#[derive(Deserialize)]
#[allow(missing_docs, reason = "the fields are those of the files")]
pub struct Case {
    pub id: String,
    #[serde(default)]
    pub kind: String,
    pub input: String,
    pub schema: Option<Schema>,
    pub tag: Option<String>,
    #[serde(default)]
    pub lossy: bool,
    #[serde(default)]
    pub expect: Value,
    pub reject: Option<String>,
    #[serde(default)]
    pub may_refuse: bool,
    #[serde(default)]
    pub is_recovered: bool,
    pub if_lossy: Option<Value>,
    pub fails_with: Option<String>,
}

/// The cases of `field.jsonl`, `reports.jsonl` and `small-models.jsonl`.
pub fn all() -> Vec<Case> {
    let files = [
        include_str!("../cases/field.jsonl"),
        include_str!("../cases/reports.jsonl"),
        include_str!("../cases/small-models.jsonl"),
    ];
    files.into_iter().flat_map(of_file).collect()
}

/// The cases in the text of a JSON Lines file.
pub fn of_file(text: &str) -> Vec<Case> {
    let lines = text.split('\n').filter(|line| !line.is_empty());
    lines.map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"))).collect()
}

/// Equality of JSON values. Under a schema an absent key equals a null one.
pub fn same(got: &Value, wanted: &Value, typed: bool) -> bool {
    match (got, wanted) {
        (Value::Object(a), Value::Object(b)) => {
            (typed || a.keys().eq(b.keys())) && a.keys().chain(b.keys()).all(|key| same(&got[key], &wanted[key], typed))
        }
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b, typed)),
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        _ => got == wanted,
    }
}

impl Case {
    /// A parser with the case's options.
    pub fn parser(&self) -> Parser {
        let parser = self.tag.iter().fold(Parser::new(), Parser::tag);
        if self.lossy { parser.max_grade(Grade::Lossy) } else { parser }
    }

    /// The JSON that this crate makes of the reply.
    pub fn read(&self) -> Result<String, Error> {
        let parsed = match &self.schema {
            Some(schema) => self.parser().parse_json(schema, &self.input),
            None => self.parser().repair(&self.input),
        };
        parsed.map(llm_output::Parsed::into_value)
    }

    /// What the reply gives where that is not its label: a value as JSON, or `!` and the kind of an error.
    pub fn failure(&self) -> Option<String> {
        match self.read() {
            Ok(json) if self.is_right(&json) => None,
            Ok(json) => Some(json),
            Err(error)
                if (self.may_refuse && !self.is_recovered) || self.reject.as_deref() == Some(error.kind().name()) =>
            {
                None
            }
            Err(error) => Some(format!("!{}", error.kind())),
        }
    }

    /// Whether `json` is the labelled value.
    pub fn is_right(&self, json: &str) -> bool {
        self.reject.is_none()
            && serde_json::from_str(json).is_ok_and(|got| same(&got, &self.expect, self.schema.is_some()))
    }
}
