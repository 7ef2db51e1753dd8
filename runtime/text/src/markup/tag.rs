//! Tags in angle or square brackets: the caller's, a family's, and those around fields.

use super::TAG_PREFIXES;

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
        let is_square = text.as_bytes()[at] == b'[';
        let window = rest.floor_char_boundary(if is_square { LONGEST_SQUARE } else { LONGEST });
        let length = inside_length(&rest.as_bytes()[..window]);
        let is_whole = matches!(rest.as_bytes().get(length), Some(b'>' | b']'));
        let inside = unpadded(&rest[..length]);
        let (inside, closes) = inside.strip_prefix(['/', '\\']).map_or((inside, false), |rest| (rest, true));
        let (inside, is_empty) = inside.strip_suffix('/').map_or((inside, false), |rest| (rest, true));
        let end = at + 1 + length + usize::from(is_whole);
        Some(Tag { inside: unpadded(inside), start: at, end, closes, is_empty, is_square, is_whole })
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

    /// The first word of a tag in angle brackets, without a prefix such as `minimax:` or `｜DSML｜`.
    pub fn local_name(self) -> &'t str {
        let is_bar = |c: char| matches!(c, '｜' | '|' | '‖' | ' ');
        let inside = if self.is_square { &self.inside[..0] } else { self.inside };
        let unprefixed = TAG_PREFIXES.iter().find_map(|prefix| inside.trim_start_matches(is_bar).strip_prefix(prefix));
        let name = unprefixed.map_or(inside, |name| name.trim_start_matches(is_bar));
        let length = name.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != ':').unwrap_or(name.len());
        name[..length].rsplit(':').next().unwrap_or(name)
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
        let mut from = 0;
        let mut most = 2;
        let has_more =
            |text: &str, most: usize| text.split([' ', '"', '\'', '=']).filter(|word| !word.is_empty()).count() > most;
        for (_, value) in self.attributes() {
            let start = value.as_ptr().addr() - self.inside.as_ptr().addr();
            if has_more(&self.inside[from..start], most) {
                return true;
            }
            from = start + value.len();
            most = 1;
        }
        from > 0 && has_more(&self.inside[from..], 0)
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
    fn a_prefix_is_no_part_of_the_local_name() {
        for text in ["<minimax:invoke>", "<｜DSML｜invoke name=\"a\">", "</‖DSML‖invoke>", "<invoke=a {"] {
            assert_eq!(Tag::begun(text, 0).unwrap().local_name(), "invoke");
        }
    }

    #[test]
    fn a_list_is_no_tag_that_a_text_ends_with() {
        assert_eq!(Tag::ending("See [CONTENT]").map(|tag| tag.start), Some(4));
        assert_eq!(Tag::ending("rows[1]"), None);
    }
}
