//! `ask --lines`: one request a line in, and one result or error a line out.

use std::collections::BTreeMap;
use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};
use llm_output::ask::{Batch, Stats};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::ask::{Asker, store_warning, verdict};
use crate::failure::{Blame, Failure, say};
use crate::input;

struct Line<'a> {
    number: usize,
    /// As it is written, so that a long number keeps its digits.
    id: Option<&'a RawValue>,
    request: Result<String, String>,
}

impl<'a> Line<'a> {
    fn read((text, number): (&'a str, usize)) -> Line<'a> {
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(text).unwrap_or_default();
        let request = match serde_json::from_str::<&RawValue>(text) {
            Ok(whole) => serde_json::from_str(members.get("text").unwrap_or(&whole).get())
                .ok()
                .filter(|request: &String| !request.trim().is_empty())
                .ok_or_else(|| "expected a string that is not empty, or an object with one under \"text\"".to_owned()),
            Err(error) => Err(format!("not JSON: {}", error.to_string().replace(" line 1 column", " column"))),
        };
        Line { number, id: members.get("id").copied(), request }
    }

    fn result(&self, member: &str) -> String {
        let id = self.id.map_or(String::new(), |id| format!("\"id\":{id},"));
        format!("{{\"line\":{},{id}{member}}}\n", self.number)
    }
}

fn error_member(kind: &str, message: String) -> String {
    format!("\"error\":{{\"kind\":\"{kind}\",\"message\":{}}}", Value::from(message))
}

fn summary(stats: &Stats, failed: usize) -> String {
    let Stats { values, repaired, requests, re_asks, tokens, .. } = stats;
    let (input, output) = (tokens.input(), tokens.output());
    format!(
        "values: {values}, failed: {failed}, repaired: {repaired}, requests: {requests}, re-asks: {re_asks}, \
         tokens: {input} in, {output} out"
    )
}

pub fn run(asker: &Asker, path: &Path, concurrency: usize) -> Result<(), Failure> {
    let text = input::text(Some(path), u64::MAX)?;
    let lines: Vec<Line<'_>> = text.lines().zip(1..).filter(|line| !line.0.trim().is_empty()).map(Line::read).collect();
    let calls = lines.iter().filter_map(|line| Some(asker.ask(line.request.as_ref().ok()?)));
    let mut batch = Batch::new(calls, concurrency);
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left");
    let bar = ProgressBar::new(lines.len() as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.tick();
    let (mut blames, mut warning) = (Vec::new(), None);
    for line in &lines {
        let member = match line.request.as_ref().map(|_| pollster::block_on(batch.next())) {
            Ok(None) => break,
            Ok(Some(Ok(answer))) => {
                warning = warning.or_else(|| store_warning(&answer));
                format!("\"value\":{}", answer.json())
            }
            Ok(Some(Err(error))) => {
                let (blame, kind) = verdict(&error);
                blames.push(blame);
                error_member(kind, error.to_string())
            }
            Err(why) => {
                blames.push(Blame::Caller);
                error_member("input", why.clone())
            }
        };
        if !bar.suspend(|| input::offer(&line.result(&member)))? {
            break;
        }
        bar.inc(1);
    }
    bar.finish_and_clear();
    warning.iter().for_each(|warning| say(warning));
    let message = summary(&asker.client.stats(), blames.len());
    match blames.into_iter().max() {
        Some(blame) => return Err(Failure { blame, message }),
        None => say(&message),
    }
    Ok(())
}
