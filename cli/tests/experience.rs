//! The `experience` subcommand.

mod run;

use run::{SCHEMA, file, run};
use serde_json::{Value, json};

fn list(store: &str) -> Vec<Value> {
    run(&["experience", "list", "--store", store], "").stdout.lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn a_store_of_format_1_is_listed_scored_exported_and_emptied() {
    let store = file(include_bytes!("../../tests/fixtures/store-1.db"));
    let first = json!({"id": 1, "type": "Part", "scope": null, "request": "Two bolts, please",
        "response": {"name": "bolt", "qty": 2}, "score": 0.9});
    assert_eq!((&list(&store)[0], &list(&store)[1]["score"]), (&first, &Value::Null));
    assert_eq!(run(&["experience", "score", "--store", &store, "2", "1"], "").code, 0);
    assert_eq!(list(&store)[1]["score"], 1.0);

    let (export, copy) = (run(&["experience", "export", "--store", &store], "").stdout, file(""));
    assert_eq!(run(&["experience", "import", "--store", &copy], export).code, 0);
    assert_eq!(list(&copy), list(&store));
    assert_eq!(run(&["experience", "delete", "--store", &store, "1", "3"], "").code, 0);
    assert_eq!(list(&store).len(), 1);
}

#[test]
fn a_wrong_id_score_or_store_is_named() {
    let store = file(include_bytes!("../../tests/fixtures/store-1.db"));
    let misspelled = file(r#"{"type": "Part", "Scope": "acme", "request": "a", "response": 1, "score": 1}"#);
    for (args, words) in [
        (vec!["score", "--store", &store, "9", "1"], "no experience with the id 9"),
        (vec!["score", "--store", &store, "1", "2"], "from 0 to 1"),
        (vec!["delete", "--store", &store, "9"], "no experience with the id 9"),
        (vec!["import", "--store", &store, &misspelled], "unknown field `Scope`"),
        (vec!["list", "--store", "no-such.db"], "no-such.db"),
        (vec!["list", "--store", &file(SCHEMA)], "no SQLite file"),
    ] {
        let output = run(&[&["experience"], &args[..]].concat(), "");
        assert!(output.code == 2 && output.stderr.contains(words), "{}", output.stderr);
    }
}
