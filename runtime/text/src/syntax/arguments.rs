//! A tool call's arguments that are written as tags: `<parameter=K>`, `<arg name="K">`, `<arg_key>` or `<K>`.

use super::cursor::Cursor;
use super::node::{Flags, Sort};
use super::reader::Halt;
use super::tags;
use super::tape::Tape;
use crate::markup::{ARGUMENT_LISTS, ARGUMENT_TAGS, FILLER_TAGS, FILLER_TOKENS, KEY_AND_VALUE_TAGS, Tag};
use crate::report::{RepairKind, Span};
use crate::slices::span_in;

/// The longest tag that the end of a text may have cut in two.
const LONGEST_MARKUP: usize = 64;
const CUT: Halt = Halt::Cut { only_outer_closer: false };

/// Whether `tag` is one of those that a family puts around an argument or its name.
pub fn opens_argument(tag: Tag<'_>) -> bool {
    let name = tag.local_name();
    !tag.closes && (ARGUMENT_TAGS.contains(&name) || KEY_AND_VALUE_TAGS.iter().any(|row| row.0 == name))
}

fn closes_call(tag: Tag<'_>) -> bool {
    tag.closes && (tag.is_of_call() || ARGUMENT_LISTS.contains(&tag.local_name()))
}

/// Where the next tag stands, past space and the token that some families put before each.
fn next_tag(c: &Cursor<'_>, at: usize) -> usize {
    let at = c.skip(at, |byte| byte.is_ascii_whitespace());
    FILLER_TOKENS.iter().find(|token| c.starts(at, token)).map_or(at, |token| at + token.len())
}

/// The next tag from `at` on, past one pair that only names a type.
fn tag_after_filler<'t>(c: &Cursor<'t>, at: usize) -> Option<Tag<'t>> {
    let next = |at: usize| Tag::at(c.text, c.find(at, "<")?);
    let tag = next(at)?;
    if FILLER_TAGS.contains(&tag.local_name()) { next(next(tag.end)?.end) } else { Some(tag) }
}

/// An argument whose value starts at `start`.
struct Argument<'t> {
    tag: Tag<'t>,
    key: &'t str,
    start: usize,
    /// The name of the tag that closes it.
    closer: &'t str,
}

impl<'t> Argument<'t> {
    fn after(c: &Cursor<'t>, tag: Tag<'t>) -> Result<Argument<'t>, Halt> {
        let name = tag.local_name();
        if let Some((_, closer)) = KEY_AND_VALUE_TAGS.iter().find(|row| row.0 == name) {
            let key_end = c.find(tag.end, "</").ok_or(CUT)?;
            let value = tag_after_filler(c, key_end + 1).ok_or(CUT)?;
            if value.closes || value.local_name() != *closer {
                return Err(Halt::Broken("the tag of an argument's value"));
            }
            return Ok(Argument { tag, key: &c.text[tag.end..key_end], start: value.end, closer });
        }
        let key = match opens_argument(tag) {
            true => {
                let is_key = |(attribute, _): &(&str, &str)| [name, "name", "key"].contains(attribute);
                tag.attributes().find(is_key).map(|(_, value)| value.trim_end()).filter(|_| !tag.has_loose_words())
            }
            false => Some(tag.name()),
        };
        Ok(Argument { tag, key: key.ok_or(Halt::Broken("an argument's name"))?, start: tag.end, closer: name })
    }

    /// Whether it is XML, with character references, and not a family's raw text.
    fn is_xml(&self) -> bool {
        !self.tag.is_spelled && (!opens_argument(self.tag) || self.tag.attribute("type").is_some())
    }

    /// Whether what stands at `at` can follow it.
    fn goes_on(&self, c: &Cursor<'_>, at: usize) -> bool {
        let is_next =
            |tag: Tag<'_>| opens_argument(tag) || (!opens_argument(self.tag) && !tag.closes && tag.has_name());
        Tag::begun(c.text, at).is_some_and(|tag| !tag.is_square && (closes_call(tag) || is_next(tag)))
    }

    /// Where its value ends, and where the next argument or the call's closer stands.
    ///
    /// A closing tag is content unless an argument, the call's closer or the end of the text follows it.
    fn end(&self, c: &Cursor<'_>) -> Option<(usize, usize)> {
        let holds_arguments = self.tag.attribute("type").is_some_and(|sort| !sort.starts_with("str"));
        let mut unclosed = None;
        let mut has_next = false;
        let mut depth = 0;
        let mut from = self.start;
        while let Some(at) = c.find(from, "<") {
            from = tags::cdata_end(c, at).unwrap_or(at + 1);
            let Some(tag) = Tag::begun(c.text, at).filter(|_| from == at + 1) else { continue };
            let is_plain = tag.is_whole && !tag.is_empty && (!tag.closes || tag.inside.ends_with(tag.first_word()));
            let is_own = tag.local_name() == self.closer && is_plain;
            if is_own && holds_arguments && (!tag.closes || depth > 0) {
                depth += if tag.closes { -1 } else { 1 };
            } else if is_own && tag.closes {
                let next = next_tag(c, tag.end);
                let is_half_tag =
                    c.byte(next) == b'<' && !c.text[next..].contains('>') && c.is_end(next + LONGEST_MARKUP);
                if c.is_end(next) || self.goes_on(c, next) || is_half_tag {
                    return Some(unclosed.filter(|_| has_next).unwrap_or((at, next)));
                }
            } else if closes_call(tag) || opens_argument(tag) {
                // Its closer may be missing, if this starts a line.
                unclosed = unclosed.or((c.bytes[at - 1] == b'\n').then_some((at, at)));
                has_next |= !tag.closes;
            }
        }
        unclosed
    }

    fn push(&self, c: &Cursor<'_>, mut value: &str, tape: &mut Tape) {
        if let Some(token) = FILLER_TOKENS.iter().find(|token| c.text[..self.tag.start].ends_with(*token)) {
            tape.push_span(Sort::Str, 0, span_in(c.text, self.key));
            return push_without(token, span_in(c.text, value), value, tape);
        }
        if self.tag.attribute(self.closer).is_some() || self.is_xml() {
            // One line break on each side of the value is markup.
            value = value.strip_prefix("\r\n").or(value.strip_prefix('\n')).unwrap_or(value);
            value = value.strip_suffix("\r\n").or(value.strip_suffix('\n')).unwrap_or(value);
        }
        let key = span_in(c.text, self.key);
        let span = span_in(c.text, value);
        tape.push_span(Sort::Str, 0, key);
        if has_stray_markup(value) || has_piece_of_envelope(value) {
            tape.notes.add(RepairKind::Guess, span);
        }
        let is_string = self.tag.attribute("type").is_some_and(|sort| sort.starts_with("str"));
        match self.tag.attribute("string") {
            Some("true") => tape.push_span(Sort::Str, 0, span),
            Some(_) => tape.push_span(Sort::Text, 0, span),
            None if is_string && self.tag.is_spelled => tape.push_span(Sort::Str, 0, span),
            None if is_string && value != "null" => tags::push_text(tape, c, Sort::Str, span),
            None if self.is_xml() || tags::cdata_end(c, span.start as usize) == Some(span.end as usize) => {
                tags::push_text(tape, c, Sort::Text, span)
            }
            None => tape.push_span(Sort::Text, Flags::VERBATIM, span),
        }
    }
}

/// Pushes `value`, which stands at `span`, without the `token` before each tag in it and after it.
fn push_without(token: &str, span: Span, value: &str, tape: &mut Tape) {
    let value = value.strip_suffix(token).unwrap_or(value);
    // Its texts are raw, but those in nested tags would be decoded as XML's.
    if value.contains(token) && value.contains('&') && value.contains(';') {
        tape.notes.add(RepairKind::Guess, span);
    }
    tape.push_owned(Sort::Text, Flags::VERBATIM, span, value.replace(token, ""));
}

/// Whether a value holds a tag that only an envelope has, or ends in half a closer: `viola</parameter`.
fn has_piece_of_envelope(value: &str) -> bool {
    let is_piece = |tag: Tag<'_>| {
        let name = tag.local_name();
        let is_half = tag.closes && !tag.is_whole && value[tag.end..].trim_start().is_empty();
        is_half
            || tag.is_special()
            || KEY_AND_VALUE_TAGS.iter().any(|(key, value)| name == *key || (name == *value && !tag.closes))
    };
    memchr::memchr_iter(b'<', value.as_bytes()).filter_map(|at| Tag::begun(value, at)).any(is_piece)
}

/// Whether a value ends in a closer that it never opened, or has run on into the next argument: `Bees.</text>`.
fn has_stray_markup(value: &str) -> bool {
    let is_unopened = |closer: Tag<'_>| closer.closes && !value.contains(&format!("<{}", closer.name()));
    let last_opener = value.rfind('<').and_then(|at| Tag::at(value, at));
    let follows_closer = |tag: Tag<'_>| Tag::ending(value[..tag.start].trim_end()).is_some_and(is_unopened);
    Tag::ending(value.trim_end()).is_some_and(|tag| !tag.is_square && is_unopened(tag))
        || last_opener.is_some_and(|tag| opens_argument(tag) && follows_closer(tag))
}

/// Reads one argument, and gives where the next stands.
fn argument(c: &Cursor<'_>, tag: Tag<'_>, tape: &mut Tape) -> Result<usize, (usize, Halt)> {
    let argument = Argument::after(c, tag).map_err(|halt| (tag.start, halt))?;
    let next = next_tag(c, tag.end);
    // `<param name="a" value="1"/>`
    if tag.is_empty {
        argument.push(c, tag.attribute("value").unwrap_or(&c.text[tag.end..tag.end]), tape);
        return Ok(next);
    }
    let ending = argument.end(c);
    let (end, next) = ending.unwrap_or((c.bytes.len(), c.bytes.len()));
    let content = &c.text[argument.start..end];
    argument.push(c, tag.attribute("value").filter(|_| content.trim().is_empty()).unwrap_or(content), tape);
    if ending.is_none() && !c.rules.finished { Err((next, CUT)) } else { Ok(next) }
}

/// Reads the arguments at `at` into an object, and gives where they end.
pub fn read(c: &Cursor<'_>, mut at: usize) -> (Tape, usize, Halt) {
    let mut tape = Tape::default();
    let object = tape.open(Sort::Object, at);
    let halt = loop {
        let tag = match Tag::begun(c.text, at).filter(|tag| !tag.is_square) {
            _ if c.budget.is_spent() => break Halt::Spent,
            Some(tag) if tag.is_whole => tag,
            Some(_) => break CUT,
            None if c.starts(at, "/>") || (c.is_end(at) && c.rules.finished) => break Halt::Whole,
            None if c.is_end(at) => break Halt::Cut { only_outer_closer: true },
            None => break Halt::Broken("an argument"),
        };
        let is_list = ARGUMENT_LISTS.contains(&tag.local_name());
        if tag.closes || (is_list && tag.is_empty) {
            at = if is_list { tag.end } else { at };
            break Halt::Whole;
        }
        match argument(c, tag, &mut tape) {
            Ok(next) => at = next,
            Err((end, halt)) => {
                at = end;
                break halt;
            }
        }
    };
    tape.notes.add(RepairKind::FieldTags, Span::new(tape.nodes[object].start as usize, at));
    tape.close(object, at);
    (tape, at, halt)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::testing::{json_of, with_cursor};

    fn arguments(text: &str) -> (String, Halt) {
        let (tape, _, halt) = with_cursor(text, |c| read(c, 0));
        (json_of(&tape, text), halt)
    }

    #[test]
    fn each_way_to_write_an_argument() {
        for text in [
            "<parameter=city>\nA & B\n</parameter></function>",
            r#"<arg name="city" type="string">A &amp; B</arg></arguments>"#,
            r#"<param name="city" value="A &amp; B" type="string"/></params>"#,
            "<arg_key>city</arg_key>\n<arg_value>A & B</arg_value></tool_call>",
            "<city><![CDATA[A & B]]></city></arguments>",
        ] {
            assert_eq!(arguments(text), (r#"{"city": "A & B"}"#.to_owned(), Halt::Whole), "{text}");
        }
    }

    #[test]
    fn a_closer_that_nothing_follows_is_content() {
        let (json, _) = arguments(r#"<parameter name="a">x </parameter> y</parameter></invoke>"#);
        assert_eq!(json, r#"{"a": "x </parameter> y"}"#);
    }

    #[test]
    fn stray_markup() {
        assert!(has_stray_markup("Bees.</text>") && has_stray_markup(r#"Bees.</text><parameter name="b">x"#));
        assert!(!has_stray_markup("<p>Bees.</p>"));
    }
}
