//! A number, boolean or enum in a sentence: the one candidate that is not negated, or the one marked as the answer.

use std::collections::BTreeMap;

use super::{numerals, units};
use crate::report::Span;
use crate::schema::shape::{Kind, Shapes};
use crate::schema::spelling::{Match, fold};

/// Words that, earlier in a clause, keep a candidate from being asserted.
const NEGATIONS: &[&str] = &[
    "not", "no", "never", "neither", "nor", "without", "cannot", "unable", "hardly", "barely", "than", "least", "most",
    "if", "whether", "unless", "except", "instead", "unlike", "non", "nothing", "none", "unlikely", "doubt", "under",
    "over", "below", "above", "minus", "negative", "before", "after", "between", "from", "until",
];
/// Words that start a new clause.
const JOINTS: &[&str] = &["but", "so", "therefore", "thus", "hence", "because", "however", "rather"];
/// Words that name the answer when "is" or a colon joins them to a candidate.
const ANSWER_WORDS: &[&str] = &["answer", "verdict", "conclusion", "decision", "result", "output", "response", "答案"];
/// Words that label a value when a colon joins them to a candidate at the end of its line.
const LABEL_WORDS: &[&str] = &[
    "state",
    "stage",
    "sentiment",
    "label",
    "class",
    "classification",
    "category",
    "score",
    "rating",
    "choice",
    "status",
    "total",
    "count",
    "intent",
    "priority",
];
const NUMBER_WORDS: &[&str] = &[
    "zero", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve", "twenty",
    "hundred", "half",
];
const LONGEST_CONTEXT: usize = 160;

/// How clearly a candidate is put forward.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    Mentioned,
    /// Bold, alone on its line, or after a label.
    SetOff,
    /// Called the answer.
    Named,
    Final,
}

pub(crate) enum Said {
    Nothing,
    One(Span, Standing),
    /// Where the second of two different candidates stands.
    Several(Span),
}

fn is_word(c: char) -> bool {
    // Scripts without spaces have no word boundaries to respect.
    (c.is_alphanumeric() && c < '\u{2e80}') || c == '_'
}

/// The runs of word characters in `text`, by their start.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    text.split(|c| !is_word(c))
        .filter(|word| !word.is_empty())
        .map(move |word| (word.as_ptr() as usize - text.as_ptr() as usize, word))
}

fn around(text: &str, span: Span) -> (&str, &str) {
    let (start, end) = (span.start as usize, span.end as usize);
    let before = &text[text.ceil_char_boundary(start.saturating_sub(LONGEST_CONTEXT))..start];
    (before, &text[end..text.floor_char_boundary(end + LONGEST_CONTEXT)])
}

fn is_negated(before: &str, after: &str, is_number: bool) -> bool {
    let clause =
        before.rsplit(['.', ',', ';', ':', '!', '?', '\n', '，', '。', '—']).next().unwrap_or_default().to_lowercase();
    let since_joint: Vec<&str> = clause
        .split(|c: char| !is_word(c) && c != '\'' && c != '’')
        .rev()
        .take_while(|word| !JOINTS.contains(word))
        .filter(|word| !word.is_empty())
        .collect();
    // The later words of the table are prepositions and the like, which bind only the next word or two.
    let reach = |word: &str| {
        NEGATIONS.iter().position(|known| *known == word).map(|index| {
            if index < 9 || matches!(word, "if" | "whether" | "unless" | "doubt") {
                usize::MAX
            } else if index < 22 {
                2
            } else if word == "between" {
                3
            } else {
                usize::from(is_number)
            }
        })
    };
    let denies = |(distance, word): (usize, &&str)| {
        word.ends_with("n't") || word.ends_with("n’t") || reach(word).is_some_and(|reach| distance < reach)
    };
    let sentence = after.split_inclusive(['.', '!', '?', '\n']).next().unwrap_or_default().to_lowercase();
    let next = sentence.trim_start_matches(|c: char| !is_word(c));
    let is_rejected = [
        "is not",
        "isn't",
        "is wrong",
        "is incorrect",
        "would be wrong",
        "does not",
        "doesn't",
        "would not",
        "wouldn't",
        "or more",
        "or less",
        "or so",
    ]
    .iter()
    .any(|words| next.starts_with(words));
    since_joint.iter().enumerate().any(denies)
        || sentence.ends_with('?')
        || is_rejected
        || clause.ends_with(['不', '非', '<', '>', '≤', '≥'])
        || clause.ends_with("不是")
        || before.ends_with("non-")
}

fn standing(before: &str, after: &str, is_first: bool) -> Standing {
    let is_markup = |c: char| "*_`\"'“”‘’[]() \t\r$".contains(c);
    let lead = before.trim_end_matches(is_markup).to_lowercase();
    let rest = after.trim_start_matches(|c| is_markup(c) || ".!。".contains(c));
    let ends_line = rest.is_empty() || rest.starts_with('\n');
    let is_option = ["or ", "and ", "/", "|", "to ", "-", "+", "out of"]
        .iter()
        .any(|joint| after.trim_start_matches(is_markup).starts_with(joint))
        && !after.starts_with(" - ");
    let joined = lead
        .trim_end()
        .strip_suffix([':', '：', '=', '是'])
        .or_else(|| [" is", " be"].iter().find_map(|verb| lead.strip_suffix(verb)));
    let label = joined
        .map(|label| label.trim_end_matches(" is").trim_end_matches(" would").trim_end_matches(is_markup))
        .unwrap_or_default();
    let is_one_of = |known: &[&str]| known.iter().any(|word| label.ends_with(word));
    if is_option {
        Standing::Mentioned
    } else if lead.ends_with("\\boxed{")
        || lead.ends_with("<answer>")
        || (is_one_of(ANSWER_WORDS) && label.rsplit(' ').nth(1).is_some_and(|word| word.ends_with("final")))
    {
        Standing::Final
    } else if is_one_of(ANSWER_WORDS) {
        Standing::Named
    } else if (before.ends_with("**")
        && after.trim_start_matches('.').starts_with("**")
        && !after.trim_start_matches('*').starts_with(':'))
        || (ends_line && (lead.is_empty() || lead.ends_with('\n') || (is_one_of(LABEL_WORDS) && !lead.ends_with('='))))
        || (is_first && lead.is_empty() && after.starts_with([',', '.', '!']))
    {
        Standing::SetOff
    } else {
        Standing::Mentioned
    }
}

/// Each number in `text` with what clings to it, so that `50%`, `3-5` and `2 million` are seen whole and refused.
fn numbers(text: &str, found: &mut dyn FnMut(Span, String)) {
    let mut end = 0;
    for (digit, _) in text.match_indices(|c: char| c.is_ascii_digit()) {
        if digit < end {
            continue;
        }
        let clings = |c: char| is_word(c) || "-−+.,/:%^°".contains(c);
        let start = text[..digit].trim_end_matches(|c: char| is_word(c) || "-−.$€£".contains(c)).len().max(end);
        let token = &text[start..digit + text[digit..].find(|c| !clings(c)).unwrap_or(text.len() - digit)];
        end = start + token.len();
        let token = token.trim_end_matches(['.', ',', ':', '-']);
        let (mut stop, line_start) = (
            start + token.len(),
            text[..start].trim_end_matches(' ').is_empty() || text[..start].trim_end_matches(' ').ends_with('\n'),
        );
        let rest = &text[stop..text.floor_char_boundary(stop + 32)];
        let is_bullet =
            line_start && (rest.starts_with(". ") || rest.starts_with(") ")) && token.len() < 3 && start > 0;
        if token.starts_with(is_word) && !token.starts_with(|c: char| c.is_ascii_digit()) || is_bullet {
            continue;
        }
        let next = rest.strip_prefix(' ').unwrap_or(rest);
        let word = &next[..next.find(|c: char| !c.is_alphabetic() && c != '%').unwrap_or(next.len())];
        if word.starts_with(['%', '万', '亿', '千'])
            || (word.len() > 3 && units::scales(word))
            || (units::is_measure(word) && line_start && rest.trim_end().len() <= word.len() + 2)
        {
            stop += rest.len() - next.len() + word.len();
        }
        let token = &text[start..stop];
        found(
            Span::new(start, stop),
            numerals::read(token)
                .filter(|numeral| numeral.unit.is_none())
                .and_then(|numeral| numeral.digits.parse::<f64>().ok().filter(|value| value.abs() < 1e15))
                .map_or(token.to_owned(), |value| value.to_string()),
        );
    }
    for (start, word) in
        words(text).filter(|(_, word)| NUMBER_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word)))
    {
        let after = text[start + word.len()..].trim_start_matches('*');
        // "two" that counts a noun is no rival; "two" that ends a clause is.
        if !after.starts_with(' ') || after.starts_with(" or ") {
            found(Span::new(start, start + word.len()), word.to_lowercase());
        }
    }
}

fn booleans(text: &str, found: &mut dyn FnMut(Span, String)) {
    for (start, word) in words(text).filter(|(_, word)| word.len() <= 5) {
        let after = &text[start + word.len()..];
        let stands_free = !after.starts_with([' ', '-'])
            || [" or ", " and ", " -", " –", " —", " (", " because"].iter().any(|joint| after.starts_with(joint))
            || after.trim_start_matches(' ').starts_with(['\n', '\r'])
            || after.trim_start().is_empty();
        match word.to_ascii_lowercase().as_str() {
            "yes" => found(Span::new(start, start + word.len()), "true".to_owned()),
            "no" if stands_free => found(Span::new(start, start + word.len()), "false".to_owned()),
            word @ ("true" | "false") if stands_free || text[..start].ends_with("is ") => {
                found(Span::new(start, start + word.len()), word.to_owned())
            }
            _ => {}
        }
    }
}

/// Each variant in `text`. Where one name holds another, as `very good` holds `good`, the longer counts.
fn variants(text: &str, literals: &[&crate::schema::shape::Literals], found: &mut dyn FnMut(Span, String)) {
    let names = || literals.iter().flat_map(|literals| literals.values.iter().filter_map(|value| value.text()));
    let longest = names().map(|name| 1 + name.matches(|c: char| !c.is_lowercase()).count()).max().unwrap_or(1).min(6);
    let (mut rest, mut end) = (words(text), 0);
    while let (ahead, Some((start, word))) = (rest.clone(), rest.next()) {
        let ends: Vec<usize> = ahead.take(longest).map(|(start, word)| start + word.len()).collect();
        let signed = ends.iter().rev().flat_map(|end| {
            [end + text[*end..].bytes().take(2).take_while(|byte| b"+#-".contains(byte)).count(), *end]
        });
        let named = signed.filter(|_| start >= end).find(|&end| {
            let (phrase, rest) = (&text[start..end], &text[end..]);
            let goes_on =
                rest.starts_with(['+', '#']) || (rest.starts_with(['-', '\'']) && rest[1..].starts_with(is_word));
            // A one-letter variant must not be the article or the pronoun.
            let is_grammar = phrase.len() == 1
                && (word == "a"
                    || (matches!(word, "A" | "I")
                        && rest.starts_with(' ')
                        && rest[1..].starts_with(char::is_lowercase)
                        && !rest.starts_with(" is ")
                        && !rest.starts_with(" or ")));
            let is_known = literals.iter().any(|literals| literals.spellings.find(phrase) != Match::None);
            is_known && !goes_on && !is_grammar
        });
        if let Some(stop) = named {
            found(Span::new(start, stop), fold(&text[start..stop]));
            end = stop;
        }
    }
    for name in names().filter(|name| !name.is_empty() && !name.contains(is_word)) {
        let is_inside_longer = |at: usize| {
            names().any(|other| {
                other != name
                    && other.find(name).is_some_and(|offset| {
                        at >= offset && text.get(at - offset..).is_some_and(|rest| rest.starts_with(other))
                    })
            })
        };
        text.match_indices(name)
            .filter(|(at, _)| !is_inside_longer(*at))
            .for_each(|(at, _)| found(Span::new(at, at + name.len()), name.to_owned()));
    }
}

/// What the prose in `text` gives as the value of the schema's root.
pub(crate) fn find(text: &str, shapes: &Shapes) -> Said {
    let (mut literals, mut wants_number, mut wants_boolean) = (Vec::new(), false, false);
    shapes.any_choice(Shapes::ROOT, &mut |kind| {
        match kind {
            Kind::Integer(_) | Kind::Number(_) => wants_number = true,
            Kind::Bool => wants_boolean = true,
            Kind::Literals(known) => {
                wants_number |= known.values.iter().any(|value| matches!(value, crate::schema::Doc::Number(_)));
                literals.push(&**known);
            }
            _ => {}
        }
        false
    });
    // For each standing, its first two different values.
    let mut best = BTreeMap::<Standing, Vec<(Span, String)>>::new();
    let mut denied = Vec::new();
    let first = text.len() - text.trim_start().len();
    let mut weigh = |span: Span, value: String, is_number: bool| {
        let (before, after) = around(text, span);
        let standing = standing(before, after, !is_number && span.start as usize <= first + 2);
        if is_negated(before, after, is_number) && !(standing > Standing::Mentioned && before.trim_start().is_empty()) {
            denied.truncate(15);
            denied.push(value);
        } else if best.entry(standing).or_default().iter().all(|(_, known)| *known != value)
            && best[&standing].len() < 2
        {
            best.entry(standing).or_default().push((span, value));
        }
    };
    if wants_number {
        numbers(text, &mut |span, value| weigh(span, value, true));
    }
    if wants_boolean {
        booleans(text, &mut |span, value| weigh(span, value, false));
    }
    if !literals.is_empty() {
        variants(text, &literals, &mut |span, value| weigh(span, value, false));
    }
    best.retain(|_, found| !found.is_empty());
    match best.pop_last() {
        Some((_, found)) if found.len() > 1 => Said::Several(found[1].0),
        Some((Standing::Mentioned, found)) if denied.contains(&found[0].1) => Said::Several(found[0].0),
        Some((standing, found)) => Said::One(found[0].0, standing),
        None => Said::Nothing,
    }
}
