//! One call before it is made, and the bounds around it while it runs.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::pin::pin;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Either, pending, select};
use serde::de::DeserializeOwned;
use tracing::Instrument;

use super::answer::Account;
use super::cache::Key;
use super::error::Cause;
use super::live::Live;
use super::rounds::{self, Rounds};
use super::{Answer, AskError, AskErrorKind, AskStream, Client, lock, recall};
use crate::parser::{Checked, Verify, deserialize};
use crate::report::Fault;
use crate::{Error, ErrorKind, Message, Schema};

type Validator<'a> = Box<dyn Fn(&Checked) -> BoxFuture<'a, Result<(), String>> + Send + Sync + 'a>;

/// A call with its type erased, so that the loop is compiled once.
pub(super) struct Call<'a> {
    pub client: Client,
    pub schema: Schema,
    pub messages: Vec<Message>,
    pub verify: Verify,
    pub about: Option<String>,
    validators: Vec<Validator<'a>>,
}

/// A call that has not been made yet. Await it, [`wait`](Ask::wait) for it or [`stream`](Ask::stream) it.
///
/// Its future is `Send`, and dropping that ends the request.
#[must_use = "nothing is sent until the call is awaited, waited for or streamed"]
pub struct Ask<'a, T> {
    call: Call<'a>,
    cancel: BoxFuture<'a, ()>,
    value: PhantomData<fn() -> T>,
}

impl<'a, T: DeserializeOwned> Ask<'a, T> {
    pub(super) fn new(client: Client, schema: Schema, messages: Vec<Message>) -> Ask<'a, T> {
        let verify: Verify = |view| deserialize::<T>(view).map(drop);
        let call = Call { client, schema, messages, verify, about: None, validators: Vec::new() };
        Ask { call, cancel: pending().boxed(), value: PhantomData }
    }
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
    pub fn validate<Pending, E>(mut self, check: impl Fn(T) -> Pending + Send + Sync + 'a) -> Ask<'a, T>
    where
        Pending: Future<Output = Result<(), E>> + Send + 'a,
        E: Display,
    {
        self.call.validators.push(Box::new(move |checked| {
            let pending = checked.value().map(&check);
            async move { pending.map_err(|error| error.to_string())?.await.map_err(|why| why.to_string()) }.boxed()
        }));
        self
    }

    /// Ends the call with [`AskErrorKind::Cancelled`] when `signal` is ready. Unlike dropping, this keeps the attempts.
    pub fn cancel_on(mut self, signal: impl Future + Send + 'a) -> Ask<'a, T> {
        self.cancel = select(self.cancel, signal.map(drop).boxed()).map(drop).boxed();
        self
    }

    /// The text that experiences are looked up and recorded under. The last user message by default.
    pub fn about(mut self, request: impl Into<String>) -> Ask<'a, T> {
        self.call.about = Some(request.into());
        self
    }

    /// Makes the call and blocks this thread until it ends. It needs no runtime.
    pub fn wait(self) -> Result<Answer<T>, AskError> {
        pollster::block_on(self)
    }

    /// Makes the call, and tells of the reply as it is written.
    pub fn stream(self) -> AskStream<'a, T> {
        let live = Live::new(&self.call);
        AskStream::new(self.start(Some(live.clone())), live)
    }

    fn start(self, live: Option<Live>) -> BoxFuture<'a, Result<Answer<T>, AskError>> {
        let typed = |outcome: Result<(Arc<Checked>, Account), AskError>| {
            let (checked, account) = outcome?;
            match checked.value() {
                Ok(value) => Ok(Answer { value, json: checked.view().json(0), account }),
                Err(error) => Err(AskError::new(Cause::Reply(error), account.attempts)),
            }
        };
        let span = tracing::info_span!("ask", schema = self.call.schema.name());
        self.call.run(self.cancel, live).instrument(span).map(typed).boxed()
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
        f.debug_struct("Ask").field("messages", &self.call.messages).finish_non_exhaustive()
    }
}

impl<'a> Call<'a> {
    /// Runs the per-call validators.
    pub async fn validate(&self, checked: &Checked) -> Result<(), Error> {
        for validator in &self.validators {
            if let Err(why) = validator(checked).await {
                let expected = format!("a value that passes its check ({why})");
                let found = crate::report::excerpt(&checked.view().json(0));
                let fault = Fault::new(ErrorKind::Invalid, checked.span, expected, found);
                return Err(Error::new(fault.into(), checked.view().reply));
            }
        }
        Ok(())
    }

    async fn answer(&self, rounds: &mut Rounds<'_, 'a>, account: &mut Account) -> Result<Arc<Checked>, Cause> {
        if let Some(flaw) = self.schema.flaw() {
            return Err(Cause::of(AskErrorKind::BadRequest, flaw));
        }
        let settings = &self.client.settings;
        let key = || {
            let bearing = (&settings.strategies, &settings.parser, settings.sampling, settings.context.mask_text());
            Key::new(&self.schema, format!("{bearing:?}"), &self.messages)
        };
        let cache = self.client.cache.as_ref().map(|cache| (cache, key()));
        if let Some(checked) = cache.as_ref().and_then(|(cache, key)| cache.get(key))
            && (self.verify)(checked.view()).is_ok()
            && self.validate(&checked).await.is_ok()
        {
            return Ok(checked);
        }
        let messages = recall::messages(self, account).await?;
        let checked = Arc::new(rounds.run(messages).await?);
        cache.into_iter().for_each(|(cache, key)| cache.put(key, checked.clone(), &self.schema));
        Ok(checked)
    }

    async fn run(self, cancel: BoxFuture<'a, ()>, live: Option<Live>) -> Result<(Arc<Checked>, Account), AskError> {
        let timeout = async {
            let Some(deadline) = self.client.settings.deadline else { return pending().await };
            rounds::sleep(deadline).await;
            Cause::of(AskErrorKind::Timeout, format!("the deadline of {deadline:?} passed"))
        };
        let cancelled = cancel.map(|()| Cause::of(AskErrorKind::Cancelled, "the call was cancelled"));
        let timeout = pin!(timeout);
        let mut stop = select(cancelled, timeout).map(|either| either.factor_first().0);
        let (mut account, mut rounds) = (Account::default(), Rounds::new(&self, live.as_ref()));

        let outcome = match select(&mut stop, pin!(self.answer(&mut rounds, &mut account))).await {
            Either::Left((cause, _)) => Err(cause),
            Either::Right((outcome, _)) => outcome,
        };
        account.attempts = rounds.into_attempts(outcome.as_ref().err());
        lock(&self.client.shared.stats).add(&account.attempts, outcome.is_ok());
        let checked = match outcome {
            Ok(checked) => checked,
            Err(cause) => return Err(AskError::new(cause, account.attempts)),
        };
        live.iter().for_each(|live| live.conclude(checked.clone()));
        if !account.attempts.is_empty() {
            recall::record(&self, &checked, &mut account, stop.map(drop)).await;
        }
        Ok((checked, account))
    }
}
