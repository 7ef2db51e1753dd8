//! Adds, changes, lists and deletes rows.

use rusqlite::{Connection, OptionalExtension, Row, params};

use super::{Outcome, checked_score, index};
use crate::experience::{Experience, approves, key};

/// Selects the columns that [`experience`] reads, and then the name of the type.
pub(super) const SELECT: &str =
    "SELECT experiences.id, request, response, score, scope, name FROM experiences JOIN types ON type = types.id";

pub(super) fn experience(row: &Row<'_>) -> rusqlite::Result<Experience> {
    let id = Some(row.get::<_, i64>(0)?.cast_unsigned());
    Ok(Experience { id, request: row.get(1)?, response: row.get(2)?, score: row.get(3)?, scope: row.get(4)? })
}

pub(super) fn hash(request: &str) -> i64 {
    key::hash(request).cast_signed()
}

/// The id of a type within a scope.
pub(super) fn type_id(db: &Connection, name: &str, scope: Option<&str>) -> Outcome<Option<i64>> {
    let mut query = db.prepare_cached("SELECT id FROM types WHERE name = ? AND scope IS ?")?;
    Ok(query.query_row(params![name, scope], |row| row.get(0)).optional()?)
}

/// The row that has the type, scope, request and response of `wanted`.
pub(super) fn find(db: &Connection, type_name: &str, wanted: &Experience) -> Outcome<Option<Experience>> {
    let type_id = type_id(db, type_name, wanted.scope())?;
    let mut query =
        db.prepare_cached(&format!("{SELECT} WHERE type = ? AND hash = ? AND request = ? AND response = ?"))?;
    let values = params![type_id, hash(&wanted.request), wanted.request, wanted.response];
    Ok(query.query_row(values, experience).optional()?)
}

/// Adds a row, under the id of `new` if that has one.
pub(super) fn insert(db: &Connection, type_name: &str, new: &Experience) -> Outcome<u64> {
    let type_id = match type_id(db, type_name, new.scope())? {
        Some(id) => id,
        None => {
            db.prepare_cached("INSERT INTO types VALUES (NULL, ?, ?, 0, 0)")?.insert(params![type_name, new.scope])?
        }
    };
    let insert =
        "INSERT INTO experiences VALUES (?, ?, ?, ?, ?, ?, (SELECT coalesce(max(recorded), 0) + 1 FROM experiences))";
    let values =
        params![new.id.map(u64::cast_signed), type_id, new.request, new.response, new.score, hash(&new.request)];
    let id = db.prepare_cached(insert)?.insert(values)?;
    db.prepare_cached("UPDATE types SET experiences = experiences + 1 WHERE id = ?")?.execute([type_id])?;
    if new.is_approved() {
        index::add(db, id, type_id, &new.request)?;
    }
    Ok(id.cast_unsigned())
}

/// Adds a row, or merges a repeat. Where neither brings a score, it gets `usual_score`.
pub(super) fn add(db: &Connection, type_name: &str, new: &Experience, usual_score: Option<f64>) -> Outcome<u64> {
    let score = checked_score(new.score)?;
    let Some(Experience { id: Some(id), score: old_score, .. }) = find(db, type_name, new)? else {
        return insert(db, type_name, &Experience { id: None, score: score.or(usual_score), ..new.clone() });
    };
    db.prepare_cached("UPDATE experiences SET recorded = (SELECT max(recorded) + 1 FROM experiences) WHERE id = ?")?
        .execute([id.cast_signed()])?;
    set_score(db, id, score.or(old_score).or(usual_score))?;
    Ok(id)
}

/// The type, the request and the score of a row.
fn indexed(db: &Connection, id: i64) -> Outcome<Option<(i64, String, Option<f64>)>> {
    let mut query = db.prepare_cached("SELECT type, request, score FROM experiences WHERE id = ?")?;
    Ok(query.query_row([id], |row| row.try_into()).optional()?)
}

pub(super) fn delete(db: &Connection, id: u64) -> Outcome<bool> {
    let id = id.cast_signed();
    let Some((type_id, request, score)) = indexed(db, id)? else { return Ok(false) };
    if approves(score) {
        index::remove(db, id, type_id, &request)?;
    }
    db.prepare_cached("DELETE FROM experiences WHERE id = ?")?.execute([id])?;
    db.prepare_cached("UPDATE types SET experiences = experiences - 1 WHERE id = ?")?.execute([type_id])?;
    // A scope may be a customer's name.
    db.prepare_cached("DELETE FROM types WHERE id = ? AND experiences = 0")?.execute([type_id])?;
    Ok(true)
}

pub(super) fn set_score(db: &Connection, id: u64, score: Option<f64>) -> Outcome<bool> {
    let id = id.cast_signed();
    let Some((type_id, request, old_score)) = indexed(db, id)? else { return Ok(false) };
    db.prepare_cached("UPDATE experiences SET score = ? WHERE id = ?")?.execute(params![score, id])?;
    match (approves(old_score), approves(score)) {
        (false, true) => index::add(db, id, type_id, &request)?,
        (true, false) => index::remove(db, id, type_id, &request)?,
        _ => {}
    }
    Ok(true)
}

pub(super) fn count(db: &Connection) -> Outcome<u64> {
    Ok(db.query_row("SELECT coalesce(sum(experiences), 0) FROM types", [], |row| row.get::<_, i64>(0))?.cast_unsigned())
}

pub(super) fn trim(db: &Connection, most: u64) -> Outcome<u64> {
    let surplus = count(db)?.saturating_sub(most);
    let mut least =
        db.prepare_cached("SELECT id FROM experiences ORDER BY coalesce(score, 1e-300), recorded LIMIT ?")?;
    for id in least.query_map([surplus.cast_signed()], |row| row.get(0))?.collect::<Result<Vec<i64>, _>>()? {
        delete(db, id.cast_unsigned())?;
    }
    Ok(surplus)
}

pub(super) fn types(db: &Connection) -> Outcome<Vec<String>> {
    let mut names = db.prepare("SELECT DISTINCT name FROM types ORDER BY name")?;
    Ok(names.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

pub(super) fn list(db: &Connection, type_name: &str) -> Outcome<Vec<Experience>> {
    let mut query = db.prepare(&format!("{SELECT} WHERE name = ? ORDER BY 1"))?;
    Ok(query.query_map([type_name], experience)?.collect::<Result<_, _>>()?)
}
