//! An answer that has passed, kept so that it can be made into a value more than once.

use super::{Parser, Verify, refusal};
use crate::fit::{Fitted, View};
use crate::report::{Notes, Span};
use crate::{Error, Schema};

pub struct Checked {
    fitted: Fitted,
    notes: Notes,
    reply: String,
    pub span: Span,
}

impl Parser {
    #[doc(hidden)]
    pub fn check(&self, schema: &Schema, reply: &str, verify: Verify) -> Result<Checked, Error> {
        let found = self.search(Some(schema), reply, verify)?;
        verify(View { fitted: &found.fitted, reply }).map_err(|misfit| refusal(misfit, &found.fitted, reply))?;
        Ok(Checked { fitted: found.fitted, notes: found.notes, reply: reply.to_owned(), span: found.span })
    }
}

impl Checked {
    pub fn view(&self) -> View<'_> {
        View { fitted: &self.fitted, reply: &self.reply }
    }

    pub fn value<T: serde::de::DeserializeOwned>(&self) -> Result<T, Error> {
        super::deserialize(self.view()).map_err(|misfit| refusal(misfit, &self.fitted, &self.reply))
    }

    /// Whether the reply only mentions this value, where a call was asked for. `picks_tool` if it is one of several.
    pub fn is_call_only_mentioned(&self, picks_tool: bool) -> bool {
        let mut prose = self.reply.clone().into_bytes();
        for note in self.notes.list.iter().filter(|note| note.kind == crate::RepairKind::Reasoning) {
            prose[note.span.range_in(&self.reply)].fill(b' ');
        }
        let is_action = picks_tool || self.notes.kinds.has(crate::RepairKind::ToolCall);
        crate::ballot::is_mentioned_among_words(&String::from_utf8_lossy(&prose), self.span, is_action)
    }

    pub fn repairs(&self) -> Vec<crate::Repair> {
        self.view().repairs(&self.notes)
    }
}
