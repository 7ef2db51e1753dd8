//! Writes the impls. They hold data and a few calls; the work is done in the runtime crate.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use serde_derive_internals::ast::Container;
use serde_derive_internals::{Ctxt, Derive};
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Result, Type, WherePredicate, parse_quote};

use crate::attr::{Attrs, Place};
use crate::lower::{Direction, Lowered, lower};
use crate::scope::{bounded, scope};
use crate::slot;

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let attrs = Attrs::read(&input.attrs, Place::Type)?;
    if let Some(lifetime) = input.generics.lifetimes().next() {
        return Err(Error::new_spanned(
            lifetime,
            "a repaired value cannot borrow from the reply, so the type must own its data",
        ));
    }
    let context = Ctxt::new();
    let container =
        Container::from_ast(&context, input, Derive::Deserialize, &Ident::new("__private", Span::call_site()));
    // serde's own derive reports what is wrong with serde's attributes.
    let (Ok(()), Some(container)) = (context.check(), container) else { return Ok(crate::fallback::stub(input)) };

    let (ident, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    let this: Type = parse_quote!(#ident #arguments);
    let (body, lowered) = lower(&container, &attrs, &this, Direction::Read)?;
    let written = lower(&container, &attrs, &this, Direction::Write).ok();
    let holds = |name: &Ident| lowered.slots.iter().any(|slot| slot::holds(&slot.ty, name));
    let parts = Parts {
        input,
        held: input.generics.type_params().map(|param| &param.ident).filter(|name| holds(name)).collect(),
        name: &container.attrs.name().deserialize_name().value,
        inline: container.attrs.transparent() && !holds(ident),
        own_schema: attrs.own_schema.is_some(),
        this,
        lowered: &lowered,
    };
    let (schema, declared, assertions) = (parts.json_schema(written), parts.declared(), &lowered.assertions);
    let twin = attrs.twin.as_ref().map(|twin| crate::twin::expand(input, &container, &attrs, twin)).transpose()?;
    let scoped = scope(
        &attrs,
        &quote! {
            const __BODY: &__llm::Form<'static> = &#body;
            #schema
            #declared
            #(#assertions)*
        },
    );
    Ok(quote!(#scoped #twin))
}

struct Parts<'a> {
    input: &'a DeriveInput,
    this: Type,
    name: &'a str,
    /// The type parameters whose values are read.
    held: Vec<&'a Ident>,
    inline: bool,
    own_schema: bool,
    lowered: &'a Lowered<'a>,
}

impl Parts<'_> {
    /// What a generic type's validators need.
    fn check_bounds(&self) -> impl Iterator<Item = WherePredicate> {
        let is_generic = !self.input.generics.params.is_empty();
        self.lowered.bounds.iter().filter(move |_| is_generic).cloned()
    }

    fn checks(&self) -> TokenStream {
        let checks = &self.lowered.checks;
        quote!(&[#(#checks),*])
    }

    fn amends(&self) -> impl Iterator<Item = TokenStream> {
        self.lowered.slots.iter().map(|slot::Slot { ty, .. }| match slot::is_generic(ty, &self.input.generics) {
            // The type's own `__amend` passes on to its parameters.
            true => quote!(|_, _| {}),
            false => quote!(__llm::Probe::<#ty, __llm::Shallow>::AMEND),
        })
    }

    fn json_schema(&self, written: Option<(TokenStream, Lowered<'_>)>) -> TokenStream {
        if self.own_schema {
            return TokenStream::new();
        }
        let Parts { this, name, held, inline, .. } = self;
        let bounds = held.iter().map(|param| parse_quote!(#param: __llm::schemars::JsonSchema));
        let generics = bounded(&self.input.generics, bounds.chain(self.check_bounds()));
        let (parameters, _, clause) = generics.split_for_impl();
        let makers = self.lowered.slots.iter().map(|slot::Slot { ty, flattened }| match flattened {
            true => quote_spanned!(ty.span()=> __llm::Wanted::<#ty>::IN_PLACE),
            false => quote_spanned!(ty.span()=> __llm::Wanted::<#ty>::REFERENCE),
        });
        // Only these can fail to compile, so a type that lacks the derive is one error however often it is used.
        let mut innermost = Vec::new();
        self.lowered.slots.iter().for_each(|slot| slot::add_innermost(&slot.ty, &mut innermost));
        let demands = innermost.into_iter().map(|ty| quote_spanned!(ty.span()=> __llm::nested::<#ty>();));
        let (amends, checks, shown) = (self.amends(), self.checks(), if *inline { "" } else { name });
        // A type that is only written need not have a schema.
        let written = written.map(|(body, lowered)| {
            let slots = lowered.slots.iter().map(|slot::Slot { ty, flattened }| match flattened {
                true => quote!(__llm::Written::<#ty>::FLATTENED),
                false => quote!(__llm::Written::<#ty>::FIELD),
            });
            quote! {
                if generator.contract().is_serialize() {
                    const WRITTEN: &__llm::Form<'static> = &#body;
                    return __llm::describe(generator, #shown, WRITTEN, &[#(#slots),*], &[]);
                }
            }
        });
        let inline = inline.then(|| {
            quote!(
                fn inline_schema() -> bool {
                    true
                }
            )
        });
        quote! {
            #[automatically_derived]
            impl #parameters __llm::schemars::JsonSchema for #this #clause {
                #inline
                fn schema_name() -> ::std::borrow::Cow<'static, str> {
                    __llm::generic_name(#name, &[#(<#held as __llm::schemars::JsonSchema>::schema_name()),*])
                }
                fn schema_id() -> ::std::borrow::Cow<'static, str> {
                    ::std::borrow::Cow::Borrowed(::core::any::type_name::<Self>())
                }
                fn json_schema(generator: &mut __llm::schemars::SchemaGenerator) -> __llm::schemars::Schema {
                    #(#demands)*
                    #written
                    __llm::describe(generator, #shown, __BODY, &[#(__llm::Slot(#makers, #amends)),*], #checks)
                }
            }
        }
    }

    fn declared(&self) -> TokenStream {
        let Parts { input, this, name, held, .. } = self;
        let mut bounds: Vec<WherePredicate> = held.iter().map(|param| parse_quote!(#param: __llm::Declared)).collect();
        bounds
            .extend(input.generics.type_params().map(|param| &param.ident).map(|param| parse_quote!(#param: 'static)));
        if self.own_schema && !input.generics.params.is_empty() {
            bounds.extend(self.check_bounds().chain([parse_quote!(#this: __llm::schemars::JsonSchema)]));
        }
        let generics = bounded(&input.generics, bounds);
        let (parameters, _, clause) = generics.split_for_impl();
        let mut deeper = generics.clone();
        deeper.params.push(parse_quote!(__D: __llm::Depth));
        let (with_depth, _, _) = deeper.split_for_impl();

        let place = format!("::{}:", input.ident);
        let mut id = quote_spanned!(input.ident.span()=> __llm::id_of(::core::concat!(::core::module_path!(), #place, ::core::line!(), ":", ::core::column!())));
        let constants = input.generics.const_params().map(|param| &param.ident).map(|param| quote!(#param as u64));
        for argument in held.iter().map(|param| quote!(<#param as __llm::Declared>::__ID)).chain(constants) {
            id = quote!(__llm::mix(#id, #argument));
        }
        let cell = input.generics.params.is_empty().then(|| {
            quote! {
                fn __cell() -> ::core::option::Option<&'static __llm::SchemaCell> {
                    static CELL: __llm::SchemaCell = __llm::SchemaCell::new();
                    ::core::option::Option::Some(&CELL)
                }
            }
        });
        let (amends, checks) = (self.amends(), self.checks());
        let amend = match self.own_schema {
            true => Some(
                quote!(__llm::amend_own(generator, _own, __llm::reference::<Self>, (#name, __BODY), &[#(#amends),*], #checks);),
            ),
            false => (!held.is_empty())
                .then(|| quote!(#(<#held as __llm::Declared>::__amend(generator, ::core::option::Option::None);)*)),
        };
        let amend = amend.map(|body| quote! {
            fn __amend(generator: &mut __llm::schemars::SchemaGenerator, _own: ::core::option::Option<&mut __llm::schemars::Schema>) {
                #body
            }
        });
        let is_registered = self.own_schema && input.generics.params.is_empty();
        let checked = match self.lowered.is_checked {
            true => quote!(::core::option::Option::Some((#name, __llm::keep_own_check::<#this>))),
            false => quote!(::core::option::Option::None),
        };
        let own = quote!(__llm::OwnSchema::new::<#this>(<#this as __llm::Declared>::__amend, #checked));
        let registration = is_registered.then(|| quote!(__llm::inventory::submit!(#own);));
        let slots = self.lowered.slots.iter().map(|slot| slot::form(&slot.ty, &quote!(__D)));
        let (variants, shown) = (&self.lowered.variants, if self.inline { "" } else { name });
        quote! {
            #registration

            #[doc(hidden)]
            pub struct __At<T, D>(::core::marker::PhantomData<(T, D)>);

            #[automatically_derived]
            impl #parameters __llm::Declared for #this #clause {
                const __ID: u64 = #id;
                type __At<__D: __llm::Depth> = __At<Self, __D>;
                #cell
                #amend
            }

            #[automatically_derived]
            impl #with_depth __llm::Declaration for __At<#this, __D> #clause {
                const FORM: __llm::Form<'static> = __llm::Form::Named(&__llm::Named {
                    name: #shown,
                    id: <#this as __llm::Declared>::__ID,
                    body: __BODY,
                    slots: &[#(#slots),*],
                    variants: &[#(#variants),*],
                });
            }
        }
    }
}
