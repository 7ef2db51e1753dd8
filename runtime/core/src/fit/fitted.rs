//! A value after fitting: flat, in the type's own spelling, and still pointing into the reply where it can.

use std::fmt::Write;
use std::sync::Arc;

use super::hidden_aliases::UnknownMember;
use super::quoted::source::SourceText;
use crate::report::error::Failure;
use crate::report::{ErrorKind, Fault, Span, Step, excerpt};
use crate::sorting::sort_by_key;
use crate::syntax::write::push_quoted;

/// The text that a value's span points into.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    Rewritten,
    Reply,
}

/// Integers are kept as bytes so that an item takes 16 bytes and not 24.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Null,
    Bool(bool),
    Unsigned([u8; 8]),
    Negative([u8; 8]),
    /// A number as JSON text.
    Number(Home, Span),
    Text(Home, Span),
    /// How many items it spans, and where it ends in the reply.
    List(u32, u32),
    Map(u32, u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    /// Where it starts in the reply.
    pub at: u32,
    pub value: Value,
}

#[derive(Clone, Debug, Default)]
pub struct Fitted {
    pub items: Vec<Item>,
    pub rewritten: String,
    aside: Option<Box<Aside>>,
}

/// What only few values have, each list in the order in which it was fitted.
#[derive(Clone, Debug, Default)]
struct Aside {
    source: Option<Arc<SourceText>>,
    quoted: Vec<QuotedValue>,
    unknown_members: Vec<UnknownMember>,
    doubts: Vec<Doubt>,
}

/// An object that has the fields of an `own_schema` type, and fails that type's checks.
///
/// It may hold that type, flattened or inlined, or only look like it. Only serde can tell.
#[derive(Clone, Debug)]
pub(super) struct Doubt {
    pub map: usize,
    /// The name of that type.
    pub suspect: String,
    pub expected: String,
    /// One of its validators could not do its work.
    pub failure: Option<Failure>,
}

/// A fitted value that was found in the source.
#[derive(Clone, Copy, Debug)]
pub struct QuotedValue {
    pub at: usize,
    /// A decimal is a number, though it is kept as a string.
    pub is_number: bool,
}

/// A fitted value with the reply that it points into.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub fitted: &'a Fitted,
    pub reply: &'a str,
}

impl Fitted {
    #[inline]
    pub fn with_capacity(items: usize) -> Fitted {
        Fitted { items: Vec::with_capacity(items), rewritten: String::new(), aside: None }
    }

    /// Goes back to when it had this many items and this much rewritten text.
    #[inline]
    pub(super) fn truncate(&mut self, items: usize, rewritten: usize) {
        self.items.truncate(items);
        self.rewritten.truncate(rewritten);
        if let Some(aside) = &mut self.aside {
            while aside.quoted.pop_if(|mark| mark.at >= items).is_some() {}
            while aside.unknown_members.pop_if(|member| member.map >= items).is_some() {}
            while aside.doubts.pop_if(|doubt| doubt.map >= items).is_some() {}
        }
    }

    pub(super) fn mark_quoted(&mut self, source: &Arc<SourceText>, mark: QuotedValue) {
        let aside = self.aside.get_or_insert_default();
        aside.source.get_or_insert_with(|| source.clone());
        aside.quoted.push(mark);
    }

    #[inline]
    pub fn quoted(&self) -> Option<(&SourceText, &[QuotedValue])> {
        let aside = self.aside.as_ref()?;
        Some((aside.source.as_deref()?, &aside.quoted))
    }

    /// Keeps the unknown members of an object that has just been closed.
    pub(super) fn keep_unknown_members(&mut self, members: Vec<UnknownMember>) {
        if !members.is_empty() {
            self.aside.get_or_insert_default().unknown_members.extend(members);
        }
    }

    /// Keeps a doubt about an object that has just been closed.
    pub(super) fn keep_doubt(&mut self, doubt: Doubt) {
        self.aside.get_or_insert_default().doubts.push(doubt);
    }

    #[inline(always)]
    pub(crate) fn has_doubts(&self) -> bool {
        self.aside.as_ref().is_some_and(|aside| !aside.doubts.is_empty())
    }

    /// The doubts about the object at `map`.
    pub(super) fn doubts_about(&self, map: usize) -> impl Iterator<Item = &Doubt> {
        let all = self.aside.as_ref().map_or(&[][..], |aside| &aside.doubts);
        // Objects are closed in the order of their ends.
        let end = |at: usize| at + self.size(at);
        let later = &all[all.partition_point(|doubt| end(doubt.map) < end(map))..];
        later.iter().take_while(move |doubt| end(doubt.map) == end(map)).filter(move |doubt| doubt.map == map)
    }

    /// Those of the value at `at` and of all objects inside it.
    #[inline]
    pub(super) fn unknown_members_within(&self, at: usize) -> &[UnknownMember] {
        let Some(aside) = &self.aside else { return &[] };
        // Objects are closed in the order of their ends, so those inside one stand together.
        let all = &aside.unknown_members;
        let later = &all[all.partition_point(|member| member.map + self.size(member.map) <= at)..];
        &later[..later.iter().take_while(|member| (at..at + self.size(at)).contains(&member.map)).count()]
    }

    #[inline(always)]
    pub fn push(&mut self, at: u32, value: Value) {
        self.items.push(Item { at, value });
    }

    pub fn keep(&mut self, text: &str) -> Span {
        self.rewritten.push_str(text);
        Span::new(self.rewritten.len() - text.len(), self.rewritten.len())
    }

    pub fn push_text(&mut self, at: u32, text: &str) {
        let span = self.keep(text);
        self.push(at, Value::Text(Home::Rewritten, span));
    }

    /// Starts a list or a map, and gives what [`Fitted::close`] needs.
    #[inline(always)]
    pub fn open(&mut self, at: u32) -> usize {
        self.push(at, Value::Null);
        self.items.len() - 1
    }

    #[inline(always)]
    pub fn close(&mut self, open: usize, sort: fn(u32, u32) -> Value, end: u32) {
        self.items[open].value = sort((self.items.len() - open) as u32, end);
    }

    #[inline(always)]
    pub fn size(&self, at: usize) -> usize {
        if let Value::List(size, _) | Value::Map(size, _) = self.items[at].value { size as usize } else { 1 }
    }

    /// The positions of a list's items or of a map's keys and values.
    #[inline]
    pub fn children(&self, at: usize) -> impl Iterator<Item = usize> {
        let end = at + self.size(at);
        std::iter::successors(Some(at + 1).filter(|first| *first < end), move |child| {
            Some(child + self.size(*child)).filter(|next| *next < end)
        })
    }
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn piece(self, home: Home, span: Span) -> &'a str {
        &(if home == Home::Reply { self.reply } else { &self.fitted.rewritten })[span.range()]
    }

    #[inline(always)]
    pub fn text(self, at: usize) -> &'a str {
        if let Value::Text(home, span) = self.fitted.items[at].value { self.piece(home, span) } else { "" }
    }

    /// The JSON text of the value at `at`, if that is a number.
    pub fn digits(self, at: usize) -> Option<String> {
        matches!(self.fitted.items[at].value, Value::Unsigned(_) | Value::Negative(_) | Value::Number(..))
            .then(|| self.json(at))
    }

    pub fn member(self, at: usize, key: &str) -> Option<usize> {
        let is_map = matches!(self.fitted.items[at].value, Value::Map(..));
        self.fitted.children(at).step_by(2).find(|name| is_map && self.text(*name) == key).map(|name| name + 1)
    }

    /// Where the value at `at` stands in the reply, as far as that is known.
    pub fn span(self, at: usize) -> Span {
        let start = self.fitted.items[at].at;
        let end = match self.fitted.items[at].value {
            Value::List(_, end) | Value::Map(_, end) => end,
            Value::Text(Home::Reply, span) | Value::Number(Home::Reply, span) => span.end,
            _ => start + 1,
        };
        Span { start, end }
    }

    /// A fault of the value at `target`, with its path from the one at `from`.
    pub fn fault(self, from: usize, target: usize, kind: ErrorKind, expected: String) -> Fault {
        let mut at = from;
        let mut steps = Vec::new();
        while let Some((index, child)) =
            self.fitted.children(at).enumerate().take_while(|(_, child)| *child <= target).last()
        {
            let is_map = matches!(self.fitted.items[at].value, Value::Map(..));
            let step = if is_map { Step::Key(self.text(child - index % 2).to_owned()) } else { Step::Index(index) };
            steps.insert(0, step);
            at = child;
        }
        Fault { steps, ..Fault::new(kind, self.span(at), expected, excerpt(&self.json(at))) }
    }

    pub fn json(self, at: usize) -> String {
        let mut out = String::new();
        self.write(at, false, &mut out);
        out
    }

    /// Text that is equal for equal values: keys are sorted, null members left out, and `1.0` is `1`.
    pub fn canonical(self, at: usize) -> String {
        let mut out = String::new();
        self.write(at, true, &mut out);
        out
    }

    fn write(self, at: usize, canonical: bool, out: &mut String) {
        let _ = match self.fitted.items[at].value {
            Value::Null => write!(out, "null"),
            Value::Bool(value) => write!(out, "{value}"),
            Value::Unsigned(bytes) => write!(out, "{}", u64::from_ne_bytes(bytes)),
            Value::Negative(bytes) => write!(out, "{}", i64::from_ne_bytes(bytes)),
            Value::Number(home, span) => {
                let digits = self.piece(home, span);
                match digits.parse::<f64>() {
                    Ok(value) if canonical && digits.contains(['.', 'e', 'E']) && value.abs() < 1e21 => {
                        write!(out, "{}", value + 0.0)
                    }
                    _ => write!(out, "{digits}"),
                }
            }
            Value::Text(home, span) => return push_quoted(out, self.piece(home, span)),
            Value::List(..) => {
                out.push('[');
                for item in self.fitted.children(at) {
                    out.push_str(if item == at + 1 { "" } else { "," });
                    self.write(item, canonical, out);
                }
                write!(out, "]")
            }
            Value::Map(..) => {
                let mut keys: Vec<usize> = self.fitted.children(at).step_by(2).collect();
                if canonical {
                    keys.retain(|key| !matches!(self.fitted.items[key + 1].value, Value::Null));
                    sort_by_key(&mut keys, |key| self.text(*key));
                }
                out.push('{');
                for (index, key) in keys.into_iter().enumerate() {
                    out.push_str(if index == 0 { "" } else { "," });
                    push_quoted(out, self.text(key));
                    out.push(':');
                    self.write(key + 1, canonical, out);
                }
                write!(out, "}}")
            }
        };
    }
}
