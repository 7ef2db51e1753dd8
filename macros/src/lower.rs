//! Works out a type's layout in JSON from serde's attributes and ours, as a `Form` expression.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use serde_derive_internals::ast::{Container, Data, Field, Style, Variant};
use serde_derive_internals::attr::TagType;
use serde_derive_internals::name::Name;
use syn::spanned::Spanned;
use syn::{Error, ExprPath, Result, Type, parse_quote};

use crate::attr::{Attrs, Place};
use crate::slot::{self, Slot};

pub struct Lowered<'a> {
    container: &'a Container<'a>,
    own_schema: bool,
    pub slots: Vec<Slot>,
    /// Closures that run the validators, with the type that each one reads through `Deserialize`.
    pub checks: Vec<(TokenStream, Option<Type>)>,
    /// Consts that fail to compile where a constraint does not suit its type.
    pub assertions: Vec<TokenStream>,
    pub variants: Vec<String>,
}

/// The value that a validator is given: its type, and the function that serde reads it with, if any.
type Subject<'s> = (&'s Type, Option<&'s ExprPath>);

fn member(key: &str, aliases: &TokenStream, role: &str, form: &TokenStream) -> TokenStream {
    let role = Ident::new(role, Span::call_site());
    quote!(__llm::Member(#key, #aliases, __llm::Role::#role, #form))
}

fn object(members: &[TokenStream], closed: bool) -> TokenStream {
    quote!(__llm::Form::Object(&[#(#members),*], #closed))
}

fn aliases<'n>(name: &str, all: impl IntoIterator<Item = &'n Name>) -> TokenStream {
    let others = all.into_iter().map(|alias| &alias.value).filter(|alias| *alias != name);
    quote!(&[#(#others),*])
}

fn is_read(field: &&Field<'_>) -> bool {
    !field.attrs.skip_deserializing()
}

/// Attributes on what serde never reads would do nothing.
fn forbid_on_skipped(attributes: &[syn::Attribute], place: Place) -> Result<()> {
    let span = Attrs::read(attributes, place)?.first;
    span.map_or(Ok(()), |span| {
        Err(Error::new(span, "serde skips this when it reads, so the attribute would do nothing"))
    })
}

pub fn lower<'a>(container: &'a Container<'a>, attrs: &Attrs, this: &Type) -> Result<(TokenStream, Lowered<'a>)> {
    let own_schema = attrs.own_schema.is_some();
    let mut lowered = Lowered {
        container,
        own_schema,
        slots: Vec::new(),
        checks: Vec::new(),
        assertions: Vec::new(),
        variants: Vec::new(),
    };
    let stand_in = attrs.schema_as.as_ref().or(container.attrs.type_from()).or(container.attrs.type_try_from());
    let (body, single) = match (stand_in, &container.data) {
        (Some(ty), _) => {
            let inner = container.data.all_fields().map(|field| Attrs::read(&field.original.attrs, Place::Field));
            if let Some(span) = inner.collect::<Result<Vec<_>>>()?.iter().find_map(|attrs| attrs.first) {
                return Err(Error::new(span, "this type is read by way of another, so put the attribute on that one"));
            }
            (lowered.slot(ty, false), true)
        }
        (None, Data::Struct(_, fields)) if container.attrs.transparent() => {
            let field = fields.iter().find(|field| field.attrs.transparent());
            (field.map_or(Ok(quote!(__llm::Form::Word("null"))), |field| lowered.field(field, false))?, true)
        }
        (None, Data::Struct(style, fields)) => (lowered.fields(*style, fields, None)?, matches!(style, Style::Newtype)),
        (None, Data::Enum(variants)) => (lowered.variants(variants)?, false),
    };
    match (lowered.slots.first().map(|slot| slot.ty.clone()), attrs.constraints().next()) {
        (Some(ty), _) if single => lowered.assert_suited(attrs, &ty),
        (_, Some((_, span))) => {
            return Err(Error::new(span, "a constraint stands on a field, or on a type that wraps one value"));
        }
        _ => {}
    }
    Ok((lowered.noted(attrs, body, Some((this, None))), lowered))
}

impl Lowered<'_> {
    fn slot(&mut self, ty: &Type, flattened: bool) -> TokenStream {
        let known = self.slots.iter().position(|slot| slot.flattened == flattened && slot::same(&slot.ty, ty));
        let index = known.unwrap_or_else(|| {
            self.slots.push(Slot { ty: ty.clone(), flattened });
            self.slots.len() - 1
        });
        quote!(__llm::Form::Slot(#index))
    }

    fn assert_suited(&mut self, attrs: &Attrs, ty: &Type) {
        if slot::is_generic(ty, self.container.generics) {
            return;
        }
        for (name, span) in attrs.constraints() {
            let message = match name {
                "Range" => "`range` needs a number",
                "Length" => "`length` needs a string, a list or a map",
                _ => "`pattern` needs a string; for the items of a list, put it on a newtype",
            };
            let (name, form) = (Ident::new(name, Span::call_site()), slot::form(ty, &quote!(__llm::Shallow)));
            let failure = quote_spanned!(span=> ::core::panic!(#message));
            self.assertions
                .push(quote!(const _: () = if !__llm::applies(__llm::Constraint::#name, &#form) { #failure };));
        }
    }

    fn noted(&mut self, attrs: &Attrs, form: TokenStream, subject: Option<Subject<'_>>) -> TokenStream {
        let (range, length) = (attrs.range.as_ref(), attrs.length.as_ref());
        let single = [
            ("Description", attrs.description.as_ref()),
            ("Min", range.and_then(|ends| ends.min.as_ref())),
            ("Max", range.and_then(|ends| ends.max.as_ref())),
            ("MinLength", length.and_then(|ends| ends.min.as_ref())),
            ("MaxLength", length.and_then(|ends| ends.max.as_ref())),
            ("Pattern", attrs.pattern.as_ref().map(|(_, text)| text)),
        ];
        let all = single.into_iter().chain(attrs.examples.iter().map(|text| ("Example", Some(text))));
        let note = |(name, text): (&str, Option<&String>)| {
            let name = Ident::new(name, Span::call_site());
            text.map(|text| quote!(__llm::Note::#name(#text)))
        };
        let mut notes: Vec<TokenStream> = all.filter_map(note).collect();
        for (validator, (ty, reader)) in attrs.validators.iter().zip(subject.into_iter().cycle()) {
            let index = self.checks.len();
            let read = reader
                .map_or_else(|| quote!(<#ty as __llm::serde::Deserialize>::deserialize), |reader| quote!(#reader));
            let call = quote_spanned!(validator.span()=> |value: &#ty| #validator(value).map_err(|why| ::std::string::ToString::to_string(&why)));
            self.checks.push((quote!(|node| __llm::check(#read(node), #call)), reader.is_none().then(|| ty.clone())));
            notes.push(quote!(__llm::Note::Check(#index)));
        }
        if notes.is_empty() { form } else { quote!(__llm::Form::Noted(&[#(#notes),*], &#form)) }
    }

    fn attrs(&self, attributes: &[syn::Attribute], place: Place) -> Result<Attrs> {
        let attrs = Attrs::read(attributes, place)?;
        let reachable = matches!(self.container.data, Data::Struct(Style::Struct | Style::Newtype, _));
        match attrs.first.filter(|_| self.own_schema && (!reachable || attrs.schema_as.is_some())) {
            Some(span) => Err(Error::new(span, "with `own_schema`, say this in the type's own `JsonSchema`")),
            None => Ok(attrs),
        }
    }

    fn field(&mut self, field: &Field<'_>, flattened: bool) -> Result<TokenStream> {
        let attrs = self.attrs(&field.original.attrs, Place::Field)?;
        let (reader, opaque): (_, Type) = (field.attrs.deserialize_with(), parse_quote!(__llm::Opaque));
        let ty = attrs.schema_as.as_ref().unwrap_or(if reader.is_some() { &opaque } else { field.ty });
        match attrs.constraints().next() {
            Some((_, span)) if flattened => return Err(Error::new(span, "a flattened value takes no constraint")),
            Some((_, span)) if reader.is_some() && attrs.schema_as.is_none() => {
                return Err(Error::new(
                    span,
                    "serde reads this field with a function; say what that reads with `schema_as = Type`",
                ));
            }
            _ => self.assert_suited(&attrs, ty),
        }
        let slot = self.slot(ty, flattened);
        Ok(self.noted(&attrs, slot, Some((field.ty, reader))))
    }

    /// The form of a struct's or a variant's fields. `tag` is a member that goes before named ones.
    fn fields(&mut self, style: Style, fields: &[Field<'_>], tag: Option<TokenStream>) -> Result<TokenStream> {
        for skipped in fields.iter().filter(|field| !is_read(field)) {
            forbid_on_skipped(&skipped.original.attrs, Place::Field)?;
        }
        let read: Vec<&Field<'_>> = fields.iter().filter(is_read).collect();
        let mut members: Vec<TokenStream> = tag.iter().cloned().collect();
        match (style, read.as_slice()) {
            (Style::Newtype, [field]) if tag.is_some() => {
                members.push(member("", &quote!(&[]), "Content", &self.field(field, true)?))
            }
            (Style::Newtype, [field]) => return self.field(field, false),
            (Style::Unit | Style::Newtype, _) if tag.is_none() => return Ok(quote!(__llm::Form::Word("null"))),
            (Style::Tuple, _) => {
                let items = read.iter().map(|field| self.field(field, false)).collect::<Result<Vec<_>>>()?;
                return Ok(quote!(__llm::Form::Tuple(&[#(#items),*])));
            }
            _ => {
                for field in read {
                    members.push(self.member(field)?);
                }
            }
        }
        Ok(object(&members, self.container.attrs.deny_unknown_fields() && !matches!(style, Style::Newtype)))
    }

    fn member(&mut self, field: &Field<'_>) -> Result<TokenStream> {
        let role = if field.attrs.flatten() {
            "Flattened"
        } else if !field.attrs.default().is_none() || !self.container.attrs.default().is_none() {
            "Optional"
        } else if field.attrs.deserialize_with().is_some() {
            "Required"
        } else if slot::is_option(field.ty) {
            "Optional"
        } else {
            "Plain"
        };
        let key = &field.attrs.name().deserialize_name().value;
        Ok(member(key, &aliases(key, field.attrs.aliases()), role, &self.field(field, field.attrs.flatten())?))
    }

    fn variants(&mut self, variants: &[Variant<'_>]) -> Result<TokenStream> {
        let (mut arms, mut nullable, mut exclusive) = (Vec::new(), false, true);
        let closed = self.container.attrs.deny_unknown_fields();
        for variant in variants {
            if variant.attrs.skip_deserializing() {
                forbid_on_skipped(&variant.original.attrs, Place::Variant)?;
                continue;
            }
            let attrs = self.attrs(&variant.original.attrs, Place::Variant)?;
            let name = &variant.attrs.name().deserialize_name().value;
            let (others, none) = (aliases(name, variant.attrs.aliases()), quote!(&[]));
            let tagging = if variant.attrs.untagged() { &TagType::None } else { self.container.attrs.tag() };
            let opaque: Option<Type> = variant.attrs.deserialize_with().map(|_| parse_quote!(__llm::Opaque));
            let stand_in = attrs.schema_as.as_ref().or(opaque.as_ref());
            let is_unit = stand_in.is_none() && matches!(variant.style, Style::Unit);
            self.variants.push(name.clone());
            exclusive &= !variant.attrs.other() && !matches!(tagging, TagType::None);

            let mut tag = quote!(__llm::Form::Tag(#name, #others));
            if variant.attrs.other() {
                tag = quote!(__llm::Form::Union(&[#tag, __llm::Form::Other], false));
            }
            let mut content = |tag: Option<TokenStream>| match (stand_in, tag) {
                (Some(ty), Some(tag)) => Ok(object(&[tag, member("", &none, "Content", &self.slot(ty, true))], false)),
                (Some(ty), None) => Ok(self.slot(ty, false)),
                (None, tag) => self.fields(variant.style, &variant.fields, tag),
            };
            let form = match tagging {
                TagType::None if is_unit => {
                    nullable = true;
                    continue;
                }
                TagType::None => content(None)?,
                TagType::External if is_unit => tag,
                TagType::External => object(&[member(name, &others, "Required", &content(None)?)], true),
                TagType::Internal { tag: key } => content(Some(member(key, &none, "Required", &tag)))?,
                TagType::Adjacent { tag: key, .. } if is_unit => {
                    object(&[member(key, &none, "Required", &tag)], closed)
                }
                TagType::Adjacent { tag: key, content: under } => object(
                    &[member(key, &none, "Required", &tag), member(under, &none, "Plain", &content(None)?)],
                    closed,
                ),
            };
            arms.push(self.noted(&attrs, form, None));
        }
        let union = match arms.as_slice() {
            [] if nullable => return Ok(quote!(__llm::Form::Word("null"))),
            [only] => only.clone(),
            _ => quote!(__llm::Form::Union(&[#(#arms),*], #exclusive)),
        };
        Ok(if nullable { quote!(__llm::Form::Nullable(&#union)) } else { union })
    }
}
