//! Lists with one seeded fault, and a model whose first reply is such a list.

use std::sync::Mutex;

use llm_output::LlmOutput;
use llm_output::ask::{Dialect, Model, ModelError, Reply, Request, Strategy};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const KINDS: [&str; 8] = ["bolts", "nuts", "washers", "hinges", "rivets", "screws", "springs", "clamps"];
const METALS: [&str; 5] = ["steel", "brass", "zinc", "copper", "iron"];
const SHELVES: [&str; 7] = ["Oban", "Perth", "Leeds", "Derby", "Bath", "York", "Hull"];

/// One line of a delivery note.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
pub struct Delivery {
    /// What was delivered.
    #[llm(quoted)]
    pub part: String,
    /// How many.
    #[llm(range(min = 1, max = 500))]
    pub qty: u32,
    /// Where to.
    #[llm(quoted)]
    pub town: String,
}

/// A request, its right answer, and that answer with one fault.
pub struct Task {
    /// The request.
    pub text: String,
    /// The right answer.
    pub rows: Vec<Delivery>,
    /// The index of the row with the fault.
    pub faulty: usize,
    /// The reply with the fault.
    pub reply: String,
}

/// A note of up to 40 rows. By turns, `seed` gives a number out of range, a missing field and an invented town.
pub fn task(count: usize, seed: usize) -> Task {
    let row = |index: usize| Delivery {
        part: format!("{} {}", METALS[(index + seed) % 5], KINDS[(index + 3 * seed) % 8]),
        qty: 2 + ((index + 1) * (37 + 6 * seed) % 97) as u32,
        town: SHELVES[(index * index + index / 3 + seed) % 7].to_owned(),
    };
    let rows: Vec<Delivery> = (0..count).map(row).collect();
    let lines: Vec<String> = rows.iter().map(|row| format!("{} {} went to {}.", row.qty, row.part, row.town)).collect();
    let faulty = (7 * seed + 2) % count;
    let written = |(index, row): (usize, &Delivery)| {
        let Delivery { part, qty, town } = row;
        let (part, town): (Value, Value) = (json!(part), json!(town));
        match (index == faulty).then_some(seed % 3) {
            None => format!(r#"{{"part": {part}, "qty": {qty}, "town": {town}}}"#),
            Some(0) => format!(r#"{{"part": {part}, "qty": 0, "town": {town}}}"#),
            Some(1) => format!(r#"{{"part": {part}, "town": {town}}}"#),
            Some(_) => format!(r#"{{"part": {part}, "qty": {qty}, "town": "Paris"}}"#),
        }
    };
    let reply = format!("[{}]", rows.iter().enumerate().map(written).collect::<Vec<_>>().join(", "));
    Task { text: format!("List every delivery.\n\n{}", lines.join("\n")), rows, faulty, reply }
}

/// Gives a prepared first reply, and passes all later requests on.
pub struct Seeded<M> {
    first: Mutex<Option<String>>,
    model: M,
}

impl<M> Seeded<M> {
    /// `first` is the text of the first reply.
    pub fn new(first: &str, model: M) -> Seeded<M> {
        Seeded { first: Mutex::new(Some(first.to_owned())), model }
    }
}

impl<M: Model> Model for Seeded<M> {
    async fn complete(&self, request: Request) -> Result<Reply, ModelError> {
        let first = self.first.lock().unwrap().take();
        match first {
            Some(text) => Ok(Reply::new(text)),
            None => self.model.complete(request).await,
        }
    }

    fn strategies(&self) -> Vec<Strategy> {
        self.model.strategies()
    }

    fn dialect(&self, strategy: Strategy) -> Dialect {
        self.model.dialect(strategy)
    }
}
