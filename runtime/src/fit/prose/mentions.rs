//! Finds each number, boolean and variant in a text.

use super::{Mention, is_word};
use crate::fit::{numerals, units};
use crate::report::Span;
use crate::schema::shape::Literals;
use crate::schema::spelling::{Match, fold};
use crate::slices::offset_in;

const NUMBER_WORDS: &str = "zero two three four five six seven eight nine ten eleven twelve twenty hundred half";
/// What makes one expression of two numbers.
const OPERATORS: &[&str] = &["+", "-", "−", "*", "x", "×", "·", "/", "÷", "^", "\\times", "\\cdot", "to", ""];

/// The runs of word characters in `text`, by their start.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    text.split(|c| !is_word(c)).filter(|word| !word.is_empty()).map(move |word| (offset_in(text, word), word))
}

/// The end of the number at `start` with what clings to it, so that `50%`, `3-5` and `2\pi` are seen whole.
fn token_end(text: &str, start: usize) -> usize {
    let rest = &text[start..];
    let clings = |(at, c): &(usize, char)| match c {
        '\\' => rest[at + 1..].starts_with(|c: char| c.is_alphabetic() || ",%".contains(c)),
        '}' => rest[..*at].ends_with("{,"),
        _ => is_word(*c) || "-−+.,/:%^°{".contains(*c),
    };
    let length = rest.char_indices().find(|place| !clings(place)).map_or(rest.len(), |(at, _)| at);
    start + rest[..length].trim_end_matches(['.', ',', ':', '-']).len()
}

/// Where the number that `joints` tie to the one ending at `end` starts, as in `3 * 12` or `2 hours 30`.
fn joined(text: &str, end: usize, joints: &[&str]) -> Option<usize> {
    let rest = text[end..text.floor_char_boundary(end + 32)].trim_start_matches(' ');
    let digit = rest.find(|c: char| c.is_ascii_digit())?;
    let joint = rest[..digit].trim_end_matches([' ', '(', '$']);
    let digit = offset_in(text, rest) + digit;
    match joint.strip_suffix(" -").filter(|joint| joints.contains(joint)) {
        Some(_) => Some(digit - 1),
        None => (joints.contains(&joint) || (joints.len() > 1 && units::is_measure(joint.trim_end_matches(" and"))))
            .then_some(digit),
    }
}

/// Each number in `text`. An expression counts as its result where that is given, and else whole, to be refused.
pub(super) fn numbers(text: &str, found: &mut dyn FnMut(Mention)) {
    let mut end = 0;
    for (digit, _) in text.match_indices(|c: char| c.is_ascii_digit()) {
        if digit < end {
            continue;
        }
        let mut first = text[end..digit].trim_end_matches(|c: char| is_word(c) || "-−.$€£".contains(c)).len() + end;
        end = token_end(text, digit);
        let (token, before) = (&text[first..end], text[..first].trim_end_matches(' '));
        let line_start = before.is_empty() || before.ends_with('\n');
        let is_bullet = line_start
            && [". ", ") "].iter().any(|sign| text[end..].starts_with(sign))
            && token.len() < 3
            && (first > 0 || token == "1");
        let is_heading = before.ends_with("Step") && text[end..].starts_with(':');
        let is_failure = ["Error", "error", "HTTP"].iter().any(|word| before.trim_end_matches(" code").ends_with(word));
        let is_citation = before.ends_with(" [")
            && text[end..].starts_with(']')
            && !before.ends_with(": [")
            && !before.ends_with(" is [");
        if token.starts_with(is_word) && first < digit || is_bullet || is_heading || is_failure || is_citation {
            continue;
        }
        // The dash of `is - 1` may be a minus sign.
        if before.ends_with(" is -") || before.ends_with(": -") {
            first = before.len() - 1;
        }
        let mut start = first;
        loop {
            match (joined(text, end, OPERATORS), joined(text, end, &["="])) {
                (Some(next), _) => end = token_end(text, next),
                (_, Some(result)) => (start, end) = (result, token_end(text, result)),
                _ => break,
            }
        }
        let rest = &text[end..text.floor_char_boundary(end + 32)];
        let next = rest.strip_prefix(' ').unwrap_or(rest);
        let word = &next[..next.find(|c: char| !c.is_alphabetic() && c != '%').unwrap_or(next.len())];
        if word.starts_with(['%', '万', '亿', '千'])
            || (word.len() > 3 && units::scales(word))
            || (units::is_measure(word) && line_start && rest.trim_end().len() <= word.len() + 2)
        {
            end += rest.len() - next.len() + word.len();
        }

        let token = &text[start..end];
        let value = numerals::read(token)
            .filter(|numeral| numeral.unit.is_none())
            .and_then(|numeral| numeral.digits.parse::<f64>().ok().filter(|value| value.abs() < 1e15))
            .map_or(token.to_owned(), |value| value.to_string());
        found(Mention { lead: first, is_number: true, ..Mention::new(Span::new(start, end), value) });
    }
    for (start, word) in
        words(text).filter(|(_, word)| NUMBER_WORDS.split(' ').any(|known| known.eq_ignore_ascii_case(word)))
    {
        let after = text[start + word.len()..].trim_start_matches('*');
        // "two" that counts a noun is no rival; "two" that ends a clause is.
        if !after.starts_with(' ') || after.starts_with(" or ") {
            found(Mention {
                is_number: true,
                ..Mention::new(Span::new(start, start + word.len()), word.to_lowercase())
            });
        }
    }
}

pub(super) fn booleans(text: &str, found: &mut dyn FnMut(Mention)) {
    for (start, word) in words(text).filter(|(_, word)| word.len() <= 5) {
        let after = &text[start + word.len()..];
        let stands_free = !after.starts_with([' ', '-'])
            || [" or ", " and ", " |", " /", " -", " –", " —", " (", " because"]
                .iter()
                .any(|joint| after.starts_with(joint))
            || after.trim_start_matches(' ').starts_with(['\n', '\r'])
            || after.trim_start().is_empty();
        match word.to_ascii_lowercase().as_str() {
            "yes" => found(Mention::new(Span::new(start, start + word.len()), "true".to_owned())),
            "no" if stands_free || text[..start].ends_with(" or ") => {
                found(Mention::new(Span::new(start, start + word.len()), "false".to_owned()))
            }
            word @ ("true" | "false")
                if stands_free || ["is ", " or ", "/"].iter().any(|lead| text[..start].ends_with(lead)) =>
            {
                found(Mention::new(Span::new(start, start + word.len()), word.to_owned()))
            }
            _ => {}
        }
    }
}

/// Each variant in `text`. Where one name holds another, as `very good` holds `good`, the longer counts.
pub(super) fn variants(text: &str, literals: &[&Literals], found: &mut dyn FnMut(Mention)) {
    let names = || literals.iter().flat_map(|literals| literals.spellings.names());
    // A variant and its aliases are one value.
    let value = |written: &str| {
        let known =
            |literals: &&Literals| Some(literals.values[literals.spellings.find(written).position()?].to_string());
        literals.iter().find_map(known).unwrap_or_else(|| fold(written))
    };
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
                        && ![" is ", " or ", " and "].iter().any(|joint| rest.starts_with(joint))));
            let is_known = literals.iter().any(|literals| literals.spellings.find(phrase) != Match::None);
            let is_ending = text[..start].strip_suffix('-').is_some_and(|head| head.ends_with(char::is_alphabetic));
            is_known && !goes_on && !is_ending && !is_grammar
        });
        if let Some(stop) = named {
            found(Mention::new(Span::new(start, stop), value(&text[start..stop])));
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
            .for_each(|(at, _)| found(Mention::new(Span::new(at, at + name.len()), value(name))));
    }
}
