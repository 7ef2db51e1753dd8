//! JSON Schema, and the shapes that it is compiled to.

mod choices;
mod conditions;
mod doc;
mod error;
mod format;
pub mod generate;
pub mod keywords;
mod load;
mod lookalikes;
pub mod map_keys;
pub(crate) mod merged;
pub mod own;
mod parts;
mod pattern;
mod plain;
pub mod presence;
mod refs;
mod rules;
mod scalars;
pub mod shape;
pub mod spelling;
mod unions;
pub mod wording;

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use doc::Doc;
pub use error::SchemaError;
pub use format::Format;
pub use refs::pointer_word;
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
    /// For a Rust type: the document with the keys that only the loader reads.
    private: Option<Doc>,
    shapes: Shapes,
    checks: Arc<[generate::KeptCheck]>,
    /// Why a Rust type's schema could not be compiled.
    flaw: Option<SchemaError>,
    has_quotes: bool,
    prompt: OnceLock<String>,
}

impl Schema {
    /// The schema of any type that implements [`JsonSchema`], with the validators of the derived types inside it.
    ///
    /// If that schema cannot be enforced, every reply is refused with an error that says why.
    /// [`try_of`](Schema::try_of) says so at once.
    pub fn of<T: JsonSchema + ?Sized>() -> Schema {
        Schema::generated(&own::root_schema::<T>)
    }

    /// As [`of`](Schema::of), for a program that wants to know at its start that the type can be used.
    ///
    /// # Errors
    ///
    /// If the type's schema has a keyword that cannot be enforced, or an attribute that does not suit its field.
    pub fn try_of<T: JsonSchema + ?Sized>() -> Result<Schema, SchemaError> {
        Schema::of::<T>().sound()
    }

    fn sound(self) -> Result<Schema, SchemaError> {
        self.flaw().cloned().map_or(Ok(self), Err)
    }

    #[doc(hidden)]
    pub fn generated(make: &dyn Fn(&mut SchemaGenerator) -> schemars::Schema) -> Schema {
        let (doc, checks) = generate::generate(make);
        Schema::compile(doc, true, checks.into())
    }

    /// This schema with only `choices` allowed at `path`, such as categories from a database.
    ///
    /// The choices reach the prompt, a provider's schema and the repair. Field order and validators stay, and so does
    /// null where the value is optional. In the path, `[]` stands for each item of a list or value of a map, and the
    /// empty path for the answer itself. Other uses of the same type are left as they are.
    ///
    /// ```
    /// use llm_output::{LlmOutput, Parser};
    ///
    /// #[derive(serde::Deserialize, LlmOutput)]
    /// struct Line {
    ///     sku: String,
    /// }
    ///
    /// let schema = Vec::<Line>::llm_schema().with_choices("[].sku", ["M4", "M5"])?;
    /// assert!(schema.prompt().contains(r#""M4" | "M5""#));
    /// let lines = Parser::new().parse_with::<Vec<Line>>(&schema, "[{sku: m5}]")?;
    /// assert_eq!(lines.value()[0].sku, "M5");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the path leads nowhere, there is no choice, or a choice does not fit the type or its constraints.
    pub fn with_choices(
        &self,
        path: &str,
        choices: impl IntoIterator<Item = impl Serialize>,
    ) -> Result<Schema, SchemaError> {
        let choices = serde_json::to_value(Vec::from_iter(choices)).and_then(Doc::deserialize);
        self.narrowed(path, choices.map_err(|error| SchemaError::new(format!("a choice is no JSON value: {error}")))?)
    }

    fn narrowed(&self, path: &str, choices: Doc) -> Result<Schema, SchemaError> {
        let mut seen = std::collections::HashSet::new();
        let choices: Vec<Doc> =
            choices.items().iter().filter(|choice| seen.insert(choice.identity())).cloned().collect();
        let Compiled { doc, private, checks, .. } = &*self.0;
        let doc = choices::narrowed(private.as_ref().unwrap_or(doc), path, &choices)?;
        let schema = Schema::compile(doc, private.is_some(), checks.clone()).sound()?;
        choices::check(schema.shapes(), path, &choices).map(|()| schema)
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
        Schema::compile(doc, false, Arc::default())
    }

    fn load(doc: Doc) -> Result<Schema, SchemaError> {
        keywords::check_root(&doc)?;
        Schema::compile(doc, false, Arc::default()).sound()
    }

    fn compile(mut doc: Doc, of_rust_type: bool, checks: Arc<[generate::KeptCheck]>) -> Schema {
        let loaded = load::load(&doc, of_rust_type);
        let flaw = loaded.as_ref().err().cloned();
        let private = of_rust_type.then(|| doc.clone());
        if of_rust_type {
            generate::remove_private(&mut doc);
        }
        let never = vec![Shape { kind: Kind::Never, ..Shape::default() }];
        let shapes = loaded.unwrap_or(Shapes { list: never, rules: Vec::new(), of_rust_type: false });
        let has_quotes = shapes.list.iter().any(|shape| shape.quoted);
        Schema(Arc::new(Compiled { doc, private, shapes, checks, flaw, has_quotes, prompt: OnceLock::new() }))
    }

    /// Its `title`, which for a derived type is the type's name, or else `Answer`.
    pub fn name(&self) -> &str {
        self.0.doc.get("title").and_then(Doc::text).unwrap_or("Answer")
    }

    /// Where its prompt is kept once it has been laid out.
    pub(crate) fn prompt_cell(&self) -> &OnceLock<String> {
        &self.0.prompt
    }

    #[inline]
    #[doc(hidden)]
    pub fn shapes(&self) -> &Shapes {
        &self.0.shapes
    }

    /// Whether it has a value at a path such as `lines[].sku`.
    #[doc(hidden)]
    pub fn has_path(&self, path: &str) -> bool {
        !choices::places(self.shapes(), path).is_empty()
    }

    /// Whether any value must stand in the source.
    #[inline]
    #[doc(hidden)]
    pub fn has_quotes(&self) -> bool {
        self.0.has_quotes
    }

    #[doc(hidden)]
    pub fn checks(&self) -> &[generate::KeptCheck] {
        &self.0.checks
    }

    #[inline]
    #[doc(hidden)]
    pub fn flaw(&self) -> Option<&SchemaError> {
        self.0.flaw.as_ref()
    }
}

impl FromStr for Schema {
    type Err = SchemaError;

    fn from_str(text: &str) -> Result<Schema, SchemaError> {
        let text = text.trim_start_matches('\u{feff}');
        Schema::load(serde_json::from_str(text).map_err(|error| unreadable(text, &error))?)
    }
}

/// Why serde_json could not load `text`. It has limits that it does not apply to a value that it only passes over.
fn unreadable(text: &str, error: &serde_json::Error) -> SchemaError {
    if serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
        return SchemaError::new(format!("the schema is not JSON: {error}"));
    }
    let (line, column) = (error.line(), error.column());
    let sign = text.lines().nth(line.saturating_sub(1)).and_then(|line| line.as_bytes().get(column.saturating_sub(1)));
    SchemaError::new(match sign {
        Some(b'{' | b'[') => format!("the schema is too deep: over 127 levels at line {line} column {column}"),
        _ => format!("the schema has a value that cannot be held: {error}"),
    })
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.doc.fmt(f)
    }
}

// Its validators are plain functions, and nothing in it is ever half changed.
impl std::panic::UnwindSafe for Schema {}
impl std::panic::RefUnwindSafe for Schema {}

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
