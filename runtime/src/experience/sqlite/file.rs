//! The file's format, and opening it while other processes do the same.

use std::cell::Cell;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::Outcome;
use super::migration::OldStore;

/// `LLMO`, in the header's application id.
const APPLICATION: i64 = 0x4c4c_4d4f;
/// In the header's user version, and on each line of an export. How text becomes terms is a part of the format.
pub(super) const VERSION: i64 = 2;

const PAUSE: Duration = Duration::from_millis(2);
/// About a minute of pauses.
const MOST_PAUSES: i32 = 30_000;
const LONGEST_OPENING: Duration = Duration::from_secs(5);

thread_local! {
    /// When this thread gives up on a lock, if sooner than usual. SQLite's handler takes no argument of ours.
    static GIVE_UP_AT: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Does `work`, which waits for no lock beyond `end`.
pub(super) fn until<T>(end: Instant, work: impl FnOnce() -> T) -> T {
    let outer = GIVE_UP_AT.replace(Some(end));
    let done = work();
    GIVE_UP_AT.set(outer);
    done
}

const TABLES: &str = "
    CREATE TABLE types (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL,
        scope TEXT,
        experiences INTEGER NOT NULL,
        approved INTEGER NOT NULL,
        UNIQUE (name, scope)
    );
    CREATE TABLE experiences (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        type INTEGER NOT NULL REFERENCES types,
        request TEXT NOT NULL,
        response TEXT NOT NULL,
        score REAL,
        hash INTEGER NOT NULL,     -- of the request, to find a repeat
        recorded INTEGER NOT NULL  -- rises with each write
    );
    CREATE INDEX by_hash ON experiences (type, hash);
    CREATE INDEX by_recorded ON experiences (recorded);
    -- One that waits for approval is worth more than one scored 0, and less than any that is approved.
    CREATE INDEX by_worth ON experiences (coalesce(score, 1e-300), recorded);
    -- FTS5 works a term's frequency out by reading all its rows, so the counts are kept here.
    CREATE TABLE terms (term TEXT PRIMARY KEY, experiences INTEGER NOT NULL) WITHOUT ROWID;
    CREATE VIRTUAL TABLE requests USING fts5 (terms, content = '', detail = none, tokenize = ascii);
    INSERT INTO requests (requests, rank) VALUES ('secure-delete', 1);
";

#[derive(PartialEq)]
pub(super) enum Content {
    Nothing,
    Format1,
    Current,
}

/// An error for a database that is no store, or one of a newer format.
pub(super) fn content(db: &Connection) -> Outcome<Content> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    let header =
        db.prepare_cached(query).and_then(|mut query| query.query_row([], |row| <(i64, i64, i64)>::try_from(row)));
    match header {
        Ok((0, 0, 0)) => Ok(Content::Nothing),
        Ok((APPLICATION, 1, _)) => Ok(Content::Format1),
        Ok((APPLICATION, VERSION, _)) => Ok(Content::Current),
        Ok((APPLICATION, version, _)) => {
            Err(format!("this store has format {version}, and this release reads format {VERSION}; upgrade llm-output")
                .into())
        }
        Ok(_) => Err("this is another program's database, not an experience store".into()),
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => {
            Err("this is no SQLite file, and so no experience store".into())
        }
        Err(error) => Err(error.into()),
    }
}

fn create_tables(db: &Connection) -> Outcome<()> {
    Ok(db.execute_batch(&format!("PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {VERSION}; {TABLES}"))?)
}

/// Makes the tables of today's format, with the rows of an older one.
fn make_current(db: &mut Connection) -> Outcome<()> {
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    match content(&transaction)? {
        // Another process was faster.
        Content::Current => {}
        Content::Nothing => create_tables(&transaction)?,
        Content::Format1 => {
            let old = OldStore::read(&transaction)?;
            OldStore::drop_tables(&transaction)?;
            create_tables(&transaction)?;
            old.restore(&transaction)?;
        }
    }
    Ok(transaction.commit()?)
}

/// A file of format 1 that may not be written to is migrated in memory.
fn read_only_copy(file: &Connection) -> Outcome<Connection> {
    let copy = in_memory()?;
    OldStore::read(file)?.restore(&copy)?;
    copy.execute_batch("PRAGMA query_only = ON")?;
    Ok(copy)
}

/// Empties the write-ahead log, which still holds the pages that deleted rows stood on.
pub(super) fn empty_log(db: &Connection) -> Outcome<()> {
    for count in 0.. {
        // While another connection does the same, this does not wait by itself.
        let is_blocked: bool = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if !is_blocked {
            return Ok(());
        }
        if !pause(count) {
            break;
        }
    }
    Err("the rows are deleted, but another process keeps their text in the log; delete again once it has ended".into())
}

/// Short, even pauses: with SQLite's own growing ones, a busy writer starves the one that has waited longest.
fn pause(count: i32) -> bool {
    std::thread::sleep(PAUSE);
    count < MOST_PAUSES && GIVE_UP_AT.get().is_none_or(|end| Instant::now() < end)
}

pub(super) fn open(path: &Path) -> Outcome<Connection> {
    until(Instant::now() + LONGEST_OPENING, || connect(path))
}

fn connect(path: &Path) -> Outcome<Connection> {
    // Made absolute, no name can pass for `:memory:` or a URI.
    let path = std::path::absolute(path)?;
    // SQLite takes a file of one byte for an empty one.
    if std::fs::metadata(&path).is_ok_and(|file| file.len() == 1) {
        return Err("this is no SQLite file, and so no experience store".into());
    }
    let mut db = Connection::open_with_flags(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_URI)?;
    db.busy_handler(Some(pause))?;
    // Closing would write another program's log into its file.
    db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    db.execute_batch("PRAGMA secure_delete = ON")?;
    let found = content(&db)?;
    if found == Content::Format1 && db.is_readonly(rusqlite::MAIN_DB)? {
        return read_only_copy(&db);
    }
    if found != Content::Current {
        make_current(&mut db)?;
    }
    // Format 1 left the text of deleted rows in its free pages.
    if found == Content::Format1 {
        db.execute_batch("VACUUM")?;
    }
    db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    // This switch does not wait for a lock by itself.
    for count in 0.. {
        match db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL") {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && pause(count) => {}
            Err(error) if error.sqlite_error_code() != Some(ErrorCode::ReadOnly) => return Err(error.into()),
            _ => break,
        }
    }
    Ok(db)
}

pub(super) fn in_memory() -> Outcome<Connection> {
    let mut db = Connection::open_in_memory()?;
    make_current(&mut db)?;
    Ok(db)
}
