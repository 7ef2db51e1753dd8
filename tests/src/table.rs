//! Tests that read as a reply and what it means.

use llm_output::{Grade, LlmOutput, Parser, Schema};
use serde_json::Value;

use crate::cases::same;

/// Checks rows of a reply and its meaning: JSON, `!kind` for an error of that kind, or `!` for any error.
pub fn check(parser: &Parser, schema: Option<&Schema>, rows: &[(&str, &str)]) {
    let wrong = rows.iter().filter_map(|(reply, meaning)| {
        let read = schema.map_or_else(|| parser.repair(reply), |schema| parser.parse_json(schema, reply));
        let value = |json: &str| serde_json::from_str::<Value>(json).unwrap_or_else(|error| panic!("{error}: {json}"));
        let is_right = match (&read, meaning.strip_prefix('!')) {
            (Ok(parsed), None) => same(&value(parsed.value()), &value(meaning), schema.is_some()),
            (Err(error), Some(kind)) => kind.is_empty() || kind == error.kind().name(),
            _ => false,
        };
        let got = read.map_or_else(|error| format!("!{}: {error}", error.kind()), llm_output::Parsed::into_value);
        (!is_right).then(|| format!("{reply:?}\n  wanted {meaning}\n  got    {got}"))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

/// [`check`] with the default parser and the schema of `T`.
pub fn reads<T: LlmOutput>(rows: &[(&str, &str)]) {
    check(&Parser::new(), Some(T::llm_schema()), rows);
}

/// [`check`] with the default parser and no type.
pub fn repairs(rows: &[(&str, &str)]) {
    check(&Parser::new(), None, rows);
}

/// Checks that each reply is refused by default, and has this meaning where lossy repairs are allowed.
pub fn repairs_lossily(rows: &[(&str, &str)]) {
    let refused: Vec<(&str, &str)> = rows.iter().map(|(reply, _)| (*reply, "!")).collect();
    repairs(&refused);
    check(&Parser::new().max_grade(Grade::Lossy), None, rows);
}
