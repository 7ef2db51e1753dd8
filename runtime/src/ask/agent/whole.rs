//! The whole loop of an agent: turns and their calls, until the final answer.

use std::fmt::{self, Display};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use serde::de::DeserializeOwned;
use tracing::{Instrument, Span};

use super::turn::next_turn;
use crate::ask::answer::{Account, Answer};
use crate::ask::call::Ask;
use crate::ask::error::AskError;
use crate::ask::failure::{AskErrorKind, Cause};
use crate::ask::job::Job;
use crate::ask::ledger::Ledger;
use crate::ask::reading::Read;
use crate::ask::rounds::Rounds;
use crate::ask::run::Found;
use crate::ask::spans;
use crate::ask::tools::{GoodCall, Tools};
use crate::parser::Checked;
use crate::{LlmOutput, Message};

const USUAL_TURNS: usize = 16;
/// The result of a call that was under way when the agent was stopped.
const INTERRUPTED: &str = "The call was interrupted, and may or may not have had its effect.";

type Handler<'a> = Box<dyn Fn(&GoodCall) -> BoxFuture<'a, Result<String, String>> + Send + Sync + 'a>;

impl<'a, T> Ask<'a, T> {
    /// Lets the model call the tools that are the variants of `C`. `handler` runs each call, and the model gets its
    /// result or its error. Calls that came together run concurrently.
    ///
    /// ```
    /// use llm_output::LlmOutput;
    /// use llm_output::ask::{Client, Reply, Scripted};
    ///
    /// #[derive(serde::Deserialize, LlmOutput)]
    /// enum Tool {
    ///     /// Reads a file.
    ///     Read { path: String },
    /// }
    ///
    /// let model = Scripted::new([Reply::new("").with_call("Read", r#"{"path": "?"}"#), Reply::new("No.")]).with_tools();
    /// let run = |Tool::Read { path }| async move { std::fs::read_to_string(path) };
    /// let answer = Client::new(model).ask::<bool>("Is there a file?").tools(run).max_turns(4).wait()?;
    /// assert!(!*answer && answer.history()[2].is_error());
    /// # Ok::<(), llm_output::AskError>(())
    /// ```
    pub fn tools<C: LlmOutput, Pending, E>(self, handler: impl Fn(C) -> Pending + Send + Sync + 'a) -> Agent<'a, T>
    where
        Pending: Future<Output = Result<String, E>> + Send + 'a,
        E: Display,
    {
        self.tools_with(&Tools::of(), handler)
    }

    /// As [`Ask::tools`], with tools that may be known only at run time.
    pub fn tools_with<C: 'a, Pending, E>(
        mut self,
        tools: &Tools<C>,
        handler: impl Fn(C) -> Pending + Send + Sync + 'a,
    ) -> Agent<'a, T>
    where
        Pending: Future<Output = Result<String, E>> + Send + 'a,
        E: Display,
    {
        let tools = tools.clone();
        self.job.tools = Some(tools.set.clone());
        let handler: Handler<'a> = Box::new(move |call| {
            let pending = tools.make(call).map(&handler);
            async move { pending.map_err(|error| error.to_string())?.await.map_err(|why| why.to_string()) }.boxed()
        });
        Agent { ask: self, handler, max_turns: USUAL_TURNS }
    }
}

/// A call with tools that has not been made yet. Await it or [`wait`](Agent::wait) for it.
///
/// The client's deadline and token budget cover all its turns and tools. The answer and the error both have the history.
#[must_use = "nothing is sent until the agent is awaited or waited for"]
pub struct Agent<'a, T> {
    ask: Ask<'a, T>,
    handler: Handler<'a>,
    max_turns: usize,
}

impl<'a, T: DeserializeOwned + 'a> Agent<'a, T> {
    /// The most turns of the model: 16 by default, and at least 1. The calls of the last one are still run.
    pub fn max_turns(self, turns: usize) -> Agent<'a, T> {
        Agent { max_turns: turns.max(1), ..self }
    }

    /// Adds a check of the final answer, as [`Ask::validate`] does.
    pub fn validate<Pending, E>(self, check: impl Fn(T) -> Pending + Send + Sync + 'a) -> Agent<'a, T>
    where
        Pending: Future<Output = Result<(), E>> + Send + 'a,
        E: Display,
    {
        Agent { ask: self.ask.validate(check), ..self }
    }

    /// As [`Ask::cancel_on`]. Tools that are running are dropped.
    pub fn cancel_on(self, signal: impl Future + Send + 'a) -> Agent<'a, T> {
        Agent { ask: self.ask.cancel_on(signal), ..self }
    }

    /// Runs the agent and blocks this thread until it ends.
    ///
    /// # Errors
    /// As a [turn](super::AskTurn::wait) does, and with [`AskErrorKind::Exhausted`] at the end of its turns or tokens.
    pub fn wait(self) -> Result<Answer<T>, AskError> {
        pollster::block_on(self)
    }
}

impl<'a, T: DeserializeOwned + 'a> IntoFuture for Agent<'a, T> {
    type Output = Result<Answer<T>, AskError>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let span = spans::of_agent(&self.ask.job);
        let run = Run { job: self.ask.job, handler: self.handler, max_turns: self.max_turns };
        run.bounded(self.ask.cancel, span.clone()).instrument(span).map(|found| found?.typed()).boxed()
    }
}

impl<T> fmt::Debug for Agent<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent").field("ask", &self.ask).field("max_turns", &self.max_turns).finish_non_exhaustive()
    }
}

/// An [`Agent`] with its types erased.
struct Run<'a> {
    job: Job<'a>,
    handler: Handler<'a>,
    max_turns: usize,
}

impl Run<'_> {
    async fn execute(&self, call: &GoodCall, result: &mut Message) {
        let span = spans::of_tool(&call.call);
        *result = match span.in_scope(|| (self.handler)(call)).instrument(span.clone()).await {
            Ok(text) => Message::result(&call.call, text),
            Err(why) => {
                spans::record_error(&span, "tool_error");
                Message::error(&call.call, why)
            }
        };
    }

    /// Whenever this is dropped, every call in `history` has a result.
    async fn turns(&self, ledger: &Ledger, history: &mut Vec<Message>) -> Result<(Checked, Message), Cause> {
        for turn in 0..self.max_turns {
            // The tools' results so far are a source for quoted values.
            let job = &Job { messages: history.clone(), ..self.job.clone() };
            if turn > 0 && ledger.tokens_left() == Some(0) {
                return Err(Cause::of(AskErrorKind::Exhausted, "the token budget was spent before the final answer"));
            }
            let (read, message) =
                next_turn(Rounds::new(job, &job.client, ledger, None).seeded(0), job, history).await?;
            history.push(message.clone());
            let calls = match read {
                Read::Value(checked) => return Ok((checked, message)),
                Read::Calls(calls) => calls,
            };
            let first = history.len();
            history.extend(calls.iter().map(|good| Message::error(&good.call, INTERRUPTED)));
            join_all(calls.iter().zip(&mut history[first..]).map(|(call, result)| self.execute(call, result))).await;
        }
        Err(Cause::of(
            AskErrorKind::Exhausted,
            format!("the limit of {} turns came before the final answer", self.max_turns),
        ))
    }

    async fn bounded(self, cancel: BoxFuture<'_, ()>, span: Span) -> Result<Found, AskError> {
        let (ledger, mut history) = (Ledger::open(&self.job.client, &self.job.away), self.job.messages.clone());
        let outcome = ledger.bounded(cancel, self.turns(&ledger, &mut history)).await;
        let attempts = ledger.close(&self.job.client, outcome.as_ref().err());
        match outcome {
            Ok((checked, message)) => Ok(Found {
                checked: checked.into(),
                message,
                account: Account { attempts, history, ..Account::default() },
            }),
            Err(cause) => {
                spans::record_error(&span, cause.kind().name());
                let mut error = AskError::new(cause, attempts);
                error.history = history;
                Err(error)
            }
        }
    }
}
