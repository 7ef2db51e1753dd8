//! Damaged JSON, with and without a type.

use llm_output_tests::table::{reads, repairs, repairs_lossily};
use llm_output_tests::types::*;

#[test]
fn quotes_that_are_missing_doubled_or_mismatched() {
    reads::<Part>(&[
        (r#"{"name": "nut, "qty": 4}"#, r#"{"name":"nut","qty":4}"#),
        ("{\n  \"name\": \"nut,\n  \"qty\": 4\n}", r#"{"name":"nut","qty":4}"#),
        (r#"{"name": nut", "qty": 4}"#, r#"{"name":"nut","qty":4}"#),
        (r#"{name": "nut", qty": 4}"#, r#"{"name":"nut","qty":4}"#),
        (r#"{"name: "nut", "qty: 4}"#, r#"{"name":"nut","qty":4}"#),
        (r#"{"name": "nut", "qty: 4, "note": "x"}"#, r#"{"name":"nut","qty":4,"note":"x"}"#),
        (r#"{"name": "nut', "qty": 4}"#, r#"{"name":"nut","qty":4}"#),
        (r#"{"name": 'nut", "qty": 4}"#, r#"{"name":"nut","qty":4}"#),
        (r#"{"name": "nut”, "qty": 4}"#, r#"{"name":"nut","qty":4}"#),
        (r#"{""name"": ""nut"", ""qty"": 4}"#, r#"{"name":"nut","qty":4}"#),
        (r#"{"name": "nut"", "qty": 4}"#, r#"{"name":"nut","qty":4}"#),
        (r#"{"name": ""nut", "qty": 4}"#, r#"{"name":"nut","qty":4}"#),
        (r#"{"name": "pipe 27"", "qty": 4}"#, r#"{"name":"pipe 27\"","qty":4}"#),
        ("{\"qty\": 4, \"name\": \"nut\n}", r#"{"name":"nut","qty":4}"#),
        ("```json\n{\"qty\": 4, \"name\": \"nut}\n```", r#"{"name":"nut","qty":4}"#),
        (r#"{"qty": 4, "name": "nut}"#, "!truncated"),
        (r#"{"name": "He said "hi", "qty": 4}"#, "!ambiguous"),
        (r#"{"name": "nut" or "bolt", "qty": 4}"#, "!"),
        (r#"{"name": "Bob" Smith, "qty": 4}"#, "!ambiguous"),
        (r#"{"name": "Dear " + who + "!", "qty": 4}"#, "!ambiguous"),
    ]);
    repairs(&[
        (r#"{"a": "hello}"#, r#"{"a":"hello"}"#),
        (r#"["red, "green", "blue"]"#, r#"["red","green","blue"]"#),
        (r#"["red", green", "blue"]"#, r#"["red","green","blue"]"#),
        (r#"["red", "green]"#, r#"["red","green"]"#),
        (r#"[{"a": "x}, {"a": "y"}]"#, r#"[{"a":"x"},{"a":"y"}]"#),
        (r#"{"a": ["x", "y], "b": 1}"#, r#"{"a":["x","y"],"b":1}"#),
    ]);
}

#[test]
fn inner_quotes() {
    let text = |inside: &str| {
        (format!(r#"{{"name": "{inside}", "qty": 1}}"#), serde_json::json!({"name": inside, "qty": 1}).to_string())
    };
    let rows = [
        r#"print("a", "b")"#,
        r#"print("}")"#,
        r#"x.split(",")"#,
        r#"{"a": "x", "b": ["y", "z"]}"#,
        r##"<a href="//x.org" class="#top">go</a>"##,
        r#"He said "yes", "no" and "maybe" in turn"#,
        r#"the "best""#,
        r#""Hello" she said"#,
        r#"他说"你好"然后走了"#,
        r#"a 5" by 7" card"#,
        r#"Use the "}" sign"#,
        r#"She said, "Stop, now!" and left"#,
        r#"f"{x}" and r"y""#,
        r#"Error: "file not found": check it"#,
        r#"d["k"] = "v""#,
    ]
    .map(text);
    let rows: Vec<(&str, &str)> = rows.iter().map(|(a, b)| (a.as_str(), b.as_str())).collect();
    reads::<Part>(&rows);
    reads::<Part>(&[
        ("{'name': 'it's the dogs' bowl', 'qty': 1}", r#"{"name":"it's the dogs' bowl","qty":1}"#),
        ("{'name': 'the 'big' one', 'qty': 1}", r#"{"name":"the 'big' one","qty":1}"#),
        (r#"{"name": "a 9" round and"#, "!truncated"),
        (r#"{"qty": 1, "note": "", "name": "He said "hi""#, "!truncated"),
        (
            r#"{"name": "smile :(" // sad
            "qty": 1}"#,
            r#"{"name":"smile :(","qty":1}"#,
        ),
    ]);
    repairs(&[
        (r#"["say "a", "b" now", "c"]"#, r#"["say \"a\", \"b\" now","c"]"#),
        (r#"["a" "b" "c"]"#, r#"["a","b","c"]"#),
    ]);
}

#[test]
fn brackets() {
    repairs(&[
        (r#"{"a": [1, 2}"#, r#"{"a":[1,2]}"#),
        (r#"{"a": [1, 2}, "b": 3}"#, r#"{"a":[1,2],"b":3}"#),
        (r#"{"a": [1, 2, "b": 3}"#, r#"{"a":[1,2],"b":3}"#),
        (r#"{"a": [1, 2]], "b": 3}"#, r#"{"a":[1,2],"b":3}"#),
        (r#"[{"a": [1}, {"a": [2]}]"#, r#"[{"a":[1]},{"a":[2]}]"#),
        (r#"[{"a": 1, {"a": 2}]"#, r#"[{"a":1},{"a":2}]"#),
        (r#"[{"a": 1}}, {"a": 2}]"#, r#"[{"a":1},{"a":2}]"#),
        (r#"[{"a": 1], {"a": 2}]"#, r#"[{"a":1},{"a":2}]"#),
        (r#"[{"a": 1} {"a": 2}]"#, r#"[{"a":1},{"a":2}]"#),
        (r#"{"a": [{"b": 1]}"#, r#"{"a":[{"b":1}]}"#),
        (r#"{"a": [{"b": 1]}}"#, r#"{"a":[{"b":1}]}"#),
        (r#"{"a": 1}, "b": 2}"#, r#"{"a":1,"b":2}"#),
        (r#"{"a": "x"}, "b": "y"}"#, r#"{"a":"x","b":"y"}"#),
        (r#"[{"a": 1}, "b": 2}]"#, r#"[{"a":1,"b":2}]"#),
        (r#"[1, 2], 3]"#, "[1,2,3]"),
        (r#"["a": 1, "b": 2]"#, r#"{"a":1,"b":2}"#),
        (r#"{"k": ["a": 1, "b": 2]}"#, r#"{"k":{"a":1,"b":2}}"#),
        (r#"{"s": {1, 2}, "t": {'x', 'y'}, "u": set(), "v": (1,)}"#, r#"{"s":[1,2],"t":["x","y"],"u":[],"v":[1]}"#),
        (r#"{{"a": {{"b": 1}}}}"#, r#"{"a":{"b":1}}"#),
        (r#"{{"a": {"b": 1}}}"#, r#"{"a":{"b":1}}"#),
        (r#""a": 1, "b": [2]}"#, r#"{"a":1,"b":[2]}"#),
        (r#"name": "Al", "tags": ["x", "y"]}"#, r#"{"name":"Al","tags":["x","y"]}"#),
        (r#"{"u": "name": "Al", "age": 3}, "ok": true}"#, r#"{"u":{"name":"Al","age":3},"ok":true}"#),
        ("[{\"u\":\n  \"v\": [1]\n}}]", r#"[{"u":{"v":[1]}}]"#),
        (r#"{"a": 1: "b": true: "c": 2}"#, r#"{"a":1,"b":true,"c":2}"#),
        (r#"[{"a": 1}: {"a": 2}]"#, r#"[{"a":1},{"a":2}]"#),
        ("｛“a”：【1，2】｝", r#"{"a":[1,2]}"#),
    ]);
    reads::<Order>(&[
        (r#"{"parts": [{"name": "a", "qty": 1}, "total": 2}"#, r#"{"parts":[{"name":"a","qty":1}],"total":2}"#),
        (r#"{"parts": [{"name": "a"}, "qty": 1}], "total": 2}"#, r#"{"parts":[{"name":"a","qty":1}],"total":2}"#),
        (r#"{"parts": [{"name": "a", "qty": 1], "total": 2}"#, r#"{"parts":[{"name":"a","qty":1}],"total":2}"#),
    ]);
}

#[test]
fn bare_values_calls_and_comments() {
    repairs(&[
        (
            "{url: https://x.org/a?b=1#c, at: 2024-03-05T10:30:00Z, n: 3}",
            r#"{"url":"https://x.org/a?b=1#c","at":"2024-03-05T10:30:00Z","n":3}"#,
        ),
        ("{note: hello, world, first name: Bo}", r#"{"note":"hello, world","first name":"Bo"}"#),
        ("{a: 1 b: 2}", r#"{"a":1,"b":2}"#),
        ("{a = 1; b => 'x'}", r#"{"a":1,"b":"x"}"#),
        ("{1: 'a', 2: 'b'}", r#"{"1":"a","2":"b"}"#),
        ("{\"c\": #ff0000, \"d\": 007, \"e\": 2., \"f\": -.5e1}", r##"{"c":"#ff0000","d":"007","e":2,"f":-5}"##),
        (
            r#"{"a": "x" + 'y' +
            "z", "b": 1}"#,
            r#"{"a":"xyz","b":1}"#,
        ),
        (
            r#"callback({"a": ObjectId("5f"), "b": NumberLong(7), "c": new Date("2024")});"#,
            r#"{"a":"5f","b":7,"c":"2024"}"#,
        ),
        (r#"{"a": sqrt(4), "b": (555) 123}"#, r#"{"a":"sqrt(4)","b":"(555) 123"}"#),
        (r#"{"r": /a,b[/]{1,2}/gi, "p": /usr/bin}"#, r#"{"r":"/a,b[/]{1,2}/gi","p":"/usr/bin"}"#),
        (r#"{"a": 1 // note }"#, r#"{"a":1}"#),
        (r#"{"a": [1 /* note ]}"#, r#"{"a":[1]}"#),
        ("{\"a\": 1, /* note\n\"b\": 2}", r#"{"a":1,"b":2}"#),
        ("{\"a\" /* k */ : /* v */ 1, <!-- x --> \"b\":: 2}", r#"{"a":1,"b":2}"#),
        ("{\n  // it's \"first\"\n  \"a\": \"x\", // a 9\" one\n  \"b\": 2\n}", r#"{"a":"x","b":2}"#),
        ("[,1,,2;3]", "[1,2,3]"),
        (r#"{\n  "a": 1,\n  "b": "x"\n}"#, r#"{"a":1,"b":"x"}"#),
        ("{\"a\": \"one \\\ntwo\"}", "!ambiguous"),
        ("{\"code\": ```python\nx = \"1\"\n```}", r#"{"code":"x = \"1\""}"#),
        ("{\"a\": 1}\n{\"a\": 2}, [3]", r#"[{"a":1},{"a":2},[3]]"#),
        ("1\n2\n3", "[1,2,3]"),
        ("'one'", r#""one""#),
        ("Just {some} words [1] here.", "!no_answer"),
    ]);
    reads::<Part>(&[
        (r#"{"name": "a", "qty": 1,200}"#, r#"{"name":"a","qty":1200}"#),
        (r#"{"name": "a", "qty": 1, 200}"#, "!"),
        (r#"{"name": "a", "qty": 2 million}"#, "!invalid"),
        (r#"{"name": "a", "qty": 3 * 12}"#, "!invalid"),
        (r#"{"name": "a", "qty": 0x1F}"#, "!invalid"),
        (r#"{"name": "a", "qty": NaN}"#, "!invalid"),
        ("{qty: 1, name: nut note: brass}", "!ambiguous"),
        (r#"{"name": "a", "qty": 1, "note": }"#, "!invalid"),
        (r#"{"name": "a", "qty": 1, ...}"#, "!invalid"),
        ("{name: string, qty: 1}", "!no_answer"),
    ]);
    reads::<Vec<u32>>(&[
        ("[1,000, 2,000]", "!ambiguous"),
        ("[1, 2, // ... and more\n]", "!invalid"),
        ("1, 2, 3", "[1,2,3]"),
    ]);
}

#[test]
fn backslashes() {
    let raw = |inside: &str| (format!(r#"{{"v": "{inside}"}}"#), serde_json::json!({"v": inside}).to_string());
    let rows = [
        r"C:\Users\tom\new folder\readme.txt",
        r"C:\Program Files\nodejs\node.exe",
        r"C:\temp",
        r"C:\Users\bob\",
        r"src\models\new.rs",
        r".\tools\Build.ps1",
        r"%APPDATA%\npm\Cache",
        r"\\server\share\notes",
        r"\theta + \alpha \neq \rho \times \nu",
        r"$\beta$",
        r"\d+\.\d*\b",
    ]
    .map(raw);
    reads::<One<String>>(&rows.iter().map(|(a, b)| (a.as_str(), b.as_str())).collect::<Vec<_>>());
    reads::<One<String>>(&[
        (r#"{"v": "Saved to C:\Users\a.txt\nDone"}"#, r#"{"v":"Saved to C:\\Users\\a.txt\nDone"}"#),
        (r#"{"v": "\d+\tthen\nnext"}"#, r#"{"v":"\\d+\tthen\nnext"}"#),
        (r#"{"v": "Q:\nwhy\nbecause"}"#, r#"{"v":"Q:\nwhy\nbecause"}"#),
        (r#"{"v": "It\'s caf\u00e9"}"#, r#"{"v":"It's café"}"#),
        (r#"{"v": "half \ud83d"}"#, "!invalid"),
    ]);
}

#[test]
fn cut_off_replies() {
    reads::<Part>(&[
        (r#"{"name": "a", "qty": 12"#, "!truncated"),
        (r#"{"name": "a", "note": null, "qty": 12"#, "!truncated"),
        ("{\"name\": \"a\", \"note\": null, \"qty\": 12\n", r#"{"name":"a","qty":12}"#),
        (r#"{"name": "a", "qty": 12, "note": null"#, r#"{"name":"a","qty":12}"#),
        ("{\"name\": \"a\", \"qty\": 1, \"note\": \"b\"\n\nHope this helps!", r#"{"name":"a","qty":1,"note":"b"}"#),
        ("```json\n{\"name\": \"a\", \"qty\": 12\n```", r#"{"name":"a","qty":12}"#),
        ("<answer>{\"name\": \"a\", \"qty\": 12</answer>", r#"{"name":"a","qty":12}"#),
        ("{\"name\": \"a\", \"qty\": 1}\n{\"name\": \"a\", \"qty\": 1", "!truncated"),
        ("```yaml\nname: a\nqty: 1", "!truncated"),
        ("<name>a</name><qty>1</qty><note>hal", "!truncated"),
        ("{", "!truncated"),
    ]);
    reads::<Vec<Part>>(&[("{\"name\": \"a\", \"qty\": 1}\n{\"name\": \"b\", \"q", "!truncated"), ("[", "!truncated")]);
    reads::<String>(&[("\"half a", "!truncated")]);
}

#[test]
fn what_is_not_whole_is_repaired_only_if_that_is_allowed() {
    repairs_lossily(&[
        ("{\"u\":\n  \"v\": [1]\n}", r#"{"u":null,"v":[1]}"#),
        (r#"{"u": {"name", "Al", "age": 3}}"#, r#"{"u":{"name":"Al","age":3}}"#),
        (r#"{"a": 1, some words "b": 2, and then: "c": 3}"#, r#"{"a":1,"b":2,"c":3}"#),
        (r#"{"a": "x" and "b": 1 and "c": "y" (roughly), "d": 2}"#, r#"{"a":"x","b":1,"c":"y","d":2}"#),
        (r#"{"a": [1, 2, ...], ..., "b": , "c":}"#, r#"{"a":[1,2],"b":null,"c":null}"#),
        (r#"{"a": tru"#, r#"{"a":true}"#),
        (r#"{"a": 1, "b"#, r#"{"a":1}"#),
        (r#"{"a": "x\u00"#, r#"{"a":"x"}"#),
    ]);
}
