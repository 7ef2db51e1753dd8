//! Experience in the loop: looking up before a call, and recording after it. Neither counts toward its deadline.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::{BoxFuture, Either, select};

use super::answer::Account;
use super::failure::{AskErrorKind, Cause, ModelError};
use super::job::Job;
use super::waiting::sleep;
use crate::experience::{ContextBuilder, Experience, Store, StoreError};
use crate::parser::Checked;
use crate::{Message, Role, Schema};

/// The longest that a store may hold a call up, before it and after it.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const USUAL_EXPERIENCES: usize = 3;
const USUAL_EXAMPLES: usize = 10;

type Pending<'s, T> = BoxFuture<'s, Result<T, StoreError>>;

/// [`Store`] as a trait object.
pub(super) trait AnyStore: Send + Sync {
    fn search<'s>(
        &'s self,
        scope: Option<&'s str>,
        schema: &'s Schema,
        request: &'s str,
        limit: usize,
    ) -> Pending<'s, Vec<Experience>>;
    fn keep<'s>(&'s self, schema: &'s Schema, experience: Experience) -> Pending<'s, u64>;
    fn fetch<'s>(&'s self, schema: &'s Schema, wanted: &'s Experience) -> Pending<'s, Option<Experience>>;
}

impl<S: Store> AnyStore for S {
    fn search<'s>(
        &'s self,
        scope: Option<&'s str>,
        schema: &'s Schema,
        request: &'s str,
        limit: usize,
    ) -> Pending<'s, Vec<Experience>> {
        Box::pin(self.similar_in_scope(scope, schema, request, limit))
    }

    fn keep<'s>(&'s self, schema: &'s Schema, experience: Experience) -> Pending<'s, u64> {
        Box::pin(self.record_in_scope(schema, experience))
    }

    fn fetch<'s>(&'s self, schema: &'s Schema, wanted: &'s Experience) -> Pending<'s, Option<Experience>> {
        Box::pin(self.find(schema, wanted))
    }
}

pub(super) fn context(job: &Job<'_>) -> ContextBuilder {
    let usual = || job.client.examples.iter().fold(ContextBuilder::new(), |usual, all| usual.budget(all.budget));
    job.client.settings.context.clone().unwrap_or_else(usual).for_loop()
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
    let most = job.client.settings.max_experiences.unwrap_or(USUAL_EXPERIENCES);
    let Some((store, request)) =
        job.client.store.as_ref().filter(|_| most > 0).and_then(|store| Some((store, request(job)?)))
    else {
        return Vec::new();
    };
    let scope = job.client.settings.scope.as_deref();
    let found = consult(store.search(scope, &job.schema, &request, most), cancel, account).await.unwrap_or_default();
    let may_be_shown = |one: &Experience| one.is_approved() && one.scope() == scope && one.fits(&job.schema);
    found.into_iter().filter(may_be_shown).filter(|one| !job.holds_out(one.request())).take(most).collect()
}

/// The client's examples that this call is shown.
pub(super) fn examples(job: &Job<'_>) -> Result<Vec<Experience>, Cause> {
    let Some(examples) = &job.client.examples else { return Ok(Vec::new()) };
    let unfit = |error| ModelError::new(AskErrorKind::BadRequest, format!("in the examples, {error}")).lasting();
    examples.check(job).map_err(unfit).map_err(Cause::Model)?;
    let most = job.client.settings.max_experiences.unwrap_or(USUAL_EXAMPLES);
    Ok(examples.nearest(job, &request(job).unwrap_or_default(), most))
}

/// `messages` with no mask, and with as many experiences as it also gives.
pub(super) fn prepare(
    job: &Job<'_>,
    messages: &[Message],
    found: &[Experience],
) -> Result<(Vec<Message>, usize), Cause> {
    context(job).prepare(messages, found).map_err(|error| Cause::of(AskErrorKind::BadRequest, error))
}

/// The call with its answer, as a store keeps it.
fn experience(job: &Job<'_>, checked: &Checked) -> Option<Experience> {
    let experience = Experience::new(request(job)?, checked.view().json(0));
    Some(job.client.settings.scope.iter().fold(experience, Experience::with_scope))
}

pub(super) async fn record(job: &Job<'_>, checked: &Checked, cancel: impl Future + Unpin, account: &mut Account) {
    let Some(store) = job.client.store.as_ref().filter(|_| job.client.settings.records) else { return };
    let Some(experience) = experience(job, checked) else { return };
    account.recorded = consult(store.keep(&job.schema, experience), cancel, account).await;
}

/// Whether a cached answer may be served again: the program has neither scored it 0 nor deleted it since.
pub(super) async fn still_stands(
    job: &Job<'_>,
    checked: &Checked,
    cancel: impl Future + Unpin,
    account: &mut Account,
) -> bool {
    let Some(store) = &job.client.store else { return true };
    let Some(experience) = experience(job, checked) else { return true };
    match consult(store.fetch(&job.schema, &experience), cancel, account).await {
        None => false,
        Some(None) => !job.client.settings.records,
        Some(Some(kept)) => kept.is_approved() || kept.score().is_none(),
    }
}
