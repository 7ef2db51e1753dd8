//! What a model sent back.

use crate::Ending;

/// Tokens, as the provider counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    pub(super) input: u64,
    pub(super) output: u64,
}

impl Tokens {
    /// Tokens of the prompt.
    pub fn input(self) -> u64 {
        self.input
    }

    /// Tokens of the reply, its reasoning too.
    pub fn output(self) -> u64 {
        self.output
    }

    /// Both.
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }

    pub(super) fn plus(self, other: Tokens) -> Tokens {
        Tokens { input: self.input.saturating_add(other.input), output: self.output.saturating_add(other.output) }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct ToolCall {
    #[cfg_attr(not(feature = "_http"), expect(dead_code))]
    pub id: String,
    pub name: String,
    pub arguments: String,
}

/// A model's turn: text, tool calls, or both.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reply {
    pub(super) text: String,
    pub(super) calls: Vec<ToolCall>,
    pub(super) ending: Ending,
    pub(super) tokens: Tokens,
    /// The turn's blocks as JSON in the provider's own form, which hold signatures that must go back unchanged.
    #[cfg_attr(not(feature = "_http"), expect(dead_code))]
    pub(super) blocks: Vec<String>,
}

impl Reply {
    /// A reply with this text, whose ending and tokens are not known.
    pub fn new(text: impl Into<String>) -> Reply {
        Reply { text: text.into(), ..Reply::default() }
    }

    /// Adds a tool call, with its arguments as the model wrote them.
    pub fn with_call(mut self, name: impl Into<String>, arguments: impl Into<String>) -> Reply {
        self.calls.push(ToolCall { id: String::new(), name: name.into(), arguments: arguments.into() });
        self
    }

    /// Says how the reply ended. Give this where the provider tells it.
    pub fn with_ending(mut self, ending: Ending) -> Reply {
        self.ending = ending;
        self
    }

    /// Says what the request cost.
    pub fn with_tokens(mut self, input: u64, output: u64) -> Reply {
        self.tokens = Tokens { input, output };
        self
    }

    /// The text outside tool calls.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The name and the arguments of each tool call.
    pub fn calls(&self) -> impl Iterator<Item = (&str, &str)> {
        self.calls.iter().map(|call| (call.name.as_str(), call.arguments.as_str()))
    }

    /// How it ended.
    pub fn ending(&self) -> Ending {
        self.ending
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Reply {
        Reply::new(text)
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Reply {
        Reply::new(text)
    }
}
