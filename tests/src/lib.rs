//! What the tests, benchmarks and comparisons share.

pub mod cases;
pub mod table;
pub mod types;
pub mod damage;
pub mod invariants;
