//! How one request fails.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::reply::Receipt;
use super::setting::Setting;
use super::strategy::Strategy;
use crate::Error;
use crate::report::error::Failure;

/// Why a request or a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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
    /// An agent used up its turns or its tokens before it had an answer.
    Exhausted,
    /// A validator ended the call with an error of its own, or a quoted value could not be checked.
    Aborted,
    /// The samples of a vote agreed too little, or the model was too unsure of a value.
    Undecided,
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
            AskErrorKind::Exhausted => "exhausted",
            AskErrorKind::Aborted => "aborted",
            AskErrorKind::Undecided => "undecided",
        }
    }
}

impl fmt::Display for AskErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What a provider turned down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Unsupported {
    /// Only this schema, not the strategy as such.
    pub schema_only: bool,
    /// Tools, whether forced or not.
    pub all_tools: bool,
    /// The strict mode, so that a tool without it may still be taken.
    #[serde(default)]
    pub strict_only: bool,
}

impl Unsupported {
    /// Whether `strategy` is worth another request, with tools that are not strict.
    pub fn spares(self, strategy: Strategy) -> bool {
        self.strict_only && strategy.uses_tool()
    }
}

/// What may get a refused request through, short of another strategy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Remedy {
    LeaveOut(Setting),
    /// The refusal named no cause, and these may be it.
    TryWithout(Vec<Setting>),
    /// The model takes no default limit above this.
    LargestLimit(u64),
    /// The default limit is too much for this request.
    SmallerLimit(u64),
}

/// The failure of one request. Its kind tells the loop whether to try again.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct ModelError {
    kind: AskErrorKind,
    pub(super) message: String,
    #[serde(skip)]
    pub(super) is_transient: bool,
    #[serde(skip)]
    is_lasting: bool,
    #[serde(rename = "retry_after_seconds", serialize_with = "some_seconds", skip_serializing_if = "Option::is_none")]
    retry_after: Option<Duration>,
    #[serde(skip)]
    pub(super) unsupported: Option<Unsupported>,
    #[serde(skip)]
    pub(super) remedy: Option<Box<Remedy>>,
    #[serde(skip)]
    pub(super) receipt: Box<Receipt>,
    #[serde(skip)]
    source: Option<Failure>,
}

fn some_seconds<S: serde::Serializer>(time: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(|time| time.as_secs_f64()).serialize(serializer)
}

impl ModelError {
    /// A failure. Rate limits, time-outs and transport failures are tried again; the other kinds end the call.
    pub fn new(kind: AskErrorKind, message: impl fmt::Display) -> ModelError {
        let is_transient = matches!(kind, AskErrorKind::RateLimit | AskErrorKind::Timeout | AskErrorKind::Transport);
        let is_lasting = matches!(kind, AskErrorKind::Authentication | AskErrorKind::Quota);
        let (message, (retry_after, unsupported, remedy, receipt, source)) = (message.to_string(), Default::default());
        ModelError { kind, message, is_transient, is_lasting, retry_after, unsupported, remedy, receipt, source }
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

    /// Keeps the error behind this one, as its `source()`.
    pub fn with_source(mut self, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> ModelError {
        self.source = Some(Failure::new(source.into()));
        self
    }

    /// Says that every other request would fail alike, as for a model that does not exist. That stops a batch.
    pub fn lasting(mut self) -> ModelError {
        self.is_lasting = true;
        self
    }

    /// Whether every other request would fail alike. It is so for a wrong key and a spent quota.
    pub fn is_lasting(&self) -> bool {
        self.is_lasting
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

impl std::error::Error for ModelError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.source.as_ref().map(Failure::error)
    }
}

/// What ended an attempt or a call.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cause {
    Model(ModelError),
    Reply(Error),
}

impl Cause {
    pub fn of(kind: AskErrorKind, message: impl fmt::Display) -> Cause {
        Cause::Model(ModelError::new(kind, message))
    }

    /// The same failure, saying nothing of how other calls would fare.
    pub fn of_this_call(self) -> Cause {
        match self {
            Cause::Model(error) => Cause::Model(ModelError { is_lasting: false, ..error }),
            reply => reply,
        }
    }

    pub fn kind(&self) -> AskErrorKind {
        match self {
            Cause::Model(error) => error.kind,
            Cause::Reply(error) if error.is_fatal() => AskErrorKind::Aborted,
            Cause::Reply(_) => AskErrorKind::Unfit,
        }
    }

    pub fn model_error(&self) -> Option<&ModelError> {
        if let Cause::Model(error) = self { Some(error) } else { None }
    }

    pub fn reply_error(&self) -> Option<&Error> {
        if let Cause::Reply(error) = self { Some(error) } else { None }
    }
}
