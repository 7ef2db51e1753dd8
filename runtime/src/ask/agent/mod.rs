//! Typed agents: one turn at a time, or the whole loop.

mod call;
mod events;
mod execute;
mod output;
mod running;
mod shorten;
mod turn;
mod whole;

pub use call::{Call, Turn};
pub use events::{AgentEvent, AgentStream};
pub use output::ToolOutput;
pub use turn::{AskTurn, TurnEvent, TurnStream};
pub use whole::Agent;
