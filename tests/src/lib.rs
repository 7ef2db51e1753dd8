//! What the tests, benchmarks and comparisons share.

pub mod cases;
pub mod damage;
pub mod hostile;
pub mod invariants;
pub mod mock;
pub mod seeded;
pub mod served;
pub mod subscriber;
pub mod table;
pub mod timing;
pub mod types;

/// The manual's Rust examples run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/recipes/extract.md")]
#[doc = include_str!("../../docs/recipes/classify.md")]
#[doc = include_str!("../../docs/recipes/tool_calls.md")]
#[doc = include_str!("../../docs/recipes/repair_json.md")]
#[doc = include_str!("../../docs/recipes/testing.md")]
#[doc = include_str!("../../docs/types.md")]
#[doc = include_str!("../../docs/reading.md")]
#[doc = include_str!("../../docs/asking.md")]
#[doc = include_str!("../../docs/agents.md")]
#[doc = include_str!("../../docs/truth.md")]
#[doc = include_str!("../../docs/providers.md")]
#[doc = include_str!("../../docs/streaming.md")]
#[doc = include_str!("../../docs/experience.md")]
struct Manual;
