//! What the loop says to a model, and how much of a refused reply it sends back.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::sync::Arc;

use crate::report::{Fault, Span, excerpt};
use crate::{Error, ErrorKind};

/// The most bytes of a refused reply that go back. A model needs its answer to correct it, but not without end.
const LONGEST_ECHO: usize = 16 << 10;
/// A reply that was cut off is written anew, so its start is enough.
const LONGEST_CUT_ECHO: usize = 2 << 10;

type Words<Of> = Option<Arc<dyn Fn(&Of) -> String + Send + Sync>>;

/// The caller's own words, where given.
#[derive(Clone, Default)]
pub(super) struct Wording {
    pub fragment: Words<str>,
    pub feedback: Words<Error>,
}

impl fmt::Debug for Wording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wording").finish_non_exhaustive()
    }
}

impl Wording {
    pub fn instruction(&self, english: &str) -> String {
        self.fragment.as_ref().map_or_else(|| english.to_owned(), |reword| reword(english))
    }

    /// `reminder` follows our own feedback, for a model that may not have seen the type.
    pub fn feedback(&self, error: &Error, reminder: Option<&str>) -> String {
        match (&self.feedback, reminder.map(|text| self.instruction(text)).filter(|text| !text.is_empty())) {
            (Some(word), _) => word(error),
            (None, Some(reminder)) => format!("{}\n\n{reminder}", error.feedback()),
            (None, None) => error.feedback(),
        }
    }

    /// The result of a call that did not fit, which cannot be left out.
    pub fn problem_of_call(&self, error: &Error) -> String {
        if let Some(word) = &self.feedback {
            return Some(word(error)).filter(|text| !text.is_empty()).unwrap_or_else(|| error.kind().to_string());
        }
        let mut text = "The call was not run:\n".to_owned();
        for problem in error.problems() {
            let colon = if problem.path().is_empty() { "" } else { ": " };
            let _ =
                writeln!(text, "- {}{colon}expected {}, found {}", problem.path(), problem.expected(), problem.found());
        }
        text + "Make the call again, corrected."
    }
}

/// An error about the whole of `reply`.
pub(super) fn refusal(kind: ErrorKind, reply: &str, expected: impl Into<String>, found: impl Into<String>) -> Error {
    Error::new(Fault::new(kind, Span::new(0, reply.len()), expected, found).into(), reply)
}

pub(super) fn unknown_tool<'n>(name: &str, known: impl IntoIterator<Item = &'n str>, reply: &str) -> Error {
    let expected = format!("one of the tools {}", known.into_iter().collect::<Vec<_>>().join(", "));
    refusal(ErrorKind::Invalid, reply, expected, format!("the unknown tool \"{}\"", excerpt(name)))
}

pub(super) fn is_too_long(text: &str) -> bool {
    text.len() > LONGEST_ECHO
}

/// A refused reply as it goes back. Providers reject an empty turn.
pub(super) fn echo<'t>(text: &'t str, error: &Error) -> Cow<'t, str> {
    let longest = if error.kind() == ErrorKind::Truncated { LONGEST_CUT_ECHO } else { LONGEST_ECHO };
    match text.trim_end() {
        "" => "(nothing)".into(),
        text if text.len() > longest => format!("{}…", &text[..text.floor_char_boundary(longest)]).into(),
        text => text.into(),
    }
}
