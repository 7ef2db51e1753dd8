//! The derive macro of `llm-output`. Depend on that crate, which re-exports it.

mod attr;
mod example;
mod expand;
mod fallback;
mod lower;
mod manual;
mod number;
mod other_validators;
mod scope;
mod slot;
mod twin;

use proc_macro::TokenStream;

/// Gives a type its JSON Schema, its prompt fragment, its keys and `from_llm_text`.
///
/// The attributes are described on the `LlmOutput` trait.
#[proc_macro_derive(LlmOutput, attributes(llm, serde))]
pub fn derive_llm_output(input: TokenStream) -> TokenStream {
    let mut input = syn::parse_macro_input!(input as syn::DeriveInput);
    serde_derive_internals::replace_receiver(&mut input);
    expand::expand(&input).unwrap_or_else(|error| fallback::expand(&input, &error)).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn __manual_page(path: TokenStream) -> TokenStream {
    manual::page(&syn::parse_macro_input!(path as syn::LitStr)).unwrap_or_else(syn::Error::into_compile_error).into()
}
