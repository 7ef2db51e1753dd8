//! The forms of other crates' types, each behind its feature.

#![cfg(any(feature = "chrono", feature = "decimal", feature = "jiff", feature = "url", feature = "uuid"))]
#![allow(unused_imports, reason = "each feature needs some of them")]

use super::declared::{Declaration, Declared, Depth, SchemaCell};
use super::std_types::{Outside, formatted, leaves};
use crate::prompt::form::{Form, Named, Note, id_of};
use crate::schema::Format;

#[cfg(feature = "chrono")]
leaves! {
    chrono::NaiveDate => formatted!(Date),
    chrono::NaiveTime => formatted!(LocalTime),
    chrono::NaiveDateTime => formatted!(LocalDateTime),
    chrono::DateTime<chrono::Utc> => formatted!(DateTime),
    chrono::DateTime<chrono::FixedOffset> => formatted!(DateTime),
}

#[cfg(feature = "decimal")]
leaves! {
    rust_decimal::Decimal =>
        Form::Named(&Named { name: "", id: super::attribute_checks::DECIMAL, body: &Form::Word("number"), slots: &[], variants: &[] }),
}

#[cfg(feature = "jiff")]
leaves! {
    jiff::civil::Date => formatted!(Date),
    jiff::civil::Time => formatted!(LocalTime),
    jiff::civil::DateTime => formatted!(LocalDateTime),
    jiff::Timestamp => formatted!(DateTime),
    jiff::Zoned => formatted!(ZonedDateTime),
    jiff::Span => formatted!(Duration),
    jiff::SignedDuration => formatted!(Duration),
}

#[cfg(feature = "url")]
leaves! {
    url::Url => formatted!(Uri),
}

#[cfg(feature = "uuid")]
leaves! {
    uuid::Uuid => formatted!(Uuid),
}
