//! Asks a model for a typed value: falls back, asks again, and accounts for it.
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

mod answer;
mod batch;
mod cache;
mod call;
mod client;
mod dialect;
mod error;
mod live;
mod model;
mod plan;
#[cfg(feature = "_http")]
mod provider;
mod recall;
mod reply;
mod request;
mod rounds;
mod scripted;
mod stats;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use answer::{Answer, Attempt};
pub use batch::Batch;
pub use call::Ask;
pub use client::Client;
pub use dialect::Dialect;
pub use error::{AskError, AskErrorKind, ModelError};
pub use live::{AskEvent, AskStream};
pub use model::{Model, Strategy};
#[cfg(feature = "_http")]
pub use provider::Provider;
pub use reply::{Reply, Tokens};
pub use request::Request;
pub use scripted::Scripted;
pub use stats::Stats;

/// What these locks guard is whole between any two statements, so a panic elsewhere does not spoil it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
