//! The value of `example`, with what it takes to tell whether it fits.

use std::collections::BTreeSet;

use proc_macro2::Span;
use regex_syntax::hir::{Class, Hir, HirKind, Look};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Error, Expr, Lit, Result, Token};

use crate::number::number;

pub struct Example {
    pub span: Span,
    pub json: String,
    /// Each scalar as JSON and each list as `[`, with the number of lists around it.
    pub parts: Vec<(usize, String)>,
    /// In characters or items.
    pub length: Option<usize>,
    text: Option<String>,
}

fn escaped(c: char) -> String {
    match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' | '\r' | '\t' => c.escape_default().to_string(),
        '\u{8}' => "\\b".to_owned(),
        '\u{c}' => "\\f".to_owned(),
        '\0'..' ' => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    }
}

impl Parse for Example {
    /// Lists are read here, since syn would need its feature `full`, which is slow to build.
    fn parse(input: ParseStream<'_>) -> Result<Example> {
        if !input.peek(syn::token::Bracket) {
            return Example::scalar(&input.parse()?);
        }
        let inside;
        let span = syn::bracketed!(inside in input).span.join();
        let items = inside.parse_terminated(Example::parse, Token![,])?;
        let json = format!("[{}]", items.iter().map(|item| &*item.json).collect::<Vec<_>>().join(","));
        let inner = items.iter().flat_map(|item| &item.parts).map(|(depth, json)| (depth + 1, json.clone()));
        let parts = [(0, "[".to_owned())].into_iter().chain(inner).collect();
        Ok(Example { span, json, parts, length: Some(items.len()), text: None })
    }
}

impl Example {
    fn scalar(expr: &Expr) -> Result<Example> {
        let span = expr.span();
        let scalar = |json: String| Example { span, parts: vec![(0, json.clone())], json, length: None, text: None };
        match expr {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => {
                let text = text.value();
                let quoted = scalar(format!("\"{}\"", text.chars().map(escaped).collect::<String>()));
                Ok(Example { length: Some(text.chars().count()), text: Some(text), ..quoted })
            }
            Expr::Lit(syn::ExprLit { lit: Lit::Bool(value), .. }) => Ok(scalar(value.value.to_string())),
            _ => number(expr).map(scalar).ok_or_else(|| {
                Error::new_spanned(expr, "expected a string, number or boolean literal, or a list of them")
            }),
        }
    }

    /// A decimal's example may stand in a string.
    pub fn number(&self) -> Option<f64> {
        self.text.as_ref().unwrap_or(&self.json).parse().ok()
    }

    /// False only if it is a string that `pattern` surely does not match. Word borders are taken on trust.
    pub fn may_match(&self, pattern: &str) -> bool {
        // Rust's parser takes these for operations on sets. At run time they are the signs themselves.
        if ["&&", "~~", "--"].iter().any(|signs| pattern.contains(signs)) {
            return true;
        }
        let (Some(text), Ok(tree)) = (&self.text, regex_syntax::parse(pattern)) else { return true };
        !ends(&tree, text, (0..=text.len()).filter(|at| text.is_char_boundary(*at)).collect()).is_empty()
    }
}

/// Where in `text` the matches of `tree` end that start at one of `starts`.
fn ends(tree: &Hir, text: &str, starts: BTreeSet<usize>) -> BTreeSet<usize> {
    let step =
        |length: &dyn Fn(usize) -> Option<usize>| starts.iter().filter_map(|at| Some(at + length(*at)?)).collect();
    match tree.kind() {
        HirKind::Literal(bytes) => step(&|at| text.as_bytes()[at..].starts_with(&bytes.0).then_some(bytes.0.len())),
        HirKind::Class(class) => {
            let has = |c: &char| match class {
                Class::Unicode(class) => class.iter().any(|range| (range.start()..=range.end()).contains(c)),
                Class::Bytes(_) => true,
            };
            step(&|at| text[at..].chars().next().filter(has).map(char::len_utf8))
        }
        HirKind::Look(Look::Start) => step(&|at| (at == 0).then_some(0)),
        HirKind::Look(Look::End) => step(&|at| (at == text.len()).then_some(0)),
        HirKind::Look(_) | HirKind::Empty => starts,
        HirKind::Capture(group) => ends(&group.sub, text, starts),
        HirKind::Concat(parts) => parts.iter().fold(starts, |starts, part| ends(part, text, starts)),
        HirKind::Alternation(ways) => ways.iter().flat_map(|way| ends(way, text, starts.clone())).collect(),
        HirKind::Repetition(repeat) => {
            let mut newest = (0..repeat.min).fold(starts, |starts, _| ends(&repeat.sub, text, starts));
            let (mut all, mut left) = (newest.clone(), repeat.min..repeat.max.unwrap_or(u32::MAX));
            while !newest.is_empty() && left.next().is_some() {
                newest = &ends(&repeat.sub, text, newest) - &all;
                all.extend(&newest);
            }
            all
        }
    }
}
