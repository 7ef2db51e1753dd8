//! What the type makes of a value.

use std::collections::{BTreeMap, BTreeSet};

use llm_output::{Grade, LlmOutput, Parser, Schema};
use llm_output_tests::table::{check, reads};
use llm_output_tests::types::*;

/// Rows of one value each, put under `key` in an object.
fn values(parser: &Parser, key: &str, schema: &str, rows: &[(&str, &str)]) {
    let schema: Schema =
        format!(r#"{{"type": "object", "properties": {{"{key}": {schema}}}, "required": ["{key}"]}}"#).parse().unwrap();
    let wrap = |value: &str| if value.starts_with('!') { value.to_owned() } else { format!(r#"{{"{key}": {value}}}"#) };
    let rows: Vec<(String, String)> = rows.iter().map(|(written, meaning)| (wrap(written), wrap(meaning))).collect();
    check(parser, Some(&schema), &rows.iter().map(|(a, b)| (a.as_str(), b.as_str())).collect::<Vec<_>>());
}

const NUMBER: &str = r#"{"type": "number"}"#;

#[test]
fn numbers() {
    values(
        &Parser::new(),
        "v",
        NUMBER,
        &[
            (r#""1,234""#, "1234"),
            (r#""12,5""#, "12.5"),
            (r#""0,125""#, "0.125"),
            (r#""1.234.567""#, "1234567"),
            (r#""1.234""#, "1.234"),
            (r#""1 234,5""#, "1234.5"),
            (r#""1'234.50 CHF""#, "1234.5"),
            (r#""1,23,456""#, "123456"),
            (r#""-$5""#, "-5"),
            (r#""$-5""#, "-5"),
            (r#""USD 5""#, "5"),
            (r#""−5""#, "-5"),
            (r#"" 1e3 ""#, "1000"),
            ("$5.50", "5.5"),
            (r#""1.234 €""#, "!ambiguous"),
            (r#""R$ 1.500""#, "!ambiguous"),
            (r#""Rp 150.000""#, "!ambiguous"),
            (r#""1,2,3""#, "!invalid"),
            (r#""1.5k""#, "!invalid"),
            (r#""$5M""#, "!invalid"),
            (r#""5万""#, "!invalid"),
            (r#""(5)""#, "!invalid"),
            (r#""1/2""#, "!invalid"),
            (r#""~5""#, "!invalid"),
            (r#""5 kg""#, "!invalid"),
            (r#""""#, "!invalid"),
            ("1e999", "!invalid"),
            ("true", "!invalid"),
        ],
    );
    values(
        &Parser::new(),
        "v",
        r#"{"type": "integer"}"#,
        &[
            ("42.0", "42"),
            ("1e3", "1000"),
            (r#""007""#, "7"),
            ("9007199254740993.0", "9007199254740993"),
            ("42.5", "!invalid"),
            ("1e-2", "!invalid"),
            ("1e99", "!invalid"),
        ],
    );
    reads::<Vec<f64>>(&[(r#"["1,234", "2,5"]"#, "!ambiguous"), (r#"["1.234", "2,5"]"#, "!ambiguous")]);
    assert_eq!(u128::from_llm_text("'340282366920938463463374607431768211455'"), Ok(u128::MAX));
    assert_eq!(f32::from_llm_text("1.00000005960464477539062500001"), Ok(1.000_000_1));
    assert!(f32::from_llm_text("1e39").is_err());
}

#[test]
fn units() {
    values(
        &Parser::new(),
        "heightCm",
        NUMBER,
        &[(r#""175cm""#, "175"), (r#""175 centimetres""#, "175"), (r#""70 in""#, "!invalid")],
    );
    values(
        &Parser::new(),
        "h",
        r#"{"type": "number", "description": "Height in metres"}"#,
        &[(r#""2 m""#, "2"), (r#""70 in""#, "!invalid"), (r#""2M""#, "!invalid")],
    );
    values(&Parser::new(), "total_cents", NUMBER, &[(r#""$12.50""#, "!invalid"), (r#""12 cents""#, "12")]);
    values(&Parser::new(), "price_usd", NUMBER, &[(r#""$5""#, "5"), (r#""€5""#, "!invalid")]);
    values(&Parser::new(), "guests", NUMBER, &[(r#""4 guests""#, "4")]);
}

#[test]
fn dates_and_times() {
    values(
        &Parser::new(),
        "v",
        r#"{"type": "string", "format": "date"}"#,
        &[
            (r#""Tue, 5th of March 2024""#, r#""2024-03-05""#),
            (r#""2024/3/5""#, r#""2024-03-05""#),
            (r#""2024年3月5日""#, r#""2024-03-05""#),
            (r#""25.12.2024""#, r#""2024-12-25""#),
            (r#""12/25/2024""#, r#""2024-12-25""#),
            (r#""05-Sept-2024""#, r#""2024-09-05""#),
            (r#""2024-03-05T00:00:00Z""#, r#""2024-03-05""#),
            (r#""03/05/2024""#, "!ambiguous"),
            (r#""2023-02-29""#, "!invalid"),
            (r#""March 5""#, "!invalid"),
            (r#""March 2024""#, "!invalid"),
            (r#""5/3/24""#, "!invalid"),
            (r#""2024-03-05T10:00:00Z""#, "!invalid"),
        ],
    );
    values(
        &Parser::new(),
        "v",
        r#"{"type": "string", "format": "date-time"}"#,
        &[
            (r#""2024-03-05 10:30 UTC""#, r#""2024-03-05T10:30:00Z""#),
            (r#""March 5, 2024 at 3:05 pm +0100""#, r#""2024-03-05T15:05:00+01:00""#),
            (r#""2024-03-05T10:30:00""#, r#""2024-03-05T10:30:00""#),
            (r#""2024-03-05""#, "!invalid"),
        ],
    );
}

#[test]
fn enums_keep_the_signs_that_matter() {
    values(
        &Parser::new(),
        "v",
        r#"{"enum": ["C", "A", "12", "in_progress", "none", null]}"#,
        &[
            (r#""c""#, r#""C""#),
            (r#""**In-Progress**""#, r#""in_progress""#),
            ("12", r#""12""#),
            (r#""None""#, r#""none""#),
            (r#""N/A""#, "null"),
            (r#""C++""#, "!invalid"),
            (r#""A-""#, "!invalid"),
            (r#""1-2""#, "!invalid"),
            (r#""not in progress""#, "!invalid"),
        ],
    );
}

#[test]
fn objects_and_lists() {
    reads::<Task>(&[
        (r#"{"name": "a", "Name": "b"}"#, "!ambiguous"),
        (r#"{"name": "a", "rest": null, "hours": "n/a", "first": "none"}"#, r#"{"name":"a"}"#),
        (
            r#"{"name": "a", "rest": {"name": "b"}, "first": "{'name': 'c'}"}"#,
            r#"{"name":"a","rest":[{"name":"b"}],"first":{"name":"c"}}"#,
        ),
        (r#"{"data": {"task": {"name": "a"}}, "ok": true}"#, r#"{"name":"a"}"#),
    ]);
    #[derive(serde::Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Loose {
        title: Option<String>,
    }
    reads::<Loose>(&[
        ("{}", "{}"),
        (r#"{"Loose": {"title": "a"}}"#, r#"{"title":"a"}"#),
        (r#"{"Loose": {"other": "a"}}"#, "!invalid"),
        (r#"{"title": "Loose", "type": "object", "properties": {"title": {"type": "string"}}}"#, "!no_answer"),
    ]);
    reads::<BTreeMap<String, u8>>(&[(r#"{"a": 1, "a": "1"}"#, r#"{"a":1}"#), (r#"{"a": 1, "a": 2}"#, "!ambiguous")]);
    reads::<serde_json::Value>(&[
        (r#"{"k": {"a": 1, "a": 2}}"#, "!ambiguous"),
        ("{a: b, c: True}", r#"{"a":"b","c":true}"#),
    ]);
    reads::<BTreeSet<u8>>(&[("[1, '1']", "!invalid")]);
    reads::<Vec<Vec<u8>>>(&[("[1, 2]", "[[1,2]]"), ("[1, 2]\n[3]", "[[1,2],[3]]")]);
    reads::<(u8, String)>(&[("('1', 2)", r#"[1,"2"]"#), ("[1]", "!invalid"), ("[1, 'a', 2]", "!invalid")]);
    reads::<Recipe>(&[
        (r#"{"dish": "a", "steps": "[draft] stir"}"#, r#"{"dish":"a","steps":["[draft] stir"]}"#),
        (r#"{"dish": "a", "steps": ""}"#, "!invalid"),
        (r#"{"dish": null, "steps": []}"#, "!invalid"),
    ]);
}

#[test]
fn unions_with_no_tag() {
    values(
        &Parser::new(),
        "v",
        r#"{"type": ["string", "integer"]}"#,
        &[(r#""42""#, r#""42""#), ("42", "42"), ("4x", r#""4x""#)],
    );
    values(
        &Parser::new(),
        "v",
        r#"{"anyOf": [{"type": "array", "items": {"type": "integer"}}, {"type": "integer"}]}"#,
        &[(r#""4""#, "4"), (r#"["4"]"#, "[4]")],
    );
    let arms = r#"{"anyOf": [{"properties": {"a": {"type": "integer"}}, "required": ["a"]},
        {"properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}, "required": ["a", "b"]},
        {"properties": {"c": {"type": "integer"}}}]}"#;
    values(
        &Parser::new(),
        "v",
        arms,
        &[
            (r#"{"a": 1, "b": "2"}"#, r#"{"a":1,"b":2}"#),
            (r#"{"a": 1, "b": "x"}"#, "!invalid"),
            (r#"{"a": 1, "c": 2}"#, r#"{"a": 1, "c": 2}"#),
            (r#"{"a": "x"}"#, "!invalid"),
        ],
    );
    values(
        &Parser::new(),
        "v",
        r#"{"oneOf": [{"type": "integer", "maximum": 5}, {"type": "integer", "minimum": 3}]}"#,
        &[("1", "1"), ("4", "!ambiguous")],
    );
}

#[test]
fn lossy_repairs_wait_for_leave() {
    let lossy = Parser::new().max_grade(Grade::Lossy);
    values(
        &lossy,
        "v",
        r#"{"type": "integer", "maximum": 100}"#,
        &[
            ("42.5", "43"),
            (r#""5 kg""#, "5"),
            ("101", "!invalid"),
            (r#""2 million""#, "!invalid"),
            (r#""50%""#, "!invalid"),
        ],
    );
    check(
        &lossy,
        Some(Vec::<Part>::llm_schema()),
        &[
            (r#"[{"name": "a", "qty": 1}, {"name": "b"}, ...]"#, r#"[{"name":"a","qty":1}]"#),
            (r#"[{"name": "a", "qty": 1}, {"name": "b", "q"#, r#"[{"name":"a","qty":1}]"#),
            (
                "{\"name\": \"a\", \"qty\": 1}\n{\"name\": \"b\", \"qty\": 2",
                r#"[{"name":"a","qty":1},{"name":"b","qty":2}]"#,
            ),
        ],
    );
    check(
        &lossy,
        Some(Part::llm_schema()),
        &[(r#"{"name": "a", "qty": 1, "note":}"#, r#"{"name":"a","qty":1}"#), (r#"{"name": "a", "q"#, "!truncated")],
    );
}

#[test]
fn a_type_that_holds_lists_of_itself_is_wrapped_once_at_most() {
    let schema = r##"{"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#"}}]}"##.parse().unwrap();
    let rows = [(r#"[1, "2", [3.0]]"#, "[1, 2, [3]]"), (r#"["x"]"#, "!invalid"), ("[[1.5]]", "!invalid")];
    llm_output_tests::table::check(&llm_output::Parser::new(), Some(&schema), &rows);
}

#[test]
fn a_variant_may_be_named_none() {
    let schema = r#"{"type": "array", "items": {"enum": ["None", "Big"]}}"#.parse().unwrap();
    let rows = [("[None, Big]", r#"["None", "Big"]"#), ("[null]", "!invalid")];
    llm_output_tests::table::check(&llm_output::Parser::new(), Some(&schema), &rows);
}
