//! The `llm-output` command: a thin shell over the library.

mod args;
mod ask;
mod asker;
mod cases;
mod eval;
mod experience;
mod explain;
mod failure;
mod input;
mod lines;
mod read;
mod thresholds;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use args::{Args, Command};

fn main() -> ExitCode {
    let outcome = match Args::parse().command {
        Command::Parse(args) => read::parse(&args),
        Command::Repair(args) => read::repair(&args),
        Command::Ask(args) => ask::run(&args),
        Command::Eval(args) => eval::run(&args),
        Command::Experience(command) => experience::run(&command),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "llm-output", &mut script);
            input::print(&String::from_utf8_lossy(&script))
        }
        Command::Prompt { schema } => {
            input::schema(&schema).and_then(|schema| input::print(&format!("{}\n", schema.prompt())))
        }
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
