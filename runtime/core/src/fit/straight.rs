//! The short way: text to fitted value in one pass, with no tape between, for valid JSON and the commonest damage.
//!
//! It gives up at anything that the reader or the fitter would have to think about, and they then take the candidate
//! from its start. What it accepts, they would have read as the same value, with the same repairs.

use super::{Fitted, Home, Setting, Value, View, checks, numbers};
use crate::report::{Kinds, Notes, Span};
use crate::schema::shape::{CheckUse, Field, Kind, List, Literals, Numeric, Object, ShapeId, Shapes, Textual, Union};
use crate::schema::spelling::{Match, same};
use crate::syntax::scan::{invites_quote, name_end, next_special, next_token, plain_comment_end};
use crate::syntax::{Sort, escapes, may_be_path, words};
use crate::{RepairKind, Schema};

/// The repairs that the short way makes. It makes none unless the caller allows them all.
const MENDED: Kinds = Kinds::NONE
    .with(RepairKind::BareKey)
    .with(RepairKind::QuoteStyle)
    .with(RepairKind::Comma)
    .with(RepairKind::Comment)
    .with(RepairKind::KeySpelling);

/// How many keys in another spelling are remembered. The items of a list have the same ones over and over.
const RESPELLINGS: usize = 16;

/// A key in another spelling: the address of its field, how it was written, and the field's own name in the output.
#[derive(Clone, Copy, Default)]
struct Respelling {
    field: usize,
    written: Span,
    name: Span,
}

/// With `MENDS`, it takes bare keys, single quotes, trailing commas, comments, and keys in another spelling.
struct Straight<'a, const MENDS: bool> {
    schema: &'a Schema,
    shapes: &'a Shapes,
    text: &'a str,
    bytes: &'a [u8],
    levels_left: usize,
    out: &'a mut Fitted,
    notes: &'a mut Notes,
    respellings: &'a mut [Respelling],
}

/// Reads the value of `schema` at `at` into `out` and `notes`, and gives where it ends.
#[inline]
pub fn straight(setting: &Setting<'_>, at: usize, out: &mut Fitted, notes: &mut Notes) -> Option<usize> {
    let schema = setting.schema;
    let text = setting.reply;
    let levels_left = setting.rules.max_depth;
    let shapes = schema.shapes();
    let bytes = text.as_bytes();
    out.items.reserve_exact(((bytes.len() - at) / 10 + 16).min(1 << 10));
    // Most damage shows at the first key.
    if bytes[at] != b'{' || next_token(bytes, at + 1).0 == b'"' {
        let mut way = Straight::<false> { schema, shapes, text, bytes, levels_left, out, notes, respellings: &mut [] };
        if let Some(end) = way.any_value(at, Shapes::ROOT) {
            return Some(end);
        }
        out.truncate(0, 0);
    }
    if MENDED.without(setting.allowed) != Kinds::NONE {
        return None;
    }
    let respellings = &mut [Respelling::default(); RESPELLINGS];
    let end = Straight::<true> { schema, shapes, text, bytes, levels_left, out, notes, respellings }
        .any_value(at, Shapes::ROOT)?;
    // Of more notes than are listed, the long way lists those of the syntax first.
    let is_mixed = notes.kinds.has(RepairKind::KeySpelling) && notes.kinds != Kinds::NONE.with(RepairKind::KeySpelling);
    Some(end).filter(|_| notes.count <= Notes::CAP || !is_mixed)
}

/// Each method takes the value at `at`, and gives its end.
impl<'a, const MENDS: bool> Straight<'a, MENDS> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(&mut self, (byte, at): (u8, usize), id: ShapeId) -> Option<usize> {
        let shape = &self.shapes.list[id];
        if !shape.checks.is_empty() {
            return self.any_value(at, id);
        }
        // Going by the first byte takes a few branches that are well predicted, and no jump through a table.
        match &shape.kind {
            kind if Self::is_quote(byte) => match kind {
                Kind::Text(textual) if textual.free && !textual.fallback => self.string(at, byte),
                _ => self.any_value(at, id),
            },
            kind if byte <= b'9' => match kind {
                Kind::Integer(numeric) => self.number(at, numeric, true),
                Kind::Number(numeric) if !numeric.decimal => self.number(at, numeric, false),
                _ => self.any_value(at, id),
            },
            Kind::Bool => self.boolean(at),
            _ => self.any_value(at, id),
        }
    }

    fn any_value(&mut self, at: usize, id: ShapeId) -> Option<usize> {
        let shape = &self.shapes.list[id];
        let start = self.out.items.len();
        let end = match (&shape.kind, *self.bytes.get(at)?) {
            (Kind::Object(object), b'{') => self.object(at, object),
            (Kind::List(list), b'[') => self.list(at, list),
            (Kind::Null | Kind::Nullable(_), b'n') => self.word(at, b"null", Value::Null),
            (Kind::Link(inner) | Kind::Nullable(inner), _) => self.any_value(at, *inner),
            (Kind::Text(textual), quote) if Self::is_quote(quote) => self.constrained(at, quote, textual),
            (Kind::Literals(literals), quote) if Self::is_quote(quote) => self.literal(at, quote, literals),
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
        View { fitted: self.out, reply: self.text }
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

    #[inline(always)]
    fn is_quote(byte: u8) -> bool {
        byte == b'"' || (MENDS && byte == b'\'')
    }

    /// Takes the string from `at` to `end`, if the reader would end it there on trust: before a comma or a closer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn trust(&mut self, at: usize, end: usize, quote: u8) -> Option<usize> {
        if MENDS {
            let is_last =
                || matches!(next_token(self.bytes, end).0, b'}' | b']') && !invites_quote(self.bytes[end - 2]);
            if self.bytes.get(end) != Some(&b',') && !is_last() {
                return None;
            }
            if quote == b'\'' {
                self.notes.add_inline(RepairKind::QuoteStyle, Span::new(at, end));
            }
        }
        Some(end)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn string(&mut self, at: usize, quote: u8) -> Option<usize> {
        let quote = if MENDS { quote } else { b'"' };
        let end = next_special(self.bytes, at + 1, quote);
        if *self.bytes.get(end)? != quote {
            let end = self.escaped(at + 1, end, quote)?;
            return self.trust(at, end, quote);
        }
        self.out.push(at as u32 + 1, Value::Text(Home::Reply, Span::new(at + 1, end)));
        self.trust(at, end + 1, quote)
    }

    /// A string whose content starts at `start` and is plain up to `at`.
    #[inline(never)]
    fn escaped(&mut self, start: usize, mut at: usize, quote: u8) -> Option<usize> {
        if may_be_path(self.bytes, start) {
            return None;
        }
        let out = &mut self.out.rewritten;
        let mut from = start;
        let kept = out.len();
        out.reserve(if kept == 0 { (self.bytes.len() - start).min(1 << 16) } else { 0 });
        loop {
            out.push_str(self.text.get(from..at)?);
            let (c, length) = match self.bytes[at..] {
                [byte, ..] if byte == quote => break,
                [b'\\', ..] => escapes::innocent(&self.bytes[at + 1..])?,
                _ => return None,
            };
            out.push(c);
            from = at + 1 + length;
            at = next_special(self.bytes, from, quote);
        }
        let value = Value::Text(Home::Rewritten, Span::new(kept, out.len()));
        self.out.push(start as u32, value);
        Some(at + 1)
    }

    fn constrained(&mut self, at: usize, quote: u8, textual: &Textual) -> Option<usize> {
        let end = self.string(at, quote).filter(|_| !textual.fallback)?;
        (textual.free || textual.allows(self.view().text(self.out.items.len() - 1))).then_some(end)
    }

    /// The content of the string at `at`, if it has no escape.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn plain(&self, at: usize) -> Option<&'a str> {
        let quote = self.bytes.get(at).copied().filter(|byte| Self::is_quote(*byte))?;
        let end = next_special(self.bytes, at + 1, quote);
        (self.bytes.get(end) == Some(&quote)).then(|| &self.text[at + 1..end])
    }

    fn literal(&mut self, at: usize, quote: u8, literals: &Literals) -> Option<usize> {
        let name = self.plain(at).filter(|name| literals.has(name))?;
        self.out.push(at as u32 + 1, Value::Text(Home::Reply, Span::new(at + 1, at + 1 + name.len())));
        self.trust(at, at + name.len() + 2, quote)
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
        same(written, name.as_bytes()).then_some(at + name.len() + 3)
    }

    /// The first token of an item or a member, or else a closer, from `from` on. `comma` is where the one before it stands.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_member(&mut self, from: usize, comma: Option<usize>) -> Option<(u8, usize)> {
        let mut token = next_token(self.bytes, from);
        while MENDS && token.0 == b'/' {
            let end = plain_comment_end(self.text, token.1)?;
            self.notes.add(RepairKind::Comment, Span::new(token.1, end));
            token = next_token(self.bytes, end);
        }
        if let (Some(comma), b'}' | b']') = (comma, token.0) {
            MENDS.then(|| self.notes.add(RepairKind::Comma, Span::new(comma, comma + 1)))?;
        }
        Some(token)
    }

    /// What follows the value that ends at `end`: the next member's first token, or a closer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn after_value(&mut self, end: usize, closer: u8) -> Option<(u8, usize)> {
        match next_token(self.bytes, end) {
            (b',', comma) => self.next_member(comma + 1, Some(comma)),
            token => (token.0 == closer).then_some(token),
        }
    }

    fn list(&mut self, at: usize, list: &List) -> Option<usize> {
        self.levels_left = self.levels_left.checked_sub(1).filter(|_| !list.unique)?;
        let open = self.out.open(at as u32);
        let mut token = self.next_member(at + 1, None)?;
        let mut count = 0;
        while token.0 != b']' {
            let end = self.value(token, list.prefix.get(count).copied().unwrap_or(list.item))?;
            token = self.after_value(end, b']')?;
            count += 1;
        }
        self.out.close(open, Value::List, token.1 as u32 + 1);
        self.levels_left += 1;
        list.count.allows(count).then_some(token.1 + 1)
    }

    fn object(&mut self, at: usize, object: &Object) -> Option<usize> {
        if !object.is_plain {
            return None;
        }
        self.levels_left = self.levels_left.checked_sub(1)?;
        let open = self.out.open(at as u32);
        let mut token = self.next_member(at + 1, None)?;
        let mut seen = 0u64;
        let mut index = 0;
        while token.0 != b'}' {
            let colon;
            (index, colon) = if MENDS {
                self.mended_key(token, object, index, seen == 0)
            } else {
                self.exact_key(token.1, object, index)
            }?;
            seen = (seen >> index & 1 == 0).then_some(seen | 1 << index)?;
            let first = match self.bytes.get(colon..colon + 2) {
                Some(&[b' ', byte]) if byte > b' ' => (byte, colon + 1),
                _ => next_token(self.bytes, colon),
            };
            let end = self.value(first, object.fields[index].shape)?;
            token = self.after_value(end, b'}')?;
            index += 1;
        }
        self.out.close(open, Value::Map, token.1 as u32 + 1);
        self.levels_left += 1;
        object.presence.is_met_by(seen).then_some(token.1 + 1)
    }

    /// Takes the key at `at`, and gives its field and where its colon ends. `next` is the likeliest field.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn exact_key(&mut self, at: usize, object: &Object, next: usize) -> Option<(usize, usize)> {
        let (index, colon) = match object.fields.get(next).filter(|field| field.quoted_key.stands_at(self.bytes, at)) {
            Some(field) => (next, at + field.name.len() + 3),
            None => self.any_exact_key(at, object, next)?,
        };
        self.out.push(at as u32 + 1, Value::Text(Home::Reply, Span::new(at + 1, colon - 2)));
        Some((index, colon))
    }

    /// For a key that is long, near the end of the text, or out of its order.
    #[inline(never)]
    fn any_exact_key(&self, at: usize, object: &Object, next: usize) -> Option<(usize, usize)> {
        if let Some(colon) = object.fields.get(next).and_then(|field| self.key(at, &field.name)) {
            return Some((next, colon));
        }
        let index = object.spellings.exact(self.plain(at)?)?;
        Some((index, self.key(at, &object.fields[index].name)?))
    }

    /// As [`Straight::exact_key`], for one that may be bare, in single quotes or in another spelling.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn mended_key(
        &mut self,
        (first, at): (u8, usize),
        object: &Object,
        next: usize,
        is_first: bool,
    ) -> Option<(usize, usize)> {
        let (written, colon) = if Self::is_quote(first) {
            let end = next_special(self.bytes, at + 1, first);
            (*self.bytes.get(end..)?.first_chunk()? == [first, b':']).then_some(())?;
            if first == b'\'' {
                self.notes.add(RepairKind::QuoteStyle, Span::new(at, end + 1));
            }
            (Span::new(at + 1, end), end + 2)
        } else {
            // The first bare key may as well be a piece of the string before it, unless it opens its object.
            (is_first || self.notes.kinds.has(RepairKind::BareKey)).then_some(())?;
            if let Some(field) = object.fields.get(next).filter(|field| field.bare_key.stands_at(self.bytes, at)) {
                let written = Span::new(at, at + field.name.len());
                self.notes.add_inline(RepairKind::BareKey, written);
                self.out.push(written.start, Value::Text(Home::Reply, written));
                return Some((next, written.end as usize + 1));
            }
            let end = name_end(self.bytes, at);
            (first > b'9' && self.bytes[end..].starts_with(b": ")).then_some(())?;
            self.notes.add(RepairKind::BareKey, Span::new(at, end));
            (Span::new(at, end), end + 2)
        };
        let name = &self.bytes[written.range()];
        let Some(field) = object.fields.get(next) else { return Some((self.other_key(written, object)?, colon)) };
        if same(name, field.name.as_bytes()) {
            self.out.push(written.start, Value::Text(Home::Reply, written));
            return Some((next, colon));
        }
        let known = self.respellings[Respelling::slot(field)];
        if known.field != std::ptr::from_ref(field).addr() || !same(name, &self.bytes[known.written.range()]) {
            return Some((self.other_key(written, object)?, colon));
        }
        self.notes.add_inline(RepairKind::KeySpelling, written);
        self.out.push(written.start, Value::Text(Home::Rewritten, known.name));
        Some((next, colon))
    }

    /// Takes a key that is not the likeliest one as it is spelled, and gives its field.
    #[inline(never)]
    fn other_key(&mut self, written: Span, object: &Object) -> Option<usize> {
        let key = &self.text[written.range()];
        match object.spellings.find(key) {
            Match::Exact(index) if object.fields[index].name == key => {
                self.out.push(written.start, Value::Text(Home::Reply, written));
                Some(index)
            }
            Match::Respelled(index) if !object.is_map() => {
                let field = &object.fields[index];
                let name = self.out.keep(&object.fields[index].name);
                self.respellings[Respelling::slot(field)] =
                    Respelling { field: std::ptr::from_ref(field).addr(), written, name };
                self.notes.add(RepairKind::KeySpelling, written);
                self.out.push(written.start, Value::Text(Home::Rewritten, name));
                Some(index)
            }
            _ => None,
        }
    }
}

impl Respelling {
    /// The fields of one object lie in a row, and so take different slots.
    #[inline(always)]
    fn slot(field: &Field) -> usize {
        std::ptr::from_ref(field).addr() / size_of::<Field>() % RESPELLINGS
    }
}
