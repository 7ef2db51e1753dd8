//! Random schemas and values, held against an independent validator. The seed is fixed, so a failure repeats.

use llm_output::{Parser, Schema};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

fn key() -> impl Strategy<Value = &'static str> {
    select(vec!["a", "b", "c"])
}

fn value() -> impl Strategy<Value = Value> {
    let scalars = json!([null, true, 0, 1, 7, -2, 1.5, "x", "xyz", "1"]);
    select(scalars.as_array().unwrap().clone()).prop_recursive(2, 8, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((key(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

/// The keywords of all `parts` in one schema.
fn merged(parts: Vec<Value>) -> Value {
    Value::from_iter(parts.into_iter().flat_map(|part| part.as_object().cloned().unwrap_or_default()))
}

fn schema() -> impl Strategy<Value = Value> {
    let plain = json!([
        {"type": "object"}, {"type": "array"}, {"type": "string"}, {"type": "integer"}, {"type": "null"},
        {"type": ["number", "string"]}, {"type": ["object", "null"]}, {"minimum": 1}, {"maximum": 1}, {"multipleOf": 2},
        {"maxLength": 1}, {"pattern": "^x"}, {"minItems": 1}, {"uniqueItems": true}, {"maxProperties": 1},
        {"required": ["a"]}, {"required": ["b"]}, {"dependentRequired": {"a": ["c"]}}, {"additionalProperties": false},
        {"unevaluatedProperties": false}, {"unevaluatedItems": false}, {"propertyNames": {"pattern": "a|b"}},
    ]);
    let fixed = prop::collection::vec(value(), 1..3).prop_map(|values| json!({"enum": values}));
    let leaf = prop_oneof![6 => select(plain.as_array().unwrap().clone()), 1 => fixed];
    leaf.prop_recursive(3, 14, 3, |inner| {
        let one = select(vec!["not", "items", "contains", "additionalProperties", "unevaluatedProperties"]);
        let several = select(vec!["allOf", "anyOf", "oneOf", "prefixItems"]);
        let named = select(vec!["properties", "patternProperties", "dependentSchemas"]);
        let list = || prop::collection::vec(inner.clone(), 1..4);
        let map = prop::collection::vec((key(), inner.clone()), 1..3).prop_map(Value::from_iter);
        prop_oneof![
            (one, inner.clone()).prop_map(|(keyword, schema)| json!({keyword: schema})),
            (several, list()).prop_map(|(keyword, schemas)| json!({keyword: schemas})),
            (named, map).prop_map(|(keyword, schemas)| json!({keyword: schemas})),
            list().prop_map(|branches| Value::from_iter(["if", "then", "else"].into_iter().zip(branches))),
            list().prop_map(merged),
            list().prop_map(merged),
        ]
    })
}

fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(600, |cases| cases.parse().unwrap());
    let rng_seed = prop::test_runner::RngSeed::Fixed(7);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn what_comes_back_is_valid(document in schema(), values in prop::collection::vec(value(), 12)) {
        let schema: Schema = document.to_string().parse().unwrap();
        let oracle = jsonschema::validator_for(&document).unwrap();
        for value in values {
            if let Ok(read) = Parser::new().parse_with::<Value>(&schema, &value.to_string()) {
                prop_assert!(oracle.is_valid(read.value()), "{value} gave {} against {document}", read.value());
            }
        }
    }
}
