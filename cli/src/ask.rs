//! `ask`: a call for one text.

use std::io::IsTerminal;

use indicatif::{ProgressBar, ProgressStyle};
use llm_output::ask::{Ask, AskEvent, Attempt};
use llm_output::serde::de::IgnoredAny;

use crate::asker::{Asker, Outcome, store_warning, verdict};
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
    input::print(&format!("{}\n", inert(answer.json())))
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
            && let Some(view) = stream.json().map(|view| inert(&view)).filter(|view| *view != shown)
        {
            (shown, unseen) = (view, 0);
            let end = &shown[shown.ceil_char_boundary(shown.len().saturating_sub(SHOWN_BYTES))..];
            screen.as_ref().map_or_else(|| say(&shown), |screen| screen.set_message(end.to_owned()));
        }
    };
    screen.iter().for_each(ProgressBar::finish_and_clear);
    outcome
}
