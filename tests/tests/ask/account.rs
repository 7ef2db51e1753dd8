//! What can be kept of a call, and what its caller can reword.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::{Arc, Mutex};

use llm_output::ask::{
    AskError, AskErrorKind as Kind, Client, Dialect, ModelError, Recorder, Replay, Reply, Request, Scripted,
};
use llm_output::{Ending, LlmOutput, Message, Objection};
use llm_output_tests::types::Part;
use serde_json::{Value, json};

use crate::tools::{Files, calling};
use crate::{Able, BOLT, bolt};

fn receipted(text: &str) -> Reply {
    Reply::new(text)
        .with_tokens(10, 5)
        .with_token_details(4, 2)
        .with_model("m-1")
        .with_response_id("r1")
        .with_finish_reason("stop")
}

#[test]
fn answers_errors_and_counters_are_serialized() {
    let client = Client::new(Scripted::new(["[300]", "['3']", "no"].map(receipted)));
    let answer = json!(client.ask::<Vec<u8>>("a").wait().unwrap());
    assert_eq!(
        (&answer["value"], &answer["tokens"]),
        (&json!([3]), &json!({"input": 20, "output": 10, "cached": 8, "cache_writes": 0, "reasoning": 4}))
    );
    let [first, second] = [0, 1].map(|at| &answer["attempts"][at]);
    assert_eq!(
        ["model", "response_id", "finish_reason", "reason"].map(|key| &second[key]),
        ["m-1", "r1", "stop", "re_ask"]
    );
    assert_eq!(
        (&first["failure"]["reply"]["problems"][0]["path"], &second["messages"][1]["text"]),
        (&json!("[0]"), &json!("[300]"))
    );
    let error = json!(client.clone().max_requests(1).ask::<Part>("a").wait().unwrap_err());
    assert_eq!((&error["kind"], &error["attempts"][0]["reply"]), (&json!("unfit"), &json!("no")));
    assert_eq!(json!(client.stats())["requests"], 3);
}

#[test]
fn an_error_keeps_its_source_and_its_auto_traits() {
    fn is_plain<T: Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe>(_: &T) {}
    let failure = ModelError::new(Kind::BadRequest, "no").with_source(std::io::Error::other("the disk"));
    let error: AskError = Client::new(Scripted::default().then_fail(failure)).ask::<u8>("a").wait().unwrap_err();
    assert!(error.source().unwrap().is::<std::io::Error>());
    is_plain(&(error, Reply::new(""), Client::new(Scripted::new(["1"])).ask::<u8>("a").wait()));
}

#[test]
fn a_validator_names_a_path_or_ends_the_call_with_its_own_error() {
    let script = Scripted::new([BOLT; 4]);
    let calls = std::sync::atomic::AtomicUsize::new(0);
    let check = |_: Part| match calls.fetch_add(1, std::sync::atomic::Ordering::SeqCst) {
        0 => std::future::ready(Err(Objection::new("too many").at("qty"))),
        _ => std::future::ready(Err(Objection::fatal(std::io::Error::other("db: connection refused")))),
    };
    let error = Client::new(script.clone()).ask::<Part>("a").check(check).wait().unwrap_err();
    assert_eq!((error.kind(), script.requests().len()), (Kind::Aborted, 2));
    assert!(
        script.requests()[1].messages()[2].text().contains("- qty: ") && error.source().unwrap().is::<std::io::Error>()
    );
    let client = Client::new(Scripted::new([BOLT; 2]));
    let error = client.ask::<Part>("a").validate(|_| async { Err(Objection::fatal("db is down")) }).wait().unwrap_err();
    assert_eq!((error.kind(), error.attempts().len()), (Kind::Aborted, 1));
}

#[test]
fn choices_on_a_call_reach_the_schema_and_the_repair() {
    let script = Scripted::new([r#"{"name": "BOLT", "qty": 2}"#]);
    let client = Client::new(Able(script.clone(), Dialect::OPENAI));
    assert_eq!(*client.ask::<Part>("a").with_choices("name", ["bolt", "nut"]).wait().unwrap(), bolt());
    assert!(script.requests()[0].output_schema().unwrap().schema().contains(r#""enum":["bolt","nut"]"#));
    assert_eq!(client.ask::<Part>("a").with_choices("colour", ["red"]).wait().unwrap_err().kind(), Kind::BadRequest);
}

#[test]
fn the_fragment_and_the_feedback_can_be_reworded_or_left_out() {
    let script = Scripted::new(["?", BOLT, "?", BOLT]);
    let german = Client::new(script.clone())
        .fragment(|_| "Antworte in JSON.".into())
        .feedback(|error| format!("Fehler: {}", error.kind()));
    german.ask::<Part>("a").wait().unwrap();
    german.fragment(|_| String::new()).feedback(|_| String::new()).ask::<Part>("a").wait().unwrap();
    let texts = |at: usize| {
        script.requests()[at].messages().iter().map(|message| message.text().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(texts(1), ["a\n\nAntworte in JSON.", "?", "Fehler: no_answer"]);
    assert_eq!(texts(3), ["a"]);
}

#[test]
fn users_text_is_left_alone_where_no_experience_is_set_up() {
    let (script, text) = (Scripted::new(["x"]), "My template has <name>, <experience> and <skills>");
    Client::new(script.clone())
        .ask::<String>([Message::system("Past: <experience>"), Message::user(text)])
        .wait()
        .unwrap();
    let sent = script.requests()[0].messages().to_vec();
    assert!(sent[0].text() == "Past: " && sent[1].text().starts_with(text), "{sent:?}");
}

#[test]
fn a_long_refused_reply_goes_back_shortened_and_a_looping_stream_is_given_up() {
    let looping = format!("[{}", "\"again\", ".repeat(45_000));
    let script = Scripted::new([Reply::new(&looping).with_ending(Ending::Cut), Reply::new("[]")]);
    let answer = Client::new(script.clone()).ask::<Vec<String>>("a").wait().unwrap();
    assert!(answer.attempts()[0].reply() == looping && script.requests()[1].messages()[1].text().len() < 2100);

    let mut stream = Client::new(Scripted::new([looping])).max_requests(1).ask::<Vec<String>>("a").stream();
    let error = std::iter::from_fn(|| stream.wait_next()).last().unwrap().unwrap_err();
    assert!(error.to_string().contains("over and over") && error.attempts()[0].reply().len() < 20_000, "{error}");
}

#[test]
fn a_schema_goes_out_in_a_dialect_and_its_reply_is_read_back() {
    let sent = Dialect::OPENAI.schema(BTreeMap::<String, u8>::llm_schema()).unwrap();
    assert!(sent.json().contains(r#""required":["key","value"]"#) && sent.prompt().contains("\"key\""));
    let parsed = sent.parse::<BTreeMap<String, u8>>(r#"{"answer": [{"key": "a", "value": 1}]}"#).unwrap();
    assert!(parsed.repairs().is_empty() && parsed.value()["a"] == 1);
    assert!(sent.parse::<Value>(r#"{"answer": [{"key": "a", "value": 300}]}"#).is_err());
    assert!(
        Dialect::OPENAI.schema(Value::llm_schema()).is_none()
            && !Dialect::OPENAI.tool_schema(Value::llm_schema()).unwrap().is_strict()
    );
}

#[test]
fn a_recording_answers_offline_and_names_a_request_that_it_lacks() {
    let (folder, run) = (tempfile::tempdir().unwrap(), |_: Files| async { Ok::<_, String>("x".to_owned()) });
    let path = folder.path().join("calls.jsonl");
    let hopeless = format!(r#"{{"qty": "some", "name": "{}"}}"#, "a".repeat(500));
    let script =
        Scripted::default().then_fail(ModelError::unsupported("no")).then(receipted(BOLT)).then(hopeless).then(BOLT);
    let script = script.then(calling(&[("list_files", "")])).then("Done.");
    let story = |client: Client| {
        let one = client.ask::<Part>("a").wait().unwrap();
        let mut stream = client.ask::<Part>("b").stream();
        let events = std::iter::from_fn(|| stream.wait_next()).map(Result::unwrap).count();
        (
            one.tokens(),
            one.into_value(),
            events,
            client.ask::<String>("c").tools(run).wait().unwrap().history().to_vec(),
        )
    };
    let recorded =
        story(Client::new(Recorder::new(Able(script, Dialect::OPENAI), &path).unwrap()).seed(1).temperature(0.7));
    assert_eq!(story(Client::new(Replay::open(&path).unwrap()).seed(1).temperature(0.7)), recorded);
    let error = Client::new(Replay::open(&path).unwrap()).ask::<Part>("Never asked.").wait().unwrap_err();
    assert!(
        error.to_string().contains("calls.jsonl has no reply to the request that ends with \"Never asked.\""),
        "{error}"
    );

    std::fs::write(&path, "my notes").unwrap();
    assert!(
        Replay::open(&path).unwrap_err().to_string().contains("line 1")
            && Recorder::new(Scripted::default(), &path).is_err()
    );
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "my notes");
}

#[test]
fn a_recording_of_format_1_opens() {
    let replay = Replay::open(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/recording-1.jsonl")).unwrap();
    let client = Client::new(replay).fragment(|_| String::new()).backoff(std::time::Duration::ZERO);
    let answer = client.ask::<Part>("Two bolts.").wait().unwrap();
    assert_eq!((answer.value(), answer.attempts().len(), answer.tokens().cached()), (&bolt(), 2, 4));
}

/// Keeps every field of every span.
#[derive(Clone, Default)]
struct Fields(Arc<Mutex<Vec<String>>>);

impl Fields {
    fn keep(&self) -> impl FnMut(&tracing::field::Field, &dyn std::fmt::Debug) {
        |field, value| self.0.lock().unwrap().push(format!("{field}={value:?}"))
    }
}

impl tracing::Subscriber for Fields {
    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }
    fn new_span(&self, span: &tracing::span::Attributes<'_>) -> tracing::Id {
        span.record(&mut self.keep());
        tracing::Id::from_u64(1)
    }
    fn record(&self, _: &tracing::Id, values: &tracing::span::Record<'_>) {
        values.record(&mut self.keep());
    }
    fn event(&self, _: &tracing::Event<'_>) {}
    fn record_follows_from(&self, _: &tracing::Id, _: &tracing::Id) {}
    fn enter(&self, _: &tracing::Id) {}
    fn exit(&self, _: &tracing::Id) {}
}

#[test]
fn spans_follow_the_conventions_and_hold_text_only_when_told_to() {
    // Only a global subscriber is sure to be asked about a span that another test has reached first.
    let fields = Fields::default();
    llm_output_tests::subscriber::install(fields.clone());
    let model = |request: Request| async move {
        let is_first = request.messages().len() == 2;
        Ok(if is_first { receipted("").with_call("list_files", "") } else { receipted("A private reply.") })
    };
    let run = |client: Client| {
        client.ask::<String>("A private task.").tools(|_: Files| async { Err::<String, _>("no") }).wait().unwrap()
    };
    let has = |words: &str| fields.0.lock().unwrap().iter().any(|field| field.contains(words));
    run(Client::new(model));
    let wanted = [
        r#"gen_ai.operation.name="chat""#,
        r#"gen_ai.operation.name="invoke_agent""#,
        r#"gen_ai.tool.name="list_files""#,
        r#"gen_ai.response.id="r1""#,
        "gen_ai.usage.cache_read.input_tokens=4",
        r#"error.type="tool_error""#,
    ];
    assert!(wanted.into_iter().all(has) && !has("A private"));
    run(Client::new(model).trace_messages(true));
    assert!(has("A private task.") && has("A private reply."));
}
