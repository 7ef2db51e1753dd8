//! An agent that keeps a stockroom with five tools. It saves its history, and a second run takes that up.
//!
//! `scripts/serve-tool-model 11501 cargo run --example agent`, or `cargo run --example agent -- PROVIDER:MODEL`.
//! `TASK` sets the next task, and `STOCKROOM` the file that holds the stock and the history.

mod model;

use std::collections::BTreeMap;
use std::error::Error;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use llm_output::ask::AskErrorKind;
use llm_output::{LlmOutput, Message};
use serde::{Deserialize, Serialize};

#[derive(Debug, Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Tool {
    /// Lists the names of all parts.
    ListParts,
    /// How many of a part are in stock.
    Count { part: String },
    /// Puts delivered parts into stock.
    Receive(Lot),
    /// Takes parts out of stock.
    Take(Lot),
    /// Orders parts from the supplier.
    Order(Lot),
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Lot {
    part: String,
    #[llm(range(min = 1, max = 500))]
    quantity: u32,
}

#[derive(Deserialize, Serialize)]
struct Stockroom {
    stock: BTreeMap<String, u32>,
    orders: Vec<(String, u32)>,
}

impl Stockroom {
    fn shelf(&mut self, part: &str) -> Result<&mut u32, String> {
        let name = part.to_lowercase();
        self.stock
            .get_mut(name.trim_end_matches('s'))
            .ok_or_else(|| format!("there is no part {part:?}; see list_parts"))
    }

    /// An error goes to the model, which may try something else.
    fn run(&mut self, tool: Tool) -> Result<String, String> {
        Ok(match tool {
            Tool::ListParts => self.stock.keys().cloned().collect::<Vec<_>>().join(", "),
            Tool::Count { part } => format!("{part}: {} in stock", self.shelf(&part)?),
            Tool::Receive(Lot { part, quantity }) => {
                let shelf = self.shelf(&part)?;
                *shelf = shelf.saturating_add(quantity);
                format!("{part}: now {shelf} in stock")
            }
            Tool::Take(Lot { part, quantity }) => {
                let shelf = self.shelf(&part)?;
                *shelf = shelf.checked_sub(quantity).ok_or_else(|| format!("only {shelf} are in stock"))?;
                format!("{part}: {shelf} left")
            }
            Tool::Order(Lot { part, quantity }) => {
                self.shelf(&part)?;
                self.orders.push((part, quantity));
                format!("order {} is placed", self.orders.len())
            }
        })
    }
}

fn load(path: &Path) -> Result<(Stockroom, Vec<Message>), Box<dyn Error>> {
    match std::fs::read(path) {
        Ok(saved) => Ok(serde_json::from_slice(&saved)?),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let stock =
                [("bolt", 40), ("nut", 3), ("washer", 120)].map(|(part, count)| (part.to_owned(), count)).into();
            Ok((Stockroom { stock, orders: Vec::new() }, vec![Message::system("You keep a stockroom. Use the tools.")]))
        }
        Err(error) => Err(error.into()),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::var_os("STOCKROOM").map_or_else(|| PathBuf::from("stockroom.json"), PathBuf::from);
    let (room, mut history) = load(&path)?;
    let usual = if history.len() == 1 { "Count the bolts and the nuts." } else { "Order 50 of the part that is low." };
    let task = std::env::var("TASK").unwrap_or_else(|_| usual.to_owned());
    println!("after {} messages: {task}", history.len());
    history.push(Message::user(task));

    let room = Mutex::new(room);
    let run = |tool: Tool| {
        print!("  {tool:?}");
        let result = room.lock().map_err(|error| error.to_string()).and_then(|mut room| room.run(tool));
        println!(" -> {result:?}");
        std::future::ready(result)
    };
    let outcome = model::client()?.ask::<String>(&history).tools(run).max_turns(6).await;

    // Tools have had their effects, so the history is saved however the run ended.
    let history = outcome.as_ref().map_or_else(|error| error.history(), |answer| answer.history());
    let draft = path.with_extension("part");
    std::fs::write(&draft, serde_json::to_string_pretty(&(&room, history))?)?;
    std::fs::rename(draft, &path)?;
    match outcome {
        Ok(answer) => println!("{} ({} tokens)", answer.value(), answer.tokens().total()),
        Err(error) if matches!(error.kind(), AskErrorKind::Exhausted | AskErrorKind::Unfit) => {
            println!("no answer: {error}")
        }
        Err(error) => return Err(error.to_string().into()),
    }
    println!("saved in {}; run it again to go on", path.display());
    Ok(())
}
