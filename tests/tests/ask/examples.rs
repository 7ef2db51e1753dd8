//! Labelled cases that are shown to the model.

use llm_output::ask::eval::{self, Case, Score};
use llm_output::ask::{Client, Scripted};
use llm_output::experience::{Experience, SqliteStore};
use llm_output::{LlmOutput, Message};
use serde::Deserialize;
use serde_json::json;

#[derive(Debug, Deserialize, LlmOutput)]
struct Trip {
    #[llm(quoted)]
    to: Option<String>,
    by: Option<String>,
}

const NOWHERE: &str = r#"{"to": null}"#;

fn cases() -> Vec<Case> {
    let case = |(text, to): (&str, &str)| Case::new(to, text, json!({"by": null, "to": to}));
    [("A bus to Oban", "Oban"), ("Fly me to Paris", "Paris"), ("The ferry to Mull", "Mull")].map(case).into()
}

fn shown(script: &Scripted, request: usize) -> Vec<String> {
    let messages = script.requests()[request].messages().to_vec();
    messages[..messages.len() - 1].iter().map(Message::text).map(str::to_owned).collect()
}

#[test]
fn the_nearest_are_earlier_turns_in_the_types_order_with_the_nearest_last() {
    let script = Scripted::new([NOWHERE]);
    let client = Client::new(script.clone()).examples(cases()).max_experiences(2);
    assert_eq!(client.ask::<Trip>("The ferry or a train").wait().unwrap().experiences_shown(), 2);
    let first = format!("{}\n\nA bus to Oban", Trip::PROMPT);
    assert_eq!(script.requests()[0].messages()[4].text(), "The ferry or a train");
    let turns = [&first, r#"{"to":"Oban","by":null}"#, "The ferry to Mull", r#"{"to":"Mull","by":null}"#];
    assert_eq!(shown(&script, 0), turns);
}

#[test]
fn an_example_is_no_source_and_is_not_stored() {
    let store = std::sync::Arc::new(SqliteStore::in_memory().unwrap());
    let client = Client::new(Scripted::new([r#"{"to": "Paris"}"#, NOWHERE])).experience(store).scope("acme");
    let answer = client.clone().examples(cases()).ask::<Trip>("Fly me home").drop_unquoted(true).wait().unwrap();
    assert_eq!((&answer.to, &answer.by, answer.experiences_shown()), (&None, &None, 3));
    assert_eq!(client.ask::<Trip>("Fly me to Paris").wait().unwrap().experiences_shown(), 0);
}

#[test]
fn one_that_does_not_fit_is_named_before_any_request() {
    for (expect, named) in [(json!({"to": 5}), "to: expected"), (json!({"too": "Oban"}), "too")] {
        let client = Client::new(Scripted::new([NOWHERE])).examples([Case::new("slip", "?", expect)]);
        let error = client.ask::<Trip>("?").wait().unwrap_err();
        let message = error.to_string();
        assert!(error.attempts().is_empty() && message.contains("slip") && message.contains(named), "{message}");
    }
}

#[test]
fn a_long_example_is_shown_and_other_examples_miss_the_cache() {
    let client = Client::new(Scripted::new([NOWHERE, NOWHERE])).cache(4);
    let long = Case::new("long", "word\n".repeat(9000), json!({}));
    let shown = |cases| client.clone().examples(cases).ask::<Trip>("word").wait().unwrap().experiences_shown();
    assert_eq!((shown(vec![long]), shown(cases())), (1, 3));
}

#[test]
fn eval_shows_no_case_its_own_answer_whatever_the_prompt() {
    let (script, store) = (Scripted::new([NOWHERE; 3]), SqliteStore::in_memory().unwrap());
    store.add(Trip::llm_schema(), &Experience::new("A bus to Oban", r#"{"to":"Oban"}"#)).unwrap();
    let twin = Case::new("twin", "a BUS to  Oban!", json!({"to": "Oban"}));
    let client = &Client::new(script.clone()).examples(cases().into_iter().chain([twin])).experience(store);
    let (measured, score) = (&cases()[..2], Score::new("m"));
    let run =
        eval::run(score, measured, 2, |case| async move { client.ask::<Trip>(format!("Read: {}", case.text())).await });
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(run).unwrap();
    for (index, request) in script.requests().iter().enumerate() {
        let is_of_oban = request.messages().last().unwrap().text().contains("Oban");
        let shown = shown(&script, index).concat();
        assert_eq!((shown.contains("Oban"), shown.contains("Paris")), (!is_of_oban, is_of_oban), "{shown}");
    }
    client.ask::<Trip>("A bus to Oban").wait().unwrap();
    assert!(shown(&script, 2).concat().contains("Oban"));
}
