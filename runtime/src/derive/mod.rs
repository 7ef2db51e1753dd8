//! All that the derive's output calls. Nothing here is part of the compatibility promise.

mod amend;
mod cache;
pub(crate) mod consts;
mod declared;
mod describe;
mod flatten;
mod foreign;
mod notes;
mod std_types;

pub use amend::{Amend, amend_own};
pub use cache::SchemaCell;
pub(crate) use cache::schema_of;
pub use consts::{Constraint, applies, id_of, mix};
pub use declared::{Declaration, Declared, Depth, Fallback, Probe, Shallow};
pub use describe::{Slot, describe, generic_name, reference};
pub use schemars;
pub use serde;
pub use serde_json::Value as Opaque;
pub use std_types::Length;

pub use crate::fit::{Check, Node, check};
pub use crate::prompt::form::{Form, Member, Named, Note, Role};
pub use crate::stream::partial::{NoTwin, Piece, TwinOr, TwinProbe};
