//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};

use crate::read::{Parse, Reply};

const EXIT_CODES: &str = "Exit codes: 0 done, 1 the reply was refused or a score is below its threshold, \
    2 a wrong call, file or schema, 3 the provider failed.";

/// Turns what a language model wrote into the JSON that it meant.
#[derive(Parser)]
#[command(name = "llm-output", version, after_help = EXIT_CODES)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Find, repair and check the answer in a reply, and print it as JSON
    Parse(Parse),
    /// Make valid JSON of a reply, with no schema
    Repair(Reply),
    /// Print the prompt fragment for a schema
    Prompt {
        /// The JSON Schema of the answer
        #[arg(long, value_name = "FILE")]
        schema: PathBuf,
    },
    /// Ask a model for a value of a schema, and print it as JSON
    Ask(Box<Ask>),
    /// Measure how true models are, on texts whose right answers are known
    Eval(Box<Eval>),
    /// List, approve, delete, export and import the answers in an experience store
    #[command(subcommand)]
    Experience(crate::experience::Command),
    /// Print the script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(clap::Args)]
pub struct Ask {
    /// The JSON Schema of the answer
    #[arg(long, value_name = "FILE")]
    pub schema: PathBuf,
    /// Such as ollama:qwen3:4b. Providers: openai, anthropic, gemini, ollama, compatible, openai-chat, llama-cpp,
    /// vllm, groq, deepseek, openrouter, azure, mistral, xai
    #[arg(long, value_name = "PROVIDER:NAME")]
    pub model: String,
    /// Where the API is, such as http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// Show the model similar approved answers from this store, and record new ones there
    #[arg(long, value_name = "FILE")]
    pub experience: Option<PathBuf>,
    /// Show and record only the experiences of this scope, such as one customer
    #[arg(long, value_name = "NAME")]
    pub scope: Option<String>,
    /// Ask once for each line of a JSON Lines file, or of standard input. A line is a string, or an object with
    /// "text" and perhaps "id"
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-", conflicts_with_all = ["text", "stream", "explain"])]
    pub lines: Option<PathBuf>,
    /// Append each line's result to this file at once. A second run asks only for lines that have no value there
    #[arg(long, value_name = "FILE", requires = "lines")]
    pub output: Option<PathBuf>,
    /// Print the lines' results in the order that they finish
    #[arg(long, requires = "lines")]
    pub unordered: bool,
    /// How many lines to ask for at once
    #[arg(long, value_name = "N", default_value = "4")]
    pub concurrency: std::num::NonZero<usize>,
    /// Show the answer on standard error as it is written
    #[arg(long)]
    pub stream: bool,
    /// Show each request's strategy, reply and repairs
    #[arg(long)]
    pub explain: bool,
    /// Go on to this model if the vote is undecided, a value is unsure, no reply fits, or the model is down. May repeat
    #[arg(long, value_name = "PROVIDER:NAME")]
    pub or_else: Vec<String>,
    /// Where the API of --or-else is. With the same provider as --model, it is by default the same server
    #[arg(long, value_name = "URL", requires = "or_else")]
    pub or_else_url: Option<String>,
    /// Believe the last model of --or-else whatever its confidence, so that it needs no log-probabilities
    #[arg(long, requires_all = ["or_else", "min_confidence"])]
    pub trust_last: bool,
    #[command(flatten)]
    pub calling: Calling,
    /// The request; standard input if absent or `-`
    pub text: Option<String>,
}

#[derive(clap::Args)]
pub struct Eval {
    /// The JSON Schema of the answer
    #[arg(long, value_name = "FILE")]
    pub schema: PathBuf,
    /// A model, as for `ask`. May repeat
    #[arg(long, value_name = "PROVIDER:NAME", required = true)]
    pub model: Vec<String>,
    /// Where the API is: once for all models, or once for each, with - for a provider's own
    #[arg(long, value_name = "URL")]
    pub base_url: Vec<String>,
    /// How many cases to ask for at once
    #[arg(long, value_name = "N", default_value = "4")]
    pub concurrency: std::num::NonZero<usize>,
    /// Print the scores as JSON
    #[arg(long)]
    pub json: bool,
    /// Exit with 1 if a model's share of wholly right answers is below this, from 0 to 1
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub min_right: Option<f64>,
    /// The same for the precision of all fields
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub min_precision: Option<f64>,
    /// The same for the recall of all fields
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub min_recall: Option<f64>,
    /// Find the lowest --min-confidence at which precision is at least this, with a confidence of 95%
    #[arg(long, value_name = "SHARE", value_parser = target, conflicts_with = "min_confidence")]
    pub target_precision: Option<f64>,
    /// Draw precision against recall, as the threshold on confidence moves, in this SVG file
    #[arg(long, value_name = "FILE")]
    pub chart: Option<PathBuf>,
    /// Write each model's exchanges to a file in this folder
    #[arg(long, value_name = "FOLDER")]
    pub record: Option<PathBuf>,
    /// Answer from the folder of an earlier --record, with no network
    #[arg(long, value_name = "FOLDER", conflicts_with = "record")]
    pub replay: Option<PathBuf>,
    #[command(flatten)]
    pub calling: Calling,
    /// JSON Lines of "text", "expect" and perhaps "id"; standard input if absent or `-`
    pub file: Option<PathBuf>,
}

/// How a model is asked.
#[derive(clap::Args)]
pub struct Calling {
    /// Standing instructions for the model
    #[arg(long, value_name = "TEXT")]
    pub system: Option<String>,
    /// Use only this way of asking
    #[arg(long)]
    pub strategy: Option<Way>,
    /// The most requests for one value or one sample of a vote, shared with --or-else [default: 4 for each model]
    #[arg(long, value_name = "N")]
    pub max_requests: Option<std::num::NonZero<usize>>,
    /// The most tokens of one reply
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<u64>,
    /// The longest time for one value
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<std::time::Duration>,
    /// The sampling temperature
    #[arg(long, value_name = "NUMBER", value_parser = not_negative)]
    pub temperature: Option<f64>,
    /// The sampling seed, where the provider takes one
    #[arg(long, value_name = "N")]
    pub seed: Option<u32>,
    /// Drop an optional value or a list item that is marked x-quoted and is not in the text, and do not ask again
    #[arg(long)]
    pub drop_unquoted: bool,
    /// Do not check x-quoted values against the text
    #[arg(long, conflicts_with = "drop_unquoted")]
    pub no_quote_check: bool,
    /// Take up to this many samples, and give the one that is most agreed with
    #[arg(long, value_name = "N", default_value = "1")]
    pub votes: std::num::NonZero<usize>,
    /// The share of samples, from 0 to 1, that must agree on every field
    #[arg(long, value_name = "SHARE", value_parser = share, requires = "votes")]
    pub min_agreement: Option<f64>,
    /// Leave this field out of the vote, such as reasoning. May repeat
    #[arg(long, value_name = "PATH", requires = "votes")]
    pub vote_without: Vec<String>,
    /// Show the model the most similar of these labelled cases: JSON Lines of "text" and "expect"
    #[arg(long, value_name = "FILE")]
    pub examples: Option<PathBuf>,
    /// How many examples to show [default: 10]
    #[arg(long, value_name = "N", requires = "examples")]
    pub max_examples: Option<usize>,
    /// Tell how sure the model was of each value, from the log-probabilities of its tokens
    #[arg(long)]
    pub confidence: bool,
    /// The confidence, from 0 to 1, that every value must have
    #[arg(long, value_name = "P", value_parser = share)]
    pub min_confidence: Option<f64>,
    /// Make an optional value null if it is below --min-confidence, and do not fail
    #[arg(long, requires = "min_confidence")]
    pub drop_unsure: bool,
    #[command(flatten)]
    pub server: Server,
}

/// What goes with every request to a server.
#[derive(clap::Args, Default)]
pub struct Server {
    /// Set a member of every request's body, such as 'options={"num_ctx": 8192}'. May repeat
    #[arg(long, value_name = "KEY=JSON", value_parser = option)]
    pub option: Vec<(String, serde_json::Value)>,
    /// Add a header to every request. May repeat
    #[arg(long, value_name = "NAME: VALUE")]
    pub header: Vec<String>,
    /// Trust the certificates in this PEM file too
    #[arg(long, value_name = "FILE")]
    pub root_certificate: Option<PathBuf>,
    /// How hard the model is to think, such as low, medium or high
    #[arg(long, value_name = "WORD")]
    pub reasoning_effort: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Way {
    Native,
    Tool,
    Text,
}

fn option(text: &str) -> Result<(String, serde_json::Value), String> {
    let (key, json) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or("expected KEY=JSON")?;
    let value = serde_json::from_str(json)
        .map_err(|error| format!("the value is not JSON ({error}); a string needs quotes"))?;
    Ok((key.trim().to_owned(), value))
}

fn not_negative(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (0.0..1e9).contains(number)).ok_or("expected a number of at least 0")
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a share from 0 to 1")
}

fn target(text: &str) -> Result<f64, &'static str> {
    share(text).ok().filter(|share| *share > 0.0 && *share < 1.0).ok_or("expected a share above 0 and below 1")
}

fn seconds(text: &str) -> Result<std::time::Duration, &'static str> {
    not_negative(text).map(std::time::Duration::from_secs_f64)
}
