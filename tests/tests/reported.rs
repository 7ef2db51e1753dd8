//! Kinds of damage that users of other parsers have reported, on inputs of our own.

use llm_output_tests::table::{reads, repairs, repairs_lossily};
use llm_output_tests::types::{Order, Part, Recipe};

#[test]
fn quotes_inside_strings() {
    reads::<Part>(&[
        (r#"{"name": "the "A"frame"s" leg", "qty": 1}"#, r#"{"name":"the \"A\"frame\"s\" leg","qty":1}"#),
        (r#"{"name": "O"Neill clamp", "qty": 1}"#, r#"{"name":"O\"Neill clamp","qty":1}"#),
        (r#"{'name': '12'06.5', 'qty': 1}"#, r#"{"name":"12'06.5","qty":1}"#),
        (r#"{'name': 'the users' list', 'qty': 1}"#, r#"{"name":"the users' list","qty":1}"#),
        (r#"{"name": "a 27" screen", "qty": 1}"#, r#"{"name":"a 27\" screen","qty":1}"#),
        (r#"{"name": "screen, 27"", "qty": 1}"#, r#"{"name":"screen, 27\"","qty":1}"#),
        (
            r#"{"name": "<a href="/p?a=1" class="x y">go</a>", "qty": 1}"#,
            r#"{"name":"<a href=\"/p?a=1\" class=\"x y\">go</a>","qty":1}"#,
        ),
        (
            "{\"name\": \"```mermaid\nA[\"Start\"] --> B[\"End\"]\n```\", \"qty\": 1}",
            r#"{"name":"```mermaid\nA[\"Start\"] --> B[\"End\"]\n```","qty":1}"#,
        ),
        (
            r#"{"name": "say "yes", "no" or "maybe" now", "qty": 1}"#,
            r#"{"name":"say \"yes\", \"no\" or \"maybe\" now","qty":1}"#,
        ),
        (r#"{"name": "print("hi")", "qty": 1}"#, r#"{"name":"print(\"hi\")","qty":1}"#),
        (r#"{"qty": 1, "name": "d = {"k": "v"}"}"#, r#"{"name":"d = {\"k\": \"v\"}","qty":1}"#),
        (r#"{"name": "他说"好"，然后走了", "qty": 1}"#, r#"{"name":"他说\"好\"，然后走了","qty":1}"#),
    ]);
    reads::<Vec<Part>>(&[(
        r#"[{"name": "xs = ["p", "q"]", "qty": 1}, {"name": "b", "qty": 2}]"#,
        r#"[{"name":"xs = [\"p\", \"q\"]","qty":1},{"name":"b","qty":2}]"#,
    )]);
}

#[test]
fn keys_and_brackets() {
    let order = r#"{"parts":[{"name":"a","qty":1}],"total":2}"#;
    reads::<Order>(&[
        (r#"{"total": 2, "parts": [{"name": "a", "qty": 1}}]"#, order),
        (r#"{"total": 2, "parts": [{"name": "a", "qty": 1]}}"#, order),
        (r#"{"parts": [{"name": "a", "qty": 1}]}, "total": 2}"#, order),
        (r#"{"parts": [{"name": "a", "qty": 1}, "total": 2}"#, order),
        ("Lists start with [\" as usual. Here:\n{\"parts\": [{\"name\": \"a\", \"qty\": 1}], \"total\": 2}", order),
        ("{\"parts\": [{\"name\": \"a\", \"qty\": 1}], \\\\ just one\n\"total\": 2}", order),
    ]);
    reads::<Part>(&[
        (r#"{"note: null, "qty: 3, "name": "a"}"#, r#"{"name":"a","qty":3}"#),
        (r#"{name": "a", qty": 3}"#, r#"{"name":"a","qty":3}"#),
        (r#"{"name":: "a", "qty" = 3}"#, r#"{"name":"a","qty":3}"#),
        (r#"{"name\_": "a", "qty": 3}"#, r#"{"name":"a","qty":3}"#),
        (r#"{**name**: "a", **qty**: 3}"#, r#"{"name":"a","qty":3}"#),
        (r#"{**"name"**: "a", **"qty"**: 3}"#, r#"{"name":"a","qty":3}"#),
        (r#"{"name": "a", "qty": 3"}"#, r#"{"name":"a","qty":3}"#),
        (r#"{"name": "a" "qty": 3 (roughly)}"#, "!"),
    ]);
    reads::<Vec<Part>>(&[(
        "[{\"name\": \"a\", \"qty\": 1}]},\n{\"name\": \"b\", \"qty\": 2}]",
        r#"[{"name":"a","qty":1},{"name":"b","qty":2}]"#,
    )]);
}

#[test]
fn cuts_inside_strings_that_hold_punctuation() {
    reads::<Recipe>(&[
        (r#"{"dish": "Soup", "steps": ["Boil: water, salt"#, "!truncated"),
        (r#"{"steps": [], "dish": "Soup: {hot}, [thick]"#, "!truncated"),
        (r#"{"steps": [], "dish": "Soup, as in {hot}"#, "!truncated"),
    ]);
    repairs_lossily(&[(r#"{"a": "x: y, z"#, r#"{"a":"x: y, z"}"#), (r#"["k: v", "m: n, o"#, r#"["k: v","m: n, o"]"#)]);
}

#[test]
fn a_lone_carriage_return_ends_a_line() {
    let wanted = r#"{"name":"a","qty":3,"note":"b"}"#;
    reads::<Part>(&[
        ("{\r  name: 'a',\r  qty: 3, // pieces\r  note: 'b'\r}", wanted),
        ("{\r\"name\": \"a\"\r\"qty\": 3 # pieces\r\"note\": \"b\"\r}", wanted),
        ("name: a\rqty: 3\rnote: b\r", wanted),
    ]);
}

#[test]
fn a_list_that_opens_with_a_short_container() {
    repairs(&[("[[1], 2]", "[[1], 2]"), ("So: [{}, 'a']", r#"[{}, "a"]"#), ("[[], true,]", "[[], true]")]);
}

#[test]
fn a_string_of_json_after_an_object_has_no_stray_quote() {
    for valid in [r#"[{"a": 1}, "{\"b\": \"c{"]"#, r#"[{}, "{" , ": 1"]"#, r#"[{"a": 1}, "{'b': 2} "]"#] {
        repairs(&[(valid, valid)]);
    }
}
