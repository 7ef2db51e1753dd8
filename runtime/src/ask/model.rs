//! What the loop needs of a model.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::dialect::Dialect;
use super::failure::ModelError;
use super::reply::Reply;
use super::request::Request;
use super::strategy::Strategy;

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

    /// Whether the model passes on all of [`Request::tools`], and the calls and results in messages.
    ///
    /// If not, as by default, an agent's tools stand in the prompt, and its calls and results are text.
    fn takes_tools(&self) -> bool {
        false
    }

    /// False if the model is known to give no [log-probabilities](Reply::with_logprobs), so that a call which needs
    /// them fails before it costs anything.
    fn may_give_logprobs(&self) -> bool {
        true
    }

    /// `PROVIDER:MODEL`, or just a name, for attempts and spans.
    fn model_name(&self) -> Option<String> {
        None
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

    fn takes_tools(&self) -> bool {
        M::takes_tools(self)
    }

    fn may_give_logprobs(&self) -> bool {
        M::may_give_logprobs(self)
    }

    fn model_name(&self) -> Option<String> {
        M::model_name(self)
    }
}

/// [`Model`] as a trait object.
pub(super) trait AnyModel: Send + Sync {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Reply, ModelError>>;
    fn dialect_for(&self, strategy: Strategy) -> Dialect;
    fn may_have_logprobs(&self) -> bool;
}

impl<M: Model> AnyModel for M {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Reply, ModelError>> {
        Box::pin(self.complete(request))
    }

    fn dialect_for(&self, strategy: Strategy) -> Dialect {
        self.dialect(strategy)
    }

    fn may_have_logprobs(&self) -> bool {
        self.may_give_logprobs()
    }
}
