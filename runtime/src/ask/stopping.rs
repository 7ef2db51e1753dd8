//! When a batch asks a model no more.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;

use super::answer::Answer;
use super::call::Ask;
use super::error::AskError;
use super::failure::{AskErrorKind, Cause, ModelError};
use super::shared::Shared;
use super::waiting::lock;

/// This many calls in a row that fail alike, before any is answered, show that the fault is not in their texts.
const ALIKE: usize = 8;

/// How each model of a batch has fared.
#[derive(Default)]
pub(super) struct Watch(Mutex<Vec<(Arc<Shared>, Record)>>);

#[derive(Default)]
struct Record {
    /// What its calls get in place of a request.
    stop: Option<ModelError>,
    is_answered: bool,
    started: usize,
    /// Calls are judged in the order of their start, since a refusal comes back sooner than an answer.
    judged: usize,
    early: HashMap<usize, Option<ModelError>>,
    /// The last failure that was judged, and how many in a row were like it.
    run: Option<(ModelError, usize)>,
}

/// Whether a failure may have nothing to do with the call's own text.
fn may_be_general(error: &ModelError) -> bool {
    use AskErrorKind::{Authentication, BadRequest, Quota, RateLimit, Timeout, Transport};
    matches!(error.kind(), Authentication | BadRequest | Quota | RateLimit | Timeout | Transport)
}

/// Two refusals are alike if their words are, apart from ids and counts. A server that is down fails in many words.
fn are_alike(one: &ModelError, other: &ModelError) -> bool {
    let words = |error: &ModelError| {
        let plain = error.message.split_whitespace().filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
        (error.kind() == AskErrorKind::BadRequest).then(|| plain.collect::<String>())
    };
    words(one) == words(other)
}

impl Record {
    /// Takes the failure of the call with this number. Gives the cause once enough calls have had the same.
    fn add_unanswered(&mut self, number: usize, error: Option<&ModelError>) -> Option<ModelError> {
        self.early.insert(number, error.filter(|error| may_be_general(error)).cloned());
        while let Some(next) = self.early.remove(&self.judged) {
            self.judged += 1;
            let Some(error) = next else { continue };
            let before = self.run.take().filter(|(last, _)| are_alike(last, &error)).map_or(0, |run| run.1);
            if before + 1 == ALIKE {
                return Some(error);
            }
            self.run = Some((error, before + 1));
        }
        None
    }

    /// Notes how a call has ended. The error that stops the batch becomes a lasting one, and says why.
    fn add<T>(&mut self, number: usize, outcome: &mut Result<Answer<T>, AskError>) {
        let attempts = outcome.as_ref().map_or_else(AskError::attempts, Answer::attempts);
        self.is_answered |= attempts.iter().any(|attempt| attempt.model_error().is_none());
        if self.stop.is_some() {
            return;
        }
        let error = outcome.as_ref().err().and_then(|error| error.cause.model_error());
        let why = match error {
            Some(error) if error.is_lasting() => error.clone(),
            _ if self.is_answered => return,
            _ => {
                let Some(mut why) = self.add_unanswered(number, error) else { return };
                why.message += &format!(" ({ALIKE} calls in a row failed so, and none was answered)");
                let why = why.lasting();
                if let Err(own) = outcome
                    && own.cause.model_error().is_some_and(|own| own.kind() == why.kind())
                {
                    *own.cause = Cause::Model(why.clone());
                }
                why
            }
        };
        self.stop.insert(why).message.insert_str(0, "not sent, since the batch had stopped: ");
    }
}

impl Watch {
    fn with_record<R>(&self, model: &Arc<Shared>, work: impl FnOnce(&mut Record) -> R) -> R {
        let mut records = lock(&self.0);
        let at = records.iter().position(|(known, _)| Arc::ptr_eq(known, model)).unwrap_or_else(|| {
            // A batch may have a client for each call, and then needs only those that somebody still has.
            records.retain(|(known, _)| Arc::strong_count(known) > 1);
            records.push((model.clone(), Record::default()));
            records.len() - 1
        });
        work(&mut records[at].1)
    }

    pub async fn unless_stopped<'a, T: DeserializeOwned + 'a>(&self, call: Ask<'a, T>) -> Result<Answer<T>, AskError> {
        let model = call.job.client.shared.clone();
        let (number, stop) = self.with_record(&model, |record| {
            record.started += 1;
            (record.started - 1, record.stop.clone())
        });
        if let Some(why) = stop {
            return Err(AskError::new(Cause::Model(why), Vec::new()));
        }
        let mut outcome = call.await;
        self.with_record(&model, |record| record.add(number, &mut outcome));
        outcome
    }
}
