//! A model with the settings of the loop.

use std::fmt;
use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use super::cache::Cache;
use super::dialect::Dialect;
use super::eval::Case;
use super::examples::Examples;
use super::model::Model;
use super::recall::AnyStore;
use super::request::Sampling;
use super::shared::Shared;
use super::stats::Stats;
use super::strategy::Strategy;
use super::waiting::lock;
use super::wording::Wording;
use crate::experience::{ContextBuilder, Store};
use crate::{Error, Parser};

/// Small models can often write a shorter answer again whole, and not a longer one. `docs/asking.md` has the figures.
const MEND_FROM: usize = 512;

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub strategies: Vec<Strategy>,
    pub dialect: Option<Dialect>,
    pub parser: Parser,
    pub sampling: Sampling,
    /// An answer without log-probabilities is of no use.
    pub needs_logprobs: bool,
    pub max_requests: usize,
    pub mend_from: usize,
    pub deadline: Option<Duration>,
    pub token_budget: Option<u64>,
    pub first_wait: Duration,
    pub context: Option<ContextBuilder>,
    pub wording: Wording,
    pub traces_messages: bool,
    pub max_experiences: Option<usize>,
    pub records: bool,
    pub scope: Option<String>,
}

/// Asks one model for typed values.
///
/// Cloning is cheap, and clones share the model, the counters, the cache, the pace and what was learnt about
/// strategies. So `client.clone().deadline(…)` changes a setting for one call.
#[derive(Clone)]
#[must_use]
pub struct Client {
    pub(super) shared: Arc<Shared>,
    pub(super) settings: Settings,
    pub(super) cache: Option<Arc<Cache>>,
    pub(super) store: Option<Arc<dyn AnyStore>>,
    pub(super) examples: Option<Arc<Examples>>,
}

impl Client {
    /// A client with the model's own strategies and a budget of four requests a call.
    pub fn new(model: impl Model) -> Client {
        let settings = Settings {
            strategies: model.strategies(),
            dialect: None,
            parser: Parser::new(),
            sampling: Sampling::default(),
            needs_logprobs: false,
            max_requests: 4,
            mend_from: MEND_FROM,
            deadline: None,
            token_budget: None,
            first_wait: Duration::from_millis(500),
            context: None,
            wording: Wording::default(),
            traces_messages: false,
            max_experiences: None,
            records: true,
            scope: None,
        };
        Client { shared: Arc::new(Shared::new(model)), settings, cache: None, store: None, examples: None }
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

    /// The most requests of one call, or of one turn of an agent: 4 by default, and at least 1.
    ///
    /// A request that meets a rate limit while the client has other calls under way is not counted.
    pub fn max_requests(mut self, requests: usize) -> Client {
        self.settings.max_requests = requests.max(1);
        self
    }

    /// The size in bytes from which a refused answer is mended: only its faulty places are asked for again, and all
    /// else stays as it is. It is 512 by default, and `usize::MAX` turns mending off.
    pub fn mend_from(mut self, bytes: usize) -> Client {
        self.settings.mend_from = bytes;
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
    ///
    /// A recorded answer is shown only once the program has approved it, with a score above 0.
    pub fn experience(mut self, store: impl Store) -> Client {
        self.store = Some(Arc::new(store));
        self
    }

    /// Shows the model those of these labelled cases that are most similar to the request, as it shows experiences.
    ///
    /// They replace any that were given before, stay in memory, and never count as a source of quoted values. A call
    /// for a type that one of them does not fit fails before any request.
    ///
    /// ```
    /// use llm_output::ask::eval::Case;
    /// use llm_output::ask::{Client, Scripted};
    ///
    /// let cases = Case::from_lines(r#"{"text": "a pair", "expect": 2}"#)?;
    /// let answer = Client::new(Scripted::new(["12"])).examples(cases).ask::<u8>("a dozen").wait()?;
    /// assert_eq!(answer.experiences_shown(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn examples(mut self, cases: impl IntoIterator<Item = Case>) -> Client {
        self.examples = Some(Arc::new(Examples::new(cases.into_iter().collect())));
        self
    }

    /// Keeps this client's experiences and cached answers within a scope, such as one customer.
    ///
    /// It sees none from another scope, and none that have no scope.
    pub fn scope(mut self, name: impl Into<String>) -> Client {
        self.settings.scope = Some(name.into());
        self
    }

    /// How experiences are put into the messages.
    pub fn context(mut self, context: ContextBuilder) -> Client {
        self.settings.context = Some(context);
        self
    }

    /// The most experiences to show, 3 by default, and the most [`examples`](Client::examples), 10 by default.
    pub fn max_experiences(mut self, count: usize) -> Client {
        self.settings.max_experiences = Some(count);
        self
    }

    /// Whether new answers are recorded in the store, as they are by default.
    pub fn record(mut self, records: bool) -> Client {
        self.settings.records = records;
        self
    }

    /// Rewords what the loop adds to a request. `reword` gets the English text; an empty result adds nothing.
    ///
    /// ```
    /// # let client = llm_output::Client::new(llm_output::ask::Scripted::default());
    /// let french = client.fragment(|text| text.replace("Answer in JSON", "Réponds en JSON"));
    /// ```
    pub fn fragment(mut self, reword: impl Fn(&str) -> String + Send + Sync + 'static) -> Client {
        self.settings.wording.fragment = Some(Arc::new(reword));
        self
    }

    /// Words what the model is told of a refused reply or call. With an empty text, the request is just sent again.
    ///
    /// A client with its own feedback always asks for the whole answer again.
    pub fn feedback(mut self, word: impl Fn(&Error) -> String + Send + Sync + 'static) -> Client {
        self.settings.wording.feedback = Some(Arc::new(word));
        self
    }

    /// Whether spans hold the text of messages and replies. They do not by default.
    pub fn trace_messages(mut self, traces: bool) -> Client {
        self.settings.traces_messages = traces;
        self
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
