//! Follows `$ref`, `allOf`, `anyOf` and `oneOf` until each shape is a list of plain schemas that must all hold.

use super::doc::Doc;
use super::error::SchemaError;
use super::keywords::{self, QUOTED, TYPES, Types, private};
use super::parts::{Force, Loader, Outer, Part, PendingShape, binding};
use super::shape::{CheckUse, Kind, Shape, ShapeId, Shapes, Union, ValidatorUse};
use super::unions::Overlap;
use super::{conditions, plain, scalars, unions, wording};

/// A bound on the work of multiplying unions out.
const MOST_PARTS: usize = 500_000;
/// Several unions on one value are multiplied out to this many arms. The further ones are only checked.
const WIDEST: usize = 64;
const UNIONS: [(&str, u8); 2] = [("oneOf", Part::ONE_OF), ("anyOf", Part::ANY_OF)];

pub(super) fn load(root: &Doc, of_rust_type: bool) -> Result<Shapes, SchemaError> {
    for widest in [WIDEST, 0] {
        let mut loader = Loader::new(root, of_rust_type, widest);
        let id = loader.shape_for([root], Outer::FREE);
        loader.name(id, root, root.get("title").and_then(Doc::text).unwrap_or("Answer"));
        while let Some(task) = loader.next_task().filter(|_| loader.parts_seen <= MOST_PARTS) {
            let id = task.id;
            loader.shapes[id].kind = loader.build(task)?;
        }
        if loader.parts_seen <= MOST_PARTS {
            return loader.finish();
        }
    }
    Err(SchemaError::new("the schema is too large once its unions are multiplied out"))
}

/// Whether an arm only says which keys must be there, as in `anyOf: [{required: [a]}, {required: [b]}]`.
fn is_about_presence(arm: &Doc) -> bool {
    let is_presence = |(keyword, value): &(String, Doc)| {
        matches!(keyword.as_str(), "required" | "not") || !keywords::constrains(keyword, value)
    };
    arm.members().iter().all(is_presence)
}

impl<'d> Loader<'d> {
    fn finish(mut self) -> Result<Shapes, SchemaError> {
        let mut shapes = Shapes { list: self.shapes, rules: Vec::new(), of_rust_type: self.of_rust_type };
        unions::check_chains(&shapes)?;
        for (id, doc) in self.exclusive {
            let unless_key = match unions::overlap(&shapes, id) {
                Overlap::None => continue,
                Overlap::Without(key) => Some(key),
                Overlap::Possible => None,
            };
            let rule = self.rules.of_part(doc, Some("oneOf"));
            shapes.list[id].checks.push(CheckUse::Rule { rule, unless_key });
        }
        shapes.rules = self.rules.compile(self.root, &self.refs, &mut self.strings)?;
        unions::prepare(&mut shapes);
        Ok(shapes)
    }

    fn name(&mut self, id: ShapeId, doc: &Doc, otherwise: &str) {
        let name = doc.get(private::NAME).and_then(Doc::text).unwrap_or(otherwise);
        self.shapes[id].name.get_or_insert_with(|| name.to_owned());
    }

    fn annotate(&mut self, id: ShapeId, doc: &Doc) {
        let shape = &mut self.shapes[id];
        if let Some(text) = doc.get("description").and_then(Doc::text).filter(|text| !text.trim().is_empty()) {
            shape.description =
                Some(shape.description.take().map_or(text.to_owned(), |old| wording::joined(&old, text)));
        }
        shape.quoted |= doc.is_true(QUOTED);
        shape.examples.extend(doc.get("examples").into_iter().flat_map(Doc::items).map(Doc::to_string));
        for check in doc.get(private::CHECKS).filter(|_| self.of_rust_type).into_iter().flat_map(Doc::items) {
            if let Some(Doc::Number(index)) = check.get("index") {
                shape.checks.push(CheckUse::Validator(ValidatorUse {
                    index: index.as_u64().unwrap_or(u64::MAX) as usize,
                    hidden: check.texts("hidden").map(str::to_owned).collect(),
                    optional: check.is_true("optional"),
                    key: check.get("key").and_then(Doc::text).map(str::to_owned),
                    suspect: check.get("suspect").and_then(Doc::text).map(str::to_owned),
                }));
            }
        }
    }

    fn add_rule(&mut self, id: ShapeId, doc: &'d Doc, only: Option<&'static str>) {
        let rule = self.rules.of_part(doc, only);
        self.shapes[id].checks.push(CheckUse::Rule { rule, unless_key: None });
    }

    fn build(&mut self, PendingShape { mut parts, mut outer, id }: PendingShape<'d>) -> Result<Kind, SchemaError> {
        if let Some(kind) = self.link_or_nullable(&mut parts, outer, id)? {
            return Ok(kind);
        }
        self.open(&mut parts, id)?;
        self.set_unions_aside(&mut parts, id)?;
        let docs = binding(&parts);
        outer.quoted |= docs.iter().any(|doc| doc.is_true(QUOTED));
        if docs.iter().any(|doc| keywords::is_never(doc)) {
            return Ok(Kind::Never);
        }
        if let Some(kind) = self.split_arms(&mut parts, outer, id) {
            return Ok(kind);
        }
        outer.types = docs.iter().fold(outer.types, |types, doc| types.and(Types::of(doc)));
        let kind = self.of_types(parts, outer)?;
        self.shapes[id].is_implied =
            outer.types == Types::ALL && docs.iter().all(|doc| doc.get("enum").or(doc.get("const")).is_none());
        if plain::has_keys_of_several_owners(&docs) {
            docs.iter().for_each(|doc| self.add_rule(id, doc, None));
        }
        self.check_quoted(&docs, &kind, outer.quoted)?;
        let is_scalar = matches!(kind, Kind::Text(_) | Kind::Integer(_) | Kind::Number(_) | Kind::Literals(_));
        if outer.quoted && (is_scalar || matches!(kind, Kind::Any)) {
            // First, since it gives the string the spelling that the other checks must see.
            self.shapes[id].checks.insert(0, CheckUse::Quoted);
        }
        self.check_attributes(&docs, &kind).map(|()| kind)
    }

    /// The shape of parts with no union left in them.
    fn of_types(&mut self, parts: Vec<Part<'d>>, outer: Outer) -> Result<Kind, SchemaError> {
        let docs = binding(&parts);
        let mut types = outer.types;
        match self.literal_values(&docs, types)? {
            // A rule checks which it is.
            Some(values) if values.iter().any(Doc::is_container) => types = Types::of_values(&values),
            Some(values) => {
                return Ok(match (values.contains(&Doc::Null), values.len()) {
                    (_, 0) => Kind::Never,
                    (true, 1) => Kind::Null,
                    (true, _) => Kind::Nullable(self.enqueue(parts, Outer { types: types.without("null"), ..outer })),
                    (false, _) => plain::literals(&docs, values),
                });
            }
            None => {}
        }
        let is_named = |name: &&str| types.has(name) && !(*name == "integer" && types.has("number"));
        let names = match types {
            Types::ALL => plain::implied_types(&docs),
            _ => TYPES.into_iter().filter(is_named).collect(),
        };
        Ok(match names.as_slice() {
            [] if types == Types::ALL => Kind::Any,
            [] => Kind::Never,
            [name] => self.plain(&parts, name, outer)?,
            [.., "null"] => Kind::Nullable(self.enqueue(parts, Outer { types: types.without("null"), ..outer })),
            ["string", "number"] if scalars::is_decimal(&docs) => {
                Kind::Number(Box::new(scalars::decimal(&docs, self.of_rust_type)))
            }
            _ => {
                let arm = |name: &&str| self.enqueue(parts.clone(), Outer { types: Types::named(name), ..outer });
                Kind::Union(Box::new(Union { arms: names.iter().map(arm).collect(), ..Union::default() }))
            }
        })
    }

    /// Refuses an `x-quoted` that would go unchecked. A Rust type's attributes have [`Loader::check_attributes`].
    fn check_quoted(&self, docs: &[&Doc], kind: &Kind, is_quoted: bool) -> Result<(), SchemaError> {
        let is_misspelled = |doc: &&&Doc| doc.get(QUOTED).is_some_and(|value| !matches!(value, Doc::Bool(_)));
        if let Some(doc) = docs.iter().find(is_misspelled) {
            return Err(SchemaError::at(self.root, doc, format!("`{QUOTED}` must be true or false")));
        }
        let is_only_boolean = |doc: &&Doc| doc.get("type").and_then(Doc::text) == Some("boolean");
        let has_no_text = matches!(kind, Kind::Object(_)) || docs.iter().any(is_only_boolean);
        match docs.first() {
            Some(doc) if is_quoted && has_no_text && !self.of_rust_type => {
                Err(SchemaError::at(self.root, doc, format!("`{QUOTED}` is for a string, a number or a list of them")))
            }
            _ => Ok(()),
        }
    }

    /// The derive cannot see into a type that has only `JsonSchema`, so its attributes are held against it here.
    fn check_attributes(&self, docs: &[&Doc], kind: &Kind) -> Result<(), SchemaError> {
        let suits = |attribute: &str| match kind {
            Kind::Never | Kind::Null | Kind::Nullable(_) | Kind::Union(_) | Kind::Link(_) => true,
            Kind::Integer(_) | Kind::Number(_) => matches!(attribute, "range" | "quoted"),
            Kind::Text(_) => attribute != "range",
            Kind::Literals(literals) => {
                let is_text = |value: &Doc| value.text().is_some();
                attribute != "quoted" && literals.values.iter().all(|value| is_text(value) != (attribute == "range"))
            }
            Kind::List(_) => matches!(attribute, "length" | "quoted"),
            Kind::Object(_) => attribute == "length",
            Kind::Any | Kind::Bool => false,
        };
        let unsuited = docs.iter().filter(|_| self.of_rust_type).find_map(|doc| {
            let attribute = doc.texts(private::ATTRIBUTES).find(|attribute| !suits(attribute))?;
            Some(SchemaError::at(self.root, doc, format!("`{attribute}` cannot be enforced on this type")))
        });
        unsuited.map_or(Ok(()), Err)
    }

    /// A lone `$ref` keeps its target's identity, and OpenAPI's `nullable` stands outside all else.
    fn link_or_nullable(
        &mut self,
        parts: &mut [Part<'d>],
        outer: Outer,
        id: ShapeId,
    ) -> Result<Option<Kind>, SchemaError> {
        let asks = |doc: &Doc| doc.members().iter().filter(|(key, value)| keywords::constrains(key, value)).count();
        let mut telling = parts.iter().enumerate().filter(|(_, part)| {
            let settled = UNIONS.iter().filter(|(_, bit)| part.done & bit != 0).count();
            part.binds() && (part.done & Part::OPENED == 0 || asks(part.doc) > settled)
        });
        let (Some((index, &part)), None, Types::ALL) = (telling.next(), telling.next(), outer.types) else {
            return Ok(None);
        };
        keywords::check(part.doc, self.root)?;
        if part.doc.is_true("nullable") && part.done & Part::NULLABLE == 0 {
            parts[index].done |= Part::NULLABLE;
            return Ok(Some(Kind::Nullable(self.enqueue(parts.to_vec(), outer))));
        }
        let is_lone = asks(part.doc) == 1 && part.done == 0 && parts.iter().all(Part::binds);
        let Some((target, name)) = self.refs.follow(part.doc)?.pop().filter(|_| is_lone) else { return Ok(None) };
        let inner = self.shape_for([target], Outer { quoted: outer.quoted || part.doc.is_true(QUOTED), ..outer });
        self.name(inner, target, &name);
        self.annotate(id, part.doc);
        Ok(Some(Kind::Link(inner)))
    }

    /// Adds all that the parts bring in through `$ref`, `allOf` and conditions.
    fn open(&mut self, parts: &mut Vec<Part<'d>>, id: ShapeId) -> Result<(), SchemaError> {
        let mut index = 0;
        while let Some(&Part { doc, force, done }) = parts.get(index) {
            parts[index].done |= Part::OPENED;
            index += 1;
            if done & Part::OPENED != 0 {
                continue;
            }
            keywords::check(doc, self.root)?;
            let listed = |key| doc.get(key).into_iter().flat_map(Doc::items);
            let referred = self.refs.follow(doc)?;
            let mut conditional: Vec<&Doc> = keywords::conditional(doc).collect();
            if force == Force::Binding {
                self.annotate(id, doc);
                referred.iter().for_each(|(target, name)| self.name(id, target, name));
                if keywords::needs_rule(doc) {
                    self.add_rule(id, doc, None);
                    self.shapes[id].conditions.extend(conditions::notes(doc));
                }
            } else {
                conditional.extend(listed("anyOf").chain(listed("oneOf")));
            }
            let brought = (listed("allOf").chain(referred.into_iter().map(|(target, _)| target)))
                .map(|doc| Part::new(doc, force))
                .chain(conditional.into_iter().map(|doc| Part::new(doc, force.max(Force::Conditional))))
                .chain(doc.get("not").map(|doc| Part::new(doc, Force::Denied)));
            for new in brought {
                self.parts_seen += 1;
                if !parts.iter().any(|part| std::ptr::eq(part.doc, new.doc) && part.force <= new.force) {
                    parts.push(new);
                }
            }
        }
        Ok(())
    }

    /// Leaves to a rule the unions that would multiply the shape and not help to read it.
    fn set_unions_aside(&mut self, parts: &mut Vec<Part<'d>>, id: ShapeId) -> Result<(), SchemaError> {
        let has_fields = parts.iter().any(|part| part.binds() && part.doc.get("properties").is_some());
        let mut width = 1usize;
        let mut aside = Vec::new();
        for part in parts.iter_mut().filter(|part| part.binds()) {
            for (keyword, bit) in UNIONS {
                let Some(arms) = part.doc.get(keyword).map(Doc::items).filter(|_| part.done & bit == 0) else {
                    continue;
                };
                let multiplies = width > 1 || (has_fields && self.widest == 0);
                let is_too_wide = multiplies && width.saturating_mul(arms.len()) > self.widest;
                if !self.of_rust_type && (is_too_wide || (has_fields && arms.iter().all(is_about_presence))) {
                    part.done |= bit;
                    self.add_rule(id, part.doc, Some(keyword));
                    self.shapes[id].conditions.extend(conditions::union_note(part.doc, keyword));
                    aside.extend(arms.iter().map(|arm| Part::new(arm, Force::Conditional)));
                } else {
                    width = width.saturating_mul(arms.len());
                }
            }
        }
        parts.extend(aside);
        self.open(parts, id)
    }

    /// Turns the first `anyOf` or `oneOf` into a union whose every arm also carries the other parts.
    fn split_arms(&mut self, parts: &mut [Part<'d>], outer: Outer, id: ShapeId) -> Option<Kind> {
        let (holder, alternatives, exclusive) = parts.iter_mut().filter(|part| part.binds()).find_map(|part| {
            let pending = UNIONS.into_iter().filter(|(_, bit)| part.done & bit == 0);
            let (list, bit) = pending.filter_map(|(keyword, bit)| Some((part.doc.get(keyword)?, bit))).next()?;
            part.done |= bit;
            Some((part.doc, list.items(), bit == Part::ONE_OF))
        })?;
        if exclusive && !self.of_rust_type {
            self.exclusive.push((id, holder));
        }
        let is_null = |doc: &&Doc| keywords::is_only_null(doc);
        let takes_null = |doc: &&Doc| Types::of(doc).has("null") && doc.get("enum").or(doc.get("const")).is_none();
        // Where another union is still to come, null must get past that too.
        let is_last = |part: &Part| UNIONS.iter().all(|(key, bit)| part.done & bit != 0 || part.doc.get(key).is_none());
        let nullable = alternatives.iter().any(|doc| is_null(&doc))
            && outer.types.has("null")
            && binding(parts).iter().all(takes_null)
            && parts.iter().filter(|part| part.binds()).all(is_last);
        let with = |doc: &'d Doc| parts.iter().copied().chain([Part::new(doc, Force::Binding)]).collect();
        let others = alternatives.iter().filter(|doc| !(nullable && is_null(doc)));
        let arms: Vec<ShapeId> = others.map(|doc| self.enqueue(with(doc), outer)).collect();
        Some(match (arms.as_slice(), nullable) {
            ([], true) => Kind::Null,
            ([], false) => Kind::Never,
            ([only], true) => Kind::Nullable(*only),
            ([only], false) => Kind::Link(*only),
            _ => {
                let kind = Kind::Union(Box::new(Union { arms, exclusive, ..Union::default() }));
                if !nullable {
                    return Some(kind);
                }
                self.shapes.push(Shape { kind, ..Shape::default() });
                Kind::Nullable(self.shapes.len() - 1)
            }
        })
    }
}
