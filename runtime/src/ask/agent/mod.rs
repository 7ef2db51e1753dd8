//! Typed agents: one turn at a time, or the whole loop.

mod call;
mod execute;
mod turn;
mod whole;

pub use call::{Call, Turn};
pub use turn::{AskTurn, TurnEvent, TurnStream};
pub use whole::Agent;
