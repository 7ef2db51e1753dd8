//! The loop: request, read, and then take the value, ask again, step down, wait or give up.

use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use tracing::Instrument;

use super::call::Call;
use super::error::Cause;
use super::live::Live;
use super::plan::{Plan, Refused};
use super::request::Sampling;
use super::{AskErrorKind, Attempt, ModelError, Request};
use crate::Message;
use crate::parser::Checked;

/// With no deadline, a provider that asks for a longer wait than this ends the call.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// Every model takes a limit below this. A larger rest of the budget is not sent, since many would reject it.
const FEW_TOKENS: u64 = 4096;
/// For the token budget, where the provider does not count.
const BYTES_PER_TOKEN: usize = 4;

pub(super) async fn sleep(time: Duration) {
    // The timer cannot add an arbitrarily long time to the present.
    futures_timer::Delay::new(time.min(Duration::from_secs(1 << 30))).await;
}

/// Why an attempt gave no value.
enum Setback {
    Refused(Box<Refused>),
    Failed(ModelError),
}

pub(super) struct Rounds<'c, 'a> {
    call: &'c Call<'a>,
    live: Option<&'c Live>,
    attempts: Vec<Attempt>,
    started: Instant,
    /// When the request that is under way was sent.
    sent: Option<Instant>,
    tokens_spent: u64,
}

impl<'c, 'a> Rounds<'c, 'a> {
    pub fn new(call: &'c Call<'a>, live: Option<&'c Live>) -> Rounds<'c, 'a> {
        Rounds { call, live, attempts: Vec::new(), started: Instant::now(), sent: None, tokens_spent: 0 }
    }

    /// `stop` is what ended the call, perhaps in the middle of an attempt.
    pub fn into_attempts(mut self, stop: Option<&Cause>) -> Vec<Attempt> {
        if let Some(last) = self.attempts.last_mut().filter(|last| last.failure.is_none()) {
            last.failure = stop.cloned();
            last.duration = self.sent.map_or(last.duration, |sent| sent.elapsed());
        }
        self.attempts
    }

    fn sampling(&self) -> Sampling {
        let settings = &self.call.client.settings;
        let left = settings.token_budget.map(|budget| budget.saturating_sub(self.tokens_spent).max(1));
        Sampling {
            seed: settings.sampling.seed.map(|seed| seed.wrapping_add(self.attempts.len() as u32)),
            max_output_tokens: settings
                .sampling
                .max_output_tokens
                .map_or(left.filter(|left| *left < FEW_TOKENS), |most| Some(left.map_or(most, |left| left.min(most)))),
            ..settings.sampling
        }
    }

    fn is_spent(&self) -> bool {
        let settings = &self.call.client.settings;
        self.attempts.len() >= settings.max_requests
            || settings.token_budget.is_some_and(|budget| self.tokens_spent >= budget)
    }

    pub async fn run(&mut self, messages: Vec<Message>) -> Result<Checked, Cause> {
        let (call, settings) = (self.call, &self.call.client.settings);
        let mut waits = ExponentialBuilder::new()
            .with_min_delay(settings.first_wait.min(LONGEST_BACKOFF))
            .with_max_delay(LONGEST_BACKOFF)
            .without_max_times()
            .with_jitter()
            .build();
        let (mut turned_down, mut refused) = (Vec::new(), None);
        let mut plan = Plan::first(call, &turned_down).ok_or_else(|| {
            let message = format!("none of the strategies {:?} can express this type; add `Text`", settings.strategies);
            Cause::of(AskErrorKind::BadRequest, message)
        })?;
        loop {
            let request = plan.request(&messages, refused.as_deref(), self.sampling());
            let span =
                tracing::info_span!("attempt", number = self.attempts.len() + 1, strategy = plan.strategy.name());
            let error = match self.attempt(&plan, request).instrument(span).await {
                Ok(checked) => return Ok(checked),
                Err(Setback::Refused(last)) if self.is_spent() => return Err(Cause::Reply(last.error)),
                Err(Setback::Refused(last)) => {
                    refused = Some(last);
                    continue;
                }
                Err(Setback::Failed(error)) => error,
            };
            if let Some(what) = error.unsupported {
                plan.remember(call, what);
                turned_down.push(plan.strategy);
                plan = Plan::first(call, &turned_down).filter(|_| !self.is_spent()).ok_or(Cause::Model(error))?;
                // The turn may hold a call of a tool that the next request lacks.
                refused = None;
                continue;
            }
            let wait = waits.next().max(error.retry_after()).unwrap_or(LONGEST_BACKOFF);
            let time_left = settings.deadline.map_or(LONGEST_WAIT, |time| time.saturating_sub(self.started.elapsed()));
            if !error.is_transient || self.is_spent() || wait > time_left {
                return Err(Cause::Model(error));
            }
            sleep(wait).await;
        }
    }

    async fn attempt(&mut self, plan: &Plan, request: Request) -> Result<Checked, Setback> {
        let prompt_length: usize = request.messages.iter().map(|message| message.text().len()).sum();
        let (call, model, sent) = (self.call, &*self.call.client.shared.model, Instant::now());
        self.sent = Some(sent);
        let attempt = self.attempts.push_mut(Attempt::new(plan.strategy));
        let outcome = match self.live {
            Some(live) => live.follow(model, request, plan, &mut attempt.reply).await,
            None => model.send(request).await.map(|reply| (reply, None)),
        };
        (attempt.duration, self.sent) = (sent.elapsed(), None);
        let (reply, misfit) = match outcome {
            Ok(outcome) => outcome,
            Err(error) => {
                tracing::warn!(kind = error.kind().name(), "the request failed");
                (attempt.failure, attempt.tokens) = (Some(Cause::Model(error.clone())), error.tokens);
                self.tokens_spent = self.tokens_spent.saturating_add(error.tokens.total());
                return Err(Setback::Failed(error));
            }
        };
        let (text, checked) = misfit.map_or_else(|| plan.read(call, &reply), |error| (reply.text.clone(), Err(error)));
        (attempt.reply, attempt.tokens) = (text.clone(), reply.tokens);
        let estimate = ((prompt_length + text.len()) / BYTES_PER_TOKEN) as u64;
        let tokens = if reply.tokens.total() == 0 { estimate } else { reply.tokens.total() };
        self.tokens_spent = self.tokens_spent.saturating_add(tokens);
        let error = match checked {
            Ok(checked) => {
                attempt.repairs = checked.repairs();
                let Err(error) = call.validate(&checked).await else {
                    tracing::debug!(repairs = attempt.repairs.len(), tokens, "the reply fits");
                    return Ok(checked);
                };
                error
            }
            Err(error) => error,
        };
        tracing::info!(kind = error.kind().name(), tokens, "the reply was refused");
        attempt.failure = Some(Cause::Reply(error.clone()));
        Err(Setback::Refused(Box::new(Refused { reply, text, error })))
    }
}
