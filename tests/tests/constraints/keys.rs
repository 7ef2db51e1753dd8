//! The keys of a map keep the constraints of their type.

use std::collections::BTreeMap;

use llm_output::ask::{Client, Reply, Scripted};
use llm_output::{LlmOutput, Parser};
use llm_output_tests::foreign;
use serde::Deserialize;
use serde_json::json;

use super::{read, refusal};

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
