//! Hands a fitted value to serde.

use serde::de::{self, DeserializeSeed, IntoDeserializer, Visitor};

use super::fitted::{Fitted, Home, Value, View};
use super::hidden_aliases;
use super::misfit::Misfit;
use crate::report::Span;

/// One place in a fitted value, as a serde `Deserializer`.
#[derive(Clone, Copy)]
pub struct FittedNode<'a> {
    pub(super) within: &'a Within<'a>,
    pub(super) at: usize,
}

/// A fitted value as serde is to see it.
#[derive(Clone, Copy)]
pub struct Within<'a> {
    pub(super) view: View<'a>,
    /// The keys that the map at this position is to be seen without.
    pub(super) hidden: (usize, &'a [String]),
    /// In the order of their objects.
    pub(super) extras: &'a [Extra<'a>],
}

/// A member that serde is given after the fitted ones of the object at `map`.
#[derive(Clone, Copy)]
pub(super) struct Extra<'a> {
    pub map: usize,
    pub key: &'a str,
    pub value: &'a Fitted,
}

impl<'a> Within<'a> {
    #[inline]
    pub fn of(view: View<'a>) -> Within<'a> {
        Within { view, hidden: (usize::MAX, &[]), extras: &[] }
    }

    #[inline]
    pub fn node(&'a self, at: usize) -> FittedNode<'a> {
        FittedNode { within: self, at }
    }
}

/// Deserializes `node` with `read`, which is given the members that serde knows under an alias too.
#[inline]
pub fn read_node<T>(node: FittedNode<'_>, read: fn(FittedNode<'_>) -> Result<T, Misfit>) -> Result<T, Misfit> {
    if node.within.view.fitted.unknown_members_within(node.at).is_empty() {
        return read(node);
    }
    let attempt = |node: FittedNode<'_>| read(node).map(drop);
    let extras = hidden_aliases::aliased(node, &attempt)?;
    read(Within { extras: &extras, ..*node.within }.node(node.at))
}

/// Correctly rounded. With up to 15 digits and no exponent, one exact division does it.
#[inline]
fn float(digits: &str) -> f64 {
    const POWERS: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let mut whole = 0u64;
    let mut places = 0;
    for (index, byte) in digits.bytes().enumerate() {
        match byte {
            b'0'..=b'9' if digits.len() <= 16 => whole = whole * 10 + u64::from(byte - b'0'),
            b'.' => places = digits.len() - 1 - index,
            _ => return digits.parse().unwrap_or(f64::NAN),
        }
    }
    whole as f64 / POWERS[places]
}

impl<'a> FittedNode<'a> {
    #[inline(always)]
    pub fn value(self) -> Value {
        self.within.view.fitted.items[self.at].value
    }

    pub fn text(self) -> &'a str {
        self.within.view.text(self.at)
    }

    pub fn children(self) -> impl Iterator<Item = FittedNode<'a>> {
        self.within.view.fitted.children(self.at).map(move |at| FittedNode { at, ..self })
    }

    pub(crate) fn as_key<K: de::DeserializeOwned>(self) -> Result<K, Misfit> {
        K::deserialize(Key(self.text()))
    }

    /// Whether it is a list or a map that is still being written.
    pub fn is_open(self) -> bool {
        matches!(self.value(), Value::List(_, end) | Value::Map(_, end) if end == self.within.view.fitted.items[self.at].at)
    }

    #[inline(always)]
    fn piece(self, home: Home, span: Span) -> &'a str {
        self.within.view.piece(home, span)
    }

    #[inline(always)]
    fn inside(self, size: u32) -> Children<'a> {
        Children { next: FittedNode { at: self.at + 1, ..self }, end: self.at + size as usize }
    }

    #[inline(always)]
    fn members(self, size: u32) -> Members<'a> {
        let Within { hidden, extras, .. } = *self.within;
        Members {
            own: self.inside(size),
            hidden: if hidden.0 == self.at { hidden.1 } else { &[] },
            extras: if extras.is_empty() { extras } else { self.extras() },
        }
    }

    /// This object, unless it fails the checks of an `own_schema` type that it may hold.
    ///
    /// serde asks for a struct by its `name` only if that flattens nothing. So another name clears the doubt.
    #[inline(always)]
    fn undoubted(self, name: Option<&str>) -> Result<FittedNode<'a>, Misfit> {
        if self.within.view.fitted.has_doubts() { self.weigh_doubts(name) } else { Ok(self) }
    }

    #[cold]
    fn weigh_doubts(self, name: Option<&str>) -> Result<FittedNode<'a>, Misfit> {
        let mut doubts = self.within.view.fitted.doubts_about(self.at);
        let Some(doubt) = doubts.find(|doubt| name.is_none_or(|name| name == doubt.suspect)) else { return Ok(self) };
        Err(Misfit::of_doubt(doubt))
    }

    #[cold]
    fn extras(self) -> &'a [Extra<'a>] {
        let later = &self.within.extras[self.within.extras.partition_point(|extra| extra.map < self.at)..];
        &later[..later.partition_point(|extra| extra.map == self.at)]
    }

    /// The one member of an object whose key names a variant.
    fn variant(self, size: u32) -> Result<Variant<'a>, Misfit> {
        let mut members = Members { extras: &[], ..self.members(size) };
        members.pass_hidden();
        let key = members.own.next.at;
        if key == members.own.end {
            return Err(de::Error::custom("an object whose key names a variant"));
        }
        Ok(Variant { key: FittedNode { at: key, ..self }, content: FittedNode { at: key + 1, ..self } })
    }

    /// A number too long for 64 bits stays an integer, so that a type which cannot hold it says so.
    fn long_number<'de, V: Visitor<'de>>(digits: &str, visitor: V) -> Result<V::Value, Misfit> {
        match (digits.parse::<u128>(), digits.parse::<i128>()) {
            (Ok(value), _) => visitor.visit_u128(value),
            (_, Ok(value)) if value != 0 => visitor.visit_i128(value),
            _ => visitor.visit_f64(float(digits)),
        }
    }
}

/// Methods with a short way for the one sort of value that they expect.
macro_rules! expecting {
    ($($($method:ident)* ($node:ident, $visitor:ident): $pattern:pat => $visit:expr;)*) => {$(
        expecting!(@each $($method)*; $node, $visitor, $pattern, $visit);
    )*};
    (@each $($method:ident)*; $node:ident, $visitor:ident, $pattern:pat, $visit:expr) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $visitor: V) -> Result<V::Value, Misfit> {
            let $node = self;
            match self.value() {
                $pattern => $visit,
                _ => self.deserialize_any($visitor),
            }
        }
    )*};
}

impl<'de> de::Deserializer<'de> for FittedNode<'_> {
    type Error = Misfit;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.value() {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(value),
            Value::Unsigned(bytes) => visitor.visit_u64(u64::from_ne_bytes(bytes)),
            Value::Negative(bytes) => visitor.visit_i64(i64::from_ne_bytes(bytes)),
            Value::Number(home, span) if span.range().len() > 18 => {
                FittedNode::long_number(self.piece(home, span), visitor)
            }
            Value::Number(home, span) => visitor.visit_f64(float(self.piece(home, span))),
            Value::Text(home, span) => visitor.visit_str(self.piece(home, span)),
            Value::List(size, _) => {
                let mut items = self.inside(size);
                let value = visitor.visit_seq(&mut items)?;
                if items.next.at < items.end { Err(de::Error::custom("a shorter list")) } else { Ok(value) }
            }
            Value::Map(size, _) => visitor.visit_map(self.undoubted(None)?.members(size)),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        match self.value() {
            Value::Map(size, _) => visitor.visit_map(self.undoubted(Some(name))?.members(size)),
            _ => self.deserialize_any(visitor),
        }
    }

    expecting! {
        deserialize_str deserialize_string deserialize_identifier (node, visitor):
            Value::Text(home, span) => visitor.visit_str(node.piece(home, span));
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_i32 deserialize_i64 (_node, visitor):
            Value::Unsigned(bytes) => visitor.visit_u64(u64::from_ne_bytes(bytes));
        deserialize_bool (_node, visitor): Value::Bool(value) => visitor.visit_bool(value);
        deserialize_f64 (node, visitor): Value::Number(home, span) => visitor.visit_f64(float(node.piece(home, span)));
        deserialize_f32 (node, visitor): Value::Number(home, span) => visitor.visit_f32(node.piece(home, span).parse().unwrap_or(f32::NAN));
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if matches!(self.value(), Value::Null) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        match self.value() {
            Value::Text(home, span) => visitor.visit_enum(self.piece(home, span).into_deserializer()),
            Value::Map(size, _) => visitor.visit_enum(self.variant(size)?),
            _ => self.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i128 u128 char bytes byte_buf unit unit_struct seq tuple tuple_struct map
    }
}

struct Children<'a> {
    next: FittedNode<'a>,
    end: usize,
}

impl Children<'_> {
    #[inline(always)]
    fn take<'de, S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Misfit> {
        let node = self.next;
        self.next.at += node.within.view.fitted.size(node.at);
        seed.deserialize(node).map_err(|misfit| misfit.at(node.at))
    }
}

impl<'de> de::SeqAccess<'de> for Children<'_> {
    type Error = Misfit;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        if self.next.at < self.end { self.take(seed).map(Some) } else { Ok(None) }
    }

    /// Exact where all items are as large as the next one.
    #[inline]
    fn size_hint(&self) -> Option<usize> {
        let left = self.end - self.next.at;
        Some(if left == 0 { 0 } else { left / self.next.within.view.fitted.size(self.next.at) })
    }
}

/// An object's members, and after them those that serde knows under an alias.
struct Members<'a> {
    own: Children<'a>,
    hidden: &'a [String],
    extras: &'a [Extra<'a>],
}

impl<'a> Members<'a> {
    #[cold]
    fn pass_hidden(&mut self) {
        let view = self.own.next.within.view;
        let key = &mut self.own.next.at;
        while *key < self.own.end && self.hidden.iter().any(|name| name == view.text(*key)) {
            *key += 1 + view.fitted.size(*key + 1);
        }
    }

    /// The next key, and the position to blame if serde refuses it.
    #[inline(always)]
    fn next_key(&mut self) -> Option<(&'a str, usize)> {
        if !self.hidden.is_empty() {
            self.pass_hidden();
        }
        let at = self.own.next.at;
        if at < self.own.end {
            self.own.next.at += 1;
            return Some((self.own.next.within.view.text(at), at));
        }
        self.extras.first().map(|extra| (extra.key, extra.map))
    }

    /// The value of the next extra member, and the position of its object.
    #[cold]
    fn next_extra(&mut self) -> Result<(Within<'a>, usize), Misfit> {
        let extra = self.extras.split_off_first().ok_or_else(|| de::Error::custom("a key before its value"))?;
        Ok((Within::of(View { fitted: extra.value, reply: self.own.next.within.view.reply }), extra.map))
    }
}

impl<'de> de::MapAccess<'de> for Members<'_> {
    type Error = Misfit;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        let Some((key, at)) = Members::next_key(self) else { return Ok(None) };
        match seed.deserialize(Key(key)) {
            Ok(key) => Ok(Some(key)),
            Err(misfit) => Err(misfit.at(at)),
        }
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Misfit> {
        if self.own.next.at < self.own.end {
            return self.own.take(seed);
        }
        let (within, map) = self.next_extra()?;
        seed.deserialize(within.node(0)).map_err(|misfit| misfit.instead_at(map))
    }
}

/// The member of an object that names a variant.
struct Variant<'a> {
    key: FittedNode<'a>,
    content: FittedNode<'a>,
}

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = Misfit;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Misfit> {
        let name = seed.deserialize(Key(self.key.text())).map_err(|misfit| misfit.at(self.key.at))?;
        Ok((name, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = Misfit;

    fn unit_variant(self) -> Result<(), Misfit> {
        self.newtype_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Misfit> {
        seed.deserialize(self.content).map_err(|misfit| misfit.at(self.content.at))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Misfit> {
        de::Deserializer::deserialize_any(self.content, visitor).map_err(|misfit| misfit.at(self.content.at))
    }

    /// Its fields are its own, so it is read as a struct that is no `own_schema` type.
    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value, Misfit> {
        let value = de::Deserializer::deserialize_struct(self.content, "", fields, visitor);
        value.map_err(|misfit| misfit.at(self.content.at))
    }
}

/// A map's key, which may stand for a number or a boolean.
struct Key<'a>(&'a str);

macro_rules! parsed_keys {
    ($($method:ident $visit:ident $ty:ty,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
            // `1` and `01` would be one key, and a value would be lost.
            match self.0.parse::<$ty>().ok().filter(|value| value.to_string() == self.0) {
                Some(value) => visitor.$visit(value),
                None => visitor.visit_str(self.0),
            }
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Key<'_> {
    type Error = Misfit;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_str(self.0)
    }

    parsed_keys! {
        deserialize_bool visit_bool bool, deserialize_i128 visit_i128 i128, deserialize_u128 visit_u128 u128,
        deserialize_i8 visit_i64 i64, deserialize_i16 visit_i64 i64, deserialize_i32 visit_i64 i64, deserialize_i64 visit_i64 i64,
        deserialize_u8 visit_u64 u64, deserialize_u16 visit_u64 u64, deserialize_u32 visit_u64 u64, deserialize_u64 visit_u64 u64,
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        visitor.visit_enum(self.0.into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        f32 f64 char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
