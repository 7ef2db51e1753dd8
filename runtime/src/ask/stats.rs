//! Counters, kept on the client and, with the `metrics` feature, sent to the recorder.

use super::attempt::{Attempt, Reason};
use super::reply::Tokens;
use super::strategy::Strategy;

/// What a client and its clones have done so far. A call counts when it ends.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// Calls.
    pub calls: u64,
    /// Calls that gave a value.
    pub values: u64,
    /// Values that came from the cache.
    pub cache_hits: u64,
    /// Values whose reply needed repair.
    pub repaired: u64,
    /// Requests.
    pub requests: u64,
    /// Requests for native structured output.
    pub native_requests: u64,
    /// Requests for a tool call.
    pub tool_requests: u64,
    /// Requests for plain text.
    pub text_requests: u64,
    /// Requests made because a strategy or a setting was rejected.
    pub fallbacks: u64,
    /// Requests made because a reply was refused.
    pub re_asks: u64,
    /// Requests made because of a transient failure.
    pub retries: u64,
    /// The tokens of all requests.
    pub tokens: Tokens,
}

macro_rules! count {
    ($stats:ident.$counter:ident += $amount:expr) => {{
        let amount = $amount as u64;
        $stats.$counter += amount;
        #[cfg(feature = "metrics")]
        metrics::counter!(concat!("llm_output_", stringify!($counter))).increment(amount);
    }};
}

impl Stats {
    pub(super) fn add(&mut self, attempts: &[Attempt], has_value: bool) {
        count!(self.calls += 1);
        count!(self.values += has_value);
        count!(self.cache_hits += has_value && attempts.is_empty());
        count!(self.repaired += has_value && attempts.last().is_some_and(|last| !last.repairs.is_empty()));
        count!(self.requests += attempts.len());
        for attempt in attempts {
            match attempt.strategy {
                Strategy::Native => count!(self.native_requests += 1),
                Strategy::ToolCall | Strategy::AutoToolCall => count!(self.tool_requests += 1),
                Strategy::Text => count!(self.text_requests += 1),
            }
            match attempt.reason {
                Reason::First => {}
                Reason::ReAsk => count!(self.re_asks += 1),
                Reason::Fallback => count!(self.fallbacks += 1),
                Reason::Retry => count!(self.retries += 1),
            }
        }
        let tokens = Attempt::sum(attempts);
        self.tokens = self.tokens.plus(tokens);
        #[cfg(feature = "metrics")]
        for (direction, amount) in [("input", tokens.input), ("output", tokens.output)] {
            metrics::counter!("llm_output_tokens", "direction" => direction).increment(amount);
        }
    }
}
