//! Every single slip of punctuation in a document reads as that document or is refused.

use std::collections::BTreeMap;

use llm_output::{Ending, LlmOutput, Parser};
use llm_output_tests::types::{Part, Task};
use serde::Deserialize;

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Depot {
    title: String,
    keeper: Option<Part>,
    #[serde(default)]
    stock: Vec<Part>,
    #[serde(default)]
    labels: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    route: Vec<Vec<f64>>,
    plan: Option<Task>,
    open: Option<bool>,
    remark: Option<String>,
}

const COMPACT: &str = r#"{"title": "North yard", "keeper": {"name": "Ida Lund", "qty": 1, "note": "on call"}, "stock": [{"name": "bolt", "qty": 20, "note": "brass"}, {"name": "nut", "qty": 7}], "labels": ["dry", "cold room", "b2"], "env": {"MODE": "day", "LOG": "all"}, "route": [[1.5, 2], [3, 4.5]], "plan": {"name": "move", "rest": [{"name": "pack", "hours": 2}, {"name": "load", "done": false}], "hours": 9}, "open": true, "remark": "mind the step"}"#;

/// `text` with one sign dropped, doubled, or followed by another, or with a comma for a colon or the reverse.
fn slips(text: &str) -> impl Iterator<Item = String> {
    text.match_indices(['{', '}', '[', ']', ',', ':', '"']).flat_map(move |(at, sign)| {
        let ends_value = "}]\"".contains(sign) && text[at + 1..].starts_with([',', '}', ']', '\n']);
        let added =
            ["}", "]"].into_iter().filter(move |_| ends_value).chain([sign]).map(move |more| format!("{sign}{more}"));
        let swapped =
            [(",", ":"), (":", ",")].into_iter().filter(move |pair| pair.0 == sign).map(|pair| pair.1.to_owned());
        added
            .chain(swapped)
            .chain([String::new()])
            .map(move |written| format!("{}{written}{}", &text[..at], &text[at + 1..]))
    })
}

#[test]
fn no_slip_gives_another_value() {
    let wanted: Depot = serde_json::from_str(COMPACT).unwrap();
    let spread = COMPACT.replace(", ", ",\n").replace('{', "{\n").replace('}', "\n}");
    let (mut read, mut all, mut wrong) = (0, 0, Vec::new());
    for (text, ending) in [(COMPACT, Ending::Unknown), (COMPACT, Ending::Stopped), (&spread, Ending::Stopped)] {
        for reply in slips(text) {
            all += 1;
            match Parser::new().ending(ending).parse::<Depot>(&reply) {
                Ok(parsed) if *parsed.value() == wanted => read += 1,
                Ok(_) => wrong.push(format!(
                    "{ending:?} {reply:?}\n  {}",
                    Parser::new().ending(ending).parse_json(Depot::llm_schema(), &reply).unwrap().value()
                )),
                Err(_) => {}
            }
        }
    }
    assert!(wrong.is_empty(), "{} of {all}, {read} read:\n{}", wrong.len(), wrong.join("\n"));
    assert!(read * 10 > all * 9, "{read} of {all}");
}
