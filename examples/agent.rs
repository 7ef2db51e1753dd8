//! A typed agent loop: each step is a list of tagged actions, checked against the world before any is carried out.

mod model;

use std::collections::BTreeSet;

use llm_output::{LlmOutput, Message};
use serde::Deserialize;

#[derive(Debug, Deserialize, LlmOutput)]
struct Step {
    #[llm(length(min = 1, max = 3))]
    actions: Vec<Action>,
}

#[derive(Debug, Deserialize, LlmOutput)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Action {
    TurnOff { room: Room },
    TurnOn { room: Room },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Room {
    Kitchen,
    Bedroom,
    Garage,
}

/// The rooms that are lit after `step`.
fn after(step: &Step, mut lit: BTreeSet<Room>) -> BTreeSet<Room> {
    for action in &step.actions {
        match action {
            Action::TurnOff { room } => lit.remove(room),
            Action::TurnOn { room } => lit.insert(*room),
        };
    }
    lit
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let client = model::client()?;
    let mut lit = BTreeSet::from([Room::Kitchen, Room::Garage]);
    // One past step shows a small model what a good one looks like.
    let mut history = vec![
        Message::system("You control the lights of a house."),
        Message::user("Turn off the light in the bedroom."),
        Message::assistant(r#"{"actions": [{"action": "turn_off", "room": "bedroom"}]}"#),
    ];
    for number in 1..=5 {
        let rooms = lit.iter().map(|room| format!("{room:?}").to_lowercase()).collect::<Vec<_>>().join(" and the ");
        history.push(Message::user(format!("Turn off the light in the {rooms}.")));
        let makes_progress = |step: Step| {
            let is_darker = after(&step, lit.clone()).len() < lit.len();
            std::future::ready(if is_darker { Ok(()) } else { Err(format!("turn_off the {rooms}")) })
        };
        let step = client.ask::<Step>(&history).validate(makes_progress).await;
        let step = match step {
            Ok(step) => step,
            Err(error) if error.reply_error().is_some() => {
                println!("the model gave no usable step: {error}");
                break;
            }
            Err(error) => return Err(error.to_string().into()),
        };
        println!("step {number} (requests: {}): {:?}", step.attempts().len(), step.actions);
        history.push(Message::assistant(step.json()));
        lit = after(&step, lit);
        if lit.is_empty() {
            break;
        }
    }
    println!("lights still on: {lit:?}");
    Ok(())
}
