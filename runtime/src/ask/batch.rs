//! Many calls at once.

use std::collections::BTreeMap;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};
use serde::de::DeserializeOwned;
use web_time::Instant;

use super::answer::Answer;
use super::call::Ask;
use super::client::Client;
use super::error::AskError;
use super::stopping::Watch;
use super::waiting::Away;
use crate::{IntoMessages, LlmOutput, Schema};

type Outcome<T> = Result<Answer<T>, AskError>;

impl Client {
    /// Asks for a `T` for each conversation, `concurrency` at a time.
    pub fn batch<'a, T: LlmOutput + Send>(
        &self,
        conversations: impl IntoIterator<Item = impl IntoMessages, IntoIter: Send + 'a>,
        concurrency: usize,
    ) -> Batch<'a, T> {
        self.batch_with(T::llm_schema(), conversations, concurrency)
    }

    /// Asks for a value of `schema` for each conversation, `concurrency` at a time.
    pub fn batch_with<'a, T: DeserializeOwned + Send + 'a>(
        &self,
        schema: &Schema,
        conversations: impl IntoIterator<Item = impl IntoMessages, IntoIter: Send + 'a>,
        concurrency: usize,
    ) -> Batch<'a, T> {
        let (client, schema) = (self.clone(), schema.clone());
        Batch::new(conversations.into_iter().map(move |messages| client.ask_with(&schema, messages)), concurrency)
    }
}

/// A [`Batch`] as a `futures` stream of its results in the order that they finish, each with its call's index.
#[must_use = "nothing is sent until the batch is polled"]
pub struct Unordered<'a, T> {
    running: BoxStream<'a, (usize, Outcome<T>)>,
    away: Away,
    /// When the reader was last handed a result.
    left_at: Option<Instant>,
}

impl<T> Unordered<'_, T> {
    /// The next result.
    pub async fn next(&mut self) -> Option<(usize, Result<Answer<T>, AskError>)> {
        StreamExt::next(self).await
    }
}

impl<T> Unpin for Unordered<'_, T> {}

impl<T> Stream for Unordered<'_, T> {
    type Item = (usize, Outcome<T>);

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let batch = self.get_mut();
        batch.away.add(batch.left_at.take().map(|left| left.elapsed()).unwrap_or_default());
        let next = ready!(batch.running.poll_next_unpin(context));
        batch.left_at = Some(Instant::now());
        Poll::Ready(next)
    }
}

impl<T> fmt::Debug for Unordered<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unordered").finish_non_exhaustive()
    }
}

/// Calls that run a bounded number at a time, as a `futures` stream of their results in the calls' order.
///
/// A slow call delays the results after it, but not the calls after it. A failure loses no other result. After a
/// [lasting](AskError::is_lasting) one, the calls of that client that have not started fail alike, with no request.
/// So they do if its first eight calls fail alike and none is answered. Neither a pause after a rate limit nor the time
/// that the reader takes over a result counts toward a deadline.
///
/// ```
/// use llm_output::ask::{Client, Request};
///
/// let client = Client::new(|request: Request| async move { Ok(request.messages()[0].text()[..1].to_owned()) });
/// let results = client.batch::<u8>(["1", "x", "3"], 2).wait();
/// let values: Vec<_> = results.into_iter().map(|result| result.ok().map(|answer| *answer)).collect();
/// assert_eq!(values, [Some(1), None, Some(3)]);
/// ```
#[must_use = "nothing is sent until the batch is polled"]
pub struct Batch<'a, T> {
    finished: Unordered<'a, T>,
    early: BTreeMap<usize, Outcome<T>>,
    given: usize,
}

impl<'a, T: DeserializeOwned + Send + 'a> Batch<'a, T> {
    /// A batch of calls that may each have their own validators. At least one runs at a time.
    pub fn new(calls: impl IntoIterator<Item = Ask<'a, T>, IntoIter: Send + 'a>, concurrency: usize) -> Batch<'a, T> {
        Batch::from_stream(stream::iter(calls), concurrency)
    }

    /// A batch of calls that are still to come. The next one is taken when there is room for it.
    pub fn from_stream(calls: impl Stream<Item = Ask<'a, T>> + Send + 'a, concurrency: usize) -> Batch<'a, T> {
        let (away, watch) = (Away::of_batch(), Arc::new(Watch::default()));
        let excused = away.clone();
        let start = move |(index, mut call): (usize, Ask<'a, T>)| {
            call.job.away = excused.clone();
            let watch = watch.clone();
            async move { (index, watch.unless_stopped(call).await) }
        };
        let running = calls.enumerate().map(start).buffer_unordered(concurrency.max(1)).boxed();
        Batch { finished: Unordered { running, away, left_at: None }, early: BTreeMap::new(), given: 0 }
    }

    /// Gives each result as soon as it is there.
    pub fn unordered(self) -> Unordered<'a, T> {
        Unordered { running: stream::iter(self.early).chain(self.finished.running).boxed(), ..self.finished }
    }

    /// The next result.
    pub async fn next(&mut self) -> Option<Result<Answer<T>, AskError>> {
        StreamExt::next(self).await
    }

    /// All results.
    pub async fn all(self) -> Vec<Result<Answer<T>, AskError>> {
        self.collect().await
    }

    /// Blocks this thread until all results are there.
    pub fn wait(self) -> Vec<Result<Answer<T>, AskError>> {
        pollster::block_on(self.all())
    }
}

impl<T> Unpin for Batch<'_, T> {}

impl<T> Stream for Batch<'_, T> {
    type Item = Outcome<T>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Outcome<T>>> {
        let batch = self.get_mut();
        while !batch.early.contains_key(&batch.given) {
            let Some((index, outcome)) = ready!(batch.finished.poll_next_unpin(context)) else {
                return Poll::Ready(None);
            };
            batch.early.insert(index, outcome);
        }
        batch.given += 1;
        Poll::Ready(batch.early.remove(&(batch.given - 1)))
    }
}

impl<T> fmt::Debug for Batch<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("given", &self.given).finish_non_exhaustive()
    }
}
