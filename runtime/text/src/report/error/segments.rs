//! The steps of a path, as a program takes them and as a user writes them.

use serde_core::{Serialize, Serializer};

/// One step from a value to a value inside it. It serializes as a string or a number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Segment {
    /// The member of an object.
    Key(String),
    /// The item of a list, from 0.
    Index(usize),
}

impl Serialize for Segment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Segment::Key(key) => key.serialize(serializer),
            Segment::Index(index) => index.serialize(serializer),
        }
    }
}

/// One step of a path that a user has written.
#[derive(Clone, Debug, PartialEq)]
pub enum Hop {
    Key(String),
    Index(usize),
    /// `[]`
    Each,
}

/// The steps of `lines[2].sku`, `lines[].sku` or `["odd key"]`. `None` if `path` is no path.
pub fn hops_of(mut path: &str) -> Option<Vec<Hop>> {
    let mut hops = Vec::new();
    while !path.is_empty() {
        let (hop, rest) = match path.strip_prefix('[') {
            Some(inner) if inner.starts_with('"') => {
                let mut strings = serde_json::Deserializer::from_str(inner).into_iter::<String>();
                let key = strings.next()?.ok()?;
                (Hop::Key(key), inner[strings.byte_offset()..].strip_prefix(']')?)
            }
            Some(inner) => {
                let (index, rest) = inner.split_once(']')?;
                (if index.is_empty() { Hop::Each } else { Hop::Index(index.parse().ok()?) }, rest)
            }
            None => {
                let path = if hops.is_empty() { path } else { path.strip_prefix('.')? };
                let (key, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
                (Hop::Key(Some(key).filter(|key| !key.is_empty())?.to_owned()), rest)
            }
        };
        hops.push(hop);
        path = rest;
    }
    Some(hops)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_read_as_errors_write_them() {
        let key = |key: &str| Hop::Key(key.to_owned());
        assert_eq!(hops_of(r#"a[2][].b["c.]"]"#), Some(vec![key("a"), Hop::Index(2), Hop::Each, key("b"), key("c.]")]));
        assert_eq!(hops_of(""), Some(Vec::new()));
        assert!(["a..b", "a[", "a[x]", "a[1]b", ".a", "a."].iter().all(|path| hops_of(path).is_none()));
    }
}
