//! What repair, asking again, native output and experience are worth on a real model.
//!
//! It needs the server of `scripts/serve-model`. The arguments are `asking` or `experience`, and then the seeds.
//! Every reply goes to standard error as a line of JSON.

mod tasks;

use llm_output::ask::eval::{Score, Share};
use llm_output::ask::{Attempt, Client, Provider, Strategy};
use llm_output::experience::{Experience, SqliteStore};
use llm_output_tests::served;
use serde_json::{Value, json};
use tasks::Task;

fn print(score: &Score) {
    let share = |share: Share| format!("{} ({share})", share.count());
    let (valid, right) = (score.valid(), score.right());
    println!("| {} | {} | {} | {} | {} |", score.name(), valid.of(), share(valid), share(right), score.requests());
}

fn score(name: &str) -> Score {
    Score::new(name).comparing(tasks::plain)
}

fn add(score: &mut Score, task: &Task, json: Option<&str>, attempts: &[Attempt]) {
    score.add_json(&task.case(), json.ok_or("refused"), attempts);
}

fn client(seed: u32) -> Client {
    Client::new(Provider::ollama(served::MODEL).base_url(served::url())).seed(seed)
}

/// Each call gets a seed of its own, since calls with one seed are all lucky or unlucky together.
fn seeded<'t>(tasks: &'t [Task], seeds: &[u32]) -> Vec<(&'t Task, u32)> {
    seeds.iter().flat_map(|seed| tasks.iter().zip((seed * 1000..).step_by(10))).collect()
}

/// The value as JSON, if there is one, and the attempts.
fn call(client: &Client, task: &Task, has_mask: bool) -> (Option<String>, Vec<Attempt>) {
    let (value, attempts) = match client.ask_with::<Value>(task.wanted().0, task.messages(has_mask)).wait() {
        Ok(answer) => (Some(answer.json().to_owned()), answer.attempts().to_vec()),
        Err(error) if error.reply_error().is_some() => (None, error.attempts().to_vec()),
        Err(error) => panic!("the server failed: {error}"),
    };
    let told = |attempt: &Attempt| {
        let error = attempt.reply_error().map(ToString::to_string);
        json!({"strategy": attempt.strategy().name(), "reply": attempt.reply(), "error": error})
    };
    let (name, told) = (&task.type_name, attempts.iter().map(told).collect::<Value>());
    eprintln!("{}", json!({"type": name, "expect": task.expect, "value": value, "attempts": told}));
    (value, attempts)
}

/// The first three rows judge the same replies, so they differ only by what is done with them.
fn asking(tasks: &[Task], seeds: &[u32]) {
    let names =
        ["text, `serde_json` alone", "text, with repair", "text, with repair and asking again", "native (the default)"];
    let mut scores = names.map(score);
    let [alone, repaired, again, native] = &mut scores;
    for (task, seed) in seeded(tasks, seeds) {
        let (value, attempts) = call(&client(seed).strategies([Strategy::Text]), task, false);
        add(alone, task, Some(attempts[0].reply()).filter(|reply| task.wanted().1(reply)), &attempts[..1]);
        add(repaired, task, value.as_deref().filter(|_| attempts.len() == 1), &attempts[..1]);
        add(again, task, value.as_deref(), &attempts);
        let (value, attempts) = call(&client(seed), task, false);
        add(native, task, value.as_deref(), &attempts);
    }
    scores.iter().for_each(print);
}

/// The store holds the right answers of all the other tasks, and never that of the one that is asked.
fn experience(tasks: &[Task], seeds: &[u32]) {
    let store_without = |left_out: &Task| {
        let store = SqliteStore::in_memory().expect("a store in memory opens");
        for task in tasks.iter().filter(|task| task.request() != left_out.request()) {
            store.add(task.wanted().0, &Experience::new(task.request(), task.expect.to_string())).expect("labels fit");
        }
        store
    };
    for strategy in [Strategy::Native, Strategy::Text] {
        for (name, shown, has_mask) in
            [("no experience", 0, false), ("as earlier turns", 3, false), ("in a mask", 3, true)]
        {
            let mut score = score(&format!("{strategy}, {name}"));
            for (task, seed) in seeded(tasks, seeds) {
                let client = client(seed).strategies([strategy]).max_requests(1);
                let client = client.experience(store_without(task)).max_experiences(shown);
                let (value, attempts) = call(&client, task, has_mask);
                add(&mut score, task, value.as_deref(), &attempts);
            }
            print(&score);
        }
    }
}

fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let seeds: Vec<u32> = words.iter().filter_map(|word| word.parse().ok()).collect();
    let seeds = if seeds.is_empty() { vec![1] } else { seeds };
    println!("| way | calls | valid values | right values | requests |\n|---|--:|--:|--:|--:|");
    let measure = if words.iter().any(|word| word == "experience") { experience } else { asking };
    measure(&tasks::all(), &seeds);
}
