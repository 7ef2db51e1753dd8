//! Makes a page of the manual the documentation of a module, with links that rustdoc can follow.

use std::path::Path;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, LitStr, Result};

/// The text of the page at `path`, which starts at the crate's manifest, as a string literal.
pub fn page(path: &LitStr) -> Result<TokenStream> {
    let folder = std::env::var("CARGO_MANIFEST_DIR").unwrap_or_default();
    let text = std::fs::read_to_string(Path::new(&folder).join(path.value()))
        .map_err(|error| Error::new(path.span(), error))?;
    let mut is_code = false;
    let mut linked = String::new();
    for line in text.lines() {
        is_code ^= line.starts_with("```");
        // A picture would be missing, since rustdoc copies no files.
        if !line.starts_with("![") {
            linked += &if is_code { line.to_owned() } else { with_module_links(line) };
            linked.push('\n');
        }
    }
    Ok(quote!(#linked))
}

/// `[a](../truth.md#votes)` becomes `[a](crate::manual::truth#votes)`.
fn with_module_links(line: &str) -> String {
    let relinked = |piece: &str| {
        let (page, rest) = piece.split_once(".md")?;
        let name = page.rsplit('/').next()?;
        let is_page = !page.contains([')', ':', ' ']);
        is_page.then(|| format!("crate::manual::{name}{rest}"))
    };
    let mut pieces = line.split("](");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |line, piece| format!("{line}]({}", relinked(piece).as_deref().unwrap_or(piece)))
}
