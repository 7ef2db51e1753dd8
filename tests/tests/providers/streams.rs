use llm_output::ask::{Answer, AskError, AskErrorKind as Kind, AskEvent, Client, Strategy};
use llm_output_tests::mock::{Mock, Response};
use llm_output_tests::types::Part;
use serde_json::{Value, json};

use crate::{BOLT, PROTOCOLS, bolt, client, text};

const PIECES: [&str; 3] = [r#"{"name": "bö"#, r#"lt", "q"#, r#"ty": 2}"#];

/// The events of a reply with thinking before it, and then those that end it.
pub fn events(name: &str, pieces: &[&str], as_call: bool) -> (Vec<Value>, Vec<Value>) {
    let each = |first: Vec<Value>, piece: &dyn Fn(&str) -> Value| {
        [first, pieces.iter().map(|text| piece(text)).collect()].concat()
    };
    let whole = || serde_json::from_str::<Value>(&pieces.concat()).unwrap();
    match name {
        "openai" => {
            let item =
                json!({"type": if as_call { "function_call" } else { "message" }, "call_id": "c1", "name": "Part"});
            let kind = if as_call { "response.function_call_arguments.delta" } else { "response.output_text.delta" };
            let first = vec![
                json!({"type": "response.created", "response": {"status": "in_progress", "error": null}}),
                json!({"type": "response.reasoning_summary_text.delta", "delta": "[1]"}),
                json!({"type": "response.output_item.added", "output_index": 1, "item": item}),
            ];
            let mut item = item;
            (item["arguments"], item["content"]) =
                (pieces.concat().into(), json!([{"type": "output_text", "text": pieces.concat()}]));
            let last = json!({"type": "response.completed", "response": crate::responses(item)});
            (each(first, &|text| json!({"type": kind, "output_index": 1, "delta": text})), vec![last])
        }
        "anthropic" => {
            let block = if as_call {
                json!({"type": "tool_use", "id": "c1", "name": "Part", "input": {}})
            } else {
                json!({"type": "text", "text": ""})
            };
            let delta =
                |index: u8, delta: Value| json!({"type": "content_block_delta", "index": index, "delta": delta});
            let first = vec![
                json!({"type": "message_start", "message": {"usage": {"input_tokens": 10, "output_tokens": 1}}}),
                json!({"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}}),
                delta(0, json!({"type": "thinking_delta", "thinking": "[1]"})),
                delta(0, json!({"type": "signature_delta", "signature": "sig"})),
                json!({"type": "ping"}),
                json!({"type": "content_block_start", "index": 1, "content_block": block}),
            ];
            let piece = |text: &str| {
                delta(
                    1,
                    if as_call {
                        json!({"type": "input_json_delta", "partial_json": text})
                    } else {
                        json!({"type": "text_delta", "text": text})
                    },
                )
            };
            let last =
                json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 5}});
            (each(first, &piece), vec![last, json!({"type": "message_stop"})])
        }
        "gemini" => {
            let part = |part: Value| json!({"candidates": [{"content": {"parts": [part]}}]});
            let body = match as_call {
                true => vec![part(json!({"functionCall": {"name": "Part", "args": whole()}}))],
                false => each(Vec::new(), &|text| part(json!({"text": text}))),
            };
            (body, vec![crate::gemini(json!({"text": ""}), "STOP")])
        }
        "ollama" => {
            let line = |message: Value| json!({"message": message, "done": false});
            let body = match as_call {
                true => vec![line(json!({"tool_calls": [{"function": {"name": "Part", "arguments": whole()}}]}))],
                false => each(vec![line(json!({"thinking": "[1]"}))], &|text| line(json!({"content": text}))),
            };
            (body, vec![crate::ollama(json!({"content": ""}), "stop")])
        }
        _ => {
            let delta = |delta: Value| json!({"choices": [{"delta": delta, "finish_reason": null}]});
            let call = |call: Value| delta(json!({"tool_calls": [call]}));
            let mut first = vec![delta(json!({"role": "assistant", "reasoning_content": "[1]"}))];
            first.extend(
                as_call.then(|| call(json!({"index": 0, "id": "c1", "function": {"name": "Part", "arguments": ""}}))),
            );
            let piece = |text: &str| {
                if as_call {
                    call(json!({"index": 0, "function": {"arguments": text}}))
                } else {
                    delta(json!({"content": text}))
                }
            };
            let usage = json!({"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}});
            (each(first, &piece), vec![json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}), usage])
        }
    }
}

pub fn framed(name: &str, events: Vec<Value>) -> Response {
    let lines = || events.iter().map(|event| format!("{event}\n")).collect::<String>();
    if name == "ollama" { Response::new(200, "application/x-ndjson", lines()) } else { Response::events(events) }
}

pub fn whole(name: &str, pieces: &[&str], as_call: bool) -> Response {
    let (body, end) = events(name, pieces, as_call);
    framed(name, [body, end].concat())
}

/// The views, and the outcome.
pub fn follow(client: Client) -> (Vec<String>, Result<Answer<Part>, AskError>) {
    let (mut stream, mut views) = (client.ask::<Part>("a").stream(), Vec::new());
    loop {
        match stream.wait_next().unwrap() {
            Ok(AskEvent::Done(answer)) => return (views, Ok(answer)),
            Ok(_) => views.extend(stream.json()),
            Err(error) => return (views, Err(error)),
        }
    }
}

#[test]
fn text_and_arguments_stream_on_every_protocol() {
    for (name, as_call) in PROTOCOLS.into_iter().flat_map(|name| [(name, false), (name, true)]) {
        let mock = Mock::new([whole(name, &PIECES, as_call)]);
        let strategy = if as_call { Strategy::AutoToolCall } else { Strategy::Native };
        let (views, answer) = follow(client(name, &mock).strategies([strategy]));
        let (answer, sent) = (answer.unwrap(), &mock.received()[0]);
        assert_eq!((answer.name.as_str(), answer.tokens().total(), answer.attempts().len()), ("bölt", 15, 1), "{name}");
        // These two send a call in one piece.
        let is_whole = as_call && matches!(name, "gemini" | "ollama");
        assert_eq!(views[0], if is_whole { answer.json() } else { r#"{"name":"bö"}"# }, "{name}");
        assert!(sent.body["stream"] == true || sent.target.ends_with(":streamGenerateContent?alt=sse"), "{name}");
    }
}

#[test]
fn a_stream_that_closes_with_no_finish_reason_is_a_failure() {
    for name in PROTOCOLS {
        let unfinished = framed(name, events(name, &[BOLT], false).0);
        for response in [unfinished.clone(), unfinished.broken()] {
            let answer = follow(client(name, &Mock::new([response, whole(name, &[BOLT], false)]))).1.unwrap();
            assert_eq!(answer.attempts()[0].model_error().map(|error| error.kind()), Some(Kind::Transport), "{name}");
        }
    }
}

#[test]
fn an_error_in_mid_stream_is_a_failure_of_its_kind() {
    let rows = [
        ("openai", json!({"type": "error", "code": "rate_limit_exceeded", "message": "oops"}), Kind::RateLimit),
        (
            "openai",
            json!({"type": "response.failed", "response": {"status": "failed", "error": {"code": "server_error", "message": "oops"}}}),
            Kind::Transport,
        ),
        (
            "anthropic",
            json!({"type": "error", "error": {"type": "overloaded_error", "message": "oops"}}),
            Kind::Transport,
        ),
        ("gemini", json!({"error": {"code": 429, "message": "oops"}}), Kind::RateLimit),
        ("ollama", json!({"error": "oops"}), Kind::Transport),
        ("vllm", json!({"error": {"code": 400, "message": "oops"}}), Kind::BadRequest),
        ("groq", json!({"choices": [], "x_groq": {"error": "oops"}}), Kind::Transport),
        (
            "openrouter",
            json!({"error": {"code": 502, "message": "oops"}, "choices": [{"finish_reason": "error"}]}),
            Kind::Transport,
        ),
    ];
    for (name, event, kind) in rows {
        let (body, end) = events(name, &[BOLT], false);
        let mock = Mock::new([framed(name, [body, vec![event], end].concat())]);
        let error = follow(client(name, &mock).strategies([Strategy::Text]).max_requests(1)).1.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains("oops"), "{name}: {error:?}");
        assert_eq!(error.attempts()[0].reply(), BOLT);
    }
    let old =
        Response::new(200, "text/event-stream", "error: {\"code\": 500, \"message\": \"oops\"}\n\ndata: [DONE]\n\n");
    assert!(follow(client("llama-cpp", &Mock::new([old])).max_requests(1)).1.unwrap_err().to_string().contains("oops"));
}

#[test]
fn a_reply_that_cannot_fit_is_hung_up_on() {
    for name in PROTOCOLS {
        let hopeless = framed(name, events(name, &[r#"{"qty": "a few", "name": "b"#], false).0).silent();
        let mock = Mock::new([hopeless, whole(name, &[BOLT], false)]);
        let answer = follow(client(name, &mock)).1.unwrap();
        assert!(*answer == bolt() && answer.attempts()[0].reply_error().is_some() && mock.sees_hang_up(), "{name}");
    }
}

#[test]
fn streamed_thinking_goes_back_with_its_signature() {
    let mock = Mock::new([whole("anthropic", &[r#"{"name": "bolt"}"#], true), whole("anthropic", &[BOLT], true)]);
    follow(client("anthropic", &mock).strategies([Strategy::AutoToolCall])).1.unwrap();
    let call = json!({"type": "tool_use", "id": "c1", "name": "Part", "input": {"name": "bolt"}});
    let turn = json!([{"type": "thinking", "thinking": "[1]", "signature": "sig"}, call]);
    assert_eq!(mock.received()[1].body["messages"][1]["content"], turn);
}

#[test]
fn a_server_that_does_not_stream_is_read_all_the_same() {
    for name in PROTOCOLS.into_iter().chain(["groq"]) {
        let mock = Mock::new([text(name, BOLT)]);
        assert_eq!(*follow(client(name, &mock)).1.unwrap(), bolt(), "{name}");
        assert!(name != "groq" || mock.received()[0].body.get("stream").is_none());
    }
}
