//! The part of `llm-output` that knows no model: schemas, prompts, and the way from a reply to a typed value.
//!
//! Depend on `llm-output`. Only what that crate re-exports is part of the compatibility promise.

#![allow(missing_docs, reason = "most items are public only for the crate above")]

mod ballot;
pub mod derive;
pub mod fit;
mod lenient;
mod options;
mod output;
pub mod parser;
mod prompt;
pub mod schema;
mod sources;
pub mod stream;

pub use lenient::Lenient;
use llm_output_text::{language, locate, markup, report, slices, sorting, syntax};
pub use output::LlmOutput;
use parser::{Ending, Parsed, Parser};
use report::{Error, ErrorKind, Grade, Repair, RepairKind};
use schema::Schema;
