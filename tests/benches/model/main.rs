//! What repair, asking again, native output and experience are worth on a real model.
//!
//! It needs the server of `scripts/serve-model`. The arguments are `asking` or `experience`, and then the seeds.
//! Every reply goes to standard error as a line of JSON.

mod tasks;

use llm_output::ask::{Attempt, Client, Provider, Strategy};
use llm_output::experience::{Experience, SqliteStore};
use llm_output_tests::served;
use serde_json::{Value, json};
use tasks::Task;

#[derive(Default)]
struct Tally {
    calls: usize,
    valid: usize,
    right: usize,
    requests: usize,
}

impl Tally {
    fn add(&mut self, task: &Task, json: Option<&str>, requests: usize) {
        self.calls += 1;
        self.valid += usize::from(json.is_some());
        self.right += usize::from(json.is_some_and(|json| task.is_right(json)));
        self.requests += requests;
    }

    fn print(&self, name: &str) {
        let share = |count: usize| format!("{count} ({:.0}%)", 100.0 * count as f64 / self.calls as f64);
        println!("| {name} | {} | {} | {} | {} |", self.calls, share(self.valid), share(self.right), self.requests);
    }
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
    let (is_right, told) = (value.as_ref().is_some_and(|json| task.is_right(json)), attempts.iter().map(told));
    let (name, told) = (&task.type_name, told.collect::<Value>());
    eprintln!("{}", json!({"type": name, "expect": task.expect, "value": value, "right": is_right, "attempts": told}));
    (value, attempts)
}

/// The first three rows judge the same replies, so they differ only by what is done with them.
fn asking(tasks: &[Task], seeds: &[u32]) {
    let [mut alone, mut repaired, mut again, mut native] = <[Tally; 4]>::default();
    for (task, seed) in seeded(tasks, seeds) {
        let (value, attempts) = call(&client(seed).strategies([Strategy::Text]), task, false);
        alone.add(task, Some(attempts[0].reply()).filter(|reply| task.wanted().1(reply)), 1);
        repaired.add(task, value.as_deref().filter(|_| attempts.len() == 1), 1);
        again.add(task, value.as_deref(), attempts.len());
        let (value, attempts) = call(&client(seed), task, false);
        native.add(task, value.as_deref(), attempts.len());
    }
    alone.print("text, `serde_json` alone");
    repaired.print("text, with repair");
    again.print("text, with repair and asking again");
    native.print("native (the default)");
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
            let mut tally = Tally::default();
            for (task, seed) in seeded(tasks, seeds) {
                let client = client(seed).strategies([strategy]).max_requests(1);
                let client = client.experience(store_without(task)).max_experiences(shown);
                tally.add(task, call(&client, task, has_mask).0.as_deref(), 1);
            }
            tally.print(&format!("{strategy}, {name}"));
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
