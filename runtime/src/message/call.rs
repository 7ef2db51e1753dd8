//! A tool call, and what ties a result and a provider's own data to a turn.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A call as the model wrote it, before any check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolCall {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) arguments: String,
    /// The result of a call that the caller never gets: a final answer, or one that did not fit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) settled: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_refused: bool,
}

impl ToolCall {
    /// A call. In a reply, one with an empty id is given one.
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: impl Into<String>) -> ToolCall {
        ToolCall { id: id.into(), name: name.into(), arguments: arguments.into(), ..ToolCall::default() }
    }

    /// What its result names it by.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tool.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The arguments. In a request they are a JSON object.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }

    /// For a call in a history that did not fit: what the model is told as its result.
    pub fn problem(&self) -> Option<&str> {
        self.settled.as_deref().filter(|_| self.is_refused)
    }
}

/// The call that a result answers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Answered {
    pub id: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_error: bool,
    /// The result's text is a JSON value.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_json: bool,
}

impl Answered {
    pub fn to(call: &ToolCall, is_error: bool) -> Answered {
        Answered { id: call.id.clone(), name: call.name.clone(), is_error, is_json: false }
    }
}

/// A turn in its provider's own form, which holds signatures that must go back unchanged.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Native {
    pub origin: String,
    #[serde(with = "super::stored::shared")]
    pub blocks: Arc<[String]>,
}
