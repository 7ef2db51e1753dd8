//! `parse`, `repair` and `prompt`, as a user runs them.

mod run;

use run::{SCHEMA, file, run};

#[test]
fn parse_prints_the_value_and_nothing_else() {
    let out = run(&["parse", "--schema", &file(SCHEMA)], "Sure: {Name: 'Bo', age: \"7\"}");
    assert_eq!((out.code, out.stdout.as_str(), out.stderr.as_str()), (0, "{\"name\":\"Bo\",\"age\":7}\n", ""));
}

#[test]
fn a_refusal_exits_with_one_and_names_its_kind() {
    let out = run(&["parse", "--schema", &file(SCHEMA)], r#"{"name": "Bo", "age": 7"#);
    assert_eq!((out.code, out.stdout.as_str()), (1, ""));
    assert!(out.stderr.starts_with("error[truncated]: "), "{}", out.stderr);
    let out = run(&["parse", "--lossy", "--schema", &file(SCHEMA)], r#"{"name": "Bo", "age": 7"#);
    assert_eq!((out.code, out.stdout.as_str()), (0, "{\"name\":\"Bo\",\"age\":7}\n"));
    assert!(out.stderr.starts_with("warning: "), "{}", out.stderr);
}

#[test]
fn a_wrong_call_file_or_schema_exits_with_two() {
    assert_eq!(run(&["parse"], "").code, 2);
    let out = run(&["repair", "no-such-file"], "");
    assert!(out.code == 2 && out.stderr.contains("no-such-file"), "{}", out.stderr);
    let out = run(&["prompt", "--schema", &file(r#"{"contains": "string"}"#)], "");
    assert!(out.code == 2 && out.stderr.contains("`contains`"), "{}", out.stderr);
    let out = run(&["repair"], b"[1,\n\"caf\xe9\"]");
    assert!(out.code == 2 && out.stderr.contains("line 2"), "{}", out.stderr);
}

#[test]
fn every_encoding_reads_alike() {
    let text = "name: Zoë\r\nage: 7\r\n";
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
    let marked = format!("\u{feff}{text}");
    let forms = [marked.clone().into(), utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes)];
    for bytes in forms {
        assert_eq!(
            run(&["parse", "--schema", &file(SCHEMA), &file(&bytes)], "").stdout,
            "{\"name\":\"Zoë\",\"age\":7}\n"
        );
        assert_eq!(run(&["parse", "--schema", &file(SCHEMA)], &bytes).stdout, "{\"name\":\"Zoë\",\"age\":7}\n");
    }
}

#[test]
fn repair_keeps_valid_json_and_obeys_the_tag() {
    assert_eq!(run(&["repair"], " [1.0,\t2e3 ] ").stdout, " [1.0,\t2e3 ] ");
    assert_eq!(run(&["repair", "--tag", "A"], "Not [1, 2] but <a>[3 4]</a>").stdout, "[3, 4]\n");
}

#[test]
fn repair_closes_a_cut_off_reply_only_if_that_is_allowed() {
    let out = run(&["repair"], r#"{"total": 12"#);
    assert_eq!((out.code, out.stdout.as_str()), (1, ""));
    assert!(out.stderr.starts_with("error[truncated]: "), "{}", out.stderr);
    let out = run(&["repair", "--lossy"], r#"{"total": 12"#);
    assert_eq!((out.code, out.stdout.as_str()), (0, "{\"total\": 12}\n"));
    assert!(out.stderr.starts_with("warning: "), "{}", out.stderr);
}

#[test]
fn explain_points_at_the_replys_own_lines() {
    let out = run(&["parse", "--explain", "--schema", &file(SCHEMA)], "{\n  \"name\": \"Bo\",\n  \"age\": \"7\"\n}");
    assert!(
        out.stderr.contains("coercion[number_from_text]") && out.stderr.contains("3 |   \"age\": \"7\""),
        "{}",
        out.stderr
    );
    let out = run(&["parse", "--explain", "--schema", &file(SCHEMA)], "{\n  \"name\": \"Bo\",\n  \"age\": -1\n}");
    assert!(out.stderr.contains("standard input:3:10") && out.stderr.contains("^^ age"), "{}", out.stderr);
}

#[test]
fn prompt_keeps_the_order_of_fields() {
    let out = run(&["prompt", "--schema", &file(SCHEMA)], "");
    assert!(out.stdout.ends_with("{\n  \"name\": string,\n  \"age\": integer // at least 0\n}\n"), "{}", out.stdout);
}

#[test]
fn a_shell_gets_its_completions() {
    assert!(run(&["completions", "bash"], "").stdout.contains("--min-confidence"));
}
