//! Which number, boolean or variant a text states: a denial, a question, a refusal, or a correction that follows vetoes
//! a statement.

use super::statements::{Ruling, Tally};
use crate::language::claim::{self, is_markup};
use crate::language::{self, Sense};
use crate::locate::{Layout, Rank};
use crate::report::{Fault, Note, Span};
use crate::slices::span_in;
use crate::sources::prose::evidence::{Afterthought, Force, Occurrence, Said, SentenceEvidence, Statement, Undenied};
use crate::sources::prose::{Passage, Prose};
use crate::sources::{Candidate, Fitting, Place, Task, finding};
use crate::{ErrorKind, RepairKind};

/// How many words open a check: `Let me double-check`.
const LONGEST_ANNOUNCEMENT: usize = 3;

/// What stands around some prose.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub is_in_callers_pair: bool,
    /// The reply has JSON that does not fit.
    pub is_beside_failure: bool,
}

/// What `span` of the reply gives as the value of the root, and where that stands.
pub(super) fn answer(task: &Task<'_>, layout: &Layout, span: Span, context: Context) -> Option<(Fitting, Span)> {
    let prose = Prose::new(task, layout)?;
    let span = Some(prose.trimmed(span)).filter(|span| span.start < span.end)?;
    if !context.is_beside_failure
        && let Some(fitting) = prose.as_one_value(span)
    {
        return Some((fitting, span));
    }
    match ruling(&prose.passage(span), context.is_in_callers_pair) {
        // Beside JSON that does not fit, a number in the prose is more likely about it than in place of it.
        Ruling::Mentioned(_) | Ruling::Stated(_, Force::Asserted) if context.is_beside_failure => None,
        ruling => reading(&prose, ruling),
    }
}

/// As [`answer`], for text after an answer: only what plainly states another counts.
pub(super) fn rival(task: &Task<'_>, layout: &Layout, span: Span) -> Option<Candidate> {
    let prose = Prose::new(task, layout)?;
    let ruling = ruling(&prose.passage(prose.trimmed(span)), false);
    if !matches!(ruling, Ruling::Stated(_, Force::Labelled | Force::Chosen | Force::LastLine | Force::Named)) {
        return None;
    }
    let (fitting, span) = reading(&prose, ruling)?;
    Some(Place::stated(span, Rank::Bare).with(finding(fitting, true)))
}

fn reading(prose: &Prose<'_>, ruling: Ruling) -> Option<(Fitting, Span)> {
    let (span, flaw) = match ruling {
        Ruling::Nothing => return None,
        Ruling::Several(span) => {
            let fault = Fault::new(ErrorKind::Ambiguous, span, "one answer", "several in the text");
            return Some((Err(fault.into()), span));
        }
        Ruling::Stated(span, _) => (span, None),
        Ruling::Mentioned(span) => (span, Some(Note { kind: RepairKind::Mention, span })),
        Ruling::Contested(span, other) => (span, Some(Note { kind: RepairKind::Rival, span: other })),
    };
    Some((prose.value_at(span, flaw), span))
}

fn ruling(passage: &Passage<'_>, is_in_callers_pair: bool) -> Ruling {
    if is_in_callers_pair && let Some(value) = passage.sole_value() {
        return Ruling::Stated(value, Force::Named);
    }
    let (ruling, said) = Memory::of(passage).ruling();
    // What stands under a later `Question:` heading never replaces the first answer.
    match (passage.before_next_question().map(|part| Memory::of(&part).ruling()), ruling) {
        (Some((Ruling::Stated(first, _), own @ Some(Said::Value(_)))), Ruling::Stated(second, _)) if own != said => {
            Ruling::Contested(first, second)
        }
        _ => ruling,
    }
}

/// What is remembered from one sentence of a passage to the next.
#[derive(Default)]
struct Memory<'t> {
    text: &'t str,
    whole: Span,
    is_short: bool,
    tally: Tally,
    /// The result of the last sum.
    result: Option<Occurrence>,
    /// The first two different values that are not denied.
    mentioned: Vec<Occurrence>,
    /// The same of those that are emphasised.
    emphasised: Vec<Occurrence>,
    /// The last value that is not denied.
    last: Option<Occurrence>,
    /// The last sentence that has a number.
    last_number: usize,
    /// The letter of the first later line that starts like an option: `B) Rome`.
    first_option: Option<Span>,
    /// The last value that a sentence concluded with, though more followed.
    concluded: Option<Occurrence>,
    /// The last such value that was set in bold, or went on to be checked.
    headline: Option<Occurrence>,
    /// Where a value is offered as an alternative to another.
    alternative: Option<Span>,
    /// The last value that the reply falls back on without stating it, and its sentence.
    afterthought: Option<(usize, Occurrence)>,
    /// The sentence after the best statement opens with a contrast.
    turns: bool,
    /// The last sentence that goes back on what stands before it.
    doubt: usize,
    /// The working after a statement only tests it.
    is_checking: bool,
}

/// Adds `new` to a list of the first two different values.
fn note_distinct(known: &mut Vec<Occurrence>, new: &Occurrence) {
    if known.len() < 2 && known.iter().all(|old| old.value != new.value) {
        known.push(new.clone());
    }
}

fn says(statement: &Statement, occurrence: &Occurrence) -> bool {
    matches!(&statement.said, Said::Value(value) if *value == occurrence.value)
}

fn differs_later(occurrence: &Occurrence, statement: &Statement) -> bool {
    occurrence.span.start > statement.span.end && !says(statement, occurrence)
}

impl<'t> Memory<'t> {
    fn of(passage: &Passage<'t>) -> Memory<'t> {
        let mut memory =
            Memory { text: passage.text(), whole: passage.span(), is_short: passage.is_short(), ..Memory::default() };
        passage.each_sentence(&mut |sentence| memory.add(sentence));
        memory
    }

    fn add(&mut self, sentence: SentenceEvidence<'_>) {
        let since = self.tally.best().map_or(0, |best| best.span.end);
        self.note_opening(sentence.index, sentence.opening);
        self.alternative = self.alternative.or(sentence.alternative);
        self.first_option = self.first_option.or(sentence.option_letter);
        if sentence.has_number {
            self.last_number = sentence.index;
        }
        sentence.values.into_iter().for_each(|value| self.note_value(value, sentence.index));
        if let Some(upshot) = sentence.upshot {
            if upshot.is_bold {
                self.headline = Some(upshot.occurrence.clone());
            }
            self.concluded = upshot.concludes.then_some(upshot.occurrence);
        }
        for statement in sentence.statements {
            // Only working since the statement before it counts, and none that merely tests that one.
            let worked_out_at = statement.worked_out_at.filter(|at| *at > since && !self.is_checking);
            self.tally.add(Statement { worked_out_at, ..statement });
        }
    }

    /// Notes how the sentence with this `index`, which starts with `opening`, bears on the statements before it.
    fn note_opening(&mut self, index: usize, opening: &str) {
        if self.tally.best().is_some_and(|best| best.sentence + 1 == index && best.force == Force::Named) {
            self.turns = language::first(opening).has(Sense::Contrast);
        }
        let announces_check =
            language::words(opening).take(LONGEST_ANNOUNCEMENT).any(|word| word.senses.has(Sense::Checks));
        if announces_check && self.concluded.is_some() && !self.is_checking {
            self.headline = self.concluded.take();
            self.is_checking = true;
        }
        self.is_checking |= self.tally.best().is_some() && language::senses(opening).has(Sense::Checks);
        if claim::doubts(opening) {
            self.doubt = index;
        }
    }

    fn note_value(&mut self, value: Undenied, index: usize) {
        let occurrence = value.occurrence;
        if value.is_result {
            self.result = Some(occurrence.clone());
        }
        note_distinct(&mut self.mentioned, &occurrence);
        if value.is_emphasised {
            note_distinct(&mut self.emphasised, &occurrence);
        }
        if value.afterthought == Afterthought::Yes || (value.afterthought == Afterthought::AfterContrast && self.turns)
        {
            self.afterthought = Some((index, occurrence.clone()));
        }
        self.last = Some(occurrence);
    }

    /// The ruling once all sentences are read, and what its statement says.
    fn ruling(&self) -> (Ruling, Option<Said>) {
        let ruling = match (self.tally.ruling(), self.tally.best(), self.alternative) {
            (Ruling::Stated(..), Some(best), _) if let Some(ruling) = self.unstated_rival(best) => ruling,
            (Ruling::Stated(..), Some(best), _) if self.is_vetoed(best) => Ruling::Mentioned(best.span),
            (Ruling::Nothing, _, Some(second)) if self.is_short => Ruling::Several(second),
            (Ruling::Nothing, ..) => self.sole_mention(),
            (ruling, ..) => ruling,
        };
        (ruling, self.tally.best().map(|best| best.said.clone()))
    }

    /// The value that a lossy reading takes.
    fn sole_mention(&self) -> Ruling {
        match (&self.mentioned[..], &self.emphasised[..]) {
            ([sole], _) | (_, [sole]) => Ruling::Mentioned(sole.span),
            _ => Ruling::Nothing,
        }
    }

    /// The ruling where a value that no statement gives cannot be passed over.
    fn unstated_rival(&self, best: &Statement) -> Option<Ruling> {
        if let Some((sentence, afterthought)) = &self.afterthought
            && *sentence > best.sentence
            && differs_later(afterthought, best)
        {
            return Some(Ruling::Contested(best.span, afterthought.span));
        }
        // `It is **12**. … So the small ones are 5.`
        let is_remark = matches!(best.force, Force::Concluded | Force::LastLine) && best.worked_out_at.is_none();
        if is_remark
            && let Some(headline) = &self.headline
            && !says(best, headline)
            && !self.text[..best.span.start as usize].ends_with('*')
        {
            return Some(Ruling::Contested(headline.span, best.span));
        }
        if let Some(rest) = self.rest_after_own_question(best) {
            return Some(Ruling::Contested(best.span, rest));
        }
        let other = self.last.as_ref().filter(|last| differs_later(last, best))?;
        if self.ends_on_other_number(best, other) {
            return Some(Ruling::Contested(best.span, other.span));
        }
        // `The answer is 14. Wait, it is 15.`
        let between = &self.text[best.span.end as usize..other.span.start as usize];
        language::senses(between).any(&[Sense::Correction, Sense::Retraction]).then_some(Ruling::Several(other.span))
    }

    /// "An answer to a question that the reply itself asks, with more text after it, is `ambiguous`": the question may
    /// be a step on the way. Gives that text.
    fn rest_after_own_question(&self, best: &Statement) -> Option<Span> {
        let before = &self.text[self.whole.start as usize..best.span.start as usize];
        let (earlier, label) = before.rsplit_once('\n')?;
        let follows_question = earlier.trim_end_matches(is_markup).ends_with(['?', '？']) && label.contains(':');
        let (_, rest) = self.after(best).split_once('\n')?;
        let goes_on =
            rest.contains(char::is_alphabetic) && !language::first(rest).any(&[Sense::Explanation, Sense::SignOff]);
        (follows_question && goes_on && !best.is_last_word).then(|| span_in(self.text, rest))
    }

    /// "So is a labelled number where the reply ends on another one that would fit": `Draft score: 7. I settle on 9.`
    fn ends_on_other_number(&self, best: &Statement, other: &Occurrence) -> bool {
        let has_label = |span: Span| self.text[..span.start as usize].trim_end_matches(is_markup).ends_with(':');
        let is_labelled = best.force == Force::Labelled && has_label(best.span) && !has_label(other.span);
        let is_number = self.text[other.span.range()].starts_with(|sign: char| sign.is_ascii_digit());
        let rest = &self.text[other.span.end as usize..self.whole.end as usize];
        is_labelled
            && is_number
            && !best.is_last_word
            && rest.chars().all(|sign| is_markup(sign) || ".!".contains(sign))
    }

    fn is_vetoed(&self, best: &Statement) -> bool {
        // `There are 2 ways to read this. Which do you mean?`
        let asks = best.force == Force::Asserted && self.after(best).contains('?');
        let is_left_behind = self.doubt > best.sentence || self.works_on(best) || self.repeats_label(best);
        asks || is_left_behind || self.declines(best) || self.takes_back(best)
    }

    /// `Label: good`, and at the end `Label:` with nothing: the first was an example, and the answer is still to come.
    fn repeats_label(&self, best: &Statement) -> bool {
        let before = &self.text[self.whole.start as usize..best.span.start as usize];
        let label = before.rsplit('\n').next().unwrap_or_default().trim_matches(is_markup);
        let last_line = self.after(best).rsplit_once('\n').map(|(_, line)| line.trim_matches(is_markup));
        label.ends_with([':', '：']) && last_line == Some(label)
    }

    fn after(&self, statement: &Statement) -> &'t str {
        &self.text[statement.span.end as usize..self.whole.end as usize]
    }

    /// `There are 4 trays. 6 * 4 = 24`: the working goes on.
    fn works_on(&self, best: &Statement) -> bool {
        let opens_text = || self.text[self.whole.start as usize..best.span.start as usize].chars().all(is_markup);
        // After `C) Rome`, a list that starts again at `A)` goes through the options, and is not the rest of one.
        let goes_on_list = self.first_option.is_some_and(|letter| !self.text[letter.range()].eq_ignore_ascii_case("a"));
        let differs = |later: &Option<Occurrence>| later.as_ref().is_some_and(|later| differs_later(later, best));
        match best.force {
            Force::Asserted if !self.is_short && self.mentioned.len() > 1 => true,
            Force::Asserted => self.last_number > best.sentence,
            Force::Labelled if goes_on_list && opens_text() => differs(&self.last),
            Force::Labelled => differs(&self.result),
            _ => false,
        }
    }

    /// Whether the text declines or refuses after the statement or, for a weak one, anywhere.
    fn declines(&self, best: &Statement) -> bool {
        let is_final_choice = best.is_last_word && best.force == Force::Chosen;
        if self.is_short && best.force < Force::Named && !is_final_choice {
            let senses = language::senses(claim::before_reasons(&self.text[self.whole.range()]));
            return senses.any(&[Sense::Decline, Sense::Refusal, Sense::Request]);
        }
        let mut later = self.after(best);
        // The rest of a letter's line is the text of its option.
        let is_letter = matches!(self.text.as_bytes()[best.span.range()], [letter] if letter.is_ascii_alphabetic());
        if is_letter && later.starts_with([')', '*']) {
            later = later.split_once('\n').map_or("", |(_, rest)| rest);
        }
        language::senses(later).any(&[Sense::Decline, Sense::Refusal])
    }

    fn takes_back(&self, best: &Statement) -> bool {
        // In `No, that is wrong.` the two say the same.
        let is_no = best.said == Said::Value(false.to_string());
        language::words(self.after(best)).skip(usize::from(is_no)).any(|word| word.senses.has(Sense::Retraction))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Schema;
    use crate::schema::shape::Shapes;
    use crate::sources::prose::Wanted;

    fn check(schema: &str, rows: &[(&str, &str)]) {
        let schema: Schema = serde_json::from_str(schema).unwrap();
        let wanted = Wanted::of(schema.shapes(), Shapes::ROOT);
        for (text, meaning) in rows {
            let said = match ruling(&Passage::new(text, Span::new(0, text.len()), &wanted), false) {
                Ruling::Stated(span, _) => &text[span.range()],
                Ruling::Several(_) | Ruling::Contested(..) => "several",
                Ruling::Mentioned(_) | Ruling::Nothing => "nothing",
            };
            assert_eq!(said, *meaning, "{text}");
        }
    }

    #[test]
    fn each_way_to_state_a_number() {
        check(
            r#"{"type": "integer"}"#,
            &[
                ("Blorp 3 zag \\boxed{24}", "24"),
                ("Blorp 3 zag.\nOdpowiedź: 24", "24"),
                ("So the answer is: 6 * 4 = 24", "24"),
                ("I count 3.", "3"),
                ("A tray holds 6.\nSo she has *24* pots in 4 trays.", "24"),
                ("She has 6 * 4 = 24 pots. That is all she owns. Nothing is left. The shed holds 24 pots.", "24"),
            ],
        );
    }

    #[test]
    fn what_states_no_number() {
        check(
            r#"{"type": "integer"}"#,
            &[
                ("Blorp **3** zag.", "nothing"),
                ("So she has three pots after 2 days.", "nothing"),
                ("So 24 pots fill 4 trays.", "nothing"),
                ("Sorry, I couldn't answer. There were 3 files.", "nothing"),
                ("The answer is 14. Wait, it is 15.", "several"),
                ("Clarity: 8\nDepth: 5", "several"),
            ],
        );
    }

    #[test]
    fn variants() {
        check(
            r#"{"enum": ["Draft (a)", "Draft (b)", "C"]}"#,
            &[
                ("Draft (a) is vague. Therefore, Draft (b) is better than Draft (a).", "Draft (b)"),
                ("Therefore, Draft (a) is worse than Draft (b).", "nothing"),
                ("So take vitamin C.", "nothing"),
                ("Verdict: partly C", "partly C"),
            ],
        );
    }
}
