use llm_output::ask::{AskErrorKind, Client, Provider, Strategy};
use llm_output::{LlmOutput, Message};
use llm_output_tests::mock::{Mock, Received};
use llm_output_tests::types::{Order, Part};
use serde_json::{Value, json};

use crate::{BOLT, KEY, PRESETS, PROTOCOLS, ask, bolt, call, client, provider, text};

/// A request with the schema, the fragment and the common headers left out.
fn outline(request: &Received) -> String {
    fn shorten(value: &mut Value) {
        match value {
            Value::Object(members) if members.contains_key("properties") => *value = "SCHEMA".into(),
            Value::Object(members) => members.values_mut().for_each(shorten),
            Value::Array(items) => items.iter_mut().for_each(shorten),
            Value::String(text) if text.contains("qty: expected") => *text = "FEEDBACK".into(),
            Value::String(text) => *text = text.replace(Part::PROMPT, "FRAGMENT"),
            _ => {}
        }
    }
    let common = ["accept", "content-length", "content-type", "host", "user-agent"];
    let headers = request.headers.iter().filter(|(name, _)| !common.contains(&name.as_str()));
    let headers: Vec<String> = headers.map(|(name, value)| format!("{name}: {}", value.replace(KEY, "KEY"))).collect();
    let mut body = request.body.clone();
    shorten(&mut body);
    format!("{} [{}]\n{body}", request.target, headers.join(", "))
}

#[test]
fn each_strategy_on_the_wire() {
    let mut all = Vec::new();
    for name in PROTOCOLS.into_iter().chain(PRESETS) {
        let provider_strategies = llm_output::ask::Model::strategies(&format!("{name}:m").parse::<Provider>().unwrap());
        for strategy in provider_strategies {
            let mock = Mock::new([text(name, BOLT)]);
            let client = client(name, &mock).strategies([strategy]).temperature(0.5).seed(7).max_output_tokens(99);
            assert_eq!(
                *client.ask::<Part>([Message::system("Be brief."), Message::user("Bolts.")]).wait().unwrap(),
                bolt()
            );
            all.push(format!("{name}, {strategy}: {}", outline(&mock.received()[0])));
        }
    }
    insta::assert_snapshot!(all.join("\n\n"));
}

#[test]
fn a_refused_call_goes_back_as_it_came_and_is_answered() {
    let again = |name: &str| {
        let mock = Mock::new([call(name, r#"{"name": "bolt", "qty": "some"}"#), call(name, BOLT)]);
        assert_eq!(*ask(client(name, &mock).strategies([Strategy::AutoToolCall])).unwrap(), bolt());
        format!("{name}: {}", outline(&mock.received()[1]))
    };
    insta::assert_snapshot!(PROTOCOLS.map(again).join("\n\n"));
}

#[test]
fn a_call_with_broken_arguments_goes_back_as_text() {
    let mock = Mock::new([call("compatible", "{name: 'bolt'}"), call("compatible", BOLT)]);
    ask(client("compatible", &mock).strategies([Strategy::ToolCall])).unwrap();
    assert_eq!(mock.received()[1].body["messages"][1], json!({"role": "assistant", "content": "{name: 'bolt'}"}));
}

#[test]
fn images_and_pdfs() {
    let sent = |name: &str| {
        let (mock, message) = (Mock::new([text(name, BOLT)]), Message::user("Read.").with_image("image/png", *b"png"));
        let client = client(name, &mock).strategies([Strategy::Text]);
        let with_pdf = client.ask::<Part>(message.clone().with_pdf(*b"pdf")).wait();
        if name == "ollama" {
            assert_eq!(with_pdf.unwrap_err().kind(), AskErrorKind::BadRequest);
            client.ask::<Part>(message).wait().unwrap();
        }
        format!("{name}: {}", outline(&mock.received()[0]))
    };
    insta::assert_snapshot!(PROTOCOLS.map(sent).join("\n\n"));
}

#[test]
fn fields_keep_their_order() {
    for name in PROTOCOLS {
        let mock = Mock::new([text(name, r#"{"parts": [], "total": 0}"#)]);
        client(name, &mock).ask::<Order>("a").wait().unwrap();
        let sent = &mock.received()[0].text;
        assert!(sent.find(r#""qty":{"#).unwrap() < sent.find(r#""note":{"#).unwrap(), "{sent}");
    }
}

#[test]
fn models_that_cannot_be_forced_get_auto() {
    for name in ["anthropic:claude-opus-5-5", "anthropic:claude-fable-5.1", "deepseek:m", "ollama:m"] {
        let strategies = llm_output::ask::Model::strategies(&name.parse::<Provider>().unwrap());
        assert_eq!(strategies, [Strategy::Native, Strategy::AutoToolCall, Strategy::Text]);
    }
}

#[test]
fn options_and_headers_are_added_and_text_stays_text() {
    let mock = Mock::new([text("ollama", BOLT)]);
    let tuned = provider("ollama", &mock).option("options", json!({"num_ctx": 9})).option("shift", Value::Null);
    ask(Client::new(tuned.clone().header("x-team", "a")).seed(1)).unwrap();
    let sent = &mock.received()[0];
    assert_eq!((&sent.body["options"], sent.body.get("shift")), (&json!({"num_ctx": 9, "seed": 1}), None));
    assert_eq!(sent.headers["x-team"], "a");
    let split = ask(Client::new(tuned.header("x-team", "a\r\nx-more: b"))).unwrap_err();
    assert_eq!((split.kind(), mock.received().len()), (AskErrorKind::BadRequest, 1));

    let mock = Mock::new([text("gemini", BOLT)]);
    ask(client("gemini:../a?b#c", &mock)).unwrap();
    assert_eq!(mock.received()[0].target, "/v1beta/models/..%2Fa%3Fb%23c:generateContent");
}

#[test]
fn a_base_url_may_have_its_version_a_slash_or_a_query() {
    let rows = [
        ("anthropic", "/v1/", "/v1/messages"),
        ("ollama", "/", "/api/chat"),
        ("compatible", "/v1?api-version=2", "/v1/chat/completions?api-version=2"),
    ];
    for (name, ending, target) in rows {
        let mock = Mock::new([text(name, BOLT)]);
        ask(Client::new(provider(name, &mock).base_url(format!("{}{ending}", mock.url())))).unwrap();
        assert_eq!(mock.received()[0].target, target);
    }
}
