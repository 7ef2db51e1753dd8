//! What all generated impls share.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Generics, WherePredicate};

use crate::attr::Attrs;

/// Puts `items` where they can name the runtime crate as `__llm`, and leak no name.
pub fn scope(attrs: &Attrs, items: &TokenStream) -> TokenStream {
    let krate = attrs.krate();
    quote! {
        const _: () = {
            use #krate::__private as __llm;
            #[allow(unused_imports)]
            use __llm::{Fallback as _, Lacking as _, Objects as _, Unknown as _};
            #items
        };
    }
}

pub fn bounded(generics: &Generics, bounds: impl IntoIterator<Item = WherePredicate>) -> Generics {
    let mut generics = generics.clone();
    generics.make_where_clause().predicates.extend(bounds);
    generics
}
