//! Mending against asking for the whole again, on a real model.
//!
//! The first reply is the right list with one seeded fault, and the model gets one more request. It needs the server
//! of `scripts/serve-model`; `MODEL` names another model on it. The arguments are the numbers of rows.

use llm_output::ask::{Client, Provider};
use llm_output_tests::seeded::{Delivery, Seeded, Task, task};
use llm_output_tests::served;

const TASKS: usize = 9;

#[derive(Default)]
struct Tally {
    right: usize,
    wrong: usize,
    changed_rows: usize,
    tokens_in: u64,
    tokens_out: u64,
}

fn provider() -> Provider {
    Provider::ollama(std::env::var("MODEL").unwrap_or(served::MODEL.to_owned())).base_url(served::url())
}

impl Tally {
    fn add(&mut self, task: &Task, mend_from: usize) {
        let client = Client::new(Seeded::new(&task.reply, provider())).mend_from(mend_from);
        let client = client.temperature(0.0).max_requests(2).max_output_tokens(64 + 30 * task.rows.len() as u64);
        let outcome = client.ask::<Vec<Delivery>>(&task.text).wait();
        let attempts = outcome.as_ref().map_or_else(|error| error.attempts(), |answer| answer.attempts());
        let second = &attempts[1];
        assert!(second.model_error().is_none(), "the server failed: {second:?}");
        eprintln!("{:?} -> {}", task.rows[task.faulty], second.reply().replace('\n', " "));
        self.tokens_in += second.tokens().input();
        self.tokens_out += second.tokens().output();
        let Ok(answer) = outcome else { return };
        let is_changed = |(index, row): &(usize, &Delivery)| *index != task.faulty && !answer.contains(row);
        self.changed_rows += task.rows.iter().enumerate().filter(is_changed).count();
        self.right += usize::from(*answer.value() == task.rows);
        self.wrong += usize::from(*answer.value() != task.rows);
    }
}

fn main() {
    println!("| rows | bytes | way | right | wrong | right rows changed | tokens in | out |");
    for count in std::env::args().filter_map(|word| word.parse::<usize>().ok()) {
        let tasks: Vec<Task> = (0..TASKS).map(|seed| task(count, seed)).collect();
        for (way, mend_from) in [("mended", 0), ("whole", usize::MAX)] {
            let mut tally = Tally::default();
            tasks.iter().for_each(|task| tally.add(task, mend_from));
            let Tally { right, wrong, changed_rows, tokens_in, tokens_out } = tally;
            let [tokens_in, tokens_out] = [tokens_in, tokens_out].map(|tokens| tokens / TASKS as u64);
            let bytes = tasks[0].reply.len();
            println!("| {count} | {bytes} | {way} | {right} | {wrong} | {changed_rows} | {tokens_in} | {tokens_out} |");
        }
    }
}
