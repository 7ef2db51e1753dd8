//! Chat Completions, and the servers that speak it.

use serde_json::json;

use super::json::{Json, Object, object};
use super::protocol::{Home, Protocol, TOOL_DESCRIPTION, Turn, data_url, is_pdf, segments, split_replay};
use crate::ask::{Dialect, ModelError, Request, Strategy};
use crate::{Attachment, Ending, Message};

#[derive(Clone, Copy, PartialEq)]
enum Forcing {
    Never,
    /// `"required"`, which is as good with one tool, and which llama.cpp obeys.
    Required,
    Named,
}

/// What one server wants that others do not.
pub(super) struct Chat {
    home: Home,
    dialect: Dialect,
    forcing: Forcing,
    limit_key: &'static str,
    /// Native output is `json_object`, with the schema in the prompt alone.
    is_json_object: bool,
    /// A part of the name of each model that has the strict mode.
    strict_models: &'static str,
    streams_native: bool,
    /// It routes to hosts, and must be told to pick one that has the features.
    routes: bool,
}

pub(super) const COMPATIBLE: Chat = Chat {
    home: Home { name: "compatible", base_url: "", key_variable: "LLM_OUTPUT_API_KEY" },
    dialect: Dialect::COMPATIBLE,
    forcing: Forcing::Required,
    limit_key: "max_tokens",
    is_json_object: false,
    strict_models: "",
    streams_native: true,
    routes: false,
};

pub(super) const OPENAI: Chat = Chat {
    home: Home { name: "openai-chat", base_url: "https://api.openai.com/v1", key_variable: "OPENAI_API_KEY" },
    dialect: Dialect::OPENAI,
    forcing: Forcing::Named,
    limit_key: "max_completion_tokens",
    ..COMPATIBLE
};

pub(super) const LLAMA_CPP: Chat = Chat {
    home: Home { name: "llama-cpp", base_url: "http://127.0.0.1:8080/v1", key_variable: "LLAMA_API_KEY" },
    dialect: Dialect::LLAMA_CPP,
    ..COMPATIBLE
};

pub(super) const VLLM: Chat = Chat {
    home: Home { name: "vllm", base_url: "http://127.0.0.1:8000/v1", key_variable: "VLLM_API_KEY" },
    dialect: Dialect::VLLM,
    forcing: Forcing::Named,
    ..COMPATIBLE
};

pub(super) const GROQ: Chat = Chat {
    home: Home { name: "groq", base_url: "https://api.groq.com/openai/v1", key_variable: "GROQ_API_KEY" },
    dialect: Dialect::COMPATIBLE,
    strict_models: "gpt-oss",
    streams_native: false,
    ..OPENAI
};

pub(super) const DEEPSEEK: Chat = Chat {
    home: Home { name: "deepseek", base_url: "https://api.deepseek.com", key_variable: "DEEPSEEK_API_KEY" },
    dialect: Dialect::JSON_OBJECT,
    forcing: Forcing::Never,
    is_json_object: true,
    ..COMPATIBLE
};

pub(super) const OPENROUTER: Chat = Chat {
    home: Home { name: "openrouter", base_url: "https://openrouter.ai/api/v1", key_variable: "OPENROUTER_API_KEY" },
    forcing: Forcing::Named,
    routes: true,
    ..COMPATIBLE
};

fn message(message: &Message) -> Object {
    let part = |attachment: &Attachment| match is_pdf(attachment) {
        true => json!({"type": "file", "file": {"filename": "document.pdf", "file_data": data_url(attachment)}}),
        false => json!({"type": "image_url", "image_url": {"url": data_url(attachment)}}),
    };
    let content = match message.attachments() {
        [] => json!(message.text()),
        attachments => attachments.iter().map(part).chain([json!({"type": "text", "text": message.text()})]).collect(),
    };
    object! {"role": message.role().name(), "content": content}
}

fn messages(request: &Request) -> Vec<Object> {
    let (earlier, replay) = split_replay(request);
    let mut messages: Vec<Object> = earlier.iter().map(message).collect();
    if let Some((reply, feedback)) = replay {
        let calls = reply.calls.iter().map(|call| {
            json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}})
        });
        let thinking = reply.blocks.first().and_then(|block| Object::of(block)).unwrap_or_default();
        let turn = thinking.with("role", "assistant").with("content", &reply.text);
        messages.push(turn.with("tool_calls", calls.collect::<Vec<_>>()));
        messages.extend(
            reply.calls.iter().map(|call| object! {"role": "tool", "tool_call_id": &call.id, "content": feedback}),
        );
    }
    messages
}

impl Protocol for Chat {
    fn home(&self) -> Home {
        self.home
    }

    fn can_force(&self, _: &str) -> bool {
        self.forcing != Forcing::Never
    }

    fn can_stream(&self, request: &Request) -> bool {
        self.streams_native || request.strategy() != Strategy::Native
    }

    fn dialect(&self, model: &str, _: Strategy) -> Dialect {
        if model.starts_with("ft:") { Dialect::OPENAI_FINE_TUNED } else { self.dialect }
    }

    fn path(&self, _: &str, _: bool) -> (Vec<String>, Option<&'static str>) {
        (segments("chat/completions"), None)
    }

    fn body(&self, model: &str, request: &Request, streamed: bool) -> Result<Object, ModelError> {
        let (name, schema) = (request.name(), request.schema().and_then(Json::parse));
        // vLLM holds arguments to the schema only when told to, and has no rules for that.
        let is_strict = (request.is_strict() || self.home.name == "vllm") && model.contains(self.strict_models);
        let strict = is_strict.then_some(true);
        let body = object! {
            "model": model,
            "messages": messages(request),
            "temperature": request.temperature(),
            "seed": request.seed(),
            "stream": streamed.then_some(true),
            "stream_options": streamed.then(|| json!({"include_usage": true})),
            "provider": (self.routes && schema.is_some()).then(|| json!({"require_parameters": true})),
        };
        let body = body.with(self.limit_key, request.max_output_tokens());
        let choice = match (request.strategy(), self.forcing) {
            (Strategy::Text, _) => return Ok(body),
            (Strategy::Native, _) if self.is_json_object => {
                return Ok(body.with("response_format", json!({"type": "json_object"})));
            }
            (Strategy::Native, _) => {
                let json_schema = object! {"name": name, "schema": schema, "strict": strict};
                return Ok(body.with("response_format", object! {"type": "json_schema", "json_schema": json_schema}));
            }
            (Strategy::AutoToolCall, _) => json!("auto"),
            (_, Forcing::Required) => json!("required"),
            _ => json!({"type": "function", "function": {"name": name}}),
        };
        let function = object! {"name": name, "description": TOOL_DESCRIPTION, "parameters": schema, "strict": strict};
        Ok(body.with("tools", [object! {"type": "function", "function": function}]).with("tool_choice", choice))
    }

    fn whole(&self, turn: &mut Turn<'_>, body: Json<'_>) -> Result<(), ModelError> {
        let usage =
            Some(body.get("usage")).filter(|usage| !usage.is_null()).unwrap_or_else(|| body.get("x_groq.usage"));
        turn.count(usage.get("prompt_tokens").number(), usage.get("completion_tokens").number());
        let Some(choice) = body.get("choices").items().next() else { return Ok(()) };
        let is_delta = !choice.get("delta").is_null();
        let message = choice.get(if is_delta { "delta" } else { "message" });
        let content = message.get("content");
        turn.add_text(&content.text());
        content
            .items()
            .filter(|part| part.get("type").text() == "text")
            .for_each(|part| turn.add_text(&part.get("text").text()));
        for call in message.get("tool_calls").items() {
            let (number, function) = (is_delta.then(|| call.get("index").number().unwrap_or(0)), call.get("function"));
            turn.add_call(
                number,
                &call.get("id").text(),
                &function.get("name").text(),
                &function.get("arguments").arguments(),
            );
        }
        keep_thinking(turn, message);
        Some(message.get("refusal").text()).filter(|words| !words.is_empty()).inspect(|words| turn.add_refusal(words));
        let reason = choice.get("finish_reason").text();
        match reason.as_str() {
            "" => return Ok(()),
            "stop" | "tool_calls" | "function_call" | "eos" => turn.finish(Ending::Stopped),
            "length" | "model_length" | "max_tokens" => turn.finish(Ending::Cut),
            "error" | "abort" | "insufficient_system_resource" => {
                return Err(ModelError::transport(format!("{} gave up on the reply: {reason}", self.home.name)));
            }
            _ => turn.finish(Ending::Unknown),
        }
        if reason == "content_filter" {
            turn.add_refusal("a content filter stopped the reply");
        }
        // DeepSeek and OpenRouter want the thinking behind a call back with it.
        let thinking = turn.open_blocks.pop_last().filter(|_| !turn.reply.calls.is_empty());
        turn.reply.blocks.extend(thinking.map(|(_, thinking)| serde_json::Value::Object(thinking).to_string()));
        Ok(())
    }
}

fn keep_thinking(turn: &mut Turn<'_>, message: Json<'_>) {
    turn.add_to_block(0, "reasoning_content", &message.get("reasoning_content").text());
    for detail in message.get("reasoning_details").items().filter_map(|detail| serde_json::from_str(detail.raw()).ok())
    {
        let details = turn.block(0).entry("reasoning_details").or_insert_with(|| json!([]));
        details.as_array_mut().into_iter().for_each(|details| details.push(serde_json::Value::clone(&detail)));
    }
}
