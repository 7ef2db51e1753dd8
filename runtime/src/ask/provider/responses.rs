//! OpenAI's Responses API.

use serde_json::json;

use super::json::{Json, Object, object};
use super::protocol::{Home, Protocol, TOOL_DESCRIPTION, Turn, data_url, is_pdf, segments, split_replay};
use crate::ask::{Dialect, ModelError, Reply, Request, Strategy};
use crate::{Attachment, Ending, Message};

pub(super) struct Responses;

fn message(message: &Message) -> Object {
    let part = |attachment: &Attachment| match is_pdf(attachment) {
        true => json!({"type": "input_file", "filename": "document.pdf", "file_data": data_url(attachment)}),
        false => json!({"type": "input_image", "image_url": data_url(attachment)}),
    };
    let content = match message.attachments() {
        [] => json!(message.text()),
        all => all.iter().map(part).chain([json!({"type": "input_text", "text": message.text()})]).collect(),
    };
    object! {"role": message.role().name(), "content": content}
}

fn input(request: &Request) -> Vec<Object> {
    let (earlier, replay) = split_replay(request);
    let mut input: Vec<Object> = earlier.iter().map(message).collect();
    if let Some((reply, feedback)) = replay {
        input.extend(reply.blocks.iter().filter_map(|item| Object::of(item)));
        let output = |id: &str| object! {"type": "function_call_output", "call_id": id, "output": feedback};
        input.extend(reply.calls.iter().map(|call| output(&call.id)));
        input.extend(reply.calls.is_empty().then(|| object! {"role": "user", "content": feedback}));
    }
    input
}

impl Protocol for Responses {
    fn home(&self) -> Home {
        Home { name: "openai", base_url: "https://api.openai.com/v1", key_variable: "OPENAI_API_KEY" }
    }

    fn dialect(&self, model: &str, _: Strategy) -> Dialect {
        if model.starts_with("ft:") { Dialect::OPENAI_FINE_TUNED } else { Dialect::OPENAI }
    }

    fn path(&self, _: &str, _: bool) -> (Vec<String>, Option<&'static str>) {
        (segments("responses"), None)
    }

    fn body(&self, model: &str, request: &Request, streamed: bool) -> Result<Object, ModelError> {
        /// The API takes no smaller limit.
        const FEWEST_TOKENS: u64 = 16;
        let (name, schema) = (request.name(), request.schema().and_then(Json::parse));
        let body = object! {
            "model": model,
            "input": input(request),
            "temperature": request.temperature(),
            "max_output_tokens": request.max_output_tokens().map(|tokens| tokens.max(FEWEST_TOKENS)),
            "stream": streamed.then_some(true),
        };
        let named = object! {"name": name, "strict": request.is_strict()};
        let choice = match request.strategy() {
            Strategy::Text => return Ok(body),
            Strategy::Native => {
                return Ok(
                    body.with("text", object! {"format": named.with("type", "json_schema").with("schema", schema)})
                );
            }
            Strategy::ToolCall => json!({"type": "function", "name": name}),
            Strategy::AutoToolCall => json!("auto"),
        };
        let tool = named.with("type", "function").with("description", TOOL_DESCRIPTION).with("parameters", schema);
        Ok(body.with("tools", [tool]).with("tool_choice", choice).with("parallel_tool_calls", false))
    }

    fn whole(&self, turn: &mut Turn<'_>, body: Json<'_>) -> Result<(), ModelError> {
        turn.count(body.get("usage.input_tokens").number(), body.get("usage.output_tokens").number());
        for item in body.get("output").items() {
            turn.reply.blocks.push(item.raw().to_owned());
            match item.get("type").text().as_str() {
                "function_call" => turn.add_call(
                    None,
                    &item.get("call_id").text(),
                    &item.get("name").text(),
                    &item.get("arguments").arguments(),
                ),
                "message" => {
                    for part in item.get("content").items() {
                        match part.get("type").text().as_str() {
                            "refusal" => turn.add_refusal(&part.get("refusal").text()),
                            _ => turn.add_text(&part.get("text").text()),
                        }
                    }
                }
                _ => {}
            }
        }
        match (body.get("status").text().as_str(), body.get("incomplete_details.reason").text().as_str()) {
            ("completed", _) => turn.finish(Ending::Stopped),
            ("incomplete", reason) => {
                turn.finish(Ending::Cut);
                if reason == "content_filter" {
                    turn.add_refusal("a content filter stopped the reply");
                }
            }
            ("", _) => {}
            (status, _) => return Err(ModelError::transport(format!("openai left the response {status}"))),
        }
        Ok(())
    }

    fn event(&self, turn: &mut Turn<'_>, event: Json<'_>) -> Result<(), ModelError> {
        let (number, item) = (event.get("output_index").number().or(Some(0)), event.get("item"));
        match event.get("type").text().as_str() {
            "response.output_text.delta" => turn.add_text(&event.get("delta").text()),
            "response.output_item.added" if item.get("type").text() == "function_call" => {
                turn.add_call(number, &item.get("call_id").text(), &item.get("name").text(), "")
            }
            "response.function_call_arguments.delta" => turn.add_call(number, "", "", &event.get("delta").text()),
            "response.refusal.delta" => turn.add_refusal(&event.get("delta").text()),
            "response.completed" | "response.incomplete" | "response.failed" => {
                // The last event repeats the whole response, which must not be streamed again.
                let silent = Request { pieces: None, ..turn.request.clone() };
                let mut last = Turn::new(&silent);
                self.whole(&mut last, event.get("response"))?;
                let Reply { text, calls, .. } = std::mem::replace(&mut turn.reply, last.reply);
                if turn.reply.blocks.is_empty() {
                    (turn.reply.text, turn.reply.calls) = (text, calls);
                }
                (turn.refusal, turn.is_finished) = (last.refusal.or(turn.refusal.take()), last.is_finished);
            }
            _ => {}
        }
        Ok(())
    }
}
