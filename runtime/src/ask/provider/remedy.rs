//! Which part of a request a refusal blames, where that is not its strategy.
//!
//! What a model takes changes with each release, so it is learnt from the error and not from the model's name.

use crate::ask::failure::Remedy;
use crate::ask::request::Request;
use crate::ask::setting::Setting;

/// All that Gemini says of a schema or a thinking budget that it does not take.
pub(super) const BARE_REFUSAL: &str = "request contains an invalid argument";
/// All that OpenRouter says when no host has every feature of a request.
const NO_HOST: &str = "requested parameters";

const OF_EFFORT: &[&str] = &[
    "effort",
    "thinking.type",
    "thinking.disabled",
    "thinking budget",
    "thinking_budget",
    "thinkingbudget",
    "thinking level",
    "thinking_level",
    "thinkinglevel",
    "support thinking",
    "thinking is not supported",
    "thinking cannot be disabled",
    "only works in thinking mode",
];
pub(super) const OF_LOGPROBS: &[&str] = &["logprob", "log_prob", "log prob"];
/// Any other word is a slip of the caller's, which leaving it out would hide.
const USUAL_EFFORTS: &[&str] = &["none", "minimal", "low", "medium", "high", "xhigh", "max"];
/// The setting is taken, but not at this value. That too is for the caller to mend.
const OF_RANGE: &[&str] =
    &["range", "between", "maximum", "minimum", "less than", "greater than", "at most", "at least", "must be in", "<="];
/// No model's largest reply is shorter, so a lower number in an error is something else.
const LEAST_LIMIT: u64 = 1024;

/// What a request was sent with.
#[derive(Clone, Copy)]
pub(super) struct Sent<'s> {
    pub request: &'s Request,
    pub effort: Option<&'s str>,
    /// The limit that it had only because the API wants one.
    pub default_limit: Option<u64>,
}

/// What the words of a refusal are about.
#[derive(Debug, PartialEq)]
pub(super) enum Blamed {
    /// A setting, and so no strategy, whatever else they mention. With no remedy, the caller has to change it.
    Setting(Option<Remedy>),
    /// They name no cause, so the strategy is to blame unless the request passes without these.
    Unknown(Vec<Setting>),
    Other,
}

/// The lower limit that `max_tokens: 128000 > 64000, which is the maximum` names.
fn lower_limit(words: &str, sent: u64) -> Option<Remedy> {
    let numbers = words.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    match numbers.filter(|number| (LEAST_LIMIT..sent).contains(number)).max() {
        Some(largest) if !words.contains("context") => Some(Remedy::LargestLimit(largest)),
        _ => Some(sent / 4).filter(|smaller| *smaller >= LEAST_LIMIT).map(Remedy::SmallerLimit),
    }
}

impl Sent<'_> {
    fn sampling(&self) -> Vec<Setting> {
        let temperature = self.request.temperature().map(|_| Setting::Temperature);
        temperature.into_iter().chain(self.request.seed().map(|_| Setting::Seed)).collect()
    }

    /// `words` are in lower case.
    pub fn blamed(&self, words: &str) -> Blamed {
        let has = |list: &[&str]| list.iter().any(|word| words.contains(word));
        let leave_out = |setting: Setting, helps: bool| Blamed::Setting(helps.then_some(Remedy::LeaveOut(setting)));
        let has_usual_effort = self.effort.is_some_and(|effort| USUAL_EFFORTS.contains(&effort));
        let sampling = self.sampling();

        // It goes on to say what differs, which may be the tools.
        if has(&["bound to a different conversation"]) || (has(&["thinking"]) && has(&["signature"])) {
            return leave_out(Setting::Thinking, self.request.signed_turns().next().is_some());
        }
        if self.request.wants_logprobs() && has(OF_LOGPROBS) {
            return leave_out(Setting::Logprobs, !has(OF_RANGE));
        }
        if let Some(setting) = sampling.iter().find(|setting| has(&[setting.name()])) {
            return leave_out(*setting, !has(OF_RANGE));
        }
        if has(&["prompt_cache", "cache_control"]) {
            return leave_out(Setting::Caching, !self.request.left_out.contains(&Setting::Caching));
        }
        if let Some(limit) = self.default_limit.filter(|_| has(&["max_tokens"])) {
            return Blamed::Setting(lower_limit(words, limit));
        }
        // "Function tools with reasoning_effort are not supported" holds at the model's own effort too.
        if self.effort.is_some() && has(OF_EFFORT) && !has(&["tool"]) {
            return leave_out(Setting::ReasoningEffort, has_usual_effort);
        }
        if has(&[NO_HOST]) && !sampling.is_empty() {
            return Blamed::Unknown(sampling);
        }
        if has(&[NO_HOST, BARE_REFUSAL]) && self.request.wants_logprobs() && !has_usual_effort {
            return Blamed::Unknown(vec![Setting::Logprobs]);
        }
        if has(&[NO_HOST, BARE_REFUSAL]) && has_usual_effort {
            return Blamed::Unknown(vec![Setting::ReasoningEffort]);
        }
        Blamed::Other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_the_models_own_unless_the_prompt_is_the_cause() {
        let of_model = "max_tokens: 128000 > 64000, which is the maximum for claude-sonnet-4-20250514";
        assert_eq!(lower_limit(of_model, 128_000), Some(Remedy::LargestLimit(64_000)));
        let of_prompt = "input length and `max_tokens` exceed context limit: 100000 + 128000 > 200000";
        assert_eq!(lower_limit(of_prompt, 128_000), Some(Remedy::SmallerLimit(32_000)));
        assert_eq!(lower_limit(of_prompt, 2000), None);
    }
}
