//! A call's arguments lose no key.

use llm_output::{Lenient, LlmOutput, Parser};
use llm_output_tests::table::{check, reads};
use serde::Deserialize;
use serde_json::json;

use super::AllDefault;

#[derive(Debug, Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
#[allow(dead_code, reason = "only whether it is read matters")]
enum Tool {
    Delete { path: String, options: Option<AllDefault> },
    Stop,
}

#[test]
fn an_unknown_argument_is_invalid() {
    reads::<Tool>(&[
        (r#"delete(path="a")"#, r#"{"delete": {"path": "a"}}"#),
        (r#"delete(path="a", dry_run=True)"#, "!invalid"),
        (r#"delete({"path": "a", "dry_run": true})"#, "!invalid"),
        (r#"delete(path="a", options={"count": 1, "dry_run": True})"#, "!invalid"),
        (r#"delete(file={"path": "a"}, dry_run=True)"#, "!invalid"),
        (r#"{"name": "delete", "arguments": "{\"path\": \"a\", \"dry_run\": true}"}"#, "!invalid"),
        (r#"<tool_call>{"name": "delete", "arguments": {"path": "a"}, "dry_run": true}</tool_call>"#, "!invalid"),
        ("<function=delete><parameter=path>a</parameter><parameter=dry_run>1</parameter></function>", "!invalid"),
        (r#"{"name": "stop", "arguments": "{}"}"#, r#""stop""#),
        (r#"{"name": "stop", "arguments": {"after": 5}}"#, "!invalid"),
    ]);
    let arguments = json!({"count": 1, "dry_run": true});
    assert!(serde_json::from_value::<Lenient<AllDefault>>(arguments.clone()).is_err());
    assert!(Parser::new().parse_value::<AllDefault>(&arguments).is_err());
    assert!(AllDefault::from_llm_text(&arguments.to_string()).is_ok());
}

#[test]
fn further_arguments_are_passed_on_where_the_schema_allows_them() {
    let (call, both) = ("f(a=1, b=2)", r#"{"a": 1, "b": 2}"#);
    for (schema, meaning) in [
        (json!({"properties": {"a": {}}, "additionalProperties": true}), both),
        (json!({"properties": {"a": {}}, "additionalProperties": {"type": "integer"}}), both),
        (json!({"anyOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]}), both),
        (json!({"type": "object"}), both),
        (json!({"type": "object", "properties": {}}), "!invalid"),
        (json!({"properties": {"a": {}}}), "!invalid"),
    ] {
        check(&Parser::new(), Some(&schema.to_string().parse().unwrap()), &[(call, meaning)]);
    }
}

#[test]
fn equal_calls_are_two_calls() {
    let call = r#"<tool_call>{"name": "f", "arguments": {"count": 1}}</tool_call>"#;
    let twice = r#"[{"count": 1}, {"count": 1}]"#;
    reads::<Vec<AllDefault>>(&[
        ("f(count=1); f(count=1)", twice),
        ("[f(count=1)]\n[f(count=1)]", twice),
        (&format!("{call}{call}"), twice),
        (&format!("{call}\nAnd once more:\n{call}"), twice),
    ]);
}
