//! How a whole call fails.

use std::fmt;
use std::time::Duration;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::attempt::Attempt;
use super::failure::{AskErrorKind, Cause, ModelError};
use super::reply::Tokens;
use super::truth::poll::Candidate;
use crate::{Error, Message};

/// A call that gave no value, with all its attempts.
#[derive(Clone)]
pub struct AskError {
    pub(super) cause: Box<Cause>,
    attempts: Vec<Attempt>,
    pub(super) history: Vec<Message>,
    pub(super) candidates: Vec<Candidate>,
}

impl AskError {
    pub(super) fn new(cause: Cause, attempts: Vec<Attempt>) -> AskError {
        AskError { cause: Box::new(cause), attempts, history: Vec::new(), candidates: Vec::new() }
    }

    /// Why the call failed.
    pub fn kind(&self) -> AskErrorKind {
        self.cause.kind()
    }

    /// For [`AskErrorKind::Unfit`]: why the last reply was refused.
    pub fn reply_error(&self) -> Option<&Error> {
        self.cause.reply_error()
    }

    /// The failure of the request, if that ended the call.
    pub fn model_error(&self) -> Option<&ModelError> {
        self.cause.model_error()
    }

    /// How long the provider asked us to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        self.cause.model_error()?.retry_after()
    }

    /// Whether other calls would fail alike: a wrong key, a spent quota, an unknown model. That stops a batch.
    pub fn is_lasting(&self) -> bool {
        self.cause.model_error().is_some_and(ModelError::is_lasting)
    }

    /// Every request that was made, in order.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// The tokens of all attempts.
    pub fn tokens(&self) -> Tokens {
        Attempt::sum(&self.attempts)
    }

    /// For an [`Agent`](super::Agent): the conversation so far, with a result for every call. Ask with it to resume.
    pub fn history(&self) -> &[Message] {
        &self.history
    }

    fn inner(&self) -> &(dyn std::error::Error + 'static) {
        match &*self.cause {
            Cause::Model(error) => error,
            Cause::Reply(error) => error,
        }
    }
}

impl fmt::Display for AskError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.inner())?;
        if self.attempts.len() > 1 { write!(f, " (after {} requests)", self.attempts.len()) } else { Ok(()) }
    }
}

/// Leaves out the history, since this is what `main` prints.
impl fmt::Debug for AskError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AskError").field("cause", &self.cause).field("attempts", &self.attempts).finish_non_exhaustive()
    }
}

/// It prints the [`ModelError`] or the [`Error`] that ended the call, so its source is the error behind that one.
impl std::error::Error for AskError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.inner().source()
    }
}

impl Serialize for AskError {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("AskError", 7)?;
        out.serialize_field("kind", &self.kind())?;
        out.serialize_field("message", &self.to_string())?;
        out.serialize_field("cause", &self.cause)?;
        out.serialize_field("tokens", &self.tokens())?;
        out.serialize_field("attempts", &self.attempts)?;
        out.serialize_field("history", &self.history)?;
        out.serialize_field("candidates", &self.candidates)?;
        out.end()
    }
}
