//! A type's schema as a provider takes it. What a dialect lacks is still enforced on the reply.

mod keywords;
mod table;
mod write;

use serde::de::DeserializeOwned;
use table::Any;
pub use table::Dialect;
pub(super) use write::Rewritten;

use crate::{Error, Parsed, Parser, Schema};

impl Dialect {
    /// `schema` in this dialect, for structured output through another client. `None` if it cannot be expressed.
    ///
    /// ```
    /// use llm_output::LlmOutput;
    /// use llm_output::ask::Dialect;
    ///
    /// let sent = Dialect::OPENAI.schema(Vec::<u8>::llm_schema()).ok_or("not expressible")?;
    /// assert!(sent.json().starts_with(r#"{"type":"object""#) && sent.is_strict());
    /// assert_eq!(sent.parse::<Vec<u8>>(r#"{"answer": [1, 2]}"#)?.into_value(), [1, 2]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn schema(self, schema: &Schema) -> Option<DialectSchema> {
        DialectSchema::new(schema, self.rewrite(schema, false))
    }

    /// As [`Dialect::schema`], for a tool's arguments: an object, and not strict where that mode cannot express it.
    pub fn tool_schema(self, schema: &Schema) -> Option<DialectSchema> {
        DialectSchema::new(schema, self.for_tool(schema))
    }

    /// The schema in this dialect, with an object at its root if the dialect or the caller wants that.
    pub(super) fn rewrite(self, schema: &Schema, object_root: bool) -> Option<Rewritten> {
        write::schema(schema.shapes(), &Dialect { object_root: self.object_root || object_root, ..self })
    }

    /// What a tool that is not strict takes. An unknown server may be llama.cpp.
    pub(super) fn loose(self) -> Dialect {
        Dialect { any: if self == Dialect::COMPATIBLE { Any::Listed } else { Any::Empty }, ..Dialect::JSON_SCHEMA }
    }

    pub(super) fn for_tool(self, schema: &Schema) -> Option<Rewritten> {
        self.rewrite(schema, true).or_else(|| self.strict.then(|| self.loose().rewrite(schema, true))?)
    }

    /// The schemas of all tools of a request. None is strict if together they are too much for that mode.
    pub(super) fn for_tools(self, schemas: &[&Schema]) -> Option<Vec<Rewritten>> {
        // One tool that the dialect cannot express must not cost the model all its tools. Its calls are checked anyway.
        let one = |schema: &&Schema| self.rewrite(schema, true).or_else(|| self.loose().rewrite(schema, true));
        let all: Vec<Rewritten> = schemas.iter().map(one).collect::<Option<_>>()?;
        let strict = || all.iter().filter(|tool| tool.is_strict);
        let [optional, unions] = [0, 1].map(|kind| strict().map(|tool| tool.weight[kind]).sum::<usize>());
        let limits = self.limits;
        let is_within_limits = strict().count() <= limits.strict_tools
            && optional <= limits.optional_fields
            && unions <= limits.union_fields;
        if is_within_limits { Some(all) } else { self.loose().for_tools(schemas) }
    }
}

impl Rewritten {
    /// The prompt fragment, where the type's own would show another layout.
    pub fn prompt(&self) -> Option<String> {
        let schema = (self.asked.wrapped || self.asked.pairs).then(|| self.json.parse::<Schema>().ok())??;
        Some(schema.prompt().to_owned())
    }

    /// `parser`, told how the dialect made the model write the value.
    pub fn reader(&self, mut parser: Parser) -> Parser {
        parser.asked = self.asked;
        parser
    }
}

/// A schema in a provider's dialect, which also reads the reply back to the type.
#[derive(Clone, Debug)]
pub struct DialectSchema {
    original: Schema,
    rewritten: Rewritten,
}

impl DialectSchema {
    fn new(original: &Schema, rewritten: Option<Rewritten>) -> Option<DialectSchema> {
        Some(DialectSchema { original: original.clone(), rewritten: rewritten? })
    }

    /// The JSON Schema to send. It is text, which keeps the order of the fields.
    pub fn json(&self) -> &str {
        &self.rewritten.json
    }

    /// Whether it keeps to the rules of the provider's strict mode.
    pub fn is_strict(&self) -> bool {
        self.rewritten.is_strict
    }

    /// A prompt fragment that shows the same layout.
    pub fn prompt(&self) -> String {
        self.rewritten.prompt().unwrap_or_else(|| self.original.prompt().to_owned())
    }

    /// Reads a reply with the default options, and checks every constraint of the original schema.
    ///
    /// # Errors
    /// As [`Parser::parse_with`].
    pub fn parse<T: DeserializeOwned>(&self, reply: &str) -> Result<Parsed<T>, Error> {
        self.parser(Parser::new()).parse_with(&self.original, reply)
    }

    /// `parser`, set to read this dialect's replies. Give it the original type or schema.
    pub fn parser(&self, parser: Parser) -> Parser {
        self.rewritten.reader(parser)
    }
}
