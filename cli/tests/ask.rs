//! `ask`, against a scripted server on loopback.

#[path = "ask/lines.rs"]
mod lines;
mod run;

use llm_output_tests::mock::{Mock, Response};
use run::{Output, SCHEMA, file, run};
use serde_json::{Value, json};

const BO: &str = "{\"name\":\"Bo\",\"age\":7}\n";

fn ask(mock: &Mock, args: &[&str], input: &str) -> Output {
    run(
        &[&["ask", "--schema", &file(SCHEMA), "--model", "compatible:m", "--base-url", mock.url()], args].concat(),
        input,
    )
}

#[test]
fn one_text_from_the_command_line_or_standard_input() {
    let mock = Mock::new([Response::chat("{name: 'Bo'}"), Response::chat("{name: 'Bo', age: '7'}")]);
    let output = ask(&mock, &["--explain", "--system", "Be brief.", "Who?"], "");
    assert_eq!((output.code, output.stdout.as_str()), (0, BO));
    assert!(
        output.stderr.contains("request 2: native, 15 tokens") && output.stderr.contains("refused: "),
        "{}",
        output.stderr
    );
    let output = ask(&mock, &["--strategy", "text"], "Who else?");
    assert_eq!((output.code, output.stdout.as_str(), output.stderr.as_str()), (0, BO, ""));
    let received = mock.received();
    assert_eq!(received[0].headers["authorization"], "Bearer key-for-the-mock");
    assert_eq!(received[0].body["messages"][0], json!({"role": "system", "content": "Be brief."}));
    assert!(received[2].text.contains("Who else?") && received[2].body.get("response_format").is_none());
}

#[test]
fn each_provider_has_its_own_key_variable() {
    let rows = [
        ("openai", "OPENAI"),
        ("anthropic", "ANTHROPIC"),
        ("gemini", "GEMINI"),
        ("groq", "GROQ"),
        ("deepseek", "DEEPSEEK"),
        ("openrouter", "OPENROUTER"),
        ("azure", "AZURE_OPENAI"),
        ("mistral", "MISTRAL"),
        ("xai", "XAI"),
    ];
    for (name, variable) in rows {
        let mock = Mock::new([Response::json(401, "{}")]);
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_llm-output"));
        command.args([
            "ask",
            "--schema",
            &file(SCHEMA),
            "--model",
            &format!("{name}:m"),
            "--base-url",
            mock.url(),
            "Who?",
        ]);
        command.env_clear().env(format!("{variable}_API_KEY"), "its-own-key").output().unwrap();
        assert!(mock.received()[0].headers.values().any(|value| value.ends_with("its-own-key")), "{name}");
    }
}

#[test]
fn exit_codes_tell_whose_fault_it_is() {
    let refused = ask(&Mock::new([Response::chat("{name: 'Bo'}")]), &["Who?"], "");
    assert!(refused.code == 1 && refused.stderr.starts_with("error[invalid]: "), "{}", refused.stderr);
    let mock = Mock::new([Response::json(401, json!({"error": {"message": "bad key key-for-the-mock"}}))]);
    let failed = ask(&mock, &["Who?"], "");
    assert_eq!(
        (failed.code, failed.stderr.as_str()),
        (3, "error[authentication]: compatible answered 401: bad key [hidden]\n")
    );
    assert_eq!([ask(&mock, &[], " ").code, ask(&mock, &["--timeout", "NaN", "Who?"], "").code], [2, 2]);
    for model in ["m", "nobody:m", "compatible:m"] {
        assert_eq!(run(&["ask", "--schema", &file(SCHEMA), "--model", model, "Who?"], "").code, 2);
    }
    assert_eq!(mock.received().len(), 1);
}

#[test]
fn lines_give_one_result_each_in_order_and_a_closing_count() {
    let mock = Mock::answering(|request, _| match () {
        _ if request.text.contains("fail") => Response::json(413, json!({"error": "too long"})),
        _ if request.text.contains("again") && !request.text.contains("assistant") => Response::chat("Pardon?"),
        _ => Response::chat("{name: 'Bo', age: 7}"),
    });
    let lines =
        "\"one\"\r\n\n{\"id\": \"b\", \"text\": \"fail\"}\n{oops\n{\"id\": 4, \"text\": \"again\"}\n{\"id\": 5}";
    for output in [ask(&mock, &["--lines", &file(lines)], ""), ask(&mock, &["--lines"], lines)] {
        let brief = |line: &str| {
            let line: Value = serde_json::from_str(line).unwrap();
            format!("{} {} {} {}", line["line"], line["id"], line["value"]["age"], line["error"]["kind"])
                .replace('"', "")
        };
        let wanted =
            ["1 null 7 null", "3 b null context_too_long", "4 null null input", "5 4 7 null", "6 5 null input"];
        assert_eq!(output.stdout.lines().map(brief).collect::<Vec<_>>(), wanted);
        let count = "values: 2, failed: 3, repaired: 2, requests: 4, re-asks: 1, tokens: 30 in, 15 out\n";
        assert_eq!((output.code, output.stderr.as_str()), (3, count));
    }
    assert_eq!([ask(&mock, &["--lines"], "\"one\"").code, ask(&mock, &["--lines"], "").code], [0, 0]);
}

#[test]
fn a_stream_shows_its_changes_on_standard_error() {
    let delta = |text: &str, reason: Value| json!({"choices": [{"delta": {"content": text}, "finish_reason": reason}]});
    let mock =
        Mock::new([Response::events([delta("{\"name\": \"B", Value::Null), delta("o\", \"age\": 7}", "stop".into())])]);
    let output = ask(&mock, &["--stream", "Who?"], "");
    let changes = [
        json!({"op": "set", "path": [], "value": {"name": "B"}}),
        json!({"op": "append", "path": ["name"], "text": "o"}),
        json!({"op": "set", "path": ["age"], "value": 7}),
    ];
    assert_eq!(output.stderr.lines().map(|line| line.parse().unwrap()).collect::<Vec<Value>>(), changes);
    assert_eq!((output.code, output.stdout.as_str()), (0, BO));
}

#[test]
fn experience_is_recorded_and_shown_and_a_bad_store_is_a_warning() {
    let (mock, store) = (Mock::new([Response::chat("{name: 'Bo', age: 7}")]), file("") + ".db");
    let _ = std::fs::remove_file(&store);
    let ask_in = |scope: &str, text: &str| ask(&mock, &["--experience", &store, "--scope", scope, text], "").stderr;
    assert_eq!([ask_in("a", "Bo is 7"), ask_in("a", "Al is 9")], ["", ""]);
    assert_eq!(run(&["experience", "score", "--store", &store, "1", "1"], "").code, 0);
    assert_eq!([ask_in("b", "Cy is 8"), ask_in("a", "Cy is 8")], ["", ""]);
    let shown: Vec<_> = mock.received().iter().map(|sent| sent.body["messages"][1].clone()).collect();
    assert_eq!(shown, [json!(null), json!(null), json!(null), json!({"role": "assistant", "content": BO.trim()})]);
    let foreign = file("my notes");
    let output = ask(&mock, &["--experience", &foreign, "Who?"], "");
    assert!(
        output.code == 0 && output.stdout == BO && output.stderr.contains("no experience store"),
        "{}",
        output.stderr
    );
    assert_eq!(std::fs::read_to_string(foreign).unwrap(), "my notes");
}

#[test]
fn options_and_headers_are_sent_and_a_mask_counts_only_in_the_system_text() {
    let (mock, text) =
        (Mock::new([Response::chat("{name: 'Bo', age: 7}")]), "My template has <name>, <experience> and <skills>");
    let store = file("");
    let flags = ["--option", "top_k=3", "--header", "x-team: a=b", "--reasoning-effort", "low", "--experience", &store];
    for _ in 0..2 {
        assert_eq!(ask(&mock, &[&flags[..], &["--system", "Past: <experience>", text]].concat(), "").code, 0);
        assert_eq!(run(&["experience", "score", "--store", &store, "1", "1"], "").code, 0);
    }
    let sent = &mock.received()[1];
    assert_eq!(
        (&sent.body["top_k"], &sent.body["reasoning_effort"], sent.headers["x-team"].as_str()),
        (&json!(3), &json!("low"), "a=b")
    );
    let content = |at: usize| sent.body["messages"][at]["content"].as_str().unwrap();
    assert!(content(0).starts_with("Past: 1. Request: ") && content(1).ends_with(text), "{}", sent.text);
    assert_eq!([["--option", "a=b"], ["--header", "secret"]].map(|flag| ask(&mock, &flag, "Who?").code), [2, 2]);
}

#[test]
fn no_escape_code_of_a_provider_reaches_the_terminal() {
    let refusal = json!({"choices": [{"message": {"refusal": "\u{1b}[2J\u{9b}2J"}, "finish_reason": "stop"}]});
    for response in [Response::json(200, refusal), Response::chat("{\"name\": \"\u{1b}[2J\u{9b}2J\", \"age\": 7}")] {
        let output = ask(&Mock::new([response]), &["--explain", "--stream", "Who?"], "");
        let shown = output.stdout + &output.stderr;
        assert!(shown.contains("2J") && !shown.contains(['\u{1b}', '\u{9b}']), "{shown:?}");
    }
}

#[test]
fn a_bad_request_for_quoted_fields_is_not_sent_twice() {
    let mock = Mock::new([Response::json(400, r#"{"error": {"message": "bad thing"}}"#)]);
    let schema = file(r#"{"properties": {"a": {"type": "string", "x-quoted": true}}}"#);
    let model = ["--model", "compatible:m", "--base-url", mock.url()];
    let output = run(&[&["ask", "--schema", &schema, "--max-requests", "1", "a"], &model[..]].concat(), "");
    assert_eq!((output.code, mock.received().len()), (3, 1));
}

#[test]
fn a_refused_temperature_is_left_out_whatever_the_fields_are_called() {
    let schema = file(r#"{"properties": {"temperature": {"type": "number", "x-quoted": true}}}"#);
    for (message, flags) in [
        ("`temperature` is deprecated for this model.", &["--temperature", "0"][..]),
        ("Unsupported parameter: 'temperature' is not supported with this model.", &["--temperature", "0"]),
        ("temperature must be greater than 0", &[]),
    ] {
        let mock = Mock::answering(move |request, _| match request.body.get("temperature") {
            Some(_) => Response::json(400, json!({"error": {"message": message}})),
            None => Response::chat(r#"{"temperature": 21}"#),
        });
        let start = ["ask", "--schema", &schema, "--model", "compatible:m", "--base-url", mock.url(), "It is 21"];
        let output = run(&[&start[..], flags].concat(), "");
        assert_eq!(output.stdout, "{\"temperature\":21}\n", "{}", output.stderr);
    }
}
