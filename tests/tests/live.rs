//! Each protocol that Ollama speaks, on a real model. Run with
//! `scripts/serve-model 11500 cargo test --workspace --test live -- --ignored`.
//!
//! Nothing here rests on what the model chooses to say.

use llm_output::ask::{AskErrorKind, AskEvent, Attempt, Client, Provider, Strategy};
use llm_output::{ErrorKind, LlmOutput};
use llm_output_tests::served::{MODEL, url};
use serde::Deserialize;

/// Any reply that keeps to this type's grammar is short and valid.
#[derive(Debug, Deserialize, LlmOutput)]
#[allow(dead_code)]
struct Verdict {
    is_positive: bool,
    #[llm(range(min = 1, max = 5))]
    stars: u8,
}

const REQUEST: &str = "Rate this review: I love it.";

fn clients() -> [(&'static str, Client); 4] {
    [("ollama", ""), ("compatible", "/v1"), ("openai", "/v1"), ("anthropic", "")].map(|(name, path)| {
        let provider = format!("{name}:{MODEL}").parse::<Provider>().unwrap().base_url(url() + path).key("none");
        (name, Client::new(provider).seed(1).temperature(0.0).max_output_tokens(100).max_requests(1))
    })
}

fn attempts(client: Client, request: &str) -> Vec<Attempt> {
    client
        .ask::<Verdict>(request)
        .wait()
        .map_or_else(|error| error.attempts().to_vec(), |answer| answer.attempts().to_vec())
}

#[test]
#[ignore = "needs a served model"]
fn native_output_keeps_to_the_schema() {
    for (name, client) in clients() {
        let attempt = &attempts(client, REQUEST)[0];
        assert!(attempt.strategy() == Strategy::Native && attempt.model_error().is_none(), "{name}: {attempt:?}");
        // Ollama's Messages endpoint ignores the format without a word.
        assert!(
            name == "anthropic" || (attempt.reply_error().is_none() && attempt.repairs().is_empty()),
            "{name}: {attempt:?}"
        );
    }
}

#[test]
#[ignore = "needs a served model"]
fn text_is_read_as_the_parser_reads_it_and_counted() {
    for (name, client) in clients() {
        let attempt = &attempts(client.strategies([Strategy::Text]), REQUEST)[0];
        assert!(attempt.model_error().is_none() && !attempt.reply().is_empty(), "{name}: {attempt:?}");
        assert!(attempt.tokens().input() > 20 && attempt.tokens().output() > 0, "{name}: {attempt:?}");
    }
}

#[test]
#[ignore = "needs a served model"]
fn a_reply_at_the_token_limit_is_truncated() {
    // The Responses API takes no limit this low, and Ollama's gives no reason.
    for (name, client) in clients().into_iter().filter(|(name, _)| *name != "openai") {
        let attempt = &attempts(client.max_output_tokens(1), REQUEST)[0];
        assert_eq!(attempt.reply_error().map(|error| error.kind()), Some(ErrorKind::Truncated), "{name}: {attempt:?}");
    }
}

#[test]
#[ignore = "needs a served model"]
fn a_model_with_no_tools_steps_down_to_text() {
    for (name, client) in clients() {
        let client = client.strategies([Strategy::AutoToolCall, Strategy::Text]).max_requests(2).max_output_tokens(16);
        let used: Vec<_> = attempts(client, REQUEST).iter().map(Attempt::strategy).collect();
        assert_eq!(used, [Strategy::AutoToolCall, Strategy::Text], "{name}");
    }
}

#[test]
#[ignore = "needs a served model"]
fn the_streamed_pieces_are_the_reply() {
    for ((name, client), strategy) in
        [Strategy::Native, Strategy::Text].into_iter().flat_map(|way| clients().map(|one| (one, way)))
    {
        let (mut stream, mut pieces) = (client.strategies([strategy]).ask::<Verdict>(REQUEST).stream(), Vec::new());
        let attempt = loop {
            match stream.wait_next().unwrap() {
                Ok(AskEvent::Text(text)) => pieces.push(text),
                Ok(AskEvent::Done(answer)) => break answer.attempts()[0].clone(),
                Ok(_) => {}
                Err(error) => break error.attempts()[0].clone(),
            }
        };
        assert!(
            attempt.model_error().is_none() && pieces.len() > 1 && pieces.concat() == attempt.reply(),
            "{name}: {attempt:?}"
        );
    }
}

#[test]
#[ignore = "needs a served model"]
fn a_missing_model_and_a_long_prompt_fail_at_once() {
    let kind = |model: &str, request: &str| {
        let error = Client::new(Provider::ollama(model).base_url(url())).ask::<Verdict>(request).wait().unwrap_err();
        (error.kind(), error.attempts().len())
    };
    assert_eq!(kind("no-such-model", REQUEST), (AskErrorKind::BadRequest, 1));
    assert_eq!(kind(MODEL, &"word ".repeat(9000)), (AskErrorKind::ContextTooLong, 1));
}
