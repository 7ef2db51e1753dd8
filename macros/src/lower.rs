//! Works out a type's layout in JSON from serde's attributes and ours, as a `Form` expression.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use serde_derive_internals::ast::{Container, Data, Field, Style, Variant};
use serde_derive_internals::attr::{Default as Fallback, TagType};
use serde_derive_internals::name::{MultiName, Name};
use syn::spanned::Spanned;
use syn::{Error, ExprPath, Result, Type, WherePredicate, parse_quote};

use crate::attr::{Attrs, Place};
use crate::other_validators;
use crate::slot::{self, Slot};

/// serde's attributes may give a type one layout when it is read, and another when it is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Read,
    Write,
}

pub struct Lowered<'a> {
    container: &'a Container<'a>,
    direction: Direction,
    own_schema: bool,
    /// It has a constraint or a validator, on itself or on a field.
    pub is_checked: bool,
    pub slots: Vec<Slot>,
    /// Closures that run the validators.
    pub checks: Vec<TokenStream>,
    /// What those closures need of a generic type.
    pub bounds: Vec<WherePredicate>,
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

/// Attributes on what serde never reads would do nothing.
fn forbid_on_skipped(attributes: &[syn::Attribute], place: Place) -> Result<()> {
    let span = Attrs::read(attributes, place)?.first;
    span.map_or(Ok(()), |span| {
        Err(Error::new(span, "serde skips this when it reads, so the attribute would do nothing"))
    })
}

pub fn lower<'a>(
    container: &'a Container<'a>,
    attrs: &Attrs,
    this: &Type,
    direction: Direction,
) -> Result<(TokenStream, Lowered<'a>)> {
    let mut lowered = Lowered {
        container,
        direction,
        own_schema: attrs.own_schema.is_some(),
        is_checked: false,
        slots: Vec::new(),
        checks: Vec::new(),
        bounds: Vec::new(),
        assertions: Vec::new(),
        variants: Vec::new(),
    };
    lowered.note_checks(attrs)?;
    let stand_in = match direction {
        Direction::Read => attrs.schema_as.as_ref().or(container.attrs.type_from()).or(container.attrs.type_try_from()),
        Direction::Write => container.attrs.type_into().or(attrs.schema_as.as_ref()),
    };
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
        (None, Data::Struct(style, fields)) => {
            let tag = lowered.struct_tag();
            (lowered.fields(*style, fields, tag)?, matches!(style, Style::Newtype))
        }
        (None, Data::Enum(variants)) => (lowered.variants(variants)?, false),
    };
    match (lowered.slots.first().map(|slot| slot.ty.clone()), attrs.constraints().next()) {
        (Some(ty), _) if single => lowered.assert_suited(attrs, &ty),
        (_, Some(_)) if direction == Direction::Write => return Ok((lowered.described(attrs, body), lowered)),
        (_, Some((_, span))) => {
            return Err(Error::new(span, "a constraint stands on a field, or on a type that wraps one value"));
        }
        _ => {}
    }
    lowered.assert_examples(attrs, this);
    let body = lowered.with_other_validators(this, body)?;
    Ok((lowered.noted(attrs, body, Some((this, None))), lowered))
}

fn with_notes(notes: &[TokenStream], form: TokenStream) -> TokenStream {
    if notes.is_empty() { form } else { quote!(__llm::Form::Noted(&[#(#notes),*], &#form)) }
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

    fn name<'n>(&self, name: &'n MultiName) -> &'n String {
        &if self.direction == Direction::Read { name.deserialize_name() } else { name.serialize_name() }.value
    }

    fn aliases<'n>(&self, name: &str, all: impl IntoIterator<Item = &'n Name>) -> TokenStream {
        let is_other = |alias: &&String| *alias != name && self.direction == Direction::Read;
        let others = all.into_iter().map(|alias| &alias.value).filter(is_other);
        quote!(&[#(#others),*])
    }

    /// What holds in this direction, of a thing that is told once for reading and once for writing.
    fn either<T>(&self, read: T, written: T) -> T {
        if self.direction == Direction::Read { read } else { written }
    }

    fn has(&self, field: &Field<'_>) -> bool {
        !self.either(field.attrs.skip_deserializing(), field.attrs.skip_serializing())
    }

    /// A struct with a `tag` writes its name, and does not ask for it.
    fn struct_tag(&self) -> Option<TokenStream> {
        let (TagType::Internal { tag }, Direction::Write) = (self.container.attrs.tag(), self.direction) else {
            return None;
        };
        let name = self.name(self.container.attrs.name());
        Some(member(tag, &quote!(&[]), "Required", &quote!(__llm::Form::Tag(#name, &[]))))
    }

    /// Makes the program fail to compile, at `span`, unless `test` holds for the form of `ty`.
    fn assert(&mut self, ty: &Type, span: Span, message: &str, test: impl FnOnce(TokenStream) -> TokenStream) {
        if !slot::is_generic(ty, self.container.generics) {
            let (test, failure) =
                (test(slot::form(ty, &quote!(__llm::Shallow))), quote_spanned!(span=> ::core::panic!(#message)));
            self.assertions.push(quote!(const _: () = if !(#test) { #failure };));
        }
    }

    fn assert_suited(&mut self, attrs: &Attrs, ty: &Type) {
        for (name, span) in attrs.constraints() {
            let message = match name {
                "Range" => "`range` needs a number",
                "Length" => "`length` needs a string, a list or a map",
                "Quoted" => "`quoted` needs a string, a number, or a list of them",
                _ => "`pattern` needs a string; for the items of a list, put it on a newtype",
            };
            let name = Ident::new(name, Span::call_site());
            self.assert(ty, span, message, |form| quote!(__llm::applies(__llm::Constraint::#name, &#form)));
        }
        if let Some(range) = &attrs.range {
            let ends = range.min.iter().chain(&range.max);
            let test = |form: TokenStream| quote!(true #(&& __llm::holds_number(&#form, #ends))*);
            self.assert(ty, range.span, "this `range` is wider than its integer type", test);
        }
    }

    fn assert_examples(&mut self, attrs: &Attrs, ty: &Type) {
        for example in &attrs.examples {
            let parts = example.parts.iter().map(|(depth, json)| quote!(#depth, #json));
            let test = |form: TokenStream| quote!(true #(&& __llm::takes_example(&#form, #parts))*);
            self.assert(ty, example.span, "this example is no value of the type", test);
        }
    }

    /// A form that is not the one that the attributes were written for keeps only its description.
    fn described(&self, attrs: &Attrs, form: TokenStream) -> TokenStream {
        let description = attrs.description.iter();
        quote!(__llm::Form::Noted(&[#(__llm::Note::Description(#description)),*], &#form))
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
        let all = single.into_iter().chain(attrs.examples.iter().map(|example| ("Example", Some(&example.json))));
        let note = |(name, text): (&str, Option<&String>)| {
            let name = Ident::new(name, Span::call_site());
            text.map(|text| quote!(__llm::Note::#name(#text)))
        };
        let mut notes: Vec<TokenStream> = all.filter_map(note).collect();
        notes.extend(attrs.quoted.map(|_| quote!(__llm::Note::Quoted)));
        let subject = subject.filter(|_| self.direction == Direction::Read);
        for (validator, subject) in attrs.validators.iter().zip(subject.into_iter().cycle()) {
            notes.push(self.validator(validator, subject));
        }
        with_notes(&notes, form)
    }

    /// Keeps a closure that checks a value, and gives the note that names it.
    fn check(&mut self, closure: TokenStream) -> TokenStream {
        let index = self.checks.len();
        self.checks.push(closure);
        quote!(__llm::Note::Check(#index))
    }

    fn validator(&mut self, validator: &ExprPath, (ty, reader): Subject<'_>) -> TokenStream {
        let read = match reader {
            Some(reader) => quote!(#reader),
            None => {
                self.bounds.push(parse_quote!(#ty: __llm::serde::de::DeserializeOwned));
                quote!(<#ty as __llm::serde::Deserialize>::deserialize)
            }
        };
        let call = quote_spanned!(validator.span()=> |value: &#ty| #validator(value).map_err(|why| why.__objection()));
        self.check(quote!(|node| __llm::check(node, |node| #read(node), #call)))
    }

    /// Has garde or validator check the type, if it has their attributes.
    fn with_other_validators(&mut self, this: &Type, form: TokenStream) -> Result<TokenStream> {
        if self.direction == Direction::Write {
            return Ok(form);
        }
        let mut notes = Vec::new();
        for other in other_validators::of(self.container.original, this, self.own_schema) {
            self.note_check(other.function.span())?;
            self.bounds.extend(other.bounds);
            notes.push(self.validator(&other.function, (this, None)));
        }
        Ok(with_notes(&notes, form))
    }

    /// A reference to the value that serde gives `field` where it is absent, if it may be.
    fn default_of(&mut self, field: &Field<'_>) -> Option<TokenStream> {
        let (ty, member) = (field.ty, &field.member);
        Some(match (field.attrs.default(), self.container.attrs.default()) {
            (Fallback::Path(function), _) => quote!(&#function()),
            (Fallback::Default, _) => {
                self.bounds.push(parse_quote!(#ty: ::core::default::Default));
                quote!(&<#ty as ::core::default::Default>::default())
            }
            (_, Fallback::Path(function)) => quote!(&#function().#member),
            (_, Fallback::Default) => {
                let (name, arguments) = (&self.container.ident, self.container.generics.split_for_impl().1);
                self.bounds.push(parse_quote!(#name #arguments: ::core::default::Default));
                quote!(&<#name #arguments as ::core::default::Default>::default().#member)
            }
            _ if slot::is_option(ty) && field.attrs.deserialize_with().is_none() => {
                quote!(&<#ty as ::core::default::Default>::default())
            }
            _ => return None,
        })
    }

    /// The notes that run the validators of `field` on its default. They stand on the object, which then lacks it.
    fn default_checks(&mut self, field: &Field<'_>) -> Result<Vec<TokenStream>> {
        let validators = Attrs::read(&field.original.attrs, Place::Field)?.validators;
        if validators.is_empty() || field.attrs.flatten() || self.direction == Direction::Write {
            return Ok(Vec::new());
        }
        let Some(default) = self.default_of(field) else { return Ok(Vec::new()) };
        let key = self.name(field.attrs.name());
        let check = |validator: &ExprPath| {
            let call = quote_spanned!(validator.span()=> || #validator(#default).map_err(|why| why.__objection()));
            self.check(quote!(|node| __llm::check_default(node, #key, #call)))
        };
        Ok(validators.iter().map(check).collect())
    }

    fn note_checks(&mut self, attrs: &Attrs) -> Result<()> {
        let mut spans = attrs.constraints().map(|(_, span)| span).chain(attrs.validators.iter().map(Spanned::span));
        spans.next().map_or(Ok(()), |span| self.note_check(span))
    }

    /// Notes the constraint or validator at `span`, and refuses it if it could get lost.
    ///
    /// Inside another type, an `own_schema` type is known by its registration and by its fields. A generic type
    /// cannot be registered, and a newtype or an enum may leave no trace.
    fn note_check(&mut self, span: Span) -> Result<()> {
        self.is_checked = true;
        let has_named_fields =
            matches!(self.container.data, Data::Struct(Style::Struct, _)) && !self.container.attrs.transparent();
        let can_be_found = has_named_fields && self.container.generics.params.is_empty();
        if self.own_schema && !can_be_found {
            let why = "with `own_schema`, only a struct with named fields and no generics keeps this check wherever it \
                       is used; drop `own_schema` and the type's own `JsonSchema`";
            return Err(Error::new(span, why));
        }
        Ok(())
    }

    fn attrs(&mut self, attributes: &[syn::Attribute], place: Place) -> Result<Attrs> {
        let attrs = Attrs::read(attributes, place)?;
        self.note_checks(&attrs)?;
        let reachable = matches!(self.container.data, Data::Struct(Style::Struct | Style::Newtype, _));
        match attrs.first.filter(|_| self.own_schema && (!reachable || attrs.schema_as.is_some())) {
            Some(span) => Err(Error::new(span, "with `own_schema`, say this in the type's own `JsonSchema`")),
            None => Ok(attrs),
        }
    }

    fn field(&mut self, field: &Field<'_>, flattened: bool) -> Result<TokenStream> {
        let attrs = self.attrs(&field.original.attrs, Place::Field)?;
        let (reader, opaque): (_, Type) = (field.attrs.deserialize_with(), parse_quote!(__llm::Opaque));
        let writer = field.attrs.serialize_with();
        let is_written_otherwise = if writer.is_some() { attrs.schema_as.is_none() } else { reader.is_some() };
        if self.direction == Direction::Write && is_written_otherwise {
            let slot = self.slot(if writer.is_some() { &opaque } else { field.ty }, flattened);
            return Ok(self.described(&attrs, slot));
        }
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
        self.assert_examples(&attrs, ty);
        let slot = self.slot(ty, flattened);
        Ok(self.noted(&attrs, slot, Some((field.ty, reader))))
    }

    /// The form of a struct's or a variant's fields. `tag` is a member that goes before named ones.
    fn fields(&mut self, style: Style, fields: &[Field<'_>], tag: Option<TokenStream>) -> Result<TokenStream> {
        for skipped in fields.iter().filter(|field| self.direction == Direction::Read && !self.has(field)) {
            forbid_on_skipped(&skipped.original.attrs, Place::Field)?;
        }
        let read: Vec<&Field<'_>> = fields.iter().filter(|field| self.has(field)).collect();
        let mut members: Vec<TokenStream> = tag.iter().cloned().collect();
        let mut default_checks = Vec::new();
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
                    default_checks.extend(self.default_checks(field)?);
                }
            }
        }
        let is_closed = self.container.attrs.deny_unknown_fields() && !matches!(style, Style::Newtype);
        Ok(with_notes(&default_checks, object(&members, is_closed)))
    }

    fn member(&mut self, field: &Field<'_>) -> Result<TokenStream> {
        let role = if field.attrs.flatten() {
            "Flattened"
        } else if self.direction == Direction::Write {
            if field.attrs.skip_serializing_if().is_some() { "Optional" } else { "Required" }
        } else if !field.attrs.default().is_none() || !self.container.attrs.default().is_none() {
            "Optional"
        } else if field.attrs.deserialize_with().is_some() {
            "Required"
        } else if slot::is_option(field.ty) {
            "Optional"
        } else {
            "Plain"
        };
        let key = self.name(field.attrs.name());
        Ok(member(key, &self.aliases(key, field.attrs.aliases()), role, &self.field(field, field.attrs.flatten())?))
    }

    fn variants(&mut self, variants: &[Variant<'_>]) -> Result<TokenStream> {
        let (mut arms, mut nullable, mut exclusive) = (Vec::new(), false, true);
        let closed = self.container.attrs.deny_unknown_fields();
        for variant in variants {
            if self.either(variant.attrs.skip_deserializing(), variant.attrs.skip_serializing()) {
                self.either(forbid_on_skipped(&variant.original.attrs, Place::Variant), Ok(()))?;
                continue;
            }
            let attrs = self.attrs(&variant.original.attrs, Place::Variant)?;
            let name = self.name(variant.attrs.name());
            let (others, none) = (self.aliases(name, variant.attrs.aliases()), quote!(&[]));
            let tagging = if variant.attrs.untagged() { &TagType::None } else { self.container.attrs.tag() };
            let function = self.either(variant.attrs.deserialize_with(), variant.attrs.serialize_with());
            let is_other = self.either(variant.attrs.other(), false);
            let opaque: Option<Type> = function.map(|_| parse_quote!(__llm::Opaque));
            let stand_in = attrs.schema_as.as_ref().or(opaque.as_ref());
            let is_unit = stand_in.is_none() && matches!(variant.style, Style::Unit);
            self.variants.push(name.clone());
            exclusive &= !is_other && !matches!(tagging, TagType::None);

            let mut tag = quote!(__llm::Form::Tag(#name, #others));
            if is_other {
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
                TagType::None => {
                    let content = content(None)?;
                    quote!(__llm::Form::Noted(&[__llm::Note::Variant(#name)], &#content))
                }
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
