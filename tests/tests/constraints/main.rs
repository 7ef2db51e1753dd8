//! Constraints hold wherever their type stands.

mod arguments;
mod keys;

use std::collections::BTreeMap;

use llm_output::schemars::JsonSchema;
use llm_output::{LlmOutput, Parser, Schema};
use llm_output_tests::foreign;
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
