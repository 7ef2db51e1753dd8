//! What a call asks of its value beyond fitting: a source, votes, confidence, and other models to go on to.

use std::fmt;

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::ask::client::Client;
use crate::ask::confidence::Wish;
use crate::fit::SourceText;
use crate::report::error::Hop;
use crate::{Message, Parser, Role, Schema};

#[derive(Clone)]
pub(in crate::ask) struct Truth {
    pub source: Option<String>,
    pub drops_unquoted: Option<bool>,
    pub checks_quotes: Option<bool>,
    pub votes: usize,
    pub min_agreement: f64,
    /// The paths that take no part in a vote.
    pub left_out: Vec<Vec<Hop>>,
    pub fallbacks: Vec<Client>,
    pub confidence: Wish,
}

impl Default for Truth {
    fn default() -> Truth {
        let (source, drops_unquoted, checks_quotes, left_out, fallbacks, confidence) = Default::default();
        Truth { source, drops_unquoted, checks_quotes, votes: 1, min_agreement: 0.0, left_out, fallbacks, confidence }
    }
}

/// What the user and the tools have said.
///
/// A fragment that the user has pasted in is blanked out, since its examples are no part of the text.
fn said(messages: &[Message], fragment: &str) -> SourceText {
    let mut source = SourceText::missing();
    for message in messages {
        if !message.attachments().is_empty() {
            source.add_attachment();
        }
        match message.role() {
            Role::User => source.add_message(&message.text().replace(fragment, &" ".repeat(fragment.len()))),
            Role::Tool if !message.is_error() => {
                source.add_result(unescaped(message.text()).as_deref().unwrap_or(message.text()))
            }
            _ => {}
        }
        for call in message.calls() {
            let arguments = call.arguments().parse().unwrap_or_else(|_| Value::from(call.arguments()));
            add_arguments(&mut source, &arguments);
        }
    }
    source
}

/// `json` with each string as it reads, if it is JSON with escapes. `CEO:\nJane` would hold only the word `nJane`.
fn unescaped(json: &str) -> Option<String> {
    if !json.contains('\\') || serde_json::from_str::<IgnoredAny>(json).is_err() {
        return None;
    }
    let mut plain = String::new();
    let mut rest = json;
    while let Some(quote) = rest.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&rest[quote..]).into_iter::<String>();
        plain += &format!("{}\"{}\"", &rest[..quote], strings.next()?.ok()?);
        rest = &rest[quote + strings.byte_offset()..];
    }
    Some(plain + rest)
}

fn add_arguments(source: &mut SourceText, arguments: &Value) {
    match arguments {
        Value::String(text) => source.add_argument(text),
        Value::Number(number) => source.add_argument(&number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| add_arguments(source, item)),
        Value::Object(members) => members.values().for_each(|member| add_arguments(source, member)),
        Value::Null | Value::Bool(_) => {}
    }
}

impl Truth {
    /// Whether one answer of the call's own model is all that is asked for.
    pub fn is_plain(&self) -> bool {
        self.votes == 1 && self.fallbacks.is_empty()
    }

    /// The client's `parser`, with the source that the quoted values of `schema` are held against.
    pub fn parser(&self, parser: &Parser, schema: &Schema, messages: &[Message]) -> Parser {
        let parser = self.drops_unquoted.into_iter().fold(parser.clone(), Parser::drop_unquoted);
        let parser = self.checks_quotes.into_iter().fold(parser, Parser::check_quotes);
        match &self.source {
            Some(source) => parser.source(source),
            None if parser.source_text().is_some() => parser,
            None => parser.with_source(said(messages, schema.prompt())),
        }
    }
}

/// It has all that bears on a plain call's value, for the key of the cache.
impl fmt::Debug for Truth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (&self.source, self.drops_unquoted, self.checks_quotes, self.confidence).fmt(f)
    }
}
