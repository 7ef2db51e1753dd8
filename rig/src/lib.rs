//! Makes any completion model of [rig](https://docs.rs/rig-core) a [`Model`] of `llm-output`, with native output,
//! tools and streaming.
//!
//! ```no_run
//! use llm_output::Client;
//! use llm_output_rig::Rig;
//! use rig_core::providers::openai::OpenAI;
//!
//! # async fn run() -> Result<(), Box<dyn std::error::Error>> {
//! let client = Client::new(Rig::new(OpenAI::from_env()?.completion("gpt-5")));
//! let planets = client.ask::<Vec<String>>("Name the planets.").await?;
//! # Ok(()) }
//! ```
//!
//! A call runs on the runtime that rig's transport needs, which is usually tokio. rig parses schemas and arguments
//! into `serde_json` values, so fields may be sent in alphabetical order, and a number in a call keeps 64 bits.

mod incoming;
mod outgoing;

use futures_util::StreamExt;
use llm_output::ask::{Dialect, Model, ModelError, Reply, Request, Strategy};
use rig_core::completion::{CompletionRequest, CompletionResponse};
use rig_core::operation::Completion;
use rig_core::streaming::{Item, StreamEvent};
use rig_core::{DynModel, ProviderError};

/// The dialects that are not OpenAI's, by a part of the name of rig's provider.
const DIALECTS: [(&str, Dialect); 5] = [
    ("anthropic", Dialect::ANTHROPIC),
    ("bedrock", Dialect::ANTHROPIC),
    ("gemini", Dialect::GEMINI),
    ("vertex", Dialect::GEMINI),
    ("llama", Dialect::LLAMA_CPP),
];

/// A completion model of rig.
///
/// Its schema dialect goes by the name of its provider. `Client::dialect` sets another.
#[derive(Clone, Debug)]
pub struct Rig {
    model: DynModel<Completion>,
}

impl Rig {
    /// Wraps `model`.
    pub fn new(model: impl Into<DynModel<Completion>>) -> Rig {
        Rig { model: model.into() }
    }

    async fn streamed(&self, sent: CompletionRequest, request: &Request) -> Result<CompletionResponse, ProviderError> {
        let (mut stream, mut has_arguments) = (self.model.stream(sent)?, false);
        // A call is passed on once another part follows it. The last one may have been cut off, and closed by rig.
        let mut finished = Vec::new();
        while let Some(item) = stream.next().await {
            let Item::Event(event) = item? else { continue };
            match event {
                StreamEvent::Text { text, .. } => request.stream_text(&text),
                StreamEvent::Arguments { json, .. } => {
                    has_arguments = true;
                    request.stream_arguments(&json);
                }
                StreamEvent::Start { .. } => {
                    finished.drain(..).for_each(|call| request.stream_call(call));
                    request.stream_arguments(if std::mem::take(&mut has_arguments) { "\n" } else { "" });
                }
                StreamEvent::End { content, .. } => finished.extend(incoming::call(&content)),
                StreamEvent::Reasoning { .. } => {}
            }
        }
        stream.finish().await
    }
}

impl Model for Rig {
    async fn complete(&self, request: Request) -> Result<Reply, ModelError> {
        let sent = outgoing::request(&request)?;
        let response =
            if request.is_streamed() { self.streamed(sent, &request).await } else { self.model.call(sent).await };
        incoming::reply(&response.map_err(|error| incoming::failure(error, self.model.name(), &request))?)
    }

    fn strategies(&self) -> Vec<Strategy> {
        let can_force = !self.model.capabilities().completion.rejects_forced_tool_choice;
        let all = [Strategy::Native, Strategy::ToolCall, Strategy::AutoToolCall, Strategy::Text];
        all.into_iter().filter(|strategy| can_force || *strategy != Strategy::ToolCall).collect()
    }

    fn dialect(&self, _: Strategy) -> Dialect {
        DIALECTS.iter().find(|row| self.model.name().contains(row.0)).map_or(Dialect::OPENAI, |row| row.1)
    }

    fn takes_tools(&self) -> bool {
        true
    }

    fn may_give_logprobs(&self) -> bool {
        false
    }

    fn model_name(&self) -> Option<String> {
        Some(format!("{}:{}", self.model.name(), self.model.id()?))
    }
}
