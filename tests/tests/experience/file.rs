use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use llm_output::LlmOutput;
use llm_output::experience::{Experience, SqliteStore};
use llm_output_tests::types::{One, Part};

/// Runs the test `name` again in a process of its own, in which [`is_writer`] holds.
fn spawn_writer(name: &str, path: &Path, count: usize) -> Child {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["--exact", &format!("file::{name}"), "--nocapture"])
        .env("STORE", path)
        .env("WRITES", count.to_string());
    command.stdout(Stdio::piped()).spawn().unwrap()
}

/// In a spawned process: writes, and prints each request once the store has acknowledged it.
fn is_writer() -> bool {
    let Ok(count) = std::env::var("WRITES") else { return false };
    let store = SqliteStore::open(std::env::var_os("STORE").unwrap()).unwrap();
    for number in 0..count.parse::<usize>().unwrap() {
        let request = format!("written p{}n{number}", std::process::id());
        store.add(u8::llm_schema(), &Experience::new(&request, "1")).unwrap();
        println!("\n{request}");
    }
    true
}

fn acknowledged(child: &mut Child) -> impl Iterator<Item = String> + use<> {
    BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap).filter(|line| line.starts_with("written"))
}

fn assert_holds(path: &Path, requests: &[String]) {
    let store = SqliteStore::open(path).unwrap();
    for request in requests {
        assert_eq!(store.search(u8::llm_schema(), request, 1).unwrap()[0].request(), request);
    }
    assert_eq!(store.list(u8::llm_schema().name()).unwrap().len() as u64, store.count().unwrap());
    let check = rusqlite::Connection::open(path).unwrap().query_row("PRAGMA integrity_check", [], |row| row.get(0));
    assert_eq!(check, Ok("ok".to_owned()));
}

#[test]
fn several_processes_write_at_once_from_no_file() {
    if is_writer() {
        return;
    }
    for _ in 0..5 {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.db");
        let mut writers: Vec<Child> =
            (0..6).map(|_| spawn_writer("several_processes_write_at_once_from_no_file", &path, 10)).collect();
        let requests: Vec<String> = writers.iter_mut().flat_map(acknowledged).collect();
        assert!(writers.iter_mut().all(|writer| writer.wait().unwrap().success()) && requests.len() == 60);
        assert_holds(&path, &requests);
    }
}

#[test]
fn a_killed_writer_loses_nothing_that_was_acknowledged() {
    if is_writer() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (path, mut requests) = (folder.path().join("store.db"), Vec::new());
    for round in 0..12 {
        let mut writer = spawn_writer("a_killed_writer_loses_nothing_that_was_acknowledged", &path, usize::MAX);
        let mut lines = acknowledged(&mut writer);
        requests.extend(lines.by_ref().take(round));
        std::thread::sleep(std::time::Duration::from_micros(370 * round as u64));
        writer.kill().unwrap();
        writer.wait().unwrap();
        requests.extend(lines);
    }
    assert!(requests.len() >= 66);
    assert_holds(&path, &requests);
}

#[test]
fn a_newer_or_foreign_file_is_an_error_and_is_left_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let run = |name: &str, sql: &str| rusqlite::Connection::open(path(name)).unwrap().execute_batch(sql).unwrap();
    SqliteStore::open(path("newer")).unwrap();
    run("newer", "PRAGMA user_version = 3");
    run("foreign", "CREATE TABLE experiences (a)");
    std::fs::write(path("text"), "{\"request\": \"a\"}\n").unwrap();
    std::fs::write(path("byte"), "\n").unwrap();
    for (name, words) in
        [("newer", "format 3"), ("foreign", "another program"), ("text", "no SQLite"), ("byte", "no SQLite")]
    {
        let before = std::fs::read(path(name)).unwrap();
        let error = SqliteStore::open(path(name)).unwrap_err().to_string();
        assert!(error.contains(words) && error.contains(name), "{error}");
        assert_eq!(std::fs::read(path(name)).unwrap(), before);
    }
    assert!(SqliteStore::open(path("no/folder")).unwrap_err().to_string().contains("folder"));
}

/// Both fixtures are as format 1 wrote them, and are never changed.
#[test]
fn format_1_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let (path, lines) = (folder.path().join("store.db"), include_str!("../../fixtures/store-1.jsonl"));
    std::fs::write(&path, include_bytes!("../../fixtures/store-1.db")).unwrap();
    let imported = SqliteStore::in_memory().unwrap();
    imported.import(lines.as_bytes()).unwrap();
    for store in [SqliteStore::open(&path).unwrap(), imported] {
        let bolts = Experience::new("Two bolts, please", r#"{"name":"bolt","qty":2}"#).with_score(0.9).with_id(1);
        let screws = Experience::new("请给我三个螺丝", r#"{"name":"螺丝","qty":3,"note":"急"}"#).with_id(2);
        assert_eq!(store.list("Part").unwrap(), [bolts.clone(), screws.clone()]);
        assert_eq!(store.list("Count").unwrap(), [Experience::new("Legs of a spider", "8").with_score(0.0).with_id(3)]);
        assert_eq!(store.search(Part::llm_schema(), "螺丝", 3).unwrap(), []);
        store.set_score(2, 1.0).unwrap();
        assert_eq!(store.search(Part::llm_schema(), "螺丝", 3).unwrap(), [screws.with_score(1.0)]);
        assert_eq!((store.add(Part::llm_schema(), &bolts), store.delete(2), store.count()), (Ok(1), Ok(true), Ok(2)));
        assert_eq!(store.search(Part::llm_schema(), "bolts 螺丝", 3).unwrap(), [bolts]);
    }
}

#[test]
fn format_2_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let (path, lines) = (folder.path().join("store.db"), include_str!("../../fixtures/store-2.jsonl"));
    std::fs::write(&path, include_bytes!("../../fixtures/store-2.db")).unwrap();
    let imported = SqliteStore::in_memory().unwrap();
    imported.import(lines.as_bytes()).unwrap();
    for store in [SqliteStore::open(&path).unwrap(), imported] {
        let bolts = Experience::new("Two bolts, please", r#"{"name":"bolt","qty":2}"#).with_score(0.9).with_id(1);
        let nuts = Experience::new("A nut", r#"{"name":"nut","qty":1}"#).with_scope("acme").with_id(2);
        assert_eq!(store.list("Part").unwrap(), [bolts.clone(), nuts]);
        assert_eq!(store.search(Part::llm_schema(), "bolts", 3).unwrap(), [bolts]);
    }
}

#[test]
fn a_migration_never_gives_a_deleted_rows_id_again() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store.db");
    std::fs::write(&path, include_bytes!("../../fixtures/store-1.db")).unwrap();
    rusqlite::Connection::open(&path).unwrap().execute("DELETE FROM experiences WHERE id = 3", []).unwrap();
    assert_eq!(SqliteStore::open(&path).unwrap().add(u8::llm_schema(), &Experience::new("a", "1")), Ok(4));
    assert!(!String::from_utf8_lossy(&std::fs::read(&path).unwrap()).contains("Legs of a spider"));
}

/// A store keeps experiences under these names, so no release may change them.
#[test]
fn the_names_of_types_stay() {
    let schemas = [
        Part::llm_schema(),
        One::<Part>::llm_schema(),
        Vec::<Part>::llm_schema(),
        Option::<u8>::llm_schema(),
        String::llm_schema(),
        f64::llm_schema(),
        bool::llm_schema(),
    ];
    assert_eq!(
        schemas.map(|schema| schema.name()),
        ["Part", "One_of_Part", "Array_of_Part", "Nullable_uint8", "string", "double", "boolean"]
    );
    assert_eq!(llm_output::Schema::from_keys(["a"]).name(), "Answer");
}
