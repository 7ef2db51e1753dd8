//! Times several jobs against each other.

use std::time::{Duration, Instant};

/// The best time of each job in seconds. The jobs take turns, so that a busy machine slows all of them alike.
pub fn best_times(jobs: &[&dyn Fn()], rounds: usize) -> Vec<f64> {
    let time = |job: &dyn Fn(), repeats: u32| {
        let start = Instant::now();
        (0..repeats).for_each(|_| job());
        start.elapsed().as_secs_f64() / f64::from(repeats)
    };
    let slice = Duration::from_millis(2).as_secs_f64();
    let repeats: Vec<u32> = jobs.iter().map(|job| (slice / time(job, 1).min(time(job, 1))).ceil() as u32).collect();
    let mut best = vec![f64::MAX; jobs.len()];
    for _ in 0..rounds {
        for (index, job) in jobs.iter().enumerate() {
            best[index] = best[index].min(time(job, repeats[index]));
        }
    }
    best
}
