//! A JSON value that keeps the order of its keys, which matters to a model and which `serde_json::Value` loses.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, Serializer};
use serde_json::Number;

#[derive(Clone, Debug, PartialEq)]
pub enum Doc {
    Null,
    Bool(bool),
    Number(Number),
    Text(String),
    List(Vec<Doc>),
    Object(Vec<(String, Doc)>),
}

impl Doc {
    pub fn object<'k>(members: impl IntoIterator<Item = (&'k str, Doc)>) -> Doc {
        Doc::Object(members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    pub fn get(&self, key: &str) -> Option<&Doc> {
        self.members().iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn members(&self) -> &[(String, Doc)] {
        if let Doc::Object(members) = self { members } else { &[] }
    }

    pub fn items(&self) -> &[Doc] {
        if let Doc::List(items) = self { items } else { &[] }
    }

    pub fn text(&self) -> Option<&str> {
        if let Doc::Text(text) = self { Some(text) } else { None }
    }

    /// The strings of the list under `key`.
    pub fn texts(&self, key: &str) -> impl Iterator<Item = &str> {
        self.get(key).into_iter().flat_map(Doc::items).filter_map(Doc::text)
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key) == Some(&Doc::Bool(true))
    }

    pub fn is_container(&self) -> bool {
        matches!(self, Doc::List(_) | Doc::Object(_))
    }

    /// Sets a member of an object, in its old place if it has one.
    pub fn set(&mut self, key: &str, value: Doc) {
        let Doc::Object(members) = self else { return };
        match members.iter_mut().find(|(name, _)| name == key) {
            Some(member) => member.1 = value,
            None => members.push((key.to_owned(), value)),
        }
    }

    pub fn remove(&mut self, key: &str) {
        if let Doc::Object(members) = self {
            members.retain(|(name, _)| name != key);
        }
    }

    /// Text that is equal for equal values: keys are sorted, and `1.0` is `1`.
    pub fn identity(&self) -> String {
        match self {
            Doc::Number(number) if number.is_f64() => (number.as_f64().unwrap_or(0.0) + 0.0).to_string(),
            Doc::List(items) => format!("[{}]", items.iter().map(Doc::identity).collect::<Vec<_>>().join(",")),
            Doc::Object(members) => {
                let mut members: Vec<String> =
                    members.iter().map(|(key, value)| format!("{key:?}:{}", value.identity())).collect();
                crate::sorting::sort_by(&mut members, Ord::cmp);
                format!("{{{}}}", members.join(","))
            }
            _ => self.to_string(),
        }
    }
}

impl From<&str> for Doc {
    fn from(text: &str) -> Doc {
        Doc::Text(text.to_owned())
    }
}

impl fmt::Display for Doc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = if f.alternate() { serde_json::to_string_pretty(self) } else { serde_json::to_string(self) };
        f.write_str(&text.map_err(|_| fmt::Error)?)
    }
}

impl Serialize for Doc {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Doc::Null => serializer.serialize_unit(),
            Doc::Bool(value) => serializer.serialize_bool(*value),
            Doc::Number(number) => number.serialize(serializer),
            Doc::Text(text) => serializer.serialize_str(text),
            Doc::List(items) => serializer.collect_seq(items),
            Doc::Object(members) => serializer.collect_map(members.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl<'de> Deserialize<'de> for Doc {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Doc, D::Error> {
        deserializer.deserialize_any(DocVisitor)
    }
}

struct DocVisitor;

impl<'de> Visitor<'de> for DocVisitor {
    type Value = Doc;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Doc, E> {
        Ok(Doc::Null)
    }

    fn visit_none<E>(self) -> Result<Doc, E> {
        Ok(Doc::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Doc, D::Error> {
        Doc::deserialize(deserializer)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Doc, E> {
        Ok(Doc::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Doc, E> {
        Ok(Doc::Number(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Doc, E> {
        Ok(Doc::Number(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Doc, E> {
        Ok(Number::from_f64(value).map_or(Doc::Null, Doc::Number))
    }

    fn visit_str<E>(self, value: &str) -> Result<Doc, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Doc, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element()? {
            items.push(item);
        }
        Ok(Doc::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Doc, A::Error> {
        let mut members: Vec<(String, Doc)> = Vec::new();
        while let Some(member) = access.next_entry()? {
            members.push(member);
        }
        // With serde_json's `arbitrary_precision` on anywhere in the build, numbers arrive in this disguise.
        if let [(key, Doc::Text(digits))] = members.as_slice()
            && key == "$serde_json::private::Number"
            && let Ok(number) = digits.parse()
        {
            return Ok(Doc::Number(number));
        }
        Ok(Doc::Object(members))
    }
}
