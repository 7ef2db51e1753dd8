//! Confidence and examples, on llama.cpp's real log-probabilities.

use llm_output::LlmOutput;
use llm_output::ask::eval::Case;
use llm_output::ask::{AskErrorKind, AskEvent, Client, Provider, Strategy};
use llm_output_tests::served::tool_url;
use serde::Deserialize;
use serde_json::json;

#[derive(Debug, Deserialize, LlmOutput)]
struct Trip {
    #[llm(quoted)]
    city: String,
}

fn client(strategy: Strategy) -> Client {
    let provider = Provider::llama_cpp("granite").base_url(tool_url());
    Client::new(provider).strategies([strategy]).temperature(0.0).max_output_tokens(30).max_requests(1)
}

#[test]
#[ignore = "needs a served model"]
fn a_plain_value_is_sure_in_native_output_in_text_and_in_a_stream() {
    let examples = ["Rome", "Oslo"].map(|city| Case::new(city, format!("A train to {city}"), json!({"city": city})));
    for strategy in [Strategy::Native, Strategy::Text] {
        let ask = || client(strategy).examples(examples.clone()).ask::<Trip>("A bus to Paris").min_confidence(0.5);
        let answer = ask().wait().unwrap();
        assert_eq!((answer.city.as_str(), answer.experiences_shown()), ("Paris", 2));
        let mut stream = ask().stream();
        let Some(Ok(AskEvent::Done(streamed))) = std::iter::from_fn(|| stream.wait_next()).last() else { panic!() };
        assert!((streamed.confidence("city").unwrap() - answer.confidence("city").unwrap()).abs() < 0.1);
    }
}

#[test]
#[ignore = "needs a served model"]
fn a_value_that_the_grammar_forced_is_not_sure() {
    // The prompt does not tell the choices, so only the grammar can lead to one.
    let client = client(Strategy::Native).fragment(|_| String::new());
    let ask = client.ask::<Trip>("Name the capital of France.");
    let error = ask.check_quotes(false).with_choices("city", ["zqxv", "wkjh"]).min_confidence(0.1).wait().unwrap_err();
    assert_eq!(error.kind(), AskErrorKind::Undecided, "{error}");
}
