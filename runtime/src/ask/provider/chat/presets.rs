//! The servers that speak Chat Completions, as data.

use crate::ask::dialect::Dialect;
use crate::ask::provider::logprobs::ALTERNATIVES;
use crate::ask::provider::protocol::Home;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Forcing {
    Never,
    /// `"required"`, which is as good with one tool, and which llama.cpp obeys.
    Required,
    Named,
}

/// What one server wants that others do not.
pub(in crate::ask::provider) struct Chat {
    pub(super) home: Home,
    pub(super) dialect: Dialect,
    pub(super) forcing: Forcing,
    pub(super) limit_key: &'static str,
    /// Native output is `json_object`, with the schema in the prompt alone.
    pub(super) is_json_object: bool,
    /// A part of the name of each model that has the strict mode.
    pub(super) strict_models: &'static [&'static str],
    pub(super) streams_native: bool,
    /// It routes to hosts, and must be told to pick one that has the features.
    pub(super) routes: bool,
    pub(super) seed_key: &'static str,
    /// Whether it takes this as the id of a call.
    pub(super) is_id: fn(&str) -> bool,
    /// It rejects members that it does not know, and a user's turn right after a result.
    pub(super) is_exacting: bool,
    /// It takes `store` and OpenAI's marks for the cache.
    pub(super) is_openai: bool,
    /// In a request with tools, each turn of the model must have `reasoning_content`, if only an empty one.
    pub(super) wants_reasoning: bool,
    /// It takes a PDF as `document_url`, and not as `file`.
    pub(super) has_document_url: bool,
    /// The `top_logprobs` to ask for. `None` if it gives no log-probabilities.
    pub(super) alternatives: Option<u8>,
}

pub(in crate::ask::provider) const COMPATIBLE: Chat = Chat {
    home: Home { name: "compatible", base_url: "", key_variable: "LLM_OUTPUT_API_KEY" },
    dialect: Dialect::COMPATIBLE,
    forcing: Forcing::Required,
    limit_key: "max_tokens",
    is_json_object: false,
    strict_models: &[""],
    streams_native: true,
    routes: false,
    seed_key: "seed",
    is_id: |_| true,
    is_exacting: false,
    is_openai: false,
    wants_reasoning: false,
    has_document_url: false,
    // Fireworks takes no more.
    alternatives: Some(5),
};

pub(in crate::ask::provider) const OPENAI: Chat = Chat {
    home: Home { name: "openai-chat", base_url: "https://api.openai.com/v1", key_variable: "OPENAI_API_KEY" },
    dialect: Dialect::OPENAI,
    forcing: Forcing::Named,
    limit_key: "max_completion_tokens",
    is_id: |id| id.len() <= 40,
    is_openai: true,
    alternatives: Some(ALTERNATIVES),
    ..COMPATIBLE
};

pub(in crate::ask::provider) const LLAMA_CPP: Chat = Chat {
    home: Home { name: "llama-cpp", base_url: "http://127.0.0.1:8080/v1", key_variable: "LLAMA_API_KEY" },
    dialect: Dialect::LLAMA_CPP,
    alternatives: Some(ALTERNATIVES),
    ..COMPATIBLE
};

pub(in crate::ask::provider) const VLLM: Chat = Chat {
    home: Home { name: "vllm", base_url: "http://127.0.0.1:8000/v1", key_variable: "VLLM_API_KEY" },
    dialect: Dialect::VLLM,
    alternatives: Some(ALTERNATIVES),
    forcing: Forcing::Named,
    ..COMPATIBLE
};

pub(in crate::ask::provider) const GROQ: Chat = Chat {
    home: Home { name: "groq", base_url: "https://api.groq.com/openai/v1", key_variable: "GROQ_API_KEY" },
    dialect: Dialect::COMPATIBLE,
    strict_models: &["gpt-oss", "qwen3.8"],
    streams_native: false,
    alternatives: None,
    is_openai: false,
    ..OPENAI
};

pub(in crate::ask::provider) const DEEPSEEK: Chat = Chat {
    home: Home { name: "deepseek", base_url: "https://api.deepseek.com", key_variable: "DEEPSEEK_API_KEY" },
    dialect: Dialect::JSON_OBJECT,
    forcing: Forcing::Never,
    is_json_object: true,
    wants_reasoning: true,
    ..COMPATIBLE
};

pub(in crate::ask::provider) const OPENROUTER: Chat = Chat {
    home: Home { name: "openrouter", base_url: "https://openrouter.ai/api/v1", key_variable: "OPENROUTER_API_KEY" },
    forcing: Forcing::Named,
    routes: true,
    ..COMPATIBLE
};

pub(in crate::ask::provider) const MISTRAL: Chat = Chat {
    home: Home { name: "mistral", base_url: "https://api.mistral.ai/v1", key_variable: "MISTRAL_API_KEY" },
    seed_key: "random_seed",
    is_id: |id| id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric()),
    is_exacting: true,
    has_document_url: true,
    ..COMPATIBLE
};

pub(in crate::ask::provider) const XAI: Chat = Chat {
    home: Home { name: "xai", base_url: "https://api.x.ai/v1", key_variable: "XAI_API_KEY" },
    // Its schemas take no bounds on a length.
    dialect: Dialect::OPENAI_FINE_TUNED,
    alternatives: Some(8),
    is_openai: false,
    ..OPENAI
};
