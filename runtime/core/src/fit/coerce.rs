//! Picks the coercion for a node that is not of its shape's own sort.

use super::{Fitter, Mode, Source, Value, any, echo, embedded, lists, numbers, objects, scalars};
use crate::report::RepairKind;
use crate::schema::shape::{Kind, ShapeId};
use crate::syntax::{Flags, Sort, words};

#[inline(never)]
pub(super) fn coerce(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
    let kind = &fitter.shapes.list[id].kind;
    let node = s.node(at);
    if node.sort() == Sort::Text
        && !node.has(Flags::VERBATIM)
        && fitter.mode == Mode::Whole
        && words::is_type_word(&s.text(at))
        && !scalars::names_variant(fitter, s, at, id)
    {
        return echo::refuse_echo(fitter, s, at);
    }
    if node.sort() == Sort::Str && node.has(Flags::GROWING) && !matches!(kind, Kind::Any | Kind::Text(_)) {
        return fitter.mismatch(s, at, id);
    }
    if let (Kind::Object(object), Sort::List, true) = (kind, node.sort(), fitter.setting.asked.pairs)
        && object.is_map()
        && let Some(fits) = objects::fit_pairs(fitter, s, at, id)
    {
        return fits;
    }
    match (kind, node.sort()) {
        (Kind::Any, _) => any::fit_any(fitter, s, at),
        (Kind::Object(_) | Kind::List(_), Sort::Str | Sort::Text) => {
            match (embedded::fit_embedded(fitter, s, at, id), kind) {
                (Some(fits), _) => fits,
                (None, Kind::List(list)) => lists::list_of_one(fitter, s, at, id, list),
                _ => fitter.mismatch(s, at, id),
            }
        }
        (Kind::List(list), _) => lists::list_of_one(fitter, s, at, id, list),
        (_, Sort::List) => match s.only_item(at).filter(|_| fitter.allows(RepairKind::ListAsValue)) {
            Some(item) => fitter.repair(RepairKind::ListAsValue, s, at) && objects::fit_unchecked(fitter, s, item, id),
            None => fitter.mismatch(s, at, id),
        },
        (Kind::Null, _) if scalars::is_nothing(fitter, s, at, id) => fit_null(fitter, s, at),
        (Kind::Literals(literals), Sort::Null) if s.text(at) == "None" => {
            scalars::fit_literal(fitter, s, at, id, literals)
        }
        (_, Sort::Object | Sort::Null) => fitter.mismatch(s, at, id),
        (Kind::Bool, _) => scalars::fit_boolean(fitter, s, at, id),
        (Kind::Integer(numeric), _) => numbers::fit_number(fitter, s, at, id, numeric, true),
        (Kind::Number(numeric), _) => numbers::fit_number(fitter, s, at, id, numeric, false),
        (Kind::Text(textual), _) => scalars::fit_string(fitter, s, at, id, textual),
        (Kind::Literals(literals), _) => scalars::fit_literal(fitter, s, at, id, literals),
        _ => fitter.mismatch(s, at, id),
    }
}

#[inline(never)]
pub(super) fn fit_nullable(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, inner: ShapeId) -> bool {
    if scalars::is_nothing(fitter, s, at, inner) {
        return fit_null(fitter, s, at);
    }
    let takes_lists = || fitter.shapes.any_choice(inner, &mut |kind| matches!(kind, Kind::List(_) | Kind::Any));
    match s.only_item(at).filter(|item| scalars::is_nothing(fitter, s, *item, inner) && !takes_lists()) {
        Some(item) => fitter.repair(RepairKind::ListAsValue, s, at) && fit_null(fitter, s, item),
        None => fitter.value(s, at, inner),
    }
}

fn fit_null(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize) -> bool {
    fitter.out.push(s.span(s.node(at)).start, Value::Null);
    s.node(at).sort() == Sort::Null
        || (s.node(at).sort() == Sort::Text && s.text(at) == "null")
        || fitter.repair(RepairKind::NullWord, s, at)
}
