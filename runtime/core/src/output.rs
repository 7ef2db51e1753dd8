//! The trait that the derive gives a type.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::derive::consts::Consts;
use crate::derive::{Declared, schema_of};
use crate::{Error, Parser, Schema};

/// A type that a model can be asked for. Derive it beside serde's `Deserialize`; it cannot be implemented by hand.
///
/// The standard scalars and containers have it too. serde's attributes decide the JSON layout, and doc comments
/// become descriptions. The derive also implements schemars' `JsonSchema`, and a field's type needs only that.
///
/// | `#[llm(…)]` | stands on | meaning |
/// |---|---|---|
/// | `range(min = 0, max = 5)` | a number | inclusive bounds, as literals |
/// | `length(min = 1, max = 9)` | a string, list or map | characters, items or keys |
/// | `pattern = "^INV-"` | a string | a regular expression that must match |
/// | `quoted` | a string, a number or a list of them | it must stand in the [source](Parser::source) |
/// | `description = "…"` | anything | in place of the doc comment |
/// | `example = "INV-7"` | a field or type | shown in the schema and the prompt; may repeat |
/// | `validate = path` | a field or type | `fn(&T) -> Result<(), impl Display>`, run at any depth; may repeat. See [`Objection`](crate::Objection) |
/// | `schema_as = Type` | anything | what the JSON looks like, where serde reads it with a function |
/// | `partial` | a type | makes a twin with optional fields for streaming; see [`Partial`](crate::Partial) |
/// | `own_schema` | a type | the type implements `JsonSchema` itself |
/// | `crate = path` | a type | where this crate is, if not at `::llm_output` |
///
/// ```
/// use llm_output::LlmOutput;
///
/// #[derive(Debug, serde::Deserialize, LlmOutput)]
/// #[llm(validate = Stay::is_in_order)]
/// struct Stay {
///     first_night: u32,
///     last_night: u32,
/// }
///
/// impl Stay {
///     fn is_in_order(&self) -> Result<(), &'static str> {
///         if self.first_night <= self.last_night { Ok(()) } else { Err("it ends before it starts") }
///     }
/// }
///
/// assert_eq!(Stay::KEYS, ["first_night", "last_night"]);
/// let error = Stay::from_llm_text("{firstNight: 9, lastNight: 2}").unwrap_err();
/// assert!(error.feedback().contains("it ends before it starts"));
/// ```
pub trait LlmOutput: Declared + JsonSchema + DeserializeOwned {
    /// A compact description of the type to put in a prompt, made at compile time.
    ///
    /// A type inside it that has only `JsonSchema` appears by name; [`llm_prompt`](LlmOutput::llm_prompt) spells
    /// it out.
    const PROMPT: &'static str = Consts::<Self>::PROMPT;

    /// The keys of a struct, flattened ones too, or the variant names of an enum: the spellings that repair restores.
    const KEYS: &'static [&'static str] = Consts::<Self>::KEYS;

    /// The type's JSON Schema, compiled on first use.
    fn llm_schema() -> &'static Schema {
        schema_of::<Self>()
    }

    /// The same text as [`PROMPT`](LlmOutput::PROMPT), with foreign types spelled out.
    fn llm_prompt() -> &'static str {
        Self::llm_schema().prompt()
    }

    /// Finds, repairs, checks and deserializes the answer in `reply`, with the default options of [`Parser`].
    ///
    /// There is no source here, so a quoted value is an error. Give one with [`Parser::source`].
    ///
    /// # Errors
    ///
    /// If the reply holds no value of the type, or more than one, or is cut off.
    fn from_llm_text(reply: &str) -> Result<Self, Error> {
        Parser::new().value_only(Self::llm_schema(), reply)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Declared + JsonSchema + DeserializeOwned> LlmOutput for T {}
