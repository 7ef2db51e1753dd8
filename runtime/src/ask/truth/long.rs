//! A list from a document that is too long for one request.

use std::fmt;
use std::ops::Range;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, stream};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use text_splitter::{ChunkConfig, TextSplitter};

use super::merge::{Item, merge};
use crate::ask::answer::Answer;
use crate::ask::attempt::Attempt;
use crate::ask::call::Ask;
use crate::ask::client::Client;
use crate::ask::error::AskError;
use crate::ask::reply::Tokens;
use crate::sorting::sort_by_key;
use crate::{LlmOutput, Message, Quote, Schema};

/// About 1,000 tokens, which leaves room for the answer in a small model's context.
const PART_SIZE: usize = 4000;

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
    /// let found = client.ask_long::<Person>("List the people.", document).part_size(32).overlap(15).wait();
    /// let places: Vec<_> = found.items().iter().map(|item| item.quotes()[0].span()).collect();
    /// assert_eq!(places, [0..3, 21..23, 30..33]);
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

    /// Makes the calls and blocks this thread until they end. It needs no runtime.
    pub fn wait(self) -> Extraction<T> {
        pollster::block_on(self)
    }

    fn ask(&self, part: &str) -> Ask<'a, Vec<T>> {
        let instruction = Some(&self.instruction).filter(|text| !text.is_empty()).map(Message::system);
        let messages: Vec<Message> = instruction.into_iter().chain([Message::user(part)]).collect();
        let ask = self.client.ask_with(&self.schema, messages);
        self.adjust.iter().fold(ask, |ask, adjust| adjust(ask)).source(part)
    }

    async fn run(self) -> Extraction<T> {
        let overlap = self.overlap.unwrap_or(self.part_size / 10);
        let parts = parts_of(self.document, self.part_size, overlap.min(self.part_size / 2));
        let lasting = std::sync::OnceLock::<AskError>::new();
        let read = async |part: Range<usize>| {
            // With a wrong key or a spent quota, the further parts would fail alike.
            let outcome = match lasting.get() {
                Some(error) => Err(AskError::new((*error.cause).clone(), Vec::new())),
                None => self.ask(&self.document[part.clone()]).await,
            };
            if let Some(error) = outcome.as_ref().err().filter(|error| error.is_lasting()) {
                lasting.get_or_init(|| error.clone());
            }
            (part, outcome)
        };
        let mut outcomes: Vec<_> = stream::iter(parts).map(read).buffer_unordered(self.concurrency).collect().await;
        sort_by_key(&mut outcomes, |(part, _)| part.start);
        let mut found = Extraction { items: Vec::new(), failures: Vec::new(), attempts: Vec::new() };
        for (part, outcome) in outcomes {
            found.attempts.extend_from_slice(outcome.as_ref().map_or_else(AskError::attempts, Answer::attempts));
            match outcome {
                Ok(answer) => merge(&mut found.items, items_of(answer, &part), &part, self.document),
                Err(error) => found.failures.push(FailedPart { part, error }),
            }
        }
        found
    }
}

fn parts_of(document: &str, size: usize, overlap: usize) -> Vec<Range<usize>> {
    let config = ChunkConfig::new(size).with_overlap(overlap).unwrap_or_else(|_| ChunkConfig::new(size));
    TextSplitter::new(config).chunk_indices(document).map(|(start, part)| start..start + part.len()).collect()
}

/// The items of one part's list, with spans in the whole document.
fn items_of<T>(answer: Answer<Vec<T>>, part: &Range<usize>) -> Vec<Item<T>> {
    let Answer { value, json, account, .. } = answer;
    let texts: Vec<&RawValue> = serde_json::from_str(&json).unwrap_or_default();
    let item = |(index, value): (usize, T)| {
        let own = |quote: &Quote| {
            let path = quote.path.strip_prefix(&format!("[{index}]"))?.trim_start_matches('.').to_owned();
            Some(Quote { path, span: part.start + quote.span.start..part.start + quote.span.end })
        };
        let json = texts.get(index).map_or("null", |text| text.get()).to_owned();
        Item { value, json, quotes: account.quotes.iter().filter_map(own).collect(), part: part.clone() }
    };
    value.into_iter().enumerate().map(item).collect()
}

impl<'a, T: DeserializeOwned + Send + 'a> IntoFuture for AskLong<'a, T> {
    type Output = Extraction<T>;
    type IntoFuture = BoxFuture<'a, Extraction<T>>;

    fn into_future(self) -> Self::IntoFuture {
        self.run().boxed()
    }
}

impl<T> fmt::Debug for AskLong<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AskLong").field("instruction", &self.instruction).finish_non_exhaustive()
    }
}

/// What a long document gave. It is whole only if there are no [`failures`](Extraction::failures).
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct Extraction<T> {
    items: Vec<Item<T>>,
    failures: Vec<FailedPart>,
    attempts: Vec<Attempt>,
}

impl<T> Extraction<T> {
    /// The items, in the order of the parts.
    pub fn items(&self) -> &[Item<T>] {
        &self.items
    }

    /// The items, whether or not a part has failed.
    pub fn into_items(self) -> Vec<Item<T>> {
        self.items
    }

    /// The parts that gave no list.
    pub fn failures(&self) -> &[FailedPart] {
        &self.failures
    }

    /// Every request that was made, in the order of the parts.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// The tokens of all attempts.
    pub fn tokens(&self) -> Tokens {
        Attempt::sum(&self.attempts)
    }
}

/// A part of a long document that gave no list.
#[derive(Clone, Debug, Serialize)]
pub struct FailedPart {
    part: Range<usize>,
    error: AskError,
}

impl FailedPart {
    /// Its bytes in the document.
    pub fn part(&self) -> Range<usize> {
        self.part.clone()
    }

    /// Why its call failed.
    pub fn error(&self) -> &AskError {
        &self.error
    }
}
