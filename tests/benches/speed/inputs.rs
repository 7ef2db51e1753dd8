//! The timed types, and replies of them.

use std::path::PathBuf;

use llm_output::LlmOutput;
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
pub struct Invoice {
    number: String,
    vendor: String,
    issued: String,
    currency: Currency,
    lines: Vec<Line>,
    total: f64,
    notes: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
#[serde(rename_all = "UPPERCASE")]
enum Currency {
    Eur,
    Usd,
    Gbp,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Line {
    sku: String,
    description: String,
    quantity: u32,
    unit_price: f64,
    taxable: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
#[serde(tag = "tool", rename_all = "snake_case")]
pub enum Action {
    Search { query: String, limit: u32 },
    Write { path: String, text: String },
    Wait { seconds: f64 },
}

fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("these types serialize")
}

fn invoice(lines: u32) -> String {
    let line = |number: u32| Line {
        sku: format!("PT-{}", 4000 + 13 * number),
        description: ["Copper pipe, 15 mm", "Thermostat with a wall bracket", "Façade paint"][number as usize % 3]
            .into(),
        quantity: 1 + number * 7 % 40,
        unit_price: f64::from(number * 37 % 800) / 4.0,
        taxable: !number.is_multiple_of(5),
    };
    pretty(&Invoice {
        number: "INV-7730".into(),
        vendor: "Ridge Plumbing".into(),
        issued: "2026-02-09".into(),
        currency: Currency::Gbp,
        lines: (0..lines).map(line).collect(),
        total: 1408.25,
        notes: None,
    })
}

/// Rewrites the key of each line that has one.
fn with_keys(json: &str, rewrite: impl Fn(&str) -> String) -> String {
    let line =
        |line: &str| match line.split_once('"').and_then(|(indent, rest)| Some((indent, rest.split_once("\":")?))) {
            Some((indent, (key, value))) => format!("{indent}{}:{value}\n", rewrite(key)),
            None => format!("{line}\n"),
        };
    json.lines().map(line).collect()
}

/// Bare keys, single quotes, trailing commas and a comment.
fn damaged(json: &str) -> String {
    with_keys(json, str::to_owned).replace('"', "'").replace("\n    }", ",\n    }").replace("[\n", "[ // all of them\n")
}

/// The invoice with its lines a hundred times over.
fn hundredfold(text: &str) -> String {
    let (start, end) = (text.find('[').unwrap_or(0) + 1, text.rfind(']').unwrap_or(0));
    let lines = text[start..end].trim_end().trim_end_matches(',');
    format!("{}{}\n  {}", &text[..start], [lines; 100].join(","), &text[end..])
}

/// A name, a reply, and its clean twin.
pub type Input = (&'static str, String, String);

/// The folder of invoice files that `SPEED_INPUTS` names, or the shared one beside the repository, if there is one.
pub fn folder() -> Option<PathBuf> {
    let shared = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../shared/speed");
    std::env::var_os("SPEED_INPUTS").map(PathBuf::from).or(shared.is_dir().then_some(shared))
}

pub fn invoices() -> Vec<Input> {
    let file = |name: &str, generated: String| match folder().map(|folder| folder.join(name)) {
        Some(path) => std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display())),
        None => generated,
    };
    let (small, medium) = (file("small.clean.json", invoice(1)), file("medium.clean.json", invoice(31)));
    let fenced =
        file("medium.fenced.txt", format!("Here is the invoice.\n\n```json\n{medium}\n```\n\nAsk if more is needed."));
    let medium_damaged = file("medium.damaged.txt", damaged(&medium));
    let reasoning = "The header names the vendor, and the table {if I read it right} has one row. ".repeat(64);
    vec![
        ("300 B clean", small.clone(), small.clone()),
        ("300 B damaged", file("small.damaged.txt", damaged(&small)), small.clone()),
        ("5 KB clean", medium.clone(), medium.clone()),
        ("5 KB in prose and a fence", fenced, medium.clone()),
        ("5 KB damaged", medium_damaged.clone(), medium.clone()),
        ("500 KB damaged", hundredfold(&medium_damaged), hundredfold(&medium)),
        ("5 KB, keys in the wrong case", with_keys(&medium, |key| format!("\"{}\"", key.to_uppercase())), medium),
        ("300 B after 5 KB of reasoning", format!("<think>{reasoning}</think>\n{small}"), small),
    ]
}

pub fn actions() -> Vec<Input> {
    let action = |number: u32| match number % 3 {
        0 => Action::Search { query: format!("opening hours of branch {number}"), limit: number },
        1 => Action::Write { path: format!("notes/{number}.txt"), text: "Closed on Sundays".into() },
        _ => Action::Wait { seconds: f64::from(number) / 2.0 },
    };
    let source = "fn main() {\n\tprintln!(\"caf\u{e9} opens at {}\", 9);\n}\n".repeat(28);
    let write = |number: u32| Action::Write { path: format!("src/{number}.rs"), text: source.clone() };
    let tagged = pretty(&(0..60).map(action).collect::<Vec<_>>());
    let escaped = pretty(&(0..3).map(write).collect::<Vec<_>>());
    vec![("5 KB of tagged enums", tagged.clone(), tagged), ("5 KB of strings with escapes", escaped.clone(), escaped)]
}
