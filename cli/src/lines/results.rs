//! The file of `--output`: results are appended one by one, and a later run takes up what is left.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use llm_output::Schema;
use llm_output::serde::Deserialize;
use serde_json::value::RawValue;

use super::setup::{self, Setup};
use super::source::{Line, fingerprint};
use crate::failure::Failure;

/// Format 1 has no `setup`, and is taken up by any run.
const FORMAT: u64 = 2;
/// How every result starts, and so also one that a kill cut short.
const START: &[u8] = b"{\"line\":";
const LONGEST_RESULT: u64 = 256 << 20;

/// What the file knows of one line of the input.
struct Known {
    input: String,
    has_value: bool,
}

/// What is left to do of the lines that the file reaches.
#[derive(Default)]
pub struct Left {
    pub unasked: Vec<Line>,
    pub failed: Vec<Line>,
    /// How many have a value.
    pub done: usize,
}

pub struct Results {
    file: File,
    name: String,
    schema: String,
    setup: Setup,
    /// By the number of the line.
    known: BTreeMap<usize, Known>,
    /// The bytes of whole results, and whether the last of them lacks its line break.
    whole: u64,
    lacks_break: bool,
}

/// The keywords and their order count, but not how the file spaces them.
fn schema_mark(schema: &Schema) -> String {
    fingerprint(&schema.to_string())
}

fn member<'j, T: Deserialize<'j>>(members: &BTreeMap<String, &'j RawValue>, key: &str) -> Option<T> {
    serde_json::from_str(members.get(key)?.get()).ok()
}

fn is_cut_short(bytes: &[u8]) -> bool {
    // A number that ends in `12.`, `-` or `e` is an error of its own, until a digit follows.
    let lacks_end = |bytes: &[u8]| serde_json::from_slice::<&RawValue>(bytes).is_err_and(|error| error.is_eof());
    let ends_early = || lacks_end(bytes) || lacks_end(&[bytes, b"0"].concat());
    !bytes.ends_with(b"\n") && (bytes.starts_with(START) || START.starts_with(bytes)) && ends_early()
}

impl Results {
    /// Opens or makes the file, and locks it. Nothing in it is changed yet.
    pub fn open(path: &Path, schema: &Schema, setup: Setup) -> Result<Results, Failure> {
        let name = path.display().to_string();
        let failed = |why: &dyn Display| Failure::usage(format!("--output {name}: {why}"));
        let file = File::options().read(true).append(true).create(true).open(path).map_err(|error| failed(&error))?;
        if !file.metadata().is_ok_and(|about| about.is_file()) {
            return Err(failed(&"expected a regular file; --unordered prints results as they finish"));
        }
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(failed(&"another run is writing to it"));
        }
        let mut reader = BufReader::new(file.try_clone().map_err(|error| failed(&error))?);
        let (schema, known) = (schema_mark(schema), BTreeMap::new());
        let mut results = Results { file, name: name.clone(), schema, setup, known, whole: 0, lacks_break: false };
        for number in 1.. {
            let mut bytes = Vec::new();
            (&mut reader).take(LONGEST_RESULT).read_until(b'\n', &mut bytes).map_err(|error| failed(&error))?;
            if bytes.len() as u64 == LONGEST_RESULT {
                return Err(results.refusal(format!("its line {number} is longer than {} MiB", LONGEST_RESULT >> 20)));
            }
            if is_cut_short(&bytes) {
                break;
            }
            results.learn(&bytes).map_err(|why| results.refusal(format!("its line {number} {why}")))?;
        }
        Ok(results)
    }

    fn refusal(&self, why: String) -> Failure {
        Failure::usage(format!("--output {}: {why}; the file is left as it is", self.name))
    }

    fn learn(&mut self, bytes: &[u8]) -> Result<(), String> {
        (self.whole, self.lacks_break) = (self.whole + bytes.len() as u64, !bytes.ends_with(b"\n"));
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
        let members: BTreeMap<String, &RawValue> = serde_json::from_slice(json).unwrap_or_default();
        let number = match (member::<u64>(&members, "format"), member::<usize>(&members, "line")) {
            _ if json.is_empty() => return Ok(()),
            (Some(1..=FORMAT), Some(number)) => number,
            (Some(other), Some(_)) => {
                return Err(format!("has format {other}, and this release reads up to format {FORMAT}"));
            }
            _ if self.known.is_empty() && !json.starts_with(START) => {
                return Err("is no result that --output wrote, so name another file".to_owned());
            }
            _ => return Err("is no result that --output wrote; delete that line to keep the others".to_owned()),
        };
        if member::<&str>(&members, "schema") != Some(&self.schema) {
            return Err("is for another schema, so give that one or name another file".to_owned());
        }
        // An error mixes nothing, and a wrong flag that was its cause must be free to change.
        let theirs = member::<Setup>(&members, "setup").filter(|_| members.contains_key("value"));
        if let Some(flag) = theirs.as_ref().and_then(|theirs| setup::difference(theirs, &self.setup)) {
            return Err(format!("was answered with another --{flag}, so give the same or name another file"));
        }
        if let Some(input) = member::<String>(&members, "input") {
            self.known.entry(number).or_insert(Known { input, has_value: false }).has_value |=
                members.contains_key("value");
        }
        Ok(())
    }

    /// Reads `lines` as far as the file goes, and checks that they are the same. Only then is a result
    /// that was cut short taken off the file.
    pub fn take_up(&mut self, lines: &mut impl Iterator<Item = Line>) -> Result<Left, Failure> {
        let mut left = Left::default();
        for (number, known) in &self.known {
            let mut same = None;
            for line in lines.by_ref() {
                if line.number >= *number {
                    same = Some(line)
                        .filter(|line| line.number == *number && line.fingerprint().as_ref() == Some(&known.input));
                    break;
                }
                left.unasked.push(line);
            }
            let line =
                same.ok_or_else(|| self.refusal(format!("it is for other input, with another line {number}")))?;
            if known.has_value { left.done += 1 } else { left.failed.push(line) }
        }
        self.file.set_len(self.whole).map_err(|error| self.unwritable(&error))?;
        Ok(left)
    }

    fn unwritable(&self, error: &io::Error) -> Failure {
        Failure::usage(format!("cannot write {}: {error}", self.name))
    }

    /// `members` are those of a result on standard output, and `input` is the fingerprint of its line.
    pub fn append(&mut self, members: &str, input: Option<&str>) -> Result<(), Failure> {
        let start = if std::mem::take(&mut self.lacks_break) { "\n" } else { "" };
        let input = input.map_or(String::new(), |input| format!(",\"input\":\"{input}\""));
        let (schema, setup) = (&self.schema, serde_json::json!(self.setup));
        let result =
            format!("{start}{{{members},\"format\":{FORMAT},\"schema\":\"{schema}\",\"setup\":{setup}{input}}}\n");
        self.file.write_all(result.as_bytes()).map_err(|error| self.unwritable(&error))
    }
}
