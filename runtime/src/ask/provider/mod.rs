//! The built-in models: one HTTP exchange under a thin adapter for each protocol.

#[cfg(feature = "anthropic")]
mod anthropic;
mod caching;
#[cfg(feature = "compatible")]
mod chat;
mod draft;
mod failure;
mod frames;
#[cfg(feature = "gemini")]
mod gemini;
mod http;
mod json;
mod logprobs;
#[cfg(feature = "ollama")]
mod ollama;
mod protocol;
mod remedy;
#[cfg(feature = "openai")]
mod responses;
mod secrets;
mod setup;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use futures_util::FutureExt;
use protocol::{Protocol, bad_request};
use setup::Setup;

use super::dialect::Dialect;
use super::failure::ModelError;
use super::model::Model;
use super::reply::Reply;
use super::request::Request;
use super::strategy::Strategy;

/// A model behind an HTTP API. Each constructor needs the feature that it names.
///
/// The key comes from the provider's usual variable unless [`key`](Provider::key) gives one. Requests run on one
/// background thread that all providers share, so the caller needs no particular runtime.
///
/// ```no_run
/// use llm_output::ask::{Client, Provider};
///
/// let provider: Provider = "ollama:qwen3:4b".parse()?;
/// let planets = Client::new(provider).ask::<Vec<String>>("Name the planets.").wait()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Provider(Setup);

/// Every provider of this build.
const PROTOCOLS: &[&[&dyn Protocol]] = &[
    #[cfg(feature = "openai")]
    &[&responses::OPENAI],
    #[cfg(feature = "anthropic")]
    &[&anthropic::Anthropic],
    #[cfg(feature = "gemini")]
    &[&gemini::Gemini],
    #[cfg(feature = "ollama")]
    &[&ollama::Ollama],
    #[cfg(feature = "compatible")]
    &[
        &chat::COMPATIBLE,
        &chat::OPENAI,
        &chat::LLAMA_CPP,
        &chat::VLLM,
        &chat::GROQ,
        &chat::DEEPSEEK,
        &chat::OPENROUTER,
        &chat::MISTRAL,
        &chat::XAI,
    ],
    #[cfg(feature = "openai")]
    &[&responses::AZURE],
];

macro_rules! constructors {
    ($($(#[$doc:meta])* $name:ident, $feature:literal, $protocol:expr;)*) => {$(
        $(#[$doc])*
        #[doc = concat!("\n\nNeeds the feature `", $feature, "`.")]
        #[cfg(feature = $feature)]
        pub fn $name(model: impl Into<String>) -> Provider {
            Provider(Setup::new(&$protocol, model.into()))
        }
    )*};
}

impl Provider {
    constructors! {
        /// OpenAI's Responses API, with `OPENAI_API_KEY`.
        openai, "openai", responses::OPENAI;
        /// A deployment on Azure OpenAI's v1 API, at `AZURE_OPENAI_ENDPOINT`, with `AZURE_OPENAI_API_KEY`.
        azure, "openai", responses::AZURE;
        /// Anthropic's Messages API, with `ANTHROPIC_API_KEY`.
        anthropic, "anthropic", anthropic::Anthropic;
        /// Google's Gemini API, with `GEMINI_API_KEY`.
        gemini, "gemini", gemini::Gemini;
        /// Ollama's own API, at `OLLAMA_HOST` or else on this machine.
        ollama, "ollama", ollama::Ollama;
        /// Any Chat Completions server, at the [`base_url`](Provider::base_url) that you give, with `LLM_OUTPUT_API_KEY`.
        compatible, "compatible", chat::COMPATIBLE;
        /// OpenAI's Chat Completions API, with `OPENAI_API_KEY`.
        openai_chat, "compatible", chat::OPENAI;
        /// llama.cpp's server on port 8080 of this machine, with `LLAMA_API_KEY` if that is set.
        llama_cpp, "compatible", chat::LLAMA_CPP;
        /// vLLM on port 8000 of this machine, with `VLLM_API_KEY` if that is set.
        vllm, "compatible", chat::VLLM;
        /// Groq, with `GROQ_API_KEY`.
        groq, "compatible", chat::GROQ;
        /// DeepSeek, with `DEEPSEEK_API_KEY`.
        deepseek, "compatible", chat::DEEPSEEK;
        /// OpenRouter, with `OPENROUTER_API_KEY`.
        openrouter, "compatible", chat::OPENROUTER;
        /// Mistral, with `MISTRAL_API_KEY`.
        mistral, "compatible", chat::MISTRAL;
        /// xAI, with `XAI_API_KEY`.
        xai, "compatible", chat::XAI;
    }

    /// Where the API is, such as `http://127.0.0.1:8080/v1`. A query in it is kept.
    pub fn base_url(mut self, url: impl Into<String>) -> Provider {
        (self.0.base_url, self.0.http) = (Some(url.into()), Arc::default());
        self
    }

    /// The key, in place of the one in the environment.
    pub fn key(mut self, key: impl AsRef<str>) -> Provider {
        (self.0.key, self.0.fetch_key) = (Some(key.as_ref().trim().to_owned()).filter(|key| !key.is_empty()), None);
        self
    }

    /// A key that expires, such as an OAuth token. `fetch` is awaited before each request, so it should keep what
    /// it has while that is good. Its error ends the call as one of authentication.
    ///
    /// Azure and Gemini get such a key as a bearer token.
    pub fn key_from<Pending, E>(mut self, fetch: impl Fn() -> Pending + Send + Sync + 'static) -> Provider
    where
        Pending: Future<Output = Result<String, E>> + Send + 'static,
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        self.0.fetch_key = Some(Arc::new(move || fetch().map(|key| key.map_err(Into::into)).boxed()));
        self
    }

    /// Trusts the certificates in this PEM text beside the system's, as for a company's own gateway.
    pub fn root_certificate(mut self, pem: impl Into<Vec<u8>>) -> Provider {
        self.0.certificates.push(pem.into());
        self.0.http = Arc::default();
        self
    }

    /// How hard the model is to think: `low`, `medium`, `high`, or another word that the model takes, such as `none`.
    ///
    /// A model that refuses one of the usual words is asked without it, and [`Attempt::left_out`](super::Attempt::left_out) says so.
    pub fn reasoning_effort(mut self, effort: impl Into<String>) -> Provider {
        self.0.effort = Some(effort.into());
        self
    }

    /// Adds a header to every request. Its value is kept out of errors, as a key is.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Provider {
        self.0.headers.push((name.into(), value.into()));
        self
    }

    /// Sets a member of every request's body, such as Ollama's `options` or OpenAI's `reasoning`.
    ///
    /// An object is merged into the one that is there, and null removes the member.
    pub fn option(mut self, name: impl Into<String>, value: impl Into<serde_json::Value>) -> Provider {
        self.0.options.push((name.into(), value.into()));
        self
    }
}

/// From `PROVIDER:MODEL`, where `PROVIDER` is a constructor's name with `-` for `_`.
impl FromStr for Provider {
    type Err = ModelError;

    fn from_str(text: &str) -> Result<Provider, ModelError> {
        let all = || PROTOCOLS.iter().flat_map(|group| group.iter().copied());
        let (name, model) = text.split_once(':').filter(|(_, model)| !model.is_empty()).unwrap_or_default();
        let protocol = all().find(|protocol| protocol.home().name == name).ok_or_else(|| {
            let names = all().map(|protocol| protocol.home().name).collect::<Vec<_>>().join(", ");
            bad_request(format!("expected PROVIDER:MODEL, where PROVIDER is one of {names}"))
        })?;
        Ok(Provider(Setup::new(protocol, model.to_owned())))
    }
}

impl Model for Provider {
    async fn complete(&self, request: Request) -> Result<Reply, ModelError> {
        http::complete(&self.0, request).await
    }

    fn strategies(&self) -> Vec<Strategy> {
        let all = [Strategy::Native, Strategy::ToolCall, Strategy::AutoToolCall, Strategy::Text];
        all.into_iter()
            .filter(|strategy| *strategy != Strategy::ToolCall || self.0.protocol.can_force(&self.0.model))
            .collect()
    }

    fn dialect(&self, strategy: Strategy) -> Dialect {
        self.0.protocol.dialect(&self.0.model, strategy)
    }

    fn takes_tools(&self) -> bool {
        true
    }

    fn may_give_logprobs(&self) -> bool {
        self.0.protocol.may_give_logprobs()
    }

    fn model_name(&self) -> Option<String> {
        Some(self.0.origin())
    }
}

/// Leaves out the address and the headers, which may hold secrets.
impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Provider({})", self.0.origin())
    }
}
