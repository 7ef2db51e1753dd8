//! The places of an answer that an error objects to, as a tree.

use std::collections::BTreeMap;

use crate::schema::spelling::fold;
use crate::{Error, ErrorKind, Segment};

#[derive(Default)]
pub(super) struct Blame {
    /// A problem is about this value as a whole.
    pub is_own: bool,
    /// By their folded keys.
    pub members: BTreeMap<String, Blame>,
    pub items: BTreeMap<usize, Blame>,
}

/// The blame of a value that nobody objected to.
pub(super) static SOUND: Blame = Blame { is_own: false, members: BTreeMap::new(), items: BTreeMap::new() };

impl Blame {
    /// A cut or a slip of syntax is no reason to take a value out, so only misfits count.
    pub fn of(error: &Error) -> Blame {
        let mut root = Blame::default();
        for problem in error.problems().iter().filter(|problem| problem.kind() == ErrorKind::Invalid) {
            let place = problem.segments().iter().fold(&mut root, |blame, segment| match segment {
                Segment::Key(key) => blame.members.entry(fold(key)).or_default(),
                Segment::Index(index) => blame.items.entry(*index).or_default(),
                _ => blame,
            });
            place.is_own = true;
        }
        root
    }
}
