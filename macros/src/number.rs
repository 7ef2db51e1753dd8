//! Number literals in attributes.

use syn::{Expr, Lit};

/// A number literal, in the spelling that the run time gives the same number.
pub fn number(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(int), .. }) => Some(int.base10_digits().to_owned()),
        Expr::Lit(syn::ExprLit { lit: Lit::Float(float), .. }) => {
            float.base10_parse::<f64>().ok().filter(|value| value.is_finite()).map(|value| value.to_string())
        }
        Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. }) => number(expr)
            .filter(|text| !text.starts_with('-'))
            .map(|text| if text == "0" { text } else { format!("-{text}") }),
        Expr::Group(group) => number(&group.expr),
        _ => None,
    }
}
