//! One request to a model.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::history::WRITTEN;
use super::prefixes::Caching;
use super::reply::Reply;
use super::setting::Setting;
use super::strategy::Strategy;
use crate::message::{Native, ToolCall};
use crate::{IntoMessages, Message};

/// The limit of a reply, for an API that wants one. Thinking counts toward it.
pub(super) const USUAL_LIMIT: u64 = 32_000;
/// What takes its place once a reply has been cut off there.
pub(super) const LARGEST_LIMIT: u64 = 128_000;

/// A piece of a reply that is being streamed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Piece {
    Text(String),
    Arguments(String),
    Call(ToolCall),
}

/// Where pieces go.
#[derive(Clone)]
pub(super) struct Sink(pub Arc<dyn Fn(Piece) + Send + Sync>);

impl fmt::Debug for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Sink")
    }
}

/// How the model is to pick its tokens.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Sampling {
    pub temperature: Option<f64>,
    pub seed: Option<u32>,
    pub max_output_tokens: Option<u64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub logprobs: bool,
}

/// A tool as a model is offered it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct ToolSpec {
    name: String,
    description: String,
    schema: String,
    is_strict: bool,
}

impl ToolSpec {
    /// A tool that is not strict. `schema` is the JSON Schema of its arguments.
    pub fn new(name: impl Into<String>, description: impl Into<String>, schema: impl Into<String>) -> ToolSpec {
        ToolSpec { name: name.into(), description: description.into(), schema: schema.into(), is_strict: false }
    }

    /// Says whether the schema keeps to the rules of the provider's strict mode.
    pub fn strict(self, is_strict: bool) -> ToolSpec {
        ToolSpec { is_strict, ..self }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it does. It may be empty.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The JSON Schema of its arguments, as text, in the model's dialect.
    pub fn schema(&self) -> &str {
        &self.schema
    }

    /// Whether the schema keeps to the rules of the provider's strict mode.
    pub fn is_strict(&self) -> bool {
        self.is_strict
    }
}

/// What a [`Model`](super::Model) is asked. With [`Strategy::Text`] the messages are all that it needs.
///
/// A model that wraps another can change the request on its way:
///
/// ```
/// use llm_output::Message;
/// use llm_output::ask::Request;
///
/// let request = Request::new("Hello.").with_temperature(0.0);
/// let briefed = [&[Message::system("Be brief.")], request.messages()].concat();
/// assert_eq!(request.with_messages(briefed).messages().len(), 2);
/// ```
#[derive(Clone, Debug)]
pub struct Request {
    pub(super) messages: Vec<Message>,
    pub(super) strategy: Strategy,
    /// The one value that is asked for, in any strategy but text.
    pub(super) answer: Option<ToolSpec>,
    /// An agent's tools.
    pub(super) tools: Vec<ToolSpec>,
    pub(super) caching: Caching,
    pub(super) sampling: Sampling,
    /// For an API that wants a limit, if `sampling` has none.
    pub(super) default_limit: u64,
    pub(super) left_out: Vec<Setting>,
    pub(super) refused: Option<Reply>,
    /// The refused reply was written after turns that are no longer sent.
    pub(super) lacks_earlier_turns: bool,
    pub(super) sink: Option<Sink>,
}

impl Request {
    /// A request for plain text.
    pub fn new(messages: impl IntoMessages) -> Request {
        Request {
            messages: messages.into_messages(),
            strategy: Strategy::Text,
            answer: None,
            tools: Vec::new(),
            caching: Caching::default(),
            sampling: Sampling::default(),
            default_limit: USUAL_LIMIT,
            left_out: Vec::new(),
            refused: None,
            lacks_earlier_turns: false,
            sink: None,
        }
    }

    /// Replaces the messages.
    #[must_use]
    pub fn with_messages(mut self, messages: impl IntoMessages) -> Request {
        let old = std::mem::replace(&mut self.messages, messages.into_messages());
        self.refused.take_if(|_| old.last_chunk::<2>() != self.messages.last_chunk());
        if old.get(..self.caching.shared) != self.messages.get(..self.caching.shared) {
            self.caching.shared = 0;
        }
        self
    }

    /// Asks for the provider's structured output, with the name and the schema of `answer`, and for no tool.
    #[must_use]
    pub fn with_schema(self, answer: ToolSpec) -> Request {
        Request { strategy: Strategy::Native, answer: Some(answer), tools: Vec::new(), ..self }
    }

    /// Offers these tools in place of all else. A call is forced only if the request forced one before.
    #[must_use]
    pub fn with_tools(self, tools: impl IntoIterator<Item = ToolSpec>) -> Request {
        let tools: Vec<ToolSpec> = tools.into_iter().collect();
        let strategy = match self.strategy {
            _ if tools.is_empty() => Strategy::Text,
            Strategy::ToolCall => Strategy::ToolCall,
            _ => Strategy::AutoToolCall,
        };
        Request { strategy, answer: None, tools, ..self }
    }

    /// Sets the temperature, or leaves it to the provider.
    #[must_use]
    pub fn with_temperature(mut self, temperature: impl Into<Option<f64>>) -> Request {
        self.sampling.temperature = temperature.into();
        self
    }

    /// Sets or clears the seed.
    #[must_use]
    pub fn with_seed(mut self, seed: impl Into<Option<u32>>) -> Request {
        self.sampling.seed = seed.into();
        self
    }

    /// Sets or clears the most tokens of the reply.
    #[must_use]
    pub fn with_max_output_tokens(mut self, tokens: impl Into<Option<u64>>) -> Request {
        self.sampling.max_output_tokens = tokens.into();
        self
    }

    /// The conversation, with the prompt fragment in it. When asking again, it ends with the refused reply as text,
    /// and the feedback.
    ///
    /// Only for an agent on a model that [takes tools](super::Model::takes_tools) does it hold calls, each followed
    /// by its result, in order.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// How the answer is asked for.
    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    /// With [`Strategy::Native`]: the name and the schema of the provider's structured output.
    pub fn output_schema(&self) -> Option<&ToolSpec> {
        self.answer.as_ref().filter(|_| self.strategy == Strategy::Native)
    }

    /// The tools to offer: an agent's, or the one that takes the answer. With [`Strategy::ToolCall`] one must be called.
    pub fn tools(&self) -> &[ToolSpec] {
        if self.strategy.uses_tool() && self.answer.is_some() { self.answer.as_slice() } else { &self.tools }
    }

    /// Whether the model may make several calls at once, as an agent may.
    pub fn takes_several_calls(&self) -> bool {
        !self.tools.is_empty()
    }

    /// The temperature, if the caller set one.
    pub fn temperature(&self) -> Option<f64> {
        self.sampling.temperature
    }

    /// The seed, if the caller set one.
    pub fn seed(&self) -> Option<u32> {
        self.sampling.seed
    }

    /// The most tokens that the reply may have, if the caller set a limit or a budget.
    pub fn max_output_tokens(&self) -> Option<u64> {
        self.sampling.max_output_tokens
    }

    /// Whether the caller wants the [log-probabilities](Reply::with_logprobs) of the reply's tokens.
    pub fn wants_logprobs(&self) -> bool {
        self.sampling.logprobs
    }

    /// When asking again for one value: the reply that the last two messages stand for, as the model returned it.
    pub fn refused_reply(&self) -> Option<&Reply> {
        self.refused.as_ref()
    }

    /// Whether the caller wants the reply as it is written. A model that cannot stream ignores this.
    pub fn is_streamed(&self) -> bool {
        self.sink.is_some()
    }

    /// Passes on the next piece of the reply's text. The [`Reply`] must still hold all of it.
    pub fn stream_text(&self, text: &str) {
        if !text.is_empty() {
            self.stream(|| Piece::Text(text.to_owned()));
        }
    }

    /// Passes on the next piece of a tool call's arguments. The [`Reply`] must still hold all of them.
    pub fn stream_arguments(&self, text: &str) {
        if !text.is_empty() {
            self.stream(|| Piece::Arguments(text.to_owned()));
        }
    }

    /// Passes on the next call, once it is finished. The [`Reply`] must still hold it, in the same place.
    pub fn stream_call(&self, call: ToolCall) {
        self.stream(|| Piece::Call(call));
    }

    pub(super) fn leave_out(&mut self, setting: Setting) {
        let was_there = match setting {
            Setting::Temperature => self.sampling.temperature.take().is_some(),
            Setting::Seed => self.sampling.seed.take().is_some(),
            Setting::Logprobs => std::mem::take(&mut self.sampling.logprobs),
            // A provider adds these itself, unless it finds them in `left_out`.
            _ => true,
        };
        if was_there && !self.left_out.contains(&setting) {
            self.left_out.push(setting);
        }
    }

    /// The turns that go back in their provider's own form, which may hold signatures.
    pub(super) fn signed_turns(&self) -> impl Iterator<Item = &Native> {
        let of_messages = self.messages.iter().map(|message| &message.native);
        let all = of_messages.chain(self.refused.iter().map(|reply| &reply.native));
        all.flatten().filter(|turn| turn.origin != WRITTEN)
    }

    /// Leaves only their text and calls to the turns that are void.
    pub(super) fn leave_out_thinking(&mut self, is_void: impl Fn(&Native) -> bool) {
        let of_messages = self.messages.iter_mut().map(|message| &mut message.native);
        let all = of_messages.chain(self.refused.iter_mut().map(|reply| &mut reply.native));
        if all.filter_map(|turn| turn.take_if(|turn| is_void(turn))).count() > 0 {
            self.leave_out(Setting::Thinking);
        }
    }

    pub(super) fn stream(&self, piece: impl FnOnce() -> Piece) {
        if let Some(sink) = &self.sink {
            sink.0(piece());
        }
    }
}
