//! Prints what each case in the named files gives at each grade: its value and repairs, or its error.
//!
//! Two runs, before and after a change to the reader, differ exactly where the change shows.

use llm_output::{Grade, Parser};
use llm_output_tests::cases::{self, Case};
use serde_json::{Value, json};

fn result(case: &Case, parser: &Parser) -> Value {
    let read = match &case.schema {
        Some(schema) => parser.parse_json(schema, &case.input),
        None => parser.repair(&case.input),
    };
    match read {
        Ok(parsed) => {
            let repairs = parsed.repairs().iter().map(|repair| format!("{} {:?}", repair.kind(), repair.span()));
            json!({ "value": parsed.value(), "repairs": repairs.collect::<Vec<String>>() })
        }
        Err(error) => json!({ "error": error.kind().name(), "message": error.to_string() }),
    }
}

fn main() -> std::io::Result<()> {
    for path in std::env::args().skip(1) {
        for case in cases::of_file(&std::fs::read_to_string(path)?) {
            let mut line = json!({ "id": case.id, "default": result(&case, &case.parser()) });
            for grade in [Grade::Exact, Grade::Syntax, Grade::Coercion, Grade::Lossy] {
                line[grade.to_string()] = result(&case, &case.parser().max_grade(grade));
            }
            println!("{line}");
        }
    }
    Ok(())
}
