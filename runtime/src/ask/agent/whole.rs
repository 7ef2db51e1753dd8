//! The whole loop of an agent: turns and their calls, until the final answer.

use std::fmt::{self, Display};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use tracing::{Instrument, Span};

use super::execute::{Executor, Handler};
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
use crate::ask::tools::Tools;
use crate::parser::Checked;
use crate::{LlmOutput, Message, Objection};

const USUAL_TURNS: usize = 16;

impl<'a, T> Ask<'a, T> {
    /// Lets the model call the tools that are the variants of `C`. `handler` runs each call, and the model gets its
    /// result or its error. Calls run one after the other, and none runs after one of its turn that failed.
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
    pub fn tools<C: LlmOutput, Pending, E>(self, handler: impl Fn(C) -> Pending + Send + Sync + 'a) -> Agent<'a, T, C>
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
    ) -> Agent<'a, T, C>
    where
        Pending: Future<Output = Result<String, E>> + Send + 'a,
        E: Display,
    {
        self.job.tools = Some(tools.set.clone());
        let maker = tools.clone();
        let handler: Handler<'a> = Box::new(move |good| {
            let pending = maker.make(good).map(&handler);
            let call = good.call.clone();
            let run = async move { pending.map_err(|error| error.to_string())?.await.map_err(|why| why.to_string()) };
            run.map(move |outcome| match outcome {
                Ok(text) => Message::result(&call, text),
                Err(why) => Message::error(&call, why),
            })
            .boxed()
        });
        let executor = Executor { handler, is_concurrent: Box::new(|_| false) };
        Agent { ask: self, tools: tools.clone(), executor, max_turns: USUAL_TURNS }
    }
}

/// A call with tools that has not been made yet. Await it or [`wait`](Agent::wait) for it.
///
/// The client's deadline and token budget cover all its turns and tools. The answer and the error both have the history.
#[must_use = "nothing is sent until the agent is awaited or waited for"]
pub struct Agent<'a, T, C> {
    ask: Ask<'a, T>,
    tools: Tools<C>,
    executor: Executor<'a>,
    max_turns: usize,
}

impl<'a, T: DeserializeOwned + 'a, C: 'a> Agent<'a, T, C> {
    /// Names the calls that may run side by side, such as those that only read. By default none does.
    ///
    /// Only neighbours run together: any other call waits for all before it, and those after it wait for it.
    pub fn concurrent(mut self, may_overlap: impl Fn(&C) -> bool + Send + Sync + 'a) -> Agent<'a, T, C> {
        let tools = self.tools.clone();
        self.executor.is_concurrent = Box::new(move |good| tools.make(good).is_ok_and(|tool| may_overlap(&tool)));
        self
    }

    /// The most turns of the model: 16 by default, and at least 1. The calls of the last one are still run.
    pub fn max_turns(self, turns: usize) -> Agent<'a, T, C> {
        Agent { max_turns: turns.max(1), ..self }
    }

    /// Adds a check of the final answer, as [`Ask::validate`] does.
    pub fn validate<Pending, E>(self, check: impl Fn(T) -> Pending + Send + Sync + 'a) -> Agent<'a, T, C>
    where
        Pending: Future<Output = Result<(), E>> + Send + 'a,
        E: Display + 'static,
    {
        Agent { ask: self.ask.validate(check), ..self }
    }

    /// Adds a check of the final answer, as [`Ask::check`] does.
    pub fn check<Pending>(self, check: impl Fn(T) -> Pending + Send + Sync + 'a) -> Agent<'a, T, C>
    where
        Pending: Future<Output = Result<(), Objection>> + Send + 'a,
    {
        Agent { ask: self.ask.check(check), ..self }
    }

    /// As [`Ask::cancel_on`]. Tools that are running are dropped.
    pub fn cancel_on(self, signal: impl Future + Send + 'a) -> Agent<'a, T, C> {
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

impl<'a, T: DeserializeOwned + 'a, C> IntoFuture for Agent<'a, T, C> {
    type Output = Result<Answer<T>, AskError>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let span = spans::of_agent(&self.ask.job);
        let run = Run { job: self.ask.job, executor: self.executor, max_turns: self.max_turns };
        run.bounded(self.ask.cancel, span.clone()).instrument(span).map(|found| found?.typed()).boxed()
    }
}

impl<T, C> fmt::Debug for Agent<'_, T, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent").field("ask", &self.ask).field("max_turns", &self.max_turns).finish_non_exhaustive()
    }
}

/// An [`Agent`] with its types erased.
struct Run<'a> {
    job: Job<'a>,
    executor: Executor<'a>,
    max_turns: usize,
}

impl Run<'_> {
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
            self.executor.run(&calls, history).await;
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
