//! How sure a model was of each value, from the probabilities of its tokens, and what is done with an unsure one.

mod aligned;
mod chance;
mod dropping;
mod extent;
mod rating;
mod surface;

use std::collections::{BTreeMap, BTreeSet};

use super::client::Client;
use super::failure::{AskErrorKind, Cause, ModelError, Remedy};
use super::job::Job;
use super::origins::Accepted;
use super::setting::Setting;
use super::waiting::lock;
use crate::Ending;

/// What a call asks of its values' confidence.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Wish {
    pub is_told: bool,
    pub least: Option<f64>,
    pub drops_unsure: bool,
    pub trusts_last: bool,
}

impl Wish {
    pub fn wants_logprobs(self) -> bool {
        self.is_told || self.least.is_some()
    }

    /// What holds for the call's model at `index`, of `models`. While there is a next one, nothing is dropped.
    pub fn of_model(self, index: usize, models: usize) -> Wish {
        match index + 1 == models {
            true if self.trusts_last && index > 0 => Wish { is_told: self.wants_logprobs(), least: None, ..self },
            true => self,
            false => Wish { drops_unsure: false, ..self },
        }
    }

    /// `client` as it is to ask. A tool call has no probabilities, so it is used only if nothing else is allowed.
    pub fn prepare(self, client: &Client) -> Client {
        let mut client = client.clone();
        let settings = &mut client.settings;
        if self.wants_logprobs() && client.shared.model.may_have_logprobs() {
            settings.sampling.logprobs = true;
            settings.needs_logprobs = self.least.is_some();
            if !settings.strategies.iter().all(|strategy| strategy.uses_tool()) {
                settings.strategies.retain(|strategy| !strategy.uses_tool());
            }
        }
        client
    }

    /// Fails if there is a threshold, and `client` is known to give no probabilities.
    pub fn check(self, client: &Client) -> Result<(), Cause> {
        let is_refused = lock(&client.shared.learnt).refused_settings.contains(&Setting::Logprobs);
        let gives_none = is_refused || !client.shared.model.may_have_logprobs();
        if gives_none && self.least.is_some() { Err(no_logprobs(client, "")) } else { Ok(()) }
    }
}

/// The error of a threshold that cannot be applied. `why` has the provider's own words, if it refused.
pub(super) fn no_logprobs(client: &Client, why: &str) -> Cause {
    let model = client.shared.model_name.as_deref().unwrap_or("the model");
    let why = if why.is_empty() { String::new() } else { format!(" ({why})") };
    let message = format!("{model} gives no log-probabilities, which a minimum confidence needs{why}");
    let mut error = ModelError::new(AskErrorKind::BadRequest, message).lasting();
    error.remedy = Some(Box::new(Remedy::LeaveOut(Setting::Logprobs)));
    Cause::Model(error)
}

/// Whether `cause` is that error. Going on to another model would hide it, and send every call there.
pub(super) fn lacks_logprobs(cause: &Cause) -> bool {
    cause.model_error().is_some_and(|error| error.remedy.as_deref() == Some(&Remedy::LeaveOut(Setting::Logprobs)))
}

/// How sure the model was of an answer.
#[derive(Clone, Debug, Default)]
pub(super) struct Sureness {
    /// Of each scalar, empty list and absent field, by path.
    ratings: BTreeMap<String, Option<f64>>,
    pub dropped: Vec<String>,
}

impl Sureness {
    pub fn known(&self) -> impl Iterator<Item = (&str, f64)> {
        self.ratings.iter().filter_map(|(path, rating)| Some((path.as_str(), (*rating)?)))
    }

    /// That of the value at `path`, or the least of those within it.
    pub fn at(&self, path: &str) -> Option<f64> {
        if let Some(rating) = self.ratings.get(path) {
            return *rating;
        }
        let starting =
            |start: String| self.ratings.range(start.clone()..).take_while(move |it| it.0.starts_with(&start));
        let starts = if path.is_empty() { vec![String::new()] } else { vec![format!("{path}."), format!("{path}[")] };
        let within = starts.into_iter().flat_map(starting).map(|(_, rating)| *rating);
        within.reduce(|least, next| Some(least?.min(next?)))?
    }

    fn undecided(&self, path: &str, least: f64, more: &str) -> Cause {
        let name = if path.is_empty() { "the answer" } else { path };
        let message = match self.at(path) {
            Some(rating) => format!("the model is unsure of {name}: its confidence is {rating}, below {least}{more}"),
            None => format!("the confidence of {name} is not known: the reply's log-probabilities do not cover it"),
        };
        Cause::of(AskErrorKind::Undecided, message)
    }
}

/// Rates an answer and holds it to the threshold, which may take values out of it.
pub(super) async fn weigh(
    job: &Job<'_>,
    client: &Client,
    wish: Wish,
    answer: &mut Accepted,
) -> Result<Sureness, Cause> {
    if !wish.wants_logprobs() {
        return Ok(Sureness::default());
    }
    let mut sureness = Sureness { ratings: rating::rate(answer, &job.schema), dropped: Vec::new() };
    let Some(least) = wish.least else { return Ok(sureness) };
    if answer.origins.replies().all(|written| written.reply.logprobs.is_empty()) {
        return Err(no_logprobs(client, ""));
    }
    let weakest = sureness.ratings.iter().min_by(|a, b| a.1.unwrap_or(-1.0).total_cmp(&b.1.unwrap_or(-1.0)));
    match weakest {
        Some((path, None)) => return Err(sureness.undecided(path, least, "")),
        Some((path, Some(rating))) if *rating < least && !wish.drops_unsure => {
            return Err(sureness.undecided(path, least, ""));
        }
        _ => {}
    }
    let unsure: BTreeSet<&str> = sureness.known().filter(|(_, rating)| *rating < least).map(|(path, _)| path).collect();
    let (json, dropped) = dropping::without(answer.checked.view(), &job.schema, &unsure)
        .map_err(|path| sureness.undecided(path, least, ", and it is not optional"))?;
    if let Some(first) = dropped.first() {
        let needed = || sureness.undecided(first, least, ", and the answer is not valid without it");
        let parser = job.truth.parser(&client.settings.parser, &job.schema, &job.messages).ending(Ending::Stopped);
        let checked = parser.check(&job.schema, &json, job.verify).map_err(|_| needed())?;
        job.validate(&checked)
            .await
            .map_err(|cause| if cause.kind() == AskErrorKind::Unfit { needed() } else { cause })?;
        answer.checked = checked;
    }
    sureness.dropped = dropped;
    Ok(sureness)
}
