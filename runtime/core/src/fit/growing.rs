//! Faults in an answer that is still being written, which nothing that follows can mend.

use super::scalars::find_literal;
use super::{Fitter, Source, call_parts};
use crate::report::{ErrorKind, Faults, RepairKind, Step};
use crate::schema::shape::{Kind, List, Object, ShapeId, Shapes};
use crate::schema::spelling::Match;
use crate::syntax::Sort;

impl<'a> Fitter<'a> {
    /// An echo of the schema and a tool call in JSON look like misfits at first, and so are left alone.
    pub fn lasting_faults(mut self, s: &Source<'_>) -> Option<Faults> {
        // A value that the source does not hold may yet be dropped.
        self.setting.quoting = None;
        let root = if s.node(0).sort() == Sort::Call { 2 } else { 0 };
        let root = self.unwrapped(s, root).unwrap_or(root);
        let is_schema =
            s.member(root, "$schema").is_some() || s.member(root, "type").is_some_and(|at| s.text(at) == "object");
        if !is_schema && call_parts(s, root, &|key| self.shapes.knows(Shapes::ROOT, key)).is_none() {
            self.so_far(s, root, Shapes::ROOT);
        }
        let is_echo = self.faults.list.iter().any(|fault| fault.kind == ErrorKind::NoAnswer);
        (self.faults.kind == Some(ErrorKind::Invalid) && !is_echo).then_some(self.faults)
    }

    fn so_far(&mut self, s: &Source<'_>, at: usize, id: ShapeId) {
        let node = s.node(at);
        match (self.shapes.core(id), node.sort()) {
            // The last value may still be read again, or be opened again.
            _ if !node.is_open() && at + node.size() == s.tape.nodes.len() => {}
            _ if !node.is_open() => drop(self.item(s, at, id)),
            (Kind::Object(object), Sort::Object) => self.members_so_far(s, at, object),
            (Kind::List(list), Sort::List) => self.items_so_far(s, at, id, list),
            (Kind::Union(union), Sort::Object) => {
                let Some(tag) = union.tag.as_ref().filter(|tag| tag.untagged.is_empty()) else { return };
                let value = s.members(at).find(|(key, _)| tag.keys.find(key) != Match::None).map(|(_, value)| value);
                let Some(value) =
                    value.filter(|value| value + 1 < s.tape.nodes.len() && !s.node(*value).is_container())
                else {
                    return;
                };
                match find_literal(s, value, tag.values.iter().map(|(value, _)| value), &tag.spellings) {
                    Ok((index, _)) if tag.values[index].1.len() == 1 => self.so_far(s, at, tag.values[index].1[0]),
                    Ok(_) => {}
                    Err(_) => drop(self.value(s, at, id)),
                }
            }
            _ => {}
        }
    }

    fn members_so_far(&mut self, s: &Source<'_>, at: usize, object: &'a Object) {
        for (key, value) in s.members(at) {
            let Some(field) = object.spellings.exact(&key).map(|index| &object.fields[index]) else { continue };
            let listed = self.faults.list.len();
            self.field = Some(field);
            if field.required || !self.is_nothing(s, value, field.shape) {
                self.so_far(s, value, field.shape);
            }
            self.under(listed, || Step::Key(field.name.clone()));
        }
    }

    fn items_so_far(&mut self, s: &Source<'_>, at: usize, id: ShapeId, list: &'a List) {
        // An item may be skipped, or the list may be one row of a list of lists.
        if self.allows(RepairKind::SkippedItem) || matches!(self.shapes.core(list.item), Kind::List(_)) {
            return;
        }
        if s.tape.children(at).count().saturating_sub(1) > list.count.max {
            self.mismatch(s, at, id);
            return;
        }
        for (index, item) in s.tape.children(at).enumerate() {
            let listed = self.faults.list.len();
            self.so_far(s, item, list.prefix.get(index).copied().unwrap_or(list.item));
            self.under(listed, || Step::Index(index));
        }
    }
}
