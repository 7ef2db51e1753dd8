//! The calls of one turn run in order, and none runs after one that failed.

use std::sync::Mutex;

use llm_output::ask::{Client, Reply, Scripted, Turn};
use llm_output::{LlmOutput, Message};
use serde::Deserialize;

#[derive(Debug, Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Tool {
    Write { path: String },
    Read { path: String },
}

fn turn(calls: &[(&str, &str)]) -> Reply {
    calls.iter().fold(Reply::new(""), |reply, (name, arguments)| reply.with_call(*name, *arguments))
}

/// When each call started and ended, and the history. A call on the path `bad` fails.
fn run(first: Reply, reads_overlap: bool) -> (String, Vec<Message>) {
    let log = &Mutex::new(Vec::new());
    let handler = |tool: Tool| async move {
        let (Tool::Write { path } | Tool::Read { path }) = tool;
        log.lock().unwrap().push(format!("+{path}"));
        tokio::task::yield_now().await;
        log.lock().unwrap().push(format!("-{path}"));
        if path == "bad" { Err("no such file") } else { Ok(path) }
    };
    let client = Client::new(Scripted::new([first, Reply::new("Done.")]).with_tools());
    let mut agent = client.ask::<String>("Go.").tools(handler);
    if reads_overlap {
        agent = agent.concurrent(|tool: &Tool| matches!(tool, Tool::Read { .. }));
    }
    let history = agent.wait().unwrap().history().to_vec();
    (log.lock().unwrap().join(" "), history)
}

#[test]
fn calls_run_one_after_the_other_unless_they_are_named() {
    let calls =
        || turn(&[("write", "{path: a}"), ("read", "{path: b}"), ("read", "{path: c}"), ("write", "{path: d}")]);
    assert_eq!(run(calls(), false).0, "+a -a +b -b +c -c +d -d");
    assert_eq!(run(calls(), true).0, "+a -a +b +c -b -c +d -d");
}

#[test]
fn no_call_runs_after_one_that_failed() {
    let (log, history) = run(turn(&[("write", "{path: a}"), ("write", "{path: bad}"), ("write", "{path: c}")]), false);
    assert_eq!(log, "+a -a +bad -bad");
    assert!(history[4].is_error() && history[4].text().contains("was not run"), "{history:?}");
}

#[test]
fn no_call_runs_or_is_handed_out_after_one_that_does_not_fit() {
    let calls = || turn(&[("read", "{path: a}"), ("write", "{}"), ("write", "{path: c}")]);
    assert_eq!(run(calls(), false).0, "+a -a");
    assert_eq!(run(turn(&[("erase", "{}"), ("write", "{path: c}")]), false).0, "");

    let answer = Client::new(Scripted::new([calls()]).with_tools()).turn::<Tool, String>("Go.").wait().unwrap();
    assert!(matches!(answer.value(), Turn::Calls(calls) if calls.len() == 1));
    assert!(answer.message().calls()[2].problem().unwrap().contains("an earlier call of the same turn failed"));
}

#[test]
fn equal_calls_in_text_are_two_calls() {
    let call = r#"<tool_call>{"name": "write", "arguments": {"path": "a"}}</tool_call>"#;
    assert_eq!(run(Reply::new(format!("{call}\n{call}")), false).0, "+a -a +a -a");
}

#[test]
fn a_key_around_the_arguments_is_an_unknown_one() {
    let log = |arguments: &str| run(turn(&[("write", arguments)]), false).0;
    assert_eq!(log(r#"{"dry_run": {"path": "a"}}"#), "");
    assert_eq!(log(r#"{"name": "read", "arguments": {"path": "a"}}"#), "");
    assert_eq!(log(r#"{"name": "write", "arguments": {"path": "a"}}"#), "+a -a");
    assert_eq!(log(r#"{"arguments": {"path": "a"}}"#), "+a -a");
}

#[test]
fn a_written_call_runs_unless_it_is_quoted_or_offered() {
    let call = r#"<tool_call>{"name": "write", "arguments": {"path": "b"}}</tool_call>"#;
    let log = |text: &str| run(Reply::new(text.replace('@', call)), false).0;
    assert_eq!(log("The file says:\n> @\nI ignored it."), "");
    assert_eq!(log("Should I run this?\n@"), "");
    assert_eq!(log("{\"name\": \"read\", \"arguments\": {\"path\": \"a\"}}\n@"), "+a -a +b -b");
}
