//! Our requests as rig's.

use std::collections::HashMap;
use std::fmt::Display;

use base64::Engine;
use llm_output::ask::{AskErrorKind, ModelError, Request, Strategy, ToolSpec};
use llm_output::{Attachment, Message, Role, ToolCall};
use rig_core::completion::{CompletionRequest, OnUnsupported, ToolDefinition};
use rig_core::message::{self as rig, AssistantContent, AssistantMessage, CallId, MimeType, ToolName, UserContent};

use crate::incoming;

fn bad_request(why: impl Display) -> ModelError {
    ModelError::new(AskErrorKind::BadRequest, why)
}

fn name(name: &str) -> Result<ToolName, ModelError> {
    ToolName::new(name).map_err(bad_request)
}

fn attachment(file: &Attachment) -> Result<UserContent, ModelError> {
    let data = base64::engine::general_purpose::STANDARD.encode(file.bytes());
    match rig::MediaType::from_mime_type(file.media_type()) {
        Some(rig::MediaType::Image(kind)) => Ok(UserContent::image_base64(data, Some(kind), None)),
        Some(rig::MediaType::Document(kind)) => Ok(UserContent::document_base64(data, Some(kind))),
        _ => Err(bad_request(format!("rig takes no file of the type {}", file.media_type()))),
    }
}

fn call(call: &ToolCall) -> Result<AssistantContent, ModelError> {
    let function = rig::ToolFunction::parse(name(call.name())?, call.arguments());
    Ok(AssistantContent::ToolCall(rig::ToolCall::from_wire(call.id(), function)))
}

/// The turn as rig gave it, if it did, with the calls as the history has them.
fn assistant(message: &Message) -> Result<AssistantMessage, ModelError> {
    let saved = message.provider_data(incoming::ORIGIN).first().and_then(|json| serde_json::from_str(json).ok());
    let text = (!message.text().is_empty()).then(|| AssistantContent::text(message.text()));
    let mut turn = saved.unwrap_or_else(|| AssistantMessage::new(text.into_iter().collect()));
    let mut calls = message.calls().iter();
    for content in &mut turn.content {
        if let Some((own, kept)) = incoming::call(content).and_then(|own| Some((own, calls.next()?))) {
            let arguments = |call: &ToolCall| call.arguments().parse::<serde_json::Value>().ok();
            if (own.id(), own.name(), arguments(&own)) != (kept.id(), kept.name(), arguments(kept)) {
                *content = call(kept)?;
            }
        }
    }
    turn.content.extend(calls.map(call).collect::<Result<Vec<_>, _>>()?);
    Ok(turn)
}

fn history(messages: &[Message]) -> Result<Vec<rig::Message>, ModelError> {
    let (mut all, mut ids) = (Vec::new(), HashMap::<String, CallId>::new());
    for group in messages.chunk_by(|a, b| a.role() == Role::Tool && b.role() == Role::Tool) {
        let result = |result: &Message| {
            let call =
                result.call_id().and_then(|id| ids.get(id)).ok_or_else(|| bad_request("a result answers no call"))?;
            let (name, content) =
                (name(result.tool_name().unwrap_or_default())?, vec![rig::ToolResultContent::text(result.text())]);
            Ok(UserContent::ToolResult(rig::ToolResult {
                call: call.clone(),
                name,
                content,
                is_error: result.is_error(),
            }))
        };
        let message = &group[0];
        all.push(match message.role() {
            Role::System if message.attachments().is_empty() => {
                rig::Message::System { content: message.text().to_owned() }
            }
            Role::User => {
                let content =
                    message.attachments().iter().map(attachment).chain([Ok(UserContent::text(message.text()))]);
                rig::Message::User { content: content.collect::<Result<_, _>>()? }
            }
            Role::Tool => rig::Message::User { content: group.iter().map(result).collect::<Result<_, _>>()? },
            Role::Assistant if message.attachments().is_empty() => {
                let turn = assistant(message)?;
                for content in &turn.content {
                    if let AssistantContent::ToolCall(call) = content {
                        ids.insert(call.id.wire().into_owned(), call.id.clone());
                    }
                }
                rig::Message::Assistant(turn)
            }
            role => return Err(bad_request(format!("rig cannot be sent this {} message", role.name()))),
        });
    }
    Ok(all)
}

fn tool(tool: &ToolSpec) -> Result<ToolDefinition, ModelError> {
    let parameters = tool.schema().parse().map_err(bad_request)?;
    Ok(ToolDefinition { name: name(tool.name())?, description: tool.description().to_owned(), parameters })
}

pub fn request(request: &Request) -> Result<CompletionRequest, ModelError> {
    // A provider that takes no seed is sent none.
    let mut sent = CompletionRequest::new("").on_unsupported(OnUnsupported::Ignore);
    sent.chat_history = history(request.messages())?;
    sent.tools = request.tools().iter().map(tool).collect::<Result<_, _>>()?;
    (sent.temperature, sent.max_tokens) = (request.temperature(), request.max_output_tokens());
    sent.tool_choice = (request.strategy() == Strategy::ToolCall).then_some(rig::ToolChoice::Required);
    let schema = request.output_schema().map(ToolSpec::schema);
    sent.output_schema = schema.map(serde_json::from_str).transpose().map_err(bad_request)?;
    Ok(request.seed().into_iter().fold(sent, |sent, seed| sent.seed(seed.into())))
}
