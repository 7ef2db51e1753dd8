//! The part of JSON Schema that each provider takes, as data.

use crate::schema::Format::{self, Date, DateTime, Duration, Email, Hostname, Ipv4, Ipv6, Time, Uri, Uuid};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Recursion {
    Never,
    ThroughOptionalFields,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Bounds {
    Never,
    OfIntegers,
    Inclusive,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Patterns {
    Never,
    /// Anchored at both ends, with no escapes or flags, which any grammar compiler reads alike.
    Simple,
    /// With no look-ahead or flags.
    Plain,
}

/// How a value of any type is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Any {
    Never,
    Empty,
    /// As a union of all types, since llama.cpp compiles `{}` to an object.
    Listed,
}

/// How large a schema may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Limits {
    pub(super) properties: usize,
    pub(super) levels: usize,
    pub(super) enum_values: usize,
    /// Of names and values together.
    pub(super) characters: usize,
    /// Of the values of one enum of over 250.
    pub(super) enum_characters: usize,
    pub(super) optional_fields: usize,
    pub(super) union_fields: usize,
    pub(super) strict_tools: usize,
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
    strict_tools: usize::MAX,
};

/// The part of JSON Schema that a provider takes.
///
/// A type's schema is rewritten to it, and the reply is read back to the type. Where a type cannot be expressed, the
/// loop uses the next strategy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    /// It is a strict mode, and a tool that is not strict takes any schema.
    pub(in crate::ask) strict: bool,
    pub(super) object_root: bool,
    pub(super) all_required: bool,
    /// Objects take no further keys, so a map is a list of pairs.
    pub(super) closed: bool,
    pub(super) recursion: Recursion,
    pub(super) tuples: bool,
    pub(super) any: Any,
    pub(super) formats: &'static [Format],
    pub(super) bounds: Bounds,
    pub(super) patterns: Patterns,
    /// The largest bound on a string's length, and on a list's, that is passed on.
    pub(super) longest: (usize, usize),
    pub(super) property_ordering: bool,
    pub(super) limits: Limits,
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
        any: Any::Empty,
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
        any: Any::Never,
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
        limits: Limits { optional_fields: 24, union_fields: 16, strict_tools: 20, ..ROOMY },
        ..Dialect::OPENAI
    };

    /// Gemini's `responseJsonSchema` and `parametersJsonSchema`.
    pub const GEMINI: Dialect = Dialect {
        recursion: Recursion::ThroughOptionalFields,
        formats: &[Date, DateTime, Time],
        bounds: Bounds::Inclusive,
        patterns: Patterns::Never,
        // A long bound is spelled out, and then gets a 400 that names no cause.
        longest: (0, 16),
        property_ordering: true,
        ..Dialect::JSON_SCHEMA
    };

    /// The grammars of llama.cpp and Ollama.
    pub const LLAMA_CPP: Dialect = Dialect {
        any: Any::Listed,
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

    pub(in crate::ask) const OPENAI_FINE_TUNED: Dialect =
        Dialect { formats: &[], bounds: Bounds::Never, patterns: Patterns::Never, longest: (0, 0), ..Dialect::OPENAI };

    /// For a server that we know nothing of: what both OpenAI and llama.cpp take.
    pub(in crate::ask) const COMPATIBLE: Dialect = Dialect {
        formats: Dialect::LLAMA_CPP.formats,
        bounds: Bounds::OfIntegers,
        patterns: Patterns::Simple,
        longest: (0, 256),
        ..Dialect::OPENAI
    };

    /// For a mode that promises an object and reads no schema.
    pub(in crate::ask) const JSON_OBJECT: Dialect = Dialect { object_root: true, ..Dialect::JSON_SCHEMA };

    /// Ollama drops a `$ref`, and most keywords, from a tool's properties.
    pub(in crate::ask) const OLLAMA_TOOL: Dialect = Dialect {
        strict: false,
        any: Any::Empty,
        all_required: false,
        recursion: Recursion::Never,
        ..Dialect::OPENAI_FINE_TUNED
    };

    /// Each dialect by a lasting name, for recordings.
    pub(in crate::ask) const NAMED: [(&str, Dialect); 10] = [
        ("json_schema", Dialect::JSON_SCHEMA),
        ("openai", Dialect::OPENAI),
        ("anthropic", Dialect::ANTHROPIC),
        ("gemini", Dialect::GEMINI),
        ("llama_cpp", Dialect::LLAMA_CPP),
        ("vllm", Dialect::VLLM),
        ("openai_fine_tuned", Dialect::OPENAI_FINE_TUNED),
        ("compatible", Dialect::COMPATIBLE),
        ("json_object", Dialect::JSON_OBJECT),
        ("ollama_tool", Dialect::OLLAMA_TOOL),
    ];
}
