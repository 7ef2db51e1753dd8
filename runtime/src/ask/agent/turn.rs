//! One turn of an agent.

use std::fmt::{self, Display};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, Stream, StreamExt};
use serde::de::DeserializeOwned;
use tracing::Instrument;

use super::call::{Call, Turn};
use crate::ask::answer::{Account, Answer};
use crate::ask::call::Ask;
use crate::ask::client::Client;
use crate::ask::error::AskError;
use crate::ask::failure::Cause;
use crate::ask::history::call_list;
use crate::ask::job::Job;
use crate::ask::ledger::Ledger;
use crate::ask::live::{Followed, Live, Sign, Step};
use crate::ask::reading::Read;
use crate::ask::rounds::{Rounds, WholeReply};
use crate::ask::strategy::Strategy;
use crate::ask::tools::Tools;
use crate::ask::{recall, spans};
use crate::{Error, IntoMessages, LlmOutput, Message, Objection};

type Outcome<C, R> = Result<Answer<Turn<C, R>>, AskError>;

impl Client {
    /// Asks for one turn: calls of the tools that are the variants of `C`, or the final answer `R`.
    ///
    /// ```
    /// use llm_output::ask::{Client, Reply, Scripted, Turn};
    /// use llm_output::{LlmOutput, Message};
    ///
    /// #[derive(serde::Deserialize, LlmOutput)]
    /// #[serde(rename_all = "snake_case")]
    /// enum Tool {
    ///     /// Doubles a number.
    ///     Double { number: u32 },
    /// }
    ///
    /// let script = [Reply::new("").with_call("double", "{number: '21'}"), Reply::new("42")];
    /// let (client, mut history) = (Client::new(Scripted::new(script).with_tools()), vec![Message::user("Twice 21?")]);
    /// let number = loop {
    ///     let answer = client.turn::<Tool, u32>(&history).wait()?;
    ///     history.push(answer.message().clone());
    ///     match answer.into_value() {
    ///         Turn::Calls(calls) => history.extend(calls.iter().map(|call| match call.value() {
    ///             Tool::Double { number } => call.result((2 * number).to_string()),
    ///         })),
    ///         Turn::Done(number) => break number,
    ///     }
    /// };
    /// assert_eq!((number, history.len()), (42, 4));
    /// # Ok::<(), llm_output::AskError>(())
    /// ```
    pub fn turn<'a, C: LlmOutput, R: LlmOutput>(&self, history: impl IntoMessages) -> AskTurn<'a, C, R> {
        self.turn_with(&Tools::of(), history)
    }

    /// As [`Client::turn`], with tools that may be known only at run time.
    pub fn turn_with<'a, C, R: LlmOutput>(&self, tools: &Tools<C>, history: impl IntoMessages) -> AskTurn<'a, C, R> {
        self.ask(history).turn(tools)
    }
}

impl<'a, R> Ask<'a, R> {
    /// Makes this call one turn with `tools`, whose final answer is what it asked for.
    pub fn turn<C>(mut self, tools: &Tools<C>) -> AskTurn<'a, C, R> {
        self.job.tools = Some(tools.set.clone());
        AskTurn { ask: self, tools: tools.clone() }
    }
}

/// Asks for the next turn after `history`. The cache and the store are left out, since tools have effects.
pub(super) async fn next_turn(
    rounds: Rounds<'_, '_>,
    job: &Job<'_>,
    history: &[Message],
    whole: &mut Option<WholeReply>,
) -> Result<(Read, Message), Cause> {
    job.check_setup()?;
    rounds.run(&recall::prepare(job, history, &[])?.0, whole).await
}

async fn run(
    job: Job<'_>,
    cancel: BoxFuture<'_, ()>,
    live: Option<Live>,
) -> Result<(Read, Message, Account), AskError> {
    let ledger = Ledger::open(&job.client, &job.away);
    let rounds = Rounds::new(&job, &job.client, &ledger, live.as_ref());
    let outcome = ledger.bounded(cancel, next_turn(rounds, &job, &job.messages, &mut None)).await;
    let attempts = ledger.close(&job.client, outcome.as_ref().err());
    match outcome {
        Ok((read, message)) => {
            let quotes = if let Read::Value(checked) = &read { checked.view().quotes() } else { Vec::new() };
            Ok((read, message, Account { attempts, quotes, ..Account::default() }))
        }
        Err(cause) => Err(AskError::new(cause, attempts)),
    }
}

fn typed<C, R: DeserializeOwned>(read: &Read, tools: &Tools<C>) -> Result<(Turn<C, R>, String), Error> {
    Ok(match read {
        Read::Value(checked) => (Turn::Done(checked.value()?), checked.view().json(0)),
        Read::Calls(good) => {
            let calls = good.iter().map(|good| Call::new(tools, good)).collect::<Result<_, _>>()?;
            (Turn::Calls(calls), call_list(good.iter().map(|good| &good.call)))
        }
    })
}

/// A turn that has not been asked for yet. Await it, [`wait`](AskTurn::wait) for it or [`stream`](AskTurn::stream) it.
#[must_use = "nothing is sent until the turn is awaited, waited for or streamed"]
pub struct AskTurn<'a, C, R> {
    ask: Ask<'a, R>,
    tools: Tools<C>,
}

impl<'a, C: 'a, R: DeserializeOwned + 'a> AskTurn<'a, C, R> {
    /// Adds a check of the final answer, as [`Ask::validate`] does.
    pub fn validate<Pending, E>(self, check: impl Fn(R) -> Pending + Send + Sync + 'a) -> AskTurn<'a, C, R>
    where
        Pending: Future<Output = Result<(), E>> + Send + 'a,
        E: Display + 'static,
    {
        AskTurn { ask: self.ask.validate(check), ..self }
    }

    /// Adds a check of the final answer, as [`Ask::check`] does.
    pub fn check<Pending>(self, check: impl Fn(R) -> Pending + Send + Sync + 'a) -> AskTurn<'a, C, R>
    where
        Pending: Future<Output = Result<(), Objection>> + Send + 'a,
    {
        AskTurn { ask: self.ask.check(check), ..self }
    }

    /// As [`Ask::cancel_on`].
    pub fn cancel_on(self, signal: impl Future + Send + 'a) -> AskTurn<'a, C, R> {
        AskTurn { ask: self.ask.cancel_on(signal), ..self }
    }

    /// Asks, and blocks this thread until the turn ends.
    ///
    /// # Errors
    /// If the provider fails, a bound is reached, a call in the history has no result, or no reply holds a call or an
    /// answer that fits.
    pub fn wait(self) -> Outcome<C, R> {
        pollster::block_on(self)
    }

    /// Asks, and tells of the text and of each call as they come.
    pub fn stream(self) -> TurnStream<'a, C, R> {
        let (live, tools) = (Live::new(&self.ask.job), self.tools.clone());
        TurnStream { followed: Followed::new(self.start(Some(live.clone())), live), tools }
    }

    fn start(self, live: Option<Live>) -> BoxFuture<'a, Outcome<C, R>> {
        let (span, tools) = (spans::of_call(&self.ask.job), self.tools);
        let answer = move |outcome: Result<(Read, Message, Account), AskError>| {
            let (read, message, account) = outcome?;
            match typed(&read, &tools) {
                Ok((value, json)) => Ok(Answer { value, json, schema: None, message, account }),
                Err(error) => Err(AskError::new(Cause::Reply(error), account.attempts)),
            }
        };
        run(self.ask.job, self.ask.cancel, live).instrument(span).map(answer).boxed()
    }
}

impl<'a, C: 'a, R: DeserializeOwned + 'a> IntoFuture for AskTurn<'a, C, R> {
    type Output = Outcome<C, R>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        self.start(None)
    }
}

impl<C, R> fmt::Debug for AskTurn<'_, C, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AskTurn").field("ask", &self.ask).field("tools", &self.tools).finish()
    }
}

/// What happens in a streamed turn.
#[derive(Debug)]
#[non_exhaustive]
pub enum TurnEvent<C, R> {
    /// A request is sent, and the text of earlier ones is void. None follows a [`Call`](TurnEvent::Call).
    #[non_exhaustive]
    Attempt {
        /// How the tools are offered.
        strategy: Strategy,
    },
    /// More of what the model says.
    Text(String),
    /// A finished and checked call, which may be run at once.
    Call(Call<C>),
    /// Only these places of the final answer are asked for again.
    #[non_exhaustive]
    Mending {
        /// Such as `lines[137].qty`.
        paths: Vec<String>,
    },
    /// The whole turn, as the last event. Its calls are those that were told already.
    Done(Box<Answer<Turn<C, R>>>),
}

/// A turn as a `futures` stream of events. It ends after [`TurnEvent::Done`] or an error.
#[must_use = "nothing is sent until the stream is polled"]
pub struct TurnStream<'a, C, R> {
    followed: Followed<'a, Outcome<C, R>>,
    tools: Tools<C>,
}

impl<C, R> TurnStream<'_, C, R> {
    /// The next event.
    pub async fn next(&mut self) -> Option<Result<TurnEvent<C, R>, AskError>> {
        StreamExt::next(self).await
    }

    /// Blocks this thread until the next event.
    pub fn wait_next(&mut self) -> Option<Result<TurnEvent<C, R>, AskError>> {
        pollster::block_on(self.next())
    }
}

impl<C, R> Unpin for TurnStream<'_, C, R> {}

impl<C, R> Stream for TurnStream<'_, C, R> {
    type Item = Result<TurnEvent<C, R>, AskError>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let stream = self.get_mut();
        loop {
            return Poll::Ready(match ready!(stream.followed.poll_step(context)) {
                Step::Sign(Sign::Attempt(strategy)) => Some(Ok(TurnEvent::Attempt { strategy })),
                Step::Sign(Sign::Text(text)) => Some(Ok(TurnEvent::Text(text))),
                Step::Sign(Sign::Call(good)) => {
                    let call = Call::new(&stream.tools, &good).map(TurnEvent::Call);
                    Some(call.map_err(|error| AskError::new(Cause::Reply(error), Vec::new())))
                }
                Step::Sign(Sign::Mending(paths)) => Some(Ok(TurnEvent::Mending { paths })),
                Step::Sign(Sign::Withdrawn | Sign::Result(_)) => continue,
                Step::End(outcome) => outcome.map(|outcome| outcome.map(|answer| TurnEvent::Done(answer.into()))),
            });
        }
    }
}

impl<C, R> fmt::Debug for TurnStream<'_, C, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TurnStream").field("tools", &self.tools).finish_non_exhaustive()
    }
}
