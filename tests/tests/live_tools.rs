//! An agent on each protocol that llama.cpp speaks, on a real model. Run with
//! `scripts/serve-tool-model 11501 cargo test --workspace --test live_tools -- --ignored`.
//!
//! A call is forced and a grammar holds its arguments. The server lets the model talk first, so only a first turn,
//! at temperature 0, is expected to reach a call.

#[path = "live_tools/confidence.rs"]
mod confidence;

use llm_output::ask::{AgentEvent, Answer, AskError, Client, Provider, Strategy, Turn, TurnEvent};
use llm_output::{LlmOutput, Message};
use llm_output_tests::seeded::{Delivery, Seeded, task};
use llm_output_tests::served::tool_url;
use serde::Deserialize;

#[derive(Debug, Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
#[allow(dead_code)]
enum Tool {
    /// Switches the light.
    SetLight { on: bool },
}

const TASK: &str = "Switch the light on.";

fn clients() -> [(&'static str, Client); 3] {
    ["llama-cpp", "openai", "anthropic"].map(|name| {
        let provider = format!("{name}:granite").parse::<Provider>().unwrap().base_url(tool_url()).key("none");
        (
            name,
            Client::new(provider)
                .strategies([Strategy::ToolCall])
                .seed(1)
                .temperature(0.0)
                .max_output_tokens(80)
                .max_requests(1),
        )
    })
}

/// The turn, with a result for each of its calls.
fn answered(answer: &Answer<Turn<Tool, bool>>) -> Vec<Message> {
    assert!(!answer.message().calls().is_empty() && answer.tokens().input() > 50, "{answer:?}");
    let calls = if let Turn::Calls(calls) = answer.value() { &calls[..] } else { &[] };
    [answer.message().clone()].into_iter().chain(calls.iter().map(|call| call.result("The light is on."))).collect()
}

#[test]
#[ignore = "needs a served model"]
fn a_history_from_each_protocol_is_taken_by_each() {
    for (from, client) in clients() {
        let first = client.turn::<Tool, bool>(TASK).wait().unwrap_or_else(|error| panic!("{from}: {error:?}"));
        let saved = serde_json::to_string(&[vec![Message::user(TASK)], answered(&first)].concat()).unwrap();
        for (to, client) in clients() {
            let history: Vec<Message> = serde_json::from_str(&saved).unwrap();
            let outcome = client.max_output_tokens(1).turn::<Tool, bool>(history).wait();
            let next = &outcome.as_ref().map_or_else(AskError::attempts, Answer::attempts)[0];
            assert!(next.tokens().input() > first.tokens().total(), "{from} to {to}: {next:?}");
        }
    }
}

#[test]
#[ignore = "needs a served model"]
fn the_streamed_calls_are_those_of_the_turn() {
    for (name, client) in clients() {
        let (mut stream, mut streamed) = (client.turn::<Tool, bool>(TASK).stream(), Vec::new());
        let answer = loop {
            match stream.wait_next().unwrap().unwrap_or_else(|error| panic!("{name}: {error:?}")) {
                TurnEvent::Call(call) => streamed.push(call.result("The light is on.")),
                TurnEvent::Done(answer) => break answer,
                _ => {}
            }
        };
        assert_eq!(answered(&answer)[1..], streamed, "{name}");
    }
}

#[test]
#[ignore = "needs a served model"]
fn the_second_turn_of_the_loop_is_read_from_the_servers_cache() {
    let [(_, client), ..] = clients();
    let run = |_: Tool| async { Ok::<_, String>("The light is on.".to_owned()) };
    let first = client.turn::<Tool, bool>(TASK).wait().unwrap();
    let outcome = client
        .max_output_tokens(1)
        .ask::<bool>([vec![Message::user(TASK)], answered(&first)].concat())
        .tools(run)
        .max_turns(1)
        .wait();
    let second = &outcome.as_ref().map_or_else(AskError::attempts, Answer::attempts)[0];
    assert!(second.model_error().is_none() && second.tokens().cached() >= first.tokens().input(), "{second:?}");
}

#[test]
#[ignore = "needs a served model"]
fn the_whole_loop_streams_its_call_and_its_result() {
    for (name, client) in clients() {
        let run = |_: Tool| async { Ok::<_, String>("The light is on.".to_owned()) };
        let (mut stream, mut told) = (client.ask::<bool>(TASK).tools(run).max_turns(1).stream(), Vec::new());
        while let Some(event) = stream.wait_next() {
            match event {
                Ok(AgentEvent::Call(call)) => told.push(call.name().to_owned()),
                Ok(AgentEvent::Result(result)) => told.push(result.text().to_owned()),
                Err(error) => told.push(format!("{} after {}", error.kind(), error.history().len())),
                Ok(_) => {}
            }
        }
        assert_eq!(told, ["set_light", "The light is on.", "exhausted after 3"], "{name}");
    }
}

#[test]
#[ignore = "needs a served model"]
fn a_real_model_mends_one_field_and_no_other_changes() {
    let task = task(20, 0);
    let model = Seeded::new(&task.reply, Provider::llama_cpp("granite").base_url(tool_url()));
    let answer = Client::new(model).temperature(0.0).max_requests(2).ask::<Vec<Delivery>>(&task.text).wait().unwrap();
    let second = &answer.attempts()[1];
    assert!(second.mended_paths() == [format!("[{}].qty", task.faulty)] && second.reply().len() < 500, "{second:?}");
    let mut expected = task.rows.clone();
    expected[task.faulty].qty = answer[task.faulty].qty;
    assert_eq!(*answer, expected);
}
