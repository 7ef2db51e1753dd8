//! `ask`: the client that the flags describe, and a call for one text.

use std::io::IsTerminal;

use indicatif::{ProgressBar, ProgressStyle};
use llm_output::ask::{Answer, Ask, AskError, AskEvent, Attempt, Client, Provider, Strategy};
use llm_output::experience::SqliteStore;
use llm_output::serde::de::IgnoredAny;
use llm_output::{Message, Schema};

use crate::args::{self, Way};
use crate::failure::{Blame, Failure, say};
use crate::{input, lines};

/// The value is printed from its JSON text, which keeps the order of keys and every digit.
pub type Outcome = Result<Answer<IgnoredAny>, AskError>;

/// How much of the end of a growing answer a terminal shows.
const SHOWN_BYTES: usize = 600;

pub struct Asker {
    pub client: Client,
    schema: Schema,
    system: Option<Message>,
}

impl Asker {
    fn new(args: &args::Ask) -> Result<Asker, Failure> {
        let schema = input::schema(&args.schema)?;
        let provider: Provider = args.model.parse().map_err(|error| Failure::usage(format!("--model: {error}")))?;
        let is_url = |url: &String| ["http://", "https://"].iter().any(|scheme| url.to_lowercase().starts_with(scheme));
        if !args.base_url.as_ref().map_or(!args.model.starts_with("compatible:"), is_url) {
            return Err(Failure::usage("expected --base-url with an address such as http://127.0.0.1:8080/v1"));
        }
        let provider = args.base_url.iter().fold(provider, Provider::base_url);
        let mut client = Client::new(provider).max_requests(args.max_requests.get());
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

pub fn run(args: &args::Ask) -> Result<(), Failure> {
    let asker = Asker::new(args)?;
    if let Some(path) = &args.lines {
        return lines::run(&asker, path, args.concurrency.get());
    }
    let text = args.text.clone().filter(|text| text != "-").map_or_else(|| input::text(None, u64::MAX), Ok)?;
    if text.trim().is_empty() {
        return Err(Failure::usage("the request is empty; give it as TEXT or on standard input"));
    }
    let outcome = if args.stream { streamed(asker.ask(&text)) } else { asker.ask(&text).wait() };
    let account = |attempts: &[Attempt]| args.explain.then(|| account(attempts));
    let answer = outcome.map_err(|error| {
        let (blame, kind) = verdict(&error);
        let account = account(error.attempts()).map_or(String::new(), |account| format!("\n{account}"));
        Failure { blame, message: format!("error[{kind}]: {error}{account}") }
    })?;
    account(answer.attempts()).into_iter().chain(store_warning(&answer)).for_each(|line| say(&line));
    input::print(&format!("{}\n", answer.json()))
}

fn account(attempts: &[Attempt]) -> String {
    let one = |(attempt, number): (&Attempt, usize)| {
        let (strategy, tokens, time) = (attempt.strategy(), attempt.tokens().total(), attempt.duration());
        let mut lines = vec![format!("request {number}: {strategy}, {tokens} tokens, {time:.1?}")];
        lines.extend(attempt.reply().lines().map(|line| format!("  | {}", line.replace(char::is_control, " "))));
        lines.extend(attempt.repairs().iter().map(|repair| format!("  repaired {repair}")));
        lines.extend(attempt.reply_error().map(|error| format!("  refused: {error}")));
        lines.extend(attempt.model_error().map(|error| format!("  failed: {error}")));
        lines.join("\n")
    };
    attempts.iter().zip(1..).map(one).collect::<Vec<_>>().join("\n")
}

/// A terminal shows one view that grows. Anything else gets a line for each new view.
fn streamed(ask: Ask<'_, IgnoredAny>) -> Outcome {
    let style = ProgressStyle::with_template("{msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
    let screen = std::io::stderr().is_terminal().then(|| ProgressBar::new_spinner().with_style(style));
    let (mut stream, mut shown, mut unseen, mut attempts) = (ask.stream(), String::new(), 0, 0);
    let notice = |text: &str| screen.as_ref().map_or_else(|| say(text), |screen| screen.println(text));
    let outcome = loop {
        match stream.wait_next().expect("a stream ends with an answer or an error") {
            Ok(AskEvent::Done(answer)) => break Ok(answer),
            Err(error) => break Err(error),
            Ok(AskEvent::Attempt { strategy, .. }) => {
                attempts += 1;
                if attempts > 1 {
                    notice(&format!("request {attempts}: {strategy}"));
                }
                shown.clear();
            }
            Ok(AskEvent::Withdrawn) => {
                notice("withdrawn: that was not the answer");
                shown.clear();
            }
            Ok(AskEvent::Text(text)) => unseen += text.len(),
            Ok(_) => {}
        }
        // A view costs in proportion to the answer, so a long one is shown less often.
        if unseen > shown.len() / 64
            && let Some(view) = stream.json().filter(|view| *view != shown)
        {
            (shown, unseen) = (view, 0);
            let end = &shown[shown.ceil_char_boundary(shown.len().saturating_sub(SHOWN_BYTES))..];
            screen.as_ref().map_or_else(|| say(&shown), |screen| screen.set_message(end.to_owned()));
        }
    };
    screen.iter().for_each(ProgressBar::finish_and_clear);
    outcome
}
