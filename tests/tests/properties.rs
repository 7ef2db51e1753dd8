//! Properties that hold for any value and any damage. The seed is fixed, so a failure repeats.

use llm_output::{Ending, Grade, LlmOutput, Parser};
use llm_output_tests::cases;
use llm_output_tests::damage::Damage;
use llm_output_tests::types::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(1500, |cases| cases.parse().unwrap());
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

const PIECES: &[&str] = &[
    "\"",
    "'",
    "`",
    "\\",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    ",",
    ":",
    ";",
    " ",
    "\n",
    "\t",
    "//",
    "/*",
    "*/",
    "#",
    "a",
    "name",
    "1",
    "0.5",
    "-",
    "true",
    "null",
    "é",
    "天",
    "😀",
    "“",
    "”",
    "，",
    "...",
    "```",
    "<think>",
    "</think>",
    "<tool_call>",
    "</a>",
    "<name>",
    "- ",
    "=",
    "+",
    "\\u",
    "\": \"",
    "\", \"",
];

fn text(pieces: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..pieces).prop_map(|pieces| pieces.concat())
}

fn task() -> impl Strategy<Value = Task> {
    let hours = prop::option::of(prop_oneof![(0..9000u32).prop_map(f64::from), prop::num::f64::NORMAL]);
    let leaf = (text(6), hours, any::<Option<bool>>())
        .prop_map(|(name, hours, done)| Task { name, hours, done, first: None, rest: vec![] })
        .boxed();
    leaf.clone().prop_recursive(3, 12, 3, move |inner| {
        (leaf.clone(), prop::option::of(inner.clone()), prop::collection::vec(inner, 0..3))
            .prop_map(|(task, first, rest)| Task { first: first.map(Box::new), rest, ..task })
    })
}

fn json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-9..99).prop_map(Value::from),
        text(4).prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((text(3), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

/// A labelled reply with a piece of other text put in, or a piece of its own taken out.
fn mutated_case() -> impl Strategy<Value = (usize, String)> {
    let inputs: Vec<Vec<char>> = cases::all().iter().map(|case| case.input.chars().take(600).collect()).collect();
    (0..inputs.len(), any::<prop::sample::Index>(), 0..4usize, text(3)).prop_map(
        move |(case, place, dropped, added)| {
            let (head, tail) = inputs[case].split_at(place.index(inputs[case].len() + 1));
            (case, head.iter().copied().chain(added.chars()).chain(tail.iter().skip(dropped).copied()).collect())
        },
    )
}

static CASES: std::sync::LazyLock<Vec<cases::Case>> = std::sync::LazyLock::new(cases::all);

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_serialized_value_reads_back_with_no_repairs(task in task(), pretty: bool) {
        let json = if pretty { serde_json::to_string_pretty(&task) } else { serde_json::to_string(&task) }.unwrap();
        let parsed = Parser::new().parse::<Task>(&json).unwrap();
        prop_assert_eq!((parsed.repairs(), parsed.value()), (&[][..], &task));
        prop_assert_eq!(Parser::new().repair(&json).unwrap().into_value(), json);
    }

    #[test]
    fn any_valid_json_keeps_its_value(value in json(), pretty: bool) {
        let json = if pretty { format!("{value:#}") } else { value.to_string() };
        llm_output_tests::invariants::of_repair(&json);
        prop_assert_eq!(Value::from_llm_text(&json), Ok(value));
    }

    #[test]
    fn damaged_syntax_reads_back_equal_or_is_refused(task in task(), seed: u64) {
        let reply = Damage::new(seed).write(&serde_json::to_value(&task).unwrap());
        if let Ok(read) = Task::from_llm_text(&reply) {
            prop_assert_eq!(read, task, "{}", reply);
        }
    }

    #[test]
    fn a_prefix_gives_the_whole_value_or_an_error(task in task(), dress in 0..3usize) {
        let json = if dress == 0 { serde_json::to_string(&task) } else { serde_json::to_string_pretty(&task) }.unwrap();
        let reply = if dress == 2 { format!("Voilà:\n```json\n{json}\n```\nDone.") } else { json };
        for (end, _) in reply.char_indices().take(400) {
            if let Ok(read) = Task::from_llm_text(&reply[..end]) {
                prop_assert_eq!(&read, &task, "{}", &reply[..end]);
            }
        }
    }

    #[test]
    fn what_repair_returns_is_json_and_stays(reply in prop_oneof![text(24), mutated_case().prop_map(|(_, reply)| reply)]) {
        llm_output_tests::invariants::of_repair(&reply);
    }

    #[test]
    fn what_is_accepted_passes_the_schema((case, reply) in mutated_case(), lossy: bool, stopped: bool) {
        let case = &CASES[case];
        let parser = case.parser().max_grade(if lossy { Grade::Lossy } else { Grade::Coercion }).ending(if stopped { Ending::Stopped } else { Ending::Unknown });
        llm_output_tests::invariants::of_parse(&parser, case.schema.as_ref().unwrap_or(Task::llm_schema()), &reply);
    }
}

#[test]
fn most_damaged_syntax_is_recovered() {
    let order = Order { parts: vec![Part { name: "M4 nut, it's brass".into(), qty: 12, note: None }; 2], total: 0.5 };
    let value = serde_json::to_value(&order).unwrap();
    let refused: Vec<String> = (0..1000)
        .map(|seed| Damage::new(seed).write(&value))
        .filter(|reply| Order::from_llm_text(reply).as_ref() != Ok(&order))
        .collect();
    assert!(refused.len() <= 10, "{} refused, such as\n{}", refused.len(), refused[..5].join("\n\n"));
}

#[test]
fn a_recipient_that_no_call_follows_ends_the_search() {
    for rest in [
        "to=",
        "to=functions.f x",
        "to=functions.f\nwords",
        "commentary to=functions.é ?",
        "to=functions. ? to=functions. ?",
    ] {
        for reasoning in ["<think>a</think>", "<|channel|>analysis<|message|>a<|end|>", "analysis a assistant"] {
            assert!(Task::from_llm_text(&format!("{reasoning}{rest}")).is_err());
        }
    }
}
