//! The repairs of one reading, and what they cost.

use crate::report::{Grade, Note, Notes, RepairKind, Span};

/// What a reading costs. The fields are in the order of their weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    pub lossy: u32,
    pub dropped: u32,
    pub coerced: u32,
}

pub struct RepairLog {
    pub notes: Notes,
    pub cost: Cost,
}

impl RepairLog {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn add(&mut self, kind: RepairKind, span: Span) {
        self.notes.add(kind, span);
        match (kind, kind.grade()) {
            (RepairKind::UnknownKey, _) => self.cost.dropped += 1,
            // A change of structure weighs more than a change of spelling.
            (RepairKind::ValueAsList | RepairKind::ListAsValue | RepairKind::Wrapper, _) => self.cost.coerced += 3,
            (_, Grade::Lossy) => self.cost.lossy += 1,
            (_, Grade::Coercion) => self.cost.coerced += 1,
            _ => {}
        }
    }

    /// Whether any bracket was mended or supplied.
    pub(super) fn has_brackets(&self) -> bool {
        self.notes.kinds.has(RepairKind::Bracket) || self.notes.kinds.has(RepairKind::Closers)
    }

    /// Whether one of these `signs` was among them. `text` is what the notes point into.
    pub(super) fn has_bracket(&self, signs: [char; 2], text: &str) -> bool {
        let is_mended = |note: &Note| match note.kind {
            RepairKind::Bracket => {
                text.get(note.span.range()).is_none_or(|written| written.is_empty() || written.contains(signs))
            }
            kind => kind == RepairKind::Closers && signs[0] == '{',
        };
        self.notes.list.iter().any(is_mended)
    }
}
