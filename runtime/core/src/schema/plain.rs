//! Merges the keywords of schemas that must all hold into the shape of one JSON type.

use super::doc::Doc;
use super::error::SchemaError;
use super::format::Format;
use super::keywords::{self, ALIASES, Types, private};
use super::parts::{Force, Loader, Outer, Part, binding};
use super::presence::Presence;
use super::scalars::{all, count, numeric};
use super::shape::{Field, Index, Kind, List, Literals, Num, Numeric, Object, Rest, ShapeId};
use super::spelling::{ShortKey, Spellings};

/// The types that a schema without `type` means by its other keywords.
pub(super) fn implied_types(docs: &[&Doc]) -> Vec<&'static str> {
    const SIGNS: &[(&str, &[&str])] = &[
        ("object", &["properties", "required", "additionalProperties", "patternProperties", "propertyNames"]),
        ("object", &["minProperties", "maxProperties", "dependentRequired", "unevaluatedProperties"]),
        ("array", &["items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains"]),
        ("string", &["pattern", "minLength", "maxLength"]),
        ("number", &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]),
    ];
    let is_there = |keyword: &&str| all(docs, keyword).next().is_some();
    let mut names: Vec<&str> = SIGNS.iter().filter(|(_, signs)| signs.iter().any(is_there)).map(|row| row.0).collect();
    names.dedup();
    if names.is_empty() && all(docs, "format").filter_map(Doc::text).any(|name| Format::named(name).is_some()) {
        names.push("string");
    }
    names
}

pub(super) fn literals(docs: &[&Doc], values: Vec<Doc>) -> Kind {
    let names = || values.iter().enumerate().filter_map(|(at, value)| Some((value.text()?, at)));
    let aliases = names()
        .flat_map(|(name, at)| all(docs, ALIASES).flat_map(move |map| map.texts(name).map(move |alias| (alias, at))));
    let spellings = Spellings::new(names().chain(aliases));
    Kind::Literals(Box::new(Literals { values, spellings }))
}

/// Whether the merged object is laxer than its parts, since a key's name or pattern comes from one and its ban from
/// another: `allOf: [{patternProperties: {a: {}}}, {additionalProperties: false}]`.
pub(super) fn has_keys_of_several_owners(docs: &[&Doc]) -> bool {
    let has = |keyword: &str| all(docs, keyword).next().is_some();
    let names_fields = has("properties") || has("required") || has("dependentRequired");
    (docs.len() > 1 && has("patternProperties") && has("additionalProperties"))
        || (has("propertyNames") && names_fields)
}

/// Whether a conditional schema names keys inside its value, which must then be kept.
fn reaches_inside(doc: &Doc) -> bool {
    ["properties", "required", "items", "contains", "$ref", "allOf", "anyOf", "oneOf", "not", "if"]
        .iter()
        .any(|keyword| doc.get(keyword).is_some())
}

/// The keys that an object's schemas name, in the order of their first mention.
#[derive(Default)]
struct Names<'d> {
    list: Vec<Name<'d>>,
    index: Index<'d>,
}

struct Name<'d> {
    key: &'d str,
    /// Its binding schemas, each with the position of the schema that lists it.
    own: Vec<(usize, &'d Doc)>,
    conditional: Vec<Part<'d>>,
    /// That of its strongest mention.
    force: Force,
}

impl<'d> Names<'d> {
    fn mention(&mut self, key: &'d str, force: Force) -> usize {
        let at = *self.index.entry(key).or_insert(self.list.len());
        if at == self.list.len() {
            self.list.push(Name { key, own: Vec::new(), conditional: Vec::new(), force });
        }
        self.list[at].force = self.list[at].force.min(force);
        at
    }

    /// Adds the keys that only a rule has anything to say about.
    fn add_conditional(&mut self, part: &Part<'d>) {
        let force = part.force.max(Force::Conditional);
        for (present, needed) in keywords::dependencies(part.doc) {
            let keys = needed.items().iter().filter_map(Doc::text);
            keys.chain([present.as_str()]).for_each(|key| _ = self.mention(key, force));
        }
        let fixed = keywords::composite_values(part.doc).into_iter().flatten().flat_map(Doc::members);
        fixed.for_each(|(key, _)| _ = self.mention(key, force));
        if !part.binds() {
            for (key, schema) in part.doc.get("properties").into_iter().flat_map(Doc::members) {
                let at = self.mention(key, force);
                self.list[at].conditional.extend(reaches_inside(schema).then(|| Part::new(schema, force)));
            }
            part.doc.texts("required").for_each(|key| _ = self.mention(key, force));
        }
    }
}

impl<'d> Loader<'d> {
    pub(super) fn plain(&mut self, parts: &[Part<'d>], type_name: &str, outer: Outer) -> Result<Kind, SchemaError> {
        let docs = &binding(parts);
        Ok(match type_name {
            "object" => Kind::Object(Box::new(self.object(parts)?)),
            "array" => Kind::List(Box::new(self.list(parts, Outer { types: Types::ALL, ..outer }))),
            "string" => Kind::Text(self.strings.textual(docs)?),
            "integer" => Kind::Integer(Box::new(numeric(docs))),
            "number" => Kind::Number(Box::new(Numeric { width: None, ..numeric(docs) })),
            "boolean" => Kind::Bool,
            _ => Kind::Null,
        })
    }

    /// The values of `enum` and `const` that all other keywords allow too, if there is such a keyword.
    pub(super) fn literal_values(&mut self, docs: &[&Doc], types: Types) -> Result<Option<Vec<Doc>>, SchemaError> {
        let mut lists = all(docs, "enum").map(Doc::items).chain(all(docs, "const").map(std::slice::from_ref));
        let Some(mut values) = lists.next().map(<[Doc]>::to_vec) else { return Ok(None) };
        for list in lists {
            let others: std::collections::HashSet<String> = list.iter().map(Doc::identity).collect();
            values.retain(|value| others.contains(&value.identity()));
        }
        let numeric = numeric(docs);
        let textual = self.strings.textual(docs)?;
        values.retain(|value| {
            types.and(Types::of_values(std::slice::from_ref(value))) != Types::NONE
                && match value {
                    Doc::Number(number) => numeric.allows(Num::of(number)),
                    Doc::Text(text) => textual.bounds(text),
                    _ => true,
                }
        });
        Ok(Some(values))
    }

    /// The shape of a value inside another. With no binding schema it is taken as it is, and loses no key.
    fn inner(&mut self, docs: Vec<&'d Doc>, conditional: &[Part<'d>], outer: Outer) -> ShapeId {
        let conditional = if docs.is_empty() { &[] } else { conditional };
        let binding = docs.into_iter().map(|doc| Part::new(doc, Force::Binding));
        self.enqueue(binding.chain(conditional.iter().copied()).collect(), outer)
    }

    fn list(&mut self, parts: &[Part<'d>], outer: Outer) -> List {
        let docs = &binding(parts);
        let layouts: Vec<(&[Doc], Option<&Doc>)> = docs.iter().copied().map(keywords::items).collect();
        let of_items = |part: &Part<'d>| {
            let force = part.force.max(Force::Conditional);
            let item = keywords::items(part.doc).1;
            let schemas = item.filter(|_| !part.binds()).into_iter().chain(part.doc.get("contains"));
            schemas.filter(|schema| reaches_inside(schema)).map(move |schema| Part::new(schema, force))
        };
        let conditional: Vec<Part<'d>> = parts.iter().flat_map(of_items).collect();
        let mut at = |index: usize| {
            let docs = layouts.iter().filter_map(|(prefix, item)| prefix.get(index).or(*item));
            self.inner(docs.collect(), &conditional, outer)
        };
        let length = layouts.iter().map(|(prefix, _)| prefix.len()).max().unwrap_or(0);
        List {
            prefix: (0..length).map(&mut at).collect(),
            item: at(usize::MAX),
            count: count(docs, "minItems", "maxItems"),
            unique: docs.iter().any(|doc| doc.is_true("uniqueItems")),
        }
    }

    fn object(&mut self, parts: &[Part<'d>]) -> Result<Object, SchemaError> {
        let docs = &binding(parts);
        let mut patterns = Vec::new();
        let mut names = Names::default();
        for (owner, doc) in docs.iter().enumerate() {
            for (source, schema) in doc.get("patternProperties").into_iter().flat_map(Doc::members) {
                patterns.push((owner, self.strings.pattern(doc, source)?, schema));
            }
            for (key, schema) in doc.get("properties").into_iter().flat_map(Doc::members) {
                let at = names.mention(key, Force::Binding);
                names.list[at].own.push((owner, schema));
            }
        }
        let mut position = |key: &'d str| names.mention(key, Force::Binding);
        let required: Vec<usize> = docs.iter().copied().flat_map(keywords::required).map(&mut position).collect();
        let mut needs = Vec::new();
        for (key, others) in all(docs, "dependentRequired").flat_map(Doc::members) {
            let at = position(key);
            needs.extend(others.items().iter().filter_map(Doc::text).map(|other| (at, position(other))));
        }
        parts.iter().for_each(|part| names.add_conditional(part));

        let mut fields = Vec::new();
        for name in &names.list {
            // A Rust struct takes its own fields before a flattened map sees them.
            let is_rust_field = self.of_rust_type && !name.own.is_empty();
            let by_pattern = patterns.iter().filter(|(_, pattern, _)| !is_rust_field && pattern.matches(name.key));
            let mut schemas: Vec<(usize, &Doc)> =
                name.own.iter().copied().chain(by_pattern.map(|row| (row.0, row.2))).collect();
            for (owner, doc) in docs.iter().enumerate() {
                if !schemas.iter().any(|(by, _)| *by == owner) {
                    schemas.extend(doc.get("additionalProperties").map(|schema| (owner, schema)));
                }
            }
            let shape = self.inner(schemas.into_iter().map(|row| row.1).collect(), &name.conditional, Outer::FREE);
            let (name, denied) = (name.key.to_owned(), name.force == Force::Denied);
            fields.push(Field {
                quoted_key: ShortKey::quoted(&name),
                bare_key: ShortKey::bare(&name),
                name,
                shape,
                required: false,
                denied,
            });
        }
        required.iter().for_each(|at| fields[*at].required = true);

        let aliases = names.list.iter().enumerate().flat_map(|(at, name)| {
            name.own.iter().flat_map(move |(_, schema)| schema.texts(ALIASES).map(move |alias| (alias, at)))
        });
        let count = count(docs, "minProperties", "maxProperties");
        let presence = Presence::new(fields.len(), &required, &needs, count);
        let needs_escape = |field: &Field| field.name.contains(|c: char| c < ' ' || c == '"' || c == '\\');
        let mut key_schemas: Vec<&Doc> = all(docs, "propertyNames").collect();
        if self.of_rust_type {
            key_schemas.extend(all(docs, private::KEYS));
        }
        let says_of = |keyword: &str| all(docs, keyword).next().is_some();
        let allows_others = ["additionalProperties", "unevaluatedProperties", "propertyNames"].into_iter().any(says_of);
        let is_only_a_map = fields.is_empty() && allows_others;
        Ok(Object {
            lists_no_key: says_of("properties") && fields.is_empty() && !allows_others,
            is_plain: presence.is_simple() && !fields.iter().any(needs_escape),
            presence,
            spellings: Spellings::new(names.list.iter().enumerate().map(|(at, name)| (name.key, at)).chain(aliases)),
            may_hide_aliases: self.of_rust_type && !is_only_a_map && all(docs, private::DERIVED).next().is_none(),
            fields,
            patterns: patterns.into_iter().map(|row| (row.1, self.shape_for([row.2], Outer::FREE))).collect(),
            rest: self.rest(parts),
            key_shape: (!key_schemas.is_empty()).then(|| self.shape_for(key_schemas, Outer::FREE)),
            count,
        })
    }

    fn rest(&mut self, parts: &[Part<'d>]) -> Rest {
        let docs = &binding(parts);
        let takes_any_key = |part: &Part| {
            let is_open = part.doc.get("additionalProperties").is_some_and(|schema| *schema != Doc::Bool(false));
            part.force == Force::Conditional && (is_open || part.doc.get("patternProperties").is_some())
        };
        let mut others: Vec<&Doc> = all(docs, "additionalProperties").collect();
        // Which keys a condition takes, or one of several arms, or one of several schemas, is for a rule to say.
        let closers = all(docs, "unevaluatedProperties").count();
        let is_shared = closers > 1 || (closers == 1 && all(docs, "anyOf").next().is_some() && !self.of_rust_type);
        let is_left_to_rule = is_shared || parts.iter().any(takes_any_key);
        if others.is_empty() && !is_left_to_rule {
            others.extend(all(docs, "unevaluatedProperties"));
        }
        // A Rust type has no room for more, even if it has no field.
        let lists_keys = all(docs, "properties").any(|listed| self.of_rust_type || !listed.members().is_empty());
        if others.contains(&&Doc::Bool(false)) {
            Rest::Forbidden
        } else if others.is_empty() && lists_keys && !is_left_to_rule {
            Rest::Dropped
        } else {
            Rest::Kept(self.shape_for(others, Outer::FREE))
        }
    }
}
