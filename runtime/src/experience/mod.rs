//! Past requests and their answers: put into messages, and kept in a store.
//!
//! ```
//! use llm_output::Message;
//! use llm_output::experience::{ContextBuilder, Experience};
//!
//! let messages = [Message::user("Past answers:\n<experience>\nNow: 3 + 4")];
//! let filled = ContextBuilder::new().fill(&messages, &[Experience::new("1 + 1", "2")])?;
//! assert_eq!(filled.messages()[0].text(), "Past answers:\n1. Request: 1 + 1\n   Answer: 2\nNow: 3 + 4");
//! # Ok::<(), llm_output::experience::MaskError>(())
//! ```

mod context;
#[cfg(feature = "ask")]
mod index;
mod key;
#[cfg(feature = "sqlite")]
mod sqlite;
mod store;
#[cfg(any(feature = "ask", feature = "sqlite"))]
mod terms;

pub use context::{ContextBuilder, Filled, MaskError, Masks, Outcome};
#[cfg(feature = "sqlite")]
pub use sqlite::SqliteStore;
pub use store::{Store, StoreError};
#[cfg(feature = "ask")]
pub(crate) use {index::TextIndex, terms::is_same_text};

/// The score of an experience that the program gives without one.
const UNSCORED: f64 = 0.5;

fn approves(score: Option<f64>) -> bool {
    score.is_some_and(|score| score > 0.0)
}

/// A request, the response that it got, and perhaps how good that was.
#[derive(Clone, Debug, PartialEq)]
pub struct Experience {
    request: String,
    response: String,
    score: Option<f64>,
    scope: Option<String>,
    id: Option<u64>,
}

impl Experience {
    /// An experience with no score.
    pub fn new(request: impl Into<String>, response: impl Into<String>) -> Experience {
        Experience { request: request.into(), response: response.into(), score: None, scope: None, id: None }
    }

    /// Says how good the response was, from 0 to 1. A client shows only those that are scored above 0.
    #[must_use]
    pub fn with_score(mut self, score: f64) -> Experience {
        self.score = Some(score);
        self
    }

    /// Puts it in a scope, such as a customer. Only a client with the same `scope` is shown it.
    #[must_use]
    pub fn with_scope(mut self, scope: impl Into<String>) -> Experience {
        self.scope = Some(scope.into());
        self
    }

    /// Says under which id a store keeps it.
    #[must_use]
    pub fn with_id(mut self, id: u64) -> Experience {
        self.id = Some(id);
        self
    }

    /// What was asked.
    pub fn request(&self) -> &str {
        &self.request
    }

    /// What was answered.
    pub fn response(&self) -> &str {
        &self.response
    }

    /// How good that was.
    pub fn score(&self) -> Option<f64> {
        self.score
    }

    /// The scope that it belongs to.
    pub fn scope(&self) -> Option<&str> {
        self.scope.as_deref()
    }

    /// Whether a client may show it: its score is above 0.
    pub fn is_approved(&self) -> bool {
        approves(self.score)
    }

    /// Its id in the store that it came from.
    pub fn id(&self) -> Option<u64> {
        self.id
    }

    fn worth(&self) -> f64 {
        self.score.filter(|score| !score.is_nan()).unwrap_or(UNSCORED)
    }

    /// Whether the response is of `schema` as it stands.
    #[cfg(any(feature = "ask", feature = "sqlite"))]
    pub(crate) fn fits(&self, schema: &crate::Schema) -> bool {
        crate::Parser::new()
            .check_quotes(false)
            .max_grade(crate::Grade::Exact)
            .parse_json(schema, &self.response)
            .is_ok()
    }
}
