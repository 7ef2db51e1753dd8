use llm_output::experience::{Experience, SqliteStore};
use llm_output::{LlmOutput, Schema};
use llm_output_tests::types::Part;

fn store_of(requests: &[&str]) -> SqliteStore {
    let store = SqliteStore::in_memory().unwrap();
    for request in requests {
        store.add(u8::llm_schema(), &Experience::new(*request, "1")).unwrap();
    }
    store
}

fn found(store: &SqliteStore, request: &str) -> Vec<String> {
    store.search(u8::llm_schema(), request, 9).unwrap().iter().map(|one| one.request().to_owned()).collect()
}

#[test]
fn only_what_fits_is_recorded_as_clean_json_and_repeats_are_merged() {
    let (store, schema) = (SqliteStore::in_memory().unwrap(), Part::llm_schema());
    let id = store.add(schema, &Experience::new("bolts", "Sure: {Name: 'bolt', qty: '2'}").with_score(0.9)).unwrap();
    assert_eq!(store.add(schema, &Experience::new("bolts", r#"{"name": "bolt", "qty": 2}"#)), Ok(id));
    assert!(store.add(schema, &Experience::new("nuts", "{name: 'nut'}")).unwrap_err().to_string().contains("qty"));
    assert_eq!(store.types().unwrap(), ["Part"]);
    assert_eq!(
        store.list("Part").unwrap(),
        [Experience::new("bolts", r#"{"name":"bolt","qty":2}"#).with_score(0.9).with_id(id)]
    );
}

#[test]
fn the_most_similar_come_first_and_scores_count() {
    let requests = ["the invoice is wrong", "the parcel is late", "the parcel is lost", "nothing alike"];
    let store = store_of(&requests);
    assert_eq!(found(&store, "Is the PARCEL late?"), [requests[1], requests[2], requests[0]]);
    store.set_score(2, 1.0).unwrap();
    assert_eq!(found(&store, "parcel"), [requests[1], requests[2]]);
    store.set_score(2, 0.1).unwrap();
    assert_eq!(found(&store, "parcel"), [requests[2], requests[1]]);
    store.set_score(2, 0.0).unwrap();
    assert_eq!(found(&store, "parcel"), [requests[2]]);
    assert_eq!(store.set_score(99, 1.0), Ok(false));
    assert!([1.5, -0.1, f64::NAN].iter().all(|score| store.set_score(1, *score).is_err()));
}

#[test]
fn an_old_match_is_found_among_many_that_share_its_words() {
    let filler: Vec<String> =
        (0..600).map(|n| format!("{} {} {n}", ["red", "green", "blue"][n % 3], ["car", "van"][n % 2])).collect();
    let store = store_of(&["red blue van"].into_iter().chain(filler.iter().map(String::as_str)).collect::<Vec<_>>());
    assert_eq!(found(&store, "a van, blue and red")[0], "red blue van");
}

#[test]
fn chinese_japanese_and_accents() {
    let requests = [
        "请问北京明天的天气怎么样",
        "我想退货并且退款",
        "東京のホテルを予約したい",
        "パスワードを忘れました",
        "Café à Zürich",
    ];
    let store = store_of(&requests);
    for (asked, wanted) in ["上海天气", "怎样退款", "大阪でホテル", "ﾊﾟｽﾜｰﾄﾞ変更", "zurich"].into_iter().zip(requests)
    {
        assert_eq!(found(&store, asked)[0], wanted);
    }
}

#[test]
fn a_request_is_never_query_syntax() {
    let store = store_of(&["cats or dogs", "fish", "?!"]);
    for request in
        ["\"cats", "cats AND NOT dogs", "NEAR(cats dogs)", "terms:cats*", "cats'; DROP TABLE terms; --", "-cats\0^"]
    {
        assert_eq!(found(&store, request), ["cats or dogs"], "{request}");
    }
    assert_eq!((found(&store, "").len(), found(&store, "*").len(), found(&store, "?!").len()), (0, 0, 1));
}

#[test]
fn an_answer_that_no_longer_fits_is_not_shown_and_types_are_kept_apart() {
    let schema = |title: &str, most: u8| {
        format!(r#"{{"title": "{title}", "type": "integer", "maximum": {most}}}"#).parse::<Schema>().unwrap()
    };
    let store = SqliteStore::in_memory().unwrap();
    for number in 0..100 {
        store.add(&schema("Size", 99), &Experience::new(format!("size {number}"), number.to_string())).unwrap();
    }
    let responses = |schema: Schema| {
        store.search(&schema, "size", 3).unwrap().iter().map(|one| one.response().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(responses(schema("Size", 1)), ["1", "0"]);
    assert!(responses(schema("Weight", 99)).is_empty());
}

#[test]
fn deleting_and_capping() {
    let store = store_of(&["a x", "b x", "c x", "d x"]);
    assert_eq!((store.delete(4), store.delete(4), store.set_score(1, 0.9)), (Ok(true), Ok(false), Ok(true)));
    let capped = store.cap(2);
    assert_eq!(capped.add(u8::llm_schema(), &Experience::new("e x", "1")), Ok(5));
    assert_eq!((found(&capped, "x"), capped.count()), (vec!["a x".into(), "e x".into()], Ok(2)));
    assert_eq!((capped.trim(0), capped.types()), (Ok(2), Ok(vec![])));
}

#[test]
fn an_export_imports_whole_and_a_bad_line_adds_nothing() {
    let store = store_of(&["line\nbreak \u{2028} \"é\""]);
    store.add(u128::llm_schema(), &Experience::new("big", u128::MAX.to_string()).with_score(0.1 + 0.2)).unwrap();
    let exported = |store: &SqliteStore| {
        let mut bytes = Vec::new();
        store.export(&mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    };
    let (lines, copy) = (exported(&store), store_of(&[]));
    let rows = [
        ("{", "line 3"),
        (r#"{"type": "A", "request": "a"}"#, "response"),
        (r#"{"version": 3, "type": "A", "request": "a", "response": 1}"#, "format 3"),
    ];
    for (bad, words) in rows {
        let error = copy.import(format!("{lines}{bad}").as_bytes()).unwrap_err();
        assert!(error.to_string().contains(words) && copy.count() == Ok(0), "{error}");
    }
    assert_eq!(copy.import(format!("\u{feff}{lines}\r\n{lines}").as_bytes()), Ok(4));
    assert_eq!(exported(&copy), lines);
}
