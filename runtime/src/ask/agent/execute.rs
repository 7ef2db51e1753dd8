//! Runs the calls of one turn: in order, and none after one that failed.

use futures_util::future::{BoxFuture, join_all};
use tracing::Instrument;

use crate::Message;
use crate::ask::live::Live;
use crate::ask::reading::NOT_RUN;
use crate::ask::spans;
use crate::ask::tools::GoodCall;

/// The result of a call that was under way when the agent was stopped.
const INTERRUPTED: &str = "The call was interrupted, and may or may not have had its effect.";
/// The result of a call that had not started by then.
const NOT_STARTED: &str = "The call was not run, because the agent was stopped before it.";

/// Runs a call, and gives the message with its result or its error.
pub(super) type Handler<'a> = Box<dyn Fn(&GoodCall) -> BoxFuture<'a, Message> + Send + Sync + 'a>;
pub(super) type CallTest<'a> = Box<dyn Fn(&GoodCall) -> bool + Send + Sync + 'a>;

/// The caller's tools, with their type erased.
pub(super) struct Executor<'a> {
    pub handler: Handler<'a>,
    /// Whether a call may run beside its neighbours.
    pub is_concurrent: CallTest<'a>,
}

impl Executor<'_> {
    async fn run_one(&self, call: &GoodCall, result: &mut Message, live: Option<&Live>) {
        let span = spans::of_tool(&call.call);
        *result = Message::error(&call.call, INTERRUPTED);
        *result = span.in_scope(|| (self.handler)(call)).instrument(span.clone()).await;
        if result.is_error() {
            spans::record_error(&span, "tool_error");
        }
        live.into_iter().for_each(|live| live.tell_result(result));
    }

    /// Adds a result for each call to `history`. They are all there whenever this is dropped.
    pub async fn run(&self, calls: &[GoodCall], history: &mut Vec<Message>, live: Option<&Live>) {
        let first = history.len();
        history.extend(calls.iter().map(|good| Message::error(&good.call, NOT_STARTED)));
        let is_concurrent: Vec<bool> = calls.iter().map(&self.is_concurrent).collect();
        let mut open = calls.iter().zip(&mut history[first..]);
        for group in is_concurrent.chunk_by(|this, next| *this && *next) {
            let mut group: Vec<(&GoodCall, &mut Message)> = open.by_ref().take(group.len()).collect();
            let mut running = Vec::new();
            for (call, result) in &mut group {
                running.push(self.run_one(call, result, live));
            }
            join_all(running).await;
            if group.iter().any(|(_, result)| result.is_error()) {
                break;
            }
        }
        for (good, result) in open {
            *result = Message::error(&good.call, NOT_RUN);
            live.into_iter().for_each(|live| live.tell_result(result));
        }
    }
}
