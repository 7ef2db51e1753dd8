//! The loop: request, read, and then take the value, ask again, step down, wait or give up.

use backon::{BackoffBuilder, ExponentialBuilder};
use tracing::{Instrument, Span};

use super::attempt::{Attempt, Reason};
use super::client::Client;
use super::failure::{AskErrorKind, Cause, ModelError};
use super::history::{self, Ids};
use super::job::Job;
use super::ledger::{Entry, Ledger};
use super::live::Live;
use super::pace::{LONGEST_BACKOFF, LONGEST_WAIT, Limit, Ticket};
use super::plan::{Plan, Refused};
use super::reading::{self, Calls, Read};
use super::reply::Reply;
use super::request::{Request, Sampling};
use super::spans;
use super::waiting::sleep;
use crate::parser::Checked;
use crate::{Error, Message};

/// Every model takes a limit below this. A larger rest of the budget is not sent, since many would reject it.
const FEW_TOKENS: u64 = 4096;
/// For the token budget, where the provider does not count.
const BYTES_PER_TOKEN: usize = 4;
/// A request that meets a limit this often, while others get through, is itself the cause.
const MOST_SHARED_LIMITS: usize = 16;

/// Why an attempt gave nothing.
enum Setback {
    Refused(Error, Box<Refused>),
    Failed(ModelError, Limit),
}

/// The requests for one value, or for one turn of an agent. Any number can share a ledger.
pub(super) struct Rounds<'r, 'a> {
    job: &'r Job<'a>,
    client: &'r Client,
    ledger: &'r Ledger,
    live: Option<&'r Live>,
    seed_offset: u32,
    /// The requests that count toward the client's `max_requests`.
    counted: usize,
    shared_limits: usize,
    /// That of the attempt which is under way.
    span: Span,
}

fn bad_request(message: impl std::fmt::Display) -> Cause {
    Cause::of(AskErrorKind::BadRequest, message)
}

impl<'r, 'a> Rounds<'r, 'a> {
    pub fn new(job: &'r Job<'a>, client: &'r Client, ledger: &'r Ledger, live: Option<&'r Live>) -> Rounds<'r, 'a> {
        Rounds { job, client, ledger, live, seed_offset: 0, counted: 0, shared_limits: 0, span: Span::none() }
    }

    /// Adds to the client's seed, so that another run gets another sample.
    pub fn seeded(self, seed_offset: u32) -> Rounds<'r, 'a> {
        Rounds { seed_offset, ..self }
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

    fn is_spent(&self) -> bool {
        self.counted >= self.client.settings.max_requests || self.ledger.tokens_left() == Some(0)
    }

    /// The value of a job that has no tools, and the turn that gave it.
    pub async fn value(self, messages: &[Message]) -> Result<(Checked, Message), Cause> {
        match self.run(messages).await? {
            (Read::Value(checked), message) => Ok((checked, message)),
            (Read::Calls(_), _) => Err(bad_request("a call with tools gives a turn, not a value")),
        }
    }

    pub async fn run(mut self, messages: &[Message]) -> Result<(Read, Message), Cause> {
        let (job, client, ledger) = (self.job, self.client, self.ledger);
        let messages = history::expanded(messages).map_err(bad_request)?;
        let mut waits = ExponentialBuilder::new()
            .with_min_delay(client.settings.first_wait.min(LONGEST_BACKOFF))
            .with_max_delay(LONGEST_BACKOFF)
            .without_max_times()
            .with_jitter()
            .build();
        let (mut turned_down, mut refused, mut reason) = (Vec::new(), Refused::default(), Reason::First);
        let mut plan = Plan::first(job, client, &turned_down).ok_or_else(|| {
            bad_request(format!(
                "none of the strategies {:?} can express this type; add `Text`",
                client.settings.strategies
            ))
        })?;
        loop {
            let ticket = client.shared.pace.ticket(|| ledger.time_left()).await.map_err(Cause::Model)?;
            let request = Request { sampling: self.sampling(), ..plan.request(job, &messages, &refused) };
            let ids = Ids::after(&[messages.as_slice(), &refused.messages].concat());
            let mut entry = ledger.enter(Attempt::new(&request, reason, spans::names(client).1.map(str::to_owned)));
            let span = spans::of_attempt(client, &request, entry.number());
            self.span = span.clone();
            let outcome = self.attempt(&plan, request, ids, ticket, &mut entry).instrument(span.clone()).await;
            entry.is_finished = true;
            span.in_scope(|| spans::record_attempt(&span, &entry.attempt));
            drop((entry, span));
            self.span = Span::none();
            match &outcome {
                Err(Setback::Failed(_, Limit::Shared)) if self.shared_limits < MOST_SHARED_LIMITS => {
                    self.shared_limits += 1
                }
                _ => self.counted += 1,
            }
            let was_limited =
                matches!(&outcome, Err(Setback::Failed(error, _)) if error.kind() == AskErrorKind::RateLimit);
            self.seed_offset = self.seed_offset.wrapping_add(u32::from(!was_limited));
            reason = match outcome {
                Ok((read, mut message)) => {
                    message.refused = if plan.offer.is_some() { refused.messages } else { Vec::new() };
                    return Ok((read, message));
                }
                Err(Setback::Refused(error, _)) if self.is_spent() || error.is_fatal() => {
                    return Err(Cause::Reply(error));
                }
                // An agent's requests only grow. For one value, only the last mistake is kept, to spare the context.
                Err(Setback::Refused(_, last)) => {
                    match plan.offer {
                        Some(_) => refused.messages.extend(history::expanded(&last.messages).map_err(bad_request)?),
                        None => refused = *last,
                    }
                    Reason::ReAsk
                }
                Err(Setback::Failed(error, _)) if error.unsupported.is_some() => {
                    plan.remember(job, client, error.unsupported.unwrap_or_default());
                    turned_down.push(plan.strategy);
                    plan = Plan::first(job, client, &turned_down)
                        .filter(|_| !self.is_spent())
                        .ok_or(Cause::Model(error))?;
                    refused = Refused::default();
                    Reason::Fallback
                }
                Err(Setback::Failed(error, limit)) => {
                    self.wait_out(error, limit, waits.next()).await.map_err(Cause::Model)?;
                    Reason::Retry
                }
            };
        }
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

    async fn attempt(
        &self,
        plan: &Plan,
        request: Request,
        ids: Ids,
        ticket: Ticket<'_>,
        entry: &mut Entry<'_>,
    ) -> Result<(Read, Message), Setback> {
        let model = &*self.client.shared.model;
        let mut calls = plan.offer.as_ref().map(|offer| Calls::new(plan, offer, ids));
        let outcome = match self.live {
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
                self.judge(plan, reply, misfit, calls, &mut entry.attempt).await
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

    fn read(&self, plan: &Plan, reply: &Reply, calls: Option<&mut Calls<'_>>) -> (String, Result<Read, Error>) {
        let Some(calls) = calls else {
            let (text, checked) = reading::value(plan, self.job, reply);
            return (text, checked.map(Read::Value));
        };
        let unstreamed = calls.finish(self.job, reply);
        self.live.into_iter().for_each(|live| live.hand_out(unstreamed.clone()));
        calls.read(self.job, reply)
    }

    /// `misfit` is why a stream was given up, if it was.
    async fn judge(
        &self,
        plan: &Plan,
        reply: Reply,
        misfit: Option<Error>,
        mut calls: Option<Calls<'_>>,
        attempt: &mut Attempt,
    ) -> Result<(Read, Message), Setback> {
        calls.take_if(|_| misfit.is_some());
        let (text, read) = match misfit {
            Some(error) => (reply.text.clone(), Err(error)),
            None => self.read(plan, &reply, calls.as_mut()),
        };
        spans::record_reply(&self.span, self.client, &reply);
        attempt.receive(&reply.receipt);
        (attempt.reply, attempt.calls) = (text.clone(), reply.calls.clone());
        let length = attempt.messages.iter().map(|message| message.text().len()).sum::<usize>() + text.len();
        self.ledger.spend(
            Some(reply.tokens().total()).filter(|total| *total > 0).unwrap_or((length / BYTES_PER_TOKEN) as u64),
        );

        let verdict = match read {
            Ok(Read::Value(checked)) => {
                attempt.repairs = checked.repairs();
                self.job.validate(&checked).await.map(|()| Read::Value(checked))
            }
            Ok(Read::Calls(good)) => {
                attempt.repairs = good.iter().flat_map(|call| call.arguments.repairs()).collect();
                attempt.failure = calls.as_ref().and_then(Calls::first_error).map(Cause::Reply);
                Ok(Read::Calls(good))
            }
            Err(error) => Err(Cause::Reply(error)),
        };
        match verdict.inspect_err(|cause| attempt.failure = Some(cause.clone())) {
            Ok(read) => {
                let answer = if let Read::Value(checked) = &read { Some(Ok(checked)) } else { None };
                let of_calls = calls.and_then(|calls| calls.message(&reply, answer));
                // The tool that takes a lone value is not offered again, so its call is kept as text.
                let plain = || if reply.calls.is_empty() { reply.message() } else { Message::assistant(text) };
                Ok((read, of_calls.unwrap_or_else(plain)))
            }
            Err(Cause::Model(error)) => Err(Setback::Failed(error, Limit::Own)),
            Err(Cause::Reply(error)) => {
                let of_calls = calls.and_then(|calls| calls.message(&reply, Some(Err(&error))));
                let messages =
                    of_calls.map_or_else(|| plan.objection(self.job, &reply, &text, &error), |turn| vec![turn]);
                let reply = Some(reply).filter(|_| !messages.is_empty());
                Err(Setback::Refused(error, Box::new(Refused { messages, reply })))
            }
        }
    }
}
