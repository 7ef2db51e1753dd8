//! A candidate that fits.

use crate::fit::{Fitted, View};
use crate::report::{Notes, Span};

#[derive(Default)]
pub(crate) struct Found {
    pub fitted: Fitted,
    pub notes: Notes,
    pub span: Span,
    /// With no type: the repaired text, unless the candidate is valid as it stands.
    pub json: Option<String>,
}

impl Found {
    #[inline]
    pub(crate) fn new(fitted: Fitted, notes: Notes, span: Span) -> Found {
        Found { fitted, notes, span, json: None }
    }

    #[inline]
    pub(crate) fn view<'f>(&'f self, reply: &'f str) -> View<'f> {
        View { fitted: &self.fitted, reply }
    }

    /// With no type: the repaired text, or else the candidate's own. A reply that needed nothing keeps its space.
    pub(crate) fn untyped<'f>(&'f self, reply: &'f str) -> &'f str {
        let is_all = reply.trim_matches([' ', '\t', '\r', '\n']).len() == self.span.range().len();
        self.json.as_deref().unwrap_or(if is_all { reply } else { &reply[self.span.range()] })
    }
}
