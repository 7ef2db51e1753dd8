//! Many calls at once.

use std::collections::BTreeMap;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, Stream, StreamExt};
use serde::de::DeserializeOwned;

use super::{Answer, Ask, AskError};

type Outcome<T> = Result<Answer<T>, AskError>;

/// Calls that run a bounded number at a time, as a `futures` stream of their results in the calls' order.
///
/// A slow call delays the results after it, but not the calls after it. A failure loses no other result.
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
    running: BoxStream<'a, (usize, Outcome<T>)>,
    early: BTreeMap<usize, Outcome<T>>,
    given: usize,
}

impl<'a, T: DeserializeOwned + Send + 'a> Batch<'a, T> {
    /// A batch of calls that may each have their own validators. At least one runs at a time.
    pub fn new(calls: impl IntoIterator<Item = Ask<'a, T>, IntoIter: Send + 'a>, concurrency: usize) -> Batch<'a, T> {
        let numbered = |(index, call): (usize, Ask<'a, T>)| call.into_future().map(move |outcome| (index, outcome));
        let running = stream::iter(calls.into_iter().enumerate().map(numbered)).buffer_unordered(concurrency.max(1));
        Batch { running: running.boxed(), early: BTreeMap::new(), given: 0 }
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
            let Some((index, outcome)) = ready!(batch.running.poll_next_unpin(context)) else {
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
