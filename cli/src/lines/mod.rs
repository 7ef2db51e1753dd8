//! `ask --lines`: one request a line in, and one result or error a line out.

mod results;
mod setup;
mod signals;
mod sink;
mod source;
mod tally;

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, IsTerminal};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use futures_util::{SinkExt, Stream, StreamExt};
use indicatif::{ProgressBar, ProgressStyle};
use llm_output::ask::Batch;
use results::Results;
use sink::Sink;
use source::Line;
pub use source::{Lines, not_json};
use tally::Tally;

use crate::args;
use crate::asker::Asker;
use crate::failure::{Blame, Failure, one_line, say};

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
    let has_store = args.experience.is_some();
    let scope = args.scope.clone();
    let within_scope = move |line: Line| if has_store { line.within(scope.as_deref()) } else { line };
    let mut lines = Lines::open(Some(path))?.requests().map(within_scope);
    let open = |output| Results::open(output, &asker.schema, setup::of(args, &asker.examples));
    let mut file = args.output.as_deref().map(open).transpose()?;
    let left = file.as_mut().map(|file| file.take_up(&mut lines)).transpose()?.unwrap_or_default();
    let printing = if args.unordered { Sink::AsFinished } else { Sink::in_order() };
    let (mut sink, mut tally, bar) =
        (file.map_or(printing, Sink::File), Tally::new(asker.tells_confidence), progress(path));
    bar.set_position(left.done as u64);
    // Lines that failed before come last: if they failed alike again, they would stop every run at its start.
    let lines = left.unasked.into_iter().chain(lines).chain(left.failed);

    let under_way = Mutex::new(HashMap::new());
    let under_way = || under_way.lock().unwrap_or_else(PoisonError::into_inner);
    let (lines, intake) = futures_util::stream::abortable(arriving(lines));
    let calls = lines.enumerate().map(|(index, line)| {
        // A line that cannot be read keeps its place as a call that ends before it sends anything.
        let call = line.request.as_ref().map_or_else(|_| asker.ask("").cancel_on(async {}), |text| asker.ask(text));
        under_way().insert(index, line);
        call
    });
    let mut batch =
        Batch::from_stream(calls, args.concurrency.get()).unordered().take_until(Box::pin(signals::first()?));
    while let Some((index, outcome)) = pollster::block_on(batch.next()) {
        let Some(line) = under_way().remove(&index) else { continue };
        let lasting = outcome.as_ref().err().filter(|error| error.is_lasting());
        let is_unsent = intake.is_aborted() && lasting.is_some_and(|error| error.attempts().is_empty());
        // The calls that are under way are paid for, and so are still waited for.
        if let Some(error) = lasting.filter(|_| !intake.is_aborted()) {
            intake.abort();
            tally.stop(Blame::Provider);
            bar.suspend(|| say(&one_line(&format!("error[{}]: {error}; no more lines are sent", error.kind()))));
        }
        let member = (!is_unsent).then(|| tally.count(&line, &outcome));
        if !bar.suspend(|| sink.put(index, &line, member))? {
            break;
        }
        bar.inc(1);
    }
    bar.finish_and_clear();
    sink.close()?;
    if let Some(blame) = batch.take_result() {
        tally.stop(blame);
        say("interrupted; every result that was finished is written");
    }
    tally.close(&asker.client.stats(), left.done)
}
