//! Gemini's `generateContent`.

use serde_json::json;

use super::draft::{Draft, Usage};
use super::json::{Json, Object, listed, object};
use super::logprobs::{self, ALTERNATIVES};
use super::protocol::{Credential, Home, Protocol, Sending, base64, description, segments, system_text, turns};
use crate::ask::dialect::Dialect;
use crate::ask::failure::{AskErrorKind, ModelError};
use crate::ask::request::ToolSpec;
use crate::ask::strategy::Strategy;
use crate::message::ToolCall;
use crate::{Attachment, Ending, Message, Role};

pub(super) struct Gemini;

/// Parts of the finish reasons that a policy causes.
const FILTERS: &[&str] =
    &["ESCALATION", "SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED", "SPII", "ARMOR", "JAILBREAK"];
/// What Gemini takes in place of a signature, on a call that another model made.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";
const USAGE: Usage = Usage {
    input: &["promptTokenCount", "toolUsePromptTokenCount"],
    output: &["candidatesTokenCount", "thoughtsTokenCount"],
    total: "totalTokenCount",
    cached: "cachedContentTokenCount",
    cache_writes: "",
    reasoning: "thoughtsTokenCount",
};

/// Models before the third generation think by a budget of tokens, and check no signatures.
fn is_early(model: &str) -> bool {
    ["gemini-1", "gemini-2"].iter().any(|name| model.contains(name))
}

fn thinking(model: &str, effort: &str) -> Object {
    let budgets = [("none", 0), ("minimal", 512), ("low", 1024), ("medium", 8192), ("high", 24_576)];
    match budgets.iter().find(|row| row.0 == effort && is_early(model)) {
        Some((_, tokens)) => object! {"thinkingBudget": tokens},
        None => object! {"thinkingLevel": effort},
    }
}

fn file_part(file: &Attachment) -> Object {
    object! {"inlineData": json!({"mimeType": file.media_type(), "data": base64(file)})}
}

/// A tool's result. Gemini reads a `$ref` in it as the name of a file, so JSON that has one goes as text.
fn function_response(result: &Message, id: Option<&Json<'_>>, has_files_inside: bool) -> Object {
    let key = if result.is_error() { "error" } else { "output" };
    let response = match Json::parse(result.text()) {
        Some(json) if result.is_json() && !result.text().contains("\"$ref\"") => Object::default().with(key, json),
        _ => Object::default().with(key, result.text()),
    };
    let files = if has_files_inside { result.attachments() } else { &[] };
    let parts = listed(files.iter().map(file_part));
    object! {"functionResponse": object! {"id": id, "name": result.tool_name(), "response": response, "parts": parts}}
}

/// The results of one turn. Early models take their files only beside them.
fn result_parts(model: &str, results: &[Message], ids: &[Json<'_>]) -> Vec<Object> {
    let is_early = is_early(model);
    let response = |(at, result): (usize, &Message)| function_response(result, ids.get(at), !is_early);
    let mut parts: Vec<Object> = results.iter().enumerate().map(response).collect();
    if is_early {
        parts.extend(results.iter().flat_map(Message::attachments).map(file_part));
    }
    parts
}

fn plain_parts(message: &Message) -> Vec<Object> {
    let text = (!message.text().is_empty()).then(|| object! {"text": message.text()});
    message.attachments().iter().map(file_part).chain(text).collect()
}

/// The model's parts as they came, with the calls as the history has them.
fn model_parts(sending: &Sending<'_>, message: &Message) -> Vec<Object> {
    let function =
        |own: Object, call: &ToolCall| own.with("name", call.name()).with("args", Json::parse(call.arguments()));
    let (blocks, mut calls) = (sending.blocks(message), message.calls().iter());
    let sendable = |part: &Json<'_>| match part.get("functionCall") {
        own if own.is_null() => Some(Object::copy(*part)),
        own => calls.next().map(|call| Object::copy(*part).with("functionCall", function(Object::copy(own), call))),
    };
    let mut parts = if blocks.is_empty() { plain_parts(message) } else { blocks.iter().filter_map(sendable).collect() };
    let signature = (!is_early(sending.model)).then_some(NO_SIGNATURE);
    parts.extend(
        calls.map(|call| object! {"functionCall": function(Object::default(), call), "thoughtSignature": signature}),
    );
    parts
}

fn contents(sending: &Sending<'_>, messages: &[Message]) -> Vec<Object> {
    // A result has an id only if Gemini gave its call one. Else their order ties them together.
    let mut ids: Vec<Json<'_>> = Vec::new();
    let mut contents = Vec::new();
    for group in turns(messages) {
        contents.push(match group[0].role() {
            Role::System | Role::User => object! {"role": "user", "parts": plain_parts(&group[0])},
            Role::Assistant => object! {"role": "model", "parts": model_parts(sending, &group[0])},
            Role::Tool => object! {"role": "user", "parts": result_parts(sending.model, group, &ids)},
        });
        let calls = sending.blocks(&group[0]).into_iter().map(|part| part.get("functionCall"));
        ids = calls.filter(|call| !call.is_null()).map(|call| call.get("id")).collect();
    }
    contents
}

fn declaration(tool: &ToolSpec) -> Object {
    object! {"name": tool.name(), "description": description(tool), "parametersJsonSchema": Json::parse(tool.schema())}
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

    fn headers(&self, credential: Option<Credential<'_>>) -> Vec<(&'static str, String)> {
        match credential {
            Some(Credential::Key(key)) => vec![("x-goog-api-key", key.to_owned())],
            token => token.map(Credential::bearer).into_iter().collect(),
        }
    }

    fn body(&self, sending: &Sending<'_>) -> Result<Object, ModelError> {
        let (request, schema) = (sending.request, sending.output_schema());
        let config = object! {
            "temperature": request.temperature(),
            "seed": request.seed().map(u32::cast_signed),
            "maxOutputTokens": request.max_output_tokens(),
            "thinkingConfig": sending.effort.map(|effort| thinking(sending.model, effort)),
            "responseLogprobs": request.wants_logprobs().then_some(true),
            "logprobs": request.wants_logprobs().then_some(ALTERNATIVES),
            "responseMimeType": schema.map(|_| "application/json"),
            "responseJsonSchema": schema,
        };
        let mode = if request.strategy() == Strategy::ToolCall { "ANY" } else { "AUTO" };
        let calling = object! {"mode": mode, "allowedFunctionNames": sending.forced_tool().map(|name| [name])};
        Ok(object! {
            "systemInstruction": system_text(request.messages())?.map(|text| json!({"parts": [{"text": text}]})),
            "contents": contents(sending, &sending.messages()?),
            "generationConfig": config.or_nothing(),
            "tools": listed(request.tools().iter().map(declaration)).map(|all| [object! {"functionDeclarations": all}]),
            "toolConfig": request.strategy().uses_tool().then(|| object! {"functionCallingConfig": calling}),
        })
    }

    fn whole(&self, draft: &mut Draft<'_>, body: Json<'_>) -> Result<(), ModelError> {
        draft.identify(body.get("modelVersion"), body.get("responseId"));
        let usage = body.get("usageMetadata");
        draft.count(usage, &USAGE);
        let blocked = draft.finish_reason(body.get("promptFeedback.blockReason"));
        if !blocked.is_empty() {
            draft.add_refusal(&format!("the prompt was blocked for {blocked}"));
            draft.finish(Ending::Unknown);
        }
        let mut candidates = body.get("candidates").items();
        let candidate = candidates.find(|one| one.get("index").number().unwrap_or(0) == 0).unwrap_or(Json::NULL);
        draft.add_logprobs(|| logprobs::of_gemini(candidate.get("logprobsResult")));
        for part in candidate.get("content.parts").items() {
            draft.blocks.push(part.raw().to_owned());
            let call = part.get("functionCall");
            if !call.is_null() {
                let arguments = if call.get("args").is_null() { "{}".to_owned() } else { call.get("args").arguments() };
                draft.add_call(None, &call.get("id").text(), &call.get("name").text(), &arguments);
            } else if !part.get("thought").is_true() {
                draft.add_text(&part.get("text").text());
            }
        }
        match draft.finish_reason(candidate.get("finishReason")).as_str() {
            "" | "FINISH_REASON_UNSPECIFIED" => {}
            "STOP" => draft.finish(Ending::Stopped),
            "MAX_TOKENS" | "CONTINUATION" => draft.finish(Ending::Cut),
            reason if FILTERS.iter().any(|filter| reason.contains(filter)) => {
                draft.add_refusal(
                    format!("the reply was stopped for {reason} {}", candidate.get("finishMessage").text()).trim_end(),
                );
                draft.finish(Ending::Unknown);
            }
            "PUP_LIMITED_DISABLED" => {
                let message = "gemini has limited or disabled the account under its use policy: PUP_LIMITED_DISABLED";
                return Err(ModelError::new(AskErrorKind::Authentication, message));
            }
            // A call that the server could not read is quoted, and may be repaired.
            "MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL" => {
                let said = candidate.get("finishMessage").text();
                draft.add_text(said.strip_prefix("Malformed function call:").unwrap_or_default());
                draft.blocks.retain(|_| !draft.reply.calls.is_empty());
                draft.finish(Ending::Unknown);
            }
            reason => return Err(ModelError::transport(format!("gemini gave up on the reply: {reason}"))),
        }
        draft.is_over = draft.is_finished && !usage.is_null();
        Ok(())
    }
}
