//! The lines of the input, read as they are needed.

use std::collections::{BTreeMap, VecDeque};
use std::hash::Hasher;
use std::path::Path;

use serde_json::value::RawValue;

use crate::failure::Failure;
use crate::input::{self, Decoded, HAS_NUL, NOT_TEXT, Step};

const LONGEST_LINE: usize = 16 << 20;
/// A longer line than allowed is passed over, unless it goes on for this long, and so may never end.
const LONGEST_SKIP: usize = 16 * LONGEST_LINE;

/// A lasting mark of a text, to tell it from other input.
pub fn fingerprint(text: &str) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(text.as_bytes());
    format!("{:016x}", hasher.finish())
}

pub fn not_json(error: &serde_json::Error) -> String {
    format!("not JSON: {}", error.to_string().replace(" line 1 column", " column"))
}

/// A line's text, or why it has none.
pub struct RawLine {
    pub number: usize,
    pub text: Result<String, String>,
}

pub struct Line {
    pub number: usize,
    /// As it is written, so that a long number keeps its digits.
    pub id: Option<String>,
    pub request: Result<String, String>,
    /// What it has under `"scope"`, as an exported experience does.
    scope: Option<serde_json::Value>,
}

impl Line {
    fn read(RawLine { number, text }: RawLine) -> Line {
        let text = match &text {
            Ok(text) => text,
            Err(why) => return Line { number, id: None, request: Err(why.clone()), scope: None },
        };
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(text).unwrap_or_default();
        let request = match serde_json::from_str::<&RawValue>(text) {
            Ok(whole) => serde_json::from_str(members.get("text").unwrap_or(&whole).get())
                .ok()
                .filter(|request: &String| !request.trim().is_empty())
                .ok_or_else(|| "expected a string that is not empty, or an object with one under \"text\"".to_owned()),
            Err(error) => Err(not_json(&error)),
        };
        let scope = members.get("scope").and_then(|scope| serde_json::from_str(scope.get()).ok()?);
        // In JSON a tab can only be space between tokens.
        Line { number, id: members.get("id").map(|id| id.get().replace('\t', " ")), request, scope }
    }

    /// Refuses the line if it names another scope than the run's, in which its answer would be kept and shown.
    pub fn within(mut self, scope: Option<&str>) -> Line {
        if self.scope.as_ref().is_some_and(|own| scope.is_none_or(|scope| own != scope)) {
            self.request =
                Err("its \"scope\" is not that of --scope; ask for each scope in a run of its own".to_owned());
        }
        self
    }

    /// `None` for a line that cannot be read, which its author may mend between two runs.
    pub fn fingerprint(&self) -> Option<String> {
        Some(fingerprint(&format!("{}\n{}", self.id.as_deref().unwrap_or_default(), self.request.as_ref().ok()?)))
    }
}

/// The lines that are not blank. A line ends with LF, CR or both.
pub struct Lines {
    /// `None` after the end.
    decoded: Option<Decoded>,
    ready: VecDeque<RawLine>,
    /// The line that is being read: its text, its length so far, and why it cannot be used.
    text: String,
    length: usize,
    flaw: Option<String>,
    number: usize,
    is_after_cr: bool,
}

impl Lines {
    /// Fails if the first line shows that the file has another layout, in which a later line might pass by chance.
    pub fn open(path: Option<&Path>) -> Result<Lines, Failure> {
        let decoded = Some(Decoded::open(path)?);
        let mut lines = Lines {
            decoded,
            ready: VecDeque::new(),
            text: String::new(),
            length: 0,
            flaw: None,
            number: 0,
            is_after_cr: false,
        };
        let Some(first) = lines.next() else { return Ok(lines) };
        let start = first.text.as_deref().unwrap_or_default().trim();
        let layout = match start {
            _ if first.text.as_ref().is_err_and(|why| why.ends_with(HAS_NUL)) => {
                format!("line {} {HAS_NUL}", first.number)
            }
            "{" => "it has a JSON object over several lines; expected one on each line, as from `jq -c .`".to_owned(),
            _ if start.starts_with('[') => {
                "it is a JSON array; expected JSON Lines, with one item on each line, as from `jq -c '.[]'`".to_owned()
            }
            _ => {
                lines.ready.push_front(first);
                return Ok(lines);
            }
        };
        Err(Failure::usage(format!("cannot read {}: {layout}", input::name(path))))
    }

    pub fn requests(self) -> impl Iterator<Item = Line> {
        self.map(Line::read)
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
        // Each of two files that were joined may have had a byte-order mark.
        let text = text.trim_start_matches('\u{feff}');
        let flaw = self.flaw.take();
        let text = match flaw {
            _ if text.contains('\0') => Err(format!("the line {HAS_NUL}")),
            Some(flaw) => Err(flaw),
            None if text.trim().is_empty() => return,
            None => Ok(text.to_owned()),
        };
        self.ready.push_back(RawLine { number, text });
    }

    fn give_up(&mut self, why: &str) {
        (self.decoded, self.flaw) = (None, Some(format!("{why}; the rest of the input was not read")));
        self.end_line();
    }
}

impl Iterator for Lines {
    type Item = RawLine;

    fn next(&mut self) -> Option<RawLine> {
        while self.ready.is_empty() {
            let mut text = String::new();
            let step = self.decoded.as_mut()?.step(&mut text);
            for piece in text.split_inclusive(['\n', '\r']) {
                let completes_crlf = piece == "\n" && self.is_after_cr;
                self.is_after_cr = piece.ends_with('\r');
                self.extend_line(piece.trim_end_matches(['\n', '\r']));
                if piece.ends_with(['\n', '\r']) && !completes_crlf {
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
                    self.is_after_cr = false;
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
