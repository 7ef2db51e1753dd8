//! A recording's format: JSON Lines, with one line about the model and then one for each exchange.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};

use crate::ask::dialect::Dialect;
use crate::ask::failure::{AskErrorKind, ModelError, Remedy, Unsupported};
use crate::ask::logprob::TokenLogprob;
use crate::ask::model::Model;
use crate::ask::reply::{Receipt, Reply};
use crate::ask::request::{Piece, Request, Sampling, ToolSpec};
use crate::ask::strategy::Strategy;
use crate::message::{Native, ToolCall};
use crate::{Ending, Message};

/// Format 1 has no log-probabilities.
const FORMAT: u32 = 2;

fn known_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        known @ 1..=FORMAT => Ok(known),
        other => Err(D::Error::custom(format!(
            "this has format {other}, and this release reads up to format {FORMAT}; upgrade llm-output"
        ))),
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    /// The format's version.
    #[serde(deserialize_with = "known_format")]
    llm_output_recording: u32,
    pub model: Option<String>,
    pub strategies: Vec<Strategy>,
    pub takes_tools: bool,
    #[serde(default)]
    pub may_give_logprobs: bool,
    /// By the names of strategies.
    dialects: BTreeMap<String, String>,
}

impl Header {
    pub fn of(model: &impl Model) -> Header {
        let named = |strategy: Strategy| {
            let (name, _) = Dialect::NAMED.into_iter().find(|(_, dialect)| *dialect == model.dialect(strategy))?;
            Some((strategy.name().to_owned(), name.to_owned()))
        };
        Header {
            llm_output_recording: FORMAT,
            model: model.model_name(),
            strategies: model.strategies(),
            takes_tools: model.takes_tools(),
            may_give_logprobs: model.may_give_logprobs(),
            dialects: [Strategy::Native, Strategy::ToolCall, Strategy::AutoToolCall]
                .into_iter()
                .filter_map(named)
                .collect(),
        }
    }

    pub fn dialect(&self, strategy: Strategy) -> Dialect {
        let name = self.dialects.get(strategy.name()).map(String::as_str);
        Dialect::NAMED.into_iter().find(|row| Some(row.0) == name).map_or(Dialect::JSON_SCHEMA, |row| row.1)
    }
}

/// All of a request that bears on its reply.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Asked {
    pub messages: Vec<Message>,
    strategy: Strategy,
    answer: Option<ToolSpec>,
    tools: Vec<ToolSpec>,
    sampling: Sampling,
}

impl Asked {
    pub fn of(request: &Request) -> Asked {
        let Request { messages, strategy, answer, tools, sampling, .. } = request.clone();
        Asked { messages, strategy, answer, tools, sampling }
    }

    /// Equal for equal requests. A temperature may lose its last digit in a file.
    pub fn key(&self) -> String {
        let Sampling { temperature, seed, max_output_tokens, logprobs } = self.sampling;
        let sampling = (temperature.map(|temperature| temperature as f32), seed, max_output_tokens, logprobs);
        serde_json::to_string(&(&self.messages, self.strategy, &self.answer, &self.tools, sampling)).unwrap_or_default()
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    Reply {
        text: String,
        calls: Vec<ToolCall>,
        /// Absent if the model did not tell how the reply ended.
        is_cut: Option<bool>,
        receipt: Receipt,
        native: Option<Native>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        logprobs: Vec<TokenLogprob>,
    },
    /// Its wait is left out, so that a replay is quick.
    Error {
        kind: AskErrorKind,
        message: String,
        is_transient: bool,
        is_lasting: bool,
        unsupported: Option<Unsupported>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        remedy: Option<Box<Remedy>>,
        receipt: Receipt,
    },
    Dropped,
}

impl Outcome {
    pub fn of(outcome: &Result<Reply, ModelError>) -> Outcome {
        match outcome.clone() {
            Ok(Reply { text, calls, ending, receipt, native, logprobs }) => Outcome::Reply {
                text,
                calls,
                is_cut: (ending != Ending::Unknown).then_some(ending == Ending::Cut),
                receipt,
                native,
                logprobs,
            },
            Err(error) => {
                let (kind, is_lasting) = (error.kind(), error.is_lasting());
                let ModelError { message, is_transient, unsupported, remedy, receipt, .. } = error;
                Outcome::Error { kind, message, is_transient, is_lasting, unsupported, remedy, receipt: *receipt }
            }
        }
    }

    pub fn into_result(self) -> Option<Result<Reply, ModelError>> {
        match self {
            Outcome::Reply { text, calls, is_cut, receipt, native, logprobs } => {
                let ending =
                    is_cut.map_or(Ending::Unknown, |is_cut| if is_cut { Ending::Cut } else { Ending::Stopped });
                Some(Ok(Reply { text, calls, ending, receipt, native, logprobs }))
            }
            Outcome::Error { kind, message, is_transient, is_lasting, unsupported, remedy, receipt } => {
                let mut error = ModelError::new(kind, message);
                (error.is_transient, *error.receipt) = (is_transient, receipt);
                (error.unsupported, error.remedy) = (unsupported, remedy);
                Some(Err(if is_lasting { error.lasting() } else { error }))
            }
            Outcome::Dropped => None,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Exchange {
    pub request: Asked,
    /// What was streamed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pieces: Vec<Piece>,
    pub outcome: Outcome,
}

fn parse<T: DeserializeOwned>((line, number): (io::Result<String>, usize)) -> io::Result<T> {
    let parsed = line.and_then(|line| Ok(serde_json::from_str(line.trim_start_matches('\u{feff}'))?));
    parsed.map_err(|error| {
        let why = error.to_string().replace(" line 1 column", " column");
        io::Error::new(error.kind(), format!("line {number} is no line of a recording: {why}"))
    })
}

/// The header, and the exchanges, which are read as they are taken.
pub(super) fn open(path: &Path) -> io::Result<(Header, impl Iterator<Item = io::Result<Exchange>>)> {
    let is_blank = |line: &io::Result<String>| line.as_ref().is_ok_and(|line| line.trim().is_empty());
    let mut lines = BufReader::new(File::open(path)?).lines().zip(1..).filter(move |(line, _)| !is_blank(line));
    let first = lines.next().ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "the recording is empty"))?;
    Ok((parse(first)?, lines.map(parse)))
}
