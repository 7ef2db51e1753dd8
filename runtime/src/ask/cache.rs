//! Validated answers by what was asked.

use std::num::NonZero;
use std::sync::{Arc, Mutex};

use lru::LruCache;

use super::waiting::lock;
use crate::parser::Checked;
use crate::{Message, Schema};

/// All that bears on an answer.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    schema: String,
    /// Validators do not show in a schema's text, so a schema that has any is told by their address.
    validators: usize,
    settings: String,
    messages: Vec<Message>,
}

impl Key {
    pub fn new(schema: &Schema, settings: String, messages: &[Message]) -> Key {
        let validators = schema.checks().first().map_or(0, |first| std::ptr::from_ref(first).addr());
        Key { schema: schema.to_string(), validators, settings, messages: messages.to_vec() }
    }
}

/// An answer, and the turn that gave it.
type Entry = (Arc<Checked>, Message);

/// An entry keeps its schema alive, so that no other can take the address in its key.
pub(super) struct Cache(Mutex<LruCache<Key, (Entry, Schema)>>);

impl Cache {
    pub fn new(capacity: NonZero<usize>) -> Cache {
        // `LruCache::new` would allocate for the whole capacity at once.
        let mut entries = LruCache::unbounded();
        entries.resize(capacity);
        Cache(Mutex::new(entries))
    }

    pub fn get(&self, key: &Key) -> Option<Entry> {
        lock(&self.0).get(key).map(|(entry, _)| entry.clone())
    }

    pub fn put(&self, key: Key, entry: Entry, schema: &Schema) {
        lock(&self.0).put(key, (entry, schema.clone()));
    }
}
