//! The part of a JSON Schema that holds at one path, and a schema made of such parts.

use crate::schema::Doc;
use crate::{Schema, Segment};

/// Where the whole schema stands in the new one, so that references into it still lead somewhere.
const WHOLE: &str = "whole";
/// How many schemas may apply to one value. More can only come of a circle of references.
const MOST_PARTS: usize = 64;

/// A type's schema, to be walked by the paths of problems.
pub(super) struct Walker {
    root: Doc,
}

/// What a schema says of the value at one path.
pub(super) struct Place {
    schema: Doc,
    is_required: bool,
    takes_null: bool,
    pub is_quoted: bool,
    /// It is an item of a list that may have none twice.
    pub is_unique: bool,
}

impl Place {
    /// Whether null stands for a value that is left out, since the field is optional and cannot be null.
    pub fn null_removes(&self) -> bool {
        !self.is_required && !self.takes_null
    }
}

fn with_references_moved(doc: &Doc) -> Doc {
    let member = |(key, value): &(String, Doc)| match value.text().and_then(|target| target.strip_prefix('#')) {
        Some(pointer) if key == "$ref" => (key.clone(), Doc::Text(format!("#/$defs/{WHOLE}{pointer}"))),
        _ => (key.clone(), with_references_moved(value)),
    };
    match doc {
        Doc::List(items) => Doc::List(items.iter().map(with_references_moved).collect()),
        Doc::Object(members) => Doc::Object(members.iter().map(member).collect()),
        _ => doc.clone(),
    }
}

/// The schema that `doc` has for one step into its value.
fn step<'d>(doc: &'d Doc, segment: &Segment) -> Option<&'d Doc> {
    let is_schema = |doc: &&Doc| matches!(doc, Doc::Object(_));
    match segment {
        Segment::Key(key) => {
            doc.get("properties").and_then(|all| all.get(key)).or(doc.get("additionalProperties").filter(is_schema))
        }
        Segment::Index(index) => {
            let listed = doc.get("prefixItems").or(doc.get("items")).and_then(|all| all.items().get(*index));
            listed.or(doc.get("items").filter(is_schema))
        }
        _ => None,
    }
}

impl Walker {
    pub fn new(schema: &Schema) -> Option<Walker> {
        Some(Walker { root: serde_json::from_str(&schema.to_string()).ok()? })
    }

    fn target(&self, doc: &Doc) -> Option<&Doc> {
        let pointer = doc.get("$ref")?.text()?.strip_prefix('#')?;
        let key = |word: &str| word.replace("~1", "/").replace("~0", "~");
        pointer.split('/').skip(1).try_fold(&self.root, |doc, word| doc.get(&key(word)))
    }

    /// `docs`, with all that they refer to and all their arms.
    fn parts<'d>(&'d self, mut docs: Vec<&'d Doc>) -> Vec<&'d Doc> {
        let mut next = 0;
        while next < docs.len() && docs.len() < MOST_PARTS {
            let doc = docs[next];
            docs.extend(self.target(doc));
            docs.extend(["allOf", "anyOf", "oneOf"].iter().filter_map(|keyword| doc.get(keyword)).flat_map(Doc::items));
            next += 1;
        }
        docs
    }

    /// Where several arms of a union have the path, any of them will do: the whole is checked again anyway.
    pub fn place(&self, path: &[Segment]) -> Option<Place> {
        let mut found = vec![&self.root];
        let mut parents = Vec::new();
        let mut is_quoted = false;
        for segment in path {
            parents = self.parts(found);
            is_quoted |= parents.iter().any(|doc| doc.is_true("x-quoted"));
            found = parents.iter().filter_map(|doc| step(doc, segment)).collect();
        }
        is_quoted |= self.parts(found.clone()).iter().any(|doc| doc.is_true("x-quoted"));
        let is_required = match path.last()? {
            Segment::Key(key) => parents.iter().any(|doc| doc.texts("required").any(|name| name == key)),
            _ => true,
        };
        let names_null = |doc: &&Doc| {
            doc.get("type").and_then(Doc::text).into_iter().chain(doc.texts("type")).any(|name| name == "null")
                || doc.get("enum").is_some_and(|values| values.items().contains(&Doc::Null))
        };
        let takes_null = self.parts(found.clone()).iter().any(names_null);
        let is_unique = parents.iter().any(|doc| doc.is_true("uniqueItems"));
        found.dedup();
        let schema = match &found[..] {
            [] => return None,
            [only] => with_references_moved(only),
            arms => Doc::object([("anyOf", Doc::List(arms.iter().copied().map(with_references_moved).collect()))]),
        };
        Some(Place { schema, is_required, takes_null, is_quoted, is_unique })
    }

    /// An object with one required key for each place. Null stands for an optional value that is left out.
    pub fn schema_of(&self, title: &str, places: &[(&str, &Place)]) -> Option<Schema> {
        let property = |place: &Place| {
            let null = Doc::object([("type", "null".into())]);
            let nullable = || Doc::object([("anyOf", Doc::List(vec![place.schema.clone(), null]))]);
            if place.null_removes() { nullable() } else { place.schema.clone() }
        };
        let mut whole = with_references_moved(&self.root);
        ["$schema", "$id"].iter().for_each(|keyword| whole.remove(keyword));
        let mut doc = Doc::object([
            ("title", title.into()),
            ("type", "object".into()),
            ("properties", Doc::object(places.iter().map(|(key, place)| (*key, property(place))))),
            ("required", Doc::List(places.iter().map(|(key, _)| (*key).into()).collect())),
            ("additionalProperties", Doc::Bool(false)),
            ("$defs", Doc::object([(WHOLE, whole)])),
        ]);
        self.root.get("$schema").into_iter().for_each(|draft| doc.set("$schema", draft.clone()));
        doc.to_string().parse().ok()
    }
}
