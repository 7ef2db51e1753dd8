//! A scripted HTTP server on loopback.
//!
//! Mock libraries send a body whole. This one can also send it a few bytes at a time, break off, or fall silent and
//! tell when the client hangs up.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
enum End {
    Whole,
    Broken,
    Silent,
}

/// What the server answers.
#[derive(Clone)]
pub struct Response {
    status: u16,
    headers: String,
    body: String,
    end: End,
}

impl Response {
    /// A body of any type.
    pub fn new(status: u16, media_type: &str, body: impl ToString) -> Response {
        Response { status, headers: format!("content-type: {media_type}\r\n"), body: body.to_string(), end: End::Whole }
    }

    /// A JSON body.
    pub fn json(status: u16, body: impl ToString) -> Response {
        Response::new(status, "application/json", body)
    }

    /// Server-sent events.
    pub fn events(events: impl IntoIterator<Item = Value>) -> Response {
        let event = |data: Value| {
            let name = data["type"].as_str().map_or(String::new(), |name| format!("event: {name}\r\n"));
            format!(": keep-alive\r\n\r\n{name}data: {data}\r\n\r\n")
        };
        Response::new(200, "text/event-stream", events.into_iter().map(event).collect::<String>())
    }

    /// A finished Chat Completions reply of 10 tokens in and 5 out.
    pub fn chat(text: &str) -> Response {
        let choice = json!({"message": {"role": "assistant", "content": text}, "finish_reason": "stop"});
        Response::json(200, json!({"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}))
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Response {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    /// The connection closes before the body has ended.
    pub fn broken(self) -> Response {
        Response { end: End::Broken, ..self }
    }

    /// The body never ends.
    pub fn silent(self) -> Response {
        Response { end: End::Silent, ..self }
    }
}

/// A request as the server got it.
#[derive(Clone, Debug)]
pub struct Received {
    /// The path and the query.
    pub target: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    /// The body as text, with its keys in their order.
    pub text: String,
    /// The body.
    pub body: Value,
}

/// A running server.
pub struct Mock {
    url: String,
    received: Arc<Mutex<Vec<Received>>>,
    hang_ups: Mutex<Receiver<()>>,
}

fn receive(socket: &TcpStream) -> io::Result<Received> {
    let mut reader = BufReader::new(socket);
    let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let fields = head.iter().skip(1).filter_map(|line| line.split_once(": "));
    let headers: BTreeMap<String, String> = fields.map(|(name, value)| (name.to_lowercase(), value.into())).collect();
    let length = headers.get("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
    let text = io::read_to_string(reader.take(length))?;
    let target = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default().to_owned();
    Ok(Received { target, headers, body: serde_json::from_str(&text)?, text })
}

fn send(mut socket: &TcpStream, response: &Response, hang_ups: &Sender<()>) -> io::Result<()> {
    let Response { status, headers, body, end } = response;
    let mut bytes =
        format!("HTTP/1.1 {status} Mock\r\nconnection: close\r\ntransfer-encoding: chunked\r\n{headers}\r\n")
            .into_bytes();
    // Chunks this short end inside lines and inside characters.
    for chunk in body.as_bytes().chunks(7) {
        bytes.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
    }
    bytes.extend(if *end == End::Whole { &b"0\r\n\r\n"[..] } else { b"" });
    let sent = socket.write_all(&bytes);
    if *end == End::Silent {
        let _ = socket.read(&mut [0]);
        let _ = hang_ups.send(());
    }
    sent
}

impl Mock {
    /// Answers each request with what `answer` makes of it and of the number of earlier ones.
    pub fn answering(answer: impl Fn(&Received, usize) -> Response + Send + Sync + 'static) -> Mock {
        let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
        let url = format!("http://{}", listener.local_addr().expect("a listener has an address"));
        let (received, (sender, hang_ups)) = (Arc::new(Mutex::new(Vec::new())), channel());
        let log = received.clone();
        let serve = Arc::new(move |socket: TcpStream| {
            let request = receive(&socket)?;
            let number = log.lock().map_or(0, |mut log| {
                log.push(request.clone());
                log.len() - 1
            });
            send(&socket, &answer(&request, number), &sender)
        });
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let serve = serve.clone();
                std::thread::spawn(move || serve(socket));
            }
        });
        Mock { url, received, hang_ups: Mutex::new(hang_ups) }
    }

    /// Gives these responses in order, and then the last one again.
    pub fn new(responses: impl Into<Vec<Response>>) -> Mock {
        let responses = responses.into();
        Mock::answering(move |_, number| responses[number.min(responses.len() - 1)].clone())
    }

    /// Its address.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The requests so far.
    pub fn received(&self) -> Vec<Received> {
        self.received.lock().map(|received| received.clone()).unwrap_or_default()
    }

    /// Waits for a client to hang up on a silent response.
    pub fn sees_hang_up(&self) -> bool {
        self.hang_ups.lock().is_ok_and(|hang_ups| hang_ups.recv_timeout(Duration::from_secs(60)).is_ok())
    }
}
