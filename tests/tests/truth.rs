//! From a valid value to a true one in the loop: sources, votes, a second model, and scores.

#![allow(dead_code)]

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use llm_output::ask::eval::{Case, Score};
use llm_output::ask::{AskErrorKind, Client, ModelError, Reply, Request, Scripted};
use llm_output::experience::{Experience, SqliteStore};
use llm_output::{LlmOutput, Message, RepairKind};
use serde::Deserialize;
use serde_json::json;

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Trip {
    /// Such as Paris.
    #[llm(quoted)]
    city: Option<String>,
    nights: Option<u8>,
    reasoning: Option<String>,
}

fn scripted(replies: &[&str]) -> Client {
    Client::new(Scripted::new(replies.iter().copied())).backoff(Duration::ZERO)
}

#[test]
fn an_invented_value_is_asked_for_again_or_dropped() {
    let replies = ["{city: Leeds}", "{city: Leeds}", "{city: oban}"];
    let answer = scripted(&replies).ask::<Trip>("To Oban").wait().unwrap();
    // The feedback has quoted "Leeds" by the second reply, and is no source.
    assert_eq!((answer.city.as_deref(), answer.attempts().len()), (Some("Oban"), 3));
    assert_eq!((answer.quotes()[0].path(), answer.quotes()[0].span()), ("city", 3..7));
    assert_eq!(answer.attempts()[0].reply_error().unwrap().problems()[0].path(), "city");

    let answer = scripted(&replies).ask::<Trip>("To Oban").drop_unquoted(true).wait().unwrap();
    assert_eq!((&answer.city, answer.attempts().len()), (&None, 1));
    assert!(answer.attempts()[0].repairs().iter().any(|it| (it.kind(), it.path()) == (RepairKind::Unquoted, "city")));
}

#[test]
fn only_the_users_words_are_the_source() {
    let store = SqliteStore::in_memory().unwrap();
    store.add(Trip::llm_schema(), &Experience::new("A trip to Bath", r#"{"city": "Bath"}"#)).unwrap();
    let request = format!("A trip to Oban\n{}", Trip::PROMPT);
    let messages = || vec![Message::system("We are in Perth."), Message::user(request.as_str())];
    let replies = ["{city: Paris}", "{city: Perth}", "{city: Bath}", "{city: Oban}"];
    let answer = scripted(&replies).experience(store).ask::<Trip>(messages()).wait().unwrap();
    assert_eq!((answer.experiences_shown(), answer.attempts().len()), (1, 4));
    let answer = scripted(&["{city: Oban}", "{city: Mull}"]).ask::<Trip>("Oban or Mull").source("Mull").wait().unwrap();
    assert_eq!(answer.quotes()[0].span(), 0..4);
}

#[test]
fn a_tools_result_is_a_source() {
    #[derive(Deserialize, LlmOutput)]
    enum Tool {
        Look { what: String },
    }
    let script =
        [Reply::new("").with_call("Look", "{what: trip}"), Reply::new("{city: Mull}"), Reply::new("{city: oban}")];
    let client = Client::new(Scripted::new(script).with_tools());
    let answer = client.ask::<Trip>("Where?").tools(|_: Tool| async { Ok::<_, String>("In Oban".to_owned()) }).wait();
    assert_eq!(answer.unwrap().city.as_deref(), Some("Oban"));
}

#[test]
fn a_tools_echo_of_the_models_words_is_no_source() {
    #[derive(Deserialize, LlmOutput)]
    enum Tool {
        Search { query: String },
    }
    let city = |request: &str, query: &str, answer: &str| {
        let script = [Reply::new("").with_call("Search", json!({"query": query}).to_string()), Reply::new(answer)];
        let client = Client::new(Scripted::new(script).with_tools());
        let search = |Tool::Search { query }| async move { Ok::<_, String>(format!("Near {query}: Fort William")) };
        client.ask::<Trip>(request).drop_unquoted(true).tools(search).wait().unwrap().into_value().city
    };
    assert_eq!(city("Where?", "trips to atlantis", "{city: Atlantis}"), None);
    assert_eq!(city("Where?", "a fort", "{city: Fort William}").as_deref(), Some("Fort William"));
    assert_eq!(city("Oban?", "Oban", "{city: Oban}").as_deref(), Some("Oban"));
}

#[test]
fn a_result_in_json_is_read_without_its_escapes() {
    #[derive(Deserialize, LlmOutput)]
    enum Tool {
        Look,
    }
    let script = [Reply::new("").with_call("Look", "{}"), Reply::new("{city: Évora}")];
    let look = |Tool::Look| async { Ok::<_, String>(r#"{"page": "Goal:\n\u00c9vora", "n": 1}"#.to_owned()) };
    let answer = Client::new(Scripted::new(script).with_tools()).ask::<Trip>("Where?").tools(look).wait().unwrap();
    assert_eq!(answer.city.as_deref(), Some("Évora"));
}

#[test]
fn a_value_that_cannot_be_checked_is_neither_argued_away_nor_dropped() {
    let scan = Message::user("Where to? Not Mull.").with_pdf(b"%PDF".to_vec());
    for (messages, cause) in [(scan.clone(), "a PDF"), (Message::system("To Oban"), "no source")] {
        for drops in [false, true] {
            let ask = || scripted(&["{city: Oban}", "{city: null}"]).ask::<Trip>(messages.clone());
            let error = ask().drop_unquoted(drops).wait().unwrap_err();
            assert!(error.attempts().len() == 1 && error.to_string().contains(cause), "{error}");
            assert_eq!(ask().check_quotes(false).wait().unwrap().city.as_deref(), Some("Oban"));
            assert_eq!(ask().source("To Oban").wait().unwrap().city.as_deref(), Some("Oban"));
        }
    }
    assert!(scripted(&["{city: Mull}"]).ask::<Trip>(scan).wait().is_ok());
}

#[test]
fn a_tied_vote_is_undecided() {
    let three = ["{nights: 1, reasoning: a}", "{nights: 2, reasoning: a}", "{nights: 1, reasoning: b}", "{nights: 2}"];
    for replies in [&["{nights: 1}", "{nights: 2}"][..], &["{nights: 1}", "{nights: 2}", "{nights: 3}"], &three] {
        let error = scripted(replies).ask::<Trip>("?").votes(replies.len()).wait().unwrap_err();
        assert!(error.kind() == AskErrorKind::Undecided && error.to_string().contains("tied"), "{error}");
        assert_eq!(error.candidates().len(), replies.len());
    }
}

#[test]
fn a_cached_answer_keeps_to_its_source() {
    let client = scripted(&["{city: Oban}", "{city: Oban}", "{city: Mull}"]).cache(4);
    let ask = |source: &str| client.ask::<Trip>("Where?").source(source).wait().unwrap();
    assert_eq!((ask("Oban").attempts().len(), ask("Oban").quotes().len()), (1, 1));
    assert_eq!(ask("Mull").city.as_deref(), Some("Mull"));
}

#[test]
fn not_in_the_text_is_an_answer() {
    fn says_so<T: LlmOutput + std::fmt::Debug>() {
        let model = Arc::new(Scripted::new(["null"]));
        assert!(Client::new(model.clone()).ask::<Option<T>>("Hello").wait().unwrap().is_none());
        assert!(model.requests()[0].messages()[0].text().contains("If the text does not give it, answer only null."));
        assert_eq!(Option::<T>::PROMPT, Option::<T>::llm_prompt());
    }
    says_so::<Trip>();
    says_so::<String>();
    says_so::<Vec<String>>();
    insta::assert_snapshot!(
        "quoted_prompts",
        [Trip::PROMPT, Option::<Trip>::PROMPT, Option::<u8>::PROMPT].join("\n\n")
    );
}

#[test]
fn a_vote_stops_once_it_is_certain() {
    let answer = scripted(&["7"; 5]).ask::<u8>("?").votes(5).wait().unwrap();
    assert_eq!((*answer, answer.attempts().len(), answer.agreement("")), (7, 3, Some(1.0)));
    let answer = scripted(&["7", "8", "8", "9", "8"]).ask::<u8>("?").votes(5).wait().unwrap();
    assert_eq!((*answer, answer.attempts().len(), answer.agreement("")), (8, 5, Some(0.6)));
    assert_eq!(scripted(&["7"]).ask::<u8>("?").wait().unwrap().agreement(""), None);
}

#[tokio::test]
async fn samples_run_at_once_with_seeds_of_their_own() {
    let arrived = Arc::new(AtomicUsize::new(0));
    let model = move |request: Request| {
        let arrived = arrived.clone();
        async move {
            arrived.fetch_add(1, Ordering::SeqCst);
            while arrived.load(Ordering::SeqCst) < 3 {
                tokio::task::yield_now().await;
            }
            Ok::<_, ModelError>(request.seed().unwrap().to_string())
        }
    };
    let client = Client::new(model).seed(1).deadline(Duration::from_secs(20));
    let error = client.ask::<u32>("?").votes(5).await.unwrap_err();
    assert_eq!((error.kind(), error.candidates().len()), (AskErrorKind::Undecided, 5));
}

#[test]
fn fields_have_their_own_agreement_and_free_text_has_none() {
    let replies = [
        "{city: Oban, nights: 1, reasoning: a}",
        "{city: Oban, nights: 2, reasoning: b}",
        "{city: Mull, nights: 2, reasoning: c}",
    ];
    let ask = || scripted(&replies).ask::<Trip>("Oban or Mull").votes(3).vote_without("reasoning");
    let answer = ask().min_agreement(0.6).wait().unwrap();
    assert_eq!(answer.reasoning.as_deref(), Some("b"));
    assert_eq!(
        ["city", "nights", "reasoning"].map(|path| answer.agreement(path)),
        [Some(2.0 / 3.0), Some(2.0 / 3.0), None]
    );

    let error = ask().min_agreement(0.7).wait().unwrap_err();
    assert_eq!((error.kind(), error.candidates().len(), error.attempts().len()), (AskErrorKind::Undecided, 3, 3));
    assert!(error.to_string().contains("2 of 3 samples agree on city"), "{error}");
    assert_eq!(ask().vote_without("reasons").wait().unwrap_err().kind(), AskErrorKind::BadRequest);
}

#[test]
fn a_sample_that_fails_its_checks_has_no_vote() {
    let is_small = |n: u8| async move { if n < 5 { Ok(()) } else { Err("too large") } };
    let answer = scripted(&["9", "9", "1"]).max_requests(1).ask::<u8>("?").validate(is_small).votes(3).wait().unwrap();
    assert_eq!((*answer, answer.agreement("")), (1, Some(1.0 / 3.0)));
}

#[test]
fn one_sample_is_no_vote_if_the_model_was_down_for_the_others() {
    let down = || ModelError::transport("down");
    let client = Client::new(Scripted::new(["1"]).then_fail(down()).then_fail(down())).max_requests(1);
    assert_eq!(client.ask::<u8>("?").votes(3).wait().unwrap_err().kind(), down().kind());
    let client = Client::new(Scripted::new(["1"]).then_fail(down()).then("1")).max_requests(1);
    assert_eq!(*client.ask::<u8>("?").votes(3).wait().unwrap(), 1);
}

#[test]
fn another_model_takes_over() {
    let down = || Client::new(Scripted::default().then_fail(ModelError::transport("down"))).max_requests(1);
    for (first, requests) in [(down(), 2), (scripted(&["none"]).max_requests(1), 2)] {
        let answer = first.ask::<u8>("?").or_else(&scripted(&["4"])).wait().unwrap();
        assert_eq!((*answer, answer.attempts().len()), (4, requests));
    }
    let ask = scripted(&["1", "2"]).ask::<u8>("?").votes(2).min_agreement(1.0).or_else(&scripted(&["4", "4"]));
    assert_eq!(ask.wait().unwrap().attempts().len(), 4);

    let silent = Client::new(|_: Request| std::future::pending::<Result<Reply, ModelError>>());
    let error = down().deadline(Duration::from_millis(50)).ask::<u8>("?").or_else(&silent).wait().unwrap_err();
    assert_eq!((error.kind(), error.attempts().len()), (AskErrorKind::Timeout, 2));
}

#[test]
fn a_score_counts_fields_and_whole_answers() {
    let case = Case::new("a", "Ana and Bo pay 5", json!({"who": ["Ana", "Bo"], "pay": 5, "when": null}));
    let mut score = Score::new("m");
    score.add_json(&case, Ok(r#"{"who": [" ana", "BO"], "pay": "5.00"}"#), &[]);
    score.add_json(&case, Ok(r#"{"who": ["Bo", "Cy", "Bo"], "pay": 5, "when": "now"}"#), &[]);
    score.add_json(&case, Err("down"), &[]);
    let counts = |share: llm_output::ask::eval::Share| (share.count(), share.of());
    assert_eq!([score.valid(), score.right()].map(counts), [(2, 3), (1, 3)]);
    let fields: Vec<_> = score.fields().map(|(path, it)| (path, counts(it.precision()), counts(it.recall()))).collect();
    assert_eq!(fields, [("pay", (2, 2), (2, 3)), ("when", (0, 1), (0, 0)), ("who[]", (3, 5), (3, 6))]);
    assert_eq!(score.misses()[1].differences(), ["no value: down"]);
}

#[test]
fn a_value_is_right_only_in_its_own_row() {
    let case = Case::new("a", "", json!([{"who": "Ana", "paid": 10}, {"who": "Bo", "paid": 99}]));
    let precision = |got: &str| {
        let mut score = Score::new("m");
        score.add_json(&case, Ok(got), &[]);
        score.all_fields().precision().value()
    };
    assert_eq!(precision(r#"[{"who": "Ana", "paid": 99}, {"who": "Bo", "paid": 10}]"#), Some(0.5));
    assert_eq!(precision(r#"[{"who": "bo", "paid": "99.0"}, {"who": "Ana", "paid": 10}]"#), Some(1.0));
}

#[test]
fn in_a_tuple_a_value_is_right_only_in_its_own_place() {
    fn precision<T: LlmOutput + Send + 'static>() -> Option<f64> {
        let mut score = Score::new("m");
        let outcome = Client::new(Scripted::new(["[56.4, 5.5]"])).ask::<T>("Where is it?").wait();
        score.add(&Case::new("a", "", json!([5.5, 56.4])), &outcome);
        score.all_fields().precision().value()
    }
    assert_eq!(precision::<(f64, f64)>(), Some(0.0));
    assert_eq!(precision::<[f64; 2]>(), Some(0.0));
    assert_eq!(precision::<Vec<f64>>(), Some(1.0));
}
