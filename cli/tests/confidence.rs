//! `--confidence`, `--examples` and their kin, against a scripted server on loopback.

mod run;

use llm_output_tests::mock::{Mock, Response};
use run::{Output, SCHEMA, file, run};
use serde_json::{Value, json};

const CITY: &str = r#"{"properties": {"city": {"type": ["string", "null"]}}}"#;

/// The small model is sure of a text with `easy` and right, and else unsure and wrong. The large one is always right.
fn models() -> Mock {
    Mock::answering(|request, _| {
        let text = request.body["messages"].as_array().unwrap().last().unwrap()["content"].to_string();
        let knows = text.contains("easy") || request.body["model"] == "large";
        let (city, chance) = if knows { ("Oban", 0.97_f64) } else { ("Mull", 0.4) };
        let tokens = [("{\"city\":\"", 0.0), (city, chance.ln()), ("\"}", 0.0)];
        let logprobs = json!({"content": tokens.map(|(token, logprob)| json!({"token": token, "logprob": logprob}))});
        let message = json!({"content": tokens.map(|(token, _)| token).concat()});
        Response::json(200, json!({"choices": [{"message": message, "logprobs": logprobs, "finish_reason": "stop"}]}))
    })
}

fn call(command: &str, mock: &Mock, args: &[&str], input: &str) -> Output {
    let start = [command, "--schema", &file(CITY), "--model", "compatible:small", "--base-url", mock.url()];
    run(&[&start, args].concat(), input)
}

fn cases(easy: usize, hard: usize) -> String {
    let case = |at: usize| json!({"text": format!("{} {at}", if at < easy { "easy" } else { "hard" }), "expect": {"city": "Oban"}});
    (0..easy + hard).map(|at| format!("{}\n", case(at))).collect()
}

#[test]
fn ask_tells_drops_goes_on_or_fails() {
    let ask = |args: &[&str]| call("ask", &models(), args, "hard");
    let told = ask(&["--confidence"]);
    assert_eq!((&*told.stdout, &*told.stderr), ("{\"city\":\"Mull\"}\n", "confidence: {\"city\":0.4}\n"));
    let refused = ask(&["--min-confidence", "0.9"]);
    assert!(refused.code == 1 && refused.stderr.contains("error[undecided]: the model is unsure of city"));
    assert_eq!(ask(&["--min-confidence", "0.9", "--or-else", "compatible:large"]).stdout, "{\"city\":\"Oban\"}\n");
    let dropped = ask(&["--min-confidence", "0.9", "--drop-unsure"]);
    assert!(dropped.stdout == "{\"city\":null}\n" && dropped.stderr.contains("dropped city"));
    assert_eq!(ask(&["--drop-unsure"]).code, 2);
}

#[test]
fn each_line_has_its_confidence_and_a_file_has_one_threshold() {
    let (mock, results) = (models(), file(""));
    let lines = |least: &str| {
        let args = ["--lines", "--confidence", "--drop-unsure", "--min-confidence", least, "--output", &results];
        call("ask", &mock, &args, "\"hard\"\n")
    };
    assert_eq!(lines("0.9").code, 0);
    let result: Value = std::fs::read_to_string(&results).unwrap().parse().unwrap();
    assert_eq!((&result["confidence"], &result["dropped"]), (&json!({"city": 0.4}), &json!(["city"])));
    assert!(lines("0.5").stderr.contains("another --min-confidence"));
    let blind = call("ask", &Mock::new([Response::chat("{}")]), &["--lines", "--confidence"], "\"a\"\n");
    assert!(blind.stdout.contains("\"confidence\":null") && blind.stderr.contains("no log-probabilities"));
}

#[test]
fn eval_certifies_a_threshold_and_shows_the_cascade() {
    let (mock, chart) = (models(), file(""));
    let args = ["--target-precision", "0.95", "--model", "compatible:large", "--chart", &chart];
    let output = call("eval", &mock, &args, &cases(60, 20));
    let text = output.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in [
        "| 0.3 | 80 of 80 | 75% (65-83) | 75% (65-83) |",
        "With --min-confidence 0.97, precision is at least 0.95, with a confidence of 95%. It keeps 60 of 80 values",
        "| 0.97 | 25% (17-35) | 100% (95-100) | 0% (0-5) | 100% (95-100) |",
    ] {
        assert!(text.contains(part), "{part}\n{}{}", output.stdout, output.stderr);
    }
    assert_eq!(std::fs::read_to_string(&chart).unwrap().matches("<polyline").count(), 2);

    let few = call("eval", &mock, &["--target-precision", "0.95", "--json"], &cases(40, 0));
    let target = &few.stdout.parse::<Value>().unwrap()[0]["target"];
    assert_eq!(target, &json!({"outcome": "too_few", "more_values": 19, "more_cases": 19}));
    assert_eq!(call("eval", &Mock::new([Response::chat("{}")]), &args[..2], &cases(1, 0)).code, 3);
}

#[test]
fn examples_are_checked_when_loaded_and_never_shown_to_their_own_case() {
    let (mock, examples) = (models(), file(cases(3, 0)));
    assert_eq!(call("eval", &mock, &["--examples", &examples], &cases(1, 0)).code, 0);
    let sent = &mock.received()[0].text;
    assert_eq!(["easy 0", "easy 1", "easy 2"].map(|text| sent.matches(text).count()), [1, 1, 1]);

    let start = ["ask", "--schema", &file(SCHEMA), "--model", "compatible:m", "--base-url", mock.url()];
    let output = run(&[&start[..], &["--examples", &examples]].concat(), "a");
    assert!(output.code == 2 && output.stderr.contains("line 1 does not fit the type"), "{}", output.stderr);
    assert_eq!(mock.received().len(), 1);
}
