//! Servers that refuse what their providers refuse.

use llm_output::ask::{AskErrorKind as Kind, Client, Recorder, Replay, Setting, Strategy, ToolCall};
use llm_output::{ErrorKind, LlmOutput, Message};
use llm_output_tests::mock::{Mock, Response};
use llm_output_tests::types::Part;
use serde_json::{Value, json};

use crate::{BOLT, ask, bolt, chat, client, gemini, provider, refusal, text};

/// Answers in the protocol of `name`, unless `rule` has a refusal for the body.
fn keeping(name: &'static str, rule: impl Fn(&Value) -> Option<Response> + Send + Sync + 'static) -> Mock {
    Mock::answering(move |request, _| rule(&request.body).unwrap_or_else(|| text(name, BOLT)))
}

/// The number of requests of a call, and the strategy and the missing settings of the last.
fn course(client: &Client) -> (usize, Strategy, Vec<Setting>) {
    let answer = ask(client.clone()).unwrap();
    let last = answer.attempts().last().unwrap();
    (answer.attempts().len(), last.strategy(), last.left_out().to_vec())
}

fn no_host() -> Response {
    Response::json(404, json!({"error": {"message": "No endpoints found that can handle the requested parameters."}}))
}

#[test]
fn a_sampling_setting_that_is_refused_is_left_out_from_then_on() {
    let rows = [
        (
            "openai",
            Setting::Temperature,
            refusal("Unsupported parameter: 'temperature' is not supported with this model."),
        ),
        (
            "openai-chat",
            Setting::Temperature,
            refusal("'temperature' does not support 0. Only the default (1) is supported."),
        ),
        ("compatible", Setting::Seed, refusal("Unknown name \"seed\": Cannot find field.")),
    ];
    for (name, setting, refusal) in rows {
        let mock = keeping(name, move |body| body.get(setting.name()).map(|_| refusal.clone()));
        let client = client(name, &mock).temperature(0.0).seed(1);
        assert_eq!([course(&client), course(&client)], [2, 1].map(|count| (count, Strategy::Native, vec![setting])));
    }
}

#[test]
fn a_value_out_of_range_is_an_error_and_says_nothing_of_other_values() {
    let too_hot =
        |body: &Value| (body["temperature"].as_f64() > Some(1.0)).then(|| refusal("temperature: range: 0..1"));
    let client = client("anthropic", &keeping("anthropic", too_hot));
    assert_eq!(ask(client.clone().temperature(5.0)).unwrap_err().kind(), Kind::BadRequest);
    assert_eq!(course(&client.temperature(0.5)), (1, Strategy::Native, vec![]));
}

#[test]
fn a_refusal_with_no_cause_is_laid_on_what_proves_to_be_it() {
    let lacking = |members: &'static [&'static str]| {
        let has_any = move |body: &Value| members.iter().any(|member| body.get(member).is_some());
        let mock = keeping("openrouter", move |body| (body["provider"].is_object() && has_any(body)).then(no_host));
        client("openrouter", &mock).temperature(0.0)
    };
    let cold = lacking(&["temperature"]);
    assert_eq!(
        [course(&cold), course(&cold)],
        [2, 1].map(|count| (count, Strategy::Native, vec![Setting::Temperature]))
    );
    let no_format = lacking(&["response_format"]);
    assert_eq!([course(&no_format), course(&no_format)], [3, 1].map(|count| (count, Strategy::ToolCall, vec![])));
    let plain = lacking(&["response_format", "tools"]);
    assert_eq!([(); 3].map(|()| course(&plain)), [4, 3, 1].map(|count| (count, Strategy::Text, vec![])));

    let mock = keeping("gemini", |body| {
        let budget = &body["generationConfig"]["thinkingConfig"]["thinkingBudget"];
        (*budget == 0).then(|| refusal("Request contains an invalid argument."))
    });
    let client = Client::new(provider("gemini:gemini-2.5-flash", &mock).reasoning_effort("none"));
    assert_eq!(course(&client), (2, Strategy::Native, vec![Setting::ReasoningEffort]));
}

#[test]
fn a_recording_replays_a_setting_that_was_refused() {
    let mock = keeping("openai", |body| body.get("temperature").map(|_| refusal("temperature is not supported")));
    let file = tempfile::NamedTempFile::new().unwrap();
    let live = course(&Client::new(Recorder::new(provider("openai", &mock), file.path()).unwrap()).temperature(0.0));
    assert_eq!(course(&Client::new(Replay::open(file.path()).unwrap()).temperature(0.0)), live);
}

#[test]
fn deepseek_gets_reasoning_on_every_turn_beside_tools() {
    #[derive(serde::Deserialize, LlmOutput)]
    enum Tool {
        Stock,
    }
    let mock = keeping("deepseek", |body| {
        let lacks = |turn: &Value| turn["role"] == "assistant" && !turn["reasoning_content"].is_string();
        let is_refused = body["tools"].is_array() && body["messages"].as_array().unwrap().iter().any(lacks);
        is_refused.then(|| refusal("The `reasoning_content` in the thinking mode must be passed back to the API."))
    });
    let client = client("deepseek", &mock);
    let own = client.turn::<Tool, String>("a").wait().unwrap().message().clone();
    let call = ToolCall::new("c1", "Stock", "{}");
    let foreign =
        [Message::assistant("").with_call(call.clone()), Message::result(&call, "0"), Message::assistant("0")];
    let history = [&[Message::user("a"), own, Message::user("b")], &foreign[..], &[Message::user("c")]].concat();
    assert_eq!(client.turn::<Tool, String>(&history).wait().unwrap().attempts().len(), 1);
    let sent = &mock.received()[1].body["messages"];
    assert_eq!([1, 3, 5].map(|at| sent[at]["reasoning_content"].as_str().unwrap()), ["[1]", "", ""]);
    client.ask::<Part>(&history).wait().unwrap();
    assert!(!mock.received()[2].text.contains("reasoning_content"));
}

#[test]
fn mistral_gets_a_pdf_as_a_document_url() {
    let mock = keeping("mistral", |body| {
        let part = &body["messages"][0]["content"][0];
        let wanted = json!({"type": "document_url", "document_url": "data:application/pdf;base64,cGRm"});
        (*part != wanted).then(|| Response::json(422, json!({"message": "file_id: Field required"})))
    });
    assert_eq!(*client("mistral", &mock).ask::<Part>(Message::user("Read.").with_pdf(*b"pdf")).wait().unwrap(), bolt());
}

#[test]
fn geminis_newer_finish_reasons_are_no_faults_of_the_network() {
    let ending =
        |reason: &str| client("gemini", &Mock::new([Response::json(200, gemini(json!({"text": BOLT}), reason))]));
    let cut = ask(ending("CONTINUATION").max_requests(1)).unwrap_err();
    assert_eq!(cut.reply_error().unwrap().kind(), ErrorKind::Truncated);
    for (reason, kind) in [("ESCALATION", Kind::Refusal), ("PUP_LIMITED_DISABLED", Kind::Authentication)] {
        let error = ask(ending(reason)).unwrap_err();
        assert_eq!((error.kind(), error.attempts().len()), (kind, 1));
    }
}

#[test]
fn each_chat_server_gets_only_what_it_takes() {
    let sent = |name: &str| {
        let mock = Mock::new([Response::json(200, chat(json!({"content": BOLT}), "stop"))]);
        ask(client(name, &mock)).unwrap();
        mock.received().remove(0)
    };
    assert_eq!(
        ["openai-chat", "groq", "xai"].map(|name| sent(name).body["store"].as_bool()),
        [Some(false), None, None]
    );
    let is_strict = |name: &str| sent(name).text.contains("\"strict\":true");
    assert_eq!(["groq:qwen/qwen3.8-27b", "groq:llama"].map(is_strict), [true, false]);
    let has_bound = |name: &str| sent(name).text.contains("\"minimum\"");
    assert_eq!(["openrouter:~anthropic/claude-opus-latest", "openrouter:other"].map(has_bound), [false, true]);
}
