//! One exchange with a server: the only network I/O of the crate.

use std::net::IpAddr;
use std::sync::LazyLock;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{ClientBuilder, Response, Url};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;

use super::draft::Draft;
use super::failure::{Failure, error_in};
use super::frames::{DONE, Frames};
use super::json::Json;
use super::protocol::{Credential, Protocol, Sending, bad_request};
use super::remedy::Sent;
use super::secrets::{SHORTEST_REAL_KEY, Secrets};
use super::setup::Setup;
use crate::Ending;
use crate::ask::failure::{AskErrorKind, ModelError};
use crate::ask::logprob::TokenLogprob;
use crate::ask::reply::Reply;
use crate::ask::request::{Request, USUAL_LIMIT};
use crate::ask::setting::Setting;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Long, since a reply that is not streamed is silent while the model writes.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(600);
const LONGEST_BODY: usize = 256 << 20;

/// Our own runtime serves any executor and blocking callers alike, and pooled connections never outlive it.
static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).thread_name("llm-output-http").enable_all().build());

struct AbortOnDrop<T>(JoinHandle<T>);

impl<T> Drop for AbortOnDrop<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// A failure of the set-up, which no request gets past.
fn wrong_setup(message: impl std::fmt::Display) -> ModelError {
    bad_request(message).lasting()
}

pub(super) async fn complete(provider: &Setup, request: Request) -> Result<Reply, ModelError> {
    let runtime = RUNTIME.as_ref().map_err(|error| ModelError::transport(format!("cannot start a thread: {error}")))?;
    // On the caller's executor, which the caller's own future may need.
    let provider = provider.with_fresh_key().await?;
    let attempt = tracing::Span::current();
    let mut task = AbortOnDrop(runtime.spawn(async move {
        let exchange = Exchange::new(&provider, &request)?;
        attempt.record("server.address", exchange.url.host_str());
        attempt.record("server.port", exchange.url.port_or_known_default().map(i64::from));
        drop(attempt);
        exchange.run().await
    }));
    (&mut task.0).await.map_err(ModelError::transport)?
}

struct Exchange<'a> {
    provider: &'a Setup,
    protocol: &'static dyn Protocol,
    request: &'a Request,
    url: Url,
    secrets: Secrets,
    is_streamed: bool,
    /// The limit that the request has only because the API wants one.
    default_limit: Option<u64>,
}

impl<'a> Exchange<'a> {
    fn new(provider: &'a Setup, request: &'a Request) -> Result<Exchange<'a>, ModelError> {
        let (protocol, home) = (provider.protocol, provider.protocol.home());
        if provider.base_url.is_none() && provider.key.is_none() && home.base_url.starts_with("https") {
            let message = format!("{} needs a key: set {}", home.name, home.key_variable);
            return Err(ModelError::new(AskErrorKind::Authentication, message));
        }
        let base = provider.base_url.clone().unwrap_or_else(|| protocol.base_url());
        let usage = || wrong_setup(format!("{} needs a base URL, such as http://127.0.0.1:8080/v1", home.name));
        let mut url =
            Url::parse(&base).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(usage)?;
        let has_limit =
            request.max_output_tokens().is_some() || provider.options.iter().any(|option| option.0 == "max_tokens");
        let default_limit = (protocol.wants_limit() && !has_limit).then_some(request.default_limit);
        // A reply of that length would outlast the silence that a connection is allowed.
        let may_be_long = default_limit.is_some_and(|limit| limit > USUAL_LIMIT);
        let is_streamed = (request.is_streamed() || may_be_long) && protocol.can_stream(request);
        let (path, query) = protocol.path(&provider.model, is_streamed);
        // Users give the base with or without its version.
        let has_start =
            |count: &usize| url.path().trim_end_matches('/').ends_with(&format!("/{}", path[..*count].join("/")));
        let given = (1..path.len()).rev().find(has_start).unwrap_or(0);
        url.path_segments_mut().map_err(|()| usage())?.pop_if_empty().extend(&path[given..]);

        let mut secrets = Secrets::default();
        provider
            .key
            .iter()
            .chain(provider.headers.iter().map(|(_, value)| value))
            .for_each(|secret| secrets.add(secret));
        url.query_pairs().filter(|(name, _)| !name.contains("version")).for_each(|(_, value)| secrets.add(&value));
        secrets.add(url.password().unwrap_or(url.username()));
        if let Some(query) = query {
            url.set_query(Some(&url.query().map_or(query.to_owned(), |own| format!("{own}&{query}"))));
        }
        Ok(Exchange { provider, protocol, request, url, secrets, is_streamed, default_limit })
    }

    fn name(&self) -> &'static str {
        self.protocol.home().name
    }

    fn effort(&self) -> Option<&str> {
        self.provider.effort.as_deref().filter(|_| !self.request.left_out.contains(&Setting::ReasoningEffort))
    }

    fn broken(&self, error: reqwest::Error) -> ModelError {
        let kind = match error {
            _ if error.is_timeout() => AskErrorKind::Timeout,
            _ if error.is_builder() => AskErrorKind::BadRequest,
            _ => AskErrorKind::Transport,
        };
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let (origin, cause) = (self.url.origin().ascii_serialization(), causes.last().map(ToString::to_string));
        ModelError::new(kind, format!("{} at {origin} failed: {}", self.name(), cause.unwrap_or_default()))
            .with_source(error)
    }

    fn client(&self) -> Result<&reqwest::Client, ModelError> {
        if let Some(client) = self.provider.http.get() {
            return Ok(client);
        }
        // A redirect would carry the key to another host, and the loop does all the retrying.
        let mut builder = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .user_agent(concat!("llm-output/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(SILENCE_TIMEOUT);
        let host = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        if host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback() || ip.is_unspecified()) {
            builder = builder.no_proxy();
        }
        let client = self.with_tls(builder)?.build().map_err(|error| self.broken(error))?;
        Ok(self.provider.http.get_or_init(|| client))
    }

    #[cfg(feature = "tls")]
    fn with_tls(&self, mut builder: ClientBuilder) -> Result<ClientBuilder, ModelError> {
        if self.url.scheme() == "http" {
            // A machine with no certificates can still reach a local server.
            builder = builder.tls_certs_only([]);
        }
        for pem in &self.provider.certificates {
            let certificates = reqwest::Certificate::from_pem_bundle(pem).ok().filter(|all| !all.is_empty());
            let certificates = certificates.ok_or_else(|| wrong_setup("the root certificate is no PEM certificate"))?;
            builder = builder.tls_certs_merge(certificates);
        }
        Ok(builder)
    }

    #[cfg(not(feature = "tls"))]
    fn with_tls(&self, builder: ClientBuilder) -> Result<ClientBuilder, ModelError> {
        if self.url.scheme() == "https" || !self.provider.certificates.is_empty() {
            return Err(wrong_setup("HTTPS needs the feature `tls` of llm-output"));
        }
        Ok(builder)
    }

    fn headers(&self) -> Result<HeaderMap, ModelError> {
        let kind = if self.provider.fetch_key.is_some() { Credential::Token } else { Credential::Key };
        let own = self.protocol.headers(self.provider.key.as_deref().map(kind));
        let own = own.iter().map(|(name, value)| (*name, value.as_str())).chain([("content-type", "application/json")]);
        let mut headers = HeaderMap::new();
        for (name, value) in
            own.chain(self.provider.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())))
        {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::from_str(value).ok());
            let (name, mut value) = header
                .ok_or_else(|| wrong_setup(format!("the header {name:?} holds a character that HTTP forbids")))?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(headers)
    }

    async fn run(self) -> Result<Reply, ModelError> {
        let mut draft = Draft::new(self.request, self.provider.key.as_deref());
        let outcome = self.exchange(&mut draft).await.and_then(|()| self.vet(&draft));
        let receipt = &mut draft.reply.receipt;
        receipt.default_limit = self.default_limit;
        for text in [&mut receipt.model, &mut receipt.response_id, &mut receipt.finish_reason].into_iter().flatten() {
            *text = self.harmless(text);
        }
        if let Err(mut error) = outcome {
            (error.message, *error.receipt) = (self.harmless(&error.message), draft.reply.receipt);
            return Err(error);
        }
        draft.flush();
        Ok(draft.reply.with_provider_data(self.provider.origin(), draft.blocks))
    }

    /// A server's words with no secret in them, and no escape code for a terminal.
    fn harmless(&self, text: &str) -> String {
        self.secrets.hide(text).replace(char::is_control, " ")
    }

    async fn exchange(&self, draft: &mut Draft<'_>) -> Result<(), ModelError> {
        let (model, origin, effort) = (&self.provider.model, &self.provider.origin(), self.effort());
        let body = self.protocol.body(&Sending {
            model,
            origin,
            request: self.request,
            effort,
            is_streamed: self.is_streamed,
        })?;
        let body = self.provider.options.iter().fold(body, |body, (name, value)| body.merge(name, value));
        let post = self.client()?.post(self.url.clone()).headers(self.headers()?);
        let sent = post.body(serde_json::to_vec(&body).map_err(bad_request)?).send().await;
        let mut response = sent.map_err(|error| self.broken(error))?;
        let (status, headers) = (response.status(), response.headers().clone());
        let (mut whole, mut frames, mut length, mut has_frames) = (Vec::new(), Frames::default(), 0, false);
        // A server may ignore the wish for a stream. Ollama's lines come under another type than JSON.
        let is_json = headers.get("content-type").is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
        let is_framed = self.is_streamed && status.is_success() && !is_json;
        while !draft.is_over
            && let Some(bytes) = self.next_chunk(&mut response, &mut length).await?
        {
            match is_framed {
                true => has_frames |= self.read_events(draft, &headers, frames.push(&bytes))?,
                false => whole.extend_from_slice(&bytes),
            }
        }
        if !status.is_success() {
            let failure =
                Failure { status: Some(status.as_u16()), headers: &headers, body: &String::from_utf8_lossy(&whole) };
            // The usual cause of a 404 is a base URL with too much or too little of the path.
            return self.fail(draft, failure).map_err(|mut error| {
                error.message.extend((status == 404).then(|| format!(" (the path was {})", self.url.path())));
                error
            });
        }
        if !is_framed {
            let body = String::from_utf8_lossy(&whole);
            if !self.is_streamed || Json::parse(&body).is_some() {
                return self.read_whole(draft, &headers, &body);
            }
        }
        has_frames |= self.read_events(draft, &headers, [frames.push(&whole), frames.end()].concat())?;
        let why = if has_frames { "closed the stream before the reply was finished" } else { "sent no events" };
        if draft.is_finished { Ok(()) } else { Err(ModelError::transport(format!("{} {why}", self.name()))) }
    }

    async fn next_chunk(&self, response: &mut Response, length: &mut usize) -> Result<Option<Vec<u8>>, ModelError> {
        let chunk = response.chunk().await.map_err(|error| self.broken(error))?;
        *length += chunk.as_ref().map_or(0, |chunk| chunk.len());
        if *length > LONGEST_BODY {
            return Err(bad_request(format!("{} sent more than {LONGEST_BODY} bytes", self.name())));
        }
        Ok(chunk.map(Vec::from))
    }

    fn fail(&self, draft: &mut Draft<'_>, failure: Failure<'_>) -> Result<(), ModelError> {
        // OpenRouter follows a reply at its token limit with an error that says no more than that.
        if draft.reply.ending != Ending::Cut {
            let sent = Sent { request: self.request, effort: self.effort(), default_limit: self.default_limit };
            let generated = failure.into_outcome(self.name(), sent, &self.secrets)?;
            if !generated.text.is_empty() {
                (draft.reply.text, draft.reply.calls) = (generated.text, Vec::new());
            }
            draft.finish(generated.ending);
        }
        draft.is_over = true;
        Ok(())
    }

    fn no_reply(&self, text: &str) -> ModelError {
        let shown = crate::report::excerpt(&self.secrets.hide(&text[..text.floor_char_boundary(1000)]));
        ModelError::transport(format!("{} sent something that is no reply: {shown}", self.name()))
    }

    /// A body or an event as JSON. `None` if it reported a failure, which ended the reply.
    fn parse<'t>(
        &self,
        draft: &mut Draft<'_>,
        headers: &HeaderMap,
        text: &'t str,
    ) -> Result<Option<Json<'t>>, ModelError> {
        let json = Json::parse(text.trim_start_matches('\u{feff}')).ok_or_else(|| self.no_reply(text))?;
        match error_in(json) {
            Some(_) => self.fail(draft, Failure { status: None, headers, body: text }).map(|()| None),
            None => Ok(Some(json)),
        }
    }

    fn read_whole(&self, draft: &mut Draft<'_>, headers: &HeaderMap, text: &str) -> Result<(), ModelError> {
        if let Some(body) = self.parse(draft, headers, text)? {
            self.protocol.whole(draft, body)?;
        }
        let is_empty = draft.reply.text.is_empty() && draft.reply.calls.is_empty();
        if is_empty && !draft.is_finished { Err(self.no_reply(text)) } else { Ok(()) }
    }

    /// Reads events up to the end of the reply. False if there were none.
    fn read_events(&self, draft: &mut Draft<'_>, headers: &HeaderMap, frames: Vec<String>) -> Result<bool, ModelError> {
        for frame in &frames {
            if draft.is_over {
                break;
            } else if frame == DONE {
                self.protocol.done(draft);
                draft.is_over = true;
            } else if let Some(event) = self.parse(draft, headers, frame)? {
                self.protocol.event(draft, event)?;
                draft.pass_finished_calls();
            }
        }
        Ok(!frames.is_empty())
    }

    fn vet(&self, draft: &Draft<'_>) -> Result<(), ModelError> {
        if let Some(words) = &draft.refusal {
            return Err(ModelError::new(AskErrorKind::Refusal, format!("{} declined: {words}", self.name())));
        }
        // The tokens may also spell reasoning, which is not in the text.
        let of_tokens = TokenLogprob::spell(&draft.reply.logprobs);
        // Hiding it would change the value, and passing it on would put it in the attempts and the history.
        let of_calls = draft.reply.calls.iter().flat_map(|call| [call.id(), call.name(), call.arguments()]);
        let blocks = draft.blocks.iter().map(String::as_str);
        let mut texts = of_calls.chain(blocks).chain([draft.reply.text(), &of_tokens]);
        match self.provider.key.as_deref().filter(|key| key.len() >= SHORTEST_REAL_KEY) {
            Some(key) if texts.any(|text| text.contains(key)) => {
                Err(bad_request(format!("the reply of {} holds the key, and is withheld", self.name())))
            }
            _ => Ok(()),
        }
    }
}
