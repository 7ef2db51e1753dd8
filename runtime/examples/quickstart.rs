//! A type, its prompt, and what becomes of real replies. Needs no model and no network.

use llm_output::{LlmOutput, Parser};
use serde::Deserialize;

/// An entry in a calendar.
#[derive(Debug, Deserialize, LlmOutput)]
#[allow(dead_code, reason = "the fields are only printed")]
struct Event {
    title: String,
    date: String,
    #[llm(length(min = 1))]
    attendees: Vec<String>,
    is_online: bool,
}

/// Replies of SmolLM2 models, as they stand in `tests/cases/small-models.jsonl`.
const REPLIES: [&str; 4] = [
    "{\n  title: \"Event Details for Team Lunch 22 May 2025 at the Canteen\",\n  date: \"22 May 2025\",\n  attendees: [Ivo, Sana, Rolf],\n  is_online: true\n}",
    "{\"type\": \"object\", \"properties\": {\n    \"title\": \"Intro to Knots\",\n    \"date\": \"2025-01-20\",\n    \"attendees\": \"Uma Fell\",\n    \"is_online\": \"true\"\n}, \"required\": [\"title\", \"date\", \"attendees\", \"is_online\"]}",
    "{\n  \"event\": {\n    \"title\": \"Dentist for Theo Lark on Nov 3rd, 2026\",\n    \"date\": \"2026-11-03\",\n    \"attendees\": [\"Theo Lark\"],\n    \"is_online\": true\n  }\n}",
    "{\n  \"title\": \"Intro to Knots\",\n  \"date\": \"2025-01-20\",\n  \"attendees\": [\"Uma Fell\"]\n}",
];

fn main() {
    println!("== The prompt fragment, made at compile time\n{}", Event::PROMPT);
    for reply in REPLIES {
        println!("\n== A reply\n{reply}");
        // `Event::from_llm_text(reply)` gives the value alone.
        match Parser::new().parse::<Event>(reply) {
            Ok(parsed) => {
                println!("-- becomes\n{:?}", parsed.value());
                parsed.repairs().iter().for_each(|repair| println!("   repaired {repair}"));
            }
            Err(error) => println!("-- is refused as {}, and the model is told\n{}", error.kind(), error.feedback()),
        }
    }
}
