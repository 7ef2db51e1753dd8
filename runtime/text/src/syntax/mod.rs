//! Tolerant text to a flat tape of offsets. Repair is parsing: the reader recovers where it stands and notes what
//! it did.

pub mod arguments;
mod bare;
pub mod bullets;
mod calls;
mod closers;
mod cursor;
pub mod escapes;
mod keys;
pub mod lines;
pub mod members;
mod node;
mod paths;
mod plain;
mod quotes;
mod reader;
pub mod scan;
mod steps;
mod string_end;
mod strings;
pub mod table;
pub mod tags;
mod tape;
#[cfg(test)]
pub(crate) mod testing;
pub mod words;
pub mod write;
pub mod yaml;

pub use cursor::{Cursor, Rules};
pub use node::{Flags, Node, Sort};
pub use paths::may_be_path;
pub use reader::{Halt, Reader};
pub use steps::Frontier;
pub use tape::Tape;
