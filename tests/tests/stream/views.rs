use std::collections::BTreeMap;

use llm_output::{Ending, LlmOutput, Parser, StreamEvent};
use llm_output_tests::types::{Mood, Part};
use serde::Deserialize;

use crate::watch;

/// Each new view, with `withdrawn` where that event came.
fn views<T: LlmOutput>(reply: &str) -> Vec<String> {
    let (seen, _) = watch::<T, _>(reply, |stream, _| {
        let is_withdrawn = std::iter::from_fn(|| stream.next_event()).any(|event| event == StreamEvent::Withdrawn);
        [is_withdrawn.then(|| "withdrawn".to_owned()), stream.json()]
    });
    let mut views: Vec<String> = seen.into_iter().flatten().flatten().map(|view| view.replace('"', "'")).collect();
    views.dedup();
    views
}

#[test]
fn strings_grow_and_numbers_variants_and_keys_show_when_finished() {
    let wanted = ["{}", "{'qty':120}", "{'qty':120,'name':''}", "{'qty':120,'name':'a'}", "{'qty':120,'name':'ab'}"];
    assert_eq!(views::<Part>(r#"{"Qty": 120, "name": "ab"}"#), wanted);
    assert_eq!(
        views::<Vec<Mood>>(r#"["very_positive", "NEUTRAL"]"#),
        ["[]", "['very_positive']", "['very_positive','neutral']"]
    );
    assert_eq!(views::<BTreeMap<String, f64>>("{'ab': -1.5e3}"), ["{}", "{'ab':-1.5e3}"]);
    assert_eq!(views::<Vec<u32>>(r#"["12", 345]"#), ["[]", "[12]", "[12,345]"]);
}

#[test]
fn half_an_escape_never_shows() {
    let wanted = ["['']", "['é']", "['é😀']", "['é😀\\n']"];
    assert_eq!(views::<Vec<String>>(r#"["\u00e9\ud83d\ude00\n"]"#), wanted);
}

#[test]
fn a_string_at_the_root_grows() {
    assert_eq!(views::<String>(r#""ab""#), ["''", "'a'", "'ab'"]);
    assert_eq!(views::<String>("<think>No.</think>\nab c<|im_end|>"), ["'a'", "'ab'", "'ab c'"]);
    assert_eq!(views::<String>("x</think>y"), ["'x'", "withdrawn", "'y'"]);
    assert_eq!(views::<String>("Use [1, 2] here.").last().unwrap(), "'Use [1, 2] here.'");
}

#[test]
fn markup_that_is_cut_in_two_is_still_markup() {
    let replies = [
        "<think>Perhaps [1, 2].</think>[10, 20]",
        "[THINK][1, 2][/THINK]\n```json\n[10, 20]\n```",
        "<|channel|>analysis<|message|>[1, 2]<|end|><|start|>assistant<|channel|>final<|message|>[10, 20]",
        "```python\nprint([1, 2])\n```\nSo:\n[10, 20]\n",
    ];
    for reply in replies {
        let seen = views::<Vec<u8>>(reply);
        assert!(seen.iter().all(|view| ["[]", "[10]", "[10,20]"].contains(&view.as_str())), "{reply}: {seen:?}");
        assert_eq!(seen.last().unwrap(), "[10,20]", "{reply}");
    }
}

#[test]
fn a_late_closing_tag_withdraws_the_view() {
    let seen = views::<Part>(r#"Say {"qty": 1, "name": "x"}, or not.</think>{"qty": 2, "name": "y"}"#);
    let after: Vec<_> = seen.iter().skip_while(|view| *view != "withdrawn").collect();
    assert!(
        seen.contains(&"{'qty':1,'name':'x'}".to_owned()) && after.iter().all(|view| !view.contains('1')),
        "{seen:?}"
    );
    assert_eq!(*after.last().unwrap(), "{'qty':2,'name':'y'}");
}

#[test]
fn other_syntaxes_show_once_the_reply_is_closed() {
    let (seen, mut stream) = watch::<Part, _>("name: bolt\nqty: 2", |stream, _| stream.json());
    stream.close(Ending::Stopped);
    assert!(seen.iter().all(Option::is_none));
    assert_eq!(stream.json().unwrap(), r#"{"name":"bolt","qty":2}"#);
}

#[test]
fn a_misfit_shows_only_when_nothing_can_mend_it() {
    let first = |reply: &str| watch::<Part, _>(reply, |stream, _| stream.misfit()).0.into_iter().flatten().next();
    assert_eq!(first(r#"{"qty": "a few", "name": "b"#).unwrap().problems()[0].path(), "qty");
    assert_eq!(first(r#"{"qty": "1,000", "extra": [], "name": ["b"]}"#), None);
    assert_eq!(first(r#"For example {"qty": "many", "name": "b"}"#), None);
}

#[derive(Debug, Deserialize, LlmOutput)]
#[llm(partial(Debug, PartialEq))]
#[serde(rename_all = "camelCase")]
#[allow(dead_code)]
struct Plan<T> {
    long_title: String,
    steps: Vec<Step>,
    mood: Option<Mood>,
    tags: BTreeMap<u8, String>,
    next: Option<Box<Step>>,
    extra: T,
}

#[derive(Debug, Deserialize, LlmOutput)]
#[llm(partial(Debug, PartialEq))]
#[serde(tag = "do", rename_all = "lowercase")]
#[allow(dead_code)]
enum Step {
    Say { text: String, times: u8 },
    Fetch(Part),
    Stop,
}

#[test]
fn the_twin_holds_what_there_is_at_every_depth() {
    let mut stream = Parser::new().stream::<Plan<Vec<u8>>>();
    assert_eq!(stream.partial(), None);
    stream
        .push("{long_title: 'Go', tags: {'1': 'a'}, extra: [1], steps: [{do: 'stop'}, {do: 'say', text: 'hel")
        .unwrap();
    let say = |text: &str| PartialStep::Say { text: Some(text.into()), times: None };
    let wanted = PartialPlan {
        long_title: Some("Go".into()),
        steps: Some(vec![PartialStep::Stop, say("hel")]),
        mood: None,
        tags: Some([(1, "a".into())].into()),
        next: None,
        extra: Some(vec![1]),
    };
    assert_eq!(stream.partial(), Some(wanted));
    stream.push("lo', times: 1").unwrap();
    assert_eq!(stream.partial().unwrap().steps.unwrap()[1], say("hello"));
    stream.push("}], mood: 'Neutral', next: {do: 'fetch', name: 'a', qty: 1}, ").unwrap();
    let PartialPlan { mood, next, .. } = stream.partial().unwrap();
    let part = Part { name: "a".into(), qty: 1, note: None };
    assert_eq!((mood, next), (Some(Mood::Neutral), Some(Box::new(PartialStep::Fetch(Some(part))))));
}

#[test]
fn a_string_that_was_cut_off_shows_no_more_after_the_close() {
    let mut stream = llm_output::Parser::new().stream::<String>();
    stream.push("Hello there, fri").unwrap();
    assert!(stream.json().is_some());
    stream.close(llm_output::Ending::Cut);
    assert_eq!(stream.json(), None);
}
