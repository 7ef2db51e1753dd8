//! Where a candidate starts, and how it is read from there.

use super::ends::end_of_escaped;
use crate::report::{RepairKind, Span};
use crate::syntax::{Cursor, Flags, Halt, Reader, Sort, arguments};

/// The syntax that a candidate starts in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Json,
    /// A list of tool calls, each with its name as the key of its arguments.
    KeyedCalls,
    /// Members with no `{` before them.
    Headless,
    /// JSON with a backslash before each quote.
    Escaped,
    /// A tool call's arguments as tags.
    Tags,
}

#[derive(Clone, Copy, Debug)]
pub struct Start {
    pub at: usize,
    pub way: Way,
    /// It stands in a family's envelope.
    pub in_call: bool,
    /// It is a call in the middle of a sentence, which may as well be some code that is spoken of.
    pub is_inline: bool,
    /// The tool's name, where the envelope gives it.
    pub name: Option<Span>,
}

impl Start {
    /// A reader of the candidate, which is expected to be `length` bytes at most.
    #[inline]
    pub fn reader(self, length: usize) -> Reader {
        let mut reader = Reader::new(self.at, length);
        if let Some(name) = self.name {
            reader.tape.open(Sort::Call, name.start as usize);
            reader.tape.push(Sort::Str, 0, name.start as usize, name.end as usize);
        }
        if self.way == Way::Headless {
            reader.without_opener(Sort::Object);
        }
        reader
    }

    /// Reads the candidate, and gives where and why that stopped.
    #[inline]
    pub fn read(self, c: &Cursor<'_>, reader: &mut Reader) -> (usize, Halt) {
        match self.way {
            Way::Tags => {
                let (tape, end, halt) = arguments::read(c, self.at);
                reader.tape.append(tape);
                (end, halt)
            }
            Way::Escaped => {
                let end = end_of_escaped(c, self.at);
                reader.tape.push(Sort::Str, Flags::ESCAPES, self.at, end);
                reader.tape.note(RepairKind::Escaped, self.at, end);
                (end, Halt::Whole)
            }
            Way::Json | Way::KeyedCalls | Way::Headless => {
                let halt = reader.run(c);
                (reader.at, halt)
            }
        }
    }

    /// Closes the call around a candidate that ends at `end`, if there is one.
    #[inline]
    pub fn close(self, reader: &mut Reader, end: usize) {
        if self.way == Way::KeyedCalls && !reader.tape.nodes.is_empty() {
            for at in reader.tape.children(0).collect::<Vec<usize>>() {
                let nodes = &mut reader.tape.nodes;
                let has_one_member = nodes[at].size() > 2 && nodes[at].size() == nodes[at + 2].size() + 2;
                if nodes[at].sort() == Sort::Object && has_one_member {
                    nodes[at].make_call();
                }
            }
            reader.tape.note(RepairKind::ToolCall, self.at, end);
        }
        if let Some(name) = self.name {
            reader.tape.close(0, end);
            reader.tape.note(RepairKind::ToolCall, name.start as usize, self.at);
        }
    }
}
