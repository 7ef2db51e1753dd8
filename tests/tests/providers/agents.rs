//! An agent on each protocol.

use llm_output::ask::{AskErrorKind, Client, Model, Request, ToolCall, Tools, Turn, TurnEvent};
use llm_output::{LlmOutput, Message, Role, Schema};
use llm_output_tests::mock::{Mock, Received, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::streams::{events, framed};
use crate::{BOLT, PROTOCOLS, anthropic, chat, client, gemini, ollama, provider, responses, text};

#[derive(Debug, Deserialize, LlmOutput)]
#[allow(dead_code)]
enum Tool {
    /// Orders a part.
    Part {
        name: String,
        qty: u8,
    },
    Stock,
}

async fn run(tool: Tool) -> Result<String, &'static str> {
    if let Tool::Stock = tool { Err("closed") } else { Ok("ordered".into()) }
}

/// Signed thinking, and then a good call, one that does not fit, and one with no arguments.
fn three_calls(name: &str) -> Response {
    let calls = [
        ("c.1", "Part", json!({"name": "bolt", "qty": 2})),
        ("c2", "Part", json!({"name": "nut"})),
        ("c3", "Stock", Value::Null),
    ];
    let each = |call: &dyn Fn(&str, &str, &Value) -> Value| {
        calls.iter().map(|(id, name, arguments)| call(id, name, arguments)).collect::<Vec<_>>()
    };
    let text = |arguments: &Value| if arguments.is_null() { String::new() } else { arguments.to_string() };
    let (mut body, list, all) = match name {
        "openai" => (
            responses(json!({"type": "reasoning", "id": "r2", "encrypted_content": "sig"})),
            "/output",
            each(
                &|id, name, arguments| json!({"type": "function_call", "id": "fc", "call_id": id, "name": name, "arguments": text(arguments)}),
            ),
        ),
        "anthropic" => (
            anthropic(json!({"type": "redacted_thinking", "data": "x"}), "tool_use"),
            "/content",
            each(
                &|id, name, arguments| json!({"type": "tool_use", "id": id.replace('.', ""), "name": name, "input": arguments}),
            ),
        ),
        "gemini" => (
            gemini(json!({"text": "On it."}), "STOP"),
            "/candidates/0/content/parts",
            each(
                &|_, name, arguments| json!({"functionCall": {"name": name, "args": arguments}, "thoughtSignature": "sig"}),
            ),
        ),
        "ollama" => (
            ollama(json!({"thinking": "sig", "tool_calls": []}), "stop"),
            "/message/tool_calls",
            each(&|_, name, arguments| json!({"function": {"name": name, "arguments": arguments}})),
        ),
        _ => (
            chat(json!({"tool_calls": []}), "tool_calls"),
            "/choices/0/message/tool_calls",
            each(
                &|id, name, arguments| json!({"id": id, "function": {"name": name, "arguments": text(arguments)}, "extra_content": {"google": {"thought_signature": "sig"}}}),
            ),
        ),
    };
    body.pointer_mut(list).unwrap().as_array_mut().unwrap().extend(all);
    Response::json(200, body)
}

fn conversation(request: &Received) -> &[Value] {
    ["messages", "input", "contents"].iter().find_map(|key| request.body[key].as_array()).unwrap()
}

fn history_from(name: &str) -> (Vec<Message>, Vec<Received>) {
    let mock = Mock::new([three_calls(name), text(name, "Done.")]);
    let answer = client(name, &mock)
        .ask::<String>([Message::system("Be brief."), Message::user("Bolts.")])
        .tools(run)
        .wait()
        .unwrap();
    (serde_json::from_str(&serde_json::to_string(answer.history()).unwrap()).unwrap(), mock.received())
}

#[test]
fn calls_results_and_signatures_on_the_wire() {
    let on_the_wire = |name: &str| {
        let (_, sent) = history_from(name);
        assert!(
            conversation(&sent[1]).starts_with(conversation(&sent[0])) && sent[1].text.contains("\"sig\""),
            "{name}"
        );
        assert_eq!(sent[0].body["tools"], sent[1].body["tools"]);
        format!("{name}: {}", sent[1].body)
    };
    insta::assert_snapshot!(PROTOCOLS.map(on_the_wire).join("\n\n"));
}

#[test]
fn a_saved_history_resumes_with_any_provider_and_signatures_go_only_to_their_own() {
    for from in PROTOCOLS {
        let (history, before) = history_from(from);
        for to in PROTOCOLS.into_iter().chain(["mistral"]) {
            let mock = Mock::new([text(to, "Yes.")]);
            client(to, &mock).turn::<Tool, String>([&history[..], &[Message::user("Sure?")]].concat()).wait().unwrap();
            let sent = &mock.received()[0];
            assert_eq!(sent.text.contains("\"sig\""), from == to, "{from} to {to}");
            assert!(from != to || conversation(sent).starts_with(conversation(&before[1])), "{from}");
            assert!(
                ["ordered", "an earlier call", "qty: expected", "Done."].iter().all(|words| sent.text.contains(words)),
                "{from} to {to}"
            );
            assert!(!["anthropic", "mistral"].contains(&to) || !sent.text.contains("c.1"));
            assert_eq!(sent.text.contains("skip_thought_signature_validator"), to == "gemini" && from != to);
        }
    }
}

#[tokio::test]
async fn no_adapter_sends_a_result_as_the_users_words() {
    for name in PROTOCOLS {
        let mock = Mock::new([text(name, "x")]);
        let error = provider(name, &mock).complete(Request::new(Message::new(Role::Tool, "x"))).await.unwrap_err();
        assert!(error.kind() == AskErrorKind::BadRequest && mock.received().is_empty(), "{name}");
    }
}

#[test]
fn a_call_is_given_out_before_its_stream_ends_and_is_kept_if_that_breaks() {
    for name in PROTOCOLS {
        let unfinished = framed(name, events(name, &[&BOLT[..9], &BOLT[9..]], true).0);
        let mock = Mock::new([unfinished.clone().silent(), unfinished.broken()]);
        let mut stream = client(name, &mock).turn::<Tool, String>("a").stream();
        assert!(std::iter::from_fn(|| stream.wait_next()).any(|event| matches!(event.unwrap(), TurnEvent::Call(_))));

        let mut stream = client(name, &mock).turn::<Tool, String>("a").stream();
        let Some(Ok(TurnEvent::Done(answer))) = std::iter::from_fn(|| stream.wait_next()).last() else {
            panic!("{name}")
        };
        assert!(
            matches!(answer.value(), Turn::Calls(calls) if calls.len() == 1) && mock.received().len() == 2,
            "{name}"
        );
    }
}

fn deltas(deltas: impl IntoIterator<Item = Value>) -> Response {
    let last = json!({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]});
    Response::events(deltas.into_iter().map(|delta| json!({"choices": [{"delta": delta}]})).chain([last]))
}

fn streamed_turn(client: &Client) -> Message {
    let mut stream = client.turn::<Tool, String>("a").stream();
    let Some(Ok(TurnEvent::Done(answer))) = std::iter::from_fn(|| stream.wait_next()).last() else { panic!() };
    answer.message().clone()
}

#[test]
fn alternating_calls_are_kept_apart_and_fragments_of_reasoning_are_merged_by_index() {
    let detail = |detail: Value| json!({"reasoning_details": [detail]});
    let piece = |index: u8, id: &str, arguments: &str| json!({"tool_calls": [{"index": index, "id": id, "function": {"name": "Part", "arguments": arguments}}]});
    let response = deltas([
        detail(json!({"type": "reasoning.text", "index": 0, "text": "Two ", "signature": ""})),
        detail(json!({"type": "reasoning.encrypted", "index": 1, "data": "x"})),
        detail(json!({"type": "reasoning.text", "index": 0, "text": "bolts.", "signature": null})),
        detail(json!({"type": "reasoning.text", "index": 0, "signature": "sig"})),
        piece(0, "a", &BOLT[..9]),
        piece(1, "b", BOLT),
        piece(0, "", &BOLT[9..]),
    ]);
    let mock = Mock::new([response, text("openrouter", "Done.")]);
    let turn = streamed_turn(&client("openrouter", &mock));
    assert_eq!(turn.calls(), ["a", "b"].map(|id| ToolCall::new(id, "Part", BOLT)));
    let history: Vec<Message> =
        [turn.clone()].into_iter().chain(turn.calls().iter().map(|call| Message::result(call, "ok"))).collect();
    client("openrouter", &mock).turn::<Tool, String>(history).wait().unwrap();
    let merged = json!([{"type": "reasoning.text", "index": 0, "text": "Two bolts.", "signature": "sig"}, {"type": "reasoning.encrypted", "index": 1, "data": "x"}]);
    assert_eq!(mock.received()[1].body["messages"][0]["reasoning_details"], merged);
}

#[test]
fn a_model_that_turns_tools_down_gets_them_in_the_prompt() {
    let refusal = Response::json(400, json!({"error": "m does not support tools"}));
    let mock = Mock::new([refusal, text("ollama", r#"{"name": "Stock", "arguments": {}}"#), text("ollama", "Closed.")]);
    assert_eq!(*client("ollama", &mock).ask::<String>("a").tools(run).wait().unwrap(), "Closed.");
    let last = &mock.received()[2];
    assert!(last.body.get("tools").is_none() && last.text.contains("Orders a part.") && last.text.contains("closed"));
}

#[test]
fn more_tools_than_the_strict_mode_takes_are_not_strict() {
    let schema: Schema =
        r#"{"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}"#.parse().unwrap();
    for (count, is_strict) in [(5, true), (30, false)] {
        let tools = (0..count)
            .fold(Tools::new(), |tools, number| tools.with(format!("t{number}"), "", &schema, |_, it: Value| it));
        let mock = Mock::new([text("anthropic", "Hi.")]);
        client("anthropic", &mock).turn_with::<_, String>(&tools, "a").wait().unwrap();
        assert_eq!(mock.received()[0].text.contains("\"strict\":true"), is_strict);
    }
}

#[test]
fn a_tool_that_a_dialect_cannot_express_is_offered_all_the_same() {
    let open: Schema = r#"{"type": "object"}"#.parse().unwrap();
    let tree: Schema = r##"{"type": "object", "properties": {"kids": {"type": "array", "items": {"$ref": "#"}}}, "required": ["kids"]}"##.parse().unwrap();
    let tools = Tools::new().with("open", "", &open, |_, it: Value| it).with("tree", "", &tree, |_, it: Value| it);
    for name in PROTOCOLS {
        let answer = client(name, &Mock::new([text(name, "Hi.")])).turn_with::<_, String>(&tools, "a").wait().unwrap();
        assert!(answer.attempts()[0].strategy().uses_tool(), "{name}");
    }
}
