//! An answer that has passed, kept so that it can be made into a value more than once.

use super::{Parser, Verify, refusal};
use crate::fit::{Fitted, View};
use crate::report::{Notes, Span};
use crate::{Error, Schema};

pub(crate) struct Checked {
    fitted: Fitted,
    #[cfg_attr(not(feature = "ask"), expect(dead_code))]
    notes: Notes,
    reply: String,
    pub span: Span,
}

impl Parser {
    pub(crate) fn check(&self, schema: &Schema, reply: &str, verify: Verify) -> Result<Checked, Error> {
        let found = self.search(Some(schema), reply, verify)?;
        verify(View { fitted: &found.fitted, reply }).map_err(|misfit| refusal(misfit, &found.fitted, reply))?;
        Ok(Checked { fitted: found.fitted, notes: found.notes, reply: reply.to_owned(), span: found.span })
    }
}

impl Checked {
    pub fn view(&self) -> View<'_> {
        View { fitted: &self.fitted, reply: &self.reply }
    }

    #[cfg(feature = "ask")]
    pub fn value<T: serde::de::DeserializeOwned>(&self) -> Result<T, Error> {
        super::deserialize(self.view()).map_err(|misfit| refusal(misfit, &self.fitted, &self.reply))
    }

    #[cfg(feature = "ask")]
    pub fn repairs(&self) -> Vec<crate::Repair> {
        self.view().repairs(&self.notes)
    }
}
