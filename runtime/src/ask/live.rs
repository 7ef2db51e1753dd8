//! Follows replies as they are written, for the reader of a call's events.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll};

use futures_util::future::{BoxFuture, Either, poll_fn, select};
use futures_util::{FutureExt, StreamExt};

use super::failure::ModelError;
use super::job::Job;
use super::mend;
use super::model::AnyModel;
use super::plan::Plan;
use super::reading::Calls;
use super::reply::Reply;
use super::request::{Piece, Request, Sink};
use super::strategy::Strategy;
use super::tools::GoodCall;
use super::waiting::lock;
use super::wording::refusal;
use crate::parser::Checked;
use crate::stream::{Follower, StreamEvent};
use crate::{Ending, Error, ErrorKind, Message, Segment};

/// A reply whose last this many bytes are one short text over and over has got into a loop.
const LOOP_WINDOW: usize = 16 << 10;
const LONGEST_PERIOD: usize = 1 << 10;

/// An event before the type is known.
pub(super) enum Sign {
    Attempt(Strategy),
    Text(String),
    Withdrawn,
    Call(GoodCall),
    Result(Box<Message>),
    Mending(Vec<String>),
}

pub(super) struct State {
    pub follower: Follower,
    signs: VecDeque<Sign>,
    /// The size from which a reply is mended.
    mend_from: usize,
}

impl State {
    /// Whether a reply of which `length` bytes have come is worth reading on, since `misfit` can be mended. A list may
    /// well grow large.
    fn may_be_mended(&self, misfit: &Error, length: usize) -> bool {
        let mut steps = misfit.problems().iter().flat_map(|problem| problem.segments());
        let may_be_large = length >= self.mend_from || steps.any(|step| matches!(step, Segment::Index(_)));
        self.mend_from < usize::MAX && may_be_large && mend::is_local(misfit)
    }

    fn pass_on_events(&mut self) {
        while let Some(event) = self.follower.next_event() {
            self.signs.extend((event == StreamEvent::Withdrawn).then_some(Sign::Withdrawn));
        }
    }
}

fn only_repeats(text: &str) -> bool {
    let Some(end) = text.as_bytes().last_chunk::<LOOP_WINDOW>() else { return false };
    (1..=LONGEST_PERIOD).any(|period| end[period..] == end[..LOOP_WINDOW - period])
}

/// Adds `piece` to `seen`. Gives an error, now and then, if that has got into a loop.
fn append(seen: &mut String, piece: &str) -> Option<Error> {
    let before = seen.len();
    seen.push_str(piece);
    let is_due = before / LONGEST_PERIOD != seen.len() / LONGEST_PERIOD;
    (is_due && only_repeats(seen))
        .then(|| refusal(ErrorKind::Truncated, seen, "an answer that comes to an end", "the same text over and over"))
}

/// What the loop and the reader of its events share.
#[derive(Clone)]
pub(super) struct Live(Arc<Mutex<State>>);

impl Live {
    pub fn new(job: &Job<'_>) -> Live {
        let follower = Follower::new(job.client.settings.parser.clone(), job.schema.clone());
        Live(Arc::new(Mutex::new(State { follower, signs: VecDeque::new(), mend_from: mend::threshold(job) })))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0)
    }

    /// Waits until the signs have been taken, so that the view is never ahead of the events.
    ///
    /// No waker is needed: the stream polls the call again only when it has none left.
    async fn taken(&self) {
        poll_fn(|_| if self.state().signs.is_empty() { Poll::Ready(()) } else { Poll::Pending }).await;
    }

    pub fn hand_out(&self, calls: impl IntoIterator<Item = GoodCall>) {
        self.state().signs.extend(calls.into_iter().map(Sign::Call));
    }

    pub fn tell_result(&self, result: &Message) {
        self.state().signs.push_back(Sign::Result(Box::new(result.clone())));
    }

    pub async fn tell_mending(&self, paths: Vec<String>) {
        self.state().signs.push_back(Sign::Mending(paths));
        self.taken().await;
    }

    /// Shows a piece of one value, which makes `length` bytes. Gives the error of a reply that can no longer fit.
    fn show(&self, text: String, length: usize) -> Option<Error> {
        let mut state = self.state();
        let error = state.follower.push(&text).err().or_else(|| {
            let misfit = state.follower.misfit_now_and_then()?;
            (!state.may_be_mended(&misfit, length)).then_some(misfit)
        });
        state.pass_on_events();
        state.signs.push_back(Sign::Text(text));
        error
    }

    /// Takes a piece of a reply that gives one value. Once arguments come, they are the reply, and talk is not.
    fn of_value(&self, piece: Piece, plan: &Plan, seen: &mut String, in_arguments: &mut bool) -> Option<Error> {
        let text = match piece {
            Piece::Text(text) if !*in_arguments => text,
            Piece::Arguments(text) => {
                if !std::mem::replace(in_arguments, true) {
                    seen.clear();
                    self.state().follower.restart(plan.parser.clone());
                }
                text
            }
            _ => return None,
        };
        let looping = append(seen, &text);
        self.show(text, seen.len()).or(looping)
    }

    /// Takes a piece of an agent's turn.
    fn of_turn(&self, piece: Piece, calls: &mut Calls<'_>, seen: &mut String) -> Option<Error> {
        match piece {
            Piece::Text(text) => {
                let looping = append(seen, &text);
                self.state().signs.push_back(Sign::Text(text));
                looping
            }
            Piece::Arguments(text) => append(seen, &text),
            Piece::Call(call) => {
                self.hand_out(calls.push(call, Ending::Unknown));
                None
            }
        }
    }

    /// Sends the request and follows its reply, which it keeps in `seen`. A reply that cannot fit is given up.
    pub async fn follow(
        &self,
        model: &dyn AnyModel,
        mut request: Request,
        plan: &Plan,
        mut calls: Option<&mut Calls<'_>>,
        seen: &mut String,
    ) -> Result<(Reply, Option<Error>), ModelError> {
        let (sender, mut pieces) = futures_channel::mpsc::unbounded();
        // Nobody listens once the loop has given the request up.
        request.sink = Some(Sink(Arc::new(move |piece| drop(sender.unbounded_send(piece)))));
        self.taken().await;
        {
            let mut state = self.state();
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
                    let unsent =
                        || done.as_ref().ok().filter(|_| seen.is_empty()).and_then(|reply| whole_piece(reply, plan));
                    let Some(piece) = pieces.next().now_or_never().flatten().or_else(unsent) else {
                        return done.map(|reply| (reply, None));
                    };
                    outcome = Some(done);
                    piece
                }
            };
            let error = match &mut calls {
                Some(calls) => self.of_turn(piece, calls, seen),
                None => self.of_value(piece, plan, seen, &mut in_arguments),
            };
            // A reply that is all here costs no more, so it gets the full reading.
            if let Some(error) = error.filter(|_| outcome.is_none()) {
                return Ok((Reply::new(seen.clone()), Some(error)));
            }
            self.taken().await;
        }
    }

    pub fn conclude(&self, checked: Arc<Checked>) {
        let mut state = self.state();
        state.follower.conclude(checked);
        state.pass_on_events();
    }
}

/// The reply of a model that did not stream it.
fn whole_piece(reply: &Reply, plan: &Plan) -> Option<Piece> {
    match reply.calls.first().filter(|_| plan.offer.is_none()) {
        Some(call) => (!call.arguments.is_empty()).then(|| Piece::Arguments(call.arguments.clone())),
        None => (!reply.text.is_empty()).then(|| Piece::Text(reply.text.clone())),
    }
}

pub(super) enum Step<T> {
    Sign(Sign),
    /// The call's outcome the first time, and then none.
    End(Option<T>),
}

/// A running call, as its signs and then its outcome.
pub(super) struct Followed<'a, T> {
    call: Option<BoxFuture<'a, T>>,
    outcome: Option<T>,
    pub live: Live,
}

impl<'a, T> Followed<'a, T> {
    pub fn new(call: BoxFuture<'a, T>, live: Live) -> Followed<'a, T> {
        Followed { call: Some(call), outcome: None, live }
    }

    pub fn poll_step(&mut self, context: &mut Context<'_>) -> Poll<Step<T>> {
        let is_quiet = self.live.state().signs.is_empty();
        if let Some(Poll::Ready(outcome)) = self.call.as_mut().filter(|_| is_quiet).map(|call| call.poll_unpin(context))
        {
            (self.call, self.outcome) = (None, Some(outcome));
        }
        match self.live.state().signs.pop_front() {
            Some(sign) => Poll::Ready(Step::Sign(sign)),
            None if self.call.is_some() => Poll::Pending,
            None => Poll::Ready(Step::End(self.outcome.take())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::only_repeats;

    #[test]
    fn a_loop_is_one_short_text_over_and_over() {
        assert!(only_repeats(&format!("[{}", r#"{"name": "bolt"}, "#.repeat(1000))));
        assert!(!only_repeats(&"0, ".repeat(1000)));
        assert!(!only_repeats(&(0..9000).map(|number| format!("{number}, ")).collect::<String>()));
    }
}
