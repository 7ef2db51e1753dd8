//! What `eval` says of confidence: precision at each threshold, the threshold for a target, and two models in a row.

use llm_output::ask::eval::{self, Cascade, Certificate, Score};
use llm_output::serde::Serialize;

use crate::args::Eval;
use crate::failure::{Blame, Failure, one_line};

pub fn are_wanted(args: &Eval) -> bool {
    args.calling.confidence || args.target_precision.is_some() || args.chart.is_some()
}

fn certificate(args: &Eval, score: &Score) -> Option<Certificate> {
    Some(score.curve()?.certify(args.target_precision?))
}

fn threshold(args: &Eval, score: &Score) -> Option<f64> {
    match certificate(args, score) {
        Some(Certificate::Reached { threshold, .. }) => Some(threshold),
        _ => args.calling.min_confidence,
    }
}

/// A score as `--json` prints it.
#[derive(Serialize)]
#[serde(crate = "llm_output::serde")]
pub struct Told<'s> {
    #[serde(flatten)]
    score: &'s Score,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Certificate>,
    /// Of this model and the next, at this one's threshold.
    #[serde(skip_serializing_if = "Option::is_none")]
    cascade: Option<Cascade>,
}

pub fn beside<'s>(args: &Eval, scores: &'s [Score]) -> Vec<Told<'s>> {
    let cascade = |index: usize| Cascade::new(&scores[index], scores.get(index + 1)?, threshold(args, &scores[index])?);
    let told = |(index, score)| Told { score, target: certificate(args, score), cascade: cascade(index) };
    scores.iter().enumerate().map(told).collect()
}

fn verdict(target: f64, certificate: Certificate) -> String {
    match certificate {
        Certificate::Reached { threshold, kept, .. } => format!(
            "With --min-confidence {threshold}, precision is at least {target}, with a confidence of 95%. \
             It keeps {} of {} values ({kept}).",
            kept.count(),
            kept.of()
        ),
        Certificate::TooFew { more_values, more_cases, .. } => format!(
            "There are too few cases to certify a precision of {target}: it needs about {more_values} more values, \
             or {more_cases} more cases."
        ),
        _ => format!("No threshold reaches a precision of {target}."),
    }
}

pub fn text(args: &Eval, scores: &[Score]) -> String {
    let mut text = String::new();
    let heading = |words: String| format!("\n{}\n\n", one_line(&words));
    for (index, score) in scores.iter().enumerate().filter(|_| are_wanted(args)) {
        let Some(curve) = score.curve() else {
            text += &format!("\n{}\n", one_line(&format!("{} gave no confidence.", score.name())));
            continue;
        };
        let threshold = threshold(args, score);
        text += &heading(format!("Confidence of {}:", score.name()));
        text += &eval::threshold_table(&curve, threshold);
        if let Some((target, certificate)) = args.target_precision.zip(certificate(args, score)) {
            text += &format!("\n{}\n", verdict(target, certificate));
        }
        if let Some(next) = scores.get(index + 1) {
            text += &heading(format!("The cascade of {} and then {}, in whole answers:", score.name(), next.name()));
            text += &eval::cascade_table(score, next, threshold);
        }
    }
    text
}

/// Writes the chart. Fails if a target or a chart is asked for, and answers came but none with a confidence.
pub fn finish(args: &Eval, scores: &[Score]) -> Result<(), Failure> {
    let is_needed = args.target_precision.is_some() || args.chart.is_some();
    let has_answers = scores.iter().any(|score| score.valid().count() > 0);
    if is_needed && has_answers && scores.iter().all(|score| score.curve().is_none()) {
        let message = "error[bad_request]: no model gave log-probabilities, which a threshold needs".to_owned();
        return Err(Failure { blame: Blame::Provider, message });
    }
    let Some(path) = args.chart.as_ref().filter(|_| has_answers) else { return Ok(()) };
    std::fs::write(path, eval::chart(scores))
        .map_err(|error| Failure::usage(format!("cannot write {}: {error}", path.display())))
}
