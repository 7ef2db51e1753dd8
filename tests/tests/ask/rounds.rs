use llm_output::ask::{AskErrorKind, Client, Dialect, ModelError, Reply, Scripted, Strategy};
use llm_output::{Ending, ErrorKind, LlmOutput, Message, Parser, RepairKind, Role};
use llm_output_tests::types::{Move, Part, Recipe};

use crate::{ALL, Able, BOLT, bolt, strategies};

#[test]
fn a_repair_costs_no_request() {
    let script = Scripted::new([Reply::new("Sure: {Name: 'bolt', qty: '2',}").with_tokens(30, 12)]);
    let client = Client::new(script.clone());
    let answer = client.ask::<Part>("Two bolts.").wait().unwrap();
    assert_eq!((answer.value(), answer.json()), (&bolt(), r#"{"name":"bolt","qty":2}"#));
    assert!(answer.attempts()[0].repairs().iter().any(|repair| repair.kind() == RepairKind::KeySpelling));
    assert_eq!((answer.tokens().input(), answer.tokens().output()), (30, 12));
    assert_eq!(script.requests()[0].messages(), [Message::user(format!("{}\n\nTwo bolts.", Part::PROMPT))]);
    assert_eq!((client.stats().requests, client.stats().repaired, client.stats().re_asks), (1, 1, 0));
}

#[test]
fn a_short_fragment_or_a_long_request_comes_in_the_other_order() {
    let (script, long) = (Scripted::new(["1", BOLT]), "bolts ".repeat(400));
    let client = Client::new(script.clone());
    assert!(client.ask::<bool>("One.").wait().is_ok() && client.ask::<Part>(&long).wait().is_ok());
    assert_eq!(script.requests()[0].messages()[0].text(), "One.\n\nAnswer with only true or false");
    assert!(script.requests()[1].messages()[0].text().ends_with(Part::PROMPT));
}

#[test]
fn a_number_is_asked_for_inside_an_object_and_read_either_way() {
    let script = Scripted::new([r#"{"answer": 4}"#, "4"]);
    let ask = || Client::new(script.clone()).ask::<u8>("2 + 2").wait().unwrap();
    assert!([ask(), ask()].iter().all(|answer| **answer == 4 && answer.attempts()[0].repairs().is_empty()));
    assert!(
        script.requests()[0].messages()[0].text().contains("\"answer\": integer")
            && script.requests()[0].output_schema().is_none()
    );
}

#[test]
fn a_fragment_that_the_caller_gave_is_not_repeated() {
    let (script, messages) = (Scripted::new([BOLT]), [Message::system(Part::PROMPT), Message::user("Two bolts.")]);
    Client::new(script.clone()).ask::<Part>(&messages).wait().unwrap();
    assert_eq!(script.requests()[0].messages(), messages);
}

#[test]
fn a_refused_reply_is_replayed_with_its_feedback() {
    let wrong = r#"{"name": "bolt", "qty": "some"}"#;
    let script = Scripted::new([wrong, BOLT]);
    let client = Client::new(script.clone()).seed(7);
    let answer = client.ask::<Part>("Two bolts.").wait().unwrap();
    let (again, feedback) = (&script.requests()[1], Part::from_llm_text(wrong).unwrap_err().feedback());
    assert_eq!(again.messages()[1], Message::assistant(wrong));
    assert!(again.messages()[2].role() == Role::User && again.messages()[2].text().starts_with(&feedback));
    assert_eq!((again.seed(), client.stats().re_asks), (Some(8), 1));
    assert_eq!(answer.attempts()[0].reply_error().unwrap().problems()[0].path(), "qty");
}

#[test]
fn replies_that_never_fit_end_with_every_attempt() {
    let error = Client::new(Scripted::new(["no"; 9])).ask::<Part>("Two bolts.").wait().unwrap_err();
    assert_eq!((error.kind(), error.reply_error().unwrap().kind()), (AskErrorKind::Unfit, ErrorKind::NoAnswer));
    assert_eq!(error.attempts().iter().map(|attempt| attempt.reply()).collect::<Vec<_>>(), ["no"; 4]);
}

#[test]
fn the_finish_reason_is_believed() {
    let ask = |reply: Reply| Client::new(Scripted::new([reply])).max_requests(1).ask::<Vec<u8>>("Count.").wait();
    let cut = ask(Reply::new("[1, 2]").with_ending(Ending::Cut)).unwrap_err();
    assert_eq!(cut.reply_error().unwrap().kind(), ErrorKind::Truncated);
    assert_eq!(*ask(Reply::new("[1, 2").with_ending(Ending::Stopped)).unwrap(), [1, 2]);
    assert_eq!(ask(Reply::new("[1, 2")).unwrap_err().reply_error().unwrap().kind(), ErrorKind::Truncated);
}

#[test]
fn the_client_steps_down_and_remembers() {
    let no = || ModelError::unsupported("no");
    let script = Scripted::default().then_fail(no()).then_fail(no()).then_fail(no()).then(BOLT).then(BOLT);
    let client = Client::new(Able(script.clone(), Dialect::OPENAI));
    assert_eq!(client.ask::<Part>("a").wait().unwrap().attempts().len(), 4);
    assert_eq!(client.clone().ask::<Part>("b").wait().unwrap().attempts().len(), 1);
    assert_eq!(strategies(&script), [&ALL[..], &[Strategy::Text]].concat());
    let stats = client.stats();
    assert_eq!((stats.fallbacks, stats.native_requests, stats.tool_requests, stats.text_requests), (3, 1, 2, 2));
}

#[test]
fn an_answer_in_the_wrong_place_is_read() {
    let ask = |strategy: Strategy, reply: Reply| {
        Client::new(Scripted::new([reply])).strategies([strategy]).ask::<Part>("a").wait().unwrap().into_value()
    };
    assert_eq!(ask(Strategy::ToolCall, Reply::new(format!("I have no tools, but {BOLT}"))), bolt());
    assert_eq!(ask(Strategy::Native, Reply::new("Calling.").with_call("other", BOLT)), bolt());
    assert_eq!(ask(Strategy::ToolCall, Reply::new(BOLT).with_call("Part", "{}")), bolt());
}

#[test]
fn several_calls_are_a_list_or_ambiguous() {
    let client = |reply: Reply| Client::new(Scripted::new([reply])).max_requests(1);
    let moves = Reply::new("").with_call("turn", r#"{"degrees": 90}"#).with_call("halt", "{}");
    assert_eq!(*client(moves).ask::<Vec<Move>>("a").wait().unwrap(), [Move::Turn { degrees: 90 }, Move::Halt]);
    let two = Reply::new("").with_call("Part", BOLT).with_call("Part", r#"{"name": "nut", "qty": 1}"#);
    assert_eq!(client(two).ask::<Part>("a").wait().unwrap_err().reply_error().unwrap().kind(), ErrorKind::Ambiguous);
}

#[test]
fn the_parsers_tag_is_asked_for() {
    let script = Scripted::new(["Not 3. [OUT]4[/OUT]"]);
    let answer = Client::new(script.clone()).parser(Parser::new().tag("OUT")).ask::<u8>("2 + 2").wait();
    assert_eq!(*answer.unwrap(), 4);
    assert!(script.requests()[0].messages()[0].text().contains("between [OUT] and [/OUT]."));
}

#[tokio::test]
async fn a_validator_sees_the_callers_data_and_the_model_its_error() {
    let (script, stock) = (Scripted::new([r#"{"name": "bolt", "qty": 9}"#, BOLT]), &vec![5]);
    let check = |part: Part| async move {
        tokio::task::yield_now().await;
        if part.qty <= stock[0] { Ok(()) } else { Err(format!("only {} are left", stock[0])) }
    };
    assert_eq!(*Client::new(script.clone()).ask::<Part>("a").validate(check).await.unwrap(), bolt());
    assert!(script.requests()[1].messages()[2].text().contains("only 5 are left"));
}

#[test]
fn the_cache_is_off_by_default_bounded_and_keyed_by_all_that_matters() {
    let requests = |client: &Client, text: &str| client.ask::<Part>(text).wait().unwrap().attempts().len();
    let plain = Client::new(Scripted::new([BOLT; 9]));
    assert_eq!([requests(&plain, "a"), requests(&plain, "a")], [1, 1]);
    let cached = plain.cache(2);
    assert_eq!(["a", "a", "b", "c", "a"].map(|text| requests(&cached, text)), [1, 0, 1, 1, 1]);
    assert_eq!(requests(&cached.clone().temperature(0.5), "a"), 1);
    assert!(cached.clone().max_requests(1).ask::<Recipe>("a").wait().is_err());
    assert_eq!(cached.stats().cache_hits, 1);
}

#[test]
fn a_cached_answer_must_pass_this_calls_validator() {
    let client = Client::new(Scripted::new(["1", "2"])).cache(4);
    client.ask::<u8>("a").wait().unwrap();
    let even = client.ask::<u8>("a").validate(|number| async move { if number == 2 { Ok(()) } else { Err("odd") } });
    assert_eq!(*even.wait().unwrap(), 2);
}

#[test]
fn counters_reach_the_metrics_recorder() {
    use std::collections::BTreeMap;
    use std::sync::atomic::{AtomicU64, Ordering};
    use std::sync::{Arc, Mutex};

    use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, SharedString, Unit};

    #[derive(Default)]
    struct Recorder(Mutex<BTreeMap<String, Arc<AtomicU64>>>);
    impl metrics::Recorder for Recorder {
        fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
        fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
        fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
        fn register_counter(&self, key: &Key, _: &Metadata<'_>) -> Counter {
            Counter::from_arc(self.0.lock().unwrap().entry(key.name().into()).or_default().clone())
        }
        fn register_gauge(&self, _: &Key, _: &Metadata<'_>) -> Gauge {
            Gauge::noop()
        }
        fn register_histogram(&self, _: &Key, _: &Metadata<'_>) -> Histogram {
            Histogram::noop()
        }
    }
    let recorder = Recorder::default();
    metrics::with_local_recorder(&recorder, || Client::new(Scripted::new(["x", "'1'"])).ask::<u8>("a").wait().unwrap());
    let count = |name: &str| recorder.0.lock().unwrap()[&format!("llm_output_{name}")].load(Ordering::Relaxed);
    assert_eq!(["calls", "text_requests", "re_asks", "repaired"].map(count), [1, 2, 1, 1]);
}
