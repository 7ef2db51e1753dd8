//! What a call asks of its value beyond fitting: a source, votes, and other models to go on to.

use std::fmt;

use crate::ask::client::Client;
use crate::report::error::Hop;
use crate::{Message, Parser, Role, Schema};

#[derive(Clone)]
pub(in crate::ask) struct Truth {
    pub source: Option<String>,
    pub drops_unquoted: Option<bool>,
    pub votes: usize,
    pub min_agreement: f64,
    /// The paths that take no part in a vote.
    pub left_out: Vec<Vec<Hop>>,
    pub fallbacks: Vec<Client>,
}

impl Default for Truth {
    fn default() -> Truth {
        let (source, drops_unquoted, left_out, fallbacks) = Default::default();
        Truth { source, drops_unquoted, votes: 1, min_agreement: 0.0, left_out, fallbacks }
    }
}

/// What the user and the tools have said, with a blank line between messages.
///
/// A fragment that the user has pasted in is blanked out, since its examples are no part of the text.
fn said(messages: &[Message], fragment: &str) -> String {
    let spoken =
        messages.iter().filter(|message| matches!(message.role(), Role::User | Role::Tool) && !message.is_error());
    let texts: Vec<&str> = spoken.map(Message::text).collect();
    texts.join("\n\n").replace(fragment, &" ".repeat(fragment.len()))
}

impl Truth {
    /// Whether one answer of the call's own model is all that is asked for.
    pub fn is_plain(&self) -> bool {
        self.votes == 1 && self.fallbacks.is_empty()
    }

    /// The client's `parser`, with the source that the quoted values of `schema` are held against.
    pub fn parser(&self, parser: &Parser, schema: &Schema, messages: &[Message]) -> Parser {
        let parser = self.drops_unquoted.into_iter().fold(parser.clone(), Parser::drop_unquoted);
        match &self.source {
            Some(source) => parser.source(source),
            None if parser.source_text().is_some() => parser,
            None => parser.source(said(messages, schema.prompt())),
        }
    }
}

/// It has all that bears on a plain call's value, for the key of the cache.
impl fmt::Debug for Truth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (&self.source, self.drops_unquoted).fmt(f)
    }
}
