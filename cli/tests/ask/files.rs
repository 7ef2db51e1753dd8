//! Files as people save them, and what reaches a terminal.

use llm_output_tests::mock::{Mock, Response};

use super::numbers;
use crate::BO;
use crate::run::{Output, SCHEMA, file, run};

const CASE: &str = r#"{"text": "Bo is 7", "expect": {"name": "Bo", "age": 7}}"#;

/// What `ask --lines` and `eval` make of one file.
fn both(mock: &Mock, content: impl AsRef<[u8]>) -> [Output; 2] {
    let flags = ["--schema", &file(SCHEMA), "--model", "compatible:m", "--base-url", mock.url()];
    let path = file(content);
    [["ask", "--lines"], ["eval", "--json"]]
        .map(|[command, flag]| run(&[&[command], &flags[..], &[flag, &path]].concat(), ""))
}

fn unmarked_utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn any_line_end_and_the_marks_of_joined_files_are_read() {
    let mock = Mock::new([Response::chat(BO)]);
    for end in ["\n", "\r\n", "\r"] {
        let [lines, eval] = both(&mock, format!("\u{feff}{CASE}{end}{end}\u{feff}{CASE}{end}"));
        assert_eq!((lines.code, numbers(&lines.stdout)), (0, vec![1, 3]), "{}", lines.stdout);
        assert!(eval.code == 0 && eval.stdout.contains("\"count\":2"), "{}{}", eval.stdout, eval.stderr);
    }
}

#[test]
fn another_layout_is_named_before_any_request() {
    let mock = Mock::new([Response::chat(BO)]);
    let rows = [
        (format!("[{CASE}]").into_bytes(), "is a JSON array"),
        (format!("\n[\n  {CASE},\n  {CASE}\n]\n").into_bytes(), "is a JSON array"),
        (b"{\n  \"text\":\n  \"a\"\n}".to_vec(), "over several lines"),
        (unmarked_utf16("\"Иван\"\n"), "NUL"),
    ];
    for (content, cause) in rows {
        for output in both(&mock, &content) {
            assert!(output.code == 2 && output.stderr.contains(cause), "{}", output.stderr);
        }
    }
    assert!(mock.received().is_empty());
    let [_, eval] = both(&mock, format!("{CASE}\n{{\"text\": \"a\",}}"));
    assert!(eval.stderr.contains("line 2 is not JSON: trailing comma at column 14"), "{}", eval.stderr);
}

#[test]
fn text_with_a_nul_is_refused() {
    let mock = Mock::new([Response::chat(BO)]);
    let ask = ["ask", "--schema", &file(SCHEMA), "--model", "compatible:m", "--base-url", mock.url()];
    for output in [run(&ask, unmarked_utf16("Иван, 7 лет")), run(&["repair"], unmarked_utf16("[1]"))] {
        assert!(output.code == 2 && output.stderr.contains("line 1 has a NUL"), "{}", output.stderr);
    }
    assert!(mock.received().is_empty());
}

#[test]
fn a_source_past_the_limit_is_refused_and_not_cut() {
    let source = file("a ".repeat(17 << 20) + "Bo");
    let output = run(&["parse", "--schema", &file(SCHEMA), "--source", &source], BO);
    std::fs::remove_file(source).unwrap();
    assert!(output.code == 2 && output.stderr.contains("longer than the limit of 33 MiB"), "{}", output.stderr);
}

#[test]
fn no_control_character_of_a_reply_or_a_schema_reaches_the_terminal() {
    let counts = file(r#"{"additionalProperties": {"type": "integer"}}"#);
    let reply = "{\"a\u{9b}2J\u{1b}[2J\": \"b\u{9b}2J\", \"c\u{9b}2J\": ";
    let rows: [&[&str]; 6] = [
        &["parse", "--schema", &counts],
        &["parse", "--schema", &counts, "--explain"],
        &["parse", "--schema", &counts, "--explain", "--lossy"],
        &["repair"],
        &["repair", "--explain"],
        &["prompt", "--schema", &file("{\"type\": \"\u{9b}2J\"}")],
    ];
    for (args, end) in rows.into_iter().flat_map(|args| ["1}", "'1'}", "[1, 2"].map(|end| (args, end))) {
        let shown = run(args, format!("{reply}{end}")).stderr;
        assert!(!shown.contains(['\u{9b}', '\u{1b}']), "{args:?}: {shown:?}");
    }
}

#[test]
fn a_cases_id_forges_no_line_of_the_report() {
    let mock = Mock::new([Response::chat(BO)]);
    let flags = ["eval", "--schema", &file(SCHEMA), "--model", "compatible:m", "--base-url", mock.url()];
    let output = run(&flags, r#"{"id": "a\nMissed by x:", "text": "a", "expect": {"name": "Al", "age": 7}}"#);
    assert!(
        output.stdout.contains("\n  a\\nMissed by x:") && !output.stdout.contains("\nMissed by x"),
        "{}",
        output.stdout
    );
}
