//! `experience`: what is in a store, and which of it a model may be shown.

use std::collections::BTreeMap;
use std::path::PathBuf;

use llm_output::experience::{Experience, SqliteStore};
use serde_json::json;

use crate::failure::{Failure, inert, say};
use crate::input;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print each experience as a line of JSON, with its id, type, request, response and score
    List(Store),
    /// Print all experiences in the form that `import` reads
    Export(Store),
    /// Add the experiences of an export. Those with no score wait for approval
    Import {
        #[command(flatten)]
        store: Store,
        /// The export; standard input if absent or `-`
        file: Option<PathBuf>,
    },
    /// Score an experience. Above 0 it is approved, and may be shown to a model
    Score {
        #[command(flatten)]
        store: Store,
        /// As `list` prints it
        id: u64,
        /// From 0 to 1
        score: f64,
    },
    /// Delete experiences, and overwrite their text
    Delete {
        #[command(flatten)]
        store: Store,
        /// As `list` prints them
        #[arg(required = true, value_name = "ID")]
        ids: Vec<u64>,
    },
}

#[derive(clap::Args)]
pub struct Store {
    /// The store, as given to `ask --experience`
    #[arg(long, value_name = "FILE")]
    store: PathBuf,
}

fn failure(error: impl std::fmt::Display) -> Failure {
    Failure::usage(inert(&error.to_string()))
}

impl Store {
    /// Only `import` makes a store, so that a mistyped name does not pass for an empty one.
    fn open(&self) -> Result<SqliteStore, Failure> {
        std::fs::metadata(&self.store).map_err(|error| failure(format!("{}: {error}", self.store.display())))?;
        SqliteStore::open(&self.store).map_err(failure)
    }

    fn lacks(&self, id: u64) -> Failure {
        failure(format!("{} has no experience with the id {id}", self.store.display()))
    }
}

/// The response stays the JSON text that it is, which keeps the order of keys and every digit.
fn line(type_name: &str, one: &Experience) -> String {
    let [id, name, request] = [json!(one.id()), json!(type_name), json!(one.request())];
    let [score, scope] = [json!(one.score()), json!(one.scope())];
    let response = one.response();
    format!(r#"{{"id":{id},"type":{name},"scope":{scope},"request":{request},"response":{response},"score":{score}}}"#)
}

fn list(store: &SqliteStore) -> Result<(), Failure> {
    let mut lines = BTreeMap::new();
    for name in store.types().map_err(failure)? {
        lines.extend(store.list(&name).map_err(failure)?.iter().map(|one| (one.id(), line(&name, one) + "\n")));
    }
    input::print(&inert(&lines.into_values().collect::<String>()))
}

pub fn run(command: &Command) -> Result<(), Failure> {
    match command {
        Command::List(store) => list(&store.open()?),
        Command::Export(store) => {
            let mut lines = Vec::new();
            store.open()?.export(&mut lines).map_err(failure)?;
            input::print(&inert(&String::from_utf8_lossy(&lines)))
        }
        Command::Import { store, file } => {
            let lines = input::text(file.as_deref(), u64::MAX)?;
            let count = SqliteStore::open(&store.store).and_then(|store| store.import(lines.as_bytes()));
            say(&format!("imported {}", count.map_err(failure)?));
            Ok(())
        }
        Command::Score { store, id, score } => {
            let is_there = store.open()?.set_score(*id, *score).map_err(failure)?;
            if is_there { Ok(()) } else { Err(store.lacks(*id)) }
        }
        Command::Delete { store, ids } => {
            let opened = store.open()?;
            let mut outcome = Ok(());
            for id in ids {
                if !opened.delete(*id).map_err(failure)? {
                    outcome = outcome.and(Err(store.lacks(*id)));
                }
            }
            outcome
        }
    }
}
