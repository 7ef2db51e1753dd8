//! JSON Schema as other tools write it.

use llm_output::{Parser, Schema};
use llm_output_tests::cases;
use llm_output_tests::table::check;
use serde_json::{Value, json};

fn reads(schema: &str, rows: &[(&str, &str)]) {
    let schema: Schema = schema.parse().unwrap();
    assert!(!schema.prompt().is_empty());
    check(&Parser::new(), Some(&schema), rows);
}

#[test]
fn as_pydantic_writes_it() {
    reads(
        r##"{"$defs": {"Cat": {"properties": {"kind": {"const": "cat", "default": "cat", "type": "string"}, "lives": {"exclusiveMinimum": 0, "type": "integer"}}, "required": ["lives"], "title": "Cat", "type": "object"},
            "Dog": {"properties": {"kind": {"enum": ["dog"], "type": "string"}, "friend": {"anyOf": [{"$ref": "#/$defs/Dog"}, {"type": "null"}], "default": null}}, "required": ["kind"], "type": "object"}},
            "properties": {"pet": {"discriminator": {"propertyName": "kind"}, "oneOf": [{"$ref": "#/$defs/Cat"}, {"$ref": "#/$defs/Dog"}]},
                "spare": {"allOf": [{"$ref": "#/$defs/Cat"}], "description": "Another"},
                "price": {"type": "string", "pattern": "^(?!^[-+.]*$)[+-]?0*\\d*\\.?\\d*$"}}, "required": ["pet"], "type": "object"}"##,
        &[
            (
                "{pet: {kind: Dog, friend: {kind: dog}}, spare: {lives: '9'}}",
                r#"{"pet":{"kind":"dog","friend":{"kind":"dog"}},"spare":{"lives":9}}"#,
            ),
            ("{pet: {lives: 1}, price: 1.10}", r#"{"pet":{"lives":1},"price":"1.10"}"#),
            ("{pet: {lives: 0}}", "!invalid"),
            ("{pet: {lives: 1}, price: '+.'}", "!invalid"),
        ],
    );
}

#[test]
fn as_zod_and_openapi_write_it() {
    reads(
        r##"{"$ref": "#/definitions/a~1b", "definitions": {"a/b": {"type": "object", "additionalProperties": false, "properties": {
            "pair": {"type": "array", "items": [{"type": "string"}, {"type": "number", "multipleOf": 0.1}], "additionalItems": false},
            "again": {"$ref": "#/definitions/a~1b/properties/pair"},
            "maybe": {"type": "integer", "nullable": true, "x-aliases": ["perhaps"], "x-note": {"if": 1}},
            "loose": {"anyOf": [{"not": {}}, {"type": "string", "format": "email"}]},
            "size": {"enum": ["s", "l"], "x-aliases": {"l": ["big"]}},
            "record": {"type": "object", "propertyNames": {"maxLength": 2}, "additionalProperties": {"type": "boolean"}, "minProperties": 1}}}}}"##,
        &[
            (
                "{pair: [1, '0.3'], again: [a], perhaps: N/A, size: Big, record: {ab: 1}}",
                r#"{"pair":["1",0.3],"again":["a"],"maybe":null,"size":"l","record":{"ab":true}}"#,
            ),
            ("{pair: [a, 0.35]}", "!invalid"),
            ("{pair: [a, 1, 2]}", "!invalid"),
            ("{loose: 'no address'}", "!invalid"),
            ("{record: {abc: true}}", "!invalid"),
            ("{record: {}}", "!invalid"),
            ("{other: 1}", "!invalid"),
        ],
    );
    let both = r#"{"allOf": [{"properties": {"a": {"type": "integer", "minimum": 1}}, "required": ["a"]}, {"properties": {"a": {"maximum": 2}, "b": {"type": "boolean"}}}]}"#;
    reads(both, &[("{A: '2', b: yes}", r#"{"a":2,"b":true}"#), ("{a: 3}", "!invalid"), ("{a: 0}", "!invalid")]);
}

#[test]
fn what_is_not_enforced_is_named() {
    let error = |text: &str| text.parse::<Schema>().unwrap_err().to_string();
    assert_eq!(error(r#"{"properties": {"a": {"if": 1}}}"#), "`if` must be a schema, at #/properties/a");
    for (schema, named) in [
        (r#"{"$ref": "https://example.org/a.json"}"#, "https://example.org/a.json"),
        (r##"{"$ref": "#/$defs/Gone"}"##, "leads nowhere"),
        (r##"{"anyOf": [{"$ref": "#"}, {"type": "string"}]}"##, "back to itself"),
        (r#"{"not": {"$ref": "other.json"}}"#, "is remote"),
        (r#"{"$schema": "http://json-schema.org/draft-03/schema#", "disallow": "null"}"#, "`disallow`"),
        (r#"{"type": "text"}"#, "`type`"),
        (r#"{"minimum": "1"}"#, "`minimum`"),
        (r#"{"pattern": "(a)\\1"}"#, "`pattern`"),
        ("[1]", "must be an object"),
        ("{", "line 1"),
    ] {
        assert!(error(schema).contains(named), "{}", error(schema));
    }
}

#[test]
fn text_keeps_its_order_and_stays_in_its_comment() {
    let text = r#"{"type":"object","properties":{"z":{"description":"one\n}\ntwo"},"a\"\n":{"type":"string"}}}"#;
    let schema: Schema = text.parse().unwrap();
    assert_eq!(schema.to_string(), text);
    assert!(
        schema.prompt().ends_with("{\n  \"z\": any, // one } two\n  \"a\\\"\\u000a\": string // optional\n}"),
        "{}",
        schema.prompt()
    );
}

#[test]
fn a_long_chain_of_definitions_costs_no_stack() {
    let definitions: Vec<String> = (0..3000)
        .map(|n| format!(r##""d{n}": {{"properties": {{"next": {{"$ref": "#/$defs/d{}"}}}}}}"##, (n + 1) % 3000))
        .collect();
    reads(
        &format!(r##"{{"$ref": "#/$defs/d0", "$defs": {{{}}}}}"##, definitions.join(",")),
        &[("{Next: {}}", r#"{"next":{}}"#)],
    );
}

#[test]
fn keys_known_only_at_run_time() {
    let schema = Schema::from_keys(["Title", "Risks"]);
    let meaning = r#"{"Title":"A","Risks":["x","y"]}"#;
    check(
        &Parser::new(),
        Some(&schema),
        &[
            ("{title: A, risks: [x, y]}", meaning),
            ("## Title\nA\n## Risks\n- x\n- y", meaning),
            ("{title: A}", "!invalid"),
        ],
    );
}

#[test]
fn an_example_of_the_answer_is_no_schema() {
    let error = r#"{"title": "a", "age": "integer"}"#.parse::<Schema>().unwrap_err();
    assert!(error.to_string().contains("`age` is no JSON Schema keyword"), "{error}");
    assert!(
        [r#"{}"#, r#"{"title": "Any"}"#, r#"{"type": "string", "unit": "cm"}"#]
            .iter()
            .all(|text| text.parse::<Schema>().is_ok())
    );
}

#[test]
fn every_labelled_schema_gives_its_label() {
    for case in cases::of_file(include_str!("../cases/schemas.jsonl")) {
        match case.read() {
            Ok(json) => assert!(case.is_right(&json), "{}: {json}", case.id),
            Err(error) => assert_eq!(case.reject.as_deref(), Some(error.kind().name()), "{}: {error}", case.id),
        }
    }
}

#[test]
fn no_coercion_gets_past_a_constraint() {
    let under = |arms: &str| format!(r#"{{"properties": {{"v": {{"anyOf": [{arms}]}}}}, "required": ["v"]}}"#);
    reads(
        &under(r#"{"type": "number", "minimum": 0}, {"type": "string"}"#),
        &[
            ("{v: -1}", "!invalid"),
            ("v: -1", "!invalid"),
            ("{v: '-1'}", r#"{"v":"-1"}"#),
            ("{v: true}", r#"{"v":"true"}"#),
        ],
    );
    reads(
        &under(r#"{"type": "string", "maxLength": 2}, {"type": "integer"}, {"items": {"type": "string"}}"#),
        &[("{v: '123'}", "!invalid"), ("{v: 'abc'}", "!invalid"), ("{v: 123}", r#"{"v":123}"#)],
    );
    reads(&under(r#"{"enum": [1, 2]}, {"type": "string"}"#), &[("{v: 3}", "!invalid")]);
    reads(&under(r#"{"minItems": 2}, {"type": "integer"}"#), &[("{v: [3]}", "!invalid")]);
    reads(
        &under(r#"{"type": "number"}, {"type": "string", "pattern": "^(?!^[-+.]*$)[+-]?0*\\d*\\.?\\d*$"}"#),
        &[("{v: '$12.50'}", r#"{"v":12.5}"#)],
    );
}

#[test]
fn conditions_are_checked_on_the_repaired_value() {
    let schema = r#"{"properties": {"kind": {"enum": ["post", "fetch"]}, "to": {"properties": {"town": {"type": "string"}}},
            "tags": {"items": {"type": "integer"}, "contains": {"const": 0}, "maxContains": 1}},
        "if": {"properties": {"kind": {"const": "post"}}, "required": ["kind"]},
        "then": {"properties": {"to": {"required": ["zip"]}}, "required": ["to", "stamp"]},
        "not": {"required": ["secret"]}, "dependentSchemas": {"tags": {"required": ["kind"]}}}"#;
    reads(
        schema,
        &[
            ("{Kind: Fetch, tags: ['0', 1]}", r#"{"kind":"fetch","tags":[0,1]}"#),
            ("{kind: POST, to: {town: a, Zip: 1}, stamp: 2}", r#"{"kind":"post","to":{"town":"a","zip":1},"stamp":2}"#),
            ("{kind: POST, to: {town: a}, stamp: 2}", "!invalid"),
            ("{kind: fetch, secret: 1}", "!invalid"),
            ("{kind: fetch, tags: [0, '0']}", "!invalid"),
            ("{tags: [0]}", "!invalid"),
        ],
    );
    let schema: Schema = schema.parse().unwrap();
    let error = Parser::new().parse_json(&schema, "{kind: post, to: {}, stamp: 1}").unwrap_err();
    assert_eq!(error.problems()[0].path(), "to.zip");
    insta::assert_snapshot!("conditions_prompt", schema.prompt());
}

#[test]
fn references_by_id_and_anchor() {
    reads(
        r##"{"$id": "https://example.org/a/root.json", "properties": {"a": {"$ref": "#count"}, "b": {"$ref": "flag.json"},
            "c": {"$ref": "https://example.org/a/root.json#/$defs/n"}},
            "$defs": {"n": {"$anchor": "count", "type": "integer"}, "f": {"$id": "flag.json", "type": "boolean"}}}"##,
        &[("{a: '1', b: yes, c: '2'}", r#"{"a":1,"b":true,"c":2}"#)],
    );
    reads(r##"{"properties": {"a": {"not": {"$ref": "#/properties/a"}}}}"##, &[("{a: 1}", "!limit")]);
}

#[test]
fn an_object_keeps_the_fields_of_every_arm_that_it_fits() {
    reads(
        r#"{"anyOf": [{"properties": {"name": {"type": "string"}}, "required": ["name"]},
            {"properties": {"age": {"type": "integer"}}, "required": ["age"]}]}"#,
        &[("{name: Bo, Age: '7', zzz: 1}", r#"{"name":"Bo","age":7}"#)],
    );
}

#[test]
fn many_arms_are_looked_up() {
    let internal = |n: usize| json!({"properties": {"op": {"const": format!("op{n}")}, "n": {"type": "integer"}}});
    let external =
        |n: usize| json!({"properties": {format!("op{n}"): {"type": "integer"}}, "required": [format!("op{n}")]});
    let constant = |n: usize| json!({"const": format!("op{n}"), "description": "d"});
    type Row<'a> = (&'a dyn Fn(usize) -> Value, fn(usize) -> String);
    let rows: [Row; 3] = [
        (&internal, |n| format!("{{n: '1', op: OP{n}}}")),
        (&external, |n| format!("{{OP{n}: '1'}}")),
        (&constant, |n| format!("\"OP{n}\"")),
    ];
    for (arm, item) in rows {
        let schema = json!({"items": {"oneOf": (0..1000).map(arm).collect::<Vec<_>>()}});
        let reply = format!("[{}]", (0..1000).map(item).collect::<Vec<_>>().join(", "));
        let read = Parser::new().parse_with::<Vec<Value>>(&schema.to_string().parse().unwrap(), &reply);
        assert!(jsonschema::is_valid(&schema, &read.unwrap().into_value().into()));
    }
}

#[test]
fn a_prompt_is_never_much_longer_than_its_schema() {
    let described = |n: usize| (format!("field{n}"), json!({"type": "string", "description": "Words. ".repeat(40)}));
    let arms = |key: &str| (0..40).map(|n| json!({"properties": {key: {"const": n}}})).collect::<Vec<_>>();
    let properties: serde_json::Map<_, _> = (0..30).map(described).collect();
    let unions = ["a", "b", "c", "d", "e"].map(|key| json!({"anyOf": arms(key)}));
    let text = json!({"properties": properties, "allOf": unions}).to_string();
    let schema: Schema = text.parse().unwrap();
    assert!(schema.prompt().len() < text.len() + 1100);
    check(&Parser::new(), Some(&schema), &[("{a: '1', e: 2}", r#"{"a":1,"e":2}"#), ("{a: 1, e: 40}", "!invalid")]);

    let schema: Schema = r#"{"format": "email", "pattern": "^[a-z@.]+$"}"#.parse().unwrap();
    assert_eq!(schema.prompt(), "Answer with only the text // an email address");
}

#[test]
fn a_schema_that_is_too_deep_is_called_that() {
    let deep = format!("{}{{}}{}", r#"{"items":"#.repeat(200), "}".repeat(200));
    assert!(deep.parse::<Schema>().unwrap_err().to_string().starts_with("the schema is too deep"));
    assert!(deep[1..].parse::<Schema>().unwrap_err().to_string().starts_with("the schema is not JSON"));
}

#[test]
fn a_long_chain_of_definitions_has_a_prompt() {
    let link = |at: usize| format!(r##""T{at}": {{"properties": {{"next": {{"$ref": "#/$defs/T{}"}}}}}}"##, at + 1);
    let links: Vec<String> = (0..20_000).map(link).collect();
    let text = format!(r##"{{"$ref": "#/$defs/T0", "$defs": {{{}, "T20000": {{"type": "null"}}}}}}"##, links.join(","));
    assert_eq!(text.parse::<Schema>().unwrap().prompt().matches("\"next\"").count(), 20_000);
}
