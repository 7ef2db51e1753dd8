//! Sends a request until a reply comes: steps down where the provider refuses it, and waits out failures.

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use tracing::{Instrument, Span};

use super::Rounds;
use super::judge::{Judged, Received};
use crate::Error;
use crate::Message;
use crate::ask::approach::{Approach, Change};
use crate::ask::attempt::{Attempt, Reason};
use crate::ask::client::Client;
use crate::ask::failure::{AskErrorKind, Cause, ModelError};
use crate::ask::history::Ids;
use crate::ask::job::Job;
use crate::ask::ledger::Entry;
use crate::ask::mend::Mending;
use crate::ask::pace::{LONGEST_BACKOFF, LONGEST_WAIT, Limit, Ticket};
use crate::ask::plan::{Plan, Refused};
use crate::ask::prefixes::Marks;
use crate::ask::reading::Calls;
use crate::ask::reply::Reply;
use crate::ask::request::{Request, Sampling};
use crate::ask::spans;
use crate::ask::waiting::sleep;

/// Every model takes a limit below this. A larger rest of the budget is not sent, since many would reject it.
const FEW_TOKENS: u64 = 4096;
/// A request that meets a limit this often, while others get through, is itself the cause.
const MOST_SHARED_LIMITS: usize = 16;

/// Why an attempt gave no reply to judge.
pub(super) enum Setback {
    /// The reply was cut off at this limit, which the caller had not set.
    Cut(Error, u64),
    Failed(ModelError, Limit),
}

/// What lasts over the requests for one schema: that of the answer, or that of its faulty places.
pub(super) struct Asking<'j, 'a> {
    job: &'j Job<'a>,
    pub mending: Option<&'j Mending>,
    approach: Approach<'j, 'a>,
    marks: Option<Marks>,
    waits: ExponentialBackoff,
    reason: Reason,
}

impl<'j, 'a> Asking<'j, 'a> {
    /// `None` if no strategy can express the schema.
    pub fn new(job: &'j Job<'a>, client: &'j Client, mending: Option<&'j Mending>) -> Option<Asking<'j, 'a>> {
        let waits = ExponentialBuilder::new()
            .with_min_delay(client.settings.first_wait.min(LONGEST_BACKOFF))
            .with_max_delay(LONGEST_BACKOFF)
            .without_max_times()
            .with_jitter()
            .build();
        let reason = if mending.is_some() { Reason::ReAsk } else { Reason::First };
        Some(Asking { job, mending, approach: Approach::new(job, client)?, marks: None, waits, reason })
    }

    pub fn plan(&self) -> &Plan {
        self.approach.plan()
    }
}

impl<'r> Rounds<'r, '_> {
    /// Gives the next reply that can be judged, unless the budget or the provider ends the call before that.
    pub(super) async fn exchange(
        &mut self,
        asking: &mut Asking<'_, '_>,
        messages: &[Message],
    ) -> Result<Judged, Cause> {
        loop {
            let ticket = self.ticket().await.map_err(Cause::Model)?;
            let request = self.request(asking, messages);
            let outcome = self.attempt(asking, request.clone(), messages, ticket).await;
            self.count(&outcome);
            if !matches!(outcome, Err(Setback::Failed(..))) {
                asking.approach.replied();
                asking.marks.iter().for_each(|marks| self.client.shared.prefixes.replied(marks));
            }
            asking.reason = match outcome {
                Ok(judged) => {
                    asking.reason = Reason::ReAsk;
                    return Ok(judged);
                }
                Err(Setback::Cut(error, limit)) => {
                    asking.approach.raise_limit(limit, error.clone())?;
                    if self.is_spent() {
                        return Err(Cause::Reply(error));
                    }
                    Reason::ReAsk
                }
                Err(Setback::Failed(error, _)) if error.unsupported.is_some() || error.remedy.is_some() => {
                    let requests_left = self.client.settings.max_requests.saturating_sub(self.counted);
                    let change = asking.approach.change(&error, &request, requests_left)?;
                    if change == Change::Plan && asking.mending.is_none() {
                        (self.refused, self.whole) = (Refused::default(), None);
                    }
                    if self.is_spent() {
                        return Err(Cause::Model(error));
                    }
                    Reason::Fallback
                }
                Err(Setback::Failed(error, limit)) => {
                    self.wait_out(error, limit, asking.waits.next()).await.map_err(Cause::Model)?;
                    Reason::Retry
                }
            };
        }
    }

    /// Counts a request toward the budget, and moves the seed on.
    fn count(&mut self, outcome: &Result<Judged, Setback>) {
        match outcome {
            Err(Setback::Failed(_, Limit::Shared)) if self.shared_limits < MOST_SHARED_LIMITS => {
                self.shared_limits += 1
            }
            _ => self.counted += 1,
        }
        let was_limited = matches!(outcome, Err(Setback::Failed(error, _)) if error.kind() == AskErrorKind::RateLimit);
        self.seed_offset = self.seed_offset.wrapping_add(u32::from(!was_limited));
    }

    fn sampling(&self) -> Sampling {
        let (sampling, left) = (self.client.settings.sampling, self.ledger.tokens_left().map(|left| left.max(1)));
        Sampling {
            seed: sampling.seed.map(|seed| seed.wrapping_add(self.seed_offset)),
            max_output_tokens: sampling
                .max_output_tokens
                .map_or(left.filter(|left| *left < FEW_TOKENS), |most| Some(left.map_or(most, |left| left.min(most)))),
            ..sampling
        }
    }

    /// Waits for the client's pace. In a batch that costs no time: one pause would else fail every call unsent.
    async fn ticket(&self) -> Result<Ticket<'r>, ModelError> {
        let pace = &self.client.shared.pace;
        if self.job.away.is_of_batch() {
            let _stopped = self.ledger.stop_deadline();
            return pace.ticket(|| None).await;
        }
        pace.ticket(|| self.ledger.time_left()).await
    }

    fn request(&self, asking: &mut Asking<'_, '_>, messages: &[Message]) -> Request {
        let none = Refused::default();
        let refused = if asking.mending.is_some() { &none } else { &self.refused };
        let mut request = asking.plan().request(asking.job, messages, refused);
        request.sampling = self.sampling();
        asking.approach.adjust(&mut request);
        request.default_limit = request.default_limit.min(self.ledger.tokens_left().unwrap_or(u64::MAX));
        let marks =
            asking.marks.get_or_insert_with(|| self.client.shared.prefixes.marks(asking.job, &request.messages));
        request.caching = marks.caching;
        request
    }

    /// Waits until a failed request may be sent again, or gives its error back.
    async fn wait_out(
        &self,
        error: ModelError,
        limit: Limit,
        backoff: Option<std::time::Duration>,
    ) -> Result<(), ModelError> {
        let is_limit = error.kind() == AskErrorKind::RateLimit;
        let is_long = error.retry_after().is_some_and(|wait| wait > LONGEST_WAIT);
        // The client's pace does the waiting for a rate limit, unless that is too long to hold all calls up for.
        let wait = if is_limit { error.retry_after().filter(|_| is_long) } else { backoff.max(error.retry_after()) };
        let is_too_late = wait.is_some_and(|wait| wait > self.ledger.time_left().unwrap_or(LONGEST_WAIT));
        if limit == Limit::Lasting || (is_limit && is_too_late) {
            return Err(error.lasting());
        }
        if !error.is_transient || self.is_spent() || is_too_late {
            return Err(error);
        }
        sleep(wait.unwrap_or_default()).await;
        Ok(())
    }

    /// One request, entered in the ledger and traced.
    async fn attempt(
        &self,
        asking: &Asking<'_, '_>,
        request: Request,
        messages: &[Message],
        ticket: Ticket<'_>,
    ) -> Result<Judged, Setback> {
        let mut attempt = Attempt::new(&request, asking.reason, spans::names(self.client).1.map(str::to_owned));
        attempt.mended = asking.mending.map(Mending::paths).unwrap_or_default();
        let mut entry = self.ledger.enter(attempt);
        let is_streamed = self.live.is_some() && asking.mending.is_none();
        let span = spans::of_attempt(self.client, &request, entry.number(), is_streamed);
        let ids = Ids::after(&[messages, &self.refused.messages].concat());
        let outcome = self.send(asking, request, ids, ticket, &mut entry, &span).instrument(span.clone()).await;
        entry.is_finished = true;
        span.in_scope(|| spans::record_attempt(&span, &entry.attempt));
        outcome
    }

    async fn send(
        &self,
        asking: &Asking<'_, '_>,
        request: Request,
        ids: Ids,
        ticket: Ticket<'_>,
        entry: &mut Entry<'_>,
        span: &Span,
    ) -> Result<Judged, Setback> {
        let plan = asking.plan();
        let model = &*self.client.shared.model;
        let mut calls = plan.offer.as_ref().map(|offer| Calls::new(plan, offer, ids));
        let outcome = match self.live {
            Some(live) if asking.mending.is_some() => {
                live.tell_mending(entry.attempt.mended.clone()).await;
                model.send(request).await.map(|reply| (reply, None))
            }
            Some(live) => live.follow(model, request, plan, calls.as_mut(), &mut entry.attempt.reply).await,
            None => model.send(request).await.map(|reply| (reply, None)),
        };
        entry.stop_clock();
        // Calls that were handed out may be running. They are the turn, since asking again would repeat them.
        let outcome = match (calls.as_ref().and_then(Calls::handed_out), outcome) {
            (Some(calls), Ok((_, Some(_)))) => Ok((Reply { calls, ..Reply::default() }, None)),
            (Some(calls), Err(error)) if error.is_transient => {
                Ok((Reply { calls, receipt: *error.receipt, ..Reply::default() }, None))
            }
            (_, outcome) => outcome,
        };
        match outcome {
            Ok((reply, misfit)) => {
                ticket.replied();
                spans::record_reply(span, self.client, &reply);
                self.judge(asking, Received { reply, misfit, calls }, &mut entry.attempt).await
            }
            Err(error) => {
                entry.attempt.receive(&error.receipt);
                entry.attempt.failure = Some(Cause::Model(error.clone()));
                self.ledger.spend(error.receipt.tokens.total());
                let limit = match error.kind() {
                    AskErrorKind::RateLimit => ticket.limited(&error, self.client.settings.first_wait),
                    _ => Limit::Own,
                };
                Err(Setback::Failed(error, limit))
            }
        }
    }
}
