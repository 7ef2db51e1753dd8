//! The reader's state: the tape, the open containers, and what is expected next.

use super::{Cursor, Node, Sort, Tape, words};
use crate::language::{self, Sense};
use crate::report::{NotesMark, RepairKind, Span};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Expect {
    /// After a colon, or at the start.
    Value,
    /// An item or the list's closer.
    Item,
    /// A key or the object's closer.
    Key,
    /// A comma or a closer.
    Next,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Holds {
    #[default]
    Root,
    Items,
    Members,
    /// The one value in `ObjectId(…)`. It has no node of its own.
    Wrapped,
}

/// An open container.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Frame {
    pub node: u32,
    pub holds: Holds,
    pub closer: u8,
    /// It was opened with a template's `{{`.
    pub doubled: bool,
    /// It is the arguments of the call node two places before it.
    pub call: bool,
}

/// Why the reader stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Halt {
    Whole,
    /// The text may go on, and the next step depends on how.
    More,
    /// The text ends inside the value. The tape holds what there is, closed.
    Cut {
        only_outer_closer: bool,
    },
    /// The text at the reader's position cannot go on the value; this was expected.
    Broken(&'static str),
    TooDeep,
    Spent,
}

/// What must arrive before a step is worth taking again.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Wait {
    #[default]
    Anything,
    /// The closer of the string at the reader's position. The text before `scanned` has none.
    Quote {
        quote: u8,
        scanned: usize,
    },
    Length(usize),
}

/// What a step gives: `Ok` if reading goes on.
pub(super) type Progress = Result<(), Halt>;

#[derive(Clone, Debug)]
pub struct Reader {
    pub tape: Tape,
    pub at: usize,
    /// A bracket could be read in another way, which [`Reader::second_reading`] takes.
    pub has_second_reading: bool,
    pub second_reading: bool,
    pub(super) expect: Expect,
    pub(super) top: Frame,
    /// The frames around `top`.
    pub(super) outer: Vec<Frame>,
    /// Where the comma that led here stands, or 0.
    pub(super) comma: usize,
    pub(super) bare_keys: bool,
    pub(super) headless: bool,
    /// The tape's length after a string that was closed at its first quote on trust, and the notes before it.
    pub(super) trusted: (usize, NotesMark),
    pub(super) suspect_key: bool,
    /// The rest of the value was searched for a `}` to spare, and has none.
    pub(super) is_balanced: bool,
    /// The next string goes on the last one, after a `+`.
    pub(super) joining: bool,
    /// The container that was closed last.
    pub(super) closed: Frame,
    pub(super) wait: Wait,
}

impl Reader {
    /// A reader of the value at `at`, which is expected to be `length` bytes at most.
    #[inline]
    pub fn new(at: usize, length: usize) -> Reader {
        let mut tape = Tape::default();
        tape.nodes.reserve_exact((length / 8 + 8).min(1 << 10));
        Reader {
            tape,
            at,
            has_second_reading: false,
            second_reading: false,
            expect: Expect::Value,
            top: Frame::default(),
            outer: Vec::new(),
            comma: 0,
            bare_keys: false,
            headless: false,
            trusted: (0, NotesMark::default()),
            suspect_key: false,
            is_balanced: false,
            joining: false,
            closed: Frame::default(),
            wait: Wait::Anything,
        }
    }

    /// Reads an object or a list whose opening bracket is missing, as after a prefilled reply.
    pub fn without_opener(&mut self, sort: Sort) {
        let (holds, closer) = if sort == Sort::Object { (Holds::Members, b'}') } else { (Holds::Items, b']') };
        self.tape.note(RepairKind::Bracket, self.at, self.at);
        self.enter(holds, closer, self.at);
        self.headless = true;
    }

    pub fn depth(&self) -> usize {
        self.outer.len()
    }

    /// Ends a step that looked past the end of a text that may go on.
    pub(super) fn settled(&self, c: &Cursor<'_>) -> Progress {
        if c.is_unsettled() { Err(Halt::More) } else { Ok(()) }
    }

    pub(super) fn in_call(&self) -> bool {
        self.top.call
    }

    pub(super) fn parent(&self) -> Holds {
        self.outer.last().map_or(Holds::Root, |frame| frame.holds)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tape.nodes.len() == self.top.node as usize + 1
    }

    #[inline(always)]
    pub(super) fn enter(&mut self, holds: Holds, closer: u8, start: usize) {
        let node = self.tape.open(if holds == Holds::Members { Sort::Object } else { Sort::List }, start) as u32;
        self.outer.push(self.top);
        self.top = Frame { node, holds, closer, doubled: false, call: false };
        self.expect = if holds == Holds::Members { Expect::Key } else { Expect::Item };
        self.comma = 0;
    }

    /// Goes on at `inside`, in parentheses around one value.
    pub(super) fn enter_wrapper(&mut self, inside: usize) {
        self.outer.push(self.top);
        self.top = Frame { holds: Holds::Wrapped, closer: b')', ..Frame::default() };
        self.expect = Expect::Value;
        self.at = inside;
    }

    #[inline(always)]
    pub(super) fn leave(&mut self, end: usize) {
        if self.top.holds != Holds::Wrapped {
            self.tape.close(self.top.node as usize, end);
        }
        if self.top.call {
            self.tape.close(self.top.node as usize - 2, end);
        }
        self.closed = self.top;
        self.top = self.outer.pop().unwrap_or_default();
        self.expect = Expect::Next;
        self.comma = 0;
        self.trusted.0 = 0;
    }

    /// Makes the open container, which is still empty, the other sort.
    pub(super) fn become_other(&mut self) {
        let start = self.tape.nodes[self.top.node as usize].start as usize;
        let closer = self.top.closer;
        let holds = if self.top.holds == Holds::Items { Holds::Members } else { Holds::Items };
        self.tape.nodes.pop();
        self.top = self.outer.pop().unwrap_or_default();
        self.enter(holds, closer, start);
        self.tape.note(RepairKind::Collection, start, start + 1);
    }

    /// Takes the sign from the reader's position to `end`.
    pub(super) fn take_sign(&mut self, c: &Cursor<'_>, end: usize) {
        if !c.bytes[self.at].is_ascii() {
            self.tape.note(RepairKind::FullWidth, self.at, end);
        }
        self.at = end;
    }

    pub(super) fn skip_noting(&mut self, c: &Cursor<'_>, kind: RepairKind, end: usize) -> Progress {
        self.settled(c)?;
        self.tape.note(kind, self.at, end);
        self.at = end;
        Ok(())
    }

    /// Drops the words from `start` to `end`. Only a joint, such as `and`, can go with nothing lost.
    pub(super) fn drop_words(&mut self, c: &Cursor<'_>, start: usize, end: usize) {
        let dropped = c.text[start..end].trim();
        self.tape.note(RepairKind::StrayWords, start, end);
        if words::has_word(dropped) && !(self.top.holds == Holds::Items && language::is(dropped, Sense::Joint)) {
            self.tape.note(RepairKind::DroppedWords, start, end);
        }
    }

    pub(super) fn missing_value(&mut self) -> Progress {
        let key = self.tape.nodes.last().map_or(Span::default(), |key| key.span());
        self.tape.notes.add(RepairKind::MissingValue, key);
        self.tape.push(Sort::Null, 0, self.at, self.at);
        self.expect = Expect::Next;
        Ok(())
    }

    /// Whether the next item of the open list has begun.
    pub fn is_at_item(&self, c: &Cursor<'_>) -> bool {
        let after_object = self.closed.holds == Holds::Members && self.trusted.0 == 0;
        self.expect == Expect::Item && (c.byte(self.at) == b'{' || (c.quote(self.at).is_some() && !after_object))
    }

    pub(super) fn last_node(&self) -> Node {
        self.tape.nodes.last().copied().unwrap_or(Node::new(Sort::Null, 0, 0, 0))
    }
}
