//! Keeps keys out of all that is reported, also where a server echoes one.

use crate::ask::request::{Piece, Request};

/// A shorter key is a stand-in, such as `ollama`, that a reply may hold by chance.
pub(super) const SHORTEST_REAL_KEY: usize = 12;
/// A run of this many bytes of a secret is hidden, so that a shortened or partly escaped echo is too.
const RUN: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    pub fn add(&mut self, secret: &str) {
        self.0.extend((!secret.is_empty()).then(|| secret.to_owned()));
    }

    pub fn hide(&self, text: &str) -> String {
        let mut hidden = vec![false; text.len()];
        for secret in &self.0 {
            for run in secret.as_bytes().windows(RUN.min(secret.len())) {
                for start in memchr::memmem::find_iter(text.as_bytes(), run) {
                    // A stand-in such as `x` or `none` is hidden only as a word of its own.
                    let is_word = |at: Option<usize>| {
                        at.and_then(|at| text.as_bytes().get(at)).is_some_and(u8::is_ascii_alphanumeric)
                    };
                    if run.len() == RUN || !(is_word(start.checked_sub(1)) || is_word(Some(start + run.len()))) {
                        hidden[start..start + run.len()].fill(true);
                    }
                }
            }
        }
        let mut shown = String::new();
        for (at, c) in text.char_indices() {
            match hidden[at] {
                true if at > 0 && hidden[at - 1] => {}
                true => shown.push_str("[hidden]"),
                false => shown.push(c),
            }
        }
        shown
    }
}

/// Stands between a reply and its stream, and holds back text for as long as it may be the start of the key.
pub(super) struct Veil<'k> {
    key: &'k str,
    held: String,
    holds_arguments: bool,
    /// The key has shown up, so the reply will be withheld, and nothing more is passed.
    is_drawn: bool,
}

impl<'k> Veil<'k> {
    pub fn new(key: Option<&'k str>) -> Veil<'k> {
        let key = key.filter(|key| key.len() >= SHORTEST_REAL_KEY).unwrap_or_default();
        Veil { key, held: String::new(), holds_arguments: false, is_drawn: false }
    }

    pub fn drawn() -> Veil<'k> {
        Veil { is_drawn: true, ..Veil::new(None) }
    }

    pub fn pass(&mut self, piece: Piece, request: &Request) {
        let of_arguments = !matches!(piece, Piece::Text(_));
        if of_arguments != self.holds_arguments {
            self.lift(request);
            self.holds_arguments = of_arguments;
        }
        let (Piece::Text(text) | Piece::Arguments(text)) = piece else {
            return if !self.is_drawn {
                request.stream(|| piece)
            };
        };
        self.held.push_str(&text);
        self.is_drawn |= !self.key.is_empty() && self.held.contains(self.key);
        let mut starts = (1..self.key.len()).rev().filter_map(|length| self.key.get(..length));
        let kept = starts.find(|start| self.held.ends_with(start)).unwrap_or_default();
        self.held.truncate(self.held.len() - kept.len());
        self.lift(request);
        self.held.push_str(kept);
    }

    /// Passes on all that is held.
    pub fn lift(&mut self, request: &Request) {
        match std::mem::take(&mut self.held) {
            _ if self.is_drawn => {}
            text if self.holds_arguments => request.stream_arguments(&text),
            text => request.stream_text(&text),
        }
    }
}
