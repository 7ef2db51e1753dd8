//! Finds each number, boolean and variant in a sentence.

use crate::fit::numerals::{self, MINUS};
use crate::fit::units;
use crate::language::claim::{self, ValueSort};
use crate::language::{self, Sense, is_word_character};
use crate::report::Span;
use crate::schema::Doc;
use crate::schema::shape::{Kind, Literals, ShapeId, Shapes};
use crate::schema::spelling::Match;
use crate::slices::{head, offset_in, tail};
use crate::sorting::sort_by_key;

/// The most words of a variant's name that are looked for.
const LONGEST_NAME: usize = 12;
/// How far the next number of an expression may stand from the one before it.
const LONGEST_JOINT: usize = 48;
/// What makes one expression of two numbers.
const OPERATORS: &[&str] = &["+", "-", "−", "–", "*", "x", "×", "·", "/", "÷", "^", "\\times", "\\cdot", "\\div"];
const EQUALS: &[&str] = &["=", "≈", "\\approx"];

/// What the type can take from prose.
pub(crate) struct Wanted<'s> {
    literals: Vec<&'s Literals>,
    /// The most words that a variant has.
    longest: usize,
    /// Variants that start with no letter or digit of a script with spaces: `正面`, `(a)`, `👍`.
    signs: Vec<&'s str>,
    has_numbers: bool,
    has_booleans: bool,
    /// The type's maximum, which may be written as a scale: `4/5`.
    scale: Option<f64>,
}

#[derive(Clone, Debug)]
pub(super) struct Mention {
    /// The value, with all that clings to it and keeps it from fitting.
    pub span: Span,
    /// With the sum that it is the result of, and the scale after it.
    pub whole: Span,
    /// Equal for equal values.
    pub value: String,
    pub sort: ValueSort,
}

impl Mention {
    fn new(span: Span, value: String, sort: ValueSort) -> Mention {
        Mention { span, whole: span, value, sort }
    }

    /// Whether it stands after an equals sign.
    pub fn is_result(&self) -> bool {
        self.whole.start < self.span.start
    }
}

/// A number as written in LaTeX, without what only shapes it: `\$1{,}250`.
pub(super) fn plain(written: &str) -> String {
    [("{,}", ","), ("\\,", ""), ("\\!", ""), ("\\$", "$")]
        .iter()
        .fold(written.to_owned(), |text, (latex, sign)| text.replace(latex, sign))
}

impl<'s> Wanted<'s> {
    pub fn of(shapes: &'s Shapes, id: ShapeId) -> Wanted<'s> {
        let mut wanted = Wanted {
            literals: Vec::new(),
            longest: 0,
            signs: Vec::new(),
            has_numbers: false,
            has_booleans: false,
            scale: None,
        };
        shapes.any_choice(id, &mut |kind| {
            match kind {
                Kind::Integer(numeric) | Kind::Number(numeric) => {
                    wanted.has_numbers = true;
                    wanted.scale = numeric.max.map(|max| max.value.as_f64());
                }
                Kind::Bool => wanted.has_booleans = true,
                Kind::Literals(literals) => wanted.add(literals),
                _ => {}
            }
            false
        });
        sort_by_key(&mut wanted.signs, |name| std::cmp::Reverse(name.len()));
        wanted
    }

    fn add(&mut self, literals: &'s Literals) {
        let numbers = literals
            .values
            .iter()
            .filter_map(|value| if let Doc::Number(number) = value { number.as_f64() } else { None });
        if let Some(greatest) = numbers.reduce(f64::max) {
            self.has_numbers = true;
            self.scale = Some(greatest);
        }
        for name in literals.spellings.names().filter(|name| !name.is_empty()) {
            self.longest = self.longest.max(1 + name.matches(|c: char| !c.is_lowercase()).count()).min(LONGEST_NAME);
            self.signs.extend(Some(name).filter(|name| !name.starts_with(is_word_character)));
        }
        self.literals.push(literals);
    }

    /// The candidates in `span` of `text`, in their order. Of two that overlap, the one that starts first counts.
    pub(super) fn find(&self, text: &str, span: Span) -> Vec<Mention> {
        let mut found = Vec::new();
        let text = &text[..span.end as usize];
        if !self.literals.is_empty() {
            self.variants(text, span.start as usize, &mut found);
        }
        if self.has_numbers {
            self.numbers(text, span.start as usize, &mut found);
        }
        if self.has_booleans {
            booleans(text, span.start as usize, &mut found);
        }
        sort_by_key(&mut found, |mention| mention.whole.start);
        found.dedup_by(|later, first| later.whole.start < first.whole.end);
        found
    }

    /// The variant that `written` names, as a text that is the same for its aliases.
    fn variant(&self, written: &str) -> Option<String> {
        // A variant of one letter keeps its case: `15 g` is no `G`.
        let is_one_letter = written.chars().nth(1).is_none();
        self.literals.iter().find_map(|literals| match literals.spellings.find(written) {
            Match::Respelled(_) if is_one_letter => None,
            Match::Several => Some(written.to_owned()),
            found => Some(literals.values[found.position()?].to_string()),
        })
    }

    /// Where one name holds another, as `very good` holds `good`, the longer counts.
    fn variants(&self, text: &str, from: usize, found: &mut Vec<Mention>) {
        let words = text[from..].split(|c| !is_word_character(c)).filter(|word| !word.is_empty());
        let words: Vec<(usize, usize)> =
            words.map(|word| (offset_in(text, word), offset_in(text, word) + word.len())).collect();
        for (index, (start, _)) in words.iter().copied().enumerate() {
            let ends = words[index..].iter().take(self.longest).rev().map(|(_, end)| *end);
            // `C++`, `A-`, `Draft (a)`
            let with_signs =
                |end: usize| end + text[end..].bytes().take(2).take_while(|byte| b"+#-".contains(byte)).count();
            let with_bracket =
                |end: usize| end + usize::from(text[end..].starts_with(')') && text[start..end].contains('('));
            let mut ends =
                ends.flat_map(|end| [with_signs(end), with_bracket(end)]).filter(|end| stands_apart(text, start, *end));
            if let Some((end, value)) = ends.find_map(|end| Some((end, self.variant(&text[start..end])?))) {
                let is_letter = end == start + 1 && text.as_bytes()[start].is_ascii_alphabetic();
                found.push(Mention::new(
                    Span::new(start, end),
                    value,
                    if is_letter { ValueSort::Letter } else { ValueSort::Variant },
                ));
            }
        }
        for name in &self.signs {
            let places = text[from..].match_indices(name).map(|(at, _)| Span::new(from + at, from + at + name.len()));
            found.extend(places.filter_map(|span| Some(Mention::new(span, self.variant(name)?, ValueSort::Variant))));
        }
    }

    fn numbers(&self, text: &str, from: usize, found: &mut Vec<Mention>) {
        let mut end = from;
        while let Some(digit) = text[end..].find(|c: char| c.is_ascii_digit()).map(|offset| end + offset) {
            let clings = |c: char| is_word_character(c) || MINUS.contains(&c) || "—.$€£".contains(c);
            let start = end + text[end..digit].trim_end_matches(clings).len();
            end = token_end(text, digit);
            if is_value(text, start, digit, end) {
                let mention = self.number(text, from, start, end);
                end = mention.whole.end as usize;
                found.push(mention);
            }
        }
    }

    /// An expression counts as its result where that is given, and else whole, to be refused.
    fn number(&self, text: &str, from: usize, first: usize, mut end: usize) -> Mention {
        let mut start = first;
        let first_end = end;
        let mut scale = None;
        while let Some((joint, next)) = next_term(text, end) {
            end = token_end(text, next.digit);
            match joint {
                Joint::Equals => (start, scale) = (next.start, None),
                Joint::Scale if start == first => scale = Some(&text[next.start..end]),
                _ => scale = None,
            }
        }
        let (own, scale) = match text[first..first_end].split_once('/').filter(|_| end == first_end) {
            Some((own, scale)) => (own.len(), Some(scale)),
            None => (first_end - first, scale),
        };
        let is_on_scale = scale.is_some_and(|scale| scale.parse().ok() == self.scale && self.scale.is_some());
        let before = &text[from..start];
        let lead = if start == first { formula_before(before).unwrap_or(0) } else { 0 };
        end += clinging(&text[end..]);
        let span = if is_on_scale { Span::new(first, first + own) } else { Span::new(start - lead, end) };
        // `x = 5`
        let sign = before
            .trim_end_matches(|c| claim::is_markup(c) || c == '\u{a0}')
            .strip_suffix('=')
            .filter(|_| start == first);
        let is_labelled = sign.is_some_and(|name| !name.contains(|c: char| c.is_ascii_digit() || c == ')'));
        let whole_start =
            sign.filter(|_| !is_labelled).map_or((span.start as usize).min(first), |name| from + name.len());
        let written = plain(&text[span.range()]);
        let numeral = numerals::read(&written).filter(|numeral| numeral.unit.is_none());
        let value = numeral.and_then(|numeral| numeral.digits.parse::<f64>().ok()).filter(|value| value.abs() < 1e15);
        let value = value.map_or_else(|| written.clone(), |value| value.to_string());
        Mention { whole: Span::new(whole_start, end), ..Mention::new(span, value, ValueSort::Number) }
    }
}

/// Whether the words from `start` to `end` are no part of a longer one, and not the article or the pronoun.
fn stands_apart(text: &str, start: usize, end: usize) -> bool {
    let word = &text[start..end];
    let rest = &text[end..];
    let goes_on = rest.starts_with(['+', '#'])
        || (rest.starts_with(['-', '\'', '’']) && rest.chars().nth(1).is_some_and(is_word_character));
    let is_ending = text[..start].strip_suffix(['-', '\'']).is_some_and(|head| head.ends_with(char::is_alphabetic));
    let next = rest.strip_prefix(' ').filter(|next| next.starts_with(char::is_lowercase));
    let is_grammar = word.len() == 1
        && language::senses(word).any(&[Sense::Filler, Sense::Common])
        && next.is_some_and(|next| {
            !language::first(head(next, 16)).any(&[Sense::Copula, Sense::Alternative, Sense::Reason])
        });
    !goes_on && !is_ending && !is_grammar
}

/// The end of the number at `digit` with what clings to it, so that `50%`, `3-5` and `2\pi` are seen whole.
fn token_end(text: &str, digit: usize) -> usize {
    let rest = &text[digit..];
    let clings = |(at, c): &(usize, char)| match c {
        '\\' => rest[at + 1..].starts_with(|c: char| c.is_alphabetic() || ",!%".contains(c)),
        '}' => rest[..*at].ends_with("{,"),
        '!' => rest[..*at].ends_with('\\') || rest[at + 1..].starts_with(['}', '$']),
        _ => is_word_character(*c) || "-−+.,/:%^°{".contains(*c),
    };
    let length = rest.char_indices().find(|place| !clings(place)).map_or(rest.len(), |(at, _)| at);
    let token = rest[..length].split("\\text").next().unwrap_or(rest);
    digit + token.trim_end_matches(['.', ',', ':', '-', '{', '\\']).len()
}

/// Whether the token from `start` to `end` is a number at all, and not a name, a bullet, a heading or a citation.
fn is_value(text: &str, start: usize, digit: usize, end: usize) -> bool {
    let token = &text[start..end];
    let before = tail(&text[..start], 40).trim_end_matches([' ', '#']);
    let after = &text[end..];
    let is_name = start < digit && token.starts_with(is_word_character);
    let starts_line = before.trim_end_matches('*').is_empty() || before.trim_end_matches('*').ends_with('\n');
    let is_bullet =
        starts_line && token.len() < 3 && (after == "." || after.starts_with(") ")) && (start > 0 || token == "1");
    let is_heading =
        before.ends_with(char::is_alphabetic) && language::last(before).any(&[Sense::Section, Sense::Failure]);
    let word_before_bracket = before.strip_suffix(" [").filter(|rest| rest.ends_with(char::is_alphabetic));
    let is_citation =
        after.starts_with(']') && word_before_bracket.is_some_and(|rest| !language::last(rest).has(Sense::Copula));
    // `3rd`, `30-minute`
    let suffix = token.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_adjective = language::is(suffix, Sense::InDate)
        || suffix.strip_prefix('-').is_some_and(|word| word.starts_with(char::is_alphabetic));
    !(is_name || is_bullet || is_heading || is_citation || is_adjective)
}

enum Joint {
    Operator,
    Equals,
    /// `out of`, or `/` with spaces.
    Scale,
}

struct Term {
    start: usize,
    digit: usize,
}

/// The number that an operator ties to the one that ends at `end`. Each may have a noun: `6 pots * 4 trays`.
fn next_term(text: &str, end: usize) -> Option<(Joint, Term)> {
    const LONGEST_NOUN: usize = 4;
    let rest = head(&text[end..], LONGEST_JOINT);
    let gap = &rest[..rest.find(|c: char| c.is_ascii_digit())?];
    let digit = end + gap.len();
    let is_signed = gap.ends_with(MINUS)
        && gap.trim_end_matches(MINUS).trim_end_matches([' ', '(']).ends_with(['=', '*', '×', '/', '+']);
    let start = if is_signed { digit - gap.chars().next_back()?.len_utf8() } else { digit };
    let joint = text[end..start].trim_end_matches([' ', '(', '$', '\\', '€', '£']);
    // `= **24**`, `= \boxed{24}`
    let unmarked = joint.trim_end_matches(['*', '{', '$', ' ', '\\']).trim_end_matches("\\boxed").trim_end();
    let is_noun = |noun: &str| {
        noun.split_whitespace().count() <= LONGEST_NOUN
            && noun.chars().all(|c| c.is_alphabetic() || " ()/$%{}\\".contains(c))
    };
    let ends_in = |joint: &str, signs: &[&str]| {
        // Of ` *24*` the star is emphasis, and of ` box 4` the letter is a word's.
        let is_sign = |noun: &str, sign: &str| {
            noun.is_empty()
                || !matches!(sign, "*" | "x" | "-")
                || (noun.ends_with(' ') && text[end + joint.len()..].starts_with(' '))
        };
        signs.iter().any(|sign| joint.strip_suffix(sign).is_some_and(|noun| is_noun(noun) && is_sign(noun, sign)))
    };
    let joint = match joint.trim_start() {
        _ if ends_in(unmarked, EQUALS) => Joint::Equals,
        bare if bare == "/" || language::is(bare, Sense::OutOf) => Joint::Scale,
        _ if gap == " " || ends_in(joint, OPERATORS) => Joint::Operator,
        _ => return None,
    };
    Some((joint, Term { start, digit }))
}

/// The length of what makes a part of a formula of the number after `before`: `\sqrt{`, `x + `, `is - `.
fn formula_before(before: &str) -> Option<usize> {
    let bare = before.trim_end_matches([' ', '{', '(']);
    let command = bare
        .trim_end_matches(|c: char| c.is_ascii_alphabetic())
        .strip_suffix('\\')
        .filter(|head| head.len() + 1 < bare.len());
    let is_shape = |head: &&str| ["\\boxed", "\\fbox", "\\approx"].contains(&&bare[head.len()..]);
    // The dash of `is - 1` may be a minus sign.
    let is_minus = |head: &&str| head.ends_with(": ") || language::last(tail(head, 16)).has(Sense::Copula);
    let head = match bare.chars().next_back()? {
        sign if MINUS.contains(&sign) => bare.strip_suffix(sign).filter(is_minus),
        sign @ ('√' | '^' | '_' | '+' | '×' | '÷' | '/') if !bare.ends_with("__") => bare.strip_suffix(sign),
        '}' if before.ends_with('{') => bare.strip_suffix('}'),
        _ => command.filter(|head| !is_shape(head)),
    };
    head.map(|head| before.len() - head.len())
}

/// The length of what follows a number and makes another of it: ` million`, ` %`, ` \pi`, ` + x`.
fn clinging(after: &str) -> usize {
    let next = after.trim_start_matches(' ');
    let space = after.len() - next.len();
    let word = language::words(head(next, 24)).next().filter(|word| word.start == 0);
    let is_command = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic());
    match word {
        Some(word)
            if word.senses.has(Sense::Multiplier)
                && units::scales(
                    head(next, 2 * word.end).split(|c: char| !c.is_alphabetic()).next().unwrap_or(next),
                ) =>
        {
            space + word.end
        }
        Some(word) if word.senses.has(Sense::Multiplier) && next[..word.end].contains(' ') => space + word.end,
        Some(word) if word.end == 1 && units::scales(&next[..1]) && !word.senses.has(Sense::Alternative) => space + 1,
        _ if next.starts_with("\\%") || next.strip_prefix('\\').is_some_and(is_command) => space + 2,
        _ if next.starts_with(['%', '+', '×', '^', '/', '÷', '√', 'π', '½']) || next.starts_with("* ") && space > 0 => {
            space + next.chars().next().map_or(0, char::len_utf8)
        }
        _ => 0,
    }
}

fn booleans(text: &str, from: usize, found: &mut Vec<Mention>) {
    const FREEING: &[Sense] = &[Sense::Alternative, Sense::Reason, Sense::Pronoun];
    let sentence = &text[from..];
    let words = sentence
        .split(|c| !is_word_character(c) && c < '\u{2e80}' || !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    for word in words {
        let Some(value) = language::boolean(word) else { continue };
        let span = Span::new(offset_in(text, word), offset_in(text, word) + word.len());
        // In `no idea` it denies, and in `true-to-life` it describes.
        let after = &text[span.end as usize..];
        let next = after.strip_prefix([' ', '-']).filter(|next| next.starts_with(char::is_alphanumeric));
        let is_free = next.is_none_or(|next| language::first(head(next, 24)).any(FREEING));
        if is_free || (!language::is(word, Sense::Denial) && !after.starts_with('-')) {
            found.push(Mention::new(span, value.to_string(), ValueSort::Boolean));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Schema;

    fn found(schema: &str, text: &str) -> Vec<String> {
        let schema: Schema = serde_json::from_str(schema).unwrap();
        let mentions = Wanted::of(schema.shapes(), Shapes::ROOT).find(text, Span::new(0, text.len()));
        mentions.iter().map(|mention| text[mention.span.range()].to_owned()).collect()
    }

    fn numbers(text: &str) -> Vec<String> {
        found(r#"{"type": "integer", "maximum": 5}"#, text)
    }

    #[test]
    fn an_expression_is_its_result_or_all_of_it() {
        assert_eq!(numbers("6 pots * 4 trays = 24 pots"), ["24"]);
        assert_eq!(numbers("3 * 12, or 2 million, or \\sqrt{3}"), ["3 * 12", "2 million", "\\sqrt{3"]);
        assert_eq!(numbers("after 3 days *24* pots"), ["3", "24"]);
    }

    #[test]
    fn the_types_own_scale() {
        assert_eq!(numbers("4/5, 3 out of 5, 7/10"), ["4", "3", "7/10"]);
    }

    #[test]
    fn what_only_looks_like_a_number() {
        assert!(numbers("Step 1: GPT-4 took the 3rd 30-minute slot [2]").is_empty());
    }

    #[test]
    fn variants() {
        assert_eq!(
            found(r#"{"enum": ["good", "very good", "Draft (a)"]}"#, "Very Good, goodish: draft (a)"),
            ["Very Good", "draft (a)"]
        );
        assert_eq!(found(r#"{"enum": ["A", "G", "I"]}"#, "A whale of 15 g, I think. A is (G)"), ["A", "G"]);
    }

    #[test]
    fn booleans() {
        assert_eq!(found(r#"{"type": "boolean"}"#, "Yes, there is no fee, or no"), ["Yes", "no"]);
    }
}
