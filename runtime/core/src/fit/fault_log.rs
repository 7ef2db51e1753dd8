//! The faults of one reading. Of a reading that is only on trial, just the gravest kind is kept.

use crate::report::{ErrorKind, Fault, Faults, Step};

#[derive(Default)]
pub struct FaultLog {
    faults: Faults,
    trial: Option<Trial>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Trial {
    gravest: Option<ErrorKind>,
}

impl FaultLog {
    /// A reading on trial stops at its first fault.
    #[inline]
    pub(super) fn is_on_trial(&self) -> bool {
        self.trial.is_some()
    }

    /// Gives what [`FaultLog::end_trial`] needs.
    pub(super) fn start_trial(&mut self) -> Option<Trial> {
        self.trial.replace(Trial::default())
    }

    /// Goes back to the `outer` trial, and gives the kind of fault that this one has if it failed.
    pub(super) fn end_trial(&mut self, outer: Option<Trial>) -> ErrorKind {
        std::mem::replace(&mut self.trial, outer).and_then(|trial| trial.gravest).unwrap_or(ErrorKind::Invalid)
    }

    /// Logs a fault, and gives false for the caller to return. It is worded only if it is listed.
    #[cold]
    #[inline(never)]
    pub(super) fn add(&mut self, kind: ErrorKind, word: &mut dyn FnMut() -> Fault) -> bool {
        if self.is_on_trial() {
            return self.add_to_trial(kind);
        }
        self.faults.add(kind, word);
        false
    }

    /// As [`FaultLog::add`], for a reading that is known to be on trial.
    pub(super) fn add_to_trial(&mut self, kind: ErrorKind) -> bool {
        if let Some(trial) = &mut self.trial
            && trial.gravest.is_none_or(|old| kind.precedes(old))
        {
            trial.gravest = Some(kind);
        }
        false
    }

    /// Lists a fault even on trial.
    pub fn push(&mut self, fault: Fault) {
        self.faults.push(fault);
    }

    pub fn count(&self) -> usize {
        self.faults.count
    }

    /// How many faults are listed, for [`FaultLog::put_under`].
    #[inline]
    pub(super) fn listed(&self) -> usize {
        self.faults.list.len()
    }

    /// Puts the faults that were listed since there were `listed` under `step`.
    #[cold]
    #[inline(never)]
    pub(super) fn put_under(&mut self, listed: usize, step: &dyn Fn() -> Step) {
        self.faults.list.iter_mut().skip(listed).for_each(|fault| fault.steps.push(step()));
    }

    pub fn take(&mut self) -> Faults {
        std::mem::take(&mut self.faults)
    }
}
