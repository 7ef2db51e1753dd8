//! The one back-off that all calls of a client share.
//!
//! Requests go out freely until one meets a rate limit. Then all wait, and go on with a gap between them, which
//! grows with each further limit and shrinks with each reply.

use std::sync::Mutex;
use std::time::Duration;

use web_time::Instant;

use super::failure::ModelError;
use super::waiting::{lock, sleep};

/// With no deadline, a provider that asks for a longer wait than this ends the call.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(120);
pub(super) const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// After this many pauses with no reply between them, the limit is taken to last. By default they add up to over
/// a minute, which outlasts a limit by the minute.
const PATIENCE: u32 = 9;
const WIDENING: f64 = 1.5;
/// With [`WIDENING`], one request in about twenty meets a steady limit.
const NARROWING: f64 = 0.98;
/// The first gap, as a part of the first pause.
const FIRST_GAP: f64 = 0.1;
const NO_GAP: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct Pace(Mutex<State>);

#[derive(Default)]
struct State {
    next: Option<Instant>,
    gap: Duration,
    /// How many pauses there have been. Requests that were sent together cause only one.
    round: u64,
    /// Pauses since the last reply.
    strikes: u32,
    replies: u64,
    /// Requests that wait or are under way.
    busy: usize,
    limit: Option<ModelError>,
}

/// The right to send one request.
pub(super) struct Ticket<'p> {
    pace: &'p Pace,
    round: u64,
    replies: u64,
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        lock(&self.pace.0).busy -= 1;
    }
}

impl Pace {
    /// Waits for the next free moment. Gives the limit if it lasts, or if the wait is longer than `time_left`.
    pub async fn ticket(&self, time_left: impl Fn() -> Option<Duration>) -> Result<Ticket<'_>, ModelError> {
        let mut ticket = {
            let mut state = lock(&self.0);
            state.busy += 1;
            Ticket { pace: self, round: state.round, replies: state.replies }
        };
        loop {
            let wait = {
                let (mut state, now) = (lock(&self.0), Instant::now());
                let wait = state.next.map_or(Duration::ZERO, |next| next.saturating_duration_since(now));
                match &state.limit {
                    Some(limit) if state.strikes >= PATIENCE && state.round != ticket.round => {
                        return Err(limit.clone().lasting());
                    }
                    Some(limit) if time_left().is_some_and(|left| wait > left) => return Err(limit.clone()),
                    _ if wait.is_zero() => {
                        (state.next, ticket.round) = (Some(now + state.gap), state.round);
                        return Ok(ticket);
                    }
                    _ => wait,
                }
            };
            sleep(wait).await;
        }
    }
}

/// Whose affair a rate limit is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Limit {
    /// The call is alone, so its own budget of requests decides.
    Own,
    Shared,
    Lasting,
}

impl Ticket<'_> {
    pub fn replied(self) {
        let mut state = lock(&self.pace.0);
        (state.strikes, state.replies) = (0, state.replies + 1);
        state.gap = Some(state.gap.mul_f64(NARROWING)).filter(|gap| *gap >= NO_GAP).unwrap_or_default();
    }

    /// Makes every call of the client pause.
    pub fn limited(self, error: &ModelError, first_wait: Duration) -> Limit {
        let (mut state, first_wait) = (lock(&self.pace.0), first_wait.min(LONGEST_BACKOFF));
        let mut pause = error.retry_after().filter(|wait| *wait <= LONGEST_WAIT).unwrap_or_default();
        if self.round == state.round {
            pause = pause.max((first_wait * (1 << state.strikes.min(PATIENCE))).min(LONGEST_BACKOFF));
            state.gap = state.gap.mul_f64(WIDENING).max(first_wait.mul_f64(FIRST_GAP)).min(LONGEST_BACKOFF);
            (state.round, state.strikes) = (state.round + 1, state.strikes.saturating_add(1));
        }
        (state.next, state.limit) = (state.next.max(Some(Instant::now() + pause)), Some(error.clone()));
        match state.busy > 1 || state.replies != self.replies {
            false => Limit::Own,
            true if state.strikes >= PATIENCE => Limit::Lasting,
            true => Limit::Shared,
        }
    }
}
