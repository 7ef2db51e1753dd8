//! What a fitter is told, and never changes.

use super::quoted::Quoting;
use crate::Schema;
use crate::report::{Budget, Kinds};
use crate::syntax::Rules;

/// How closely a value is held to its shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Whole,
    /// A view of an answer that is still being written: what is missing or does not fit is left out.
    Partial,
    /// As serde reads: it knows no constraint and runs no validator.
    Serde,
}

/// What a fitter needs besides the tape.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub schema: &'a Schema,
    pub reply: &'a str,
    pub rules: Rules<'a>,
    pub allowed: Kinds,
    pub budget: &'a Budget,
    pub asked: Asked,
    pub quoting: Option<Quoting<'a>>,
}

/// How a provider's dialect made the model write the value. Undoing that is no repair.
#[derive(Clone, Copy, Debug, Default)]
pub struct Asked {
    /// The answer stands in an object, under [`Asked::WRAPPER`].
    pub wrapped: bool,
    /// Each map is a list of `key` and `value` pairs.
    pub pairs: bool,
    /// An absent field is null.
    pub nulls: bool,
    /// The text is a call's arguments, so an unknown key is an error.
    pub arguments: bool,
}

impl Asked {
    pub const WRAPPER: &str = "answer";
}
