//! What a client's clones have in common.

use std::sync::Mutex;

use super::learnt::Learnt;
use super::model::{AnyModel, Model};
use super::pace::Pace;
use super::prefixes::Prefixes;
use super::stats::Stats;

pub(super) struct Shared {
    pub model: Box<dyn AnyModel>,
    pub model_name: Option<String>,
    pub takes_tools: bool,
    pub pace: Pace,
    pub learnt: Mutex<Learnt>,
    pub prefixes: Prefixes,
    pub stats: Mutex<Stats>,
}

impl Shared {
    pub fn new(model: impl Model) -> Shared {
        Shared {
            model_name: model.model_name(),
            takes_tools: model.takes_tools(),
            model: Box::new(model),
            pace: Pace::default(),
            learnt: Mutex::default(),
            prefixes: Prefixes::default(),
            stats: Mutex::default(),
        }
    }
}
