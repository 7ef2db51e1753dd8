//! The model that the examples ask.

use llm_output::ask::{Client, ModelError, Provider};

/// The `PROVIDER:MODEL` on the command line, or else the model that `scripts/serve-tool-model` or
/// `scripts/serve-model` serves.
pub fn client() -> Result<Client, ModelError> {
    if let Some(name) = std::env::args().nth(1) {
        return Ok(Client::new(name.parse::<Provider>()?));
    }
    let provider = match std::env::var("TOOL_MODEL_URL") {
        Ok(url) => Provider::llama_cpp("granite").base_url(url),
        Err(_) => Provider::ollama("smollm2:360m"),
    };
    // A small model does best at its likeliest tokens.
    Ok(Client::new(provider).temperature(0.0))
}
