//! Constraints hold wherever their type stands, and a call's arguments lose no key.

use std::collections::BTreeMap;

use llm_output::ask::{Client, Reply, Scripted};
use llm_output::schemars::JsonSchema;
use llm_output::{Lenient, LlmOutput, Parser, Schema};
use llm_output_tests::foreign;
use llm_output_tests::table::{check, reads};
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Value, json};

fn refusal<T: LlmOutput + std::fmt::Debug>(reply: &str) -> String {
    T::from_llm_text(reply).unwrap_err().to_string()
}

#[derive(Debug, Deserialize, LlmOutput, garde::Validate)]
struct ByGarde<T> {
    #[garde(range(min = 1, max = 5))]
    stars: u8,
    #[garde(skip)]
    note: Option<T>,
}

#[derive(Debug, Deserialize, LlmOutput, validator::Validate)]
struct ByValidator {
    #[validate(range(max = 5))]
    stars: u8,
    #[validate(email)]
    mail: Option<String>,
}

#[test]
fn the_attributes_of_garde_and_validator() {
    assert_eq!(ByGarde::<String>::from_llm_text("{stars: 5}").map(|read| (read.stars, read.note)), Ok((5, None)));
    assert!(refusal::<Vec<ByGarde<u8>>>(r#"[{"stars": 6}]"#).contains("stars: greater than 5"));
    assert_eq!(ByValidator::from_llm_text("{stars: 5}").unwrap().stars, 5);
    assert!(refusal::<ByValidator>(r#"{"stars": 6}"#).contains("range"));
    assert!(refusal::<ByValidator>(r#"{"stars": 1, "mail": "none at all"}"#).contains("email"));
}

fn is_positive(number: &u8) -> Result<(), &'static str> {
    if *number > 0 { Ok(()) } else { Err("it is zero") }
}

fn is_given(value: &Option<u8>) -> Result<(), &'static str> {
    value.map(drop).ok_or("it is needed")
}

fn one() -> u8 {
    1
}

#[derive(Debug, Deserialize, LlmOutput)]
#[serde(tag = "kind")]
#[allow(dead_code, reason = "only whether it is read matters")]
enum Defaulted {
    Zero {
        #[serde(default)]
        #[llm(validate = is_positive)]
        count: u8,
    },
    One {
        #[serde(default = "one")]
        #[llm(validate = is_positive)]
        count: u8,
    },
    Absent {
        #[llm(validate = is_given)]
        count: Option<u8>,
    },
    Whole(AllDefault),
}

#[derive(Debug, Default, Deserialize, LlmOutput)]
#[serde(default)]
struct AllDefault {
    #[llm(validate = is_positive)]
    count: u8,
}

#[test]
fn a_validator_sees_the_default_of_its_field() {
    for kind in ["Zero", "Absent", "Whole"] {
        let error = Defaulted::from_llm_text(&json!({"kind": kind}).to_string()).unwrap_err();
        assert_eq!(error.problems()[0].path(), "count", "{kind}");
        assert!(Defaulted::from_llm_text(&json!({"kind": kind, "count": 2}).to_string()).is_ok(), "{kind}");
    }
    assert!(Defaulted::from_llm_text(r#"{"kind": "One"}"#).is_ok());
    assert!(refusal::<AllDefault>(r#"{"count": null}"#).contains("it is zero"));
    assert_eq!(AllDefault::from_llm_text("{count: 3}").unwrap().count, 3);
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema, LlmOutput)]
#[schemars(crate = "llm_output::schemars")]
#[llm(own_schema)]
struct Own {
    #[llm(range(max = 9), validate = is_positive)]
    count: u8,
    #[serde(default)]
    #[schemars(skip)]
    is_admin: bool,
}

foreign! {
    struct Holder {
        all: Vec<Own>,
    }
    struct Room {
        name: String,
        #[serde(default, alias = "level")]
        #[schemars(range(max = 9))]
        floor: u8,
        #[serde(default, alias = "root")]
        #[schemars(skip)]
        is_admin: bool,
    }
    struct Flat {
        #[serde(flatten)]
        room: Room,
    }
    struct Open {
        #[serde(flatten)]
        room: Room,
        #[serde(flatten)]
        rest: BTreeMap<String, Value>,
    }
    #[serde(tag = "kind")]
    enum Tagged {
        Room(Room),
    }
    #[serde(untagged)]
    enum Untagged {
        Room(Room),
        Number(u8),
    }
}

fn read<T: JsonSchema + serde::de::DeserializeOwned>(reply: &Value) -> Option<T> {
    Parser::new().parse_with::<T>(&Schema::of::<T>(), &reply.to_string()).ok().map(llm_output::Parsed::into_value)
}

#[test]
fn an_own_schema_type_keeps_its_checks_inside_a_foreign_one() {
    let holder = |count: u8| read::<Holder>(&json!({"all": [{"count": count, "is_admin": true}]}));
    assert_eq!(holder(9), Some(Holder { all: vec![Own { count: 9, is_admin: false }] }));
    assert_eq!([holder(0), holder(10)], [None, None]);
    assert_eq!(read::<Own>(&json!({"count": 10})), None);
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema, LlmOutput)]
#[schemars(crate = "llm_output::schemars", inline)]
#[llm(own_schema)]
struct Inlined {
    #[llm(length(max = 2))]
    code: String,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema, LlmOutput)]
#[schemars(crate = "llm_output::schemars")]
#[llm(own_schema)]
struct Rated {
    #[llm(range(max = 5))]
    #[serde(alias = "stars")]
    rating: Option<u8>,
}

#[derive(Debug, Deserialize, JsonSchema, LlmOutput, validator::Validate)]
#[schemars(crate = "llm_output::schemars")]
#[llm(own_schema)]
struct Priced {
    #[validate(range(exclusive_min = 0.0))]
    price: f64,
}

#[test]
fn what_schemars_does_not_know_is_enforced_all_the_same() {
    assert_eq!(["{price: 5}", "{price: 0}"].map(|reply| Priced::from_llm_text(reply).is_ok()), [true, false]);
    let rating = |stars: u8| read::<FlatRated>(&json!({"label": "a", "stars": stars})).map(|read| read.rated.rating);
    assert_eq!([rating(5), rating(9)], [Some(Some(5)), None]);
    assert_eq!(read::<OnlySkipped>(&json!({"is_admin": true})), None);
    assert_eq!(read::<OnlySkipped>(&json!({})), Some(OnlySkipped { is_admin: false }));
}

foreign! {
    struct FlatOwn {
        label: String,
        #[serde(flatten)]
        own: Own,
    }
    struct FlatRated {
        label: String,
        #[serde(flatten)]
        rated: Rated,
    }
    struct OnlySkipped {
        #[serde(default)]
        #[schemars(skip)]
        is_admin: bool,
    }
    struct MaybeOwn {
        label: String,
        #[serde(flatten)]
        own: Option<Own>,
    }
    #[serde(tag = "label")]
    enum TaggedOwn {
        A(FlatOwnAgain),
    }
    struct FlatOwnAgain {
        #[serde(flatten)]
        own: Own,
    }
    struct Lookalike {
        label: String,
        count: u8,
    }
    struct HoldsInlined {
        inlined: Vec<Inlined>,
        other: Code,
    }
    struct Code {
        code: String,
    }
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Outermost {
    flat: Vec<FlatOwn>,
}

#[test]
fn an_own_schema_type_keeps_its_checks_where_it_is_flattened_or_inlined() {
    let reply = |count: u8| json!({"label": "A", "count": count});
    let passes = |count: u8| {
        let nested = Outermost::from_llm_text(&json!({"flat": [reply(1), reply(count)]}).to_string());
        [
            read::<FlatOwn>(&reply(count)).is_some_and(|flat| flat.own.count == count),
            read::<MaybeOwn>(&reply(count)).is_some(),
            read::<TaggedOwn>(&reply(count)).is_some(),
            nested.is_ok_and(|nested| nested.flat.len() == 2),
            Parser::new().parse_json(&Schema::of::<FlatOwn>(), &reply(count).to_string()).is_ok(),
        ]
    };
    assert_eq!([passes(9), passes(10), passes(0)], [[true; 5], [false; 5], [false; 5]]);
    assert_eq!(read::<MaybeOwn>(&json!({"label": "A"})).map(|read| read.own), Some(None));
    assert_eq!(read::<Lookalike>(&reply(10)).map(|read| read.count), Some(10));
    let error = Outermost::from_llm_text(&json!({"flat": [reply(1), reply(10)]}).to_string()).unwrap_err();
    assert_eq!(error.problems()[0].path(), "flat[1]");
    assert!(error.feedback().contains("at most 9") || error.feedback().contains("to 9"), "{}", error.feedback());

    let holds = |code: &str| read::<HoldsInlined>(&json!({"inlined": [{"code": code}], "other": {"code": "long"}}));
    assert_eq!([holds("ab").is_some(), holds("abc").is_some()], [true, false]);
}

fn is_in_stock(_: &u8) -> Result<(), llm_output::Objection> {
    Err(llm_output::Objection::fatal("the database is down"))
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema, LlmOutput)]
#[schemars(crate = "llm_output::schemars")]
#[llm(own_schema)]
struct LookedUp {
    #[llm(validate = is_in_stock)]
    stock: u8,
}

#[derive(Debug, Deserialize, JsonSchema, LlmOutput, garde::Validate)]
#[schemars(crate = "llm_output::schemars")]
#[llm(own_schema)]
struct FewTags {
    #[garde(length(max = 1))]
    tags: BTreeMap<String, u8>,
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[llm(validate = has_width)]
struct Wide {
    width: u8,
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[llm(validate = has_height)]
struct High {
    height: u8,
}

fn has_width(wide: &Wide) -> Result<(), &'static str> {
    if wide.width > 0 { Ok(()) } else { Err("no width") }
}

fn has_height(high: &High) -> Result<(), &'static str> {
    if high.height > 0 { Ok(()) } else { Err("no height") }
}

foreign! {
    struct FlatLookedUp {
        #[serde(flatten)]
        looked_up: LookedUp,
    }
    struct Block {
        #[serde(flatten)]
        wide: Wide,
        #[serde(flatten)]
        high: High,
        #[serde(flatten)]
        own: Own,
    }
    struct MaybeBlock {
        #[serde(flatten)]
        wide: Option<Wide>,
        #[serde(flatten)]
        high: Option<High>,
    }
    enum Action {
        Repeat { count: u8 },
    }
}

#[test]
fn each_of_several_flattened_types_keeps_its_checks() {
    #[derive(Deserialize, LlmOutput)]
    struct Derived {
        #[serde(flatten)]
        _block: Block,
    }
    let passes = |[width, height, count]: [u8; 3]| {
        let reply = json!({"width": width, "height": height, "count": count});
        [read::<Block>(&reply).is_some(), Derived::from_llm_text(&reply.to_string()).is_ok()]
    };
    assert_eq!(
        [[1, 1, 1], [0, 1, 1], [1, 0, 1], [1, 1, 10]].map(passes),
        [[true; 2], [false; 2], [false; 2], [false; 2]]
    );
}

#[test]
fn a_flattened_option_is_checked_only_where_it_is_there() {
    let replies = [json!({"width": 1}), json!({"height": 1}), json!({"width": 1, "height": 0})];
    assert_eq!(replies.map(|reply| read::<MaybeBlock>(&reply).is_some()), [true, true, false]);
}

#[test]
fn a_flattened_validator_that_cannot_work_ends_the_call() {
    let error = Parser::new().parse_with::<FlatLookedUp>(&Schema::of::<FlatLookedUp>(), "{stock: 1}").unwrap_err();
    assert_eq!(std::error::Error::source(&error).unwrap().to_string(), "the database is down");
}

#[test]
fn a_variant_is_not_held_to_the_checks_of_a_struct_with_its_fields() {
    assert_eq!(read::<Action>(&json!({"Repeat": {"count": 10}})), Some(Action::Repeat { count: 10 }));
}

#[test]
fn a_rule_that_schemars_drops_for_its_type_is_left_to_garde() {
    let passes = |reply: &str| FewTags::from_llm_text(reply).is_ok();
    assert_eq!(["{tags: {a: 1}}", "{tags: {a: 1, b: 2}}"].map(passes), [true, false]);
}

fn is_upper_case(key: &Sku) -> Result<(), &'static str> {
    if key.0 == key.0.to_uppercase() { Ok(()) } else { Err("it has small letters") }
}

macro_rules! keys {
    ($($item:item)*) => {$(#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, LlmOutput)] $item)*};
}

keys! {
    #[llm(length(max = 3), pattern = "^[a-zA-Z]", validate = is_upper_case)]
    struct Sku(String);
    #[serde(transparent)]
    struct Month(#[llm(range(min = 1, max = 12))] u8);
    struct Wrapped(Month);
    struct Twice(Wrapped);
    #[llm(quoted)]
    struct Person(String);
    #[llm(validate = is_open)]
    enum Day {
        Friday,
        Sunday,
    }
    #[llm(validate = is_any)]
    enum Shelf {
        Empty,
        Full(BTreeMap<Sku, u8>),
    }
    struct Stock {
        name: String,
        #[serde(flatten)]
        counts: BTreeMap<Sku, u8>,
    }
}

fn is_any(_: &Shelf) -> Result<(), &'static str> {
    Ok(())
}

fn is_open(day: &Day) -> Result<(), &'static str> {
    if *day == Day::Sunday { Err("the shop is shut") } else { Ok(()) }
}

foreign! {
    struct Sales {
        by_month: Option<Vec<BTreeMap<Month, BTreeMap<Sku, u8>>>>,
    }
}

#[test]
fn the_keys_of_a_map_keep_their_constraints() {
    let by_sku = |key: &str| BTreeMap::<Sku, u8>::from_llm_text(&json!({key: 1}).to_string()).is_ok();
    assert_eq!(["M4", "M400", "m4", "4"].map(by_sku), [true, false, false, false]);
    let by_month = |key: &str| BTreeMap::<Twice, u8>::from_llm_text(&json!({key: 1}).to_string()).is_ok();
    assert_eq!(["12", "13", "0", "May"].map(by_month), [true, false, false, false]);
    let exact = Parser::new().max_grade(llm_output::Grade::Exact);
    assert_eq!(exact.parse::<BTreeMap<Month, u8>>(r#"{"7": 1}"#).unwrap().into_value(), [(Month(7), 1)].into());

    let sales = |month: &str, sku: &str| read::<Sales>(&json!({"by_month": [{month: {sku: 1}}]})).is_some();
    assert_eq!([sales("1", "M4"), sales("13", "M4"), sales("1", "M400")], [true, false, false]);
    assert_eq!(Stock::from_llm_text("{name: a, M4: 2}").unwrap().counts, [(Sku("M4".to_owned()), 2)].into());
    assert!(refusal::<Stock>("{name: a, m4: 2}").contains("it has small letters"));
    assert!(refusal::<Stock>("{name: a, M4: 2, 44: 5}").contains("no other keys"));
    assert!(refusal::<Shelf>("{Full: {m4: 2}}").contains("it has small letters"));
    assert!(BTreeMap::<Day, u8>::from_llm_text("{Friday: 1}").is_ok());
    assert!(refusal::<BTreeMap<Day, u8>>("{Friday: 1, Sunday: 2}").contains("the shop is shut"));

    let paid = |key: &str| {
        let parsed = Parser::new().source("Ana paid 10.").parse::<BTreeMap<Person, u8>>(&json!({key: 10}).to_string());
        parsed.map(drop).map_err(|error| error.problems()[0].expected().to_owned())
    };
    assert_eq!(paid("Ana"), Ok(()));
    assert_eq!(paid("Bo").unwrap_err(), "words copied exactly from the text");
    assert_eq!(paid("ANA").unwrap_err(), r#"the key spelled "Ana""#);
}

#[test]
fn so_do_the_keys_in_a_tools_arguments() {
    #[derive(Debug, Deserialize, LlmOutput)]
    enum Tool {
        Count { by_sku: BTreeMap<Sku, u8> },
    }
    let runs = |key: &str| {
        let call = Reply::new("").with_call("Count", json!({"by_sku": {key: 9}}).to_string());
        let client = Client::new(Scripted::new([call, Reply::new("done")]).with_tools());
        let has_run = std::sync::OnceLock::new();
        let count = |Tool::Count { by_sku }| std::future::ready(has_run.set(by_sku.len()).map(|()| "ok".to_owned()));
        client.ask::<String>("Count.").tools(count).wait().unwrap();
        has_run.get() == Some(&1)
    };
    assert_eq!(["M4", "M400"].map(runs), [true, false]);
}

#[test]
fn an_alias_keeps_the_limits_of_its_field_and_a_skipped_field_stays_unset() {
    let ways: [fn(&Value) -> Option<Room>; 4] = [
        read::<Room>,
        |reply| read::<Flat>(reply).map(|flat| flat.room),
        |reply| read::<Tagged>(reply).map(|Tagged::Room(room)| room),
        |reply| {
            read::<Untagged>(reply).and_then(|read| if let Untagged::Room(room) = read { Some(room) } else { None })
        },
    ];
    let room = |floor: u8| Some(Room { name: "a".to_owned(), floor, is_admin: false });
    let with = |key: &str, value: Value| json!({"kind": "Room", "name": "a", "zzz": 99, key: value});
    for (index, way) in ways.into_iter().enumerate() {
        assert_eq!(way(&with("level", json!(9))), room(9), "{index}");
        assert_eq!(way(&with("level", json!(10))), None, "{index}");
        assert_eq!(way(&with("is_admin", json!(true))), room(0), "{index}");
        assert_eq!(way(&with("root", json!(true))), room(0), "{index}");
    }
    assert_eq!(read::<Open>(&with("level", json!(9))).map(|open| open.room), room(9));
    assert_eq!(read::<Open>(&with("level", json!(10))), None);
    assert_eq!(read::<Open>(&with("is_admin", json!(true))), None);
}

#[test]
fn a_decimal_is_never_rounded() {
    for exact in
        ["79228162514264337593543950335", "0.1234567890123456789012345678", "-1.5000000000000000000000000000000"]
    {
        assert_eq!(Decimal::from_llm_text(exact).unwrap(), exact.parse().unwrap());
    }
    for long in ["0.12345678901234567890123456789", "1234567890.12345678901234567891", "\"1e-29\""] {
        assert!(refusal::<Vec<Decimal>>(&format!("[{long}]")).contains("at most 28 digits"), "{long}");
    }
}

#[derive(Debug, Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
#[allow(dead_code, reason = "only whether it is read matters")]
enum Tool {
    Delete { path: String, options: Option<AllDefault> },
    Stop,
}

#[test]
fn an_unknown_argument_is_invalid() {
    reads::<Tool>(&[
        (r#"delete(path="a")"#, r#"{"delete": {"path": "a"}}"#),
        (r#"delete(path="a", dry_run=True)"#, "!invalid"),
        (r#"delete({"path": "a", "dry_run": true})"#, "!invalid"),
        (r#"delete(path="a", options={"count": 1, "dry_run": True})"#, "!invalid"),
        (r#"delete(file={"path": "a"}, dry_run=True)"#, "!invalid"),
        (r#"{"name": "delete", "arguments": "{\"path\": \"a\", \"dry_run\": true}"}"#, "!invalid"),
        (r#"<tool_call>{"name": "delete", "arguments": {"path": "a"}, "dry_run": true}</tool_call>"#, "!invalid"),
        ("<function=delete><parameter=path>a</parameter><parameter=dry_run>1</parameter></function>", "!invalid"),
        (r#"{"name": "stop", "arguments": "{}"}"#, r#""stop""#),
        (r#"{"name": "stop", "arguments": {"after": 5}}"#, "!invalid"),
    ]);
    let arguments = json!({"count": 1, "dry_run": true});
    assert!(serde_json::from_value::<Lenient<AllDefault>>(arguments.clone()).is_err());
    assert!(Parser::new().parse_value::<AllDefault>(&arguments).is_err());
    assert!(AllDefault::from_llm_text(&arguments.to_string()).is_ok());
}

#[test]
fn further_arguments_are_passed_on_where_the_schema_allows_them() {
    let (call, both) = ("f(a=1, b=2)", r#"{"a": 1, "b": 2}"#);
    for (schema, meaning) in [
        (json!({"properties": {"a": {}}, "additionalProperties": true}), both),
        (json!({"properties": {"a": {}}, "additionalProperties": {"type": "integer"}}), both),
        (json!({"anyOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]}), both),
        (json!({"type": "object"}), both),
        (json!({"type": "object", "properties": {}}), "!invalid"),
        (json!({"properties": {"a": {}}}), "!invalid"),
    ] {
        check(&Parser::new(), Some(&schema.to_string().parse().unwrap()), &[(call, meaning)]);
    }
}

#[test]
fn equal_calls_are_two_calls() {
    let call = r#"<tool_call>{"name": "f", "arguments": {"count": 1}}</tool_call>"#;
    let twice = r#"[{"count": 1}, {"count": 1}]"#;
    reads::<Vec<AllDefault>>(&[
        ("f(count=1); f(count=1)", twice),
        ("[f(count=1)]\n[f(count=1)]", twice),
        (&format!("{call}{call}"), twice),
        (&format!("{call}\nAnd once more:\n{call}"), twice),
    ]);
}
