//! The model that the examples ask.

use llm_output::ask::{Client, ModelError, Provider};

/// The `PROVIDER:MODEL` on the command line, or else the model that `scripts/serve-tool-model` or
/// `scripts/serve-model` serves.
pub fn client() -> Result<Client, ModelError> {
    let provider = match (std::env::args().nth(1), std::env::var("TOOL_MODEL_URL")) {
        (Some(name), _) => name.parse()?,
        (None, Ok(url)) => Provider::llama_cpp("granite").base_url(url),
        (None, Err(_)) => Provider::ollama("smollm2:360m"),
    };
    Ok(Client::new(provider).temperature(0.0))
}
