//! Writes shapes as a dialect's JSON Schema. Only recursive types get a `$ref`, since several servers lose those.

use super::keywords::Keywords;
use super::table::{Any, Dialect, Recursion};
use crate::fit::Asked;
use crate::schema::shape::{Count, Kind, List, Object, Rest, ShapeId, Shapes};
use crate::schema::{Doc, wording};

/// Bounds the work on schemas whose shared parts multiply when written out.
const MOST_SHAPES: usize = 100_000;
const DEEPEST: usize = 200;

/// A schema in a dialect, and how its values differ from the type's.
#[derive(Clone, Debug)]
pub(in crate::ask) struct Rewritten {
    pub json: String,
    pub asked: Asked,
    pub is_strict: bool,
    /// Its optional fields and its union fields, whose limits hold for all tools of a request together.
    pub(super) weight: [usize; 2],
}

#[derive(Default)]
struct Counts {
    shapes: usize,
    properties: usize,
    levels: usize,
    enum_values: usize,
    characters: usize,
    optional_fields: usize,
    union_fields: usize,
}

struct Writer<'a> {
    shapes: &'a Shapes,
    dialect: &'a Dialect,
    asked: Asked,
    /// The shapes being written, each with the number of optional fields on the way to it.
    path: Vec<(ShapeId, usize)>,
    optional_above: usize,
    recursive: Vec<ShapeId>,
    counts: Counts,
}

/// `None` if the dialect cannot express the type.
pub(super) fn schema(shapes: &Shapes, dialect: &Dialect) -> Option<Rewritten> {
    let (asked, counts) = (Asked { nulls: dialect.all_required, ..Asked::default() }, Counts::default());
    let mut writer =
        Writer { shapes, dialect, asked, path: Vec::new(), optional_above: 0, recursive: Vec::new(), counts };
    let mut root = writer.shape(Shapes::ROOT)?;
    if dialect.object_root && root.get("type").and_then(Doc::text) != Some("object") {
        writer.asked.wrapped = true;
        root = Doc::object(writer.fields(vec![(Asked::WRAPPER, root, true)], Some(Doc::Bool(false))).members);
    }
    let mut definitions = Vec::new();
    while let Some(&id) = writer.recursive.get(definitions.len()) {
        definitions.push((format!("T{id}"), writer.shape(id)?));
    }
    if let (Doc::Object(members), false) = (&mut root, definitions.is_empty()) {
        members.push(("$defs".to_owned(), Doc::Object(definitions)));
    }
    writer.is_within_limits().then(|| Rewritten {
        json: root.to_string(),
        asked: writer.asked,
        is_strict: dialect.strict,
        weight: [writer.counts.optional_fields, writer.counts.union_fields],
    })
}

fn any_of(arms: Vec<Doc>) -> Keywords {
    let is_bare_union = |arm: &Doc| matches!(arm.members(), [(key, _)] if key == "anyOf");
    let mut flat: Vec<Doc> = Vec::new();
    for arm in arms {
        let inner = if is_bare_union(&arm) { arm.members()[0].1.items().to_vec() } else { vec![arm] };
        flat.extend(inner.into_iter().filter(|arm| flat.len() > 64 || !flat.contains(arm)).collect::<Vec<_>>());
    }
    Keywords::default().with("anyOf", Doc::List(flat))
}

fn every_type() -> Keywords {
    let types = ["string", "number", "boolean", "null", "array", "object"];
    any_of(types.map(|name| Doc::object([("type", name.into())])).into())
}

fn null() -> Doc {
    Doc::object([("type", "null".into())])
}

fn type_of(value: &Doc) -> &'static str {
    match value {
        Doc::Text(_) => "string",
        Doc::Bool(_) => "boolean",
        Doc::Number(number) if number.is_f64() => "number",
        Doc::Number(_) => "integer",
        _ => "null",
    }
}

impl Writer<'_> {
    fn is_within_limits(&self) -> bool {
        let (counts, limits) = (&self.counts, &self.dialect.limits);
        counts.shapes <= MOST_SHAPES
            && counts.properties <= limits.properties
            && counts.levels + usize::from(self.asked.wrapped) <= limits.levels
            && counts.enum_values <= limits.enum_values
            && counts.characters <= limits.characters
            && counts.optional_fields <= limits.optional_fields
            && counts.union_fields <= limits.union_fields
    }

    fn reference(&mut self, id: ShapeId, optional_above: usize) -> Option<Doc> {
        let is_allowed = match self.dialect.recursion {
            Recursion::Never => false,
            Recursion::ThroughOptionalFields => self.optional_above > optional_above,
            Recursion::Always => true,
        };
        if !self.recursive.contains(&id) {
            self.recursive.push(id);
        }
        is_allowed.then(|| Doc::object([("$ref", Doc::Text(format!("#/$defs/T{id}")))]))
    }

    fn shape(&mut self, id: ShapeId) -> Option<Doc> {
        if let Some(&(_, optional_above)) = self.path.iter().find(|(open, _)| *open == id) {
            return self.reference(id, optional_above);
        }
        self.counts.shapes += 1;
        if self.path.len() > DEEPEST || !self.is_within_limits() {
            return None;
        }
        let (shape, dialect) = (&self.shapes.list[id], self.dialect);
        self.path.push((id, self.optional_above));
        let (mut doc, lost) = match &shape.kind {
            Kind::Link(inner) => (self.shape(*inner)?, false),
            kind => {
                let keywords = match kind {
                    Kind::Any if dialect.any == Any::Empty => Keywords::default(),
                    Kind::Any if dialect.any == Any::Listed => every_type(),
                    Kind::Any | Kind::Never | Kind::Link(_) => return None,
                    Kind::Null => Keywords::of_type("null"),
                    Kind::Bool => Keywords::of_type("boolean"),
                    Kind::Integer(numeric) => Keywords::numeric(numeric, true, dialect),
                    Kind::Number(numeric) => Keywords::numeric(numeric, false, dialect),
                    Kind::Text(textual) => Keywords::textual(textual, dialect),
                    Kind::Literals(literals) => self.literals(&literals.values)?,
                    Kind::List(list) => self.list(list)?,
                    Kind::Object(object) => self.object(object)?,
                    Kind::Union(union) => any_of(self.all(&union.arms)?),
                    Kind::Nullable(inner) => any_of(vec![self.shape(*inner)?, null()]),
                };
                (Doc::object(keywords.members), keywords.lost)
            }
        };
        self.path.pop();
        let rule = lost.then(|| format!("Must be {}.", self.rule(id)));
        let examples = (!shape.examples.is_empty()).then(|| format!("Such as {}.", shape.examples.join(", ")));
        let inner = doc.get("description").and_then(Doc::text).map(str::to_owned);
        let quoted = shape.quoted.then(|| "Copied word for word from the text.".to_owned());
        let may_be_absent = id == Shapes::ROOT && matches!(shape.kind, Kind::Nullable(_));
        let absent = may_be_absent.then(|| "Null if the text does not give it.".to_owned());
        let said = [shape.description.clone(), inner, rule, quoted, absent, examples].into_iter().flatten();
        let said = said.chain(shape.conditions.iter().cloned());
        // A `$ref` takes no siblings.
        if let (Some(said), None) = (said.reduce(|a, b| wording::joined(&a, &b)), doc.get("$ref"))
            && let Doc::Object(members) = &mut doc
        {
            members.retain(|(key, _)| key != "description");
            members.push(("description".to_owned(), Doc::Text(said)));
        }
        Some(doc)
    }

    /// A shape's constraints in words.
    fn rule(&self, id: ShapeId) -> String {
        let mut rule = wording::expected(self.shapes, id);
        match &self.shapes.list[id].kind {
            Kind::List(list) => {
                let items: Vec<String> = list.prefix.iter().map(|item| wording::expected(self.shapes, *item)).collect();
                rule.extend((!items.is_empty()).then(|| format!(", in this order: {}", items.join("; "))));
                rule + if list.unique { ", with no item twice" } else { "" }
            }
            Kind::Object(object) if object.count != Count::ANY => {
                format!("a map with {}", wording::counted(object.count, "key"))
            }
            _ => rule,
        }
    }

    fn all(&mut self, ids: &[ShapeId]) -> Option<Vec<Doc>> {
        ids.iter().map(|id| self.shape(*id)).collect()
    }

    fn literals(&mut self, values: &[Doc]) -> Option<Keywords> {
        let characters: usize = values.iter().filter_map(Doc::text).map(|text| text.chars().count()).sum();
        self.counts.enum_values += values.len();
        self.counts.characters += characters;
        if values.len() > 250 && characters > self.dialect.limits.enum_characters {
            return None;
        }
        let of_type = |name: &&str| {
            let values: Vec<Doc> = values.iter().filter(|value| type_of(value) == *name).cloned().collect();
            match *name {
                _ if values.is_empty() => None,
                "boolean" | "null" => Some(Keywords { lost: *name == "boolean", ..Keywords::of_type(name) }),
                _ => Some(Keywords::of_type(name).with("enum", Doc::List(values))),
            }
        };
        let mut arms: Vec<Keywords> =
            ["string", "integer", "number", "boolean", "null"].iter().filter_map(of_type).collect();
        if arms.len() > 1 {
            Some(any_of(arms.into_iter().map(|arm| Doc::object(arm.members)).collect()))
        } else {
            arms.pop()
        }
    }

    fn list(&mut self, list: &List) -> Option<Keywords> {
        let has_rest = list.count.max > list.prefix.len() && !matches!(self.shapes.core(list.item), Kind::Never);
        let (mut items, rest) = (self.all(&list.prefix)?, if has_rest { Some(self.shape(list.item)?) } else { None });
        let mut keywords = Keywords { lost: list.unique, ..Keywords::of_type("array") };
        if self.dialect.tuples && !items.is_empty() {
            keywords.members.push(("prefixItems", Doc::List(items)));
            keywords.members.extend(rest.map(|rest| ("items", rest)));
        } else {
            keywords.lost |= !items.is_empty();
            items.extend(rest);
            items.dedup();
            let item = if items.len() > 1 { Doc::object(any_of(items).members) } else { items.pop()? };
            keywords.members.push(("items", item));
        }
        Some(keywords.counted(list.count, ["minItems", "maxItems"], self.dialect.longest.1))
    }

    /// An object of these names, schemas and whether each is required.
    fn fields(&mut self, fields: Vec<(&str, Doc, bool)>, rest: Option<Doc>) -> Keywords {
        let names =
            |all: bool| Doc::List(fields.iter().filter(|field| all || field.2).map(|field| field.0.into()).collect());
        let (required, ordering) = (names(false), names(true));
        for (name, doc, is_required) in &fields {
            self.counts.properties += 1;
            self.counts.characters += name.chars().count();
            self.counts.optional_fields += usize::from(!is_required);
            self.counts.union_fields += usize::from(doc.get("anyOf").is_some());
        }
        let mut keywords = Keywords::of_type("object");
        if !fields.is_empty() || rest == Some(Doc::Bool(false)) {
            keywords.members.push(("properties", Doc::object(fields.into_iter().map(|(name, doc, _)| (name, doc)))));
            keywords.members.push(("required", required));
            keywords.members.extend(self.dialect.property_ordering.then_some(("propertyOrdering", ordering)));
        }
        keywords.members.extend(rest.map(|rest| ("additionalProperties", rest)));
        keywords
    }

    fn object(&mut self, object: &Object) -> Option<Keywords> {
        let level = self.path.iter().filter(|(id, _)| matches!(self.shapes.list[*id].kind, Kind::Object(_))).count();
        self.counts.levels = self.counts.levels.max(level);
        let kept = if let Rest::Kept(shape) = object.rest { Some(shape) } else { None };
        let entries: Vec<ShapeId> = object.patterns.iter().map(|(_, shape)| *shape).chain(kept).collect();
        let mut entries = self.all(&entries)?;
        let entry = if entries.len() > 1 { Some(Doc::object(any_of(entries).members)) } else { entries.pop() };
        let lost = object.count != Count::ANY;
        if let Some(entry) = entry.clone().filter(|_| self.dialect.closed) {
            let key = match (object.key_shape, object.patterns.as_slice()) {
                _ if !object.fields.is_empty() => return None,
                (Some(shape), _) => self.shape(shape)?,
                (None, [(pattern, _)]) => {
                    let rule = format!("Must match {}.", pattern.source);
                    Doc::object([("type", "string".into()), ("description", Doc::Text(rule))])
                }
                _ => Doc::object([("type", "string".into())]),
            };
            self.asked.pairs = true;
            let pair = self.fields(vec![("key", key, true), ("value", entry, true)], Some(Doc::Bool(false)));
            return Some(Keywords { lost, ..Keywords::of_type("array").with("items", Doc::object(pair.members)) });
        }
        // An object of which nothing is said would have to stay empty.
        let is_open = object.fields.is_empty() && object.rest == Rest::Dropped && !self.shapes.of_rust_type;
        if is_open && self.dialect.closed {
            return None;
        }
        let mut fields = Vec::new();
        for field in
            object.fields.iter().filter(|field| !field.denied && !matches!(self.shapes.core(field.shape), Kind::Never))
        {
            self.optional_above += usize::from(!field.required);
            let mut doc = self.shape(field.shape)?;
            self.optional_above -= usize::from(!field.required);
            if self.dialect.all_required && !field.required && !self.shapes.allows_null(field.shape) {
                doc = Doc::object(any_of(vec![doc, null()]).members);
            }
            fields.push((field.name.as_str(), doc, field.required || self.dialect.all_required));
        }
        Some(Keywords { lost, ..self.fields(fields, entry.or(Some(Doc::Bool(is_open)))) })
    }
}
