//! What a caller is told: repairs, errors, and where in the reply they stand.

pub mod error;
mod notes;
mod path;
mod repair;

pub use error::{Error, ErrorKind, Problem};
pub use error::{Fault, Faults, Position, excerpt};
pub use notes::{Kinds, Note, Notes, NotesMark};
pub use path::{Step, push_index, push_key};
pub use repair::{Grade, Repair, RepairKind};

/// A byte range in a reply. The size limit keeps every offset within 32 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The smallest range around this span that cuts no character of `text`.
    pub fn range_in(self, text: &str) -> std::ops::Range<usize> {
        let start = text.floor_char_boundary(self.start as usize);
        start..text.ceil_char_boundary(self.end as usize).max(start)
    }
}

/// The work that one reply may still cost, shared by every retry: candidates, union arms and closing quotes.
#[derive(Clone, Debug)]
pub struct Budget(std::cell::Cell<i64>);

impl Budget {
    const PER_BYTE: i64 = 48;
    const BASE: i64 = 1 << 18;

    pub fn for_length(bytes: usize) -> Budget {
        Budget(std::cell::Cell::new(Budget::BASE + Budget::PER_BYTE * bytes as i64))
    }

    pub fn grow(&self, bytes: usize) {
        self.0.set(self.0.get() + Budget::PER_BYTE * bytes as i64);
    }

    /// Takes `work` (about one unit for each byte looked at) and says whether any is left.
    #[inline]
    pub fn spend(&self, work: usize) -> bool {
        self.0.set(self.0.get() - work as i64);
        !self.is_spent()
    }

    #[inline]
    pub fn is_spent(&self) -> bool {
        self.0.get() < 0
    }
}
