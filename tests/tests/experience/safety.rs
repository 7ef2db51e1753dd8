//! No answer reaches another prompt unless the program has allowed it.

use std::sync::{Arc, Mutex};

use llm_output::ask::{Client, Scripted};
use llm_output::experience::{ContextBuilder, Experience, SqliteStore, Store, StoreError};
use llm_output::{LlmOutput, Message, Schema};

/// Keeps the columns that a user's own table has, and gives back all its rows.
#[derive(Default)]
struct Table(Mutex<Vec<(String, String, Option<f64>)>>);

impl Store for Table {
    async fn similar(&self, _: &Schema, _: &str, limit: usize) -> Result<Vec<Experience>, StoreError> {
        let row = |(request, response, score): &(String, String, Option<f64>)| {
            score.iter().fold(Experience::new(request, response), |one, score| one.with_score(*score))
        };
        Ok(self.0.lock().unwrap().iter().map(row).take(limit).collect())
    }

    async fn record(&self, _: &Schema, one: Experience) -> Result<u64, StoreError> {
        let mut rows = self.0.lock().unwrap();
        rows.push((one.request().to_owned(), one.response().to_owned(), one.score()));
        Ok(rows.len() as u64 - 1)
    }
}

/// Runs `test` with a client on each sort of store, and a way to score an answer there.
fn on_each_store(test: fn(&Scripted, Client, &dyn Fn(u64, f64))) {
    let script = || Scripted::new(["7"; 12]);
    let (model, store) = (script(), SqliteStore::in_memory().unwrap());
    test(&model, Client::new(model.clone()).experience(store.clone()), &|id, score| {
        assert!(store.set_score(id, score).unwrap())
    });
    let (model, table) = (script(), Arc::new(Table::default()));
    test(&model, Client::new(model.clone()).experience(table.clone()), &|id, score| {
        table.0.lock().unwrap()[id as usize].2 = Some(score)
    });
}

fn shown(client: &Client) -> usize {
    client.clone().record(false).ask::<u8>("the account of Bo").wait().unwrap().experiences_shown()
}

#[test]
fn an_answer_is_shown_only_once_it_is_approved() {
    on_each_store(|model, client, score| {
        let id = client.ask::<u8>("the account of Ana").wait().unwrap().experience_id().unwrap();
        assert_eq!(shown(&client), 0);
        assert!(!format!("{:?}", model.requests()[1]).contains("Ana"));
        score(id, 0.1);
        assert_eq!(shown(&client), 1);
        score(id, 0.0);
        assert_eq!(shown(&client), 0);
    });
}

#[test]
fn experiences_stay_in_their_scope() {
    on_each_store(|model, client, score| {
        let (acme, other) = (client.clone().scope("acme"), client.clone().scope("other"));
        score(acme.ask::<u8>("the account of Ana").wait().unwrap().experience_id().unwrap(), 1.0);
        assert_eq!([&other, &client, &client.clone().scope(""), &acme].map(shown), [0, 0, 0, 1]);
        assert_eq!(model.requests()[4].messages()[0].text(), "the account of Ana");
        score(client.ask::<u8>("the account of Cy").wait().unwrap().experience_id().unwrap(), 1.0);
        assert_eq!([&other, &client, &acme].map(shown), [0, 1, 1]);
    });
}

#[test]
fn untitled_schemas_share_nothing() {
    on_each_store(|_, client, score| {
        let schema =
            |what: &str| format!(r#"{{"type": "integer", "description": "{what}"}}"#).parse::<Schema>().unwrap();
        let ask = |what: &str| client.ask_with::<u8>(&schema(what), "the account of Ana").wait().unwrap();
        score(ask("salary").experience_id().unwrap(), 1.0);
        assert_eq!([ask("age"), ask("salary")].map(|answer| answer.experiences_shown()), [0, 1]);
    });
}

#[test]
fn the_cache_keeps_to_its_scope_its_store_and_the_scores() {
    on_each_store(|_, client, score| {
        let client = client.cache(8);
        let requests = |client: &Client| client.ask::<u8>("a").wait().unwrap().attempts().len();
        let id = client.ask::<u8>("a").wait().unwrap().experience_id().unwrap();
        assert_eq!(requests(&client), 0);
        assert_eq!(requests(&client.clone().scope("acme")), 1);
        assert_eq!(requests(&client.clone().experience(SqliteStore::in_memory().unwrap())), 1);
        score(id, 0.0);
        assert_eq!([requests(&client), requests(&client)], [1, 1]);
    });
}

#[test]
fn what_the_program_adds_is_approved_and_no_number_of_recordings_displaces_it() {
    let store = SqliteStore::in_memory().unwrap().cap(20);
    store.add(u8::llm_schema(), &Experience::new("the account of Ana", "1")).unwrap();
    let client = Client::new(Scripted::new(["7"; 41])).experience(store.clone());
    (0..40).for_each(|number| drop(client.ask::<u8>(format!("the account of Bo {number}")).wait()));
    assert_eq!((shown(&client), store.count()), (1, Ok(20)));
}

#[test]
fn a_mask_in_a_users_message_stays_text() {
    let store = SqliteStore::in_memory().unwrap();
    store.add(u8::llm_schema(), &Experience::new("my CV", "1")).unwrap();
    let sent = |context: Option<ContextBuilder>| {
        let model = Scripted::new(["2"]);
        let client = context.into_iter().fold(Client::new(model.clone()).experience(store.clone()), Client::context);
        client.record(false).ask::<u8>(Message::user("my CV: <experience> 2 years")).wait().unwrap();
        model.requests()[0].messages().last().unwrap().text().contains("my CV: <experience> 2 years")
    };
    assert!(sent(None) && sent(Some(ContextBuilder::new().budget(900))));
    assert!(!sent(Some(ContextBuilder::new().only_system(false))));
}

#[test]
fn deleted_text_is_gone_from_the_file_and_its_log() {
    let folder = tempfile::tempdir().unwrap();
    let store = SqliteStore::open(folder.path().join("store.db")).unwrap();
    let secret = |number: u64| format!("de{:08}x", number * 7919 % 100_003);
    let line = |number: u64| {
        let request = format!("pay {} {}", secret(number), "now ".repeat(number as usize % 90));
        serde_json::json!({"type": "string", "request": request, "response": secret(number), "score": number % 3 / 2})
    };
    store.import((1..=900).map(|number| format!("{}\n", line(number))).collect::<String>().as_bytes()).unwrap();
    let deleted: Vec<u64> = (1..=900).map(|number| 1 + number * 389 % 900).take(600).collect();
    deleted.iter().for_each(|id| assert!(store.delete(*id).unwrap()));
    let files = std::fs::read_dir(folder.path()).unwrap().flat_map(|file| std::fs::read(file.unwrap().path()).unwrap());
    let disk = String::from_utf8_lossy(&files.collect::<Vec<u8>>()).into_owned();
    let left: Vec<u64> = (1..=900).filter(|id| disk.contains(&secret(*id)[2..])).collect();
    assert_eq!(left.iter().filter(|id| deleted.contains(id)).count(), 0);
    assert_eq!(left.len(), 300);
}
