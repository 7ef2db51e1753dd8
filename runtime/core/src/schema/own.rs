//! Finds the `own_schema` types inside a type that has only `JsonSchema`.
//!
//! No code of ours runs while schemars describes such a type. So each `own_schema` type registers itself, and gets
//! its attributes afterwards if the schema has come to define it.

use std::borrow::Cow;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value};

use super::keywords::{holds_names, holds_schemas, private};
use super::lookalikes::Suspect;
use super::merged;

/// A type with `#[llm(own_schema)]` that is not generic.
pub struct OwnSchema {
    name: fn() -> Cow<'static, str>,
    id: fn() -> Cow<'static, str>,
    reference: fn(&mut SchemaGenerator) -> Schema,
    amend: fn(&mut SchemaGenerator, Option<&mut Schema>),
    in_place: fn(&mut SchemaGenerator) -> Schema,
    checked: Option<CheckedStruct>,
}

/// A struct with constraints or validators: serde's name for it, and what keeps its check for a schema.
pub type CheckedStruct = (&'static str, fn() -> Option<usize>);

inventory::collect!(OwnSchema);

impl OwnSchema {
    /// `amend` adds the attributes of `T` to its schema.
    pub const fn new<T: JsonSchema>(
        amend: fn(&mut SchemaGenerator, Option<&mut Schema>),
        checked: Option<CheckedStruct>,
    ) -> OwnSchema {
        OwnSchema {
            name: T::schema_name,
            id: T::schema_id,
            reference: SchemaGenerator::subschema_for::<T>,
            amend,
            in_place: T::json_schema,
            checked,
        }
    }

    fn mark_lookalikes(&self, generator: &mut SchemaGenerator, root: &mut Schema) {
        let Some((name, keep_check)) = self.checked else { return };
        let schema = (self.in_place)(&mut generator.settings().clone().into_generator());
        let Some(properties) = schema.get("properties").and_then(Value::as_object) else { return };
        let suspect = Suspect { name, properties, keep_check };
        change_all(generator, root, &|schema| suspect.mark(schema));
    }

    fn is_defined_in(&self, generator: &SchemaGenerator) -> bool {
        let name = (self.name)();
        if !generator.definitions().keys().any(|key| key.starts_with(&*name)) {
            return false;
        }
        // It may be another type of that name. Then a reference to this one adds a definition.
        let mut copy = generator.clone();
        (self.reference)(&mut copy);
        copy.definitions().len() == generator.definitions().len()
    }
}

type Change<'c> = &'c dyn Fn(&mut Map<String, Value>);

/// Applies `change` to `root`, to the definitions that it has made, and to each schema within those.
fn change_all(generator: &mut SchemaGenerator, root: &mut Schema, change: Change<'_>) {
    change_keywords(root.ensure_object(), change);
    for definition in generator.definitions_mut().values_mut() {
        change_schemas(definition, change);
    }
}

fn change_schemas(schemas: &mut Value, change: Change<'_>) {
    match schemas {
        Value::Array(schemas) => schemas.iter_mut().for_each(|schema| change_schemas(schema, change)),
        Value::Object(keywords) => change_keywords(keywords, change),
        _ => {}
    }
}

fn change_keywords(keywords: &mut Map<String, Value>, change: Change<'_>) {
    for (keyword, value) in keywords.iter_mut() {
        match value {
            Value::Object(named) if holds_names(keyword) => {
                named.values_mut().for_each(|schema| change_schemas(schema, change))
            }
            _ if holds_schemas(keyword) => change_schemas(value, change),
            _ => {}
        }
    }
    change(keywords);
}

/// Adds their attributes to `root`, whose id is `id`, and to the definitions that it has made.
pub fn add_attributes(generator: &mut SchemaGenerator, id: &str, root: &mut Schema) {
    for own in inventory::iter::<OwnSchema> {
        if (own.id)() == id && root.get(private::NAME).is_none() {
            (own.amend)(generator, Some(root));
        } else if own.is_defined_in(generator) {
            (own.amend)(generator, None);
        }
    }
    change_all(generator, root, &merged::mend);
    for own in inventory::iter::<OwnSchema> {
        own.mark_lookalikes(generator, root);
    }
}

/// The schema of `T` as a whole document, with the attributes of the `own_schema` types in it.
pub fn root_schema<T: JsonSchema + ?Sized>(generator: &mut SchemaGenerator) -> Schema {
    generator.root_schema_for::<WithAttributes<T>>()
}

/// `T` under its own name and id, with the attributes of the `own_schema` types in it.
struct WithAttributes<T: ?Sized>(PhantomData<T>);

impl<T: JsonSchema + ?Sized> JsonSchema for WithAttributes<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn schema_id() -> Cow<'static, str> {
        T::schema_id()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = T::json_schema(generator);
        add_attributes(generator, &T::schema_id(), &mut schema);
        schema
    }
}
