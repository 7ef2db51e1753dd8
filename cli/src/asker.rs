//! The client that the flags describe.

use llm_output::ask::eval::Case;
use llm_output::ask::{Answer, Ask, AskError, AskErrorKind, Client, Model, Provider, Setting, Strategy};
use llm_output::experience::SqliteStore;
use llm_output::serde::de::IgnoredAny;
use llm_output::{Message, Schema};

use crate::args::{self, Calling, Server, Way};
use crate::failure::{Blame, Failure, say};
use crate::{cases, input};

/// The value is printed from its JSON text, which keeps the order of keys and every digit.
pub type Outcome = Result<Answer<IgnoredAny>, AskError>;

pub struct Asker {
    pub client: Client,
    pub schema: Schema,
    system: Option<Message>,
    drops_unquoted: bool,
    checks_quotes: bool,
    votes: usize,
    min_agreement: f64,
    vote_without: Vec<String>,
    fallbacks: Vec<Client>,
    pub examples: Vec<Case>,
    pub tells_confidence: bool,
    min_confidence: Option<f64>,
    drops_unsure: bool,
    trusts_last: bool,
}

pub fn provider(model: &str, url: Option<&str>, args: &Server) -> Result<Provider, Failure> {
    let provider: Provider = model.parse().map_err(|error| Failure::usage(format!("--model: {error}")))?;
    let is_url = |url: &str| ["http://", "https://"].iter().any(|scheme| url.to_lowercase().starts_with(scheme));
    let lacks_address = model.starts_with("compatible:")
        || (model.starts_with("azure:") && std::env::var_os("AZURE_OPENAI_ENDPOINT").is_none());
    if !url.map_or(!lacks_address, is_url) {
        return Err(Failure::usage("expected --base-url with an address such as http://127.0.0.1:8080/v1"));
    }
    let mut provider = url.into_iter().fold(provider, Provider::base_url);
    provider = args.reasoning_effort.iter().fold(provider, Provider::reasoning_effort);
    provider = args.option.iter().fold(provider, |provider, (key, value)| provider.option(key, value.clone()));
    for header in &args.header {
        // The message leaves the header out, since it may be a key.
        let (name, value) =
            header.split_once([':', '=']).ok_or_else(|| Failure::usage("--header: expected NAME: VALUE"))?;
        provider = provider.header(name.trim(), value.trim());
    }
    let certificate = args.root_certificate.as_deref().map(|path| input::text(Some(path), input::LONGEST_REPLY));
    Ok(certificate.transpose()?.into_iter().fold(provider, Provider::root_certificate))
}

fn client(model: impl Model, args: &Calling) -> Client {
    let mut client = args.max_requests.iter().fold(Client::new(model), |client, most| client.max_requests(most.get()));
    client = args.max_tokens.into_iter().fold(client, Client::max_output_tokens);
    client = args.timeout.into_iter().fold(client, Client::deadline);
    client = args.temperature.into_iter().fold(client, Client::temperature);
    client = args.seed.into_iter().fold(client, Client::seed);
    match args.strategy {
        None => client,
        Some(Way::Native) => client.strategies([Strategy::Native]),
        Some(Way::Tool) => client.strategies([Strategy::ToolCall, Strategy::AutoToolCall]),
        Some(Way::Text) => client.strategies([Strategy::Text]),
    }
}

/// A model of `--or-else`. Headers may hold a key, so they and the other flags of a server go to no other one.
fn fallback(model: &str, args: &args::Ask) -> Result<Client, Failure> {
    let is_same_provider = model.split(':').next() == args.model.split(':').next();
    let provider = match args.or_else_url.as_deref() {
        None if is_same_provider => provider(model, args.base_url.as_deref(), &args.calling.server),
        // The provider's variable holds the key of the first server.
        Some(url) if is_same_provider && args.base_url.as_deref() != Some(url) => {
            let key = std::env::var("LLM_OUTPUT_OR_ELSE_API_KEY").unwrap_or_default();
            provider(model, Some(url), &Server::default()).map(|provider| provider.key(key))
        }
        url => provider(model, url, &Server::default()),
    };
    let as_own_flag = |failure: Failure| {
        let message = failure.message.replace("--model", "--or-else").replace("--base-url", "--or-else-url");
        Failure { message, ..failure }
    };
    Ok(client(provider.map_err(as_own_flag)?, &args.calling))
}

impl Asker {
    pub fn of(model: impl Model, schema: Schema, examples: &[Case], args: &Calling) -> Asker {
        let mut client = args.max_examples.into_iter().fold(client(model, args), Client::max_experiences);
        if !examples.is_empty() {
            client = client.examples(examples.to_vec());
        }
        Asker {
            client,
            schema,
            system: args.system.as_ref().map(Message::system),
            drops_unquoted: args.drop_unquoted,
            checks_quotes: !args.no_quote_check,
            votes: args.votes.get(),
            min_agreement: args.min_agreement.unwrap_or(0.0),
            vote_without: args.vote_without.clone(),
            fallbacks: Vec::new(),
            examples: examples.to_vec(),
            tells_confidence: args.confidence,
            min_confidence: args.min_confidence,
            drops_unsure: args.drop_unsure,
            trusts_last: false,
        }
    }

    pub fn new(args: &args::Ask) -> Result<Asker, Failure> {
        let schema = input::schema(&args.schema)?;
        let provider = provider(&args.model, args.base_url.as_deref(), &args.calling.server)?;
        let examples = cases::examples(&args.calling, &schema)?;
        let mut asker = Asker::of(provider, schema, &examples, &args.calling);
        asker.trusts_last = args.trust_last;
        asker.fallbacks = args.or_else.iter().map(|model| fallback(model, args)).collect::<Result<_, _>>()?;
        args.calling.max_requests.into_iter().for_each(|most| asker.share_requests(most.get()));
        asker.client = args.scope.iter().fold(asker.client, Client::scope);
        match args.experience.as_ref().map(SqliteStore::open) {
            Some(Ok(store)) => asker.client = asker.client.experience(store),
            Some(Err(error)) => say(&format!("warning: going on without experience: {error}")),
            None => {}
        }
        Ok(asker)
    }

    /// Divides `total` requests evenly among the models. The first ones get what is left over.
    fn share_requests(&mut self, total: usize) {
        if total <= self.fallbacks.len() {
            say(&format!("warning: --max-requests {total} leaves no request for the last model of --or-else"));
            self.fallbacks.truncate(total - 1);
        }
        let models = 1 + self.fallbacks.len();
        for (index, client) in [&mut self.client].into_iter().chain(&mut self.fallbacks).enumerate() {
            *client = client.clone().max_requests(total / models + usize::from(index < total % models));
        }
    }

    pub fn ask<'a>(&self, text: &str) -> Ask<'a, IgnoredAny> {
        let messages: Vec<Message> = self.system.iter().cloned().chain([Message::user(text)]).collect();
        let ask = self.client.ask_with(&self.schema, messages);
        let ask = ask.drop_unquoted(self.drops_unquoted).check_quotes(self.checks_quotes);
        let ask = self.vote_without.iter().fold(ask, |ask, path| ask.vote_without(path));
        let ask = self.min_confidence.into_iter().fold(ask, Ask::min_confidence);
        let ask = ask.confidence(self.tells_confidence).drop_unsure(self.drops_unsure).trust_last(self.trusts_last);
        self.fallbacks.iter().fold(ask, Ask::or_else).votes(self.votes).min_agreement(self.min_agreement)
    }
}

/// Whose fault a failed call is, and the name of its kind.
pub fn verdict(error: &AskError) -> (Blame, &'static str) {
    let blame = if error.kind() == AskErrorKind::Undecided { Blame::Reply } else { Blame::Provider };
    error.reply_error().map_or((blame, error.kind().name()), |error| (Blame::Reply, error.kind().name()))
}

pub fn store_warning(answer: &Answer<IgnoredAny>) -> Option<String> {
    answer.store_error().map(|error| format!("warning: the experience store failed: {error}"))
}

/// A warning for each setting that the model refused, of those that have a flag. A temperature may be the default one.
pub fn left_out_warnings(is_left_out: impl Fn(Setting) -> bool) -> Vec<String> {
    let settings = [
        (Setting::Temperature, "temperature"),
        (Setting::Seed, "seed"),
        (Setting::ReasoningEffort, "reasoning effort"),
    ];
    let refused = settings.into_iter().filter(|(setting, _)| is_left_out(*setting));
    refused.map(|(_, name)| format!("warning: the model refuses a {name}, so it was left out")).collect()
}

pub const NO_CONFIDENCE: &str = "warning: the model gave no log-probabilities, so there is no confidence";

/// The confidence of each value by path, as JSON. `None` if the model gave none.
pub fn confidences(answer: &Answer<IgnoredAny>) -> Option<serde_json::Value> {
    answer.confidences().next().map(|_| answer.confidences().collect())
}
