//! One call before it is made.

use std::any::Any;
use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, pending, select};
use serde::de::DeserializeOwned;

use super::answer::Answer;
use super::client::Client;
use super::error::AskError;
use super::events::AskStream;
use super::job::Job;
use super::live::Live;
use super::run::{self, Found};
use crate::{IntoMessages, LlmOutput, Objection, Schema};

impl Client {
    /// Asks for a `T`. Nothing is sent until the call is awaited, waited for or streamed.
    pub fn ask<'a, T: LlmOutput>(&self, messages: impl IntoMessages) -> Ask<'a, T> {
        self.ask_with(T::llm_schema(), messages)
    }

    /// Asks for a value of `schema`, as any type that serde can make of it.
    pub fn ask_with<'a, T: DeserializeOwned>(&self, schema: &Schema, messages: impl IntoMessages) -> Ask<'a, T> {
        let job = Job::new::<T>(self.clone(), schema.clone(), messages.into_messages());
        Ask { job, cancel: pending().boxed(), value: PhantomData }
    }
}

/// An error that is an [`Objection`] stays one, so that a fatal one is never sent to the model as text.
fn objection<E: Display + 'static>(error: E) -> Objection {
    (&error as &dyn Any).downcast_ref().cloned().unwrap_or_else(|| Objection::new(error))
}

/// A call that has not been made yet. Await it, [`wait`](Ask::wait) for it or [`stream`](Ask::stream) it.
///
/// Its future is `Send`, and dropping that ends the request.
#[must_use = "nothing is sent until the call is awaited, waited for or streamed"]
pub struct Ask<'a, T> {
    pub(super) job: Job<'a>,
    pub(super) cancel: BoxFuture<'a, ()>,
    value: PhantomData<fn() -> T>,
}

impl<'a, T: DeserializeOwned + 'a> Ask<'a, T> {
    /// Adds a check that may use the caller's data. It gets its own copy of the value, and the model gets its error.
    ///
    /// ```
    /// use llm_output::ask::{Client, Scripted};
    ///
    /// let in_stock = &["bolt".to_owned()];
    /// let client = Client::new(Scripted::new(["screw", "bolt"]));
    /// let ask = client.ask::<String>("Name a part.").validate(|part| async move {
    ///     if in_stock.contains(&part) { Ok(()) } else { Err(format!("{part} is not in stock")) }
    /// });
    /// assert_eq!(*ask.wait()?, "bolt");
    /// # Ok::<(), llm_output::AskError>(())
    /// ```
    pub fn validate<Pending, E>(self, check: impl Fn(T) -> Pending + Send + Sync + 'a) -> Ask<'a, T>
    where
        Pending: Future<Output = Result<(), E>> + Send + 'a,
        E: Display + 'static,
    {
        self.check(move |value| check(value).map(|outcome| outcome.map_err(objection)))
    }

    /// As [`validate`](Ask::validate), with an error that can name a path, or end the call as
    /// [`Aborted`](super::AskErrorKind::Aborted) without telling the model.
    ///
    /// ```
    /// use llm_output::Objection;
    /// use llm_output::ask::{AskErrorKind, Client, Scripted};
    ///
    /// let ask = Client::new(Scripted::new(["1", "2"])).ask::<u8>("Pick a row.");
    /// let error = ask.check(|_| async { Err(Objection::fatal("db: connection refused")) }).wait().unwrap_err();
    /// assert_eq!((error.kind(), error.attempts().len()), (AskErrorKind::Aborted, 1));
    /// ```
    pub fn check<Pending>(mut self, check: impl Fn(T) -> Pending + Send + Sync + 'a) -> Ask<'a, T>
    where
        Pending: Future<Output = Result<(), Objection>> + Send + 'a,
    {
        self.job.validators.push(Arc::new(move |checked| {
            let pending = checked.value().map(&check);
            async move { pending.map_err(Objection::new)?.await }.boxed()
        }));
        self
    }

    /// Allows only `choices` at `path`, as [`Schema::with_choices`] does. A path that the type lacks fails the call.
    pub fn with_choices(mut self, path: &str, choices: impl IntoIterator<Item = impl serde::Serialize>) -> Ask<'a, T> {
        match self.job.schema.with_choices(path, choices) {
            Ok(schema) => self.job.schema = schema,
            Err(error) => self.job.flaw = Some(error.to_string()),
        }
        self
    }

    /// Ends the call with [`Cancelled`](super::AskErrorKind::Cancelled) when `signal` is ready. Unlike dropping, this
    /// keeps the attempts.
    pub fn cancel_on(mut self, signal: impl Future + Send + 'a) -> Ask<'a, T> {
        self.cancel = select(self.cancel, signal.map(drop).boxed()).map(drop).boxed();
        self
    }

    /// The text that experiences are looked up and recorded under. The last user message by default.
    pub fn about(mut self, request: impl Into<String>) -> Ask<'a, T> {
        self.job.about = Some(request.into());
        self
    }

    /// Makes the call and blocks this thread until it ends. It needs no runtime.
    ///
    /// # Errors
    /// If the provider fails, a bound is reached, or no reply fits.
    pub fn wait(self) -> Result<Answer<T>, AskError> {
        pollster::block_on(self)
    }

    /// Makes the call, and tells of the reply as it is written.
    pub fn stream(self) -> AskStream<'a, T> {
        let live = Live::new(&self.job);
        AskStream::new(self.start(Some(live.clone())), live)
    }

    fn start(self, live: Option<Live>) -> BoxFuture<'a, Result<Answer<T>, AskError>> {
        self.untyped(live).map(|found| found?.typed()).boxed()
    }

    pub(super) fn untyped(self, live: Option<Live>) -> BoxFuture<'a, Result<Found, AskError>> {
        run::start(self.job, self.cancel, live)
    }
}

impl<'a, T: DeserializeOwned + 'a> IntoFuture for Ask<'a, T> {
    type Output = Result<Answer<T>, AskError>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        self.start(None)
    }
}

impl<T> fmt::Debug for Ask<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ask").field("messages", &self.job.messages).finish_non_exhaustive()
    }
}
