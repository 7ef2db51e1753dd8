//! `parse` and `repair`.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::PathBuf;

use llm_output::{Ending, Error, Grade, Parsed, Parser, Pick};

use crate::failure::{Failure, inert, say};
use crate::{explain, input};

#[derive(clap::Args)]
pub struct Parse {
    /// The JSON Schema of the answer
    #[arg(long, value_name = "FILE")]
    schema: PathBuf,
    /// The text that quoted values must stand in
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    /// Drop an optional field or a list item that the source does not hold, in place of an error
    #[arg(long, requires = "source")]
    drop_unquoted: bool,
    /// Take quoted values as they are, with no source
    #[arg(long, conflicts_with = "source")]
    no_quote_check: bool,
    #[command(flatten)]
    reply: Reply,
}

#[derive(clap::Args)]
pub struct Reply {
    /// The name of the tag pair that the answer was asked for in
    #[arg(long, value_name = "NAME")]
    tag: Option<String>,
    /// Also apply repairs that guess or cut, such as closing a cut-off reply
    #[arg(long)]
    lossy: bool,
    /// How the reply ended, as its provider told: the model stopped by itself, or was cut off at a limit
    #[arg(long, value_name = "HOW")]
    ending: Option<End>,
    /// Which of two different answers to take, in place of an error
    #[arg(long, value_name = "WHICH")]
    pick: Option<Which>,
    /// Show each repair and problem under the reply's own lines
    #[arg(long)]
    explain: bool,
    /// The reply; standard input if absent or `-`
    file: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum End {
    Stopped,
    Cut,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Which {
    First,
    Last,
}

impl Reply {
    fn parser(&self) -> Parser {
        let ending = match self.ending {
            Some(End::Stopped) => Ending::Stopped,
            Some(End::Cut) => Ending::Cut,
            None => Ending::Unknown,
        };
        let pick = match self.pick {
            Some(Which::First) => Pick::First,
            Some(Which::Last) => Pick::Last,
            None => Pick::Only,
        };
        let grade = if self.lossy { Grade::Lossy } else { Grade::Coercion };
        self.tag.iter().fold(Parser::new(), Parser::tag).max_grade(grade).ending(ending).pick(pick)
    }
}

pub fn parse(args: &Parse) -> Result<(), Failure> {
    let schema = input::schema(&args.schema)?;
    let source = args.source.as_deref().map(|path| input::text(Some(path), input::LONGEST_REPLY)).transpose()?;
    run(&args.reply, false, |parser, reply| {
        source
            .into_iter()
            .fold(parser, Parser::source)
            .drop_unquoted(args.drop_unquoted)
            .check_quotes(!args.no_quote_check)
            .parse_json(&schema, reply)
    })
}

pub fn repair(args: &Reply) -> Result<(), Failure> {
    run(args, true, |parser, reply| parser.repair(reply))
}

/// With `keeps_valid`, a reply that needed nothing is printed byte for byte.
fn run(
    args: &Reply,
    keeps_valid: bool,
    read: impl FnOnce(Parser, &str) -> Result<Parsed<String>, Error>,
) -> Result<(), Failure> {
    let (reply, name) = (input::text(args.file.as_deref(), input::LONGEST_REPLY)?, input::name(args.file.as_deref()));
    let parsed = read(args.parser(), &reply).map_err(|error| {
        let headline = inert(&format!("error[{}]: {error}", error.kind()));
        Failure::refused(if args.explain {
            format!("{headline}\n{}", explain::problems(&error, &reply, &name))
        } else {
            headline
        })
    })?;
    if args.explain {
        say(&explain::repairs(&parsed, &reply, &name));
    } else {
        let mut warned = HashSet::new();
        let lossy = parsed.repairs().iter().filter(|repair| repair.grade() == Grade::Lossy);
        lossy
            .filter(|repair| warned.insert(repair.kind()))
            .for_each(|repair| say(&inert(&format!("warning: {repair}"))));
    }
    let is_untouched =
        keeps_valid && *parsed.value() == reply && (reply.ends_with('\n') || !std::io::stdout().is_terminal());
    input::print(&(parsed.into_value() + if is_untouched { "" } else { "\n" }))
}
