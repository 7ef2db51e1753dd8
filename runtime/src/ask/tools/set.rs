//! Tools with their type erased.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::ask::history::tool_name;
use crate::message::ToolCall;
use crate::parser::{Checked, Verify};
use crate::{Error, Schema};

/// The one argument of a variant that holds no object, such as `Say(String)`.
pub(super) const LONE_ARGUMENT: &str = "value";

/// What a variant holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Nothing,
    Fields,
    /// One value, which the tool takes as [`LONE_ARGUMENT`].
    Lone,
}

/// Where serde puts a variant's name.
#[derive(Clone)]
pub(super) enum Style {
    External,
    Internal { tag: String },
    Adjacent { tag: String, content: String },
    Untagged,
}

/// How a variant's arguments and its JSON are made of each other.
#[derive(Clone)]
pub(in crate::ask) struct Tagging {
    pub(super) name: String,
    pub(super) style: Style,
    pub(super) content: Content,
}

fn members(json: &str) -> Option<BTreeMap<String, &RawValue>> {
    serde_json::from_str(json).ok()
}

impl Tagging {
    /// The variant's JSON, from its arguments as clean JSON.
    pub(super) fn around(&self, arguments: &str) -> String {
        let (name, quoted) = (Value::from(&*self.name), |key: &str| Value::from(key));
        let content = match self.content {
            Content::Nothing => None,
            Content::Fields => Some(arguments),
            Content::Lone => {
                Some(members(arguments).and_then(|all| all.get(LONE_ARGUMENT).copied()).map_or("null", RawValue::get))
            }
        };
        match (&self.style, content) {
            (Style::External, None) => name.to_string(),
            (Style::External, Some(content)) => format!("{{{name}:{content}}}"),
            (Style::Internal { tag } | Style::Adjacent { tag, .. }, None) | (Style::Internal { tag }, Some("{}")) => {
                format!("{{{}:{name}}}", quoted(tag))
            }
            (Style::Internal { tag }, Some(fields)) => {
                format!("{{{}:{name},{}", quoted(tag), fields.strip_prefix('{').unwrap_or(fields))
            }
            (Style::Adjacent { tag, content: key }, Some(content)) => {
                format!("{{{}:{name},{}:{content}}}", quoted(tag), quoted(key))
            }
            (Style::Untagged, content) => content.unwrap_or("null").to_owned(),
        }
    }

    /// The arguments in `json`, if that is an object which names this variant as serde does.
    pub fn within(&self, json: &str) -> Option<String> {
        let (mut members, own) = (members(json)?, Value::from(&*self.name).to_string());
        let mut take_tag = |tag: &str| members.remove(tag).filter(|name| name.get() == own);
        let content = match &self.style {
            Style::External => members.get(&self.name).filter(|_| members.len() == 1)?.get().to_owned(),
            Style::Internal { tag } => take_tag(tag).and_then(|_| serde_json::to_string(&members).ok())?,
            Style::Adjacent { tag, content } => {
                take_tag(tag).map(|_| members.get(content).map_or("{}", |json| json.get()))?.to_owned()
            }
            Style::Untagged => return None,
        };
        Some(if self.content == Content::Lone { format!("{{\"{LONE_ARGUMENT}\":{content}}}") } else { content })
    }
}

type Check = Arc<dyn Fn(&Checked) -> Result<(), Error> + Send + Sync>;

#[derive(Clone)]
pub(in crate::ask) struct Tool {
    pub name: String,
    /// The name that the model sees.
    pub shown: String,
    pub aliases: Vec<String>,
    pub description: String,
    pub schema: Schema,
    pub verify: Verify,
    /// Says whether arguments that fit the schema make a value of the caller's type.
    pub check: Check,
    pub tagging: Option<Tagging>,
}

impl Tool {
    pub fn new(name: &str, description: String, schema: Schema) -> Tool {
        let (name, shown, aliases) = (name.to_owned(), tool_name(name), Vec::new());
        Tool {
            name,
            shown,
            aliases,
            description,
            schema,
            verify: |_| Ok(()),
            check: Arc::new(|_| Ok(())),
            tagging: None,
        }
    }
}

#[derive(Clone, Default)]
pub(in crate::ask) struct Toolset {
    pub list: Vec<Tool>,
    pub flaw: Option<String>,
}

impl Toolset {
    pub(super) fn add(&mut self, tool: Tool) {
        let flaw = match tool.schema.flaw() {
            _ if self.list.iter().any(|known| known.name == tool.name) => Some("it is given twice".to_owned()),
            flaw => flaw.map(ToString::to_string),
        };
        self.flaw = self.flaw.take().or(flaw.map(|flaw| format!("the tool {}: {flaw}", tool.name)));
        self.list.push(Tool { shown: self.free_name(&tool.shown), ..tool });
    }

    /// `wanted`, or that with a number if a tool is shown under it already.
    pub fn free_name(&self, wanted: &str) -> String {
        /// Leaves room for the number.
        const STEM: usize = 56;
        let (mut name, mut number) = (wanted.to_owned(), 1);
        while self.list.iter().any(|tool| tool.shown == name) {
            number += 1;
            name = format!("{wanted:.STEM$}_{number}");
        }
        name
    }
}

/// A call whose arguments have passed every check.
#[derive(Clone)]
pub(in crate::ask) struct GoodCall {
    /// Its id, the tool's own name, and the arguments as clean JSON.
    pub call: ToolCall,
    pub tool: usize,
    pub arguments: Arc<Checked>,
}
