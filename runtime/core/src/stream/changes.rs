//! What a view gained, as steps that a client can apply to its own copy.

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use crate::report::error::Segment;

/// One step from a stream's earlier view to a later one.
///
/// It serializes as `{"op": "set", "path": ["lines", 2], "value": …}`, `{"op": "append", "path": […], "text": "…"}` or
/// `{"op": "withdrawn"}`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change {
    /// A value is new, or takes the place of the one that was there. A new item has the index after its list's last.
    #[non_exhaustive]
    Set {
        /// Where it stands, from the outside in. Empty for the whole view.
        path: Vec<Segment>,
        /// The value, as far as it has been written.
        value: Value,
    },
    /// A string has grown.
    #[non_exhaustive]
    Append {
        /// Where it stands.
        path: Vec<Segment>,
        /// What it has gained at its end.
        text: String,
    },
    /// All that was shown is void, and the view is empty.
    Withdrawn,
}

/// The value at `path`. A last step to an absent key, or to the end of a list, makes room for one.
fn place<'v>(root: &'v mut Value, path: &[Segment]) -> Option<&'v mut Value> {
    path.iter().try_fold(root, |value, segment| match (value, segment) {
        (Value::Object(members), Segment::Key(key)) => {
            if !members.contains_key(key) {
                members.insert(key.clone(), Value::Null);
            }
            members.get_mut(key)
        }
        (Value::Array(items), Segment::Index(index)) => {
            if *index == items.len() {
                items.push(Value::Null);
            }
            items.get_mut(*index)
        }
        _ => None,
    })
}

impl Change {
    /// Applies the change to a copy of the view, which starts as `None` and has had every change before this one.
    pub fn apply(&self, view: &mut Option<Value>) {
        match self {
            Change::Set { path, value } => {
                place(view.get_or_insert_default(), path).into_iter().for_each(|old| *old = value.clone());
            }
            Change::Append { path, text } => {
                if let Some(Value::String(old)) = view.as_mut().and_then(|view| place(view, path)) {
                    old.push_str(text);
                }
            }
            Change::Withdrawn => *view = None,
        }
    }
}

impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_map(Some(if *self == Change::Withdrawn { 1 } else { 3 }))?;
        match self {
            Change::Set { path, value } => {
                out.serialize_entry("op", "set")?;
                out.serialize_entry("path", path)?;
                out.serialize_entry("value", value)?;
            }
            Change::Append { path, text } => {
                out.serialize_entry("op", "append")?;
                out.serialize_entry("path", path)?;
                out.serialize_entry("text", text)?;
            }
            Change::Withdrawn => out.serialize_entry("op", "withdrawn")?,
        }
        out.end()
    }
}
