//! A value after fitting: flat, in the type's own spelling, and still pointing into the reply where it can.

use std::fmt::Write;

use crate::report::{Note, RepairKind, Span, push_index, push_key};
use crate::syntax::write::push_quoted;

/// Integers are kept as bytes so that an item takes 16 bytes and not 24.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Value {
    Null,
    Bool(bool),
    Unsigned([u8; 8]),
    Negative([u8; 8]),
    /// A number as JSON text: in the reply, or else among the rewritten text.
    Number(bool, Span),
    Text(bool, Span),
    /// How many items it spans, and where it ends in the reply.
    List(u32, u32),
    Map(u32, u32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    /// Where it starts in the reply.
    pub at: u32,
    pub value: Value,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Fitted {
    pub items: Vec<Item>,
    pub rewritten: String,
}

/// A fitted value with the reply that it points into.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub fitted: &'a Fitted,
    pub reply: &'a str,
}

impl Fitted {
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
        self.push(at, Value::Text(false, span));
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
    pub fn piece(self, in_reply: bool, span: Span) -> &'a str {
        &(if in_reply { self.reply } else { &self.fitted.rewritten })[span.range()]
    }

    pub fn text(self, at: usize) -> &'a str {
        if let Value::Text(in_reply, span) = self.fitted.items[at].value { self.piece(in_reply, span) } else { "" }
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
            Value::Number(in_reply, span) => {
                let digits = self.piece(in_reply, span);
                match digits.parse::<f64>() {
                    Ok(value) if canonical && digits.contains(['.', 'e', 'E']) && value.abs() < 1e21 => {
                        write!(out, "{}", value + 0.0)
                    }
                    _ => write!(out, "{digits}"),
                }
            }
            Value::Text(in_reply, span) => return push_quoted(out, self.piece(in_reply, span)),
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
                    keys.sort_by_key(|key| self.text(*key));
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

    /// Gives each of `notes`, which are sorted by their start, with the path of the value that it stands in.
    pub fn place(self, notes: &[Note], found: &mut dyn FnMut(Note, String)) {
        match self.fitted.items.is_empty() {
            true => notes.iter().for_each(|note| found(*note, String::new())),
            false => self.place_within(0, notes, &mut String::new(), found),
        }
    }

    fn place_within(self, at: usize, notes: &[Note], path: &mut String, found: &mut dyn FnMut(Note, String)) {
        let items = &self.fitted.items;
        let is_map = matches!(items[at].value, Value::Map(..));
        let mut members = self.fitted.children(at).step_by(1 + usize::from(is_map)).enumerate().peekable();
        let (mut current, mut rest) = (None, notes);
        while let Some(note) = rest.first() {
            // A string starts after its quote, and a note on it before.
            let reach = note.span.start
                + u32::from(note.kind == RepairKind::QuoteStyle)
                    * 5.min(note.span.end - note.span.start).saturating_sub(1);
            while let Some(member) = members.next_if(|(_, member)| items[*member].at <= reach) {
                current = Some(member);
            }
            let value = current.map(|(index, member)| (index, member, member + usize::from(is_map)));
            let end = value.map_or(0, |(_, _, value)| {
                if let Value::List(_, end) | Value::Map(_, end) = items[value].value { end } else { 0 }
            });
            let is_between = matches!(
                note.kind,
                RepairKind::UnknownKey
                    | RepairKind::SkippedItem
                    | RepairKind::RepeatedKey
                    | RepairKind::Comma
                    | RepairKind::Closers
            );
            let is_whole = note.span.start <= items[at].at
                && note.kind != RepairKind::KeySpelling
                && (note.span.end > items[at].at + 1 || !is_map);
            let is_outside =
                matches!(items[at].value, Value::List(_, end) | Value::Map(_, end) if note.span.start >= end);
            let length = path.len();
            let inside = value.filter(|_| !is_whole && !is_outside && (!is_between || note.span.start < end));
            match inside {
                Some((_, key, _)) if is_map => push_key(path, self.text(key)),
                Some((index, ..)) => push_index(path, index),
                None if note.kind == RepairKind::UnknownKey && !is_whole => {
                    push_key(path, &self.reply[note.span.range_in(self.reply)])
                }
                None => {}
            }
            let within = rest.partition_point(|note| note.span.start < end).max(1);
            match inside.filter(|_| note.span.start < end) {
                Some((_, _, value)) => {
                    self.place_within(value, &rest[..within], path, found);
                    rest = &rest[within..];
                }
                None => {
                    found(*note, path.clone());
                    rest = &rest[1..];
                }
            }
            path.truncate(length);
        }
    }
}
