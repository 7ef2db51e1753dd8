//! A model for tests.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use super::{AskErrorKind, Model, ModelError, Reply, Request, lock};

/// A model that gives prepared replies in order and keeps the requests. Its clones share both.
///
/// When streamed, a reply comes four characters at a time. A request past the script's end is a bad request.
#[derive(Clone, Debug, Default)]
pub struct Scripted {
    script: Arc<Mutex<VecDeque<Result<Reply, ModelError>>>>,
    requests: Arc<Mutex<Vec<Request>>>,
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

    /// The requests so far.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.requests).clone()
    }
}

/// Lets the loop see each piece before the next is sent, so that it can hang up as on a real model.
async fn in_fours(text: &str, send: impl Fn(&str)) {
    for piece in text.chars().collect::<Vec<_>>().chunks(4) {
        send(&String::from_iter(piece));
        let mut has_yielded = false;
        poll_fn(|context| {
            context.waker().wake_by_ref();
            if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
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
            }
        }
        Ok(reply)
    }
}
