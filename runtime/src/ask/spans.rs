//! Spans, by OpenTelemetry's conventions for generative AI. Fields that start with `otel.` are for the exporter.

use serde_json::{Value, json};
use tracing::Span;
use tracing::field::Empty;

use super::attempt::Attempt;
use super::client::Client;
use super::failure::Cause;
use super::job::Job;
use super::reply::Reply;
use super::request::Request;
use super::strategy::Strategy;
use crate::Message;
use crate::message::ToolCall;

/// The providers that the conventions name otherwise than we do.
const PROVIDERS: &[(&str, &str)] = &[
    ("azure", "azure.ai.openai"),
    ("gemini", "gcp.gemini"),
    ("mistral", "mistral_ai"),
    ("openai-chat", "openai"),
    ("xai", "x_ai"),
];

/// The provider and the model of a client, as far as they are known.
pub(super) fn names(client: &Client) -> (Option<&str>, Option<&str>) {
    let name = client.shared.model_name.as_deref();
    let Some((provider, model)) = name.and_then(|name| name.split_once(':')) else { return (None, name) };
    (Some(PROVIDERS.iter().find(|row| row.0 == provider).map_or(provider, |row| row.1)), Some(model))
}

pub(super) fn of_call(job: &Job<'_>) -> Span {
    tracing::info_span!("ask", schema = job.schema.name())
}

pub(super) fn of_agent(job: &Job<'_>) -> Span {
    let (provider, model) = names(&job.client);
    tracing::info_span!(
        "invoke_agent",
        schema = job.schema.name(),
        gen_ai.operation.name = "invoke_agent",
        gen_ai.provider.name = provider,
        gen_ai.request.model = model,
        error.type = Empty,
        otel.status_code = Empty,
    )
}

pub(super) fn of_tool(call: &ToolCall) -> Span {
    tracing::info_span!(
        "execute_tool",
        otel.name = format!("execute_tool {}", call.name),
        gen_ai.operation.name = "execute_tool",
        gen_ai.tool.name = call.name,
        gen_ai.tool.call.id = call.id,
        gen_ai.tool.type = "function",
        error.type = Empty,
        otel.status_code = Empty,
    )
}

fn conventional(message: &Message) -> Value {
    let call =
        |call: &ToolCall| json!({"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments});
    let content = match message.call_id() {
        Some(id) => json!({"type": "tool_call_response", "id": id, "response": message.text()}),
        None => json!({"type": "text", "content": message.text()}),
    };
    let parts: Value = [content].into_iter().chain(message.calls().iter().map(call)).collect();
    json!({"role": message.role().name(), "parts": parts})
}

pub(super) fn of_attempt(client: &Client, request: &Request, number: usize, is_streamed: bool) -> Span {
    let (provider, model) = names(client);
    let messages = || request.messages.iter().map(conventional).collect::<Value>().to_string();
    tracing::info_span!(
        "attempt",
        number,
        strategy = request.strategy.name(),
        otel.name = format!("chat {}", model.unwrap_or_default()).trim_end(),
        otel.kind = "client",
        gen_ai.operation.name = "chat",
        gen_ai.provider.name = provider,
        gen_ai.request.model = model,
        gen_ai.request.temperature = request.temperature(),
        gen_ai.request.seed = request.seed(),
        gen_ai.request.max_tokens = request.max_output_tokens(),
        gen_ai.request.stream = is_streamed.then_some(true),
        server.address = Empty,
        server.port = Empty,
        gen_ai.output.type = if request.strategy == Strategy::Native { "json" } else { "text" },
        gen_ai.input.messages = client.settings.traces_messages.then(messages),
        gen_ai.output.messages = Empty,
        gen_ai.response.id = Empty,
        gen_ai.response.model = Empty,
        gen_ai.response.finish_reasons = Empty,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        gen_ai.usage.cache_read.input_tokens = Empty,
        gen_ai.usage.cache_creation.input_tokens = Empty,
        gen_ai.usage.reasoning.output_tokens = Empty,
        error.type = Empty,
        otel.status_code = Empty,
    )
}

pub(super) fn record_reply(span: &Span, client: &Client, reply: &Reply) {
    if client.settings.traces_messages {
        let mut message = conventional(&reply.message());
        message["finish_reason"] = reply.receipt.finish_reason.as_deref().into();
        span.record("gen_ai.output.messages", json!([message]).to_string());
    }
}

pub(super) fn record_attempt(span: &Span, attempt: &Attempt) {
    let tokens = attempt.tokens();
    // Exporters turn an unsigned number into text.
    let signed = |count: u64| i64::try_from(count).unwrap_or(i64::MAX);
    span.record("gen_ai.response.id", attempt.response_id());
    span.record("gen_ai.response.model", attempt.model());
    span.record("gen_ai.response.finish_reasons", attempt.finish_reason().map(|reason| json!([reason]).to_string()));
    span.record("gen_ai.usage.input_tokens", signed(tokens.input));
    span.record("gen_ai.usage.output_tokens", signed(tokens.output));
    span.record("gen_ai.usage.cache_read.input_tokens", signed(tokens.cached));
    span.record("gen_ai.usage.cache_creation.input_tokens", signed(tokens.cache_writes));
    span.record("gen_ai.usage.reasoning.output_tokens", signed(tokens.reasoning));
    match &attempt.failure {
        Some(Cause::Model(error)) => {
            tracing::warn!(kind = error.kind().name(), "the request failed");
            record_error(span, error.kind().name());
        }
        Some(Cause::Reply(error)) => {
            tracing::info!(kind = error.kind().name(), tokens = tokens.total(), "the reply was refused")
        }
        None => tracing::debug!(repairs = attempt.repairs.len(), tokens = tokens.total(), "the reply fits"),
    }
}

pub(super) fn record_error(span: &Span, kind: &str) {
    span.record("error.type", kind).record("otel.status_code", "ERROR");
}
