//! What callers see of confidence: a call's options, and what its answer tells.

use crate::ask::answer::Answer;
use crate::ask::call::Ask;

impl<'a, T> Ask<'a, T> {
    /// Whether to ask for the log-probabilities of the reply's tokens, so that each value has a
    /// [`confidence`](Answer::confidence). It costs no further request.
    ///
    /// ```
    /// use llm_output::ask::{Client, Reply, Scripted, TokenLogprob};
    ///
    /// let reply = Reply::new("42").with_logprobs([TokenLogprob::new("42", 0.8_f64.ln())]);
    /// let answer = Client::new(Scripted::new([reply])).ask::<u8>("6 times 7?").confidence(true).wait()?;
    /// assert_eq!(answer.confidence(""), Some(0.8));
    /// # Ok::<(), llm_output::AskError>(())
    /// ```
    pub fn confidence(mut self, is_told: bool) -> Ask<'a, T> {
        self.job.truth.confidence.is_told = is_told;
        self
    }

    /// The confidence, from 0 to 1, that every value must have, a null too. Below it the call goes on to
    /// [`or_else`](Ask::or_else), or is [`Undecided`](crate::ask::AskErrorKind::Undecided).
    ///
    /// A model that gives no log-probabilities fails the call: before any request, if that is known.
    pub fn min_confidence(mut self, least: f64) -> Ask<'a, T> {
        if !(0.0..=1.0).contains(&least) {
            self.job.flaw = Some(format!("a confidence is from 0 to 1, and not {least}"));
        }
        self.job.truth.confidence.least = Some(least);
        self
    }

    /// Whether an optional field below [`min_confidence`](Ask::min_confidence) becomes null, once there is no model
    /// to go on to. [`Answer::dropped`] lists them.
    ///
    /// An optional object goes whole if a required value in it is unsure. A list loses no item.
    pub fn drop_unsure(mut self, drops: bool) -> Ask<'a, T> {
        self.job.truth.confidence.drops_unsure = drops;
        self
    }

    /// Whether the last model of [`or_else`](Ask::or_else) is believed whatever its confidence, so that it needs no
    /// log-probabilities. By default [`min_confidence`](Ask::min_confidence) holds for every model.
    pub fn trust_last(mut self, trusts: bool) -> Ask<'a, T> {
        self.job.truth.confidence.trusts_last = trusts;
        self
    }
}

impl<T> Answer<T> {
    /// How likely the model found the value at `path`, such as `lines[2].sku`, from 0 to 1.
    ///
    /// A list or an object has the least confidence within it, so `""` gives that of the whole answer. A field that
    /// was [`dropped`](Answer::dropped) has that of the value that it had. `None` if it was not
    /// [asked for](Ask::confidence), the model gave no log-probabilities, or there is no such value.
    pub fn confidence(&self, path: &str) -> Option<f64> {
        self.account.tally.sureness.at(path)
    }

    /// The path and the confidence of each string, number, boolean, null and empty list, sorted by path.
    pub fn confidences(&self) -> impl Iterator<Item = (&str, f64)> {
        self.account.tally.sureness.known()
    }

    /// The paths of the fields that [`drop_unsure`](Ask::drop_unsure) emptied.
    pub fn dropped(&self) -> &[String] {
        &self.account.tally.sureness.dropped
    }
}
