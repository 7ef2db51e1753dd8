//! What a model sent back.

use serde::{Deserialize, Serialize};

use super::logprob::TokenLogprob;
use crate::message::{Native, ToolCall};
use crate::{Ending, Message};

/// Tokens, as the provider counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub(super) input: u64,
    pub(super) output: u64,
    pub(super) cached: u64,
    #[serde(default)]
    pub(super) cache_writes: u64,
    pub(super) reasoning: u64,
}

impl Tokens {
    /// Tokens of the prompt, cached ones too.
    pub fn input(self) -> u64 {
        self.input
    }

    /// Tokens of the reply, its reasoning too.
    pub fn output(self) -> u64 {
        self.output
    }

    /// The part of [`input`](Tokens::input) that was read from the provider's cache.
    pub fn cached(self) -> u64 {
        self.cached
    }

    /// The part of [`input`](Tokens::input) that was written to the provider's cache, which costs extra.
    pub fn cache_writes(self) -> u64 {
        self.cache_writes
    }

    /// The part of [`output`](Tokens::output) that was reasoning.
    pub fn reasoning(self) -> u64 {
        self.reasoning
    }

    /// Input and output, which is the provider's own total.
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }

    pub(super) fn plus(self, other: Tokens) -> Tokens {
        Tokens {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
            cached: self.cached.saturating_add(other.cached),
            cache_writes: self.cache_writes.saturating_add(other.cache_writes),
            reasoning: self.reasoning.saturating_add(other.reasoning),
        }
    }
}

/// What a provider says of a response beside its content.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Receipt {
    pub model: Option<String>,
    pub response_id: Option<String>,
    pub finish_reason: Option<String>,
    pub tokens: Tokens,
    /// The limit that the request had only because the API wants one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default_limit: Option<u64>,
}

/// A model's turn: text, tool calls, or both.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reply {
    pub(super) text: String,
    pub(super) calls: Vec<ToolCall>,
    pub(super) ending: Ending,
    pub(super) receipt: Receipt,
    pub(super) native: Option<Native>,
    pub(super) logprobs: Vec<TokenLogprob>,
}

impl Reply {
    /// A reply with this text, whose ending and tokens are not known.
    pub fn new(text: impl Into<String>) -> Reply {
        Reply { text: text.into(), ..Reply::default() }
    }

    /// Adds a tool call that has no id, with its arguments as the model wrote them.
    pub fn with_call(self, name: impl Into<String>, arguments: impl Into<String>) -> Reply {
        self.with_tool_call(ToolCall::new("", name, arguments))
    }

    /// Adds a tool call.
    pub fn with_tool_call(mut self, call: ToolCall) -> Reply {
        self.calls.push(call);
        self
    }

    /// Says how the reply ended. Give this where the provider tells it.
    pub fn with_ending(mut self, ending: Ending) -> Reply {
        self.ending = ending;
        self
    }

    /// Says what the request cost in all.
    pub fn with_tokens(mut self, input: u64, output: u64) -> Reply {
        self.receipt.tokens = Tokens { input, output, ..self.receipt.tokens };
        self
    }

    /// Says how much of the input was cached, and how much of the output was reasoning.
    pub fn with_token_details(mut self, cached: u64, reasoning: u64) -> Reply {
        self.receipt.tokens = Tokens { cached, reasoning, ..self.receipt.tokens };
        self
    }

    /// Says how much of the input was written to the provider's cache.
    pub fn with_cache_writes(mut self, tokens: u64) -> Reply {
        self.receipt.tokens.cache_writes = tokens;
        self
    }

    /// Says which model answered.
    pub fn with_model(mut self, model: impl Into<String>) -> Reply {
        self.receipt.model = Some(model.into());
        self
    }

    /// Gives the provider's id of the response.
    pub fn with_response_id(mut self, id: impl Into<String>) -> Reply {
        self.receipt.response_id = Some(id.into());
        self
    }

    /// Gives the provider's own word for how the reply ended. It is only reported.
    pub fn with_finish_reason(mut self, reason: impl Into<String>) -> Reply {
        self.receipt.finish_reason = Some(reason.into());
        self
    }

    /// Keeps what the model `origin` wants back with this turn. [`Message::provider_data`] gives it unchanged.
    pub fn with_provider_data(mut self, origin: impl Into<String>, blocks: Vec<String>) -> Reply {
        self.native = (!blocks.is_empty()).then(|| Native { origin: origin.into(), blocks: blocks.into() });
        self
    }

    /// Adds the tokens that were written, in order, where the request [wants](super::Request::wants_logprobs) them.
    ///
    /// They must spell the text. They may cover more, such as the reasoning before it.
    pub fn with_logprobs(mut self, tokens: impl IntoIterator<Item = TokenLogprob>) -> Reply {
        self.logprobs.extend(tokens);
        self
    }

    /// The text outside tool calls.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The tool calls, with their ids.
    pub fn tool_calls(&self) -> &[ToolCall] {
        &self.calls
    }

    /// How it ended.
    pub fn ending(&self) -> Ending {
        self.ending
    }

    /// What it cost.
    pub fn tokens(&self) -> Tokens {
        self.receipt.tokens
    }

    /// The reply as a turn of a conversation.
    pub(super) fn message(&self) -> Message {
        let mut message = Message::assistant(&self.text);
        (message.calls, message.native) = (self.calls.clone(), self.native.clone());
        message
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Reply {
        Reply::new(text)
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Reply {
        Reply::new(text)
    }
}
