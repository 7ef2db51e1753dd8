//! What the tests, benchmarks and comparisons share.

pub mod cases;
pub mod damage;
pub mod hostile;
pub mod invariants;
pub mod mock;
pub mod served;
pub mod table;
pub mod timing;
pub mod types;
