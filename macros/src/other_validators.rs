//! The attributes of the crates garde and validator. A type that has them is checked by that crate's own `validate`.

use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Attribute, Data, DeriveInput, ExprPath, Field, GenericArgument, Meta, MetaList, PathArguments, Token, Type,
    WherePredicate, parse_quote_spanned,
};

pub struct OtherValidator {
    /// It has the span of the first attribute, so that is where an error points if it cannot be called.
    pub function: ExprPath,
    /// What it needs of a generic type.
    pub bounds: Vec<WherePredicate>,
}

/// The attributes on the type, its variants and its fields, each with the type of its field.
fn attributes(input: &DeriveInput) -> Vec<(&Attribute, Option<&Type>)> {
    let mut all: Vec<(&Attribute, Option<&Type>)> = input.attrs.iter().map(|attribute| (attribute, None)).collect();
    let mut fields: Vec<&Field> = Vec::new();
    match &input.data {
        Data::Struct(data) => fields.extend(&data.fields),
        Data::Enum(data) => {
            for variant in &data.variants {
                all.extend(variant.attrs.iter().map(|attribute| (attribute, None)));
                fields.extend(&variant.fields);
            }
        }
        Data::Union(_) => {}
    }
    for field in fields {
        all.extend(field.attrs.iter().map(|attribute| (attribute, Some(&field.ty))));
    }
    all
}

/// The rules that schemars puts into the schema of a plain type.
const IN_SCHEMA: &[&str] = &["range", "length", "email", "url", "regex", "pattern", "contains"];
/// The rules that hold for any type, or ask nothing.
const OF_ANY_TYPE: &[&str] = &["required", "skip", "allow_unvalidated"];
/// What schemars reads of a `range` or a `length`, and what only words an error.
const PLAIN_ENDS: &[&str] = &["min", "max", "equal", "message", "code"];
/// schemars drops a rule on any other type, such as a map or a newtype.
const PLAIN_TYPES: &str =
    "String Vec VecDeque BTreeSet HashSet f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

fn is_one_of(rule: &Meta, names: &[&str]) -> bool {
    names.iter().any(|name| rule.path().is_ident(name))
}

/// The name of a type and its first argument: `Vec` and `u8`.
fn outline(ty: &Type) -> Option<(String, Option<&Type>)> {
    let last = match ty {
        Type::Group(group) => return outline(&group.elem),
        Type::Path(path) => path.path.segments.last()?,
        _ => return None,
    };
    let argument = if let PathArguments::AngleBracketed(all) = &last.arguments { all.args.first() } else { None };
    let inner = if let Some(GenericArgument::Type(inner)) = argument { Some(inner) } else { None };
    Some((last.ident.to_string(), inner))
}

fn is_plain(ty: Option<&Type>) -> bool {
    match ty.and_then(outline) {
        Some((name, inner)) if name == "Option" || name == "Box" => is_plain(inner),
        Some((name, _)) => PLAIN_TYPES.split(' ').any(|plain| plain == name),
        None => false,
    }
}

fn all_rules(rules: &MetaList, holds: &dyn Fn(&Meta) -> bool) -> bool {
    rules.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).is_ok_and(|rules| rules.iter().all(holds))
}

/// Whether the schema of `ty` enforces all of `rules`. It lacks `custom(…)` and `range(exclusive_min = 0)`.
fn are_in_schema(rules: &MetaList, ty: Option<&Type>) -> bool {
    all_rules(rules, &|rule| match rule {
        _ if is_one_of(rule, OF_ANY_TYPE) => true,
        Meta::List(inner) if inner.path.is_ident("inner") => {
            let item = ty.and_then(outline).filter(|(name, _)| name != "Option").and_then(|(_, item)| item);
            is_plain(ty) && are_in_schema(inner, item)
        }
        Meta::List(ends) if is_one_of(rule, &["range", "length"]) => {
            is_plain(ty) && all_rules(ends, &|end| is_one_of(end, PLAIN_ENDS))
        }
        _ => is_plain(ty) && is_one_of(rule, IN_SCHEMA),
    })
}

/// With `own_schema`, schemars reads the attributes too, and the crate is needed only for the rules that it ignores.
pub fn of(input: &DeriveInput, this: &Type, own_schema: bool) -> Vec<OtherValidator> {
    let mut attributes = attributes(input);
    if own_schema {
        attributes.retain(|(attribute, ty)| !attribute.meta.require_list().is_ok_and(|it| are_in_schema(it, *ty)));
    }
    let first = |name: &str| attributes.iter().map(|(attribute, _)| attribute.path()).find(|path| path.is_ident(name));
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
