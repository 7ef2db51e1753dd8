//! Writes into a body what the provider is to cache.

#![allow(dead_code, reason = "a build with one provider uses only some of this")]

use serde_json::{Value, json};

use super::json::{Object, object};
use super::protocol::Sending;
use crate::ask::prefixes::{Caching, SHORTEST_CACHED, size};
use crate::ask::setting::Setting;
use crate::{Message, Role};

/// OpenAI's models from before 5.6 cache free of charge, and take no marks. No new one will be named so.
const FREE_CACHE: &[&str] =
    &["gpt-3", "gpt-4", "chatgpt", "o1", "o3", "o4", "gpt-5-", "gpt-5.1", "gpt-5.2", "gpt-5.3", "gpt-5.4", "gpt-5.5"];

/// The two ways to mark what is to be cached.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// Nothing is cached unless it is marked.
    Anthropic,
    /// All is written to the cache, at a price, unless the request says otherwise.
    OpenAi,
}

/// The marks of one request. The default is none.
#[derive(Default)]
pub(super) struct Marks {
    style: Option<Style>,
    caching: Caching,
}

fn has_free_cache(model: &str) -> bool {
    let model = format!("{}-", model.trim_start_matches("ft:"));
    let is_start = |start: &&str| {
        let is_closed = |rest: &str| start.ends_with('-') || !rest.starts_with(|c: char| c.is_ascii_digit());
        model.strip_prefix(start).is_some_and(is_closed)
    };
    FREE_CACHE.iter().any(is_start)
}

fn ephemeral() -> Value {
    json!({"type": "ephemeral"})
}

impl Marks {
    pub fn new(style: Style, sending: &Sending<'_>) -> Marks {
        let request = sending.request;
        let of_schemas = request.tools().iter().chain(request.output_schema()).map(|spec| spec.schema().len());
        let is_short = request.messages().iter().map(size).chain(of_schemas).sum::<usize>() < SHORTEST_CACHED;
        let has_files = request.messages().iter().any(|message| !message.attachments().is_empty());
        let is_free = style == Style::OpenAi && (has_free_cache(sending.model) || (is_short && !has_files));
        if is_free || request.left_out.contains(&Setting::Caching) {
            return Marks::default();
        }
        Marks { style: Some(style), caching: request.caching }
    }

    pub fn is_conversation(&self) -> bool {
        self.caching.is_conversation
    }

    /// The index of the message that ends what other calls share. OpenAI takes no mark on a turn of the model.
    pub fn shared_end(&self, messages: &[Message]) -> Option<usize> {
        let takes_mark = |message: &Message| self.style == Some(Style::Anthropic) || message.role() != Role::Assistant;
        messages.get(..self.caching.shared)?.iter().rposition(|it| takes_mark(it) && !it.text().trim().is_empty())
    }

    pub fn on_block(&self, block: Object) -> Object {
        match self.style {
            Some(Style::Anthropic) => block.with("cache_control", ephemeral()),
            Some(Style::OpenAi) => block.with("prompt_cache_breakpoint", json!({"mode": "explicit"})),
            None => block,
        }
    }

    /// Marks the last block of a turn's content. A plain text becomes a block of `text_type`.
    pub fn on_turn(&self, turn: Object, text_type: &str) -> Object {
        let content = turn.get("content");
        let mut blocks: Vec<Object> = content.items().map(Object::copy).collect();
        let last = blocks.pop().unwrap_or_else(|| object! {"type": text_type, "text": content});
        blocks.push(self.on_block(last));
        turn.with("content", blocks)
    }

    /// Has all of a conversation cached, and nothing of a lone call but what is marked.
    pub fn on_body(&self, body: Object) -> Object {
        match (self.style, self.caching.is_conversation) {
            (Some(Style::Anthropic), true) => body.with("cache_control", ephemeral()),
            (Some(Style::OpenAi), false) => body.with("prompt_cache_options", json!({"mode": "explicit"})),
            _ => body,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::has_free_cache;

    #[test]
    fn only_models_of_the_past_are_known_by_name() {
        assert!(
            ["gpt-4o", "gpt-5", "gpt-5-2025-08-07", "ft:gpt-4.1:a", "gpt-5.1-mini", "o3"].map(has_free_cache)
                == [true; 6]
        );
        assert!(["gpt-5.6", "gpt-5.10", "gpt-6-sol", "my-deployment"].map(has_free_cache) == [false; 4]);
    }
}
