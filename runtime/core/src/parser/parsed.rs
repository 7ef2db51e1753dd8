//! A value with the report of its repairs.

use std::fmt;
use std::sync::OnceLock;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::Repair;
use crate::fit::{Fitted, Quote, View};
use crate::report::Notes;

/// A value that was read from a reply, and what had to be repaired on the way.
#[derive(Clone)]
pub struct Parsed<T> {
    value: T,
    record: Option<Box<Record>>,
}

/// What the repairs' paths are worked out from, if anyone asks for them.
#[derive(Clone)]
struct Record {
    fitted: Fitted,
    notes: Notes,
    reply: String,
    repairs: OnceLock<Vec<Repair>>,
    quotes: OnceLock<Vec<Quote>>,
}

impl<T> Parsed<T> {
    #[inline]
    pub(crate) fn new(value: T, fitted: Fitted, notes: Notes, reply: &str) -> Parsed<T> {
        let record = (notes.count > 0 || fitted.quoted().is_some()).then(|| {
            Box::new(Record {
                fitted,
                notes,
                reply: reply.to_owned(),
                repairs: OnceLock::new(),
                quotes: OnceLock::new(),
            })
        });
        Parsed { value, record }
    }

    /// The value.
    pub fn value(&self) -> &T {
        &self.value
    }

    /// The value, without the report.
    pub fn into_value(self) -> T {
        self.value
    }

    /// The repairs in the order of the reply: the first 1,000, and after those the first of each kind.
    pub fn repairs(&self) -> &[Repair] {
        let Some(record) = &self.record else { return &[] };
        record.repairs.get_or_init(|| View { fitted: &record.fitted, reply: &record.reply }.repairs(&record.notes))
    }

    /// Where each quoted value stands in the parser's [`source`](crate::Parser::source), in the order of the answer.
    pub fn quotes(&self) -> &[Quote] {
        let Some(record) = &self.record else { return &[] };
        record.quotes.get_or_init(|| View { fitted: &record.fitted, reply: &record.reply }.quotes())
    }

    /// How many more repairs there were than [`repairs`](Parsed::repairs) lists.
    pub fn omitted_repairs(&self) -> usize {
        self.record.as_ref().map_or(0, |record| record.notes.count - record.notes.list.len())
    }
}

impl<T: fmt::Debug> fmt::Debug for Parsed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parsed").field("value", &self.value).field("repairs", &self.repairs()).finish()
    }
}

impl<T: Serialize> Serialize for Parsed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("Parsed", 4)?;
        out.serialize_field("value", &self.value)?;
        out.serialize_field("repairs", self.repairs())?;
        out.serialize_field("omitted_repairs", &self.omitted_repairs())?;
        out.serialize_field("quotes", self.quotes())?;
        out.end()
    }
}
