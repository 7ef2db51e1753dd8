//! Candidates to a verdict, for a whole reply, a stream, a turn's calls and the ask loop alike.
//!
//! A source has seen to it that a reading is *whole*, or has noted that it is not. The ballot sees to it that the
//! winner is *alone* and *stated*. A winner that fails one of these gets a lossy note, and so is refused by default.
//!
//! | file | its rules |
//! |---|---|
//! | `alone` | which of two candidates wins, and which is a rival |
//! | `stated` | what becomes of a mention or an example, and which calls are made |
//! | `text` | which text outside JSON counts, as the answer or as a later attempt |
//! | `beside` | words beside the winner that amend it, or belong in it |
//! | `loose` | a later answer in no syntax: `The answer is 10.` |
//! | `notes` | lines that are only notes on an answer; not `report::Notes`, which are repairs |
//! | `statements` | two statements of a number, boolean or variant that differ |
//! | `prose` | what vetoes such a statement |
//! | `count` | keeps the candidates, applies those rules, and words the error |

mod alone;
pub(crate) mod beside;
mod count;
pub(crate) mod loose;
mod notes;
mod prose;
mod stated;
mod statements;
mod text;

pub(crate) use alone::takes_the_lead;
pub use count::Verify;
pub(crate) use count::{Ballot, BallotRules};
pub(crate) use stated::{calls_made, is_mentioned_among_words};
pub(crate) use text::hear_text;
