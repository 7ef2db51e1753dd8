//! Keeps keys out of all that is reported, also where a server echoes one.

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
