//! Experience in the loop: looking up before a call, and recording after it. Neither counts toward its deadline.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::{Either, select};

use super::answer::Account;
use super::failure::{AskErrorKind, Cause};
use super::job::Job;
use super::waiting::sleep;
use crate::experience::{ContextBuilder, Experience, StoreError};
use crate::parser::Checked;
use crate::{Message, Role};

/// The longest that a store may hold a call up, before it and after it.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// A caller who set up no experience has put no mask in a user's message.
pub(super) fn context(job: &Job<'_>) -> ContextBuilder {
    let usual = || ContextBuilder::new().only_system(job.client.store.is_none());
    job.client.settings.context.clone().unwrap_or_else(usual)
}

/// What the call is about. A message with an image has none, since its text alone does not explain the answer.
fn request(job: &Job<'_>) -> Option<String> {
    let last = || {
        let last = job.messages.iter().rfind(|message| message.role() == Role::User);
        let text = context(job).unmasked(last.filter(|last| last.attachments().is_empty())?);
        Some(text.replace(job.schema.prompt(), "").trim().to_owned())
    };
    job.about.clone().or_else(last).filter(|request| !request.is_empty())
}

/// What the store gives, unless it fails, is slow, or `cancel` comes first.
async fn consult<T>(
    work: impl Future<Output = Result<T, StoreError>> + Unpin,
    cancel: impl Future + Unpin,
    account: &mut Account,
) -> Option<T> {
    let error = match select(work, select(cancel, pin!(sleep(LONGEST_WAIT)))).await {
        Either::Left((Ok(done), _)) => return Some(done),
        Either::Left((Err(error), _)) => error,
        Either::Right((Either::Left(_), _)) => StoreError::new("the call ended before the store had answered"),
        Either::Right((Either::Right(_), _)) => StoreError::new(format!("the store took more than {LONGEST_WAIT:?}")),
    };
    tracing::warn!(%error, "the experience store failed");
    account.store_error.get_or_insert(error);
    None
}

pub(super) async fn look_up(job: &Job<'_>, cancel: impl Future + Unpin, account: &mut Account) -> Vec<Experience> {
    let most = job.client.settings.max_experiences;
    let Some((store, request)) =
        job.client.store.as_ref().filter(|_| most > 0).and_then(|store| Some((store, request(job)?)))
    else {
        return Vec::new();
    };
    let found = consult(store.find(&job.schema, &request, most), cancel, account).await.unwrap_or_default();
    found.into_iter().filter(|one| one.fits(&job.schema)).take(most).collect()
}

/// `messages` with no mask, and with as many experiences as it also gives.
pub(super) fn prepare(
    job: &Job<'_>,
    messages: &[Message],
    found: &[Experience],
) -> Result<(Vec<Message>, usize), Cause> {
    context(job).prepare(messages, found).map_err(|error| Cause::of(AskErrorKind::BadRequest, error))
}

pub(super) async fn record(job: &Job<'_>, checked: &Checked, cancel: impl Future + Unpin, account: &mut Account) {
    let store = job.client.store.as_ref().filter(|_| job.client.settings.records);
    let Some((store, request)) = store.and_then(|store| Some((store, request(job)?))) else { return };
    let experience = Experience::new(request, checked.view().json(0));
    account.recorded = consult(store.keep(&job.schema, experience), cancel, account).await;
}
