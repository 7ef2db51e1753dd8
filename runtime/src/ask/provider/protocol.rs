//! What an adapter provides, and what adapters share to write a request.

#![allow(dead_code, reason = "a build with one provider uses only some of this")]

use std::borrow::Cow;

use base64::Engine;

use super::draft::Draft;
use super::json::{Json, Object};
use crate::ask::dialect::Dialect;
use crate::ask::failure::{AskErrorKind, ModelError};
use crate::ask::history::{self, Ids, is_object};
use crate::ask::reply::Reply;
use crate::ask::request::{Request, ToolSpec};
use crate::ask::strategy::Strategy;
use crate::ask::wording::is_too_long;
use crate::{Attachment, Ending, Message, Role};

/// Where a provider is found.
#[derive(Clone, Copy)]
pub(super) struct Home {
    pub name: &'static str,
    /// Empty if the caller must give one.
    pub base_url: &'static str,
    pub key_variable: &'static str,
}

/// What a request is sent with.
#[derive(Clone, Copy)]
pub(super) enum Credential<'k> {
    Key(&'k str),
    /// A key that is fetched anew, such as an OAuth token.
    Token(&'k str),
}

impl<'k> Credential<'k> {
    pub fn secret(self) -> &'k str {
        let (Credential::Key(secret) | Credential::Token(secret)) = self;
        secret
    }

    pub fn bearer(self) -> (&'static str, String) {
        ("authorization", format!("Bearer {}", self.secret()))
    }
}

/// All that an adapter makes a body of.
pub(super) struct Sending<'s> {
    pub model: &'s str,
    /// `PROVIDER:MODEL`. Only that model can verify the signatures of its turns.
    pub origin: &'s str,
    pub request: &'s Request,
    pub effort: Option<&'s str>,
    pub is_streamed: bool,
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

    fn may_give_logprobs(&self) -> bool {
        true
    }

    /// Whether the API takes no request without a limit on its reply.
    fn wants_limit(&self) -> bool {
        false
    }

    fn dialect(&self, model: &str, strategy: Strategy) -> Dialect;

    /// The path's segments after the base, and a query.
    fn path(&self, model: &str, streamed: bool) -> (Vec<String>, Option<&'static str>);

    fn headers(&self, credential: Option<Credential<'_>>) -> Vec<(&'static str, String)> {
        credential.map(Credential::bearer).into_iter().collect()
    }

    fn body(&self, sending: &Sending<'_>) -> Result<Object, ModelError>;

    /// Reads a body that came whole.
    fn whole(&self, draft: &mut Draft<'_>, body: Json<'_>) -> Result<(), ModelError>;

    /// Reads one event of a stream.
    fn event(&self, draft: &mut Draft<'_>, event: Json<'_>) -> Result<(), ModelError> {
        self.whole(draft, event)
    }

    /// Takes the `[DONE]` that closes a stream.
    fn done(&self, _draft: &mut Draft<'_>) {}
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

pub(super) fn bad_request(message: impl std::fmt::Display) -> ModelError {
    ModelError::new(AskErrorKind::BadRequest, message)
}

pub(super) fn description(tool: &ToolSpec) -> Option<&str> {
    Some(tool.description()).filter(|text| !text.is_empty())
}

/// The results of one turn together, and every other message alone. System messages are left out.
pub(super) fn turns(messages: &[Message]) -> impl Iterator<Item = &[Message]> {
    let groups = messages.chunk_by(|a, b| a.role() == Role::Tool && b.role() == Role::Tool);
    groups.filter(|group| group[0].role() != Role::System)
}

/// The system messages as one text, for protocols that keep it apart. They take no attachment there.
pub(super) fn system_text(messages: &[Message]) -> Result<Option<String>, ModelError> {
    let system = || messages.iter().filter(|message| message.role() == Role::System);
    if system().any(|message| !message.attachments().is_empty()) {
        return Err(bad_request("put images and PDFs in a user message"));
    }
    Ok(system().map(|message| message.text().to_owned()).reduce(|all, next| all + "\n\n" + &next))
}

/// `messages` for a protocol whose results are only text: their files follow in a user's message.
pub(super) fn with_files_after_results(messages: &[Message]) -> Vec<Message> {
    let mut all = Vec::new();
    for group in messages.chunk_by(|a, b| a.role() == Role::Tool && b.role() == Role::Tool) {
        let has_files = |message: &&Message| message.role() == Role::Tool && !message.attachments().is_empty();
        let told = |result: &Message| {
            format!("{} from {}", result.attachments().len(), result.tool_name().unwrap_or_default())
        };
        let sources: Vec<String> = group.iter().filter(has_files).map(told).collect();
        if sources.is_empty() {
            all.extend_from_slice(group);
            continue;
        }
        all.extend(group.iter().map(|result| result.clone().with_attachments(Vec::new())));
        let text = format!("These files are a part of the tools' results above, in order: {}.", sources.join(", "));
        all.push(Message::user(text).with_attachments(group.iter().flat_map(Message::attachments).cloned().collect()));
    }
    all
}

/// A result for protocols that have no flag for a failure.
pub(super) fn result_text(result: &Message) -> Cow<'_, str> {
    if result.is_error() { format!("Error: {}", result.text()).into() } else { result.text().into() }
}

/// `id` if the provider takes it, or else nine letters and digits that stand for it, which all providers take.
pub(super) fn portable_id(id: &str, is_taken: fn(&str) -> bool) -> Cow<'_, str> {
    let fnv = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    if is_taken(id) {
        id.into()
    } else {
        format!("{:09x}", id.bytes().fold(0xcbf2_9ce4_8422_2325, fnv) & 0xf_ffff_ffff).into()
    }
}

impl Sending<'_> {
    /// The schema of native output.
    pub fn output_schema(&self) -> Option<Json<'_>> {
        Json::parse(self.request.output_schema()?.schema())
    }

    /// The one tool that must be called, if there is just one.
    pub fn forced_tool(&self) -> Option<&str> {
        match self.request.tools() {
            [only] if self.request.strategy() == Strategy::ToolCall => Some(only.name()),
            _ => None,
        }
    }

    /// A turn's blocks as this model gave them.
    pub fn blocks<'m>(&self, turn: &'m Message) -> Vec<Json<'m>> {
        turn.provider_data(self.origin).iter().filter_map(|block| Json::parse(block)).collect()
    }

    /// Claude binds its thinking to all that came before it, also behind a router.
    pub fn is_claude(&self) -> bool {
        self.origin.starts_with("anthropic:") || self.model.contains("anthropic/") || self.model.contains("claude")
    }

    /// Servers reject a turn as it came if it was cut off or has broken arguments.
    fn is_sound(&self, reply: &Reply) -> bool {
        let has_content = !reply.calls.is_empty() || (reply.native.is_some() && !reply.text.trim().is_empty());
        reply.ending != Ending::Cut
            && has_content
            && !is_too_long(&reply.text)
            && (reply.calls.is_empty() || self.request.strategy().uses_tool())
            && reply.calls.iter().all(|call| is_object(call.arguments()) && !is_too_long(call.arguments()))
    }

    /// The messages, each call followed by its result. A refused reply goes back as it came, where it can.
    pub fn messages(&self) -> Result<Vec<Message>, ModelError> {
        let mut messages = self.request.messages().to_vec();
        if let (Some(reply), [earlier @ .., said, feedback]) = (self.request.refused_reply(), &mut messages[..])
            && self.is_sound(reply)
        {
            *said = reply.message();
            said.native.take_if(|_| self.request.lacks_earlier_turns && self.is_claude());
            let mut ids = Ids::after(earlier);
            said.calls.iter_mut().for_each(|call| ids.name(call));
            let results: Vec<Message> = said.calls.iter().map(|call| Message::error(call, feedback.text())).collect();
            if !results.is_empty() {
                messages.pop();
                messages.extend(results);
            }
        }
        history::expanded(&messages).map_err(bad_request)
    }
}
