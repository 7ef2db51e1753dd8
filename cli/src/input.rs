//! Text in and out: files and standard input in UTF-8 or UTF-16, and standard output.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use encoding_rs::{Decoder, DecoderResult, UTF_8, UTF_16BE, UTF_16LE};
use llm_output::Schema;

use crate::failure::Failure;

/// Enough for the longest reply that the parser takes, in UTF-16, and to tell that a longer one is too long.
pub const LONGEST_REPLY: u64 = 33 << 20;

pub fn name(path: Option<&Path>) -> String {
    path.filter(|path| *path != "-").map_or("standard input".to_owned(), |path| path.display().to_string())
}

pub const NOT_TEXT: &str = "is neither UTF-8 nor UTF-16; save the text as UTF-8";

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
        let mut source: Box<dyn Read + Send> = match path.filter(|path| *path != "-") {
            Some(file) => Box::new(File::open(file).map_err(|error| unreadable(path, error))?),
            None => Box::new(io::stdin()),
        };
        let mut start = Vec::new();
        (&mut source).take(4).read_to_end(&mut start).map_err(|error| unreadable(path, error))?;
        // The decoder obeys a byte-order mark. With none, UTF-16 shows by the zero bytes of its first two characters.
        let encoding = match start[..] {
            [1..=127, 0, _, 0] | [1..=127, 0] => UTF_16LE,
            [0, 1..=127, 0, _] | [0, 1..=127] => UTF_16BE,
            _ => UTF_8,
        };
        Ok(Decoded {
            bytes: Box::new(BufReader::new(io::Cursor::new(start).chain(source))),
            decoder: encoding.new_decoder(),
            position: 0,
        })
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

/// The text of a file or of standard input, up to about `limit` bytes of it.
pub fn text(path: Option<&Path>, limit: u64) -> Result<String, Failure> {
    let (mut decoded, mut text) = (Decoded::open(path)?, String::new());
    while decoded.position < limit {
        match decoded.step(&mut text).map_err(|error| unreadable(path, error))? {
            Step::More => {}
            Step::Malformed => {
                return Err(unreadable(path, format!("line {} {NOT_TEXT}", 1 + text.matches('\n').count())));
            }
            Step::End => break,
        }
    }
    Ok(text)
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
