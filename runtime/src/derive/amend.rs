//! Adds attributes, aliases and field order to the schema of a type that brings its own `JsonSchema`.

use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};

use super::describe::{Describer, Keywords, add_aliases, append, keywords, mark};
use super::notes::definition_name;
use super::{Check, Form, Member, Note, Slot};
use crate::schema::generate::is_ours;
use crate::schema::keywords::private;

/// Amends every `own_schema` type in a type. It is given the type's own schema where the caller holds that.
pub type Amend = fn(&mut SchemaGenerator, Option<&mut Schema>);

/// The [`Amend`] of an `own_schema` type, whose `$ref` is made by `reference`.
pub fn amend_own(
    generator: &mut SchemaGenerator,
    own: Option<&mut Schema>,
    reference: fn(&mut SchemaGenerator) -> Schema,
    (name, body): (&str, &Form<'_>),
    inner: &[Amend],
    checks: &[Check],
) {
    if !is_ours() {
        return;
    }
    let amend = |generator: &mut SchemaGenerator, schema: &mut Keywords| {
        mark(schema, private::NAME, name.into());
        Describer { generator, slots: &[] as &[Slot], checks }.overlay(body, schema);
    };
    match own.filter(|own| own.get("$ref").is_none()) {
        Some(own) => amend(generator, own.ensure_object()),
        None => {
            let Some(key) = definition_name(&keywords(reference(generator).to_value())) else { return };
            let waiting = generator.definitions().get(&key).and_then(Value::as_object);
            let Some(mut schema) = waiting.filter(|schema| !schema.contains_key(private::NAME)).cloned() else {
                return;
            };
            amend(generator, &mut schema);
            generator.definitions_mut().insert(key, schema.into());
        }
    }
    inner.iter().for_each(|amend| amend(generator, None));
}

impl Describer<'_> {
    fn overlay(&self, form: &Form<'_>, schema: &mut Keywords) {
        match *form {
            Form::Noted(notes, inner) => {
                self.overlay(inner, schema);
                if notes.iter().any(|note| matches!(note, Note::Description(_))) {
                    schema.remove("description");
                }
                self.apply(notes, schema);
            }
            Form::Object(members, _) => {
                append(schema, private::ORDER, members.iter().map(|member| json!(member.0)));
                for Member(key, aliases, _, form) in members {
                    if let Some(property) = schema.get_mut("properties").and_then(|all| all.get_mut(*key)) {
                        let mut amended = keywords(property.take());
                        self.overlay(form, &mut amended);
                        add_aliases(&mut amended, aliases);
                        *property = amended.into();
                    }
                }
            }
            _ => {}
        }
    }
}
