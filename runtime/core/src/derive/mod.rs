//! All that the derive's output calls. Nothing here is part of the compatibility promise.

mod amend;
mod attribute_checks;
mod cache;
pub(crate) mod consts;
mod declared;
mod describe;
mod flatten;
mod foreign;
mod keywords;
mod nested;
mod notes;
mod std_types;

pub use amend::amend_own;
pub use attribute_checks::{Constraint, applies, holds_number, takes_example};
pub use cache::keep_own_check;
pub(crate) use cache::schema_of;
pub use consts::mix;
pub use declared::{Amend, Declaration, Declared, Depth, Fallback, Probe, SchemaCell, Shallow};
pub use describe::{Slot, Unknown, Written, describe, generic_name, reference};
pub use inventory;
pub use nested::{Lacking, Nested, Wanted, nested};
pub use schemars;
pub use serde;
pub use serde_json::Value as Opaque;
pub use std_types::Length;

pub use crate::fit::{Check, FittedNode, check, check_default};
pub use crate::prompt::form::{Form, Member, Named, Note, Role, id_of};
pub use crate::report::error::Objects;
pub use crate::schema::own::OwnSchema;
pub use crate::stream::partial::{NoTwin, Piece, TwinOr, TwinProbe};
