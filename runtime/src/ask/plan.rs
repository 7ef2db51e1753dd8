//! One strategy made ready for one call: what is sent, and what is said of a refused reply.

use super::client::Client;
use super::dialect::{Dialect, Rewritten};
use super::history;
use super::job::Job;
use super::reply::Reply;
use super::request::{Request, ToolSpec};
use super::strategy::Strategy;
use super::tools::Offer;
use super::waiting::lock;
use super::wording::{Wording, echo};
use crate::schema::shape::{Kind, Shapes};
use crate::{Error, ErrorKind, Message, Parser, Role};

/// From this many bytes on, the fragment follows the request, so that it stays near the answer.
const LONG_REQUEST: usize = 2000;
const TOOL_DESCRIPTION: &str = "Give the answer.";

/// What follows the caller's messages when the loop asks again.
#[derive(Clone, Default)]
pub(super) struct Refused {
    pub messages: Vec<Message>,
    /// The reply that the last two of them stand for.
    pub reply: Option<Reply>,
    /// That reply answered the feedback on an earlier one, which is no longer sent.
    pub lacks_earlier_turns: bool,
}

pub(super) struct Plan {
    pub strategy: Strategy,
    pub parser: Parser,
    pub name: String,
    pub wording: Wording,
    /// An agent's tools.
    pub offer: Option<Offer>,
    schema: Option<Rewritten>,
    fragment: String,
}

fn answer_name(name: &str) -> String {
    let name = history::tool_name(name).replace('-', "_");
    if name.starts_with('_') { "answer".to_owned() } else { name }
}

/// The strategies of `client` that suit `job`. An agent is free to talk, unless the client only forces calls.
fn strategies(job: &Job<'_>, client: &Client) -> Vec<Strategy> {
    let all = &client.settings.strategies;
    let suits_agent = |strategy: &Strategy| match strategy {
        Strategy::Native => false,
        Strategy::ToolCall => client.shared.takes_tools && !all.contains(&Strategy::AutoToolCall),
        Strategy::AutoToolCall => client.shared.takes_tools,
        Strategy::Text => true,
    };
    let suitable: Vec<Strategy> = all.iter().copied().filter(|way| job.tools.is_none() || suits_agent(way)).collect();
    if suitable.is_empty() && job.tools.is_some() { vec![Strategy::Text] } else { suitable }
}

/// The caller's messages, less those whose text a tool or a model wrote.
fn holds(messages: &[Message], text: &str) -> bool {
    messages.iter().any(|message| !message.is_foreign() && message.text().contains(text))
}

impl Plan {
    /// The first strategy that can express the type, of those that the provider has not rejected.
    ///
    /// The last of all is tried whatever is remembered of it, unless this call has `tried` it.
    pub fn first(job: &Job<'_>, client: &Client, tried: &[Strategy]) -> Option<Plan> {
        let mut open = strategies(job, client);
        let mut takes_strict = true;
        if !lock(&client.shared.learnt).takes_all() {
            let (schema, last) = (job.schema_hash(), open.last().copied());
            let learnt = lock(&client.shared.learnt);
            open.retain(|strategy| Some(*strategy) == last || learnt.takes(*strategy, schema));
            takes_strict = learnt.takes_strict(schema);
        }
        open.retain(|strategy| !tried.contains(strategy));
        open.into_iter().find_map(|strategy| Plan::new(job, client, strategy, takes_strict))
    }

    fn new(job: &Job<'_>, client: &Client, strategy: Strategy, takes_strict: bool) -> Option<Plan> {
        let settings = &client.settings;
        let dialect = settings.dialect.unwrap_or_else(|| client.shared.model.dialect_for(strategy));
        let dialect = if dialect.strict && strategy.uses_tool() && !takes_strict { dialect.loose() } else { dialect };
        // A small model gets a number right far more often inside an object than as its first token.
        let wraps = matches!(job.schema.shapes().core(Shapes::ROOT), Kind::Integer(_) | Kind::Number(_))
            && !holds(&job.messages, job.schema.prompt());
        let (offer, schema) = match (&job.tools, strategy) {
            (Some(tools), _) => (Some(Offer::new(tools, &job.schema, strategy, dialect)?), None),
            (None, Strategy::Text) => (None, wraps.then(|| Dialect::JSON_SCHEMA.rewrite(&job.schema, true)).flatten()),
            (None, Strategy::Native) => (None, Some(dialect.rewrite(&job.schema, wraps)?)),
            (None, _) => (None, Some(dialect.for_tool(&job.schema)?)),
        };
        let parser = match job.schema.has_quotes() || job.tools.is_some() {
            true => job.truth.parser(&settings.parser, &job.schema, &job.messages),
            false => settings.parser.clone(),
        };
        let parser = schema.iter().fold(parser, |parser, schema| schema.reader(parser));
        let fragment = schema.as_ref().and_then(Rewritten::prompt).unwrap_or_else(|| job.schema.prompt().to_owned());
        let (schema, name) = (schema.filter(|_| strategy != Strategy::Text), answer_name(job.schema.name()));
        Some(Plan { strategy, parser, name, wording: settings.wording.clone(), offer, schema, fragment })
    }

    /// Native output gets the fragment too: local servers never show the model the schema.
    fn instruction(&self) -> String {
        self.wording.instruction(&match (self.strategy, self.parser.tag_name()) {
            (Strategy::ToolCall | Strategy::AutoToolCall, _) => format!("Answer by calling the tool {}.", self.name),
            (Strategy::Text, Some(tag)) => format!("{}\nPut the answer between [{tag}] and [/{tag}].", self.fragment),
            _ => self.fragment.clone(),
        })
    }

    /// Adds the instruction to the request that opens the conversation, where it stays as the conversation grows.
    ///
    /// Turns that the caller did not give are experiences, and the request follows them. Examples open the conversation
    /// too: a small model that reads the template after them follows the template, and fills fields that have no value.
    fn instruct(&self, job: &Job<'_>, messages: &mut Vec<Message>) {
        let instruction = self.instruction();
        if instruction.is_empty() || (holds(&job.messages, &self.fragment) && !self.strategy.uses_tool()) {
            return;
        }
        let is_answer = |pair: &[Message]| pair[0].role() == Role::User && pair[1].role() == Role::Assistant;
        let has_examples = job.client.examples.is_some() && !self.strategy.uses_tool();
        let goes_first = (is_conversation(job) || has_examples) && !job.is_mending;
        let opening = if goes_first { messages.windows(2).position(is_answer) } else { None };
        let at = opening.unwrap_or(messages.len().saturating_sub(1));
        let is_template = instruction.contains('\n') && !self.parser.asked.wrapped;
        match messages.get_mut(at).filter(|message| message.role() == Role::User) {
            // With a template last, a small model fills that in and forgets the request.
            Some(request) if is_template && request.text().len() < LONG_REQUEST => {
                *request = request.saying(format!("{instruction}\n\n{}", request.text()))
            }
            Some(request) => *request = request.saying(format!("{}\n\n{instruction}", request.text())),
            None => messages.push(Message::user(instruction)),
        }
    }

    /// `messages` are [`history::expanded`], and so are the refused ones.
    pub fn request(&self, job: &Job<'_>, messages: &[Message], refused: &Refused) -> Request {
        let mut request = Request::new(Vec::new());
        request.strategy = self.strategy;
        match &self.offer {
            Some(offer) if self.strategy.uses_tool() => {
                (request.messages, request.tools) = ([messages, &refused.messages].concat(), offer.specs());
            }
            Some(offer) => {
                request.messages = history::as_text(&[messages, &refused.messages].concat());
                brief(&mut request.messages, self.wording.instruction(&offer.prompt()));
            }
            None => {
                request.messages = history::as_text(messages);
                self.instruct(job, &mut request.messages);
                request.messages.extend_from_slice(&refused.messages);
                request.refused = refused.reply.clone();
                request.lacks_earlier_turns = refused.lacks_earlier_turns;
                let spec = |schema: &Rewritten| {
                    ToolSpec::new(&self.name, TOOL_DESCRIPTION, &schema.json).strict(schema.is_strict)
                };
                request.answer = self.schema.as_ref().map(spec);
            }
        }
        request
    }

    /// The messages that a refused reply answered, for a request that offers none of the job's tools.
    pub fn as_answered(&self, job: &Job<'_>, messages: &[Message]) -> Vec<Message> {
        match self.offer {
            Some(_) => history::as_text(messages),
            None => self.request(job, messages, &Refused::default()).messages,
        }
    }

    /// A refused `text` and its feedback, or nothing if the caller wants no feedback.
    pub fn objection(&self, job: &Job<'_>, reply: &Reply, text: &str, error: &Error) -> Vec<Message> {
        // Some servers drop tools without a word, and in a long conversation the fragment is far away.
        let has_missed_type = match self.strategy.uses_tool() {
            true => reply.calls.is_empty(),
            false => is_conversation(job) && error.kind() == ErrorKind::NoAnswer,
        };
        let reminder = self.offer.as_ref().map(Offer::reminder).or(has_missed_type.then(|| self.fragment.clone()));
        match self.wording.feedback(error, reminder.as_deref()) {
            feedback if feedback.is_empty() => Vec::new(),
            feedback => vec![Message::assistant(echo(text, error)), Message::user(feedback)],
        }
    }
}

fn is_conversation(job: &Job<'_>) -> bool {
    job.tools.is_some() || job.messages.iter().any(|message| message.role() == Role::Assistant)
}

/// Adds standing instructions. Many templates take only one system message, and only at the start.
fn brief(messages: &mut Vec<Message>, text: String) {
    match messages.first_mut().filter(|first| first.role() == Role::System) {
        _ if text.is_empty() => {}
        Some(first) => *first = first.saying(format!("{}\n\n{text}", first.text())),
        None => messages.insert(0, Message::system(text)),
    }
}
