//! The derive on all that serde does.

#![allow(dead_code)]

use std::collections::{BTreeMap, BTreeSet, HashMap};

use llm_output::schemars::JsonSchema;
use llm_output::{ErrorKind, LlmOutput, Parser, Schema};
use llm_output_tests::types::*;
use serde::{Deserialize, Deserializer};
use serde_json::json;

/// Reads `reply`, and checks on the way that the two prompts agree and that the schema is sound.
#[track_caller]
fn read<T: LlmOutput>(reply: &str) -> T {
    assert_eq!(T::PROMPT, T::llm_prompt());
    let (schema, json) = (T::llm_schema(), Parser::new().parse_json(T::llm_schema(), reply).unwrap().into_value());
    assert!(!schema.to_string().contains("x-llm"));
    assert!(
        jsonschema::is_valid(&serde_json::to_value(schema).unwrap(), &serde_json::from_str(&json).unwrap()),
        "{json} against {schema}"
    );
    schema.to_string().parse::<Schema>().unwrap();
    T::from_llm_text(reply).unwrap()
}

#[track_caller]
fn problem_paths<T: LlmOutput>(reply: &str) -> Vec<String> {
    let error = T::from_llm_text(reply).err().expect("a refusal");
    assert_eq!(error.kind(), ErrorKind::Invalid, "{error}");
    error.problems().iter().map(|problem| problem.path().to_owned()).collect()
}

macro_rules! outputs {
    ($($item:item)*) => {$( #[derive(Debug, PartialEq, Deserialize, LlmOutput)] $item )*};
}

outputs! {
    /// A bill.
    #[llm(validate = Invoice::adds_up)]
    struct Invoice {
        #[llm(pattern = "^INV-[0-9]+$", example = "INV-7")]
        number: String,
        /// In euros,
        /// before tax.
        #[llm(range(min = 0))]
        total: f64,
        #[serde(alias = "items")]
        #[llm(length(min = 1, max = 50))]
        lines: Vec<Line>,
        status: Status,
        notes: Option<String>,
        #[serde(default)]
        paid: bool,
    }

    /// One row.
    struct Line {
        #[llm(length(max = 8), validate = is_upper)]
        sku: String,
        #[llm(range(max = 99), description = "Pieces")]
        count: u8,
        price: f64,
    }

    #[derive(Eq, PartialOrd, Ord)]
    #[serde(rename_all = "snake_case")]
    enum Status {
        Open,
        #[serde(alias = "wip")]
        InProgress,
    }
}

impl Invoice {
    fn adds_up(&self) -> Result<(), String> {
        let sum: f64 = self.lines.iter().map(|line| line.price * f64::from(line.count)).sum();
        if sum == self.total { Ok(()) } else { Err(format!("the lines add up to {sum}")) }
    }
}

fn is_upper(text: &str) -> Result<(), &'static str> {
    if text == text.to_uppercase() { Ok(()) } else { Err("it must be in capitals") }
}

#[test]
fn prompt_schema_and_keys() {
    const PROMPT: &str = Invoice::PROMPT;
    insta::assert_snapshot!("invoice_prompt", PROMPT);
    insta::assert_snapshot!("invoice_schema", format!("{:#}", Invoice::llm_schema()));
    assert!(PROMPT.len() * 10 < Invoice::llm_schema().to_string().len() * 6);
    assert_eq!(Invoice::KEYS, ["number", "total", "lines", "status", "notes", "paid"]);
    assert_eq!(Status::KEYS, ["open", "in_progress"]);
    assert_eq!(
        read::<Invoice>("{number: INV-1, total: 4, items: {sku: A, count: '2', price: 2}, status: WIP}").status,
        Status::InProgress
    );
}

#[test]
fn keys_are_what_repair_restores() {
    fn restores<T: LlmOutput>(values: &[&str]) {
        assert_eq!(T::KEYS.len(), values.len());
        let members: Vec<String> =
            T::KEYS.iter().zip(values).map(|(key, value)| format!("\"{}\": {value}", key.to_uppercase())).collect();
        let parsed = Parser::new().parse::<T>(&format!("{{{}}}", members.join(", "))).unwrap();
        assert_eq!(parsed.repairs().iter().map(|repair| repair.path()).collect::<Vec<_>>(), T::KEYS);
    }
    restores::<Part>(&["\"a\"", "1", "null"]);
    restores::<Flat>(&["1", "\"a\"", "1", "null", "true"]);
    restores::<Renamed>(&["1", "2", "3"]);
}

#[test]
fn constraints_and_validators_name_their_place() {
    let reply = r#"{"number": "7", "total": -1, "status": "shut", "lines": [{"sku": "a", "count": 100, "price": 1}, {"sku": "LONGER THAN 8"}]}"#;
    insta::assert_snapshot!("invoice_feedback", Invoice::from_llm_text(reply).unwrap_err().feedback());
    assert_eq!(
        problem_paths::<Invoice>(reply),
        [
            "number",
            "total",
            "status",
            "lines[0].sku",
            "lines[0].count",
            "lines[1].count",
            "lines[1].price",
            "lines[1].sku"
        ]
    );
    let unbalanced =
        r#"{"number": "INV-1", "total": 5, "status": "open", "lines": [{"sku": "A", "count": 1, "price": 1}]}"#;
    assert_eq!(problem_paths::<BTreeMap<String, Vec<Invoice>>>(&format!(r#"{{"k": [{unbalanced}]}}"#)), ["k[0]"]);
}

outputs! {
    struct Unit;
    struct Pair(u8, #[llm(length(min = 1))] String, #[serde(skip)] u8);
    /// A percentage.
    #[llm(range(min = 0, max = 100))]
    struct Percent(f32);
    #[serde(transparent)]
    struct Maybe { inner: Option<u8> }
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Renamed { first_one: u8, r#type: u8, #[serde(rename = "z-z")] last: u8, #[serde(skip)] unseen: u8 }
    #[derive(Default)]
    #[serde(default)]
    struct Defaults { a: u8, b: Vec<String> }
    struct Holders {
        set: BTreeSet<Status>,
        by_number: HashMap<u32, Percent>,
        by_status: BTreeMap<Status, bool>,
        tuple: (i8, Option<char>),
        array: [u16; 2],
        boxed: Box<Option<Maybe>>,
        maybe: Maybe,
        any: serde_json::Value,
        wide: u128,
    }
}

#[test]
fn structs_of_every_style() {
    assert_eq!(read::<Unit>("null"), Unit);
    assert_eq!(read::<Pair>("('1', 2)"), Pair(1, "2".into(), 0));
    assert_eq!(read::<Percent>("It is 12.5"), Percent(12.5));
    assert_eq!(problem_paths::<Vec<Percent>>("[1, 101]"), ["[1]"]);
    assert_eq!(
        read::<Renamed>("{first_one: 1, TYPE: 2, z_z: 3}"),
        Renamed { first_one: 1, r#type: 2, last: 3, unseen: 0 }
    );
    assert_eq!(problem_paths::<Renamed>("{firstOne: 1, type: 2, zz: 3, unseen: 4}"), ["unseen"]);
    assert_eq!(read::<Defaults>("{b: 'x'}"), Defaults { a: 0, b: vec!["x".into()] });
    let holders = read::<Holders>(
        "{set: [Open], by_number: {7: '5'}, by_status: {open: yes}, tuple: [-1, x], array: [1, 2], any: [a], wide: '9'}",
    );
    assert_eq!(
        (holders.by_number[&7].0, holders.by_status[&Status::Open], holders.tuple, holders.any),
        (5.0, true, (-1, Some('x')), json!(["a"]))
    );
    insta::assert_snapshot!("holders_prompt", Holders::PROMPT);
}

outputs! {
    enum External {
        /// Do nothing.
        Skip,
        Refund { cents: u32 },
        #[serde(alias = "Text")]
        Say(String),
        Both(u8, u8),
    }
    #[serde(tag = "kind")]
    enum Internal {
        /// A row.
        Row(Line),
        Strict(Renamed),
        Plain { n: u8 },
        #[serde(other)]
        Unknown,
    }
    #[serde(tag = "t", content = "c")]
    enum Adjacent { A(u8), B { x: bool }, C }
    #[serde(untagged)]
    enum Untagged { Number(u8), Part(Part), Many(Vec<u8>), Nothing }
    #[serde(untagged)]
    enum Swallowing { Loose { a: Option<u8> }, Tight { b: u8 } }
    #[serde(rename_all = "lowercase")]
    enum Open { Known, #[serde(other)] Other }
}

#[test]
fn enums_in_all_four_taggings() {
    let all = read::<Vec<External>>("[skip, {refund: {Cents: '5'}}, {Text: 1}, {Both: ['1', 2]}]");
    assert_eq!(all, [External::Skip, External::Refund { cents: 5 }, External::Say("1".into()), External::Both(1, 2)]);
    assert_eq!(read::<Internal>("{N: '1', Kind: plain}"), Internal::Plain { n: 1 });
    assert_eq!(read::<Internal>("{kind: Novel}"), Internal::Unknown);
    assert!(matches!(read::<Internal>("{kind: Strict, firstOne: 1, type: 2, 'z-z': 3}"), Internal::Strict(_)));
    assert_eq!(problem_paths::<Internal>("{kind: Plain}"), ["n"]);
    assert_eq!(problem_paths::<Internal>("{kind: Row, sku: a, count: 1, price: 1}"), ["sku"]);
    assert_eq!(
        read::<Vec<Adjacent>>("[{t: a, c: '1'}, {t: B, c: {X: yes}}, {t: C}]"),
        [Adjacent::A(1), Adjacent::B { x: true }, Adjacent::C]
    );
    let part = Part { name: "a".into(), qty: 1, note: None };
    assert_eq!(
        read::<Vec<Untagged>>("['1', {Name: a, qty: '1'}, ['2'], None]"),
        [Untagged::Number(1), Untagged::Part(part), Untagged::Many(vec![2]), Untagged::Nothing]
    );
    assert_eq!(read::<Vec<Open>>("['KNOWN', 'else']"), [Open::Known, Open::Other]);
    insta::assert_snapshot!("enum_prompts", [External::PROMPT, Internal::PROMPT, Untagged::PROMPT].join("\n\n"));
}

#[test]
fn an_untagged_arm_that_would_swallow_data_is_refused() {
    assert_eq!(read::<Swallowing>("{a: 1}"), Swallowing::Loose { a: Some(1) });
    assert!(Swallowing::from_llm_text(r#"{"b": 1}"#).unwrap_err().to_string().contains("would lose data"));
}

outputs! {
    struct Flat { id: u8, #[serde(flatten)] part: Part, last: bool }
    struct FlatEnum { id: u8, #[serde(flatten)] action: Move, #[serde(flatten)] how: Option<Place> }
    struct FlatMap { id: u8, #[serde(flatten)] rest: BTreeMap<String, u8> }
    /// Where.
    #[llm(validate = Place::is_inside)]
    struct Place { x: u8, y: u8 }
}

impl Place {
    fn is_inside(&self) -> Result<(), &'static str> {
        if self.x < 10 { Ok(()) } else { Err("outside") }
    }
}

#[test]
fn flattened_values() {
    assert_eq!(
        read::<Flat>("{Id: '1', NAME: 2, Qty: '3', last: no}").part,
        Part { name: "2".into(), qty: 3, note: None }
    );
    assert_eq!(
        read::<FlatEnum>("{id: 1, op: Turn, degrees: '-9'}"),
        FlatEnum { id: 1, action: Move::Turn { degrees: -9 }, how: None }
    );
    assert_eq!(read::<FlatEnum>("{id: 1, op: halt, x: 1, y: '2'}").how, Some(Place { x: 1, y: 2 }));
    assert_eq!(problem_paths::<FlatEnum>("{id: 1, op: halt, x: 1}"), ["y"]);
    assert_eq!(problem_paths::<FlatEnum>("{id: 1, op: halt, x: 11, y: 1}"), [""]);
    assert_eq!(read::<FlatMap>("{ID: 1, 'Odd Key': '2'}").rest, BTreeMap::from([("Odd Key".into(), 2)]));
}

outputs! {
    struct Page<T> { items: Vec<T>, next: Option<Box<Self>> }
    struct Fixed<T, const N: usize> { #[llm(validate = never_fails)] first: T, marker: std::marker::PhantomData<[T; N]> }
    struct Folder { name: String, entries: Vec<Entry> }
    enum Entry { File(String), Folder(Folder) }
    struct Namesakes { a: Vec<Part>, b: Vec<other::Part>, c: Part, d: other::Part, e: Page<u8>, f: Page<bool> }
}

fn never_fails<T>(_: &T) -> Result<(), String> {
    Ok(())
}

mod other {
    #[derive(Debug, PartialEq, serde::Deserialize, renamed::LlmOutput)]
    #[llm(crate = renamed)]
    pub struct Part {
        pub other: bool,
    }
    use llm_output as renamed;
}

#[test]
fn generics_and_recursion() {
    assert_eq!(read::<Page<u8>>("{items: ['1'], next: {items: []}}").items, [1]);
    assert_eq!(read::<Page<String>>("{items: [1]}").items, ["1"]);
    assert_eq!(read::<Fixed<u8, 2>>("{first: 1, marker: null}").first, 1);
    assert_eq!(problem_paths::<Page<Line>>("{items: [{sku: a, count: 1, price: 1}]}"), ["items[0].sku"]);
    assert_eq!(read::<Folder>("{name: a, entries: [{folder: {name: b, entries: {File: c}}}]}").entries.len(), 1);
    assert_eq!(Namesakes::PROMPT, Namesakes::llm_prompt());
    insta::assert_snapshot!("named_prompts", [Folder::PROMPT, Namesakes::PROMPT].join("\n\n"));
    assert!(Page::<Part>::llm_schema().to_string().contains("Page_of_Part"));
}

fn from_hex<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    u32::from_str_radix(&String::deserialize(deserializer)?, 16).map_err(serde::de::Error::custom)
}

fn is_even(number: &u32) -> Result<(), &'static str> {
    if number.is_multiple_of(2) { Ok(()) } else { Err("odd") }
}

outputs! {
    struct Custom {
        #[serde(deserialize_with = "from_hex")]
        #[llm(schema_as = String, length(max = 4), validate = is_even)]
        described: u32,
        #[serde(deserialize_with = "from_hex")]
        opaque: u32,
        small: Small,
    }
    #[serde(try_from = "u32")]
    struct Small(u8);
    struct Foreign { day: chrono::NaiveDate, at: Option<chrono::DateTime<chrono::Utc>>, id: uuid::Uuid, link: url::Url }
    struct Outer { wrappers: Vec<Wrapper>, own: Option<Own> }
}

impl TryFrom<u32> for Small {
    type Error = &'static str;

    fn try_from(number: u32) -> Result<Small, &'static str> {
        number.try_into().map(Small).map_err(|_| "too large")
    }
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[schemars(crate = "llm_output::schemars")]
struct Wrapper {
    line: Line,
    after: u8,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema, LlmOutput)]
#[schemars(crate = "llm_output::schemars")]
#[llm(own_schema)]
struct Own {
    #[schemars(range(max = 10))]
    #[llm(validate = is_even)]
    #[serde(alias = "n")]
    number: u32,
}

#[test]
fn custom_readers_and_foreign_types() {
    assert_eq!(
        read::<Custom>("{described: 10, opaque: 'ff', small: '3'}"),
        Custom { described: 16, opaque: 255, small: Small(3) }
    );
    assert_eq!(problem_paths::<Custom>("{described: 11, opaque: 'ff', small: 3}"), ["described"]);
    assert_eq!(problem_paths::<Vec<Custom>>("[{described: 10, opaque: 'ff', small: 300}]"), ["[0].small"]);
    let foreign = read::<Foreign>(
        "{day: 'March 5, 2024', at: 2024-03-05 10:00Z, id: 31e4c0de-77aa-4b10-9c3e-0d5f2a6b8e11, link: https://x.org/a}",
    );
    assert_eq!((foreign.day.to_string(), foreign.link.path()), ("2024-03-05".to_owned(), "/a"));
}

#[test]
fn types_that_bring_their_own_schema() {
    assert!(Outer::PROMPT.contains("[Wrapper]") && Outer::llm_prompt().contains("\"sku\""));
    assert!(Outer::llm_prompt().find("\"line\"") < Outer::llm_prompt().find("\"after\""));
    let reply = "{wrappers: [{line: {sku: a, count: 1, price: 1}, after: 1}], own: {n: 3}}";
    assert_eq!(problem_paths::<Outer>(reply), ["wrappers[0].line.sku", "own.number"]);
    assert_eq!(Own::from_llm_text("{n: 4}"), Ok(Own { number: 4 }));
    assert_eq!([problem_paths::<Own>("{n: 3}"), problem_paths::<Own>("{n: 12}")], [["number"], ["number"]]);
    assert!(
        Parser::new()
            .parse_with::<Wrapper>(&Schema::of::<Wrapper>(), "{line: {sku: a, count: 1, price: 1}, after: 1}")
            .is_err()
    );
    assert!(!serde_json::to_string(&llm_output::schemars::schema_for!(Invoice)).unwrap().contains("x-llm"));
}
