//! The ways in which a sentence states a value.

use super::marks::{self, Mark};
use super::memory::Memory;
use super::mentions::{Mention, Wanted};
use super::seen::{
    Seen, answers_after_lead, concludes_with_number, concludes_with_variant, has_other_number, has_remark, is_chosen,
    is_in_bold, is_instead,
};
use super::sentences::{self, Sentence};
use super::tally::{Force, Said, Statement, Verdict};
use crate::language::claim::{self, Candidate, Frame, Subject, is_markup};
use crate::language::{self, Sense, Senses};
use crate::report::Span;
use crate::slices::{head, span_in, tail, trimmed};

/// A reply of no more than this asserts whatever it says.
const SHORT_SENTENCES: usize = 3;
const SHORT_BYTES: usize = 300;
/// How much of a sentence on each side of a candidate is read.
const LONGEST_CONTEXT: usize = 200;
/// A sentence with more candidates than this is a list of them, and only its last few are read.
const MOST_MENTIONS: usize = 16;
/// How many words a label may give in place of a value.
const LONGEST_OTHER: usize = 3;
const DECLINES: &[Sense] = &[Sense::Decline, Sense::Refusal, Sense::Request];

/// What holds for a whole text.
struct Text<'a> {
    text: &'a str,
    span: Span,
    wanted: &'a Wanted<'a>,
    /// It is in a language that has a table.
    is_known: bool,
    is_short: bool,
    /// Where its closing sentence starts.
    closing: u32,
}

impl<'a> Text<'a> {
    fn new(text: &'a str, span: Span, wanted: &'a Wanted<'a>) -> Text<'a> {
        const SAMPLE: usize = 400;
        let (mut count, mut closing) = (0, Span { end: span.start, ..span });
        for sentence in sentences::of(text, span) {
            let is_offer = text[sentence.span.range()].ends_with('?');
            let trails = sentences::only_trails(text, closing, sentence.span)
                && (is_offer || wanted.find(text, sentence.span).is_empty());
            (count, closing) = (count + 1, if trails { closing } else { sentence.span });
        }
        let samples = [head(text.trim_start(), SAMPLE), tail(&text[..span.end as usize], SAMPLE)];
        let is_known =
            samples.iter().any(|sample| language::senses(sample).any(&[Sense::Common, Sense::Answer, Sense::Label]));
        Text {
            text,
            span,
            wanted,
            is_known,
            is_short: count <= SHORT_SENTENCES && span.range().len() <= SHORT_BYTES,
            closing: closing.start,
        }
    }

    fn see<'m>(&self, mention: &'m Mention, within: Span) -> Seen<'m>
    where
        'a: 'm,
    {
        let before =
            tail(&self.text[within.start as usize..mention.whole.start.max(within.start) as usize], LONGEST_CONTEXT);
        Seen {
            mention,
            before,
            after: head(&self.text[mention.whole.end as usize..within.end as usize], LONGEST_CONTEXT),
        }
    }

    fn stands_free(&self, seen: &Seen<'_>) -> bool {
        seen.has_options_text() || claim::stands_free(seen.after, seen.mention.candidate, self.is_known)
    }

    /// The candidate after the one at `index`, if the two are offered together: `3 or 4`.
    fn alternative(&self, mentions: &[Mention], index: usize) -> Option<Span> {
        let (first, second) = (&mentions[index], mentions.get(index + 1)?);
        let gap = &self.text[first.whole.end as usize..second.whole.start as usize];
        (first.value != second.value && claim::joins(gap, first.candidate)).then_some(second.span)
    }

    /// What a mark or a label gives, which must be a value and no more, or a sentence about one number.
    fn held(&self, content: Span) -> (Said, Span) {
        let mentions = self.wanted.find(self.text, content);
        if let Some(second) = (0..mentions.len()).find_map(|index| self.alternative(&mentions, index)) {
            return (Said::Several, second);
        }
        let is_value = |seen: &Seen<'_>| {
            let is_all = (seen.opens_sentence() || seen.is_assigned()) && self.stands_free(seen) && !has_remark(seen);
            let is_framed =
                claim::frame(seen.before).is_some_and(|frame| frame.subject >= Subject::Any) && self.stands_free(seen);
            let is_sentence = seen.is_number() && language::senses(&self.text[content.range()]).has(Sense::Common);
            // `photosynthesis (B)`
            let is_bracketed = seen.mention.candidate == Candidate::Letter
                && seen.before.ends_with(" (")
                && seen.ends_sentence()
                && language::last(seen.before) == Senses::NONE;
            let is_sole = mentions.len() == 1 || (is_all && seen.mention.candidate == Candidate::Letter);
            is_sole
                && (is_all || is_framed || is_sentence || is_bracketed)
                && !seen.is_denied(false)
                && !seen.is_unsure()
        };
        match mentions.first().filter(|first| is_value(&self.see(first, content))) {
            Some(mention) => (Said::Value(mention.value.clone()), mention.span),
            None => (Said::Other, span_in(self.text, self.text[content.range()].trim_matches(is_markup_or_stop))),
        }
    }

    /// The force that the words right around a candidate give it.
    fn force(&self, seen: &Seen<'_>, sentence: Sentence) -> Option<Force> {
        let (is_opening, is_closing) = (sentence.span.start <= self.span.start, sentence.span.start == self.closing);
        let line = if is_closing { Force::LastLine } else { Force::Listed };
        let is_value = || self.stands_free(seen) && !has_remark(seen);
        let is_bare = seen.opens_sentence() && (!seen.mention.is_result() || is_opening);
        match claim::frame(seen.before) {
            Some(Frame { subject: Subject::Answer, is_label }) => {
                let needs_end = is_label || !matches!(seen.mention.candidate, Candidate::Number | Candidate::Letter);
                (!needs_end || is_value() || is_chosen(seen)).then_some(Force::Named)
            }
            Some(Frame { subject: Subject::Label, is_label: true }) => is_value().then_some(line.max(Force::Labelled)),
            Some(Frame { is_label: true, .. }) => {
                (sentence.is_line && is_value() && !seen.mention.is_result()).then_some(line)
            }
            _ if seen.is_number() && claim::awards(seen.before, seen.after) => Some(Force::Labelled),
            Some(Frame { subject, .. }) if subject >= Subject::Any && (seen.is_number() || self.stands_free(seen)) => {
                // In the working, `the result is 12` is a step.
                let is_labelled = subject == Subject::Label && (self.is_short || is_opening || !seen.is_number());
                if is_labelled && seen.is_set_off() {
                    Some(Force::Labelled)
                } else {
                    // `The statement is false.`, and then the reasons.
                    let heads_reply = is_opening && !seen.is_number() && seen.is_set_off() && seen.ends_sentence();
                    (self.is_short || heads_reply).then_some(Force::Asserted)
                }
            }
            _ if self.is_short && is_instead(seen) => Some(Force::Asserted),
            _ if (is_opening || is_closing) && answers_after_lead(seen) => Some(Force::Labelled),
            // `48 / 2 = 24` may be the first step.
            _ if is_bare && seen.mention.is_result() && !is_closing => seen.ends_sentence().then_some(Force::Asserted),
            _ if is_chosen(seen) => (!seen.is_number() || self.is_short || is_closing).then_some(Force::Chosen),
            _ if is_bare && is_opening && self.opens_reply(seen, is_closing) => Some(line.max(Force::Labelled)),
            _ if is_bare && sentence.is_line => {
                (seen.ends_sentence() || (seen.is_number() && is_closing && is_value())).then_some(line)
            }
            _ => None,
        }
    }

    /// `Yes, it does.`, `B) The moon`, or a value on the first line with known words after it.
    fn opens_reply(&self, seen: &Seen<'_>, is_all: bool) -> bool {
        let rest = seen.after.trim_start_matches(is_markup);
        let has_reason = || language::first(rest).any(&[Sense::Reason, Sense::Common]) && self.stands_free(seen);
        match seen.mention.candidate {
            _ if seen.ends_sentence() => is_all || self.is_known || seen.mention.candidate == Candidate::Letter,
            Candidate::Boolean => {
                let next = language::first(rest);
                // `Yes, I can tell you that. …`
                let is_of_task = !is_all && next.has(Sense::Speaker) && !language::senses(rest).has(Sense::Reports);
                (rest.starts_with([',', '，', '—', '–', '-', ';']) || next.has(Sense::Pronoun)) && !is_of_task
            }
            Candidate::Letter => seen.after.starts_with([')', '.', ':']),
            _ if is_all && self.stands_free(seen) && !has_remark(seen) && !rest.starts_with([',', '—', '–', '-']) => {
                true
            }
            _ => rest.starts_with([',', '—', '–', '-']) && has_reason() || language::first(rest).has(Sense::Reason),
        }
    }

    /// The one candidate that the closing sentence concludes with.
    fn conclusion<'m>(&self, sentence: Sentence, all: &'m [Seen<'m>], memory: &Memory) -> Option<&'m Seen<'m>> {
        let whole = &self.text[sentence.span.range()];
        let claim =
            claim::before_reasons_of(whole, all.first()?.mention.span.start as usize - sentence.span.start as usize);
        let is_proved = |seen: &Seen<'_>| seen.is_emphasised() || memory.has_worked_out(seen.mention, 0);
        let is_candidate = |seen: &&Seen<'_>| {
            let is_inside = ((seen.mention.span.start - sentence.span.start) as usize) < claim.len();
            // A number that is denied or a bound is still one that the sentence holds.
            is_inside
                && (seen.is_number()
                    || (!seen.is_denied(false) && (seen.is_set_off() || claim::frame(seen.before).is_some())))
        };
        let sole = |candidates: &mut dyn Iterator<Item = &'m Seen<'m>>| {
            let first = candidates.next()?;
            candidates.filter(|other| other.mention.value != first.mention.value).count().eq(&0).then_some(first)
        };
        let mut candidates = all.iter().filter(is_candidate);
        let seen = sole(&mut candidates.clone())
            .or_else(|| sole(&mut (&mut candidates).filter(|seen| seen.is_emphasised())))?;
        let senses = language::senses(claim);
        let is_finished = whole.trim_end_matches(is_markup).ends_with(['.', '!', '。']) || self.stands_free(seen);
        let is_vetoed =
            seen.is_denied(is_proved(seen)) || seen.is_unsure() || senses.any(DECLINES) || seen.ends_check();
        let holds = match seen.mention.candidate {
            Candidate::Number => concludes_with_number(seen, whole, senses, is_proved(seen) || is_in_bold(whole)),
            _ => concludes_with_variant(seen, senses, self.stands_free(seen)),
        };
        (is_finished && !is_vetoed && holds).then_some(seen)
    }

    /// Whether a candidate, though nothing states it, cannot be passed over for an earlier statement: `Well, no.`,
    /// `…, so I'd take A.`, or the number that the reply ends on after `But that counts some twice.`
    fn is_afterthought(&self, seen: &Seen<'_>, sentence: Sentence, memory: &Memory) -> bool {
        let is_closing = sentence.span.start == self.closing && !seen.is_unsure();
        match seen.mention.candidate {
            Candidate::Number => is_closing && memory.turns,
            Candidate::Boolean if self.is_short && seen.is_clause() => true,
            _ => is_closing && seen.ends_sentence() && language::senses(seen.before).has(Sense::Concludes),
        }
    }

    /// Adds the statements of the sentence with this `index`, in which `marks` start.
    fn read(&self, sentence: Sentence, index: usize, marks: &[Mark], memory: &mut Memory) {
        let mut mentions = self.wanted.find(self.text, sentence.span);
        mentions.drain(..mentions.len().saturating_sub(MOST_MENTIONS));
        let all: Vec<Seen<'_>> = mentions.iter().map(|mention| self.see(mention, sentence.span)).collect();
        let since = memory.tally.best().map_or(0, |best| best.span.end);
        let mut found: Vec<(Said, Span, Force)> =
            marks.iter().filter_map(|mark| self.marked(*mark, sentence)).collect();
        let is_marked = !found.is_empty();
        memory.begin(index, head(&self.text[sentence.span.range()], LONGEST_CONTEXT));
        for (at, seen) in all.iter().enumerate() {
            let (alternative, is_denied) = (self.alternative(&mentions, at), seen.is_denied(false));
            memory.alternative = memory
                .alternative
                .or(alternative.filter(|_| !language::senses(seen.before).any(&[Sense::Denial, Sense::Request])));
            memory.last_number = if seen.is_number() { index } else { memory.last_number };
            if is_denied {
                continue;
            }
            memory.note(seen);
            if self.is_afterthought(seen, sentence, memory) {
                memory.afterthought = memory.last.clone().map(|candidate| (index, candidate));
            }
            let starts_line = self.text[..sentence.span.start as usize].trim_end_matches(' ').ends_with('\n');
            let is_letter = seen.mention.candidate == Candidate::Letter;
            if starts_line && seen.opens_sentence() && is_letter && seen.after.starts_with([')', '.']) {
                memory.first_option.get_or_insert(seen.mention.span);
            }
            let is_open =
                |force: &Force| !is_marked && !seen.is_unsure() && (*force > Force::Asserted || !seen.ends_check());
            let is_second = at > 0 && self.alternative(&mentions, at - 1).is_some();
            let force = match alternative {
                Some(_) => claim::frame(seen.before)
                    .filter(|frame| frame.subject >= Subject::Label)
                    .map(|frame| force_of(frame.subject)),
                None => self.force(seen, sentence).filter(|_| !is_second && !has_other_number(seen, &all[at + 1..])),
            };
            let said = alternative
                .map_or((Said::Value(seen.mention.value.clone()), seen.mention.span), |second| (Said::Several, second));
            found.extend(force.filter(is_open).map(|force| (said.0, said.1, force)));
        }
        if let [seen] = &all[..] {
            memory.note_result(seen, &self.text[sentence.span.range()], index);
        }
        let is_closing = sentence.span.start == self.closing;
        let strongest = found.iter().map(|(_, _, force)| *force).max();
        let may_conclude = is_closing && strongest < Some(Force::Chosen);
        if let Some(seen) = may_conclude.then(|| self.conclusion(sentence, &all, memory)).flatten() {
            found = vec![(Said::Value(seen.mention.value.clone()), seen.mention.span, Force::Concluded)];
        } else if strongest < Some(Force::Labelled) {
            // In `Response A: 6/10`, the label is itself a candidate.
            let follows_no_candidate = |(said, span, _): &(Said, Span, Force)| {
                *said != Said::Other
                    || all.first().is_none_or(|seen| !seen.opens_sentence() || seen.mention.span.end > span.start)
            };
            found.extend(self.brought_in(sentence, is_closing).filter(follows_no_candidate));
        }
        found.retain(|(_, span, _)| !claim::is_disowned(self.lead(sentence, *span)));
        let mut from = sentence.span.start;
        for (said, span, force) in found {
            let lead = tail(
                self.text.get(std::mem::replace(&mut from, span.end) as usize..span.start as usize).unwrap_or_default(),
                LONGEST_CONTEXT,
            );
            let senses = language::senses(lead);
            let concludes = senses.has(Sense::Concludes) && !senses.has(Sense::Condition);
            let is_last_word = concludes || senses.has(Sense::Final) || lead.ends_with("#### ");
            let is_worked_out = !memory.is_checking
                && mentions.iter().any(|mention| mention.span == span && memory.has_worked_out(mention, since));
            memory.tally.add(Statement { said, span, force, sentence: index, is_last_word, is_worked_out });
        }
    }

    /// The part of `sentence` before `span`.
    fn lead(&self, sentence: Sentence, span: Span) -> &'a str {
        tail(&self.text[sentence.span.start as usize..span.start.max(sentence.span.start) as usize], LONGEST_CONTEXT)
    }

    fn marked(&self, mark: Mark, sentence: Sentence) -> Option<(Said, Span, Force)> {
        let before = self.lead(sentence, Span::new(mark.start, mark.start));
        let after = head(
            self.text.get(mark.content.end as usize..sentence.span.end as usize).unwrap_or_default(),
            LONGEST_CONTEXT,
        );
        // In a formula, `5!` is 120.
        let is_factorial = self.text[mark.content.range()].ends_with('!') && self.text.as_bytes()[mark.start] == b'\\';
        let (said, span) = if is_factorial {
            (Said::Other, Span { end: mark.content.end + 1, ..mark.content })
        } else {
            self.held(mark.content)
        };
        let is_denied = claim::is_denied(before, "", Candidate::Number, true) && !before.trim_end().ends_with('>');
        let is_asked = after.trim_end_matches(is_markup).ends_with('?');
        let counts = mark.sort == marks::Sort::Answer || matches!(said, Said::Value(_));
        let force = if mark.sort == marks::Sort::Label { Force::Labelled } else { Force::Named };
        (counts && !is_denied && !is_asked && span.start < span.end).then_some((said, span, force))
    }

    /// What `The answer is` or `Verdict:` brings in, where no candidate follows it directly.
    fn brought_in(&self, sentence: Sentence, is_closing: bool) -> Option<(Said, Span, Force)> {
        let whole = &self.text[sentence.span.range()];
        let (start, frame) =
            claim::lead_in(whole).filter(|(start, _)| !claim::is_unsure(&whole[..*start], &whole[*start..]))?;
        let content = span_in(self.text, claim::before_reasons(&whole[start..]));
        let words = language::words(&self.text[content.range()]).take(LONGEST_OTHER + 1).count();
        match self.held(content) {
            (said @ Said::Value(_), span) => {
                (is_closing && frame.subject == Subject::Answer).then_some((said, span, Force::Concluded))
            }
            // A longer text may be the start of the working.
            (said, span) => {
                let is_given =
                    words > 0 && (words <= LONGEST_OTHER || (is_closing && frame.subject == Subject::Answer));
                let is_declined = language::senses(whole).any(DECLINES);
                (is_given && !is_declined && span.start < span.end).then_some((said, span, force_of(frame.subject)))
            }
        }
    }

    /// The verdict, and what its statement says.
    fn verdict(&self) -> (Verdict, Option<Said>) {
        let (mut memory, mut marks) = (Memory::default(), marks::of(self.text, self.span).peekable());
        for (index, sentence) in sentences::of(self.text, self.span).enumerate() {
            let own: Vec<Mark> =
                std::iter::from_fn(|| marks.next_if(|mark| mark.start < sentence.span.end as usize)).collect();
            self.read(sentence, index, &own[own.len().saturating_sub(MOST_MENTIONS)..], &mut memory);
        }
        (memory.verdict(self.text, self.span, self.is_short), memory.tally.best().map(|best| best.said.clone()))
    }

    /// The text up to where the model runs on into a task of its own making.
    fn before_next_task(&self) -> Option<Span> {
        let lines = self.text[self.span.range()].lines();
        let task = lines.skip(1).find(|line| claim::poses_task(head(line, LONGEST_CONTEXT)))?;
        Some(trimmed(self.text, Span { end: span_in(self.text, task).start, ..self.span }))
    }
}

fn is_markup_or_stop(c: char) -> bool {
    c.is_whitespace() || "*`$.。".contains(c)
}

fn force_of(subject: Subject) -> Force {
    if subject == Subject::Answer { Force::Named } else { Force::Labelled }
}

/// What `span` of `text` says. With `is_marked`, it is the content of the caller's tag pair.
pub(super) fn verdict(text: &str, span: Span, wanted: &Wanted<'_>, is_marked: bool) -> Verdict {
    let reader = Text::new(text, span, wanted);
    if let Some((Said::Value(_), value)) = (is_marked && reader.is_short).then(|| reader.held(span)) {
        return Verdict::Stated(value, Force::Named);
    }
    let (verdict, said) = reader.verdict();
    let earlier = reader.before_next_task().map(|part| Text::new(text, part, wanted).verdict());
    match (earlier, verdict) {
        (Some((Verdict::Stated(first, _), own @ Some(Said::Value(_)))), Verdict::Stated(second, _)) if own != said => {
            Verdict::Contested(first, second)
        }
        _ => verdict,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Schema;
    use crate::schema::shape::Shapes;

    fn check(schema: &str, rows: &[(&str, &str)]) {
        let schema: Schema = serde_json::from_str(schema).unwrap();
        let wanted = Wanted::of(schema.shapes(), Shapes::ROOT);
        for (text, meaning) in rows {
            let said = match verdict(text, Span::new(0, text.len()), &wanted, false) {
                Verdict::Stated(span, _) => &text[span.range()],
                Verdict::Several(_) | Verdict::Contested(..) => "several",
                Verdict::Mentioned(_) | Verdict::Nothing => "nothing",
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
