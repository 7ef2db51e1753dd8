use std::collections::BTreeMap;

use llm_output::ask::{AskErrorKind, Client, Dialect, Scripted, Strategy};
use llm_output::{LlmOutput, Schema};
use llm_output_tests::cases;
use llm_output_tests::types::{Move, Task};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Able, strategies};

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Shelf {
    /// Where it stands.
    #[llm(pattern = "^[A-Z][0-9]$")]
    place: String,
    #[llm(range(min = 1, max = 9))]
    boards: u8,
    stock: BTreeMap<String, u32>,
    size: (f64, f64),
    #[serde(default)]
    locked: bool,
    next: Option<Move>,
}

const DIALECTS: [(&str, Dialect); 6] = [
    ("standard", Dialect::JSON_SCHEMA),
    ("openai", Dialect::OPENAI),
    ("anthropic", Dialect::ANTHROPIC),
    ("gemini", Dialect::GEMINI),
    ("llama.cpp", Dialect::LLAMA_CPP),
    ("vllm", Dialect::VLLM),
];

/// The first strategy that can express `schema`, and what it sends.
fn sent(dialect: Dialect, schema: &Schema) -> (Strategy, Option<String>) {
    let script = Scripted::default();
    let _ = Client::new(Able(script.clone(), dialect)).ask_with::<Value>(schema, "a").wait();
    let request = &script.requests()[0];
    let spec = request.output_schema().or(request.tools().first());
    (strategies(&script)[0], spec.map(|spec| spec.schema().to_owned()))
}

#[test]
fn each_dialect_of_one_type() {
    let one = |(name, dialect)| format!("{name}\n{}", sent(dialect, Shelf::llm_schema()).1.unwrap());
    insta::assert_snapshot!(DIALECTS.map(one).join("\n\n"));
}

#[test]
fn a_rewritten_answer_reads_back_with_no_repair_and_all_constraints() {
    let reply = |boards: u8| {
        let stock = json!([{"key": "nuts", "value": 4}]);
        json!({"place": "A1", "boards": boards, "stock": stock, "size": [1, 2], "locked": null, "next": null})
            .to_string()
    };
    let client = Client::new(Able(Scripted::new([reply(10), reply(3)]), Dialect::OPENAI));
    let answer = client.ask::<Shelf>("a").wait().unwrap();
    assert_eq!(answer.attempts()[0].reply_error().unwrap().problems()[0].path(), "boards");
    assert_eq!((answer.stock["nuts"], answer.size, answer.locked), (4, (1.0, 2.0), false));
    assert_eq!(answer.attempts()[1].repairs(), []);
}

#[test]
fn a_root_that_is_no_object_is_wrapped_and_unwrapped() {
    fn ask<T: LlmOutput>(reply: &str) -> T {
        let answer = Client::new(Able(Scripted::new([reply]), Dialect::OPENAI)).ask::<T>("a").wait().unwrap();
        assert_eq!(answer.attempts()[0].repairs(), []);
        answer.into_value()
    }
    assert_eq!(ask::<Vec<u8>>(r#"{"answer": [1]}"#), [1]);
    assert_eq!(ask::<String>(r#"{"answer": "yes"}"#), "yes");
    assert_eq!(ask::<Option<u8>>(r#"{"answer": null}"#), None);
    assert_eq!(ask::<Move>(r#"{"answer": {"op": "halt"}}"#), Move::Halt);
    let map = ask::<BTreeMap<String, u8>>(r#"{"answer": [{"key": "answer", "value": 1}]}"#);
    assert_eq!(map, [("answer".to_owned(), 1)].into());
}

#[test]
fn a_type_that_a_dialect_cannot_express_uses_the_next_strategy() {
    assert_eq!(sent(Dialect::OPENAI, Task::llm_schema()).0, Strategy::Native);
    assert_eq!(sent(Dialect::ANTHROPIC, Task::llm_schema()).0, Strategy::ToolCall);
    assert_eq!(sent(Dialect::OPENAI, &Schema::from_keys(["a"])).0, Strategy::ToolCall);
    let native = Client::new(Scripted::default()).strategies([Strategy::Native]).dialect(Dialect::ANTHROPIC);
    let error = native.ask::<Task>("a").wait().unwrap_err();
    assert_eq!((error.kind(), error.attempts().len()), (AskErrorKind::BadRequest, 0));
}

fn each_schema(schema: &Value, visit: &mut dyn FnMut(&serde_json::Map<String, Value>)) {
    let Some(members) = schema.as_object() else { return };
    visit(members);
    for (key, inner) in members {
        match (key.as_str(), inner) {
            ("properties" | "$defs", Value::Object(named)) => named.values().for_each(|one| each_schema(one, visit)),
            ("anyOf" | "prefixItems", Value::Array(all)) => all.iter().for_each(|one| each_schema(one, visit)),
            ("items" | "additionalProperties", one) => each_schema(one, visit),
            _ => {}
        }
    }
}

#[test]
fn every_labelled_schema_keeps_to_each_dialects_rules() {
    let common = "type description properties required additionalProperties items anyOf enum";
    let own = |name: &str| match name {
        "openai" => {
            "$ref $defs format pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems"
        }
        "anthropic" => "format pattern",
        "gemini" => "$ref $defs format minimum maximum minItems maxItems prefixItems propertyOrdering",
        _ => "$ref $defs format pattern minimum maximum minItems maxItems minLength maxLength",
    };
    let schemas: BTreeMap<String, Schema> =
        cases::all().into_iter().filter_map(|case| case.schema).map(|schema| (schema.to_string(), schema)).collect();
    for (name, dialect) in &DIALECTS[1..] {
        let native = schemas.values().map(|schema| sent(*dialect, schema)).filter(|sent| sent.0 == Strategy::Native);
        let written: Vec<Value> = native.map(|sent| serde_json::from_str(&sent.1.unwrap()).unwrap()).collect();
        assert!(written.len() * 10 >= schemas.len() * 8, "{name} takes {} of {}", written.len(), schemas.len());
        let is_strict = matches!(*name, "openai" | "anthropic");
        for schema in &written {
            assert!(jsonschema::meta::is_valid(schema) && (!is_strict || schema["type"] == "object"), "{schema}");
            each_schema(schema, &mut |members| {
                let is_known = |key: &String| common.split(' ').chain(own(name).split(' ')).any(|known| known == key);
                assert!(members.keys().all(is_known), "{name}: {schema}");
                if let Some(fields) = members.get("properties").and_then(Value::as_object) {
                    assert!(!is_strict || members["additionalProperties"] == false, "{name}: {schema}");
                    assert!(*name != "openai" || members["required"].as_array().unwrap().len() == fields.len());
                }
            });
        }
    }
}
