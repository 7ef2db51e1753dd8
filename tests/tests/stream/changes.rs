//! Applying every change gives the view, also of answers so long that most of them is left out of the comparison.

use std::collections::BTreeMap;

use llm_output::{Change, Ending, LlmOutput, Parser, Schema};
use llm_output_tests::invariants::{chunks, of_stream};
use llm_output_tests::types::{Move, Order, Part};
use proptest::prelude::*;
use serde_json::{Value, json};

fn text() -> impl Strategy<Value = String> {
    prop_oneof![8 => "[a-z é\"\n😀]{0,12}", 1 => "[A-Z ,é\"\n😀]{1100,1400}"]
}

fn parts() -> impl Strategy<Value = Vec<Value>> {
    prop::collection::vec((text(), 0..99u8).prop_map(|(name, qty)| json!({"name": name, "qty": qty})), 0..30)
}

fn any_json() -> impl Strategy<Value = Value> {
    prop_oneof![text().prop_map(Value::from), any::<i16>().prop_map(Value::from)].prop_recursive(3, 120, 24, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..24).prop_map(Value::from),
            prop::collection::btree_map("[a-z]{1,6}", inner, 0..24).prop_map(Value::from_iter),
        ]
    })
}

fn replies() -> impl Strategy<Value = (String, &'static Schema)> {
    let moves = prop::collection::vec((0..9u8).prop_map(|degrees| json!({"op": "turn", "degrees": degrees})), 0..40);
    let row = |parts: Vec<Value>| parts.iter().map(|part| format!("{part}\n")).collect();
    prop_oneof![
        parts()
            .prop_map(|parts| (json!({"parts": parts, "total": 1.5, "why": parts}).to_string(), Order::llm_schema())),
        parts().prop_map(|parts| (format!("Here: {:#}", json!({"items": parts})), Vec::<Part>::llm_schema())),
        parts().prop_map(move |parts| (row(parts), Vec::<Part>::llm_schema())),
        parts().prop_map(|parts| (json!([parts, 7, parts]).to_string(), <(Vec<Part>, u8, Value)>::llm_schema())),
        moves.prop_map(|moves| (
            json!({"a": moves, "b": moves}).to_string(),
            BTreeMap::<String, Vec<Move>>::llm_schema()
        )),
        any_json().prop_map(|value| (json!([value]).to_string(), Value::llm_schema())),
        text().prop_map(|text| (text, String::llm_schema())),
        text().prop_map(|text| (Value::from(text).to_string(), String::llm_schema())),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32, rng_seed: proptest::test_runner::RngSeed::Fixed(14), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn after_each_chunk_the_changes_give_the_view((reply, schema) in replies(), seed in 0..1000u64) {
        of_stream(&Parser::new(), schema, &reply, 8 * seed + 6);
    }
}

#[test]
fn a_key_does_not_show_while_only_the_call_around_its_value_has_come() {
    let mut stream = Parser::new().stream::<Value>();
    stream.push(r#"{"id": 1, "tags": wrap({"#).unwrap();
    stream.changes();
    assert_eq!(stream.json().as_deref(), Some(r#"{"id":1}"#));
}

#[test]
fn the_changes_of_a_long_answer_are_about_as_long_as_it_is() {
    let parts: Vec<Value> =
        (0..300).map(|qty| json!({"name": "long ".repeat(if qty == 9 { 2000 } else { 1 }), "qty": qty})).collect();
    let (reply, mut stream, mut sent) = (Value::from(parts).to_string(), Parser::new().stream::<Vec<Part>>(), 0);
    for chunk in chunks(&reply, 6) {
        stream.push(chunk).unwrap();
        sent += stream.changes().iter().map(|change| serde_json::to_string(change).unwrap().len()).sum::<usize>();
    }
    stream.close(Ending::Stopped);
    assert_eq!(stream.changes(), []);
    assert!((reply.len()..4 * reply.len()).contains(&sent), "{sent} bytes for {}", reply.len());
}

#[test]
fn a_draft_is_withdrawn() {
    let mut stream = Parser::new().stream::<Vec<u8>>();
    stream.push("Perhaps [1, 2, ").unwrap();
    assert_eq!(serde_json::to_value(stream.changes()).unwrap(), json!([{"op": "set", "path": [], "value": [1, 2]}]));
    stream.push("3]</think>").unwrap();
    assert_eq!(stream.changes(), [Change::Withdrawn]);
}

#[test]
fn a_call_with_no_arguments_in_a_row_takes_nothing_of_the_next() {
    #[derive(Debug, serde::Deserialize, LlmOutput)]
    #[serde(tag = "tool", rename_all = "snake_case")]
    enum Tool {
        ListTrips,
        CancelTrip {
            #[allow(dead_code)]
            id: u8,
        },
    }
    let (empty, cancel) = ("<function=list_trips>\n", "<function=cancel_trip>\n<parameter=id>\n4\n</parameter>\n");
    let reply = [cancel, empty, cancel].map(|call| format!("<tool_call>\n{call}</function>\n</tool_call>\n")).concat();
    (0..16).for_each(|seed| of_stream(&Parser::new(), Vec::<Tool>::llm_schema(), &reply, seed));
}

#[test]
fn an_integer_of_more_than_64_bits_is_shown() {
    let mut stream = Parser::new().stream::<Vec<u128>>();
    stream.push("[99999999999999999999, ").unwrap();
    assert_eq!(serde_json::to_value(stream.changes()).unwrap(), json!([{"op": "set", "path": [], "value": [1e20]}]));
}
