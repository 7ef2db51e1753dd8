//! What a tool gives back: text or JSON, with images or PDFs.

use serde::Serialize;

use crate::{Attachment, Message, ToolCall};

/// A tool's result. Each provider gets it in its own form.
///
/// ```
/// use llm_output::ask::ToolOutput;
/// use llm_output::serde_json::json;
///
/// let stock = ToolOutput::json(&json!({"bolts": 12}))?;
/// let chart = ToolOutput::text("Sales by month.").with_image("image/png", b"\x89PNG".to_vec());
/// # Ok::<(), llm_output::serde_json::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct ToolOutput {
    text: String,
    is_json: bool,
    attachments: Vec<Attachment>,
}

impl ToolOutput {
    /// Plain text.
    pub fn text(text: impl Into<String>) -> ToolOutput {
        ToolOutput { text: text.into(), ..ToolOutput::default() }
    }

    /// A value as JSON.
    ///
    /// # Errors
    /// If `value` has no JSON form, as a map whose keys are no strings has none.
    pub fn json(value: &impl Serialize) -> Result<ToolOutput, serde_json::Error> {
        Ok(ToolOutput { is_json: true, ..ToolOutput::text(serde_json::to_string(value)?) })
    }

    /// Adds an image of a media type such as `image/png`.
    pub fn with_image(mut self, media_type: impl Into<String>, bytes: impl Into<Vec<u8>>) -> ToolOutput {
        self.attachments.push(Attachment::new(media_type.into(), bytes.into()));
        self
    }

    /// Adds a PDF.
    pub fn with_pdf(self, bytes: impl Into<Vec<u8>>) -> ToolOutput {
        self.with_image("application/pdf", bytes)
    }

    pub(super) fn answering(self, call: &ToolCall) -> Message {
        Message::rich_result(call, self.text, self.is_json, self.attachments)
    }
}

impl From<String> for ToolOutput {
    fn from(text: String) -> ToolOutput {
        ToolOutput::text(text)
    }
}

impl From<&str> for ToolOutput {
    fn from(text: &str) -> ToolOutput {
        ToolOutput::text(text)
    }
}
