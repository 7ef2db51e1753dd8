//! What a client's clones have in common.

use std::collections::HashSet;
use std::sync::Mutex;

use super::model::{AnyModel, Model};
use super::pace::Pace;
use super::stats::Stats;
use super::strategy::Strategy;

pub(super) struct Shared {
    pub model: Box<dyn AnyModel>,
    pub model_name: Option<String>,
    pub takes_tools: bool,
    pub pace: Pace,
    /// Strategies that the provider turned down: for one schema, by its hash, or for all.
    pub turned_down: Mutex<HashSet<(Strategy, Option<u64>)>>,
    pub stats: Mutex<Stats>,
}

impl Shared {
    pub fn new(model: impl Model) -> Shared {
        Shared {
            model_name: model.model_name(),
            takes_tools: model.takes_tools(),
            model: Box::new(model),
            pace: Pace::default(),
            turned_down: Mutex::default(),
            stats: Mutex::default(),
        }
    }
}
