//! A value after fitting: flat, in the type's own spelling, and still pointing into the reply where it can.

use std::fmt::Write;

use crate::report::Span;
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

    #[inline(always)]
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
}
