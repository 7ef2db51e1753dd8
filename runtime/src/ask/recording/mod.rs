//! Writes a model's exchanges to a file, and answers from that file.

mod file;

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use file::{Asked, Exchange, Header, Outcome};

use super::dialect::Dialect;
use super::failure::{AskErrorKind, ModelError};
use super::model::Model;
use super::reply::Reply;
use super::request::{Piece, Request, Sink};
use super::strategy::Strategy;
use super::waiting::{lock, yield_once};
use crate::report::excerpt;

fn at(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

fn write_line(file: &Mutex<File>, line: &impl serde::Serialize) -> io::Result<()> {
    lock(file).write_all((serde_json::to_string(line)? + "\n").as_bytes())
}

/// A model that passes each request on to another, and writes the exchange to a file for [`Replay`].
///
/// The file holds messages, schemas and replies. It holds no key, header or address.
///
/// ```
/// use llm_output::ask::{Client, Recorder, Replay, Scripted};
///
/// let path = std::env::temp_dir().join(format!("legs-{}.jsonl", std::process::id()));
/// Client::new(Recorder::new(Scripted::new(["8"]), &path)?).ask::<u8>("A spider's legs?").wait()?;
/// assert_eq!(*Client::new(Replay::open(&path)?).ask::<u8>("A spider's legs?").wait()?, 8);
/// # std::fs::remove_file(path)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Recorder<M> {
    model: M,
    path: PathBuf,
    file: Mutex<File>,
}

impl<M: Model> Recorder<M> {
    /// Starts a recording at `path`, in place of an earlier one.
    ///
    /// # Errors
    /// If the file cannot be written, or holds something other than a recording, which is then left as it is.
    pub fn new(model: M, path: impl AsRef<Path>) -> io::Result<Recorder<M>> {
        let path = path.as_ref();
        let start = || {
            if std::fs::metadata(path).is_ok_and(|file| file.len() > 0) {
                file::open(path).map(drop)?;
            }
            let file = Mutex::new(File::create(path)?);
            write_line(&file, &Header::of(&model)).map(|()| file)
        };
        Ok(Recorder { file: start().map_err(|error| at(path, error))?, model, path: path.to_owned() })
    }
}

/// An exchange that is under way. A stream that the loop hangs up on is written with the pieces that had come.
struct Open<'r> {
    file: &'r Mutex<File>,
    request: Option<Asked>,
    pieces: Arc<Mutex<Vec<Piece>>>,
}

impl Open<'_> {
    fn write(&mut self, outcome: Outcome) -> io::Result<()> {
        let pieces = lock(&self.pieces).clone();
        self.request.take().map_or(Ok(()), |request| write_line(self.file, &Exchange { request, pieces, outcome }))
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.write(Outcome::Dropped) {
            tracing::warn!(%error, "an unfinished exchange could not be recorded");
        }
    }
}

impl<M: Model> Model for Recorder<M> {
    async fn complete(&self, mut request: Request) -> Result<Reply, ModelError> {
        let mut open = Open { file: &self.file, request: Some(Asked::of(&request)), pieces: Arc::default() };
        let pieces = open.pieces.clone();
        request.sink = request.sink.map(|sink| {
            Sink(Arc::new(move |piece| {
                lock(&pieces).push(piece.clone());
                sink.0(piece);
            }))
        });
        let outcome = self.model.complete(request).await;
        // A rate limit says nothing of the request, which is sent again as it is.
        open.request.take_if(|_| outcome.as_ref().is_err_and(|error| error.kind() == AskErrorKind::RateLimit));
        open.write(Outcome::of(&outcome)).map_err(|error| {
            let message = format!("cannot write the recording {}: {error}", self.path.display());
            ModelError::new(AskErrorKind::BadRequest, message).with_source(error).lasting()
        })?;
        outcome
    }

    fn strategies(&self) -> Vec<Strategy> {
        self.model.strategies()
    }

    fn dialect(&self, strategy: Strategy) -> Dialect {
        self.model.dialect(strategy)
    }

    fn takes_tools(&self) -> bool {
        self.model.takes_tools()
    }

    fn may_give_logprobs(&self) -> bool {
        self.model.may_give_logprobs()
    }

    fn model_name(&self) -> Option<String> {
        self.model.model_name()
    }
}

/// A model that answers from the file of a [`Recorder`], with no network.
///
/// A request must equal a recorded one in its messages, strategy, schemas and sampling. Equal requests get their
/// replies in the recorded order, and then the last one again.
pub struct Replay {
    header: Header,
    path: PathBuf,
    exchanges: Mutex<HashMap<String, VecDeque<Exchange>>>,
}

impl Replay {
    /// Reads a recording.
    ///
    /// # Errors
    /// If the file cannot be read, is no recording, or has a newer format. The message names the file and the line.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Replay> {
        let path = path.as_ref();
        let (header, all) = file::open(path).map_err(|error| at(path, error))?;
        let mut exchanges: HashMap<String, VecDeque<Exchange>> = HashMap::new();
        for exchange in all {
            let exchange = exchange.map_err(|error| at(path, error))?;
            exchanges.entry(exchange.request.key()).or_default().push_back(exchange);
        }
        Ok(Replay { header, path: path.to_owned(), exchanges: Mutex::new(exchanges) })
    }

    fn missing(&self, what: &str, request: &Asked) -> ModelError {
        let last = request.messages.last().map_or("", |message| message.text().trim_end());
        let last = excerpt(last.lines().next_back().unwrap_or_default());
        let message =
            format!("{} has {what} to the request that ends with \"{last}\"; record it again", self.path.display());
        ModelError::new(AskErrorKind::BadRequest, message)
    }
}

impl Model for Replay {
    async fn complete(&self, request: Request) -> Result<Reply, ModelError> {
        let asked = Asked::of(&request);
        let next =
            |queue: &mut VecDeque<Exchange>| if queue.len() > 1 { queue.pop_front() } else { queue.front().cloned() };
        let found = lock(&self.exchanges).get_mut(&asked.key()).and_then(next);
        let exchange = found.ok_or_else(|| self.missing("no reply", &asked))?;
        exchange.pieces.into_iter().for_each(|piece| request.stream(|| piece));
        if let Some(outcome) = exchange.outcome.into_result() {
            return outcome;
        }
        // The loop hangs up here, as it did on the real model.
        yield_once().await;
        Err(self.missing("only an unfinished reply", &asked))
    }

    fn strategies(&self) -> Vec<Strategy> {
        self.header.strategies.clone()
    }

    fn dialect(&self, strategy: Strategy) -> Dialect {
        self.header.dialect(strategy)
    }

    fn takes_tools(&self) -> bool {
        self.header.takes_tools
    }

    fn may_give_logprobs(&self) -> bool {
        self.header.may_give_logprobs
    }

    fn model_name(&self) -> Option<String> {
        self.header.model.clone()
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Replay({})", self.path.display())
    }
}
