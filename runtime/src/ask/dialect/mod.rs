//! The part of JSON Schema that each provider takes, as data. What a dialect lacks is still enforced on the reply.

mod keywords;
mod write;

use crate::Schema;
use crate::fit::Asked;
use crate::schema::Format::{self, Date, DateTime, Duration, Email, Hostname, Ipv4, Ipv6, Time, Uri, Uuid};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Recursion {
    Never,
    ThroughOptionalFields,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Bounds {
    Never,
    OfIntegers,
    Inclusive,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Patterns {
    Never,
    /// Anchored at both ends, with no escapes or flags, which any grammar compiler reads alike.
    Simple,
    /// With no look-ahead or flags.
    Plain,
}

/// How large a schema may be.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Limits {
    properties: usize,
    levels: usize,
    enum_values: usize,
    /// Of names and values together.
    characters: usize,
    /// Of the values of one enum of over 250.
    enum_characters: usize,
    optional_fields: usize,
    union_fields: usize,
}

/// Shared types are written out wherever they stand, so even a provider with no limits needs some.
const ROOMY: Limits = Limits {
    properties: 20_000,
    levels: 32,
    enum_values: usize::MAX,
    characters: 1 << 22,
    enum_characters: usize::MAX,
    optional_fields: usize::MAX,
    union_fields: usize::MAX,
};

/// The part of JSON Schema that a provider takes.
///
/// A type's schema is rewritten to it, and the reply is read back to the type. Where a type cannot be expressed, the
/// loop uses the next strategy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    /// It is a strict mode, and a tool that is not strict takes any schema.
    strict: bool,
    object_root: bool,
    all_required: bool,
    /// Objects take no further keys, so a map is a list of pairs.
    closed: bool,
    recursion: Recursion,
    tuples: bool,
    any: bool,
    formats: &'static [Format],
    bounds: Bounds,
    patterns: Patterns,
    /// The largest bound on a string's length, and on a list's, that is passed on.
    longest: (usize, usize),
    property_ordering: bool,
    limits: Limits,
}

impl Dialect {
    /// Standard JSON Schema.
    pub const JSON_SCHEMA: Dialect = Dialect {
        strict: false,
        object_root: false,
        all_required: false,
        closed: false,
        recursion: Recursion::Always,
        tuples: true,
        any: true,
        formats: &[Date, DateTime, Time, Duration, Email, Hostname, Ipv4, Ipv6, Uri, Uuid],
        bounds: Bounds::All,
        patterns: Patterns::Plain,
        longest: (usize::MAX, usize::MAX),
        property_ordering: false,
        limits: ROOMY,
    };

    /// OpenAI's strict mode.
    pub const OPENAI: Dialect = Dialect {
        strict: true,
        object_root: true,
        all_required: true,
        closed: true,
        tuples: false,
        any: false,
        formats: &[Date, DateTime, Time, Duration, Email, Hostname, Ipv4, Ipv6, Uuid],
        longest: (0, usize::MAX),
        limits: Limits {
            properties: 5000,
            levels: 10,
            enum_values: 1000,
            characters: 120_000,
            enum_characters: 15_000,
            ..ROOMY
        },
        ..Dialect::JSON_SCHEMA
    };

    /// Anthropic's structured outputs and strict tools.
    pub const ANTHROPIC: Dialect = Dialect {
        all_required: false,
        recursion: Recursion::Never,
        formats: Dialect::JSON_SCHEMA.formats,
        bounds: Bounds::Never,
        patterns: Patterns::Simple,
        longest: (0, 0),
        limits: Limits { optional_fields: 24, union_fields: 16, ..ROOMY },
        ..Dialect::OPENAI
    };

    /// Gemini's `responseJsonSchema` and `parametersJsonSchema`.
    pub const GEMINI: Dialect = Dialect {
        recursion: Recursion::ThroughOptionalFields,
        formats: &[Date, DateTime, Time],
        bounds: Bounds::Inclusive,
        patterns: Patterns::Never,
        longest: (0, usize::MAX),
        property_ordering: true,
        ..Dialect::JSON_SCHEMA
    };

    /// The grammars of llama.cpp and Ollama.
    pub const LLAMA_CPP: Dialect = Dialect {
        tuples: false,
        formats: &[Date, DateTime, Time, Uuid],
        bounds: Bounds::OfIntegers,
        patterns: Patterns::Simple,
        // A grammar spells out each repeat.
        longest: (256, 256),
        ..Dialect::JSON_SCHEMA
    };

    /// vLLM's xgrammar.
    pub const VLLM: Dialect =
        Dialect { tuples: false, bounds: Bounds::Inclusive, patterns: Patterns::Simple, ..Dialect::JSON_SCHEMA };

    /// The schema in this dialect, with an object at its root if the dialect or the caller wants that.
    pub(super) fn rewrite(self, schema: &Schema, object_root: bool) -> Option<Rewritten> {
        write::schema(schema.shapes(), &Dialect { object_root: self.object_root || object_root, ..self })
    }

    /// The schema of a tool's arguments. Where the strict mode cannot express it, the tool is not strict.
    pub(super) fn for_tool(self, schema: &Schema) -> Option<Rewritten> {
        self.rewrite(schema, true).or_else(|| self.strict.then(|| Dialect::JSON_SCHEMA.rewrite(schema, true))?)
    }
}

#[cfg(feature = "_http")]
#[allow(dead_code, reason = "each serves a provider that has a feature of its own")]
impl Dialect {
    pub(super) const OPENAI_FINE_TUNED: Dialect =
        Dialect { formats: &[], bounds: Bounds::Never, patterns: Patterns::Never, longest: (0, 0), ..Dialect::OPENAI };

    /// For a server that we know nothing of: what both OpenAI and llama.cpp take.
    pub(super) const COMPATIBLE: Dialect = Dialect {
        formats: Dialect::LLAMA_CPP.formats,
        bounds: Bounds::OfIntegers,
        patterns: Patterns::Simple,
        longest: (0, 256),
        ..Dialect::OPENAI
    };

    /// For a mode that promises an object and reads no schema.
    pub(super) const JSON_OBJECT: Dialect = Dialect { object_root: true, ..Dialect::JSON_SCHEMA };

    /// Ollama drops a `$ref`, and most keywords, from a tool's properties.
    pub(super) const OLLAMA_TOOL: Dialect = Dialect {
        strict: false,
        any: true,
        all_required: false,
        recursion: Recursion::Never,
        ..Dialect::OPENAI_FINE_TUNED
    };
}

/// A schema in a dialect, and how its values differ from the type's.
#[derive(Clone, Debug)]
pub(super) struct Rewritten {
    pub json: String,
    pub asked: Asked,
    pub is_strict: bool,
}

impl Rewritten {
    /// The prompt fragment, where the type's own would show another layout.
    pub fn prompt(&self) -> Option<String> {
        let schema = (self.asked.wrapped || self.asked.pairs).then(|| self.json.parse::<Schema>().ok())??;
        Some(schema.prompt().to_owned())
    }
}
