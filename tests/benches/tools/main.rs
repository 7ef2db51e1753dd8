//! How often a real model's calls are right: as the server gives them, with repair, and with asking again.
//!
//! `scripts/serve-tool-model 11501 cargo bench --bench tools -- [text]`

use chrono::NaiveDate;
use llm_output::ask::{Attempt, Client, Provider, Strategy, ToolCall, Turn};
use llm_output::{LlmOutput, Message};
use llm_output_tests::served::tool_url;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Deserialize, Serialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Tool {
    /// The current weather in a city.
    Weather { city: String, unit: Option<Unit> },
    /// Starts a timer.
    SetTimer {
        #[llm(range(min = 1, max = 600))]
        minutes: u32,
    },
    /// Converts money between two currencies, given by their ISO codes.
    Convert {
        amount: f64,
        #[llm(pattern = "^[A-Z]{3}$")]
        from: String,
        #[llm(pattern = "^[A-Z]{3}$")]
        to: String,
    },
    /// Sets the brightness of a room's light. 0 is off.
    SetLight {
        room: Room,
        #[llm(range(max = 100))]
        percent: u8,
    },
    /// Books a table at the restaurant.
    BookTable { date: NaiveDate, guests: u8 },
    /// Adds items to the shopping list.
    AddToList { items: Vec<String> },
    /// Shows the shopping list.
    ShowList,
}

#[derive(Clone, Deserialize, Serialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Unit {
    Celsius,
    Fahrenheit,
}

#[derive(Clone, Deserialize, Serialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Room {
    Kitchen,
    Bedroom,
    LivingRoom,
    Garage,
}

#[derive(Deserialize)]
struct Task {
    text: String,
    calls: Vec<Tool>,
}

impl Task {
    /// The same calls in any order, apart from case, and from a unit that the task leaves open.
    fn is_met_by(&self, calls: &[Tool]) -> bool {
        let names_unit = self.calls.iter().any(|call| matches!(call, Tool::Weather { unit: Some(_), .. }));
        let plain = |calls: &[Tool]| {
            let one = |call: &Tool| match call.clone() {
                Tool::Weather { city, .. } if !names_unit => json!(Tool::Weather { city, unit: None }),
                call => json!(call),
            };
            let mut all: Vec<String> = calls.iter().map(|call| one(call).to_string().to_lowercase()).collect();
            all.sort();
            all
        };
        plain(calls) == plain(&self.calls)
    }
}

/// The server's calls as `serde_json` alone reads them.
fn as_they_came(attempt: &Attempt) -> Option<Vec<Tool>> {
    let read = |call: &ToolCall| {
        let arguments: Value = call.arguments().parse().ok()?;
        serde_json::from_value(json!({call.name(): arguments}))
            .or_else(|_| serde_json::from_value(json!(call.name())))
            .ok()
    };
    match attempt.calls() {
        [] => None,
        calls => calls.iter().map(read).collect(),
    }
}

/// For each way, the calls that it would have run, if it had any. Then the requests.
fn attempt(client: &Client, task: &Task) -> ([Option<Vec<Tool>>; 3], usize) {
    let (mut history, mut calls, mut attempts) = (vec![Message::user(&task.text)], Vec::new(), Vec::new());
    // A call that was refused beside good ones is asked for again by the next turn.
    for _ in 0..2 {
        let answer = client.turn::<Tool, String>(&history).wait();
        attempts.extend_from_slice(answer.as_ref().map_or_else(|error| error.attempts(), |answer| answer.attempts()));
        let Ok(answer) = answer else { break };
        let Turn::Calls(good) = answer.value() else { break };
        calls.extend(good.iter().map(|call| call.value().clone()));
        if answer.message().calls().len() == good.len() {
            break;
        }
        history.push(answer.message().clone());
        history.extend(good.iter().map(|call| call.result("ok")));
    }
    assert!(attempts[0].model_error().is_none(), "{:?}", attempts[0]);
    let calls = Some(calls).filter(|calls| !calls.is_empty());
    let repaired = calls.clone().filter(|_| attempts[0].reply_error().is_none());
    if !calls.as_ref().is_some_and(|calls| task.is_met_by(calls)) {
        eprintln!("{}\n  {:?}", task.text, attempts.iter().map(Attempt::reply).collect::<Vec<_>>());
    }
    ([as_they_came(&attempts[0]), repaired, calls], attempts.len())
}

fn main() {
    let strategy = if std::env::args().any(|word| word == "text") { Strategy::Text } else { Strategy::AutoToolCall };
    let provider = Provider::llama_cpp("granite").base_url(tool_url());
    let client =
        Client::new(provider).strategies([strategy]).temperature(0.0).seed(1).max_output_tokens(160).max_requests(3);
    let tasks: Vec<Task> =
        include_str!("tasks.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let outcomes: Vec<_> = tasks.iter().map(|task| attempt(&client, task)).collect();

    println!("| {strategy}, {} tasks | valid calls | right calls | requests |\n|---|--:|--:|--:|", tasks.len());
    for (way, name) in
        ["the server's arguments as they came", "with repair", "with repair and asking again"].iter().enumerate()
    {
        let valid = || tasks.iter().zip(&outcomes).filter_map(|(task, outcome)| Some((task, outcome.0[way].as_ref()?)));
        let right = valid().filter(|(task, calls)| task.is_met_by(calls)).count();
        let requests: usize = outcomes.iter().map(|outcome| if way == 2 { outcome.1 } else { 1 }).sum();
        println!("| {name} | {} | {right} | {requests} |", valid().count());
    }
}
