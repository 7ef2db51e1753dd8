//! Tags in angle or square brackets: the caller's, a family's, and those around fields.

use super::{
    ARGUMENT_TAGS, CALL_TAGS, DISTINCTIVE_TAGS, FILLER_TAGS, REASONING_TAGS, SPECIAL_CALL_TAGS, SPELLED_BRACKETS,
    TAG_PREFIXES,
};

/// No tag is longer than this, attributes included.
const LONGEST: usize = 2048;
/// Nor is one in square brackets longer than this.
const LONGEST_SQUARE: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tag<'t> {
    /// What stands between the brackets, less slashes and the space around it.
    pub inside: &'t str,
    pub start: usize,
    /// After the closing bracket or, for a tag that [is not whole](Tag::is_whole), after `inside`.
    pub end: usize,
    /// `</a>`
    pub closes: bool,
    /// `<a/>`
    pub is_empty: bool,
    pub is_square: bool,
    /// Special tokens stand for its brackets: `<|open|>call<|sep|>`.
    pub is_spelled: bool,
    /// It has its closing bracket.
    pub is_whole: bool,
}

/// Where the inside of a tag stops. A bracket in a quoted attribute is content, short of `<`.
fn inside_length(bytes: &[u8]) -> usize {
    let mut at = 0;
    while let Some(byte) = bytes.get(at).filter(|byte| !matches!(byte, b'<' | b'>' | b'[' | b']' | b'\n')) {
        let opens_value = matches!(byte, b'"' | b'\'') && bytes[..at].ends_with(b"=");
        let closer = opens_value.then(|| memchr::memchr2(*byte, b'<', &bytes[at + 1..])).flatten();
        at += closer.filter(|closer| bytes[at + 1 + closer] == *byte).map_or(1, |closer| closer + 2);
    }
    at
}

#[inline]
fn unpadded(text: &str) -> &str {
    if text.starts_with(' ') || text.ends_with(' ') { text.trim_matches(' ') } else { text }
}

impl<'t> Tag<'t> {
    /// The tag at `at`.
    #[inline]
    pub fn at(text: &'t str, at: usize) -> Option<Tag<'t>> {
        Tag::begun(text, at).filter(|tag| tag.is_whole)
    }

    /// What there is of a tag at `at`, as of `<function=add {"a": 1}`, which lacks its `>`.
    pub fn begun(text: &'t str, at: usize) -> Option<Tag<'t>> {
        let rest = text.get(at..)?.strip_prefix(['<', '['])?;
        if rest.starts_with('|')
            && let Some(tag) = Tag::spelled(text, at)
        {
            return Some(tag);
        }
        let is_square = text.as_bytes()[at] == b'[';
        let window = rest.floor_char_boundary(if is_square { LONGEST_SQUARE } else { LONGEST });
        let length = inside_length(&rest.as_bytes()[..window]);
        let is_whole = matches!(rest.as_bytes().get(length), Some(b'>' | b']'));
        let inside = unpadded(&rest[..length]);
        let (inside, closes) = inside.strip_prefix(['/', '\\']).map_or((inside, false), |rest| (rest, true));
        let (inside, is_empty) = inside.strip_suffix('/').map_or((inside, false), |rest| (rest, true));
        let end = at + 1 + length + usize::from(is_whole);
        Some(Tag { inside: unpadded(inside), start: at, end, closes, is_empty, is_square, is_spelled: false, is_whole })
    }

    fn spelled(text: &'t str, at: usize) -> Option<Tag<'t>> {
        let [open, close, separator] = SPELLED_BRACKETS;
        let closes = text[at..].starts_with(close);
        let rest = text[at..].strip_prefix(if closes { close } else { open })?;
        let window = &rest[..rest.floor_char_boundary(LONGEST)];
        let inside = window.split(['<', '\n']).next()?;
        let is_whole = rest[inside.len()..].starts_with(separator);
        let end = text.len() - rest.len() + inside.len() + if is_whole { separator.len() } else { 0 };
        Some(Tag { inside, start: at, end, closes, is_empty: false, is_square: false, is_spelled: true, is_whole })
    }

    /// The tag that `before` ends with.
    pub fn ending(before: &'t str) -> Option<Tag<'t>> {
        let (opener, longest) = match before.as_bytes().last()? {
            b'>' => (b'<', LONGEST),
            b']' => (b'[', LONGEST_SQUARE),
            _ => return None,
        };
        let window = before.len().saturating_sub(longest);
        let start = window + memchr::memrchr(opener, &before.as_bytes()[window..])?;
        Tag::at(before, start).filter(|tag| tag.end == before.len() && tag.has_name())
    }

    /// The tag at `at`, if it is `name` in any case and nothing more.
    #[inline]
    pub fn named(text: &'t str, at: usize, name: &str) -> Option<Tag<'t>> {
        Tag::at(text, at).filter(|tag| tag.is(name))
    }

    #[inline]
    pub fn is(self, name: &str) -> bool {
        let is_same = self.inside.eq_ignore_ascii_case(name)
            || (!name.is_ascii() && self.inside.to_lowercase() == name.to_lowercase());
        is_same && !self.is_empty
    }

    /// Its name, which may be several words where no attribute follows: `<User Name>`.
    pub fn name(self) -> &'t str {
        match self.inside.split_once('=') {
            Some((head, _)) => head.split(' ').next().unwrap_or(head),
            None => self.inside,
        }
    }

    /// Whether it could be a field's, as `[1, 2]` and `<a+b>` could not.
    pub fn has_name(self) -> bool {
        let name = self.name();
        name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || !c.is_ascii() || "_- ".contains(c))
    }

    /// The inside after a prefix between bars, such as `｜DSML｜`, if it has one.
    fn unprefixed(self) -> Option<&'t str> {
        let is_bar = |c: char| matches!(c, '｜' | '|' | '‖' | ' ');
        let inside = self.inside.trim_start_matches(is_bar);
        Some(TAG_PREFIXES.iter().find_map(|prefix| inside.strip_prefix(prefix))?.trim_start_matches(is_bar))
    }

    /// Whether it is written with special tokens, so that no value holds it by chance.
    pub fn is_special(self) -> bool {
        self.is_spelled || (!self.inside.starts_with(|c: char| c.is_ascii_alphabetic()) && self.unprefixed().is_some())
    }

    /// The first word of a tag in angle brackets, with all its prefixes and suffixes.
    pub fn first_word(self) -> &'t str {
        let inside = if self.is_square { &self.inside[..0] } else { self.unprefixed().unwrap_or(self.inside) };
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_:|".contains(byte);
        let word = &inside[..inside.bytes().take_while(is_in_word).count()];
        // With a bar at either end it is a token: `<|tool_call>`, `<tool_call|>`.
        if word.starts_with('|') || word.ends_with('|') { &word[..0] } else { word }
    }

    /// That word without them. A known tag is the same under any: `<mm:think>`, `<arg_key:opensource>`, `<ifm|arg_key>`,
    /// `<longcat_tool_call>`.
    pub fn local_name(self) -> &'t str {
        let word = self.first_word();
        let known = [DISTINCTIVE_TAGS, CALL_TAGS, REASONING_TAGS, ARGUMENT_TAGS, FILLER_TAGS];
        let mut pieces = word.rsplit([':', '|']);
        let last = pieces.clone().next().unwrap_or(word);
        if last.len() < word.len()
            && let Some(name) = pieces.find(|piece| known.iter().any(|names| names.contains(piece)))
        {
            return name;
        }
        match last.split_once('_') {
            Some((_, name)) if DISTINCTIVE_TAGS.contains(&name) => name,
            // `<ifm|think_fast>`
            Some((name, _)) if last.len() < word.len() && DISTINCTIVE_TAGS.contains(&name) => name,
            _ => last,
        }
    }

    /// Whether it is `name` and nothing more, but for prefixes and suffixes.
    #[inline]
    pub fn is_like(self, name: &str) -> bool {
        let may_be_affixed = self.inside.len() > name.len() && !self.is_empty;
        self.is(name) || (may_be_affixed && self.local_name() == name && self.inside.ends_with(self.first_word()))
    }

    /// Whether it stands around a tool call, or around several.
    pub fn is_of_call(self) -> bool {
        let name = self.local_name();
        CALL_TAGS.contains(&name) || (SPECIAL_CALL_TAGS.contains(&name) && self.is_special())
    }

    /// Each attribute's name and value. In `<parameter=K>` the tag's own name is the attribute's.
    pub fn attributes(self) -> impl Iterator<Item = (&'t str, &'t str)> {
        let mut rest = self.inside;
        std::iter::from_fn(move || {
            let (head, tail) = rest.split_once('=')?;
            let name = head.trim_end().rsplit(' ').next()?;
            let tail = tail.trim_start();
            let value;
            (value, rest) = match tail.chars().next() {
                Some(quote @ ('"' | '\'')) => tail[1..].split_once(quote).unwrap_or((&tail[1..], "")),
                _ if tail.contains('=') => tail.split_once(' ').unwrap_or((tail, "")),
                _ => (tail, ""),
            };
            Some((name, value))
        })
    }

    /// Whether a word stands among its attributes that is none of them: `<a b="1" unless c="2">`.
    pub fn has_loose_words(self) -> bool {
        let start_of_name = self.inside.len() - self.unprefixed().unwrap_or(self.inside).len();
        let mut from = start_of_name;
        let mut most = 2;
        let has_more =
            |text: &str, most: usize| text.split([' ', '"', '\'', '=']).filter(|word| !word.is_empty()).count() > most;
        for (_, value) in self.attributes() {
            let start = value.as_ptr().addr() - self.inside.as_ptr().addr();
            if has_more(&self.inside[from.min(start)..start], most) {
                return true;
            }
            from = start + value.len();
            most = 1;
        }
        from > start_of_name && has_more(&self.inside[from..], 0)
    }

    pub fn attribute(self, name: &str) -> Option<&'t str> {
        self.attributes().find(|(known, _)| *known == name).map(|(_, value)| value)
    }
}

#[cfg(test)]
mod tests {
    use super::Tag;

    #[test]
    fn a_name_in_either_brackets_and_any_case() {
        for text in ["[OUT]", "<out>", "< Out >", "[OUT>"] {
            assert_eq!(Tag::named(text, 0, "OUT").map(|tag| (tag.closes, tag.end)), Some((false, text.len())));
        }
        assert!(["[/OUT]", "[\\OUT]", "</ out>"].iter().all(|text| Tag::named(text, 0, "OUT").unwrap().closes));
        assert_eq!(Tag::named("[OUTER]", 0, "OUT"), None);
    }

    #[test]
    fn attributes_may_hold_brackets() {
        let tag = Tag::at(r#"<arg name="a > b" value='[1]' on=yes/> rest"#, 0).unwrap();
        assert_eq!(tag.attributes().collect::<Vec<_>>(), [("name", "a > b"), ("value", "[1]"), ("on", "yes")]);
        assert!(tag.is_empty && tag.name() == "arg");
    }

    #[test]
    fn an_affix_is_no_part_of_the_local_name() {
        for text in [
            "<minimax:invoke>",
            "<｜DSML｜invoke name=\"a\">",
            "</‖DSML‖invoke>",
            "<invoke=a {",
            "<invoke:open>",
            "<ifm|invoke>",
            "<|open|>invoke<|sep|>",
        ] {
            assert_eq!(Tag::begun(text, 0).unwrap().local_name(), "invoke");
        }
    }

    #[test]
    fn a_list_is_no_tag_that_a_text_ends_with() {
        assert_eq!(Tag::ending("See [CONTENT]").map(|tag| tag.start), Some(4));
        assert_eq!(Tag::ending("rows[1]"), None);
    }
}
