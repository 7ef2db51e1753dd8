//! A reading is whole, alone and stated: seeded properties over answers in every syntax.

use llm_output::{Grade, LlmOutput, Parser, Pick, RepairKind, Schema};
use llm_output_tests::types::Mood;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize, LlmOutput)]
struct Trip {
    port: String,
    seats: u32,
    note: Option<String>,
}

/// `P`, `S` and `N` stand for the three values.
const SYNTAXES: &[&str] = &[
    r#"{"port": "P", "seats": S, "note": "N"}"#,
    "{\n  \"port\": \"P\",\n  \"seats\": S,\n  \"note\": \"N\"\n}",
    "```json\n{\"port\": \"P\", \"seats\": S, \"note\": \"N\"}\n```",
    "{port: 'P', seats: S, note: 'N',}",
    "{port: P, seats: S, note: N}",
    r#"[{"port": "P", "seats": S, "note": "N"}]"#,
    r#"book(port="P", seats=S, note="N")"#,
    r#"<tool_call>{"name": "book", "arguments": {"port": "P", "seats": S, "note": "N"}}</tool_call>"#,
    "<function=book>\n<parameter=port>\nP\n</parameter>\n<parameter=seats>\nS\n</parameter>\n<parameter=note>\nN\n</parameter>\n</function>",
    "```yaml\nport: P\nseats: S\nnote: N\n```",
    "port: P\nseats: S\nnote: N",
    "- **port**: P\n- **seats**: S\n- **note**: N",
    "<port>P</port>\n<seats>S</seats>\n<note>N</note>",
    r#"<trip port="P" seats="S" note="N"/>"#,
    "| port | seats | note |\n|---|---|---|\n| P | S | N |",
];

const LISTS: &[&str] = &[
    r#"["P", "N"]"#,
    "['P', 'N',]",
    "```json\n[\n  \"P\",\n  \"N\"\n]\n```",
    "- P\n- N",
    "```yaml\n- P\n- N\n```",
    "<items><item>P</item><item>N</item></items>",
];

fn config() -> ProptestConfig {
    ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() }
}

/// A word of no language.
fn made_up() -> impl Strategy<Value = String> {
    "[bgklvz][aiou][kvzx][aiou][rxzq]{1,2}"
}

fn trip() -> impl Strategy<Value = Trip> {
    (made_up(), 1..90u32, made_up()).prop_map(|(port, seats, note)| Trip { port, seats, note: Some(note) })
}

fn written(syntax: &str, trip: &Trip) -> String {
    syntax.replace('S', &trip.seats.to_string()).replace('P', &trip.port).replace('N', trip.note.as_ref().unwrap())
}

/// The places between the first value and the end of the last at which a word can be put without parting another.
fn places(reply: &str, trip: &Trip) -> Vec<usize> {
    let note = trip.note.as_ref().unwrap();
    let inside = reply.find(&trip.port).unwrap()..=reply.rfind(note).unwrap() + note.len();
    inside
        .filter(|at| !reply.as_bytes()[at - 1..(at + 1).min(reply.len())].iter().all(u8::is_ascii_alphanumeric))
        .collect()
}

fn read(schema: &Schema, reply: &str) -> Option<String> {
    Parser::new().parse_json(schema, reply).ok().map(llm_output::Parsed::into_value)
}

fn any_syntax() -> impl Strategy<Value = (&'static str, &'static Schema)> {
    prop_oneof![
        3 => select(SYNTAXES).prop_map(|syntax| (syntax, Trip::llm_schema())),
        1 => select(LISTS).prop_map(|syntax| (syntax, Vec::<String>::llm_schema())),
    ]
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn each_syntax_is_read_by_itself((syntax, schema) in any_syntax(), trip in trip()) {
        let json = read(schema, &written(syntax, &trip));
        prop_assert!(json.is_some_and(|json| json.contains(&trip.port) && json.contains(trip.note.as_ref().unwrap())));
    }

    #[test]
    fn a_word_inside_an_answer_is_in_the_value_or_the_reply_is_refused(
        (syntax, schema) in any_syntax(),
        trip in trip(),
        place in any::<Index>(),
        word in select(&["unless", "Zork", "17"][..]),
        space in select(&[" ", "\n"][..]),
    ) {
        let mut reply = written(syntax, &trip);
        let at = *place.get(&places(&reply, &trip));
        // On a line of its own after the last value, it is outside an answer that has no closer.
        let space = if at == reply.len() { " " } else { space };
        reply.insert_str(at, &format!("{space}{word}{space}"));
        let json = read(schema, &reply);
        prop_assert!(json.as_ref().is_none_or(|json| json.contains(word)), "{reply:?} gave {json:?}");
    }

    #[test]
    fn with_no_type_a_dropped_word_is_warned_of(syntax in select(&SYNTAXES[..8]), trip in trip(), place in any::<Index>()) {
        let mut reply = written(syntax, &trip);
        reply.insert_str(*place.get(&places(&reply, &trip)), " unless ");
        if let Ok(parsed) = Parser::new().max_grade(Grade::Lossy).repair(&reply) {
            let warns = parsed.repairs().iter().any(|repair| repair.grade() == Grade::Lossy);
            prop_assert!(warns || parsed.value().contains("unless"), "{reply:?} gave {}", parsed.value());
        }
    }

    #[test]
    fn a_second_answer_never_yields_the_first(
        (first, second, schema) in prop_oneof![
            3 => (select(SYNTAXES), select(SYNTAXES), Just(Trip::llm_schema())),
            1 => (select(LISTS), select(LISTS), Just(Vec::<String>::llm_schema())),
        ],
        (one, other) in (trip(), trip()).prop_filter("equal", |(one, other)| one.port != other.port),
        between in select(&["\n", "\n\n", "\n\nCorrected:\n", "\n\nBlorp zag:\n\n", "\n\nOr rather this.\n\n"][..]),
    ) {
        let reply = format!("{}{between}{}", written(first, &one), written(second, &other));
        let json = read(schema, &reply);
        prop_assert!(json.is_none() || json != read(schema, &written(first, &one)), "{reply:?} gave {json:?}");
    }

    #[test]
    fn a_second_number_never_yields_the_first(
        [first, second] in prop::array::uniform2(select(&[
            "S", "**S**", "```\nS\n```", r#"{"answer": S}"#, "Answer: S", "The answer is S.", "\\boxed{S}", "[[S]]", "#### S",
            "<answer>S</answer>", "Final answer: S", "score: S",
        ][..])),
        number in 1..90u32,
        between in select(&["\n", "\n\n", "\n\nCorrected:\n"][..]),
    ) {
        let reply = first.replace('S', &number.to_string()) + between + &second.replace('S', &(number + 1).to_string());
        prop_assert_ne!(read(u32::llm_schema(), &reply), Some(number.to_string()), "{:?}", reply);
    }

    #[test]
    fn made_up_words_state_nothing(
        before in prop::collection::vec(made_up(), 0..5),
        after in prop::collection::vec(made_up(), 0..5),
        (value, schema) in select(vec![
            ("12", u32::llm_schema()), ("-3.5", f64::llm_schema()), ("positive", Mood::llm_schema()), ("true", bool::llm_schema()),
        ]),
        mark in select(&["", "**", "\"", "`"][..]),
        stop in select(&["", ".", "!"][..]),
    ) {
        prop_assume!(!before.is_empty() || !after.is_empty());
        let reply = format!("{} {mark}{value}{mark} {}", before.join(" "), after.join(" ")).trim().to_owned() + stop;
        prop_assert_eq!(read(schema, &reply), None, "{:?}", reply);
    }
}

#[test]
fn no_way_of_stating_a_value_survives_a_veto() {
    let vetoes = [
        "I don't think ",
        "I doubt that ",
        "It is not true that ",
        "Most people think ",
        "You said ",
        "I thought ",
        "It would be a mistake to say that ",
        "I am not sure that ",
        "I do not know whether ",
    ];
    let letters: Schema = r#"{"enum": ["A", "B"]}"#.parse().unwrap();
    for (schema, value) in [(u32::llm_schema(), "12"), (Mood::llm_schema(), "positive"), (&letters, "(B)")] {
        for way in
            ["the answer is V.", "the answer is **V**.", "the answer is \\boxed{V}.", "the label is V.", "it is V."]
        {
            let statement = way.replace('V', value);
            assert!(read(schema, &format!("I think {statement}")).is_some(), "{statement}");
            for reply in vetoes.map(|veto| format!("{veto}{statement}")) {
                assert_eq!(read(schema, &reply), None, "{reply}");
            }
        }
    }
}

#[test]
fn the_callers_pair_and_a_pick_may_yield_the_first() {
    let (first, second) = (r#"{"port": "Oban", "seats": 2}"#, r#"{"port": "Uig", "seats": 2}"#);
    let port = |parser: Parser, reply: String| parser.parse::<Trip>(&reply).map(|parsed| parsed.into_value().port).ok();
    assert_eq!(port(Parser::new().tag("OUT"), format!("[OUT]{first}[/OUT] {second}")).as_deref(), Some("Oban"));
    assert_eq!(port(Parser::new().pick(Pick::First), format!("{first} {second}")).as_deref(), Some("Oban"));
}

#[test]
fn a_reading_that_fails_a_test_is_lossy() {
    let lossy = |schema: &Schema, reply: &str| {
        assert_eq!(read(schema, reply), None, "{reply}");
        let parsed = Parser::new().max_grade(Grade::Lossy).parse_json(schema, reply).unwrap();
        parsed.repairs().iter().find(|repair| repair.grade() == Grade::Lossy).map(|repair| repair.kind())
    };
    let trip = |reply: &str| lossy(Trip::llm_schema(), reply);
    assert_eq!(trip(r#"{"seats": 2, "port": "Oban" unless it rains}"#), Some(RepairKind::DroppedWords));
    assert_eq!(trip(r#"{"seats": 2, "port": "Oban", "notes": "late"}"#), Some(RepairKind::StrayKey));
    assert_eq!(trip("```\n{port: a, seats: 2}\n```\n{port: b, seats: 2}"), Some(RepairKind::Rival));
    assert_eq!(trip("It would look like {port: a, seats: 2}"), Some(RepairKind::Mention));
    assert_eq!(lossy(u32::llm_schema(), "Blorp 12 zag."), Some(RepairKind::Mention));
}

#[test]
fn a_member_or_a_second_answer_at_the_end_of_lines_and_tags() {
    for reply in [
        "```yaml\nport: Oban\nseats: 1\nnote 17: late\n```",
        r#"<port>Oban</port><seats>1</seats><trip port="Uig" seats="1"/>"#,
        "<port>Oban</port><seats>1</seats><trip><port>Uig</port><seats>1</seats></trip>",
    ] {
        assert_eq!(read(Trip::llm_schema(), reply), None, "{reply}");
    }
}
