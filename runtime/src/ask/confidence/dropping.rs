//! Writes an answer again without the optional fields that the model is unsure of.

use std::collections::BTreeSet;

use crate::Schema;
use crate::ask::place::Place;
use crate::fit::{Value, View};
use crate::report::{push_index, push_key};

struct Dropper<'d> {
    view: View<'d>,
    unsure: &'d BTreeSet<&'d str>,
    /// Without its key, a Rust field that takes no null would get a default, which nobody has said.
    may_leave_out: bool,
    dropped: Vec<String>,
}

/// Why a value cannot stay: the path of an unsure value within it that is not optional.
struct Needed<'d> {
    path: &'d str,
    /// It is in a list, whose other items are not to go with it.
    is_in_list: bool,
}

/// The answer as JSON and the paths that were dropped, or else the path of an unsure value that cannot be dropped.
pub(super) fn without<'d>(
    view: View<'d>,
    schema: &Schema,
    unsure: &'d BTreeSet<&'d str>,
) -> Result<(String, Vec<String>), &'d str> {
    let shapes = schema.shapes();
    let mut dropper = Dropper { view, unsure, may_leave_out: !shapes.of_rust_type, dropped: Vec::new() };
    let json = dropper.write(0, &Place::root(shapes), "").map_err(|needed| needed.path)?;
    Ok((json, dropper.dropped))
}

impl<'d> Dropper<'d> {
    fn write(&mut self, at: usize, place: &Place<'_>, path: &str) -> Result<String, Needed<'d>> {
        let fitted = self.view.fitted;
        if let Some(path) = self.unsure.get(path) {
            return Err(Needed { path, is_in_list: false });
        }
        let mut pieces = Vec::new();
        match fitted.items[at].value {
            Value::List(..) => {
                for (index, item) in fitted.children(at).enumerate() {
                    let mut path = path.to_owned();
                    push_index(&mut path, index);
                    let written = self.write(item, &place.item(index), &path);
                    pieces.push(written.map_err(|needed| Needed { is_in_list: true, ..needed })?);
                }
                Ok(format!("[{}]", pieces.join(",")))
            }
            Value::Map(..) => {
                for key in fitted.children(at).step_by(2) {
                    pieces.extend(self.write_member(key, place, path)?);
                }
                Ok(format!("{{{}}}", pieces.join(",")))
            }
            _ => Ok(self.view.json(at)),
        }
    }

    /// `None` if it is left out.
    fn write_member(&mut self, key: usize, object: &Place<'_>, path: &str) -> Result<Option<String>, Needed<'d>> {
        let (name, mut path) = (self.view.text(key), path.to_owned());
        push_key(&mut path, name);
        let (place, dropped_before) = (object.member(name), self.dropped.len());
        let is_required = || object.fields().iter().any(|field| field.name == name && field.required);
        let value = match self.write(key + 1, &place, &path) {
            Ok(value) => Some(value),
            Err(_) if matches!(self.view.fitted.items[key + 1].value, Value::Null) => Some("null".to_owned()),
            Err(needed) if needed.is_in_list => return Err(needed),
            Err(needed) => {
                let is_nulled = place.allows_null();
                if !is_nulled && (!self.may_leave_out || is_required()) {
                    return Err(needed);
                }
                self.dropped.truncate(dropped_before);
                self.dropped.push(path);
                is_nulled.then(|| "null".to_owned())
            }
        };
        Ok(value.map(|value| format!("{}:{value}", self.view.json(key))))
    }
}
