//! Merges the keywords of schemas that must all hold into the shape of one JSON type.

use std::cmp::Ordering;

use super::format::integer_width;
use super::keywords::{ALIASES, private};
use super::load::{Loader, Types};
use super::shape::{Bound, Count, Field, Index, Kind, List, Literals, Num, Numeric, Object, Rest, Textual};
use super::spelling::Spellings;
use super::{Doc, Format, Pattern, SchemaError};

fn all<'a, 'd>(docs: &'a [&'d Doc], keyword: &'a str) -> impl Iterator<Item = &'d Doc> + 'a {
    docs.iter().filter_map(move |doc| doc.get(keyword))
}

fn numbers<'a>(docs: &'a [&Doc], keyword: &'a str) -> impl Iterator<Item = Num> + 'a {
    all(docs, keyword).filter_map(|doc| if let Doc::Number(number) = doc { Some(Num::of(number)) } else { None })
}

fn count(docs: &[&Doc], min: &str, max: &str) -> Count {
    let sizes = |keyword| numbers(docs, keyword).map(|number| number.as_f64() as usize);
    Count { min: sizes(min).max().unwrap_or(0), max: sizes(max).min().unwrap_or(usize::MAX) }
}

/// The types that a schema without `type` means by its other keywords.
pub(super) fn implied_types(docs: &[&Doc]) -> Vec<&'static str> {
    const SIGNS: &[(&str, &[&str])] = &[
        ("object", &["properties", "required", "additionalProperties", "patternProperties", "propertyNames"]),
        ("object", &["minProperties", "maxProperties", "dependentRequired", "unevaluatedProperties"]),
        ("array", &["items", "prefixItems", "minItems", "maxItems", "uniqueItems"]),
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

fn numeric(docs: &[&Doc]) -> Box<Numeric> {
    let tightest = |inclusive: &str, exclusive: &str, inward: Ordering| {
        let each = docs.iter().flat_map(|doc| {
            let one = std::slice::from_ref(doc);
            // In draft 4 the exclusive keyword is a flag on the inclusive one.
            let plain = numbers(one, inclusive).map(|value| Bound { value, exclusive: doc.is_true(exclusive) });
            plain.chain(numbers(one, exclusive).map(|value| Bound { value, exclusive: true }))
        });
        each.reduce(|old, new| match new.value.compare(old.value) {
            Ordering::Equal if new.exclusive => new,
            order if order == inward => new,
            _ => old,
        })
    };
    let formats = || all(docs, "format").filter_map(Doc::text);
    let mut numeric = Numeric {
        min: tightest("minimum", "exclusiveMinimum", Ordering::Greater),
        max: tightest("maximum", "exclusiveMaximum", Ordering::Less),
        multiple_of: numbers(docs, "multipleOf").collect(),
        width: formats().find_map(integer_width),
        single: formats().any(|format| format == "float"),
        sure: (1, 0),
    };
    let end = |bound: Option<Bound>, widest: Option<i128>, otherwise: i64| {
        let value = bound.map(|bound| bound.value.as_f64() as i128).or(widest);
        value.map_or(otherwise, |value| value.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    };
    let low = end(numeric.min, numeric.width.map(|width| width.0), i64::MIN);
    let high = end(numeric.max, numeric.width.map(|width| width.1), i64::MAX);
    if numeric.multiple_of.is_empty() && [low, high].iter().all(|end| numeric.allows(Num::Whole((*end).into()))) {
        numeric.sure = (low, high);
    }
    Box::new(numeric)
}

impl<'d> Loader<'d> {
    pub(super) fn plain(&mut self, docs: &[&'d Doc], type_name: &str) -> Result<Kind, SchemaError> {
        Ok(match type_name {
            "object" => Kind::Object(Box::new(self.object(docs)?)),
            "array" => Kind::List(Box::new(self.list(docs))),
            "string" => Kind::Text(self.textual(docs)?),
            "integer" => Kind::Integer(numeric(docs)),
            "number" => Kind::Number(Box::new(Numeric { width: None, ..*numeric(docs) })),
            "boolean" => Kind::Bool,
            _ => Kind::Null,
        })
    }

    /// The values of `enum` and `const` that all other keywords allow too, if there is such a keyword.
    pub(super) fn literal_values(&self, docs: &[&Doc], types: Types) -> Result<Option<Vec<Doc>>, SchemaError> {
        let mut lists = all(docs, "enum").map(Doc::items).chain(all(docs, "const").map(std::slice::from_ref));
        let Some(mut values) = lists.next().map(<[Doc]>::to_vec) else { return Ok(None) };
        lists.for_each(|list| values.retain(|value| list.contains(value)));
        let (numeric, textual) = (numeric(docs), self.textual(docs)?);
        values.retain(|value| match value {
            Doc::Number(number) => {
                let number = Num::of(number);
                types.has(if matches!(number, Num::Whole(_)) { "integer" } else { "number" }) && numeric.allows(number)
            }
            Doc::Text(text) => {
                types.has("string")
                    && textual.length.allows(text.chars().count())
                    && textual.patterns.iter().all(|pattern| pattern.matches(text))
            }
            Doc::Bool(_) => types.has("boolean"),
            _ => types.has("null"),
        });
        Ok(Some(values))
    }

    fn pattern(&self, holder: &Doc, source: &str) -> Result<Pattern, SchemaError> {
        Pattern::new(source).map_err(|why| {
            SchemaError::at(self.root, holder, format!("the `pattern` {source:?} cannot be used: {why}"))
        })
    }

    fn textual(&self, docs: &[&Doc]) -> Result<Textual, SchemaError> {
        let sources = docs.iter().filter_map(|doc| Some((doc, doc.get("pattern")?.text()?)));
        let patterns = sources.map(|(doc, source)| self.pattern(doc, source)).collect::<Result<Vec<_>, _>>()?;
        let length = count(docs, "minLength", "maxLength");
        let format = all(docs, "format").filter_map(Doc::text).find_map(Format::named);
        let fallback = self.of_rust_type && docs.iter().any(|doc| doc.is_true(private::OTHER));
        let free = patterns.is_empty() && length == Count::ANY && format.is_none() && !fallback;
        Ok(Textual { length, patterns, format, fallback, free })
    }

    fn list(&mut self, docs: &[&'d Doc]) -> List {
        let layout = |doc: &&'d Doc| match doc.get("items") {
            Some(Doc::List(prefix)) => (prefix.as_slice(), doc.get("additionalItems")),
            item => (doc.get("prefixItems").map_or(&[][..], Doc::items), item),
        };
        let layouts: Vec<(&[Doc], Option<&Doc>)> = docs.iter().map(layout).collect();
        let mut at =
            |index: usize| self.shape_for(layouts.iter().filter_map(|(prefix, item)| prefix.get(index).or(*item)));
        let length = layouts.iter().map(|(prefix, _)| prefix.len()).max().unwrap_or(0);
        List {
            prefix: (0..length).map(&mut at).collect(),
            item: at(usize::MAX),
            count: count(docs, "minItems", "maxItems"),
            unique: docs.iter().any(|doc| doc.is_true("uniqueItems")),
        }
    }

    fn object(&mut self, docs: &[&'d Doc]) -> Result<Object, SchemaError> {
        let mut patterns = Vec::new();
        for (owner, doc) in docs.iter().enumerate() {
            for (source, schema) in doc.get("patternProperties").into_iter().flat_map(Doc::members) {
                patterns.push((owner, self.pattern(doc, source)?, schema));
            }
        }
        let (mut named, mut index) = (Vec::<(&str, Vec<(usize, &Doc)>)>::new(), Index::new());
        let mut position = |name: &'d str, schema: Option<(usize, &'d Doc)>| {
            let at = *index.entry(name).or_insert(named.len());
            named.resize_with(named.len().max(at + 1), || (name, Vec::new()));
            named[at].1.extend(schema);
            at
        };
        for (owner, doc) in docs.iter().enumerate() {
            for (name, schema) in doc.get("properties").into_iter().flat_map(Doc::members) {
                position(name, Some((owner, schema)));
            }
        }
        let required: Vec<usize> =
            docs.iter().flat_map(|doc| doc.texts("required")).map(|name| position(name, None)).collect();
        let mut needs = Vec::new();
        for (name, others) in all(docs, "dependentRequired").flat_map(Doc::members) {
            let at = position(name, None);
            needs.extend(others.items().iter().filter_map(Doc::text).map(|other| (at, position(other, None))));
        }

        let mut fields = Vec::new();
        for (name, own) in &named {
            let by_pattern = patterns.iter().filter(|(_, pattern, _)| pattern.matches(name));
            let mut schemas: Vec<(usize, &Doc)> =
                own.iter().copied().chain(by_pattern.map(|row| (row.0, row.2))).collect();
            for (owner, doc) in docs.iter().enumerate() {
                if !schemas.iter().any(|(by, _)| *by == owner) {
                    schemas.extend(doc.get("additionalProperties").map(|schema| (owner, schema)));
                }
            }
            let shape = self.shape_for(schemas.into_iter().map(|(_, schema)| schema));
            fields.push(Field { name: (*name).to_owned(), shape, required: false, needs: Vec::new() });
        }
        required.into_iter().for_each(|at| fields[at].required = true);
        needs.into_iter().for_each(|(at, other)| fields[at].needs.push(other));

        let aliases = named.iter().enumerate().flat_map(|(at, (_, own))| {
            own.iter().flat_map(move |(_, schema)| schema.texts(ALIASES).map(move |alias| (alias, at)))
        });
        let mut others: Vec<&Doc> = all(docs, "additionalProperties").collect();
        if others.is_empty() {
            others.extend(all(docs, "unevaluatedProperties"));
        }
        let rest = if others.contains(&&Doc::Bool(false)) {
            Rest::Forbidden
        } else if others.is_empty() && all(docs, "properties").next().is_some() {
            Rest::Dropped
        } else {
            Rest::Kept(self.shape_for(others))
        };
        let count = count(docs, "minProperties", "maxProperties");
        let is_simple =
            |field: &Field| field.needs.is_empty() && !field.name.contains(|c: char| c < ' ' || c == '"' || c == '\\');
        let required = (count == Count::ANY && fields.len() <= 64 && fields.iter().all(is_simple)).then(|| {
            fields.iter().enumerate().fold(0, |bits, (index, field)| bits | u64::from(field.required) << index)
        });
        Ok(Object {
            required,
            spellings: Spellings::new(named.iter().enumerate().map(|(at, (name, _))| (*name, at)).chain(aliases)),
            has_needs: fields.iter().any(|field| !field.needs.is_empty()),
            fields,
            patterns: patterns.into_iter().map(|(_, pattern, schema)| (pattern, self.shape_for([schema]))).collect(),
            rest,
            key_shape: all(docs, "propertyNames").next().is_some().then(|| self.shape_for(all(docs, "propertyNames"))),
            count,
        })
    }
}
