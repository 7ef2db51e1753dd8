//! Each built-in provider against a scripted server on loopback.

mod agents;
mod caching;
mod claude;
mod failures;
mod logprobs;
mod mending;
mod quirks;
mod replies;
mod requests;
mod rules;
mod streams;

use std::time::Duration;

use llm_output::ask::{Answer, AskError, Client, Provider};
use llm_output_tests::mock::{Mock, Response};
use llm_output_tests::types::Part;
use serde_json::{Value, json};

const KEY: &str = "sk-made-up-0123456789abcdef";
const BOLT: &str = r#"{"name": "bolt", "qty": 2}"#;
const PROTOCOLS: [&str; 5] = ["openai", "anthropic", "gemini", "ollama", "compatible"];
const PRESETS: [&str; 9] =
    ["openai-chat", "llama-cpp", "vllm", "groq", "deepseek", "openrouter", "azure", "mistral", "xai"];

/// `name` is a provider, and perhaps a model after a colon.
fn provider(name: &str, mock: &Mock) -> Provider {
    let spec = if name.contains(':') { name.to_owned() } else { format!("{name}:m") };
    spec.parse::<Provider>().unwrap().base_url(mock.url()).key(KEY)
}

fn client(name: &str, mock: &Mock) -> Client {
    Client::new(provider(name, mock)).backoff(Duration::from_millis(1))
}

fn ask(client: Client) -> Result<Answer<Part>, AskError> {
    client.ask("Two bolts.").wait()
}

fn bolt() -> Part {
    Part { name: "bolt".into(), qty: 2, note: None }
}

/// A finished reply of 10 tokens in and 5 out, with thinking before it.
fn text(name: &str, text: &str) -> Response {
    let body = match name.split(':').next().unwrap() {
        "openai" | "azure" => responses(
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}),
        ),
        "anthropic" => anthropic(json!({"type": "text", "text": text}), "end_turn"),
        "gemini" => gemini(json!({"text": text}), "STOP"),
        "ollama" => ollama(json!({"content": text, "thinking": "[1]"}), "stop"),
        _ => chat(json!({"content": text, "reasoning_content": "[1]"}), "stop"),
    };
    Response::json(200, body)
}

/// The same, as a call of the tool `Part`.
fn call(name: &str, arguments: &str) -> Response {
    let parsed = || serde_json::from_str::<Value>(arguments).unwrap();
    let body = match name {
        "openai" => {
            responses(json!({"type": "function_call", "call_id": "c1", "name": "Part", "arguments": arguments}))
        }
        "anthropic" => {
            anthropic(json!({"type": "tool_use", "id": "c1", "name": "Part", "input": parsed()}), "tool_use")
        }
        "gemini" => {
            gemini(json!({"functionCall": {"name": "Part", "args": parsed()}, "thoughtSignature": "sig"}), "STOP")
        }
        "ollama" => ollama(json!({"tool_calls": [{"function": {"name": "Part", "arguments": parsed()}}]}), "stop"),
        _ => {
            let call = json!({"id": "c1", "type": "function", "function": {"name": "Part", "arguments": arguments}});
            chat(json!({"content": null, "reasoning_content": "hm", "tool_calls": [call]}), "tool_calls")
        }
    };
    Response::json(200, body)
}

/// A 400 with this message.
fn refusal(message: &str) -> Response {
    Response::json(400, json!({"error": {"type": "invalid_request_error", "message": message}}))
}

fn responses(item: Value) -> Value {
    let output = json!([{"type": "reasoning", "id": "r1", "summary": []}, item]);
    json!({"status": "completed", "error": null, "output": output, "usage": {"input_tokens": 10, "output_tokens": 5}})
}

fn anthropic(block: Value, reason: &str) -> Value {
    let content = json!([{"type": "thinking", "thinking": "[1]", "signature": "sig"}, block]);
    let usage = json!({"input_tokens": 4, "cache_read_input_tokens": 6, "output_tokens": 5});
    json!({"type": "message", "content": content, "stop_reason": reason, "usage": usage})
}

fn gemini(part: Value, reason: &str) -> Value {
    let candidate = json!({"content": {"parts": [{"text": "[1]", "thought": true}, part]}, "finishReason": reason});
    let usage = json!({"promptTokenCount": 10, "candidatesTokenCount": 3, "thoughtsTokenCount": 2});
    json!({"candidates": [candidate], "usageMetadata": usage})
}

fn ollama(message: Value, reason: &str) -> Value {
    json!({"message": message, "done": true, "done_reason": reason, "prompt_eval_count": 10, "eval_count": 5})
}

fn chat(message: Value, reason: &str) -> Value {
    let usage = json!({"prompt_tokens": 10, "completion_tokens": 5});
    json!({"choices": [{"message": message, "finish_reason": reason}], "usage": usage})
}
