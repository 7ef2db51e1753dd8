//! Cuts a streamed body into JSON texts: server-sent events, or one a line.

/// The frame that closes a stream of Chat Completions.
pub(super) const DONE: &str = "[DONE]";

#[derive(Default)]
pub(super) struct Frames {
    line: Vec<u8>,
    data: String,
}

impl Frames {
    /// The frames that `bytes` finish. A chunk may end anywhere.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut frames = Vec::new();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                frames.extend(self.take_line(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n'])));
                // The connection may stay open after this, with not even a blank line.
                frames.extend((self.data.trim() == DONE).then(|| std::mem::take(&mut self.data).trim().to_owned()));
            }
        }
        frames
    }

    /// The frames that the end of the body finishes.
    pub fn end(&mut self) -> Vec<String> {
        self.push(b"\n\n")
    }

    fn take_line(&mut self, line: &str) -> Option<String> {
        match line.trim_start_matches('\u{feff}').split_once(':') {
            _ if line.starts_with('{') => Some(line.to_owned()),
            Some(("data", data)) => {
                // Not every server leaves a blank line between events.
                let is_whole = self.data.lines().nth(1).is_none() && super::json::Json::parse(&self.data).is_some();
                let whole = is_whole.then(|| std::mem::take(&mut self.data));
                self.data.extend([data, "\n"]);
                whole
            }
            // Older builds of llama.cpp.
            Some(("error", error)) => Some(format!("{{\"error\": {error}}}")),
            _ if line.is_empty() => Some(std::mem::take(&mut self.data)).filter(|data| !data.trim().is_empty()),
            _ => None,
        }
    }
}
