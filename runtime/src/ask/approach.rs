//! How a call asks its model, and what it changes when a request is turned down.

use super::client::Client;
use super::confidence::no_logprobs;
use super::failure::{Cause, ModelError, Remedy, Unsupported};
use super::job::Job;
use super::plan::Plan;
use super::request::Request;
use super::setting::Setting;
use super::strategy::Strategy;
use super::waiting::lock;
use crate::Error;

pub(super) struct Approach<'r, 'a> {
    job: &'r Job<'a>,
    client: &'r Client,
    plan: Plan,
    tried: Vec<Strategy>,
    /// Settings that are left out on trial, after a refusal that named no cause.
    suspects: Vec<Setting>,
    /// A request was refused without its suspects too.
    has_tried_in_vain: bool,
    /// The room that this call's prompt leaves for a reply.
    room: u64,
    /// The default limit at which a reply was cut off, and the error of that reply.
    cut: Option<(u64, Error)>,
}

/// What is different in the next request.
#[derive(PartialEq)]
pub(super) enum Change {
    Settings,
    Plan,
}

impl<'r, 'a> Approach<'r, 'a> {
    /// `None` if no strategy can express the type.
    pub fn new(job: &'r Job<'a>, client: &'r Client) -> Option<Approach<'r, 'a>> {
        Some(Approach {
            job,
            client,
            plan: Plan::first(job, client, &[])?,
            tried: Vec::new(),
            suspects: Vec::new(),
            has_tried_in_vain: false,
            room: u64::MAX,
            cut: None,
        })
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    fn default_limit(&self) -> u64 {
        lock(&self.client.shared.learnt).default_limit().min(self.room)
    }

    /// Takes out of `request` what the model is known to refuse.
    pub fn adjust(&self, request: &mut Request) {
        request.default_limit = self.default_limit();
        let learnt = lock(&self.client.shared.learnt);
        for setting in learnt.refused_settings.iter().chain(&self.suspects) {
            request.leave_out(*setting);
        }
        request.leave_out_thinking(|turn| learnt.is_void(turn));
    }

    /// A request got through, so the suspects were to blame.
    pub fn replied(&mut self) {
        lock(&self.client.shared.learnt).refused_settings.extend(self.suspects.drain(..));
    }

    /// Raises the default limit, at which a reply was cut off. Gives the error back if there is no higher one.
    pub fn raise_limit(&mut self, limit: u64, error: Error) -> Result<(), Cause> {
        lock(&self.client.shared.learnt).needs_long_replies = true;
        self.cut = Some((limit, error));
        self.check_limit()
    }

    /// The same limit would buy the same cut-off reply.
    fn check_limit(&self) -> Result<(), Cause> {
        match &self.cut {
            Some((limit, error)) if self.default_limit() <= *limit => Err(Cause::Reply(error.clone())),
            _ => Ok(()),
        }
    }

    /// Learns from the `error` that `request` met. Fails if that leaves no other way to ask.
    pub fn change(&mut self, error: &ModelError, request: &Request, requests_left: usize) -> Result<Change, Cause> {
        let learnt = || lock(&self.client.shared.learnt);
        // The last request is better spent on the next strategy than on a second trial.
        let skips_trial = self.has_tried_in_vain && requests_left <= 1;
        match (error.remedy.as_deref(), error.unsupported) {
            (Some(Remedy::LeaveOut(Setting::Thinking)), _) => learnt().void(request.signed_turns()),
            // An answer without them would be paid for in vain.
            (Some(Remedy::LeaveOut(Setting::Logprobs)), _) if self.client.settings.needs_logprobs => {
                learnt().refused_settings.insert(Setting::Logprobs);
                return Err(no_logprobs(self.client, &error.message));
            }
            (Some(Remedy::LeaveOut(setting)), _) => drop(learnt().refused_settings.insert(*setting)),
            (Some(Remedy::LargestLimit(tokens)), _) => learnt().largest_limit = Some(*tokens),
            (Some(Remedy::SmallerLimit(tokens)), _) => self.room = *tokens,
            (Some(Remedy::TryWithout(_)), Some(what)) if skips_trial => return self.step_down(what, error),
            (Some(Remedy::TryWithout(suspects)), _) => self.suspects.extend(suspects),
            (None, Some(what)) => {
                let schema = self.job.schema_hash();
                learnt().turn_down(self.plan.strategy, schema, what);
                return self.step_down(what, error);
            }
            (None, None) => return Err(Cause::Model(error.clone())),
        }
        self.check_limit().map(|()| Change::Settings)
    }

    fn step_down(&mut self, what: Unsupported, error: &ModelError) -> Result<Change, Cause> {
        self.has_tried_in_vain |= !self.suspects.is_empty();
        self.suspects.clear();
        if !what.spares(self.plan.strategy) {
            self.tried.push(self.plan.strategy);
        }
        if what.all_tools && !what.strict_only && error.remedy.is_some() {
            self.tried.extend([Strategy::ToolCall, Strategy::AutoToolCall]);
        }
        self.plan = Plan::first(self.job, self.client, &self.tried).ok_or_else(|| Cause::Model(error.clone()))?;
        Ok(Change::Plan)
    }
}
