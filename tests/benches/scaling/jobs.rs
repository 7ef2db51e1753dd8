//! Work around a reply that is quadratic if each item is compared with each other.

use llm_output::ask::eval::{Case, Score};
use llm_output::ask::{Client, Scripted};
use llm_output::{Parser, Schema};
use llm_output_tests::types::Part;
use serde_json::{Value, json};

type Job = Box<dyn Fn()>;
/// A name, a size, and what prepares the job for a size.
type Row = (&'static str, usize, fn(usize) -> Job);

pub const ALL: [Row; 4] = [
    ("job: eval of rows", 10_000, eval),
    ("job: five votes on rows", 10_000, votes),
    ("job: quoted strings", 20_000, quoted),
    ("job: prompt of chained $defs", 20_000, chained),
];

/// Every tenth row differs from one `sample` to the next.
fn rows(count: usize, sample: usize) -> Vec<Value> {
    let row = |at: usize| json!({"name": format!("bolt {at}"), "qty": 1 + if at.is_multiple_of(10) { sample } else { at % 7 }});
    (0..count).map(row).collect()
}

fn eval(count: usize) -> Job {
    let case = Case::new("rows", "", rows(count, 0).into());
    let answer = Value::from_iter(rows(count, 1).into_iter().rev()).to_string();
    Box::new(move || {
        let mut score = Score::new("model");
        score.add_json(&case, Ok(&answer), &[]);
        assert_eq!(score.misses().len(), 1);
    })
}

fn votes(count: usize) -> Job {
    let samples = [0, 1, 2, 0, 0].map(|sample| Value::from(rows(count, sample)).to_string());
    Box::new(move || {
        let answer = Client::new(Scripted::new(samples.clone())).ask::<Vec<Part>>("a").votes(5).wait();
        assert_eq!(answer.expect("three samples agree").attempts().len(), 5);
    })
}

fn quoted(count: usize) -> Job {
    let schema = json!({"type": "array", "items": {"type": "string", "x-quoted": true}});
    let schema: Schema = schema.to_string().parse().expect("it is a schema");
    let names: Vec<String> = (0..count).map(|at| format!("Guest number{at}")).collect();
    let source = names.join(" came.\n");
    let reply = Value::from_iter(names.into_iter().rev()).to_string();
    Box::new(move || drop(Parser::new().source(&source).parse_json(&schema, &reply).expect("all are in the source")))
}

fn chained(count: usize) -> Job {
    let link = |at: usize| {
        let next =
            if at + 1 < count { json!({"$ref": format!("#/$defs/T{}", at + 1)}) } else { json!({"type": "string"}) };
        (format!("T{at}"), json!({"type": "object", "properties": {"next": next}}))
    };
    let text = json!({"$ref": "#/$defs/T0", "$defs": Value::from_iter((0..count).map(link))}).to_string();
    Box::new(move || assert!(!text.parse::<Schema>().expect("it is a schema").prompt().is_empty()))
}
