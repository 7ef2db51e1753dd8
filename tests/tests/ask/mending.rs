//! Only the faulty places of a large answer are asked for again.

use llm_output::ask::{Answer, AskEvent, Client, Dialect, Reply, Scripted, Strategy};
use llm_output::{Change, Ending, LlmOutput, Objection, Schema};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::tools::{Files, calling};
use crate::{ALL, Able};

#[derive(Clone, Debug, PartialEq, Deserialize, LlmOutput)]
struct Row {
    sku: String,
    #[llm(range(min = 1))]
    qty: u32,
}

#[derive(Debug, Deserialize, LlmOutput)]
#[allow(dead_code)]
struct Order {
    lines: Vec<Row>,
    total: u32,
}

fn rows() -> Vec<Row> {
    (0..200).map(|index| Row { sku: format!("part-{index}"), qty: index + 1 }).collect()
}

/// The list of [`rows`], with other text for some of them.
fn list(changed: &[(usize, &str)]) -> String {
    let mut all: Vec<String> =
        rows().iter().map(|row| format!(r#"{{"sku": "{}", "qty": {}}}"#, row.sku, row.qty)).collect();
    changed.iter().for_each(|(index, text)| all[*index] = (*text).to_owned());
    format!("[{}]", all.join(",\n"))
}

fn faulty() -> String {
    list(&[(137, r#"{"sku": "part-137", "qty": 0}"#)])
}

const PATCH: &str = r#"{"qty": 138}"#;

fn mended<T>(answer: &Answer<T>) -> Vec<String> {
    answer.attempts().iter().map(|attempt| attempt.mended_paths().join(" ")).collect()
}

#[test]
fn one_bad_field_of_200_costs_a_small_request_by_every_strategy() {
    for strategy in ALL {
        for dialect in [Dialect::OPENAI, Dialect::JSON_SCHEMA] {
            let is_wrapped =
                strategy.name().contains("tool") || (strategy, dialect) == (Strategy::Native, Dialect::OPENAI);
            let first = if is_wrapped { format!(r#"{{"answer": {}}}"#, faulty()) } else { faulty() };
            let reply = |text: &str| match strategy {
                Strategy::Native | Strategy::Text => Reply::new(text),
                _ => calling(&[("Array_of_Row", text)]),
            };
            let script = Scripted::new([reply(&first), reply(PATCH)]);
            let client = Client::new(Able(script.clone(), dialect)).strategies([strategy]);
            let answer = client.ask::<Vec<Row>>("List the rows.").wait().unwrap();
            assert_eq!((answer.value(), mended(&answer)), (&rows(), vec!["".into(), "[137].qty".into()]));
            assert_eq!(Vec::<Row>::from_llm_text(answer.message().text()).unwrap(), rows());

            let [first, second] = &script.requests()[..] else { panic!() };
            let added = second.messages().strip_prefix(first.messages()).unwrap();
            let added: String = added.iter().map(|message| message.text()).collect();
            assert!(added.len() < 2000 && added.contains("part-137"), "{added}");
            let schema =
                second.output_schema().or(second.tools().first()).map(|tool| tool.schema().parse::<Value>().unwrap());
            assert_eq!(
                schema.map(|schema| schema["required"].clone()),
                (strategy != Strategy::Text).then(|| json!(["qty"]))
            );
        }
    }
}

#[test]
fn the_request_shows_each_place_in_its_row() {
    let first =
        format!("Here:\n```json\n{{Lines: {}}}\n```", list(&[(3, "{sku: 'part-3'}"), (9, "{SKU: part-9, qty: many}")]));
    let script = Scripted::new([&first, "{qty: 4, qty_b: '10', total: 7}"]);
    let answer =
        Client::new(script.clone()).ask::<Order>("Read the order: 4 of part-3.\n10 of part-9.").wait().unwrap();
    assert_eq!((&answer.lines, answer.total), (&rows(), 7));
    insta::assert_snapshot!(script.requests()[1].messages().last().unwrap().text());
}

#[test]
fn all_else_stays_as_the_type_reads_it() {
    let first = list(&[
        (0, "{sku: +4412, qty: 1}"),
        (1, "{sku: 007, qty: 2}"),
        (2, "{sku: 1.10, qty: 3.0}"),
        (137, "{sku: a, qty: 0}"),
    ]);
    let expected = Vec::<Row>::from_llm_text(&first.replace("qty: 0", "qty: 138")).unwrap();
    let answer = Client::new(Scripted::new([&first, PATCH])).ask::<Vec<Row>>("a").wait().unwrap();
    assert_eq!((answer.value(), &*expected[0].sku), (&expected, "+4412"));
}

#[test]
fn a_validators_objection_is_mended_and_the_whole_is_checked_again() {
    let check = |all: Vec<Row>| async move {
        let odd = all.iter().position(|row| !row.sku.starts_with("part"));
        odd.map_or(Ok(()), |index| Err(Objection::new("no such part").at(format!("[{index}].sku"))))
    };
    let first = list(&[(5, "{sku: x, qty: 6}"), (8, "{sku: y, qty: 9}")]);
    let script = Scripted::new([&first, "{sku: part-5}", "{sku: part-8}"]);
    let answer = Client::new(script).ask::<Vec<Row>>("a").check(check).wait().unwrap();
    assert_eq!((answer.value(), mended(&answer)), (&rows(), ["", "[5].sku", "[8].sku"].map(String::from).into()));
}

#[test]
fn a_model_that_does_not_mend_is_asked_for_the_whole() {
    for (replies, paths) in [
        (vec![list(&[])], &["", "[137].qty"][..]),
        (vec![r#"[{"sku": "part-137", "qty": 138}]"#.into()], &["", "[137].qty"]),
        (vec![r#"{"sku": "part-12", "qty": 13}"#.into(), list(&[])], &["", "[137].qty", ""]),
        (vec![r#"{"qty": 1, "error": "not given"}"#.into(), list(&[])], &["", "[137].qty", ""]),
        (vec!["{qty: 0}".into(), list(&[])], &["", "[137].qty", ""]),
        (vec!["{qty: -1}".into(), PATCH.into()], &["", "[137].qty", "[137].qty"]),
    ] {
        let answer =
            Client::new(Scripted::new([vec![faulty()], replies].concat())).ask::<Vec<Row>>("a").wait().unwrap();
        assert_eq!((answer.value(), mended(&answer).join("|")), (&rows(), paths.join("|")));
    }
    let error =
        Client::new(Scripted::new([faulty(), "No.".into()])).max_requests(2).ask::<Vec<Row>>("a").wait().unwrap_err();
    assert_eq!((error.attempts().len(), error.reply_error().unwrap().problems()[0].path()), (2, "[137].qty"));
}

#[test]
fn a_small_a_cut_off_or_an_ambiguous_reply_and_a_problem_of_the_whole_are_asked_for_whole() {
    let is_mended = |client: fn(Client) -> Client, first: Reply| {
        let script = Scripted::new([first, Reply::new(list(&[]))]);
        let has_200 = |all: Vec<Row>| async move { if all.len() == 200 { Ok(()) } else { Err("some are missing") } };
        mended(&client(Client::new(script)).ask::<Vec<Row>>("a").validate(has_200).wait().unwrap())[1].contains("qty")
    };
    assert!(is_mended(|client| client, faulty().into()));
    assert!(!is_mended(|client| client.mend_from(usize::MAX), faulty().into()));
    assert!(!is_mended(|client| client.feedback(|_| "Encore.".into()), faulty().into()));
    for first in [
        Reply::new("[{sku: part-0, qty: 0}]"),
        Reply::new(faulty()).with_ending(Ending::Cut),
        Reply::new(list(&[(137, "{sku: part-137, qty: 1, qty: 2}")])),
        Reply::new(list(&[(137, "{sku: a, qty: 1}, {sku: b, qty: 1}")])),
    ] {
        assert!(!is_mended(|client| client, first));
    }
}

#[test]
fn a_quoted_value_is_mended_unless_its_whole_row_may_be_invented() {
    let schema: Schema = r#"{"type": "array", "items": {"type": "object", "required": ["who"], "properties": {
        "who": {"type": "string", "x-quoted": true}, "town": {"type": "string", "x-quoted": true}}}}"#
        .parse()
        .unwrap();
    let run = |last: &str, second: &str| {
        let list = |last: &str| format!("[{}{last}]", r#"{"who": "Ana", "town": "Oban"}, "#.repeat(30));
        let script = Scripted::new([list(last), second.replace("ALL", &list(""))]);
        let answer = Client::new(script).ask_with::<Vec<Value>>(&schema, "Ana is in Oban, Bo in Mull.").wait().unwrap();
        (answer.last().unwrap().clone(), mended(&answer).concat())
    };
    assert_eq!(
        run("{who: Bo, town: Rome}", "{town: mull}"),
        (json!({"who": "Bo", "town": "Mull"}), "[30].town".into())
    );
    assert_eq!(run("{who: Bo, town: Rome}", "{town: null}"), (json!({"who": "Bo"}), "[30].town".into()));
    assert_eq!(run("{who: Cy, town: Rome}", "ALL"), (json!({"who": "Ana", "town": "Oban"}), "".into()));
}

#[test]
fn a_streams_changes_set_the_mended_place() {
    let client = Client::new(Scripted::new([faulty(), PATCH.into()]));
    let mut stream = client.ask::<Vec<Row>>("a").stream();
    let (mut view, mut told, mut late) = (None, Vec::new(), Vec::new());
    while let Some(event) = stream.wait_next() {
        match event.unwrap() {
            AskEvent::Mending { paths, .. } => told = paths,
            AskEvent::Withdrawn => panic!("nothing is withdrawn"),
            _ => {}
        }
        let changes = stream.changes();
        changes.iter().for_each(|change| change.apply(&mut view));
        late.extend(changes.into_iter().filter(|_| !told.is_empty()));
    }
    assert_eq!((told, view.unwrap()), (vec!["[137].qty".into()], list(&[]).parse::<Value>().unwrap()));
    assert!(matches!(&late[..], [Change::Set { path, .. }] if json!(path)[0] == 137), "{late:?}");
}

#[test]
fn an_agents_final_answer_is_mended_and_its_history_goes_on() {
    let answered = calling(&[("final_answer", &format!(r#"{{"answer": {}}}"#, faulty()))]);
    for (script, first) in
        [(Scripted::with_tools as fn(Scripted) -> Scripted, answered), (|script| script, faulty().into())]
    {
        let script = script(Scripted::new([calling(&[("list_files", "{}")]), first, PATCH.into(), list(&[]).into()]));
        let client = Client::new(script);
        let run = |_: Files| async { Ok::<_, String>("a.txt".to_owned()) };
        let answer = client.ask::<Vec<Row>>("a").tools(run).wait().unwrap();
        assert_eq!((answer.value(), mended(&answer).concat()), (&rows(), "[137].qty".into()));
        assert!(answer.attempts()[2].messages().iter().any(|message| message.text().contains("a.txt")));
        let again = [answer.history(), &[llm_output::Message::user("Again.")]].concat();
        assert!(client.ask::<Vec<Row>>(again).tools(run).wait().is_ok());
    }
}

#[test]
fn a_part_of_a_long_document_is_mended() {
    let client = Client::new(Scripted::new([faulty(), PATCH.into()]));
    let found = client.ask_long::<Row>("List the rows.", "All the rows.").wait().unwrap();
    assert_eq!(found.into_items().into_iter().map(|item| item.into_value()).collect::<Vec<_>>(), rows());
}

#[test]
fn a_validators_path_counts_the_rows_that_are_left_after_dropping() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Quoted {
        #[llm(quoted)]
        sku: String,
        qty: u32,
    }
    let text = rows().iter().map(|row| row.sku.clone()).collect::<Vec<_>>().join(" ");
    let first = list(&[(3, "{sku: invented, qty: 1}"), (137, "{sku: part-137, qty: 0}")]);
    let check = |all: Vec<Quoted>| async move {
        let empty = all.iter().position(|row| row.qty == 0);
        empty.map_or(Ok(()), |index| Err(Objection::new("none").at(format!("[{index}].qty"))))
    };
    let client = Client::new(Scripted::new([&first, PATCH]));
    let answer = client.ask::<Vec<Quoted>>(text).drop_unquoted(true).check(check).wait().unwrap();
    assert!(answer.len() == 199 && answer.iter().all(|row| row.sku == format!("part-{}", row.qty - 1)));
}

#[test]
fn an_alias_is_mended_in_its_place_and_null_stays_null() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Loose {
        #[serde(alias = "quantity", default = "five")]
        #[llm(range(min = 1))]
        qty: Option<u8>,
    }
    fn five() -> Option<u8> {
        Some(5)
    }
    let first = format!("[{}{{quantity: 0}}]", "{qty: 1}, ".repeat(80));
    let answer = Client::new(Scripted::new([&first, "{qty: null}"])).ask::<Vec<Loose>>("a").wait().unwrap();
    assert_eq!((answer[80].qty, mended(&answer).concat()), (None, "[80].qty".into()));
}

#[test]
fn of_a_whole_answer_to_a_mending_request_only_the_faulty_places_are_taken() {
    let spoilt = list(&[(9, r#"{"sku": "part-9", "qty": 77}"#)]);
    let answer = Client::new(Scripted::new([faulty(), spoilt])).ask::<Vec<Row>>("a").wait().unwrap();
    assert_eq!(answer.value(), &rows());
}

#[test]
fn a_whole_answer_in_another_order_gives_no_value_by_its_position() {
    let numbers = |last: u32| (0..200).chain([last]).collect::<Vec<u32>>();
    let reversed: Vec<u32> = numbers(200).into_iter().rev().collect();
    let client = Client::new(Scripted::new([json!(numbers(999)).to_string(), json!(reversed).to_string()]));
    let answer = client.ask::<Vec<u8>>("a").wait().unwrap();
    assert!(answer.iter().copied().eq((0..=200).rev()));
}
