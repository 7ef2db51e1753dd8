//! Reads the log-probabilities of a reply's tokens.

#![allow(dead_code, reason = "a build with one provider uses only some of this")]

use serde::Deserialize;

use super::json::Json;
use crate::ask::logprob::TokenLogprob;

/// How many of the likeliest tokens are asked for at each place, where a server takes as many.
pub(super) const ALTERNATIVES: u8 = 10;

#[derive(Deserialize)]
struct Token {
    #[serde(default)]
    token: String,
    bytes: Option<Vec<u8>>,
    #[serde(alias = "logProbability")]
    logprob: Option<f64>,
    top_logprobs: Option<Vec<Token>>,
}

impl Token {
    fn bytes(&self) -> &[u8] {
        self.bytes.as_deref().filter(|bytes| !bytes.is_empty()).unwrap_or(self.token.as_bytes())
    }

    /// `absent` stands for a number that is not given.
    fn with(&self, others: &[Token], absent: f64) -> TokenLogprob {
        let own = TokenLogprob::new(self.bytes(), self.logprob.unwrap_or(absent));
        others.iter().fold(own, |own, other| own.with_alternative(other.bytes(), other.logprob.unwrap_or(absent)))
    }
}

fn tokens(list: Json<'_>) -> Vec<Token> {
    serde_json::from_str(list.raw()).unwrap_or_default()
}

/// OpenAI's list, which most servers have too. A null is minus infinity.
pub(super) fn usual(list: Json<'_>) -> Vec<TokenLogprob> {
    let read = |token: &Token| token.with(token.top_logprobs.as_deref().unwrap_or_default(), f64::NEG_INFINITY);
    tokens(list).iter().map(read).collect()
}

/// Gemini's `logprobsResult`, which leaves a zero out.
pub(super) fn of_gemini(result: Json<'_>) -> Vec<TokenLogprob> {
    let mut tops = result.get("topCandidates").items().map(|top| tokens(top.get("candidates")));
    tokens(result.get("chosenCandidates"))
        .iter()
        .map(|token| token.with(&tops.next().unwrap_or_default(), 0.0))
        .collect()
}
