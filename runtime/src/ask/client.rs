//! A model with the settings of the loop.

use std::collections::HashSet;
use std::fmt;
use std::num::NonZero;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::cache::Cache;
use super::model::AnyModel;
use super::recall::AnyStore;
use super::request::Sampling;
use super::{Ask, Batch, Dialect, Model, Stats, Strategy, lock};
use crate::experience::{ContextBuilder, Store};
use crate::{IntoMessages, LlmOutput, Parser, Schema};

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub strategies: Vec<Strategy>,
    pub dialect: Option<Dialect>,
    pub parser: Parser,
    pub sampling: Sampling,
    pub max_requests: usize,
    pub deadline: Option<Duration>,
    pub token_budget: Option<u64>,
    pub first_wait: Duration,
    pub context: ContextBuilder,
    pub max_experiences: usize,
    pub records: bool,
}

/// What a client's clones have in common.
pub(super) struct Shared {
    pub model: Box<dyn AnyModel>,
    /// Strategies that the provider turned down: for one schema, by its hash, or for all.
    pub turned_down: Mutex<HashSet<(Strategy, Option<u64>)>>,
    pub stats: Mutex<Stats>,
}

/// Asks one model for typed values.
///
/// Cloning is cheap, and clones share the model, the counters, the cache and what was learnt about strategies. So
/// `client.clone().deadline(…)` changes a setting for one call.
#[derive(Clone)]
#[must_use]
pub struct Client {
    pub(super) shared: Arc<Shared>,
    pub(super) settings: Settings,
    pub(super) cache: Option<Arc<Cache>>,
    pub(super) store: Option<Arc<dyn AnyStore>>,
}

impl Client {
    /// A client with the model's own strategies and a budget of four requests a call.
    pub fn new(model: impl Model) -> Client {
        let settings = Settings {
            strategies: model.strategies(),
            dialect: None,
            parser: Parser::new(),
            sampling: Sampling::default(),
            max_requests: 4,
            deadline: None,
            token_budget: None,
            first_wait: Duration::from_millis(500),
            context: ContextBuilder::new(),
            max_experiences: 3,
            records: true,
        };
        let shared = Shared { model: Box::new(model), turned_down: Mutex::default(), stats: Mutex::default() };
        Client { shared: Arc::new(shared), settings, cache: None, store: None }
    }

    /// The strategies to try, best first, in place of the model's own.
    pub fn strategies(mut self, strategies: impl IntoIterator<Item = Strategy>) -> Client {
        self.settings.strategies = strategies.into_iter().collect();
        self
    }

    /// The schema dialect, in place of the model's own.
    pub fn dialect(mut self, dialect: Dialect) -> Client {
        self.settings.dialect = Some(dialect);
        self
    }

    /// The parser that reads each reply. How a reply ended is taken from the model, where that tells it.
    pub fn parser(mut self, parser: Parser) -> Client {
        self.settings.parser = parser;
        self
    }

    /// The most requests of one call, whatever their reason: 4 by default, and at least 1.
    pub fn max_requests(mut self, requests: usize) -> Client {
        self.settings.max_requests = requests.max(1);
        self
    }

    /// The longest time that one call may take, waits and validators included. There is none by default.
    pub fn deadline(mut self, time: Duration) -> Client {
        self.settings.deadline = Some(time);
        self
    }

    /// The tokens, in and out, after which a call makes no more requests.
    ///
    /// What is left also limits the reply, once that is below [`max_output_tokens`](Client::max_output_tokens) or 4,096.
    pub fn token_budget(mut self, tokens: u64) -> Client {
        self.settings.token_budget = Some(tokens);
        self
    }

    /// The most tokens of one reply.
    pub fn max_output_tokens(mut self, tokens: u64) -> Client {
        self.settings.sampling.max_output_tokens = Some(tokens);
        self
    }

    /// The sampling temperature. The provider's own by default.
    pub fn temperature(mut self, temperature: f64) -> Client {
        self.settings.sampling.temperature = Some(temperature);
        self
    }

    /// The seed of a call's first request, where the provider takes one. Each further request adds one to it.
    pub fn seed(mut self, seed: u32) -> Client {
        self.settings.sampling.seed = Some(seed);
        self
    }

    /// The wait after the first transient failure: half a second by default. It doubles each time, with jitter.
    pub fn backoff(mut self, first_wait: Duration) -> Client {
        self.settings.first_wait = first_wait;
        self
    }

    /// Keeps the last `answers` validated answers in memory. 0, the default, keeps none.
    pub fn cache(mut self, answers: usize) -> Client {
        self.cache = NonZero::new(answers).map(|capacity| Arc::new(Cache::new(capacity)));
        self
    }

    /// Shows the model similar past answers from `store`, and records each new one there.
    pub fn experience(mut self, store: impl Store) -> Client {
        self.store = Some(Arc::new(store));
        self
    }

    /// How experiences are put into the messages.
    pub fn context(mut self, context: ContextBuilder) -> Client {
        self.settings.context = context;
        self
    }

    /// The most experiences to show: 3 by default.
    pub fn max_experiences(mut self, count: usize) -> Client {
        self.settings.max_experiences = count;
        self
    }

    /// Whether new answers are recorded in the store, as they are by default.
    pub fn record(mut self, records: bool) -> Client {
        self.settings.records = records;
        self
    }

    /// Asks for a `T`. Nothing is sent until the call is awaited, waited for or streamed.
    pub fn ask<'a, T: LlmOutput>(&self, messages: impl IntoMessages) -> Ask<'a, T> {
        self.ask_with(T::llm_schema(), messages)
    }

    /// Asks for a value of `schema`, as any type that serde can make of it.
    pub fn ask_with<'a, T: DeserializeOwned>(&self, schema: &Schema, messages: impl IntoMessages) -> Ask<'a, T> {
        Ask::new(self.clone(), schema.clone(), messages.into_messages())
    }

    /// Asks for a `T` for each conversation, `concurrency` at a time.
    pub fn batch<'a, T: LlmOutput + Send>(
        &self,
        conversations: impl IntoIterator<Item = impl IntoMessages, IntoIter: Send + 'a>,
        concurrency: usize,
    ) -> Batch<'a, T> {
        let client = self.clone();
        Batch::new(conversations.into_iter().map(move |messages| client.ask(messages)), concurrency)
    }

    /// The counters of this client and its clones.
    pub fn stats(&self) -> Stats {
        lock(&self.shared.stats).clone()
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("settings", &self.settings).finish_non_exhaustive()
    }
}
