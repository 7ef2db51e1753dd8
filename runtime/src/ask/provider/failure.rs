//! What a failed response means. Providers differ in their words, not in their kinds, so one table serves all.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

use super::json::Json;
use super::remedy::{BARE_REFUSAL, Blamed, OF_LOGPROBS, Sent};
use super::secrets::Secrets;
use crate::Ending;
use crate::ask::failure::{AskErrorKind, ModelError, Remedy, Unsupported};
use crate::ask::reply::Reply;
use crate::ask::request::Request;
use crate::ask::strategy::Strategy;

const LONGEST_MESSAGE: usize = 600;

/// Codes and types, in lower case, and what they mean whatever the status is.
const CODES: &[(AskErrorKind, &[&str])] = &[
    (
        AskErrorKind::Quota,
        &["insufficient_quota", "credit_balance_exhausted", "usage_limit_exceeded", "spend_limit", "billing_"],
    ),
    (AskErrorKind::Authentication, &["api_key_invalid", "invalid_api_key", "authentication_error", "unauthenticated"]),
    (AskErrorKind::Refusal, &["content_filter", "_policy", "policyviolation", "moderation_blocked"]),
    (AskErrorKind::ContextTooLong, &["context_length_exceeded", "exceed_context_size"]),
];
const OF_UNKNOWN_MODEL: &[&str] = &["model_not_found", "invalid_model", "deploymentnotfound", "model_decommissioned"];

/// For servers whose codes say too little. Each has a space, so that no field's name can pass for it.
const PHRASES: &[(AskErrorKind, &[&str])] = &[
    (
        AskErrorKind::Quota,
        &["credit balance is too low", "api usage limits", "spend limit", "spending limit", "insufficient balance"],
    ),
    (AskErrorKind::Authentication, &["api key not valid", "incorrect api key", "invalid api key"]),
    (AskErrorKind::Refusal, &["was flagged", "been flagged", "content filtering policy", "content management policy"]),
    (AskErrorKind::ContextTooLong, &["context length", "context window", "context size", "context limit"]),
    (
        AskErrorKind::ContextTooLong,
        &[
            "prompt is too long",
            "prompt too long",
            "input token count",
            "maximum model length",
            "maximum prompt length",
        ],
    ),
];
/// The same for a model that is not there.
const NO_SUCH_MODEL: &[&str] =
    &["model not found", "model not exist", "invalid model", "unknown model", "not a valid model"];

/// The status that an error type stands for, where it comes inside a stream or under a 200.
const TYPES: &[(&str, u16)] = &[
    ("rate_limit", 429),
    ("not_found", 404),
    ("permission_error", 403),
    ("invalid_request", 400),
    ("invalid_prompt", 400),
];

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
    &["tool", "strict", "function call", "function_declarations", "schema", "grammar", "requested parameters"];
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
    BARE_REFUSAL,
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

/// Adds the names in a schema, which a server may quote.
fn add_names(schema: &serde_json::Value, names: &mut Vec<String>) {
    names.extend(schema["properties"].as_object().into_iter().flat_map(|fields| fields.keys().cloned()));
    names.extend(schema["enum"].as_array().into_iter().flatten().filter_map(|value| value.as_str().map(str::to_owned)));
    match schema {
        serde_json::Value::Object(members) => members.values().for_each(|inner| add_names(inner, names)),
        serde_json::Value::Array(items) => items.iter().for_each(|inner| add_names(inner, names)),
        _ => {}
    }
}

/// `message` in lower case, less the request's own names where it quotes them: `In context=('properties', 'flagged')`.
fn own_words(message: &str, request: &Request) -> String {
    let mut names: Vec<String> = request.tools().iter().map(|tool| tool.name().to_owned()).collect();
    for schema in request.tools().iter().chain(request.output_schema()).map(|spec| spec.schema()) {
        add_names(&serde_json::from_str(schema).unwrap_or_default(), &mut names);
    }
    let mut words = message.to_lowercase();
    // A weather report has a field of this name too. An error about that one speaks of the schema.
    let is_of_schema = ["schema", "propert", "context=", "required"].iter().any(|word| words.contains(word));
    if request.temperature().is_some() && !is_of_schema {
        names.retain(|name| !name.eq_ignore_ascii_case("temperature"));
    }
    for name in names.iter().map(|name| name.to_lowercase()).filter(|name| !name.is_empty()) {
        for (before, after) in
            [("'", "'"), ("\"", "\""), ("`", "`"), ("[", "]"), ("properties.", ""), ("properties/", "")]
        {
            words = words.replace(&format!("{before}{name}{after}"), &format!("{before}{after}"));
        }
    }
    words
}

/// What an error says of itself, in lower case.
struct Said {
    status: u16,
    codes: String,
    words: String,
}

fn kind_in(table: &[(AskErrorKind, &[&str])], text: &str) -> Option<AskErrorKind> {
    table.iter().find(|row| row.1.iter().any(|word| text.contains(word))).map(|row| row.0)
}

impl Said {
    fn has(&self, list: &[&str]) -> bool {
        list.iter().any(|word| self.words.contains(word) || self.codes.contains(word))
    }

    /// What the code tells, or else the words, where the status leaves room for them.
    fn told_kind(&self) -> Option<AskErrorKind> {
        let is_vague = matches!(self.status, 400 | 403 | 413 | 422 | 429 | 500);
        kind_in(CODES, &self.codes).or_else(|| kind_in(PHRASES, &self.words).filter(|_| is_vague))
    }

    fn kind(&self, error: Json<'_>, has_wait: bool) -> AskErrorKind {
        match (self.status, self.told_kind()) {
            (402, _) if has_wait => AskErrorKind::RateLimit,
            (402, _) | (_, Some(AskErrorKind::Quota)) => AskErrorKind::Quota,
            (429, _) if error.get("details").raw().contains("PerDay") => AskErrorKind::Quota,
            (429 | 498, _) => AskErrorKind::RateLimit,
            (_, Some(kind)) => kind,
            (403, _) if !error.get("metadata.reasons").is_null() => AskErrorKind::Refusal,
            (401 | 403 | 407, _) => AskErrorKind::Authentication,
            (408 | 504, _) => AskErrorKind::Timeout,
            (413, _) => AskErrorKind::ContextTooLong,
            // Local servers answer so for input that the model cannot take.
            (500, _) if self.has(&["not support", "unsupported "]) => AskErrorKind::BadRequest,
            (409 | 500 | 502.., _) => AskErrorKind::Transport,
            _ => AskErrorKind::BadRequest,
        }
    }

    fn is_about_request(&self) -> bool {
        match self.status {
            400 | 422 | 501 => true,
            // OpenAI: "You are not allowed to request logprobs from this model".
            403 => self.has(OF_LOGPROBS),
            404 => self.has(&["no endpoints found"]),
            status => status == 500 && self.has(OF_LOCAL_500),
        }
    }

    /// What may get the request through: a change of its settings, another strategy, or the one and then the other.
    fn ways_out(&self, sent: Sent<'_>) -> (Option<Remedy>, Option<Unsupported>) {
        let is_open = matches!(self.told_kind(), None | Some(AskErrorKind::ContextTooLong));
        if !self.is_about_request() || !is_open {
            return (None, None);
        }
        match sent.blamed(&self.words) {
            Blamed::Setting(remedy) => (remedy, None),
            Blamed::Unknown(suspects) => (Some(Remedy::TryWithout(suspects)), self.unsupported(sent.request)),
            Blamed::Other => (None, self.unsupported(sent.request)),
        }
    }

    fn unsupported(&self, request: &Request) -> Option<Unsupported> {
        let has_files = request.messages().iter().any(|message| !message.attachments().is_empty());
        let is_about_file = has_files && self.has(&["image", "inline_data"]);
        let is_named = match request.strategy() {
            Strategy::Text => return None,
            Strategy::Native => self.has(OF_NATIVE),
            Strategy::ToolCall | Strategy::AutoToolCall => self.has(OF_TOOLS) || self.has(OF_FORCING),
        };
        let is_turned_down = (is_named || self.has(&[BARE_REFUSAL])) && !is_about_file;
        let all_tools = request.strategy().uses_tool() && !self.has(OF_FORCING);
        let schema_only = self.has(OF_SCHEMA) || self.status == 500;
        let is_strict = request.tools().iter().chain(request.output_schema()).any(|spec| spec.is_strict());
        let blames_mode = schema_only || self.has(&["strict", "structured output"]);
        let strict_only = is_strict && blames_mode && !self.has(OF_FORCING);
        (is_turned_down && self.told_kind().is_none()).then_some(Unsupported { schema_only, all_tools, strict_only })
    }

    fn is_about_model(&self) -> bool {
        self.status == 404 || self.has(OF_UNKNOWN_MODEL) || self.has(NO_SUCH_MODEL)
    }
}

fn message_of(error: Json<'_>) -> Option<String> {
    [error.get("message"), error, error.get("detail")].map(Json::text).into_iter().find(|text| !text.is_empty())
}

fn codes_of(error: Json<'_>) -> String {
    let own = ["code", "type", "status", "details.error_code", "innererror.code"].map(|key| error.get(key));
    own.into_iter()
        .chain(error.get("details").items().map(|detail| detail.get("reason")))
        .map(|code| code.text() + " ")
        .collect()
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
    pub fn into_outcome(self, provider: &str, sent: Sent<'_>, secrets: &Secrets) -> Result<Reply, ModelError> {
        let body = Json::parse(self.body).unwrap_or(Json::NULL);
        let error = error_in(body).unwrap_or(body);
        let code = error.get("code");
        if matches!(code.text().as_str(), "tool_use_failed" | "json_validate_failed") {
            let text = error.get("failed_generation").text();
            let ending = if text.starts_with("max completion tokens reached") { Ending::Cut } else { Ending::Unknown };
            return Ok(Reply::new(text).with_ending(ending));
        }
        // OpenRouter passes on the error of the host behind it.
        let raw = error.get("metadata.raw").arguments();
        let upstream = Json::parse(&raw).map_or(Json::NULL, |raw| error_in(raw).unwrap_or(raw));
        let own = message_of(error).or(Some(self.body.trim().to_owned())).filter(|text| !text.is_empty());
        let messages =
            own.into_iter().chain(message_of(upstream).or(Some(raw.clone())).filter(|text| !text.is_empty()));
        let message = messages
            .reduce(|own, upstream| format!("{own}: {upstream}"))
            .unwrap_or_else(|| "no reason given".to_owned());
        let message = &message[..message.floor_char_boundary(8 * LONGEST_MESSAGE)];

        let codes = [error, upstream].map(codes_of).concat().to_lowercase();
        let by_type = || TYPES.iter().find(|row| codes.contains(row.0)).map(|row| row.1);
        let in_body = [code, error.get("status_code")].into_iter().find_map(|code| code.number()?.try_into().ok());
        let status = self.status.or(in_body).or_else(by_type).unwrap_or(500);
        let violations = error.get("details").items().flat_map(|detail| detail.get("fieldViolations").items());
        let places: String =
            violations.map(|violation| violation.get("field").text()).chain([error.get("param").text()]).collect();
        let said = Said { status, codes, words: own_words(&format!("{message} {places}"), sent.request) };

        let wait = retry_after(self.headers, error);
        let (remedy, unsupported) = said.ways_out(sent);
        let kind = if unsupported.is_some() { AskErrorKind::BadRequest } else { said.kind(error, wait.is_some()) };
        let message = secrets.hide(message);
        let message = &message[..message.floor_char_boundary(LONGEST_MESSAGE)];
        let how = self.status.map_or("reported".to_owned(), |status| format!("answered {status}"));
        let mut failure = ModelError::new(kind, format!("{provider} {how}: {message}"));
        let has_way_out = remedy.is_some() || unsupported.is_some();
        (failure.remedy, failure.unsupported) = (remedy.map(Box::new), unsupported);
        failure.is_transient = match self.headers.get("x-should-retry").map(|value| value.as_bytes()) {
            Some(b"true") if kind != AskErrorKind::Quota => true,
            Some(b"false") => false,
            _ => failure.is_transient || (status == 422 && provider == "groq"),
        };
        if kind == AskErrorKind::BadRequest && !has_way_out && said.is_about_model() {
            failure = failure.lasting();
        }
        Err(wait.into_iter().fold(failure, ModelError::with_retry_after))
    }
}

impl ModelError {
    /// What an HTTP failure means, judged as the built-in providers judge theirs. For a model on another client.
    ///
    /// Needs the feature of any provider. The message holds the server's words as they are, with any key that it echoes.
    pub fn from_response(provider: &str, status: Option<u16>, body: &str, request: &Request) -> ModelError {
        let failure = Failure { status, headers: &HeaderMap::new(), body };
        let sent = Sent { request, effort: None, default_limit: None };
        match failure.into_outcome(provider, sent, &Secrets::default()) {
            Ok(_) => ModelError::transport(format!("{provider} could not read what its model wrote")),
            Err(mut error) => {
                error.message = error.message.replace(char::is_control, " ");
                error
            }
        }
    }
}
