//! From a tool call's opener to its arguments, and arguments that are written as tags.

use super::Way;
use super::markup::{ARGUMENT_TAGS, CALL_TAGS, NOT_NAMES, tag_name, token_end};
use crate::report::{RepairKind, Span};
use crate::syntax::{Cursor, Flags, Halt, Sort, Tape};

const LONGEST_HEADER: usize = 400;

pub(super) enum Header {
    /// The arguments start here.
    Arguments { at: usize, way: Way, name: Option<Span> },
    /// The text ends before them.
    Cut,
    /// The opener was only mentioned.
    Prose,
}

/// Reads what stands between a call's opener and its arguments. Families differ there only in tokens and filler.
pub(super) fn header(c: &Cursor<'_>, from: usize) -> Header {
    let (mut at, mut name) = (from, None::<Span>);
    while at < from + LONGEST_HEADER {
        at = c.skip(at, |byte| byte.is_ascii_whitespace() || b"=>`:".contains(&byte));
        let arguments = |way: Way| Header::Arguments { at, way, name };
        let word_end = c.skip(at, |byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        match (c.byte(at), tag_name(c.text, at.min(c.bytes.len()))) {
            _ if c.is_end(word_end) => return Header::Cut,
            (b'<', _) if !c.text[at..c.text.floor_char_boundary(at + 64)].contains(['>', '=']) && c.is_end(at + 64) => {
                return Header::Cut;
            }
            (_, Some((tag, false, _))) if ARGUMENT_TAGS.contains(&tag) => return arguments(Way::Tags),
            (_, Some((tag, true, _))) if CALL_TAGS.contains(&tag) && name.is_some() => return arguments(Way::Tags),
            (_, Some((tag, false, end))) if CALL_TAGS.contains(&tag) => at = end,
            (b'<', _) => match token_end(c.text, at) {
                Some(end) => at = end,
                None => break,
            },
            (b'[', _) if c.starts(at, "[ARGS]") => at += 6,
            (b'[', _) if c.starts(at, "[CALL_ID]") => at = c.skip(at + 9, |byte| byte.is_ascii_alphanumeric()),
            (b'{', _) if c.byte(c.gap(at + 1).end) == b'\\' => return arguments(Way::Escaped),
            (b'{' | b'[', _) => return arguments(Way::Json),
            (b'"', _) if c.byte(at + 1) == b'{' => return arguments(Way::Json),
            (b'"' | b'\'', _) => at += 1,
            _ if word_end > at && c.byte(word_end) == b'(' => return arguments(Way::Json),
            _ if word_end > at => {
                let start = if c.starts(at, "functions.") { at + 10 } else { at };
                let word = &c.text[start..word_end];
                if !NOT_NAMES.contains(&word)
                    && !word.bytes().all(|byte| byte.is_ascii_digit())
                    && name.replace(Span::new(start, word_end)).is_some()
                {
                    break;
                }
                at = word_end;
            }
            _ => break,
        }
    }
    Header::Prose
}

/// The value of an attribute in the text of a tag.
fn attribute(c: &Cursor<'_>, inside: Span, name: &str) -> Option<Span> {
    let start = inside.start as usize + c.text[inside.range()].find(name)? + name.len();
    let start = c.skip(start, |byte| b"\"' ".contains(&byte));
    let value = c.text.get(start..inside.end as usize)?.split(['"', '\'']).next()?.trim_end();
    Some(Span::new(start, start + value.len()))
}

/// Where the value that starts at `start` ends, and where the next argument or the call's closer stands.
///
/// A closing tag is content unless an argument, the call's closer or the end of the text follows it.
fn value_end(c: &Cursor<'_>, start: usize, closer: &str) -> Option<(usize, usize)> {
    let goes_on = |at: usize| {
        tag_name(c.text, at)
            .is_some_and(|(tag, closes, _)| if closes { CALL_TAGS } else { ARGUMENT_TAGS }.contains(&tag))
    };
    let (mut unclosed, mut has_next, mut from) = (None, false, start);
    while let Some(at) = c.find(from, "<") {
        from = at + 1;
        match tag_name(c.text, at) {
            Some((tag, true, end)) if tag == closer && c.byte(end) == b'>' => {
                let next = c.skip(end + 1, |byte| byte.is_ascii_whitespace());
                let is_half_tag = c.byte(next) == b'<' && c.is_end(next + 64) && !c.text[next..].contains('>');
                if c.is_end(next) || goes_on(next) || is_half_tag {
                    return Some(unclosed.filter(|_| has_next).unwrap_or((at, next)));
                }
            }
            Some((_, closes, _)) if goes_on(at) => {
                unclosed = unclosed.or((c.bytes[at - 1] == b'\n').then_some((at, at)));
                has_next |= !closes;
            }
            _ => {}
        }
    }
    unclosed
}

/// Reads `<parameter …>` and `<arg_key>` arguments into an object, and gives where they end.
pub(super) fn arguments(c: &Cursor<'_>, mut at: usize) -> (Tape, usize, Halt) {
    let mut tape = Tape::default();
    let object = tape.open(Sort::Object, at);
    let cut = Halt::Cut { only_outer_closer: false };
    let halt = loop {
        let Some((tag, closes, name_end)) = tag_name(c.text, at) else {
            break if c.rules.finished { Halt::Whole } else { Halt::Cut { only_outer_closer: true } };
        };
        let Some(tag_end) = c.find(name_end, ">") else { break cut };
        if closes {
            break Halt::Whole;
        }
        let inside = Span::new(name_end, tag_end);
        let (key, mut start, closer) = if tag == "arg_key" {
            let Some((key_end, value)) =
                c.find(tag_end, "</arg_key>").and_then(|end| Some((end, c.find(end, "<arg_value>")?)))
            else {
                break cut;
            };
            (Some(Span::new(tag_end + 1, key_end)), value + "<arg_value>".len(), "arg_value")
        } else {
            (attribute(c, inside, "="), tag_end + 1, tag)
        };
        let Some(key) = key else { break Halt::Broken("an argument's name") };
        let ending = value_end(c, start, closer);
        let (mut end, next) = ending.unwrap_or((c.bytes.len(), c.bytes.len()));
        if c.byte(name_end) == b'=' {
            // In `<parameter=K>` one line break on each side of the value is markup.
            let value = &c.text[start..end];
            let value = value.strip_prefix("\r\n").or(value.strip_prefix('\n')).unwrap_or(value);
            start = end - value.len();
            end = start + value.strip_suffix("\r\n").or(value.strip_suffix('\n')).unwrap_or(value).len();
        }
        let is_string = attribute(c, inside, " string=").map(|said| &c.text[said.range()] == "true");
        tape.push(Sort::Str, 0, key.start as usize, key.end as usize);
        match is_string {
            Some(true) => tape.push(Sort::Str, 0, start, end),
            Some(false) => tape.push(Sort::Text, 0, start, end),
            None => tape.push(Sort::Text, Flags::VERBATIM, start, end),
        }
        at = next;
        if ending.is_none() && !c.rules.finished {
            break cut;
        }
        if c.budget.is_spent() {
            break Halt::Spent;
        }
    };
    tape.note(RepairKind::FieldTags, tape.nodes[object].start as usize, at);
    tape.close(object, at);
    (tape, at, halt)
}
