//! One tag pair for each field, as in `<name>Bo</name>`.

use super::{Cursor, Flags, Sort, Tape, words};
use crate::report::{RepairKind, Span};

/// How far down the open tags a closing one looks for its partner.
const MOST_UNCLOSED: usize = 32;
const ENTITIES: &[(&str, &str)] =
    &[("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&#39;", "'"), ("&amp;", "&")];

#[derive(Clone, Copy)]
struct Pair {
    name: Span,
    content: Span,
}

/// The tag at `at`: its name, its end, and whether it closes and whether it opens. `<a/>` does both.
fn tag(c: &Cursor<'_>, at: usize) -> Option<(Span, usize, bool, bool)> {
    let (closer, closes) = (c.bytes[at] + 2, c.byte(at + 1) == b'/');
    let start = at + 1 + usize::from(closes);
    let end = c.skip(start, |byte| byte.is_ascii_alphanumeric() || b"_- ".contains(&byte) || byte >= 0x80);
    let inside = c.skip(end, |byte| !b"<>[]\n".contains(&byte));
    let has_attributes = c.byte(end) == b'=';
    let name = if has_attributes { c.text[start..end].split(' ').next()? } else { c.text[start..end].trim_end() };
    let is_empty = inside == end + 1 && c.byte(end) == b'/';
    let is_tag = c.byte(inside) == closer
        && (inside == end || has_attributes || is_empty)
        && name.starts_with(|c: char| c.is_alphabetic() || c == '_');
    is_tag.then(|| (Span::new(start, start + name.len()), inside + 1, closes || is_empty, !closes))
}

/// The outermost pairs in `span`, and the tags outside them that were never closed.
fn pairs(c: &Cursor<'_>, span: Span) -> (Vec<Pair>, Vec<Pair>) {
    let (mut found, mut open) = (Vec::<Pair>::new(), Vec::<Pair>::new());
    c.budget.spend(span.range().len());
    for at in memchr::memchr2_iter(b'<', b'[', &c.bytes[span.range()]).map(|offset| span.start as usize + offset) {
        let Some((name, end, closes, opens)) = tag(c, at).filter(|tag| tag.1 <= span.end as usize) else { continue };
        if opens {
            open.push(Pair { name, content: Span::new(end, end) });
        }
        let same = |pair: &Pair| c.text[pair.name.range()].eq_ignore_ascii_case(&c.text[name.range()]);
        if let Some(back) = open.iter().rev().take(MOST_UNCLOSED).position(same).filter(|_| closes) {
            let mut pair = open[open.len() - 1 - back];
            open.truncate(open.len() - 1 - back);
            pair.content.end = pair.content.start.max(at as u32);
            found.truncate(found.partition_point(|inner| inner.name.start < pair.name.start));
            found.push(pair);
        }
    }
    (found, open)
}

fn push_content(tape: &mut Tape, c: &Cursor<'_>, content: Span) {
    let whole = &c.text[content.range()];
    let (start, text) = (content.end as usize - whole.trim_start().len(), whole.trim());
    let only_entities =
        text.match_indices('&').all(|(at, _)| ENTITIES.iter().any(|(entity, _)| text[at..].starts_with(entity)));
    if let Some(data) = text.strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>")) {
        tape.push(Sort::Text, Flags::VERBATIM, start + 9, start + 9 + data.len());
    } else if text.contains('&') && only_entities && !text.contains('<') {
        let value = ENTITIES.iter().fold(text.to_owned(), |text, (entity, sign)| text.replace(entity, sign));
        tape.push_owned(Sort::Text, Flags::VERBATIM, Span::new(start, start + text.len()), value);
    } else {
        tape.push(Sort::Text, Flags::VERBATIM, start, start + text.len());
    }
}

/// The pairs in `span` as an object or, for `as_list`, as a list. A pair around them all is passed over.
pub(crate) fn read(c: &Cursor<'_>, mut span: Span, as_list: bool, knows: &dyn Fn(&str) -> bool) -> Option<Tape> {
    let name = |pair: &Pair| &c.text[pair.name.range()];
    let (mut found, mut unclosed) = pairs(c, span);
    for _ in 0..3 {
        let [only] = found[..] else { break };
        let (inner, inner_unclosed) = pairs(c, only.content);
        let holds_items = inner
            .first()
            .is_some_and(|first| !knows(name(first)) && inner.iter().all(|pair| name(pair) == name(first)));
        if if as_list { !holds_items } else { knows(name(&only)) || inner.is_empty() } {
            break;
        }
        (span, found) = (only.content, inner);
        unclosed.extend(inner_unclosed);
    }
    // An echo of the template may stand before the answer.
    if let Some(echo) = found.first().filter(|pair| !as_list && words::is_stand_in(c.text[pair.content.range()].trim()))
    {
        let echoed = found[1..].iter().position(|pair| name(pair) == name(echo));
        found.drain(..echoed.map_or(0, |echoed| echoed + 1));
    }
    // In `name: <name>` the tag is a placeholder.
    let is_field = |pair: &&Pair| knows(name(pair)) && !c.text[..pair.name.start as usize - 1].ends_with(": ");
    let first = *found.first().or(unclosed.iter().find(is_field))?;
    let is_wanted = if as_list {
        found.iter().all(|pair| name(pair) == name(&first))
    } else {
        knows(name(&first)) || found.iter().any(|pair| knows(name(pair)))
    };
    if !is_wanted {
        return None;
    }
    let mut tape = Tape::default();
    tape.notes.add(RepairKind::FieldTags, span);
    let root = tape.open(if as_list { Sort::List } else { Sort::Object }, span.start as usize);
    for pair in &found {
        if !as_list {
            tape.push(Sort::Str, 0, pair.name.start as usize, pair.name.end as usize);
        }
        push_content(&mut tape, c, pair.content);
    }
    tape.close(root, span.end as usize);
    // An unclosed field shows a cut, and so do an unclosed tag around the fields and half a tag after them.
    let wraps = |pair: &Pair| {
        c.text
            .get(pair.content.start as usize..first.name.start as usize - 1)
            .is_some_and(|between| between.trim().is_empty())
    };
    let is_mention = |pair: &Pair| {
        pair.name.start < first.name.start && !wraps(pair) && found.iter().any(|other| name(other) == name(pair))
    };
    let cut = unclosed
        .iter()
        .filter(|pair| !c.budget.spend(found.len()) || !is_mention(pair))
        .find(|pair| knows(name(pair)) || name(pair) == name(&first) || (wraps(pair) && !c.rules.finished));
    let half = c.text[span.range()].trim_end().rsplit_once('<').filter(|(_, rest)| !rest.contains(['>', ' ']));
    if cut.is_some() || half.is_some() {
        tape.note(RepairKind::CutOff, span.end as usize, span.end as usize);
    }
    Some(tape)
}
