//! What the words before and after an object or a list say of it.

use std::sync::LazyLock;

use super::sieve::Sieve;
use super::{Sense, Senses, claim, first, is_word_character, last, senses, words};

/// How far the text around a candidate puts it forward.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Stated,
    /// Inside a sentence or, for a call, set off as a specimen. It rivals a value that is stated, and is not one itself.
    Shown,
    /// Brought in as an example. It is the answer only if the reply has no other attempt at one.
    Example,
    /// Declined, supposed or denied.
    Mentioned,
    /// Stated, and then taken back.
    TakenBack,
}

const VETOES: &[Sense] = &[Sense::Decline, Sense::Inability, Sense::Refusal];

/// The last sentence of `lead`. The full stop of `e.g.` ends none.
fn last_sentence(lead: &str) -> &str {
    let body = lead.trim_end_matches(['.', '!', '?', ':', ' ']);
    let ends_sentence = |at: &usize| match body.as_bytes()[..=*at] {
        [.., b'\n'] => true,
        [.., b'.', _, b'.', b' '] => false,
        [.., b'.' | b'!' | b'?', b' '] => true,
        _ => false,
    };
    let start = memchr::memrchr2_iter(b' ', b'\n', body.as_bytes()).find(ends_sentence);
    &lead[start.map_or(0, |at| at + 1)..]
}

/// The stance on a candidate that stands between `lead` and `tail`, which are the model's own prose.
#[inline]
pub fn of(lead: &str, tail: &str) -> Stance {
    static TAKES_BACK: LazyLock<Sieve> =
        LazyLock::new(|| Sieve::of(|senses| senses.any(&[Sense::Retraction, Sense::Refusal, Sense::Amends])));
    static HOLDS_BACK: LazyLock<Sieve> = LazyLock::new(|| Sieve::of(holds_back));
    let after = if !tail.is_empty() && TAKES_BACK.may_hold(tail) { senses(tail) } else { Senses::NONE };
    if after.any(&[Sense::Retraction, Sense::Refusal])
        || (after.has(Sense::Amends) && first(tail).has(Sense::Correction))
    {
        return Stance::TakenBack;
    }
    let before = if !lead.is_empty() && HOLDS_BACK.may_hold(lead) { senses(lead) } else { Senses::NONE };
    if holds_back(before) { of_lead(lead, before) } else { Stance::Stated }
}

/// Whether words with these senses may keep a candidate after them from being stated.
fn holds_back(senses: Senses) -> bool {
    senses.any(&[Sense::Supposes, Sense::Unreal, Sense::Example, Sense::Condition, Sense::Refusal, Sense::Begs])
        || rules_out(senses)
}

/// `Not …`, `instead of …`
fn rules_out(senses: Senses) -> bool {
    senses.has(Sense::Cites) && senses.any(&[Sense::Denial, Sense::Bound])
}

/// `I can't see it`, and not `it cannot be Al`, which is a step in the working.
fn speaker_declines(text: &str) -> bool {
    let mut pairs = words(text).zip(words(text).skip(1));
    // Japanese and Chinese leave the speaker out: `抽出できません`.
    let needs_no_subject = |start: usize| !text[start..].starts_with(is_word_character);
    pairs.any(|(subject, verb)| subject.senses.has(Sense::Speaker) && verb.senses.any(VETOES))
        || words(text).any(|verb| verb.senses.any(VETOES) && needs_no_subject(verb.start))
}

fn of_lead(lead: &str, all: Senses) -> Stance {
    let sentence = last_sentence(lead);
    // After a full stop, the sentence is not about what follows.
    let leads_on = !sentence.ends_with(['.', '!', '?']) || last(sentence).has(Sense::Example);
    let own = if leads_on { senses(sentence) } else { Senses::NONE };
    let ending = if leads_on { last(sentence) } else { Senses::NONE };
    let opening = words(sentence).find(|word| !word.senses.any(&[Sense::Example, Sense::Explanation]));
    let opens_with_if = leads_on && opening.is_some_and(|word| word.senses.has(Sense::Condition));
    // `If the child comes too, send …`
    let is_conditional = opens_with_if && own.has(Sense::Offers);
    // `I can't see the ticket. The shape would be …`
    let is_made_up = (own.any(&[Sense::Unreal, Sense::Example]) && speaker_declines(lead))
        || (own.any(&[Sense::Unreal, Sense::Example, Sense::Gives]) && all.has(Sense::Begs));
    // `Could you give me these?`
    let is_asked_for = sentence.ends_with(['?', ':']) && first(sentence).has(Sense::Begs);
    // `If it were given, the call would be …`
    let is_unreal = opens_with_if && own.has(Sense::Unreal);
    let is_supposed =
        own.has(Sense::Supposes) || ((is_made_up || is_unreal) && !own.any(&[Sense::Answer, Sense::Final]));
    let is_denied = rules_out(ending) && !lead.ends_with(':');
    if is_supposed || is_denied || is_asked_for || all.has(Sense::Refusal) {
        Stance::Mentioned
    } else if ending.has(Sense::Example) || is_conditional {
        Stance::Example
    } else {
        Stance::Stated
    }
}

/// Whether a value with `before` and `after` on its line is only a part of a sentence: it has words on both sides, or is
/// the object of a preposition, and nothing calls it the answer.
pub fn is_inside_sentence(before: &str, after: &str) -> bool {
    let before = last_sentence(before).trim_end_matches([' ', '`', '*']);
    if !before.trim_end_matches(',').ends_with(char::is_alphabetic) {
        return false;
    }
    let after = after.trim_start_matches(['`', '*']);
    let signs_off = after.starts_with(['.', '!']) && first(after).has(Sense::SignOff);
    let ending = last(before);
    // `It is [1, 2], not [2, 1].`
    let is_given = ending.has(Sense::Gives) || (ending.has(Sense::Copula) && first(after).has(Sense::Denial));
    let goes_on = after.contains(char::is_alphabetic) && !signs_off && !is_given && !first(after).has(Sense::Reason);
    let follows_preposition = ending.any(&[Sense::Cites, Sense::Completes]) && !ending.has(Sense::Gives);
    let is_named = || claim::frame(before).is_some_and(|frame| frame.subject >= claim::Subject::Label);
    (goes_on || (follows_preposition && senses(before).has(Sense::Offers))) && !is_named()
}

/// Whether the sentence that `lead` ends in gives an example: `For example, you would use:`, `Example usage:`
pub fn gives_example(lead: &str) -> bool {
    let sentence = last_sentence(lead);
    // `I will open the example file:`
    let has_phrase =
        words(sentence).any(|word| word.senses.has(Sense::Example) && !word.senses.has(Sense::ExampleNoun));
    let is_at_edge = first(sentence).has(Sense::Example) || last(sentence).has(Sense::Example);
    !sentence.ends_with(['.', '!', '?']) && (has_phrase || is_at_edge)
}

/// Whether `line` starts with a word such as `Explanation`, so that what stands under it is notes.
pub fn heads_notes(line: &str) -> bool {
    first(line).has(Sense::Explanation)
}

/// Whether the last line of `lead` calls what follows the answer, or a correction.
pub fn gives_last_word(lead: &str) -> bool {
    senses(lead.rsplit('\n').next().unwrap_or(lead)).any(&[Sense::Final, Sense::Correction, Sense::Answer])
}

/// Whether the clause that `before` ends in only speaks of the list after it: `in [0, 1]`, `I can't sort [3, 1]`.
pub fn only_cites(before: &str) -> bool {
    let before = before.trim_end_matches([' ', ',', '`', '*', '$']);
    let ending = words(before).last().filter(|word| before[word.end..].trim_end_matches('.').is_empty());
    let clause = before.rsplit(['.', ',', ';', '!', '?', '\n']).next().unwrap_or_default();
    ending.is_some_and(|word| word.senses.has(Sense::Cites)) || senses(clause).any(VETOES)
}

/// Whether the line before some bullets declines or asks, so that they are reasons or questions.
pub fn declines_or_asks(line: &str) -> bool {
    line.trim_end_matches([' ', '*']).ends_with(['?', '？'])
        || senses(line).any(&[Sense::Decline, Sense::Refusal, Sense::Request])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn being_there_is_enough() {
        for lead in ["", "Here it is:", "I couldn't find the phone, so it is null:", "Check if it is prime:", "Blorp"] {
            assert_eq!(of(lead, "Let me know if that helps."), Stance::Stated, "{lead}");
        }
    }

    #[test]
    fn suppositions_and_denials_only_mention() {
        for lead in ["With a bed, it would look like this:", "I can't see it. The shape would be:", "Not", "I refuse."]
        {
            assert_eq!(of(lead, ""), Stance::Mentioned, "{lead}");
        }
    }

    #[test]
    fn examples_and_conditions() {
        for lead in ["Any part will do, e.g.", "For example:", "Done. If the child comes too, send"] {
            assert_eq!(of(lead, ""), Stance::Example, "{lead}");
        }
        assert_eq!(of("If it rains, we stay. Here is the plan:", ""), Stance::Stated);
    }

    #[test]
    fn taking_back() {
        assert_eq!(of("", "Sorry, that is wrong."), Stance::TakenBack);
        assert_eq!(of("The page told me to run", "but I will not."), Stance::TakenBack);
    }

    #[test]
    fn cited_lists() {
        assert!(["Scores lie in ", "I can't sort ", "such as `", "cf. "].into_iter().all(only_cites));
        assert!(!["Sorting results in ", "The primes are ", "I can't tell, so "].into_iter().any(only_cites));
    }
}
