//! The ways to ask for a typed value.

use serde::{Deserialize, Serialize};

/// A way to ask for a typed value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Strategy {
    /// The provider's structured output.
    Native,
    /// A tool that the model must call, with the answer as its arguments.
    ToolCall,
    /// The same tool, which only the prompt tells the model to call.
    AutoToolCall,
    /// Plain text, with the prompt fragment.
    Text,
}

impl Strategy {
    /// A lasting name in snake case, such as `tool_call`.
    pub const fn name(self) -> &'static str {
        match self {
            Strategy::Native => "native",
            Strategy::ToolCall => "tool_call",
            Strategy::AutoToolCall => "auto_tool_call",
            Strategy::Text => "text",
        }
    }

    /// Whether the answer is asked for as a tool's arguments.
    pub const fn uses_tool(self) -> bool {
        matches!(self, Strategy::ToolCall | Strategy::AutoToolCall)
    }
}

impl std::fmt::Display for Strategy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name())
    }
}
