//! What a run has come to.

use std::collections::BTreeSet;

use llm_output::ask::{Setting, Stats};
use serde_json::Value;

use super::source::Line;
use crate::asker::{Outcome, store_warning, verdict};
use crate::failure::{Blame, Failure, one_line, say};

#[derive(Default)]
pub struct Tally {
    failed: usize,
    is_stopped: bool,
    worst: Option<Blame>,
    warning: Option<String>,
    first_error: Option<String>,
    left_out: BTreeSet<Setting>,
}

impl Tally {
    fn fail(&mut self, line: &Line, blame: Blame, kind: &str, message: &str) -> String {
        (self.failed, self.worst) = (self.failed + 1, self.worst.max(Some(blame)));
        self.first_error.get_or_insert_with(|| format!("error[{kind}]: line {}: {message}", line.number));
        format!("\"error\":{{\"kind\":\"{kind}\",\"message\":{}}}", Value::from(message))
    }

    /// The member of a line's result that holds its value or its error.
    pub fn count(&mut self, line: &Line, outcome: &Outcome) -> String {
        match (&line.request, outcome) {
            (Err(why), _) => self.fail(line, Blame::Caller, "input", why),
            (_, Err(error)) => self.fail(line, verdict(error).0, verdict(error).1, &error.to_string()),
            (_, Ok(answer)) => {
                self.warning = self.warning.take().or_else(|| store_warning(answer));
                self.left_out.extend(answer.attempts().iter().flat_map(|attempt| attempt.left_out()));
                format!("\"value\":{}", answer.json())
            }
        }
    }

    /// The cause of the run's end has been told.
    pub fn stop(&mut self, blame: Blame) {
        (self.worst, self.is_stopped) = (self.worst.max(Some(blame)), true);
    }

    pub fn close(self, stats: &Stats, done_before: usize) -> Result<(), Failure> {
        self.warning.iter().for_each(|warning| say(&one_line(warning)));
        // The other settings are no flags of the user's.
        for setting in [Setting::Temperature, Setting::Seed, Setting::ReasoningEffort] {
            if self.left_out.contains(&setting) {
                say(&format!("warning: the model refuses --{}, so it was left out", setting.name().replace('_', "-")));
            }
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
