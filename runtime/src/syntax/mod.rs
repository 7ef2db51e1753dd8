//! Tolerant text to a flat tape of offsets. Repair is parsing: the reader recovers where it stands and notes what
//! it did.

pub(crate) mod arguments;
mod bare;
pub(crate) mod bullets;
mod closers;
mod cursor;
pub(crate) mod escapes;
mod keys;
pub(crate) mod lines;
mod node;
mod paths;
mod plain;
mod quotes;
mod reader;
pub(crate) mod scan;
mod strings;
pub(crate) mod table;
pub(crate) mod tags;
mod tape;
#[cfg(test)]
pub(crate) mod testing;
mod weighing;
pub(crate) mod words;
pub(crate) mod write;
pub(crate) mod yaml;

pub(crate) use cursor::{Cursor, Rules};
pub(crate) use node::{Flags, Node, Sort};
pub(crate) use paths::may_be_path;
pub(crate) use reader::{Frontier, Halt, Reader};
pub(crate) use tape::Tape;
