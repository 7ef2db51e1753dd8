//! Reads an agent's turn: each call by itself, or else the final answer.

use super::value::{for_arguments, for_text, or_none};
use crate::ask::history::{Ids, WRITTEN, is_object};
use crate::ask::job::Job;
use crate::ask::plan::Plan;
use crate::ask::reply::Reply;
use crate::ask::tools::{GoodCall, Named, Offer, is_plain_text};
use crate::ask::wording::{echo, is_too_long, refusal};
use crate::message::{Native, ToolCall};
use crate::parser::Checked;
use crate::parser::actions::written_calls;
use crate::{Ending, Error, ErrorKind, Grade, Message, RepairKind};

/// The result of the call that gave the final answer, since providers want one for every call.
const TAKEN: &str = "ok";
/// The result of a call that comes after one which did not fit or which failed.
pub(in crate::ask) const NOT_RUN: &str =
    "The call was not run, because an earlier call of the same turn failed. Make it again if it is still needed.";

/// What a reply gave.
pub(in crate::ask) enum Read {
    Value(Checked),
    Calls(Vec<GoodCall>),
}

enum Verdict {
    Good(GoodCall),
    /// It gives the final answer, which is read once the whole turn is there.
    Final(Ending),
    Bad(Error),
    /// It fits, and may depend on an earlier call that does not: `backup`, then `delete`.
    HeldBack(GoodCall),
}

/// The calls of one reply, as they come.
pub(in crate::ask) struct Calls<'r> {
    plan: &'r Plan,
    offer: &'r Offer,
    ids: Ids,
    list: Vec<(ToolCall, Verdict)>,
    /// The calls stood in the text.
    is_written: bool,
    has_misfit: bool,
}

impl<'r> Calls<'r> {
    pub fn new(plan: &'r Plan, offer: &'r Offer, ids: Ids) -> Calls<'r> {
        Calls { plan, offer, ids, list: Vec::new(), is_written: false, has_misfit: false }
    }

    /// Judges the next call. `ending` is [`Ending::Cut`] if it may lack its end.
    pub fn push(&mut self, mut call: ToolCall, ending: Ending) -> Option<GoodCall> {
        call = ToolCall::new(call.id, call.name, or_none(&call.arguments));
        self.ids.name(&mut call);
        let verdict = match self.offer.identify(&mut call) {
            Ok(Named::Tool(at)) => self
                .offer
                .check(at, &call, for_arguments(&self.plan.parser, ending))
                .map_or_else(Verdict::Bad, Verdict::Good),
            Ok(Named::Final) => Verdict::Final(ending),
            Err(error) => Verdict::Bad(error),
        };
        self.has_misfit |= matches!(verdict, Verdict::Bad(_));
        let verdict = match verdict {
            Verdict::Good(good) if self.has_misfit => Verdict::HeldBack(good),
            verdict => verdict,
        };
        self.list.push((call, verdict));
        if let Some((_, Verdict::Good(good))) = self.list.last() { Some(good.clone()) } else { None }
    }

    /// The calls so far, if the caller has been handed one, and may have run it.
    pub fn handed_out(&self) -> Option<Vec<ToolCall>> {
        (!self.good().is_empty()).then(|| self.list.iter().map(|(call, _)| call.clone()).collect())
    }

    fn good(&self) -> Vec<GoodCall> {
        self.list
            .iter()
            .filter_map(|(_, verdict)| if let Verdict::Good(good) = verdict { Some(good.clone()) } else { None })
            .collect()
    }

    /// The calls in a reply's text, each with whether it is finished.
    ///
    /// An object with no name beside it is a call if it is a variant in the enum's own tagging, and not the answer.
    fn written(&self, job: &Job<'_>, reply: &Reply) -> Vec<(ToolCall, bool)> {
        let parser = for_text(&self.plan.parser, reply.ending);
        let found = written_calls(&parser, &reply.text);
        let tagged =
            |text: &str| self.offer.tagged_call(parser.clone().max_grade(Grade::Syntax).repair(text).ok()?.value());
        let calls = found.iter().map(|call| {
            let named = call.name().map(|name| ToolCall::new("", name, call.text()));
            (
                named.or_else(|| tagged(call.text())).unwrap_or_else(|| ToolCall::new("", "", call.text())),
                call.is_finished(),
            )
        });
        let calls: Vec<(ToolCall, bool)> = calls.collect();
        // An answer may have fields such as `name` and `parameters`. Then it fits with no call taken off it.
        let is_bare = |checked: Checked| checked.repairs().iter().all(|repair| repair.kind() != RepairKind::ToolCall);
        let is_answer =
            || !is_plain_text(&job.schema) && parser.check(&job.schema, &reply.text, job.verify).is_ok_and(is_bare);
        let names_tool = found.iter().filter_map(|call| call.name()).any(|name| self.offer.knows(name));
        let has_names = calls.iter().any(|(call, _)| !call.name.is_empty());
        let is_enveloped = found.iter().any(|call| call.is_enveloped());
        if names_tool || ((has_names || is_enveloped) && !is_answer()) { calls } else { Vec::new() }
    }

    /// Judges the calls of the whole reply that were not streamed. Gives those that fit.
    pub fn finish(&mut self, job: &Job<'_>, reply: &Reply) -> Vec<GoodCall> {
        self.is_written = reply.calls.is_empty() && self.list.is_empty();
        let native = || reply.calls.iter().map(|call| (call.clone(), true)).collect();
        let all: Vec<(ToolCall, bool)> = if self.is_written { self.written(job, reply) } else { native() };
        let cut_at = all.len().checked_sub(1).filter(|_| reply.ending == Ending::Cut);
        let rest = all.into_iter().enumerate().skip(self.list.len());
        rest.filter_map(|(at, (call, is_finished))| {
            self.push(call, if is_finished && Some(at) != cut_at { Ending::Unknown } else { Ending::Cut })
        })
        .collect()
    }

    /// The text that is read, and what it gives.
    pub fn read(&mut self, job: &Job<'_>, reply: &Reply) -> (String, Result<Read, Error>) {
        if self.list.is_empty() {
            let checked = for_text(&self.plan.parser, reply.ending).check(&job.schema, &reply.text, job.verify);
            let empty = || refusal(ErrorKind::NoAnswer, &reply.text, "a call or the final answer", "nothing");
            return (
                reply.text.clone(),
                if reply.text.trim().is_empty() { checked.and(Err(empty())) } else { checked.map(Read::Value) },
            );
        }
        let text = self.list.iter().map(|(call, _)| call.arguments()).collect::<Vec<_>>().join("\n");
        let is_final = |(_, verdict): &(ToolCall, Verdict)| matches!(verdict, Verdict::Final(_));
        if let (true, Some((_, Verdict::Final(ending)))) = (self.list.iter().all(is_final), self.list.last()) {
            let parser = self.offer.reader(Named::Final, for_arguments(&self.plan.parser, *ending));
            let checked = parser.check(&job.schema, &text, job.verify);
            return (text, checked.map(Read::Value));
        }
        for (call, verdict) in self.list.iter_mut().filter(|entry| is_final(entry)) {
            let (expected, found) = ("the final answer alone, after the results", "one beside other calls");
            *verdict = Verdict::Bad(refusal(ErrorKind::Invalid, &call.arguments, expected, found));
        }
        match (self.good(), self.first_error()) {
            (good, Some(error)) if good.is_empty() || error.is_fatal() => (text, Err(error)),
            (good, _) => (text, Ok(Read::Calls(good))),
        }
    }

    /// The error that ends the call, if there is one, and else that of the first call that did not fit.
    pub fn first_error(&self) -> Option<Error> {
        let errors = self
            .list
            .iter()
            .filter_map(|(_, verdict)| if let Verdict::Bad(error) = verdict { Some(error) } else { None });
        errors.min_by_key(|error| !error.is_fatal()).cloned()
    }

    /// The turn as a history keeps it, if it had calls. `answer` is what came of the final answer, if it was given.
    pub fn message(&self, reply: &Reply, answer: Option<Result<&Checked, &Error>>) -> Option<Message> {
        let kept = |(call, verdict): &(ToolCall, Verdict)| {
            let mut call = call.clone();
            let outcome = match verdict {
                Verdict::Good(good) | Verdict::HeldBack(good) => Some(Ok(&*good.arguments)),
                Verdict::Final(_) => answer,
                Verdict::Bad(error) => Some(Err(error)),
            };
            match outcome {
                Some(Ok(checked)) if self.is_written || !is_object(&call.arguments) => {
                    call.arguments = checked.view().json(0)
                }
                Some(Err(_)) if self.is_written || is_too_long(&call.arguments) => call.arguments = "{}".to_owned(),
                _ => {}
            }
            (call.settled, call.is_refused) = match (outcome, verdict) {
                (Some(Err(error)), _) => (Some(self.plan.wording.problem_of_call(error)), true),
                (_, Verdict::HeldBack(_)) => (Some(NOT_RUN.to_owned()), true),
                (_, Verdict::Final(_)) => (Some(TAKEN.to_owned()), false),
                _ => (None, false),
            };
            call
        };
        let mut message = reply.message();
        if self.is_written {
            let text = self.first_error().map_or(reply.text.as_str().into(), |error| echo(&reply.text, &error));
            message = Message::assistant("");
            message.native = Some(Native { origin: WRITTEN.to_owned(), blocks: [text.into_owned()].into() });
        }
        message.calls = self.list.iter().map(kept).collect();
        (!self.list.is_empty()).then_some(message)
    }
}
