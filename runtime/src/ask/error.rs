//! How one request fails, and how a whole call does.

use std::fmt;
use std::time::Duration;

use super::{Attempt, Tokens};
use crate::Error;

/// Why a request or a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AskErrorKind {
    /// The key is missing or wrong, or lacks a permission.
    Authentication,
    /// The request cannot be served as it is, such as for a model that does not exist.
    BadRequest,
    /// Too many requests for now.
    RateLimit,
    /// The money or the quota is spent.
    Quota,
    /// The prompt does not fit the model's context.
    ContextTooLong,
    /// The model declined, or a filter stopped it.
    Refusal,
    /// The deadline passed, or the server took too long.
    Timeout,
    /// The caller cancelled.
    Cancelled,
    /// The network or the server failed.
    Transport,
    /// The budget ran out, and no reply had fitted the type.
    Unfit,
}

impl AskErrorKind {
    /// A lasting name in snake case, such as `rate_limit`.
    pub const fn name(self) -> &'static str {
        match self {
            AskErrorKind::Authentication => "authentication",
            AskErrorKind::BadRequest => "bad_request",
            AskErrorKind::RateLimit => "rate_limit",
            AskErrorKind::Quota => "quota",
            AskErrorKind::ContextTooLong => "context_too_long",
            AskErrorKind::Refusal => "refusal",
            AskErrorKind::Timeout => "timeout",
            AskErrorKind::Cancelled => "cancelled",
            AskErrorKind::Transport => "transport",
            AskErrorKind::Unfit => "unfit",
        }
    }
}

impl fmt::Display for AskErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What a provider turned down.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Unsupported {
    /// Only this schema, not the strategy as such.
    pub schema_only: bool,
    /// Tools, whether forced or not.
    pub all_tools: bool,
}

/// The failure of one request. Its kind tells the loop whether to try again.
#[derive(Clone, Debug)]
#[must_use]
pub struct ModelError {
    kind: AskErrorKind,
    pub(super) message: String,
    pub(super) is_transient: bool,
    retry_after: Option<Duration>,
    pub(super) unsupported: Option<Unsupported>,
    pub(super) tokens: Tokens,
}

impl ModelError {
    /// A failure. Rate limits, time-outs and transport failures are tried again; the other kinds end the call.
    pub fn new(kind: AskErrorKind, message: impl fmt::Display) -> ModelError {
        let is_transient = matches!(kind, AskErrorKind::RateLimit | AskErrorKind::Timeout | AskErrorKind::Transport);
        let (message, tokens) = (message.to_string(), Tokens::default());
        ModelError { kind, message, is_transient, retry_after: None, unsupported: None, tokens }
    }

    /// A failure of the network or the server. Suits `map_err`.
    pub fn transport(cause: impl fmt::Display) -> ModelError {
        ModelError::new(AskErrorKind::Transport, cause)
    }

    /// The model cannot do the request's strategy. The loop steps down, and the client remembers.
    pub fn unsupported(message: impl fmt::Display) -> ModelError {
        ModelError { unsupported: Some(Unsupported::default()), ..ModelError::new(AskErrorKind::BadRequest, message) }
    }

    /// Says how long to wait before the next request.
    pub fn with_retry_after(mut self, wait: Duration) -> ModelError {
        self.retry_after = Some(wait);
        self
    }

    /// Why the request failed.
    pub fn kind(&self) -> AskErrorKind {
        self.kind
    }

    /// How long the provider asked us to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ModelError {}

/// What ended an attempt or a call.
#[derive(Clone, Debug)]
pub(super) enum Cause {
    Model(ModelError),
    Reply(Error),
}

impl Cause {
    pub fn of(kind: AskErrorKind, message: impl fmt::Display) -> Cause {
        Cause::Model(ModelError::new(kind, message))
    }
}

/// A call that gave no value, with all its attempts.
#[derive(Clone, Debug)]
pub struct AskError {
    cause: Box<Cause>,
    attempts: Vec<Attempt>,
}

impl AskError {
    pub(super) fn new(cause: Cause, attempts: Vec<Attempt>) -> AskError {
        AskError { cause: Box::new(cause), attempts }
    }

    /// Why the call failed.
    pub fn kind(&self) -> AskErrorKind {
        match &*self.cause {
            Cause::Model(error) => error.kind,
            Cause::Reply(_) => AskErrorKind::Unfit,
        }
    }

    /// For [`AskErrorKind::Unfit`]: why the last reply was refused.
    pub fn reply_error(&self) -> Option<&Error> {
        if let Cause::Reply(error) = &*self.cause { Some(error) } else { None }
    }

    /// How long the provider asked us to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        if let Cause::Model(error) = &*self.cause { error.retry_after } else { None }
    }

    /// Every request that was made, in order.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// The tokens of all attempts.
    pub fn tokens(&self) -> Tokens {
        Attempt::sum(&self.attempts)
    }
}

impl fmt::Display for AskError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.cause {
            Cause::Model(error) => error.fmt(f)?,
            Cause::Reply(error) => error.fmt(f)?,
        }
        if self.attempts.len() > 1 { write!(f, " (after {} requests)", self.attempts.len()) } else { Ok(()) }
    }
}

impl std::error::Error for AskError {}
