//! The `llm-output` command: a thin shell over the library.

mod args;
mod ask;
mod asker;
mod eval;
mod experience;
mod explain;
mod failure;
mod input;
mod lines;
mod read;

use std::process::ExitCode;

use clap::Parser;

use args::{Args, Command};

fn main() -> ExitCode {
    let outcome = match Args::parse().command {
        Command::Parse(args) => read::parse(&args),
        Command::Repair(args) => read::repair(&args),
        Command::Ask(args) => ask::run(&args),
        Command::Eval(args) => eval::run(&args),
        Command::Experience(command) => experience::run(&command),
        Command::Prompt { schema } => {
            input::schema(&schema).and_then(|schema| input::print(&format!("{}\n", schema.prompt())))
        }
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
