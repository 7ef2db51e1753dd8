use llm_output::{ErrorKind, LlmOutput, Parser};
use llm_output_tests::damage::Damage;
use llm_output_tests::types::{Order, Task};
use llm_output_tests::{cases, hostile, invariants};
use serde_json::{Value, json};

#[test]
fn every_case_in_any_chunks_finishes_as_it_parses() {
    for case in cases::all() {
        let schema = case.schema.as_ref().unwrap_or(Value::llm_schema());
        (0..6).for_each(|seed| invariants::of_stream(&case.parser(), schema, &case.input, seed));
    }
}

#[test]
fn the_view_of_damaged_json_ends_as_its_value_in_any_chunks() {
    let parts = json!([{"name": "a \"b\" é\n😀", "qty": 10, "note": null}, {"name": "it's {x}", "qty": 200, "note": "<think>"}]);
    let order = json!({"parts": parts, "total": -12.5});
    let mut waiting = 0;
    for seed in 0..400 {
        let reply = Damage::new(seed).write(&order) + "\n";
        invariants::of_stream(&Parser::new(), Order::llm_schema(), &reply, seed);
        let mut stream = Parser::new().stream::<Order>();
        invariants::chunks(&reply, seed).for_each(|chunk| stream.push(chunk).unwrap());
        let view = stream.json().and_then(|view| serde_json::from_str::<Order>(&view).ok());
        let value = stream.finish().unwrap().into_value();
        assert!(view.as_ref().is_none_or(|view| *view == value), "{reply}");
        waiting += usize::from(view.is_none());
    }
    // Before a first bare key a string may not have ended, which only the reply's end can tell.
    assert!(waiting < 20, "{waiting}");
}

#[test]
fn hostile_replies_stream_to_what_they_parse_as() {
    for hostile in hostile::replies(3000) {
        invariants::of_stream(&Parser::new().tag("CONTENT"), Order::llm_schema(), &hostile.reply, 3);
    }
}

#[test]
fn a_limit_is_told_at_once() {
    let mut long = Parser::new().max_size(8).stream::<Task>();
    assert_eq!([long.push("{\"name\":").is_ok(), long.push("1").is_ok(), long.push("").is_ok()], [true, false, false]);
    assert_eq!(long.finish().unwrap_err().kind(), ErrorKind::Limit);
    let mut deep = Parser::new().stream::<Value>();
    let failure = (1..200).find_map(|depth| Some((depth, deep.push("[").err()?.kind())));
    assert!(matches!(failure, Some((129 | 130, ErrorKind::Limit))), "{failure:?}");
}

#[test]
fn a_view_does_not_depend_on_how_often_one_was_taken() {
    let reply = r#"<think>{"parts": []}?</think>{"parts": [{"name": "a long bolt", "qty": 10}], "total": 2}"#;
    let mut watched = Parser::new().stream::<Order>();
    for end in 1..=reply.len() {
        watched.push(&reply[end - 1..end]).unwrap();
        watched.changes();
        let mut unwatched = Parser::new().stream::<Order>();
        (0..end).for_each(|at| unwatched.push(&reply[at..=at]).unwrap());
        assert_eq!(unwatched.json(), watched.json(), "{}", &reply[..end]);
    }
}
