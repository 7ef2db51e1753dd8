//! The error of deserializing a fitted value.

use std::fmt;

use serde::de;

use super::fitted::{Doubt, View};
use super::hidden_aliases;
use crate::report::error::{Failure, Objection};
use crate::report::{ErrorKind, Fault};

/// What a `Deserialize` impl refused.
#[derive(Debug)]
pub struct Misfit(Box<Refusal>);

#[derive(Debug)]
struct Refusal {
    message: String,
    /// The position of the innermost value that was being read.
    at: Option<usize>,
    failure: Option<Failure>,
}

impl Misfit {
    /// For an object that the checks of an `own_schema` type objected to.
    pub(super) fn of_doubt(doubt: &Doubt) -> Misfit {
        let message = format!("for `{}`, {}", doubt.suspect, doubt.expected);
        Misfit(Box::new(Refusal { message, at: None, failure: doubt.failure.clone() }))
    }

    #[cold]
    pub(super) fn at(mut self, at: usize) -> Misfit {
        self.0.at.get_or_insert(at);
        self
    }

    /// For a value that has no position of its own.
    #[cold]
    pub(super) fn instead_at(mut self, at: usize) -> Misfit {
        self.0.at = Some(at);
        self
    }

    pub(crate) fn into_fault(self, view: View<'_>) -> Fault {
        let Refusal { message, at, failure } = *self.0;
        let expected = format!("a value that the type takes ({message})");
        Fault { failure, ..view.fault(0, at.unwrap_or(0), ErrorKind::Invalid, expected) }
    }

    pub(crate) fn into_objection(self) -> Objection {
        Objection { failure: self.0.failure, ..Objection::new(self.0.message) }
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Misfit {}

impl de::Error for Misfit {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Misfit {
        Misfit(Box::new(Refusal { message: message.to_string(), at: None, failure: None }))
    }

    #[cold]
    fn duplicate_field(field: &'static str) -> Misfit {
        hidden_aliases::note_doubled_field(field);
        Misfit::custom(format_args!("duplicate field `{field}`"))
    }
}
