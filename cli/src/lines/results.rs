//! The file of `--output`: results are appended one by one, and a later run takes up what is left.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use llm_output::Schema;
use llm_output::serde::Deserialize;
use serde_json::value::RawValue;

use super::source::{Line, fingerprint};
use crate::failure::Failure;

const FORMAT: u64 = 1;
/// How every result starts, and so also one that a kill cut short.
const START: &[u8] = b"{\"line\":";
const LONGEST_RESULT: u64 = 256 << 20;

/// What the file knows of one line of the input.
struct Known {
    input: String,
    has_value: bool,
}

pub struct Results {
    file: File,
    name: String,
    schema: String,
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
    let ends_early = serde_json::from_slice::<&RawValue>(bytes).is_err_and(|error| error.is_eof());
    !bytes.ends_with(b"\n") && (bytes.starts_with(START) || START.starts_with(bytes)) && ends_early
}

impl Results {
    /// Opens or makes the file, and locks it. Nothing in it is changed yet.
    pub fn open(path: &Path, schema: &Schema) -> Result<Results, Failure> {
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
        let mut results = Results { file, name: name.clone(), schema, known, whole: 0, lacks_break: false };
        for number in 1.. {
            let mut bytes = Vec::new();
            (&mut reader).take(LONGEST_RESULT).read_until(b'\n', &mut bytes).map_err(|error| failed(&error))?;
            if is_cut_short(&bytes) {
                break;
            }
            results.learn(&bytes).map_err(|why| results.refusal(format!("its line {number} {why}")))?;
        }
        Ok(results)
    }

    fn refusal(&self, why: String) -> Failure {
        Failure::usage(format!("--output {}: {why}; the file is left as it is, so name another", self.name))
    }

    fn learn(&mut self, bytes: &[u8]) -> Result<(), String> {
        (self.whole, self.lacks_break) = (self.whole + bytes.len() as u64, !bytes.ends_with(b"\n"));
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
        let members: BTreeMap<String, &RawValue> = serde_json::from_slice(json).unwrap_or_default();
        let number = match (member::<u64>(&members, "format"), member::<usize>(&members, "line")) {
            _ if json.is_empty() => return Ok(()),
            (Some(FORMAT), Some(number)) => number,
            (Some(other), Some(_)) => {
                return Err(format!("has format {other}, and this release reads format {FORMAT}"));
            }
            _ => return Err("is no result that --output wrote".to_owned()),
        };
        if member::<&str>(&members, "schema") != Some(&self.schema) {
            return Err("is for another schema".to_owned());
        }
        if let Some(input) = member::<String>(&members, "input") {
            self.known.entry(number).or_insert(Known { input, has_value: false }).has_value |=
                members.contains_key("value");
        }
        Ok(())
    }

    /// Reads `lines` as far as the file goes, and checks that they are the same. Gives those that have no value yet,
    /// and the number of those that have. Only then is a result that was cut short taken off the file.
    pub fn take_up(&mut self, lines: &mut impl Iterator<Item = Line>) -> Result<(Vec<Line>, usize), Failure> {
        let (mut open, mut done) = (Vec::new(), 0);
        for (number, known) in &self.known {
            let mut same = None;
            for line in lines.by_ref() {
                if line.number >= *number {
                    same = Some(line)
                        .filter(|line| line.number == *number && line.fingerprint().as_ref() == Some(&known.input));
                    break;
                }
                open.push(line);
            }
            let line =
                same.ok_or_else(|| self.refusal(format!("it is for other input, with another line {number}")))?;
            if known.has_value { done += 1 } else { open.push(line) }
        }
        self.file.set_len(self.whole).map_err(|error| self.unwritable(&error))?;
        Ok((open, done))
    }

    fn unwritable(&self, error: &io::Error) -> Failure {
        Failure::usage(format!("cannot write {}: {error}", self.name))
    }

    /// `members` are those of a result on standard output, and `input` is the fingerprint of its line.
    pub fn append(&mut self, members: &str, input: Option<&str>) -> Result<(), Failure> {
        let start = if std::mem::take(&mut self.lacks_break) { "\n" } else { "" };
        let input = input.map_or(String::new(), |input| format!(",\"input\":\"{input}\""));
        let result = format!("{start}{{{members},\"format\":{FORMAT},\"schema\":\"{}\"{input}}}\n", self.schema);
        self.file.write_all(result.as_bytes()).map_err(|error| self.unwritable(&error))
    }
}
