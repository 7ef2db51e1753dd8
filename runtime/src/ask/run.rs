//! A whole call for one value: the cache, the store, and the loop within its bounds.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use tracing::Instrument;

use super::answer::{Account, Answer};
use super::cache::Key;
use super::error::AskError;
use super::failure::Cause;
use super::job::Job;
use super::ledger::Ledger;
use super::live::Live;
use super::origins::Accepted;
use super::truth::decide::decide;
use super::{recall, spans};
use crate::parser::Checked;
use crate::{Message, Schema};

/// An answer before its type is known.
pub(super) struct Found {
    pub checked: Arc<Checked>,
    pub schema: Schema,
    pub message: Message,
    pub account: Account,
}

impl Found {
    pub fn typed<T: DeserializeOwned>(self) -> Result<Answer<T>, AskError> {
        let Found { checked, schema, message, mut account } = self;
        account.quotes = checked.view().quotes();
        match checked.value() {
            Ok(value) => Ok(Answer { value, json: checked.view().json(0), schema: Some(schema), message, account }),
            Err(error) => Err(AskError::new(Cause::Reply(error), account.attempts)),
        }
    }
}

pub(super) fn start<'a>(
    job: Job<'a>,
    cancel: BoxFuture<'a, ()>,
    live: Option<Live>,
) -> BoxFuture<'a, Result<Found, AskError>> {
    let span = spans::of_call(&job);
    run(job, cancel, live).instrument(span).boxed()
}

async fn run(job: Job<'_>, cancel: BoxFuture<'_, ()>, live: Option<Live>) -> Result<Found, AskError> {
    let (job, cancel, mut account) = (&job, cancel.shared(), Account::default());
    let cache = job.client.cache.as_ref().filter(|_| job.truth.is_plain()).map(|cache| (cache, Key::of(job)));
    let mut cached = cache
        .as_ref()
        .and_then(|(cache, key)| cache.get(key))
        .filter(|(checked, ..)| (job.verify)(checked.view()).is_ok());
    if let Some((checked, ..)) = &cached
        && !recall::still_stands(job, checked, cancel.clone(), &mut account).await
    {
        cached = None;
    }
    let early = match cached {
        Some(_) => None,
        None => Some(recall::look_up(job, cancel.clone(), &mut account).await),
    };

    let ledger = Ledger::open(&job.client, &job.away);
    let work = async {
        job.check_setup()?;
        if let Some((checked, message, sureness)) = cached {
            match job.validate(&checked).await {
                Ok(()) => {
                    account.tally.sureness = sureness;
                    return Ok((checked, message));
                }
                Err(Cause::Reply(error)) if !error.is_fatal() => {}
                Err(cause) => return Err(cause),
            }
        }
        let mut found = match early {
            Some(found) => found,
            None => recall::look_up(job, cancel.clone(), &mut account).await,
        };
        found.extend(recall::examples(job)?);
        let (messages, shown) = recall::prepare(job, &job.messages, &found)?;
        account.shown = shown;
        let Accepted { checked, message, .. } =
            decide(job, &messages, &ledger, live.as_ref(), &mut account.tally).await?;
        let checked = Arc::new(checked);
        if let Some((cache, key)) = cache {
            cache.put(key, (checked.clone(), message.clone(), account.tally.sureness.clone()), job);
        }
        Ok((checked, message))
    };
    let outcome = ledger.bounded(cancel.clone(), work).await;
    account.attempts = ledger.close(&job.client, outcome.as_ref().err());

    let (checked, message) = match outcome {
        Ok(found) => found,
        Err(cause) => {
            let mut error = AskError::new(cause, account.attempts);
            error.candidates = account.tally.candidates;
            return Err(error);
        }
    };
    live.iter().for_each(|live| live.conclude(checked.clone()));
    if !account.attempts.is_empty() {
        recall::record(job, &checked, cancel, &mut account).await;
    }
    Ok(Found { checked, schema: job.schema.clone(), message, account })
}
