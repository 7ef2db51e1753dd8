//! The whole loop of an agent, as a caller sets it up.

use std::fmt::{self, Display};

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt};
use serde::de::DeserializeOwned;

use super::events::AgentStream;
use super::execute::{Executor, Handler};
use super::output::ToolOutput;
use super::running::{Running, Shorten};
use crate::ask::answer::Answer;
use crate::ask::call::Ask;
use crate::ask::error::AskError;
use crate::ask::live::{Followed, Live};
use crate::ask::tools::Tools;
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
        self,
        tools: &Tools<C>,
        handler: impl Fn(C) -> Pending + Send + Sync + 'a,
    ) -> Agent<'a, T, C>
    where
        Pending: Future<Output = Result<String, E>> + Send + 'a,
        E: Display,
    {
        self.rich_tools_with(tools, move |tool| handler(tool).map_ok(ToolOutput::text))
    }

    /// As [`Ask::tools`], with a handler whose results may be JSON or have images.
    pub fn rich_tools<C: LlmOutput, Pending, E>(
        self,
        handler: impl Fn(C) -> Pending + Send + Sync + 'a,
    ) -> Agent<'a, T, C>
    where
        Pending: Future<Output = Result<ToolOutput, E>> + Send + 'a,
        E: Display,
    {
        self.rich_tools_with(&Tools::of(), handler)
    }

    /// As [`Ask::rich_tools`], with tools that may be known only at run time.
    pub fn rich_tools_with<C: 'a, Pending, E>(
        mut self,
        tools: &Tools<C>,
        handler: impl Fn(C) -> Pending + Send + Sync + 'a,
    ) -> Agent<'a, T, C>
    where
        Pending: Future<Output = Result<ToolOutput, E>> + Send + 'a,
        E: Display,
    {
        self.job.tools = Some(tools.set.clone());
        let maker = tools.clone();
        let handler: Handler<'a> = Box::new(move |good| {
            let pending = maker.make(good).map(&handler);
            let call = good.call.clone();
            let run = async move { pending.map_err(|error| error.to_string())?.await.map_err(|why| why.to_string()) };
            run.map(move |outcome| match outcome {
                Ok(output) => output.answering(&call),
                Err(why) => Message::error(&call, why),
            })
            .boxed()
        });
        let executor = Executor { handler, is_concurrent: Box::new(|_| false) };
        Agent { ask: self, tools: tools.clone(), executor, shorten: None, max_turns: USUAL_TURNS }
    }
}

/// A call with tools that has not been made yet. Await it, [`wait`](Agent::wait) for it or [`stream`](Agent::stream) it.
///
/// The client's deadline and token budget cover all its turns and tools. The answer and the error both have the history.
#[must_use = "nothing is sent until the agent is awaited, waited for or streamed"]
pub struct Agent<'a, T, C> {
    ask: Ask<'a, T>,
    tools: Tools<C>,
    executor: Executor<'a>,
    shorten: Option<Shorten<'a>>,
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

    /// Chooses what is sent of the history before each turn, such as its start and its last messages. The history of
    /// the answer or the error stays whole.
    ///
    /// A call is never parted from its result: if you keep one of them, the other is sent too.
    pub fn before_turn(self, shorten: impl Fn(&[Message]) -> Vec<Message> + Send + Sync + 'a) -> Agent<'a, T, C> {
        Agent { shorten: Some(Box::new(shorten)), ..self }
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
    /// As a [turn](super::AskTurn::wait) does, and with [`Exhausted`](crate::ask::AskErrorKind::Exhausted) at the end of its turns or tokens.
    pub fn wait(self) -> Result<Answer<T>, AskError> {
        pollster::block_on(self)
    }

    /// Runs the agent, and tells of its text, each call, each result and the answer as they come.
    pub fn stream(self) -> AgentStream<'a, T, C> {
        let live = Live::new(&self.ask.job);
        let tools = self.tools.clone();
        AgentStream { followed: Followed::new(self.start(Some(live.clone())), live), tools }
    }

    fn start(self, live: Option<Live>) -> BoxFuture<'a, Result<Answer<T>, AskError>> {
        let Agent { ask, executor, shorten, max_turns, .. } = self;
        let running = Running { job: ask.job, executor, shorten, max_turns, live };
        running.start(ask.cancel).map(|found| found?.typed()).boxed()
    }
}

impl<'a, T: DeserializeOwned + 'a, C: 'a> IntoFuture for Agent<'a, T, C> {
    type Output = Result<Answer<T>, AskError>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        self.start(None)
    }
}

impl<T, C> fmt::Debug for Agent<'_, T, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent").field("ask", &self.ask).field("max_turns", &self.max_turns).finish_non_exhaustive()
    }
}
