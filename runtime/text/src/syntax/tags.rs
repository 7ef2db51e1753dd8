//! One tag pair for each field, as in `<name>Bo</name>`. Attributes are fields too, and a repeated tag is a list.
//!
//! One level is read at a time. A tag's content is untyped text, and the type decides whether to read tags in it again.

use super::cursor::Cursor;
use super::node::{Flags, Sort};
use super::tape::Tape;
use super::words::{self, Keys};
use crate::markup::Tag;
use crate::report::{RepairKind, Span};
use crate::slices::span_in;

/// How far down the open tags a closing one looks for its partner.
const MOST_UNCLOSED: usize = 32;
/// How many pairs around all the fields are passed over.
const MOST_WRAPPERS: usize = 3;
const ENTITIES: &[(&str, char)] = &[("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\''), ("amp", '&')];
const CDATA: (&str, &str) = ("<![CDATA[", "]]>");

#[derive(Clone, Copy)]
struct Pair {
    /// From its opening tag to the end of its closing one.
    whole: Span,
    name: Span,
    content: Span,
}

/// The pairs of one level.
#[derive(Default)]
struct Level {
    pairs: Vec<Pair>,
    /// The tags outside them that were never closed.
    unclosed: Vec<Pair>,
    /// The name of the last closing tag that nothing had opened.
    unopened: Option<Span>,
}

/// The end of the CDATA section at `at`.
pub(super) fn cdata_end(c: &Cursor<'_>, at: usize) -> Option<usize> {
    c.starts(at, CDATA.0).then(|| c.find(at, CDATA.1))?.map(|end| end + CDATA.1.len())
}

/// The outermost pairs in `span`.
fn level(c: &Cursor<'_>, span: Span) -> Level {
    let mut level = Level::default();
    let mut from = span.start as usize;
    c.budget.spend(span.range().len());
    while let Some(offset) = c.bytes.get(from..span.end as usize).and_then(|rest| memchr::memchr2(b'<', b'[', rest)) {
        let at = from + offset;
        from = cdata_end(c, at).filter(|_| !c.budget.is_spent()).unwrap_or(at + 1);
        let tag = Tag::at(c.text, at).filter(|tag| tag.has_name() && tag.end <= span.end as usize);
        if let Some(tag) = tag
            && from == at + 1
            && !c.budget.is_spent()
        {
            level.take(c, tag);
        }
    }
    level
}

impl Level {
    fn take(&mut self, c: &Cursor<'_>, tag: Tag<'_>) {
        if !tag.closes {
            let whole = Span::new(tag.start, tag.end);
            let content = Span::new(tag.end, tag.end);
            self.unclosed.push(Pair { whole, name: span_in(c.text, tag.name()), content });
        }
        if !tag.closes && !tag.is_empty {
            return;
        }
        let is_same = |pair: &Pair| c.text[pair.name.range()].eq_ignore_ascii_case(tag.name());
        let opened = self.unclosed.iter().rev().take(MOST_UNCLOSED).position(is_same);
        // A second closer shows that the first was content: `<hint>Type </hint> last.</hint>`.
        let has_words = |pair: &&Pair| !c.text[pair.whole.end as usize..tag.start].trim().is_empty();
        let mut pair = match (opened, self.pairs.last().filter(|pair| is_same(pair)).filter(has_words)) {
            (Some(back), _) => self.unclosed[self.unclosed.len() - 1 - back],
            (None, Some(last)) => *last,
            (None, None) => {
                self.unopened = Some(span_in(c.text, tag.name()));
                return;
            }
        };
        pair.content.end = pair.content.start.max(tag.start as u32);
        pair.whole.end = tag.end as u32;
        for others in [&mut self.pairs, &mut self.unclosed] {
            others.truncate(others.partition_point(|other| other.whole.start < pair.whole.start));
        }
        self.pairs.push(pair);
    }
}

/// `text` with its character references decoded, if it has any and each `&` in it starts one.
fn unescaped(text: &str) -> Option<String> {
    let (head, rest) = text.split_once('&')?;
    rest.split('&').try_fold(head.to_owned(), |mut value, piece| {
        let (name, rest) = piece.split_once(';')?;
        let code = |digits: &str| match digits.strip_prefix(['x', 'X']) {
            Some(hex) => u32::from_str_radix(hex, 16).ok(),
            None => digits.parse().ok(),
        };
        let named = ENTITIES.iter().find(|row| row.0 == name).map(|row| row.1);
        value.push(named.or_else(|| char::from_u32(code(name.strip_prefix('#')?)?))?);
        Some(value + rest)
    })
}

/// Pushes the text at `span`. CDATA is literal, and references are decoded unless tags stand beside them.
pub(super) fn push_text(tape: &mut Tape, c: &Cursor<'_>, sort: Sort, span: Span) {
    let text = &c.text[span.range()];
    let data = text.trim().strip_prefix(CDATA.0).and_then(|rest| rest.strip_suffix(CDATA.1));
    match (data, unescaped(text).filter(|_| !text.contains('<'))) {
        // A section cannot hold its own closer, so that is written as two.
        (Some(data), _) if data.contains(CDATA.1) => {
            tape.push_owned(sort, Flags::VERBATIM, span, data.replace(&format!("{}{}", CDATA.1, CDATA.0), ""))
        }
        (Some(data), _) => tape.push_span(sort, Flags::VERBATIM, span_in(c.text, data)),
        (_, Some(value)) => tape.push_owned(sort, Flags::VERBATIM, span, value),
        _ => tape.push_span(sort, Flags::VERBATIM, span),
    }
}

/// A tag's `content` without the space around it. A block of lines between unindented tags keeps its indentation.
fn own_text(content: &str) -> &str {
    let is_block = content.starts_with(['\r', '\n']) && content.ends_with('\n') && content.trim().contains('\n');
    if is_block && !content.trim_start().starts_with('<') {
        content.trim_start_matches(['\r', '\n']).trim_end()
    } else {
        content.trim()
    }
}

/// The attributes of `tag` as members. One that a namespace has is none.
fn push_attributes(tape: &mut Tape, c: &Cursor<'_>, tag: Tag<'_>, is_wanted: &dyn Fn(&str) -> bool) {
    if tag.has_loose_words() {
        tape.note(RepairKind::DroppedWords, tag.start, tag.end);
    }
    for (name, value) in tag.attributes().filter(|(name, _)| !name.starts_with("xmlns") && is_wanted(name)) {
        tape.push_span(Sort::Str, 0, span_in(c.text, name));
        push_text(tape, c, Sort::Text, span_in(c.text, value));
    }
}

struct Fields<'a> {
    c: &'a Cursor<'a>,
    keys: Keys<'a>,
    level: Level,
    /// The innermost tag around the level, whose attributes are fields as well.
    around: Option<Tag<'a>>,
    span: Span,
}

impl<'a> Fields<'a> {
    fn tag(&self, pair: &Pair) -> Option<Tag<'a>> {
        Tag::at(self.c.text, pair.whole.start as usize)
    }

    /// The field that `pair` is: its name or, in `<field name="city">`, its attribute.
    fn key(&self, pair: &Pair) -> &'a str {
        let name = &self.c.text[pair.name.range()];
        let is_known = |key: &&str| !self.keys.knows(name) && !self.keys.knows("name") && self.keys.knows(key);
        self.tag(pair).and_then(|tag| tag.attribute("name")).filter(is_known).unwrap_or(name)
    }

    fn has_known_attribute(&self, tag: Option<Tag<'_>>) -> bool {
        tag.is_some_and(|tag| tag.attributes().any(|(name, _)| self.keys.knows(name)))
    }

    /// Goes into a pair that stands around all the others.
    fn unwrap(&mut self, as_list: bool) {
        for _ in 0..MOST_WRAPPERS {
            let [only] = self.level.pairs[..] else { return };
            let inner = level(self.c, only.content);
            let is_item = |pair: &Pair| self.key(pair) == self.key(&inner.pairs[0]) && !self.keys.knows(self.key(pair));
            let has_fields = !inner.pairs.is_empty() || self.has_known_attribute(self.tag(&only));
            let is_wrapper = match as_list {
                true => !inner.pairs.is_empty() && inner.pairs.iter().all(is_item),
                false => has_fields && !self.keys.knows(self.key(&only)),
            };
            if !is_wrapper {
                return;
            }
            (self.span, self.around, self.level.pairs) = (only.content, self.tag(&only), inner.pairs);
            self.level.unclosed.extend(inner.unclosed);
        }
    }

    /// Drops an echo of the template that stands before the answer.
    fn drop_echo(&mut self) {
        let is_echo = |pair: &&Pair| words::is_stand_in(self.c.text[pair.content.range()].trim());
        let Some(echo) = self.level.pairs.first().filter(is_echo) else { return };
        let again = self.level.pairs[1..].iter().position(|pair| self.key(pair) == self.key(echo));
        self.level.pairs.drain(..again.map_or(0, |again| again + 1));
    }

    fn push_value(&self, tape: &mut Tape, pair: &Pair) {
        let content = self.c.text[pair.content.range()].trim();
        let tag = self.tag(pair).filter(|_| content.is_empty());
        let is_keyed = self.key(pair) != &self.c.text[pair.name.range()];
        match tag.filter(|tag| tag.attributes().next().is_some()) {
            Some(tag) if is_keyed => {
                push_text(tape, self.c, Sort::Text, span_in(self.c.text, tag.attribute("value").unwrap_or(content)))
            }
            Some(tag) => {
                let object = tape.open(Sort::Object, tag.start);
                push_attributes(tape, self.c, tag, &|_| true);
                tape.close(object, tag.end);
            }
            None => {
                push_text(tape, self.c, Sort::Text, span_in(self.c.text, own_text(&self.c.text[pair.content.range()])))
            }
        }
    }

    fn push_members(&self, tape: &mut Tape) {
        if let Some(tag) = self.around {
            push_attributes(tape, self.c, tag, &|name| self.keys.knows(name));
        }
        for run in self.level.pairs.chunk_by(|a, b| self.key(a) == self.key(b)) {
            let key = self.key(&run[0]);
            let is_empty = |pair: &Pair| {
                self.c.text[pair.content.range()].trim().is_empty()
                    && self.tag(pair).is_none_or(|tag| !tag.inside.contains('='))
            };
            if !self.keys.is_list(key) || (run.len() == 1 && !is_empty(&run[0])) {
                for pair in run {
                    tape.push_span(Sort::Str, 0, span_in(self.c.text, self.key(pair)));
                    self.push_value(tape, pair);
                }
                continue;
            }
            tape.push_span(Sort::Str, 0, span_in(self.c.text, key));
            let list = tape.open(Sort::List, run[0].whole.start as usize);
            run.iter().filter(|pair| run.len() > 1 || !is_empty(pair)).for_each(|pair| self.push_value(tape, pair));
            tape.close(list, run[run.len() - 1].whole.end as usize);
        }
    }

    /// `<a>1</a> <item a="2"/>`: beside fields that nothing encloses, a pair with fields of its own is another answer.
    fn note_rival(&self, tape: &mut Tape) {
        let is_field = |pair: &Pair| self.keys.knows(self.key(pair));
        let has_fields = |pair: &&Pair| {
            self.has_known_attribute(self.tag(pair)) || level(self.c, pair.content).pairs.iter().any(is_field)
        };
        let mut others = self.level.pairs.iter().filter(|pair| self.around.is_none() && !is_field(pair));
        if let Some(rival) = others.find(has_fields) {
            tape.notes.add(RepairKind::Rival, rival.whole);
        }
    }

    /// Notes words between the pairs, and inside a tag around them.
    fn note_dropped_words(&self, tape: &mut Tape) {
        // `<note unless>x</note>`: a field has lost its opening tag.
        let is_lost = |name: &Span| {
            let name = &self.c.text[name.range()];
            self.keys.knows(name) && !self.level.pairs.iter().any(|pair| self.key(pair).eq_ignore_ascii_case(name))
        };
        let is_last = |name: &Span| self.level.pairs.last().is_some_and(|last| last.whole.end <= name.start);
        self.level
            .unopened
            .filter(is_last)
            .filter(is_lost)
            .into_iter()
            .for_each(|name| tape.notes.add(RepairKind::DroppedWords, name));
        let pairs = self.level.pairs.iter().map(|pair| pair.whole);
        let [start, end] = [self.span.start, self.span.end].map(|at| self.around.map(|_| Span { start: at, end: at }));
        let bounds: Vec<Span> = start.into_iter().chain(pairs).chain(end).collect();
        for gap in bounds.windows(2).map(|two| Span { start: two[0].end, end: two[1].start }) {
            let pieces = self.c.text[gap.range()].split("<!--").enumerate();
            let mut outside_comments =
                pieces.map(
                    |(index, piece)| {
                        if index == 0 { piece } else { piece.split_once("-->").map_or(piece, |(_, rest)| rest) }
                    },
                );
            if outside_comments.any(|piece| piece.lines().any(words::has_word)) {
                tape.notes.add(RepairKind::DroppedWords, gap);
            }
        }
    }

    /// An unclosed field shows a cut, and so do an unclosed tag around the fields and half a tag after them.
    fn is_cut(&self, first: &Pair) -> bool {
        let c = self.c;
        let pairs = &self.level.pairs;
        let wraps = |pair: &Pair| {
            c.text.get(pair.whole.end as usize..first.whole.start as usize).is_some_and(|gap| gap.trim().is_empty())
        };
        // `I put it in <name> tags: <name>Bo</name>`
        let is_mention = |pair: &Pair| {
            let is_before = pair.whole.start < first.whole.start && !wraps(pair);
            is_before && c.budget.spend(pairs.len()) && pairs.iter().any(|other| self.key(other) == self.key(pair))
        };
        let shows_cut = |pair: &Pair| {
            self.keys.knows(self.key(pair)) || self.key(pair) == self.key(first) || (wraps(pair) && !c.rules.finished)
        };
        let last_tag = c.text[self.span.range()].trim_end().rsplit_once('<');
        last_tag.is_some_and(|(_, rest)| !rest.contains(['>', ' ']))
            || self.level.unclosed.iter().any(|pair| !is_mention(pair) && shows_cut(pair))
    }
}

/// The pairs in `span` as an object or, for `as_list`, as a list. A pair around them all is passed over.
pub fn read(c: &Cursor<'_>, span: Span, as_list: bool, keys: Keys<'_>) -> Option<Tape> {
    let c = &Cursor::new(c.text, c.rules, c.budget);
    let around = Tag::ending(c.text[..span.start as usize].trim_end()).filter(|tag| !tag.closes && !tag.is_empty);
    let mut fields = Fields { c, keys, level: level(c, span), around, span };
    fields.unwrap(as_list);
    if !as_list {
        fields.drop_echo();
    }
    // In `name: <name>` the tag is a placeholder.
    let is_field = |pair: &&Pair| keys.knows(fields.key(pair)) && !c.text[..pair.whole.start as usize].ends_with(": ");
    let pairs = &fields.level.pairs;
    let first = pairs.first().or(fields.level.unclosed.iter().find(is_field));
    let is_wanted = match first {
        Some(first) if as_list => pairs.iter().all(|pair| fields.key(pair) == fields.key(first)),
        _ if as_list => false,
        _ => {
            first.into_iter().chain(pairs).any(|pair| keys.knows(fields.key(pair)))
                || fields.has_known_attribute(fields.around)
        }
    };
    if !is_wanted {
        return None;
    }
    let mut tape = Tape::default();
    tape.notes.add(RepairKind::FieldTags, fields.span);
    let start = fields.around.map_or(first.map_or(span.start, |first| first.whole.start) as usize, |tag| tag.start);
    // `<answer>a, b</answer>` holds all of the list, and not one item.
    if let [only] = &pairs[..]
        && as_list
        && fields.around.is_none()
        && !c.text[only.content.range()].contains('<')
        && c.text[only.content.range()].trim().contains([',', '\n'])
        && !fields.is_cut(only)
    {
        fields.push_value(&mut tape, only);
        return Some(tape);
    }
    let root = tape.open(if as_list { Sort::List } else { Sort::Object }, start);
    match as_list {
        true => pairs.iter().for_each(|pair| fields.push_value(&mut tape, pair)),
        false => {
            fields.push_members(&mut tape);
            fields.note_rival(&mut tape);
        }
    }
    let end = pairs.last().filter(|_| fields.around.is_none()).map_or(fields.span.end, |last| last.whole.end);
    tape.close(root, end as usize);
    match first.is_some_and(|first| fields.is_cut(first)) {
        true => tape.note(RepairKind::CutOff, fields.span.end as usize, fields.span.end as usize),
        false => fields.note_dropped_words(&mut tape),
    }
    Some(tape)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::testing::{json_of, with_cursor};

    fn object(text: &str) -> (String, bool) {
        let keys = Keys { knows: &|key| ["a", "list"].contains(&key), is_list: &|key| key == "list" };
        let tape = with_cursor(text, |c| read(c, Span::new(0, text.len()), false, keys)).unwrap();
        (json_of(&tape, text), tape.notes.kinds.has(RepairKind::DroppedWords))
    }

    #[test]
    fn attributes_are_fields() {
        assert_eq!(object(r#"<item a="1"/>"#).0, r#"{"a": 1}"#);
        assert_eq!(object(r#"<item a="1"><list>x</list></item>"#).0, r#"{"a": 1, "list": "x"}"#);
        assert_eq!(object(r#"<field name="a">1</field>"#).0, r#"{"a": 1}"#);
    }

    #[test]
    fn a_repeated_tag_is_a_list_and_an_empty_one_an_empty_list() {
        assert_eq!(object("<list>x</list><list>y</list>").0, r#"{"list": ["x", "y"]}"#);
        assert_eq!(object("<list/>").0, r#"{"list": []}"#);
    }

    #[test]
    fn content_runs_to_the_closer_that_leaves_nothing_over() {
        assert_eq!(object("<a>Type </a> last.</a>").0, r#"{"a": "Type </a> last."}"#);
        assert_eq!(object("<a><![CDATA[</a> &amp;]]></a>").0, r#"{"a": "</a> &amp;"}"#);
    }

    #[test]
    fn references() {
        assert_eq!(unescaped("caf&#xE9; &amp; &#231;").as_deref(), Some("café & ç"));
        assert_eq!(unescaped("Salt & Pepper &amp;"), None);
    }

    #[test]
    fn words_between_fields_are_dropped_and_comments_are_not() {
        assert!(object("<a>1</a> unless <list>x</list>").1);
        assert!(!object("Here: <a>1</a> <!-- one --> <list>x</list> Bye.").1);
    }
}
