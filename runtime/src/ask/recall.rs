//! Experience in the loop: looking up before a call, and recording after it.

use futures_util::future::{BoxFuture, Either, select};

use super::AskErrorKind;
use super::answer::Account;
use super::call::Call;
use super::error::Cause;
use crate::experience::{Experience, Store, StoreError};
use crate::parser::Checked;
use crate::{Message, Role, Schema};

/// [`Store`] as a trait object.
pub(super) trait AnyStore: Send + Sync {
    fn find<'s>(&'s self, schema: &'s Schema, request: &'s str, limit: usize) -> Pending<'s, Vec<Experience>>;
    fn keep<'s>(&'s self, schema: &'s Schema, experience: Experience) -> Pending<'s, u64>;
}

type Pending<'s, T> = BoxFuture<'s, Result<T, StoreError>>;

impl<S: Store> AnyStore for S {
    fn find<'s>(&'s self, schema: &'s Schema, request: &'s str, limit: usize) -> Pending<'s, Vec<Experience>> {
        Box::pin(self.similar(schema, request, limit))
    }

    fn keep<'s>(&'s self, schema: &'s Schema, experience: Experience) -> Pending<'s, u64> {
        Box::pin(self.record(schema, experience))
    }
}

/// What the call is about. A message with an image has none, since its text alone does not explain the answer.
fn request(call: &Call<'_>) -> Option<String> {
    let last = || {
        let last = call.messages.iter().rfind(|message| message.role() == Role::User);
        let text = call.client.settings.context.unmasked(last.filter(|last| last.attachments().is_empty())?.text());
        Some(text.replace(call.schema.prompt(), "").trim().to_owned())
    };
    call.about.clone().or_else(last).filter(|request| !request.is_empty())
}

fn report(account: &mut Account, error: StoreError) {
    tracing::warn!(%error, "the experience store failed");
    account.store_error.get_or_insert(error);
}

/// The call's messages with experiences in them, and with no mask.
pub(super) async fn messages(call: &Call<'_>, account: &mut Account) -> Result<Vec<Message>, Cause> {
    let (settings, mut found) = (&call.client.settings, Vec::new());
    if let Some(store) = call.client.store.as_ref().filter(|_| settings.max_experiences > 0)
        && let Some(request) = request(call)
    {
        match store.find(&call.schema, &request, settings.max_experiences).await {
            Ok(all) => {
                found.extend(all.into_iter().filter(|one| one.fits(&call.schema)).take(settings.max_experiences))
            }
            Err(error) => report(account, error),
        }
    }
    let prepared = settings.context.prepare(&call.messages, &found);
    let (messages, shown) = prepared.map_err(|error| Cause::of(AskErrorKind::BadRequest, error))?;
    account.shown = shown;
    Ok(messages)
}

/// Records the answer, unless `stop` comes first.
pub(super) async fn record(call: &Call<'_>, checked: &Checked, account: &mut Account, stop: impl Future + Unpin) {
    let store = call.client.store.as_ref().filter(|_| call.client.settings.records);
    let Some((store, request)) = store.and_then(|store| Some((store, request(call)?))) else { return };
    match select(store.keep(&call.schema, Experience::new(request, checked.view().json(0))), stop).await {
        Either::Left((Ok(id), _)) => account.recorded = Some(id),
        Either::Left((Err(error), _)) => report(account, error),
        Either::Right(_) => report(account, StoreError::new("the call ended before the store had recorded its answer")),
    }
}
