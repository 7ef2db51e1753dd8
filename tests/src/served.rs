//! The real model that `scripts/serve-model` serves.

/// Its name.
pub const MODEL: &str = "smollm2:360m";

/// The server's address, from `OLLAMA_HOST`.
pub fn url() -> String {
    let host = std::env::var("OLLAMA_HOST").expect("start scripts/serve-model, and set OLLAMA_HOST as it says");
    if host.contains("://") { host } else { format!("http://{host}") }
}
