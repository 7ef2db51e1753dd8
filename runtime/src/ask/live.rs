//! A call whose replies are followed as they are written.

use std::collections::VecDeque;
use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use futures_util::future::{BoxFuture, Either, poll_fn, select};
use futures_util::{FutureExt, Stream, StreamExt};
use serde::de::DeserializeOwned;

use super::call::Call;
use super::model::AnyModel;
use super::plan::Plan;
use super::request::Piece;
use super::{Answer, AskError, ModelError, Reply, Request, Strategy, lock};
use crate::parser::Checked;
use crate::stream::{Follower, StreamEvent};
use crate::{Error, Partial};

/// What happens in a streamed call.
#[derive(Debug)]
#[non_exhaustive]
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
    /// The checked answer. This is the last event, and the items that were still held back can now be taken.
    Done(Answer<T>),
}

/// An [`AskEvent`] before the type is known.
enum Sign {
    Attempt(Strategy),
    Text(String),
    Withdrawn,
}

struct State {
    follower: Follower,
    signs: VecDeque<Sign>,
}

impl State {
    fn pass_on_events(&mut self) {
        while let Some(event) = self.follower.next_event() {
            self.signs.extend((event == StreamEvent::Withdrawn).then_some(Sign::Withdrawn));
        }
    }
}

/// What the loop and the reader of its events share.
#[derive(Clone)]
pub(super) struct Live(Arc<Mutex<State>>);

impl Live {
    pub fn new(call: &Call<'_>) -> Live {
        let follower = Follower::new(call.client.settings.parser.clone(), call.schema.clone());
        Live(Arc::new(Mutex::new(State { follower, signs: VecDeque::new() })))
    }

    /// Waits until the signs have been taken, so that the view is never ahead of the events.
    ///
    /// No waker is needed: the stream polls the call again only when it has none left.
    async fn taken(&self) {
        poll_fn(|_| if lock(&self.0).signs.is_empty() { Poll::Ready(()) } else { Poll::Pending }).await;
    }

    /// Gives the error of a reply that can no longer fit.
    fn push(&self, piece: Piece) -> Option<Error> {
        let mut state = lock(&self.0);
        let error = state.follower.push(&piece.text).err().or_else(|| state.follower.misfit_now_and_then());
        state.pass_on_events();
        state.signs.push_back(Sign::Text(piece.text));
        error
    }

    /// Sends the request and follows its reply, which it keeps in `seen`. A reply that cannot fit is given up.
    pub async fn follow(
        &self,
        model: &dyn AnyModel,
        mut request: Request,
        plan: &Plan,
        seen: &mut String,
    ) -> Result<(Reply, Option<Error>), ModelError> {
        let (sender, mut pieces) = futures_channel::mpsc::unbounded();
        request.pieces = Some(sender);
        {
            let mut state = lock(&self.0);
            state.follower.restart(plan.parser.clone());
            state.pass_on_events();
            state.signs = [Sign::Attempt(plan.strategy)].into();
        }
        self.taken().await;
        let (mut pending, mut outcome, mut in_arguments) = (model.send(request), None, false);
        loop {
            let piece = match outcome.take() {
                None => match select(pieces.next(), &mut pending).await {
                    Either::Left((Some(piece), _)) => piece,
                    Either::Left((None, pending)) => {
                        outcome = Some(pending.await);
                        continue;
                    }
                    Either::Right((done, _)) => {
                        outcome = Some(done);
                        continue;
                    }
                },
                Some(done) => {
                    let unsent = || done.as_ref().ok().filter(|_| seen.is_empty()).and_then(whole_piece);
                    let Some(piece) = pieces.next().now_or_never().flatten().or_else(unsent) else {
                        return done.map(|reply| (reply, None));
                    };
                    outcome = Some(done);
                    piece
                }
            };
            if piece.of_arguments && !std::mem::replace(&mut in_arguments, true) {
                seen.clear();
                lock(&self.0).follower.restart(plan.parser.clone());
            }
            if piece.of_arguments == in_arguments {
                seen.push_str(&piece.text);
                // A reply that is all here costs no more, so it gets the full reading.
                if let Some(error) = self.push(piece).filter(|_| outcome.is_none()) {
                    return Ok((Reply::new(seen.clone()), Some(error)));
                }
                self.taken().await;
            }
        }
    }

    pub fn conclude(&self, checked: Arc<Checked>) {
        let mut state = lock(&self.0);
        state.follower.conclude(checked);
        state.pass_on_events();
    }
}

/// The reply of a model that did not stream it.
fn whole_piece(reply: &Reply) -> Option<Piece> {
    let text = reply.calls().next().map_or(reply.text(), |(_, arguments)| arguments);
    (!text.is_empty()).then(|| Piece { text: text.to_owned(), of_arguments: !reply.calls.is_empty() })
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
    call: Option<BoxFuture<'a, Result<Answer<T>, AskError>>>,
    outcome: Option<Result<Answer<T>, AskError>>,
    live: Live,
}

impl<'a, T> AskStream<'a, T> {
    pub(super) fn new(call: BoxFuture<'a, Result<Answer<T>, AskError>>, live: Live) -> AskStream<'a, T> {
        AskStream { call: Some(call), outcome: None, live }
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
        lock(&self.live.0).follower.json()
    }

    /// As [`Stream::partial`](crate::Stream::partial).
    pub fn partial(&self) -> Option<T::Twin>
    where
        T: Partial,
    {
        lock(&self.live.0).follower.partial::<T>()
    }

    /// As [`Stream::items`](crate::Stream::items).
    pub fn items<I: DeserializeOwned>(&mut self) -> Vec<Result<I, Error>> {
        lock(&self.live.0).follower.items(None)
    }

    /// As [`Stream::items_in`](crate::Stream::items_in).
    pub fn items_in<I: DeserializeOwned>(&mut self, field: &str) -> Vec<Result<I, Error>> {
        lock(&self.live.0).follower.items(Some(field))
    }
}

impl<T> Unpin for AskStream<'_, T> {}

impl<T> Stream for AskStream<'_, T> {
    type Item = Result<AskEvent<T>, AskError>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let stream = self.get_mut();
        let is_quiet = lock(&stream.live.0).signs.is_empty();
        if let Some(Poll::Ready(outcome)) =
            stream.call.as_mut().filter(|_| is_quiet).map(|call| call.poll_unpin(context))
        {
            (stream.call, stream.outcome) = (None, Some(outcome));
        }
        Poll::Ready(Some(Ok(match lock(&stream.live.0).signs.pop_front() {
            Some(Sign::Attempt(strategy)) => AskEvent::Attempt { strategy },
            Some(Sign::Text(text)) => AskEvent::Text(text),
            Some(Sign::Withdrawn) => AskEvent::Withdrawn,
            None if stream.call.is_some() => return Poll::Pending,
            None => return Poll::Ready(stream.outcome.take().map(|outcome| outcome.map(AskEvent::Done))),
        })))
    }
}

impl<T> fmt::Debug for AskStream<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AskStream").field("json", &self.json()).finish_non_exhaustive()
    }
}
