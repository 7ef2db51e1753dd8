//! Chat messages, tool calls and their results.

mod call;
mod stored;

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use call::ToolCall;
pub(crate) use call::{Answered, Native};
use stored::MessageFormat;

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Standing instructions.
    System,
    /// The one who asks.
    User,
    /// The model.
    Assistant,
    /// A tool, with the result of a call.
    Tool,
}

impl Role {
    /// `system`, `user`, `assistant` or `tool`.
    pub const fn name(self) -> &'static str {
        match self {
            Role::System => "system",
            Role::User => "user",
            Role::Assistant => "assistant",
            Role::Tool => "tool",
        }
    }
}

/// An image or a PDF in a message.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attachment {
    media_type: String,
    #[serde(rename = "base64", with = "stored::base64")]
    bytes: Arc<[u8]>,
}

impl Attachment {
    pub(crate) fn new(media_type: String, bytes: Vec<u8>) -> Attachment {
        Attachment { media_type, bytes: bytes.into() }
    }

    /// Such as `image/png` or `application/pdf`.
    pub fn media_type(&self) -> &str {
        &self.media_type
    }

    /// The file's content.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl fmt::Debug for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Attachment({}, {} bytes)", self.media_type, self.bytes.len())
    }
}

/// One message of a conversation.
///
/// It can be saved in JSON, or in another format that names its fields. Every later release reads what this one saved.
///
/// ```
/// use llm_output::Message;
///
/// let scan = b"%PDF-1.7".to_vec();
/// let messages = [Message::system("You read invoices."), Message::user("Read this one.").with_pdf(scan)];
/// assert_eq!(messages[1].attachments()[0].media_type(), "application/pdf");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Message {
    format: MessageFormat,
    role: Role,
    #[serde(with = "stored::shared")]
    text: Arc<str>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    attachments: Vec<Attachment>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) calls: Vec<ToolCall>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) answers: Option<Answered>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) native: Option<Native>,
    /// The replies that were refused on the way to this one, with their feedback. They are sent again before it, so
    /// that the next request starts as the last one did.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) refused: Vec<Message>,
}

impl Message {
    /// A message with text alone.
    pub fn new(role: Role, text: impl Into<String>) -> Message {
        let (attachments, calls, answers, native, refused) = Default::default();
        Message {
            format: MessageFormat::First,
            role,
            text: text.into().into(),
            attachments,
            calls,
            answers,
            native,
            refused,
        }
    }

    /// Standing instructions.
    pub fn system(text: impl Into<String>) -> Message {
        Message::new(Role::System, text)
    }

    /// A request.
    pub fn user(text: impl Into<String>) -> Message {
        Message::new(Role::User, text)
    }

    /// An earlier turn of the model.
    pub fn assistant(text: impl Into<String>) -> Message {
        Message::new(Role::Assistant, text)
    }

    /// The result of `call`. It stays text: nothing in it is acted on.
    pub fn result(call: &ToolCall, text: impl Into<String>) -> Message {
        Message { answers: Some(Answered::to(call, false)), ..Message::new(Role::Tool, text) }
    }

    #[cfg(feature = "ask")]
    pub(crate) fn rich_result(call: &ToolCall, text: String, is_json: bool, attachments: Vec<Attachment>) -> Message {
        let format = if is_json { MessageFormat::WithJson } else { MessageFormat::First };
        let answers = Some(Answered { is_json, ..Answered::to(call, false) });
        Message { format, answers, attachments, ..Message::new(Role::Tool, text) }
    }

    /// The result of a call that failed.
    pub fn error(call: &ToolCall, text: impl Into<String>) -> Message {
        Message { answers: Some(Answered::to(call, true)), ..Message::new(Role::Tool, text) }
    }

    /// Adds a call to a turn of the model.
    #[must_use]
    pub fn with_call(mut self, call: ToolCall) -> Message {
        self.calls.push(call);
        self
    }

    /// Adds an image of a media type such as `image/png`.
    #[must_use]
    pub fn with_image(mut self, media_type: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Message {
        self.attachments.push(Attachment::new(media_type.into(), bytes.into()));
        self
    }

    /// Adds a PDF.
    #[must_use]
    pub fn with_pdf(self, bytes: impl Into<Vec<u8>>) -> Message {
        self.with_image("application/pdf", bytes)
    }

    /// Who it is from.
    pub fn role(&self) -> Role {
        self.role
    }

    /// What it says.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its images and PDFs.
    pub fn attachments(&self) -> &[Attachment] {
        &self.attachments
    }

    /// The calls in a turn of the model, those that did not fit too.
    pub fn calls(&self) -> &[ToolCall] {
        &self.calls
    }

    /// For a result: the id of its call.
    pub fn call_id(&self) -> Option<&str> {
        self.answers.as_ref().map(|call| call.id.as_str())
    }

    /// For a result: the name of its tool.
    pub fn tool_name(&self) -> Option<&str> {
        self.answers.as_ref().map(|call| call.name.as_str())
    }

    /// Whether this is the result of a call that failed.
    pub fn is_error(&self) -> bool {
        self.answers.as_ref().is_some_and(|call| call.is_error)
    }

    /// Whether this is a tool's result whose text is a JSON value.
    pub fn is_json(&self) -> bool {
        self.answers.as_ref().is_some_and(|call| call.is_json)
    }

    /// What the model `origin` wants back with this turn, such as signed thinking. Empty for another model's turn.
    pub fn provider_data(&self, origin: &str) -> &[String] {
        self.native.as_ref().filter(|native| native.origin == origin).map_or(&[], |native| &native.blocks)
    }

    /// Whether a tool or a model wrote it, so that no mask or fragment in it is the caller's.
    pub(crate) fn is_foreign(&self) -> bool {
        self.role == Role::Tool || !self.calls.is_empty() || self.native.is_some()
    }

    #[cfg(feature = "ask")]
    pub(crate) fn with_attachments(self, attachments: Vec<Attachment>) -> Message {
        Message { attachments, ..self }
    }

    /// The same message with another text.
    pub(crate) fn saying(&self, text: String) -> Message {
        Message { text: text.into(), ..self.clone() }
    }
}

/// A conversation: messages, or a text that stands for one user message.
pub trait IntoMessages {
    /// The messages, oldest first.
    fn into_messages(self) -> Vec<Message>;
}

macro_rules! into_messages {
    ($($ty:ty => $convert:expr,)*) => {$(
        impl IntoMessages for $ty {
            fn into_messages(self) -> Vec<Message> {
                $convert(self)
            }
        }
    )*};
}

into_messages! {
    &str => |text| vec![Message::user(text)],
    String => |text| vec![Message::user(text)],
    &String => |text| vec![Message::user(text)],
    Message => |message| vec![message],
    Vec<Message> => Vec::from,
    &Vec<Message> => Vec::clone,
    &[Message] => Vec::from,
}

impl<const N: usize> IntoMessages for [Message; N] {
    fn into_messages(self) -> Vec<Message> {
        self.into()
    }
}

impl<const N: usize> IntoMessages for &[Message; N] {
    fn into_messages(self) -> Vec<Message> {
        self.into()
    }
}
