//! What a source returns: a span that may be the answer, what came of reading it, and the evidence about its place.

use super::found::Found;
use crate::language::stance::Stance;
use crate::locate::Rank;
use crate::report::{Fault, Faults, Span};

pub(crate) struct Candidate {
    pub place: Place,
    pub finding: Finding,
}

/// What the place of a candidate says about it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub span: Span,
    pub rank: Rank,
    pub stance: Stance,
    /// It is the value of a `key:` line or of a field's tag, and so a part of something else.
    pub is_part: bool,
    /// Where the last line before it starts that heads a new question, such as `Question: …`.
    pub question_before: Option<u32>,
    /// The words before it call it the answer, or a correction. Known only of a fence after another candidate.
    pub is_last_word: bool,
}

impl Place {
    pub fn stated(span: Span, rank: Rank) -> Place {
        Place { span, rank, stance: Stance::Stated, is_part: false, question_before: None, is_last_word: false }
    }

    pub fn with(self, finding: Finding) -> Candidate {
        Candidate { place: self, finding }
    }
}

/// How much of an answer a value that fits is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Weight {
    /// The template's placeholders, or nothing at all.
    Placeholder,
    /// One item for a list, or a value of which most was dropped.
    Weak,
    Full,
}

/// What came of reading a candidate.
pub(crate) enum Finding {
    Fits(Found, Weight),
    /// `is_attempt` if it was plainly meant for the type, and so may be a correction.
    Fails {
        faults: Faults,
        is_attempt: bool,
    },
    /// The reply ends inside it.
    Cut {
        is_attempt: bool,
    },
    /// The reply ends right after an opening bracket in a sentence.
    LoneBracket,
    Limit(Fault),
}
