//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::caching::{Marks, Style};
use super::draft::{Draft, Usage};
use super::json::{Json, Object, listed, object};
use super::protocol::{
    Credential, Home, Protocol, Sending, base64, description, is_pdf, portable_id, segments, system_text, turns,
};
use crate::ask::dialect::Dialect;
use crate::ask::failure::ModelError;
use crate::ask::request::ToolSpec;
use crate::ask::strategy::Strategy;
use crate::message::ToolCall;
use crate::{Attachment, Ending, Message, Role};

pub(super) struct Anthropic;

/// These refuse a forced call. One that is not listed costs a client one refused request.
const NEVER_FORCED: &[&str] =
    &["opus-5-5", "opus-5-6", "sonnet-5-5", "sonnet-5-6", "fable-5-1", "fable-5-2", "mythos-5-1", "mythos-5-2"];
/// How many blocks before a mark the cache is searched for an earlier write.
const LOOK_BACK: usize = 20;
const USAGE: Usage = Usage {
    input: &["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"],
    output: &["output_tokens"],
    total: "total_tokens",
    cached: "cache_read_input_tokens",
    cache_writes: "cache_creation_input_tokens",
    reasoning: "output_tokens_details.thinking_tokens",
};

fn is_id(id: &str) -> bool {
    id.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

fn text_block(message: &Message) -> Option<Object> {
    (!message.text().trim().is_empty()).then(|| object! {"type": "text", "text": message.text()})
}

/// The files of a message, and then its text.
fn blocks_of(message: &Message) -> Vec<Object> {
    let block = |attachment: &Attachment| {
        let source = json!({"type": "base64", "media_type": attachment.media_type(), "data": base64(attachment)});
        object! {"type": if is_pdf(attachment) { "document" } else { "image" }, "source": source}
    };
    message.attachments().iter().map(block).chain(text_block(message)).collect()
}

fn plain(message: &Message) -> Object {
    let turn = object! {"role": message.role().name()};
    match message.attachments() {
        [] => turn.with("content", message.text()),
        _ => turn.with("content", blocks_of(message)),
    }
}

/// The model's blocks as they came, with the calls as the history has them.
fn assistant(sending: &Sending<'_>, message: &Message) -> Object {
    let tool_use = |block: Object, call: &ToolCall| {
        let block = block.with("type", "tool_use").with("id", portable_id(call.id(), is_id));
        block.with("name", call.name()).with("input", Json::parse(call.arguments()))
    };
    let (blocks, mut calls) = (sending.blocks(message), message.calls().iter());
    if blocks.is_empty() && message.calls().is_empty() {
        return plain(message);
    }
    let sendable = |block: &Json<'_>| match block.get("type").text().as_str() {
        "tool_use" => calls.next().map(|call| tool_use(Object::copy(*block), call)),
        "text" if block.get("text").text().trim().is_empty() => None,
        _ => Some(Object::copy(*block)),
    };
    let mut content: Vec<Object> = blocks.iter().filter_map(sendable).collect();
    content.extend(text_block(message).filter(|_| blocks.is_empty()));
    content.extend(calls.map(|call| tool_use(Object::default(), call)));
    object! {"role": "assistant", "content": content}
}

fn result(result: &Message) -> Object {
    let (id, is_error) = (result.call_id().map(|id| portable_id(id, is_id)), result.is_error().then_some(true));
    // An error may not be empty.
    let text = if result.is_error() && result.text().is_empty() { "Error" } else { result.text() };
    let block = object! {"type": "tool_result", "tool_use_id": id, "is_error": is_error};
    if result.attachments().is_empty() { block.with("content", text) } else { block.with("content", blocks_of(result)) }
}

/// The system messages as a text, or as blocks if other calls share the first of them.
fn system(messages: &[Message], marks: &Marks) -> Result<Value, ModelError> {
    let Some(end) = marks.shared_end(messages).filter(|end| messages[*end].role() == Role::System) else {
        return Ok(json!(system_text(messages)?));
    };
    let block = |text: String| object! {"type": "text", "text": text};
    let shared = system_text(&messages[..=end])?.map(|text| marks.on_block(block(text)));
    let own = system_text(&messages[end + 1..])?.filter(|text| !text.trim().is_empty()).map(block);
    Ok(json!(shared.into_iter().chain(own).collect::<Vec<_>>()))
}

/// Where the request before this one ended, if the last turn and its results put that out of the cache's sight.
fn distant_end(messages: &[Message]) -> Option<usize> {
    let last_turn = messages.iter().rposition(|message| message.role() == Role::Assistant)?;
    // A turn has a block for each call, and perhaps one of thinking and one of text.
    let blocks = messages[last_turn].calls().len() + 2 + (messages.len() - last_turn - 1);
    last_turn.checked_sub(1).filter(|_| blocks >= LOOK_BACK)
}

fn conversation(sending: &Sending<'_>, messages: &[Message], marks: &Marks) -> Vec<Object> {
    let marked = if marks.is_conversation() { distant_end(messages) } else { marks.shared_end(messages) };
    let turn = |group: &[Message]| {
        let turn = match group[0].role() {
            Role::System | Role::User => plain(&group[0]),
            Role::Assistant => assistant(sending, &group[0]),
            Role::Tool => object! {"role": "user", "content": listed(group.iter().map(result))},
        };
        let is_marked = marked.is_some_and(|at| group.as_ptr_range().contains(&std::ptr::from_ref(&messages[at])));
        if is_marked { marks.on_turn(turn, "text") } else { turn }
    };
    turns(messages).map(turn).collect()
}

fn tool(tool: &ToolSpec) -> Object {
    let (schema, strict) = (Json::parse(tool.schema()), tool.is_strict().then_some(true));
    object! {"name": tool.name(), "description": description(tool), "input_schema": schema, "strict": strict}
}

fn stop(draft: &mut Draft<'_>, holder: Json<'_>) -> Result<(), ModelError> {
    match draft.finish_reason(holder.get("stop_reason")).as_str() {
        "" => {}
        "end_turn" | "tool_use" => draft.finish(Ending::Stopped),
        "max_tokens" | "model_context_window_exceeded" => draft.finish(Ending::Cut),
        "pause_turn" => return Err(ModelError::transport("anthropic paused the turn before its end")),
        "schema_enforcement_failed" => {
            return Err(ModelError::transport("anthropic gave up on the reply: schema_enforcement_failed"));
        }
        "refusal" => {
            let category = holder.get("stop_details.category").text();
            let hint = match category.as_str() {
                "reasoning_extraction" => " (a field that asks for step-by-step reasoning can cause this)",
                _ => "",
            };
            let explanation = holder.get("stop_details.explanation").text();
            draft.add_refusal(format!("refusal {category}{hint} {explanation}").trim_end());
            draft.finish(Ending::Unknown);
        }
        _ => draft.finish(Ending::Unknown),
    }
    Ok(())
}

/// Where the pieces of a server tool's input are gathered, which is no call of ours.
const SERVER_INPUT: &str = "partial_json";

fn close_block(mut block: serde_json::Map<String, Value>) -> Option<String> {
    let input = block.remove(SERVER_INPUT);
    let block = block.iter().fold(Object::default(), |all, (key, value)| all.with(key, value));
    let input = input.as_ref().and_then(Value::as_str).and_then(Json::parse);
    serde_json::to_string(&input.into_iter().fold(block, |block, input| block.with("input", input))).ok()
}

impl Protocol for Anthropic {
    fn home(&self) -> Home {
        Home { name: "anthropic", base_url: "https://api.anthropic.com", key_variable: "ANTHROPIC_API_KEY" }
    }

    fn may_give_logprobs(&self) -> bool {
        false
    }

    fn can_force(&self, model: &str) -> bool {
        !NEVER_FORCED.iter().any(|name| model.replace('.', "-").contains(name))
    }

    fn wants_limit(&self) -> bool {
        true
    }

    fn dialect(&self, _: &str, _: Strategy) -> Dialect {
        Dialect::ANTHROPIC
    }

    fn path(&self, _: &str, _: bool) -> (Vec<String>, Option<&'static str>) {
        (segments("v1/messages"), None)
    }

    fn headers(&self, credential: Option<Credential<'_>>) -> Vec<(&'static str, String)> {
        let key = credential.map(|credential| ("x-api-key", credential.secret().to_owned()));
        key.into_iter().chain([("anthropic-version", "2023-06-01".to_owned())]).collect()
    }

    fn body(&self, sending: &Sending<'_>) -> Result<Object, ModelError> {
        let request = sending.request;
        let (messages, marks) = (sending.messages()?, Marks::new(Style::Anthropic, sending));
        // The API has no effort of this name.
        let is_unthinking = sending.effort == Some("none");
        let format = sending.output_schema().map(|schema| object! {"type": "json_schema", "schema": schema});
        let choice = match sending.forced_tool() {
            Some(name) => object! {"type": "tool", "name": name},
            None => object! {"type": if request.strategy() == Strategy::ToolCall { "any" } else { "auto" }},
        };
        let choice = choice.with("disable_parallel_tool_use", (!request.takes_several_calls()).then_some(true));
        Ok(marks.on_body(object! {
            "model": sending.model,
            "system": system(&messages, &marks)?,
            "messages": conversation(sending, &messages, &marks),
            "max_tokens": request.max_output_tokens().unwrap_or(request.default_limit),
            "temperature": request.temperature(),
            "stream": sending.is_streamed.then_some(true),
            "thinking": is_unthinking.then(|| json!({"type": "disabled"})),
            "output_config": object! {"format": format, "effort": sending.effort.filter(|_| !is_unthinking)}.or_nothing(),
            "tools": listed(request.tools().iter().map(tool)),
            "tool_choice": request.strategy().uses_tool().then_some(choice),
        }))
    }

    fn whole(&self, draft: &mut Draft<'_>, body: Json<'_>) -> Result<(), ModelError> {
        draft.identify(body.get("model"), body.get("id"));
        draft.count(body.get("usage"), &USAGE);
        for block in body.get("content").items() {
            draft.blocks.push(block.raw().to_owned());
            match block.get("type").text().as_str() {
                "text" => draft.add_text(&block.get("text").text()),
                "tool_use" => {
                    draft.add_call(
                        None,
                        &block.get("id").text(),
                        &block.get("name").text(),
                        &block.get("input").arguments(),
                    );
                }
                _ => {}
            }
        }
        stop(draft, body)
    }

    fn event(&self, draft: &mut Draft<'_>, event: Json<'_>) -> Result<(), ModelError> {
        let (number, delta) = (event.get("index").number().unwrap_or(0), event.get("delta"));
        match event.get("type").text().as_str() {
            "message_start" => {
                draft.identify(event.get("message.model"), event.get("message.id"));
                draft.count(event.get("message.usage"), &USAGE);
            }
            "content_block_start" => {
                let block = event.get("content_block");
                // A call with no arguments has no delta.
                draft
                    .reply
                    .calls
                    .last_mut()
                    .filter(|call| call.arguments.is_empty())
                    .into_iter()
                    .for_each(|call| call.arguments += "{}");
                *draft.block(number) = serde_json::from_str(block.raw()).unwrap_or_default();
                draft.add_text(&block.get("text").text());
                if block.get("type").text() == "tool_use" {
                    draft.add_call(Some(number), &block.get("id").text(), &block.get("name").text(), "");
                }
            }
            "content_block_delta" if draft.has_call(number) => {
                draft.add_call(Some(number), "", "", &delta.get("partial_json").text());
            }
            "content_block_delta" => {
                for key in ["text", "thinking", "signature", SERVER_INPUT] {
                    draft.add_to_block(number, key, &delta.get(key).text());
                }
                draft.add_text(&delta.get("text").text());
            }
            "message_delta" => {
                draft.count(event.get("usage"), &USAGE);
                let closed = std::mem::take(&mut draft.open_blocks).into_values().filter_map(close_block);
                draft.blocks.extend(closed);
                return stop(draft, delta);
            }
            "message_stop" => draft.is_over = true,
            _ => {}
        }
        Ok(())
    }
}
