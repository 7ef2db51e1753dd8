//! The loop: request, read, and then take the value, ask again, step down, wait or give up.

use backon::{BackoffBuilder, ExponentialBuilder};
use tracing::{Instrument, Span};

use super::approach::{Approach, Change};
use super::attempt::{Attempt, Reason};
use super::client::Client;
use super::failure::{AskErrorKind, Cause, ModelError};
use super::history::{self, Ids};
use super::job::Job;
use super::ledger::{Entry, Ledger};
use super::live::Live;
use super::pace::{LONGEST_BACKOFF, LONGEST_WAIT, Limit, Ticket};
use super::partial::Held;
use super::plan::{Plan, Refused};
use super::reading::{self, Calls, Read};
use super::reply::Reply;
use super::request::{Request, Sampling};
use super::spans;
use super::waiting::sleep;
use crate::parser::Checked;
use crate::{Ending, Error, Message};

/// Every model takes a limit below this. A larger rest of the budget is not sent, since many would reject it.
const FEW_TOKENS: u64 = 4096;
/// For the token budget, where the provider does not count.
const BYTES_PER_TOKEN: usize = 4;
/// A request that meets a limit this often, while others get through, is itself the cause.
const MOST_SHARED_LIMITS: usize = 16;

/// Why an attempt gave nothing.
enum Setback {
    Refused(Error, Box<Mistake>),
    /// The reply was cut off at this limit, which the caller had not set.
    Cut(Error, u64),
    Failed(ModelError, Limit),
}

/// A reply that was refused.
struct Mistake {
    refused: Refused,
    held: Option<Held>,
    /// It gave only a part of the reply before it.
    is_part: bool,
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
    /// What follows the caller's messages.
    refused: Refused,
    /// The last refused reply that was whole: what it held, and how it goes back.
    whole: Option<(Held, Refused)>,
    /// That of the attempt which is under way.
    span: Span,
}

fn bad_request(message: impl std::fmt::Display) -> Cause {
    Cause::of(AskErrorKind::BadRequest, message)
}

impl<'r, 'a> Rounds<'r, 'a> {
    pub fn new(job: &'r Job<'a>, client: &'r Client, ledger: &'r Ledger, live: Option<&'r Live>) -> Rounds<'r, 'a> {
        Rounds {
            job,
            client,
            ledger,
            live,
            seed_offset: 0,
            counted: 0,
            shared_limits: 0,
            refused: Refused::default(),
            whole: None,
            span: Span::none(),
        }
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
        let mut reason = Reason::First;
        let mut marks = None;
        let mut approach = Approach::new(job, client).ok_or_else(|| {
            bad_request(format!(
                "none of the strategies {:?} can express this type; add `Text`",
                client.settings.strategies
            ))
        })?;
        loop {
            let ticket = self.ticket().await.map_err(Cause::Model)?;
            let mut request = self.request(&approach, &messages);
            let marks = marks.get_or_insert_with(|| client.shared.prefixes.marks(job, &request.messages));
            request.caching = marks.caching;
            let ids = Ids::after(&[messages.as_slice(), &self.refused.messages].concat());
            let mut entry = ledger.enter(Attempt::new(&request, reason, spans::names(client).1.map(str::to_owned)));
            let span = spans::of_attempt(client, &request, entry.number(), self.live.is_some());
            self.span = span.clone();
            let outcome =
                self.attempt(approach.plan(), request.clone(), ids, ticket, &mut entry).instrument(span.clone()).await;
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
            if !matches!(outcome, Err(Setback::Failed(..))) {
                approach.replied();
                client.shared.prefixes.replied(marks);
            }
            reason = match outcome {
                Ok((read, message)) => return Ok((read, self.for_history(message))),
                Err(Setback::Refused(error, _)) if self.is_spent() || error.is_fatal() => {
                    return Err(Cause::Reply(error));
                }
                Err(Setback::Refused(error, mistake)) => {
                    self.send_back(*mistake, &error, approach.plan())?;
                    Reason::ReAsk
                }
                Err(Setback::Cut(error, limit)) => {
                    approach.raise_limit(limit, error.clone())?;
                    if self.is_spent() {
                        return Err(Cause::Reply(error));
                    }
                    Reason::ReAsk
                }
                Err(Setback::Failed(error, _)) if error.unsupported.is_some() || error.remedy.is_some() => {
                    let requests_left = client.settings.max_requests.saturating_sub(self.counted);
                    if approach.change(&error, &request, requests_left)? == Change::Plan {
                        (self.refused, self.whole) = (Refused::default(), None);
                    }
                    if self.is_spent() {
                        return Err(Cause::Model(error));
                    }
                    Reason::Fallback
                }
                Err(Setback::Failed(error, limit)) => {
                    self.wait_out(error, limit, waits.next()).await.map_err(Cause::Model)?;
                    Reason::Retry
                }
            };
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

    fn request(&self, approach: &Approach<'_, '_>, messages: &[Message]) -> Request {
        let mut request = approach.plan().request(self.job, messages, &self.refused);
        request.sampling = self.sampling();
        approach.adjust(&mut request);
        request.default_limit = request.default_limit.min(self.ledger.tokens_left().unwrap_or(u64::MAX));
        request
    }

    /// The turn that ends the call, as a later request can send it.
    fn for_history(self, mut message: Message) -> Message {
        if self.job.tools.is_some() {
            message.refused = self.refused.messages;
        } else if !self.refused.messages.is_empty() {
            // Its thinking is bound to the refused turn, which no history keeps.
            message.native = None;
        }
        message
    }

    /// Sets what the next request says of a mistake.
    ///
    /// An agent's requests only grow. For one value, only the last mistake is kept, to spare the context.
    fn send_back(&mut self, mistake: Mistake, error: &Error, plan: &Plan) -> Result<(), Cause> {
        let Mistake { mut refused, held, is_part } = mistake;
        refused.lacks_earlier_turns = !self.refused.messages.is_empty();
        let replaces_whole = |held: &Held| self.whole.as_ref().is_none_or(|(whole, _)| held.replaces(whole));
        // With no feedback the model does not see its mistake, and answers afresh.
        if let Some(held) = held.filter(|held| !refused.messages.is_empty() && replaces_whole(held)) {
            self.whole = Some((held, refused.clone()));
        }
        match &self.whole {
            _ if plan.offer.is_some() => {
                self.refused.messages.extend(history::expanded(&refused.messages).map_err(bad_request)?)
            }
            // The model cannot write the rest again from a part.
            Some((_, whole)) if is_part => {
                self.refused = whole.clone();
                if let Some(feedback) = self.refused.messages.last_mut() {
                    *feedback =
                        feedback.saying(format!("{}\n\n{}", feedback.text(), plan.wording.feedback(error, None)));
                }
            }
            _ => self.refused = refused,
        }
        Ok(())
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

        // What a validator refuses has fitted the type.
        let mut fitted = None;
        let mut is_part = false;
        let verdict = match read {
            Ok(Read::Value(checked)) => {
                attempt.repairs = checked.repairs();
                let lack = self.whole.as_ref().and_then(|(held, _)| held.check(&self.job.schema, &checked).err());
                is_part = lack.is_some();
                let objection = match lack {
                    Some(error) => Some(Cause::Reply(error)),
                    None => self.job.validate(&checked).await.err(),
                };
                match objection {
                    Some(cause) => {
                        fitted = Some(checked);
                        Err(cause)
                    }
                    None => Ok(Read::Value(checked)),
                }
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
                if let (Ending::Cut, Some(limit), false) = (reply.ending, reply.receipt.default_limit, error.is_fatal())
                {
                    return Err(Setback::Cut(error, limit));
                }
                let is_of_answer = calls.as_ref().is_none_or(|calls| calls.first_error().is_none());
                let is_whole = is_of_answer && !is_part;
                let held = is_whole.then(|| Held::new(&plan.parser, &text, fitted.as_ref(), &error)).flatten();
                let of_calls = calls.and_then(|calls| calls.message(&reply, Some(Err(&error))));
                let messages =
                    of_calls.map_or_else(|| plan.objection(self.job, &reply, &text, &error), |turn| vec![turn]);
                let reply = Some(reply).filter(|_| !messages.is_empty());
                let refused = Refused { messages, reply, lacks_earlier_turns: false };
                Err(Setback::Refused(error, Box::new(Mistake { refused, held, is_part })))
            }
        }
    }
}
