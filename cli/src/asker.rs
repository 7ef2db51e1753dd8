//! The client that the flags describe.

use llm_output::ask::{Answer, Ask, AskError, Client, Provider, Strategy};
use llm_output::experience::{ContextBuilder, SqliteStore};
use llm_output::serde::de::IgnoredAny;
use llm_output::{Message, Schema};

use crate::args::{self, Way};
use crate::failure::{Blame, Failure, say};
use crate::input;

/// The value is printed from its JSON text, which keeps the order of keys and every digit.
pub type Outcome = Result<Answer<IgnoredAny>, AskError>;

pub struct Asker {
    pub client: Client,
    pub schema: Schema,
    system: Option<Message>,
}

fn provider(args: &args::Ask) -> Result<Provider, Failure> {
    let provider: Provider = args.model.parse().map_err(|error| Failure::usage(format!("--model: {error}")))?;
    let is_url = |url: &String| ["http://", "https://"].iter().any(|scheme| url.to_lowercase().starts_with(scheme));
    let lacks_address = args.model.starts_with("compatible:")
        || (args.model.starts_with("azure:") && std::env::var_os("AZURE_OPENAI_ENDPOINT").is_none());
    if !args.base_url.as_ref().map_or(!lacks_address, is_url) {
        return Err(Failure::usage("expected --base-url with an address such as http://127.0.0.1:8080/v1"));
    }
    let mut provider = args.base_url.iter().fold(provider, Provider::base_url);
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

impl Asker {
    pub fn new(args: &args::Ask) -> Result<Asker, Failure> {
        let schema = input::schema(&args.schema)?;
        let mut client = Client::new(provider(args)?)
            .context(ContextBuilder::new().only_system(true))
            .max_requests(args.max_requests.get());
        client = args.max_tokens.into_iter().fold(client, Client::max_output_tokens);
        client = args.timeout.into_iter().fold(client, Client::deadline);
        client = args.temperature.into_iter().fold(client, Client::temperature);
        client = args.seed.into_iter().fold(client, Client::seed);
        client = match args.strategy {
            None => client,
            Some(Way::Native) => client.strategies([Strategy::Native]),
            Some(Way::Tool) => client.strategies([Strategy::ToolCall, Strategy::AutoToolCall]),
            Some(Way::Text) => client.strategies([Strategy::Text]),
        };
        match args.experience.as_ref().map(SqliteStore::open) {
            Some(Ok(store)) => client = client.experience(store),
            Some(Err(error)) => say(&format!("warning: going on without experience: {error}")),
            None => {}
        }
        Ok(Asker { client, schema, system: args.system.as_ref().map(Message::system) })
    }

    pub fn ask<'a>(&self, text: &str) -> Ask<'a, IgnoredAny> {
        let messages: Vec<Message> = self.system.iter().cloned().chain([Message::user(text)]).collect();
        self.client.ask_with(&self.schema, messages)
    }
}

/// Whose fault a failed call is, and the name of its kind.
pub fn verdict(error: &AskError) -> (Blame, &'static str) {
    error.reply_error().map_or((Blame::Provider, error.kind().name()), |error| (Blame::Reply, error.kind().name()))
}

pub fn store_warning(answer: &Answer<IgnoredAny>) -> Option<String> {
    answer.store_error().map(|error| format!("warning: the experience store failed: {error}"))
}
