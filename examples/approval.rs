//! A refund that waits for a person's approval, across a restart of the program.
//!
//! The first run stops at the call, and saves the history. A later run with `APPROVE=yes` or `APPROVE=no` gives the
//! call its result, and lets the model go on. `REFUNDS` names the file.

mod model;

use std::error::Error;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use llm_output::ask::{Call, Turn};
use llm_output::{LlmOutput, Message, ToolCall};
use serde::{Deserialize, Serialize};

#[derive(Debug, Deserialize, Serialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Tool {
    /// Pays money back to a customer.
    Refund { order: u32, euros: u32 },
}

#[derive(Deserialize, Serialize)]
struct Case {
    history: Vec<Message>,
    /// The calls of the last turn that have no result yet, each with its checked arguments.
    waiting: Vec<(ToolCall, Tool)>,
}

impl Case {
    fn load(path: &Path) -> Result<Case, Box<dyn Error>> {
        match std::fs::read(path) {
            Ok(saved) => Ok(serde_json::from_slice(&saved)?),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Ok(Case { history: vec![Message::user("Refund 30 euros for order 4711.")], waiting: Vec::new() })
            }
            Err(error) => Err(error.into()),
        }
    }

    fn save(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        let draft = path.with_extension("part");
        std::fs::write(&draft, serde_json::to_string_pretty(self)?)?;
        Ok(std::fs::rename(draft, path)?)
    }

    /// Gives each waiting call its result.
    fn decide(&mut self, is_approved: bool) {
        for (call, Tool::Refund { order, euros }) in self.waiting.drain(..) {
            self.history.push(if is_approved {
                // A real payment takes `call.id()` as its idempotency key, so that a crash here cannot pay twice.
                println!("paid {euros} euros for order {order}");
                Message::result(&call, "The refund is paid.")
            } else {
                Message::error(&call, "A person has refused this refund.")
            });
        }
    }
}

fn to_keep(call: Call<Tool>) -> (ToolCall, Tool) {
    (ToolCall::new(call.id(), call.name(), call.arguments()), call.into_value())
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::var_os("REFUNDS").map_or_else(|| PathBuf::from("refunds.json"), PathBuf::from);
    let mut case = Case::load(&path)?;
    if let Ok(verdict) = std::env::var("APPROVE") {
        case.decide(verdict == "yes");
        case.save(&path)?;
    }
    if case.waiting.is_empty() {
        let answer = model::client()?.turn::<Tool, String>(&case.history).wait()?;
        case.history.push(answer.message().clone());
        match answer.into_value() {
            Turn::Calls(calls) => case.waiting = calls.into_iter().map(to_keep).collect(),
            Turn::Done(text) => println!("{text}"),
        }
        case.save(&path)?;
    }
    for (_, tool) in &case.waiting {
        println!("waiting for APPROVE=yes or APPROVE=no: {tool:?}");
    }
    Ok(())
}
