//! A tape against a shape: keys, coercions, untyped text, unions and constraints.
//!
//! The `Fitter` holds the value so far, with a log of repairs and one of faults. Each other file has the functions for
//! one kind of shape. They give false once they have logged a fault.

mod any;
mod arms;
mod calls;
mod checks;
mod coerce;
mod dates;
mod deserialize;
mod echo;
mod embedded;
mod fault_log;
mod fitted;
mod fitter;
mod growing;
mod hidden_aliases;
mod keys;
mod lists;
mod misfit;
mod misplaced_keys;
mod numbers;
pub mod numerals;
mod objects;
mod paths;
mod quoted;
mod repair_log;
mod root;
mod rules;
mod scalars;
mod setting;
mod source;
mod straight;
mod unions;
pub mod units;
mod wrappers;

pub(crate) use calls::has_tool;
pub use calls::{call_parts, calls_in};
pub use checks::{Check, check, check_default};
pub use deserialize::{FittedNode, Within, read_node};
pub use echo::is_echo;
pub(crate) use embedded::fit_text;
pub use fitted::{Fitted, Home, Value, View};
pub use fitter::Fitter;
pub(crate) use growing::lasting_faults;
pub(crate) use hidden_aliases::with_unknown_members;
pub(crate) use lists::fit_item;
pub use misfit::Misfit;
pub use quoted::Quoting;
pub use quoted::quote::Quote;
pub use quoted::source::SourceText;
pub use repair_log::Cost;
pub(crate) use root::{fit_root, has_every_field};
pub use setting::{Asked, Mode, Setting};
pub use source::Source;
pub use straight::straight;

/// Fitting and serde recurse, so a typed value has this bound whatever the caller's depth limit is.
///
/// Its frames are kept small, so that the default depth fits in a stack of 256 KB: the rare ways are never inlined, and
/// the common ones only when optimizing, since in a debug build each copy would add to the frame.
pub const DEEPEST_TYPED: usize = 256;
