//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

const EXIT_CODES: &str =
    "Exit codes: 0 done, 1 the reply was refused, 2 a wrong call, file or schema, 3 the provider failed.";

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
}

#[derive(clap::Args)]
pub struct Parse {
    /// The JSON Schema of the answer
    #[arg(long, value_name = "FILE")]
    pub schema: PathBuf,
    /// Also apply repairs that guess or cut, such as closing a cut-off reply
    #[arg(long)]
    pub lossy: bool,
    #[command(flatten)]
    pub reply: Reply,
}

#[derive(clap::Args)]
pub struct Reply {
    /// The name of the tag pair that the answer was asked for in
    #[arg(long, value_name = "NAME")]
    pub tag: Option<String>,
    /// Show each repair and problem under the reply's own lines
    #[arg(long)]
    pub explain: bool,
    /// The reply; standard input if absent or `-`
    pub file: Option<PathBuf>,
}
