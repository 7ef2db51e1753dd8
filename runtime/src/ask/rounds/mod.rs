//! The loop: get a reply, and then take its value, mend it, ask again or give up.

mod exchange;
mod judge;

use exchange::Asking;
use judge::{Judged, Mistake, Taken};

use super::client::Client;
use super::failure::{AskErrorKind, Cause};
use super::history;
use super::job::Job;
use super::ledger::Ledger;
use super::live::Live;
use super::mend::Mending;
use super::origins::Accepted;
use super::partial::Held;
use super::plan::{Plan, Refused};
use super::reading::Read;
use crate::{Error, Message};

/// The requests for one value, or for one turn of an agent. Any number can share a ledger.
pub(super) struct Rounds<'r, 'a> {
    job: &'r Job<'a>,
    client: &'r Client,
    ledger: &'r Ledger,
    live: Option<&'r Live>,
    seed_offset: u32,
    /// The requests that count toward the client's `max_requests`.
    counted: usize,
    shared_limits: usize,
    /// What follows the caller's messages.
    refused: Refused,
    whole: Option<WholeReply>,
}

/// The last refused reply that was whole: what it held, and how it goes back.
pub(super) type WholeReply = (Held, Refused);

fn bad_request(message: impl std::fmt::Display) -> Cause {
    Cause::of(AskErrorKind::BadRequest, message)
}

impl<'r, 'a> Rounds<'r, 'a> {
    pub fn new(job: &'r Job<'a>, client: &'r Client, ledger: &'r Ledger, live: Option<&'r Live>) -> Rounds<'r, 'a> {
        Rounds {
            job,
            client,
            ledger,
            live,
            seed_offset: 0,
            counted: 0,
            shared_limits: 0,
            refused: Refused::default(),
            whole: None,
        }
    }

    /// Adds to the client's seed, so that another run gets another sample.
    pub fn seeded(self, seed_offset: u32) -> Rounds<'r, 'a> {
        Rounds { seed_offset, ..self }
    }

    fn is_spent(&self) -> bool {
        self.counted >= self.client.settings.max_requests || self.ledger.tokens_left() == Some(0)
    }

    /// The value of a job that has no tools.
    pub async fn value(mut self, messages: &[Message]) -> Result<Accepted, Cause> {
        match self.take(messages).await? {
            Taken { read: Read::Value(checked), message, origins } => Ok(Accepted { checked, message, origins }),
            Taken { read: Read::Calls(_), .. } => Err(bad_request("a call with tools gives a turn, not a value")),
        }
    }

    /// An agent's turn. `whole` passes from turn to turn, since the model may call tools before it corrects an answer.
    pub async fn run(mut self, messages: &[Message], whole: &mut Option<WholeReply>) -> Result<(Read, Message), Cause> {
        self.whole = whole.take();
        if let Some((held, _)) = &mut self.whole {
            held.note_tool_calls();
        }
        let taken = self.take(messages).await?;
        *whole = self.whole;
        Ok((taken.read, taken.message))
    }

    async fn take(&mut self, messages: &[Message]) -> Result<Taken, Cause> {
        let messages = history::expanded(messages).map_err(bad_request)?;
        let mut asking = Asking::new(self.job, self.client, None).ok_or_else(|| {
            let strategies = &self.client.settings.strategies;
            bad_request(format!("none of the strategies {strategies:?} can express this type; add `Text`"))
        })?;
        let taken = loop {
            let (error, mistake) = match self.exchange(&mut asking, &messages).await? {
                Judged::Taken(taken) => break *taken,
                Judged::Refused(error, mistake) => (error, mistake),
            };
            if self.is_spent() || error.is_fatal() {
                return Err(Cause::Reply(error));
            }
            let plan = asking.plan();
            let fitted = mistake.fitted.as_ref();
            let mending = mistake
                .written
                .as_ref()
                .and_then(|written| Mending::new(self.job, &plan.parser, written, fitted, &error));
            self.send_back(*mistake, &error, plan)?;
            if let Some(mending) = mending
                && let Some(taken) = self.mend(mending, plan.as_answered(self.job, &messages), error).await?
            {
                break taken;
            }
        };
        Ok(Taken { message: self.for_history(taken.message), ..taken })
    }

    /// Asks for the faulty places alone, while that leads somewhere. `None` if the whole is to be asked for.
    async fn mend(
        &mut self,
        mut mending: Mending,
        first: Vec<Message>,
        mut error: Error,
    ) -> Result<Option<Taken>, Cause> {
        loop {
            let job = mending.job(self.job, first.clone());
            let Some(mut asking) = Asking::new(&job, self.client, Some(&mending)) else { return Ok(None) };
            let (new_error, mistake) = match self.exchange(&mut asking, &job.messages).await? {
                Judged::Taken(taken) => return Ok(Some(*taken)),
                Judged::Refused(error, mistake) => (error, mistake),
            };
            let Mistake { patched, fitted, .. } = *mistake;
            // A reply that gave no values leaves the answer as wrong as it was.
            if patched.is_some() || new_error.is_fatal() {
                error = new_error;
            }
            if self.is_spent() || error.is_fatal() {
                return Err(Cause::Reply(error));
            }
            match patched.and_then(|patched| mending.again(self.job, patched, fitted.as_ref(), &error)) {
                Some(next) => mending = next,
                None => return Ok(None),
            }
        }
    }

    /// The turn that ends the call, as a later request can send it.
    fn for_history(&mut self, mut message: Message) -> Message {
        if self.job.tools.is_some() {
            message.refused = std::mem::take(&mut self.refused.messages);
        } else if !self.refused.messages.is_empty() {
            // Its thinking is bound to the refused turn, which no history keeps.
            message.native = None;
        }
        message
    }

    /// Sets what the next request says of a mistake.
    ///
    /// An agent's requests only grow. For one value, only the last mistake is kept, to spare the context.
    fn send_back(&mut self, mistake: Mistake, error: &Error, plan: &Plan) -> Result<(), Cause> {
        let Mistake { mut refused, held, is_part, .. } = mistake;
        refused.lacks_earlier_turns = !self.refused.messages.is_empty();
        let replaces_whole =
            |held: &Held| self.whole.as_ref().is_none_or(|(whole, _)| held.replaces(whole, &self.job.schema));
        // With no feedback the model does not see its mistake, and answers afresh.
        if let Some(held) = held.filter(|held| !refused.messages.is_empty() && replaces_whole(held)) {
            self.whole = Some((held, refused.clone()));
        }
        match &self.whole {
            _ if plan.offer.is_some() => {
                self.refused.messages.extend(history::expanded(&refused.messages).map_err(bad_request)?)
            }
            // The model cannot write the rest again from a part.
            Some((_, whole)) if is_part => {
                self.refused = whole.clone();
                if let Some(feedback) = self.refused.messages.last_mut() {
                    *feedback =
                        feedback.saying(format!("{}\n\n{}", feedback.text(), plan.wording.feedback(error, None)));
                }
            }
            _ => self.refused = refused,
        }
        Ok(())
    }
}
