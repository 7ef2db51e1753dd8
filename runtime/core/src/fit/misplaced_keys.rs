//! An unknown key may be dropped, unless it was meant for a field that is absent.

use super::{Fitter, Mode, Source, objects};
use crate::language::measures::singular;
use crate::language::{self, Sense};
use crate::report::{ErrorKind, Fault, RepairKind};
use crate::schema::shape::{Field, Kind, Object, ShapeId, Shapes};
use crate::schema::spelling::fold;
use crate::schema::wording::{listing, quoted};
use crate::syntax::Sort;

/// How far down a key, or a field, is looked for.
const DEEPEST: usize = 3;
/// Shorter names differ in a letter by chance.
const SHORTEST_TYPO: usize = 4;
/// From this length on, two letters may be wrong.
const SHORTEST_DOUBLE_TYPO: usize = 8;
/// No key that is longer was meant for a field.
const LONGEST_KEY: usize = 200;

/// The words of `filter.maxPrice` or `herbs[0]`, in lower case and the singular.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() { c } else { ' ' });
    }
    spaced.to_lowercase().split_whitespace().map(|word| singular(word).to_owned()).collect()
}

/// Whether two names differ in one letter, in the order of two, or in two letters of a long name.
fn is_typo(a: &[char], b: &[char]) -> bool {
    let shorter = a.len().min(b.len());
    let longer = a.len().max(b.len());
    let head = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let tail = a[head..].iter().rev().zip(b[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[head..a.len() - tail], &b[head..b.len() - tail]);
    let wrong = a.len().max(b.len());
    let is_swapped = wrong == 2 && a.iter().eq(b.iter().rev());
    // `category` and `categories`
    let is_ending = tail == 0 && head >= SHORTEST_TYPO && a.len().min(b.len()) <= 1;
    is_ending
        || (longer >= SHORTEST_TYPO && (wrong == 1 || is_swapped))
        || (shorter >= SHORTEST_DOUBLE_TYPO && wrong == 2)
}

/// Whether `key` is a typo of `name`, its plural, a longer or shorter form of it, or a path into it.
fn resembles(key: &str, name: &str) -> bool {
    let key = words(key);
    let name = words(name);
    let (a, b) = (key.concat(), name.concat());
    let (shorter, longer) = if a.len() < b.len() { (&a, &b) } else { (&b, &a) };
    let has_all = |some: &[String], all: &[String]| some.iter().all(|word| all.contains(word));
    let is_part = (shorter.len() >= SHORTEST_TYPO - 1 && longer.starts_with(shorter.as_str()))
        || (shorter.len() >= SHORTEST_TYPO && longer.ends_with(shorter.as_str()));
    let letters = |text: &str| text.chars().collect::<Vec<char>>();
    !shorter.is_empty()
        && (has_all(&key, &name) || has_all(&name, &key) || is_part || is_typo(&letters(&a), &letters(&b)))
}

/// Whether `id`, or an object a few levels inside it, has the field `key`.
fn has_field(shapes: &Shapes, id: ShapeId, key: &str, depth: usize, work: &mut usize) -> bool {
    const MOST_WORK: usize = 1 << 10;
    shapes.any_choice(id, &mut |kind| {
        *work += 1;
        match kind {
            _ if depth == 0 || *work > MOST_WORK => false,
            Kind::Object(object) => {
                object.knows(key)
                    || object.fields.iter().any(|field| has_field(shapes, field.shape, key, depth - 1, work))
            }
            Kind::List(list) => has_field(shapes, list.item, key, depth - 1, work),
            _ => false,
        }
    })
}

/// The key that names `field` in the object at `at`, or a few levels inside it.
fn key_within(s: &Source<'_>, at: usize, field: &str, depth: usize) -> Option<usize> {
    s.members(at).filter(|(_, value)| depth > 0 && says_something(s, *value)).find_map(|(key, value)| {
        if fold(&key) == field { Some(value - 1) } else { key_within(s, value, field, depth - 1) }
    })
}

/// Whether something is lost with the value at `at`.
fn says_something(s: &Source<'_>, at: usize) -> bool {
    let node = s.node(at);
    if node.is_container() { node.size() > 1 } else { node.sort() != Sort::Null && node.start < node.end }
}

/// Holds the keys that were dropped from the object at `at`, or from one inside it, against its absent fields.
#[cold]
pub(super) fn check_dropped<'a>(fitter: &mut Fitter<'a>, s: &Source<'_>, at: usize, object: &'a Object) -> bool {
    if fitter.mode != Mode::Whole || object.is_map() {
        return true;
    }
    let mut written = vec![None; object.fields.len()];
    let mut unknown = Vec::new();
    for (key, value) in s.members(at) {
        match object.spellings.find(&key).position() {
            Some(index) => written[index] = Some(value),
            None if says_something(s, value)
                && key.len() < LONGEST_KEY
                && objects::companion_field(fitter, s, at, &key).is_none() =>
            {
                unknown.push(value)
            }
            None => {}
        }
    }
    let fields = || object.fields.iter().zip(written.iter().copied());
    let stray = fields().find_map(|(field, value)| {
        let key = match value {
            None if field.denied => None,
            None => unknown
                .iter()
                .find_map(|value| meant_for_absent(fitter, s, *value, field))
                .or_else(|| fields().find_map(|(holder, value)| dropped_within(fitter, s, value?, holder, field))),
            Some(inner) => {
                unknown.iter().find(|value| belongs_within(fitter, s, **value, inner, field)).map(|value| value - 1)
            }
        };
        Some((key?, quoted(&field.name)))
    });
    let is_emptied = !unknown.is_empty() && !object.fields.is_empty() && written.iter().all(Option::is_none);
    let all_fields = || listing(object.fields.iter().map(|field| quoted(&field.name)));
    let Some((key, fields)) = stray.or_else(|| is_emptied.then(|| (unknown[0] - 1, all_fields()))) else {
        return true;
    };
    if fitter.allows(RepairKind::StrayKey) {
        return fitter.repair(RepairKind::StrayKey, s, key);
    }
    let is_failure = is_emptied && language::is(&fold(&s.text(key)), Sense::Failure);
    let kind = if is_failure { ErrorKind::NoAnswer } else { ErrorKind::Invalid };
    let found = || format!("the unknown key {}", s.found(key));
    fitter
        .fault_at(kind, || Fault::new(kind, s.quoted_span(key), format!("the key {fields}, in its own place"), found()))
}

/// The key, of the unknown member whose value is at `value` or inside it, that was meant for the absent `field`.
pub(super) fn meant_for_absent(fitter: &Fitter<'_>, s: &Source<'_>, value: usize, field: &Field) -> Option<usize> {
    let key = s.text(value - 1);
    let mut work = 0;
    if !fitter.setting.budget.spend(key.len() + field.name.len() + s.node(value).size()) {
        return None;
    }
    let is_meant = resembles(&key, &field.name) || has_field(fitter.shapes, field.shape, &key, DEEPEST, &mut work);
    fitter.setting.budget.spend(work);
    if is_meant { Some(value - 1) } else { key_within(s, value, &fold(&field.name), DEEPEST) }
}

/// The key that the object at `value`, which is the field `holder`, has dropped, and that names the absent `field`.
fn dropped_within(fitter: &Fitter<'_>, s: &Source<'_>, value: usize, holder: &Field, field: &Field) -> Option<usize> {
    let Kind::Object(object) = fitter.shapes.core(holder.shape) else { return None };
    let is_dropped =
        !object.is_map() && !object.knows(&field.name) && fitter.setting.budget.spend(s.node(value).size());
    is_dropped.then(|| key_within(s, value, &fold(&field.name), 1))?
}

/// Whether the unknown member whose value is at `value` is one that the object at `inner`, which is `field`, lacks.
fn belongs_within(fitter: &Fitter<'_>, s: &Source<'_>, value: usize, inner: usize, field: &Field) -> bool {
    let Kind::Object(object) = fitter.shapes.core(field.shape) else { return false };
    let index =
        fitter.setting.budget.spend(s.node(inner).size()).then(|| object.spellings.find(&s.text(value - 1)).position());
    index
        .flatten()
        .is_some_and(|index| !s.members(inner).any(|(key, _)| object.spellings.find(&key).position() == Some(index)))
}

#[cfg(test)]
mod tests {
    use super::resembles;

    #[test]
    fn names_that_may_be_meant() {
        let pairs = [
            ("filters", "filter"),
            ("categories", "category"),
            ("phnoe", "phone"),
            ("colour", "color"),
            ("folderPath", "folder"),
            ("desc", "description"),
            ("telephone", "phone"),
            ("filter.colour", "filter"),
            ("herbs[0]", "herbs"),
        ];
        assert_eq!(pairs.iter().find(|(key, name)| !resembles(key, name)), None);
    }

    #[test]
    fn names_that_are_others() {
        let pairs = [("why", "email"), ("user_id", "order_id"), ("x", "y"), ("age", "ago"), ("note", "name")];
        assert_eq!(pairs.iter().find(|(key, name)| resembles(key, name)), None);
    }
}
