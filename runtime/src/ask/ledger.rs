//! The deadline, the token budget and the attempts that all requests of one call share.

use std::pin::pin;
use std::sync::Mutex;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{pending, select};

use super::attempt::Attempt;
use super::client::Client;
use super::failure::{AskErrorKind, Cause};
use super::waiting::{Away, Clock, lock, sleep};

pub(super) struct Ledger {
    clock: Clock,
    deadline: Option<Duration>,
    token_budget: Option<u64>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each with whether it came to an end by itself.
    attempts: Vec<(Attempt, bool)>,
    tokens_spent: u64,
    /// How many [`Stop`]s are held, when the first of them began, and how long earlier ones took.
    stops: usize,
    stopped_at: Duration,
    excused: Duration,
}

/// While this is held, time counts toward no deadline.
pub(super) struct Stop<'l>(&'l Ledger);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.stops -= 1;
        if state.stops == 0 {
            let took = self.0.clock.elapsed().saturating_sub(state.stopped_at);
            state.excused += took;
        }
    }
}

/// An attempt that is under way. It is entered when dropped, so a call that is stopped keeps it.
pub(super) struct Entry<'l> {
    pub attempt: Attempt,
    pub is_finished: bool,
    ledger: &'l Ledger,
    index: usize,
    sent: Duration,
    took: Option<Duration>,
}

impl Entry<'_> {
    pub fn number(&self) -> usize {
        self.index + 1
    }

    /// The request is over, though its reply is still to be checked.
    pub fn stop_clock(&mut self) -> Duration {
        *self.took.get_or_insert(self.ledger.clock.elapsed().saturating_sub(self.sent))
    }
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        self.attempt.duration = self.stop_clock();
        let (attempt, is_finished) = &mut lock(&self.ledger.state).attempts[self.index];
        std::mem::swap(attempt, &mut self.attempt);
        *is_finished = self.is_finished;
    }
}

pub(super) fn cancelled() -> Cause {
    Cause::of(AskErrorKind::Cancelled, "the call was cancelled")
}

impl Ledger {
    /// Starts the clock.
    pub fn open(client: &Client, away: &Away) -> Ledger {
        let (deadline, token_budget) = (client.settings.deadline, client.settings.token_budget);
        Ledger { clock: Clock::start(away), deadline, token_budget, state: Mutex::default() }
    }

    pub fn enter(&self, attempt: Attempt) -> Entry<'_> {
        let attempts = &mut lock(&self.state).attempts;
        attempts.push((attempt.clone(), false));
        let (index, sent) = (attempts.len() - 1, self.clock.elapsed());
        Entry { attempt, is_finished: false, ledger: self, index, sent, took: None }
    }

    pub fn spend(&self, tokens: u64) {
        let spent = &mut lock(&self.state).tokens_spent;
        *spent = spent.saturating_add(tokens);
    }

    /// How many requests have been made.
    pub fn requests(&self) -> usize {
        lock(&self.state).attempts.len()
    }

    pub fn tokens_left(&self) -> Option<u64> {
        self.token_budget.map(|budget| budget.saturating_sub(lock(&self.state).tokens_spent))
    }

    pub fn time_left(&self) -> Option<Duration> {
        let deadline = self.deadline?;
        let state = lock(&self.state);
        let now = if state.stops > 0 { state.stopped_at } else { self.clock.elapsed() };
        Some(deadline.saturating_sub(now.saturating_sub(state.excused)))
    }

    pub fn stop_deadline(&self) -> Stop<'_> {
        let mut state = lock(&self.state);
        if state.stops == 0 {
            state.stopped_at = self.clock.elapsed();
        }
        state.stops += 1;
        Stop(self)
    }

    async fn deadline_passed(&self) -> Cause {
        let Some(deadline) = self.deadline else { return pending().await };
        while let Some(left) = self.time_left().filter(|left| !left.is_zero()) {
            sleep(left).await;
        }
        Cause::of(AskErrorKind::Timeout, format!("the deadline of {deadline:?} passed"))
    }

    /// Does `work` until `cancel` is ready or the deadline passes. An answer that is there beats the deadline.
    pub async fn bounded<T>(
        &self,
        cancel: impl Future + Unpin,
        work: impl Future<Output = Result<T, Cause>>,
    ) -> Result<T, Cause> {
        let (work, late) = (pin!(work), pin!(self.deadline_passed().map(Err)));
        let timed = select(work, late).map(|first| first.factor_first().0);
        select(cancel.map(|_| Err(cancelled())), timed).await.factor_first().0
    }

    /// The attempts, which are now counted on `client`. `stop` is what ended the call, if it failed.
    pub fn close(self, client: &Client, stop: Option<&Cause>) -> Vec<Attempt> {
        let close = |(mut attempt, is_finished): (Attempt, bool)| {
            if !is_finished {
                attempt.failure = Some(stop.cloned().unwrap_or_else(cancelled));
            }
            attempt
        };
        let attempts: Vec<Attempt> = std::mem::take(&mut lock(&self.state).attempts).into_iter().map(close).collect();
        lock(&client.shared.stats).add(&attempts, stop.is_none());
        attempts
    }
}
