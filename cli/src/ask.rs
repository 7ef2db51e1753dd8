//! `ask`: a call for one text.

use std::io::IsTerminal;

use indicatif::{ProgressBar, ProgressStyle};
use llm_output::ask::{Ask, AskEvent, Attempt};
use llm_output::serde::de::IgnoredAny;
use llm_output::{Change, Segment};

use crate::asker::{Asker, NO_CONFIDENCE, Outcome, confidences, left_out_warnings, store_warning, verdict};
use crate::failure::{Failure, inert, say};
use crate::{args, input, lines};

/// How much of the end of a growing answer a terminal shows.
const SHOWN_BYTES: usize = 600;

pub fn run(args: &args::Ask) -> Result<(), Failure> {
    let asker = Asker::new(args)?;
    if let Some(path) = &args.lines {
        return lines::run(&asker, path, args);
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
        let candidates = error.candidates().iter().map(|it| format!("\n  {} for {}", it.votes(), it.json()));
        Failure { blame, message: inert(&format!("error[{kind}]: {error}{}{account}", candidates.collect::<String>())) }
    })?;
    account(answer.attempts()).into_iter().chain(store_warning(&answer)).for_each(|line| say(&inert(&line)));
    let is_left_out = |setting| answer.attempts().iter().any(|attempt| attempt.left_out().contains(&setting));
    left_out_warnings(is_left_out).iter().for_each(|warning| say(warning));
    answer.dropped().iter().for_each(|path| say(&inert(&format!("dropped {path}, since the model is unsure of it"))));
    if asker.tells_confidence {
        say(&confidences(&answer).map_or(NO_CONFIDENCE.to_owned(), |all| inert(&format!("confidence: {all}"))));
    }
    input::print(&format!("{}\n", inert(answer.json())))
}

fn account(attempts: &[Attempt]) -> String {
    let one = |(attempt, number): (&Attempt, usize)| {
        let (strategy, tokens, time) = (attempt.strategy(), attempt.tokens().total(), attempt.duration());
        let mut lines = vec![format!("request {number}: {strategy}, {tokens} tokens, {time:.1?}")];
        lines.extend(attempt.left_out().iter().map(|setting| format!("  left out {setting}")));
        lines.extend(attempt.mended_paths().iter().map(|path| format!("  asked only for {path}")));
        lines.extend(attempt.reply().lines().map(|line| format!("  | {}", line.replace(char::is_control, " "))));
        lines.extend(attempt.repairs().iter().map(|repair| format!("  repaired {repair}")));
        lines.extend(attempt.reply_error().map(|error| format!("  refused: {error}")));
        lines.extend(attempt.model_error().map(|error| format!("  failed: {error}")));
        lines.join("\n")
    };
    attempts.iter().zip(1..).map(one).collect::<Vec<_>>().join("\n")
}

/// Adds a change to what a terminal shows: the last values, each after its path.
fn show(shown: &mut String, change: &Change) {
    let step = |segment: &Segment| match segment {
        Segment::Key(key) => format!(".{key}"),
        Segment::Index(index) => format!("[{index}]"),
        _ => String::new(),
    };
    match change {
        Change::Set { path, value, .. } => {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            *shown += &format!("\n{} {value}", path.iter().map(step).collect::<String>());
        }
        Change::Append { text, .. } => shown.push_str(text),
        _ => shown.clear(),
    }
    shown.drain(..shown.ceil_char_boundary(shown.len().saturating_sub(SHOWN_BYTES)));
}

/// A terminal shows the end of the answer as it grows. Anything else gets a line of JSON for each change.
fn streamed(ask: Ask<'_, IgnoredAny>) -> Outcome {
    let style = ProgressStyle::with_template("{msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
    let screen = std::io::stderr().is_terminal().then(|| ProgressBar::new_spinner().with_style(style));
    let (mut stream, mut shown, mut attempts) = (ask.stream(), String::new(), 0);
    let outcome = loop {
        let event = stream.wait_next().expect("a stream ends with an answer or an error");
        for change in stream.changes() {
            match &screen {
                Some(screen) => {
                    show(&mut shown, &change);
                    screen.set_message(inert(shown.trim_start()));
                }
                None => say(&inert(&serde_json::to_string(&change).unwrap_or_default())),
            }
        }
        match event {
            Ok(AskEvent::Done(answer)) => break Ok(answer),
            Err(error) => break Err(error),
            Ok(AskEvent::Attempt { strategy, .. }) => {
                attempts += 1;
                if attempts > 1 {
                    let notice = format!("request {attempts}: {strategy}");
                    screen.as_ref().map_or_else(|| say(&notice), |screen| screen.println(&notice));
                }
            }
            Ok(_) => {}
        }
    };
    screen.iter().for_each(ProgressBar::finish_and_clear);
    outcome
}
