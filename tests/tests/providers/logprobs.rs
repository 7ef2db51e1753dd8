//! How each provider is asked for log-probabilities, and how they are read.

use llm_output::ask::{AskEvent, Setting};

use super::*;

const TOKENS: [(&str, f64); 3] = [(r#"{"name": "bolt", "qty": "#, 1.0), ("2", 0.5), ("}", 1.0)];

fn usual(tokens: &[(&str, f64)]) -> Value {
    let token = |(token, chance): &(&str, f64)| {
        let rivals = [json!({"token": "x", "logprob": null, "bytes": null})];
        json!({"token": token, "logprob": chance.ln(), "bytes": token.as_bytes(), "top_logprobs": rivals})
    };
    tokens.iter().map(token).collect()
}

fn rated(name: &str) -> Response {
    let with = |mut body: Value, holder: &str, key: &str, logprobs: Value| {
        body.pointer_mut(holder).unwrap()[key] = logprobs;
        Response::json(200, body)
    };
    match name {
        "openai" => {
            let message = json!({"type": "message", "content": [{"type": "output_text", "text": BOLT}]});
            with(responses(message), "/output/1/content/0", "logprobs", usual(&TOKENS))
        }
        "gemini" => {
            let chosen = TOKENS.map(|(token, chance)| json!({"token": token, "logProbability": chance.ln()}));
            let result = json!({"chosenCandidates": chosen, "topCandidates": [{"candidates": [{"token": "x", "logProbability": -9}]}]});
            with(gemini(json!({"text": BOLT}), "STOP"), "/candidates/0", "logprobsResult", result)
        }
        "ollama" => {
            let with_thinking = usual(&[&[("<think>2</think>", 0.1)], &TOKENS[..]].concat());
            with(ollama(json!({"content": BOLT, "thinking": "2"}), "stop"), "", "logprobs", with_thinking)
        }
        _ => with(chat(json!({"content": BOLT}), "stop"), "/choices/0", "logprobs", json!({"content": usual(&TOKENS)})),
    }
}

#[test]
fn each_protocol_asks_for_them_only_when_they_are_wanted() {
    for (name, pointer, wanted) in [
        ("openai", "/include/1", json!("message.output_text.logprobs")),
        ("gemini", "/generationConfig/responseLogprobs", json!(true)),
        ("ollama", "/logprobs", json!(true)),
        ("llama-cpp", "/logprobs", json!(true)),
        ("compatible", "/top_logprobs", json!(5)),
    ] {
        let mock = Mock::new([rated(name)]);
        let answer = client(name, &mock).ask::<Part>("Two bolts.").confidence(true).wait().unwrap();
        assert_eq!((answer.confidence("qty"), answer.confidence("name")), (Some(0.5), Some(1.0)), "{name}");
        assert_eq!(mock.received()[0].body.pointer(pointer), Some(&wanted), "{name}");
        ask(client(name, &mock)).unwrap();
        assert!(!mock.received()[1].text.to_lowercase().contains("logprobs"), "{name}");
    }
}

#[test]
fn tokens_that_spell_the_key_are_withheld() {
    let mut body = chat(json!({"content": BOLT}), "stop");
    let tokens = [&[(&KEY[..9], 1.0), (&KEY[9..], 1.0)], &TOKENS[..]].concat();
    body["choices"][0]["logprobs"] = json!({"content": usual(&tokens)});
    let mock = Mock::new([Response::json(200, body)]);
    let error = client("vllm", &mock).ask::<Part>("Two bolts.").confidence(true).wait().unwrap_err();
    assert!(error.to_string().contains("withheld") && !format!("{error:?}").contains(&KEY[9..]), "{error}");
}

#[test]
fn a_stream_gathers_them() {
    let of_chat = |token: &(&str, f64)| json!({"choices": [{"delta": {"content": token.0}, "logprobs": {"content": usual(&[*token])}}]});
    let of_responses = |token: &(&str, f64)| json!({"type": "response.output_text.delta", "delta": token.0, "logprobs": usual(&[*token])});
    let message = json!({"type": "message", "content": [{"type": "output_text", "text": BOLT, "logprobs": []}]});
    for (name, events, last) in [
        ("vllm", TOKENS.each_ref().map(of_chat), json!({"choices": [{"delta": {}, "finish_reason": "stop"}]})),
        (
            "openai",
            TOKENS.each_ref().map(of_responses),
            json!({"type": "response.completed", "response": responses(message)}),
        ),
    ] {
        let mock = Mock::new([Response::events(events.into_iter().chain([last]))]);
        let mut stream = client(name, &mock).ask::<Part>("Two bolts.").confidence(true).stream();
        let Some(Ok(AskEvent::Done(answer))) = std::iter::from_fn(|| stream.wait_next()).last() else {
            panic!("{name}")
        };
        assert_eq!(answer.confidence("qty"), Some(0.5), "{name}");
    }
}

#[test]
fn a_provider_that_has_none_fails_a_threshold_before_any_request() {
    for name in ["anthropic", "groq"] {
        let (mock, first) = (Mock::new([text(name, BOLT)]), Mock::new([rated("vllm")]));
        let blind = client(name, &mock);
        let after_another = || client("vllm", &first).ask::<Part>("?").min_confidence(0.9).or_else(&blind);
        for ask in [blind.ask::<Part>("?").min_confidence(0.9), after_another()] {
            let error = ask.wait().unwrap_err();
            assert!(error.attempts().is_empty() && error.to_string().contains(&format!("{name}:m gives no log")));
        }
        assert_eq!(after_another().trust_last(true).wait().unwrap().confidence("qty"), None);
        assert!(!mock.received()[0].text.contains("logprobs"));
    }
}

#[test]
fn a_refusal_is_remembered_and_costs_a_threshold_no_reply() {
    let forbidden =
        Response::json(403, json!({"error": {"message": "You are not allowed to request logprobs from this model"}}));
    for no in [refusal("Logprobs is not enabled for this model"), forbidden] {
        let mock = Mock::new([no.clone(), text("vllm", BOLT)]);
        let answer = client("vllm", &mock).ask::<Part>("?").confidence(true).wait().unwrap();
        assert_eq!((answer.confidence("qty"), answer.attempts()[1].left_out()), (None, &[Setting::Logprobs][..]));

        let mock = Mock::new([no, text("vllm", BOLT)]);
        let client = client("vllm", &mock);
        let requests =
            [(); 2].map(|()| client.ask::<Part>("?").min_confidence(0.5).wait().unwrap_err().attempts().len());
        assert_eq!(requests, [1, 0]);
    }
}
