//! Asks a model for a typed value: falls back, asks again, runs its tools, and accounts for it.
//!
//! ```
//! use llm_output::ask::{Client, Scripted};
//!
//! let model = Scripted::new(["It is 300.", "Sorry, it is 30."]);
//! let answer = Client::new(model).ask::<u8>("How many days has April?").wait()?;
//! assert_eq!((*answer.value(), answer.attempts().len()), (30, 2));
//! # Ok::<(), llm_output::AskError>(())
//! ```
//!
//! In async code, write `.await` for `.wait()`. Any executor will do.

mod agent;
mod answer;
mod approach;
mod attempt;
mod batch;
mod cache;
mod call;
mod client;
mod confidence;
mod dialect;
mod error;
pub mod eval;
mod events;
mod examples;
mod failure;
mod history;
mod job;
mod learnt;
mod ledger;
mod live;
mod logprob;
mod mend;
mod model;
mod origins;
mod pace;
mod partial;
mod place;
mod plan;
mod prefixes;
#[cfg(feature = "_http")]
mod provider;
mod reading;
mod recall;
mod recording;
mod reply;
mod request;
mod rounds;
mod run;
mod scripted;
mod setting;
mod shared;
mod spans;
mod stats;
mod stopping;
mod strategy;
mod tools;
mod truth;
mod waiting;
mod wording;

pub use agent::{Agent, AgentEvent, AgentStream, AskTurn, Call, ToolOutput, Turn, TurnEvent, TurnStream};
pub use answer::Answer;
pub use attempt::Attempt;
pub use batch::{Batch, Unordered};
pub use call::Ask;
pub use client::Client;
pub use dialect::{Dialect, DialectSchema};
pub use error::AskError;
pub use events::{AskEvent, AskStream};
pub use failure::{AskErrorKind, ModelError};
pub use logprob::TokenLogprob;
pub use model::Model;
#[cfg(feature = "_http")]
pub use provider::Provider;
pub use recording::{Recorder, Replay};
pub use reply::{Reply, Tokens};
pub use request::{Request, ToolSpec};
pub use scripted::Scripted;
pub use setting::Setting;
pub use stats::Stats;
pub use strategy::Strategy;
pub use tools::Tools;
pub use truth::poll::Candidate;
#[cfg(feature = "split")]
pub use truth::{extraction::Extraction, extraction::FailedPart, extraction::Incomplete, long::AskLong, merge::Item};

pub use crate::message::ToolCall;
