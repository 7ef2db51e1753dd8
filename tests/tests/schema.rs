//! JSON Schema as other tools write it.

use llm_output::{Parser, Schema};
use llm_output_tests::table::check;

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
    assert_eq!(error(r#"{"properties": {"a": {"if": {}}}}"#), "the keyword `if` is not enforced, at #/properties/a");
    for (schema, named) in [
        (r#"{"$ref": "https://example.org/a.json"}"#, "https://example.org/a.json"),
        (r##"{"$ref": "#/$defs/Gone"}"##, "leads nowhere"),
        (r##"{"anyOf": [{"$ref": "#"}, {"type": "string"}]}"##, "back to itself"),
        (r#"{"not": {"type": "string"}}"#, "`not`"),
        (r#"{"type": "array", "contains": {}}"#, "`contains`"),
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
