//! JSON on the wire, kept as text: a `Value` would sort a schema's keys and round a tool call's numbers.

#![allow(dead_code, reason = "a build with one provider uses only some of this")]

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

/// A piece of a response. What is absent reads as null.
#[derive(Clone, Copy)]
pub(super) struct Json<'a>(&'a RawValue);

impl<'a> Json<'a> {
    pub const NULL: Json<'static> = Json(RawValue::NULL);

    pub fn parse(text: &'a str) -> Option<Json<'a>> {
        serde_json::from_str(text).ok().map(Json)
    }

    /// The member at a path of keys with dots between them.
    pub fn get(self, path: &str) -> Json<'a> {
        path.split('.').fold(self, |json, key| {
            let members = serde_json::from_str::<BTreeMap<String, &RawValue>>(json.raw()).unwrap_or_default();
            members.get(key).map_or(Json::NULL, |member| Json(member))
        })
    }

    /// This, or `other` where this is absent.
    pub fn or(self, other: Json<'a>) -> Json<'a> {
        if self.is_null() { other } else { self }
    }

    pub fn items(self) -> impl Iterator<Item = Json<'a>> {
        serde_json::from_str::<Vec<&RawValue>>(self.raw()).unwrap_or_default().into_iter().map(Json)
    }

    pub fn raw(self) -> &'a str {
        self.0.get()
    }

    pub fn is_null(self) -> bool {
        self.raw() == "null"
    }

    pub fn is_true(self) -> bool {
        self.raw() == "true"
    }

    pub fn is_object(self) -> bool {
        self.raw().starts_with('{')
    }

    /// A string's value, and nothing for anything else. Half a surrogate pair shows as U+FFFD.
    pub fn text(self) -> String {
        let as_bytes =
            || serde::Deserializer::deserialize_bytes(&mut serde_json::Deserializer::from_str(self.raw()), Lossy);
        if self.raw().starts_with('"') { as_bytes().unwrap_or_default() } else { String::new() }
    }

    pub fn number(self) -> Option<u64> {
        self.raw().parse().ok()
    }

    /// A tool call's arguments, which some servers send as a string and others as an object.
    pub fn arguments(self) -> String {
        if self.raw().starts_with('"') || self.is_null() { self.text() } else { self.raw().to_owned() }
    }
}

struct Lossy;

impl serde::de::Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

/// `None` for an empty list, which several servers reject.
pub(super) fn listed<T>(items: impl IntoIterator<Item = T>) -> Option<Vec<T>> {
    Some(Vec::from_iter(items)).filter(|items| !items.is_empty())
}

/// An object of a request.
#[derive(Default)]
pub(super) struct Object(BTreeMap<String, Box<RawValue>>);

/// An [`Object`] of the members that are not null.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::ask::provider::json::Object::default()$(.with($key, $value))*
    };
}

#[allow(unused_imports, reason = "only adapters use it")]
pub(super) use object;

impl Object {
    /// Sets a member, or removes it where `value` is null.
    pub fn with(mut self, key: &str, value: impl Serialize) -> Object {
        match to_raw_value(&value).ok().filter(|raw| raw.get() != "null") {
            Some(raw) => self.0.insert(key.to_owned(), raw),
            None => self.0.remove(key),
        };
        self
    }

    pub fn get(&self, key: &str) -> Json<'_> {
        self.0.get(key).map_or(Json::NULL, |member| Json(member))
    }

    /// `None` if it has no member.
    pub fn or_nothing(self) -> Option<Object> {
        (!self.0.is_empty()).then_some(self)
    }

    pub fn of(json: &str) -> Option<Object> {
        serde_json::from_str(json).ok().map(Object)
    }

    /// A block as it came, to add members to.
    pub fn copy(block: Json<'_>) -> Object {
        Object::of(block.raw()).unwrap_or_default()
    }

    /// As [`Object::with`], but an object is merged into one that is there.
    pub fn merge(self, key: &str, value: &Value) -> Object {
        match (self.0.get(key).and_then(|old| Object::of(old.get())), value) {
            (Some(old), Value::Object(new)) => {
                self.with(key, new.iter().fold(old, |old, (key, value)| old.merge(key, value)))
            }
            _ => self.with(key, value),
        }
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}
