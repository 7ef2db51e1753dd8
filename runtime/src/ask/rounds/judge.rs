//! Judges one reply: reads it, holds it against the refused one before it, and runs the validators.

use std::sync::Arc;

use super::Rounds;
use super::exchange::{Asking, Setback};
use crate::ask::attempt::Attempt;
use crate::ask::failure::Cause;
use crate::ask::mend::{Mended, Patched};
use crate::ask::origins::{Origins, Written};
use crate::ask::pace::Limit;
use crate::ask::partial::Held;
use crate::ask::plan::Refused;
use crate::ask::reading::{self, Calls, Read};
use crate::ask::reply::Reply;
use crate::parser::Checked;
use crate::{Ending, Error, Message};

/// For the token budget, where the provider does not count.
const BYTES_PER_TOKEN: usize = 4;

pub(super) struct Received<'r> {
    pub reply: Reply,
    /// Why its stream was given up, if it was.
    pub misfit: Option<Error>,
    /// An agent's calls in it.
    pub calls: Option<Calls<'r>>,
}

pub(super) enum Judged {
    Taken(Box<Taken>),
    Refused(Error, Box<Mistake>),
}

/// A reply that ends the call or the turn.
pub(super) struct Taken {
    pub read: Read,
    pub message: Message,
    pub origins: Origins,
}

/// A reply that was refused.
pub(super) struct Mistake {
    pub refused: Refused,
    pub held: Option<Held>,
    /// It gave only a part of the reply before it.
    pub is_part: bool,
    /// It, if it was meant for the whole answer and was read to its end.
    pub written: Option<Arc<Written>>,
    /// What a validator refuses has fitted the type.
    pub fitted: Option<Checked>,
    /// For a mending reply: the answer with its values in.
    pub patched: Option<Patched>,
}

/// What the reading of a reply gave.
struct Reading {
    written: Arc<Written>,
    read: Result<Read, Error>,
    origins: Origins,
    patched: Option<Patched>,
}

impl Rounds<'_, '_> {
    fn read(&self, asking: &Asking<'_, '_>, received: &mut Received<'_>) -> Reading {
        let reply = &received.reply;
        if let Some(mending) = asking.mending {
            let Mended { written, checked, origins, patched } = mending.read(self.job, asking.plan(), reply);
            return Reading { written, read: checked.map(Read::Value), origins, patched };
        }
        let (text, read) = match (&received.misfit, &mut received.calls) {
            (Some(error), _) => (reply.text.clone(), Err(error.clone())),
            (None, None) => {
                let (text, checked) = reading::value(asking.plan(), self.job, reply);
                (text, checked.map(Read::Value))
            }
            (None, Some(calls)) => {
                let unstreamed = calls.finish(self.job, reply);
                self.live.into_iter().for_each(|live| live.hand_out(unstreamed.clone()));
                calls.read(self.job, reply)
            }
        };
        let written = Arc::new(Written { reply: reply.clone(), text });
        Reading { origins: Origins::of(written.clone()), written, read, patched: None }
    }

    /// Enters a reply in its attempt, and its tokens in the ledger.
    fn account(&self, Written { reply, text }: &Written, attempt: &mut Attempt) {
        attempt.receive(&reply.receipt);
        attempt.reply.clone_from(text);
        attempt.calls.clone_from(&reply.calls);
        let length = attempt.messages.iter().map(|message| message.text().len()).sum::<usize>() + text.len();
        let counted = reply.tokens().total();
        self.ledger.spend(if counted > 0 { counted } else { (length / BYTES_PER_TOKEN) as u64 });
    }

    pub(super) async fn judge(
        &self,
        asking: &Asking<'_, '_>,
        mut received: Received<'_>,
        attempt: &mut Attempt,
    ) -> Result<Judged, Setback> {
        let was_given_up = received.misfit.is_some();
        received.calls.take_if(|_| was_given_up);
        let Reading { written, read, origins, patched } = self.read(asking, &mut received);
        let Received { reply, calls, .. } = received;
        self.account(&written, attempt);

        let mut is_part = false;
        let (cause, fitted) = match read {
            Ok(Read::Calls(good)) => {
                attempt.repairs = good.iter().flat_map(|call| call.arguments.repairs()).collect();
                attempt.failure = calls.as_ref().and_then(Calls::first_error).map(Cause::Reply);
                let message = calls.and_then(|calls| calls.message(&reply, None)).unwrap_or_else(|| reply.message());
                return Ok(Judged::Taken(Box::new(Taken { read: Read::Calls(good), message, origins })));
            }
            Ok(Read::Value(checked)) => {
                attempt.repairs = checked.repairs();
                let lack = self.whole.as_ref().and_then(|(held, _)| held.check(&self.job.schema, &checked).err());
                is_part = lack.is_some();
                let objection = match lack {
                    Some(error) => Some(Cause::Reply(error)),
                    None => self.job.validate(&checked).await.err(),
                };
                let Some(cause) = objection else {
                    let message = match calls.and_then(|calls| calls.message(&reply, Some(Ok(&checked)))) {
                        Some(message) => message,
                        None if asking.mending.is_some() => Message::assistant(checked.view().json(0)),
                        None if reply.calls.is_empty() => reply.message(),
                        // The tool that takes a lone value is not offered again, so its call is kept as text.
                        None => Message::assistant(&written.text),
                    };
                    return Ok(Judged::Taken(Box::new(Taken { read: Read::Value(checked), message, origins })));
                };
                (cause, Some(checked))
            }
            Err(error) => (Cause::Reply(error), None),
        };
        attempt.failure = Some(cause.clone());
        let error = match cause {
            Cause::Model(error) => return Err(Setback::Failed(error, Limit::Own)),
            Cause::Reply(error) => error,
        };
        if let (Ending::Cut, Some(limit), false) = (reply.ending, reply.receipt.default_limit, error.is_fatal()) {
            return Err(Setback::Cut(error, limit));
        }

        let plan = asking.plan();
        let is_of_answer = calls.as_ref().is_none_or(|calls| calls.first_error().is_none());
        let is_whole = is_of_answer && !is_part && asking.mending.is_none();
        let held = is_whole
            .then(|| Held::new(&plan.parser, &self.job.schema, &written.text, fitted.as_ref(), &error))
            .flatten();
        let messages = match calls.and_then(|calls| calls.message(&reply, Some(Err(&error)))) {
            Some(turn) => vec![turn],
            None => plan.objection(self.job, &reply, &written.text, &error),
        };
        let reply = (!messages.is_empty()).then_some(reply);
        let refused = Refused { messages, reply, lacks_earlier_turns: false };
        let written = (is_whole && !was_given_up).then_some(written);
        Ok(Judged::Refused(error, Box::new(Mistake { refused, held, is_part, written, fitted, patched })))
    }
}
