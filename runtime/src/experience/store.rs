//! What the ask loop needs of a database.

use std::fmt;
use std::sync::Arc;

use super::Experience;
use super::key::Label;
use crate::Schema;
use crate::report::error::Failure;

/// How many experiences a store is asked for, for each that is wanted. Many may be unapproved or of other scopes.
const SURPLUS: usize = 32;

/// Keeps experiences and finds similar ones. Implement it to use your own database, with
/// [`Schema::name`] as the key of a type.
///
/// `similar` and `record` are enough. The other methods then keep scopes and untitled schemas apart by a line that
/// they put before the request. A database with a column for the scope can implement all five.
pub trait Store: Send + Sync + 'static {
    /// Up to `limit` experiences of this type whose requests are like `request`, the most useful first.
    ///
    /// A client shows only those that are scored above 0 and whose response still fits `schema`.
    fn similar(
        &self,
        schema: &Schema,
        request: &str,
        limit: usize,
    ) -> impl Future<Output = Result<Vec<Experience>, StoreError>> + Send;

    /// Keeps an experience, whose response is validated JSON that nobody has approved yet, and gives its id.
    fn record(&self, schema: &Schema, experience: Experience) -> impl Future<Output = Result<u64, StoreError>> + Send;

    /// As [`similar`](Store::similar), within one scope. Each experience must have that scope.
    fn similar_in_scope(
        &self,
        scope: Option<&str>,
        schema: &Schema,
        request: &str,
        limit: usize,
    ) -> impl Future<Output = Result<Vec<Experience>, StoreError>> + Send {
        async move {
            let label = Label::new(scope, schema);
            let found = self.similar(schema, &label.put_on(request), limit.saturating_mul(SURPLUS)).await?;
            let unlabelled = |one: Experience| match label.take_off(&one.request) {
                Some(request) if one.scope.is_none() || one.scope() == scope => {
                    Some(Experience { request: request.to_owned(), scope: scope.map(str::to_owned), ..one })
                }
                // The program has put it in the scope itself.
                None if scope.is_some() && one.scope() == scope && !Label::is_on(&one.request) => Some(one),
                _ => None,
            };
            Ok(found.into_iter().filter_map(unlabelled).collect())
        }
    }

    /// As [`record`](Store::record), within the experience's [`scope`](Experience::scope).
    fn record_in_scope(
        &self,
        schema: &Schema,
        experience: Experience,
    ) -> impl Future<Output = Result<u64, StoreError>> + Send {
        let request = Label::new(experience.scope(), schema).put_on(&experience.request);
        self.record(schema, Experience { request, ..experience })
    }

    /// The experience that has the scope, request and response of `wanted`, whatever its score.
    ///
    /// A client asks before it serves an answer from its cache, and does not serve one that is gone or scored 0.
    fn find(
        &self,
        schema: &Schema,
        wanted: &Experience,
    ) -> impl Future<Output = Result<Option<Experience>, StoreError>> + Send {
        async move {
            let found = self.similar_in_scope(wanted.scope(), schema, &wanted.request, 1).await?;
            let same = found.into_iter().filter(|one| one.request == wanted.request && one.response == wanted.response);
            Ok(same.min_by(|a, b| a.worth().total_cmp(&b.worth())))
        }
    }
}

impl<S: Store> Store for Arc<S> {
    async fn similar(&self, schema: &Schema, request: &str, limit: usize) -> Result<Vec<Experience>, StoreError> {
        S::similar(self, schema, request, limit).await
    }

    async fn record(&self, schema: &Schema, experience: Experience) -> Result<u64, StoreError> {
        S::record(self, schema, experience).await
    }

    async fn similar_in_scope(
        &self,
        scope: Option<&str>,
        schema: &Schema,
        request: &str,
        limit: usize,
    ) -> Result<Vec<Experience>, StoreError> {
        S::similar_in_scope(self, scope, schema, request, limit).await
    }

    async fn record_in_scope(&self, schema: &Schema, experience: Experience) -> Result<u64, StoreError> {
        S::record_in_scope(self, schema, experience).await
    }

    async fn find(&self, schema: &Schema, wanted: &Experience) -> Result<Option<Experience>, StoreError> {
        S::find(self, schema, wanted).await
    }
}

/// A store's failure. The message names the cause and the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoreError {
    message: String,
    source: Option<Failure>,
}

impl StoreError {
    /// A failure with this cause. Suits `map_err`.
    pub fn new(cause: impl fmt::Display) -> StoreError {
        StoreError { message: cause.to_string(), source: None }
    }

    /// Keeps the error behind this one, as its `source()`.
    #[must_use]
    pub fn with_source(self, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> StoreError {
        StoreError { source: Some(Failure::new(source.into())), ..self }
    }
}

impl fmt::Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for StoreError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.source.as_ref().map(Failure::error)
    }
}
