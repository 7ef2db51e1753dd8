//! Agents that run for long: a stream of the whole loop, a shortened history, and results that are more than text.

use llm_output::ask::{AgentEvent, Client, Reply, Scripted, ToolOutput};
use llm_output::{Message, Role};
use serde_json::json;

use crate::tools::{Files, calling};

async fn run(tool: Files) -> Result<String, &'static str> {
    if let Files::ReadFile { path } = tool { Ok(format!("text of {path}")) } else { Err("not allowed") }
}

fn reading(path: &str) -> Reply {
    calling(&[("read_file", &json!({"path": path}).to_string())])
}

#[test]
fn the_whole_loop_streams() {
    let first = Reply::new("Looking.")
        .with_call("read_file", "{path: a}")
        .with_call("list_files", "")
        .with_call("read_file", "{path: b}");
    let client = Client::new(Scripted::new([first, Reply::new("Done.")]).with_tools());
    let (mut stream, mut told) = (client.ask::<String>("Go.").tools(run).stream(), String::new());
    while let Some(event) = stream.wait_next() {
        told += &match event.unwrap() {
            AgentEvent::Attempt { .. } => "|".to_owned(),
            AgentEvent::Text(text) => text,
            AgentEvent::Call(call) => format!("<{}>", call.name()),
            AgentEvent::Result(result) => format!("({:.11})", result.text()),
            AgentEvent::Done(answer) => format!("={} in {}", answer.value(), answer.history().len()),
            event => panic!("{event:?}"),
        };
    }
    assert_eq!(
        told,
        "|Looking.<read_file><list_files><read_file>(text of a)(not allowed)(The call wa)|Done.=Done. in 6"
    );
}

#[test]
fn what_is_sent_is_shortened_and_the_history_stays_whole() {
    let script = Scripted::new([reading("a"), reading("b"), reading("c"), Reply::new("Done.")]).with_tools();
    let first_and_last = |history: &[Message]| history[..1].iter().chain(history[1..].last()).cloned().collect();
    let answer =
        Client::new(script.clone()).ask::<String>("Go.").tools(run).before_turn(first_and_last).wait().unwrap();
    let last = script.requests().pop().unwrap();
    let sent: Vec<_> = last.messages().iter().map(|message| (message.role(), message.text())).collect();
    assert_eq!(sent, [(Role::User, "Go."), (Role::Assistant, ""), (Role::Tool, "text of c")]);
    assert_eq!(answer.history().len(), 8);
}

/// The fixture is as format 2 wrote it, and is never changed.
#[test]
fn a_result_may_be_json_with_an_image_and_is_saved() {
    let run =
        |_: Files| async { ToolOutput::json(&json!({"lines": 2})).map(|json| json.with_image("image/png", *b"PNG")) };
    let client = Client::new(Scripted::new([reading("a"), Reply::new("Done.")]).with_tools());
    let answer = client.ask::<String>("Go.").rich_tools(run).wait().unwrap();
    let result = &answer.history()[2];
    assert_eq!(
        (result.text(), result.is_json(), result.attachments()[0].bytes()),
        (r#"{"lines":2}"#, true, &b"PNG"[..])
    );
    let saved: Vec<Message> = serde_json::from_str(include_str!("../../fixtures/history-2.json")).unwrap();
    assert_eq!(saved, answer.history());
}
