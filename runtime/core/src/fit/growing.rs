//! Faults in an answer that is still being written, which nothing that follows can mend.

use super::scalars::find_literal;
use super::{Fitter, Source, call_parts, lists, root, scalars};
use crate::report::{ErrorKind, Faults, RepairKind, Step};
use crate::schema::shape::{Kind, List, Object, ShapeId, Shapes};
use crate::schema::spelling::Match;
use crate::syntax::Sort;

/// An echo of the schema and a tool call in JSON look like misfits at first, and so are left alone.
pub fn lasting_faults(fitter: &mut Fitter<'_>, s: &Source<'_>) -> Option<Faults> {
    // A value that the source does not hold may yet be dropped.
    fitter.setting.quoting = None;
    let root = if s.node(0).sort() == Sort::Call { 2 } else { 0 };
    let root = root::unwrapped(fitter, s, root).unwrap_or(root);
    let is_schema =
        s.member(root, "$schema").is_some() || s.member(root, "type").is_some_and(|at| s.text(at) == "object");
    if !is_schema && call_parts(s, root, &|key| fitter.shapes.knows(Shapes::ROOT, key)).is_none() {
        check_so_far(fitter, s, root, Shapes::ROOT);
    }
    let faults = fitter.faults.take();
    let is_echo = faults.list.iter().any(|fault| fault.kind == ErrorKind::NoAnswer);
    (faults.kind == Some(ErrorKind::Invalid) && !is_echo).then_some(faults)
}

fn check_so_far(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId) {
    let node = s.node(at);
    match (fitter.shapes.core(id), node.sort()) {
        // The last value may still be read again, or be opened again.
        _ if !node.is_open() && at + node.size() == s.tape.nodes.len() => {}
        _ if !node.is_open() => drop(lists::fit_item(fitter, s, at, id)),
        (Kind::Object(object), Sort::Object) => members_so_far(fitter, s, at, object),
        (Kind::List(list), Sort::List) => items_so_far(fitter, s, at, id, list),
        (Kind::Union(union), Sort::Object) => {
            let Some(tag) = union.tag.as_ref().filter(|tag| tag.untagged.is_empty()) else { return };
            let value = s.members(at).find(|(key, _)| tag.keys.find(key) != Match::None).map(|(_, value)| value);
            let Some(value) = value.filter(|value| value + 1 < s.tape.nodes.len() && !s.node(*value).is_container())
            else {
                return;
            };
            match find_literal(s, value, tag.values.iter().map(|(value, _)| value), &tag.spellings) {
                Ok((index, _)) if tag.values[index].1.len() == 1 => check_so_far(fitter, s, at, tag.values[index].1[0]),
                Ok(_) => {}
                Err(_) => drop(fitter.value(s, at, id)),
            }
        }
        _ => {}
    }
}

fn members_so_far<'a>(fitter: &mut Fitter<'a>, s: &Source<'_>, at: usize, object: &'a Object) {
    for (key, value) in s.members(at) {
        let Some(field) = object.spellings.exact(&key).map(|index| &object.fields[index]) else { continue };
        let listed = fitter.faults.listed();
        fitter.field = Some(field);
        if field.required || !scalars::is_nothing(fitter, s, value, field.shape) {
            check_so_far(fitter, s, value, field.shape);
        }
        fitter.faults.put_under(listed, &|| Step::Key(field.name.clone()));
    }
}

fn items_so_far<'a>(fitter: &mut Fitter<'a>, s: &Source<'_>, at: usize, id: ShapeId, list: &'a List) {
    // An item may be skipped, or the list may be one row of a list of lists.
    if fitter.allows(RepairKind::SkippedItem) || matches!(fitter.shapes.core(list.item), Kind::List(_)) {
        return;
    }
    if s.tape.children(at).count().saturating_sub(1) > list.count.max {
        fitter.mismatch(s, at, id);
        return;
    }
    for (index, item) in s.tape.children(at).enumerate() {
        let listed = fitter.faults.listed();
        check_so_far(fitter, s, item, list.prefix.get(index).copied().unwrap_or(list.item));
        fitter.faults.put_under(listed, &|| Step::Index(index));
    }
}
