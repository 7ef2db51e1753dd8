//! Repairs as they are jotted down while reading: no path, no allocation of their own.

use super::{Grade, RepairKind, Span};

/// A set of repair kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds(u64);

impl Kinds {
    pub const NONE: Kinds = Kinds(0);

    pub const fn up_to(grade: Grade) -> Kinds {
        let mut set = Kinds::NONE;
        let mut index = 0;
        while index < RepairKind::ALL.len() {
            if RepairKind::ALL[index].grade() as u8 <= grade as u8 {
                set = set.with(RepairKind::ALL[index]);
            }
            index += 1;
        }
        set
    }

    #[inline]
    pub const fn with(self, kind: RepairKind) -> Kinds {
        Kinds(self.0 | 1 << kind as u8)
    }

    #[inline]
    pub const fn without(self, other: Kinds) -> Kinds {
        Kinds(self.0 & !other.0)
    }

    #[inline]
    pub const fn has(self, kind: RepairKind) -> bool {
        self.0 & 1 << kind as u8 != 0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Note {
    pub kind: RepairKind,
    pub span: Span,
}

/// The first [`Notes::CAP`] repairs, the first of each kind after those, and a count of all.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    pub list: Vec<Note>,
    pub count: usize,
    pub kinds: Kinds,
}

/// A state of [`Notes`] to go back to.
#[derive(Clone, Copy, Debug, Default)]
pub struct NotesMark {
    listed: usize,
    count: usize,
    kinds: Kinds,
}

impl Notes {
    pub const CAP: usize = 1000;

    #[inline]
    pub fn add(&mut self, kind: RepairKind, span: Span) {
        self.add_inline(kind, span);
    }

    /// [`Notes::add`] for a hot loop.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add_inline(&mut self, kind: RepairKind, span: Span) {
        if self.count < Notes::CAP || !self.kinds.has(kind) {
            if self.list.len() == self.list.capacity() {
                self.grow();
            }
            self.list.push(Note { kind, span });
        }
        self.count += 1;
        self.kinds = self.kinds.with(kind);
    }

    #[cold]
    fn grow(&mut self) {
        self.list.reserve(64.max(self.list.len() * 4));
    }

    /// Adds all of `other`, placed at `origin` if they were made on another text than the reply.
    pub fn absorb(&mut self, other: &Notes, origin: Option<Span>) {
        for note in &other.list {
            self.add(note.kind, origin.unwrap_or(note.span));
        }
        self.count += other.count - other.list.len();
    }

    #[inline]
    pub fn mark(&self) -> NotesMark {
        NotesMark { listed: self.list.len(), count: self.count, kinds: self.kinds }
    }

    #[inline]
    pub fn rewind(&mut self, mark: NotesMark) {
        self.list.truncate(mark.listed);
        self.count = mark.count;
        self.kinds = mark.kinds;
    }

    /// The first note of each kind that is not in `allowed`.
    pub fn outside(&self, mut allowed: Kinds) -> impl Iterator<Item = &Note> {
        let any = self.kinds.without(allowed) != Kinds::NONE;
        self.list.iter().take(if any { usize::MAX } else { 0 }).filter(move |note| {
            let new = !allowed.has(note.kind);
            allowed = allowed.with(note.kind);
            new
        })
    }
}
