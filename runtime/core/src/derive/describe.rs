//! Makes a derived type's JSON Schema from its form. schemars describes the types in its slots.

use std::borrow::Cow;
use std::marker::PhantomData;

use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::declared::Amend;
use super::keywords::{Keywords, add_aliases, append, is_null, keywords, mark};
use super::{flatten, notes};
use crate::fit::Check;
use crate::prompt::form::{Form, Member, Role};
use crate::schema::generate::is_ours;
use crate::schema::keywords::{ALIASES, private};
use crate::schema::{map_keys, merged};

/// How to get the schema of one field's type.
pub struct Slot(pub fn(&mut SchemaGenerator) -> Schema, pub Amend);

/// The schema of `T` as a field has it: in place, or as a `$ref`.
pub fn reference<T: JsonSchema + ?Sized>(generator: &mut SchemaGenerator) -> Schema {
    let mut schema = generator.subschema_for::<T>();
    mark_big_decimals(&mut schema, std::any::type_name::<T>());
    schema
}

/// Only its name tells a `BigDecimal`, which holds every digit, from a `Decimal`.
fn mark_big_decimals(schema: &mut Schema, type_name: &str) {
    if type_name.contains("bigdecimal::") && !type_name.contains("rust_decimal::") {
        let mut mark_all = RecursiveTransform(|schema: &mut Schema| {
            schema.as_object_mut().into_iter().for_each(|schema| mark(schema, private::ALL_DIGITS, true.into()));
        });
        mark_all.transform(schema);
    }
}

/// Reaches the schema of a type that is only written. Where it has one, the inherent consts shadow [`Unknown`]'s.
pub struct Written<T: ?Sized>(PhantomData<T>);

impl<T: JsonSchema + ?Sized> Written<T> {
    /// As a field has it.
    pub const FIELD: Slot = Slot(reference::<T>, |_, _| {});
    /// In place.
    pub const FLATTENED: Slot = Slot(T::json_schema, |_, _| {});
}

/// What [`Written`] gives for a type with no schema: any value.
pub trait Unknown {
    /// As a field has it.
    const FIELD: Slot = Slot(|_| true.into(), |_, _| {});
    /// In place.
    const FLATTENED: Slot = Self::FIELD;
}

impl<T: ?Sized> Unknown for Written<T> {}

/// A name such as `Page_of_Item`.
pub fn generic_name(name: &'static str, arguments: &[Cow<'static, str>]) -> Cow<'static, str> {
    if arguments.is_empty() { name.into() } else { format!("{name}_of_{}", arguments.join("_and_")).into() }
}

/// The JSON Schema of the type called `name`.
pub fn describe(
    generator: &mut SchemaGenerator,
    name: &str,
    body: &Form<'_>,
    slots: &[Slot],
    checks: &[Check],
) -> Schema {
    let mut schema = Describer { generator, slots, checks }.schema(body);
    if !name.is_empty() {
        mark(&mut schema, private::NAME, name.into());
    }
    let is_constrained_key = is_constrained_key(generator, &schema);
    if !is_constrained_key {
        merged::add_spare_checks(&mut schema);
    }
    map_keys::described(schema.into(), is_constrained_key).try_into().unwrap_or_default()
}

/// Whether the type can be a map's key, and asks more of it than its JSON type. One behind a `$ref` may.
fn is_constrained_key(generator: &SchemaGenerator, schema: &Keywords) -> bool {
    let has_text_arms = schema
        .get("oneOf")
        .and_then(Value::as_array)
        .is_some_and(|arms| arms.iter().all(|arm| arm["type"] == "string"));
    let can_be_key = has_text_arms || matches!(notes::type_of(generator, schema, 0), Some("string" | "integer"));
    can_be_key && [private::ATTRIBUTES, private::CHECKS, "$ref"].iter().any(|keyword| schema.contains_key(*keyword))
}

struct Describer<'a> {
    generator: &'a mut SchemaGenerator,
    slots: &'a [Slot],
    checks: &'a [Check],
}

/// Whether a field's schema is that of an `Option`, which serde lets be absent.
fn is_option(schema: &Keywords) -> bool {
    let list = |key: &str| schema.get(key).and_then(Value::as_array).into_iter().flatten();
    list("type").any(|name| name == "null") || list("anyOf").any(is_null)
}

fn tags(tags: &[Form<'_>]) -> Option<Keywords> {
    let mut names = Vec::new();
    let mut aliases = Map::new();
    for tag in tags {
        let Form::Tag(name, own) = *tag else { return None };
        names.push(name);
        append(&mut aliases, name, own.iter().map(|alias| json!(alias)));
    }
    let mut schema = keywords(json!({"type": "string", "enum": names}));
    if !aliases.is_empty() {
        schema.insert(ALIASES.to_owned(), aliases.into());
    }
    Some(schema)
}

impl Describer<'_> {
    fn schema(&mut self, form: &Form<'_>) -> Keywords {
        match *form {
            Form::Slot(index) => {
                let Slot(make, amend) = self.slots[index];
                let mut schema = make(self.generator);
                amend(self.generator, Some(&mut schema));
                keywords(schema.to_value())
            }
            Form::Noted(notes, inner) => {
                let mut schema = self.schema(inner);
                notes::apply(self.generator, self.checks, notes, &mut schema);
                schema
            }
            Form::Word(name) => keywords(json!({"type": name})),
            Form::Tag(..) => tags(std::slice::from_ref(form)).unwrap_or_default(),
            Form::Other => {
                let mut schema = keywords(json!({"type": "string"}));
                mark(&mut schema, private::OTHER, true.into());
                schema
            }
            Form::Tuple([]) => keywords(json!({"type": "array", "maxItems": 0})),
            Form::Tuple(items) => {
                let count = items.len();
                let items = self.schemas(items);
                keywords(json!({"type": "array", "prefixItems": items, "minItems": count, "maxItems": count}))
            }
            Form::Nullable(inner) => keywords(json!({"anyOf": [self.schema(inner), {"type": "null"}]})),
            Form::Union([], _) => keywords(false.into()),
            Form::Union(arms, exclusive) => tags(arms).unwrap_or_else(|| union(self.schemas(arms), exclusive)),
            Form::Object(members, closed) => self.object(members, closed),
            // The derive reaches every other form through a slot.
            _ => Keywords::new(),
        }
    }

    fn schemas(&mut self, forms: &[Form<'_>]) -> Vec<Keywords> {
        forms.iter().map(|form| self.schema(form)).collect()
    }

    fn object(&mut self, members: &[Member<'_>], closed: bool) -> Keywords {
        let mut start = keywords(json!({"type": "object", "properties": {}}));
        mark(&mut start, private::DERIVED, true.into());
        if closed {
            start.insert("additionalProperties".to_owned(), false.into());
        }
        let mut alternatives = vec![start];
        for Member(key, aliases, role, form) in members {
            let mut schema = self.schema(form);
            if matches!(role, Role::Flattened | Role::Content) {
                alternatives = flatten::flatten(self.generator, alternatives, schema, matches!(role, Role::Content));
                continue;
            }
            let required = matches!(role, Role::Required) || (matches!(role, Role::Plain) && !is_option(&schema));
            add_aliases(&mut schema, aliases);
            for object in &mut alternatives {
                object["properties"][*key] = schema.clone().into();
                append(object, "required", required.then(|| json!(key)));
                append(object, private::ORDER, is_ours().then(|| json!(key)));
            }
        }
        for object in &mut alternatives {
            flatten::hide_other_keys(object);
            merged::count_derived_fields(object);
        }
        if alternatives.len() == 1 { alternatives.swap_remove(0) } else { union(alternatives, false) }
    }
}

fn union(arms: Vec<Keywords>, exclusive: bool) -> Keywords {
    keywords(json!({if exclusive { "oneOf" } else { "anyOf" }: arms}))
}
