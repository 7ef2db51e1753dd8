//! The whole loop of an agent as a stream of events.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::{Stream, StreamExt};

use super::call::Call;
use crate::Message;
use crate::ask::answer::Answer;
use crate::ask::error::AskError;
use crate::ask::failure::Cause;
use crate::ask::live::{Followed, Sign, Step};
use crate::ask::strategy::Strategy;
use crate::ask::tools::Tools;

/// What happens in a streamed agent.
#[derive(Debug)]
#[non_exhaustive]
pub enum AgentEvent<T, C> {
    /// A request is sent. If no call came since the last one, that reply was refused, and its text is void.
    #[non_exhaustive]
    Attempt {
        /// How the tools are offered.
        strategy: Strategy,
    },
    /// More of what the model says.
    Text(String),
    /// A finished and checked call. The agent runs it once the model's turn has ended.
    Call(Call<C>),
    /// The result of a call, or its error, as the model will get it.
    Result(Message),
    /// Only these places of the final answer are asked for again.
    #[non_exhaustive]
    Mending {
        /// Such as `lines[137].qty`.
        paths: Vec<String>,
    },
    /// The checked answer, with the history. This is the last event.
    Done(Box<Answer<T>>),
}

/// An agent as a `futures` stream of events. It ends after [`AgentEvent::Done`] or an error, which has the history.
///
/// The agent works only while the stream is polled, and dropping the stream stops it.
#[must_use = "nothing is sent until the stream is polled"]
pub struct AgentStream<'a, T, C> {
    pub(super) followed: Followed<'a, Result<Answer<T>, AskError>>,
    pub(super) tools: Tools<C>,
}

impl<T, C> AgentStream<'_, T, C> {
    /// The next event.
    pub async fn next(&mut self) -> Option<Result<AgentEvent<T, C>, AskError>> {
        StreamExt::next(self).await
    }

    /// Blocks this thread until the next event.
    pub fn wait_next(&mut self) -> Option<Result<AgentEvent<T, C>, AskError>> {
        pollster::block_on(self.next())
    }
}

impl<T, C> Unpin for AgentStream<'_, T, C> {}

impl<T, C> Stream for AgentStream<'_, T, C> {
    type Item = Result<AgentEvent<T, C>, AskError>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let stream = self.get_mut();
        loop {
            return Poll::Ready(match ready!(stream.followed.poll_step(context)) {
                Step::Sign(Sign::Attempt(strategy)) => Some(Ok(AgentEvent::Attempt { strategy })),
                Step::Sign(Sign::Text(text)) => Some(Ok(AgentEvent::Text(text))),
                Step::Sign(Sign::Call(good)) => {
                    let call = Call::new(&stream.tools, &good).map(AgentEvent::Call);
                    Some(call.map_err(|error| AskError::new(Cause::Reply(error), Vec::new())))
                }
                Step::Sign(Sign::Result(result)) => Some(Ok(AgentEvent::Result(*result))),
                Step::Sign(Sign::Mending(paths)) => Some(Ok(AgentEvent::Mending { paths })),
                Step::Sign(Sign::Withdrawn) => continue,
                Step::End(outcome) => outcome.map(|outcome| outcome.map(|answer| AgentEvent::Done(answer.into()))),
            });
        }
    }
}

impl<T, C> fmt::Debug for AgentStream<'_, T, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AgentStream").field("tools", &self.tools).finish_non_exhaustive()
    }
}
