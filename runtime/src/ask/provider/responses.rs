//! OpenAI's Responses API, which Azure serves too.

use serde_json::{Value, json};

use super::caching::{Marks, Style};
use super::draft::{Draft, Usage};
use super::json::{Json, Object, listed, object};
use super::logprobs::{self, ALTERNATIVES};
use super::protocol::{
    Credential, Home, Protocol, Sending, data_url, description, is_pdf, portable_id, result_text, segments,
};
use super::setup::variable;
use crate::ask::dialect::Dialect;
use crate::ask::failure::ModelError;
use crate::ask::request::ToolSpec;
use crate::ask::strategy::Strategy;
use crate::message::ToolCall;
use crate::{Attachment, Ending, Message, Role};

pub(super) struct Responses {
    home: Home,
    path: &'static str,
    /// The variable that holds the address, where each account has its own.
    address_variable: Option<&'static str>,
    /// The header of a key that is no bearer token.
    key_header: Option<&'static str>,
}

pub(super) const OPENAI: Responses = Responses {
    home: Home { name: "openai", base_url: "https://api.openai.com/v1", key_variable: "OPENAI_API_KEY" },
    path: "responses",
    address_variable: None,
    key_header: None,
};

pub(super) const AZURE: Responses = Responses {
    home: Home { name: "azure", base_url: "", key_variable: "AZURE_OPENAI_API_KEY" },
    path: "openai/v1/responses",
    address_variable: Some("AZURE_OPENAI_ENDPOINT"),
    key_header: Some("api-key"),
};

/// The API takes no smaller limit.
const FEWEST_TOKENS: u64 = 16;
/// Models that do not reason reject a request for encrypted reasoning.
const WITHOUT_REASONING: &[&str] = &["gpt-3", "gpt-4", "chatgpt-4"];
const USAGE: Usage = Usage {
    input: &["input_tokens"],
    output: &["output_tokens"],
    total: "total_tokens",
    cached: "input_tokens_details.cached_tokens",
    cache_writes: "input_tokens_details.cache_write_tokens",
    reasoning: "output_tokens_details.reasoning_tokens",
};

fn is_id(id: &str) -> bool {
    id.len() <= 64
}

/// Talk on the way to the answer, which is no part of it.
fn is_commentary(item: Json<'_>) -> bool {
    item.get("phase").text() == "commentary"
}

/// The text of a message or of a tool's result, or its parts if it has files.
fn content(message: &Message) -> Value {
    let part = |attachment: &Attachment| match is_pdf(attachment) {
        true => json!({"type": "input_file", "filename": "document.pdf", "file_data": data_url(attachment)}),
        false => json!({"type": "input_image", "image_url": data_url(attachment)}),
    };
    let text = result_text(message);
    match message.attachments() {
        [] => json!(text),
        all => all.iter().map(part).chain([json!({"type": "input_text", "text": text})]).collect(),
    }
}

fn plain(message: &Message) -> Object {
    // llama.cpp tells the model's turn by its type alone.
    let kind = (message.role() == Role::Assistant).then_some("message");
    object! {"type": kind, "role": message.role().name(), "content": content(message)}
}

/// The model's items as they came, with the calls as the history has them.
fn assistant(sending: &Sending<'_>, message: &Message) -> Vec<Object> {
    let function_call = |item: Object, call: &ToolCall| {
        let item = item.with("type", "function_call").with("call_id", portable_id(call.id(), is_id));
        item.with("name", call.name()).with("arguments", call.arguments())
    };
    let (blocks, mut calls) = (sending.blocks(message), message.calls().iter());
    let sendable = |item: &Json<'_>| match item.get("type").text().as_str() {
        "function_call" => calls.next().map(|call| function_call(Object::copy(*item), call)),
        _ => Some(Object::copy(*item)),
    };
    let mut items: Vec<Object> = blocks.iter().filter_map(sendable).collect();
    let has_text = !message.text().is_empty() || message.calls().is_empty();
    items.extend((blocks.is_empty() && has_text).then(|| plain(message)));
    items.extend(calls.map(|call| function_call(Object::default(), call)));
    items
}

fn tool(tool: &ToolSpec) -> Object {
    let (name, schema) = (tool.name(), Json::parse(tool.schema()));
    object! {"type": "function", "name": name, "description": description(tool), "parameters": schema, "strict": tool.is_strict()}
}

impl Protocol for Responses {
    fn home(&self) -> Home {
        self.home
    }

    fn base_url(&self) -> String {
        self.address_variable.and_then(variable).unwrap_or_else(|| self.home.base_url.to_owned())
    }

    fn dialect(&self, model: &str, _: Strategy) -> Dialect {
        if model.starts_with("ft:") { Dialect::OPENAI_FINE_TUNED } else { Dialect::OPENAI }
    }

    fn path(&self, _: &str, _: bool) -> (Vec<String>, Option<&'static str>) {
        (segments(self.path), None)
    }

    fn headers(&self, credential: Option<Credential<'_>>) -> Vec<(&'static str, String)> {
        match (credential, self.key_header) {
            (Some(Credential::Key(key)), Some(header)) => vec![(header, key.to_owned())],
            _ => credential.map(Credential::bearer).into_iter().collect(),
        }
    }

    fn body(&self, sending: &Sending<'_>) -> Result<Object, ModelError> {
        let request = sending.request;
        let (messages, marks) = (sending.messages()?, Marks::new(Style::OpenAi, sending));
        let marked = marks.shared_end(&messages);
        let items = |(at, message): (usize, &Message)| match message.role() {
            Role::System | Role::User if marked == Some(at) => vec![marks.on_turn(plain(message), "input_text")],
            Role::System | Role::User => vec![plain(message)],
            Role::Assistant => assistant(sending, message),
            Role::Tool => {
                let id = message.call_id().map(|id| portable_id(id, is_id));
                vec![object! {"type": "function_call_output", "call_id": id, "output": content(message)}]
            }
        };
        let format = |spec: &ToolSpec| {
            let schema = Json::parse(spec.schema());
            object! {"type": "json_schema", "name": spec.name(), "schema": schema, "strict": spec.is_strict()}
        };
        let choice = match sending.forced_tool() {
            Some(name) => json!({"type": "function", "name": name}),
            None => json!(if request.strategy() == Strategy::ToolCall { "required" } else { "auto" }),
        };
        let (has_tools, model) = (request.strategy().uses_tool(), sending.model.trim_start_matches("ft:"));
        let may_reason = !WITHOUT_REASONING.iter().any(|start| model.starts_with(start));
        let reasoning = may_reason.then_some("reasoning.encrypted_content");
        let logprobs = request.wants_logprobs().then_some("message.output_text.logprobs");
        Ok(marks.on_body(object! {
            "model": sending.model,
            "input": messages.iter().enumerate().flat_map(items).collect::<Vec<_>>(),
            "temperature": request.temperature(),
            "max_output_tokens": request.max_output_tokens().map(|tokens| tokens.max(FEWEST_TOKENS)),
            "stream": sending.is_streamed.then_some(true),
            // With nothing kept at the provider, reasoning can only go back encrypted.
            "store": false,
            "include": listed(reasoning.into_iter().chain(logprobs)),
            "top_logprobs": logprobs.map(|_| ALTERNATIVES),
            "reasoning": object! {"effort": sending.effort}.or_nothing(),
            "text": object! {"format": request.output_schema().map(format)}.or_nothing(),
            "tools": listed(request.tools().iter().map(tool)),
            "tool_choice": has_tools.then_some(choice),
            "parallel_tool_calls": has_tools.then_some(request.takes_several_calls()),
        }))
    }

    fn whole(&self, draft: &mut Draft<'_>, body: Json<'_>) -> Result<(), ModelError> {
        draft.identify(body.get("model"), body.get("id"));
        draft.count(body.get("usage"), &USAGE);
        for item in body.get("output").items() {
            draft.blocks.push(item.raw().to_owned());
            match item.get("type").text().as_str() {
                "function_call" => {
                    let (id, name) = (item.get("call_id").text(), item.get("name").text());
                    draft.add_call(None, &id, &name, &item.get("arguments").arguments());
                }
                "message" => {
                    for part in item.get("content").items() {
                        match part.get("type").text().as_str() {
                            "refusal" => draft.add_refusal(&part.get("refusal").text()),
                            _ if is_commentary(item) => {}
                            _ => {
                                draft.add_text(&part.get("text").text());
                                draft.add_logprobs(|| logprobs::usual(part.get("logprobs")));
                            }
                        }
                    }
                }
                _ => {}
            }
        }
        let reason = draft.finish_reason(body.get("incomplete_details.reason").or(body.get("status")));
        match body.get("status").text().as_str() {
            "completed" => draft.finish(Ending::Stopped),
            "incomplete" => {
                draft.finish(Ending::Cut);
                if reason == "content_filter" {
                    draft.add_refusal("a content filter stopped the reply");
                }
            }
            "" => {}
            status => return Err(ModelError::transport(format!("{} left the response {status}", self.home.name))),
        }
        Ok(())
    }

    fn event(&self, draft: &mut Draft<'_>, event: Json<'_>) -> Result<(), ModelError> {
        let (number, item) = (event.get("output_index").number().unwrap_or(0), event.get("item"));
        match event.get("type").text().as_str() {
            "response.output_item.added" if is_commentary(item) => {
                draft.block(number);
            }
            "response.output_text.delta" if draft.open_blocks.contains_key(&number) => {}
            "response.output_text.delta" => {
                draft.add_text(&event.get("delta").text());
                draft.add_logprobs(|| logprobs::usual(event.get("logprobs")));
            }
            "response.output_item.added" if item.get("type").text() == "function_call" => {
                draft.add_call(Some(number), &item.get("call_id").text(), &item.get("name").text(), "");
            }
            "response.function_call_arguments.delta" => {
                draft.add_call(Some(number), "", "", &event.get("delta").text());
            }
            "response.refusal.delta" => draft.add_refusal(&event.get("delta").text()),
            "response.completed" | "response.incomplete" | "response.failed" => {
                // The last event repeats the whole response, which must not be streamed again.
                let mut last = Draft::silent(draft.request);
                self.whole(&mut last, event.get("response"))?;
                let streamed = std::mem::replace(&mut draft.reply, last.reply);
                if draft.reply.logprobs.is_empty() {
                    draft.reply.logprobs = streamed.logprobs;
                }
                if last.blocks.is_empty() {
                    (draft.reply.text, draft.reply.calls) = (streamed.text, streamed.calls);
                }
                (draft.blocks, draft.refusal) = (last.blocks, last.refusal.or(draft.refusal.take()));
                (draft.is_finished, draft.is_over) = (last.is_finished, true);
            }
            _ => {}
        }
        Ok(())
    }
}
