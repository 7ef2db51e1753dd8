use llm_output::ErrorKind;
use llm_output::ask::{AskErrorKind as Kind, Strategy};
use llm_output_tests::mock::{Mock, Response};
use serde_json::{Value, json};

use crate::{BOLT, PROTOCOLS, anthropic, ask, bolt, call, chat, client, gemini, ollama, responses, text};

#[test]
fn text_and_calls_are_read_with_their_tokens_and_without_thinking() {
    for name in PROTOCOLS {
        for response in [text(name, "{name: 'bolt', qty: 2"), call(name, BOLT)] {
            let answer = ask(client(name, &Mock::new([response]))).unwrap();
            assert_eq!((answer.value(), answer.tokens().input(), answer.tokens().output()), (&bolt(), 10, 5), "{name}");
            assert!(!answer.attempts()[0].reply().contains("[1]"));
        }
    }
}

#[test]
fn broken_arguments_are_repaired() {
    let groq = json!({"error": {"code": "tool_use_failed", "failed_generation": "<function=Part>{name: 'bolt', qty: 2}</function>"}});
    let mut malformed = gemini(json!({}), "MALFORMED_FUNCTION_CALL");
    malformed["candidates"][0]["finishMessage"] = "Malformed function call: Part(name='bolt', qty=2)".into();
    let rows = [
        ("openai", call("openai", "{'name': 'bolt', 'qty': 2,}")),
        ("vllm", call("vllm", "{'name': 'bolt', 'qty': 2,}")),
        ("groq", Response::json(400, groq)),
        ("gemini", Response::json(200, malformed)),
    ];
    for (name, response) in rows {
        let answer = ask(client(name, &Mock::new([response])).strategies([Strategy::ToolCall])).unwrap();
        assert_eq!((answer.value(), answer.attempts().len()), (&bolt(), 1), "{name}");
    }
}

fn incomplete(reason: &str) -> Value {
    let mut body = responses(json!({"type": "message", "content": [{"type": "output_text", "text": BOLT}]}));
    (body["status"], body["incomplete_details"]) = ("incomplete".into(), json!({"reason": reason}));
    body
}

#[test]
fn a_reply_at_the_token_limit_is_truncated_however_whole_it_looks() {
    let rows = [
        ("openai", incomplete("max_output_tokens")),
        ("anthropic", anthropic(json!({"type": "text", "text": BOLT}), "max_tokens")),
        ("anthropic", anthropic(json!({"type": "text", "text": BOLT}), "model_context_window_exceeded")),
        ("gemini", gemini(json!({"text": BOLT}), "MAX_TOKENS")),
        ("ollama", ollama(json!({"content": BOLT}), "length")),
        ("ollama", ollama(json!({"content": ""}), "length")),
        ("compatible", chat(json!({"content": BOLT}), "length")),
        ("llama-cpp", chat(json!({"tool_calls": [{"function": {"name": "Part", "arguments": "{"}}]}), "length")),
    ];
    for (name, body) in rows {
        let error = ask(client(name, &Mock::new([Response::json(200, &body)])).max_requests(1)).unwrap_err();
        assert_eq!(error.reply_error().map(|error| error.kind()), Some(ErrorKind::Truncated), "{body}");
    }
}

#[test]
fn refusals_and_filters_end_the_call_at_once() {
    let mut extraction = anthropic(json!({"type": "text", "text": BOLT}), "refusal");
    extraction["stop_details"] = json!({"category": "reasoning_extraction"});
    let mut rows = vec![
        (
            "openai",
            responses(json!({"type": "message", "content": [{"type": "refusal", "refusal": "I won't."}]})),
            "I won't.",
        ),
        ("openai", incomplete("content_filter"), "filter"),
        ("openai-chat", chat(json!({"content": null, "refusal": "I won't."}), "stop"), "I won't."),
        ("deepseek", chat(json!({"content": BOLT}), "content_filter"), "filter"),
        ("anthropic", extraction, "step-by-step"),
        ("gemini", json!({"promptFeedback": {"blockReason": "OTHER"}}), "blocked"),
    ];
    let reasons = ["SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"];
    rows.extend(reasons.map(|reason| ("gemini", gemini(json!({"text": BOLT}), reason), reason)));
    for (name, body, words) in rows {
        let error = ask(client(name, &Mock::new([Response::json(200, &body)]))).unwrap_err();
        assert_eq!((error.kind(), error.attempts().len()), (Kind::Refusal, 1), "{body}");
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn a_200_that_is_no_finished_reply_is_tried_again() {
    let rows = [
        ("openai", json!({"status": "failed", "error": {"code": "server_error", "message": "oops"}}).to_string()),
        ("anthropic", anthropic(json!({"type": "text", "text": BOLT}), "pause_turn").to_string()),
        ("gemini", gemini(json!({"text": BOLT}), "OTHER").to_string()),
        ("deepseek", chat(json!({"content": BOLT}), "insufficient_system_resource").to_string()),
        ("openrouter", json!({"error": {"code": 502, "message": "the host is down"}}).to_string()),
        ("compatible", "<html>Sign in</html>".to_owned()),
        ("compatible", "{}".to_owned()),
        ("ollama", String::new()),
    ];
    for (name, body) in rows {
        let answer = ask(client(name, &Mock::new([Response::json(200, &body), text(name, BOLT)]))).unwrap();
        assert_eq!(answer.attempts()[0].model_error().map(|error| error.kind()), Some(Kind::Transport), "{body}");
    }
}

#[test]
fn empty_content_is_asked_for_again_with_no_empty_turn() {
    for name in ["deepseek", "anthropic", "gemini"] {
        let mock = Mock::new([text(name, ""), text(name, BOLT)]);
        assert_eq!(ask(client(name, &mock)).unwrap().attempts().len(), 2);
        assert!(!mock.received()[1].text.contains(r#":"""#), "{}", mock.received()[1].text);
    }
}

#[test]
fn arguments_keep_every_digit() {
    let body = r#"{"content": [{"type": "tool_use", "id": "c", "name": "uint128", "input": {"answer": 123456789012345678901234567890}}], "stop_reason": "tool_use"}"#;
    let client = client("anthropic", &Mock::new([Response::json(200, body)])).strategies([Strategy::ToolCall]);
    assert_eq!(*client.ask::<u128>("a").wait().unwrap(), 123_456_789_012_345_678_901_234_567_890);
}
