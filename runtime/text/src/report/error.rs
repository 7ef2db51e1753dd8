//! Why a reply was refused: for a program, for a person, and for the model.

mod objection;
mod segments;

use std::fmt::{self, Write};
use std::ops::Range;

pub use objection::Failure;
pub use objection::{Objection, Objects};
pub use segments::Segment;
pub use segments::{Hop, hops_of};
use serde_core::ser::{Serialize, SerializeStruct, Serializer};

use super::{Note, RepairKind, Span, Step, push_index, push_key};
use crate::sorting::sort_by_key;

/// Why a reply was refused. Where several hold, the error has the first of this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The reply is too long, too deeply nested, or too tangled to read in linear time.
    Limit,
    /// The reply was cut off.
    Truncated,
    /// The reply can be read as more than one value.
    Ambiguous,
    /// The answer does not fit the type or its constraints.
    Invalid,
    /// The reply holds no answer.
    NoAnswer,
}

impl ErrorKind {
    /// A lasting name in snake case, such as `no_answer`.
    pub const fn name(self) -> &'static str {
        match self {
            ErrorKind::Limit => "limit",
            ErrorKind::Truncated => "truncated",
            ErrorKind::Ambiguous => "ambiguous",
            ErrorKind::Invalid => "invalid",
            ErrorKind::NoAnswer => "no_answer",
        }
    }

    #[doc(hidden)]
    pub fn precedes(self, other: ErrorKind) -> bool {
        (self as u8) < (other as u8)
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// It is written as its [`name`](ErrorKind::name).
impl Serialize for ErrorKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A problem before its line and column are worked out.
#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: ErrorKind,
    pub span: Span,
    /// Innermost first: steps are added on the way back up.
    pub steps: Vec<Step>,
    pub expected: String,
    pub found: String,
    /// A validator could not do its work.
    pub failure: Option<Failure>,
}

impl Fault {
    pub fn new(kind: ErrorKind, span: Span, expected: impl Into<String>, found: impl Into<String>) -> Fault {
        Fault { kind, span, steps: Vec::new(), expected: expected.into(), found: found.into(), failure: None }
    }

    pub fn kind_of_refusing(repair: RepairKind) -> ErrorKind {
        match repair {
            RepairKind::CutOff => ErrorKind::Truncated,
            RepairKind::Guess | RepairKind::DroppedWords | RepairKind::Rival => ErrorKind::Ambiguous,
            RepairKind::Mention => ErrorKind::NoAnswer,
            _ => ErrorKind::Invalid,
        }
    }

    /// The fault of needing a repair that the caller does not allow.
    pub fn refusing(note: Note) -> Fault {
        let expected = match note.kind {
            RepairKind::CutOff => "the rest of the answer",
            RepairKind::Guess => "valid JSON, with every bracket closed and every string quoted and escaped",
            RepairKind::DroppedWords => "every word inside a quoted value",
            RepairKind::Rival => "one answer",
            RepairKind::Mention => "the answer itself",
            RepairKind::Flattened => "one text",
            RepairKind::Ellipsis => "every member written out",
            RepairKind::MissingValue => "a value",
            _ => "valid JSON of the type and nothing else",
        };
        Fault::new(Fault::kind_of_refusing(note.kind), note.span, expected, note.kind.description())
    }
}

/// The first [`Faults::CAP`] faults, the gravest kind, and a count of all.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    pub list: Vec<Fault>,
    pub count: usize,
    pub kind: Option<ErrorKind>,
}

impl Faults {
    pub const CAP: usize = 50;

    /// Counts a fault, and words it only if the list has room or it is the gravest so far.
    pub fn add(&mut self, kind: ErrorKind, word: impl FnOnce() -> Fault) {
        let gravest = self.kind.is_none_or(|old| kind.precedes(old));
        if gravest {
            self.kind = Some(kind);
        }
        if gravest || self.list.len() < Faults::CAP {
            self.list.push(word());
        }
        self.count += 1;
    }

    pub fn push(&mut self, fault: Fault) {
        self.add(fault.kind, || fault);
    }

    pub fn absorb(&mut self, other: Faults) {
        self.count += other.count - other.list.len();
        other.list.into_iter().for_each(|fault| self.push(fault));
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind.unwrap_or(ErrorKind::Invalid)
    }
}

impl From<Fault> for Faults {
    fn from(fault: Fault) -> Faults {
        Faults { kind: Some(fault.kind), list: vec![fault], count: 1 }
    }
}

/// The start of `text` on one line, short enough for a message.
pub fn excerpt(text: &str) -> String {
    let mut shown: String = text.chars().take(60).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(60).is_some() {
        shown.push('…');
    }
    shown
}

/// A place in a reply, with its line and column.
#[derive(Clone, Copy)]
pub struct Position {
    offset: usize,
    line: usize,
    column: usize,
}

impl Position {
    pub const START: Position = Position { offset: 0, line: 1, column: 1 };

    /// The position of `offset`, to which this one moves unless that would be backwards.
    fn find(&mut self, offset: usize, reply: &str) -> Position {
        let Some(passed) = reply.get(self.offset..offset) else { return { Position::START }.find(offset, reply) };
        let line = self.line + memchr::memchr_iter(b'\n', passed.as_bytes()).count();
        let column = match passed.rsplit_once('\n') {
            Some((_, last)) => 1 + last.chars().count(),
            None => self.column + passed.chars().count(),
        };
        *self = Position { offset, line, column };
        *self
    }
}

/// One thing that is wrong with a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    kind: ErrorKind,
    path: String,
    segments: Vec<Segment>,
    span: Range<usize>,
    line: usize,
    column: usize,
    expected: String,
    found: String,
}

impl Problem {
    /// What sort of problem it is. That of the [`Error`] is the gravest of them.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The steps of [`path`](Problem::path), from the outside in.
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// The value at fault, such as `lines[2].sku`. Empty for the answer as a whole.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The bytes of the reply that it is about.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// The line where the span starts, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The character of that line where the span starts, from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// What the type asks for there.
    pub fn expected(&self) -> &str {
        &self.expected
    }

    /// What the reply has there.
    pub fn found(&self) -> &str {
        &self.found
    }

    fn write_sentence(&self, out: &mut impl Write) -> fmt::Result {
        if !self.path.is_empty() {
            write!(out, "{}: ", self.path)?;
        }
        write!(out, "expected {}, found {}", self.expected, self.found)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_sentence(f)?;
        write!(f, " (line {}, column {})", self.line, self.column)
    }
}

impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("Problem", 8)?;
        out.serialize_field("kind", &self.kind)?;
        out.serialize_field("path", &self.path)?;
        out.serialize_field("segments", &self.segments)?;
        out.serialize_field("span", &self.span)?;
        out.serialize_field("line", &self.line)?;
        out.serialize_field("column", &self.column)?;
        out.serialize_field("expected", &self.expected)?;
        out.serialize_field("found", &self.found)?;
        out.end()
    }
}

/// A refused reply, with all its problems.
///
/// ```
/// use llm_output::{ErrorKind, LlmOutput};
///
/// let error = Vec::<u8>::from_llm_text("[1, 300]").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Invalid);
/// assert_eq!(error.problems()[0].path(), "[1]");
/// assert!(error.feedback().contains("from 0 to 255"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    problems: Vec<Problem>,
    omitted: usize,
    failure: Option<Failure>,
}

impl Error {
    #[cold]
    #[doc(hidden)]
    pub fn new(faults: Faults, reply: &str) -> Error {
        Error::after(&mut { Position::START }, faults, reply)
    }

    /// As [`Error::new`], counting lines on from `position`, which is left at the last problem.
    #[doc(hidden)]
    pub fn after(position: &mut Position, mut faults: Faults, reply: &str) -> Error {
        let kind = faults.kind();
        let omitted = faults.count - faults.list.len();
        sort_by_key(&mut faults.list, |fault| fault.span.start);
        let failure = faults.list.iter().find_map(|fault| fault.failure.clone());
        let place = |fault: Fault| {
            let span = fault.span.range_in(reply);
            let Position { line, column, .. } = position.find(span.start, reply);
            let mut path = String::new();
            let segment = |step: Step| match step {
                Step::Key(key) => {
                    push_key(&mut path, &key);
                    Segment::Key(key)
                }
                Step::Index(index) => {
                    push_index(&mut path, index);
                    Segment::Index(index)
                }
            };
            let Fault { kind, steps, expected, found, .. } = fault;
            let segments = steps.into_iter().rev().map(segment).collect();
            Problem { kind, path, segments, span, line, column, expected, found }
        };
        Error { kind, problems: faults.list.into_iter().map(place).collect(), omitted, failure }
    }

    /// Whether a validator could not do its work, and said so with [`Objection::fatal`]. Asking again cannot help, and
    /// the validator's error is this one's [`source`](std::error::Error::source).
    pub fn is_fatal(&self) -> bool {
        self.failure.is_some()
    }

    #[doc(hidden)]
    pub fn failure(&self) -> Option<Failure> {
        self.failure.clone()
    }

    /// Why the reply was refused.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The problems in the order of the reply: at least one, and about 50 at most.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// How many more problems there were than [`problems`](Error::problems) lists.
    pub fn omitted_problems(&self) -> usize {
        self.omitted
    }

    /// The problems in one line, each by its path alone.
    #[doc(hidden)]
    pub fn without_places(&self) -> String {
        let mut text = String::new();
        for problem in &self.problems {
            text.push_str(if text.is_empty() { "" } else { "; " });
            let _ = problem.write_sentence(&mut text);
        }
        text
    }

    /// A message for the model that names every problem by its path and asks for the answer again.
    pub fn feedback(&self) -> String {
        let (opening, request) = match self.kind {
            ErrorKind::Limit => ("Your reply is too large to read", "Write a smaller answer, as JSON only."),
            ErrorKind::Truncated => (
                "Your reply was cut off",
                "Write the whole answer again from its start, as compact JSON only, and leave no item out.",
            ),
            ErrorKind::Ambiguous => ("Your reply can be read in more than one way", "Write one answer, as JSON only."),
            ErrorKind::Invalid => {
                ("Your answer has mistakes", "Write the whole answer again, corrected, as JSON only.")
            }
            ErrorKind::NoAnswer => ("Your reply holds no answer", "Write the answer with real values, as JSON only."),
        };
        let mut text = format!("{opening}:\n");
        for problem in &self.problems {
            text.push_str("- ");
            let _ = problem.write_sentence(&mut text);
            text.push('\n');
        }
        if self.omitted > 0 {
            let _ = writeln!(text, "- and {} more", self.omitted);
        }
        text + request
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            ErrorKind::Limit => "the reply is past a limit",
            ErrorKind::Truncated => "the reply is cut off",
            ErrorKind::Ambiguous => "the reply is ambiguous",
            ErrorKind::Invalid => "the answer does not fit the type",
            ErrorKind::NoAnswer => "the reply holds no answer",
        })?;
        for (index, problem) in self.problems.iter().enumerate() {
            write!(f, "{} {problem}", if index == 0 { ':' } else { ';' })?;
        }
        if self.omitted > 0 {
            write!(f, "; and {} more", self.omitted)?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.failure.as_ref().map(Failure::error)
    }
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("Error", 4)?;
        out.serialize_field("kind", &self.kind)?;
        out.serialize_field("message", &self.to_string())?;
        out.serialize_field("problems", &self.problems)?;
        out.serialize_field("omitted_problems", &self.omitted)?;
        out.end()
    }
}
