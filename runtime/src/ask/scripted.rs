//! A model for tests.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::failure::{AskErrorKind, ModelError};
use super::model::Model;
use super::reply::Reply;
use super::request::Request;
use super::strategy::Strategy;
use super::waiting::{lock, yield_once};

/// A model that gives prepared replies in order and keeps the requests. Its clones share both.
///
/// When streamed, a reply comes four characters at a time. A request past the script's end is a bad request.
#[derive(Clone, Debug, Default)]
pub struct Scripted {
    script: Arc<Mutex<VecDeque<Result<Reply, ModelError>>>>,
    requests: Arc<Mutex<Vec<Request>>>,
    takes_tools: bool,
}

impl Scripted {
    /// A script of these replies.
    pub fn new<R: Into<Reply>>(replies: impl IntoIterator<Item = R>) -> Scripted {
        replies.into_iter().fold(Scripted::default(), Scripted::then)
    }

    /// Adds a reply.
    #[must_use]
    pub fn then(self, reply: impl Into<Reply>) -> Scripted {
        lock(&self.script).push_back(Ok(reply.into()));
        self
    }

    /// Adds a failure.
    #[must_use]
    pub fn then_fail(self, error: ModelError) -> Scripted {
        lock(&self.script).push_back(Err(error));
        self
    }

    /// Makes it a model with tools of its own, whose requests hold tools, calls and results and not text for them.
    #[must_use]
    pub fn with_tools(self) -> Scripted {
        Scripted { takes_tools: true, ..self }
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.requests).clone()
    }
}

/// Lets the loop see each piece before the next is sent, so that it can hang up as on a real model.
async fn in_fours(text: &str, send: impl Fn(&str)) {
    for piece in text.chars().collect::<Vec<_>>().chunks(4) {
        send(&String::from_iter(piece));
        yield_once().await;
    }
}

impl Model for Scripted {
    async fn complete(&self, request: Request) -> Result<Reply, ModelError> {
        lock(&self.requests).push(request.clone());
        let next = lock(&self.script).pop_front();
        let reply = next.ok_or_else(|| ModelError::new(AskErrorKind::BadRequest, "the script has no reply left"))??;
        if request.is_streamed() {
            in_fours(&reply.text, |piece| request.stream_text(piece)).await;
            for call in &reply.calls {
                in_fours(&call.arguments, |piece| request.stream_arguments(piece)).await;
                if reply.ending != crate::Ending::Cut {
                    request.stream_call(call.clone());
                }
            }
        }
        Ok(reply)
    }

    fn strategies(&self) -> Vec<Strategy> {
        self.takes_tools.then_some(Strategy::AutoToolCall).into_iter().chain([Strategy::Text]).collect()
    }

    fn takes_tools(&self) -> bool {
        self.takes_tools
    }
}
