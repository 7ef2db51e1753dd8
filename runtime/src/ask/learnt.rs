//! What a client has learnt of its model, from the requests that were turned down.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::failure::Unsupported;
use super::request::{LARGEST_LIMIT, USUAL_LIMIT};
use super::setting::Setting;
use super::strategy::Strategy;
use crate::message::Native;

/// Past this many void turns all are forgotten, which costs a conversation that still has one a refused request.
const MOST_VOID_TURNS: usize = 1 << 14;

/// The schemas that a refusal holds for: one, by its hash, or all.
type Reach = Option<u64>;

#[derive(Default)]
pub(super) struct Learnt {
    strategies: HashSet<(Strategy, Reach)>,
    strict_mode: HashSet<Reach>,
    pub refused_settings: BTreeSet<Setting>,
    /// The hashes of turns whose signatures no longer hold.
    void_turns: HashSet<u64>,
    /// A reply was cut off at the usual limit.
    pub needs_long_replies: bool,
    /// The largest limit that the model takes, if it has told.
    pub largest_limit: Option<u64>,
}

fn hash_of(turn: &Native) -> u64 {
    let mut hasher = DefaultHasher::new();
    turn.hash(&mut hasher);
    hasher.finish()
}

impl Learnt {
    /// Whether nothing is turned down, so that no schema needs to be hashed.
    pub fn takes_all(&self) -> bool {
        self.strategies.is_empty() && self.strict_mode.is_empty()
    }

    pub fn takes(&self, strategy: Strategy, schema: u64) -> bool {
        [None, Some(schema)].into_iter().all(|reach| !self.strategies.contains(&(strategy, reach)))
    }

    pub fn takes_strict(&self, schema: u64) -> bool {
        [None, Some(schema)].iter().all(|reach| !self.strict_mode.contains(reach))
    }

    pub fn turn_down(&mut self, strategy: Strategy, schema: u64, what: Unsupported) {
        let reach = what.schema_only.then_some(schema);
        if what.strict_only {
            self.strict_mode.insert(reach);
        }
        if what.spares(strategy) {
            return;
        }
        self.strategies.insert((strategy, reach));
        if what.all_tools {
            self.strategies.extend([(Strategy::ToolCall, reach), (Strategy::AutoToolCall, reach)]);
        }
    }

    pub fn void<'t>(&mut self, turns: impl Iterator<Item = &'t Native>) {
        if self.void_turns.len() > MOST_VOID_TURNS {
            self.void_turns.clear();
        }
        self.void_turns.extend(turns.map(hash_of));
    }

    pub fn is_void(&self, turn: &Native) -> bool {
        !self.void_turns.is_empty() && self.void_turns.contains(&hash_of(turn))
    }

    /// The limit of a reply, for an API that wants one where the caller has set none.
    pub fn default_limit(&self) -> u64 {
        let wanted = if self.needs_long_replies { LARGEST_LIMIT } else { USUAL_LIMIT };
        wanted.min(self.largest_limit.unwrap_or(u64::MAX))
    }
}
