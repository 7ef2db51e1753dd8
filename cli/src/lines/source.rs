//! The lines of the input, read as they are needed.

use std::collections::{BTreeMap, VecDeque};
use std::hash::Hasher;

use serde_json::value::RawValue;

use crate::input::{Decoded, NOT_TEXT, Step};

const LONGEST_LINE: usize = 16 << 20;
/// A longer line than allowed is passed over, unless it goes on for this long, and so may never end.
const LONGEST_SKIP: usize = 16 * LONGEST_LINE;

/// A lasting mark of a text, to tell it from other input.
pub fn fingerprint(text: &str) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(text.as_bytes());
    format!("{:016x}", hasher.finish())
}

pub struct Line {
    pub number: usize,
    /// As it is written, so that a long number keeps its digits.
    pub id: Option<String>,
    pub request: Result<String, String>,
}

impl Line {
    fn read(text: &str, number: usize) -> Line {
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(text).unwrap_or_default();
        let request = match serde_json::from_str::<&RawValue>(text) {
            Ok(whole) => serde_json::from_str(members.get("text").unwrap_or(&whole).get())
                .ok()
                .filter(|request: &String| !request.trim().is_empty())
                .ok_or_else(|| "expected a string that is not empty, or an object with one under \"text\"".to_owned()),
            Err(error) => Err(format!("not JSON: {}", error.to_string().replace(" line 1 column", " column"))),
        };
        // In JSON these can only be space between tokens.
        Line { number, id: members.get("id").map(|id| id.get().replace(['\t', '\r'], " ")), request }
    }

    /// `None` for a line that cannot be read, which its author may mend between two runs.
    pub fn fingerprint(&self) -> Option<String> {
        Some(fingerprint(&format!("{}\n{}", self.id.as_deref().unwrap_or_default(), self.request.as_ref().ok()?)))
    }
}

/// The lines that are not blank.
pub struct Lines {
    /// `None` after the end.
    decoded: Option<Decoded>,
    ready: VecDeque<Line>,
    /// The line that is being read: its text, its length so far, and why it cannot be used.
    text: String,
    length: usize,
    flaw: Option<String>,
    number: usize,
}

impl Lines {
    pub fn new(decoded: Decoded) -> Lines {
        Lines { decoded: Some(decoded), ready: VecDeque::new(), text: String::new(), length: 0, flaw: None, number: 0 }
    }

    fn extend_line(&mut self, text: &str) {
        self.length += text.len();
        if self.length <= LONGEST_LINE {
            self.text.push_str(text);
        } else {
            self.flaw.get_or_insert_with(|| format!("the line is longer than {} MiB", LONGEST_LINE >> 20));
        }
    }

    fn end_line(&mut self) {
        let (text, number) = (std::mem::take(&mut self.text), self.number + 1);
        (self.length, self.number) = (0, number);
        self.ready.extend(match self.flaw.take() {
            Some(flaw) => Some(Line { number, id: None, request: Err(flaw) }),
            None => (!text.trim().is_empty()).then(|| Line::read(&text, number)),
        });
    }

    fn give_up(&mut self, why: &str) {
        (self.decoded, self.flaw) = (None, Some(format!("{why}; the rest of the input was not read")));
        self.end_line();
    }
}

impl Iterator for Lines {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        while self.ready.is_empty() {
            let mut text = String::new();
            let step = self.decoded.as_mut()?.step(&mut text);
            for piece in text.split_inclusive('\n') {
                self.extend_line(piece.trim_end_matches('\n'));
                if piece.ends_with('\n') {
                    self.end_line();
                }
            }
            match step {
                Err(error) => self.give_up(&error.to_string()),
                Ok(_) if self.length > LONGEST_SKIP => self.give_up(&self.flaw.clone().unwrap_or_default()),
                Ok(Step::More) => {}
                Ok(Step::Malformed) => {
                    self.flaw.get_or_insert_with(|| format!("the line {NOT_TEXT}"));
                    self.length += 1;
                }
                Ok(Step::End) => {
                    self.decoded = None;
                    self.end_line();
                }
            }
        }
        self.ready.pop_front()
    }
}
