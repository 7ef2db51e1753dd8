//! Brings a store of format 1 to today's. Every row keeps its id, its score and its age.

use rusqlite::Connection;

use super::{Outcome, rows};
use crate::experience::Experience;

/// All that a store of format 1 holds.
pub(super) struct OldStore {
    /// Each with the name of its type, in the order of recording.
    rows: Vec<(String, Experience)>,
    /// The highest id that was ever given.
    last_id: i64,
}

impl OldStore {
    pub fn read(db: &Connection) -> Outcome<OldStore> {
        let query = "SELECT experiences.id, request, response, score, NULL, name
                     FROM experiences JOIN types ON type = types.id ORDER BY recorded";
        let mut query = db.prepare(query)?;
        let rows = query.query_map([], |row| Ok((row.get(5)?, rows::experience(row)?)))?.collect::<Result<_, _>>()?;
        let last_id = db.query_row("SELECT coalesce(max(seq), 0) FROM sqlite_sequence", [], |row| row.get(0))?;
        Ok(OldStore { rows, last_id })
    }

    pub fn drop_tables(db: &Connection) -> Outcome<()> {
        Ok(db.execute_batch("DROP TABLE requests; DROP TABLE terms; DROP TABLE experiences; DROP TABLE types")?)
    }

    /// Writes it into the empty tables of today's format.
    pub fn restore(&self, db: &Connection) -> Outcome<()> {
        db.execute("INSERT INTO sqlite_sequence VALUES ('experiences', ?)", [self.last_id])?;
        self.rows.iter().try_for_each(|(name, experience)| rows::insert(db, name, experience).map(drop))
    }
}
