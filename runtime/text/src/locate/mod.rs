//! A reply's layout: which spans are the model's own words, and where a candidate may start.

mod brackets;
mod ends;
mod fence;
mod header;
mod layout;
mod locator;
mod pair;
mod start;
mod stretches;

pub use brackets::plainly_opens_object;
pub use ends::end_of_broken;
pub use layout::{Find, Hidden, Layout, Rank};
pub use locator::Locator;
pub use start::{Start, Way};
pub use stretches::plain_reasoning_end;
