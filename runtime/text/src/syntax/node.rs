//! One node of a tape, in 12 bytes.

use crate::report::Span;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    Null,
    True,
    False,
    /// A JSON number with no fraction and no exponent.
    Int,
    Float,
    /// A string. Its span leaves the quotes out.
    Str,
    /// Text with no type of its own: a bare word, a YAML scalar, a tag's content.
    Text,
    List,
    /// Followed by its keys and values in turn.
    Object,
    /// A tool call: followed by its name and its arguments.
    Call,
}

/// How the text of a string or text node is to be taken.
pub struct Flags;

impl Flags {
    /// Its backslashes mean what JSON says.
    pub const ESCAPES: u32 = 1;
    /// Its backslashes were written raw.
    pub const RAW: u32 = 2;
    /// It stands in `r"…"`.
    pub const PREFIXED: u32 = 4;
    /// Its value is kept beside the tape.
    pub const OWNED: u32 = 8;
    /// Where it ends was judged, so it may have swallowed a member.
    pub const JUDGED: u32 = 16;
    /// A key that is one only by a judgement, so it may be a piece of the value before it.
    pub const SUSPECT: u32 = 32;
    /// Text from a line, where a full stop or bold type may surround a scalar.
    pub const LOOSE: u32 = 64;
    /// Text whose outer space and emptiness count.
    pub const VERBATIM: u32 = 128;
    /// Text that the lines after it may or may not continue.
    pub const OPEN_ENDED: u32 = 256;
    /// A string that is still being written.
    pub const GROWING: u32 = 512;
    /// Valid JSON that only the LaTeX or the path rule makes raw.
    pub const ALSO_JSON: u32 = 1024;
    /// Text from a bullet that has bullets or members of its own, and so is no string.
    pub const NESTED: u32 = 2048;
    /// A bare name in a call, which is a variable unless the type has a variant of that name.
    pub const VARIABLE: u32 = 4096;
    /// The empty key of an argument that was given by its place.
    pub const BY_PLACE: u32 = 8192;

    pub const DECODED: u32 = Flags::ESCAPES | Flags::RAW | Flags::PREFIXED | Flags::OWNED;
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// The sort in the low four bits. Above them a scalar's flags, or the number of nodes that a container spans.
    meta: u32,
    pub start: u32,
    pub end: u32,
}

/// What is added to the sort of a container while it is open.
const OPEN: u32 = 3;

impl Node {
    /// A container that is still being written.
    #[inline(always)]
    pub fn open(sort: Sort, start: usize) -> Node {
        Node { meta: (sort as u32 + OPEN) | 1 << 4, start: start as u32, end: start as u32 }
    }

    /// Makes a call of an object that is closed, whose one key is the tool's name.
    pub(crate) fn make_call(&mut self) {
        self.meta = self.meta & !0xf | Sort::Call as u32;
    }

    #[inline(always)]
    pub fn new(sort: Sort, flags: u32, start: usize, end: usize) -> Node {
        Node { meta: sort as u32 | flags << 4, start: start as u32, end: end as u32 }
    }

    #[inline(always)]
    pub fn sort(self) -> Sort {
        match self.meta & 15 {
            0 => Sort::Null,
            1 => Sort::True,
            2 => Sort::False,
            3 => Sort::Int,
            4 => Sort::Float,
            5 => Sort::Str,
            6 => Sort::Text,
            7 | 10 => Sort::List,
            8 | 11 => Sort::Object,
            _ => Sort::Call,
        }
    }

    #[inline(always)]
    pub fn is_container(self) -> bool {
        self.meta & 15 >= Sort::List as u32
    }

    #[inline(always)]
    pub fn is_textual(self) -> bool {
        matches!(self.sort(), Sort::Str | Sort::Text)
    }

    /// Whether it is a container that is still being written.
    pub fn is_open(self) -> bool {
        self.meta & 15 >= Sort::List as u32 + OPEN
    }

    /// Gives a container its size and its end.
    #[inline(always)]
    pub(super) fn close(&mut self, size: usize, end: usize) {
        self.meta = self.sort() as u32 | (size as u32) << 4;
        self.end = end as u32;
    }

    /// Gives a container its size so far, and leaves it open.
    pub(super) fn grow(&mut self, size: usize) {
        self.meta = (self.sort() as u32 + OPEN) | (size as u32) << 4;
        self.end = self.start;
    }

    /// For a scalar only.
    #[inline(always)]
    pub fn has(self, flags: u32) -> bool {
        self.meta >> 4 & flags != 0
    }

    pub fn flag(&mut self, flags: u32) {
        self.meta |= flags << 4;
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        if self.is_container() { (self.meta >> 4) as usize } else { 1 }
    }

    #[inline(always)]
    pub fn span(self) -> Span {
        Span { start: self.start, end: self.end }
    }
}
