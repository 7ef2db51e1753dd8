//! Asks again for only the faulty places of a large answer, and puts the new values in.
//!
//! The refused reply is not sent back, and no other turn carries thinking, so the request breaks no provider's rule
//! on what a thinking block is bound to.

mod draft;
mod faults;
mod passage;
mod subschema;

use std::fmt::Write;
use std::sync::Arc;

use draft::{Draft, Reading};
pub(super) use faults::is_local;
use faults::{Fault, Locate, faults};
use passage::Passages;
use serde_json::json;
use subschema::Walker;

use super::job::Job;
use super::origins::{Origins, Written};
use super::plan::Plan;
use super::reading;
use super::reply::Reply;
use crate::parser::Checked;
use crate::{Ending, Error, Grade, LlmOutput, Message, Parser, Problem, Schema, Segment};

/// How many objects may stand around an answer, as in a call written as JSON.
const MOST_WRAPPERS: usize = 2;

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

/// The JSON in a reply, with no type to change it.
fn untyped_draft(parser: &Parser, written: &Arc<Written>) -> Option<Draft> {
    let mut untyped = parser.clone().max_grade(Grade::Syntax).ending(written.reply.ending);
    untyped.asked = Default::default();
    let untyped = untyped.check(serde_json::Value::llm_schema(), &written.text, |_| Ok(())).ok()?;
    Draft::of(untyped.view(), 0, &Origins::of(written.clone()), Reading::Untyped)
}

/// What may be the answer in `whole`, the innermost first.
fn unwrapped(whole: &Draft) -> Vec<&Draft> {
    let mut drafts: Vec<&Draft> =
        std::iter::successors(Some(whole), |draft| draft.bulk()).take(1 + MOST_WRAPPERS).collect();
    drafts.reverse();
    drafts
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
        let origins = Origins::of(written.clone());
        if let Some(fitted) = fitted {
            let is_large = fitted.view().json(0).len() >= threshold(job);
            return is_large.then(|| Mending::of_fitted(job, parser, fitted, &origins, error))?;
        }
        let whole = untyped_draft(parser, written)?;
        unwrapped(&whole).into_iter().filter(|draft| draft.size() >= threshold(job)).find_map(|draft| {
            // The draft must be what the type made of the reply, or else more than the faulty places would change.
            let again = parser.check(&job.schema, &draft.text().0, job.verify).err()?;
            (paths(&again) == paths(error)).then(|| Mending::of_draft(job, parser, draft.clone(), &again))?
        })
    }

    /// A validator's paths are those of the value that it was given, from which rows may have been dropped.
    fn of_fitted(
        job: &Job<'_>,
        parser: &Parser,
        fitted: &Checked,
        origins: &Origins,
        error: &Error,
    ) -> Option<Mending> {
        let draft = Draft::of(fitted.view(), 0, origins, Reading::Typed)?;
        let again = parser.check(&job.schema, &draft.text().0, job.verify).ok()?;
        if again.view().json(0) != fitted.view().json(0) {
            return None;
        }
        Mending::of_problems(job, parser, draft, error, faults::by_path)
    }

    /// `error` is what the type has against the text of `draft`.
    fn of_draft(job: &Job<'_>, parser: &Parser, draft: Draft, error: &Error) -> Option<Mending> {
        Mending::of_problems(job, parser, draft, error, faults::by_span)
    }

    fn of_problems(job: &Job<'_>, parser: &Parser, draft: Draft, error: &Error, locate: Locate) -> Option<Mending> {
        let walker = Walker::new(&job.schema)?;
        let faults = faults(&draft, error, &walker, locate)?;
        let places: Vec<_> = faults.iter().map(|fault| (fault.key.as_str(), &fault.place)).collect();
        let schema = walker.schema_of(job.schema.name(), &places)?;
        Some(Mending { draft, faults, schema, parser: parser.clone() })
    }

    /// The next request, for what is still wrong. `None` if the model has only repeated itself.
    pub fn again(
        &self,
        job: &Job<'_>,
        Patched(draft): Patched,
        fitted: Option<&Checked>,
        error: &Error,
    ) -> Option<Mending> {
        let (text, origins) = draft.text();
        match fitted {
            _ if text == self.draft.text().0 => None,
            Some(fitted) => Mending::of_fitted(job, &self.parser, fitted, &origins, error),
            None => Mending::of_draft(job, &self.parser, draft, error),
        }
    }

    /// The places that are asked for.
    pub fn paths(&self) -> Vec<String> {
        self.faults.iter().map(|fault| fault.problems[0].path().to_owned()).collect()
    }

    /// What tells the model which value stands at `path` of `holed`: its row, the row around that, and its neighbour
    /// where the row does not tell.
    fn surroundings(holed: &Draft, path: &[Segment]) -> String {
        let mut rows = (1..path.len()).rev().filter_map(|length| holed.get(&path[..length]));
        let rows: Vec<&Draft> = rows.by_ref().filter(|row| row.members().len() > 1).take(2).collect();
        let mut text: String = rows.iter().map(|row| format!(" in {}", row.excerpt())).collect();
        let Some((at, Segment::Index(index))) =
            path.iter().enumerate().rfind(|(_, step)| matches!(step, Segment::Index(_)))
        else {
            return text;
        };
        let items = holed.get(&path[..at]).map_or(&[][..], Draft::items);
        if items.iter().filter(|item| item.is_like(&items[*index])).nth(1).is_some() {
            let before = index.checked_sub(1).map(|before| format!(", after {}", items[before].excerpt()));
            let _ = write!(text, " (item {} of {}{})", index + 1, items.len(), before.unwrap_or_default());
        }
        text
    }

    /// The draft with a hole for each faulty scalar.
    fn holed(&self) -> Draft {
        let mut holed = self.draft.clone();
        for fault in &self.faults {
            if self.draft.get(&fault.at).is_none_or(Draft::is_scalar) {
                holed.set(&fault.at, Some(self.draft.hole()));
            }
        }
        holed
    }

    fn request_text(&self, passages: &Passages) -> String {
        let holed = self.holed();
        let mut text =
            "Your answer has mistakes. The rest of it is kept, so give only the corrected values.".to_owned();
        for fault in &self.faults {
            let _ = write!(text, "\n- {}", fault.key);
            if let Some(nested) = holed.get(&fault.at).filter(|value| !value.is_scalar()) {
                let _ = write!(text, ", now {},", nested.excerpt());
            }
            text += &Mending::surroundings(&holed, &fault.at);
            for problem in &fault.problems {
                let inner = if problem.segments() == fault.path() { "" } else { problem.path() };
                let colon = if inner.is_empty() { "" } else { ": " };
                let _ = write!(text, ": {inner}{colon}expected {}, found {}", problem.expected(), problem.found());
            }
            let row = holed.get(&fault.at[..fault.at.len() - 1]).filter(|_| fault.at.len() > 1);
            if let Some(passage) = row.and_then(|row| passages.of_row(row)) {
                let _ = write!(text, ". The text says: {}", json!(passage));
            }
        }
        text
    }

    /// The call for the faulty places. `first` are the messages of the request that was answered, as text.
    pub fn job<'a>(&self, job: &Job<'a>, mut first: Vec<Message>) -> Job<'a> {
        first.iter_mut().for_each(|message| message.native = None);
        first.push(Message::assistant("(I gave the whole answer.)"));
        first.push(Message::user(self.request_text(&Passages::of(job))));
        let mut truth = job.truth.clone();
        truth.checks_quotes = Some(false);
        Job { schema: self.schema.clone(), messages: first, tools: None, is_mending: true, truth, ..job.clone() }
    }

    /// Reads the reply to [`Mending::job`], which was asked by `plan`.
    pub fn read(&self, job: &Job<'_>, plan: &Plan, reply: &Reply) -> Mended {
        // The values are checked in their places, so that a problem has its true path.
        let keys = self.loose_schema();
        let (text, values) = reading::value(plan, &Job { schema: keys, verify: |_| Ok(()), ..job.clone() }, reply);
        let written = Arc::new(Written { reply: reply.clone(), text: text.clone() });
        let patched = values.as_ref().ok().and_then(|values| self.patched(values, &Origins::of(written.clone())));
        // Some models write the whole answer again, whatever they are asked.
        match patched.or_else(|| self.patched_from_whole(&written)) {
            Some(draft) => {
                let (whole, origins) = draft.text();
                let checked = self.parser.clone().ending(Ending::Unknown).check(&job.schema, &whole, job.verify);
                Mended { written, checked, origins, patched: Some(Patched(draft)) }
            }
            // Its rows are not those of the draft, so it is judged as a new answer.
            None => {
                let whole = self.parser.clone().ending(reply.ending).check(&job.schema, &text, job.verify);
                let checked = whole.map_err(|error| values.err().unwrap_or(error));
                Mended { origins: Origins::of(written.clone()), written, checked, patched: None }
            }
        }
    }

    /// The draft with only the faulty places of a reply that is the whole answer, if each stands in the same row.
    fn patched_from_whole(&self, written: &Arc<Written>) -> Option<Draft> {
        let whole = untyped_draft(&self.parser, written)?;
        let holed = self.holed();
        unwrapped(&whole).into_iter().find_map(|new| {
            let mut draft = self.draft.clone();
            for Fault { at, .. } in &self.faults {
                if !new.has_same_row(&holed, at) {
                    return None;
                }
                draft.set(at, Some(new.get(at)?.clone()));
            }
            Some(draft)
        })
    }

    /// The keys that are asked for, with values of any type. Further keys are kept, so that they can be judged.
    fn loose_schema(&self) -> Schema {
        let keys: Vec<&str> = self.faults.iter().map(|fault| fault.key.as_str()).collect();
        let any = json!({"type": ["string", "number", "boolean", "null", "array", "object"]});
        let properties = serde_json::Map::from_iter(keys.iter().map(|key| ((*key).to_owned(), json!({}))));
        let schema = json!({"type": "object", "properties": properties, "required": keys, "additionalProperties": any});
        schema.to_string().parse().unwrap_or_else(|_| Schema::from_keys(keys))
    }

    /// Whether a member that was not asked for only repeats the row of the one faulty place.
    fn is_of_row(&self, key: &str, value: &Draft) -> bool {
        let [Fault { at, .. }] = &self.faults[..] else { return false };
        let sibling = [&at[..at.len() - 1], &[Segment::Key(key.to_owned())]].concat();
        self.draft.get(&sibling).is_some_and(|old| old.text().0 == value.text().0)
    }

    fn patched(&self, values: &Checked, origins: &Origins) -> Option<Draft> {
        let values = Draft::of(values.view(), 0, origins, Reading::Untyped)?;
        let mut draft = self.draft.clone();
        for (key, value) in values.members() {
            match self.faults.iter().find(|fault| fault.key == *key) {
                Some(fault) if value.is_null() && fault.place.null_removes() => draft.set(&fault.at, None),
                Some(fault) => draft.set(&fault.at, Some(value.clone())),
                None if self.is_of_row(key, value) => {}
                None => return None,
            }
        }
        Some(draft)
    }
}
