//! A model that is asked again, and sends only a part of its answer.

use llm_output::ask::{AskErrorKind, Client, Dialect, Reply, Scripted, Strategy, Tools};
use llm_output::{Ending, Schema};
use llm_output_tests::types::Part;
use serde_json::{Value, json};

use crate::Able;

fn part(number: usize) -> Value {
    json!({"name": format!("bolt {number}"), "qty": number % 7})
}

/// Parts from 0 on, of which these have no number for a quantity.
fn parts(count: usize, faulty: &[usize]) -> Value {
    let spoilt = |number| json!({"name": format!("bolt {number}"), "qty": "some"});
    (0..count).map(|number| if faulty.contains(&number) { spoilt(number) } else { part(number) }).collect()
}

fn only(numbers: impl IntoIterator<Item = usize>) -> Value {
    numbers.into_iter().map(part).collect()
}

fn list_of_parts() -> Value {
    let fields = json!({"name": {"type": "string"}, "qty": {"type": "integer"}});
    json!({"type": "array", "items": {"type": "object", "properties": fields, "required": ["name", "qty"]}})
}

fn object(fields: Value) -> Value {
    json!({"type": "object", "properties": fields})
}

fn contact() -> Value {
    let text = json!({"type": ["string", "null"]});
    object(json!({"name": text, "city": text, "age": {"type": ["integer", "null"]}}))
}

/// Whether `second` is taken after `first`, which a validator refuses if the schema does not.
fn is_taken(schema: &Value, first: impl Into<Reply>, second: &Value) -> bool {
    is_taken_after(schema, first, "no", second)
}

fn is_taken_after(schema: &Value, first: impl Into<Reply>, objection: &'static str, second: &Value) -> bool {
    let (schema, first): (Schema, Reply) = (schema.to_string().parse().unwrap(), first.into());
    let [outcome, with_mending] = [usize::MAX, 0].map(|mend_from| {
        let script = Scripted::new([first.clone(), second.to_string().into()]);
        let ask = Client::new(script.clone()).max_requests(2).mend_from(mend_from).ask_with::<Value>(&schema, "a");
        ask.validate(|_| std::future::ready(if script.requests().len() == 1 { Err(objection) } else { Ok(()) })).wait()
    });
    if let (Err(_), Ok(mended)) = (&outcome, &with_mending) {
        assert!(mended.value() != second && !mended.attempts()[1].mended_paths().is_empty(), "{second}");
    }
    assert!(outcome.is_err() || with_mending.is_ok(), "{second}");
    if let Err(error) = &outcome {
        assert!(error.kind() == AskErrorKind::Unfit && error.to_string().contains("expected the whole"), "{error}");
    }
    outcome.is_ok()
}

#[test]
fn a_part_is_not_taken_for_the_whole() {
    let list = list_of_parts();
    let numbers = json!({"type": "array", "items": {"type": "integer", "maximum": 99}});
    let order = object(json!({"title": {"type": "string"}, "lines": list, "spare": list}));
    let orders = json!({"type": "array", "items": order});
    let counts = json!({"type": "object", "additionalProperties": {"type": "integer"}});
    let half: Vec<usize> = (0..200).step_by(2).collect();
    let optional = json!({"anyOf": [list, {"type": "null"}]});
    let texts = json!({"type": "array", "items": {"type": "string"}});
    let optional_order = json!({"anyOf": [order, {"type": "null"}]});
    let mut required = contact();
    required["required"] = json!(["name", "city", "age"]);
    let contacts = json!({"type": "array", "items": required});
    let bo = |age: Value| json!({"name": "Bo", "city": "Oban", "age": age});
    let homeless = |age: u8| json!({"name": "Bo", "city": null, "age": age});
    let rows = [
        (&list, parts(200, &[137]), part(137)),
        (&list, parts(200, &[137]), only([137])),
        (&list, parts(200, &[0]), only([0])),
        (&list, parts(200, &[3, 137]), only([3, 137])),
        (&list, parts(200, &[137]), only(0..138)),
        (&list, parts(200, &[137]), json!([])),
        (&list, parts(200, &half), only(half.clone())),
        (&list, parts(2, &[1]), only([1])),
        (&list, parts(3, &[0, 2]), only([0, 2])),
        (&list, json!({"answer": parts(9, &[0])}), only([0])),
        (&list, json!({"name": "Answer", "arguments": {"answer": parts(9, &[0])}}), only([0])),
        (&numbers, json!([1, 300]), json!([30])),
        (&order, json!({"title": "a", "Lines": parts(9, &[4])}), json!({"title": "a", "lines": only([4])})),
        (&order, json!({"title": [], "lines": parts(9, &[])}), json!({"title": "a", "lines": only(0..3)})),
        (&order, json!({"lines": parts(9, &[4]), "spare": only([1])}), json!({"lines": parts(9, &[])})),
        (
            &orders,
            json!([{"lines": only(0..4)}, {"lines": parts(2, &[0])}]),
            json!([{"lines": only(0..1)}, {"lines": only(0..2)}]),
        ),
        (&contact(), json!({"name": "Bo", "city": "Oban", "age": "old"}), json!({"age": 70})),
        (&contact(), json!({"name": "Bo", "age": "old"}), json!({"name": null, "city": null, "age": 70})),
        (&counts, json!({"a": 1, "b": "many", "c": 3}), json!({"b": 2})),
        (&numbers, json!([1, 2, 500, 4]), json!([1, 2, 50])),
        (&numbers, json!([5, 5, 5, 5, 7, 500]), json!([5, 7, 50])),
        (&list, parts(40, &[0, 1, 2, 3]), only(0..36)),
        (&required, json!({"name": "Bo", "city": "Oban", "age": "old"}), json!({"name": null, "city": "", "age": 70})),
        (&contacts, json!([bo("old".into()), bo(1.into()), bo(2.into())]), (0..3).map(homeless).collect()),
        (&optional, parts(9, &[4]), json!(null)),
        (&counts, json!({"a": 1, "b": "many", "c": 3, "d": 4}), json!({"a": 1, "b": 2, "c": 3})),
        // Many rows have one wrong field.
        (&list, parts(200, &half), only((1..200).step_by(2))),
        (&list, parts(3, &[0, 1, 2]), only([0])),
        (&list, parts(3, &[0, 1, 2]), json!([])),
        (&list, parts(200, &Vec::from_iter(0..200)), only([0])),
        (&numbers, json!([200, 500, 700]), json!([20])),
        (&optional_order, json!({"title": [], "lines": parts(5, &[])}), json!(null)),
        (&required, bo("old".into()), json!({"name": "unchanged", "city": "Same as before", "age": 70})),
        (&contacts, json!([bo("old".into())]), json!([{"name": "unchanged", "city": "Oban", "age": 70}])),
        (&texts, json!(["nut", "pin", {}]), json!(["unchanged", "unchanged", "bolt"])),
        // A validator names no place.
        (&required, bo(700.into()), json!({"name": "unchanged", "city": "unchanged", "age": 70})),
        (&optional, parts(40, &[]), json!(null)),
        (&counts, (0..30).map(|number| (format!("k{number}"), number)).collect(), json!({})),
        (&texts, (0..30).map(|number| format!("name{number}")).collect(), json!(["Name 3!?x", "Name 9!?x"])),
        (&list, parts(200, &[]), json!([{"name": "bolt 137", "qty": 99}])),
        (
            &order,
            json!({"lines": parts(3, &[])}),
            json!({"lines": [{"name": "bolt 1", "qty": 9}, {"name": "bolt 2", "qty": 9}]}),
        ),
        (&contact(), json!({"name": "Bo", "city": "Oban", "age": 700}), json!({"age": 70})),
    ];
    for (schema, first, second) in rows {
        assert!(!is_taken(schema, first.to_string(), &second), "{first:.200} {second}");
    }
    let whole = parts(200, &[]).to_string();
    assert!(!is_taken(&list, Reply::new(&whole[..3000]).with_ending(Ending::Cut), &only(190..200)));
    for first in ["| name | qty |\n|---|---|\n| a | some |\n| b | 2 |", "- name: a\n  qty: some\n- name: b\n  qty: 2"] {
        assert!(!is_taken(&list, first, &json!([{"name": "a", "qty": 5}])), "{first}");
        assert!(is_taken(&list, first, &json!([{"name": "b", "qty": 2}])), "{first}");
    }
    assert!(!is_taken(&list, only(0..5).to_string().replace(']', ", ...]"), &only([1])));
    assert!(!is_taken(&numbers, "- 500\n- 2\n- 3", &json!([5])));
    assert!(!is_taken(&contact(), "age: old\nname: Bo\ncity: Rome", &json!({"age": 5})));
    let tagged = object(json!({"all": numbers, "tags": {"type": "array", "maxItems": 3}}));
    assert!(!is_taken(
        &tagged,
        Reply::new(r#"{"all": [1, 2, 3, 4, 5"#).with_ending(Ending::Cut),
        &json!({"all": [5, 6]})
    ));
    let rows: String =
        (0..9).map(|row| format!("| bolt {row} | {} |\n", if row == 7 { "some" } else { "1" })).collect();
    assert!(!is_taken(&list, format!("| name | qty |\n|---|---|\n{rows}"), &only([7])));
}

#[test]
fn after_a_cut_the_list_starts_again_and_is_no_shorter() {
    let cut = format!(r#"{}, {{"name": "bol"#, only(0..15).to_string().trim_end_matches(']'));
    let is_taken = |second: Value| is_taken(&list_of_parts(), Reply::new(&cut).with_ending(Ending::Cut), &second);
    assert_eq!([15..30, 15..60, 0..15, 0..16, 0..30].map(only).map(is_taken), [false, false, false, true, true]);
}

#[test]
fn a_list_that_was_closed_before_the_cut_may_be_worded_anew() {
    let plan = object(json!({"ideas": {"type": "array", "items": {"type": "string"}}, "essay": {"type": "string"}}));
    let cut = Reply::new(r#"{"ideas": ["Sell online", "Open a stall", "Hire help"], "essay": "First of"#);
    let second = json!({"ideas": ["Go online", "Rent a stall", "Get help"], "essay": "Short."});
    assert!(is_taken(&plan, cut.with_ending(Ending::Cut), &second));
}

/// Whether each of `seconds` is taken after `first` was cut off.
fn are_taken_after_cut<const N: usize>(schema: &Value, first: &str, seconds: [Value; N]) -> [bool; N] {
    seconds.map(|second| is_taken(schema, Reply::new(first).with_ending(Ending::Cut), &second))
}

#[test]
fn a_list_is_not_taken_up_at_its_cut_or_shortly_before() {
    let numbers = json!({"type": "array", "items": {"type": "integer"}});
    let seconds = [json!([5, 1, 3, 4, 4, 5, 2, 1, 1, 3, 2, 2]), json!([14, 15, 13, 14, 12, 15, 11, 13, 14])];
    assert_eq!(are_taken_after_cut(&numbers, "[14, 15, 13, 14, 12, 15, 11, ", seconds), [false, true]);
    let seconds = [json!([5, 1, 3, 4, 4, 5, 2]), json!([4, 5, 3, 4, 2, 1])];
    assert_eq!(are_taken_after_cut(&numbers, "[4,5,3,4,2,", seconds), [false, true]);
    let scores = json!({"type": "array", "items": {"type": "array"}});
    let restart = json!([[1, 5], [2, 3], [3, 9], [4, 8], [5, 7]]);
    assert_eq!(are_taken_after_cut(&scores, "[[1, 4], [2, 3], [3, 9], [4, 8], [5", [restart]), [true]);
    let first = r#"[{"name": "bolt 0", "qty": 0}, {"na"#;
    assert_eq!(are_taken_after_cut(&list_of_parts(), first, [only(1..4), only([0]), only(0..2)]), [false, false, true]);
    let first = r#"[{"name": "bolt 0", "qty": 0}, {"name": "bol"#;
    assert_eq!(are_taken_after_cut(&list_of_parts(), first, [only(1..4), only(0..4)]), [false, true]);
    let first = format!(r#"{}, {{"name": "bol"#, only(0..4).to_string().trim_end_matches(']'));
    assert_eq!(are_taken_after_cut(&list_of_parts(), &first, [only(1..9), only((0..9).rev())]), [false, true]);
}

#[test]
fn after_a_cut_the_items_may_be_shortened() {
    let texts = json!({"type": "array", "items": {"type": "string"}});
    let first = r#"["The battery lasts for two full days", "The screen is bright in sunlight", "The camera is we"#;
    let seconds = [json!(["Two-day battery", "Bright screen", "Weak camera"]), json!(["Weak camera", "Cheap", "Loud"])];
    assert_eq!(are_taken_after_cut(&texts, first, seconds), [true, false]);
}

#[test]
fn a_list_under_no_key_or_a_wrong_one_is_owed_too() {
    let order = object(json!({"lines": list_of_parts(), "note": {"type": "string"}}));
    for first in [parts(6, &[1]), json!({"products": parts(6, &[])})] {
        let is_taken = |lines: Value| is_taken(&order, first.to_string(), &json!({"lines": lines, "note": "a"}));
        assert_eq!([only([1]), parts(6, &[])].map(is_taken), [false, true], "{first}");
    }
}

#[test]
fn a_list_under_no_key_may_be_unwrapped_spread_or_shortened_to_its_limit() {
    let owner = object(json!({"name": {"type": "string"}, "qty": {"maximum": 5}, "parts": list_of_parts()}));
    let first = json!([{"name": "Ann", "qty": 30, "parts": []}]).to_string();
    assert!(is_taken(&owner, first, &json!({"name": "Ann", "qty": 3, "parts": []})));
    let two = object(json!({"in": list_of_parts(), "out": list_of_parts()}));
    assert!(is_taken(&two, json!({"all": only(0..6)}).to_string(), &json!({"in": only(0..2), "out": only(2..6)})));
    let few = object(json!({"items": {"type": "array", "maxItems": 2}}));
    assert!(is_taken(&few, only(0..6).to_string(), &json!({"items": only(0..2)})));
}

#[test]
fn a_sentence_that_was_right_does_not_become_a_stand_in() {
    let review = object(json!({"summary": {"type": "string"}, "stars": {"type": "integer", "maximum": 5}}));
    let first = json!({"summary": "The customer likes the motor but finds the lid hard to clean.", "stars": 8});
    let is_taken = |summary: &str| is_taken(&review, first.to_string(), &json!({"summary": summary, "stars": 4}));
    for summary in ["", "See previous response", "unverändert", "同上", "N/A", "The customer likes the motor..."] {
        assert!(!is_taken(summary), "{summary}");
    }
    for summary in
        ["Likes the motor, lid hard to clean.", "A strong blender, though washing its top takes real effort."]
    {
        assert!(is_taken(summary), "{summary}");
    }
}

#[test]
fn a_map_keeps_the_entries_that_could_be_corrected_and_a_set_owes_each_item_once() {
    let prices = json!({"type": "object", "additionalProperties": {"type": "number"}});
    let first = json!({"a": "one", "b": "two", "c": "three"}).to_string();
    assert!(!is_taken(&prices, first.clone(), &json!({"a": 1})));
    assert!(is_taken(&prices, first, &json!({"a": 1, "b": 2, "c": 3})));
    assert!(is_taken(&prices, json!({"a": "one", "b": null, "c": null}).to_string(), &json!({"a": 1})));
    let names = json!({"type": "array", "items": {"type": "string"}, "uniqueItems": true});
    let first = json!(["Ana", "Bo", "Ana", "Cy", "Bo"]).to_string();
    assert!(is_taken(&names, first.clone(), &json!(["Ana", "Bo", "Cy"])));
    assert!(!is_taken(&names, first, &json!(["Ana", "Cy"])));
}

#[test]
fn labels_that_recur_before_a_cut_are_all_owed_unless_they_go_in_a_circle() {
    let levels = json!({"type": "array", "items": {"enum": ["low", "high"]}});
    let is_taken = |first: &[&str], second: &[&str]| {
        let cut = Reply::new(json!(first).to_string().replace(']', ",")).with_ending(Ending::Cut);
        is_taken(&levels, cut, &json!(second))
    };
    let labels: Vec<&str> = (0..60_u32).map(|number| ["low", "high"][number.count_ones() as usize % 2]).collect();
    assert!(!is_taken(&labels[..50], &["low", "high"]));
    assert!(is_taken(&labels[..50], &labels));
    assert!(is_taken(&["low", "high"].repeat(25), &["low", "high"]));
}

#[test]
fn an_answer_that_is_rightly_shorter_is_taken() {
    let list = list_of_parts();
    let mut short = list.clone();
    short["maxItems"] = 3.into();
    let dates = json!({"type": "array", "items": {"type": "string", "format": "date"}});
    let by_name = json!({"type": "object", "additionalProperties": list["items"]});
    let tagged = object(json!({"name": {"type": "string"}, "sizes": {"type": "array", "items": {"maximum": 99}}}));
    let texts = json!({"type": "array", "items": {"type": "string"}});
    let numbers = json!({"type": "array", "items": {"type": "integer", "maximum": 99}});
    let half: Vec<usize> = (0..200).step_by(2).collect();
    let rows = [
        (&list, parts(200, &[137]), parts(200, &[])),
        (&list, parts(200, &[137]), only((0..200).rev())),
        (&list, parts(200, &[3, 137]), only((0..200).filter(|number| ![3, 137].contains(number)))),
        (&list, parts(200, &half[..10]), only((0..200).filter(|number| !half[..10].contains(number)))),
        (&list, parts(2, &[1]), only([0])),
        (&list, parts(1, &[0]), json!([])),
        (&list, json!([{"Name": "bolt 2", "qty": "two"}, {"name": "nut"}]), only([2])),
        (&numbers, json!([1, 300]), json!([1])),
        (&numbers, json!([1, 300, 400, 4]), json!([1, 30, 4])),
        (&list, json!([{"name": "nut", "qty": 1, "why": "so"}, {"name": "pin"}]), json!([{"name": "nut", "qty": 1}])),
        (&short, parts(9, &[]), only([8, 2])),
        (&short, parts(9, &[]), only([77])),
        (&short, parts(9, &[1]), only(0..3)),
        (&contact(), json!({"name": "Bo", "city": "Oban", "age": "old"}), json!({"name": "Bo", "city": "Oban"})),
        (&contact(), json!({"city": "N/A", "mood": "glad", "age": "old"}), json!({"city": null, "age": 70})),
        (&contact(), json!({"age": "old"}), json!({})),
        (&dates, json!(["March 5, 2024", "soon"]), json!(["2024-03-05"])),
        (&json!({"type": "array", "items": {"type": "boolean"}}), json!(["yes", "maybe", "no"]), json!([true, false])),
        (&by_name, json!({"a": part(1), "b": {"name": "nut", "qty": "some"}}), json!({"a": part(1)})),
        (&tagged, json!({"name": "Bo", "sizes": [300]}), json!({"name": "Bo"})),
        (&texts, json!(["up", {}]), json!(["up", "unchanged"])),
        (&texts, json!(["up", "unchanged", {}]), json!(["unchanged", "up", "down"])),
        // A validator may want fewer, or other ones.
        (&list, parts(12, &[]), only([5, 6, 7])),
        (&list, parts(9, &[]), json!([])),
        (&texts, json!(["a", "b", "c", "d", "e", "f"]), json!(["a to c", "d to f"])),
        (&contact(), json!({"name": "Bo", "city": "Oban", "age": 7}), json!({"name": "Bo"})),
    ];
    for (schema, first, second) in rows {
        assert!(is_taken(schema, first.to_string(), &second), "{first} {second}");
    }
    let looping = format!("[{}, {}", part(0), format!("{}, ", part(1)).repeat(99));
    assert!(is_taken(&list, Reply::new(looping).with_ending(Ending::Cut), &only(0..2)));
    assert!(is_taken(&list, format!("{}\nor\n{}", only(0..2), only(5..9)), &only(0..2)));
}

#[test]
fn an_objection_with_no_path_accounts_only_for_what_it_speaks_of() {
    let corrected = json!({"name": "bolt 137", "qty": 99});
    let with_correction = |numbers: std::ops::Range<usize>| -> Value {
        numbers.map(|number| if number == 137 { corrected.clone() } else { part(number) }).collect()
    };
    let rows = [
        ("bolt 137 is wrong", with_correction(136..139), false),
        ("bolt 137 is wrong", with_correction(0..150), false),
        ("bolt 137 is wrong", only(0..100), false),
        ("a quantity must be at least 1", only(0..100), false),
        ("no", only([5, 6, 7]), false),
        ("no", json!([]), false),
        ("a quantity must be greater than 0", json!([]), false),
        ("row 7 has no quantity", only(0..7), false),
        ("give exactly 1", json!([{"name": "all bolts", "qty": 594}]), true),
        ("bolt 137 is wrong", with_correction(0..199), true),
        ("bolt 137 is wrong", only((0..200).filter(|number| *number != 137)), true),
        ("a quantity is 0", only((0..200).filter(|number| number % 7 != 0)), true),
        ("give at most 3", only([5, 6, 7]), true),
        ("give fewer than 4", only([5, 6, 7]), true),
    ];
    for (objection, second, is_whole) in rows {
        let is_taken = is_taken_after(&list_of_parts(), parts(200, &[]).to_string(), objection, &second);
        assert_eq!(is_taken, is_whole, "{objection}: {second:.80}");
    }
}

#[test]
fn a_validator_that_names_the_first_faulty_item_lets_the_others_go_too() {
    let is_taken = |second: &str| {
        let ask = Client::new(Scripted::new(["[3, -1, 5, -2, 8]", second])).max_requests(2).ask::<Vec<i32>>("a");
        let first_negative = |numbers: Vec<i32>| numbers.iter().position(|number| *number < 0);
        let objection = |at: usize| llm_output::Objection::new("no negative numbers").at(format!("[{at}]"));
        ask.check(move |numbers| std::future::ready(first_negative(numbers).map(objection).map_or(Ok(()), Err)))
            .wait()
            .is_ok()
    };
    assert_eq!(["[3, 5, 8]", "[3, 1, 5]", "[5, 8]"].map(is_taken), [true, false, false]);
}

#[test]
fn a_part_that_is_still_faulty_does_not_take_the_place_of_the_whole() {
    let replies = [parts(6, &[2]), parts(4, &[2]), parts(4, &[]), parts(6, &[])];
    let client = Client::new(Scripted::new(replies.map(|list| list.to_string())));
    assert_eq!(client.ask::<Vec<Part>>("a").wait().unwrap().len(), 6);
}

#[test]
fn the_whole_reply_goes_back_until_a_whole_one_comes() {
    for strategy in [Strategy::Native, Strategy::ToolCall, Strategy::Text] {
        let replies = [parts(200, &[137]), json!([{"name": "bolt 137", "qty": "a few"}]), only([137]), parts(200, &[])];
        let script = Scripted::new(replies.map(|list| match strategy {
            Strategy::Text => Reply::new(list.to_string()),
            Strategy::Native => Reply::new(json!({"answer": list}).to_string()),
            _ => Reply::new("").with_call("answer", json!({"answer": list}).to_string()),
        }));
        let client = Client::new(Able(script.clone(), Dialect::OPENAI)).strategies([strategy]).mend_from(usize::MAX);
        assert_eq!(client.ask::<Vec<Part>>("a").wait().unwrap().len(), 200);
        let last = script.requests()[3].messages().to_vec();
        assert!(last[1].text().contains("bolt 199"), "{strategy}");
        assert!(last[2].text().contains("[137].qty") && last[2].text().contains("it had 200"), "{}", last[2].text());
    }
}

#[test]
fn a_stream_and_an_agents_answer_are_held_to_the_same() {
    let script = || Scripted::new([parts(30, &[20]), only([20]), parts(30, &[])].map(|list| list.to_string()));
    let agent = Client::new(script()).ask::<Vec<Part>>("a").tools_with(&Tools::<()>::new(), |()| async { Err("none") });
    assert_eq!(agent.wait().unwrap().len(), 30);
    let mut stream = Client::new(script()).ask::<Vec<Part>>("a").stream();
    let Some(Ok(llm_output::ask::AskEvent::Done(answer))) = std::iter::from_fn(|| stream.wait_next()).last() else {
        panic!()
    };
    assert_eq!(answer.len(), 30);
}

#[test]
fn a_word_for_nothing_is_an_item_in_a_list_of_strings() {
    let levels = json!({"type": "array", "items": {"enum": ["none", "low", "high"]}});
    let first = json!(["none", "low", "none", "severe"]).to_string();
    assert!(!is_taken(&levels, first.clone(), &json!(["low", "high"])));
    assert!(is_taken(&levels, first, &json!(["none", "low", "none", "high"])));
}

#[test]
fn an_agent_that_calls_a_tool_before_its_correction_is_held_to_the_whole_too() {
    #[derive(serde::Deserialize, llm_output::LlmOutput)]
    enum Tool {
        Look,
    }
    let length_after = |second: Value| {
        let [first, second, whole] = [parts(5, &[1]), second, parts(5, &[])].map(|list| Reply::new(list.to_string()));
        let script = Scripted::new([first, Reply::new("").with_call("Look", "{}"), second, whole]).with_tools();
        let look = |Tool::Look| async { Ok::<_, String>("1".to_owned()) };
        Client::new(script).ask::<Vec<Part>>("a").tools(look).wait().unwrap().len()
    };
    // It may learn from the tool that its rows were wrong.
    assert_eq!([only([1]), only([8, 9]), only([0, 1]), only([9])].map(length_after), [5, 2, 2, 1]);

    let cut = Reply::new(only(0..15).to_string().replace(']', ",")).with_ending(Ending::Cut);
    let [rest, whole] = [only(15..30), only(0..30)].map(|list| Reply::new(list.to_string()));
    let script = Scripted::new([cut, Reply::new("").with_call("Look", "{}"), rest, whole]).with_tools();
    let agent = Client::new(script).ask::<Vec<Part>>("a").tools(|Tool::Look| async { Ok::<_, String>("1".to_owned()) });
    assert_eq!(agent.wait().unwrap().len(), 30);
}
