//! What is remembered from one sentence to the next, and what in it vetoes a statement.

use super::mentions::Mention;
use super::seen::{Seen, is_in_bold};
use super::tally::{Force, Said, Statement, Tally, Verdict};
use crate::language::claim::{self, is_markup};
use crate::language::{self, Sense};
use crate::report::Span;

/// How many words open a check: `Let me double-check`.
const LONGEST_ANNOUNCEMENT: usize = 3;

#[derive(Default)]
pub(super) struct Memory {
    pub tally: Tally,
    /// The result of the last sum, and where that stands.
    result: Option<(String, u32)>,
    /// The first two different candidates that are not denied, and the same of those that are emphasised.
    mentioned: [Vec<(String, Span)>; 2],
    /// The last candidate that is not denied.
    pub last: Option<(String, Span)>,
    /// The last sentence that has a number.
    pub last_number: usize,
    /// The letter of the first later line that starts like an option: `B) Rome`.
    pub first_option: Option<Span>,
    /// The last value that a sentence concluded with, though more followed.
    concluded: Option<(String, Span)>,
    /// The last such value that was set in bold, or went on to be checked.
    headline: Option<(String, Span)>,
    /// Where a candidate is offered as an alternative to another.
    pub alternative: Option<Span>,
    /// The last candidate that the reply falls back on without stating it, and its sentence.
    pub afterthought: Option<(usize, (String, Span))>,
    /// The sentence after the best statement opens with a contrast.
    pub turns: bool,
    /// The last sentence that goes back on what stands before it.
    doubt: usize,
    /// The working after a statement only tests it.
    pub is_checking: bool,
}

impl Memory {
    pub fn note(&mut self, seen: &Seen<'_>) {
        let Mention { value, span, .. } = seen.mention;
        if seen.mention.is_result() {
            self.result = Some((value.clone(), span.start));
        }
        self.last = Some((value.clone(), *span));
        let counts = [true, seen.is_emphasised()];
        for (known, _) in self.mentioned.iter_mut().zip(counts).filter(|(known, counts)| *counts && known.len() < 2) {
            if known.iter().all(|(other, _)| other != value) {
                known.push((value.clone(), *span));
            }
        }
    }

    /// Notes the one candidate of the `sentence` with this `index`, if that opens the reply with it or concludes.
    pub fn note_result(&mut self, seen: &Seen<'_>, sentence: &str, index: usize) {
        let concludes = language::first(sentence).has(Sense::Concludes);
        if (index > 0 && !concludes) || claim::frame(seen.before).is_none() || seen.is_denied(false) {
            return;
        }
        let result = Some((seen.mention.value.clone(), seen.mention.span));
        if seen.is_emphasised() || is_in_bold(sentence) {
            self.headline = result.clone();
        }
        self.concluded = result.filter(|_| concludes);
    }

    pub fn has_worked_out(&self, mention: &Mention, since: u32) -> bool {
        self.result.as_ref().is_some_and(|(value, at)| *value == mention.value && *at > since)
    }

    /// The candidate that a lossy reading takes.
    fn sole_mention(&self) -> Verdict {
        let sole = self.mentioned.iter().find(|known| known.len() == 1);
        sole.map_or(Verdict::Nothing, |known| Verdict::Mentioned(known[0].1))
    }

    /// Notes how the sentence with this `index`, which starts with `opening`, bears on the statements before it.
    pub fn begin(&mut self, index: usize, opening: &str) {
        if self.tally.best().is_some_and(|best| best.sentence + 1 == index && best.force == Force::Named) {
            self.turns = language::first(opening).has(Sense::Contrast);
        }
        let announces_check =
            language::words(opening).take(LONGEST_ANNOUNCEMENT).any(|word| word.senses.has(Sense::Checks));
        if announces_check && self.concluded.is_some() && !self.is_checking {
            (self.headline, self.is_checking) = (self.concluded.take(), true);
        }
        self.is_checking |= self.tally.best().is_some() && language::senses(opening).has(Sense::Checks);
        self.doubt = if claim::doubts(opening) { index } else { self.doubt };
    }

    /// The verdict on `whole` of `text`, once all its sentences are read.
    pub fn verdict(&self, text: &str, whole: Span, is_short: bool) -> Verdict {
        match (self.tally.verdict(), self.tally.best()) {
            (verdict @ Verdict::Stated(..), Some(best)) => self.veto(best, text, whole, is_short).unwrap_or(verdict),
            (Verdict::Nothing, _) => {
                self.alternative.filter(|_| is_short).map_or(self.sole_mention(), Verdict::Several)
            }
            (verdict, _) => verdict,
        }
    }

    /// The verdict on a statement, given what follows it and, for a weak one, what surrounds it.
    fn veto(&self, best: &Statement, text: &str, whole: Span, is_short: bool) -> Option<Verdict> {
        let later = &text[best.span.end as usize..whole.end as usize];
        let differs =
            |(value, span): &&(String, Span)| span.start > best.span.end && best.said != Said::Value(value.clone());
        let afterthought = self.afterthought.as_ref().filter(|(sentence, _)| *sentence > best.sentence);
        if let Some((_, span)) = afterthought.map(|(_, candidate)| candidate).filter(differs) {
            return Some(Verdict::Contested(best.span, *span));
        }
        // `It is **12**. … So the small ones are 5.`
        let is_remark = matches!(best.force, Force::Concluded | Force::LastLine) && !best.is_worked_out;
        if let Some((value, span)) = self.headline.as_ref().filter(|_| is_remark)
            && best.said != Said::Value(value.clone())
            && !text[..best.span.start as usize].ends_with('*')
        {
            return Some(Verdict::Contested(*span, best.span));
        }
        let other = self.last.as_ref().filter(differs);
        if let Some((_, span)) = other
            && language::senses(&text[best.span.end as usize..span.start as usize])
                .any(&[Sense::Correction, Sense::Retraction])
        {
            return Some(Verdict::Several(*span));
        }
        let opens_text = || text[whole.start as usize..best.span.start as usize].chars().all(is_markup);
        // After `C) Rome`, a list that starts again at `A)` goes through the options, and is not the rest of one.
        let goes_on_list = self.first_option.is_some_and(|letter| !text[letter.range()].eq_ignore_ascii_case("a"));
        // `There are 4 trays. 6 * 4 = 24`: the working goes on.
        let works_on = match best.force {
            Force::Asserted if !is_short && self.mentioned[0].len() > 1 => true,
            Force::Asserted => self.last_number > best.sentence,
            Force::Labelled if goes_on_list && opens_text() => other.is_some(),
            Force::Labelled => self
                .result
                .as_ref()
                .is_some_and(|(value, at)| *at > best.span.end && best.said != Said::Value(value.clone())),
            _ => false,
        };
        let is_weak = is_short && best.force < Force::Named && !(best.is_last_word && best.force == Force::Chosen);
        // The rest of a letter's line is the text of its option.
        let is_letter = matches!(text.as_bytes()[best.span.range()], [letter] if letter.is_ascii_alphabetic());
        let beyond = if is_letter && later.starts_with([')', '*']) {
            later.split_once('\n').map_or("", |(_, rest)| rest)
        } else {
            later
        };
        let around = if is_weak { &text[whole.range()] } else { beyond };
        let senses = language::senses(if is_weak { claim::before_reasons(around) } else { around });
        // `There are 2 ways to read this. Which do you mean?`
        let asks = best.force == Force::Asserted && later.contains('?');
        let is_vetoed = asks
            || works_on
            || self.doubt > best.sentence
            || senses.any(&[Sense::Decline, Sense::Refusal])
            || (is_weak && senses.has(Sense::Request));
        // In `No, that is wrong.` the two say the same.
        let is_no = best.said == Said::Value(false.to_string());
        let is_taken_back =
            language::words(later).skip(usize::from(is_no)).any(|word| word.senses.has(Sense::Retraction));
        (is_vetoed || is_taken_back).then_some(Verdict::Mentioned(best.span))
    }
}
