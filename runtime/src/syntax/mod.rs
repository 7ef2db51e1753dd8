//! Tolerant text to a flat tape of offsets. Repair is parsing: the reader recovers where it stands and notes what
//! it did.

mod bare;
mod closers;
mod cursor;
pub(crate) mod escapes;
mod keys;
pub(crate) mod lines;
mod plain;
mod quotes;
mod reader;
pub(crate) mod scan;
mod strings;
pub(crate) mod tags;
mod tape;
pub(crate) mod words;
pub(crate) mod write;
pub(crate) mod yaml;

pub(crate) use cursor::{Cursor, Rules, tag_at};
pub(crate) use reader::{Halt, Reader};
pub(crate) use tape::{Flags, Node, Sort, Tape};
