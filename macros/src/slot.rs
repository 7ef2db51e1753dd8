//! The types that a derived type holds, and the way to their forms at compile time.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{GenericArgument, PathArguments, Type};

const CONTAINERS: &[&str] =
    &["Option", "Box", "Rc", "Arc", "Vec", "VecDeque", "BTreeSet", "HashSet", "BTreeMap", "HashMap"];

pub struct Slot {
    pub ty: Type,
    /// Its members are merged into its parent, so its schema is wanted in place and not as a `$ref`.
    pub flattened: bool,
}

/// The last name in a type's path, and its type arguments.
pub fn named(ty: &Type) -> Option<(String, Vec<&Type>)> {
    let last = match ty {
        Type::Group(group) => return named(&group.elem),
        Type::Paren(paren) => return named(&paren.elem),
        Type::Path(path) => path.path.segments.last()?,
        _ => return None,
    };
    let mut types = Vec::new();
    if let PathArguments::AngleBracketed(list) = &last.arguments {
        types.extend(
            list.args
                .iter()
                .filter_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None }),
        );
    }
    Some((last.ident.to_string(), types))
}

pub fn is_option(ty: &Type) -> bool {
    named(ty).is_some_and(|(name, arguments)| name == "Option" && arguments.len() == 1)
}

/// Whether a value of `ty` can hold something called `name`.
pub fn holds(ty: &Type, name: &Ident) -> bool {
    named(ty).is_none_or(|(outer, _)| outer != "PhantomData") && mentions(ty, name)
}

pub fn is_generic(ty: &Type, generics: &syn::Generics) -> bool {
    let constants = generics.const_params().map(|param| &param.ident);
    generics.type_params().map(|param| &param.ident).chain(constants).any(|parameter| mentions(ty, parameter))
}

fn mentions(ty: &Type, name: &Ident) -> bool {
    fn search(tokens: TokenStream, name: &Ident) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(ident) => ident == *name,
            TokenTree::Group(group) => search(group.stream(), name),
            _ => false,
        })
    }
    search(ty.to_token_stream(), name)
}

/// The form of `ty` with `depth` levels left. Standard containers are opened here, so that a foreign type inside
/// one hides only itself.
pub fn form(ty: &Type, depth: &TokenStream) -> TokenStream {
    let of = |ty: &Type| form(ty, depth);
    match ty {
        Type::Tuple(tuple) if !tuple.elems.is_empty() => {
            let items = tuple.elems.iter().map(of);
            return quote!(__llm::Form::Tuple(&[#(#items),*]));
        }
        Type::Array(array) => {
            let (item, length) = (of(&array.elem), &array.len);
            return quote!(__llm::Form::Noted(__llm::Length::<{ #length }>::NOTES, &__llm::Form::List(&#item)));
        }
        _ => {}
    }
    let (name, arguments) = named(ty).unwrap_or_else(|| (ty.to_token_stream().to_string(), Vec::new()));
    let inner: Vec<TokenStream> = arguments.iter().copied().map(of).collect();
    match (name.as_str(), inner.as_slice()) {
        ("Option", [item]) => quote!(__llm::Form::Nullable(&#item)),
        ("Box" | "Rc" | "Arc", [item]) if !matches!(arguments[0], Type::Slice(_)) => item.clone(),
        ("Vec" | "VecDeque", [item]) => quote!(__llm::Form::List(&#item)),
        ("BTreeSet" | "HashSet", [item]) => {
            quote!(__llm::Form::Noted(__llm::Form::NO_REPEATS, &__llm::Form::List(&#item)))
        }
        ("BTreeMap" | "HashMap", [key, value]) => quote!(__llm::Form::Map(&#key, &#value)),
        _ => quote!(__llm::Form::or_named(__llm::Probe::<#ty, #depth>::FORM, #name)),
    }
}

/// Adds the types in `ty` that need a schema of their own, each once: `Address` for `Option<Vec<Address>>`.
pub fn add_innermost<'t>(ty: &'t Type, found: &mut Vec<&'t Type>) {
    let inner = match (ty, named(ty)) {
        (Type::Tuple(tuple), _) => tuple.elems.iter().collect(),
        (Type::Array(array), _) => vec![&*array.elem],
        (_, Some((name, arguments))) if CONTAINERS.contains(&name.as_str()) => arguments,
        _ => Vec::new(),
    };
    if inner.is_empty() && !found.iter().any(|known| same(known, ty)) {
        found.push(ty);
    }
    // A map's third argument is its hasher, and a set's second.
    let is_map = named(ty).is_some_and(|(name, _)| name.ends_with("Map"));
    let count = if matches!(ty, Type::Tuple(_)) { inner.len() } else { 1 + usize::from(is_map) };
    inner.into_iter().take(count).for_each(|inner| add_innermost(inner, found));
}

pub fn same(a: &Type, b: &Type) -> bool {
    a.to_token_stream().to_string() == b.to_token_stream().to_string()
}
