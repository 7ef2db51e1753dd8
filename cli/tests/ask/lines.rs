//! `ask --lines` on long, slow and broken runs.

#[path = "files.rs"]
mod files;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use llm_output_tests::mock::{Mock, Response};
use serde_json::{Value, json};

use super::run::{SCHEMA, file, run};
use super::{BO, ask};

fn lines(count: usize) -> String {
    (1..=count).map(|number| format!("\"<{number}>\"\n")).collect()
}

fn numbers(output: &str) -> Vec<u64> {
    output.lines().map(|line| line.parse::<Value>().unwrap()["line"].as_u64().unwrap()).collect()
}

fn start(mock: &Mock, args: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_llm-output"));
    command.args(["ask", "--schema", &file(SCHEMA), "--model", "compatible:m", "--base-url", mock.url()]).args(args);
    command.env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

fn stalling_on_line_3() -> Mock {
    Mock::answering(
        |request, _| if request.text.contains("<3>") { Response::json(200, "{").silent() } else { Response::chat(BO) },
    )
}

#[test]
fn a_failure_that_lasts_stops_the_run_and_says_why() {
    for (status, code, kind) in
        [(401, "", "authentication"), (429, "insufficient_quota", "quota"), (404, "", "bad_request")]
    {
        let mock = Mock::new([Response::json(status, json!({"error": {"code": code, "message": "the reason"}}))]);
        let output = ask(&mock, &["--lines", &file(lines(3000))], "");
        assert!(output.code == 3 && mock.received().len() <= 4 && output.stdout.lines().count() <= 4);
        assert!(
            output.stderr.starts_with(&format!("error[{kind}]: compatible answered {status}: the reason")),
            "{}",
            output.stderr
        );
    }
}

#[test]
fn input_is_read_as_it_comes_and_results_can_pass_a_slow_line() {
    let mut child = start(&stalling_on_line_3(), &["--lines", "--unordered"]);
    child.stdin.as_mut().unwrap().write_all(lines(9).as_bytes()).unwrap();
    let results: Vec<String> =
        BufReader::new(child.stdout.take().unwrap()).lines().take(8).map(Result::unwrap).collect();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(numbers(&results.join("\n")).iter().sum::<u64>(), 45 - 3);
}

#[test]
fn a_second_run_asks_only_for_what_a_killed_one_left() {
    let (input, output) = (file(lines(20)), file(""));
    let flags = ["--lines", &input, "--output", &output];
    let mut child = start(&stalling_on_line_3(), &flags);
    while std::fs::read_to_string(&output).unwrap().matches('\n').count() < 19 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    let mock = Mock::new([Response::json(400, "{}"), Response::chat(BO)]);
    assert!(ask(&mock, &flags, "").stderr.contains("another run is writing"));
    child.kill().and_then(|()| child.wait()).unwrap();

    // The kill came in the middle of the last result. Then one line fails once.
    let whole = std::fs::read_to_string(&output).unwrap();
    std::fs::write(&output, &whole[..whole.len() - 70]).unwrap();
    assert_eq!([0, 1, 2].map(|_| (ask(&mock, &flags, "").code, mock.received().len())), [(3, 2), (0, 3), (0, 3)]);
    let saved = std::fs::read_to_string(&output).unwrap();
    let mut with_value =
        numbers(&saved.lines().filter(|line| line.contains("\"value\"")).collect::<Vec<_>>().join("\n"));
    with_value.sort_unstable();
    assert_eq!(with_value, (1..=20).collect::<Vec<_>>());
}

const SAVED: &str = include_str!("../../../tests/fixtures/results-1.jsonl");
const SAVED_INPUT: &str = "\"one\"\n{\"id\": \"b\", \"text\": \"two\"}\n\"three\"\n";

#[test]
fn a_file_of_format_1_is_taken_up_wherever_it_was_cut() {
    let last = SAVED.trim_end().rfind('\n').unwrap() + 1;
    for end in [last, last + 3, last + 9, last + 25, SAVED.len() - 2, SAVED.len() - 1, SAVED.len()] {
        let (mock, output) = (Mock::new([Response::chat(BO)]), file(&SAVED[..end]));
        let done = ask(&mock, &["--lines", "--output", &output], &SAVED_INPUT.replace('\n', "\r\n"));
        assert_eq!(
            (done.code, mock.received().len()),
            (0, if end < SAVED.len() - 1 { 2 } else { 1 }),
            "{}",
            done.stderr
        );
        assert_eq!(numbers(&std::fs::read_to_string(output).unwrap()).len(), 4);
    }
}

#[test]
fn a_file_from_other_input_or_another_schema_is_left_as_it_is() {
    let (mock, cut) = (Mock::new([Response::chat(BO)]), format!("{SAVED}{{\"line\":2,\"va"));
    let rows = [
        (cut.as_str(), SAVED_INPUT.replace("three", "four"), "other input, with another line 3"),
        (SAVED, "\"one\"".to_owned(), "other input"),
        (&SAVED.replace("\"schema\":\"", "\"schema\":\"0"), SAVED_INPUT.to_owned(), "another schema"),
        (&SAVED.replace("\"format\":1", "\"format\":3"), SAVED_INPUT.to_owned(), "format 3"),
        ("my notes", SAVED_INPUT.to_owned(), "no result"),
    ];
    for (content, input, words) in rows {
        let output = file(content);
        let done = ask(&mock, &["--lines", "--output", &output], &input);
        assert!(done.code == 2 && done.stderr.contains(words), "{}", done.stderr);
        assert_eq!((std::fs::read_to_string(output).unwrap().as_str(), mock.received().len()), (content, 0));
    }
}

#[test]
fn a_line_that_is_too_long_or_no_text_fails_alone() {
    let (mock, schema) = (Mock::new([Response::chat(BO)]), file(SCHEMA));
    let args = ["ask", "--schema", &schema, "--model", "compatible:m", "--base-url", mock.url(), "--lines"];
    let output = run(&args, [b"\"caf\xe9\"\n", "x".repeat(17 << 20).as_bytes(), b"\n\"fine\""].concat());
    let results: Vec<&str> = output.stdout.lines().collect();
    assert!(
        results[0].contains("neither UTF-8")
            && results[1].contains("longer than 16 MiB")
            && results[2].contains("\"value\"")
    );
    let utf16: Vec<u8> = "\u{feff}\"one\"\r\n\"Ċ\"".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!((numbers(&run(&args, utf16).stdout), mock.received().len()), (vec![1, 2], 3));
}

#[test]
fn a_file_of_format_2_is_taken_up() {
    let (mock, output) =
        (Mock::new([Response::chat(BO)]), file(include_str!("../../../tests/fixtures/results-2.jsonl")));
    let done =
        ask(&mock, &["--lines", "--output", &output, "--system", "Be brief.", "--temperature", "0.5"], SAVED_INPUT);
    assert_eq!((done.code, mock.received().len()), (0, 1), "{}", done.stderr);
}

#[test]
fn values_of_another_model_or_prompt_are_not_mixed_in() {
    let (mock, output, schema) = (Mock::new([Response::chat(BO)]), file(""), file(SCHEMA));
    let with = |flags: &[&str], count: usize| {
        let start = ["ask", "--schema", &schema, "--base-url", mock.url(), "--lines", "--output", &output];
        let model = if flags.contains(&"--model") { &[][..] } else { &["--model", "compatible:m"] };
        run(&[&start, model, flags].concat(), lines(count))
    };
    assert_eq!(with(&[], 1).code, 0);
    let saved = std::fs::read_to_string(&output).unwrap();
    let others = [
        ["--model", "compatible:n"],
        ["--system", "a"],
        ["--scope", "a"],
        ["--or-else", "compatible:n"],
        ["--temperature", "0"],
        ["--votes", "3"],
    ];
    for flag in others {
        let done = with(&flag, 2);
        assert!(done.code == 2 && done.stderr.contains(&format!("another {}", flag[0])), "{}", done.stderr);
    }
    assert_eq!((std::fs::read_to_string(&output).unwrap(), mock.received().len()), (saved, 1));
    assert_eq!((with(&["--timeout", "99", "--max-requests", "9"], 2).code, mock.received().len()), (0, 2));
}

#[test]
fn a_result_is_taken_off_wherever_in_its_value_it_was_cut() {
    let mock = Mock::new([Response::chat(BO)]);
    let result = r#"{"line":2,"value":[-12.5e+3,null,"\u00e9é"]"#.as_bytes();
    for end in result.len() - 25..=result.len() {
        let output = file([SAVED.as_bytes(), &result[..end]].concat());
        let done = ask(&mock, &["--lines", "--output", &output], SAVED_INPUT);
        assert_eq!(done.code, 0, "{}", done.stderr);
        assert_eq!(numbers(&std::fs::read_to_string(output).unwrap()), [2, 1, 3, 2]);
    }
}

#[test]
fn a_pause_that_is_longer_than_the_timeout_fails_no_line() {
    let mock = Mock::new([Response::json(429, "{}").header("retry-after", "3"), Response::chat(BO)]);
    let output = ask(&mock, &["--lines", "--timeout", "2"], &lines(12));
    assert_eq!((output.code, output.stdout.matches("\"value\"").count()), (0, 12), "{}", output.stderr);
}

#[test]
fn a_server_that_is_down_or_a_refused_flag_stops_the_run_and_the_next_one_goes_on() {
    let output = file("");
    let mock = Mock::answering(|request, _| match request.body["top_k"].as_u64() {
        Some(1) => Response::json(400, json!({"error": "top_k is unknown"})),
        Some(_) => Response::json(503, json!({"error": "no healthy upstream"})),
        None if request.text.contains("<0") => Response::json(400, json!({"error": "a bad text"})),
        None => Response::chat(BO),
    });
    let input = "\"<0>\"\n".repeat(9) + &lines(200);
    let flags = ["--lines", "--max-requests", "1", "--concurrency", "1", "--output", &output];
    for (option, cause) in [("top_k=1", "top_k is unknown"), ("top_k=2", "no healthy upstream")] {
        let before = mock.received().len();
        let done = ask(&mock, &[&flags[..], &["--option", option]].concat(), &input);
        assert!(
            done.code == 3 && done.stderr.contains(cause) && done.stderr.contains("no more lines"),
            "{}",
            done.stderr
        );
        assert_eq!(mock.received().len() - before, 8);
    }
    // The nine lines that always fail do not keep the others from being asked for.
    assert!(ask(&mock, &flags, &input).stderr.contains("values: 200, failed: 9"));
    let few = ask(&mock, &["--lines", "--option", "top_k=1"], &lines(2));
    assert!(few.stderr.contains("top_k is unknown"), "{}", few.stderr);
}

#[test]
fn a_setting_that_was_left_out_is_told() {
    let mock = Mock::new([Response::json(400, json!({"error": "temperature is not supported"})), Response::chat(BO)]);
    let output = ask(&mock, &["--lines", "--temperature", "0"], &lines(1));
    assert!(output.code == 0 && output.stderr.contains("refuses a temperature"), "{}", output.stderr);
}

#[cfg(unix)]
#[test]
fn a_signal_loses_no_result_that_waits_behind_a_slow_line() {
    for (signal, code) in [("-INT", 130), ("-TERM", 143)] {
        let mock = Mock::answering(|request, _| match request.text.contains("<1>") || request.text.contains("<20>") {
            true => Response::json(200, "{").silent(),
            false => Response::chat(BO),
        });
        // With two at a time, the last line is sent only when all between have their results.
        let child = start(&mock, &["--lines", &file(lines(20)), "--concurrency", "2"]);
        while mock.received().len() < 20 {
            std::thread::sleep(Duration::from_millis(10));
        }
        assert!(Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap().success());
        let output = child.wait_with_output().unwrap();
        assert_eq!(numbers(&String::from_utf8(output.stdout).unwrap()), (2..20).collect::<Vec<_>>());
        assert_eq!(output.status.code(), Some(code));
    }
}

#[test]
fn a_second_model_stops_no_batch_with_its_key_and_shares_the_requests() {
    let first = Mock::answering(|request, _| Response::chat(if request.text.contains("<1>") { "Pardon?" } else { BO }));
    let second = Mock::new([Response::json(401, "{}")]);
    let flags = ["--lines", "--concurrency", "1", "--or-else", "compatible:n", "--or-else-url", second.url()];
    let output = ask(&first, &flags, &lines(30));
    assert!(output.stderr.contains("values: 29, failed: 1"), "{}", output.stderr);
    assert!(!second.received()[0].headers.contains_key("authorization"));
    let before = first.received().len() + second.received().len();
    ask(&first, &[&flags[..], &["--max-requests", "1"]].concat(), &lines(1));
    assert_eq!(first.received().len() + second.received().len(), before + 1);
}

#[test]
fn a_line_of_another_scope_is_not_asked_in_this_one() {
    let (mock, store) = (Mock::new([Response::chat(BO)]), file("") + ".db");
    let input = file(r#"{"scope": "acme", "text": "a"}"#.to_owned() + "\n" + r#"{"scope": "globex", "text": "b"}"#);
    let output = ask(&mock, &["--lines", &input, "--experience", &store, "--scope", "acme"], "");
    let results: Vec<Value> = output.stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!((&results[0]["error"], &results[1]["error"]["kind"]), (&Value::Null, &json!("input")));
    assert_eq!(mock.received().len(), 1);
}
