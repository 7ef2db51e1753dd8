//! rig's responses and errors as ours.

use std::time::Duration;

use llm_output::ask::{AskErrorKind, ModelError, Reply, Request};
use llm_output::{Ending, ToolCall};
use rig_core::completion::{AssistantContent, CompletionResponse, FinishReason};
use rig_core::{ErrorKind, ProviderError};

/// Under this origin a turn keeps rig's own message. rig knows which model may be sent which part of it.
pub const ORIGIN: &str = "rig";

/// Arguments that rig could not parse are given as they came, to be repaired or refused.
pub fn call(content: &AssistantContent) -> Option<ToolCall> {
    let AssistantContent::ToolCall(call) = content else { return None };
    let parsed = || serde_json::Value::from(call.function.arguments.clone()).to_string();
    let arguments = call.function.invalid_arguments.clone().unwrap_or_else(parsed);
    Some(ToolCall::new(call.id.wire(), call.function.name.as_str(), arguments))
}

pub fn reply(response: &CompletionResponse) -> Result<Reply, ModelError> {
    let (ending, reason) = match response.finish_reason() {
        Some(FinishReason::ContentFilter) => {
            return Err(ModelError::new(AskErrorKind::Refusal, "a filter stopped the reply"));
        }
        Some(FinishReason::Length) => (Ending::Cut, Some("length".to_owned())),
        Some(FinishReason::Stop) => (Ending::Stopped, Some("stop".to_owned())),
        Some(FinishReason::ToolCalls) => (Ending::Stopped, Some("tool_calls".to_owned())),
        Some(FinishReason::Other(reason)) => (Ending::Unknown, Some(reason)),
        _ => (Ending::Unknown, None),
    };
    if let Some(why) = response.error.as_ref().or(response.aborted.as_ref()) {
        return Err(ModelError::transport(why));
    }
    let (usage, count) = (response.usage, Option::unwrap_or_default);
    let own = serde_json::to_string(&response.continued(response.choice.clone())).map_err(ModelError::transport)?;
    let reply = Reply::new(response.text())
        .with_ending(ending)
        .with_tokens(count(usage.input_tokens), count(usage.output_tokens))
        .with_token_details(count(usage.cached_input_tokens), count(usage.reasoning_tokens))
        .with_cache_writes(count(usage.cache_creation_input_tokens))
        .with_provider_data(ORIGIN, vec![own]);
    let reply = response.choice.iter().filter_map(call).fold(reply, Reply::with_tool_call);
    let reply = response.model().into_iter().fold(reply, Reply::with_model);
    let reply = response.response_id().into_iter().fold(reply, Reply::with_response_id);
    Ok(reason.into_iter().fold(reply, Reply::with_finish_reason))
}

pub fn failure(error: ProviderError, provider: &str, request: &Request) -> ModelError {
    let status = error.provider_response_status().map(|status| status.as_u16()).filter(|status| *status >= 300);
    let failure = match error.provider_response_body() {
        Some(body) => ModelError::from_response(provider, status, body, request),
        None if error.kind() == ErrorKind::Timeout => ModelError::new(AskErrorKind::Timeout, &error),
        None if error.is_retryable() || error.kind() == ErrorKind::Http => ModelError::transport(&error),
        // rig turns down what a model cannot do before it sends anything.
        None => ModelError::from_response(provider, Some(400), &error.to_string(), request),
    };
    let header = error.provider_response_headers().and_then(|headers| headers.get("retry-after")?.to_str().ok());
    let wait = header.and_then(|seconds| Duration::try_from_secs_f64(seconds.parse().ok()?).ok());
    wait.into_iter().fold(failure, ModelError::with_retry_after).with_source(error)
}
