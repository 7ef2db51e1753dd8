//! Asks the same questions without and with experience of a house style that the type does not tell.

mod model;

use llm_output::LlmOutput;
use llm_output::experience::{Experience, SqliteStore};
use serde::Deserialize;

#[derive(Debug, Deserialize, LlmOutput)]
struct Label {
    #[llm(length(max = 40))]
    addressee: String,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // `SqliteStore::open("experience.db")` keeps them for the next run.
    let store = SqliteStore::in_memory()?;
    for (name, addressee) in [("Ada Byron", "Byron, Ada"), ("Omar Haddad", "Haddad, Omar"), ("Li Wei", "Wei, Li")] {
        let past =
            Experience::new(format!("Address a parcel to {name}."), format!("{{\"addressee\": \"{addressee}\"}}"));
        store.add(Label::llm_schema(), &past.with_score(0.9))?;
    }
    let plain = model::client()?;
    let experienced = plain.clone().experience(store.clone());
    for name in ["Jonas Falk", "Mei Tanaka"] {
        let request = format!("Address a parcel to {name}.");
        let without = plain.ask::<Label>(&request).wait().map_err(|error| error.to_string())?;
        let with = experienced.ask::<Label>(&request).wait().map_err(|error| error.to_string())?;
        println!("{request}\n  without: {}", without.addressee);
        println!("  with {} experiences: {}", with.experiences_shown(), with.addressee);
        // The answer is recorded, and is shown only once it has a score above 0.
        if let Some(id) = with.experience_id() {
            store.set_score(id, if with.addressee.contains(", ") { 1.0 } else { 0.0 })?;
        }
    }
    println!("the store now holds {} experiences", store.count()?);
    Ok(())
}
