//! A value with the account of how it was obtained.

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::attempt::Attempt;
use super::reply::Tokens;
use super::truth::decide::Tally;
use crate::experience::StoreError;
use crate::{Message, Quote, Schema};

/// What a call did besides finding its value.
#[derive(Clone, Debug, Default)]
pub(super) struct Account {
    pub attempts: Vec<Attempt>,
    pub history: Vec<Message>,
    pub quotes: Vec<Quote>,
    pub tally: Box<Tally>,
    pub shown: usize,
    pub recorded: Option<u64>,
    pub store_error: Option<StoreError>,
}

/// A checked value and its attempts. It dereferences to the value.
#[derive(Clone, Debug)]
pub struct Answer<T> {
    pub(super) value: T,
    pub(super) json: String,
    /// That of the value. A turn of calls has none.
    pub(super) schema: Option<Schema>,
    pub(super) message: Message,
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

    /// The value as clean JSON. For a turn of calls, that is a list of their names and arguments.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// The model's turn as it wrote it, with ids and signatures. Add it to a history to go on.
    pub fn message(&self) -> &Message {
        &self.message
    }

    /// For an [`Agent`](super::Agent): the whole conversation, from the caller's messages to the final answer.
    pub fn history(&self) -> &[Message] {
        &self.account.history
    }

    /// Every request that was made, in order. There is none for an answer from the cache.
    pub fn attempts(&self) -> &[Attempt] {
        &self.account.attempts
    }

    /// The tokens of all attempts.
    pub fn tokens(&self) -> Tokens {
        Attempt::sum(&self.account.attempts)
    }

    /// How many experiences and examples the prompt held.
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

impl<T: Serialize> Serialize for Answer<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("Answer", 12)?;
        out.serialize_field("value", &self.value)?;
        out.serialize_field("quotes", &self.account.quotes)?;
        let agreement = self.account.tally.agreement.iter().map(|(path, share)| (path, share));
        out.serialize_field("agreement", &std::collections::BTreeMap::from_iter(agreement))?;
        out.serialize_field("confidence", &std::collections::BTreeMap::from_iter(self.confidences()))?;
        out.serialize_field("dropped", self.dropped())?;
        out.serialize_field("message", &self.message)?;
        out.serialize_field("tokens", &self.tokens())?;
        out.serialize_field("attempts", self.attempts())?;
        out.serialize_field("history", self.history())?;
        out.serialize_field("experiences_shown", &self.experiences_shown())?;
        out.serialize_field("experience_id", &self.experience_id())?;
        out.serialize_field("store_error", &self.store_error().map(StoreError::to_string))?;
        out.end()
    }
}
