//! How many of the labelled replies this crate and its peers recover, and how many they get silently wrong.
//!
//! The peers take no JSON Schema. Their output is checked against the case's schema, as their users' `serde` step
//! would check it, and counts as a refusal where it fails.

use std::panic::{AssertUnwindSafe, catch_unwind, set_hook};

use llm_output_tests::cases::{self, Case};
use serde_json::Value;

type Read = fn(&Case) -> Option<String>;

const LIBRARIES: [(&str, Read); 5] = [
    ("llm-output", |case| case.read().ok()),
    ("llm_json 1.0.3", |case| llm_json::repair_json(&case.input, &Default::default()).ok()),
    ("jsonrepair 0.1.0", |case| jsonrepair::repair_to_string(&case.input, &Default::default()).ok()),
    ("tryparse 0.4.4", |case| tryparse::parse::<Value>(&case.input).ok().map(|value| value.to_string())),
    ("serde_json", |case| Some(case.input.clone())),
];

fn passes(case: &Case, json: &str) -> bool {
    let Ok(value) = serde_json::from_str::<Value>(json) else { return false };
    case.schema.as_ref().is_none_or(|schema| {
        let document = serde_json::to_value(schema).unwrap_or_default();
        let validator = jsonschema::options().should_validate_formats(true).build(&document);
        validator.is_ok_and(|validator| validator.is_valid(&value))
    })
}

/// The cases in the files of `REAL_REPLIES`, a folder that is `../shared/real` by default.
fn real_replies() -> Vec<Case> {
    let beside = || concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/real").into();
    let files =
        std::fs::read_dir(std::env::var_os("REAL_REPLIES").unwrap_or_else(beside)).into_iter().flatten().flatten();
    let files = files.map(|file| file.path()).filter(|path| path.extension().is_some_and(|ending| ending == "jsonl"));
    files.flat_map(|path| cases::of_file(&std::fs::read_to_string(path).expect("the file is text"))).collect()
}

fn main() {
    set_hook(Box::new(|_| {}));
    for (title, cases) in [("Real replies", real_replies()), ("The cases in tests/cases", cases::all())] {
        if !cases.is_empty() {
            println!("\n{title}\n");
            table(&cases);
        }
    }
}

fn table(cases: &[Case]) {
    let must_recover = |case: &Case| case.reject.is_none() && !case.may_refuse;
    let readable = cases.iter().filter(|case| must_recover(case)).count();
    println!("| library | recovered, of {readable} | silently wrong, of {} | panics |\n|---|--:|--:|--:|", cases.len());
    for (name, read) in LIBRARIES {
        let (mut recovered, mut wrong, mut panics) = (0, 0, 0);
        for case in cases {
            match catch_unwind(AssertUnwindSafe(|| read(case))) {
                Ok(Some(json)) if case.is_right(&json) => recovered += u32::from(must_recover(case)),
                Ok(Some(json)) if passes(case, &json) => wrong += 1,
                Ok(_) => {}
                Err(_) => panics += 1,
            }
        }
        let share = 100.0 * f64::from(recovered) / readable as f64;
        println!("| {name} | {recovered} ({share:.1}%) | {wrong} | {panics} |");
    }
}
