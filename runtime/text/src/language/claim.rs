//! What one sentence says of a number, boolean or variant in it. `before` and `after` are the rest of that sentence.

use super::{Sense, Senses, Word, senses, words};

/// How many words may stand between a frame and its value: `is [most likely option] B`.
const MOST_FILLERS: usize = 4;
/// How many words a counted noun may have: `24 [small clay pots]`.
const LONGEST_NOUN: usize = 3;
/// How near a denial must stand to veto a value that the working has proved.
const NEAR: usize = 3;

/// Signs that only decorate the value after them.
const BADGES: &str = "✅✔\u{fe0f}🟢🟡🔴⭐★☆👉";

/// The sort of a candidate, which decides what may stand around it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueSort {
    Number,
    Boolean,
    Variant,
    /// A variant of one letter, which the text of its option may follow.
    Letter,
}

/// What the subject of a frame is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// No known word: `Odpowiedź:`.
    Unknown,
    /// Anything in a known language: `It is`.
    Any,
    /// `The score is`
    Label,
    /// `The answer is`, `I choose`
    Answer,
}

/// The words before a value that give it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Framing {
    pub subject: Subject,
    /// A colon joins the two, and no verb.
    pub is_label: bool,
}

/// Whether `c` only sets a value off.
pub fn is_markup(c: char) -> bool {
    c.is_whitespace() || "*_`\"'“”‘’«»「」[](){}（）【】$\\|#".contains(c)
}

fn ends_clause(gap: &str) -> bool {
    gap.contains([',', ';', ':', '，', '；', '：', '—', '–', '!', '?'])
}

/// The words of the clause that `before` ends in, the last one first.
fn clause_before(before: &str) -> Vec<Word> {
    let mut clause = Vec::new();
    let mut end = before.len();
    for word in words(before).collect::<Vec<_>>().into_iter().rev() {
        let is_joint = word.senses.any(&[Sense::Contrast, Sense::Reason])
            || (word.senses.has(Sense::Concludes) && !word.senses.has(Sense::Filler));
        if ends_clause(&before[word.end..end]) || is_joint {
            break;
        }
        end = word.start;
        clause.push(word);
    }
    clause
}

/// `after`, up to where its reasons start.
pub fn before_reasons(after: &str) -> &str {
    &after[..words(after).find(|word| word.senses.has(Sense::Reason)).map_or(after.len(), |word| word.start)]
}

/// `sentence`, up to where the reasons for what stands at `at` start.
pub fn before_reasons_of(sentence: &str, at: usize) -> &str {
    &sentence[..at + before_reasons(&sentence[at..]).len()]
}

/// The words of the clause that `after` starts in.
fn clause_after(after: &str) -> impl Iterator<Item = Word> {
    let mut end = 0;
    words(after).take_while(move |word| {
        let gap = &after[std::mem::replace(&mut end, word.end)..word.start];
        // `rather than`
        let rules_out = word.senses.has(Sense::Bound) && word.senses.has(Sense::Denial);
        !ends_clause(gap) && !rules_out && !word.senses.any(&[Sense::Contrast, Sense::Reason, Sense::Grounds])
    })
}

fn negates(senses: Senses) -> bool {
    senses.any(&[Sense::Denial, Sense::Decline, Sense::Refusal, Sense::Inability])
}

/// Whether the value is denied, or is only a bound. With `is_proved`, a denial must stand near it, since
/// `the pupils who do not swim are 12` denies no number.
pub fn is_denied(before: &str, after: &str, sort: ValueSort, is_proved: bool) -> bool {
    let clause = clause_before(before);
    let is_number = sort == ValueSort::Number;
    let denies = |(distance, word): (usize, &Word)| {
        let is_of_noun =
            || distance >= NEAR - 1 && clause[distance..].iter().any(|word| word.senses.has(Sense::Relative));
        let reaches = distance < NEAR || !is_proved;
        negates(word.senses) && reaches && !(is_number && is_of_noun())
    };
    let nearest = clause.iter().find(|word| !word.senses.any(&[Sense::Filler, Sense::Label, Sense::Sort]));
    let is_bound =
        nearest.is_some_and(|word| word.senses.has(Sense::Bound) || (is_number && word.senses.has(Sense::NumberBound)));
    let has_sign = is_number && before.trim_end_matches([' ', '$']).ends_with(['<', '>', '≤', '≥', '≠', '±']);
    let is_rejected = clause_after(after).next().is_some_and(|word| word.senses.has(Sense::Rejection))
        || (!after.is_ascii() && senses(after).has(Sense::LateDenial));
    let is_bound_later =
        is_number && clause_after(after).take(LONGEST_NOUN).any(|word| word.senses.has(Sense::LateBound));
    clause.iter().enumerate().any(denies) || is_bound || has_sign || is_rejected || is_bound_later
}

/// Whether the clause that `before` ends in gives a view that the reply does not hold: another's (`Most think it is`),
/// or one that it denies from afar (`It is not true that the answer is`).
pub fn is_disowned(before: &str) -> bool {
    let clause = clause_before(before);
    let has = |words: &[Word], sense: Sense| words.iter().any(|word| word.senses.has(sense));
    let has_denial = |words: &[Word]| words.iter().any(|word| negates(word.senses));
    let starts_clause = |word: &Word| word.senses.any(&[Sense::Common, Sense::Relative]);
    let verb = (1..clause.len()).find(|at| clause[*at].senses.has(Sense::Reports) && starts_clause(&clause[at - 1]));
    // Neither `the pupils who said the word` nor `the claim that` reports an answer.
    let is_of_noun = |head: &[Word]| has(head, Sense::Relative) || has(&head[..head.len().min(2)], Sense::Definite);
    let reporter = verb.map(|at| &clause[at..]).filter(|head| !is_of_noun(head));
    let is_reported = reporter.is_some_and(|head| has_denial(head) || !has(head, Sense::Speaker));
    // In `since nothing else fits the answer is`, the denial belongs to the reason.
    let subject = clause.iter().position(|word| word.senses.has(Sense::Answer));
    let is_denied = subject.is_some_and(|at| has_denial(&clause[at..])) && !senses(before).has(Sense::Reason);
    is_reported || is_denied
}

/// Whether `sentence` goes back on what stands before it: `Wait, that can't be right.`
pub fn doubts(sentence: &str) -> bool {
    let mut all = words(sentence).map(|word| word.senses);
    all.next().is_some_and(|first| first.has(Sense::Correction)) && all.take(MOST_FILLERS).any(negates)
}

/// Whether the sentence asks, or holds only on a condition.
pub fn is_unsure(before: &str, after: &str) -> bool {
    let after = before_reasons(after);
    after.trim_end_matches(is_markup).ends_with(['?', '？']) || senses(before).and(senses(after)).has(Sense::Condition)
}

/// The subject that the words of `clause`, the last one first, make.
fn subject(clause: &[Word]) -> Subject {
    let is_filler = |word: &&Word| word.senses.any(&[Sense::Filler, Sense::Copula]);
    // In `the answer to this question`, the head stands before the preposition.
    let after_preposition =
        clause.windows(2).filter(|pair| pair[0].senses.has(Sense::Circumstance)).map(|pair| &pair[1]);
    let heads = clause.iter().find(|word| !is_filler(word)).into_iter().chain(after_preposition);
    let heads = heads.fold(Senses::NONE, |all, word| all.and(word.senses));
    match heads {
        _ if heads.has(Sense::Answer) => Subject::Answer,
        _ if heads.has(Sense::Label) => Subject::Label,
        _ if clause.iter().any(|word| word.senses.has(Sense::Common)) => Subject::Any,
        _ => Subject::Unknown,
    }
}

/// The frame that `before` ends in. Only markup and known words may stand between it and the value.
pub fn frame(before: &str) -> Option<Framing> {
    let is_colon = |c: char| ":：=\n".contains(c);
    let all: Vec<Word> = words(before).collect();
    let mut end = before.len();
    for word in all.iter().rev().take(MOST_FILLERS + 1) {
        let gap = &before[word.end..std::mem::replace(&mut end, word.start)];
        let gap = gap.trim_end_matches(' ').trim_end_matches("...").trim_end_matches(" -");
        if !gap.chars().all(|c| is_markup(c) || is_colon(c) || "€£¥≈~".contains(c) || BADGES.contains(c)) {
            return None;
        }
        let verb = |subject: Subject| Some(Framing { subject, is_label: false });
        if word.senses.has(Sense::Chooses) {
            return verb(Subject::Answer);
        }
        if word.senses.has(Sense::Copula) {
            let known = if word.senses.has(Sense::Common) { Subject::Any } else { Subject::Unknown };
            let in_sentence = if senses(&before[..word.start]).has(Sense::Common) { Subject::Any } else { known };
            return verb(subject(&clause_before(&before[..word.start])).max(in_sentence));
        }
        // `[RESULT] 4`
        let is_tag = gap.starts_with([']', '】']) && word.senses.any(&[Sense::Answer, Sense::Label]);
        if is_tag && word.senses.has(Sense::AnswerKey) {
            return Some(Framing { subject: Subject::Answer, is_label: true });
        }
        if gap.contains(is_colon) || is_tag {
            let is_hedged = senses(&before[word.end..]).has(Sense::Hedge);
            return label(&before[..word.end])
                .filter(|_| !is_hedged)
                .map(|subject| Framing { subject, is_label: true });
        }
        let asserts = |word: &Word| word.senses.has(Sense::Asserts) && !word.senses.has(Sense::Label);
        if asserts(word) || (word.senses.has(Sense::As) && judges(&before[..word.start])) {
            return verb(Subject::Any);
        }
        if !word.senses.any(&[Sense::Filler, Sense::Label, Sense::Sort]) {
            return None;
        }
    }
    None
}

/// Whether `before` ends in the speaker's own verb of judging and what is judged: `I would classify this tweet`.
fn judges(before: &str) -> bool {
    let clause = clause_before(before);
    let verb = clause.iter().take(LONGEST_NOUN + 2).position(|word| word.senses.has(Sense::Asserts));
    verb.is_some_and(|at| clause[at..].iter().any(|word| word.senses.has(Sense::Speaker)))
}

/// Whether the number between these texts is a mark that is awarded: `I'd give it a solid [8]`, `It earns a score of [8]`.
pub fn awards(before: &str, after: &str) -> bool {
    let clause = clause_before(before);
    let verb = clause.iter().take(2 * MOST_FILLERS).position(|word| word.senses.has(Sense::Awards));
    let is_own = verb.is_some_and(|at| clause[at..].iter().any(|word| word.senses.has(Sense::Speaker)));
    let leads_to_mark = match clause[..] {
        [of, noun, ..] if of.senses.has(Sense::Completes) => noun.senses.has(Sense::Label) && verb.is_some(),
        [last, ..] => is_own && !last.senses.any(&[Sense::Circumstance, Sense::Cites, Sense::Definite]),
        [] => false,
    };
    leads_to_mark && clause_after(after).all(|word| word.senses.has(Sense::Sort))
}

/// Whether the last word of `before` makes the number after it a thing that is spoken of, or a part of an amount:
/// `all [3] questions`, `Assistant [1]`, `an hour and [30] minutes`.
pub fn only_refers(before: &str) -> bool {
    let Some(last) = words(before).last().filter(|word| before[word.end..] == *" ") else { return false };
    let is_noun = last.senses == Senses::NONE || last.senses.has(Sense::Sort);
    let is_name = last.start > 0 && is_noun && before[last.start..].starts_with(char::is_uppercase);
    is_name
        || last.senses.has(Sense::Definite)
        || (last.senses.has(Sense::Joint) && last.senses.has(Sense::Alternative))
}

/// Whether `line` starts another task: `Q: Can pigs fly?`, `**Question 2:**`, `[Question]`.
pub fn poses_question(line: &str) -> bool {
    let heading = words(line).next().filter(|word| word.senses.has(Sense::Asks));
    heading.is_some_and(|word| {
        line[word.end..]
            .trim_start_matches(|c: char| c.is_ascii_digit() || "* ".contains(c))
            .starts_with([':', '：', ']'])
    })
}

/// What the label `text` names. `None` if it is one under which no answer stands.
pub fn label(text: &str) -> Option<Subject> {
    // `Answer (yes/no)`
    let text = text.rsplit_once(" (").map_or(text, |(head, _)| head);
    let is_aside = senses(text).any(&[Sense::Aside, Sense::Failure]);
    let clause: Vec<Word> = words(text).collect::<Vec<_>>().into_iter().rev().collect();
    (!is_aside).then(|| subject(&clause))
}

/// Where the words start that `The answer is` or `Answer:` brings in, and whether a colon alone does so.
pub fn lead_in(sentence: &str) -> Option<(usize, Framing)> {
    let is_link = |word: &Word| {
        word.senses.has(Sense::Copula) || sentence[word.end..].trim_start_matches('*').starts_with([':', '：', '\n'])
    };
    words(sentence).take(24).filter(is_link).find_map(|word| {
        let rest = sentence[word.end..].trim_start_matches([' ', '*', ':', '：', '\n', '\r']);
        let start = sentence.len() - rest.len();
        let is_named =
            |frame: &Framing| frame.subject == Subject::Answer || (frame.is_label && frame.subject == Subject::Label);
        frame(&sentence[..start]).filter(is_named).map(|frame| (start, frame))
    })
}

/// Whether the value's clause holds no more than the value, and what may follow one of its sort.
/// `is_known` says that the reply is in a known language, so that a multiplier would have been noticed.
pub fn stands_free(after: &str, sort: ValueSort, is_known: bool) -> bool {
    let rest: Vec<Word> = clause_after(after).collect();
    let signs = &after[..rest.first().map_or(before_reasons(after).len(), |word| word.start)];
    let has_dash = signs.trim_start_matches(is_markup).starts_with("- ");
    match sort {
        _ if rest.is_empty() => !signs.trim_start_matches(is_markup).starts_with([':', '=']),
        ValueSort::Letter => signs.contains(['(', ')', '.', '*', ']']) || has_dash,
        ValueSort::Number => {
            is_known && rest.len() <= LONGEST_NOUN && !rest.iter().any(|word| word.senses.has(Sense::Copula))
        }
        _ => has_dash || rest.iter().all(|word| word.senses.any(&[Sense::Filler, Sense::Sort, Sense::Label])),
    }
}

/// The sense, [`Sense::Chosen`] or [`Sense::Praise`], with which `after` picks its subject: `is the better one`.
pub fn pick(after: &str) -> Option<Sense> {
    let mut rest = clause_after(after).take(MOST_FILLERS + 2);
    // In `the correct answer`, a variant `correct` only describes the noun.
    let is_noun = clause_after(after).next().is_some_and(|word| word.senses.has(Sense::Answer));
    let word = rest.find(|word| !word.senses.any(&[Sense::Copula, Sense::Filler])).filter(|_| !is_noun)?;
    // Not `is next to B`, nor `is a right angle`.
    let is_all = rest.next().is_none_or(|next| {
        next.senses.any(&[Sense::Bound, Sense::Answer, Sense::Label, Sense::Sort, Sense::Filler])
            && !next.senses.has(Sense::Circumstance)
    });
    match word.senses {
        senses if senses.has(Sense::Chosen) && is_all => Some(Sense::Chosen),
        senses => senses.any(&[Sense::Chosen, Sense::Praise]).then_some(Sense::Praise),
    }
}

/// Whether `gap`, between two candidates, makes one thing of them or a choice: ` or `, `/`, ` apples and `.
pub fn joins(gap: &str, sort: ValueSort) -> bool {
    let all: Vec<Word> = words(gap).take(LONGEST_NOUN + 2).collect();
    let is_alternative = |word: &Word| word.senses.has(Sense::Alternative);
    match all.first() {
        None => gap.contains([',', '/', '|', '-', '–', '&', '+', '>', '、', '，']),
        Some(_) if all.len() > LONGEST_NOUN || all.iter().any(|word| negates(word.senses)) => false,
        // `2 hours 30 minutes`
        Some(first) if sort == ValueSort::Number => {
            all.iter().any(is_alternative)
                || (all.len() == 1 && first.senses == Senses::NONE && gap.trim().len() == first.end - first.start)
        }
        Some(first) => is_alternative(first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn subject_of(before: &str) -> Option<Subject> {
        frame(before).map(|frame| frame.subject)
    }

    #[test]
    fn frames() {
        assert_eq!(subject_of("So the answer to this is most likely option ("), Some(Subject::Answer));
        assert_eq!(subject_of("**Final Answer:** $"), Some(Subject::Answer));
        assert_eq!(subject_of("The next state is "), Some(Subject::Label));
        assert_eq!(subject_of("Das ist "), Some(Subject::Any));
        assert_eq!(subject_of("I would classify this tweet as "), Some(Subject::Any));
        assert_eq!(subject_of("Odpowiedź: "), Some(Subject::Unknown));
        assert_eq!(subject_of("Het is geen "), None);
        assert_eq!(subject_of("The answer is $\\sqrt{"), None);
        assert_eq!(subject_of("Confidence: "), None);
    }

    #[test]
    fn a_denial_reaches_to_the_end_of_its_clause() {
        let denied = |before| is_denied(before, ".", ValueSort::Variant, false);
        assert!(
            ["I do not think that it is ", "Das ist nicht ", "It is far from ", "better than "].into_iter().all(denied)
        );
        assert!(!["It's not high, it's ", "Not negative but "].into_iter().any(denied));
    }

    #[test]
    fn views_that_are_not_the_replys_own() {
        let others = ["Most think the answer is ", "I thought it was ", "It is not true that the answer is $\\boxed{"];
        let own = ["I think it is ", "We can say that it is ", "Since nothing else fits the answer is ", "No, it is "];
        assert_eq!((others.map(is_disowned), own.map(is_disowned)), ([true; 3], [false; 4]));
        assert!(doubts("Actually, that can't be right.") && !doubts("Wait, I should check it and not guess."));
    }

    #[test]
    fn bounds_and_signs_of_numbers() {
        let denied = |(before, after)| is_denied(before, after, ValueSort::Number, false);
        assert!([("It is minus ", ""), ("It is ", " degrees below zero"), ("", " is wrong")].into_iter().all(denied));
        assert!(!denied(("So the number of pupils who do not swim is ", ".")));
    }

    #[test]
    fn questions_and_conditions() {
        assert!(is_unsure("Is it ", "?") && is_unsure("It would ", " if tests were added."));
        assert!(!is_unsure("It is ", " because it asks if we are open."));
    }

    #[test]
    fn what_may_follow_a_value() {
        assert!(
            stands_free(" issue.", ValueSort::Variant, true) && !stands_free(" time to look", ValueSort::Variant, true)
        );
        assert!(stands_free(" pots.", ValueSort::Number, true) && !stands_free(" tys.", ValueSort::Number, false));
        assert!(stands_free(") The moon", ValueSort::Letter, false));
    }

    #[test]
    fn marks_that_are_awarded() {
        assert!(awards("I give it a solid ", ".") && awards("It deserves a score of ", ", since it is clear."));
        assert!(!awards("I will rate it on a scale of ", ".") && !awards("I'll give you ", " reasons:"));
    }

    #[test]
    fn numbers_that_are_only_referred_to() {
        assert!(["So it meets all ", "Overall, Assistant ", "So it takes an hour and "].into_iter().all(only_refers));
        assert!(!["So she has ", "Therefore ", "So Tom pays $"].into_iter().any(only_refers));
    }

    #[test]
    fn picks_and_joints() {
        assert_eq!([" is the better one", " is worse"].map(pick), [Some(Sense::Chosen), None]);
        assert!(joins(") and (", ValueSort::Letter) && joins(" apples or ", ValueSort::Number));
        assert!(!joins(", not ", ValueSort::Number));
    }
}
