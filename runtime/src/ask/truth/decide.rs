//! Gets a call's value: from one sample or a vote, of its own model or the next.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::poll::{Candidate, Poll, weakest};
use crate::Message;
use crate::ask::client::Client;
use crate::ask::confidence::{self, Sureness, Wish, lacks_logprobs};
use crate::ask::failure::{AskErrorKind, Cause};
use crate::ask::job::Job;
use crate::ask::ledger::Ledger;
use crate::ask::live::Live;
use crate::ask::origins::Accepted;
use crate::ask::rounds::Rounds;

/// The seeds of two samples are this far apart, so that asking again does not make one repeat the other.
const SEEDS_APART: u32 = 101;

/// How a call's models and votes came out.
#[derive(Clone, Debug, Default)]
pub(in crate::ask) struct Tally {
    /// Each field of the value, with the share of samples that agree.
    pub agreement: Vec<(String, f64)>,
    /// The values of the last model that was undecided.
    pub candidates: Vec<Candidate>,
    pub sureness: Sureness,
}

/// Whether the fault is the caller's own, so that no other sample and no other model can help.
fn ends_all(cause: &Cause) -> bool {
    matches!(cause.kind(), AskErrorKind::Aborted | AskErrorKind::Cancelled) || lacks_logprobs(cause)
}

pub(in crate::ask) async fn decide(
    job: &Job<'_>,
    messages: &[Message],
    ledger: &Ledger,
    live: Option<&Live>,
    tally: &mut Tally,
) -> Result<Accepted, Cause> {
    let clients = std::iter::once(&job.client).chain(&job.truth.fallbacks);
    let wish = |index: usize| job.truth.confidence.of_model(index, 1 + job.truth.fallbacks.len());
    clients.enumerate().try_for_each(|(index, client)| wish(index).check(client))?;

    let first = ask_one(job, &job.client, wish(0), messages, ledger, live, tally).await;
    let Err(mut cause) = first else { return first };
    let is_first_lasting = is_lasting(&cause);
    for (client, index) in job.truth.fallbacks.iter().zip(1..) {
        if ends_all(&cause) || ledger.tokens_left() == Some(0) {
            break;
        }
        match ask_one(job, client, wish(index), messages, ledger, live, tally).await {
            Err(next) => cause = next,
            found => return found,
        }
    }
    // A wrong key for a later model says nothing of other calls, which the first may well answer.
    Err(if is_first_lasting { cause } else { cause.of_this_call() })
}

fn is_lasting(cause: &Cause) -> bool {
    cause.model_error().is_some_and(|error| error.is_lasting())
}

async fn ask_one(
    job: &Job<'_>,
    client: &Client,
    wish: Wish,
    messages: &[Message],
    ledger: &Ledger,
    live: Option<&Live>,
    tally: &mut Tally,
) -> Result<Accepted, Cause> {
    let client = &wish.prepare(client);
    let mut answer = match job.truth.votes {
        1 => sample(job, client, messages, ledger, live).await?,
        _ => vote(job, client, messages, ledger, tally).await?,
    };
    match confidence::weigh(job, client, wish, &mut answer).await {
        Ok(sureness) => tally.sureness = sureness,
        Err(cause) => {
            let mut poll = Poll::default();
            poll.add(answer.checked.view().json(0), &[]);
            tally.candidates = if cause.kind() == AskErrorKind::Undecided { poll.candidates() } else { Vec::new() };
            return Err(cause);
        }
    }
    Ok(answer)
}

/// Whether copying is all that is asked, of a server whose own temperature is meant for chat.
///
/// Hosted models are left as they are, since those that reason refuse a temperature or do worse without one.
fn wants_likeliest(job: &Job<'_>, client: &Client) -> bool {
    const SELF_HOSTED: [&str; 4] = ["ollama:", "llama-cpp:", "vllm:", "compatible:"];
    let name = client.shared.model_name.as_deref().unwrap_or_default();
    job.schema.has_quotes()
        && client.settings.sampling.temperature.is_none()
        && SELF_HOSTED.iter().any(|provider| name.starts_with(provider))
}

async fn sample(
    job: &Job<'_>,
    client: &Client,
    messages: &[Message],
    ledger: &Ledger,
    live: Option<&Live>,
) -> Result<Accepted, Cause> {
    if !wants_likeliest(job, client) {
        return Rounds::new(job, client, ledger, live).value(messages).await;
    }
    let before = ledger.requests();
    let outcome = Rounds::new(job, &client.clone().temperature(0.0), ledger, live).value(messages).await;
    let left = client.settings.max_requests.saturating_sub(ledger.requests() - before);
    match outcome {
        // The caller set no temperature, so no server may end the call over this one: `it must be greater than 0`.
        Err(cause) if left > 0 && cause.kind() == AskErrorKind::BadRequest && !lacks_logprobs(&cause) => {
            Rounds::new(job, &client.clone().max_requests(left), ledger, live).value(messages).await
        }
        outcome => outcome,
    }
}

/// As many samples run at once as could settle the vote if they all agreed with the lead. More would be paid in vain.
async fn vote(
    job: &Job<'_>,
    client: &Client,
    messages: &[Message],
    ledger: &Ledger,
    tally: &mut Tally,
) -> Result<Accepted, Cause> {
    let truth = &job.truth;
    let is_enough =
        |count: &usize| 2 * count > truth.votes && *count as f64 / truth.votes as f64 >= truth.min_agreement;
    let enough = (1..truth.votes).find(is_enough).unwrap_or(truth.votes);
    let (mut poll, mut values, mut failure) = (Poll::default(), Vec::new(), None);
    let (mut running, mut started) = (FuturesUnordered::new(), 0);
    // The samples for which no reply came.
    let mut lost = Vec::new();
    while poll.lead() < enough {
        while started < truth.votes && poll.lead() + running.len() < enough && ledger.tokens_left() != Some(0) {
            let seed = SEEDS_APART.wrapping_mul(started as u32);
            running.push(Rounds::new(job, client, ledger, None).seeded(seed).value(messages));
            started += 1;
        }
        match running.next().await {
            Some(Ok(accepted)) => {
                poll.add(accepted.checked.view().json(0), &truth.left_out);
                values.push(accepted);
            }
            Some(Err(cause)) if ends_all(&cause) || is_lasting(&cause) => {
                return Err(cause);
            }
            Some(Err(cause)) => {
                poll.add_failure();
                if cause.model_error().is_some() {
                    lost.push(cause.clone());
                }
                failure = Some(cause);
            }
            None => break,
        }
    }
    if values.is_empty() {
        let no_budget = || Cause::of(AskErrorKind::BadRequest, "the token budget allows no request");
        return Err(failure.unwrap_or_else(no_budget));
    }
    // One sample of three is no vote, if the model was down for the other two.
    if 2 * lost.len() > poll.count() {
        return Err(lost.swap_remove(0));
    }
    let mut undecided = |why: String| {
        tally.candidates = poll.candidates();
        Cause::of(AskErrorKind::Undecided, format!("the vote is undecided: {why}"))
    };
    let tie = |what: &str| format!("the {} samples are tied on {}", poll.count(), named(what));
    let winner = poll.winner().ok_or_else(|| undecided(tie("")))?;
    if let Some(path) = poll.tied_field(winner) {
        return Err(undecided(tie(&path)));
    }
    let agreement = poll.agreement(winner);
    if let Some((path, share)) = weakest(&agreement).filter(|(_, share)| *share < truth.min_agreement) {
        let agreeing = share * poll.count() as f64;
        return Err(undecided(format!("{agreeing:.0} of {} samples agree on {}", poll.count(), named(path))));
    }
    tally.agreement = agreement;
    Ok(values.swap_remove(winner))
}

fn named(path: &str) -> &str {
    if path.is_empty() { "the answer" } else { path }
}
