use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use llm_output::ask::{AskErrorKind as Kind, Client, Provider, Strategy};
use llm_output_tests::mock::{Mock, Response};
use llm_output_tests::types::{Part, Recipe};
use serde_json::{Value, json};

use crate::{BOLT, KEY, PROTOCOLS, ask, client, provider, text};

fn failure(status: u16, error: Value) -> Response {
    Response::json(status, json!({"error": error}))
}

fn saying(status: u16, message: &str) -> Response {
    failure(status, json!({"message": message}))
}

#[test]
fn each_failure_has_its_kind_and_is_retried_or_not() {
    let quota = |id: &str| json!({"code": 429, "message": "You exceeded your current quota", "details": [{"violations": [{"quotaId": id}]}]});
    let mut rows = vec![
        ("openai", failure(401, json!({"code": "invalid_api_key"})), Kind::Authentication, false),
        ("openai", failure(400, json!({"code": "context_length_exceeded"})), Kind::ContextTooLong, false),
        ("openai", failure(429, json!({"type": "insufficient_quota"})), Kind::Quota, false),
        ("openai", failure(429, json!({"code": "rate_limit_exceeded"})), Kind::RateLimit, true),
        ("openai", saying(400, "Unsupported value: 'temperature'"), Kind::BadRequest, false),
        ("openai", saying(408, "late"), Kind::Timeout, true),
        ("openai", saying(409, "locked"), Kind::Transport, true),
        ("openai", saying(500, "oops").header("x-should-retry", "false"), Kind::Transport, false),
        ("openai", saying(400, "odd").header("x-should-retry", "true"), Kind::BadRequest, true),
        ("anthropic", failure(529, json!({"type": "overloaded_error"})), Kind::Transport, true),
        ("anthropic", failure(403, json!({"type": "permission_error"})), Kind::Authentication, false),
        ("anthropic", failure(402, json!({"type": "billing_error"})), Kind::Quota, false),
        ("anthropic", saying(400, "You have reached your specified API usage limits."), Kind::Quota, false),
        (
            "anthropic",
            failure(429, json!({"details": {"error_code": "enforced_spend_limit_reached"}})),
            Kind::Quota,
            false,
        ),
        ("anthropic", saying(400, "prompt is too long: 250000 tokens > 200000 maximum"), Kind::ContextTooLong, false),
        ("gemini", failure(400, json!({"code": 400, "message": "API key not valid."})), Kind::Authentication, false),
        ("gemini", failure(429, quota("GenerateRequestsPerDayPerProjectPerModel")), Kind::Quota, false),
        ("gemini", failure(429, quota("GenerateRequestsPerMinutePerProjectPerModel")), Kind::RateLimit, true),
        ("gemini", saying(402, "pay"), Kind::Quota, false),
        ("gemini", saying(504, "late"), Kind::Timeout, true),
        ("ollama", failure(404, json!("model 'm' not found")), Kind::BadRequest, false),
        ("ollama", failure(503, json!("server busy")), Kind::Transport, true),
        ("ollama", failure(400, json!("the input length exceeds the context length")), Kind::ContextTooLong, false),
        (
            "llama-cpp",
            failure(400, json!({"code": 400, "type": "exceed_context_size_error"})),
            Kind::ContextTooLong,
            false,
        ),
        ("llama-cpp", saying(503, "Loading model"), Kind::Transport, true),
        ("vllm", Response::new(502, "text/html", "<h1>Bad Gateway</h1>"), Kind::Transport, true),
        ("deepseek", saying(402, "Insufficient Balance"), Kind::Quota, false),
        ("groq", saying(498, "capacity"), Kind::RateLimit, true),
        ("groq", saying(422, "unprocessable"), Kind::BadRequest, true),
        ("openrouter", saying(402, "more credits"), Kind::Quota, false),
        ("openrouter", saying(402, "in flight").header("retry-after", "0"), Kind::RateLimit, true),
        ("openrouter", failure(403, json!({"metadata": {"reasons": ["violence"]}})), Kind::Refusal, false),
        ("openrouter", failure(200, json!({"code": 429, "message": "busy"})), Kind::RateLimit, true),
        ("compatible", saying(307, "moved").header("location", "/elsewhere"), Kind::BadRequest, false),
        ("compatible", text("compatible", BOLT).broken(), Kind::Transport, true),
    ];
    let spent = "credit_balance_exhausted organization_usage_limit_exceeded organization_spend_limit_exceeded project_spend_limit_exceeded";
    rows.extend(spent.split(' ').map(|code| ("openai-chat", failure(429, json!({"code": code})), Kind::Quota, false)));
    for (name, response, kind, is_retried) in rows {
        let mock = Mock::new([response]);
        let error = ask(client(name, &mock).max_requests(2)).unwrap_err();
        assert_eq!((error.kind(), mock.received().len()), (kind, 1 + usize::from(is_retried)), "{error}");
    }
}

#[test]
fn the_wait_is_read_in_every_form() {
    let limited = || saying(429, "slow down");
    let rows = [
        (limited().header("retry-after", "2"), 2000),
        (limited().header("retry-after", "1.5"), 1500),
        (limited().header("retry-after", "9").header("retry-after-ms", "250"), 250),
        (limited().header("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"), 0),
        (failure(429, json!({"details": [{"retryDelay": "34.5s"}]})), 34_500),
    ];
    for (response, wait) in rows {
        let error = ask(client("gemini", &Mock::new([response])).max_requests(1)).unwrap_err();
        assert_eq!(error.retry_after(), Some(Duration::from_millis(wait)));
    }
    for nonsense in ["-1", "NaN", "1e400", "soon"] {
        let mock = Mock::new([limited().header("retry-after", nonsense)]);
        assert_eq!(ask(client("openai", &mock).max_requests(1)).unwrap_err().retry_after(), None);
    }
}

#[test]
fn a_400_that_names_the_feature_steps_down_and_is_remembered() {
    use Strategy::{AutoToolCall, Native, Text, ToolCall};
    let format = saying(400, "'response_format' of type 'json_schema' is not supported with this model.");
    let rows = [
        ("openai-chat", vec![format.clone()], ToolCall),
        ("vllm", vec![format.clone(), saying(400, "tool_choice must be auto")], AutoToolCall),
        ("openai-chat", vec![format, saying(400, "Function tools with reasoning_effort are not supported")], Text),
        (
            "anthropic",
            vec![
                saying(400, "output_config: not supported"),
                saying(400, "tool_choice: type \"tool\" is not supported"),
            ],
            AutoToolCall,
        ),
        (
            "gemini",
            vec![
                saying(400, "JSON mode is not enabled for this model"),
                saying(400, "Function calling is not enabled"),
            ],
            Text,
        ),
        (
            "ollama",
            vec![
                failure(400, json!("structured outputs are not supported")),
                failure(400, json!("m does not support tools")),
            ],
            Text,
        ),
        ("openrouter", vec![saying(404, "No endpoints found that can handle the requested parameters.")], ToolCall),
    ];
    for (name, mut script, last) in rows {
        let refusals = script.len();
        script.push(text(name, BOLT));
        let client = client(name, &Mock::new(script));
        let used =
            || ask(client.clone()).unwrap().attempts().iter().map(|attempt| attempt.strategy()).collect::<Vec<_>>();
        let first = used();
        assert_eq!((first[0], first.len(), first[refusals]), (Native, refusals + 1, last), "{name}");
        assert_eq!(used(), [last], "{name}");
    }
}

#[test]
fn a_schema_that_is_turned_down_does_not_count_against_other_types() {
    for (name, refusal) in [
        ("anthropic", saying(400, "Schema is too complex")),
        ("ollama", failure(500, json!("invalid JSON schema in format"))),
    ] {
        let mock =
            Mock::new([refusal, text(name, BOLT), text(name, r#"{"dish": "a", "steps": []}"#), text(name, BOLT)]);
        let client = client(name, &mock);
        assert_eq!(ask(client.clone()).unwrap().attempts().len(), 2);
        assert_eq!(client.ask::<Recipe>("a").wait().unwrap().attempts()[0].strategy(), Strategy::Native);
        assert!(ask(client).unwrap().attempts()[0].strategy().uses_tool());
    }
}

/// Keeps every field of every span and event.
struct Log(Arc<Mutex<String>>, OnceLock<&'static tracing::Metadata<'static>>);

impl Log {
    fn keep(&self) -> impl FnMut(&tracing::field::Field, &dyn std::fmt::Debug) {
        |field, value| *self.0.lock().unwrap() += &format!("{field}={value:?} ")
    }
}

impl tracing::Subscriber for Log {
    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }
    fn new_span(&self, span: &tracing::span::Attributes<'_>) -> tracing::Id {
        span.record(&mut self.keep());
        if span.metadata().name() == "attempt" {
            self.1.get_or_init(|| span.metadata());
        }
        tracing::Id::from_u64(1)
    }
    fn current_span(&self) -> tracing_core::span::Current {
        use tracing_core::span::Current;
        self.1.get().map_or_else(Current::none, |attempt| Current::new(tracing::Id::from_u64(1), attempt))
    }
    fn event(&self, event: &tracing::Event<'_>) {
        event.record(&mut self.keep());
    }
    fn record(&self, _: &tracing::Id, values: &tracing::span::Record<'_>) {
        values.record(&mut self.keep());
    }
    fn record_follows_from(&self, _: &tracing::Id, _: &tracing::Id) {}
    fn enter(&self, _: &tracing::Id) {}
    fn exit(&self, _: &tracing::Id) {}
}

#[test]
fn spans_name_the_server_and_no_key_shows_even_where_it_echoes_one() {
    let log = Arc::new(Mutex::new(String::new()));
    llm_output_tests::subscriber::install(Log(log.clone(), OnceLock::new()));
    for name in PROTOCOLS {
        let echoes = [
            saying(401, &format!("Incorrect API key provided: {KEY}")),
            saying(401, &format!("Incorrect API key provided: {}…", &KEY[..20])),
            Response::new(200, "text/plain", format!("{} {KEY}", "x".repeat(45))),
            text(name, &format!("Your key is {KEY}")),
        ];
        for echo in echoes {
            let mock = Mock::new([echo]);
            let (provider, client) = (provider(name, &mock), client(name, &mock).max_requests(1));
            let error = ask(client.clone()).unwrap_err();
            let shown = format!("{error} {error:?} {provider:?} {client:?} {:?}", client.ask::<Part>("a"));
            assert!(!shown.contains(&KEY[4..14]), "{shown}");
        }
    }
    crate::streams::follow(client("openai", &Mock::new([text("openai", BOLT)]))).1.unwrap();
    let log = log.lock().unwrap();
    for field in [r#"server.address="127.0.0.1""#, "gen_ai.request.stream=true", "cache_creation.input_tokens=0"] {
        assert!(log.contains(field), "{field}");
    }
    assert!(
        log.contains(r#"strategy="native""#) && log.contains(r#"kind="authentication""#) && !log.contains(&KEY[4..14])
    );
}

#[test]
fn a_wrong_set_up_is_told_before_anything_is_sent() {
    assert!("gpt".parse::<Provider>().unwrap_err().to_string().contains("one of openai, anthropic"));
    let error = ask(Client::new(Provider::compatible("m"))).unwrap_err();
    assert!(error.kind() == Kind::BadRequest && error.to_string().contains("base URL"), "{error}");
}

#[test]
fn a_404_names_the_path() {
    let error = ask(client("compatible", &Mock::new([Response::new(404, "text/plain", "no page")]))).unwrap_err();
    assert_eq!(error.to_string(), "compatible answered 404: no page (the path was /chat/completions)");
}

#[test]
fn cancelling_hangs_up() {
    let mock = Mock::new([Response::json(200, "{").silent()]);
    let is_sent = std::future::poll_fn(|context| {
        context.waker().wake_by_ref();
        if mock.received().is_empty() { std::task::Poll::Pending } else { std::task::Poll::Ready(()) }
    });
    let error = client("openai", &mock).ask::<Part>("a").cancel_on(is_sent).wait().unwrap_err();
    assert!(error.kind() == Kind::Cancelled && mock.sees_hang_up());
}
