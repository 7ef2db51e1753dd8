//! Quoted fields against a source.

use llm_output::{ErrorKind, LlmOutput, Parser, RepairKind, Schema};
use rust_decimal::Decimal;
use serde::Deserialize;

const MAIL: &str = "Book New  York for Ana and Bo, and again for Ana. We pay $1,234.50 for 3 nights.";

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Booking {
    #[llm(quoted)]
    city: String,
    #[llm(quoted)]
    #[serde(default)]
    guests: Vec<String>,
    #[llm(quoted)]
    price: Option<Decimal>,
    #[llm(quoted)]
    #[serde(default)]
    nights: u8,
    #[llm(quoted)]
    hotel: Option<String>,
    note: Option<String>,
}

#[test]
fn a_value_comes_back_in_the_sources_spelling_with_its_place() {
    let reply = r#"{"city": "new york", "guests": ["ana", "Bo", "Ana"], "price": 1234.5, "nights": 3, "note": "free"}"#;
    let parsed = Parser::new().source(MAIL).parse::<Booking>(reply).unwrap();
    assert_eq!((parsed.value().city.as_str(), parsed.value().guests.join(" ")), ("New  York", "Ana Bo Ana".into()));
    let quotes: Vec<_> =
        parsed.quotes().iter().map(|quote| (quote.path(), quote.span().start, &MAIL[quote.span()])).collect();
    assert_eq!(
        quotes,
        [
            ("city", 5, "New  York"),
            ("guests[0]", 19, "Ana"),
            ("guests[1]", 27, "Bo"),
            ("guests[2]", 45, "Ana"),
            ("price", 58, "1,234.50"),
            ("nights", 71, "3")
        ]
    );
    assert_eq!(Booking::PROMPT, Booking::llm_prompt());
}

const INVENTED: &str =
    r#"{"city": "New York", "guests": ["Cy", "Bo", "An"], "price": 234, "nights": 4, "hotel": "Ritz"}"#;

#[test]
fn an_invented_value_is_a_problem_with_a_path() {
    let error = Parser::new().source(MAIL).parse::<Booking>(INVENTED).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid);
    let paths: Vec<_> = error.problems().iter().map(|problem| problem.path()).collect();
    assert_eq!(paths, ["guests[0]", "guests[2]", "price", "nights", "hotel"]);
    let none = Parser::new().source(MAIL).parse::<Booking>(r#"{"city": "York", "hotel": "N/A"}"#).unwrap();
    assert_eq!(none.value().hotel, None);
}

#[test]
fn what_may_be_missing_is_dropped_and_reported() {
    let parser = Parser::new().source(MAIL).drop_unquoted(true);
    let parsed = parser.parse::<Booking>(INVENTED).unwrap();
    let Booking { guests, price, nights, hotel, .. } = parsed.value();
    assert_eq!((&guests[..], *price, *nights, hotel), (&["Bo".to_owned()][..], None, 0, &None));
    assert!(parsed.repairs().iter().all(|repair| repair.kind() == RepairKind::Unquoted));
    let paths: Vec<_> = parsed.repairs().iter().map(|repair| repair.path()).collect();
    assert_eq!(paths, ["guests", "guests", "price", "nights", "hotel"]);
    assert_eq!(parser.parse::<Booking>(r#"{"city": "Boston"}"#).unwrap_err().problems()[0].path(), "city");
    let all_gone = parser.parse::<Booking>(r#"{"city": "York", "guests": ["Cy"], "hotel": "Ritz"}"#).unwrap();
    assert!(all_gone.value().guests.is_empty());
}

#[test]
fn in_a_json_schema_a_record_goes_with_its_required_quote() {
    let schema: Schema =
        r##"{"minItems": 1, "items": {"properties": {"name": {"$ref": "#/$defs/Name", "x-quoted": true}},
        "required": ["name"]}, "$defs": {"Name": {"type": "string"}}}"##
            .parse()
            .unwrap();
    let read = |reply: &str| Parser::new().source(MAIL).drop_unquoted(true).parse_json(&schema, reply);
    assert_eq!(read("[{name: Cy}, {name: BO}]").unwrap().value(), r#"[{"name":"Bo"}]"#);
    assert!(read("[{name: Cy}]").is_err());
}

#[test]
fn with_no_source_a_quoted_value_is_an_error_unless_the_check_is_off() {
    let error = Booking::from_llm_text(INVENTED).unwrap_err();
    assert!(error.is_fatal() && error.to_string().contains("no source"), "{error}");
    assert!(Parser::new().drop_unquoted(true).parse::<Booking>(INVENTED).is_err());
    let unchecked = Parser::new().check_quotes(false).parse::<Booking>(INVENTED).unwrap();
    assert_eq!(unchecked.value().hotel.as_deref(), Some("Ritz"));
}

#[test]
fn only_a_row_with_nothing_in_the_source_is_dropped() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Stay {
        #[llm(quoted)]
        city: String,
        #[llm(quoted)]
        guest: String,
    }
    let parser = Parser::new().source(MAIL).drop_unquoted(true);
    let stays = parser.parse::<Vec<Stay>>("[{city: Rome, guest: Cy}, {city: York, guest: Bo}]").unwrap().into_value();
    assert_eq!(stays.iter().map(|stay| (&*stay.city, &*stay.guest)).collect::<Vec<_>>(), [("York", "Bo")]);
    for (reply, path) in [("[{city: Rome, guest: Bo}]", "[0].city"), ("[{city: York, guest: 'N/A'}]", "[0].guest")] {
        assert_eq!(parser.parse::<Vec<Stay>>(reply).unwrap_err().problems()[0].path(), path);
    }
    let optional: Schema =
        r#"{"items": {"properties": {"city": {"type": ["string", "null"], "x-quoted": true}}}}"#.parse().unwrap();
    assert_eq!(parser.parse_json(&optional, "[{city: Rome}, {city: York}]").unwrap().value(), r#"[{"city":"York"}]"#);
}

#[test]
fn a_schemas_mark_is_checked_or_refused() {
    let colour: Schema = r#"{"enum": ["red", "blue"], "x-quoted": true}"#.parse().unwrap();
    let read = |reply: &str| Parser::new().source("A Red car").parse_with::<String>(&colour, reply);
    assert_eq!(read(r#""red""#).unwrap().value(), "red");
    assert_eq!(read(r#""blue""#).unwrap_err().kind(), ErrorKind::Invalid);
    for schema in [
        r#"{"type": "object", "x-quoted": true}"#,
        r#"{"type": "array", "items": {"type": "boolean"}, "x-quoted": true}"#,
        r#"{"type": "string", "x-quoted": "true"}"#,
    ] {
        assert!(schema.parse::<Schema>().unwrap_err().to_string().contains("x-quoted"), "{schema}");
    }
}
