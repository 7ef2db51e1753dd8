//! Decides which places of a refused answer are asked for again, or that it must be asked for whole.

use super::draft::Draft;
use super::subschema::{Place, Walker};
use crate::{Error, ErrorKind, Problem, Segment};

/// With more, the mistake is likely one of method, and a new answer is the better cure.
const MOST_PLACES: usize = 24;
/// Providers limit the length of a key to 64.
const LONGEST_KEY: usize = 56;

/// One place to ask for, with all that is wrong at it or inside it.
pub(super) struct Fault {
    /// Its key in the mending reply.
    pub key: String,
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

/// `lines_137_qty` for `lines[137].qty`.
fn key_of(path: &[Segment], others: &[Fault]) -> String {
    let word = |segment: &Segment| match segment {
        Segment::Key(key) => key.replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
        Segment::Index(index) => index.to_string(),
        _ => String::new(),
    };
    let mut key = path.iter().map(word).collect::<Vec<_>>().join("_");
    key.drain(..key.len().saturating_sub(LONGEST_KEY));
    if !key.starts_with(|c: char| c.is_ascii_alphabetic()) {
        key.insert_str(0, "item_");
    }
    // Keys are matched apart from case and underscores.
    let folded = |key: &str| key.replace('_', "").to_lowercase();
    while others.iter().any(|other| folded(&other.key) == folded(&key)) {
        key.push('x');
    }
    key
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
    let is_invented = fault.place.is_quoted && draft.get(path).is_some();
    is_invented && !draft.get(item).is_some_and(|item| item.members().iter().any(is_proof))
}

/// The places of the problems of `error`, unless they cannot be mended or make up most of the answer.
pub(super) fn faults(draft: &Draft, error: &Error, walker: &Walker) -> Option<Vec<Fault>> {
    if !is_local(error) {
        return None;
    }
    let mut problems = error.problems().to_vec();
    problems.sort_by_key(|problem| problem.segments().len());
    let mut faults: Vec<Fault> = Vec::new();
    for problem in problems {
        let path = problem.segments();
        match faults.iter_mut().find(|outer| path.starts_with(outer.path())) {
            Some(outer) => outer.problems.push(problem),
            None if draft.has_room_at(path) => {
                faults.push(Fault { key: key_of(path, &faults), place: walker.place(path)?, problems: vec![problem] });
            }
            None => return None,
        }
    }
    let size: usize = faults.iter().filter_map(|fault| draft.get(fault.path())).map(Draft::size).sum();
    let has_surplus = faults.iter().any(|fault| may_be_surplus(fault, &faults, draft, walker));
    (2 * size <= draft.size() && !has_surplus).then_some(faults)
}
