//! What callers see of sources and votes: a call's options, and what its answer or error tells.

use super::poll::Candidate;
use crate::Quote;
use crate::ask::answer::Answer;
use crate::ask::call::Ask;
use crate::ask::client::Client;
use crate::ask::error::AskError;
use crate::report::error::hops_of;

impl<'a, T> Ask<'a, T> {
    /// The text that quoted values must stand in. It is not sent: the messages must hold it too.
    ///
    /// By default it is the user's messages and the tools' results, with a blank line between them. What a tool only
    /// repeats of the model's own arguments does not count.
    ///
    /// ```
    /// use llm_output::LlmOutput;
    /// use llm_output::ask::{Client, Scripted};
    ///
    /// #[derive(serde::Deserialize, LlmOutput)]
    /// struct Booking {
    ///     #[llm(quoted)]
    ///     city: Option<String>,
    /// }
    ///
    /// let mail = "Two nights in Oban, please.";
    /// let client = Client::new(Scripted::new([r#"{"city": "Paris"}"#, r#"{"city": "oban"}"#]));
    /// let booking = client.ask::<Booking>(format!("Read this mail: {mail}")).source(mail).wait()?;
    /// assert_eq!(booking.city.as_deref(), Some("Oban"));
    /// assert_eq!(&mail[booking.quotes()[0].span()], "Oban");
    /// # Ok::<(), llm_output::AskError>(())
    /// ```
    pub fn source(mut self, text: impl Into<String>) -> Ask<'a, T> {
        self.job.truth.source = Some(text.into());
        self
    }

    /// Whether quoted values are checked, as they are by default. Turn it off for an image or a PDF whose text you lack.
    pub fn check_quotes(mut self, checks: bool) -> Ask<'a, T> {
        self.job.truth.checks_quotes = Some(checks);
        self
    }

    /// Whether an optional field or a list item that the source does not hold is dropped, and not asked for again.
    ///
    /// A row is dropped only if none of its quoted values is in the source.
    /// Each is reported among the attempt's repairs, as [`Unquoted`](crate::RepairKind::Unquoted).
    pub fn drop_unquoted(mut self, drops: bool) -> Ask<'a, T> {
        self.job.truth.drops_unquoted = Some(drops);
        self
    }

    /// Takes up to `samples` answers, and returns the one that is most agreed with. A tie is
    /// [`Undecided`](crate::ask::AskErrorKind::Undecided).
    ///
    /// Enough of them to make a majority are asked for at once, and more only as they disagree. Each has the client's
    /// `max_requests`. Samples differ only at a temperature above 0. A vote is not cached, and a stream shows only
    /// its outcome.
    pub fn votes(mut self, samples: usize) -> Ask<'a, T> {
        self.job.truth.votes = samples.max(1);
        self
    }

    /// Leaves a field of free text out of the vote, such as `reasoning` or `steps[].why`.
    pub fn vote_without(mut self, path: &str) -> Ask<'a, T> {
        match hops_of(path).filter(|_| self.job.schema.has_path(path)) {
            Some(hops) => self.job.truth.left_out.push(hops),
            None => self.job.flaw = Some(format!("the type has no value at {path:?} to leave out of the vote")),
        }
        self
    }

    /// The share of samples, from 0 to 1, that must agree on every field. Below it the call is
    /// [`Undecided`](crate::ask::AskErrorKind::Undecided). There is none by default.
    pub fn min_agreement(mut self, share: f64) -> Ask<'a, T> {
        if !(0.0..=1.0).contains(&share) {
            self.job.flaw = Some(format!("an agreement is a share from 0 to 1, and not {share}"));
        }
        self.job.truth.min_agreement = share;
        self
    }

    /// Goes on to `client` if the vote is undecided, a value is unsure, no reply fits, or the model is down.
    /// It may be given repeatedly.
    ///
    /// The deadline, the token budget, the examples and the experience store are those of the first client, and the
    /// answer lists the attempts of all. Such a call is not cached.
    pub fn or_else(mut self, client: &Client) -> Ask<'a, T> {
        self.job.truth.fallbacks.push(client.clone());
        self
    }

    /// Shows no example or experience whose text is `text`, apart from case, spacing and punctuation, so that a
    /// labelled case can be measured fairly. [`eval::run`](crate::ask::eval::run) does this by itself.
    pub fn hold_out(mut self, text: &str) -> Ask<'a, T> {
        self.job.held_out = Some(text.into());
        self
    }
}

impl<T> Answer<T> {
    /// Where each quoted value stands in the [`source`](Ask::source), in the order of the answer.
    pub fn quotes(&self) -> &[Quote] {
        &self.account.quotes
    }

    /// After a vote: the share of the samples taken that have the same value at `path`, such as `lines[2].sku`.
    ///
    /// An item of a list agrees wherever another sample has it. A sample that gave no value agrees with nothing.
    /// `None` if there was no vote, the field was left out of it, or no sample has the field.
    pub fn agreement(&self, path: &str) -> Option<f64> {
        self.account.tally.agreement.iter().find(|(known, _)| known == path).map(|(_, share)| *share)
    }
}

impl AskError {
    /// The different values of an undecided vote, those with most votes first, or the one value that was too unsure.
    pub fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }
}
