//! Keeps the answer of the case that is being measured out of every call that is made for it.
//!
//! A caller's closure makes those calls, with any prompt and in any future, so they learn of the case from the thread.

use std::cell::RefCell;
use std::sync::Arc;

thread_local! {
    static TEXT: RefCell<Option<Arc<str>>> = const { RefCell::new(None) };
}

/// Puts the earlier text back, after a panic too.
struct Restore(Option<Arc<str>>);

impl Drop for Restore {
    fn drop(&mut self) {
        TEXT.set(self.0.take());
    }
}

/// Calls that are made within `work` hold `text` out.
pub(super) fn during<R>(text: &Arc<str>, work: impl FnOnce() -> R) -> R {
    let _restore = Restore(TEXT.replace(Some(text.clone())));
    work()
}

pub(in crate::ask) fn current() -> Option<Arc<str>> {
    TEXT.with_borrow(Clone::clone)
}
