//! Text in and out: files and standard input, in UTF-8 or as their byte-order mark says, and standard output.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::path::Path;

use encoding_rs::{Decoder, DecoderResult, UTF_8};
use llm_output::Schema;

use crate::failure::{Failure, inert};

/// Enough for the longest reply that the parser takes, in UTF-16.
pub const LONGEST_REPLY: u64 = 33 << 20;

pub fn name(path: Option<&Path>) -> String {
    path.filter(|path| *path != "-").map_or("standard input".to_owned(), |path| path.display().to_string())
}

pub const NOT_TEXT: &str = "is neither UTF-8 nor UTF-16 with a byte-order mark; save the text as UTF-8";
pub const HAS_NUL: &str = "has a NUL character, as UTF-16 with no byte-order mark does; save the text as UTF-8";

/// A file or standard input, decoded as it is read.
pub struct Decoded {
    bytes: Box<dyn BufRead + Send>,
    decoder: Decoder,
    /// How many bytes have been decoded.
    pub position: u64,
}

/// What ended a step of decoding.
#[derive(PartialEq)]
pub enum Step {
    More,
    /// Bytes that are no character were passed over.
    Malformed,
    End,
}

fn unreadable(path: Option<&Path>, why: impl std::fmt::Display) -> Failure {
    Failure::usage(format!("cannot read {}: {why}", name(path)))
}

impl Decoded {
    pub fn open(path: Option<&Path>) -> Result<Decoded, Failure> {
        let source: Box<dyn Read + Send> = match path.filter(|path| *path != "-") {
            Some(file) => Box::new(File::open(file).map_err(|error| unreadable(path, error))?),
            None => Box::new(io::stdin()),
        };
        Ok(Decoded { bytes: Box::new(BufReader::new(source)), decoder: UTF_8.new_decoder(), position: 0 })
    }

    /// Adds what has arrived to `text`. It is not to be called after the end.
    pub fn step(&mut self, text: &mut String) -> io::Result<Step> {
        let bytes = self.bytes.fill_buf()?;
        // Decoding straight into `text` would touch all its spare room each time.
        let mut piece = String::with_capacity(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
        let (result, read) = self.decoder.decode_to_string_without_replacement(bytes, &mut piece, bytes.is_empty());
        let step = match result {
            DecoderResult::Malformed(..) => Step::Malformed,
            _ if bytes.is_empty() => Step::End,
            _ => Step::More,
        };
        text.push_str(&piece);
        self.bytes.consume(read);
        self.position += read as u64;
        Ok(step)
    }
}

/// All the text of a file or of standard input. More than `limit` bytes are an error.
pub fn text(path: Option<&Path>, limit: u64) -> Result<String, Failure> {
    let (mut decoded, mut text) = (Decoded::open(path)?, String::new());
    let at_line =
        |before: &str, why: &str| unreadable(path, format!("line {} {why}", 1 + before.matches('\n').count()));
    loop {
        let known = text.len();
        let step = decoded.step(&mut text).map_err(|error| unreadable(path, error))?;
        if let Some(at) = text[known..].find('\0') {
            return Err(at_line(&text[..known + at], HAS_NUL));
        }
        if decoded.position > limit {
            return Err(unreadable(path, format!("it is longer than the limit of {} MiB", limit >> 20)));
        }
        match step {
            Step::More => {}
            Step::Malformed => return Err(at_line(&text, NOT_TEXT)),
            Step::End => return Ok(text),
        }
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

/// A pipe gets `text` byte for byte. A terminal gets an escape for each control character that JSON allows in a string.
pub fn print(text: &str) -> Result<(), Failure> {
    if !io::stdout().is_terminal() {
        return offer(text).map(drop);
    }
    let spaced = |piece: &str| {
        let words = piece.trim_end_matches(['\t', '\r']);
        inert(words) + &piece[words.len()..]
    };
    offer(&text.split_inclusive(['\t', '\r']).map(spaced).collect::<String>()).map(drop)
}
