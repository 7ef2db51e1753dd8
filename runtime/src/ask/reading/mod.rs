//! What a reply means to the loop: one value, or an agent's calls.

mod turn;
mod value;

pub(super) use turn::{Calls, NOT_RUN, Read};
pub(super) use value::read as value;
