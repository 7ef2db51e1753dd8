//! The types that people really have: money, other crates' types, run-time choices, and values parsed elsewhere.

#![allow(dead_code)]

use std::error::Error as _;

use llm_output::schemars::generate::SchemaSettings;
use llm_output::schemars::{self, JsonSchema};
use llm_output::{ErrorKind, Grade, Lenient, LlmOutput, Objection, Parser, Schema, Segment};
use llm_output_tests::foreign;
use proptest::prelude::*;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Deserialize, LlmOutput)]
struct Payment {
    amount: Decimal,
    #[llm(range(min = 0, max = 100), example = "12.50")]
    share: Option<Decimal>,
}

#[derive(Debug, Deserialize, LlmOutput)]
#[serde(tag = "kind")]
enum Entry {
    Paid(Payment),
}

#[test]
fn money_keeps_every_digit() {
    for (written, exact) in [
        ("\"$12345678901234567.89\"", "12345678901234567.89"),
        ("12345678901234567.89", "12345678901234567.89"),
        ("1.10", "1.10"),
        ("\"1.10\"", "1.10"),
        ("\"1.234,50 €\"", "1234.50"),
        ("-25e-3", "-0.025"),
        ("7", "7"),
    ] {
        let reply = format!(r#"{{"kind": "Paid", "amount": {written}}}"#);
        let Entry::Paid(tagged) = Entry::from_llm_text(&reply).unwrap();
        let amounts = [tagged.amount, Payment::from_llm_text(&reply).unwrap().amount];
        assert_eq!(amounts.map(|amount| amount.to_string()), [exact; 2]);
    }
    assert_eq!(Decimal::from_llm_text("$5.50").unwrap().to_string(), "5.50");
    assert!(Parser::new().max_grade(Grade::Exact).parse::<Vec<Decimal>>(r#"["1.5", 2]"#).is_ok());
    assert_eq!(Payment::PROMPT, Payment::llm_prompt());
    assert!(Payment::PROMPT.contains(r#""amount": number,"#));
}

#[test]
fn money_keeps_its_range() {
    for share in ["5000", "\"5000\"", "-0.01", "100.00000000000000001", "\"many\""] {
        let error = Payment::from_llm_text(&format!(r#"{{"amount": 1, "share": {share}}}"#)).unwrap_err();
        assert_eq!((error.kind(), error.problems()[0].path()), (ErrorKind::Invalid, "share"), "{share}");
    }
    assert_eq!(Payment::from_llm_text(r#"{"amount": 1, "share": "N/A"}"#).unwrap().share, None);
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Booking {
    day: jiff::civil::Date,
    at: jiff::Timestamp,
    stay: jiff::SignedDuration,
    rooms: indexmap::IndexMap<String, u8>,
    tags: indexmap::IndexSet<u8>,
}

#[test]
fn jiff_and_indexmap() {
    assert_eq!(Booking::PROMPT, Booking::llm_prompt());
    let reply = "{day: 'March 5, 2024', at: '2024-03-05 10:00Z', stay: PT0.5S, rooms: {z: '1', a: 2}, tags: [2, 1]}";
    let booking = Booking::from_llm_text(reply).unwrap();
    assert_eq!((booking.day.to_string(), booking.stay.as_millis()), ("2024-03-05".to_owned(), 500));
    assert_eq!(Vec::from_iter(booking.rooms.keys()), ["z", "a"]);
    assert_eq!(Booking::from_llm_text(&reply.replace("10:00Z", "10:00")).unwrap_err().problems()[0].path(), "at");
    assert_eq!(jiff::civil::Date::from_llm_text("2024/03/05"), Ok(jiff::civil::date(2024, 3, 5)));
}

foreign! {
    struct Address {
        town: Option<String>,
        #[serde(alias = "zip")]
        postcode: Option<String>,
        #[serde(default, alias = "level")]
        #[schemars(range(max = 9))]
        floor: u8,
    }
    #[serde(tag = "kind")]
    enum Place {
        Home(Address),
        Locker { #[serde(alias = "no")] number: Option<u8> },
    }
    struct Code(String);
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Parcel {
    #[serde(alias = "from")]
    sender: Option<Address>,
    places: Option<Vec<Place>>,
    #[serde(flatten)]
    to: Address,
}

#[test]
fn a_hidden_alias_fills_its_field_and_keeps_its_limits() {
    let reply = r#"{"sender": {"town": "Oban", "zip": "PA34", "zzz": 1}, "places": [{"kind": "Locker", "no": 4}], "zip": "G1"}"#;
    assert_eq!(Parcel::from_llm_text(reply).unwrap(), serde_json::from_str(reply).unwrap());
    assert!(Parcel::from_llm_text(r#"{"sender": {"town": "Oban", "level": 10}}"#).is_err());
    let untyped = Parser::new().parse_with::<Value>(&Schema::of::<Address>(), r#"{"town": "Oban", "zzz": 1}"#);
    assert_eq!(untyped.unwrap().into_value(), json!({"town": "Oban"}));
}

/// JSON made of the keys and aliases of [`Parcel`], and one that it lacks.
fn parcel_like() -> impl Strategy<Value = Value> {
    let object = |keys: &[&'static str], value: BoxedStrategy<Value>| {
        let members = prop::collection::vec((prop::sample::select(keys.to_vec()), value), 0..3);
        members.prop_map(Value::from_iter)
    };
    let join = |(mut one, other): (Value, Value)| {
        one.as_object_mut().unwrap().extend(other.as_object().unwrap().clone());
        one
    };
    let text = prop::sample::select(vec![json!("Oban"), json!("7"), json!("N/A"), Value::Null]).boxed();
    let numbers = object(&["floor", "level", "number", "no", "zzz"], (0..12u8).prop_map(Value::from).boxed());
    let address = (object(&["town", "postcode", "zip", "zzz"], text), numbers).prop_map(join).boxed();
    let kind = prop::sample::select(vec![json!({"kind": "Home"}), json!({"kind": "Locker"})]);
    let places = prop::collection::vec((address.clone(), kind).prop_map(join), 0..3).prop_map(Value::from).boxed();
    let inner = (object(&["sender", "from"], address.clone()), object(&["places"], places)).prop_map(join);
    (inner, address).prop_map(join)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: prop::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_serde_json_reads_is_the_same_value_or_an_error(value in parcel_like()) {
        if let (Ok(theirs), Ok(ours)) = (Parcel::deserialize(&value), Parcel::from_llm_text(&value.to_string())) {
            prop_assert_eq!(ours, theirs);
        }
    }
}

#[test]
fn an_attribute_that_a_foreign_type_cannot_keep_is_a_schema_error() {
    #[derive(Deserialize, LlmOutput)]
    struct Ranged {
        #[llm(range(max = 5))]
        code: Code,
    }
    #[derive(Deserialize, LlmOutput)]
    struct Short {
        #[llm(length(max = 5))]
        code: Option<Code>,
    }
    let error = Schema::try_of::<Ranged>().unwrap_err().to_string();
    assert_eq!(error, "`range` cannot be enforced on this type, at #/properties/code");
    assert!(Schema::try_of::<Short>().is_ok() && Short::from_llm_text("{code: abcdef}").is_err());
}

#[derive(Default, Serialize)]
struct NoSchema;

macro_rules! written {
    ($name:ident: $derive:ident $(, $attribute:meta)?) => {
        #[derive(Deserialize, Serialize, $derive)]
        $(#[$attribute])?
        struct $name {
            #[serde(rename(serialize = "userName"), alias = "login")]
            user_name: String,
            #[serde(skip_serializing)]
            password: String,
            #[serde(skip_deserializing)]
            visits: u8,
            #[serde(default)]
            admin: bool,
            email: Option<String>,
            #[serde(skip_serializing_if = "Option::is_none")]
            phone: Option<String>,
        }
    };
}
written!(Ours: LlmOutput);
written!(Theirs: JsonSchema, schemars(crate = "llm_output::schemars"));

#[test]
fn the_schema_for_writing_is_what_serde_writes() {
    fn written<T: JsonSchema>() -> Value {
        SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<T>().to_value()
    }
    let keys = |schema: &Value| Vec::from_iter(schema["properties"].as_object().unwrap().keys().cloned());
    let (ours, theirs) = (written::<Ours>(), written::<Theirs>());
    assert_eq!((keys(&ours), &ours["required"]), (keys(&theirs), &theirs["required"]));

    #[derive(Deserialize, Serialize, LlmOutput)]
    #[serde(rename_all(serialize = "UPPERCASE"))]
    enum Event {
        Seen {
            #[serde(skip_deserializing)]
            by: NoSchema,
        },
        #[serde(skip_serializing)]
        Secret,
    }
    let schema = written::<Event>();
    assert!(jsonschema::is_valid(&schema, &json!(Event::Seen { by: NoSchema })));
    assert!(!jsonschema::is_valid(&schema, &json!("SECRET")));
}

#[derive(Debug, Deserialize, LlmOutput)]
#[llm(validate = Order::check)]
struct Order {
    lines: Vec<Line>,
    spare: Option<Line>,
    #[serde(default)]
    labels: Vec<String>,
    aisle: Option<u8>,
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Line {
    #[llm(length(max = 3))]
    sku: String,
    #[llm(validate = is_even)]
    count: u8,
}

fn is_even(count: &u8) -> Result<(), &'static str> {
    if count.is_multiple_of(2) { Ok(()) } else { Err("it is odd") }
}

impl Order {
    fn check(&self) -> Result<(), Objection> {
        match self.lines.iter().position(|line| line.count == 0) {
            _ if self.aisle == Some(13) => Err(Objection::fatal(std::io::Error::other("connection refused"))),
            Some(at) => Err(Objection::new("nothing is ordered").at(format!("lines[{at}].count"))),
            None => Ok(()),
        }
    }
}

#[test]
fn run_time_choices_keep_order_and_validators() {
    let schema = Order::llm_schema().with_choices("lines[].sku", ["M4", "M5"]).unwrap();
    let schema = schema.with_choices("labels", vec!["new".to_owned()]).unwrap().with_choices("aisle", [1, 2]).unwrap();
    insta::assert_snapshot!("choices_prompt", schema.prompt());
    assert!(!schema.to_string().contains("x-llm"));
    let read = |reply: &str| Parser::new().parse_with::<Order>(&schema, reply).map(llm_output::Parsed::into_value);
    let order = read("{lines: [{sku: m5, count: 2}], spare: {sku: X, count: 2}, labels: NEW, aisle: null}").unwrap();
    assert_eq!((order.lines[0].sku.as_str(), order.labels[0].as_str()), ("M5", "new"));
    for (reply, path) in [
        ("{lines: [{sku: M6, count: 2}]}", "lines[0].sku"),
        ("{lines: [{sku: M4, count: 1}]}", "lines[0].count"),
        ("{lines: [{sku: M4, count: 0}]}", "lines[0].count"),
        ("{lines: [], aisle: 3}", "aisle"),
    ] {
        assert_eq!(read(reply).unwrap_err().problems()[0].path(), path);
    }
    let spare = Order::llm_schema().with_choices("spare.sku", ["M4"]).unwrap();
    assert!(Parser::new().parse_json(&spare, "{lines: [{sku: X, count: 2}], spare: null}").is_ok());
    assert!(Parser::new().parse_json(&spare, "{lines: [], spare: {sku: X, count: 2}}").is_err());
    let root = String::llm_schema().with_choices("", ["red", "green"]).unwrap();
    assert_eq!(Parser::new().parse_with::<String>(&root, "Green").unwrap().into_value(), "green");
}

#[test]
fn choices_that_cannot_hold_are_named() {
    let error = |path: &str, choices: &[&str]| Order::llm_schema().with_choices(path, choices).unwrap_err().to_string();
    assert!(error("lines[].name", &["a"]).contains("no value at \"lines[].name\""));
    assert!(error("lines[].count", &["a"]).contains("no value at"));
    assert!(error("lines[].sku", &["M4", "M4000"]).contains("\"M4000\" does not fit"));
    assert!(error("lines[].sku", &[]).contains("no choices"));
    assert!(error("lines[", &["a"]).contains("no path"));
}

#[test]
fn a_validator_names_a_path_or_ends_the_call() {
    let reply = r#"{"lines": [{"sku": "a", "count": 0}]}"#;
    let error = Order::from_llm_text(reply).unwrap_err();
    let path = [Segment::Key("lines".into()), Segment::Index(0), Segment::Key("count".into())];
    assert_eq!((error.problems()[0].segments(), &reply[error.problems()[0].span()]), (&path[..], "0"));
    assert!(!error.is_fatal() && error.source().is_none());
    assert_eq!(json!(error)["problems"][0]["segments"], json!(["lines", 0, "count"]));
    assert_eq!(json!(error)["problems"][0]["kind"], "invalid");

    let error = Order::from_llm_text(r#"{"lines": [], "aisle": 13}"#).unwrap_err();
    assert!(error.is_fatal() && error.source().unwrap().is::<std::io::Error>());
    fn keeps_its_traits<T: Send + Sync + Eq + std::panic::UnwindSafe + std::panic::RefUnwindSafe>(_: T) {}
    keeps_its_traits(error);
    let parsed = json!(Parser::new().parse::<u8>("'1'").unwrap());
    assert_eq!((&parsed["value"], parsed["repairs"].is_array()), (&json!(1), true));
}

#[derive(Debug, Deserialize, JsonSchema, LlmOutput)]
#[schemars(crate = "llm_output::schemars")]
#[llm(own_schema)]
struct Search {
    #[llm(range(max = 50), example = 5)]
    limit: u8,
    line: Option<Line>,
}

#[test]
fn values_that_another_library_has_parsed() {
    for value in [json!({"Limit": "20"}), json!("{\"limit\": 20}"), json!("{limit: 20,}")] {
        assert_eq!(Parser::new().parse_value::<Search>(&value).unwrap().value().limit, 20);
        assert_eq!(serde_json::from_value::<Lenient<Search>>(value).unwrap().limit, 20);
    }
    let beside = Parser::new().parse_value::<Search>(&json!("{limit: 20} dry_run=true")).unwrap_err();
    assert!(beside.to_string().contains("the arguments and nothing else"), "{beside}");
    assert_eq!(Parser::new().parse_value::<String>(&json!("a \"b\"\n")).unwrap().into_value(), "a \"b\"\n");
    let error = serde_json::from_value::<Lenient<Search>>(json!({"limit": 51})).unwrap_err();
    assert_eq!(error.to_string(), "limit: expected an integer from 0 to 50, found 51");

    let published = schemars::schema_for!(Lenient<Search>).to_value();
    assert_eq!((&published["type"], &published["properties"]["limit"]["maximum"]), (&json!("object"), &json!(50)));
    assert!(!published.to_string().contains("x-llm"));
    let twice = schemars::schema_for!((Lenient<Vec<Search>>, Lenient<Option<Search>>)).to_value();
    assert_eq!(twice["$defs"]["Search"]["properties"]["limit"]["examples"], json!([5]));
}
