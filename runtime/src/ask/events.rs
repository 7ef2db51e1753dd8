//! A call as a stream of events.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::future::BoxFuture;
use futures_util::{Stream, StreamExt};
use serde::de::DeserializeOwned;

use super::answer::Answer;
use super::error::AskError;
use super::live::{Followed, Live, Sign, Step};
use super::strategy::Strategy;
use crate::{Change, Error, Partial};

/// What happens in a streamed call.
#[derive(Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "programs match on the answer itself, so it cannot be boxed")]
pub enum AskEvent<T> {
    /// A request is sent. The view starts empty, and all that earlier attempts showed is void.
    #[non_exhaustive]
    Attempt {
        /// How the answer is asked for.
        strategy: Strategy,
    },
    /// More of the reply, as the model wrote it. The view may have grown.
    Text(String),
    /// What the view showed in this attempt, items too, was not the answer.
    Withdrawn,
    /// Only these places are asked for again. The view stays, and once the answer is there its changes set them.
    #[non_exhaustive]
    Mending {
        /// Such as `lines[137].qty`.
        paths: Vec<String>,
    },
    /// The checked answer. This is the last event, and the items that were still held back can now be taken.
    Done(Answer<T>),
}

/// A call as a `futures` stream of events, with a provisional view of the reply that is being written.
///
/// It ends after [`AskEvent::Done`] or an error. Dropping it ends the request.
///
/// ```
/// use llm_output::ask::{AskEvent, Client, Scripted};
///
/// let client = Client::new(Scripted::new(["[2, 3, 5, 7]"]));
/// let (mut stream, mut primes) = (client.ask::<Vec<u8>>("List four primes.").stream(), Vec::new());
/// while let Some(event) = stream.wait_next() {
///     if let AskEvent::Attempt { .. } | AskEvent::Withdrawn = event? {
///         primes.clear();
///     }
///     primes.extend(stream.items::<u8>().into_iter().flatten());
/// }
/// assert_eq!(primes, [2, 3, 5, 7]);
/// # Ok::<(), llm_output::AskError>(())
/// ```
#[must_use = "nothing is sent until the stream is polled"]
pub struct AskStream<'a, T> {
    followed: Followed<'a, Result<Answer<T>, AskError>>,
}

impl<'a, T> AskStream<'a, T> {
    pub(super) fn new(call: BoxFuture<'a, Result<Answer<T>, AskError>>, live: Live) -> AskStream<'a, T> {
        AskStream { followed: Followed::new(call, live) }
    }

    /// The next event.
    pub async fn next(&mut self) -> Option<Result<AskEvent<T>, AskError>> {
        StreamExt::next(self).await
    }

    /// Blocks this thread until the next event.
    pub fn wait_next(&mut self) -> Option<Result<AskEvent<T>, AskError>> {
        pollster::block_on(self.next())
    }

    /// As [`Stream::json`](crate::Stream::json).
    pub fn json(&self) -> Option<String> {
        self.followed.live.state().follower.json()
    }

    /// As [`Stream::changes`](crate::Stream::changes). A new attempt withdraws what the last one showed.
    pub fn changes(&mut self) -> Vec<Change> {
        self.followed.live.state().follower.changes()
    }

    /// As [`Stream::partial`](crate::Stream::partial).
    pub fn partial(&self) -> Option<T::Twin>
    where
        T: Partial,
    {
        self.followed.live.state().follower.partial::<T>()
    }

    /// As [`Stream::items`](crate::Stream::items).
    pub fn items<I: DeserializeOwned>(&mut self) -> Vec<Result<I, Error>> {
        self.followed.live.state().follower.items(None)
    }

    /// As [`Stream::items_in`](crate::Stream::items_in).
    pub fn items_in<I: DeserializeOwned>(&mut self, field: &str) -> Vec<Result<I, Error>> {
        self.followed.live.state().follower.items(Some(field))
    }
}

impl<T> Unpin for AskStream<'_, T> {}

impl<T> Stream for AskStream<'_, T> {
    type Item = Result<AskEvent<T>, AskError>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let followed = &mut self.get_mut().followed;
        loop {
            return Poll::Ready(Some(Ok(match ready!(followed.poll_step(context)) {
                Step::Sign(Sign::Attempt(strategy)) => AskEvent::Attempt { strategy },
                Step::Sign(Sign::Text(text)) => AskEvent::Text(text),
                Step::Sign(Sign::Withdrawn) => AskEvent::Withdrawn,
                Step::Sign(Sign::Mending(paths)) => AskEvent::Mending { paths },
                Step::Sign(Sign::Call(_) | Sign::Result(_)) => continue,
                Step::End(outcome) => return Poll::Ready(outcome.map(|outcome| outcome.map(AskEvent::Done))),
            })));
        }
    }
}

impl<T> fmt::Debug for AskStream<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AskStream").field("json", &self.json()).finish_non_exhaustive()
    }
}
