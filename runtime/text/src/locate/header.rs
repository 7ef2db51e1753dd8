//! From a tool call's opener to its arguments. Families differ there only in tokens and filler.

use super::start::Way;
use crate::markup::{
    ARGUMENT_LISTS, FILLER_TAGS, FILLER_TOKENS, FILLERS, ID_TOKENS, NAME_PREFIXES, NAME_TAGS, Tag, token_end,
};
use crate::report::Span;
use crate::slices::offset_in;
use crate::syntax::{Cursor, arguments};

const LONGEST_HEADER: usize = 400;
/// The longest tag or token that the end of a text may have cut in two.
const LONGEST_MARKUP: usize = 64;

pub(super) enum Header {
    /// The arguments start here.
    Arguments { at: usize, way: Way, name: Option<Span> },
    /// The text ends before them.
    Cut,
    /// What follows the opener is no call.
    Unreadable,
}

/// One piece of a header.
enum HeaderPiece {
    /// Markup or filler that ends here.
    Filler(usize),
    /// The tool's name, and where the markup around it ends.
    Name(Span, usize),
    /// The arguments.
    Arguments(Way),
    Cut,
    Other,
}

/// Where the first word of `tag` ends: the rest of `<function=add>` is read as the header's own.
pub(super) fn after_name(c: &Cursor<'_>, tag: Tag<'_>) -> usize {
    offset_in(c.text, tag.first_word()) + tag.first_word().len()
}

pub(super) fn read(c: &Cursor<'_>, from: usize) -> Header {
    let mut at = from;
    let mut name = None::<Span>;
    while at < from + LONGEST_HEADER {
        at = c.skip(at, |byte| byte.is_ascii_whitespace() || b"=>`:".contains(&byte));
        match piece(c, at, name.is_some()) {
            HeaderPiece::Filler(end) => at = end,
            HeaderPiece::Name(span, end) if name.is_none() => (name, at) = (Some(span), end),
            HeaderPiece::Arguments(way) => return Header::Arguments { at, way, name },
            HeaderPiece::Cut => return Header::Cut,
            HeaderPiece::Name(..) | HeaderPiece::Other => break,
        }
    }
    Header::Unreadable
}

fn piece(c: &Cursor<'_>, at: usize, has_name: bool) -> HeaderPiece {
    let word_end = c.name_end(at);
    let starting = |tokens: &[&str]| tokens.iter().find(|token| c.starts(at, token)).map(|token| at + token.len());
    match c.byte(at) {
        _ if c.is_end(word_end) => HeaderPiece::Cut,
        b'<' => markup(c, at, has_name),
        b'[' | b']' if let Some(end) = starting(FILLER_TOKENS) => HeaderPiece::Filler(end),
        b'[' if let Some(end) = starting(ID_TOKENS) => {
            HeaderPiece::Filler(c.skip(end, |byte| byte.is_ascii_alphanumeric()))
        }
        b'{' if c.byte(c.gap(at + 1).end) == b'\\' => HeaderPiece::Arguments(Way::Escaped),
        b'{' | b'[' => HeaderPiece::Arguments(Way::Json),
        b'"' if c.byte(at + 1) == b'{' => HeaderPiece::Arguments(Way::Json),
        b'"' | b'\'' => HeaderPiece::Filler(at + 1),
        // `<function name="stop"/>`
        b'/' if has_name && c.byte(at + 1) == b'>' => HeaderPiece::Arguments(Way::Tags),
        _ if word_end == at => HeaderPiece::Other,
        // The name of an attribute, as in `tool="add"`.
        _ if c.starts(word_end, "=\"") && c.bytes[at - 1] == b' ' => HeaderPiece::Filler(word_end),
        _ if c.byte(word_end) == b'(' => HeaderPiece::Arguments(Way::Json),
        _ => {
            let start = starting(NAME_PREFIXES).unwrap_or(at);
            let word = &c.text[start..word_end];
            let is_filler = FILLERS.contains(&word) || word.bytes().all(|byte| byte.is_ascii_digit());
            if is_filler {
                HeaderPiece::Filler(word_end)
            } else {
                HeaderPiece::Name(Span::new(start, word_end), word_end)
            }
        }
    }
}

fn markup(c: &Cursor<'_>, at: usize, has_name: bool) -> HeaderPiece {
    let window = &c.text[at..c.text.floor_char_boundary(at + LONGEST_MARKUP)];
    if !window.contains(['>', '=']) && c.is_end(at + LONGEST_MARKUP) {
        return HeaderPiece::Cut;
    }
    let Some(tag) = Tag::begun(c.text, at) else { return HeaderPiece::Other };
    if tag.is_spelled && !tag.is_whole && c.is_end(tag.end + LONGEST_MARKUP) {
        return HeaderPiece::Cut;
    }
    let name = tag.local_name();
    match token_end(c.text, at) {
        _ if tag.closes && has_name && (tag.is_of_call() || ARGUMENT_LISTS.contains(&name)) => {
            HeaderPiece::Arguments(Way::Tags)
        }
        _ if !tag.closes && tag.is_of_call() => HeaderPiece::Filler(after_name(c, tag)),
        _ if arguments::opens_argument(tag) => HeaderPiece::Arguments(Way::Tags),
        Some(end) => HeaderPiece::Filler(end),
        None if tag.closes || !tag.is_whole => HeaderPiece::Other,
        None if FILLER_TAGS.contains(&name) || (ARGUMENT_LISTS.contains(&name) && !tag.is_empty) => {
            HeaderPiece::Filler(tag.end)
        }
        None if has_name => HeaderPiece::Arguments(Way::Tags),
        None if NAME_TAGS.contains(&name) => tagged_name(c, tag),
        None => HeaderPiece::Other,
    }
}

/// `<name>add</name>`
fn tagged_name(c: &Cursor<'_>, opener: Tag<'_>) -> HeaderPiece {
    let start = c.skip(opener.end, |byte| byte.is_ascii_whitespace());
    let end = c.name_end(start);
    let closer = c.skip(end, |byte| byte.is_ascii_whitespace());
    match Tag::at(c.text, closer).filter(|tag| tag.closes) {
        Some(tag) => HeaderPiece::Name(Span::new(start, end), tag.end),
        None if !c.text[closer..].contains('>') && c.is_end(closer + LONGEST_MARKUP) => HeaderPiece::Cut,
        None => HeaderPiece::Other,
    }
}
