//! What a failed response means. Providers differ in their words, not in their kinds, so one table serves all.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

use super::json::Json;
use super::secrets::Secrets;
use crate::Ending;
use crate::ask::error::Unsupported;
use crate::ask::{AskErrorKind, ModelError, Reply, Request, Strategy};

const LONGEST_MESSAGE: usize = 600;

/// Words in an error, in lower case, and what they mean whatever the status is.
const WORDS: &[(AskErrorKind, &[&str])] = &[
    (
        AskErrorKind::Quota,
        &["insufficient_quota", "credit_balance_exhausted", "usage_limit_exceeded", "spend_limit", "billing_error"],
    ),
    (AskErrorKind::Quota, &["credit balance is too low", "api usage limits", "spend limit", "insufficient balance"]),
    (
        AskErrorKind::Authentication,
        &["api_key_invalid", "api key not valid", "invalid_api_key", "authentication_error"],
    ),
    (AskErrorKind::Refusal, &["content_filter", "content_policy_violation", "flagged"]),
    (
        AskErrorKind::ContextTooLong,
        &["context_length_exceeded", "exceed_context_size", "context length", "context window", "context size"],
    ),
    (
        AskErrorKind::ContextTooLong,
        &["prompt is too long", "prompt too long", "input token count", "context limit", "maximum model length"],
    ),
];

/// The status that an error type stands for, where it comes inside a stream or under a 200.
const TYPES: &[(&str, u16)] =
    &[("rate_limit", 429), ("permission_error", 403), ("invalid_request", 400), ("invalid_prompt", 400)];

const OF_NATIVE: &[&str] = &[
    "response_format",
    "text.format",
    "output_config",
    "output_format",
    "output format",
    "invalid format",
    "mime_type",
    "mimetype",
    "response mime type",
    "structured output",
    "json mode",
    "json_object",
    "schema",
    "grammar",
    "requested parameters",
];
const OF_FORCING: &[&str] =
    &["tool_choice", "tool choice", "function_calling_config", "functioncallingconfig", "forced"];
const OF_TOOLS: &[&str] =
    &["tool", "function call", "function_declarations", "schema", "grammar", "requested parameters"];
/// These blame one schema and not the feature.
const OF_SCHEMA: &[&str] = &[
    "invalid schema",
    "invalid json schema",
    "invalid_json_schema",
    "invalid_function_parameters",
    "too complex",
    "too large",
    "too many",
    "nesting",
    "$ref",
    "grammar",
    "input_schema",
    ".schema",
    "properties",
    "keyword",
    "features not supported",
];
/// Local servers answer a request that they cannot serve with a 500, which these words tell from a crash.
const OF_LOCAL_500: &[&str] = &["schema", "grammar", "--jinja", "required for format"];

fn seconds(text: &str, unit: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? * unit).ok()
}

fn retry_after(headers: &HeaderMap, error: Json<'_>) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let until =
        |date: &str| Some(httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    let in_body = |detail: Json<'_>| seconds(detail.get("retryDelay").text().strip_suffix('s')?, 1.0);
    header("retry-after-ms")
        .and_then(|text| seconds(text, 0.001))
        .or_else(|| header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| until(text))))
        .or_else(|| error.get("details").items().find_map(in_body))
}

fn unsupported(strategy: Strategy, status: u16, words: &str) -> Option<Unsupported> {
    let has = |list: &[&str]| list.iter().any(|word| words.contains(word));
    let is_about_request = match status {
        400 | 422 | 501 => true,
        404 => words.contains("no endpoints found"),
        _ => status == 500 && has(OF_LOCAL_500),
    };
    let is_named = match strategy {
        Strategy::Native => has(OF_NATIVE) && !words.contains("image") && !words.contains("inline_data"),
        Strategy::ToolCall | Strategy::AutoToolCall => has(OF_TOOLS) || has(OF_FORCING),
        Strategy::Text => false,
    };
    let all_tools = strategy.uses_tool() && !has(OF_FORCING);
    (is_about_request && is_named).then(|| Unsupported { schema_only: has(OF_SCHEMA) || status == 500, all_tools })
}

/// A response that reports a failure.
pub(super) struct Failure<'a> {
    /// `None` for an error inside a stream or under a 200.
    pub status: Option<u16>,
    pub headers: &'a HeaderMap,
    pub body: &'a str,
}

/// The error inside a body or an event, if there is one.
pub(super) fn error_in(body: Json<'_>) -> Option<Json<'_>> {
    let body = body.items().next().unwrap_or(body);
    let is_error = body.get("type").text() == "error" || body.get("object").text() == "error";
    let in_choice = || body.get("choices").items().next().map(|choice| choice.get("error"));
    let inner = ["error", "response.error", "x_groq.error"].into_iter().map(|path| body.get(path));
    inner.chain(in_choice()).find(|error| !error.is_null()).or(is_error.then_some(body))
}

impl Failure<'_> {
    /// Groq reports output that does not fit as a failure. That is a reply to repair.
    pub fn into_outcome(self, provider: &str, request: &Request, secrets: &Secrets) -> Result<Reply, ModelError> {
        let body = Json::parse(self.body).unwrap_or(Json::NULL);
        let error = error_in(body).unwrap_or(body);
        let code = error.get("code");
        if matches!(code.text().as_str(), "tool_use_failed" | "json_validate_failed") {
            let text = error.get("failed_generation").text();
            let ending = if text.starts_with("max completion tokens reached") { Ending::Cut } else { Ending::Unknown };
            return Ok(Reply::new(text).with_ending(ending));
        }
        let texts =
            [error.get("message").text(), error.text(), error.get("detail").text(), self.body.trim().to_owned()];
        let message = texts.into_iter().find(|text| !text.is_empty()).unwrap_or_else(|| "no reason given".to_owned());
        // The rest of an error may quote the prompt, whose words say nothing of the failure.
        let said = ["code", "type", "status", "param", "details", "metadata.raw"].map(|key| error.get(key).raw());
        let words = format!("{message} {}", said.join(" ")).to_lowercase();
        let by_type = || TYPES.iter().find(|row| words.contains(row.0)).map(|row| row.1);
        let in_body = [code, error.get("status_code")].into_iter().find_map(|code| code.number()?.try_into().ok());
        let status = self.status.or(in_body).or_else(by_type).unwrap_or(500);
        let wait = retry_after(self.headers, error);

        let by_words = WORDS.iter().find(|row| row.1.iter().any(|word| words.contains(word))).map(|row| row.0);
        let kind = match (status, by_words) {
            (402, _) if wait.is_some() => AskErrorKind::RateLimit,
            (402, _) | (_, Some(AskErrorKind::Quota)) => AskErrorKind::Quota,
            (429, _) if error.get("details").raw().contains("PerDay") => AskErrorKind::Quota,
            (429 | 498, _) => AskErrorKind::RateLimit,
            (_, Some(kind)) => kind,
            (403, _) if !error.get("metadata.reasons").is_null() => AskErrorKind::Refusal,
            (401 | 403 | 407, _) => AskErrorKind::Authentication,
            (408 | 504, _) => AskErrorKind::Timeout,
            (413, _) => AskErrorKind::ContextTooLong,
            (409 | 500.., _) => AskErrorKind::Transport,
            _ => AskErrorKind::BadRequest,
        };
        let unsupported = unsupported(request.strategy(), status, &words).filter(|_| by_words.is_none());
        let kind = if unsupported.is_some() { AskErrorKind::BadRequest } else { kind };
        let message = secrets.hide(&message[..message.floor_char_boundary(8 * LONGEST_MESSAGE)]);
        let message = message[..message.floor_char_boundary(LONGEST_MESSAGE)].replace(char::is_control, " ");
        let how = self.status.map_or("reported".to_owned(), |status| format!("answered {status}"));
        let mut failure = ModelError::new(kind, format!("{provider} {how}: {message}"));
        failure.unsupported = unsupported;
        failure.is_transient = match self.headers.get("x-should-retry").map(|value| value.as_bytes()) {
            Some(b"true") if kind != AskErrorKind::Quota => true,
            Some(b"false") => false,
            _ => failure.is_transient || (status == 422 && provider == "groq"),
        };
        Err(wait.into_iter().fold(failure, ModelError::with_retry_after))
    }
}
