//! Adds, changes and deletes rows, with the index and its counts.

use rusqlite::{Connection, OptionalExtension, Row, params};

use super::{Outcome, checked_score, terms};
use crate::experience::Experience;

/// The columns that [`experience`] reads.
pub(super) const COLUMNS: &str = "experiences.id, request, response, score";

pub(super) fn experience(row: &Row<'_>) -> rusqlite::Result<Experience> {
    let id = Some(row.get::<_, i64>(0)?.cast_unsigned());
    Ok(Experience { id, request: row.get(1)?, response: row.get(2)?, score: row.get(3)? })
}

/// FNV-1a, which is the same in every release.
pub(super) fn hash(request: &str) -> i64 {
    request
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
        .cast_signed()
}

pub(super) fn add(db: &Connection, type_name: &str, new: &Experience) -> Outcome<u64> {
    let (score, hash) = (checked_score(new.score)?, hash(&new.request));
    let type_id: i64 = db
        .prepare_cached("INSERT INTO types VALUES (NULL, ?, 0) ON CONFLICT DO UPDATE SET name = name RETURNING id")?
        .query_row([type_name], |row| row.get(0))?;
    let values = params![type_id, new.request, new.response, score, hash];
    let repeat =
        "UPDATE experiences SET score = coalesce(?4, score), recorded = (SELECT max(recorded) + 1 FROM experiences)
                  WHERE type = ?1 AND hash = ?5 AND request = ?2 AND response = ?3 RETURNING id";
    if let Some(id) = db.prepare_cached(repeat)?.query_row(values, |row| row.get::<_, i64>(0)).optional()? {
        return Ok(id.cast_unsigned());
    }
    let fresh = "INSERT INTO experiences VALUES (NULL, ?, ?, ?, ?, ?, (SELECT coalesce(max(recorded), 0) + 1 FROM experiences))";
    let id = db.prepare_cached(fresh)?.insert(values)?;
    let terms = Vec::from_iter(terms::of(type_id, &new.request));
    db.prepare_cached("INSERT INTO requests (rowid, terms) VALUES (?, ?)")?.execute(params![id, terms.join(" ")])?;
    let mut count =
        db.prepare_cached("INSERT INTO terms VALUES (?, 1) ON CONFLICT DO UPDATE SET experiences = experiences + 1")?;
    terms.iter().try_for_each(|term| count.execute([term]).map(drop))?;
    db.prepare_cached("UPDATE types SET experiences = experiences + 1 WHERE id = ?")?.execute([type_id])?;
    Ok(id.cast_unsigned())
}

pub(super) fn delete(db: &Connection, id: u64) -> Outcome<bool> {
    let mut delete = db.prepare_cached("DELETE FROM experiences WHERE id = ? RETURNING type, request")?;
    let Some((type_id, request)) =
        delete.query_row([id.cast_signed()], |row| <(i64, String)>::try_from(row)).optional()?
    else {
        return Ok(false);
    };
    db.prepare_cached("DELETE FROM requests WHERE rowid = ?")?.execute([id.cast_signed()])?;
    for term in terms::of(type_id, &request) {
        db.prepare_cached("DELETE FROM terms WHERE term = ? AND experiences = 1")?.execute([&term])?;
        db.prepare_cached("UPDATE terms SET experiences = experiences - 1 WHERE term = ?")?.execute([&term])?;
    }
    db.prepare_cached("UPDATE types SET experiences = experiences - 1 WHERE id = ?")?.execute([type_id])?;
    Ok(true)
}

pub(super) fn set_score(db: &Connection, id: u64, score: Option<f64>) -> Outcome<bool> {
    Ok(db.execute("UPDATE experiences SET score = ? WHERE id = ?", params![score, id.cast_signed()])? == 1)
}

pub(super) fn count(db: &Connection) -> Outcome<u64> {
    Ok(db.query_row("SELECT coalesce(sum(experiences), 0) FROM types", [], |row| row.get::<_, i64>(0))?.cast_unsigned())
}

pub(super) fn trim(db: &Connection, most: u64) -> Outcome<u64> {
    let surplus = count(db)?.saturating_sub(most);
    let mut least = db.prepare_cached("SELECT id FROM experiences ORDER BY coalesce(score, 0.5), recorded LIMIT ?")?;
    for id in least.query_map([surplus.cast_signed()], |row| row.get(0))?.collect::<Result<Vec<i64>, _>>()? {
        delete(db, id.cast_unsigned())?;
    }
    Ok(surplus)
}

pub(super) fn types(db: &Connection) -> Outcome<Vec<String>> {
    let mut names = db.prepare("SELECT name FROM types WHERE experiences > 0 ORDER BY name")?;
    Ok(names.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

pub(super) fn list(db: &Connection, type_name: &str) -> Outcome<Vec<Experience>> {
    let query = format!("SELECT {COLUMNS} FROM experiences JOIN types ON type = types.id WHERE name = ? ORDER BY 1");
    Ok(db.prepare(&query)?.query_map([type_name], experience)?.collect::<Result<_, _>>()?)
}
