//! One request to a model.

use futures_channel::mpsc::UnboundedSender;

use super::dialect::Rewritten;
use super::{Reply, Strategy};
use crate::Message;

/// A piece of a reply that is being streamed.
#[derive(Debug)]
pub(super) struct Piece {
    pub text: String,
    pub of_arguments: bool,
}

/// How the model is to pick its tokens.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sampling {
    pub temperature: Option<f64>,
    pub seed: Option<u32>,
    pub max_output_tokens: Option<u64>,
}

/// What a [`Model`](super::Model) is asked. With [`Strategy::Text`] the messages are all that it needs.
#[derive(Clone, Debug)]
pub struct Request {
    pub(super) messages: Vec<Message>,
    pub(super) strategy: Strategy,
    pub(super) name: String,
    pub(super) schema: Option<Rewritten>,
    pub(super) sampling: Sampling,
    pub(super) refused: Option<Reply>,
    pub(super) pieces: Option<UnboundedSender<Piece>>,
}

impl Request {
    /// The conversation, with the prompt fragment in it. When asking again, it ends with the refused reply as text,
    /// and the feedback.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// How the answer is asked for.
    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    /// A name for the schema or the tool, which every provider takes.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The JSON Schema to send, as text, in the model's dialect. `None` with [`Strategy::Text`].
    pub fn schema(&self) -> Option<&str> {
        self.schema.as_ref().map(|schema| schema.json.as_str())
    }

    /// Whether [`schema`](Request::schema) keeps to the rules of the provider's strict mode.
    pub fn is_strict(&self) -> bool {
        self.schema.as_ref().is_some_and(|schema| schema.is_strict)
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

    /// When asking again: the reply that the last two messages stand for, as the model returned it.
    pub fn refused_reply(&self) -> Option<&Reply> {
        self.refused.as_ref()
    }

    /// Whether the caller wants the reply as it is written. A model that cannot stream ignores this.
    pub fn is_streamed(&self) -> bool {
        self.pieces.is_some()
    }

    /// Passes on the next piece of the reply's text. The [`Reply`] must still hold all of it.
    pub fn stream_text(&self, text: &str) {
        self.stream(text, false);
    }

    /// Passes on the next piece of a tool call's arguments. The [`Reply`] must still hold all of them.
    pub fn stream_arguments(&self, text: &str) {
        self.stream(text, true);
    }

    fn stream(&self, text: &str, of_arguments: bool) {
        if let Some(pieces) = self.pieces.as_ref().filter(|_| !text.is_empty()) {
            // Nobody listens once the loop has given the request up.
            let _ = pieces.unbounded_send(Piece { text: text.to_owned(), of_arguments });
        }
    }
}
