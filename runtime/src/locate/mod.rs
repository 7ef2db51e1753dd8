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

pub(crate) use brackets::plainly_opens_object;
pub(crate) use ends::end_of_broken;
pub(crate) use layout::{Find, Hidden, Layout, Rank};
pub(crate) use locator::Locator;
pub(crate) use start::{Start, Way};
