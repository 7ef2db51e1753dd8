//! Text in and out: files and standard input in UTF-8 or UTF-16, and standard output.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use llm_output::Schema;

use crate::failure::Failure;

/// Enough for the longest reply that the parser takes, in UTF-16, and to tell that a longer one is too long.
pub const LONGEST_REPLY: u64 = 33 << 20;

pub fn name(path: Option<&Path>) -> String {
    path.filter(|path| *path != "-").map_or("standard input".to_owned(), |path| path.display().to_string())
}

/// The text of a file or of standard input, up to about `limit` bytes of it.
pub fn text(path: Option<&Path>, limit: u64) -> Result<String, Failure> {
    let mut bytes = Vec::new();
    let read = match path.filter(|path| *path != "-") {
        Some(path) => File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)),
        None => io::stdin().take(limit).read_to_end(&mut bytes),
    };
    let decoded = read.map_err(|error| error.to_string()).and_then(|length| decode(bytes, length as u64 == limit));
    decoded.map_err(|why| Failure::usage(format!("cannot read {}: {why}", name(path))))
}

/// `is_cut` if the bytes may end inside a character.
fn decode(bytes: Vec<u8>, is_cut: bool) -> Result<String, String> {
    // With no byte-order mark, UTF-16 shows by the zero bytes of its first two characters.
    let (unit, skipped): (fn([u8; 2]) -> u16, usize) = match bytes[..] {
        [0xff, 0xfe, ..] => (u16::from_le_bytes, 2),
        [0xfe, 0xff, ..] => (u16::from_be_bytes, 2),
        [1..=127, 0, _, 0, ..] | [1..=127, 0] => (u16::from_le_bytes, 0),
        [0, 1..=127, 0, _, ..] | [0, 1..=127] => (u16::from_be_bytes, 0),
        _ if is_cut => return Ok(String::from_utf8_lossy(&bytes).into_owned()),
        _ => {
            let text = String::from_utf8(bytes).map_err(|error| {
                let line = 1 + error.as_bytes()[..error.utf8_error().valid_up_to()]
                    .iter()
                    .filter(|byte| **byte == b'\n')
                    .count();
                format!("line {line} is neither UTF-8 nor UTF-16; save the text as UTF-8")
            })?;
            return Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text));
        }
    };
    let (pairs, rest) = bytes[skipped..].as_chunks();
    let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
    match String::from_utf16(&units) {
        _ if is_cut => Ok(String::from_utf16_lossy(&units)),
        Ok(text) if rest.is_empty() => Ok(text),
        _ => Err("it starts as UTF-16 but holds half a character; save the text as UTF-8".to_owned()),
    }
}

pub fn schema(path: &Path) -> Result<Schema, Failure> {
    text(Some(path), LONGEST_REPLY)?.parse().map_err(|error| Failure::usage(format!("{}: {error}", path.display())))
}

/// False if the reader has gone away, as `head` does, which is no failure.
pub fn offer(text: &str) -> Result<bool, Failure> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::usage(format!("cannot write the output: {error}")))
        }
        written => Ok(written.is_ok()),
    }
}

pub fn print(text: &str) -> Result<(), Failure> {
    offer(text).map(drop)
}
