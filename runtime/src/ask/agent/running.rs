//! An agent at work, with its types erased: turns and their calls, until the final answer.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tracing::{Instrument, Span};

use super::execute::Executor;
use super::shorten;
use super::turn::next_turn;
use crate::Message;
use crate::ask::answer::Account;
use crate::ask::error::AskError;
use crate::ask::failure::{AskErrorKind, Cause};
use crate::ask::job::Job;
use crate::ask::ledger::Ledger;
use crate::ask::live::Live;
use crate::ask::reading::Read;
use crate::ask::rounds::Rounds;
use crate::ask::run::Found;
use crate::ask::spans;
use crate::parser::Checked;

pub(super) type Shorten<'a> = Box<dyn Fn(&[Message]) -> Vec<Message> + Send + Sync + 'a>;

pub(super) struct Running<'a> {
    pub job: Job<'a>,
    pub executor: Executor<'a>,
    pub shorten: Option<Shorten<'a>>,
    pub max_turns: usize,
    pub live: Option<Live>,
}

impl<'a> Running<'a> {
    pub fn start(self, cancel: BoxFuture<'a, ()>) -> BoxFuture<'a, Result<Found, AskError>> {
        let span = spans::of_agent(&self.job);
        self.bounded(cancel, span.clone()).instrument(span).boxed()
    }

    /// What is sent of `history`. Once a request has differed from it, no bound thinking is valid any more.
    fn to_send(&self, history: &[Message], has_differed: &mut bool) -> Vec<Message> {
        let Some(shorten) = &self.shorten else { return history.to_vec() };
        let mut sent = shorten::paired(shorten(history), history);
        *has_differed |= sent != history;
        if *has_differed {
            shorten::remove_bound_thinking(&mut sent);
        }
        sent
    }

    /// Whenever this is dropped, every call in `history` has a result.
    async fn turns(&self, ledger: &Ledger, history: &mut Vec<Message>) -> Result<(Checked, Message), Cause> {
        let mut has_differed = false;
        let mut refused_answer = None;
        for turn in 0..self.max_turns {
            if turn > 0 && ledger.tokens_left() == Some(0) {
                return Err(Cause::of(AskErrorKind::Exhausted, "the token budget was spent before the final answer"));
            }
            // All results so far are a source for quoted values, whether or not they are sent.
            let job = &Job { messages: history.clone(), ..self.job.clone() };
            let sent = self.to_send(history, &mut has_differed);
            let rounds = Rounds::new(job, &job.client, ledger, self.live.as_ref());
            let (read, message) = next_turn(rounds, job, &sent, &mut refused_answer).await?;
            history.push(message.clone());
            match read {
                Read::Value(checked) => return Ok((checked, message)),
                Read::Calls(calls) => self.executor.run(&calls, history, self.live.as_ref()).await,
            }
        }
        let why = format!("the limit of {} turns came before the final answer", self.max_turns);
        Err(Cause::of(AskErrorKind::Exhausted, why))
    }

    async fn bounded(self, cancel: BoxFuture<'_, ()>, span: Span) -> Result<Found, AskError> {
        let ledger = Ledger::open(&self.job.client, &self.job.away);
        let mut history = self.job.messages.clone();
        let outcome = ledger.bounded(cancel, self.turns(&ledger, &mut history)).await;
        let attempts = ledger.close(&self.job.client, outcome.as_ref().err());
        match outcome {
            Ok((checked, message)) => Ok(Found {
                checked: checked.into(),
                schema: self.job.schema.clone(),
                message,
                account: Account { attempts, history, ..Account::default() },
            }),
            Err(cause) => {
                spans::record_error(&span, cause.kind().name());
                let mut error = AskError::new(cause, attempts);
                error.history = history;
                Err(error)
            }
        }
    }
}
