//! What marks a value in any language: `\boxed{24}`, `[[24]]`, `<answer>24</answer>` and `#### 24`.

use crate::language::claim::{self, Subject};
use crate::markup::Tag;
use crate::report::Span;
use crate::slices::{head, span_in};

/// A mark around more than this holds no value.
const LONGEST_CONTENT: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum MarkSort {
    /// It is there for the answer, so whatever it holds is the answer.
    Answer,
    /// It gives the answer only if it holds a value: `#### 24` may be a heading, and `[[…]]` a matrix.
    IfValue,
    /// A tag of any other name.
    Label,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub start: usize,
    pub content: Span,
    pub sort: MarkSort,
}

/// `text` up to the brace that closes the one before it.
fn braced(text: &str) -> Option<&str> {
    let mut depth = 1;
    let end = text.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    });
    Some(&text[..end?])
}

fn tagged<'t>(text: &'t str, at: usize, rest: &'t str) -> Option<(&'t str, MarkSort)> {
    let tag = Tag::at(text, at).filter(|tag| tag.has_name() && !tag.closes && !tag.is_empty)?;
    let content = rest.get(tag.end - at..)?.split(['<', '[']).next()?;
    let closer = Tag::named(text, tag.end + content.len(), tag.name()).filter(|closer| closer.closes)?;
    match claim::label(&tag.name().replace('_', " "))? {
        Subject::Answer => Some((content, MarkSort::Answer)),
        Subject::Unknown if is_part_of_more(&text[..at], &text[closer.end..]) => None,
        _ => Some((content, MarkSort::Label)),
    }
}

/// Whether a tag between these texts only shapes a part of the value: `2<sup>6</sup>`, `<del>B</del> D`.
fn is_part_of_more(before: &str, after: &str) -> bool {
    let next = after.trim_start_matches(' ');
    before.ends_with(char::is_alphanumeric) || next.starts_with(|c: char| c.is_ascii_digit() || c.is_uppercase())
}

fn mark_at(text: &str, at: usize) -> Option<Mark> {
    let rest = head(&text[at..], LONGEST_CONTENT);
    let starts_line = at == 0 || text[..at].ends_with(['\n', ' ']);
    let (content, sort) = match rest.as_bytes()[0] {
        b'\\' => (braced(rest.strip_prefix("\\boxed{").or(rest.strip_prefix("\\fbox{"))?)?, MarkSort::Answer),
        b'#' if starts_line => (rest.strip_prefix("#### ")?.lines().next()?, MarkSort::IfValue),
        b'[' if let Some(inside) = rest.strip_prefix("[[") => (inside.split_once("]]")?.0, MarkSort::IfValue),
        _ => tagged(text, at, rest)?,
    };
    Some(Mark { start: at, content: span_in(text, content), sort })
}

/// The marks in `span` of `text`, in their order.
pub(super) fn of(text: &str, span: Span) -> impl Iterator<Item = Mark> {
    let text = &text[..span.end as usize];
    let places = (span.start as usize..text.len()).filter(move |at| b"\\#[<".contains(&text.as_bytes()[*at]));
    places.filter_map(move |at| mark_at(text, at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sort() {
        let text = "\\boxed{\\sqrt{2}} [[6]] <state>1</state> <confidence>9</confidence> <answer>\n2</answer>\n#### 3";
        let marks: Vec<_> =
            of(text, Span::new(0, text.len())).map(|mark| (&text[mark.content.range()], mark.sort)).collect();
        let wanted = [
            ("\\sqrt{2}", MarkSort::Answer),
            ("6", MarkSort::IfValue),
            ("1", MarkSort::Label),
            ("\n2", MarkSort::Answer),
            ("3", MarkSort::IfValue),
        ];
        assert_eq!(marks, wanted);
    }
}
