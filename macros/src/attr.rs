//! Reads `#[llm(...)]` attributes and doc comments.

use proc_macro2::Span;
use regex_syntax::ast;
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, ExprPath, Lit, LitStr, Meta, Path, Result, Token, Type};

use crate::example::Example;
use crate::number::number;

/// Where an attribute stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Type,
    Variant,
    Field,
}

/// A `range` or a `length`, with its ends as JSON text.
pub struct Ends {
    pub span: Span,
    pub min: Option<String>,
    pub max: Option<String>,
}

/// `partial`, with what the twin derives.
pub struct Twin {
    pub span: Span,
    pub derives: Vec<Path>,
}

#[derive(Default)]
pub struct Attrs {
    pub description: Option<String>,
    pub range: Option<Ends>,
    pub length: Option<Ends>,
    pub pattern: Option<(Span, String)>,
    pub quoted: Option<Span>,
    pub examples: Vec<Example>,
    pub validators: Vec<ExprPath>,
    pub schema_as: Option<Type>,
    pub own_schema: Option<Span>,
    pub twin: Option<Twin>,
    krate: Option<Path>,
    /// The first attribute of any kind.
    pub first: Option<Span>,
}

const ON_TYPE: &[&str] = &[
    "range",
    "length",
    "pattern",
    "quoted",
    "description",
    "example",
    "validate",
    "schema_as",
    "partial",
    "own_schema",
    "crate",
];
const ON_FIELD: &[&str] = &["range", "length", "pattern", "quoted", "description", "example", "validate", "schema_as"];
const ON_VARIANT: &[&str] = &["description", "schema_as"];

impl Attrs {
    pub fn read(attributes: &[Attribute], place: Place) -> Result<Attrs> {
        let mut attrs = Attrs::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("llm")) {
            attribute.parse_nested_meta(|meta| attrs.read_one(&meta, place))?;
        }
        attrs.description =
            attrs.description.or_else(|| doc_comment(attributes)).filter(|text| !text.trim().is_empty());
        attrs.examples.iter().try_for_each(|example| attrs.admit(example)).map(|()| attrs)
    }

    /// Fails if a constraint beside the example refuses it.
    fn admit(&self, example: &Example) -> Result<()> {
        let is_outside = |ends: &Option<Ends>, value: Option<f64>| {
            let end = |end: &Option<String>| end.as_ref().and_then(|text| text.parse::<f64>().ok());
            ends.as_ref().zip(value).is_some_and(|(ends, value)| {
                end(&ends.min).is_some_and(|min| value < min) || end(&ends.max).is_some_and(|max| value > max)
            })
        };
        let broken = if is_outside(&self.range, example.number()) {
            "range"
        } else if is_outside(&self.length, example.length.map(|length| length as f64)) {
            "length"
        } else if self.pattern.as_ref().is_some_and(|(_, pattern)| !example.may_match(pattern)) {
            "pattern"
        } else {
            return Ok(());
        };
        Err(Error::new(example.span, format!("this example does not fit the `{broken}` beside it")))
    }

    fn read_one(&mut self, meta: &ParseNestedMeta<'_>, place: Place) -> Result<()> {
        let (span, name) = (meta.path.span(), meta.path.get_ident().map(ToString::to_string).unwrap_or_default());
        let (allowed, noun) = match place {
            Place::Type => (ON_TYPE, "type"),
            Place::Variant => (ON_VARIANT, "variant"),
            Place::Field => (ON_FIELD, "field"),
        };
        if !allowed.contains(&name.as_str()) {
            let fault = if ON_TYPE.contains(&name.as_str()) {
                format!("`{name}` cannot stand here")
            } else {
                "unknown attribute".to_owned()
            };
            return Err(Error::new(span, format!("{fault}; a {noun} takes {}", allowed.join(", "))));
        }
        self.first.get_or_insert(span);
        let repeated = match name.as_str() {
            "range" => self.range.replace(ends(meta, &name)?).is_some(),
            "length" => self.length.replace(ends(meta, &name)?).is_some(),
            "pattern" => self.pattern.replace((span, pattern(&meta.value()?.parse()?)?)).is_some(),
            "description" => self.description.replace(meta.value()?.parse::<LitStr>()?.value()).is_some(),
            "schema_as" => self.schema_as.replace(bare_or_quoted(meta)?).is_some(),
            "partial" => self.twin.replace(twin(meta)?).is_some(),
            "crate" => self.krate.replace(bare_or_quoted(meta)?).is_some(),
            "quoted" if meta.input.is_empty() || meta.input.peek(Token![,]) => self.quoted.replace(span).is_some(),
            "own_schema" if meta.input.is_empty() || meta.input.peek(Token![,]) => {
                self.own_schema.replace(span).is_some()
            }
            "own_schema" | "quoted" => return Err(Error::new(span, format!("`{name}` takes no value"))),
            "validate" => return bare_or_quoted(meta).map(|path| self.validators.push(path)),
            _ => return meta.value()?.parse().map(|example| self.examples.push(example)),
        };
        if repeated { Err(Error::new(span, format!("`{name}` is given twice"))) } else { Ok(()) }
    }

    /// The path of the runtime crate.
    pub fn krate(&self) -> proc_macro2::TokenStream {
        self.krate.as_ref().map_or_else(|| quote::quote!(::llm_output), |path| quote::quote!(#path))
    }

    /// Each constraint that is given, by the name of its `Constraint` variant.
    pub fn constraints(&self) -> impl Iterator<Item = (&'static str, Span)> {
        let range = self.range.as_ref().map(|ends| ("Range", ends.span));
        let length = self.length.as_ref().map(|ends| ("Length", ends.span));
        let pattern = self.pattern.as_ref().map(|(span, _)| ("Pattern", *span));
        [range, length, pattern, self.quoted.map(|span| ("Quoted", span))].into_iter().flatten()
    }
}

/// A path or a type, which may stand in a string as it does in serde's attributes.
fn bare_or_quoted<T: syn::parse::Parse>(meta: &ParseNestedMeta<'_>) -> Result<T> {
    let value = meta.value()?;
    if value.peek(LitStr) { value.parse::<LitStr>()?.parse() } else { value.parse() }
}

fn twin(meta: &ParseNestedMeta<'_>) -> Result<Twin> {
    if !meta.input.peek(syn::token::Paren) {
        return Ok(Twin { span: meta.path.span(), derives: vec![syn::parse_quote!(::core::fmt::Debug)] });
    }
    let list;
    syn::parenthesized!(list in meta.input);
    Ok(Twin {
        span: meta.path.span(),
        derives: list.parse_terminated(Path::parse_mod_style, Token![,])?.into_iter().collect(),
    })
}

fn doc_comment(attributes: &[Attribute]) -> Option<String> {
    let line = |attribute: &Attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
            _ => None,
        },
        _ => None,
    };
    let lines: Vec<String> = attributes.iter().filter_map(line).collect();
    (!lines.is_empty()).then(|| lines.join("\n").trim().to_owned())
}

fn ends(meta: &ParseNestedMeta<'_>, name: &str) -> Result<Ends> {
    let mut ends = Ends { span: meta.path.span(), min: None, max: None };
    let usage = || Error::new(meta.path.span(), format!("write `{name}(min = …, max = …)`, with one end or both"));
    if !meta.input.peek(syn::token::Paren) {
        return Err(usage());
    }
    meta.parse_nested_meta(|inner| {
        let end = match inner.path.get_ident() {
            Some(ident) if ident == "min" => &mut ends.min,
            Some(ident) if ident == "max" => &mut ends.max,
            _ => return Err(Error::new(inner.path.span(), "expected `min` or `max`")),
        };
        let expr: Expr = inner.value()?.parse()?;
        let wanted = if name == "length" { "a whole number from 0" } else { "a number" };
        let text = number(&expr).filter(|text| name != "length" || text.parse::<u32>().is_ok());
        let text = text.ok_or_else(|| Error::new_spanned(&expr, format!("expected {wanted}, as a literal")))?;
        if end.replace(text).is_some() {
            return Err(Error::new(inner.path.span(), "this end is given twice"));
        }
        let value = |end: &Option<String>| end.as_ref().and_then(|text| text.parse::<f64>().ok());
        match value(&ends.min).zip(value(&ends.max)) {
            Some((min, max)) if min > max => Err(Error::new_spanned(&expr, "`min` is above `max`, so no value fits")),
            _ => Ok(()),
        }
    })?;
    if ends.min.is_none() && ends.max.is_none() { Err(usage()) } else { Ok(ends) }
}

fn pattern(text: &LitStr) -> Result<String> {
    let why = match regex_syntax::parse(&text.value()) {
        Ok(_) if has_nested_class(&text.value()) => "in JSON Schema, a class holds no other class".to_owned(),
        Ok(_) => return Ok(text.value()),
        Err(regex_syntax::Error::Parse(error)) => error.kind().to_string(),
        Err(regex_syntax::Error::Translate(error)) => error.kind().to_string(),
        Err(other) => other.to_string(),
    };
    Err(Error::new(text.span(), format!("this is no regular expression: {why}")))
}

/// `[a-z&&[^x]]` is a class, `&&`, and a bracket too many to JavaScript. `[[:alpha:]]` is read as meant.
fn has_nested_class(pattern: &str) -> bool {
    struct Search;

    impl ast::Visitor for Search {
        type Output = ();
        type Err = ();

        fn finish(self) -> std::result::Result<(), ()> {
            Ok(())
        }

        fn visit_class_set_item_pre(&mut self, item: &ast::ClassSetItem) -> std::result::Result<(), ()> {
            if matches!(item, ast::ClassSetItem::Bracketed(_)) { Err(()) } else { Ok(()) }
        }
    }

    ast::parse::Parser::new().parse(pattern).is_ok_and(|tree| ast::visit(&tree, Search).is_err())
}
