//! The flags that decide the answers, which all values of one `--output` file must share.
//!
//! Those that only decide whether an answer comes are left out, so that a second run can raise `--timeout`,
//! `--max-requests` or `--max-tokens`, or find the server at another address.

use std::collections::BTreeMap;

use clap::ValueEnum;
use llm_output::ask::eval::Case;
use serde_json::{Value, json};

use super::source::fingerprint;
use crate::args;

/// A fingerprint of each such flag that is given, by its name. So a file from before a flag existed agrees with a run
/// that does not give it.
pub type Setup = BTreeMap<String, String>;

pub fn of(args: &args::Ask, examples: &[Case]) -> Setup {
    let calling = &args.calling;
    let strategy = calling.strategy.and_then(|way| way.to_possible_value());
    let store = args.experience.as_ref().map(|path| std::fs::canonicalize(path).unwrap_or_else(|_| path.clone()));
    let flags = [
        ("model", json!(args.model)),
        ("or-else", json!(args.or_else)),
        ("system", json!(calling.system)),
        ("experience", json!(store.map(|path| path.display().to_string()))),
        ("scope", json!(args.scope)),
        ("strategy", json!(strategy.as_ref().map(|way| way.get_name()))),
        ("temperature", json!(calling.temperature)),
        ("seed", json!(calling.seed)),
        ("reasoning-effort", json!(calling.server.reasoning_effort)),
        ("option", json!(calling.server.option)),
        ("drop-unquoted", json!(calling.drop_unquoted)),
        ("no-quote-check", json!(calling.no_quote_check)),
        ("votes", json!(Some(calling.votes.get()).filter(|votes| *votes > 1))),
        ("min-agreement", json!(calling.min_agreement)),
        ("vote-without", json!(calling.vote_without)),
        ("examples", examples.iter().map(|case| json!([case.text(), case.expect()])).collect()),
        ("max-examples", json!(calling.max_examples)),
        ("confidence", json!(calling.confidence)),
        ("min-confidence", json!(calling.min_confidence)),
        ("drop-unsure", json!(calling.drop_unsure)),
        ("trust-last", json!(args.trust_last)),
    ];
    let is_given = |value: &Value| ![json!(null), json!(false), json!([])].contains(value);
    let given = flags.into_iter().filter(|(_, value)| is_given(value));
    given.map(|(name, value)| (name.to_owned(), fingerprint(&value.to_string()))).collect()
}

/// A flag that one of the two has otherwise.
pub fn difference<'s>(one: &'s Setup, other: &'s Setup) -> Option<&'s String> {
    one.keys().chain(other.keys()).find(|flag| one.get(*flag) != other.get(*flag))
}
