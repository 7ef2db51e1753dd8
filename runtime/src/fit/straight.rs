//! The short way for an answer that needs no repair: text to fitted value in one pass, with no tape between.
//!
//! It gives up at anything that the reader or the fitter would have to think about, and they then take the candidate
//! from its start. What it accepts, they would have read as the same value.

use super::{Fitted, Home, Value, View, checks, numbers};
use crate::Schema;
use crate::report::Span;
use crate::schema::shape::{CheckUse, Kind, List, Literals, Numeric, Object, ShapeId, Shapes, Textual, Union};
use crate::syntax::scan::{next_special, next_token};
use crate::syntax::{Sort, escapes, may_be_path, words};

struct Straight<'a> {
    schema: &'a Schema,
    shapes: &'a Shapes,
    text: &'a str,
    bytes: &'a [u8],
    levels_left: usize,
    out: Fitted,
}

/// The valid JSON at `at` as a value of `schema`, and where it ends.
#[inline]
pub(crate) fn straight(schema: &Schema, text: &str, at: usize, max_depth: usize) -> Option<(Fitted, usize)> {
    let bytes = text.as_bytes();
    // Most damage shows at the first key, before anything is allocated.
    if bytes[at] == b'{' && next_token(bytes, at + 1).0 != b'"' {
        return None;
    }
    let out = Fitted::with_capacity(((bytes.len() - at) / 12 + 16).min(1 << 10));
    let mut way = Straight { schema, shapes: schema.shapes(), text, bytes, levels_left: max_depth, out };
    let end = way.any_value(at, Shapes::ROOT)?;
    Some((way.out, end))
}

/// Each method takes the value at `at`, and gives its end.
impl<'a> Straight<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(&mut self, (byte, at): (u8, usize), id: ShapeId) -> Option<usize> {
        let shape = &self.shapes.list[id];
        match &shape.kind {
            _ if !shape.checks.is_empty() => self.any_value(at, id),
            Kind::Text(textual) if textual.free && !textual.fallback && byte == b'"' => self.string(at),
            Kind::Integer(numeric) => self.number(at, numeric, true),
            Kind::Number(numeric) if !numeric.decimal => self.number(at, numeric, false),
            Kind::Bool => self.boolean(at),
            _ => self.any_value(at, id),
        }
    }

    fn any_value(&mut self, at: usize, id: ShapeId) -> Option<usize> {
        let (shape, start) = (&self.shapes.list[id], self.out.items.len());
        let end = match (&shape.kind, *self.bytes.get(at)?) {
            (Kind::Object(object), b'{') => self.object(at, object),
            (Kind::List(list), b'[') => self.list(at, list),
            (Kind::Null | Kind::Nullable(_), b'n') => self.word(at, b"null", Value::Null),
            (Kind::Link(inner) | Kind::Nullable(inner), _) => self.any_value(at, *inner),
            (Kind::Text(textual), b'"') => self.constrained(at, textual),
            (Kind::Literals(literals), b'"') => self.literal(at, literals),
            (Kind::Integer(numeric), _) => self.number(at, numeric, true),
            (Kind::Number(numeric), _) if numeric.decimal => self.decimal(at, numeric),
            (Kind::Number(numeric), _) => self.number(at, numeric, false),
            (Kind::Bool, _) => self.boolean(at),
            (Kind::Union(union), b'{') => self.any_value(at, self.named_arm(at, union)?),
            (Kind::Union(union), b'"') => self.any_value(at, union.only_scalar?),
            _ => None,
        }?;
        (shape.checks.is_empty() || self.passes(&shape.checks, start)).then_some(end)
    }

    /// A quote is left to the fitter, which has the source.
    #[inline(never)]
    fn passes(&self, checks: &[CheckUse], start: usize) -> bool {
        let fails = |check| checks::fault_of(self.schema, self.view(), check, start).is_some();
        !checks.iter().any(|check| matches!(check, CheckUse::Quoted) || fails(check))
    }

    #[inline(never)]
    fn decimal(&mut self, at: usize, numeric: &Numeric) -> Option<usize> {
        let quotes = usize::from(self.bytes[at] == b'"');
        let (start, (end, _)) = (at + quotes, words::json_number(self.bytes, at + quotes)?);
        let is_text = if quotes == 1 { self.bytes.get(end) == Some(&b'"') } else { self.shapes.of_rust_type };
        let digits = &self.text[start..end];
        self.out.push(start as u32, Value::Text(Home::Reply, Span::new(start, end)));
        (is_text && !digits.contains(['e', 'E']) && numeric.allows_digits(digits)).then_some(end + quotes)
    }

    fn view(&self) -> View<'_> {
        View { fitted: &self.out, reply: self.text }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn word(&mut self, at: usize, word: &[u8], value: Value) -> Option<usize> {
        self.out.push(at as u32, value);
        self.bytes[at..].starts_with(word).then_some(at + word.len())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn boolean(&mut self, at: usize) -> Option<usize> {
        match self.bytes.get(at)? {
            b't' => self.word(at, b"true", Value::Bool(true)),
            _ => self.word(at, b"false", Value::Bool(false)),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn number(&mut self, at: usize, numeric: &Numeric, is_integer: bool) -> Option<usize> {
        let (end, sort) = words::json_number(self.bytes, at)?;
        let written = &self.bytes[at..end];
        let value = match sort {
            Sort::Int => numbers::small(written, numeric)?,
            _ if !is_integer && (numbers::is_tame(written, numeric) || numeric.allows_digits(&self.text[at..end])) => {
                Value::Number(Home::Reply, Span::new(at, end))
            }
            _ => return None,
        };
        self.out.push(at as u32, value);
        Some(end)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn string(&mut self, at: usize) -> Option<usize> {
        let end = next_special(self.bytes, at + 1, b'"');
        if *self.bytes.get(end)? != b'"' {
            return self.escaped(at + 1, end);
        }
        self.out.push(at as u32 + 1, Value::Text(Home::Reply, Span::new(at + 1, end)));
        Some(end + 1)
    }

    /// A string whose content starts at `start` and is plain up to `at`.
    fn escaped(&mut self, start: usize, mut at: usize) -> Option<usize> {
        if may_be_path(self.bytes, start) {
            return None;
        }
        let (out, mut from) = (&mut self.out.rewritten, start);
        let kept = out.len();
        out.reserve(if kept == 0 { (self.bytes.len() - start).min(1 << 16) } else { 0 });
        loop {
            out.push_str(self.text.get(from..at)?);
            let (c, length) = match self.bytes[at..] {
                [b'"', ..] => break,
                [b'\\', ..] => escapes::innocent(&self.bytes[at + 1..])?,
                _ => return None,
            };
            out.push(c);
            from = at + 1 + length;
            at = next_special(self.bytes, from, b'"');
        }
        let value = Value::Text(Home::Rewritten, Span::new(kept, out.len()));
        self.out.push(start as u32, value);
        Some(at + 1)
    }

    fn constrained(&mut self, at: usize, textual: &Textual) -> Option<usize> {
        let end = self.string(at).filter(|_| !textual.fallback)?;
        (textual.free || textual.allows(self.view().text(self.out.items.len() - 1))).then_some(end)
    }

    /// The content of the string at `at`, if it has no escape.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn plain(&self, at: usize) -> Option<&'a str> {
        let end = next_special(self.bytes, at + 1, b'"');
        (self.bytes.get(at) == Some(&b'"') && self.bytes.get(end) == Some(&b'"')).then(|| &self.text[at + 1..end])
    }

    fn literal(&mut self, at: usize, literals: &Literals) -> Option<usize> {
        let name = self.plain(at).filter(|name| literals.has(name))?;
        self.out.push(at as u32 + 1, Value::Text(Home::Reply, Span::new(at + 1, at + 1 + name.len())));
        Some(at + name.len() + 2)
    }

    /// The one arm that the object's first member names, where no other arm could take the value.
    fn named_arm(&self, at: usize, union: &Union) -> Option<ShapeId> {
        let tag = union
            .tag
            .as_ref()
            .filter(|tag| tag.untagged.is_empty() && (union.exclusive || !self.shapes.of_rust_type))?;
        let colon = self.key(next_token(self.bytes, at + 1).1, &tag.key)?;
        let name = self.plain(next_token(self.bytes, colon).1)?;
        match tag.values[tag.spellings.exact(name)?].1[..] {
            [arm] => Some(arm),
            _ => None,
        }
    }

    /// Where the colon ends, if the key at `at` is `name`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn key(&self, at: usize, name: &str) -> Option<usize> {
        let [b'"', written @ .., b'"', b':'] = self.bytes.get(at..at + name.len() + 3)? else { return None };
        crate::schema::spelling::same(written, name.as_bytes()).then_some(at + name.len() + 3)
    }

    fn list(&mut self, at: usize, list: &List) -> Option<usize> {
        self.levels_left = self.levels_left.checked_sub(1).filter(|_| !list.unique)?;
        let (open, mut token, mut count) = (self.out.open(at as u32), next_token(self.bytes, at + 1), 0);
        while token.0 != b']' || count > 0 {
            let end = self.value(token, list.prefix.get(count).copied().unwrap_or(list.item))?;
            (token, count) = (next_token(self.bytes, end), count + 1);
            if token.0 != b',' {
                break;
            }
            token = next_token(self.bytes, token.1 + 1);
        }
        self.out.close(open, Value::List, token.1 as u32 + 1);
        self.levels_left += 1;
        (token.0 == b']' && list.count.allows(count)).then_some(token.1 + 1)
    }

    fn object(&mut self, at: usize, object: &Object) -> Option<usize> {
        let required = object.required?;
        self.levels_left = self.levels_left.checked_sub(1)?;
        let (open, mut token) = (self.out.open(at as u32), next_token(self.bytes, at + 1));
        let (mut seen, mut index) = (0u64, 0);
        while token.0 != b'}' || seen != 0 {
            let key = token.1;
            let colon = match object.fields.get(index).and_then(|field| self.key(key, &field.name)) {
                Some(colon) => colon,
                None => {
                    index = object.spellings.exact(self.plain(key)?)?;
                    self.key(key, &object.fields[index].name)?
                }
            };
            seen = (seen >> index & 1 == 0).then_some(seen | 1 << index)?;
            self.out.push(key as u32 + 1, Value::Text(Home::Reply, Span::new(key + 1, colon - 2)));
            let end = self.value(next_token(self.bytes, colon), object.fields[index].shape)?;
            (token, index) = (next_token(self.bytes, end), index + 1);
            if token.0 != b',' {
                break;
            }
            token = next_token(self.bytes, token.1 + 1);
        }
        self.out.close(open, Value::Map, token.1 as u32 + 1);
        self.levels_left += 1;
        (token.0 == b'}' && seen & required == required).then_some(token.1 + 1)
    }
}
