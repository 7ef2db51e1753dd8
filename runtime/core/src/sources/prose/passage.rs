//! The ways in which a sentence states a value.

use super::evidence::{Afterthought, Force, Occurrence, Said, SentenceEvidence, Statement, Undenied, Upshot};
use super::in_sentence::{
    InSentence, answers_after_lead, concludes_with_number, concludes_with_variant, has_other_number, has_remark,
    is_chosen, is_in_bold, is_instead,
};
use super::marks::{self, Mark};
use super::mentions::{Mention, Wanted};
use super::sentences::{self, Sentence};
use crate::language::claim::{self, Framing, Subject, ValueSort, is_markup};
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

/// A span of prose, and what holds for all of it.
pub(crate) struct Passage<'a> {
    text: &'a str,
    span: Span,
    wanted: &'a Wanted<'a>,
    /// It is in a language that has a table.
    is_known: bool,
    is_short: bool,
    /// Where its closing sentence starts.
    closing: u32,
}

impl<'a> Passage<'a> {
    pub fn new(text: &'a str, span: Span, wanted: &'a Wanted<'a>) -> Passage<'a> {
        const SAMPLE: usize = 400;
        let mut count = 0;
        let mut closing = Span { end: span.start, ..span };
        for sentence in sentences::of(text, span) {
            let is_offer = text[sentence.span.range()].ends_with('?');
            let trails = sentences::only_trails(text, closing, sentence.span)
                && (is_offer || wanted.find(text, sentence.span).is_empty());
            count += 1;
            closing = if trails { closing } else { sentence.span };
        }
        let samples = [head(text.trim_start(), SAMPLE), tail(&text[..span.end as usize], SAMPLE)];
        let is_known =
            samples.iter().any(|sample| language::senses(sample).any(&[Sense::Common, Sense::Answer, Sense::Label]));
        Passage {
            text,
            span,
            wanted,
            is_known,
            is_short: count <= SHORT_SENTENCES && span.range().len() <= SHORT_BYTES,
            closing: closing.start,
        }
    }

    /// The whole reply, with all but its prose blanked out.
    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn span(&self) -> Span {
        self.span
    }

    pub fn is_short(&self) -> bool {
        self.is_short
    }

    /// The value that is all that a short passage holds.
    pub fn sole_value(&self) -> Option<Span> {
        if !self.is_short {
            return None;
        }
        if let (Said::Value(_), span) = self.held(self.span) { Some(span) } else { None }
    }

    fn see<'m>(&self, mention: &'m Mention, within: Span) -> InSentence<'m>
    where
        'a: 'm,
    {
        let before =
            tail(&self.text[within.start as usize..mention.whole.start.max(within.start) as usize], LONGEST_CONTEXT);
        InSentence {
            mention,
            before,
            after: head(&self.text[mention.whole.end as usize..within.end as usize], LONGEST_CONTEXT),
        }
    }

    fn stands_free(&self, seen: &InSentence<'_>) -> bool {
        seen.has_options_text() || claim::stands_free(seen.after, seen.mention.sort, self.is_known)
    }

    /// The candidate after the one at `index`, if the two are offered together: `3 or 4`.
    fn alternative(&self, mentions: &[Mention], index: usize) -> Option<Span> {
        let first = &mentions[index];
        let second = mentions.get(index + 1)?;
        let gap = &self.text[first.whole.end as usize..second.whole.start as usize];
        (first.value != second.value && claim::joins(gap, first.sort)).then_some(second.span)
    }

    /// What a mark or a label gives, which must be a value and no more, or a sentence about one number.
    fn held(&self, content: Span) -> (Said, Span) {
        let mentions = self.wanted.find(self.text, content);
        if let Some(second) = (0..mentions.len()).find_map(|index| self.alternative(&mentions, index)) {
            return (Said::Several, second);
        }
        let is_value = |seen: &InSentence<'_>| {
            let is_all = (seen.opens_sentence() || seen.is_assigned()) && self.stands_free(seen) && !has_remark(seen);
            let is_framed =
                claim::frame(seen.before).is_some_and(|frame| frame.subject >= Subject::Any) && self.stands_free(seen);
            let is_sentence = seen.is_number() && language::senses(&self.text[content.range()]).has(Sense::Common);
            // `photosynthesis (B)`
            let is_bracketed = seen.mention.sort == ValueSort::Letter
                && seen.before.ends_with(" (")
                && seen.ends_sentence()
                && language::last(seen.before) == Senses::NONE;
            let is_sole = mentions.len() == 1 || (is_all && seen.mention.sort == ValueSort::Letter);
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
    fn force(&self, seen: &InSentence<'_>, sentence: Sentence) -> Option<Force> {
        let is_opening = sentence.span.start <= self.span.start;
        match claim::frame(seen.before) {
            // `The answer is 3`, `Answer: 3`
            Some(Framing { subject: Subject::Answer, is_label }) => {
                let needs_end = is_label || !matches!(seen.mention.sort, ValueSort::Number | ValueSort::Letter);
                (!needs_end || self.is_value(seen) || is_chosen(seen)).then_some(Force::Named)
            }
            // `Score: 8`
            Some(Framing { subject: Subject::Label, is_label: true }) => {
                self.is_value(seen).then_some(self.force_of_line(sentence).max(Force::Labelled))
            }
            // `Any label: 24`
            Some(Framing { is_label: true, .. }) => {
                let is_all_of_line = sentence.is_line && self.is_value(seen) && !seen.mention.is_result();
                is_all_of_line.then_some(self.force_of_line(sentence))
            }
            // `I'd give it an 8.`
            _ if seen.is_number() && claim::awards(seen.before, seen.after) => Some(Force::Labelled),
            Some(Framing { subject, .. })
                if subject >= Subject::Any && (seen.is_number() || self.stands_free(seen)) =>
            {
                self.force_after_verb(seen, subject, is_opening)
            }
            _ => self.force_without_frame(seen, sentence, is_opening),
        }
    }

    /// Whether nothing but a reason follows the candidate in its clause.
    fn is_value(&self, seen: &InSentence<'_>) -> bool {
        self.stands_free(seen) && !has_remark(seen)
    }

    fn is_closing(&self, sentence: Sentence) -> bool {
        sentence.span.start == self.closing
    }

    fn force_of_line(&self, sentence: Sentence) -> Force {
        if self.is_closing(sentence) { Force::LastLine } else { Force::Listed }
    }

    /// `It is positive.`, `The score is 8.`
    fn force_after_verb(&self, seen: &InSentence<'_>, subject: Subject, is_opening: bool) -> Option<Force> {
        // In the working, `the result is 12` is a step.
        let may_be_step = seen.is_number() && !self.is_short && !is_opening;
        if subject == Subject::Label && !may_be_step && seen.is_set_off() {
            return Some(Force::Labelled);
        }
        // `The statement is false.`, and then the reasons.
        let heads_reply = is_opening && !seen.is_number() && seen.is_set_off() && seen.ends_sentence();
        (self.is_short || heads_reply).then_some(Force::Asserted)
    }

    fn force_without_frame(&self, seen: &InSentence<'_>, sentence: Sentence, is_opening: bool) -> Option<Force> {
        let is_closing = self.is_closing(sentence);
        if self.is_short && is_instead(seen) {
            return Some(Force::Asserted);
        }
        if (is_opening || is_closing) && answers_after_lead(seen) {
            return Some(Force::Labelled);
        }
        let is_bare = seen.opens_sentence() && (!seen.mention.is_result() || is_opening);
        // `48 / 2 = 24` may be the first step.
        if is_bare && seen.mention.is_result() && !is_closing {
            return seen.ends_sentence().then_some(Force::Asserted);
        }
        if is_chosen(seen) {
            return (!seen.is_number() || self.is_short || is_closing).then_some(Force::Chosen);
        }
        if !is_bare {
            return None;
        }
        if is_opening && self.opens_reply(seen, is_closing) {
            return Some(self.force_of_line(sentence).max(Force::Labelled));
        }
        // `24 pots`, as the last line.
        let has_counted_noun = seen.is_number() && is_closing && self.is_value(seen);
        (sentence.is_line && (seen.ends_sentence() || has_counted_noun)).then_some(self.force_of_line(sentence))
    }

    /// `Yes, it does.`, `B) The moon`, or a value on the first line with known words after it.
    fn opens_reply(&self, seen: &InSentence<'_>, is_all: bool) -> bool {
        let rest = seen.after.trim_start_matches(is_markup);
        let has_reason = || language::first(rest).any(&[Sense::Reason, Sense::Common]) && self.stands_free(seen);
        match seen.mention.sort {
            _ if seen.ends_sentence() => is_all || self.is_known || seen.mention.sort == ValueSort::Letter,
            ValueSort::Boolean => {
                let next = language::first(rest);
                // `Yes, I can tell you that. …`
                let is_of_task = !is_all && next.has(Sense::Speaker) && !language::senses(rest).has(Sense::Reports);
                // `はい、そうです。` With more sentences, a Japanese yes may only acknowledge the task.
                let has_comma = rest.starts_with([',', '，', '—', '–', '-', ';']) || (is_all && rest.starts_with('、'));
                (has_comma || next.has(Sense::Pronoun)) && !is_of_task
            }
            ValueSort::Letter => seen.after.starts_with([')', '.', ':']),
            _ if is_all && self.stands_free(seen) && !has_remark(seen) && !rest.starts_with([',', '—', '–', '-']) => {
                true
            }
            _ => rest.starts_with([',', '—', '–', '-']) && has_reason() || language::first(rest).has(Sense::Reason),
        }
    }

    /// The one candidate that the closing sentence concludes with.
    fn conclusion<'m>(
        &self,
        sentence: Sentence,
        all: &'m [InSentence<'m>],
        last_sum: &LastSum,
    ) -> Option<&'m InSentence<'m>> {
        let whole = &self.text[sentence.span.range()];
        let claim =
            claim::before_reasons_of(whole, all.first()?.mention.span.start as usize - sentence.span.start as usize);
        let is_proved =
            |seen: &InSentence<'_>| seen.is_emphasised() || last_sum.giving(seen.mention).is_some_and(|at| at > 0);
        let is_candidate = |seen: &&InSentence<'_>| {
            let is_inside = ((seen.mention.span.start - sentence.span.start) as usize) < claim.len();
            // A number that is denied or a bound is still one that the sentence holds.
            is_inside
                && (seen.is_number()
                    || (!seen.is_denied(false) && (seen.is_set_off() || claim::frame(seen.before).is_some())))
        };
        let sole = |candidates: &mut dyn Iterator<Item = &'m InSentence<'m>>| {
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
        let holds = match seen.mention.sort {
            ValueSort::Number => concludes_with_number(seen, whole, senses, is_proved(seen) || is_in_bold(whole)),
            _ => concludes_with_variant(seen, senses, self.stands_free(seen)),
        };
        (is_finished && !is_vetoed && holds).then_some(seen)
    }

    fn afterthought(&self, seen: &InSentence<'_>, sentence: Sentence) -> Afterthought {
        let is_closing = self.is_closing(sentence) && !seen.is_unsure();
        let concludes = || seen.ends_sentence() && language::senses(seen.before).has(Sense::Concludes);
        match seen.mention.sort {
            ValueSort::Number if is_closing => Afterthought::AfterContrast,
            ValueSort::Number => Afterthought::No,
            ValueSort::Boolean if self.is_short && seen.is_clause() => Afterthought::Yes,
            _ if is_closing && concludes() => Afterthought::Yes,
            _ => Afterthought::No,
        }
    }

    /// `B) Rome`, at the start of a line.
    fn starts_option(&self, seen: &InSentence<'_>, sentence: Sentence) -> bool {
        let is_letter = seen.mention.sort == ValueSort::Letter && seen.after.starts_with([')', '.']);
        let before = &self.text[..sentence.span.start as usize];
        is_letter && seen.opens_sentence() && before.trim_end_matches(' ').ends_with('\n')
    }

    /// What the words around the candidate at `at` of a sentence claim.
    fn claim_of(&self, sentence: Sentence, mentions: &[Mention], all: &[InSentence<'_>], at: usize) -> Option<Claim> {
        let seen = &all[at];
        let claim = match self.alternative(mentions, at) {
            Some(second) => {
                let frame = claim::frame(seen.before).filter(|frame| frame.subject >= Subject::Label)?;
                Claim { said: Said::Several, span: second, force: force_of(frame.subject) }
            }
            None if at > 0 && self.alternative(mentions, at - 1).is_some() => return None,
            None if has_other_number(seen, &all[at + 1..]) => return None,
            None => Claim::of(seen.mention, self.force(seen, sentence)?),
        };
        let only_checks = claim.force <= Force::Asserted && seen.ends_check();
        (!seen.is_unsure() && !only_checks).then_some(claim)
    }

    /// The evidence of the sentence with this `index`, in which `marks` start.
    fn read(&self, sentence: Sentence, index: usize, marks: &[Mark], last_sum: &mut LastSum) -> SentenceEvidence<'a> {
        let whole = &self.text[sentence.span.range()];
        let mut mentions = self.wanted.find(self.text, sentence.span);
        mentions.drain(..mentions.len().saturating_sub(MOST_MENTIONS));
        let all: Vec<InSentence<'_>> = mentions.iter().map(|mention| self.see(mention, sentence.span)).collect();
        let mut claims: Vec<Claim> = marks.iter().filter_map(|mark| self.marked(*mark, sentence)).collect();
        let is_marked = !claims.is_empty();
        let mut evidence = SentenceEvidence { index, opening: head(whole, LONGEST_CONTEXT), ..Default::default() };
        for (at, seen) in all.iter().enumerate() {
            evidence.has_number |= seen.is_number();
            if let Some(second) = self.alternative(&mentions, at)
                && !language::senses(seen.before).any(&[Sense::Denial, Sense::Request])
            {
                evidence.alternative.get_or_insert(second);
            }
            if seen.is_denied(false) {
                continue;
            }
            last_sum.note(seen.mention);
            evidence.values.push(Undenied {
                occurrence: occurrence(seen.mention),
                is_result: seen.mention.is_result(),
                is_emphasised: seen.is_emphasised(),
                afterthought: self.afterthought(seen, sentence),
            });
            if self.starts_option(seen, sentence) {
                evidence.option_letter.get_or_insert(seen.mention.span);
            }
            if !is_marked {
                claims.extend(self.claim_of(sentence, &mentions, &all, at));
            }
        }
        if let [seen] = &all[..] {
            evidence.upshot = upshot(seen, whole, index);
        }
        let mut from = sentence.span.start;
        for Claim { said, span, force } in self.with_conclusion(claims, sentence, &all, last_sum) {
            if claim::is_disowned(self.lead(sentence, span)) {
                continue;
            }
            let lead = self.text.get(from as usize..span.start as usize).unwrap_or_default();
            let is_last_word = marks_last_word(tail(lead, LONGEST_CONTEXT));
            let mention = mentions.iter().find(|mention| mention.span == span);
            let worked_out_at = mention.and_then(|mention| last_sum.giving(mention));
            evidence.statements.push(Statement { said, span, force, sentence: index, is_last_word, worked_out_at });
            from = span.end;
        }
        evidence
    }

    /// Where a sentence's `claims` are weak, what it concludes with or brings in.
    fn with_conclusion(
        &self,
        mut claims: Vec<Claim>,
        sentence: Sentence,
        all: &[InSentence<'_>],
        last_sum: &LastSum,
    ) -> Vec<Claim> {
        let strongest = claims.iter().map(|claim| claim.force).max();
        if self.is_closing(sentence)
            && strongest < Some(Force::Chosen)
            && let Some(seen) = self.conclusion(sentence, all, last_sum)
        {
            return vec![Claim::of(seen.mention, Force::Concluded)];
        }
        if strongest < Some(Force::Labelled)
            && let Some(claim) = self.brought_in(sentence, self.is_closing(sentence))
        {
            // In `Response A: 6/10`, the label is itself a candidate.
            let is_label =
                |first: &InSentence<'_>| first.opens_sentence() && first.mention.span.end <= claim.span.start;
            if claim.said != Said::Other || !all.first().is_some_and(is_label) {
                claims.push(claim);
            }
        }
        claims
    }

    /// The part of `sentence` before `span`.
    fn lead(&self, sentence: Sentence, span: Span) -> &'a str {
        tail(&self.text[sentence.span.start as usize..span.start.max(sentence.span.start) as usize], LONGEST_CONTEXT)
    }

    fn marked(&self, mark: Mark, sentence: Sentence) -> Option<Claim> {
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
        let is_denied = claim::is_denied(before, "", ValueSort::Number, true) && !before.trim_end().ends_with('>');
        let is_asked = after.trim_end_matches(is_markup).ends_with('?');
        let counts = mark.sort == marks::MarkSort::Answer || matches!(said, Said::Value(_));
        let said = if matches!(said, Said::Value(_)) && is_commented_on(before, after) { Said::Several } else { said };
        let force = if mark.sort == marks::MarkSort::Label { Force::Labelled } else { Force::Named };
        (counts && !is_denied && !is_asked && span.start < span.end).then_some(Claim { said, span, force })
    }

    /// What `The answer is` or `Verdict:` brings in, where no candidate follows it directly.
    fn brought_in(&self, sentence: Sentence, is_closing: bool) -> Option<Claim> {
        let whole = &self.text[sentence.span.range()];
        let (start, frame) =
            claim::lead_in(whole).filter(|(start, _)| !claim::is_unsure(&whole[..*start], &whole[*start..]))?;
        let content = span_in(self.text, claim::before_reasons(&whole[start..]));
        let words = language::words(&self.text[content.range()]).take(LONGEST_OTHER + 1).count();
        match self.held(content) {
            (said @ Said::Value(_), span) => (is_closing && frame.subject == Subject::Answer).then_some(Claim {
                said,
                span,
                force: Force::Concluded,
            }),
            // A longer text may be the start of the working.
            (said, span) => {
                let is_given =
                    words > 0 && (words <= LONGEST_OTHER || (is_closing && frame.subject == Subject::Answer));
                let senses = language::senses(whole);
                let is_declined = senses.any(DECLINES) || senses.has(Sense::LateDenial);
                (is_given && !is_declined && span.start < span.end).then_some(Claim {
                    said,
                    span,
                    force: force_of(frame.subject),
                })
            }
        }
    }

    /// Hands the evidence of each sentence to `take`, in their order.
    pub fn each_sentence(&self, take: &mut dyn FnMut(SentenceEvidence<'a>)) {
        let mut last_sum = LastSum::default();
        let mut marks = marks::of(self.text, self.span).peekable();
        for (index, sentence) in sentences::of(self.text, self.span).enumerate() {
            let own: Vec<Mark> =
                std::iter::from_fn(|| marks.next_if(|mark| mark.start < sentence.span.end as usize)).collect();
            take(self.read(sentence, index, &own[own.len().saturating_sub(MOST_MENTIONS)..], &mut last_sum));
        }
    }

    /// The text up to where the model runs on into a task of its own making.
    pub fn before_next_question(&self) -> Option<Passage<'a>> {
        let lines = self.text[self.span.range()].lines();
        let task = lines.skip(1).find(|line| claim::poses_question(head(line, LONGEST_CONTEXT)))?;
        let span = trimmed(self.text, Span { end: span_in(self.text, task).start, ..self.span });
        Some(Passage::new(self.text, span, self.wanted))
    }
}

/// A statement before its place in the passage is known.
struct Claim {
    said: Said,
    span: Span,
    force: Force,
}

impl Claim {
    fn of(mention: &Mention, force: Force) -> Claim {
        Claim { said: Said::Value(mention.value.clone()), span: mention.span, force }
    }
}

/// The result of the last sum so far.
#[derive(Default)]
struct LastSum(Option<Occurrence>);

impl LastSum {
    fn note(&mut self, mention: &Mention) {
        if mention.is_result() {
            self.0 = Some(occurrence(mention));
        }
    }

    /// Where it stands, if it is the value of `mention`.
    fn giving(&self, mention: &Mention) -> Option<u32> {
        self.0.as_ref().filter(|result| result.value == mention.value).map(|result| result.span.start)
    }
}

fn occurrence(mention: &Mention) -> Occurrence {
    Occurrence { value: mention.value.clone(), span: mention.span }
}

/// `seen` is the one candidate of the `sentence` with this `index`.
fn upshot(seen: &InSentence<'_>, sentence: &str, index: usize) -> Option<Upshot> {
    let concludes = language::first(sentence).has(Sense::Concludes);
    if (index > 0 && !concludes) || claim::frame(seen.before).is_none() || seen.is_denied(false) {
        return None;
    }
    let is_bold = seen.is_emphasised() || is_in_bold(sentence);
    Some(Upshot { occurrence: occurrence(seen.mention), is_bold, concludes })
}

/// Whether a comma and a further clause follow a mark that nothing calls the answer: `It prints \boxed{48}, a misprint`.
fn is_commented_on(before: &str, after: &str) -> bool {
    let after = after.strip_prefix("</").and_then(|closer| closer.split_once('>')).map_or(after, |(_, rest)| rest);
    let Some(clause) = after.trim_start_matches(is_markup).strip_prefix(',') else { return false };
    let is_put_forward =
        language::senses(before).any(&[Sense::Answer, Sense::Concludes]) || language::first(clause).has(Sense::Reason);
    clause.contains(char::is_alphabetic) && !is_put_forward
}

/// Whether the words before a value conclude with it, or mark it as final.
fn marks_last_word(lead: &str) -> bool {
    let senses = language::senses(lead);
    let concludes = senses.has(Sense::Concludes) && !senses.has(Sense::Condition);
    concludes || senses.has(Sense::Final) || lead.ends_with("#### ")
}

fn is_markup_or_stop(c: char) -> bool {
    c.is_whitespace() || "*`$.。".contains(c)
}

fn force_of(subject: Subject) -> Force {
    if subject == Subject::Answer { Force::Named } else { Force::Labelled }
}
