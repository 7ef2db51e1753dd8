//! Tells a bracket that may open an answer from one in prose or code.

use super::start::Way;
use crate::language::{self, Sense, stance};
use crate::markup::Tag;
use crate::report::Span;
use crate::slices::tail;
use crate::syntax::Cursor;
use crate::syntax::scan::next_token;

/// How far ahead a list of bare words must close.
const LONGEST_BARE_LIST: usize = 2000;
/// How far back the words that lead to a value are read.
const LONGEST_LEAD: usize = 200;
const LONGEST_NAME: usize = 80;

/// What a bracket opens.
#[derive(Debug, PartialEq)]
pub(super) enum Bracket {
    Value(Way),
    /// A list of one number or literal in the middle of a line, as `[4]` is in `As [4] says`.
    Citation(Span),
    /// Nothing. The search goes on here.
    Prose(usize),
}

/// The text between the last fence, tag or value, which ends at `fresh`, and `at`.
fn lead<'t>(c: &Cursor<'t>, at: usize, fresh: usize) -> &'t str {
    tail(&c.text[fresh.min(at)..at], LONGEST_LEAD)
}

/// Whether `lead` ends in a tag that is no index: `[RESULT]`, and not `rows[LAST]`.
fn ends_in_tag(lead: &str) -> bool {
    Tag::ending(lead).is_some_and(|tag| !lead[..tag.start].ends_with(|c: char| c.is_alphanumeric() || c == ']'))
}

/// Whether `lead` ends in LaTeX that sets a result apart.
fn opens_formula(lead: &str) -> bool {
    ["\\boxed{", "\\[", "$$"].iter().any(|opener| lead.ends_with(opener))
}

/// Whether `lead` announces a value: the start of a line, a colon, a tag, or "is".
fn introduces(lead: &str) -> bool {
    let ends_comment = lead.trim_end().ends_with("*/");
    let lead = lead.trim_end_matches([' ', '\t', '*', '`']);
    let ends_in_verb = || lead.ends_with(char::is_alphabetic) && language::last(tail(lead, 24)).has(Sense::Copula);
    let ends_in_sign = matches!(lead, "" | ",") || lead.ends_with(['\n', ':', '：', '=', '>']);
    ends_in_sign || opens_formula(lead) || ends_comment || ends_in_tag(lead) || ends_in_verb()
}

/// Whether a quote, or one word and a colon, follows the brace at `at`.
#[inline]
pub fn plainly_opens_object(bytes: &[u8], at: usize) -> bool {
    let (first, at) = next_token(bytes, at + 1);
    if first == b'"' {
        return true;
    }
    let length = bytes[at..].iter().take(64).take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'_').count();
    length > 0 && bytes[at + length..].starts_with(b": ")
}

/// Whether `name": ` and a value stand at `at`, as in a reply that was prefilled with `{"`.
pub(super) fn is_rest_of_key(c: &Cursor<'_>, at: usize) -> bool {
    let end = c.skip(at, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    end > at && c.starts(end, "\":") && c.starts_value(c.gap(end + 2).end)
}

/// A run of opening brackets, and what stands around it.
struct Opening {
    at: usize,
    count: usize,
    /// The innermost, as JSON spells it.
    last: u8,
    /// The first thing inside it.
    first: usize,
    is_introduced: bool,
    /// It clings to a name or a sign: `items[0]`, `x^{2}`.
    is_index: bool,
}

/// What the bracket at `at` opens. `fresh` is where the last fence, tag or value ended.
pub(super) fn opens(c: &Cursor<'_>, at: usize, fresh: usize) -> Bracket {
    let wraps_list = || c.byte(c.skip(at + 1, |byte| byte.is_ascii_whitespace())) == b'[';
    if c.text.get(..=at).is_some_and(opens_formula) && wraps_list() {
        return Bracket::Prose(at + 1);
    }
    let mut first = at;
    let mut last = 0;
    let mut count = 0;
    while let (sign @ (b'{' | b'['), end) = c.sign(first) {
        first = c.skip(end, |byte| byte.is_ascii_whitespace());
        last = sign;
        count += 1;
    }
    if count > c.rules.max_depth {
        return whatever_follows(c);
    }
    let lead = lead(c, at, fresh);
    let clings = lead.ends_with(|c: char| c.is_ascii_alphanumeric() || "_^$\\)]".contains(c));
    let is_introduced = introduces(lead);
    let is_index = clings && !ends_in_tag(lead) && !opens_formula(lead);
    let mut opening = Opening { at, count, last, first, is_introduced, is_index };
    let past = c.text.floor_char_boundary(c.text[..first].trim_end().len());
    let prose = Bracket::Prose(past.max(at + 1));
    if opening.is_cited(c, lead) {
        return prose;
    }
    if opening.is_stray_quote(c) {
        return Bracket::Prose(first);
    }
    if c.byte(first) == b'"' && last == b'{' {
        return Bracket::Value(Way::Json);
    }
    if is_introduced || c.bytes[past..first].contains(&b'\n') {
        opening.first = c.gap(first).end;
    }
    if opening.skips_to_escaped_quote(c) {
        return Bracket::Value(Way::Escaped);
    }
    opening.by_content(c).unwrap_or(prose)
}

/// A decision that no later text can change, so that a stream need not wait for any.
fn whatever_follows(c: &Cursor<'_>) -> Bracket {
    c.forget_end();
    Bracket::Value(Way::Json)
}

impl Opening {
    /// `Scores lie in [0, 1]`
    fn is_cited(&self, c: &Cursor<'_>, lead: &str) -> bool {
        let is_flat = || c.byte(c.skip(self.first, |byte| !b"[]{\n".contains(&byte))) == b']';
        let is_one_list = self.count == 1 && self.last == b'[';
        !self.is_introduced && is_one_list && stance::only_cites(tail(lead, 80)) && is_flat()
    }

    /// `It began [" and then {"a": 1}`: this quote would take the answer's first for its own closing one.
    fn is_stray_quote(&self, c: &Cursor<'_>) -> bool {
        if self.is_introduced || c.byte(self.first) != b'"' {
            return false;
        }
        let closer = c.find(self.first + 1, "\"").filter(|at| !b",:]}".contains(&c.byte(c.skip_spaces(at + 1))));
        closer.is_some_and(|closer| c.text[self.first..closer].trim_end().ends_with(['{', '[']))
    }

    /// `{\n  \"a\": 1}`. Moves past the escaped line breaks either way.
    fn skips_to_escaped_quote(&mut self, c: &Cursor<'_>) -> bool {
        while c.starts(self.first, "\\n") || c.byte(self.first) == b' ' {
            self.first += if c.byte(self.first) == b' ' { 1 } else { 2 };
        }
        let inner = if c.byte(self.first) == b'{' { c.gap(self.first + 1).end } else { self.first };
        c.starts(inner, "\\\"")
    }

    fn by_content(&self, c: &Cursor<'_>) -> Option<Bracket> {
        let word_end = c.name_end(self.first);
        let is_call = || word_end > self.first && c.byte(word_end) == b'(';
        let is_value = match self.last {
            _ if c.is_end(word_end) => self.is_introduced || self.count > 1,
            b'{' if c.key(self.first, false).is_some() => !self.is_index || c.starts_member(self.first),
            _ if self.is_index => false,
            _ if c.quote(self.first).is_some() || (self.is_introduced && is_call()) => true,
            _ => return self.by_closer(c),
        };
        is_value.then_some(Bracket::Value(Way::Json))
    }

    /// Numbers or bare words are inside, so it depends on how and where they close.
    fn by_closer(&self, c: &Cursor<'_>) -> Option<Bracket> {
        let window = &c.bytes[self.first..c.bytes.len().min(self.first + LONGEST_BARE_LIST)];
        let end = self.first + memchr::memchr2(b']', b'}', window).unwrap_or(window.len());
        c.budget.spend((end - self.first) / 8);
        let inside = &c.text[self.first..c.text.floor_char_boundary(end)];
        if !c.starts_value(self.first) && c.byte(self.first) != b'(' {
            return self.by_words(c, inside, end);
        }
        // `[0, 10)`
        let is_interval = self.count == 1 && inside.bytes().find(|byte| b"()[{\"'\n".contains(byte)) == Some(b')');
        if is_interval {
            return None;
        }
        let has_items = self.last == b'[' && inside.contains(',');
        if has_items || self.goes_on(c, end) {
            return Some(whatever_follows(c));
        }
        if self.stands_alone(c, end) || end == self.first + LONGEST_BARE_LIST {
            return Some(Bracket::Value(Way::Json));
        }
        (self.count == 1 && c.byte(end) == b']').then(|| Bracket::Citation(Span::new(self.at, end + 1)))
    }

    /// `[dill, sage]`, `{herb 'dill'}` and `[]`, but not `[NOTE]` or `{name}`.
    fn by_words(&self, c: &Cursor<'_>, inside: &str, end: usize) -> Option<Bracket> {
        if inside.is_empty() && self.goes_on(c, end) {
            return Some(whatever_follows(c));
        }
        let is_capitals = inside.len() > 2 && inside.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
        let is_tag = is_capitals || inside.starts_with('/');
        let has_members =
            inside.is_empty() || inside.contains([',', ':', '=']) || inside.contains(" '") || inside.contains(" \"");
        let is_alone = self.stands_alone(c, end) && !is_tag && (self.last == b'[' || has_members);
        // `{name": "Bo"}`
        let lacks_quote = self.is_introduced && self.last == b'{' && inside.contains("\":");
        (is_alone || lacks_quote).then_some(Bracket::Value(Way::Json))
    }

    /// `[[1], 2]`: a comma stands after the closer at `end`, and still inside the outer list.
    fn goes_on(&self, c: &Cursor<'_>, end: usize) -> bool {
        let past = c.skip(end, |byte| b"]}".contains(&byte) || byte.is_ascii_whitespace());
        c.budget.spend(past - end);
        let closers = c.bytes[end..past].iter().filter(|byte| !byte.is_ascii_whitespace()).count();
        (1..self.count).contains(&closers) && c.byte(past) == b','
    }

    /// Whether it is introduced, and no word follows the closer at `end` on its line.
    fn stands_alone(&self, c: &Cursor<'_>, end: usize) -> bool {
        let after = c.skip(end, |byte| b"]}.,;*` \t\r".contains(&byte));
        let ends_line = c.is_end(after) || b"\n[{\x1b".contains(&c.byte(after));
        self.is_introduced && (ends_line || c.is_boundary(after) || c.starts(after, "//"))
    }
}

/// A call that starts before a parenthesis.
#[derive(Debug, PartialEq)]
pub(super) struct Call {
    pub start: usize,
    pub is_introduced: bool,
    /// Its one argument has no name.
    pub is_by_place: bool,
}

/// The call that the parenthesis at `at` belongs to: `name(key=…)` or `name(key: …)`, or `name({})` or
/// `name("text")` as all of a line.
pub(super) fn call_before(c: &Cursor<'_>, at: usize, fresh: usize) -> Option<Call> {
    let name = c.bytes[fresh..at].iter().rev().take(LONGEST_NAME);
    let start = at - name.take_while(|byte| byte.is_ascii_alphanumeric() || b"_.\\".contains(byte)).count();
    if !c.bytes[start].is_ascii_alphabetic() {
        return None;
    }
    let is_introduced = introduces(lead(c, start, fresh));
    let first = c.skip(at + 1, |byte| byte.is_ascii_whitespace());
    let wraps_nothing = is_introduced && (c.starts(first, "{})") || c.starts(first, "[])"));
    let ends_line = |end: usize| b"\r\n\0<`".contains(&c.byte(c.skip_spaces(end)));
    let is_by_place =
        is_introduced && c.quote(first).is_some() && c.end_of_call_by_place(start, at).is_some_and(ends_line);
    (c.starts_named_argument(first) || wraps_nothing || is_by_place).then_some(Call {
        start,
        is_introduced,
        is_by_place,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::testing::with_cursor;

    fn first_bracket(text: &str) -> Bracket {
        with_cursor(text, |c| opens(c, 0, 0))
    }

    fn is_value(before: &str, value: &str) -> bool {
        with_cursor(&format!("{before}{value}"), |c| matches!(opens(c, before.len(), 0), Bracket::Value(_)))
    }

    #[test]
    fn values() {
        assert!(is_value("The primes are ", "[2, 3], I think") && is_value("Tags: ", "[dill]"));
        assert!(is_value("[RESULT]", "{a: 1}") && is_value("", "{herb 'dill'}"));
        assert_eq!(first_bracket(r#"{\"a\": 1}"#), Bracket::Value(Way::Escaped));
    }

    #[test]
    fn brackets_of_prose_and_code() {
        assert!(!is_value("items", "[0]") && !is_value("rows[LAST]", "[1]") && !is_value("It lies in ", "[0, 1]"));
        assert!(!is_value("Range: ", "[0, 10) or so]") && !is_value("", "[NOTE]") && !is_value("Dear ", "{name}"));
    }

    #[test]
    fn a_number_in_brackets_before_more_text_is_a_citation() {
        assert_eq!(first_bracket("[12] > [3]"), Bracket::Citation(Span::new(0, 4)));
    }

    #[test]
    fn calls() {
        let call = |text: &str| with_cursor(text, |c| call_before(c, text.find('(').unwrap(), 0));
        assert_eq!(
            call("water\\_bed(max\\_litres=3)"),
            Some(Call { start: 0, is_introduced: true, is_by_place: false })
        );
        assert_eq!(call("Then f(x=1)"), Some(Call { start: 5, is_introduced: false, is_by_place: false }));
        assert_eq!(call("f(x) = 1"), None);
    }
}
