//! `eval`, and the flags of `ask` that make a value truer, against a scripted server on loopback.

mod run;

use llm_output_tests::mock::{Mock, Response};
use run::{Output, SCHEMA, file, run};
use serde_json::Value;

const CITY: &str = r#"{"properties": {"city": {"type": ["string", "null"], "x-quoted": true}}}"#;
const CASES: &str = "\u{feff}{\"id\": \"a\", \"text\": \"To Oban\", \"expect\": {\"city\": \"Oban\"}}\r\n\r\n\
    {\"text\": \"Home\", \"expect\": {\"city\": null}}\r\n";

fn eval(url: &str, args: &[&str]) -> Output {
    let start = ["eval", "--schema", &file(CITY), "--model", "compatible:m", "--base-url", url, "--concurrency", "1"];
    run(&[&start, args, &[&file(CASES)]].concat(), "")
}

fn cities(names: &[&str]) -> Mock {
    Mock::new(names.iter().map(|name| Response::chat(&format!(r#"{{"city": "{name}"}}"#))).collect::<Vec<_>>())
}

#[test]
fn models_stand_side_by_side_and_then_their_misses() {
    let output =
        eval(cities(&["oban", "Paris", "Oban", "Home"]).url(), &["--model", "compatible:n", "--drop-unquoted"]);
    let lines: Vec<String> =
        output.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for line in [
        "| | compatible:m | compatible:n |",
        "| right | 100% (34-100) | 50% (9-91) |",
        "| city | 100% / 100% | 50% / 100% |",
        "| requests | 2 | 2 |",
        "Missed by compatible:n:",
        "line 3: city: expected null, got \"Home\"",
    ] {
        assert!(lines.iter().any(|own| own == line), "{line}\n{}{}", output.stdout, output.stderr);
    }
    assert_eq!(output.code, 0);
}

#[test]
fn a_recording_runs_offline_against_a_threshold() {
    let (mock, folder) = (cities(&["Oban", "Home"]), file("") + "-recordings");
    assert_eq!(eval(mock.url(), &["--record", &folder, "--min-right", "0.5"]).code, 0);
    let output = eval(mock.url(), &["--replay", &folder, "--json", "--min-right", "0.6"]);
    let scores: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!((output.code, &scores[0]["right"]["count"], mock.received().len()), (1, &Value::from(1), 2));
    assert!(output.stderr.contains("the right share is 1 of 2, below 0.6"), "{}", output.stderr);
    let output = eval(mock.url(), &["--replay", &folder, "--system", "Other words."]);
    assert!(output.code == 3 && output.stderr.contains("record it again"), "{}", output.stderr);
}

#[test]
fn a_bad_line_or_key_is_named_and_gives_no_score() {
    let mock = Mock::new([Response::json(401, "{}")]);
    let start = ["eval", "--schema", &file(SCHEMA), "--model", "compatible:m", "--base-url", mock.url()];
    let output = run(&start, "{\"text\": \"a\", \"expect\": 1}\n{\"text\": \"b\"}");
    assert!(output.code == 2 && output.stderr.contains("line 2 needs the right answer"), "{}", output.stderr);
    assert!(mock.received().is_empty());
    let output = eval(mock.url(), &[]);
    assert_eq!((output.code, output.stdout.as_str(), mock.received().len()), (3, "", 1));
}

#[test]
fn ask_votes_and_goes_on_to_another_model() {
    let ask = |mock: &Mock, args: &[&str]| {
        let start = ["ask", "--schema", &file(CITY), "--model", "compatible:m", "--base-url", mock.url()];
        run(&[&start, args, &["From Oban to Mull or Skye"]].concat(), "")
    };
    assert_eq!(ask(&cities(&["Paris"]), &["--drop-unquoted"]).stdout, "{\"city\":null}\n");
    assert_eq!(ask(&cities(&["Oban", "Mull", "Mull"]), &["--votes", "3"]).stdout, "{\"city\":\"Mull\"}\n");
    let strict = ["--votes", "2", "--min-agreement", "1"];
    let output = ask(&cities(&["Oban", "Mull"]), &strict);
    assert!(output.code == 1 && output.stderr.contains("error[undecided]") && output.stderr.contains("Mull"));
    let mock = cities(&["Oban", "Mull", "Skye", "Skye"]);
    assert_eq!(ask(&mock, &[&strict[..], &["--or-else", "compatible:big"]].concat()).stdout, "{\"city\":\"Skye\"}\n");
    assert_eq!(mock.received()[3].body["model"], "big");
}

#[test]
fn with_no_value_given_no_precision_is_reached() {
    let output = eval(cities(&["Paris"]).url(), &["--drop-unquoted", "--min-precision", "0.9"]);
    assert!(output.code == 1 && output.stderr.contains("precision is 0 of 0"), "{}", output.stderr);
}

#[test]
fn a_case_whose_integer_would_be_rounded_is_named() {
    let error = llm_output::ask::eval::Case::from_lines(r#"{"text": "a", "expect": 89014103211118510721}"#);
    assert!(error.unwrap_err().to_string().starts_with("line 1 expects an integer beyond 64 bits"));
}
