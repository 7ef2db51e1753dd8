//! Lists the people in a document that is read in parts, and prints each with its place.

mod model;

use llm_output::LlmOutput;
use serde::Deserialize;

#[derive(Deserialize, LlmOutput)]
struct Person {
    /// The person's name.
    #[llm(quoted)]
    name: String,
}

/// Left to itself, a very small model may never end a list.
#[derive(Deserialize, LlmOutput)]
#[llm(length(max = 4))]
#[allow(dead_code, reason = "only its schema is used")]
struct People(Vec<Person>);

const MINUTES: &str = "\
The harbour board met on Tuesday. Nora Quist took the chair.
Sam Okafor reported that the north pier needs new planks before the winter.
The cost was thought too high, and the matter was put off.
Priya Nair asked why the ferry has been late on most mornings.
Nobody knew. Sam Okafor will write to the company.
A letter from Ines Duarte about the gulls was read out and filed.
The next meeting is in March, and Dev Patel will bring the keys.
";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let client = model::client()?;
    let ask = client.ask_long_with::<Person>(People::llm_schema(), "List the people that the text names.", MINUTES);
    // Parts of a real document would be far longer.
    // If a part fails, the error has the items of the others.
    let found = ask.part_size(200).overlap(80).each(|ask| ask.drop_unquoted(true)).await?;
    for person in found.items() {
        let span = person.quotes()[0].span();
        let line = 1 + MINUTES[..span.start].matches('\n').count();
        println!("{}: line {line}, bytes {span:?}", person.value().name);
    }
    Ok(())
}
