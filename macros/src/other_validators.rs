//! The attributes of the crates garde and validator. A type that has them is checked by that crate's own `validate`.

use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, ExprPath, Meta, MetaList, Token, Type, WherePredicate, parse_quote_spanned};

pub struct OtherValidator {
    /// It has the span of the first attribute, so that is where an error points if it cannot be called.
    pub function: ExprPath,
    /// What it needs of a generic type.
    pub bounds: Vec<WherePredicate>,
}

/// The attributes on the type, its variants and its fields.
fn attributes(input: &DeriveInput) -> Vec<&Attribute> {
    let mut all: Vec<&Attribute> = input.attrs.iter().collect();
    match &input.data {
        Data::Struct(data) => all.extend(data.fields.iter().flat_map(|field| &field.attrs)),
        Data::Enum(data) => {
            for variant in &data.variants {
                all.extend(variant.attrs.iter().chain(variant.fields.iter().flat_map(|field| &field.attrs)));
            }
        }
        Data::Union(_) => {}
    }
    all
}

/// The rules that schemars puts into a schema, and those that ask nothing.
const IN_SCHEMA: &[&str] =
    &["range", "length", "email", "url", "regex", "pattern", "contains", "required", "skip", "allow_unvalidated"];
/// What schemars reads of a `range` or a `length`, and what only words an error.
const PLAIN_ENDS: &[&str] = &["min", "max", "equal", "message", "code"];

/// Whether `rules` are all enforced by the type's own schema. `custom(…)` and `range(exclusive_min = 0)` are not.
fn are_in_schema(rules: &MetaList, known: &[&str]) -> bool {
    let Ok(rules) = rules.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated) else { return false };
    rules.iter().all(|rule| match rule {
        Meta::List(inner) if inner.path.is_ident("inner") => are_in_schema(inner, IN_SCHEMA),
        Meta::List(ends) if ends.path.is_ident("range") || ends.path.is_ident("length") => {
            are_in_schema(ends, PLAIN_ENDS)
        }
        _ => known.iter().any(|name| rule.path().is_ident(name)),
    })
}

/// With `own_schema`, schemars reads the attributes too, and the crate is needed only for the rules that it ignores.
pub fn of(input: &DeriveInput, this: &Type, own_schema: bool) -> Vec<OtherValidator> {
    let mut attributes = attributes(input);
    let is_in_schema =
        |attribute: &Attribute| attribute.meta.require_list().is_ok_and(|it| are_in_schema(it, IN_SCHEMA));
    attributes.retain(|attribute| !(own_schema && is_in_schema(attribute)));
    let first = |name: &str| attributes.iter().map(|attribute| attribute.path()).find(|path| path.is_ident(name));
    let garde = first("garde").map(|path| OtherValidator {
        function: parse_quote_spanned!(path.span()=> ::garde::Validate::validate),
        bounds: vec![
            parse_quote_spanned!(path.span()=> #this: ::garde::Validate),
            parse_quote_spanned!(path.span()=> <#this as ::garde::Validate>::Context: ::core::default::Default),
        ],
    });
    let validator = first("validate").map(|path| OtherValidator {
        function: parse_quote_spanned!(path.span()=> ::validator::Validate::validate),
        bounds: vec![parse_quote_spanned!(path.span()=> #this: ::validator::Validate)],
    });
    garde.into_iter().chain(validator).collect()
}
