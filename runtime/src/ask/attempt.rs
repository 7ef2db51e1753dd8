//! The record of one request.

use std::fmt;
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::failure::{Cause, ModelError};
use super::reply::{Receipt, Tokens};
use super::request::Request;
use super::setting::Setting;
use super::strategy::Strategy;
use crate::message::ToolCall;
use crate::{Error, Message, Repair};

/// Why a request was made.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reason {
    First,
    ReAsk,
    Fallback,
    Retry,
}

/// One request and what came of it.
#[derive(Clone, Serialize)]
pub struct Attempt {
    pub(super) strategy: Strategy,
    pub(super) reason: Reason,
    left_out: Vec<Setting>,
    #[serde(rename = "mended_paths")]
    pub(super) mended: Vec<String>,
    #[serde(flatten)]
    pub(super) receipt: Receipt,
    #[serde(rename = "seconds", serialize_with = "seconds")]
    pub(super) duration: Duration,
    pub(super) messages: Vec<Message>,
    pub(super) reply: String,
    pub(super) calls: Vec<ToolCall>,
    pub(super) repairs: Vec<Repair>,
    pub(super) failure: Option<Cause>,
}

fn seconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(time.as_secs_f64())
}

impl Attempt {
    pub(super) fn new(request: &Request, reason: Reason, model: Option<String>) -> Attempt {
        let (strategy, messages) = (request.strategy, request.messages.clone());
        let (receipt, (duration, reply, calls, repairs, failure)) =
            (Receipt { model, ..Receipt::default() }, Default::default());
        let left_out = request.left_out.clone();
        Attempt {
            strategy,
            reason,
            left_out,
            mended: Vec::new(),
            receipt,
            duration,
            messages,
            reply,
            calls,
            repairs,
            failure,
        }
    }

    pub(super) fn sum(attempts: &[Attempt]) -> Tokens {
        attempts.iter().fold(Tokens::default(), |sum, attempt| sum.plus(attempt.tokens()))
    }

    /// Takes what the provider said of its response. The model that was asked for stays if it names none.
    pub(super) fn receive(&mut self, receipt: &Receipt) {
        self.receipt = Receipt { model: receipt.model.clone().or(self.receipt.model.take()), ..receipt.clone() };
    }

    /// How the answer was asked for.
    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    /// What was left out of the request, since the model had refused it.
    pub fn left_out(&self) -> &[Setting] {
        &self.left_out
    }

    /// The places of an earlier reply that this request asked for again, such as `lines[137].qty`. There are none
    /// if it asked for the whole answer.
    ///
    /// The repairs and problems of such an attempt are those of the whole answer, with the new values in it.
    pub fn mended_paths(&self) -> &[String] {
        &self.mended
    }

    /// The messages that were sent.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The model that answered, or else the one that was asked.
    pub fn model(&self) -> Option<&str> {
        self.receipt.model.as_deref()
    }

    /// The provider's id of the response.
    pub fn response_id(&self) -> Option<&str> {
        self.receipt.response_id.as_deref()
    }

    /// The provider's own word for how the reply ended.
    pub fn finish_reason(&self) -> Option<&str> {
        self.receipt.finish_reason.as_deref()
    }

    /// The text or the tool arguments that were read, which the spans of repairs and problems point into.
    ///
    /// An agent's calls stand one after another here, and each span counts from the start of its own call.
    pub fn reply(&self) -> &str {
        &self.reply
    }

    /// The provider's tool calls as they came, before any repair.
    pub fn calls(&self) -> &[ToolCall] {
        &self.calls
    }

    /// The repairs that the reply needed.
    pub fn repairs(&self) -> &[Repair] {
        &self.repairs
    }

    /// Why the parser or a validator refused the reply, or the first of its calls that did not fit.
    pub fn reply_error(&self) -> Option<&Error> {
        self.failure.as_ref()?.reply_error()
    }

    /// Why the request failed.
    pub fn model_error(&self) -> Option<&ModelError> {
        self.failure.as_ref()?.model_error()
    }

    /// What it cost. Zero where the provider did not say, as for a stream that was stopped early.
    pub fn tokens(&self) -> Tokens {
        self.receipt.tokens
    }

    /// How long the request took.
    pub fn duration(&self) -> Duration {
        self.duration
    }
}

/// Leaves out the messages, which would put users' text into logs.
impl fmt::Debug for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Attempt { strategy, left_out, receipt, duration, reply, repairs, failure, .. } = self;
        let mut out = f.debug_struct("Attempt");
        out.field("strategy", strategy).field("left_out", left_out);
        out.field("receipt", receipt).field("duration", duration);
        out.field("reply", reply).field("repairs", repairs).field("failure", failure).finish_non_exhaustive()
    }
}
