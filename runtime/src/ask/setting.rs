//! The parts of a request that a model may refuse, and that it can do without.

use serde::{Deserialize, Serialize};

/// A part of a request that is left out once the model has refused it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Setting {
    /// The sampling temperature.
    Temperature,
    /// The sampling seed.
    Seed,
    /// How hard the model is to think.
    ReasoningEffort,
    /// The signed thinking of earlier turns, which is void once the messages before it have changed.
    Thinking,
    /// The marks that tell the provider what to cache.
    Caching,
    /// The log-probabilities of the reply's tokens.
    Logprobs,
}

impl Setting {
    /// A lasting name in snake case, such as `reasoning_effort`.
    pub const fn name(self) -> &'static str {
        match self {
            Setting::Temperature => "temperature",
            Setting::Seed => "seed",
            Setting::ReasoningEffort => "reasoning_effort",
            Setting::Thinking => "thinking",
            Setting::Caching => "caching",
            Setting::Logprobs => "logprobs",
        }
    }
}

impl std::fmt::Display for Setting {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name())
    }
}
