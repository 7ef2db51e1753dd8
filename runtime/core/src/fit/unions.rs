//! Unions: the arms that a value's tag leaves, and whether serde will read the one that was chosen.

use super::arms::Contest;
use super::scalars::find_literal;
use super::{Cost, Fitter, Mode, Setting, Source, arms};
use crate::report::{ErrorKind, Kinds, Notes, RepairKind, Step};
use crate::schema::shape::{Kind, ShapeId, Union, UnionTag};
use crate::schema::spelling::Match;
use crate::schema::wording::{listing, quoted};
use crate::syntax::{Cursor, Halt, Reader};

/// The choices of a union that a value's tag leaves.
struct Among<'a> {
    choices: &'a [ShapeId],
    is_named: bool,
}

impl Among<'_> {
    /// The arms that serde tries before `chosen`. One with another tag is no rival.
    #[inline(never)]
    fn rivals_before(&self, union: &Union, chosen: ShapeId) -> Vec<ShapeId> {
        let is_untagged = |arm: &ShapeId| union.tag.as_ref().is_some_and(|tag| tag.untagged.contains(arm));
        let is_rival = |arm: &ShapeId| !self.is_named || self.choices.contains(arm) || is_untagged(arm);
        union.choices.iter().copied().take_while(|arm| *arm != chosen).filter(is_rival).collect()
    }
}

#[inline(never)]
pub(super) fn fit_union<'a>(fitter: &mut Fitter<'a>, s: &Source<'_>, at: usize, id: ShapeId, union: &'a Union) -> bool {
    if let ([only], Some(_)) = (union.choices.as_slice(), union.only_scalar) {
        return fitter.value(s, at, *only);
    }
    let (start, Some(among)) = (fitter.out.items.len(), choices_by_tag(fitter, s, at, union)) else { return false };
    let chosen = match among.choices {
        [only] if among.is_named => fitter.value(s, at, *only).then_some(*only),
        choices if fitter.in_arguments && !among.is_named && !union.exclusive && !fitter.shapes.of_rust_type => {
            arms::best_arm_of_arguments(fitter, s, at, &Contest { id, union, choices })
        }
        choices => arms::best_arm(fitter, s, at, &Contest { id, union, choices }),
    };
    let is_left_to_serde = fitter.shapes.of_rust_type && !union.exclusive && fitter.mode == Mode::Whole;
    chosen.is_some_and(|chosen| {
        !is_left_to_serde || is_read_by_serde(fitter, s, at, chosen, among.rivals_before(union, chosen), start)
    })
}

/// The choices that the value's tag leaves. `None` if it names none, which is a fault.
#[inline(never)]
fn choices_by_tag<'a>(fitter: &mut Fitter<'a>, s: &Source<'_>, at: usize, union: &'a Union) -> Option<Among<'a>> {
    let value_of = |tag: &UnionTag| s.members(at).find(|(key, _)| tag.keys.find(key) != Match::None);
    let Some((tag, value)) = union.tag.as_ref().and_then(|tag| Some((tag, value_of(tag)?.1))) else {
        return Some(Among { choices: &union.choices, is_named: false });
    };
    let value = s.only_item(value).unwrap_or(value);
    match find_literal(s, value, tag.values.iter().map(|(value, _)| value), &tag.spellings) {
        Ok((index, _)) => Some(Among { choices: &tag.values[index].1, is_named: true }),
        Err(ErrorKind::Invalid) if tag.untagged.iter().any(|choice| takes_objects(fitter, *choice)) => {
            Some(Among { choices: &tag.untagged, is_named: false })
        }
        Err(kind) => {
            let listed = fitter.faults.listed();
            fitter.fault(kind, s, value, || {
                format!("one of {}", listing(tag.values.iter().map(|(value, _)| value.to_string())))
            });
            fitter.faults.put_under(listed, &|| Step::Key(tag.key.clone()));
            None
        }
    }
}

fn takes_objects(fitter: &Fitter<'_>, id: ShapeId) -> bool {
    fitter.shapes.any_choice(id, &mut |kind| matches!(kind, Kind::Object(_) | Kind::Any))
}

/// Whether serde reads the fitted value at `start` as `chosen`. It takes the first arm of an untagged enum that
/// it can, whichever was chosen here.
#[inline(never)]
fn is_read_by_serde(
    fitter: &mut Fitter<'_>,
    s: &Source<'_>,
    at: usize,
    chosen: ShapeId,
    mut rivals: Vec<ShapeId>,
    start: usize,
) -> bool {
    let sort = |id: ShapeId| match fitter.shapes.core(id) {
        Kind::Object(_) => 1,
        Kind::List(_) => 2,
        Kind::Text(textual) if textual.fallback => 0,
        Kind::Any | Kind::Union(_) => 7,
        _ => 4,
    };
    rivals.retain(|arm| {
        let are_literals = [*arm, chosen].iter().all(|id| matches!(fitter.shapes.core(*id), Kind::Literals(_)));
        sort(*arm) & sort(chosen) != 0
            && !are_literals
            && arms::overlap_of(fitter, s, at, *arm)
                .is_none_or(|(_, is_covered)| is_covered || fitter.repairs.cost != Cost::default())
    });
    if rivals.is_empty() {
        return true;
    }
    let json = fitter.view().json(start);
    fitter.setting.budget.spend(json.len() / 4);
    let mut reader = Reader::new(0, json.len());
    let is_read = reader.run(&Cursor::new(
        &json,
        crate::syntax::Rules { max_depth: usize::MAX, ..fitter.setting.rules },
        fitter.setting.budget,
    )) == Halt::Whole;
    let setting = Setting { reply: &json, allowed: Kinds::NONE.with(RepairKind::UnknownKey), ..fitter.setting };
    let takes = |arm: &&ShapeId| {
        let mut as_serde = Fitter::new(setting, 0, Notes::default());
        as_serde.mode = Mode::Serde;
        as_serde.depth = fitter.depth;
        as_serde.in_arguments = false;
        is_read && as_serde.trial(|fitter| fitter.value(&Source::new(&reader.tape, &json), 0, **arm)).is_ok()
    };
    let Some(rival) = rivals.iter().find(takes) else { return true };
    let keys =
        arms::object_of(fitter, *rival).map(|object| listing(object.fields.iter().map(|field| quoted(&field.name))));
    fitter.fault(ErrorKind::Invalid, s, at, || match &keys {
        Some(keys) => {
            format!("a value that serde does not take for the earlier variant with {keys}, which would lose data")
        }
        None => "a value that serde does not take for an earlier variant".to_owned(),
    })
}
