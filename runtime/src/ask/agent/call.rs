//! What a turn gives.

use std::fmt::Display;

use serde::Serialize;

use super::output::ToolOutput;
use crate::ask::tools::{GoodCall, Tools};
use crate::message::ToolCall;
use crate::{Error, Message, Repair};

/// What a model did with its turn.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Turn<C, R> {
    /// It called tools. There is at least one call, and each needs a result in the history.
    ///
    /// Run them in order. Calls that came after one which did not fit are not among them.
    Calls(Vec<Call<C>>),
    /// It gave the final answer.
    Done(R),
}

/// A call whose arguments have been repaired and checked.
#[derive(Clone, Debug, Serialize)]
pub struct Call<C> {
    #[serde(flatten)]
    call: ToolCall,
    value: C,
    repairs: Vec<Repair>,
}

impl<C> Call<C> {
    pub(super) fn new(tools: &Tools<C>, good: &GoodCall) -> Result<Call<C>, Error> {
        Ok(Call { call: good.call.clone(), value: tools.make(good)?, repairs: good.arguments.repairs() })
    }

    /// The tool with its arguments.
    pub fn value(&self) -> &C {
        &self.value
    }

    /// The tool with its arguments, without the id.
    pub fn into_value(self) -> C {
        self.value
    }

    /// The provider's id, or one of ours if it gave none or gave it twice.
    pub fn id(&self) -> &str {
        self.call.id()
    }

    /// The name of the tool.
    pub fn name(&self) -> &str {
        self.call.name()
    }

    /// The arguments as clean JSON.
    pub fn arguments(&self) -> &str {
        self.call.arguments()
    }

    /// The repairs that the arguments needed.
    pub fn repairs(&self) -> &[Repair] {
        &self.repairs
    }

    /// The message that gives this call its result.
    pub fn result(&self, text: impl Into<String>) -> Message {
        Message::result(&self.call, text)
    }

    /// The same for a result that is JSON or has an image.
    pub fn output(&self, output: ToolOutput) -> Message {
        output.answering(&self.call)
    }

    /// The message that tells the model that this call failed.
    pub fn error(&self, why: impl Display) -> Message {
        Message::error(&self.call, why.to_string())
    }
}
