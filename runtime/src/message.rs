//! Chat messages.

use std::fmt;
use std::sync::Arc;

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// Standing instructions.
    System,
    /// The one who asks.
    User,
    /// The model.
    Assistant,
}

impl Role {
    /// `system`, `user` or `assistant`.
    pub const fn name(self) -> &'static str {
        match self {
            Role::System => "system",
            Role::User => "user",
            Role::Assistant => "assistant",
        }
    }
}

/// An image or a PDF in a message.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Attachment {
    media_type: String,
    bytes: Arc<[u8]>,
}

impl Attachment {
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
/// ```
/// use llm_output::Message;
///
/// let scan = b"%PDF-1.7".to_vec();
/// let messages = [Message::system("You read invoices."), Message::user("Read this one.").with_pdf(scan)];
/// assert_eq!(messages[1].attachments()[0].media_type(), "application/pdf");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Message {
    role: Role,
    text: String,
    attachments: Vec<Attachment>,
}

impl Message {
    /// A message with text alone.
    pub fn new(role: Role, text: impl Into<String>) -> Message {
        Message { role, text: text.into(), attachments: Vec::new() }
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

    /// Adds an image of a media type such as `image/png`.
    #[must_use]
    pub fn with_image(mut self, media_type: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Message {
        self.attachments.push(Attachment { media_type: media_type.into(), bytes: bytes.into().into() });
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

    /// The same message with another text.
    pub(crate) fn saying(&self, text: String) -> Message {
        Message { role: self.role, text, attachments: self.attachments.clone() }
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
