//! Measures how true a model's values are, on texts whose right answers you know.
//!
//! ```
//! use llm_output::ask::eval::{self, Case, Score};
//! use llm_output::ask::{Client, Scripted};
//!
//! let cases = Case::from_lines(r#"{"text": "2 + 2", "expect": 4}
//! {"text": "3 + 3", "expect": 6}"#)?;
//! let client = Client::new(Scripted::new(["4", "7"]));
//! let score = pollster::block_on(eval::run(Score::new("small"), &cases, 4, |case| client.ask::<u8>(case.text())))?;
//! assert_eq!((score.valid().count(), score.right().count()), (2, 1));
//! println!("{}", eval::table(&[score]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! With a client on a [`Replay`](super::Replay), it runs offline.

mod cascade;
mod case;
mod certify;
mod chart;
mod curve;
mod grading;
pub(super) mod held_out;
mod score;
mod share;
mod table;

use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::poll_fn;
use futures_util::stream::FuturesUnordered;

pub use cascade::Cascade;
pub use case::{Case, CaseError};
pub use certify::Certificate;
pub use chart::chart;
pub use curve::Curve;
pub use score::{FieldScore, Miss, Score};
pub use share::Share;
pub use table::{cascade_table, table, threshold_table};

use super::answer::Answer;
use super::error::AskError;

/// Makes the call that `ask` gives for each case, `concurrency` at a time, and adds the outcomes to `score` in the
/// order of the cases. A call that fails is a miss. No call is shown an example or an experience with its case's text.
///
/// # Errors
/// If a call fails as all would, as with a wrong key: a score would then say nothing of the model.
pub async fn run<'c, T, Call>(
    mut score: Score,
    cases: &'c [Case],
    concurrency: usize,
    mut ask: impl FnMut(&'c Case) -> Call,
) -> Result<Score, AskError>
where
    Call: IntoFuture<Output = Result<Answer<T>, AskError>>,
{
    let (mut waiting, mut running) = (cases.iter().enumerate(), FuturesUnordered::new());
    let (mut early, mut added) = (std::collections::BTreeMap::new(), 0);
    loop {
        for (index, case) in waiting.by_ref().take(concurrency.max(1) - running.len()) {
            let text: Arc<str> = case.text().into();
            let mut call = Box::pin(held_out::during(&text, || ask(case).into_future()));
            let call = poll_fn(move |context| held_out::during(&text, || call.as_mut().poll(context)));
            running.push(async move { (index, call.await) });
        }
        match running.next().await {
            Some((_, Err(error))) if error.is_lasting() => return Err(error),
            Some((index, outcome)) => drop(early.insert(index, outcome)),
            None => return Ok(score),
        }
        while let Some(outcome) = early.remove(&added) {
            score.add(&cases[added], &outcome);
            added += 1;
        }
    }
}
