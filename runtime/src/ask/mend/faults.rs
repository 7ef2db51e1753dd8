//! Decides which places of a refused answer are asked for again, or that it must be asked for whole.

use super::draft::Draft;
use super::subschema::{Place, Walker};
use crate::schema::spelling::fold;
use crate::sorting::sort_by_key;
use crate::{Error, ErrorKind, Problem, Segment};

/// With more, the mistake is likely one of method, and a new answer is the better cure.
const MOST_PLACES: usize = 24;
/// Providers limit the length of a key to 64.
const LONGEST_KEY: usize = 56;

/// One place to ask for, with all that is wrong at it or inside it.
pub(super) struct Fault {
    /// Its key in the mending reply.
    pub key: String,
    /// Where it stands in the draft, which may have an alias or a wrapper that the problems' paths lack.
    pub at: Vec<Segment>,
    pub problems: Vec<Problem>,
    pub place: Place,
}

impl Fault {
    pub fn path(&self) -> &[Segment] {
        self.problems[0].segments()
    }
}

/// Whether each problem of `error` is one of a single value, and there are few.
pub(in crate::ask) fn is_local(error: &Error) -> bool {
    let is_local = |problem: &Problem| problem.kind() == ErrorKind::Invalid && !problem.segments().is_empty();
    let is_few = error.omitted_problems() == 0 && error.problems().len() <= MOST_PLACES;
    is_few && !error.is_fatal() && error.problems().iter().all(is_local)
}

/// The field's name, and `qty_b` for a second `qty`. A small model would copy a row's number as its answer.
fn key_of(path: &[Segment], others: &[Fault]) -> String {
    let name = path.iter().rev().find_map(|segment| if let Segment::Key(key) = segment { Some(&**key) } else { None });
    let plain = name.unwrap_or_default().chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    let mut name: String = plain.take(LONGEST_KEY).collect();
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name.insert_str(0, "value");
    }
    let mut keys = [name.clone()].into_iter().chain(('b'..='z').map(|letter| format!("{name}_{letter}")));
    keys.find(|key| others.iter().all(|other| fold(&other.key) != fold(key))).unwrap_or(name)
}

/// Finds where in a draft the value of a problem stands or is missing.
pub(super) type Locate = fn(&Draft, &Problem) -> Option<Vec<Segment>>;

/// For a draft of a value that has fitted, whose keys are the type's own.
pub(super) fn by_path(draft: &Draft, problem: &Problem) -> Option<Vec<Segment>> {
    let path = problem.segments();
    let (last, parent) = path.split_last()?;
    let is_missing = matches!(last, Segment::Key(_)) && !draft.get(parent)?.members().is_empty();
    (is_missing || draft.get(path).is_some()).then(|| path.to_vec())
}

/// For a problem whose span points into the draft's text.
pub(super) fn by_span(draft: &Draft, problem: &Problem) -> Option<Vec<Segment>> {
    let path = problem.segments();
    let by_span = draft.path_at(problem.span().start);
    let found = draft.get(&by_span)?;
    let is_found = |path: &[Segment]| draft.get(path).is_some_and(|named| std::ptr::eq(named, found));
    let (last, parent) = path.split_last()?;
    let is_missing = matches!(last, Segment::Key(_)) && !found.members().is_empty() && is_found(parent);
    if is_found(path) || (is_missing && draft.get(path).is_none()) {
        return Some(path.to_vec());
    }
    (found.is_scalar() && !by_span.is_empty()).then_some(by_span)
}

/// Whether the cure may be to remove an item, which a value for one place cannot say: a repeat, or a row with no
/// quoted value that stands in the source.
fn may_be_surplus(fault: &Fault, all: &[Fault], draft: &Draft, walker: &Walker) -> bool {
    let path = fault.path();
    let Some(last_index) = path.iter().rposition(|segment| matches!(segment, Segment::Index(_))) else { return false };
    if last_index + 1 == path.len() && fault.place.is_unique {
        return true;
    }
    let item = &path[..=last_index];
    let is_proof = |(key, value): &(String, Draft)| {
        let sibling = [item, &[Segment::Key(key.clone())]].concat();
        let is_sound = !value.is_null() && !all.iter().any(|other| other.path().starts_with(&sibling));
        is_sound && walker.place(&sibling).is_some_and(|place| place.is_quoted)
    };
    let is_invented = fault.place.is_quoted && draft.get(&fault.at).is_some();
    is_invented && !draft.get(item).is_some_and(|item| item.members().iter().any(is_proof))
}

/// The places of the problems of `error`, unless they cannot be mended or make up most of the answer.
pub(super) fn faults(draft: &Draft, error: &Error, walker: &Walker, locate: Locate) -> Option<Vec<Fault>> {
    if !is_local(error) {
        return None;
    }
    let mut problems = error.problems().to_vec();
    sort_by_key(&mut problems, |problem| problem.segments().len());
    let mut faults: Vec<Fault> = Vec::new();
    for problem in problems {
        let path = problem.segments();
        match faults.iter_mut().find(|outer| path.starts_with(outer.path())) {
            Some(outer) => outer.problems.push(problem),
            None => {
                let key = key_of(path, &faults);
                faults.push(Fault {
                    key,
                    at: locate(draft, &problem)?,
                    place: walker.place(path)?,
                    problems: vec![problem],
                });
            }
        }
    }
    let size: usize = faults.iter().filter_map(|fault| draft.get(&fault.at)).map(Draft::size).sum();
    let has_surplus = faults.iter().any(|fault| may_be_surplus(fault, &faults, draft, walker));
    (2 * size <= draft.size() && !has_surplus).then_some(faults)
}
