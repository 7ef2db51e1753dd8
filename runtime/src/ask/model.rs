//! What the loop needs of a model.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{Dialect, ModelError, Reply, Request};

/// A way to ask for a typed value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Strategy {
    /// The provider's structured output.
    Native,
    /// A tool that the model must call, with the answer as its arguments.
    ToolCall,
    /// The same tool, which only the prompt tells the model to call.
    AutoToolCall,
    /// Plain text, with the prompt fragment.
    Text,
}

impl Strategy {
    /// A lasting name in snake case, such as `tool_call`.
    pub const fn name(self) -> &'static str {
        match self {
            Strategy::Native => "native",
            Strategy::ToolCall => "tool_call",
            Strategy::AutoToolCall => "auto_tool_call",
            Strategy::Text => "text",
        }
    }

    /// Whether the answer is asked for as a tool's arguments.
    pub const fn uses_tool(self) -> bool {
        matches!(self, Strategy::ToolCall | Strategy::AutoToolCall)
    }
}

impl std::fmt::Display for Strategy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name())
    }
}

/// Anything that answers a [`Request`]. A closure is the simplest one.
///
/// ```
/// use llm_output::ask::{Client, Reply, Request};
///
/// let model = |request: Request| async move {
///     // Hand `request.messages()` to your own client here.
///     let words = request.messages()[0].text().lines().next().unwrap_or("").split(' ').count();
///     Ok(Reply::new(format!("I count {words}.")))
/// };
/// assert_eq!(*Client::new(model).ask::<u32>("How many words?").wait()?, 3);
/// # Ok::<(), llm_output::AskError>(())
/// ```
pub trait Model: Send + Sync + 'static {
    /// Sends one request, once: the loop does the retrying. Dropping the future should end the request.
    fn complete(&self, request: Request) -> impl Future<Output = Result<Reply, ModelError>> + Send;

    /// The strategies to try, best first.
    fn strategies(&self) -> Vec<Strategy> {
        vec![Strategy::Text]
    }

    /// The part of JSON Schema that the model takes under `strategy`.
    fn dialect(&self, strategy: Strategy) -> Dialect {
        let _ = strategy;
        Dialect::JSON_SCHEMA
    }
}

impl<F, Pending, R> Model for F
where
    F: Fn(Request) -> Pending + Send + Sync + 'static,
    Pending: Future<Output = Result<R, ModelError>> + Send,
    R: Into<Reply>,
{
    async fn complete(&self, request: Request) -> Result<Reply, ModelError> {
        self(request).await.map(Into::into)
    }
}

impl<M: Model> Model for Arc<M> {
    async fn complete(&self, request: Request) -> Result<Reply, ModelError> {
        M::complete(self, request).await
    }

    fn strategies(&self) -> Vec<Strategy> {
        M::strategies(self)
    }

    fn dialect(&self, strategy: Strategy) -> Dialect {
        M::dialect(self, strategy)
    }
}

/// [`Model`] as a trait object.
pub(super) trait AnyModel: Send + Sync {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Reply, ModelError>>;
    fn dialect_for(&self, strategy: Strategy) -> Dialect;
}

impl<M: Model> AnyModel for M {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Reply, ModelError>> {
        Box::pin(self.complete(request))
    }

    fn dialect_for(&self, strategy: Strategy) -> Dialect {
        self.dialect(strategy)
    }
}
