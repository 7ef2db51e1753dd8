//! What providers really send and want, beyond their documents' usual case.

use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering};

use llm_output::ask::{AskErrorKind as Kind, AskEvent, Client, Strategy};
use llm_output::{ErrorKind, Schema};
use llm_output_tests::mock::{Mock, Response};
use llm_output_tests::types::Part;
use serde_json::{Value, json};

use crate::streams::{events, follow, framed, whole};
use crate::{BOLT, KEY, PROTOCOLS, anthropic, ask, bolt, chat, client, gemini, provider, responses, text};

fn once(name: &str, status: u16, body: Value) -> Client {
    client(name, &Mock::new([Response::json(status, body)])).max_requests(1)
}

fn schema(properties: Value) -> Schema {
    json!({"type": "object", "properties": properties}).to_string().parse().unwrap()
}

#[test]
fn a_cut_off_call_is_never_closed_whatever_its_finish_reason() {
    let rows = [
        (r#"{"qty": 2, "name": "bo"#, "tool_calls", ""),
        (r#"{"name": "bolt", "qty": 2"#, "stop", ""),
        (BOLT, "tool_calls", "max_output_tokens"),
        (BOLT, "repetition", ""),
    ];
    for (arguments, reason, of_host) in rows {
        let mut body = chat(json!({"tool_calls": [{"function": {"name": "Part", "arguments": arguments}}]}), reason);
        body["choices"][0]["native_finish_reason"] = of_host.into();
        let error = ask(once("openrouter", 200, body).strategies([Strategy::ToolCall])).unwrap_err();
        assert_eq!(error.reply_error().map(|error| error.kind()), Some(ErrorKind::Truncated), "{arguments} {reason}");
    }
    let failed = anthropic(json!({"type": "text", "text": BOLT}), "schema_enforcement_failed");
    assert_eq!(
        ask(once("anthropic", 200, failed)).unwrap_err().attempts()[0].finish_reason(),
        Some("schema_enforcement_failed")
    );
}

#[test]
fn commentary_a_second_choice_and_a_server_tools_input_are_not_the_answer() {
    const OTHER: &str = r#"{"name": "nut", "qty": 1}"#;
    let talk = json!({"type": "message", "phase": "commentary", "content": [{"type": "output_text", "text": OTHER}]});
    let mut body = responses(json!({"type": "message", "content": [{"type": "output_text", "text": BOLT}]}));
    body["output"][0] = talk.clone();
    assert_eq!(*ask(once("openai", 200, body)).unwrap(), bolt());

    let server_tool = json!({"type": "server_tool_use", "id": "s", "name": "search", "input": {}});
    let rows = [
        (
            "openai",
            vec![
                json!({"type": "response.output_item.added", "output_index": 0, "item": talk}),
                json!({"type": "response.output_text.delta", "output_index": 0, "delta": OTHER}),
            ],
        ),
        (
            "compatible",
            vec![json!({"choices": [{"index": 1, "delta": {"content": OTHER}, "finish_reason": "length"}]})],
        ),
        ("gemini", vec![json!({"candidates": [{"index": 1, "content": {"parts": [{"text": OTHER}]}}]})]),
        (
            "anthropic",
            vec![
                json!({"type": "content_block_start", "index": 7, "content_block": server_tool}),
                json!({"type": "content_block_delta", "index": 7, "delta": {"type": "input_json_delta", "partial_json": OTHER}}),
            ],
        ),
    ];
    for (name, first) in rows {
        let (body, end) = events(name, &[BOLT], false);
        let (views, answer) =
            follow(client(name, &Mock::new([framed(name, [first, body, end].concat())])).max_requests(1));
        assert!(*answer.unwrap() == bolt() && !views.concat().contains("nut"), "{name}");
    }
}

#[test]
fn each_server_gets_a_schema_that_it_can_compile() {
    let sent = |name: &str, properties: Value| {
        let mock = Mock::new([text(name, "{}")]);
        client(name, &mock).ask_with::<Value>(&schema(properties), "a").wait().unwrap();
        mock.received().remove(0).text
    };
    for name in ["llama-cpp", "ollama", "compatible"] {
        assert!(
            sent(name, json!({"any": {}})).contains(r#""any":{"anyOf":[{"type":"string"},{"type":"number"}"#),
            "{name}"
        );
    }
    let long = || json!({"list": {"type": "array", "items": {"type": "string"}, "maxItems": 200}});
    for name in ["gemini", "openrouter:google/gemini-3-pro", "openrouter:anthropic/claude"] {
        assert!(!sent(name, long()).contains("maxItems") && sent(name, long()).contains("Must be"), "{name}");
    }
    assert!(sent("openrouter:openai/gpt-5", long()).contains("maxItems"));

    let bare = json!({"error": {"code": 400, "message": "Request contains an invalid argument.", "status": "INVALID_ARGUMENT"}});
    let answer = ask(client("gemini", &Mock::new([Response::json(400, bare), text("gemini", BOLT)]))).unwrap();
    assert_eq!(answer.attempts()[1].strategy(), Strategy::ToolCall);
}

#[test]
fn a_name_that_an_error_quotes_does_not_change_its_kind() {
    for field in ["flagged", "spend_limit", "image_url", "content_filter", "context length", "invalid_api_key"] {
        let message = format!("Invalid schema for response_format 'Answer': In context=('properties', '{field}'), no.");
        let refusal = Response::json(400, json!({"error": {"message": message, "type": "invalid_request_error"}}));
        let client = client("openai-chat", &Mock::new([refusal, text("openai-chat", "{}")]));
        let answer = client.ask_with::<Value>(&schema(json!({field: {"type": "string"}})), "a").wait().unwrap();
        assert_eq!(answer.attempts()[1].strategy(), Strategy::ToolCall, "{field}");
    }
}

#[test]
fn failures_go_by_status_and_code_and_only_some_last() {
    let upstream =
        json!({"error": {"code": "context_length_exceeded", "message": "too long for the host"}}).to_string();
    let rows = [
        (
            "openrouter",
            400,
            json!({"error": {"message": "Provider returned error", "metadata": {"raw": upstream}}}),
            Kind::ContextTooLong,
            false,
            "too long for the host",
        ),
        ("gemini", 200, gemini(json!({}), "MODEL_ARMOR"), Kind::Refusal, false, "MODEL_ARMOR"),
        (
            "openai",
            200,
            json!({"status": "failed", "error": {"code": "cyber_policy", "message": "no"}}),
            Kind::Refusal,
            false,
            "no",
        ),
        (
            "llama-cpp",
            500,
            json!({"error": {"message": "audio input is not supported"}}),
            Kind::BadRequest,
            false,
            "audio",
        ),
        ("xai", 400, json!({"error": "Incorrect API key provided."}), Kind::Authentication, true, "key"),
        (
            "openai",
            400,
            json!({"error": {"code": "model_not_found", "message": "gone"}}),
            Kind::BadRequest,
            true,
            "gone",
        ),
        ("ollama", 404, json!({"error": "model 'm' not found"}), Kind::BadRequest, true, "'m'"),
        (
            "openai",
            503,
            json!({"error": {"message": "the context window service is down"}}),
            Kind::Transport,
            false,
            "down",
        ),
    ];
    for (name, status, body, kind, is_lasting, words) in rows {
        let error = ask(once(name, status, body)).unwrap_err();
        assert!(
            error.kind() == kind && error.is_lasting() == is_lasting && error.to_string().contains(words),
            "{error:?}"
        );
    }
    let broken = ask(client("openai", &Mock::new([text("openai", BOLT).broken()])).max_requests(1)).unwrap_err();
    assert!(!broken.to_string().contains(&broken.source().unwrap().to_string()), "{broken}");
}

#[test]
fn tokens_add_up_to_the_providers_total_and_an_attempt_names_its_response() {
    let mut body = chat(json!({"content": BOLT}), "stop");
    body["usage"] = json!({"prompt_tokens": 12, "completion_tokens": 1, "total_tokens": 50, "prompt_tokens_details": {"cached_tokens": 2}});
    (body["id"], body["model"]) = ("r1".into(), "m-2026".into());
    let answer = ask(once("xai", 200, body)).unwrap();
    let (tokens, attempt) = (answer.tokens(), &answer.attempts()[0]);
    assert_eq!([tokens.total(), tokens.cached(), tokens.reasoning()], [50, 2, 37]);
    assert_eq!([attempt.model(), attempt.response_id(), attempt.finish_reason()], ["m-2026", "r1", "stop"].map(Some));
    let of = |name: &str| ask(client(name, &Mock::new([text(name, BOLT)]))).unwrap().tokens();
    assert_eq!((of("anthropic").cached(), of("gemini").reasoning()), (6, 2));
}

#[test]
fn a_stream_never_shows_the_key() {
    for name in PROTOCOLS {
        let pieces = [r#"{"qty": 2, "name": "sk-ma"#, "x ", &KEY[..9], &KEY[9..20], &KEY[20..], r#""}"#];
        let (mock, mut shown) = (Mock::new([whole(name, &pieces, false)]), String::new());
        let mut stream = client(name, &mock).ask::<Part>("a").stream();
        while let Some(event) = stream.wait_next() {
            shown += &match event {
                Ok(AskEvent::Text(text)) => text,
                other => format!("{other:?}"),
            };
        }
        assert!(
            shown.contains("sk-max") && shown.contains("withheld") && !shown.contains(&KEY[..9]),
            "{name}: {shown}"
        );
    }
}

#[test]
fn a_stream_ends_with_its_last_event_whatever_follows() {
    for name in ["openai", "anthropic", "gemini", "ollama"] {
        let (body, end) = events(name, &[BOLT], true);
        let mock = Mock::new([framed(name, [body.clone(), end, body].concat()).silent()]);
        assert!(*follow(client(name, &mock)).1.unwrap() == bolt() && mock.sees_hang_up(), "{name}");
    }
    let no_reason = format!("data: {}\n\ndata: [DONE]\n", json!({"choices": [{"delta": {"content": BOLT}}]}));
    let mock = Mock::new([Response::new(200, "text/event-stream", no_reason).silent()]);
    assert!(*follow(client("compatible", &mock)).1.unwrap() == bolt() && mock.sees_hang_up());
}

#[test]
fn reasoning_effort_goes_where_each_provider_has_it() {
    let rows = [
        ("openai", "/reasoning/effort", json!("low")),
        ("anthropic", "/output_config/effort", json!("low")),
        ("gemini:gemini-3-pro", "/generationConfig/thinkingConfig/thinkingLevel", json!("low")),
        ("gemini:gemini-2.5-flash", "/generationConfig/thinkingConfig/thinkingBudget", json!(1024)),
        ("ollama", "/think", json!("low")),
        ("openrouter", "/reasoning/effort", json!("low")),
        ("xai", "/reasoning_effort", json!("low")),
    ];
    for (name, place, value) in rows {
        let mock = Mock::new([text(name, BOLT)]);
        ask(Client::new(provider(name, &mock).reasoning_effort("low"))).unwrap();
        assert_eq!(mock.received()[0].body.pointer(place), Some(&value), "{name}");
    }
}

#[test]
fn a_key_is_fetched_for_each_request_and_hidden() {
    static FETCHED: AtomicUsize = AtomicUsize::new(0);
    let fetch = || async { Ok::<_, String>(format!("made-up-token-{}", FETCHED.fetch_add(1, Ordering::SeqCst))) };
    let mock = Mock::new([text("azure", "?"), Response::json(401, json!({"error": "made-up-token-1 has expired"}))]);
    let error =
        ask(Client::new(provider("azure", &mock).base_url(format!("{}/openai/v1/", mock.url())).key_from(fetch)))
            .unwrap_err();
    let sent = mock.received();
    assert_eq!(
        [0, 1].map(|at| sent[at].headers["authorization"].as_str()),
        ["Bearer made-up-token-0", "Bearer made-up-token-1"]
    );
    assert!(sent[0].target == "/openai/v1/responses" && !format!("{error:?}").contains("made-up"), "{error:?}");

    let error = ask(Client::new(provider("azure", &mock).key_from(|| async { Err("the vault is shut") }))).unwrap_err();
    assert_eq!((error.kind(), mock.received().len()), (Kind::Authentication, 2));
}

#[test]
fn a_root_certificate_that_is_none_is_told() {
    let mock = Mock::new([text("openai", BOLT)]);
    let error = ask(Client::new(provider("openai", &mock).root_certificate("my notes"))).unwrap_err();
    assert!(error.to_string().contains("no PEM certificate") && mock.received().is_empty(), "{error}");
}
