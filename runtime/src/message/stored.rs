//! How the parts of a message are saved.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

fn too_new<E: Error>(found: u32, known: u32) -> E {
    E::custom(format!("this has format {found}, and this release reads format {known}; upgrade llm-output"))
}

/// The version of a saved message: the lowest that can hold it. It is written first, so that a newer one is told
/// before its unknown fields are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum MessageFormat {
    First = 1,
    WithJson = 2,
}

impl Serialize for MessageFormat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (*self as u32).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for MessageFormat {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<MessageFormat, D::Error> {
        match u32::deserialize(deserializer)? {
            1 => Ok(MessageFormat::First),
            2 => Ok(MessageFormat::WithJson),
            other => Err(too_new(other, 2)),
        }
    }
}

/// An `Arc` of a slice, without serde's feature `rc`, which would change users' whole build.
pub(super) mod shared {
    use std::sync::Arc;

    use super::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Serialize + ?Sized, S: Serializer>(value: &Arc<T>, serializer: S) -> Result<S::Ok, S::Error> {
        T::serialize(value, serializer)
    }

    pub fn deserialize<'de, T: ?Sized, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<T>, D::Error>
    where
        Box<T>: Deserialize<'de>,
    {
        Box::deserialize(deserializer).map(Arc::from)
    }
}

pub(super) mod base64 {
    use std::sync::Arc;

    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;

    use super::{Deserialize, Deserializer, Error, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<[u8]>, D::Error> {
        let bytes = STANDARD.decode(String::deserialize(deserializer)?);
        bytes.map(Arc::from).map_err(|error| D::Error::custom(format!("an attachment is not Base64: {error}")))
    }
}
