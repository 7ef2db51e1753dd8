//! Unions: the arm that the tag names, or else the one that needs the least repair and drops the least.

use super::scalars::find_literal;
use super::{Cost, Fitter, Mode, Setting, Source};
use crate::report::{ErrorKind, Kinds, Notes, RepairKind, Step};
use crate::schema::Doc;
use crate::schema::shape::{Count, Kind, Object, ShapeId, Union};
use crate::schema::spelling::{Match, fold};
use crate::schema::wording::{listing, quoted};
use crate::syntax::{Cursor, Halt, Reader, Sort, words};

/// Smaller containers are fitted again sooner than they are looked up.
const WORTH_REMEMBERING: usize = 6;
/// Of more arms that fit one object, the further ones keep none of its keys.
const MOST_COMPANIONS: usize = 16;

/// How a union reads a value.
#[derive(Clone)]
pub(super) struct Choice<'a> {
    arm: ShapeId,
    /// The other arms of an `anyOf` that the object fits, whose fields it keeps too.
    companions: Vec<&'a Object>,
}

/// An arm that fits with some repair.
struct Fit {
    arm: ShapeId,
    cost: Cost,
    /// As canonical text.
    value: String,
    /// How many of the object's keys it takes.
    known: usize,
}

/// What has come of trying a value on the arms, none of which took it as it is.
#[derive(Default)]
struct Trials {
    fits: Vec<Fit>,
    /// An arm that found the value ambiguous, or too tangled.
    doubtful: Option<ShapeId>,
    /// The most keys that an arm took which then failed.
    failed_with: usize,
}

enum Verdict<'a> {
    Chosen(Choice<'a>),
    /// Two arms read it differently, at the same cost.
    Tie,
    Doubtful(ShapeId),
    Misfit,
}

/// The JSON type of the values that a shape takes, as far as coercion can change it.
#[derive(PartialEq)]
enum Family {
    Number,
    Text,
    List,
    Other,
}

impl<'a> Fitter<'a> {
    #[inline(never)]
    pub(super) fn union(&mut self, s: &Source<'_>, at: usize, id: ShapeId, union: &'a Union) -> bool {
        let (mut choices, start) = (union.choices.as_slice(), self.out.items.len());
        if let ([only], Some(_)) = (choices, union.only_scalar) {
            return self.value(s, at, *only);
        }
        let tag = union
            .tag
            .as_ref()
            .and_then(|tag| Some((tag, s.members(at).find(|(key, _)| tag.keys.find(key) != Match::None)?.1)));
        let mut is_named = false;
        if let Some((tag, value)) = tag {
            let value = s.only_item(value).unwrap_or(value);
            match find_literal(s, value, tag.values.iter().map(|(value, _)| value), &tag.spellings) {
                Ok((index, _)) => (choices, is_named) = (&tag.values[index].1, true),
                Err(ErrorKind::Invalid) if tag.untagged.iter().any(|choice| self.takes_objects(*choice)) => {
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
            _ => self.best_arm(s, at, id, union, choices),
        };
        let is_left_to_serde = self.shapes.of_rust_type && !union.exclusive && self.mode == Mode::Whole;
        chosen.is_some_and(|chosen| {
            // An arm with another tag is no rival.
            let untagged = union.tag.iter().flat_map(|tag| &tag.untagged);
            let is_rival = |arm: &ShapeId| !is_named || choices.contains(arm) || untagged.clone().any(|it| it == arm);
            let earlier = union.choices.iter().copied().take_while(|arm| *arm != chosen).filter(is_rival);
            !is_left_to_serde || self.is_read_by_serde(s, at, chosen, earlier.collect(), start)
        })
    }

    fn takes_objects(&self, id: ShapeId) -> bool {
        self.shapes.any_choice(id, &mut |kind| matches!(kind, Kind::Object(_) | Kind::Any))
    }

    fn object_of(&self, id: ShapeId) -> Option<&'a Object> {
        if let Kind::Object(object) = self.shapes.core(id) { Some(object) } else { None }
    }

    /// How many keys of the object at `at` the arm takes, and whether that covers all that it requires.
    #[inline(never)]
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

    /// Those of a union's many choices that have a key of the object at `at`, or take any key.
    #[inline(never)]
    fn takers(&self, s: &Source<'_>, at: usize, union: &Union) -> Option<Vec<ShapeId>> {
        let index = union.by_key.as_ref()?;
        let mut places: Vec<usize> =
            s.members(at).filter_map(|(key, _)| index.takers.get(&fold(&key))).flatten().copied().collect();
        places.first()?;
        places.extend(&index.others);
        places.sort_unstable();
        places.dedup();
        Some(places.into_iter().map(|place| union.choices[place]).collect())
    }

    #[inline(never)]
    fn best_arm(
        &mut self,
        s: &Source<'_>,
        at: usize,
        id: ShapeId,
        union: &Union,
        choices: &[ShapeId],
    ) -> Option<ShapeId> {
        let node = s.node(at);
        let place = (node.size() >= WORTH_REMEMBERING && self.quiet_or_nested()).then_some((node.start, id));
        match place.and_then(|place| self.arms.get(&place)) {
            Some(Some(choice)) => return self.chosen(s, at, choice.clone()),
            Some(None) if self.quiet => return None,
            _ => {}
        }
        let is_among_all = choices.len() == union.choices.len();
        let takers = is_among_all.then(|| self.takers(s, at, union)).flatten();
        let (choices, before) = (takers.as_deref().unwrap_or(choices), self.before());
        let overlaps: Vec<Option<(usize, bool)>> = match node.sort() {
            Sort::Object => choices.iter().map(|arm| self.overlap(s, at, *arm)).collect(),
            _ => Vec::new(),
        };
        let most_known = overlaps.iter().flatten().map(|overlap| overlap.0).max().unwrap_or(0);
        let (is_wrapper, mut trials) = (most_known == 0 && node.size() > 3, Trials::default());
        for (index, &arm) in choices.iter().enumerate() {
            let (known, is_covered) = overlaps.get(index).copied().flatten().unwrap_or((most_known, true));
            let is_object = self.object_of(arm).is_some();
            // An arm that takes none of the keys would swallow the value.
            let swallows = known == 0 && node.size() > 1 && !overlaps.is_empty() && is_object;
            if !is_wrapper && self.mode != Mode::Serde && (swallows || (!is_covered && self.mode != Mode::Partial)) {
                continue;
            }
            match self.trial(|fitter| fitter.value(s, at, arm)) {
                Ok(()) if self.cost == before.cost => {
                    let choice = Choice { arm, companions: Vec::new() };
                    self.arms.extend(place.filter(|_| index > 0).map(|place| (place, Some(choice))));
                    return Some(arm);
                }
                Ok(()) if is_wrapper && is_object && self.out.size(before.items) == 1 => {}
                Ok(()) => trials.fits.push(Fit { arm, cost: self.cost, value: self.canonical(before.items), known }),
                Err(ErrorKind::Ambiguous | ErrorKind::Limit) => trials.doubtful = Some(arm),
                Err(_) if is_object => trials.failed_with = trials.failed_with.max(known),
                Err(_) => {}
            }
            self.rewind(before);
        }
        // No coercion gets a value past a constraint: `-1` does not become `"-1"` to escape a minimum.
        let broken = choices.iter().copied().find(|arm| self.checks_constraints() && self.breaks(s, at, *arm));
        trials.fits.retain(|fit| broken.is_none_or(|broken| self.family(fit.arm) == self.family(broken)));

        let (verdict, listed) = (self.weigh(s, at, union, trials), self.faults.count);
        let choice = if let Verdict::Chosen(choice) = &verdict { Some(choice.clone()) } else { None };
        self.arms.extend(place.map(|place| (place, choice)));
        let is_nearest = |overlap: &Option<(usize, bool)>| overlap.is_some_and(|it| it.0 == most_known && it.0 > 0);
        let nearest: Vec<ShapeId> =
            overlaps.iter().zip(choices).filter(|row| is_nearest(row.0)).map(|row| *row.1).chain(broken).collect();
        let lacks_tag = union.tag.is_some() && is_among_all;
        match verdict {
            Verdict::Chosen(choice) => return self.chosen(s, at, choice),
            Verdict::Tie => {
                self.fault(ErrorKind::Ambiguous, s, at, || "a value that fits only one of the alternatives".to_owned())
            }
            Verdict::Doubtful(arm) => self.value(s, at, arm),
            Verdict::Misfit if self.quiet => false,
            Verdict::Misfit if super::echo::is_schema(s, at) && most_known <= 1 => self.echo(s, at),
            Verdict::Misfit => match nearest[..] {
                [arm, ..] if nearest.len() == 1 || !lacks_tag => self.value(s, at, arm),
                _ => false,
            },
        };
        self.rewind(before);
        if self.faults.count == listed {
            self.mismatch(s, at, id);
        }
        None
    }

    #[inline(never)]
    fn weigh(&mut self, s: &Source<'_>, at: usize, union: &Union, trials: Trials) -> Verdict<'a> {
        if let Some(arm) = trials.doubtful {
            return Verdict::Doubtful(arm);
        }
        let Some(best) = trials.fits.iter().min_by_key(|fit| fit.cost) else { return Verdict::Misfit };
        let equals: Vec<&Fit> = trials.fits.iter().filter(|fit| fit.cost == best.cost).collect();
        // An `anyOf` may hold in several ways at once. serde reads one variant, and has no room for more.
        let may_join = !self.shapes.of_rust_type && !union.exclusive && best.cost.dropped > self.cost.dropped;
        let joining =
            trials.fits.iter().filter(|fit| may_join && fit.known > 0).filter_map(|fit| self.object_of(fit.arm));
        let mut companions: Vec<&'a Object> = joining.take(MOST_COMPANIONS).collect();
        if companions.len() < 2 || companions.iter().any(|object| object.count != Count::ANY) {
            companions.clear();
        }
        let mut reading = |fit: &Fit| match companions.is_empty() {
            true => Ok(fit.value.clone()),
            false => self.preview(|fitter| {
                fitter.chosen(s, at, Choice { arm: fit.arm, companions: companions.clone() }).is_some()
            }),
        };
        let value = reading(best);
        if value.is_err() || equals.iter().skip(1).any(|other| reading(other) != value) {
            return Verdict::Tie;
        }
        // The model meant the arm that takes more of its keys, and got a value wrong.
        if best.known < trials.failed_with {
            Verdict::Misfit
        } else {
            Verdict::Chosen(Choice { arm: best.arm, companions })
        }
    }

    fn chosen(&mut self, s: &Source<'_>, at: usize, Choice { arm, companions }: Choice<'a>) -> Option<ShapeId> {
        let outer = std::mem::replace(&mut self.companions, (s.node(at).start, companions));
        let fits = self.value(s, at, arm);
        self.companions = outer;
        fits.then_some(arm)
    }

    fn family(&self, arm: ShapeId) -> Family {
        match self.shapes.core(arm) {
            Kind::Integer(_) | Kind::Number(_) => Family::Number,
            Kind::Literals(literals) if literals.values.iter().all(|value| matches!(value, Doc::Number(_))) => {
                Family::Number
            }
            Kind::Text(_) | Kind::Literals(_) => Family::Text,
            Kind::List(_) => Family::List,
            _ => Family::Other,
        }
    }

    /// Whether the value at `at` is of the arm's own type as it is written, and yet a constraint refuses it.
    #[inline(never)]
    fn breaks(&mut self, s: &Source<'_>, at: usize, arm: ShapeId) -> bool {
        let (sort, shapes) = (s.node(at).sort(), self.shapes);
        let digits =
            matches!(sort, Sort::Int | Sort::Float | Sort::Text).then(|| words::number(s.text(at).trim())).flatten();
        match (shapes.core(arm), digits) {
            (Kind::Integer(numeric) | Kind::Number(numeric), Some(digits)) if !numeric.allows_digits(&digits) => true,
            // A pattern that takes any number only says how one is written, as for pydantic's decimals.
            (Kind::Text(textual), None) if s.node(at).is_textual() && !textual.bounds(&s.text(at)) => {
                textual.length != Count::ANY || !["0", "1.5", "-12345.67"].iter().all(|number| textual.bounds(number))
            }
            (Kind::List(list), _) if sort == Sort::List => !list.count.allows(s.tape.children(at).count()),
            // What is left is a list of numbers, a rule or a validator.
            (Kind::Literals(_) | Kind::Integer(_), Some(digits)) | (Kind::Number(_), Some(digits)) => {
                let is_own = self.family(arm) == Family::Number
                    && (!digits.contains(['.', 'e', 'E']) || !matches!(shapes.core(arm), Kind::Integer(_)));
                is_own && self.preview(|fitter| fitter.value(s, at, arm)).is_err()
            }
            _ => false,
        }
    }

    /// Whether this value may be fitted again, as a part of another arm's trial.
    fn quiet_or_nested(&self) -> bool {
        self.quiet || !self.arms.is_empty()
    }

    /// Whether serde reads the fitted value at `start` as `chosen`. It takes the first arm of an untagged enum that
    /// it can, whichever was chosen here.
    #[inline(never)]
    fn is_read_by_serde(
        &mut self,
        s: &Source<'_>,
        at: usize,
        chosen: ShapeId,
        mut rivals: Vec<ShapeId>,
        start: usize,
    ) -> bool {
        let sort = |id: ShapeId| match self.shapes.core(id) {
            Kind::Object(_) => 1,
            Kind::List(_) => 2,
            Kind::Text(textual) if textual.fallback => 0,
            Kind::Any | Kind::Union(_) => 7,
            _ => 4,
        };
        rivals.retain(|arm| {
            let are_literals = [*arm, chosen].iter().all(|id| matches!(self.shapes.core(*id), Kind::Literals(_)));
            sort(*arm) & sort(chosen) != 0
                && !are_literals
                && self.overlap(s, at, *arm).is_none_or(|(_, is_covered)| is_covered || self.cost != Cost::default())
        });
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
            let mut fitter =
                Fitter { mode: Mode::Serde, depth: self.depth, ..Fitter::new(setting, 0, Notes::default()) };
            is_read && fitter.trial(|fitter| fitter.value(&Source::new(&reader.tape, &json), 0, **arm)).is_ok()
        };
        let Some(rival) = rivals.iter().find(takes) else { return true };
        let keys = self.object_of(*rival).map(|object| listing(object.fields.iter().map(|field| quoted(&field.name))));
        self.fault(ErrorKind::Invalid, s, at, || match keys {
            Some(keys) => {
                format!("a value that serde does not take for the earlier variant with {keys}, which would lose data")
            }
            None => "a value that serde does not take for an earlier variant".to_owned(),
        })
    }
}
