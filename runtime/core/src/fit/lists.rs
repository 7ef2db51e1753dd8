//! Lists, tuples and sets, and one value where a list is wanted.

use std::collections::HashSet;

use super::{Fitter, Mode, Source, Value, call_parts, calls, quoted};
use crate::language::{self, Sense};
use crate::report::{ErrorKind, RepairKind, Step};
use crate::schema::shape::{Kind, List, ShapeId};
use crate::syntax::{Flags, Sort};

/// Whether a string has several lines or tags, signs that join, or short pieces between commas: `dill, sage`, and not `Yes, I will come.`
fn looks_like_list(text: &str) -> bool {
    const LONGEST_PIECE: usize = 4;
    let text = text.trim();
    let is_json = text.starts_with(['{', '[']);
    let mut pieces = text.split([',', ';', '、', '，']);
    let has_pieces =
        pieces.clone().nth(1).is_some() && pieces.all(|piece| piece.split_whitespace().count() <= LONGEST_PIECE);
    let is_number = super::numerals::read(text).is_some();
    let is_chain = ["|", "->", "→", "=>", " > ", " / ", " • ", " · "].iter().any(|sign| text.contains(sign));
    let has_hashtags = text.starts_with('#') && text.contains(" #");
    !is_json
        && (text.contains('\n')
            || is_chain
            || has_hashtags
            || text.contains("><")
            || text.contains("<br")
            || text.starts_with("- ")
            || (has_pieces && !is_number && !text.ends_with(['.', '!', '?'])))
}

#[inline(never)]
pub(super) fn fit_list<'a>(fitter: &mut Fitter<'a>, s: &Source<'_>, at: usize, id: ShapeId, list: &'a List) -> bool {
    let node = s.node(at);
    let span = s.span(s.node(at));
    if is_row_of_scalars(fitter, s, at, list) {
        let is_flat = s.tape.children(at).all(|item| !s.node(item).is_container());
        let fits = is_flat && fitter.trial(|fitter| list_of_one(fitter, s, at, id, list)).is_ok();
        return fits || fitter.mismatch(s, at + 1, list.item);
    }
    if may_be_one_row(fitter, s, at, list) && !fitter.repair(RepairKind::Guess, s, at) {
        return false;
    }
    let lenient = fitter.mode == Mode::Partial || (fitter.allows(RepairKind::SkippedItem) && list.prefix.is_empty());
    let (start, end) = (fitter.out.open(span.start), at + node.size());
    let mut item = at + 1;
    let mut index = 0;
    let mut kept = 0;
    let mut fits = true;
    let mut quoted = false;
    while item < end && (fits || !fitter.faults.is_on_trial()) {
        let shape = list.prefix.get(index).copied().unwrap_or(list.item);
        let listed = fitter.faults.listed();
        if lenient {
            match fitter.trial(|fitter| fit_item(fitter, s, item, shape)) {
                Ok(()) => kept += 1,
                Err(_) if fitter.mode == Mode::Partial => {}
                Err(_) => fits &= fitter.repair(RepairKind::SkippedItem, s, item),
            }
        } else if quoted::tries_quotes(fitter) && list.prefix.is_empty() {
            let read =
                quoted::unless_unquoted(fitter, s.span(s.node(item)), &|fitter| fit_item(fitter, s, item, shape));
            if read == Some(false) {
                fitter.faults.put_under(listed, &|| Step::Index(index));
            }
            fits = fits && read != Some(false);
            kept += usize::from(read.is_some());
            quoted = true;
        } else if if fitter.depth == 1 { fit_item(fitter, s, item, shape) } else { fitter.value(s, item, shape) } {
            kept += 1;
        } else {
            fitter.faults.put_under(listed, &|| Step::Index(index));
            fits = false;
            kept += 1;
        }
        item += s.node(item).size();
        index += 1;
    }
    fitter.setting.budget.spend(index);
    fitter.out.close(start, Value::List, span.end);
    if kept == 0 && index > 0 && !quoted && fitter.mode != Mode::Partial && !s.node(at + 1).is_container() {
        return fitter.mismatch(s, at + 1, list.item);
    }
    let counts = fitter.checks_constraints() || (fitter.mode == Mode::Serde && !list.prefix.is_empty());
    if counts && !list.count.allows(kept) && (fits || !fitter.faults.is_on_trial()) {
        return fitter.mismatch(s, at, id);
    }
    fits && (!list.unique || !fitter.checks_constraints() || check_unique(fitter, s, at, start))
}

/// `[1, 2]` for a list of lists is one row, not two.
fn is_row_of_scalars(fitter: &Fitter<'_>, s: &Source<'_>, at: usize, list: &List) -> bool {
    let wants_rows = list.prefix.is_empty() && matches!(fitter.shapes.core(list.item), Kind::List(_));
    let is_scalar = |sort: Sort| matches!(sort, Sort::Int | Sort::Float | Sort::True | Sort::False);
    wants_rows && s.node(at).size() > 1 && is_scalar(s.node(at + 1).sort())
}

/// Whether plain texts stand where rows are wanted: `["a", "b"]` may be one row, two, or rows that were not split.
fn may_be_one_row(fitter: &Fitter<'_>, s: &Source<'_>, at: usize, list: &List) -> bool {
    let is_plain = |item: usize| {
        s.node(item).is_textual()
            && !s.node(item).has(Flags::NESTED)
            && !s.text(item).trim_start().starts_with(['[', '(', '-', '`', '<'])
    };
    let wants_texts = |row: &List| matches!(fitter.shapes.core(row.item), Kind::Text(_));
    matches!(fitter.shapes.core(list.item), Kind::List(row) if wants_texts(row))
        && fitter.mode == Mode::Whole
        && s.tape.children(at).nth(1).is_some()
        && s.tape.children(at).all(is_plain)
}

/// An item of the outermost list may be a tool call in JSON.
#[inline]
pub fn fit_item(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, shape: ShapeId) -> bool {
    let is_outermost = fitter.depth <= 1 && s.node(at).sort() == Sort::Object;
    match is_outermost.then(|| call_parts(s, at, &|key| fitter.shapes.knows(shape, key))).flatten() {
        Some(call) => calls::json_call(fitter, s, at, call, shape, false),
        None => fitter.value(s, at, shape),
    }
}

#[inline(never)]
fn check_unique(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, start: usize) -> bool {
    let mut seen = HashSet::new();
    let Some(index) = fitter.out.children(start).position(|item| !seen.insert(fitter.canonical(item))) else {
        return true;
    };
    let listed = fitter.faults.listed();
    fitter.fault(ErrorKind::Invalid, s, s.tape.children(at).nth(index).unwrap_or(at), || "no item twice".to_owned());
    fitter.faults.put_under(listed, &|| Step::Index(index));
    false
}

pub(super) fn list_of_one<'a>(fitter: &mut Fitter<'a>, s: &Source<'_>, at: usize, id: ShapeId, list: &'a List) -> bool {
    let node = s.node(at);
    let shape = list.prefix.first().copied().unwrap_or(list.item);
    let is_placeholder = node.is_textual() && super::scalars::is_null_word(&s.text(at));
    // In a type that holds lists of itself, wrapping could go on for ever.
    let is_wrapped = fitter.wrapping.contains(&(node.start, id));
    if node.sort() == Sort::Null
        || is_placeholder
        || is_wrapped
        || !list.count.allows(1)
        || !fitter.allows(RepairKind::ValueAsList)
    {
        return fitter.mismatch(s, at, id);
    }
    // A string is never split, and yet `tags: a, b` hardly means one tag.
    let is_loose = node.sort() == Sort::Text && node.has(Flags::LOOSE | Flags::VERBATIM);
    let may_be_several = || {
        let text = s.text(at);
        // Nor need `"101,102"` mean one number.
        let is_row = matches!(fitter.shapes.core(shape), Kind::Integer(_) | Kind::Number(_))
            && text.trim().contains([',', ' '])
            && text.bytes().all(|byte| byte.is_ascii_digit() || b"-,. ".contains(&byte));
        let is_text = matches!(fitter.shapes.core(shape), Kind::Text(_) | Kind::Any);
        // `None mentioned` may be no item at all.
        let is_unclear = text.contains([',', '\n', ';', '、']) || language::first(&text).has(Sense::Nothing);
        is_row || (is_loose && is_unclear) || (is_text && looks_like_list(&text))
    };
    if node.is_textual()
        && may_be_several()
        && !(fitter.allows(RepairKind::Guess) && fitter.repair(RepairKind::Guess, s, at))
    {
        return fitter.fault(ErrorKind::Ambiguous, s, at, || "a list in square brackets".to_owned());
    }
    // With a bracket astray, this may be the first of several items.
    if fitter.depth > 0 && fitter.has_mended(s, ['[', ']']) && !fitter.repair(RepairKind::Guess, s, at) {
        return false;
    }
    let span = s.span(node);
    let listed = fitter.faults.listed();
    fitter.repair(RepairKind::ValueAsList, s, at);
    let start = fitter.out.open(span.start);
    fitter.wrapping.push((node.start, id));
    let reading = |fitter: &mut Fitter<'a>| fitter.deeper(s, at, |fitter| fit_item(fitter, s, at, shape));
    let may_be_dropped = quoted::tries_quotes(fitter) && list.count.allows(0);
    let fits =
        if may_be_dropped { quoted::unless_unquoted(fitter, span, &reading) != Some(false) } else { reading(fitter) };
    fitter.wrapping.pop();
    fitter.out.close(start, Value::List, span.end);
    if !fits {
        fitter.faults.put_under(listed, &|| Step::Index(0));
    }
    fits
}
