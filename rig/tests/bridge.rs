//! The bridge over rig's own Chat Completions client: on a scripted server, and on a real model.

#[path = "../../tests/src/mock.rs"]
#[allow(dead_code)]
mod mock;

use llm_output::ask::{AskErrorKind, AskEvent, Client, Strategy, Turn, TurnEvent};
use llm_output::{ErrorKind, LlmOutput, Message};
use llm_output_rig::Rig;
use mock::{Mock, Response};
use rig_core::providers::openai::wire::OpenAIConfig;
use serde_json::{Value, json};

#[derive(Debug, PartialEq, serde::Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Tool {
    /// Switches the light.
    SetLight { on: bool },
}

fn client(url: &str) -> Client {
    Client::new(Rig::new(OpenAIConfig::new("none").with_base_url(url).client().chat("granite")))
        .seed(1)
        .temperature(0.0)
}

fn body(holder: &str, message: Value, reason: Value) -> Value {
    let usage = json!({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15});
    json!({"id": "r1", "model": "m", "choices": [{"index": 0, holder: message, "finish_reason": reason}], "usage": usage})
}

fn text(text: &str, reason: &str) -> Response {
    Response::json(200, body("message", json!({"role": "assistant", "content": text}), reason.into()))
}

#[tokio::test]
async fn native_output_is_asked_for_repaired_and_counted() {
    let mock = Mock::new([text("{answer: ['1', 2]}", "stop"), text("{\"answer\": [1]}", "length")]);
    let answer =
        client(mock.url()).ask::<Vec<u8>>(Message::user("Count.").with_image("image/png", *b"png")).await.unwrap();
    assert_eq!((answer.json(), answer.tokens().total(), answer.attempts()[0].response_id()), ("[1,2]", 15, Some("r1")));
    assert!(
        mock.received()[0].body["response_format"]["type"] == "json_schema"
            && mock.received()[0].text.contains("base64,cG5n")
    );
    let cut = client(mock.url()).max_requests(1).ask::<Vec<u8>>("Count.").await.unwrap_err();
    assert_eq!(cut.reply_error().unwrap().kind(), ErrorKind::Truncated);
}

#[tokio::test]
async fn broken_arguments_are_repaired_and_a_cut_call_is_refused_under_its_id() {
    let call = |id: &str, arguments: &str| json!({"id": id, "type": "function", "function": {"name": "set_light", "arguments": arguments}});
    let calls = json!({"role": "assistant", "tool_calls": [call("a", "{on: 'yes'}"), call("b", "{\"on\": tr")]});
    let mock = Mock::new([Response::json(200, body("message", calls, "tool_calls".into())), text("Done.", "stop")]);
    let run = |tool: Tool| async move { Ok::<_, String>(format!("{tool:?}")) };
    assert_eq!(*client(mock.url()).ask::<String>("Light.").tools(run).await.unwrap(), "Done.");
    let sent = mock.received()[1].body["messages"].clone();
    assert_eq!([&sent[2]["tool_call_id"], &sent[3]["tool_call_id"]], ["a", "b"]);
    assert!(sent[2].to_string().contains("on: true") && sent[3].to_string().contains("was not run"), "{sent}");
}

#[tokio::test]
async fn a_reply_streams() {
    let events = [
        body("delta", json!({"content": "{\"answer\": [1, "}), Value::Null),
        body("delta", json!({"content": "2]}"}), "stop".into()),
    ];
    let mock = Mock::new([Response::events(events)]);
    let (mut stream, mut views) = (client(mock.url()).ask::<Vec<u8>>("Count.").stream(), Vec::new());
    while let Some(event) = stream.next().await {
        views.extend(stream.json().filter(|_| matches!(event.unwrap(), AskEvent::Text(_))));
    }
    assert_eq!(views, ["[1]", "[1,2]"]);
}

#[tokio::test]
async fn failures_have_their_kinds_and_a_refused_strategy_steps_down() {
    let failure = |status: u16, message: &str| Response::json(status, json!({"error": {"message": message}}));
    let mock = Mock::new([failure(400, "response_format is not supported"), failure(401, "no")]);
    let error = client(mock.url()).ask::<bool>("Well?").await.unwrap_err();
    assert_eq!((error.kind(), error.attempts()[1].strategy()), (AskErrorKind::Authentication, Strategy::ToolCall));
}

/// A call is forced and a grammar holds its arguments. The server lets the model talk first, so only a first turn,
/// at temperature 0, is expected to reach a call.
#[tokio::test]
#[ignore = "needs scripts/serve-tool-model"]
async fn a_real_model_calls_a_tool_and_takes_its_result() {
    let client = client(&std::env::var("TOOL_MODEL_URL").unwrap()).max_output_tokens(80).max_requests(1);
    assert_eq!(client.ask::<bool>("Is the sea wet?").await.unwrap().attempts()[0].strategy(), Strategy::Native);
    let (client, mut history) = (client.strategies([Strategy::ToolCall]), vec![Message::user("Switch the light on.")]);
    let mut stream = client.turn::<Tool, bool>(&history).stream();
    let first = loop {
        if let TurnEvent::Done(answer) = stream.next().await.unwrap().unwrap() {
            break answer;
        }
    };
    history.push(first.message().clone());
    if let Turn::Calls(calls) = first.value() {
        history.extend(calls.iter().map(|call| call.result("The light is on.")));
    }
    let outcome = client.max_output_tokens(8).turn::<Tool, bool>(&history).await;
    let second = &outcome.as_ref().map_or_else(|error| error.attempts(), |answer| answer.attempts())[0];
    assert!(!first.message().calls().is_empty() && second.tokens().input() > first.tokens().input(), "{second:?}");
}
