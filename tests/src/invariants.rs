//! What must hold for any text at all. The property tests and the fuzzers both call these.

use std::collections::HashSet;
use std::sync::LazyLock;

use llm_output::{Ending, Error, Grade, LlmOutput, Parsed, Parser, Schema};
use serde_json::Value;

use crate::cases;
use crate::types::{Move, Order, Task};

/// Every span lies in the reply, on character boundaries.
fn of_report(read: &Result<Parsed<String>, Error>, reply: &str) {
    let spans: Vec<_> = match read {
        Ok(parsed) => parsed.repairs().iter().map(|repair| repair.span()).collect(),
        Err(error) => error.problems().iter().map(|problem| problem.span()).collect(),
    };
    assert!(read.is_ok() || !spans.is_empty(), "an error with no problem for {reply:?}");
    assert!(spans.into_iter().all(|span| reply.get(span).is_some()), "a span outside {reply:?}");
}

/// What `repair` returns is valid JSON that a second repair leaves alone, and valid JSON comes back as it is.
pub fn of_repair(reply: &str) {
    let read = Parser::new().repair(reply);
    of_report(&read, reply);
    if serde_json::from_str::<Value>(reply).is_ok() {
        assert_eq!(read.as_ref().map(|parsed| parsed.value().as_str()), Ok(reply));
    }
    if let Ok(json) = read.map(Parsed::into_value) {
        assert!(serde_json::from_str::<serde::de::IgnoredAny>(&json).is_ok(), "{reply:?} gave {json:?}");
        let again = Parser::new().max_depth(1000).repair(&json);
        assert_eq!(
            again.as_ref().map(|again| (again.value(), again.repairs())),
            Ok((&json, &[][..])),
            "from {reply:?}"
        );
    }
}

/// What `parse` accepts passes an independent validator.
pub fn of_parse(parser: &Parser, schema: &Schema, reply: &str) {
    let read = parser.parse_json(schema, reply);
    of_report(&read, reply);
    if let Ok(json) = read.map(Parsed::into_value) {
        let value: Value = serde_json::from_str(&json).unwrap_or_else(|error| panic!("{reply:?} gave {json}: {error}"));
        let document = serde_json::to_value(schema).unwrap_or_default();
        let validator = jsonschema::options().should_validate_formats(true).build(&document);
        assert!(validator.is_ok_and(|validator| validator.is_valid(&value)), "{reply:?} gave {json}, against {schema}");
    }
}

/// The distinct schemas of the labelled cases, and those of some derived types.
static SCHEMAS: LazyLock<Vec<Schema>> = LazyLock::new(|| {
    let derived = [
        Task::llm_schema(),
        Order::llm_schema(),
        Vec::<Move>::llm_schema(),
        String::llm_schema(),
        Value::llm_schema(),
        Option::<f64>::llm_schema(),
    ];
    let mut seen = HashSet::new();
    derived
        .into_iter()
        .cloned()
        .chain(cases::all().into_iter().filter_map(|case| case.schema))
        .filter(|schema| seen.insert(schema.to_string()))
        .collect()
});

/// [`of_parse`], with a schema and a parser's options that are picked by number.
pub fn of_any_parse(schema: u8, options: u8, reply: &str) {
    let parser = Parser::new().max_grade(if options & 1 == 0 { Grade::Coercion } else { Grade::Lossy });
    let parser = parser.ending(if options & 2 == 0 { Ending::Unknown } else { Ending::Stopped });
    let parser = if options & 4 == 0 { parser } else { parser.tag("CONTENT") };
    of_parse(&parser, &SCHEMAS[usize::from(schema) % SCHEMAS.len()], reply);
}
