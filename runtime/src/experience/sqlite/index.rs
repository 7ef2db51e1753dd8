//! The full-text index and its counts. It holds only approved experiences, so no number of others can hide them.

use rusqlite::{Connection, params};

use super::Outcome;
use crate::experience::terms;

pub(super) fn add(db: &Connection, id: i64, type_id: i64, request: &str) -> Outcome<()> {
    let terms = Vec::from_iter(terms::of_type(type_id, request));
    db.prepare_cached("INSERT INTO requests (rowid, terms) VALUES (?, ?)")?.execute(params![id, terms.join(" ")])?;
    let mut count =
        db.prepare_cached("INSERT INTO terms VALUES (?, 1) ON CONFLICT DO UPDATE SET experiences = experiences + 1")?;
    terms.iter().try_for_each(|term| count.execute([term]).map(drop))?;
    db.prepare_cached("UPDATE types SET approved = approved + 1 WHERE id = ?")?.execute([type_id])?;
    Ok(())
}

pub(super) fn remove(db: &Connection, id: i64, type_id: i64, request: &str) -> Outcome<()> {
    let terms = Vec::from_iter(terms::of_type(type_id, request));
    db.prepare_cached("INSERT INTO requests (requests, rowid, terms) VALUES ('delete', ?, ?)")?
        .execute(params![id, terms.join(" ")])?;
    for term in &terms {
        db.prepare_cached("DELETE FROM terms WHERE term = ? AND experiences = 1")?.execute([term])?;
        db.prepare_cached("UPDATE terms SET experiences = experiences - 1 WHERE term = ?")?.execute([term])?;
    }
    db.prepare_cached("UPDATE types SET approved = approved - 1 WHERE id = ?")?.execute([type_id])?;
    Ok(())
}
