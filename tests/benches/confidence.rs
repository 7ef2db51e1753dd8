//! What examples and a threshold on confidence are worth on a real model, and whether a certified threshold holds.
//!
//! The arguments are a folder of tasks, each a `NAME.schema.json` and a `NAME.jsonl` of cases, and a folder for
//! recordings. A task with no recording there needs the server of `scripts/serve-tool-model`.

use std::error::Error;
use std::path::Path;

use llm_output::Schema;
use llm_output::ask::eval::{self, Case, Certificate, Score};
use llm_output::ask::{Answer, AskError, Client, Provider, Recorder, Replay};
use llm_output_tests::served::tool_url;
use serde::de::IgnoredAny;

/// The first cases of each task serve only as examples, since the way to score a value was chosen on them.
const SCORING_TUNED_ON: usize = 10;
/// The prompt was chosen on these, so the tables leave them out. That does not bear on whether a certificate holds.
const PROMPT_TUNED_ON: usize = 25;
const SPLITS: u64 = 1000;
const TARGETS: [f64; 4] = [0.7, 0.75, 0.8, 0.9];

type Outcome = (Case, Result<Answer<IgnoredAny>, AskError>);

fn run_task(tasks: &Path, recordings: &Path, name: &str) -> Result<Vec<Outcome>, Box<dyn Error>> {
    let read = |ending: &str| std::fs::read_to_string(tasks.join(format!("{name}.{ending}")));
    let (schema, cases) = (read("schema.json")?.parse::<Schema>()?, Case::from_lines(&read("jsonl")?)?);
    let recording = recordings.join(format!("{name}.jsonl"));
    let client = match recording.exists() {
        true => Client::new(Replay::open(recording)?),
        false => Client::new(Recorder::new(Provider::llama_cpp("granite").base_url(tool_url()), recording)?),
    };
    let client = client.temperature(0.0).examples(cases.clone());
    let ask = |case: Case| {
        let ask = client.ask_with(&schema, case.text()).hold_out(case.text());
        (case, ask.drop_unquoted(true).confidence(true).wait())
    };
    Ok(cases.into_iter().skip(SCORING_TUNED_ON).map(ask).collect())
}

/// A call that the server failed, or that a recording lacks, says nothing of the model.
fn is_answered((_, outcome): &Outcome) -> bool {
    outcome.as_ref().err().is_none_or(|error| error.reply_error().is_some())
}

fn score<'o>(outcomes: impl IntoIterator<Item = &'o Outcome>) -> Score {
    let mut score = Score::new("with examples");
    outcomes.into_iter().filter(|outcome| is_answered(outcome)).for_each(|(case, outcome)| score.add(case, outcome));
    score
}

/// The scores of two random halves.
fn split(outcomes: &[Outcome], seed: u64) -> [Score; 2] {
    let mut state = seed;
    let mut shuffled: Vec<&Outcome> = outcomes.iter().collect();
    shuffled.sort_by_cached_key(|_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        state
    });
    let (one, other) = shuffled.split_at(shuffled.len() / 2);
    [one, other].map(|half| score(half.iter().copied()))
}

/// Whether the threshold that `half` certifies holds on `other`. `None` if it certifies none.
fn holds(half: &Score, other: &Score, target: f64) -> Option<bool> {
    let Certificate::Reached { threshold, .. } = half.curve()?.certify(target) else { return None };
    Some(other.curve()?.at(threshold).precision().value().is_some_and(|precision| precision >= target))
}

fn main() -> Result<(), Box<dyn Error>> {
    let folders: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    let [tasks, recordings] = &folders[..] else {
        return Err("expected a folder of tasks and one for recordings".into());
    };
    let files = std::fs::read_dir(tasks)?.flatten().filter_map(|file| file.file_name().into_string().ok());
    let mut names: Vec<String> = files.filter_map(|file| Some(file.strip_suffix(".schema.json")?.to_owned())).collect();
    names.sort();
    let by_task: Vec<Vec<Outcome>> =
        names.iter().map(|name| run_task(tasks.as_ref(), recordings.as_ref(), name)).collect::<Result<_, _>>()?;

    let unseen = score(by_task.iter().flat_map(|outcomes| outcomes.iter().skip(PROMPT_TUNED_ON - SCORING_TUNED_ON)));
    println!("{}", eval::table(std::slice::from_ref(&unseen)));
    println!("{}", eval::threshold_table(&unseen.curve().ok_or("the model gave no confidence")?, None));

    let outcomes: Vec<Outcome> = by_task.into_iter().flatten().collect();
    let all = score(&outcomes);
    let halves: Vec<[Score; 2]> = (1..=SPLITS).map(|seed| split(&outcomes, seed)).collect();
    for target in TARGETS {
        let certified: Vec<bool> = halves.iter().filter_map(|[one, other]| holds(one, other, target)).collect();
        let held = certified.iter().filter(|held| **held).count();
        let held_on_all = halves.iter().filter(|[one, _]| holds(one, &all, target) == Some(true)).count();
        println!("{target}: certified in {} of {SPLITS} splits", certified.len());
        println!("  held on the other half in {held}, and on both halves together in {held_on_all}");
    }
    Ok(())
}
