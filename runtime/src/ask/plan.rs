//! One strategy made ready for one type: what is sent, how a reply is read, and what is said of a refused one.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::call::Call;
use super::dialect::Rewritten;
use super::error::Unsupported;
use super::request::Sampling;
use super::{Dialect, Reply, Request, Strategy, lock};
use crate::parser::Checked;
use crate::schema::shape::{Kind, Shapes};
use crate::{Ending, Error, ErrorKind, Message, Parser, Role};

/// From this many bytes on, the fragment follows the request, so that it stays near the answer.
const LONG_REQUEST: usize = 2000;

/// A reply that was not taken, the text that was read of it, and why.
pub(super) struct Refused {
    pub reply: Reply,
    pub text: String,
    pub error: Error,
}

pub(super) struct Plan {
    pub strategy: Strategy,
    pub parser: Parser,
    name: String,
    schema: Option<Rewritten>,
    fragment: String,
}

fn schema_hash(call: &Call<'_>) -> u64 {
    let mut hasher = DefaultHasher::new();
    call.schema.to_string().hash(&mut hasher);
    hasher.finish()
}

/// `name` as every provider takes it.
fn tool_name(name: &str) -> String {
    let name: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).take(64).collect();
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { "answer".to_owned() }
}

impl Plan {
    /// The first strategy that can express the type, of those that the provider has not turned down.
    ///
    /// The last of all is tried whatever is remembered of it, unless this call has `tried` it.
    pub fn first(call: &Call<'_>, tried: &[Strategy]) -> Option<Plan> {
        let (settings, shared) = (&call.client.settings, &call.client.shared);
        let turned_down = lock(&shared.turned_down).clone();
        let is_turned_down = |strategy: Strategy| {
            !turned_down.is_empty()
                && settings.strategies.last() != Some(&strategy)
                && [None, Some(schema_hash(call))].iter().any(|schema| turned_down.contains(&(strategy, *schema)))
        };
        // A small model gets a number right far more often inside an object than as its first token.
        let wraps = matches!(call.schema.shapes().core(Shapes::ROOT), Kind::Integer(_) | Kind::Number(_))
            && !call.messages.iter().any(|message| message.text().contains(call.schema.prompt()));
        let mut open = settings.strategies.iter().filter(|strategy| !tried.contains(strategy));
        open.find_map(|&strategy| {
            let dialect = settings.dialect.unwrap_or_else(|| shared.model.dialect_for(strategy));
            let schema = match strategy {
                _ if is_turned_down(strategy) => return None,
                Strategy::Text => wraps.then(|| Dialect::JSON_SCHEMA.rewrite(&call.schema, true)).flatten(),
                _ if strategy.uses_tool() => Some(dialect.for_tool(&call.schema)?),
                _ => Some(dialect.rewrite(&call.schema, wraps)?),
            };
            let mut parser = settings.parser.clone();
            parser.asked = schema.as_ref().map(|schema| schema.asked).unwrap_or_default();
            let fragment =
                schema.as_ref().and_then(Rewritten::prompt).unwrap_or_else(|| call.schema.prompt().to_owned());
            let schema = schema.filter(|_| strategy != Strategy::Text);
            Some(Plan { strategy, parser, name: tool_name(call.schema.name()), schema, fragment })
        })
    }

    /// Remembers on the client that the provider turned this down.
    pub fn remember(&self, call: &Call<'_>, what: Unsupported) {
        let schema = what.schema_only.then(|| schema_hash(call));
        let tools = [Strategy::ToolCall, Strategy::AutoToolCall].into_iter().filter(|_| what.all_tools);
        lock(&call.client.shared.turned_down).extend(tools.chain([self.strategy]).map(|strategy| (strategy, schema)));
    }

    /// Native output gets the fragment too: local servers never show the model the schema.
    fn instruction(&self) -> String {
        match (self.strategy, self.parser.tag_name()) {
            (Strategy::ToolCall | Strategy::AutoToolCall, _) => format!("Answer by calling the tool {}.", self.name),
            (Strategy::Text, Some(tag)) => format!("{}\nPut the answer between [{tag}] and [/{tag}].", self.fragment),
            _ => self.fragment.clone(),
        }
    }

    /// Only the last refused reply is replayed, so that a small context is not filled with mistakes.
    pub fn request(&self, messages: &[Message], refused: Option<&Refused>, sampling: Sampling) -> Request {
        let (mut messages, instruction) = (messages.to_vec(), self.instruction());
        let is_said =
            messages.iter().any(|message| message.text().contains(&self.fragment)) && !self.strategy.uses_tool();
        match messages.last_mut().filter(|last| last.role() == Role::User) {
            _ if is_said => {}
            // With a template last, a small model fills that in and forgets the request.
            Some(last)
                if instruction.contains('\n') && !self.parser.asked.wrapped && last.text().len() < LONG_REQUEST =>
            {
                *last = last.saying(format!("{instruction}\n\n{}", last.text()))
            }
            Some(last) => *last = last.saying(format!("{}\n\n{instruction}", last.text())),
            None => messages.push(Message::user(instruction)),
        }
        if let Some(Refused { reply, text, error }) = refused {
            // Some servers drop tools without a word, and then the model has never seen the type.
            let feedback = match self.strategy.uses_tool() && reply.calls.is_empty() {
                true => format!("{}\n\n{}", error.feedback(), self.fragment),
                false => error.feedback(),
            };
            let said = if text.trim().is_empty() { "(nothing)" } else { text.trim_end() };
            messages.extend([Message::assistant(said), Message::user(feedback)]);
        }
        let (name, schema, refused) = (self.name.clone(), self.schema.clone(), refused.map(|it| it.reply.clone()));
        Request { messages, strategy: self.strategy, name, schema, sampling, refused, pieces: None }
    }

    /// Reads the calls' arguments or else the text, whichever was asked for. Gives what it read.
    pub fn read(&self, call: &Call<'_>, reply: &Reply) -> (String, Result<Checked, Error>) {
        let parser = self.parser.clone();
        let parser = if reply.ending == Ending::Unknown { parser } else { parser.ending(reply.ending) };
        let read = |text: String| {
            let checked = parser.check(&call.schema, &text, call.verify);
            (text, checked)
        };
        // The name of another tool may be that of a variant.
        let written = |(name, arguments): (&str, &str)| match name == self.name || name.is_empty() {
            true => arguments.to_owned(),
            false => format!("{{\"name\": {}, \"arguments\": {arguments}}}", serde_json::Value::from(name)),
        };
        if reply.calls.is_empty() {
            return read(reply.text.clone());
        }
        let of_calls = read(reply.calls().map(written).collect::<Vec<_>>().join("\n"));
        // Text beside a call is mostly talk, which only a structure can be told from.
        let is_structure = !call
            .schema
            .shapes()
            .any_choice(Shapes::ROOT, &mut |kind| !matches!(kind, Kind::Object(_) | Kind::List(_)));
        let is_blank = reply.calls().all(|(_, arguments)| matches!(arguments.trim(), "" | "{}"));
        match &of_calls.1 {
            Err(error) if is_structure && (is_blank || error.kind() == ErrorKind::NoAnswer) => {
                Some(read(reply.text.clone())).filter(|(_, checked)| checked.is_ok()).unwrap_or(of_calls)
            }
            _ => of_calls,
        }
    }
}
