//! A call with its type erased, so that the loop is compiled once.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;

use super::client::Client;
use super::eval::held_out;
use super::failure::{AskErrorKind, Cause};
use super::tools::Toolset;
use super::truth::options::Truth;
use super::waiting::Away;
use crate::experience::is_same_text;
use crate::parser::{Checked, Verify, deserialize};
use crate::{Error, Message, Objection, Schema};

pub(super) type Validator<'a> = Arc<dyn Fn(&Checked) -> BoxFuture<'a, Result<(), Objection>> + Send + Sync + 'a>;

#[derive(Clone)]
pub(super) struct Job<'a> {
    pub client: Client,
    pub schema: Schema,
    pub messages: Vec<Message>,
    pub verify: Verify,
    pub about: Option<String>,
    /// The text of the case that is being measured, whose answer the model must not be shown.
    pub held_out: Option<Arc<str>>,
    pub validators: Vec<Validator<'a>>,
    /// An agent's tools.
    pub tools: Option<Toolset>,
    /// What was wrong with how the call was set up.
    pub flaw: Option<String>,
    pub away: Away,
    pub truth: Truth,
    /// It asks for the faulty places of another job's answer.
    pub is_mending: bool,
}

impl<'a> Job<'a> {
    pub fn new<T: DeserializeOwned>(client: Client, schema: Schema, messages: Vec<Message>) -> Job<'a> {
        let verify: Verify = |view| deserialize::<T>(view).map(drop);
        let (about, validators, tools, flaw, away, truth) = Default::default();
        let held_out = held_out::current();
        Job {
            client,
            schema,
            messages,
            verify,
            about,
            held_out,
            validators,
            tools,
            flaw,
            away,
            truth,
            is_mending: false,
        }
    }

    /// Fails if no request could succeed.
    pub fn check_setup(&self) -> Result<(), Cause> {
        let of_schema = || self.schema.flaw().map(ToString::to_string);
        let flaw = self.flaw.clone().or_else(of_schema).or_else(|| self.tools.as_ref()?.flaw.clone());
        let votes_on_tools = self.tools.is_some() && !self.truth.is_plain();
        let flaw = flaw.or(votes_on_tools.then(|| "a call with tools takes no votes and no second model".to_owned()));
        let rates_tools = self.tools.is_some() && self.truth.confidence.wants_logprobs();
        let flaw = flaw.or(rates_tools.then(|| "a call with tools has no confidence".to_owned()));
        flaw.map_or(Ok(()), |flaw| Err(Cause::of(AskErrorKind::BadRequest, flaw)))
    }

    pub fn holds_out(&self, request: &str) -> bool {
        self.held_out.as_ref().is_some_and(|text| is_same_text(text, request))
    }

    /// Tells the schemas of this call from those of others.
    pub fn schema_hash(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        let of_tools = self.tools.iter().flat_map(|tools| &tools.list).map(|tool| &tool.schema);
        of_tools.chain([&self.schema]).for_each(|schema| schema.to_string().hash(&mut hasher));
        hasher.finish()
    }

    /// Runs the per-call validators.
    pub async fn validate(&self, checked: &Checked) -> Result<(), Cause> {
        for validator in &self.validators {
            let objected = |objection| Error::new(checked.view().objected(0, objection).into(), checked.view().reply);
            validator(checked).await.map_err(objected).map_err(Cause::Reply)?;
        }
        Ok(())
    }
}
