//! Turns what a language model really writes into the typed value that it meant, or into an error that names the
//! cause. Where a reply could mean two things, it is refused.
//!
//! ```
//! use llm_output::LlmOutput;
//!
//! /// A support ticket.
//! #[derive(serde::Deserialize, LlmOutput)]
//! struct Ticket {
//!     subject: String,
//!     #[llm(range(min = 1, max = 5))]
//!     urgency: u8,
//! }
//!
//! let prompt = format!("File a ticket for: the printer is on fire.\n{}", Ticket::PROMPT);
//! # assert!(prompt.contains("1 to 5"));
//! let reply = "Sure!\n```json\n{Subject: 'Printer on fire', urgency: \"5\",}\n```";
//! let ticket = Ticket::from_llm_text(reply)?;
//! assert_eq!((ticket.subject.as_str(), ticket.urgency), ("Printer on fire", 5));
//! # Ok::<(), llm_output::Error>(())
//! ```
//!
//! **The [`manual`] has recipes by task, and the reference.**
//!
//! [`LlmOutput`](trait@LlmOutput) describes the derive and its attributes. [`Parser`] has the options and reports
//! each [`Repair`]. [`Schema`] loads JSON Schema at run time, and [`Stream`] reads a reply as it arrives. The
//! module `ask` has the loop with a model, and [`experience`] puts past answers into prompts.

#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "ask")]
pub mod ask;
pub mod experience;
// Its examples need features, so the workspace's tests run them.
#[cfg(all(doc, not(doctest)))]
pub mod manual;
mod message;

#[cfg(feature = "ask")]
#[doc(no_inline)]
pub use ask::{AskError, Client};
pub use fit::Quote;
#[doc(hidden)]
pub use llm_output_core::derive as __private;
pub use llm_output_core::{Lenient, LlmOutput};
use llm_output_core::{fit, parser, schema, stream};
pub use llm_output_macros::LlmOutput;
use llm_output_text::report;
use llm_output_text::sorting;
pub use message::{Attachment, IntoMessages, Message, Role, ToolCall};
pub use parser::{Ending, Parsed, Parser, Pick};
pub use report::error::{Objection, Segment};
pub use report::{Error, ErrorKind, Grade, Problem, Repair, RepairKind};
pub use schema::{Schema, SchemaError};
pub use stream::{Change, Partial, Stream, StreamEvent};
pub use {schemars, serde, serde_json};
