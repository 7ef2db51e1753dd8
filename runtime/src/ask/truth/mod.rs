//! From a valid value to a true one: sources, votes, a second model, and long documents.

#[cfg(feature = "split")]
mod context;
pub(super) mod decide;
#[cfg(feature = "split")]
pub(super) mod extraction;
pub(super) mod likeness;
#[cfg(feature = "split")]
pub(super) mod long;
pub(super) mod long_integers;
#[cfg(feature = "split")]
pub(super) mod merge;
pub(super) mod options;
#[cfg(feature = "split")]
mod parts;
pub(super) mod poll;
mod surface;
