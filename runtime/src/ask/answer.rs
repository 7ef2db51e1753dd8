//! A value with the account of how it was obtained.

use std::time::Duration;

use super::error::Cause;
use super::{ModelError, Strategy, Tokens};
use crate::experience::StoreError;
use crate::{Error, Repair};

/// One request and what came of it.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub(super) strategy: Strategy,
    pub(super) reply: String,
    pub(super) repairs: Vec<Repair>,
    pub(super) failure: Option<Cause>,
    pub(super) tokens: Tokens,
    pub(super) duration: Duration,
}

impl Attempt {
    pub(super) fn new(strategy: Strategy) -> Attempt {
        let (tokens, duration) = Default::default();
        Attempt { strategy, reply: String::new(), repairs: Vec::new(), failure: None, tokens, duration }
    }

    pub(super) fn sum(attempts: &[Attempt]) -> Tokens {
        attempts.iter().fold(Tokens::default(), |sum, attempt| sum.plus(attempt.tokens))
    }

    /// How the answer was asked for.
    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    /// The text or the tool arguments that were read, which the spans of repairs and problems point into.
    pub fn reply(&self) -> &str {
        &self.reply
    }

    /// The repairs that the reply needed.
    pub fn repairs(&self) -> &[Repair] {
        &self.repairs
    }

    /// Why the parser or a validator refused the reply.
    pub fn reply_error(&self) -> Option<&Error> {
        if let Some(Cause::Reply(error)) = &self.failure { Some(error) } else { None }
    }

    /// Why the request failed.
    pub fn model_error(&self) -> Option<&ModelError> {
        if let Some(Cause::Model(error)) = &self.failure { Some(error) } else { None }
    }

    /// What it cost. Zero where the provider did not say, as for a stream that was stopped early.
    pub fn tokens(&self) -> Tokens {
        self.tokens
    }

    /// How long the request took.
    pub fn duration(&self) -> Duration {
        self.duration
    }
}

/// What a call did besides finding its value.
#[derive(Clone, Debug, Default)]
pub(super) struct Account {
    pub attempts: Vec<Attempt>,
    pub shown: usize,
    pub recorded: Option<u64>,
    pub store_error: Option<StoreError>,
}

/// A checked value and its attempts. It dereferences to the value.
#[derive(Clone, Debug)]
pub struct Answer<T> {
    pub(super) value: T,
    pub(super) json: String,
    pub(super) account: Account,
}

impl<T> Answer<T> {
    /// The value.
    pub fn value(&self) -> &T {
        &self.value
    }

    /// The value, without the account.
    pub fn into_value(self) -> T {
        self.value
    }

    /// The value as clean JSON, as an agent would put it in its history.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// Every request that was made, in order. There is none for an answer from the cache.
    pub fn attempts(&self) -> &[Attempt] {
        &self.account.attempts
    }

    /// The tokens of all attempts.
    pub fn tokens(&self) -> Tokens {
        Attempt::sum(&self.account.attempts)
    }

    /// How many experiences the prompt held.
    pub fn experiences_shown(&self) -> usize {
        self.account.shown
    }

    /// The id under which the store recorded this answer, to score it later.
    pub fn experience_id(&self) -> Option<u64> {
        self.account.recorded
    }

    /// How the store failed, if it did. That never fails the answer.
    pub fn store_error(&self) -> Option<&StoreError> {
        self.account.store_error.as_ref()
    }
}

impl<T> std::ops::Deref for Answer<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}
