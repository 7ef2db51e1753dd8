//! A server that keeps Claude's rules for requests.

use std::hash::{DefaultHasher, Hash, Hasher};

use llm_output::ask::{AskErrorKind, Client, Provider, Setting, Strategy, Turn};
use llm_output::{ErrorKind, LlmOutput, Message};
use llm_output_tests::mock::{Mock, Received, Response};
use llm_output_tests::types::Part;
use serde_json::{Value, json};

use crate::{BOLT, anthropic, ask, bolt, client, provider, refusal};

const WRONG: &str = r#"{"name": "bolt", "qty": "some"}"#;
const LARGEST_REPLY: u64 = 64_000;

#[derive(serde::Deserialize, LlmOutput)]
enum Tool {
    Stock,
}

/// What a thinking block after `count` messages is bound to.
fn signature(body: &Value, count: usize) -> String {
    let mut hasher = DefaultHasher::new();
    json!([body["system"], body["tools"], body["messages"].as_array().unwrap()[..count]]).to_string().hash(&mut hasher);
    hasher.finish().to_string()
}

fn broken_rule(body: &Value) -> Option<String> {
    for (at, message) in body["messages"].as_array().unwrap().iter().enumerate() {
        let block = &message["content"][0];
        if block["type"] == "thinking" && block["signature"] != signature(body, at) {
            return Some(format!(
                "messages.{at}.content.0: Invalid `signature` in `thinking` block. The block is bound to a different \
                 conversation. The `tools` list differs from the one this block was created with."
            ));
        }
    }
    let limit = body["max_tokens"].as_u64().unwrap();
    let effort = body["output_config"]["effort"].as_str().unwrap_or("low");
    let rules = [
        (body.get("temperature").is_some(), "`temperature` is deprecated for this model.".to_owned()),
        (limit > LARGEST_REPLY, format!("max_tokens: {limit} > {LARGEST_REPLY}, which is the maximum for claude-5")),
        (!["low", "medium", "high"].contains(&effort), "output_config.effort: Input should be 'low'".to_owned()),
        (body["thinking"]["type"] == "disabled", "thinking.type.disabled is not supported for this model".to_owned()),
    ];
    rules.into_iter().find(|rule| rule.0).map(|rule| rule.1)
}

/// `block` after thinking that is bound to the request.
fn turn(request: &Received, block: Value, reason: &str) -> Response {
    let mut reply = anthropic(block, reason);
    reply["content"][0]["signature"] =
        signature(&request.body, request.body["messages"].as_array().unwrap().len()).into();
    Response::json(200, reply)
}

fn claude(answer: impl Fn(&Received, usize) -> Response + Send + Sync + 'static) -> Mock {
    Mock::answering(move |request, number| match broken_rule(&request.body) {
        Some(message) => refusal(&message),
        None => answer(request, number),
    })
}

/// Gives `json` as the call that is asked for, or else as text.
fn giving(request: &Received, json: &str) -> Response {
    match request.body["tools"][0]["name"] == "Part" {
        true => {
            let input: Value = json.parse().unwrap();
            turn(request, json!({"type": "tool_use", "id": "c", "name": "Part", "input": input}), "tool_use")
        }
        false => turn(request, json!({"type": "text", "text": json}), "end_turn"),
    }
}

#[test]
fn no_re_ask_and_no_follow_up_replays_thinking_without_its_turns() {
    for strategy in [Strategy::Native, Strategy::AutoToolCall, Strategy::Text] {
        let mock = claude(|request, number| giving(request, if number < 3 { WRONG } else { BOLT }));
        let client = client("anthropic", &mock).strategies([strategy]);
        let answer = ask(client.clone()).unwrap();
        let history = [Message::user("Two bolts."), answer.message().clone(), Message::user("Again.")];
        client.ask::<Part>(history).wait().unwrap();
        let has_thinking: Vec<bool> = mock.received().iter().map(|sent| sent.text.contains("signature")).collect();
        assert_eq!(has_thinking, [false, true, false, false, false], "{strategy}");
    }
}

#[test]
fn thinking_of_a_changed_history_is_left_out_once_and_tools_are_kept() {
    let mock = claude(|request, number| {
        turn(request, json!({"type": "tool_use", "id": format!("c{number}"), "name": "Stock", "input": {}}), "tool_use")
    });
    let client = client("anthropic", &mock);
    let mut history = vec![Message::user("Stock?")];
    let mut requests = Vec::new();
    for step in 0..3 {
        let answer = client.turn::<Tool, String>(&history).wait().unwrap();
        let Turn::Calls(calls) = answer.value() else { panic!() };
        history.extend([answer.message().clone(), calls[0].result("none")]);
        history.extend((step == 0).then(|| Message::system("Be brief.")));
        let last = answer.attempts().last().unwrap();
        assert_eq!((last.strategy(), last.left_out() == [Setting::Thinking]), (Strategy::AutoToolCall, step > 0));
        requests.push(answer.attempts().len());
    }
    assert_eq!(requests, [1, 2, 1]);
    assert_eq!(mock.received()[3].text.matches("signature").count(), 1);
}

#[test]
fn a_follow_up_of_another_type_is_answered() {
    let mock = claude(|request, number| giving(request, if number == 0 { BOLT } else { "true" }));
    let client = client("anthropic", &mock);
    let first = ask(client.clone()).unwrap();
    let history = [Message::user("Two bolts."), first.message().clone(), Message::user("Sure?")];
    let second = client.ask::<bool>(history).wait().unwrap();
    assert!(*second && second.attempts().iter().all(|attempt| attempt.strategy() == Strategy::Native));
}

#[test]
fn a_temperature_and_an_effort_are_left_out_and_remembered() {
    let mock = claude(|request, _| giving(request, BOLT));
    let client = Client::new(provider("anthropic", &mock).reasoning_effort("none")).temperature(0.0);
    for requests in [3, 1] {
        let answer = ask(client.clone()).unwrap();
        let last = answer.attempts().last().unwrap();
        assert_eq!((answer.attempts().len(), last.strategy()), (requests, Strategy::Native));
        assert_eq!(last.left_out(), [Setting::Temperature, Setting::ReasoningEffort]);
        assert_eq!(json!(last)["left_out"], json!(["temperature", "reasoning_effort"]));
    }
    let slip = ask(Client::new(provider("anthropic", &mock).reasoning_effort("hgih"))).unwrap_err();
    assert_eq!((slip.kind(), slip.attempts().len()), (AskErrorKind::BadRequest, 1));
}

#[test]
fn a_reply_that_our_limit_cut_is_not_asked_for_at_that_limit_again() {
    let needing = |tokens: u64| {
        claude(move |request, _| match request.body["max_tokens"].as_u64() < Some(tokens) {
            true => turn(request, json!({"type": "text", "text": ""}), "max_tokens"),
            false => giving(request, BOLT),
        })
    };
    let limits = |mock: &Mock| json!(mock.received().iter().map(|sent| &sent.body["max_tokens"]).collect::<Vec<_>>());
    let mock = needing(50_000);
    let roomy = client("anthropic", &mock);
    assert_eq!([*ask(roomy.clone()).unwrap() == bolt(), *ask(roomy).unwrap() == bolt()], [true; 2]);
    assert_eq!(limits(&mock), json!([32_000, 128_000, 64_000, 64_000]));

    let mock = needing(u64::MAX);
    let error = ask(client("anthropic", &mock).max_requests(9)).unwrap_err();
    assert_eq!(error.reply_error().unwrap().kind(), ErrorKind::Truncated);
    assert_eq!(limits(&mock), json!([32_000, 128_000, 64_000]));

    let mock = needing(u64::MAX);
    ask(client("anthropic", &mock).max_output_tokens(99).max_requests(2)).unwrap_err();
    assert_eq!(limits(&mock), json!([99, 99]));
}

#[test]
fn a_schema_that_is_refused_as_strict_goes_as_a_loose_tool() {
    let mock = claude(|request, _| match &request.body {
        body if body["output_config"]["format"].is_object() || request.text.contains("\"strict\":true") => refusal(
            "The compiled grammar is too large. Simplify your tool schemas or reduce the number of strict tools.",
        ),
        body if body["tool_choice"]["type"] == "tool" => refusal("tool_choice: type \"tool\" is not supported"),
        _ => giving(request, BOLT),
    });
    let client = client("anthropic", &mock);
    let used = || ask(client.clone()).unwrap().attempts().iter().map(|it| it.strategy()).collect::<Vec<_>>();
    assert_eq!(used(), [Strategy::Native, Strategy::ToolCall, Strategy::AutoToolCall]);
    assert_eq!(used(), [Strategy::AutoToolCall]);
    let agent = client.turn::<Tool, String>("Stock?").wait().unwrap();
    assert_eq!(agent.attempts().iter().map(|it| it.strategy()).collect::<Vec<_>>(), [Strategy::AutoToolCall; 2]);

    for model in ["claude-opus-5-6", "claude-sonnet-5-6", "claude-fable-5-2", "claude-mythos-5-2"] {
        assert!(!llm_output::ask::Model::strategies(&Provider::anthropic(model)).contains(&Strategy::ToolCall));
    }
}
