//! A type as prompt text, at compile time and at run time.

mod comment;
pub mod form;
pub(crate) mod layout;
mod of_shapes;
mod opening;
mod pen;

pub(crate) use of_shapes::of_shapes;
