//! `parse` and `repair`.

use std::io::IsTerminal;

use llm_output::{Error, Grade, Parsed, Parser};

use crate::args::{Parse, Reply};
use crate::failure::{Failure, say};
use crate::{explain, input};

pub fn parse(args: &Parse) -> Result<(), Failure> {
    let schema = input::schema(&args.schema)?;
    let grade = if args.lossy { Grade::Lossy } else { Grade::Coercion };
    run(&args.reply, false, |parser, reply| parser.max_grade(grade).parse_json(&schema, reply))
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
    let parser = args.tag.iter().fold(Parser::new(), Parser::tag);
    let parsed = read(parser, &reply).map_err(|error| {
        let headline = format!("error[{}]: {error}", error.kind());
        Failure::refused(if args.explain {
            format!("{headline}\n{}", explain::problems(&error, &reply, &name))
        } else {
            headline
        })
    })?;
    if args.explain {
        say(&explain::repairs(&parsed, &reply, &name));
    } else if let Some(lossy) = parsed.repairs().iter().find(|repair| repair.grade() == Grade::Lossy) {
        say(&format!("warning: {lossy}"));
    }
    let is_untouched =
        keeps_valid && *parsed.value() == reply && (reply.ends_with('\n') || !std::io::stdout().is_terminal());
    input::print(&(parsed.into_value() + if is_untouched { "" } else { "\n" }))
}
