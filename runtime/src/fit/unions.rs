//! Unions: the arm that the tag names, or else the one that needs the least repair and drops the least.

use super::scalars::find_literal;
use super::{Cost, Fitter, Mode, Setting, Source};
use crate::report::{ErrorKind, Kinds, Notes, RepairKind, Step};
use crate::schema::shape::{Kind, Object, ShapeId, Union};
use crate::schema::spelling::Match;
use crate::schema::wording::{listing, quoted};
use crate::syntax::{Cursor, Halt, Reader, Sort};

/// Smaller containers are fitted again sooner than they are looked up.
const WORTH_REMEMBERING: usize = 6;

impl<'a> Fitter<'a> {
    pub(super) fn union(&mut self, s: &Source<'_>, at: usize, id: ShapeId, union: &'a Union) -> bool {
        let (mut choices, start) = (union.choices.as_slice(), self.out.items.len());
        let tag = union
            .tag
            .as_ref()
            .and_then(|tag| Some((tag, s.members(at).find(|(key, _)| tag.keys.find(key) != Match::None)?.1)));
        let mut is_named = false;
        if let Some((tag, value)) = tag {
            let value = s.only_item(value).unwrap_or(value);
            match find_literal(s, value, tag.values.iter().map(|(value, _)| value), &tag.spellings) {
                Ok((index, _)) => (choices, is_named) = (&tag.values[index].1, true),
                Err(ErrorKind::Invalid) if tag.untagged.iter().any(|choice| self.object_of(*choice).is_some()) => {
                    choices = &tag.untagged
                }
                Err(kind) => {
                    let listed = self.faults.list.len();
                    self.fault(kind, s, value, || {
                        format!("one of {}", listing(tag.values.iter().map(|(value, _)| value.to_string())))
                    });
                    self.under(listed, || Step::Key(tag.key.clone()));
                    return false;
                }
            }
        }
        let chosen = match choices {
            [only] if is_named => self.value(s, at, *only).then_some(*only),
            _ => self.best_arm(s, at, id, choices),
        };
        chosen
            .is_some_and(|chosen| self.mode != Mode::Whole || self.stands_alone(s, at, union, chosen, start, is_named))
    }

    fn object_of(&self, id: ShapeId) -> Option<&'a Object> {
        if let Kind::Object(object) = self.shapes.core(id) { Some(object) } else { None }
    }

    /// How many keys of the object at `at` the arm takes, and whether that covers all that it requires.
    fn overlap(&self, s: &Source<'_>, at: usize, arm: ShapeId) -> Option<(usize, bool)> {
        let object = self.object_of(arm).filter(|_| s.node(at).sort() == Sort::Object)?;
        let (mut known, mut required) = (0, 0);
        for (key, _) in s.members(at) {
            match object.spellings.find(&key) {
                Match::Exact(index) | Match::Respelled(index) => {
                    (known, required) = (known + 1, required + usize::from(object.fields[index].required))
                }
                found => known += usize::from(found == Match::Several || object.is_map()),
            }
            self.setting.budget.spend(1);
        }
        Some((known, required >= object.fields.iter().filter(|field| field.required).count()))
    }

    fn best_arm(&mut self, s: &Source<'_>, at: usize, id: ShapeId, choices: &[ShapeId]) -> Option<ShapeId> {
        let node = s.node(at);
        let place = (node.size() >= WORTH_REMEMBERING && self.quiet_or_nested()).then_some((node.start, id));
        match place.and_then(|place| self.arms.get(&place)) {
            Some(&Some(arm)) => return self.value(s, at, arm).then_some(arm),
            Some(None) if self.quiet => return None,
            _ => {}
        }
        let before = self.before();
        let overlaps: Vec<Option<(usize, bool)>> = if node.sort() == Sort::Object {
            choices.iter().map(|arm| self.overlap(s, at, *arm)).collect()
        } else {
            Vec::new()
        };
        let most_known = overlaps.iter().flatten().map(|overlap| overlap.0).max().unwrap_or(0);
        let (mut best, mut doubt, mut failed_with) = (None::<(Cost, ShapeId, String, usize)>, None, 0);
        for (index, &arm) in choices.iter().enumerate() {
            let (known, is_covered) = overlaps.get(index).copied().flatten().unwrap_or((most_known, true));
            let is_wrapper = most_known == 0 && node.size() > 3;
            // An arm that takes none of the keys would swallow the value.
            if !is_wrapper
                && self.mode != Mode::Serde
                && ((!is_covered && self.mode != Mode::Partial)
                    || (known == 0 && node.size() > 1 && !overlaps.is_empty() && self.object_of(arm).is_some()))
            {
                continue;
            }
            match self.trial(|fitter| fitter.value(s, at, arm)) {
                Ok(()) if self.cost == before.cost => {
                    self.arms.extend(place.filter(|_| index > 0).map(|place| (place, Some(arm))));
                    return Some(arm);
                }
                Ok(()) if is_wrapper && self.out.size(before.items) == 1 && self.object_of(arm).is_some() => {}
                Ok(()) if best.as_ref().is_none_or(|best| self.cost < best.0) => {
                    (best, doubt) = (
                        Some((self.cost, arm, self.canonical(before.items), known)),
                        doubt.filter(|(_, is_tie)| !is_tie),
                    );
                }
                Ok(())
                    if best
                        .as_ref()
                        .is_some_and(|best| self.cost == best.0 && self.canonical(before.items) != best.2) =>
                {
                    doubt = doubt.or(Some((arm, true)))
                }
                Ok(()) => {}
                Err(ErrorKind::Ambiguous | ErrorKind::Limit) => doubt = Some((arm, false)),
                Err(_) if self.object_of(arm).is_some() => failed_with = failed_with.max(known),
                Err(_) => {}
            }
            self.rewind(before);
        }
        // The model meant the arm that takes more of its keys, and got a value wrong.
        let chosen = best.filter(|best| doubt.is_none() && best.3 >= failed_with).map(|best| best.1);
        self.arms.extend(place.map(|place| (place, chosen)));
        let nearest = overlaps
            .iter()
            .zip(choices)
            .filter(|(overlap, _)| overlap.is_some_and(|overlap| overlap.0 == most_known && most_known > 0));
        let nearest: Vec<ShapeId> = nearest.map(|(_, arm)| *arm).collect();
        let (is_tagged, listed) = (
            matches!(&self.shapes.list[id].kind, Kind::Union(union) if union.tag.is_some() && choices.len() == union.choices.len()),
            self.faults.count,
        );
        match (chosen, doubt) {
            (Some(arm), _) => return self.value(s, at, arm).then_some(arm),
            (_, Some((_, true))) => drop(
                self.fault(ErrorKind::Ambiguous, s, at, || "a value that fits only one of the alternatives".to_owned()),
            ),
            (_, Some((arm, false))) => drop(self.value(s, at, arm)),
            _ if self.quiet => {}
            _ if super::echo::is_schema(s, at) && most_known <= 1 => drop(self.echo(s, at)),
            _ if !nearest.is_empty() && (nearest.len() == 1 || !is_tagged) => drop(self.value(s, at, nearest[0])),
            _ => {}
        }
        self.rewind(before);
        if self.faults.count == listed {
            self.mismatch(s, at, id);
        }
        None
    }

    /// Whether this value may be fitted again, as a part of another arm's trial.
    fn quiet_or_nested(&self) -> bool {
        self.quiet || !self.arms.is_empty()
    }

    /// Checks the fitted value at `start` against the other arms. `oneOf` lets only one match, and serde takes the
    /// first arm of an untagged enum that it can read, whichever was chosen here.
    fn stands_alone(
        &mut self,
        s: &Source<'_>,
        at: usize,
        union: &Union,
        chosen: ShapeId,
        start: usize,
        is_named: bool,
    ) -> bool {
        let by_serde = self.shapes.of_rust_type && !union.exclusive;
        if !(by_serde || (union.exclusive && !self.shapes.of_rust_type)) {
            return true;
        }
        let sort = |id: ShapeId| match self.shapes.core(id) {
            Kind::Object(_) => 1,
            Kind::List(_) => 2,
            Kind::Text(textual) if textual.fallback => 0,
            Kind::Any | Kind::Union(_) => 7,
            _ => 4,
        };
        let has_other_tag = |arm: ShapeId| {
            union.tag.as_ref().is_some_and(|tag| {
                is_named
                    && !tag.untagged.contains(&arm)
                    && !tag.values.iter().any(|(_, arms)| arms.contains(&arm) && arms.contains(&chosen))
            })
        };
        let others = union.choices.iter().copied().take_while(|arm| !by_serde || *arm != chosen);
        let is_rival = |arm: &ShapeId| {
            let are_literals = [*arm, chosen].iter().all(|id| matches!(self.shapes.core(*id), Kind::Literals(_)));
            *arm != chosen
                && sort(*arm) & sort(chosen) != 0
                && !has_other_tag(*arm)
                && !(are_literals && by_serde)
                && self.overlap(s, at, *arm).is_none_or(|(_, is_covered)| is_covered || self.cost != Cost::default())
        };
        let rivals: Vec<ShapeId> = others.filter(is_rival).collect();
        if rivals.is_empty() {
            return true;
        }
        let json = self.view().json(start);
        self.setting.budget.spend(json.len() / 4);
        let mut reader = Reader::new(0, json.len());
        let is_read = reader.run(&Cursor::new(
            &json,
            crate::syntax::Rules { max_depth: usize::MAX, ..self.setting.rules },
            self.setting.budget,
        )) == Halt::Whole;
        let setting = Setting { reply: &json, allowed: Kinds::NONE.with(RepairKind::UnknownKey), ..self.setting };
        let takes = |arm: &&ShapeId| {
            let mut fitter = Fitter {
                mode: if by_serde { Mode::Serde } else { Mode::Strict },
                depth: self.depth,
                ..Fitter::new(setting, 0, Notes::default())
            };
            is_read && fitter.trial(|fitter| fitter.value(&Source::new(&reader.tape, &json), 0, **arm)).is_ok()
        };
        let Some(rival) = rivals.iter().find(takes) else { return true };
        let keys = self.object_of(*rival).map(|object| listing(object.fields.iter().map(|field| quoted(&field.name))));
        let expected = match (by_serde, keys) {
            (true, Some(keys)) => {
                format!("a value that serde does not take for the earlier variant with {keys}, which would lose data")
            }
            (true, None) => "a value that serde does not take for an earlier variant".to_owned(),
            _ => "a value that fits only one of the alternatives".to_owned(),
        };
        self.fault(if by_serde { ErrorKind::Invalid } else { ErrorKind::Ambiguous }, s, at, || expected)
    }
}
