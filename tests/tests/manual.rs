//! Runs each example in the manual's table of repairs.

use llm_output::{Grade, LlmOutput, Parser, RepairKind, Schema};
use llm_output_tests::types::{Mood, One};
use serde::Deserialize;

#[derive(Deserialize, LlmOutput)]
#[allow(dead_code)]
struct Crate {
    width_cm: u8,
}

#[derive(Deserialize, LlmOutput)]
#[allow(dead_code)]
struct Trip {
    #[llm(quoted)]
    city: Option<String>,
}

fn schema(name: &str) -> &'static Schema {
    match name {
        "V<u8>" => One::<u8>::llm_schema(),
        "V<f64>" => One::<f64>::llm_schema(),
        "V<bool>" => One::<bool>::llm_schema(),
        "V<String>" => One::<String>::llm_schema(),
        "V<Option<u8>>" => One::<Option<u8>>::llm_schema(),
        "V<Vec<u8>>" => One::<Vec<u8>>::llm_schema(),
        "V<NaiveDate>" => One::<chrono::NaiveDate>::llm_schema(),
        "Vec<u8>" => Vec::<u8>::llm_schema(),
        "Vec<V<u8>>" => Vec::<One<u8>>::llm_schema(),
        "Vec<String>" => Vec::<String>::llm_schema(),
        "Mood" => Mood::llm_schema(),
        "Crate" => Crate::llm_schema(),
        "Trip" => Trip::llm_schema(),
        other => panic!("no type is named {other}"),
    }
}

#[test]
fn every_repair_is_listed_with_an_example_that_holds() {
    let mut listed = Vec::new();
    for row in include_str!("../../docs/repairs.md").lines().filter(|line| line.starts_with("| `")) {
        let cells: Vec<&str> = row.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect();
        let ["", name, grade, type_name, reply, value, ""] = cells[..] else { panic!("{row}") };
        let kind = *RepairKind::ALL.iter().find(|kind| kind.name() == name).unwrap();
        let reply = reply.replace('⏎', "\n").replace('⍽', "\u{a0}").replace('¦', "|");
        let read = |parser: Parser| parser.source("Any city").drop_unquoted(true).parse_json(schema(type_name), &reply);
        let parsed = read(Parser::new().max_grade(kind.grade().max(Grade::Coercion)))
            .unwrap_or_else(|error| panic!("{row}: {error}"));
        assert_eq!((grade, parsed.value().as_str()), (kind.grade().to_string().as_str(), value), "{row}");
        assert!(parsed.repairs().iter().any(|repair| repair.kind() == kind), "{row}: {:?}", parsed.repairs());
        let without = read(Parser::new().max_grade(Grade::Lossy).forbid(kind));
        assert!(without.iter().flat_map(|parsed| parsed.repairs()).all(|repair| repair.kind() != kind), "{row}");
        listed.push(kind);
    }
    assert_eq!(listed, RepairKind::ALL);
}
