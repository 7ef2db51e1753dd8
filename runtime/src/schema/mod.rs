//! JSON Schema, and the shapes that it is compiled to.

mod doc;
mod format;
pub(crate) mod generate;
pub(crate) mod keywords;
mod load;
mod pattern;
mod plain;
pub(crate) mod shape;
pub(crate) mod spelling;
mod unions;
pub(crate) mod wording;

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) use doc::Doc;
pub(crate) use format::Format;
pub(crate) use load::pointer_word;
pub(crate) use pattern::Pattern;
use shape::{Kind, Shape, Shapes};

/// What an answer must look like: a JSON Schema, compiled once. Cloning is cheap.
///
/// It prints and serializes as JSON Schema with its fields in their declared order (`{:#}` indents it), and loads
/// from JSON Schema text.
///
/// ```
/// use llm_output::{Parser, Schema};
///
/// let schema: Schema = r#"{"type": "array", "items": {"type": "integer"}}"#.parse()?;
/// let parsed = Parser::new().parse_with::<Vec<i64>>(&schema, "[1, '2',]")?;
/// assert_eq!(parsed.into_value(), [1, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Schema(Arc<Compiled>);

struct Compiled {
    doc: Doc,
    shapes: Shapes,
    checks: Vec<generate::Check>,
    /// Why a Rust type's schema could not be compiled.
    flaw: Option<SchemaError>,
    prompt: OnceLock<String>,
}

impl Schema {
    /// The schema of any type that implements [`JsonSchema`], with the validators of the derived types inside it.
    ///
    /// If that schema has a keyword that is not enforced, every reply is refused with an error that names it.
    pub fn of<T: JsonSchema + ?Sized>() -> Schema {
        Schema::generated(&|generator| generator.root_schema_for::<T>())
    }

    pub(crate) fn generated(make: &dyn Fn(&mut SchemaGenerator) -> schemars::Schema) -> Schema {
        let (mut doc, checks) = generate::generate(make);
        let loaded = load::load(&doc, true);
        generate::remove_private(&mut doc);
        Schema::assemble(doc, loaded, checks)
    }

    /// An object that must have these keys, with values of any type.
    pub fn from_keys<K: AsRef<str>>(keys: impl IntoIterator<Item = K>) -> Schema {
        let mut seen = std::collections::HashSet::new();
        let keys: Vec<String> =
            keys.into_iter().map(|key| key.as_ref().to_owned()).filter(|key| seen.insert(key.clone())).collect();
        let doc = Doc::object([
            ("$schema", "https://json-schema.org/draft/2020-12/schema".into()),
            ("type", "object".into()),
            ("properties", Doc::object(keys.iter().map(|key| (key.as_str(), Doc::object([]))))),
            ("required", Doc::List(keys.iter().map(|key| key.as_str().into()).collect())),
        ]);
        let loaded = load::load(&doc, false);
        Schema::assemble(doc, loaded, Vec::new())
    }

    fn load(doc: Doc) -> Result<Schema, SchemaError> {
        keywords::check_root(&doc)?;
        let shapes = load::load(&doc, false)?;
        Ok(Schema::assemble(doc, Ok(shapes), Vec::new()))
    }

    fn assemble(doc: Doc, loaded: Result<Shapes, SchemaError>, checks: Vec<generate::Check>) -> Schema {
        let flaw = loaded.as_ref().err().cloned();
        let never = |_| Shapes { list: vec![Shape { kind: Kind::Never, ..Shape::default() }], of_rust_type: false };
        Schema(Arc::new(Compiled { doc, shapes: loaded.unwrap_or_else(never), checks, flaw, prompt: OnceLock::new() }))
    }

    /// Its `title`, which for a derived type is the type's name, or else `Answer`.
    pub fn name(&self) -> &str {
        self.0.doc.get("title").and_then(Doc::text).unwrap_or("Answer")
    }

    /// A compact description of the type, to put in a prompt.
    pub fn prompt(&self) -> &str {
        self.0.prompt.get_or_init(|| crate::prompt::of_shapes(&self.0.shapes))
    }

    #[inline]
    pub(crate) fn shapes(&self) -> &Shapes {
        &self.0.shapes
    }

    pub(crate) fn checks(&self) -> &[generate::Check] {
        &self.0.checks
    }

    #[inline]
    pub(crate) fn flaw(&self) -> Option<&SchemaError> {
        self.0.flaw.as_ref()
    }
}

impl FromStr for Schema {
    type Err = SchemaError;

    fn from_str(text: &str) -> Result<Schema, SchemaError> {
        let doc = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        Schema::load(doc.map_err(|error| SchemaError::new(format!("the schema is not JSON: {error}")))?)
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.doc.fmt(f)
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Schema({self})")
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.doc.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Schema, D::Error> {
        Schema::load(Doc::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// A JSON Schema that cannot be used. The message names the keyword and its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError {
    message: String,
}

impl SchemaError {
    fn new(message: impl Into<String>) -> SchemaError {
        SchemaError { message: message.into() }
    }

    fn at(root: &Doc, place: &Doc, message: impl fmt::Display) -> SchemaError {
        fn pointer(from: &Doc, to: &Doc) -> Option<String> {
            if std::ptr::eq(from, to) {
                return Some(String::new());
            }
            let members = from.members().iter().find_map(|(key, value)| Some(format!("/{key}{}", pointer(value, to)?)));
            members.or_else(|| {
                from.items().iter().zip(0..).find_map(|(item, at)| Some(format!("/{at}{}", pointer(item, to)?)))
            })
        }
        SchemaError::new(format!("{message}, at #{}", pointer(root, place).unwrap_or_default()))
    }
}

impl fmt::Display for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for SchemaError {}
