//! The store in SQLite.

mod file;
mod index;
mod lines;
mod migration;
mod rows;
mod search;

use std::fmt;
use std::io::{BufRead, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::{Connection, TransactionBehavior};

use super::{Experience, Store, StoreError, UNSCORED, key};
use crate::{Parser, Schema};

/// Experiences in a SQLite file that several processes may share, or in memory. Clones share one connection.
///
/// Its own methods block. As a [`Store`] it works on a thread pool, so it never blocks an executor, and
/// waits only a second for another process's lock.
///
/// ```
/// use llm_output::LlmOutput;
/// use llm_output::experience::{Experience, SqliteStore};
///
/// let store = SqliteStore::in_memory()?;
/// store.add(u8::llm_schema(), &Experience::new("How many legs has a spider?", "It has 8."))?;
/// let found = store.search(u8::llm_schema(), "legs of an ant", 3)?;
/// assert_eq!(found[0].response(), "8");
/// # Ok::<(), llm_output::experience::StoreError>(())
/// ```
#[derive(Clone)]
pub struct SqliteStore {
    connection: Arc<Mutex<Connection>>,
    /// The file's name, for errors.
    place: Arc<str>,
    cap: Option<u64>,
    /// The loop's last recording failed, so its calls wait for no lock until one succeeds.
    is_stuck: Arc<AtomicBool>,
}

/// How long a call of the loop waits for another process's lock.
const LOOP_WAIT: Duration = Duration::from_secs(1);

/// How long a deletion waits for other processes to stop reading the log.
const ERASE_WAIT: Duration = Duration::from_secs(10);

/// A failure before it is told where it happened.
type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn checked_score(score: Option<f64>) -> Outcome<Option<f64>> {
    match score {
        Some(score) if !(0.0..=1.0).contains(&score) => Err(format!("a score is from 0 to 1, not {score}").into()),
        score => Ok(score),
    }
}

impl SqliteStore {
    /// Opens the file, or makes it. One of an older format is migrated. One of a newer format or of another program is an error, and is left as it is.
    pub fn open(path: impl AsRef<Path>) -> Result<SqliteStore, StoreError> {
        SqliteStore::new(file::open(path.as_ref()), &path.as_ref().display().to_string())
    }

    /// A store that lasts as long as it and its clones do.
    pub fn in_memory() -> Result<SqliteStore, StoreError> {
        SqliteStore::new(file::in_memory(), "the store in memory")
    }

    fn new(connection: Outcome<Connection>, place: &str) -> Result<SqliteStore, StoreError> {
        let connection = connection.map_err(|cause| StoreError::new(format!("{place}: {cause}")).with_source(cause))?;
        Ok(SqliteStore {
            connection: Arc::new(Mutex::new(connection)),
            place: place.into(),
            cap: None,
            is_stuck: Arc::default(),
        })
    }

    /// Makes every write through this handle end with [`trim`](SqliteStore::trim) to `most` experiences.
    #[must_use]
    pub fn cap(mut self, most: u64) -> SqliteStore {
        self.cap = Some(most);
        self
    }

    fn within<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> Outcome<T>,
    ) -> Result<T, StoreError> {
        // A transaction that a panic interrupted has been rolled back.
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let transact = || -> Outcome<T> {
            let transaction = connection.transaction_with_behavior(behavior)?;
            // A newer release may have migrated the file since it was opened.
            file::content(&transaction)?;
            let done = work(&transaction)?;
            transaction.commit()?;
            Ok(done)
        };
        transact().map_err(|cause| self.error(&cause).with_source(cause))
    }

    fn error(&self, cause: impl fmt::Display) -> StoreError {
        StoreError::new(format!("{}: {cause}", self.place))
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> Outcome<T>) -> Result<T, StoreError> {
        self.within(TransactionBehavior::Deferred, work)
    }

    fn write<T>(&self, work: impl FnOnce(&Connection) -> Outcome<T>) -> Result<T, StoreError> {
        let (done, trimmed) = self.within(TransactionBehavior::Immediate, |db| {
            let done = work(db)?;
            Ok((done, self.cap.map(|most| rows::trim(db, most)).transpose()?))
        })?;
        if trimmed.is_some_and(|count| count > 0) {
            // The write has succeeded. If the log is in use, the next one empties it.
            let _ = file::until(Instant::now(), || self.empty_log());
        }
        Ok(done)
    }

    fn empty_log(&self) -> Result<(), StoreError> {
        let connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        file::empty_log(&connection).map_err(|cause| self.error(&cause).with_source(cause))
    }

    /// As `write`, for work whose text must then be gone from the disk.
    fn erase<T>(&self, work: impl FnOnce(&Connection) -> Outcome<T>) -> Result<T, StoreError> {
        let done = self.write(work)?;
        file::until(Instant::now() + ERASE_WAIT, || self.empty_log()).map(|()| done)
    }

    /// Adds an experience as clean JSON under the name of `schema`, and gives its id. Once this returns, it is on disk.
    ///
    /// Adding it approves it: with no score it gets 0.5. A repeat keeps its id and, unless it brings one, its score.
    /// A response that does not fit is an error.
    pub fn add(&self, schema: &Schema, experience: &Experience) -> Result<u64, StoreError> {
        self.keep(schema, experience, Some(UNSCORED))
    }

    fn keep(&self, schema: &Schema, experience: &Experience, usual_score: Option<f64>) -> Result<u64, StoreError> {
        let json = Parser::new()
            .check_quotes(false)
            .parse_json(schema, &experience.response)
            .map_err(|error| self.error(&error).with_source(error))?;
        let clean = Experience { response: json.into_value(), ..experience.clone() };
        self.write(|db| rows::add(db, &key::type_name(schema), &clean, usual_score))
    }

    /// Up to `limit` approved experiences with no scope whose requests are most like `request`, by full-text rank
    /// and score.
    ///
    /// Left out are those that no longer fit `schema`, and all but the best answer to one request.
    pub fn search(&self, schema: &Schema, request: &str, limit: usize) -> Result<Vec<Experience>, StoreError> {
        self.read(|db| search::similar(db, None, schema, request, limit))
    }

    /// Sets or clears a score, from 0 to 1. One above 0 approves the experience. False if there is no such experience.
    pub fn set_score(&self, id: u64, score: impl Into<Option<f64>>) -> Result<bool, StoreError> {
        self.write(|db| rows::set_score(db, id, checked_score(score.into())?))
    }

    /// The names of the types that have experiences.
    pub fn types(&self) -> Result<Vec<String>, StoreError> {
        self.read(rows::types)
    }

    /// The experiences under a type's name, of every scope, oldest first.
    pub fn list(&self, type_name: &str) -> Result<Vec<Experience>, StoreError> {
        self.read(|db| rows::list(db, type_name))
    }

    /// How many experiences there are, of all types.
    pub fn count(&self) -> Result<u64, StoreError> {
        self.read(rows::count)
    }

    /// Deletes an experience, and overwrites its text in the file and in the log. False if there is no such one.
    /// Its id is never used again.
    pub fn delete(&self, id: u64) -> Result<bool, StoreError> {
        self.erase(|db| rows::delete(db, id))
    }

    /// Deletes all but `most` experiences: first those scored 0, then those that wait for approval, then the lowest
    /// scores, and of equals the one recorded longest ago. Gives how many it deleted.
    pub fn trim(&self, most: u64) -> Result<u64, StoreError> {
        self.erase(|db| rows::trim(db, most))
    }

    /// Writes every experience as JSON Lines, and gives their number.
    pub fn export(&self, to: impl Write) -> Result<u64, StoreError> {
        self.read(|db| lines::export(db, to))
    }

    /// Adds the experiences of an export, merging repeats, and gives their number. One bad line adds nothing at all.
    ///
    /// Those with no score wait for approval.
    pub fn import(&self, from: impl BufRead) -> Result<u64, StoreError> {
        let entries = lines::read(from).map_err(|cause| self.error(format!("nothing was imported: {cause}")))?;
        self.write(|db| {
            entries.iter().try_for_each(|(name, experience)| rows::add(db, name, experience, None).map(drop))
        })?;
        Ok(entries.len() as u64)
    }
}

impl SqliteStore {
    /// Does `work` for the loop, on the thread pool.
    async fn briefly<T: Send + 'static>(&self, work: impl FnOnce(&SqliteStore) -> T + Send + 'static) -> T {
        let wait = if self.is_stuck.load(Ordering::Relaxed) { Duration::ZERO } else { LOOP_WAIT };
        let (store, end) = (self.clone(), Instant::now() + wait);
        blocking::unblock(move || file::until(end, || work(&store))).await
    }
}

impl Store for SqliteStore {
    async fn similar(&self, schema: &Schema, request: &str, limit: usize) -> Result<Vec<Experience>, StoreError> {
        self.similar_in_scope(None, schema, request, limit).await
    }

    async fn record(&self, schema: &Schema, experience: Experience) -> Result<u64, StoreError> {
        let schema = schema.clone();
        let added = self.briefly(move |store| store.keep(&schema, &experience, None)).await;
        self.is_stuck.store(added.is_err(), Ordering::Relaxed);
        added
    }

    async fn similar_in_scope(
        &self,
        scope: Option<&str>,
        schema: &Schema,
        request: &str,
        limit: usize,
    ) -> Result<Vec<Experience>, StoreError> {
        let (scope, schema, request) = (scope.map(str::to_owned), schema.clone(), request.to_owned());
        self.briefly(move |store| store.read(|db| search::similar(db, scope.as_deref(), &schema, &request, limit)))
            .await
    }

    async fn record_in_scope(&self, schema: &Schema, experience: Experience) -> Result<u64, StoreError> {
        self.record(schema, experience).await
    }

    async fn find(&self, schema: &Schema, wanted: &Experience) -> Result<Option<Experience>, StoreError> {
        let (name, wanted) = (key::type_name(schema), wanted.clone());
        self.briefly(move |store| store.read(|db| rows::find(db, &name, &wanted))).await
    }
}

impl fmt::Debug for SqliteStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SqliteStore({})", self.place)
    }
}
