//! The parser's options and its reports.

use std::fmt::Write;
use std::sync::{Arc, Mutex};

use llm_output::{Ending, ErrorKind, Grade, LlmOutput, Parser, RepairKind};
use llm_output_tests::table::check;
use llm_output_tests::types::*;

#[test]
fn grades_and_single_kinds_can_be_turned_off() {
    let replies = [r#" {"v": [1]} "#, "{v: [1]}", r#"{"v": ["1"]}"#, r#"{"v": [1"#];
    for (level, grade) in [Grade::Exact, Grade::Syntax, Grade::Coercion, Grade::Lossy].into_iter().enumerate() {
        let taken = replies.map(|reply| Parser::new().max_grade(grade).parse::<One<Vec<u8>>>(reply).is_ok());
        assert_eq!(taken, [0, 1, 2, 3].map(|needed| needed <= level), "{grade}");
    }
    let exact = Parser::new().max_grade(Grade::Exact);
    assert!(exact.parse::<Vec<u8>>("```json\n[1]\n```").is_err());
    assert!(exact.clone().tag("A").parse::<Vec<u8>>("[A] [1] [/A]").is_ok());
    assert_eq!(exact.repair("[1,]").unwrap_err().kind(), ErrorKind::Invalid);
    let rows = [("{v: 1}", r#"{"v":1}"#), ("{v: 1, w: 2}", "!invalid"), ("{v: 1 /* one */}", "!invalid")];
    check(
        &Parser::new().forbid(RepairKind::UnknownKey).forbid(RepairKind::Comment),
        Some(One::<u8>::llm_schema()),
        &rows,
    );
}

#[test]
fn the_ending_is_believed() {
    let schema = Some(Recipe::llm_schema());
    check(
        &Parser::new().ending(Ending::Stopped),
        schema,
        &[
            (r#"{"dish": "a", "steps": ["b""#, r#"{"dish":"a","steps":["b"]}"#),
            (r#"{"steps": [], "dish": "a}"#, r#"{"dish":"a","steps":[]}"#),
            (r#"{"dish": "a", "steps": ["#, "!truncated"),
            (r#"{"dish": "a", "steps":"#, "!invalid"),
        ],
    );
    check(&Parser::new().ending(Ending::Cut), schema, &[(r#"{"dish": "a", "steps": []}"#, "!truncated")]);
    let parsed = Parser::new().ending(Ending::Cut).max_grade(Grade::Lossy).parse::<u8>("12").unwrap();
    assert_eq!(parsed.repairs()[0].kind(), RepairKind::CutOff);
}

#[test]
fn limits() {
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    let kind = |parser: Parser, reply: &str| parser.parse::<serde_json::Value>(reply).err().map(|error| error.kind());
    assert_eq!(kind(Parser::new(), &nested(128)), None);
    assert_eq!(kind(Parser::new(), &nested(129)), Some(ErrorKind::Limit));
    assert_eq!(kind(Parser::new().max_depth(2), &nested(3)), Some(ErrorKind::Limit));
    assert_eq!(kind(Parser::new().max_depth(usize::MAX), &nested(256)), None);
    assert_eq!(kind(Parser::new().max_depth(usize::MAX), &nested(100_000)), Some(ErrorKind::Limit));
    assert_eq!(
        Parser::new()
            .max_grade(Grade::Lossy)
            .max_depth(usize::MAX)
            .repair(&"[".repeat(100_000))
            .unwrap()
            .repairs()
            .len(),
        1
    );
    assert_eq!(kind(Parser::new().max_size(3), "[10]"), Some(ErrorKind::Limit));
    assert_eq!(kind(Parser::new(), &" ".repeat((16 << 20) + 1)), Some(ErrorKind::Limit));
    let deep_task = r#"{"name": "a", "first": "#.repeat(255) + "null" + &"}".repeat(255);
    assert!(Parser::new().max_depth(999).parse::<Task>(&deep_task).is_ok());
    assert!(Parser::new().max_depth(999).parse::<Task>(&deep_task.replace("\"name\"", "Name")).is_ok());
}

#[test]
fn repairs_have_kind_path_and_span() {
    let reply = "<think>é</think>Sure: {Parts: [{\"name\": 'a', \"qty\": \"2\", \"why\": 1}, {\"name\": \"b\", \"qty\": 1,},], \"total\": \"$5\"}";
    let mut shown = String::new();
    for repair in Parser::new().parse::<Order>(reply).unwrap().repairs() {
        writeln!(shown, "{:8} {:16} {:14} {}", repair.grade(), repair.kind(), repair.path(), &reply[repair.span()])
            .unwrap();
    }
    insta::assert_snapshot!(shown);
}

#[test]
fn problems_have_line_and_column() {
    let error = Order::from_llm_text("Voilà:\n{\"parts\": [],\n \"é\": 1, \"total\": \"lots\"}").unwrap_err();
    let [problem] = error.problems() else { panic!("{error}") };
    assert_eq!(
        (problem.path(), problem.line(), problem.column(), problem.expected(), problem.found()),
        ("total", 3, 19, "a number", "\"lots\"")
    );
}

#[test]
fn long_reports_are_capped_and_counted() {
    let reply = format!("[{}]", "\"1\", ".repeat(5000));
    let parsed = Parser::new().parse::<Vec<u8>>(&reply).unwrap();
    assert_eq!((parsed.repairs().len() + parsed.omitted_repairs(), parsed.repairs().len()), (5001, 1000));
    let error = Vec::<Mood>::from_llm_text(&reply).unwrap_err();
    assert_eq!((error.problems().len(), error.omitted_problems()), (50, 4950));
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<String>>);

impl tracing::Subscriber for Log {
    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }
    fn event(&self, event: &tracing::Event<'_>) {
        event.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            write!(self.0.lock().unwrap(), "{field}={value:?} ").unwrap()
        });
    }
    fn new_span(&self, _: &tracing::span::Attributes<'_>) -> tracing::Id {
        tracing::Id::from_u64(1)
    }
    fn record(&self, _: &tracing::Id, _: &tracing::span::Record<'_>) {}
    fn record_follows_from(&self, _: &tracing::Id, _: &tracing::Id) {}
    fn enter(&self, _: &tracing::Id) {}
    fn exit(&self, _: &tracing::Id) {}
}

#[test]
fn each_repair_is_an_event_without_the_replys_text() {
    let log = Log::default();
    llm_output_tests::subscriber::install(log.clone());
    std::collections::BTreeMap::<String, bool>::from_llm_text(r#"{"secret": "yes"}"#).unwrap();
    let said = log.0.lock().unwrap().clone();
    assert!(
        said.contains(r#"message=repair kind="boolean" grade=coercion start=12 end=15"#) && !said.contains("secret")
    );
}

#[test]
fn the_default_depth_fits_the_stack_that_the_manual_states() {
    llm_output_tests::hostile::read_deep_replies(if cfg!(debug_assertions) { 1 << 20 } else { 256 << 10 });
}
