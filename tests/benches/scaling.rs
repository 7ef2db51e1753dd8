//! Time and peak memory on hostile replies, at 100 KB and at 1 MB, the stack on deep ones, and the growth of the work
//! around a reply.

#[path = "scaling/jobs.rs"]
mod jobs;

use llm_output_tests::{hostile, timing};
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn main() {
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    if filter.is_empty() {
        hostile::read_deep_replies(256 << 10);
        println!("Replies of the default depth were read on a stack of 256 KB.\n");
    }
    println!("| reply | 1 MB, ms | against 100 KB | peak memory against the reply | outcomes |\n|---|--:|--:|--:|---|");
    for (small, large) in hostile::replies(100_000).iter().zip(hostile::replies(1_000_000)) {
        if !large.name.contains(&filter) {
            continue;
        }
        HEAP.reset_peak_usage();
        let (before, outcomes) = (HEAP.current_usage(), large.read());
        let memory = (HEAP.peak_usage() - before) as f64 / large.reply.len() as f64;
        // Ten small replies last as long as one large one, so that a lucky moment favours neither.
        let times = timing::best_times(&[&|| (0..10).for_each(|_| drop(small.read())), &|| drop(large.read())], 9);
        let (name, growth) = (large.name, 10.0 * times[1] / times[0]);
        println!("| {name} | {:.1} | {growth:.1} | {memory:.1} | {} |", times[1] * 1e3, outcomes.join(", "));
    }

    println!("\n| job | size | ms | against a tenth |\n|---|--:|--:|--:|");
    for (name, size, job) in jobs::ALL.into_iter().filter(|row| row.0.contains(&filter)) {
        let (small, large) = (job(size / 10), job(size));
        let times = timing::best_times(&[&|| (0..10).for_each(|_| small()), &large], 3);
        println!("| {name} | {size} | {:.1} | {:.1} |", times[1] * 1e3, 10.0 * times[1] / times[0]);
    }
}
