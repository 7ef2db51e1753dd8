use llm_output::LlmOutput;
use serde::Deserialize;

#[derive(Deserialize)]
struct Address {
    city: String,
}

#[derive(Deserialize, LlmOutput)]
struct Person {
    homes: Vec<Address>,
    work: Option<Address>,
    born: Address,
}

fn main() {
    let _ = Person::from_llm_text(Person::PROMPT);
}
