//! The part of `llm-output` that knows no type: errors and repairs, the markup of model families, the words of
//! languages, tolerant syntax, and a reply's layout.
//!
//! Depend on `llm-output`. Only what that crate re-exports is part of the compatibility promise.

#![allow(missing_docs, reason = "most items are public only for the crates above")]

pub mod language;
pub mod locate;
pub mod markup;
pub mod report;
pub mod slices;
pub mod sorting;
pub mod syntax;
