//! Where results go.

use std::collections::BTreeMap;

use super::results::Results;
use super::source::Line;
use crate::failure::{Failure, inert};
use crate::input;

pub enum Sink {
    File(Results),
    AsFinished,
    /// Each waits for those before it, by the index of its call. A line that was not sent has none.
    InOrder {
        early: BTreeMap<usize, Option<String>>,
        given: usize,
    },
}

fn print(members: Option<String>) -> Result<bool, Failure> {
    members.map_or(Ok(true), |members| input::offer(&format!("{{{members}}}\n")))
}

impl Sink {
    pub fn in_order() -> Sink {
        Sink::InOrder { early: BTreeMap::new(), given: 0 }
    }

    /// Writes the results that still wait for a line which will not come.
    pub fn close(self) -> Result<(), Failure> {
        let Sink::InOrder { early, .. } = self else { return Ok(()) };
        early.into_values().try_for_each(|members| print(members).map(drop))
    }

    /// False if the reader has gone away.
    pub fn put(&mut self, index: usize, line: &Line, member: Option<String>) -> Result<bool, Failure> {
        let id = line.id.as_ref().map_or(String::new(), |id| format!("\"id\":{id},"));
        let members = member.map(|member| inert(&format!("\"line\":{},{id}{member}", line.number)));
        match self {
            Sink::File(file) => {
                members.map_or(Ok(()), |members| file.append(&members, line.fingerprint().as_deref())).map(|()| true)
            }
            Sink::AsFinished => print(members),
            Sink::InOrder { early, given } => {
                early.insert(index, members);
                while let Some(members) = early.remove(given) {
                    *given += 1;
                    if !print(members)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
        }
    }
}
