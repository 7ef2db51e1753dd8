//! The model that the examples ask.

use llm_output::ask::{Client, ModelError, Provider};

/// The `PROVIDER:MODEL` on the command line, or else the model that `scripts/serve-model` serves.
pub fn client() -> Result<Client, ModelError> {
    let name = std::env::args().nth(1).unwrap_or_else(|| "ollama:smollm2:360m".to_owned());
    Ok(Client::new(name.parse::<Provider>()?).temperature(0.0))
}
