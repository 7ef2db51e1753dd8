//! Locks, timers and clocks that work on any executor, and in a browser.

use std::future::poll_fn;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::time::Duration;

use web_time::Instant;

/// What these locks guard is whole between any two statements, so a panic elsewhere does not spoil it.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) async fn sleep(time: Duration) {
    /// A browser's timer takes no more than 31 bits of milliseconds.
    const LONGEST_STEP: Duration = Duration::from_secs(1 << 20);
    let mut left = time;
    while !left.is_zero() {
        futures_timer::Delay::new(left.min(LONGEST_STEP)).await;
        left = left.saturating_sub(LONGEST_STEP);
    }
}

/// Lets the caller's other futures run once.
pub(super) async fn yield_once() {
    let mut has_yielded = false;
    poll_fn(|context| {
        context.waker().wake_by_ref();
        if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

/// The time for which a batch's reader has kept its calls from running. The default is that of a lone call.
#[derive(Clone, Default)]
pub(super) struct Away(Option<Arc<Mutex<Duration>>>);

impl Away {
    pub fn of_batch() -> Away {
        Away(Some(Arc::default()))
    }

    pub fn is_of_batch(&self) -> bool {
        self.0.is_some()
    }

    pub fn add(&self, time: Duration) {
        self.0.iter().for_each(|total| *lock(total) += time);
    }

    fn total(&self) -> Duration {
        self.0.as_deref().map_or(Duration::ZERO, |total| *lock(total))
    }
}

/// The time that a call has had.
pub(super) struct Clock {
    started: Instant,
    away: Away,
    away_before: Duration,
}

impl Clock {
    pub fn start(away: &Away) -> Clock {
        Clock { started: Instant::now(), away: away.clone(), away_before: away.total() }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed().saturating_sub(self.away.total() - self.away_before)
    }
}
