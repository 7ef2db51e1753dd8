//! The twin that `#[llm(partial)]` makes: the same type with every field optional.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_derive_internals::ast::{Container, Data, Field, Style, Variant};
use serde_derive_internals::attr::TagType;
use syn::{DeriveInput, Error, Result, Type, parse_quote};

use crate::attr::{Attrs, Twin};
use crate::scope::bounded;
use crate::slot;

/// A type, and an expression that reads an `Option` of it from `piece`.
type Reading = (TokenStream, TokenStream);

struct Maker<'a> {
    input: &'a DeriveInput,
    /// The twin stands beside the user's type, where the runtime crate has no short name.
    krate: TokenStream,
}

pub fn expand(input: &DeriveInput, container: &Container<'_>, attrs: &Attrs, twin: &Twin) -> Result<TokenStream> {
    let (maker, name) = (Maker { input, krate: attrs.krate() }, format_ident!("Partial{}", input.ident));
    let (generics, vis, krate, derives) = (&input.generics, &input.vis, &maker.krate, &twin.derives);
    let clause = &generics.where_clause;
    let is_untagged =
        |variant: &Variant<'_>| variant.attrs.untagged() || matches!(container.attrs.tag(), TagType::None);
    let (definition, reading) = match &container.data {
        _ if container.attrs.type_from().or(container.attrs.type_try_from()).is_some() => {
            return Err(Error::new(twin.span, "this type is read by way of another, so it has no fields to show"));
        }
        Data::Enum(variants) if variants.iter().any(is_untagged) => {
            return Err(Error::new(twin.span, "an untagged variant is known only when it is finished"));
        }
        Data::Struct(style, fields) => {
            let (types, values) = maker.fields(*style, fields, container.attrs.transparent());
            let body = if matches!(style, Style::Struct) { quote!(#clause #types) } else { quote!(#types #clause;) };
            (quote!(struct #name #generics #body), quote!(piece.present().map(|piece| #name #values)))
        }
        Data::Enum(variants) => {
            let read = variants.iter().filter(|variant| !variant.attrs.skip_deserializing());
            let (types, arms): (Vec<_>, Vec<_>) =
                read.map(|variant| maker.variant(variant, container.attrs.tag(), &name)).unzip();
            (
                quote!(enum #name #generics #clause { #(#types),* }),
                quote!(::core::option::Option::None #(.or_else(|| #arms))*),
            )
        }
    };
    let bounds = generics
        .type_params()
        .map(|param| &param.ident)
        .map(|param| parse_quote!(#param: #krate::serde::de::DeserializeOwned));
    let (ident, bounded) = (&input.ident, bounded(generics, bounds));
    let (parameters, arguments, clause) = bounded.split_for_impl();
    let doc = format!("What there is so far of a `{ident}` that is being written.");
    Ok(quote! {
        #[doc = #doc]
        #[derive(#(#derives),*)]
        #[allow(dead_code, missing_docs, clippy::type_complexity)]
        #vis #definition

        #[automatically_derived]
        impl #parameters #krate::Partial for #ident #arguments #clause {
            type Twin = #name #arguments;

            #[allow(unused_variables)]
            fn __twin(piece: #krate::__private::Piece<'_>) -> ::core::option::Option<Self::Twin> {
                #reading
            }
        }
    })
}

impl Maker<'_> {
    fn variant(&self, variant: &Variant<'_>, tagging: &TagType, twin: &syn::Ident) -> Reading {
        let (ident, name) = (&variant.ident, &variant.attrs.name().deserialize_name().value);
        let (types, values) = self.fields(variant.style, &variant.fields, false);
        let content = match tagging {
            TagType::Internal { tag } => quote!(piece.member(#tag).is(#name).then_some(piece)),
            TagType::Adjacent { tag, content } => quote!(piece.member(#tag).is(#name).then(|| piece.member(#content))),
            _ => quote!(piece.is(#name).then_some(piece).or(piece.member(#name).present())),
        };
        (quote!(#ident #types), quote!(#content.map(|piece| #twin::#ident #values)))
    }

    /// The fields with their brackets: as they are declared, and as they are filled.
    fn fields(&self, style: Style, fields: &[Field<'_>], is_transparent: bool) -> Reading {
        let read = fields.iter().filter(|field| !field.attrs.skip_deserializing());
        let one = |(index, field): (usize, &Field<'_>)| {
            let key = &field.attrs.name().deserialize_name().value;
            let place = match style {
                _ if is_transparent || field.attrs.flatten() => quote!(piece),
                Style::Struct => quote!(piece.member(#key)),
                Style::Tuple => quote!(piece.item(#index)),
                _ => quote!(piece),
            };
            let ((ty, reading), ty_as_written) = (self.optional(field.ty), field.ty);
            let (ty, reading) = match field.attrs.deserialize_with() {
                Some(reader) => (quote!(::core::option::Option<#ty_as_written>), quote!(piece.whole(#reader))),
                None => (ty, reading),
            };
            let (vis, name) = (&field.original.vis, field.original.ident.as_ref().map(|name| quote!(#name:)));
            (quote!(#vis #name #ty), quote!(#name { let piece = #place; #reading }))
        };
        let (types, values): (Vec<_>, Vec<_>) = read.enumerate().map(one).unzip();
        match style {
            Style::Struct => (quote!({ #(#types),* }), quote!({ #(#values),* })),
            Style::Unit => Reading::default(),
            _ => (quote!((#(#types),*)), quote!((#(#values),*))),
        }
    }

    /// A field's type in the twin. One that is optional already stays so, with no second layer.
    fn optional(&self, ty: &Type) -> Reading {
        let is_option = slot::is_option(ty);
        let inner = slot::named(ty).filter(|_| is_option).map_or(ty, |(_, arguments)| arguments[0]);
        let (ty, reading) = self.of(inner);
        let reading = if is_option { quote!(piece.unless_null().and_then(|piece| #reading)) } else { reading };
        (quote!(::core::option::Option<#ty>), reading)
    }

    fn of(&self, ty: &Type) -> Reading {
        let (krate, (name, arguments)) = (&self.krate, slot::named(ty).unwrap_or_default());
        match (name.as_str(), arguments.as_slice()) {
            ("Option", [_]) => {
                let (ty, reading) = self.optional(ty);
                (ty, quote!(piece.present().map(|piece| #reading)))
            }
            ("Box" | "Rc" | "Arc", [item])
                if !matches!(item, Type::Slice(_)) && slot::named(item).is_none_or(|(name, _)| name != "str") =>
            {
                let (ty, reading) = self.of(item);
                (quote!(::std::boxed::Box<#ty>), quote!(#reading.map(::std::boxed::Box::new)))
            }
            ("Vec" | "VecDeque" | "BTreeSet" | "HashSet", [item]) => {
                let (ty, reading) = self.of(item);
                (quote!(::std::vec::Vec<#ty>), quote!(piece.list(|piece| #reading)))
            }
            ("BTreeMap" | "HashMap", [key, value]) if !slot::is_generic(key, &self.input.generics) => {
                let ((ty, reading), map) = (self.of(value), format_ident!("{name}"));
                (quote!(::std::collections::#map<#key, #ty>), quote!(piece.map::<#key, _, _>(|piece| #reading)))
            }
            _ if slot::is_generic(ty, &self.input.generics) => {
                (quote!(#ty), quote!(piece.whole(<#ty as #krate::serde::Deserialize>::deserialize)))
            }
            _ => {
                let has = quote!({ #[allow(unused_imports)] use #krate::__private::NoTwin as _; #krate::__private::TwinProbe::<#ty>::HAS });
                let chosen = quote!(<#krate::__private::TwinOr<#ty, #has> as #krate::Partial>);
                (quote!(#chosen::Twin), quote!(#chosen::__twin(piece)))
            }
        }
    }
}
