//! What a long document gives: all its items, or an error with those of the finished parts.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

use super::merge::Item;
use crate::ask::attempt::Attempt;
use crate::ask::error::AskError;
use crate::ask::reply::Tokens;

/// Every item of a long document.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct Extraction<T> {
    pub(super) items: Vec<Item<T>>,
    pub(super) attempts: Vec<Attempt>,
}

impl<T> Extraction<T> {
    /// The items, in the order of the parts.
    pub fn items(&self) -> &[Item<T>] {
        &self.items
    }

    /// The items, without the attempts.
    pub fn into_items(self) -> Vec<Item<T>> {
        self.items
    }

    /// Every request that was made, in the order of the parts.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// The tokens of all attempts.
    pub fn tokens(&self) -> Tokens {
        Attempt::sum(&self.attempts)
    }
}

/// A long document of which some parts gave no list. It keeps what the others gave.
#[derive(Clone, Serialize)]
pub struct Incomplete<T> {
    pub(super) finished: Extraction<T>,
    pub(super) failures: Vec<FailedPart>,
    /// The lists that were paid for.
    #[serde(skip)]
    pub(super) kept: Box<super::parts::Kept>,
}

impl<T> Incomplete<T> {
    /// The items of the finished parts, and the attempts of all.
    pub fn finished(&self) -> &Extraction<T> {
        &self.finished
    }

    /// The same, without the failures.
    pub fn into_finished(self) -> Extraction<T> {
        self.finished
    }

    /// The parts that gave no list, in order. There is at least one.
    pub fn failures(&self) -> &[FailedPart] {
        &self.failures
    }
}

impl<T> fmt::Display for Incomplete<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = &self.failures[0];
        let count = self.failures.len();
        write!(f, "{count} of the document's parts gave no list; the first, at bytes {:?}: {}", first.part, first.error)
    }
}

/// Leaves out the items, since this is what `main` prints.
impl<T> fmt::Debug for Incomplete<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Incomplete").field(&format_args!("{self}")).finish()
    }
}

impl<T> std::error::Error for Incomplete<T> {}

/// A part of a long document that gave no list.
#[derive(Clone, Debug, Serialize)]
pub struct FailedPart {
    pub(super) part: Range<usize>,
    pub(super) error: AskError,
}

impl FailedPart {
    /// Its bytes in the document.
    pub fn part(&self) -> Range<usize> {
        self.part.clone()
    }

    /// Why its call failed.
    pub fn error(&self) -> &AskError {
        &self.error
    }
}
