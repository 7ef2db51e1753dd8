//! The forms of other crates' types, each behind its feature.

#![cfg(any(feature = "chrono", feature = "url", feature = "uuid"))]

use super::std_types::{Outside, formatted, leaves};
use super::{Declaration, Declared, Depth, Form, Note, SchemaCell, id_of};
use crate::schema::Format;

#[cfg(feature = "chrono")]
leaves! {
    chrono::NaiveDate => formatted!(Date),
    chrono::NaiveTime => formatted!(LocalTime),
    chrono::NaiveDateTime => formatted!(LocalDateTime),
    chrono::DateTime<chrono::Utc> => formatted!(DateTime),
    chrono::DateTime<chrono::FixedOffset> => formatted!(DateTime),
}

#[cfg(feature = "url")]
leaves! {
    url::Url => formatted!(Uri),
}

#[cfg(feature = "uuid")]
leaves! {
    uuid::Uuid => formatted!(Uuid),
}
