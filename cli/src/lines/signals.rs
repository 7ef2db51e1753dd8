//! Ctrl-C and SIGTERM, as a future.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::failure::{Blame, Failure};

/// A handler may only set a flag, so a thread looks at it this often.
const LOOK: Duration = Duration::from_millis(20);

/// Is ready at the first of these signals, with its exit code. A second one ends the process at once.
pub fn first() -> Result<impl Future<Output = Blame>, Failure> {
    let (has_come, which) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, has_come.clone())
            .and_then(|_| flag::register_usize(signal, which.clone(), signal as usize))
            .and_then(|_| flag::register(signal, has_come.clone()))
            .map_err(|error| Failure::usage(format!("cannot watch for Ctrl-C: {error}")))?;
    }
    let (sender, receiver) = futures_channel::oneshot::channel();
    std::thread::spawn(move || {
        while !has_come.load(Ordering::SeqCst) {
            std::thread::sleep(LOOK);
        }
        sender.send(if which.load(Ordering::SeqCst) == SIGTERM as usize {
            Blame::Terminated
        } else {
            Blame::Interrupted
        })
    });
    Ok(async { receiver.await.unwrap_or(Blame::Interrupted) })
}
