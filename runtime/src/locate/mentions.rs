//! Tells from the words before a list or object that a sentence only speaks of it.

use crate::slices::tail;
use crate::syntax::Cursor;

/// Words after which a list is an interval, a citation, an example or the task, and those that give it all the same.
const MENTIONS: &str = "in|within|range|range of|interval|scale|scale of|between|from|see|cf.|according to|like|such as|\
    e.g.|for example|for instance|the format|the form|input|given|not|instead of|rather than";
const GIVING: &str = "results in|resulting in|resulted in|result in|look like|looks like";
/// Words after which an object may be made up.
const EXAMPLES: &str = "for example|for instance|e.g.|such as|would look like|would return|the format|this format";
/// Words with which a model says that it has no answer.
const INABILITIES: [&str; 7] = ["can't", "can’t", "cannot", "couldn't", "couldn’t", "could not", "unable to"];

/// Whether `before` brings in an example, and not the answer: it says that there is none, or one `has_failed`.
pub(crate) fn leads_to_example(before: &str, has_failed: bool) -> bool {
    let before = tail(before, 240).to_lowercase();
    let lead = before.trim_end_matches([' ', ',', ':', '`', '\n']);
    EXAMPLES.split('|').any(|words| lead.ends_with(words))
        && (has_failed || INABILITIES.iter().any(|words| lead.contains(words)))
}

/// Whether the sentence before the list at `at` only speaks of it.
pub(super) fn is_mentioned(c: &Cursor<'_>, at: usize, fresh: usize) -> bool {
    let before = &c.text[c.text.ceil_char_boundary(fresh.max(at.saturating_sub(80)))..at];
    let before = before.trim_end_matches([' ', ',', '`', '*', '$']).to_lowercase();
    let ends_in = |words: &str| before.strip_suffix(words).is_some_and(|rest| !rest.ends_with(char::is_alphanumeric));
    let clause = before.rsplit(['.', ',', ';', '!', '?', '\n']).next().unwrap_or_default();
    (MENTIONS.split('|').any(ends_in) && !GIVING.split('|').any(ends_in))
        || INABILITIES.iter().any(|words| clause.contains(words))
}
