//! What a failed derive leaves behind, so that the user sees one error and not one for each use of the type.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Error, parse_quote};

use crate::attr::{Attrs, Place};
use crate::scope::{bounded, scope};

pub fn expand(input: &DeriveInput, error: &Error) -> TokenStream {
    let (error, stub) = (error.to_compile_error(), stub(input));
    quote!(#error #stub)
}

pub fn stub(input: &DeriveInput) -> TokenStream {
    let attrs = Attrs::read(&input.attrs, Place::Type).unwrap_or_default();
    let ident = &input.ident;
    let generics = bounded(&input.generics, [parse_quote!(Self: 'static)]);
    let (parameters, arguments, clause) = generics.split_for_impl();
    // The attribute at fault may have hidden `own_schema` from the parser.
    let says_own = |list: &syn::MetaList| list.path.is_ident("llm") && list.tokens.to_string().contains("own_schema");
    let own_schema = input.attrs.iter().any(|attribute| attribute.meta.require_list().is_ok_and(says_own));
    let schema = (!own_schema).then(|| {
        quote! {
            impl #parameters __llm::schemars::JsonSchema for #ident #arguments #clause {
                fn schema_name() -> ::std::borrow::Cow<'static, str> {
                    ::std::borrow::Cow::Borrowed("")
                }
                fn json_schema(_: &mut __llm::schemars::SchemaGenerator) -> __llm::schemars::Schema {
                    false.into()
                }
            }
        }
    });
    scope(
        &attrs,
        &quote! {
            #schema
            impl #parameters __llm::Declared for #ident #arguments #clause {
                const __ID: u64 = 0;
                type __At<__D: __llm::Depth> = <() as __llm::Declared>::__At<__D>;
            }
        },
    )
}
