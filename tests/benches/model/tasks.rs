//! Small tasks with one right answer each, and how an answer is judged.

#![allow(dead_code, reason = "the types are read, and then judged as JSON")]

use llm_output::ask::eval::Case;
use llm_output::{LlmOutput, Message, Schema};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize, LlmOutput)]
struct Contact {
    name: String,
    #[llm(range(max = 120))]
    age: u8,
    city: String,
}

#[derive(Deserialize, LlmOutput)]
struct Product {
    name: String,
    #[llm(range(min = 0))]
    price: f64,
    in_stock: bool,
}

#[derive(Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Sentiment {
    Positive,
    Negative,
    Neutral,
}

#[derive(Deserialize, LlmOutput)]
struct Trip {
    origin: String,
    destination: String,
    date: chrono::NaiveDate,
}

#[derive(Deserialize, LlmOutput)]
struct Basket {
    customer: String,
    #[llm(length(min = 1))]
    items: Vec<Item>,
}

#[derive(Deserialize, LlmOutput)]
struct Item {
    name: String,
    quantity: u32,
}

#[derive(Deserialize, LlmOutput)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Command {
    SetTimer { minutes: u32 },
    GetWeather { city: String },
    PlaySong { title: String },
}

#[derive(Deserialize, LlmOutput)]
struct Ticket {
    team: Team,
    /// Only if the message gives one.
    order_number: Option<u32>,
}

#[derive(Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Team {
    Billing,
    Shipping,
    Technical,
}

#[derive(Deserialize)]
pub struct Task {
    #[serde(rename = "type")]
    pub type_name: String,
    instruction: String,
    text: String,
    pub expect: Value,
}

pub fn all() -> Vec<Task> {
    include_str!("tasks.jsonl").lines().map(|line| serde_json::from_str(line).expect(line)).collect()
}

/// A type's schema, and whether `serde_json` alone reads a reply as it.
type Wanted = (&'static Schema, fn(&str) -> bool);

fn wanted<T: LlmOutput>() -> Wanted {
    (T::llm_schema(), |reply| serde_json::from_str::<T>(reply).is_ok())
}

/// Strings are equal whatever their case, article and plural `s`.
pub fn plain(text: &str) -> String {
    text.trim().to_lowercase().trim_start_matches("the ").trim_end_matches('s').to_owned()
}

impl Task {
    pub fn wanted(&self) -> Wanted {
        match self.type_name.as_str() {
            "Contact" => wanted::<Contact>(),
            "Product" => wanted::<Product>(),
            "Sentiment" => wanted::<Sentiment>(),
            "Count" => wanted::<u32>(),
            "Shopping" => wanted::<Vec<String>>(),
            "Trip" => wanted::<Trip>(),
            "Basket" => wanted::<Basket>(),
            "Command" => wanted::<Command>(),
            "Ticket" => wanted::<Ticket>(),
            other => panic!("no type is named {other}"),
        }
    }

    pub fn request(&self) -> String {
        format!("{}\n{}", self.instruction, self.text)
    }

    pub fn messages(&self, has_mask: bool) -> Vec<Message> {
        let system = has_mask.then(|| Message::system("Similar requests and their answers:\n<experience>"));
        system.into_iter().chain([Message::user(self.request())]).collect()
    }

    pub fn case(&self) -> Case {
        Case::new(&self.type_name, &self.text, self.expect.clone())
    }
}
