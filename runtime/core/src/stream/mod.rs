//! The pipeline, a chunk at a time.

mod changes;
mod follower;
mod items;
mod mirror;
pub mod partial;
mod view;
mod window;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::DeserializeOwned;

pub use changes::Change;
pub use follower::Follower;
pub use partial::Partial;

use crate::parser::deserialize;
use crate::{Ending, Error, LlmOutput, Parsed, Parser, Schema};

/// A change in what a [`Stream`] shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StreamEvent {
    /// Something that may be the answer has begun.
    Started,
    /// What was shown since it started, items too, was reasoning or not the answer. The view starts afresh.
    Withdrawn,
}

/// A reply that is read as it arrives. It owns its text.
///
/// All that it shows before [`finish`](Stream::finish) is provisional. Answers in JSON syntax, and plain text for a string, show as they grow;
/// YAML, lines, tags and prose show after [`close`](Stream::close).
///
/// ```
/// let mut stream = llm_output::Parser::new().stream::<Vec<String>>();
/// stream.push("<think>Or [\"tea\"]?</think>['milk', 'bre")?;
/// assert_eq!(stream.json().as_deref(), Some(r#"["milk","bre"]"#));
/// assert_eq!(stream.items::<String>(), [Ok("milk".to_owned())]);
/// stream.push("ad']")?;
/// assert_eq!(stream.items::<String>(), [Ok("bread".to_owned())]);
/// assert_eq!(stream.finish()?.into_value(), ["milk", "bread"]);
/// # Ok::<(), llm_output::Error>(())
/// ```
pub struct Stream<T> {
    follower: Follower,
    value: PhantomData<fn() -> T>,
}

impl Parser {
    /// Starts to read a `T` from a reply that comes in chunks.
    pub fn stream<T: LlmOutput>(&self) -> Stream<T> {
        self.stream_with(T::llm_schema())
    }

    /// Starts to read a value of `schema` from a reply that comes in chunks.
    pub fn stream_with<T: DeserializeOwned>(&self, schema: &Schema) -> Stream<T> {
        Stream { follower: Follower::new(self.clone(), schema.clone()), value: PhantomData }
    }
}

impl<T: DeserializeOwned> Stream<T> {
    /// Adds a chunk, which may end anywhere, at a cost in proportion to its length.
    ///
    /// # Errors
    ///
    /// It fails only past the size or depth limit, since until then a later answer may still fit.
    #[inline]
    pub fn push(&mut self, chunk: &str) -> Result<(), Error> {
        self.follower.push_unread(chunk)
    }

    /// The next event that has not been taken.
    pub fn next_event(&mut self) -> Option<StreamEvent> {
        self.follower.catch_up();
        self.follower.next_event()
    }

    /// The answer so far as JSON, in the type's own spelling. It costs in proportion to the reply so far.
    ///
    /// Strings grow. A number, a variant or a key shows only when it is finished, and what does not fit is left out.
    pub fn json(&self) -> Option<String> {
        self.follower.caught_up(Follower::json)
    }

    /// What the view gained since the last call, at a cost in proportion to that. Applying all the changes in their
    /// order gives the view.
    ///
    /// ```
    /// let (mut stream, mut view) = (llm_output::Parser::new().stream::<Vec<String>>(), None);
    /// stream.push(r#"["milk", "bre"#)?;
    /// stream.changes().iter().for_each(|change| change.apply(&mut view));
    /// assert_eq!(view, Some(serde_json::json!(["milk", "bre"])));
    /// stream.push("ad")?;
    /// assert_eq!(serde_json::to_string(&stream.changes()).unwrap(), r#"[{"op":"append","path":[1],"text":"ad"}]"#);
    /// # Ok::<(), llm_output::Error>(())
    /// ```
    pub fn changes(&mut self) -> Vec<Change> {
        self.follower.catch_up();
        self.follower.changes()
    }

    /// The same view as [`json`](Stream::json), as the twin that `#[llm(partial)]` makes.
    pub fn partial(&self) -> Option<T::Twin>
    where
        T: Partial,
    {
        self.follower.caught_up(Follower::partial::<T>)
    }

    /// The items of the answer, a list, that were finished since the last call, each checked on its own.
    pub fn items<I: DeserializeOwned>(&mut self) -> Vec<Result<I, Error>> {
        self.follower.catch_up();
        self.follower.items(None)
    }

    /// As [`items`](Stream::items), for the list in the answer's field with this key.
    pub fn items_in<I: DeserializeOwned>(&mut self, field: &str) -> Vec<Result<I, Error>> {
        self.follower.catch_up();
        self.follower.items(Some(field))
    }

    /// Why the answer that opens the reply cannot fit, however it goes on. It costs in proportion to the reply so far.
    pub fn misfit(&self) -> Option<Error> {
        self.follower.caught_up(Follower::misfit)
    }

    /// Says that the reply is over, and how it ended. The view becomes the answer, and its last items can be taken.
    ///
    /// If that differs from what was shown, or there is none, the view is withdrawn first.
    pub fn close(&mut self, ending: Ending) {
        self.follower.catch_up();
        if ending != Ending::Unknown {
            self.follower.parser = self.follower.parser.clone().ending(ending);
        }
        match self
            .follower
            .parser
            .check(&self.follower.schema, &self.follower.text, |view| deserialize::<T>(view).map(drop))
        {
            Ok(checked) if self.follower.overflow.is_none() => self.follower.conclude(Arc::new(checked)),
            _ => self.follower.refuse(),
        }
    }

    /// The text so far.
    pub fn text(&self) -> &str {
        &self.follower.text
    }

    /// What [`Parser::parse`] gives on the whole text.
    ///
    /// # Errors
    ///
    /// As for [`Parser::parse`].
    pub fn finish(self) -> Result<Parsed<T>, Error> {
        let Follower { parser, schema, text, overflow, .. } = self.follower;
        parser.check_size(overflow.unwrap_or(0))?;
        parser.parse_with(&schema, &text)
    }
}

impl<T> fmt::Debug for Stream<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("json", &self.follower.caught_up(Follower::json)).finish_non_exhaustive()
    }
}
