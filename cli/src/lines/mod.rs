//! `ask --lines`: one request a line in, and one result or error a line out.

mod results;
mod source;

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, IsTerminal};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use futures_util::{SinkExt, Stream, StreamExt};
use indicatif::{ProgressBar, ProgressStyle};
use llm_output::ask::{Batch, Stats};
use results::Results;
use serde_json::Value;
use source::{Line, Lines};

use crate::asker::{Asker, Outcome, store_warning, verdict};
use crate::failure::{Blame, Failure, inert, say};
use crate::input::Decoded;
use crate::{args, input};

/// Where results go.
enum Sink {
    File(Results),
    AsFinished,
    /// Each waits for those before it, by the index of its call. A line that was not sent has none.
    InOrder {
        early: BTreeMap<usize, Option<String>>,
        given: usize,
    },
}

impl Sink {
    /// False if the reader has gone away.
    fn put(&mut self, index: usize, line: &Line, member: Option<String>) -> Result<bool, Failure> {
        let id = line.id.as_ref().map_or(String::new(), |id| format!("\"id\":{id},"));
        let members = member.map(|member| inert(&format!("\"line\":{},{id}{member}", line.number)));
        let print =
            |members: Option<String>| members.map_or(Ok(true), |members| input::offer(&format!("{{{members}}}\n")));
        match self {
            Sink::File(file) => {
                members.map_or(Ok(()), |members| file.append(&members, line.fingerprint().as_deref())).map(|()| true)
            }
            Sink::AsFinished => print(members),
            Sink::InOrder { early, given } => {
                early.insert(index, members);
                while let Some(members) = early.remove(given) {
                    *given += 1;
                    if !print(members)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
        }
    }
}

/// What the run has come to.
#[derive(Default)]
struct Tally {
    failed: usize,
    worst: Option<Blame>,
    warning: Option<String>,
}

impl Tally {
    fn fail(&mut self, blame: Blame, kind: &str, message: &str) -> String {
        (self.failed, self.worst) = (self.failed + 1, self.worst.max(Some(blame)));
        format!("\"error\":{{\"kind\":\"{kind}\",\"message\":{}}}", Value::from(message))
    }

    /// The member of a line's result that holds its value or its error.
    fn count(&mut self, line: &Line, outcome: &Outcome) -> String {
        match (&line.request, outcome) {
            (Err(why), _) => self.fail(Blame::Caller, "input", why),
            (_, Err(error)) => self.fail(verdict(error).0, verdict(error).1, &error.to_string()),
            (_, Ok(answer)) => {
                self.warning = self.warning.take().or_else(|| store_warning(answer));
                format!("\"value\":{}", answer.json())
            }
        }
    }

    fn close(self, stats: &Stats, done_before: usize) -> Result<(), Failure> {
        self.warning.iter().for_each(|warning| say(warning));
        let (Stats { values, repaired, requests, re_asks, tokens, .. }, failed) = (stats, self.failed);
        let (input, output) = (tokens.input(), tokens.output());
        let before = if done_before > 0 { format!(", done before: {done_before}") } else { String::new() };
        let message = format!(
            "values: {values}, failed: {failed}, repaired: {repaired}, requests: {requests}, re-asks: {re_asks}, \
             tokens: {input} in, {output} out{before}"
        );
        match self.worst {
            Some(blame) => return Err(Failure { blame, message }),
            None => say(&message),
        }
        Ok(())
    }
}

/// Reads on a thread of its own, so that slow input holds up no call.
fn arriving(lines: impl Iterator<Item = Line> + Send + 'static) -> impl Stream<Item = Line> {
    let (mut sender, receiver) = futures_channel::mpsc::channel(0);
    std::thread::spawn(move || pollster::block_on(sender.send_all(&mut futures_util::stream::iter(lines.map(Ok)))));
    receiver
}

/// A bar where the lines can be counted first, and else a count.
fn progress(path: &Path) -> ProgressBar {
    let is_countable = std::io::stderr().is_terminal() && path != "-" && path.is_file();
    let count = |mut file: BufReader<File>| {
        std::iter::from_fn(|| file.skip_until(b'\n').ok().filter(|bytes| *bytes > 0)).count() as u64
    };
    let length = is_countable.then(|| File::open(path).ok()).flatten().map(BufReader::new).map(count);
    let template = if length.is_some() { "{wide_bar} {pos}/{len}, {eta} left" } else { "{spinner} {pos} lines" };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    length.map_or_else(ProgressBar::no_length, ProgressBar::new).with_style(style)
}

pub fn run(asker: &Asker, path: &Path, args: &args::Ask) -> Result<(), Failure> {
    let mut lines = Lines::new(Decoded::open(Some(path))?);
    let mut file = args.output.as_deref().map(|output| Results::open(output, &asker.schema)).transpose()?;
    let (open, done_before) = file.as_mut().map(|file| file.take_up(&mut lines)).transpose()?.unwrap_or_default();
    let printing = if args.unordered { Sink::AsFinished } else { Sink::InOrder { early: BTreeMap::new(), given: 0 } };
    let (mut sink, mut tally, bar) = (file.map_or(printing, Sink::File), Tally::default(), progress(path));
    bar.set_position(done_before as u64);

    let under_way = Mutex::new(HashMap::new());
    let under_way = || under_way.lock().unwrap_or_else(PoisonError::into_inner);
    let (lines, intake) = futures_util::stream::abortable(arriving(open.into_iter().chain(lines)));
    let calls = lines.enumerate().map(|(index, line)| {
        // A line that cannot be read keeps its place as a call that ends before it sends anything.
        let call = line.request.as_ref().map_or_else(|_| asker.ask("").cancel_on(async {}), |text| asker.ask(text));
        under_way().insert(index, line);
        call
    });
    let mut batch = Batch::from_stream(calls, args.concurrency.get()).unordered();
    while let Some((index, outcome)) = pollster::block_on(batch.next()) {
        let Some(line) = under_way().remove(&index) else { continue };
        let lasting = outcome.as_ref().err().filter(|error| error.is_lasting());
        let is_unsent = intake.is_aborted() && lasting.is_some_and(|error| error.attempts().is_empty());
        // The calls that are under way are paid for, and so are still waited for.
        if let Some(error) = lasting.filter(|_| !intake.is_aborted()) {
            intake.abort();
            bar.suspend(|| say(&inert(&format!("error[{}]: {error}; no more lines are sent", error.kind()))));
        }
        let member = (!is_unsent).then(|| tally.count(&line, &outcome));
        if !bar.suspend(|| sink.put(index, &line, member))? {
            break;
        }
        bar.inc(1);
    }
    bar.finish_and_clear();
    tally.close(&asker.client.stats(), done_before)
}
