//! Why a schema cannot be used.

use std::fmt;

use super::doc::Doc;

/// A JSON Schema that cannot be used. The message names the keyword and its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError {
    message: String,
}

impl SchemaError {
    pub(super) fn new(message: impl Into<String>) -> SchemaError {
        SchemaError { message: message.into() }
    }

    pub(super) fn at(root: &Doc, place: &Doc, message: impl fmt::Display) -> SchemaError {
        SchemaError::new(format!("{message}, at #{}", pointer(root, place).unwrap_or_default()))
    }
}

fn pointer(from: &Doc, to: &Doc) -> Option<String> {
    if std::ptr::eq(from, to) {
        return Some(String::new());
    }
    let members = from.members().iter().find_map(|(key, value)| Some(format!("/{key}{}", pointer(value, to)?)));
    members.or_else(|| from.items().iter().zip(0..).find_map(|(item, at)| Some(format!("/{at}{}", pointer(item, to)?))))
}

impl fmt::Display for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for SchemaError {}
