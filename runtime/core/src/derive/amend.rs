//! Adds attributes, aliases and field order to the schema of a type that brings its own `JsonSchema`.

use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};

use super::declared::Amend;
use super::keywords::{Keywords, add_aliases, append, definition_name, keywords, mark};
use super::notes;
use crate::fit::Check;
use crate::prompt::form::{Form, Member, Note, Role};
use crate::schema::generate::is_ours;
use crate::schema::keywords::private;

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
        overlay(generator, checks, body, schema);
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

fn overlay(generator: &SchemaGenerator, checks: &[Check], form: &Form<'_>, schema: &mut Keywords) {
    match *form {
        Form::Noted(notes, inner) => {
            overlay(generator, checks, inner, schema);
            if notes.iter().any(|note| matches!(note, Note::Description(_))) {
                schema.remove("description");
            }
            notes::apply(generator, checks, notes, schema);
        }
        Form::Object(members, _) => {
            append(schema, private::ORDER, members.iter().map(|member| json!(member.0)));
            if members.iter().all(|member| !matches!(member.2, Role::Flattened | Role::Content)) {
                mark(schema, private::DERIVED, true.into());
            }
            for Member(key, aliases, _, form) in members {
                if let Some(property) = schema.get_mut("properties").and_then(|all| all.get_mut(*key)) {
                    let mut amended = keywords(property.take());
                    overlay(generator, checks, form, &mut amended);
                    add_aliases(&mut amended, aliases);
                    *property = amended.into();
                }
            }
        }
        _ => {}
    }
}
