//! A reply to candidates, with one file or folder for each syntax that an answer may be written in.
//!
//! A source reads a span, and returns what it found there with the evidence about its place. It compares no two
//! candidates, and so decides nothing.

pub(crate) mod around;
pub(crate) mod calls;
mod candidate;
pub(crate) mod evidence;
mod fitting;
mod found;
mod json;
mod json_text;
pub(crate) mod prose;
mod rows;
pub(crate) mod scalar;
pub(crate) mod structure;
mod task;
pub(crate) mod text;

pub(crate) use candidate::{Candidate, Finding, Place, Weight};
pub(crate) use found::Found;
pub(crate) use json::{Hints, JsonSource};
pub(crate) use task::{Fitting, Task, finding};
