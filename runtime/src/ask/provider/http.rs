//! One exchange with a server: the only network I/O of the crate.

use std::net::IpAddr;
use std::sync::LazyLock;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Response, Url};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;

use super::Provider;
use super::failure::{Failure, error_in};
use super::frames::Frames;
use super::json::Json;
use super::protocol::{Protocol, Turn};
use super::secrets::Secrets;
use crate::ask::{AskErrorKind, ModelError, Reply, Request};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Long, since a reply that is not streamed is silent while the model writes.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(600);
const LONGEST_BODY: usize = 256 << 20;
/// A shorter key is a stand-in, such as `ollama`, that a reply may hold by chance.
const SHORTEST_REAL_KEY: usize = 12;

/// Our own runtime serves any executor and blocking callers alike, and pooled connections never outlive it.
static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).thread_name("llm-output-http").enable_all().build());

struct AbortOnDrop<T>(JoinHandle<T>);

impl<T> Drop for AbortOnDrop<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}

fn bad_request(message: impl std::fmt::Display) -> ModelError {
    ModelError::new(AskErrorKind::BadRequest, message)
}

pub(super) async fn complete(provider: &Provider, request: Request) -> Result<Reply, ModelError> {
    let runtime = RUNTIME.as_ref().map_err(|error| ModelError::transport(format!("cannot start a thread: {error}")))?;
    let provider = provider.clone();
    let mut task = AbortOnDrop(runtime.spawn(async move { Exchange::new(&provider, &request)?.run().await }));
    (&mut task.0).await.map_err(ModelError::transport)?
}

struct Exchange<'a> {
    provider: &'a Provider,
    protocol: &'static dyn Protocol,
    request: &'a Request,
    url: Url,
    secrets: Secrets,
    is_streamed: bool,
}

impl<'a> Exchange<'a> {
    fn new(provider: &'a Provider, request: &'a Request) -> Result<Exchange<'a>, ModelError> {
        let (protocol, home) = (provider.protocol, provider.protocol.home());
        if provider.base_url.is_none() && provider.key.is_none() && home.base_url.starts_with("https") {
            let message = format!("{} needs a key: set {}", home.name, home.key_variable);
            return Err(ModelError::new(AskErrorKind::Authentication, message));
        }
        let base = provider.base_url.clone().unwrap_or_else(|| protocol.base_url());
        let usage = || bad_request(format!("{} needs a base URL, such as http://127.0.0.1:8080/v1", home.name));
        let mut url =
            Url::parse(&base).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(usage)?;
        let is_streamed = request.is_streamed() && protocol.can_stream(request);
        let (path, query) = protocol.path(&provider.model, is_streamed);
        // Users give the base with or without its version.
        let has_first = path.len() > 1 && url.path().trim_end_matches('/').ends_with(&format!("/{}", path[0]));
        url.path_segments_mut().map_err(|()| usage())?.pop_if_empty().extend(&path[usize::from(has_first)..]);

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
        Ok(Exchange { provider, protocol, request, url, secrets, is_streamed })
    }

    fn name(&self) -> &'static str {
        self.protocol.home().name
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
        if self.url.scheme() == "http" {
            // A machine with no certificates can still reach a local server.
            builder = builder.tls_certs_only([]);
        }
        let client = builder.build().map_err(|error| self.broken(error))?;
        Ok(self.provider.http.get_or_init(|| client))
    }

    fn headers(&self) -> Result<HeaderMap, ModelError> {
        let own = self.protocol.headers(self.provider.key.as_deref());
        let own = own.iter().map(|(name, value)| (*name, value.as_str())).chain([("content-type", "application/json")]);
        let mut headers = HeaderMap::new();
        for (name, value) in
            own.chain(self.provider.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())))
        {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::from_str(value).ok());
            let (name, mut value) = header
                .ok_or_else(|| bad_request(format!("the header {name:?} holds a character that HTTP forbids")))?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(headers)
    }

    async fn run(self) -> Result<Reply, ModelError> {
        let mut turn = Turn::new(self.request);
        let outcome = self.exchange(&mut turn).await.and_then(|()| self.conclude(&mut turn));
        outcome.map_err(|mut error| {
            (error.message, error.tokens) = (self.secrets.hide(&error.message), turn.reply.tokens);
            error
        })
    }

    async fn exchange(&self, turn: &mut Turn<'_>) -> Result<(), ModelError> {
        let body = self.protocol.body(&self.provider.model, self.request, self.is_streamed)?;
        let body = self.provider.options.iter().fold(body, |body, (name, value)| body.merge(name, value));
        let post = self.client()?.post(self.url.clone()).headers(self.headers()?);
        let sent = post.body(serde_json::to_vec(&body).map_err(bad_request)?).send().await;
        let mut response = sent.map_err(|error| self.broken(error))?;
        let (status, headers) = (response.status(), response.headers().clone());
        let (mut whole, mut frames, mut length, mut has_frames) = (Vec::new(), Frames::default(), 0, false);
        // A server may ignore the wish for a stream. Ollama's lines come under another type than JSON.
        let is_json = headers.get("content-type").is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
        let is_framed = self.is_streamed && status.is_success() && !is_json;
        while let Some(bytes) = self.next_chunk(&mut response, &mut length).await? {
            if !is_framed {
                whole.extend_from_slice(&bytes);
                continue;
            }
            for frame in frames.push(&bytes) {
                has_frames = true;
                if !self.read(turn, &headers, &frame, true)? {
                    return Ok(());
                }
            }
        }
        if !status.is_success() {
            let failure =
                Failure { status: Some(status.as_u16()), headers: &headers, body: &String::from_utf8_lossy(&whole) };
            // The usual cause of a 404 is a base URL with too much or too little of the path.
            return self.fail(turn, failure).map_err(|mut error| {
                error.message.extend((status == 404).then(|| format!(" (the path was {})", self.url.path())));
                error
            });
        }
        if !is_framed {
            let body = String::from_utf8_lossy(&whole);
            if !self.is_streamed || Json::parse(&body).is_some() {
                return self.read(turn, &headers, &body, false).map(drop);
            }
        }
        for frame in frames.push(&whole).into_iter().chain(frames.end()) {
            has_frames = true;
            if !self.read(turn, &headers, &frame, true)? {
                return Ok(());
            }
        }
        let why = if has_frames { "closed the stream before the reply was finished" } else { "sent no events" };
        if turn.is_finished { Ok(()) } else { Err(ModelError::transport(format!("{} {why}", self.name()))) }
    }

    async fn next_chunk(&self, response: &mut Response, length: &mut usize) -> Result<Option<Vec<u8>>, ModelError> {
        let chunk = response.chunk().await.map_err(|error| self.broken(error))?;
        *length += chunk.as_ref().map_or(0, |chunk| chunk.len());
        if *length > LONGEST_BODY {
            return Err(bad_request(format!("{} sent more than {LONGEST_BODY} bytes", self.name())));
        }
        Ok(chunk.map(Vec::from))
    }

    fn fail(&self, turn: &mut Turn<'_>, failure: Failure<'_>) -> Result<(), ModelError> {
        turn.reply = failure.into_outcome(self.name(), self.request, &self.secrets)?;
        Ok(())
    }

    /// Reads a body or an event. False if that was the end of the reply.
    fn read(&self, turn: &mut Turn<'_>, headers: &HeaderMap, text: &str, is_event: bool) -> Result<bool, ModelError> {
        let json = Json::parse(text.trim_start_matches('\u{feff}'));
        if json.and_then(error_in).is_some() {
            return self.fail(turn, Failure { status: None, headers, body: text }).map(|()| false);
        }
        match json {
            Some(event) if is_event => return self.protocol.event(turn, event).map(|()| true),
            Some(body) => self.protocol.whole(turn, body)?,
            None => {}
        }
        if json.is_none() || (!turn.is_finished && turn.reply.text.is_empty() && turn.reply.calls.is_empty()) {
            let shown = crate::report::excerpt(&self.secrets.hide(&text[..text.floor_char_boundary(1000)]));
            return Err(ModelError::transport(format!("{} sent something that is no reply: {shown}", self.name())));
        }
        Ok(false)
    }

    fn conclude(&self, turn: &mut Turn<'_>) -> Result<Reply, ModelError> {
        if let Some(words) = &turn.refusal {
            return Err(ModelError::new(AskErrorKind::Refusal, format!("{} declined: {words}", self.name())));
        }
        // Hiding it would change the value, and passing it on would put it in the attempts.
        let is_echoed = |key: &&String| {
            key.len() >= SHORTEST_REAL_KEY
                && turn.reply.calls().map(|call| call.1).chain([turn.reply.text()]).any(|text| text.contains(*key))
        };
        if self.provider.key.as_ref().filter(is_echoed).is_some() {
            return Err(bad_request(format!("the reply of {} holds the key, and is withheld", self.name())));
        }
        Ok(std::mem::take(&mut turn.reply))
    }
}
