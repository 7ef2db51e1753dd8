//! Types that several tests read.

#![allow(missing_docs, reason = "a doc comment would become a description")]

use llm_output::LlmOutput;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
pub struct Part {
    pub name: String,
    pub qty: u32,
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
pub struct Recipe {
    pub dish: String,
    pub steps: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
pub struct Order {
    pub parts: Vec<Part>,
    pub total: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
pub enum Mood {
    Positive,
    Negative,
    Neutral,
    VeryPositive,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Move {
    Lift { height_cm: u32 },
    Turn { degrees: i32 },
    Halt,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
pub struct One<T> {
    pub v: T,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
pub struct Task {
    pub name: String,
    pub hours: Option<f64>,
    pub done: Option<bool>,
    pub first: Option<Box<Task>>,
    #[serde(default)]
    pub rest: Vec<Task>,
}

/// Declares types that have schemars' derive and not ours.
#[macro_export]
macro_rules! foreign {
    ($($item:item)*) => {$(
        #[derive(Debug, PartialEq, serde::Deserialize, llm_output::schemars::JsonSchema)]
        #[schemars(crate = "llm_output::schemars")]
        $item
    )*};
}
