//! A list from a document that is too long for one request.

use std::fmt;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;

use super::context::Stretch;
use super::extraction::{Extraction, FailedPart, Incomplete};
use super::merge::Item;
use super::parts::{self, Joined, Kept, Parts, Share};
use crate::ask::call::Ask;
use crate::ask::client::Client;
use crate::ask::error::AskError;
use crate::ask::failure::Cause;
use crate::{LlmOutput, Message, Schema};

/// About 1,000 tokens, which leaves room for the answer in a small model's context.
const PART_SIZE: usize = 4000;
/// What marks the headings and the header that a part is given.
const CONTEXT: &str = "Context from earlier in the document. It only explains the text, so take no item from it:";
const TEXT: &str = "The text:";

type Adjust<'a, T> = Box<dyn Fn(Ask<'a, Vec<T>>) -> Ask<'a, Vec<T>> + Send + Sync + 'a>;

impl Client {
    /// Asks for every `T` in a document of any length, part by part. `instruction` is each request's system message.
    ///
    /// ```
    /// use llm_output::LlmOutput;
    /// use llm_output::ask::{Client, Scripted};
    ///
    /// #[derive(serde::Deserialize, LlmOutput)]
    /// struct Person(#[llm(quoted)] String);
    ///
    /// let client = Client::new(Scripted::new([r#"["Ana", "Bo"]"#, r#"["Bo", "Ana"]"#]));
    /// let document = "Ana came first. Then Bo came. Ana left at six.";
    /// let found = client.ask_long::<Person>("List the people.", document).part_size(32).overlap(15).wait()?;
    /// let places: Vec<_> = found.items().iter().map(|item| item.quotes()[0].span()).collect();
    /// assert_eq!(places, [0..3, 21..23, 30..33]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn ask_long<'a, T: LlmOutput>(&self, instruction: impl Into<String>, document: &'a str) -> AskLong<'a, T> {
        self.ask_long_with(Vec::<T>::llm_schema(), instruction, document)
    }

    /// As [`ask_long`](Client::ask_long), where `schema` is that of the list.
    pub fn ask_long_with<'a, T: DeserializeOwned>(
        &self,
        schema: &Schema,
        instruction: impl Into<String>,
        document: &'a str,
    ) -> AskLong<'a, T> {
        let (client, schema, instruction) = (self.clone(), schema.clone(), instruction.into());
        AskLong {
            client,
            schema,
            instruction,
            document,
            part_size: PART_SIZE,
            overlap: None,
            concurrency: 4,
            adjust: None,
            kept: Kept::default(),
        }
    }
}

/// The calls for a long document, before they are made. Await it, or [`wait`](AskLong::wait) for it.
#[must_use = "nothing is sent until it is awaited or waited for"]
pub struct AskLong<'a, T> {
    client: Client,
    schema: Schema,
    instruction: String,
    document: &'a str,
    part_size: usize,
    overlap: Option<usize>,
    concurrency: usize,
    adjust: Option<Adjust<'a, T>>,
    kept: Kept,
}

impl<'a, T: DeserializeOwned + Send + 'a> AskLong<'a, T> {
    /// The most characters of a part: 4,000 by default. A part ends with a paragraph, a line or a sentence if it can.
    pub fn part_size(mut self, characters: usize) -> AskLong<'a, T> {
        self.part_size = characters.max(1);
        self
    }

    /// The most characters that a part repeats of the one before: a tenth of its size by default, and half at most.
    pub fn overlap(mut self, characters: usize) -> AskLong<'a, T> {
        self.overlap = Some(characters);
        self
    }

    /// How many parts are asked for at once: 4 by default.
    pub fn concurrency(mut self, parts: usize) -> AskLong<'a, T> {
        self.concurrency = parts.max(1);
        self
    }

    /// Sets up the call for each part, as with `|ask| ask.drop_unquoted(true).votes(3)`.
    pub fn each(mut self, adjust: impl Fn(Ask<'a, Vec<T>>) -> Ask<'a, Vec<T>> + Send + Sync + 'a) -> AskLong<'a, T> {
        self.adjust = Some(Box::new(adjust));
        self
    }

    /// Asks only for the parts that `earlier` lacks. Its lists are used if the document, the instruction, the type and
    /// the sizes are the same, and their attempts are listed again.
    pub fn resume(mut self, earlier: Incomplete<T>) -> AskLong<'a, T> {
        self.kept = *earlier.kept;
        self
    }

    /// Makes the calls and blocks this thread until they end. It needs no runtime.
    ///
    /// # Errors
    /// If a part gave no list. The error has the items of the others.
    pub fn wait(self) -> Result<Extraction<T>, Incomplete<T>> {
        pollster::block_on(self)
    }

    fn ask(&self, stretch: &Stretch) -> Ask<'a, Vec<T>> {
        let part = &self.document[stretch.part.clone()];
        let context = stretch.context_text(self.document);
        let text = if context.is_empty() { part.to_owned() } else { format!("{CONTEXT}\n{context}\n\n{TEXT}\n{part}") };
        let instruction = Some(&self.instruction).filter(|text| !text.is_empty()).map(Message::system);
        let messages: Vec<Message> = instruction.into_iter().chain([Message::user(text)]).collect();
        let ask = self.client.ask_with(&self.schema, messages);
        self.adjust.iter().fold(ask, |ask, adjust| adjust(ask)).source(stretch.source(self.document))
    }

    async fn run(mut self) -> Result<Extraction<T>, Incomplete<T>> {
        let overlap = self.overlap.unwrap_or(self.part_size / 10).min(self.part_size / 2);
        let stretches = parts::split(self.document, self.part_size, overlap);
        let kept = std::mem::take(&mut self.kept).of_task((self.document, &self.instruction, self.schema.to_string()));
        let ask = |stretch: &Stretch| self.ask(stretch).untyped(None);
        let parts = Parts { document: self.document, ask: &ask, concurrency: self.concurrency };
        typed(parts.join(stretches, kept).await)
    }
}

fn typed<T: DeserializeOwned>(joined: Joined) -> Result<Extraction<T>, Incomplete<T>> {
    let Joined { shares, attempts, mut failures, kept } = joined;
    let mut items = Vec::new();
    for Share { part, list, is_taken } in shares {
        match list.checked.value::<Vec<T>>() {
            Ok(values) => {
                let all = values.into_iter().zip(&list.entries).zip(is_taken);
                let taken = all.filter(|(_, is_taken)| *is_taken);
                items.extend(taken.map(|((value, entry), _)| Item { value, entry: entry.clone() }));
            }
            Err(error) => failures.push(FailedPart { part, error: AskError::new(Cause::Reply(error), Vec::new()) }),
        }
    }
    let finished = Extraction { items, attempts };
    if failures.is_empty() { Ok(finished) } else { Err(Incomplete { finished, failures, kept: Box::new(kept) }) }
}

impl<'a, T: DeserializeOwned + Send + 'a> IntoFuture for AskLong<'a, T> {
    type Output = Result<Extraction<T>, Incomplete<T>>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        self.run().boxed()
    }
}

impl<T> fmt::Debug for AskLong<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AskLong").field("instruction", &self.instruction).finish_non_exhaustive()
    }
}
