//! Finds similar requests. The index yields a bounded number of candidates by the request's rarest terms, and those
//! are ranked here, so the cost hardly grows with the store.

use std::collections::{BTreeSet, HashMap, HashSet};

use rusqlite::{Connection, OptionalExtension, params};

use super::{Outcome, rows};
use crate::Schema;
use crate::experience::terms::{self, B, K};
use crate::experience::{Experience, key};

/// How many of the rarest terms lead to candidates.
const LEADS: usize = 12;
/// How many candidates one query yields at first. If too few of them can be shown, the search is widened.
const FIRST_WIDTH: usize = 16;
const WIDEST: usize = 4096;

struct Search<'a> {
    db: &'a Connection,
    type_id: i64,
    request: &'a str,
    /// The request's terms that the store has, rarest first, each with its weight.
    terms: Vec<(String, f64)>,
    length: usize,
}

pub(super) fn similar(
    db: &Connection,
    scope: Option<&str>,
    schema: &Schema,
    request: &str,
    limit: usize,
) -> Outcome<Vec<Experience>> {
    let Some(type_id) = rows::type_id(db, &key::type_name(schema), scope)? else { return Ok(Vec::new()) };
    let total: f64 =
        db.prepare_cached("SELECT approved FROM types WHERE id = ?")?.query_row([type_id], |row| row.get(0))?;
    let (all, mut terms) = (terms::of_type(type_id, request), Vec::new());
    let mut frequency = db.prepare_cached("SELECT experiences FROM terms WHERE term = ?")?;
    for term in &all {
        let count: Option<f64> = frequency.query_row([term], |row| row.get(0)).optional()?;
        terms.extend(count.map(|count| (term.clone(), ((total - count + 0.5) / (count + 0.5)).ln_1p())));
    }
    terms.sort_by(|a, b| b.1.total_cmp(&a.1));
    let search = Search { db, type_id, request, terms, length: all.len().max(1) };
    let mut width = FIRST_WIDTH.max(limit.min(WIDEST));
    loop {
        let (candidates, is_all) = search.candidates(width)?;
        let mut requests = HashSet::new();
        let is_shown = |one: &Experience| one.fits(schema) && requests.insert(one.request.clone());
        let found: Vec<Experience> = search.ranked(candidates)?.into_iter().filter(is_shown).take(limit).collect();
        if found.len() == limit || is_all || width >= WIDEST {
            return Ok(found);
        }
        width *= 4;
    }
}

impl Search<'_> {
    /// The newest `width` that have all of `terms`.
    fn having(&self, terms: &[&str], width: usize) -> Outcome<Vec<i64>> {
        let mut query = self.db.prepare_cached("SELECT rowid FROM requests(?) ORDER BY rowid DESC LIMIT ?")?;
        let words = format!("\"{}\"", terms.join("\" \""));
        Ok(query.query_map(params![words, width as i64], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// The same request, those with one of the rarest terms, and those with as many of them as can be had together.
    /// Also whether a wider search would find no more.
    fn candidates(&self, width: usize) -> Outcome<(BTreeSet<i64>, bool)> {
        let mut same = self.db.prepare_cached(
            "SELECT id FROM experiences WHERE type = ? AND hash = ? AND score > 0 ORDER BY id DESC LIMIT ?",
        )?;
        let same = same.query_map([self.type_id, rows::hash(self.request), width as i64], |row| row.get(0))?;
        let mut ids: BTreeSet<i64> = same.collect::<Result<_, _>>()?;
        let (mut together, mut is_narrow, mut is_all) =
            (Vec::new(), false, self.terms.len() <= LEADS * width / FIRST_WIDTH);
        for (term, _) in self.terms.iter().take(LEADS * width / FIRST_WIDTH) {
            let alone = self.having(&[term], width)?;
            // A term whose rows are all here cannot lead to more.
            if alone.len() == width && !is_narrow {
                together.push(term.as_str());
                let joint = if together.len() > 1 { self.having(&together, width)? } else { alone.clone() };
                is_narrow = (1..width).contains(&joint.len());
                together.truncate(together.len() - usize::from(joint.is_empty()));
                ids.extend(joint);
            }
            is_all &= alone.len() < width;
            ids.extend(alone);
        }
        Ok((ids, is_all))
    }

    /// By BM25, times a half plus the score. Of equals the newer comes first.
    fn ranked(&self, ids: BTreeSet<i64>) -> Outcome<Vec<Experience>> {
        let weights: HashMap<&str, f64> = self.terms.iter().map(|(term, weight)| (term.as_str(), *weight)).collect();
        let mut by_id = self.db.prepare_cached(&format!("{} WHERE experiences.id = ?", rows::SELECT))?;
        let mut ranked = Vec::new();
        for id in ids.into_iter().rev() {
            let experience = by_id.query_row([id], rows::experience)?;
            let own = terms::of_type(self.type_id, &experience.request);
            let shared: f64 = own.iter().filter_map(|term| weights.get(term.as_str())).sum();
            let similarity =
                (shared + f64::EPSILON) / (1.0 + K * (1.0 - B + B * own.len() as f64 / self.length as f64));
            ranked.push((similarity * (0.5 + experience.worth()), experience));
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(ranked.into_iter().map(|(_, experience)| experience).collect())
    }
}
