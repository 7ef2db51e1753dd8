//! Repair and checks inside any serde input.

use std::borrow::Cow;
use std::ops::{Deref, DerefMut};

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::derive::{Declared, Depth};
use crate::schema::{Doc, generate, own};
use crate::{LlmOutput, Parser};

/// A `T` that is repaired and checked as it is deserialized, for arguments that rig, rmcp or axum parse for you.
///
/// Its `JsonSchema` is that of `T` with all constraints. Its error names each problem by its path, so it can go back
/// to the model as it is. An unknown key is an error, since a `dry_run` that is dropped would change
/// what a tool does. It needs a format that describes itself, as JSON does.
///
/// ```
/// use llm_output::{Lenient, LlmOutput, serde_json};
///
/// #[derive(Debug, serde::Deserialize, LlmOutput)]
/// struct Search {
///     #[llm(range(max = 50))]
///     max_results: u8,
/// }
///
/// let Lenient(search): Lenient<Search> = serde_json::from_str(r#"{"maxResults": "20"}"#)?;
/// assert_eq!(search.max_results, 20);
/// assert!(serde_json::from_str::<Lenient<Search>>(r#"{"max_results": 99}"#).is_err());
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lenient<T>(pub T);

impl<'de, T: LlmOutput> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Lenient<T>, D::Error> {
        let doc = Doc::deserialize(deserializer)?;
        let parsed = Parser::new().parse_whole(&doc.to_string(), doc.text());
        // A line and a column would be those of a text that nobody has seen.
        parsed.map(|parsed| Lenient(parsed.into_value())).map_err(|error| D::Error::custom(error.without_places()))
    }
}

impl<T: Serialize> Serialize for Lenient<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<T: LlmOutput> JsonSchema for Lenient<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn schema_id() -> Cow<'static, str> {
        format!("llm_output::Lenient<{}>", T::schema_id()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> schemars::Schema {
        generate::published(generator, &|generator| {
            let mut schema = T::json_schema(generator);
            T::__amend(generator, Some(&mut schema));
            own::add_attributes(generator, &T::schema_id(), &mut schema);
            schema
        })
    }
}

impl<T: Declared> Declared for Lenient<T> {
    const __ID: u64 = T::__ID;
    type __At<D: Depth> = T::__At<D>;
}

impl<T> Deref for Lenient<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Lenient<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
