//! The one engine of the `regex` crate that a test for a match needs. The others would only add build time.

use std::panic::{RefUnwindSafe, UnwindSafe};

use regex_automata::Input;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{Compiler, Config, WhichCaptures};
use regex_automata::util::pool::Pool;
use regex_syntax::hir::Hir;

/// What one pattern may take for its automaton, and again for its cache.
const MOST_BYTES: usize = 1 << 17;

type MakeCache = Box<dyn Fn() -> Cache + Send + Sync + UnwindSafe + RefUnwindSafe>;

#[derive(Debug)]
pub(super) struct LazyDfa {
    dfa: DFA,
    caches: Pool<Cache, MakeCache>,
}

impl LazyDfa {
    /// `None` if the pattern is too large, or has a word boundary that is not ASCII.
    pub fn new(tree: &Hir) -> Option<LazyDfa> {
        let config = Config::new().nfa_size_limit(Some(MOST_BYTES)).which_captures(WhichCaptures::None);
        let nfa = Compiler::new().configure(config).build_from_hir(tree).ok()?;
        let dfa = DFA::builder().configure(DFA::config().cache_capacity(MOST_BYTES)).build_from_nfa(nfa).ok()?;
        let owner = dfa.clone();
        Some(LazyDfa { dfa, caches: Pool::new(Box::new(move || owner.create_cache())) })
    }

    pub fn matches(&self, text: &str) -> bool {
        // It has no byte to quit at and no limit on clearing its cache, so the search cannot fail.
        let found = self.dfa.try_search_fwd(&mut self.caches.get(), &Input::new(text).earliest(true));
        matches!(found, Ok(Some(_)))
    }
}
