//! Asks again for only the faulty places of a large answer, and puts the new values in.
//!
//! The refused reply is not sent back, and no other turn carries thinking, so the request breaks no provider's rule
//! on what a thinking block is bound to.

mod draft;
mod faults;
mod subschema;

use std::fmt::Write;
use std::sync::Arc;

use draft::Draft;
pub(super) use faults::is_local;
use faults::{Fault, faults};
use subschema::Walker;

use super::job::Job;
use super::origins::{Origins, Written};
use super::plan::Plan;
use super::reading;
use super::reply::Reply;
use crate::parser::Checked;
use crate::{Ending, Error, Grade, LlmOutput, Message, Parser, Problem, Schema, Segment};

/// One request for the faulty places of a draft.
pub(super) struct Mending {
    draft: Draft,
    faults: Vec<Fault>,
    /// Of the reply that is asked for.
    schema: Schema,
    /// That of the refused reply, whose dialect the draft is in.
    parser: Parser,
}

/// What a mending reply gave.
pub(super) struct Mended {
    pub written: Arc<Written>,
    /// The whole answer, or what is still wrong with it.
    pub checked: Result<Checked, Error>,
    pub origins: Origins,
    /// The draft with the new values. There is none if the model did not give them.
    pub patched: Option<Patched>,
}

pub(super) struct Patched(Draft);

/// The smallest reply that `job` mends, in bytes. A caller's own feedback is meant for a whole answer.
pub(super) fn threshold(job: &Job<'_>) -> usize {
    let settings = &job.client.settings;
    if settings.wording.feedback.is_some() { usize::MAX } else { settings.mend_from }
}

fn paths(error: &Error) -> Vec<&str> {
    error.problems().iter().map(Problem::path).collect()
}

impl Mending {
    /// `None` if the answer must be asked for whole. `fitted` is there if only a validator refused it.
    pub fn new(
        job: &Job<'_>,
        parser: &Parser,
        written: &Arc<Written>,
        fitted: Option<&Checked>,
        error: &Error,
    ) -> Option<Mending> {
        if !is_local(error) || written.text.len() < threshold(job) || written.reply.ending == Ending::Cut {
            return None;
        }
        let mut untyped = parser.clone().max_grade(Grade::Syntax).ending(written.reply.ending);
        untyped.asked = Default::default();
        let untyped = untyped.check(serde_json::Value::llm_schema(), &written.text, |_| Ok(())).ok()?;
        let whole = Draft::of(untyped.view(), 0, written)?;
        // The draft must be what the type made of the reply, or else more than the faulty places would change.
        let reads_alike = |draft: &Draft| match (parser.check(&job.schema, &draft.text().0, job.verify), fitted) {
            (Ok(again), Some(fitted)) => again.view().json(0) == fitted.view().json(0),
            (Err(again), None) => paths(&again) == paths(error),
            _ => false,
        };
        const MOST_WRAPPERS: usize = 3;
        let drafts: Vec<&Draft> =
            std::iter::successors(Some(&whole), |draft| draft.bulk()).take(MOST_WRAPPERS).collect();
        let large = drafts.into_iter().rev().filter(|draft| draft.size() >= threshold(job) && reads_alike(draft));
        { large }.find_map(|draft| Mending::of_draft(job, parser, draft.clone(), error))
    }

    fn of_draft(job: &Job<'_>, parser: &Parser, draft: Draft, error: &Error) -> Option<Mending> {
        let walker = Walker::new(&job.schema)?;
        let faults = faults(&draft, error, &walker)?;
        let places: Vec<_> = faults.iter().map(|fault| (fault.key.as_str(), &fault.place)).collect();
        let schema = walker.schema_of(job.schema.name(), &places)?;
        Some(Mending { draft, faults, schema, parser: parser.clone() })
    }

    /// The next request, for what is still wrong. `None` if the model has only repeated itself.
    pub fn again(&self, job: &Job<'_>, Patched(draft): Patched, error: &Error) -> Option<Mending> {
        let has_changed = draft.text().0 != self.draft.text().0;
        has_changed.then(|| Mending::of_draft(job, &self.parser, draft, error))?
    }

    /// The places that are asked for.
    pub fn paths(&self) -> Vec<String> {
        self.faults.iter().map(|fault| fault.problems[0].path().to_owned()).collect()
    }

    /// What tells the model which value `path` is: its row, or else the item before it.
    fn surroundings(&self, path: &[Segment]) -> String {
        let rows = (1..path.len()).rev().filter_map(|length| self.draft.get(&path[..length]));
        if let Some(row) = rows.take(1).find(|row| row.members().len() > usize::from(self.draft.get(path).is_some())) {
            return format!(" in {}", row.excerpt());
        }
        let before = path.iter().enumerate().rev().find_map(|(at, segment)| match segment {
            Segment::Index(index) => self.draft.get(&[&path[..at], &[Segment::Index(index.checked_sub(1)?)]].concat()),
            _ => None,
        });
        before.map_or(String::new(), |item| format!(", after {}", item.excerpt()))
    }

    fn request_text(&self) -> String {
        let mut text =
            "Your answer has mistakes. The rest of it is kept, so give only the corrected values.\n".to_owned();
        for fault in &self.faults {
            let place = format!("{}{}", fault.problems[0].path(), self.surroundings(fault.path()));
            let _ =
                if place == fault.key { write!(text, "- {place}") } else { write!(text, "- {} is {place}", fault.key) };
            for problem in &fault.problems {
                let inner = if problem.segments() == fault.path() { "" } else { problem.path() };
                let colon = if inner.is_empty() { "" } else { ": " };
                let _ = write!(text, ": {inner}{colon}expected {}, found {}", problem.expected(), problem.found());
            }
            text.push('\n');
        }
        text.trim_end().to_owned()
    }

    /// The call for the faulty places. `first` are the messages of the request that was answered, as text.
    pub fn job<'a>(&self, job: &Job<'a>, mut first: Vec<Message>) -> Job<'a> {
        first.iter_mut().for_each(|message| message.native = None);
        first.push(Message::assistant("(I gave the whole answer.)"));
        first.push(Message::user(self.request_text()));
        let mut truth = job.truth.clone();
        truth.checks_quotes = Some(false);
        Job { schema: self.schema.clone(), messages: first, tools: None, is_mending: true, truth, ..job.clone() }
    }

    /// Reads the reply to [`Mending::job`], which was asked by `plan`.
    pub fn read(&self, job: &Job<'_>, plan: &Plan, reply: &Reply) -> Mended {
        // The values are checked in their places, so that a problem has its true path.
        let keys = Schema::from_keys(self.faults.iter().map(|fault| &fault.key));
        let (text, values) = reading::value(plan, &Job { schema: keys, verify: |_| Ok(()), ..job.clone() }, reply);
        let written = Arc::new(Written { reply: reply.clone(), text: text.clone() });
        match values.as_ref().ok().and_then(|values| self.patched(values, &written)) {
            Some(draft) => {
                let (whole, origins) = draft.text();
                let checked = self.parser.clone().ending(Ending::Unknown).check(&job.schema, &whole, job.verify);
                Mended { written, checked, origins, patched: Some(Patched(draft)) }
            }
            // Some models write the whole answer again, whatever they are asked.
            None => {
                let whole = self.parser.clone().ending(reply.ending).check(&job.schema, &text, job.verify);
                let checked = whole.map_err(|error| values.err().unwrap_or(error));
                Mended { origins: Origins::of(written.clone()), written, checked, patched: None }
            }
        }
    }

    fn patched(&self, values: &Checked, written: &Arc<Written>) -> Option<Draft> {
        let mut draft = self.draft.clone();
        for fault in &self.faults {
            let value = Draft::of(values.view(), values.view().member(0, &fault.key)?, written)?;
            let is_left_out = value.is_null() && !fault.place.is_required;
            draft.set(fault.path(), (!is_left_out).then_some(value));
        }
        Some(draft)
    }
}
