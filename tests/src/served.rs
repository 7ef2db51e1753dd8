//! The real models that `scripts/serve-model` and `scripts/serve-tool-model` serve.

/// The name of the model on Ollama.
pub const MODEL: &str = "smollm2:360m";

/// The server's address, from `OLLAMA_HOST`.
pub fn url() -> String {
    let host = std::env::var("OLLAMA_HOST").expect("start scripts/serve-model, and set OLLAMA_HOST as it says");
    if host.contains("://") { host } else { format!("http://{host}") }
}

/// The address of the model that calls tools, with its `/v1`, from `TOOL_MODEL_URL`.
pub fn tool_url() -> String {
    std::env::var("TOOL_MODEL_URL").expect("start scripts/serve-tool-model, and set TOOL_MODEL_URL as it says")
}
