//! The syntaxes that an answer may be written in. Each source reads candidates and offers their outcomes to the
//! ballot. None of them decides.

mod evidence;
mod json;
mod loose;
mod prose;
mod rows;
pub(super) mod scalar;
mod sole;
mod structure;
mod text;
mod untyped;

pub(super) use json::Json;
pub(super) use sole::{lone_object, read_lone, sole_answer};
pub(super) use text::Text;

use super::task::{Fitting, Task};
use crate::report::Span;
use crate::syntax::Tape;

/// Fits the value at `at` on `tape` to the type or, with none, writes it out as it stands.
#[inline]
fn fit(task: &Task<'_>, tape: &mut Tape, at: usize, span: Span, is_enveloped: bool) -> Fitting {
    match task.setting {
        Some(setting) => task.fit(setting, tape, at, span, is_enveloped),
        None => untyped::write(task, tape, span, is_enveloped),
    }
}
