//! Gemini's `generateContent`.

use serde_json::json;

use super::json::{Json, Object, object};
use super::protocol::{Home, Protocol, TOOL_DESCRIPTION, Turn, base64, segments, split_replay, system_text};
use crate::ask::{Dialect, ModelError, Request, Strategy};
use crate::{Attachment, Ending, Message, Role};

pub(super) struct Gemini;

const FILTERS: &[&str] =
    &["SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY"];

fn content(message: &Message) -> Object {
    let part = |file: &Attachment| json!({"inlineData": {"mimeType": file.media_type(), "data": base64(file)}});
    let text = (!message.text().is_empty()).then(|| json!({"text": message.text()}));
    let parts: Vec<_> = message.attachments().iter().map(part).chain(text).collect();
    object! {"role": if message.role() == Role::Assistant { "model" } else { "user" }, "parts": parts}
}

fn contents(request: &Request) -> Vec<Object> {
    let (earlier, replay) = split_replay(request);
    let mut contents: Vec<Object> = earlier.iter().filter(|one| one.role() != Role::System).map(content).collect();
    if let Some((reply, feedback)) = replay {
        let parts: Vec<Json<'_>> = reply.blocks.iter().filter_map(|part| Json::parse(part)).collect();
        let calls = parts.iter().map(|part| part.get("functionCall")).filter(|call| !call.is_null());
        let response = |call: Json<'_>| object! {"id": call.get("id"), "name": call.get("name"), "response": json!({"error": feedback})};
        let mut answers: Vec<Object> = calls.map(|call| object! {"functionResponse": response(call)}).collect();
        answers.extend(answers.is_empty().then(|| object! {"text": feedback}));
        contents.extend([object! {"role": "model", "parts": parts}, object! {"role": "user", "parts": answers}]);
    }
    contents
}

impl Protocol for Gemini {
    fn home(&self) -> Home {
        Home { name: "gemini", base_url: "https://generativelanguage.googleapis.com", key_variable: "GEMINI_API_KEY" }
    }

    fn dialect(&self, _: &str, _: Strategy) -> Dialect {
        Dialect::GEMINI
    }

    fn path(&self, model: &str, streamed: bool) -> (Vec<String>, Option<&'static str>) {
        let method = if streamed { "streamGenerateContent" } else { "generateContent" };
        let mut path = segments("v1beta/models");
        path.push(format!("{}:{method}", model.strip_prefix("models/").unwrap_or(model)));
        (path, streamed.then_some("alt=sse"))
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        key.map(|key| ("x-goog-api-key", key.to_owned())).into_iter().collect()
    }

    fn body(&self, _: &str, request: &Request, _: bool) -> Result<Object, ModelError> {
        let (name, schema) = (request.name(), request.schema().and_then(Json::parse));
        let is_native = request.strategy() == Strategy::Native;
        let config = object! {
            "temperature": request.temperature(),
            "seed": request.seed().map(u32::cast_signed),
            "maxOutputTokens": request.max_output_tokens(),
            "responseMimeType": is_native.then_some("application/json"),
            "responseJsonSchema": schema.filter(|_| is_native),
        };
        let body = object! {
            "systemInstruction": system_text(request.messages())?.map(|text| json!({"parts": [{"text": text}]})),
            "contents": contents(request),
            "generationConfig": config.or_nothing(),
        };
        let calling = match request.strategy() {
            Strategy::Text | Strategy::Native => return Ok(body),
            Strategy::ToolCall => json!({"mode": "ANY", "allowedFunctionNames": [name]}),
            Strategy::AutoToolCall => json!({"mode": "AUTO"}),
        };
        let function = object! {"name": name, "description": TOOL_DESCRIPTION, "parametersJsonSchema": schema};
        Ok(body
            .with("tools", [object! {"functionDeclarations": [function]}])
            .with("toolConfig", json!({"functionCallingConfig": calling})))
    }

    fn whole(&self, turn: &mut Turn<'_>, body: Json<'_>) -> Result<(), ModelError> {
        let usage = body.get("usageMetadata");
        let output =
            ["candidatesTokenCount", "thoughtsTokenCount"].into_iter().filter_map(|key| usage.get(key).number());
        turn.count(usage.get("promptTokenCount").number(), output.reduce(u64::saturating_add));
        let blocked = body.get("promptFeedback.blockReason").text();
        if !blocked.is_empty() {
            turn.add_refusal(&format!("the prompt was blocked for {blocked}"));
            turn.finish(Ending::Unknown);
        }
        let Some(candidate) = body.get("candidates").items().next() else { return Ok(()) };
        for part in candidate.get("content.parts").items() {
            turn.reply.blocks.push(part.raw().to_owned());
            let call = part.get("functionCall");
            if !call.is_null() {
                let arguments = if call.get("args").is_null() { "{}".to_owned() } else { call.get("args").arguments() };
                turn.add_call(None, &call.get("id").text(), &call.get("name").text(), &arguments);
            } else if !part.get("thought").is_true() {
                turn.add_text(&part.get("text").text());
            }
        }
        match candidate.get("finishReason").text().as_str() {
            "" | "FINISH_REASON_UNSPECIFIED" => {}
            "STOP" => turn.finish(Ending::Stopped),
            "MAX_TOKENS" => turn.finish(Ending::Cut),
            reason if FILTERS.contains(&reason) => {
                turn.add_refusal(&format!("the reply was stopped for {reason}"));
                turn.finish(Ending::Unknown);
            }
            // A call that the server could not read is quoted, and may be repaired.
            "MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL" => {
                let said = candidate.get("finishMessage").text();
                turn.add_text(said.strip_prefix("Malformed function call:").unwrap_or_default());
                turn.reply.blocks.clear();
                turn.finish(Ending::Unknown);
            }
            reason => return Err(ModelError::transport(format!("gemini gave up on the reply: {reason}"))),
        }
        Ok(())
    }
}
