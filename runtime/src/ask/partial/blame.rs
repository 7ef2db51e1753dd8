//! The places of an answer that an error objects to, as a tree.

use std::collections::BTreeMap;

use super::mentions::Mentions;
use crate::ask::place::Place;
use crate::schema::spelling::fold;
use crate::{Error, ErrorKind, Problem, Repair, RepairKind, Segment};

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
    /// A cut or a slip of syntax is no reason to take a value out, so only misfits count. Nor is an ellipsis,
    /// which is known from the `repairs` of a lossy reading.
    pub fn of(error: &Error, repairs: &[Repair]) -> Blame {
        let is_ellipsis = |problem: &Problem| {
            repairs.iter().any(|repair| repair.kind() == RepairKind::Ellipsis && repair.span() == problem.span())
        };
        let is_misfit = |problem: &&Problem| problem.kind() == ErrorKind::Invalid && !is_ellipsis(problem);
        let mut root = Blame::default();
        for problem in error.problems().iter().filter(is_misfit) {
            let place = problem.segments().iter().fold(&mut root, |blame, segment| match segment {
                Segment::Key(key) => blame.members.entry(fold(key)).or_default(),
                Segment::Index(index) => blame.items.entry(*index).or_default(),
                _ => blame,
            });
            place.is_own = true;
        }
        root
    }

    /// How many places in it are objected to.
    pub fn count(&self) -> usize {
        usize::from(self.is_own) + self.members.values().chain(self.items.values()).map(Blame::count).sum::<usize>()
    }
}

/// What an error says of a reply besides the places that it blames.
pub(super) struct Grounds {
    pub mentions: Mentions,
    /// How many faulty values come after the last one that is blamed.
    pub unlisted: usize,
    /// The reply was cut off.
    pub is_cut: bool,
    /// It was cut after so much that a model may go on from there.
    pub is_cut_midway: bool,
    /// The last scalar before such a cut, by which the list that it left open is known.
    pub last_before_cut: Option<String>,
    /// The model has called tools since.
    pub is_before_tools: bool,
    /// The objection was a validator's, which may have stopped at the first of several faulty items.
    pub is_of_validator: bool,
    /// The type has quoted fields, so a faulty row may be one that the model invented.
    pub has_quotes: bool,
}

impl Grounds {
    /// How many values may be gone though they are not blamed, where the parser has `dropped` so many of the new
    /// answer. The last one before a cut may be half written.
    pub fn excused(&self, dropped: usize) -> usize {
        self.unlisted + dropped + usize::from(self.is_cut)
    }
}

/// What is known of one place in an answer.
pub(super) struct Spot<'s> {
    pub blame: &'s Blame,
    pub place: Place<'s>,
    /// A problem was about this value or one around it, so any part of it may have been meant.
    pub is_suspect: bool,
}

impl<'s> Spot<'s> {
    fn inner(&self, blame: Option<&'s Blame>, place: Place<'s>) -> Spot<'s> {
        let blame = blame.unwrap_or(&SOUND);
        Spot { blame, place, is_suspect: self.is_suspect || blame.is_own }
    }

    pub fn member(&self, key: &str) -> Spot<'s> {
        self.inner(self.blame.members.get(&fold(key)), self.place.member(key))
    }

    pub fn item(&self, index: usize) -> Spot<'s> {
        self.inner(self.blame.items.get(&index), self.place.item(index))
    }
}
