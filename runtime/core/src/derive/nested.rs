//! Reaches the schema of a field's type, and words the error for a type that has none.

use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator};

use super::describe::reference;

type Maker = fn(&mut SchemaGenerator) -> Schema;

/// A type that can be a field of a derived type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is used in a type that derives `LlmOutput`, and lacks that derive itself",
    label = "add `#[derive(LlmOutput)]` to `{Self}`",
    note = "for a type of another crate, turn on its feature of llm-output or schemars, or use `#[llm(schema_as = …)]`"
)]
pub trait Nested {}

#[diagnostic::do_not_recommend]
impl<T: JsonSchema + ?Sized> Nested for T {}

/// Compiles only for a type with a schema.
pub fn nested<T: Nested + ?Sized>() {}

/// Where `T` has a schema, the inherent consts shadow those of [`Lacking`].
pub struct Wanted<T: ?Sized>(PhantomData<T>);

impl<T: JsonSchema + ?Sized> Wanted<T> {
    /// As a field has it.
    pub const REFERENCE: Maker = reference::<T>;
    /// As a flattened field has it.
    pub const IN_PLACE: Maker = T::json_schema;
}

/// Stands in until [`nested`] has been checked. It is an error of its own only for a container that has no schema
/// though its items have one.
pub trait Lacking {
    /// As a field has it.
    const REFERENCE: Maker = panic!("this field's container has no `JsonSchema`; use `#[llm(schema_as = …)]`");
    /// As a flattened field has it.
    const IN_PLACE: Maker = Self::REFERENCE;
}

impl<T: ?Sized> Lacking for Wanted<T> {}
