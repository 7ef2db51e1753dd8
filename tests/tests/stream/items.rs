use llm_output::{Ending, LlmOutput, Parser, StreamEvent};
use llm_output_tests::types::{Move, Order, Part};

use crate::watch;

/// Each item, or the path of its problem, with how much of the reply had come.
fn items<T: LlmOutput, I: LlmOutput>(reply: &str, field: Option<&str>) -> Vec<(Result<I, String>, usize)> {
    let take = |stream: &mut llm_output::Stream<T>, length: usize| {
        let items = if let Some(field) = field { stream.items_in::<I>(field) } else { stream.items::<I>() };
        items.into_iter().map(move |item| (item.map_err(|error| error.problems()[0].path().to_owned()), length))
    };
    let (seen, mut stream) = watch::<T, _>(reply, take);
    stream.close(Ending::Unknown);
    seen.into_iter().flatten().chain(take(&mut stream, usize::MAX)).collect()
}

fn part(name: &str, qty: u32) -> Result<Part, String> {
    Ok(Part { name: name.into(), qty, note: None })
}

#[test]
fn each_item_comes_once_as_soon_as_it_is_finished() {
    assert_eq!(items::<Vec<u8>, u8>("[10, '20', 30]", None), [(Ok(10), 4), (Ok(20), 14), (Ok(30), 14)]);
    let reply = r#"[{"op": "turn", "degrees": 5}, {"op": "HALT"}]"#;
    let wanted = [(Ok(Move::Turn { degrees: 5 }), reply.find("},").unwrap() + 1), (Ok(Move::Halt), reply.len() - 1)];
    assert_eq!(items::<Vec<Move>, Move>(reply, None), wanted);
}

#[test]
fn items_of_a_field_are_repaired_and_checked_each_on_its_own() {
    let reply = "```json\n{Parts: [{name: 'a', qty: '1'}, {name: 'b', qty: -1}, {name: 'c', qty: 3}], total: 4}\n```";
    let (found, lengths): (Vec<_>, Vec<_>) = items::<Order, Part>(reply, Some("parts")).into_iter().unzip();
    assert_eq!(found, [part("a", 1), Err("parts[1].qty".into()), part("c", 3)]);
    assert!(lengths[0] < reply.find("'b'").unwrap() && lengths[2] < reply.find("total").unwrap(), "{lengths:?}");
}

#[test]
fn an_item_is_not_handed_out_before_it_is_whole() {
    let found = |reply: &str| {
        items::<Vec<String>, String>(reply, None).into_iter().map(|item| item.0.unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(found(r#"["say "hi", then go", "b"]"#), ["say \"hi\", then go", "b"]);
    assert_eq!(found(r#"["a", "cut o"#), ["a"]);
    assert_eq!(items::<Vec<u32>, u32>("[1, 23", None), [(Ok(1), 3)]);
}

#[test]
fn rows_calls_and_bullets_are_items_too() {
    let parts = |reply: &str| items::<Vec<Part>, Part>(reply, None).into_iter().map(|item| item.0).collect::<Vec<_>>();
    let replies = [
        "{\"name\": \"a\", \"qty\": 1}\n{\"name\": \"b\", \"qty\": 2}\n",
        "{\"parts\": [{\"name\": \"a\", \"qty\": 1}, {\"name\": \"b\", \"qty\": 2}]}",
        "<tool_call>{\"name\": \"f\", \"arguments\": {\"name\": \"a\", \"qty\": 1}}</tool_call>\n<tool_call>{\"name\": \"f\", \"arguments\": {\"name\": \"b\", \"qty\": 2}}</tool_call>",
        "- name: a\n  qty: 1\n- name: b\n  qty: 2",
    ];
    replies.into_iter().for_each(|reply| assert_eq!(parts(reply), [part("a", 1), part("b", 2)], "{reply}"));
}

#[test]
fn items_of_a_draft_are_withdrawn() {
    let mut stream = Parser::new().stream::<Vec<u8>>();
    stream.push("Maybe:\n[1, 2, 3]\n").unwrap();
    assert_eq!((stream.items::<u8>().len(), stream.next_event()), (3, Some(StreamEvent::Started)));
    stream.push("No.</think>\n[1, 5]").unwrap();
    assert_eq!((stream.next_event(), stream.items::<u8>()), (Some(StreamEvent::Withdrawn), vec![Ok(1), Ok(5)]));
}

#[test]
fn asking_for_a_list_that_the_type_lacks_is_an_error() {
    let error = Parser::new().stream::<Order>().items_in::<Part>("total").remove(0).unwrap_err();
    assert!(error.to_string().contains("\"total\""), "{error}");
}

#[test]
fn each_failing_item_has_its_own_line_and_column() {
    let (seen, _) = watch::<Vec<u8>, _>("[300, 1,\n  -1, 400]", |stream, _| stream.items::<u8>());
    let errors = seen.into_iter().flatten().filter_map(Result::err);
    let places: Vec<_> = errors.map(|error| (error.problems()[0].line(), error.problems()[0].column())).collect();
    assert_eq!(places, [(1, 2), (2, 3), (2, 7)]);
}
