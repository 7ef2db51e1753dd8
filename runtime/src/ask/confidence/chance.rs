//! How likely it was that the model would write a value, from the tokens that wrote it.
//!
//! A token often holds more than the value, as `",` does. Another token that differs only outside the value, such as
//! `"}`, would have given the same value, and so counts for it.

use std::ops::Range;

use super::aligned::Aligned;
use super::extent::Extent;
use crate::ask::logprob::{Chance, TokenLogprob};

/// Variants that together have less probability than this were forced on the model, and count as having this much.
const LEAST_VARIANT_MASS: f64 = 0.1;
/// No token has more bytes, so no more of a long value is compared with one.
const LONGEST_TOKEN: usize = 256;

/// Whether `byte` would make a word or a number longer.
fn goes_on(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

fn without_spaces(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}

/// Whether the token `other`, in place of the one at `own`, leads to the same value.
///
/// It must get as far as that one did: `":` does not stand for `":"`, since a null may follow it.
fn agrees(text: &[u8], extent: Extent, own: &Range<usize>, other: &[u8]) -> bool {
    let from = own.start.min(extent.end);
    let (wanted, reached) = (&text[from..extent.end], &text[from..own.end.min(extent.end)]);
    let wanted = &wanted[..wanted.len().min(LONGEST_TOKEN)];
    let is_before_value = own.start < extent.start || (own.start == extent.start && extent.is_open_ended);
    let [wanted, reached, other] =
        [wanted, reached, other].map(|bytes| if is_before_value { without_spaces(bytes) } else { bytes.to_vec() });
    match other.strip_prefix(&wanted[..]) {
        Some(rest) => !extent.is_open_ended || !continues(rest, &text[extent.end..]),
        None => wanted.starts_with(&other) && other.starts_with(&reached) && own.start < own.end,
    }
}

/// Whether `rest` would make a value longer, which `written` did not. A full stop may open a fraction.
fn continues(rest: &[u8], written: &[u8]) -> bool {
    let goes_on_with_words = rest.trim_ascii_start().first().is_some_and(goes_on);
    goes_on_with_words || (rest.first().is_some_and(|next| b".-:/".contains(next)) && rest.first() != written.first())
}

fn mass(token: &TokenLogprob, mut counts: impl FnMut(&Chance) -> bool) -> f64 {
    token.alternatives.iter().filter(|other| counts(other)).map(Chance::probability).sum()
}

fn of_token(text: &[u8], extent: Extent, own: &Range<usize>, token: &TokenLogprob) -> f64 {
    (token.chosen.probability() + mass(token, |other| agrees(text, extent, own, other.bytes()))).min(1.0)
}

/// The joint probability of a value's tokens. `None` if no token wrote it.
pub(super) fn of_value(aligned: &Aligned<'_>, extent: Extent) -> Option<f64> {
    let tokens = aligned.within(extent.lead..extent.end + usize::from(extent.is_open_ended));
    tokens.map(|(own, token)| of_token(aligned.text.as_bytes(), extent, own, token)).reduce(|all, next| all * next)
}

/// Whether a value that starts with `written` may be `variant`, in any case.
fn may_be(written: &[u8], variant: &str) -> bool {
    let (variant, shared) = (variant.as_bytes(), written.len().min(variant.len()));
    written[..shared].eq_ignore_ascii_case(&variant[..shared]) && !written.get(shared).is_some_and(goes_on)
}

/// The variants that `written` may become. `"C++"` is not `C`, though it starts like it.
fn open_variants<'v>(written: &[u8], variants: &[&'v str]) -> Vec<&'v str> {
    let opening = written.iter().take_while(|byte| byte.is_ascii_whitespace() || b"\"':,[={".contains(byte)).count();
    let written = &written[opening..];
    let mut open: Vec<&str> = variants.iter().copied().filter(|variant| may_be(written, variant)).collect();
    let reach = open.iter().map(|variant| variant.len().min(written.len())).max();
    open.retain(|variant| Some(variant.len().min(written.len())) == reach);
    open
}

/// The share of `variant` among `variants`. `None` if it is not written as the type spells it.
pub(super) fn of_variant(aligned: &Aligned<'_>, extent: Extent, variant: &str, variants: &[&str]) -> Option<f64> {
    let text = aligned.text.as_bytes();
    let written = &text[extent.start..extent.end];
    if written.len() < variant.len() || !may_be(written, variant) {
        return None;
    }
    let (mut open, mut share) = (variants.to_vec(), None);
    for (own, token) in aligned.within(extent.lead..extent.end + usize::from(extent.is_open_ended)) {
        let share = share.get_or_insert(1.0);
        if own.end <= extent.start {
            // A quote rules out null and nothing else.
            if variants.contains(&"null") {
                *share *= of_token(text, extent, own, token);
            }
            open.retain(|other| *other != "null" || extent.is_open_ended || own.end < extent.start);
            continue;
        }
        if open.len() < 2 {
            break;
        }
        let so_far = &text[extent.start..own.start.max(extent.start)];
        let (mut for_it, mut against, mut unseen) = (token.chosen.probability(), 0.0, open.clone());
        let still_open = open_variants(&text[extent.start..own.end], &open);
        unseen.retain(|other| !still_open.contains(other));
        for other in &token.alternatives {
            let leads_to = open_variants(&[so_far, other.bytes()].concat(), &open);
            // A token such as a space leaves all as open as it was, and so is no evidence.
            if leads_to.len() == open.len() && still_open.len() < open.len() {
                continue;
            }
            if leads_to.contains(&variant) {
                for_it += other.probability();
            } else if !leads_to.is_empty() {
                against += other.probability();
            }
            unseen.retain(|other| !leads_to.contains(other));
        }
        // A variant that is not listed may be as likely as the last that is, if that much is left.
        let unlisted = (1.0 - token.chosen.probability() - mass(token, |_| true)).max(0.0);
        let last_listed = token.alternatives.iter().map(Chance::probability).fold(1.0, f64::min);
        against += unlisted.min(unseen.len() as f64 * last_listed);
        *share *= for_it / (for_it + against).max(LEAST_VARIANT_MASS);
        open = still_open;
    }
    share
}
