//! What an adapter provides, and what adapters share.

#![allow(dead_code, reason = "a build with one provider uses only some of this")]

use base64::Engine;

use super::json::{Json, Object};
use crate::ask::reply::ToolCall;
use crate::ask::{AskErrorKind, Dialect, ModelError, Reply, Request, Strategy};
use crate::{Attachment, Ending, Message, Role};

pub(super) const TOOL_DESCRIPTION: &str = "Give the answer.";

/// Where a provider is found.
#[derive(Clone, Copy)]
pub(super) struct Home {
    pub name: &'static str,
    /// Empty if the caller must give one.
    pub base_url: &'static str,
    pub key_variable: &'static str,
}

pub(super) trait Protocol: Send + Sync {
    fn home(&self) -> Home;

    fn base_url(&self) -> String {
        self.home().base_url.to_owned()
    }

    fn can_force(&self, _model: &str) -> bool {
        true
    }

    fn can_stream(&self, _request: &Request) -> bool {
        true
    }

    fn dialect(&self, model: &str, strategy: Strategy) -> Dialect;

    /// The path's segments after the base, and a query.
    fn path(&self, model: &str, streamed: bool) -> (Vec<String>, Option<&'static str>);

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect()
    }

    fn body(&self, model: &str, request: &Request, streamed: bool) -> Result<Object, ModelError>;

    /// Reads a body that came whole.
    fn whole(&self, turn: &mut Turn<'_>, body: Json<'_>) -> Result<(), ModelError>;

    /// Reads one event of a stream.
    fn event(&self, turn: &mut Turn<'_>, event: Json<'_>) -> Result<(), ModelError> {
        self.whole(turn, event)
    }
}

pub(super) fn segments(path: &str) -> Vec<String> {
    path.split('/').map(str::to_owned).collect()
}

pub(super) fn base64(attachment: &Attachment) -> String {
    base64::engine::general_purpose::STANDARD.encode(attachment.bytes())
}

pub(super) fn data_url(attachment: &Attachment) -> String {
    format!("data:{};base64,{}", attachment.media_type(), base64(attachment))
}

pub(super) fn is_pdf(attachment: &Attachment) -> bool {
    attachment.media_type() == "application/pdf"
}

/// The system messages as one text, for protocols that keep it apart. They take no attachment there.
pub(super) fn system_text(messages: &[Message]) -> Result<Option<String>, ModelError> {
    let system = || messages.iter().filter(|message| message.role() == Role::System);
    if system().any(|message| !message.attachments().is_empty()) {
        return Err(ModelError::new(AskErrorKind::BadRequest, "put images and PDFs in a user message"));
    }
    Ok(system().map(|message| message.text().to_owned()).reduce(|all, next| all + "\n\n" + &next))
}

/// The messages, and then the refused turn with its feedback if that is to go back in the provider's own form.
///
/// A turn that was cut off or has broken arguments goes back as text, since servers reject it as it came.
pub(super) fn split_replay(request: &Request) -> (&[Message], Option<(&Reply, &str)>) {
    let is_sound = |reply: &&Reply| {
        reply.ending != Ending::Cut
            && !(reply.calls.is_empty() && (reply.blocks.is_empty() || reply.text.trim().is_empty()))
            && (reply.calls.is_empty() || request.strategy().uses_tool())
            && reply.calls().all(|(_, arguments)| Json::parse(arguments).is_some_and(Json::is_object))
    };
    match (request.refused_reply().filter(is_sound), request.messages()) {
        (Some(reply), [earlier @ .., _, feedback]) => (earlier, Some((reply, feedback.text()))),
        (_, messages) => (messages, None),
    }
}

/// A reply while it is gathered.
pub(super) struct Turn<'r> {
    pub request: &'r Request,
    pub reply: Reply,
    /// The provider has said that the reply is over.
    pub is_finished: bool,
    pub refusal: Option<String>,
    /// The provider's own number for each call.
    call_numbers: Vec<u64>,
    /// Blocks that events are still adding to, by the provider's number.
    pub open_blocks: std::collections::BTreeMap<u64, serde_json::Map<String, serde_json::Value>>,
}

impl<'r> Turn<'r> {
    pub fn new(request: &'r Request) -> Turn<'r> {
        let (reply, call_numbers, open_blocks) = Default::default();
        Turn { request, reply, is_finished: false, refusal: None, call_numbers, open_blocks }
    }

    pub fn add_text(&mut self, text: &str) {
        self.reply.text.push_str(text);
        self.request.stream_text(text);
    }

    /// Adds to the call with this number, or else starts a new one.
    pub fn add_call(&mut self, number: Option<u64>, id: &str, name: &str, arguments: &str) {
        let known = number.and_then(|number| self.call_numbers.iter().rposition(|known| *known == number));
        // Some servers give every call the same number.
        let known = known.filter(|at| id.is_empty() || self.reply.calls[*at].id == id || name.is_empty());
        let at = known.unwrap_or_else(|| {
            self.request.stream_arguments(if self.reply.calls.is_empty() { "" } else { "\n" });
            self.call_numbers.push(number.unwrap_or(u64::MAX));
            let id = if id.is_empty() { format!("call_{}", self.reply.calls.len()) } else { id.to_owned() };
            self.reply.calls.push(ToolCall { id, ..ToolCall::default() });
            self.reply.calls.len() - 1
        });
        let call = &mut self.reply.calls[at];
        if call.name.is_empty() {
            name.clone_into(&mut call.name);
        }
        call.arguments.push_str(arguments);
        self.request.stream_arguments(arguments);
    }

    pub fn block(&mut self, number: u64) -> &mut serde_json::Map<String, serde_json::Value> {
        self.open_blocks.entry(number).or_default()
    }

    /// Adds to the string under `key` in an open block.
    pub fn add_to_block(&mut self, number: u64, key: &str, text: &str) {
        if !text.is_empty()
            && let serde_json::Value::String(all) = self.block(number).entry(key).or_insert_with(|| "".into())
        {
            all.push_str(text);
        }
    }

    pub fn add_refusal(&mut self, words: &str) {
        self.refusal.get_or_insert_default().push_str(words);
    }

    pub fn finish(&mut self, ending: Ending) {
        (self.is_finished, self.reply.ending) = (true, ending);
    }

    /// Takes the counts that are given, as each replaces the one before.
    pub fn count(&mut self, input: Option<u64>, output: Option<u64>) {
        self.reply.tokens.input = input.unwrap_or(self.reply.tokens.input);
        self.reply.tokens.output = output.unwrap_or(self.reply.tokens.output);
    }
}
