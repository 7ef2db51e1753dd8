//! The attributes of the crates garde and validator. A type that has them is checked by that crate's own `validate`.

use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, ExprPath, Type, WherePredicate, parse_quote_spanned};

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

pub fn of(input: &DeriveInput, this: &Type) -> Vec<OtherValidator> {
    let attributes = attributes(input);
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
