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
//! [`LlmOutput`](trait@LlmOutput) describes the derive and its attributes. [`Parser`] has the options and reports
//! each [`Repair`]. [`Schema`] loads JSON Schema at run time, and [`Stream`] reads a reply as it arrives. The
//! module `ask` has the loop with a model, and [`experience`] puts past answers into prompts.
//!
//! # What a reply means
//!
//! A reading is accepted only if it passes three tests. One that fails is [lossy](Grade::Lossy), and refused by default.
//!
//! 1. It is **whole**: every word and number inside the answer is in the value, or is a comment, or is a member that
//!    the type has no use for.
//! 2. It is **alone**: nothing else in the model's own turn could be the answer. Of two that differ, the later wins
//!    only if it also ranks higher: your tag pair, then a tool call, then a fence, then bare text.
//! 3. It is **stated**: the reply puts it forward, and does not merely mention, suppose or deny it. A number, boolean
//!    or variant in prose must be all of the reply, be marked (`\boxed{24}`), or be named, asserted or concluded in
//!    English, Chinese, Spanish, German or French.
//!
//! Reasoning and other turns are never the answer, a missing required field is never made up, and a reply that may
//! have been cut off is [`ErrorKind::Truncated`]. [`RepairKind`] lists each liberty that the parser takes.

#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "ask")]
pub mod ask;
pub mod experience;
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
#[cfg(any(feature = "ask", feature = "sqlite"))]
use llm_output_text::sorting;
pub use message::{Attachment, IntoMessages, Message, Role, ToolCall};
pub use parser::{Ending, Parsed, Parser, Pick};
pub use report::error::{Objection, Segment};
pub use report::{Error, ErrorKind, Grade, Problem, Repair, RepairKind};
pub use schema::{Schema, SchemaError};
pub use stream::{Change, Partial, Stream, StreamEvent};
pub use {schemars, serde, serde_json};
