use llm_output::ask::{AskErrorKind, Client, Scripted};
use llm_output::experience::{ContextBuilder, Experience, Masks, SqliteStore, Store, StoreError};
use llm_output::{LlmOutput, Message, Schema};

fn texts(script: &Scripted, request: usize) -> Vec<String> {
    let request = &script.requests()[request];
    request
        .messages()
        .iter()
        .map(|message| message.text().split("\n\nAnswer in JSON").next().unwrap().to_owned())
        .collect()
}

#[test]
fn an_answer_is_recorded_and_shown_to_a_like_request() {
    let (script, store) = (Scripted::new(["No idea.", "Answer: 8", "6", "4"]), SqliteStore::in_memory().unwrap());
    let client = Client::new(script.clone()).experience(store.clone());
    let masked = |text: &str| [Message::system("Past: <experience>"), Message::user(text)];
    let first = client.ask::<u8>(masked("legs of a spider")).wait().unwrap();
    assert_eq!(texts(&script, 0), ["Past: ", "legs of a spider"]);
    let recorded = Experience::new("legs of a spider", "8").with_id(first.experience_id().unwrap());
    assert_eq!(store.list(u8::llm_schema().name()).unwrap(), [recorded]);
    store.set_score(first.experience_id().unwrap(), 1.0).unwrap();

    let second = client.clone().record(false).ask::<u8>(masked("legs of an ant")).wait().unwrap();
    assert_eq!(texts(&script, 2), ["Past: 1. Request: legs of a spider\n   Answer: 8", "legs of an ant"]);
    assert_eq!((second.experiences_shown(), second.experience_id()), (1, None));

    client.ask::<u8>("legs of a cat").wait().unwrap();
    assert_eq!(texts(&script, 3), ["legs of a spider", "8", "legs of a cat"]);
}

#[test]
fn what_fails_validation_is_not_recorded() {
    let store = SqliteStore::in_memory().unwrap();
    let client = Client::new(Scripted::new(["7"])).experience(store.clone()).max_requests(1);
    assert!(client.ask::<u8>("a").validate(|_| async { Err("no") }).wait().is_err());
    assert_eq!(store.count(), Ok(0));
}

#[test]
fn no_mask_is_ever_sent() {
    let messages = [Message::system("<experience>"), Message::user("a <experience>b")];
    let anywhere = || ContextBuilder::new().only_system(false);
    for context in [anywhere(), anywhere().masks(Masks::First), ContextBuilder::new().only_last(true)] {
        let script = Scripted::new(["1"]);
        Client::new(script.clone()).context(context).ask::<u8>(&messages).wait().unwrap();
        assert_eq!(texts(&script, 0), ["a b"]);
    }
    let refusing = Client::new(Scripted::default()).context(anywhere().masks(Masks::Refuse));
    let error = refusing.ask::<u8>(&messages).wait().unwrap_err();
    assert!(error.kind() == AskErrorKind::BadRequest && error.to_string().contains("2 times"), "{error}");
}

struct Fleet(Result<Vec<Experience>, StoreError>);

impl Store for Fleet {
    async fn similar(&self, _: &Schema, _: &str, _: usize) -> Result<Vec<Experience>, StoreError> {
        self.0.clone()
    }

    async fn record(&self, _: &Schema, _: Experience) -> Result<u64, StoreError> {
        self.0.clone().map(|_| 7)
    }
}

#[test]
fn another_stores_answers_are_checked_and_its_failure_fails_nothing() {
    let script = Scripted::new(["1", "2"]);
    let ask = |store: Fleet| Client::new(script.clone()).experience(store).ask::<u8>("now").wait().unwrap();
    assert_eq!(
        ask(Fleet(Ok([("old", "300"), ("new", "3")]
            .map(|(request, response)| Experience::new(request, response).with_score(1.0))
            .into())))
        .experience_id(),
        Some(7)
    );
    assert_eq!(texts(&script, 0), ["new", "3", "now"]);
    let answer = ask(Fleet(Err(StoreError::new("the disk is full"))));
    assert_eq!((*answer, answer.store_error().unwrap().to_string()), (2, "the disk is full".into()));
}

#[test]
fn a_locked_store_holds_a_call_up_briefly_and_never_past_its_deadline() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store.db");
    let (store, other) = (SqliteStore::open(&path).unwrap(), rusqlite::Connection::open(&path).unwrap());
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let client = Client::new(Scripted::new(["1"; 9])).experience(store).deadline(std::time::Duration::from_millis(200));
    for answer in client.batch::<u8>(["a"; 8], 2).wait() {
        assert!(answer.unwrap().store_error().unwrap().to_string().contains("locked"));
    }
    drop(other);
    assert!(client.ask::<u8>("a").wait().unwrap().experience_id().is_some());
}
