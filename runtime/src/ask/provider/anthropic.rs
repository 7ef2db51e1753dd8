//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::json::{Json, Object, object};
use super::protocol::{Home, Protocol, TOOL_DESCRIPTION, Turn, base64, is_pdf, segments, split_replay, system_text};
use crate::ask::{Dialect, ModelError, Request, Strategy};
use crate::{Attachment, Ending, Message, Role};

pub(super) struct Anthropic;

/// The API wants a limit, and thinking counts toward it.
const USUAL_LIMIT: u64 = 8192;
const NEVER_FORCED: &[&str] = &["opus-5-5", "sonnet-5-5", "fable-5-1", "mythos-5-1"];

fn message(message: &Message) -> Object {
    let block = |attachment: &Attachment| {
        let source = json!({"type": "base64", "media_type": attachment.media_type(), "data": base64(attachment)});
        json!({"type": if is_pdf(attachment) { "document" } else { "image" }, "source": source})
    };
    let text = (!message.text().trim().is_empty()).then(|| json!({"type": "text", "text": message.text()}));
    let content = match message.attachments() {
        [] => json!(message.text()),
        attachments => attachments.iter().map(block).chain(text).collect(),
    };
    object! {"role": message.role().name(), "content": content}
}

fn messages(request: &Request) -> Vec<Object> {
    let (earlier, replay) = split_replay(request);
    let mut messages: Vec<Object> = earlier.iter().filter(|one| one.role() != Role::System).map(message).collect();
    if let Some((reply, feedback)) = replay {
        let is_sendable =
            |block: &Json<'_>| block.get("type").text() != "text" || !block.get("text").text().trim().is_empty();
        let blocks: Vec<Json<'_>> =
            reply.blocks.iter().filter_map(|block| Json::parse(block)).filter(is_sendable).collect();
        let result =
            |id: &str| json!({"type": "tool_result", "tool_use_id": id, "is_error": true, "content": feedback});
        let answer = if reply.calls.is_empty() {
            json!(feedback)
        } else {
            reply.calls.iter().map(|call| result(&call.id)).collect()
        };
        messages
            .extend([object! {"role": "assistant", "content": blocks}, object! {"role": "user", "content": answer}]);
    }
    messages
}

fn count(turn: &mut Turn<'_>, usage: Json<'_>) {
    let cached =
        ["cache_creation_input_tokens", "cache_read_input_tokens"].map(|key| usage.get(key).number().unwrap_or(0));
    let input = usage.get("input_tokens").number().map(|fresh| cached.into_iter().fold(fresh, u64::saturating_add));
    turn.count(input, usage.get("output_tokens").number());
}

fn stop(turn: &mut Turn<'_>, holder: Json<'_>) -> Result<(), ModelError> {
    match holder.get("stop_reason").text().as_str() {
        "" => {}
        "end_turn" | "tool_use" => turn.finish(Ending::Stopped),
        "max_tokens" | "model_context_window_exceeded" => turn.finish(Ending::Cut),
        "pause_turn" => return Err(ModelError::transport("anthropic paused the turn before its end")),
        "refusal" => {
            let category = holder.get("stop_details.category").text();
            let hint = match category.as_str() {
                "reasoning_extraction" => " (a field that asks for step-by-step reasoning can cause this)",
                _ => "",
            };
            let explanation = holder.get("stop_details.explanation").text();
            turn.add_refusal(format!("refusal {category}{hint} {explanation}").trim_end());
            turn.finish(Ending::Unknown);
        }
        _ => turn.finish(Ending::Unknown),
    }
    Ok(())
}

impl Protocol for Anthropic {
    fn home(&self) -> Home {
        Home { name: "anthropic", base_url: "https://api.anthropic.com", key_variable: "ANTHROPIC_API_KEY" }
    }

    fn can_force(&self, model: &str) -> bool {
        !NEVER_FORCED.iter().any(|name| model.replace('.', "-").contains(name))
    }

    fn dialect(&self, _: &str, _: Strategy) -> Dialect {
        Dialect::ANTHROPIC
    }

    fn path(&self, _: &str, _: bool) -> (Vec<String>, Option<&'static str>) {
        (segments("v1/messages"), None)
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        key.map(|key| ("x-api-key", key.to_owned()))
            .into_iter()
            .chain([("anthropic-version", "2023-06-01".to_owned())])
            .collect()
    }

    fn body(&self, model: &str, request: &Request, streamed: bool) -> Result<Object, ModelError> {
        let (name, schema) = (request.name(), request.schema().and_then(Json::parse));
        let body = object! {
            "model": model,
            "system": system_text(request.messages())?,
            "messages": messages(request),
            "max_tokens": request.max_output_tokens().unwrap_or(USUAL_LIMIT),
            "temperature": request.temperature(),
            "stream": streamed.then_some(true),
        };
        let choice = match request.strategy() {
            Strategy::Text => return Ok(body),
            Strategy::Native => {
                return Ok(
                    body.with("output_config", object! {"format": object! {"type": "json_schema", "schema": schema}})
                );
            }
            Strategy::ToolCall => object! {"type": "tool", "name": name},
            Strategy::AutoToolCall => object! {"type": "auto"},
        };
        let strict = request.is_strict().then_some(true);
        let tool = object! {"name": name, "description": TOOL_DESCRIPTION, "input_schema": schema, "strict": strict};
        Ok(body.with("tools", [tool]).with("tool_choice", choice.with("disable_parallel_tool_use", true)))
    }

    fn whole(&self, turn: &mut Turn<'_>, body: Json<'_>) -> Result<(), ModelError> {
        count(turn, body.get("usage"));
        for block in body.get("content").items() {
            turn.reply.blocks.push(block.raw().to_owned());
            match block.get("type").text().as_str() {
                "text" => turn.add_text(&block.get("text").text()),
                "tool_use" => turn.add_call(
                    None,
                    &block.get("id").text(),
                    &block.get("name").text(),
                    &block.get("input").arguments(),
                ),
                _ => {}
            }
        }
        stop(turn, body)
    }

    fn event(&self, turn: &mut Turn<'_>, event: Json<'_>) -> Result<(), ModelError> {
        let (number, delta) = (event.get("index").number().unwrap_or(0), event.get("delta"));
        match event.get("type").text().as_str() {
            "message_start" => count(turn, event.get("message.usage")),
            "content_block_start" => {
                let block = event.get("content_block");
                *turn.block(number) = serde_json::from_str(block.raw()).unwrap_or_default();
                turn.add_text(&block.get("text").text());
                if block.get("type").text() == "tool_use" {
                    turn.add_call(Some(number), &block.get("id").text(), &block.get("name").text(), "");
                }
            }
            "content_block_delta" => {
                ["text", "thinking", "signature"]
                    .into_iter()
                    .for_each(|key| turn.add_to_block(number, key, &delta.get(key).text()));
                turn.add_text(&delta.get("text").text());
                if delta.get("type").text() == "input_json_delta" {
                    turn.add_call(Some(number), "", "", &delta.get("partial_json").text());
                }
            }
            "message_delta" => {
                count(turn, event.get("usage"));
                // A call with no arguments has no delta.
                turn.reply
                    .calls
                    .iter_mut()
                    .filter(|call| call.arguments.is_empty())
                    .for_each(|call| call.arguments += "{}");
                for (_, block) in std::mem::take(&mut turn.open_blocks) {
                    let call =
                        turn.reply.calls.iter().find(|call| block.get("id").and_then(Value::as_str) == Some(&call.id));
                    let input = call.and_then(|call| Json::parse(&call.arguments));
                    let block = block.iter().fold(Object::default(), |all, (key, value)| all.with(key, value));
                    turn.reply.blocks.extend(serde_json::to_string(&block.with("input", input)));
                }
                return stop(turn, delta);
            }
            _ => {}
        }
        Ok(())
    }
}
