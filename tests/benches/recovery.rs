//! How many of the labelled replies this crate and its peers recover, and how many they get silently wrong.
//!
//! The peers take no JSON Schema. Their output is checked against the case's schema, as their users' `serde` step
//! would check it, and counts as a refusal where it fails. Each has a second row, in which it gets [help](helped).
//! Each library runs in a process of its own, since one that loops can only be killed.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use llm_output::Parser;
use llm_output_tests::cases::{self, Case};
use serde_json::Value;

type Repair = fn(&str) -> Option<String>;

const PEERS: [(&str, Repair); 4] = [
    ("llm_json 1.0.3", |text| llm_json::repair_json(text, &Default::default()).ok()),
    ("jsonrepair 0.1.0", |text| jsonrepair::repair_to_string(text, &Default::default()).ok()),
    ("tryparse 0.4.4", |text| tryparse::parse::<Value>(text).ok().map(|value| value.to_string())),
    ("serde_json", |text| Some(text.to_owned())),
];
/// This crate, each peer alone, and each peer with help.
const ROWS: usize = 1 + 2 * PEERS.len();

/// What a user's own code would cut out: what follows the reasoning, and of that the last fence or the outer brackets.
fn without_prose(reply: &str) -> &str {
    let text = ["</think>", "</thinking>", "<|message|>"]
        .iter()
        .fold(reply, |text, end| text.rsplit(end).next().unwrap_or(text));
    if let Some(fenced) = text.split("```").skip(1).step_by(2).last() {
        return fenced.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    }
    let brackets = text.find(['{', '[']).zip(text.rfind(['}', ']']));
    brackets.and_then(|(start, end)| text.get(start..=end)).unwrap_or(text)
}

/// The peer gets the reply without its prose, and this crate fits the peer's JSON to the schema: keys, types, wrappers.
fn helped(case: &Case, repair: Repair) -> Option<String> {
    let json = repair(without_prose(&case.input))?;
    let value: Value = serde_json::from_str(&json).ok()?;
    // A string would only hand the reply on to this crate.
    let Some(schema) = case.schema.as_ref().filter(|_| !value.is_string()) else { return Some(json) };
    Some(Parser::new().parse_json(schema, &json).ok()?.into_value())
}

fn name(row: usize) -> String {
    let Some(index) = row.checked_sub(1) else { return "llm-output".to_owned() };
    format!("{}{}", PEERS[index / 2].0, if index % 2 == 0 { "" } else { ", with help" })
}

fn read(row: usize, case: &Case) -> Option<String> {
    let Some(index) = row.checked_sub(1) else { return case.read().ok() };
    let repair = PEERS[index / 2].1;
    if index % 2 == 0 { repair(&case.input) } else { helped(case, repair) }
}

fn passes(case: &Case, json: &str) -> bool {
    let Ok(value) = serde_json::from_str::<Value>(json) else { return false };
    case.schema.as_ref().is_none_or(|schema| {
        let document = serde_json::to_value(schema).unwrap_or_default();
        let validator = jsonschema::options().should_validate_formats(true).build(&document);
        validator.is_ok_and(|validator| validator.is_valid(&value))
    })
}

/// The cases in the files of `REAL_REPLIES`, a folder that is `../shared/real` by default.
fn real_replies() -> Vec<Case> {
    let beside = || concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/real").into();
    let files =
        std::fs::read_dir(std::env::var_os("REAL_REPLIES").unwrap_or_else(beside)).into_iter().flatten().flatten();
    let mut files: Vec<_> = files.map(|file| file.path()).collect();
    files.retain(|path| path.extension().is_some_and(|ending| ending == "jsonl"));
    files.sort();
    files.iter().flat_map(|path| cases::of_file(&std::fs::read_to_string(path).expect("the file is text"))).collect()
}

type Load = fn() -> Vec<Case>;

const SETS: [(&str, Load); 2] = [("Real replies", real_replies), ("The cases in tests/cases", cases::all)];
/// A library that takes longer over one reply is taken to hang.
const PATIENCE: Duration = Duration::from_secs(1);

/// As a child: prints an empty line once it is ready, and then the result of each case from `first` on.
fn read_from(set: usize, library: usize, first: usize) {
    let cases = SETS[set].1();
    println!();
    cases[first..].iter().for_each(|case| println!("{}", Value::from(read(library, case))));
}

/// Each case's JSON, null for a refusal, or `None` where the library crashed or hung.
fn results(set: usize, library: usize, count: usize) -> Vec<Option<Value>> {
    let mut results = Vec::new();
    while results.len() < count {
        let mut command = Command::new(std::env::current_exe().expect("the benchmark has a path"));
        command.args([set, library, results.len()].map(|number| number.to_string()));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("it can be run");
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().expect("it is piped")), channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        lines.recv().expect("the child reads the cases");
        while results.len() < count {
            match lines.recv_timeout(PATIENCE) {
                Ok(line) => results.push(serde_json::from_str(&line).ok()),
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {
                    results.push(None);
                    break;
                }
            }
        }
        child.kill().and_then(|()| child.wait()).expect("the child is ours");
    }
    results
}

fn table(set: usize, cases: &[Case]) {
    let must_recover = |case: &Case| case.reject.is_none() && !case.may_refuse;
    let (readable, all) = (cases.iter().filter(|case| must_recover(case)).count(), cases.len());
    println!("| library | recovered, of {readable} | silently wrong, of {all} | crashes or hangs |\n|---|--:|--:|--:|");
    for library in 0..ROWS {
        let (mut recovered, mut wrong, mut crashes) = (0, 0, 0);
        for (case, result) in cases.iter().zip(results(set, library, all)) {
            match result {
                Some(Value::String(json)) if case.is_right(&json) => recovered += u32::from(must_recover(case)),
                Some(Value::String(json)) if passes(case, &json) => wrong += 1,
                Some(_) => {}
                None => crashes += 1,
            }
        }
        let share = 100.0 * f64::from(recovered) / readable as f64;
        println!("| {} | {recovered} ({share:.1}%) | {wrong} | {crashes} |", name(library));
    }
}

fn main() {
    if let [set, library, first] = std::env::args().filter_map(|word| word.parse().ok()).collect::<Vec<usize>>()[..] {
        return read_from(set, library, first);
    }
    for (set, (title, load)) in SETS.iter().enumerate() {
        let cases = load();
        if !cases.is_empty() {
            println!("\n{title}\n");
            table(set, &cases);
        }
    }
}
