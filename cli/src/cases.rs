//! Reads labelled cases: those of `eval`, and those of `--examples`.

use std::path::Path;

use llm_output::Schema;
use llm_output::ask::eval::Case;

use crate::args::Calling;
use crate::failure::{Failure, one_line};
use crate::input;
use crate::lines::{Lines, not_json};

/// The file is split as that of `--lines` is. Blank lines stay, since they count in a line's number.
pub fn read(path: Option<&Path>) -> Result<Vec<Case>, Failure> {
    let unusable = |why: String| Failure::usage(format!("{}: {why}", input::name(path)));
    let (mut all, mut last) = (String::new(), 1);
    for line in Lines::open(path)? {
        let text = line.text.map_err(|why| unusable(format!("line {}: {why}", line.number)))?;
        if let Err(error) = serde_json::from_str::<serde_json::Value>(&text) {
            return Err(unusable(format!("line {} is {}", line.number, not_json(&error))));
        }
        all += &"\n".repeat(line.number - last);
        all += &text;
        last = line.number;
    }
    Case::from_lines(&all).map_err(|error| unusable(error.to_string()))
}

/// Those of `--examples`, each of which fits `schema`.
pub fn examples(args: &Calling, schema: &Schema) -> Result<Vec<Case>, Failure> {
    let Some(path) = args.examples.as_deref() else { return Ok(Vec::new()) };
    let cases = read(Some(path))?;
    let unfit = |error| Failure::usage(one_line(&format!("{}: {error}", input::name(Some(path)))));
    cases.iter().try_for_each(|case| case.check(schema)).map_err(unfit)?;
    Ok(cases)
}
