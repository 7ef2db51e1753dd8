//! The time of a search in the experience store, at 10,000 and at 100,000 experiences.

use llm_output::LlmOutput;
use llm_output::experience::SqliteStore;
use llm_output_tests::timing::best_times;
use serde_json::json;

/// Requests of 8 to 24 words, out of 50,000 whose frequencies fall off as those of a language do.
fn requests(mut state: u64) -> impl Iterator<Item = String> {
    let mut unit = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1u64 << 53) as f64
    };
    std::iter::repeat_with(move || {
        let length = 8 + (unit() * 17.0) as usize;
        (0..length).map(|_| format!("w{} ", 50_000f64.powf(unit()) as u32)).collect()
    })
}

fn main() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let stores = [10_000, 100_000].map(|count| {
        let line = |request: String| {
            format!("{}\n", json!({"type": u8::llm_schema().name(), "request": request, "response": 1}))
        };
        let store = SqliteStore::open(folder.path().join(format!("{count}.db"))).expect("a new store");
        store.import(requests(1).take(count).map(line).collect::<String>().as_bytes()).expect("good lines");
        store
    });
    let shortened = |request: String| request.split_once(' ').map_or(String::new(), |(_, rest)| rest.to_owned());
    let kinds: [(&str, Vec<String>); 3] = [
        ("a new request", requests(2).take(50).collect()),
        ("an old request less one word", requests(1).take(50).map(shortened).collect()),
        ("only the commonest words", vec!["w1 w2 w3 w4 w5 w6".to_owned()]),
    ];
    for (request, whole) in kinds[1].1.iter().zip(requests(1)) {
        assert_eq!(stores[1].search(u8::llm_schema(), request, 3).expect("a search")[0].request(), whole);
    }
    println!("| request | 10,000, ms | 100,000, ms | ratio |\n|---|--:|--:|--:|");
    for (name, asked) in &kinds {
        let search = |store: &SqliteStore| {
            asked.iter().for_each(|request| {
                assert_eq!(store.search(u8::llm_schema(), request, 3).map(|found| found.len()), Ok(3))
            });
        };
        let times = best_times(&[&|| search(&stores[0]), &|| search(&stores[1])], 10);
        let each = |time: f64| time * 1e3 / asked.len() as f64;
        println!("| {name} | {:.2} | {:.2} | {:.1} |", each(times[0]), each(times[1]), times[1] / times[0]);
    }
}
