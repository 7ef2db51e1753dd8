//! What the ask loop needs of a database.

use std::fmt;
use std::sync::Arc;

use super::Experience;
use crate::Schema;
use crate::report::error::Failure;

/// Keeps experiences and finds similar ones. Implement it to use your own database, with
/// [`Schema::name`] as the key of a type.
pub trait Store: Send + Sync + 'static {
    /// Up to `limit` experiences of this type whose requests are like `request`, the most useful first.
    ///
    /// The loop drops any whose response no longer fits `schema`.
    fn similar(
        &self,
        schema: &Schema,
        request: &str,
        limit: usize,
    ) -> impl Future<Output = Result<Vec<Experience>, StoreError>> + Send;

    /// Keeps an experience, whose response is validated JSON, and gives its id.
    fn record(&self, schema: &Schema, experience: Experience) -> impl Future<Output = Result<u64, StoreError>> + Send;
}

impl<S: Store> Store for Arc<S> {
    async fn similar(&self, schema: &Schema, request: &str, limit: usize) -> Result<Vec<Experience>, StoreError> {
        S::similar(self, schema, request, limit).await
    }

    async fn record(&self, schema: &Schema, experience: Experience) -> Result<u64, StoreError> {
        S::record(self, schema, experience).await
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
