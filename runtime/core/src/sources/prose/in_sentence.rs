//! One candidate in its sentence, and what the words right around it show.

use super::mentions::Mention;
use crate::language::claim::{self, Subject, ValueSort, is_markup};
use crate::language::{self, Sense, Senses};
use crate::slices::head;

/// A candidate with the rest of its sentence.
pub(super) struct InSentence<'a> {
    pub mention: &'a Mention,
    pub before: &'a str,
    pub after: &'a str,
}

impl InSentence<'_> {
    pub fn is_denied(&self, is_proved: bool) -> bool {
        claim::is_denied(self.before, self.after, self.mention.sort, is_proved)
    }

    /// The condition in `B) If it rains` is the text of the option.
    pub fn is_unsure(&self) -> bool {
        claim::is_unsure(self.before, if self.has_options_text() { "" } else { self.after })
    }

    /// `B) The moon`, `Answer: B: The moon`. At the start of a line, `A:` may be a speaker.
    pub fn has_options_text(&self) -> bool {
        let after_colon = || self.after.strip_prefix(": ").filter(|_| !self.before.contains('\n'));
        let text = self.after.strip_prefix(") ").or_else(after_colon).map(|text| text.trim_start_matches(is_markup));
        self.mention.sort == ValueSort::Letter
            && text.is_some_and(|text| {
                text.starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase()) && !text.contains('?')
            })
    }

    /// `x = 5`
    pub fn is_assigned(&self) -> bool {
        let name = self.before.trim_end_matches(is_markup).strip_suffix('=');
        self.is_number() && name.is_some_and(|name| name.chars().all(|c| c.is_alphabetic() || is_markup(c)))
    }

    /// `So the sum is 13, as expected.`
    pub fn ends_check(&self) -> bool {
        self.is_number() && language::senses(self.after).has(Sense::Checks)
    }

    pub fn is_number(&self) -> bool {
        self.mention.sort == ValueSort::Number
    }

    /// `**24**`, `*24 pots*`
    pub fn is_emphasised(&self) -> bool {
        const LONGEST: usize = 32;
        let opener = self.before.trim_end_matches(['$', '\\', '(', ' ']);
        let is_open =
            opener.ends_with(['*', '_']) && opener.len() == self.before.trim_end_matches(['$', '\\', '(']).len();
        is_open
            && head(self.after, LONGEST).contains(['*', '_'])
            && !self.after.trim_start_matches('*').starts_with(':')
    }

    /// `(B)`, `**B**`, `option B`
    pub fn is_set_off(&self) -> bool {
        let is_option = || self.before.ends_with(' ') && language::last(self.before).any(&[Sense::Label, Sense::Sort]);
        let is_marked = self.after.starts_with([')', '*', ']', '"']) || self.before.ends_with("**");
        self.mention.sort != ValueSort::Letter || is_marked || is_option()
    }

    pub fn opens_sentence(&self) -> bool {
        self.before.chars().all(is_markup)
    }

    /// `Well, no, it is late.`
    pub fn is_clause(&self) -> bool {
        (self.opens_sentence() || self.before.ends_with(", ")) && (self.ends_sentence() || self.after.starts_with(','))
    }

    pub fn ends_sentence(&self) -> bool {
        self.after.chars().all(|c| is_markup(c) || ".!;。！".contains(c))
    }
}

/// Whether more than a reason follows a labelled value: `Verdict: correct, but only partly`.
pub(super) fn has_remark(seen: &InSentence<'_>) -> bool {
    let rest = claim::before_reasons(seen.after);
    seen.mention.sort != ValueSort::Letter && language::senses(rest).any(&[Sense::Contrast, Sense::Correction])
}

/// Whether the claim of a number goes on to another: `16 minus 7`, `9 eggs, which sell for $18`. One in its reasons,
/// in brackets or denied outright is none.
pub(super) fn has_other_number(seen: &InSentence<'_>, later: &[InSentence<'_>]) -> bool {
    let claim = claim::before_reasons(seen.after);
    let claim = claim.split(" (").next().unwrap_or(claim);
    let is_inside =
        |other: &&InSentence<'_>| ((other.mention.span.start - seen.mention.whole.end) as usize) < claim.len();
    let differs = |other: &InSentence<'_>| {
        other.mention.value != seen.mention.value && !language::last(other.before).has(Sense::Denial)
    };
    seen.is_number() && later.iter().filter(is_inside).any(differs)
}

/// `Not 3, but 4.`
pub(super) fn is_instead(seen: &InSentence<'_>) -> bool {
    seen.ends_sentence()
        && language::last(seen.before).has(Sense::Contrast)
        && language::first(seen.before).has(Sense::Denial)
}

/// `So, yes, it floats.`, `Based on the passage, no.`
pub(super) fn answers_after_lead(seen: &InSentence<'_>) -> bool {
    let lead = seen.before.trim_end_matches([' ', ',', '*']);
    let has_grounds = language::first(lead).has(Sense::Grounds) && !lead.contains(',') && seen.before.contains(',');
    let ends_clause = seen.ends_sentence() || seen.after.trim_start_matches('*').starts_with(',');
    seen.mention.sort == ValueSort::Boolean && ends_clause && (has_grounds || language::is(lead, Sense::Concludes))
}

/// `Draft (b) is better.`, `Stage 12 is next.`
pub(super) fn is_chosen(seen: &InSentence<'_>) -> bool {
    let is_subject = || {
        let clause = seen.before.rsplit([',', ':', ';']).next().unwrap_or_default();
        let last = language::last(clause);
        clause.chars().all(is_markup) || last.any(&[Sense::Filler, Sense::Label, Sense::Sort, Sense::Concludes])
    };
    claim::pick(seen.after) == Some(Sense::Chosen) && is_subject()
}

pub(super) fn is_in_bold(sentence: &str) -> bool {
    sentence.starts_with('*') && sentence.trim_end_matches('.').ends_with('*') && !sentence.starts_with("* ")
}

/// `is_proved` if the number is emphasised, or is what the working came to.
pub(super) fn concludes_with_number(seen: &InSentence<'_>, sentence: &str, senses: Senses, is_proved: bool) -> bool {
    let is_circumstance = language::last(seen.before).has(Sense::Circumstance) && claim::frame(seen.before).is_none();
    match senses.any(&[Sense::Concludes, Sense::Answer]) {
        // `So she has three pots after 2 days.`
        true => {
            let is_aside = is_circumstance && !language::last(seen.before).has(Sense::Completes);
            is_proved || !(senses.has(Sense::Numeral) || is_aside || claim::only_refers(seen.before))
        }
        false => {
            let is_full_sentence = sentence.trim_end_matches(is_markup).ends_with(['.', '!', '。']);
            is_proved
                && is_full_sentence
                && senses.has(Sense::Common)
                && !language::first(sentence).has(Sense::Continues)
        }
    }
}

/// A variant must be given by a verb, be praised, or end its clause: of `So A is worse`, nothing is concluded.
pub(super) fn concludes_with_variant(seen: &InSentence<'_>, senses: Senses, stands_free: bool) -> bool {
    let is_given = stands_free && claim::frame(seen.before).is_some_and(|frame| frame.subject >= Subject::Any);
    let ends_clause =
        seen.is_set_off() && claim::before_reasons(seen.after).chars().all(|c| is_markup(c) || ".!,。".contains(c));
    let is_circumstance = language::last(seen.before).has(Sense::Circumstance);
    match senses.has(Sense::Concludes) {
        true => is_given || claim::pick(seen.after).is_some() || (ends_clause && !is_circumstance),
        false => is_given && seen.is_set_off() && seen.ends_sentence(),
    }
}
