//! Which reply wrote each value of an answer. After mending, that is more than one.

use std::sync::Arc;

use super::reply::Reply;
use crate::Message;
use crate::parser::Checked;

/// A value that has passed every check, and the turn that gave it.
pub(super) struct Accepted {
    pub checked: Checked,
    pub message: Message,
    pub origins: Origins,
}

/// A reply, and the text of it that was read: its own, or its calls' arguments.
#[derive(Debug)]
pub(super) struct Written {
    pub reply: Reply,
    pub text: String,
}

/// An offset in the text of a reply.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    pub written: Arc<Written>,
    pub offset: usize,
}

/// Maps the text that an answer was checked in back to replies.
#[derive(Clone, Debug, Default)]
pub(super) struct Origins {
    /// From each of these offsets on, the text is that at the origin. They are in order.
    starts: Vec<(usize, Origin)>,
}

impl Origins {
    /// For an answer that one reply gave whole.
    pub fn of(written: Arc<Written>) -> Origins {
        Origins { starts: vec![(0, Origin { written, offset: 0 })] }
    }

    pub fn add(&mut self, start: usize, origin: Origin) {
        self.starts.push((start, origin));
    }

    /// Each reply, once or more.
    pub fn replies(&self) -> impl Iterator<Item = &Arc<Written>> {
        self.starts.iter().map(|(_, origin)| &origin.written)
    }

    /// Where a model wrote the value that starts at `offset` in the checked text.
    pub fn locate(&self, offset: usize) -> Option<Origin> {
        let (start, origin) = self.starts[..self.starts.partition_point(|(start, _)| *start <= offset)].last()?;
        Some(Origin { offset: origin.offset + (offset - start), ..origin.clone() })
    }
}
