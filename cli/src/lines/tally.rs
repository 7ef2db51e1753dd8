//! What a run has come to.

use std::collections::BTreeSet;

use llm_output::ask::{Setting, Stats};
use serde_json::Value;

use super::source::Line;
use crate::asker::{NO_CONFIDENCE, Outcome, confidences, left_out_warnings, store_warning, verdict};
use crate::failure::{Blame, Failure, one_line, say};

#[derive(Default)]
pub struct Tally {
    failed: usize,
    is_stopped: bool,
    worst: Option<Blame>,
    warning: Option<String>,
    first_error: Option<String>,
    left_out: BTreeSet<Setting>,
    tells_confidence: bool,
    lacks_confidence: bool,
}

impl Tally {
    pub fn new(tells_confidence: bool) -> Tally {
        Tally { tells_confidence, ..Tally::default() }
    }

    fn fail(&mut self, line: &Line, blame: Blame, kind: &str, message: &str) -> String {
        (self.failed, self.worst) = (self.failed + 1, self.worst.max(Some(blame)));
        self.first_error.get_or_insert_with(|| format!("error[{kind}]: line {}: {message}", line.number));
        format!("\"error\":{{\"kind\":\"{kind}\",\"message\":{}}}", Value::from(message))
    }

    /// The members of a line's result that hold its value or its error.
    pub fn count(&mut self, line: &Line, outcome: &Outcome) -> String {
        match (&line.request, outcome) {
            (Err(why), _) => self.fail(line, Blame::Caller, "input", why),
            (_, Err(error)) => self.fail(line, verdict(error).0, verdict(error).1, &error.to_string()),
            (_, Ok(answer)) => {
                self.warning = self.warning.take().or_else(|| store_warning(answer));
                self.left_out.extend(answer.attempts().iter().flat_map(|attempt| attempt.left_out()));
                let mut members = format!("\"value\":{}", answer.json());
                if self.tells_confidence {
                    let all = confidences(answer);
                    self.lacks_confidence |= all.is_none();
                    members += &format!(",\"confidence\":{}", all.unwrap_or_default());
                }
                if !answer.dropped().is_empty() {
                    members += &format!(",\"dropped\":{}", Value::from(answer.dropped()));
                }
                members
            }
        }
    }

    /// The cause of the run's end has been told.
    pub fn stop(&mut self, blame: Blame) {
        (self.worst, self.is_stopped) = (self.worst.max(Some(blame)), true);
    }

    pub fn close(self, stats: &Stats, done_before: usize) -> Result<(), Failure> {
        self.warning.iter().for_each(|warning| say(&one_line(warning)));
        left_out_warnings(|setting| self.left_out.contains(&setting)).iter().for_each(|warning| say(warning));
        if self.lacks_confidence {
            say(NO_CONFIDENCE);
        }
        if let Some(error) = self.first_error.filter(|_| stats.values == 0 && !self.is_stopped) {
            say(&one_line(&error));
        }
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
