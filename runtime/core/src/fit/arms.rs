//! Tries a value on a union's arms, and takes the one that needs the least repair and drops the least.

use super::{Cost, Fitter, Mode, Source};
use crate::report::ErrorKind;
use crate::schema::Doc;
use crate::schema::shape::{Count, Kind, Object, ShapeId, Union};
use crate::schema::spelling::{Match, fold};
use crate::sorting::sort_by;
use crate::syntax::{Sort, words};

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

/// A union, and those of its choices that a value is to be tried on.
pub(super) struct Contest<'a> {
    pub id: ShapeId,
    pub union: &'a Union,
    pub choices: &'a [ShapeId],
}

impl Contest<'_> {
    fn is_among_all(&self) -> bool {
        self.choices.len() == self.union.choices.len()
    }
}

#[derive(Clone, Copy)]
struct Entrant {
    arm: ShapeId,
    /// See [`Fitter::overlap`].
    overlap: Option<(usize, bool)>,
    is_worth_trying: bool,
}

/// What has come of trying a value on the arms, none of which took it as it is.
#[derive(Default)]
struct Trials {
    entrants: Vec<Entrant>,
    /// The most keys of the object that any arm takes.
    most_known: usize,
    /// No arm takes a key, so the value may stand inside the object.
    is_wrapper: bool,
    /// An arm of the value's own type, whose constraint refuses it.
    broken: Option<ShapeId>,
    fits: Vec<Fit>,
    /// An arm that found the value ambiguous, or too tangled.
    doubtful: Option<ShapeId>,
    /// The most keys that an arm took which then failed.
    failed_with: usize,
}

impl Trials {
    /// The arm that the model meant, whose faults say the most about a misfit.
    #[inline(never)]
    fn nearest(&self, contest: &Contest<'_>) -> Option<ShapeId> {
        let is_near = |entrant: &&Entrant| entrant.overlap.is_some_and(|it| it.0 == self.most_known && it.0 > 0);
        let mut nearest = self.entrants.iter().filter(is_near).map(|entrant| entrant.arm).chain(self.broken);
        let lacks_tag = contest.union.tag.is_some() && contest.is_among_all();
        nearest.next().filter(|_| !lacks_tag || nearest.next().is_none())
    }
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
    pub(super) fn object_of(&self, id: ShapeId) -> Option<&'a Object> {
        if let Kind::Object(object) = self.shapes.core(id) { Some(object) } else { None }
    }

    /// How many keys of the object at `at` the arm takes, and whether that covers all that it requires.
    #[inline(never)]
    pub(super) fn overlap(&self, s: &Source<'_>, at: usize, arm: ShapeId) -> Option<(usize, bool)> {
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
        sort_by(&mut places, Ord::cmp);
        places.dedup();
        Some(places.into_iter().map(|place| union.choices[place]).collect())
    }

    /// The recursion runs through this, so what it does before and after its trials has frames of its own.
    #[inline(never)]
    pub(super) fn best_arm(&mut self, s: &Source<'_>, at: usize, contest: &Contest<'a>) -> Option<ShapeId> {
        let node = s.node(at);
        let place = (node.size() >= WORTH_REMEMBERING && self.quiet_or_nested()).then_some((node.start, contest.id));
        match place.and_then(|place| self.arms.get(&place)) {
            Some(Some(choice)) => return self.chosen(s, at, choice.clone()),
            Some(None) if self.quiet => return None,
            _ => {}
        }
        let (mut trials, before) = (self.entrants(s, at, contest), self.before());
        for index in 0..trials.entrants.len() {
            let Entrant { arm, is_worth_trying: true, .. } = trials.entrants[index] else { continue };
            match self.trial(|fitter| fitter.value(s, at, arm)) {
                Ok(()) if self.cost == before.cost => {
                    self.remember(place.filter(|_| index > 0), Some(&Choice { arm, companions: Vec::new() }));
                    return Some(arm);
                }
                outcome => self.record(&mut trials, index, outcome, before.items),
            }
            self.rewind(before);
        }
        let listed = self.faults.count;
        match self.verdict(s, at, contest, &mut trials, place) {
            Verdict::Chosen(choice) => return self.chosen(s, at, choice),
            Verdict::Tie => {
                self.fault(ErrorKind::Ambiguous, s, at, || "a value that fits only one of the alternatives".to_owned())
            }
            Verdict::Doubtful(arm) => self.value(s, at, arm),
            Verdict::Misfit if self.quiet => false,
            Verdict::Misfit if super::echo::is_schema(s, at) && trials.most_known <= 1 => self.echo(s, at),
            Verdict::Misfit => trials.nearest(contest).is_some_and(|arm| self.value(s, at, arm)),
        };
        self.rewind(before);
        if self.faults.count == listed {
            self.mismatch(s, at, contest.id);
        }
        None
    }

    /// As [`Fitter::best_arm`], in a call's arguments: a key that any arm of the `anyOf` lists is known, and is kept.
    #[inline(never)]
    pub(super) fn best_arm_of_arguments(
        &mut self,
        s: &Source<'_>,
        at: usize,
        contest: &Contest<'a>,
    ) -> Option<ShapeId> {
        let objects = contest.choices.iter().filter_map(|arm| self.object_of(*arm)).take(MOST_COMPANIONS).collect();
        let outer = std::mem::replace(&mut self.companions, (s.node(at).start, objects));
        let arm = self.best_arm(s, at, contest);
        self.companions = outer;
        arm
    }

    #[inline(never)]
    fn remember(&mut self, place: Option<(u32, ShapeId)>, choice: Option<&Choice<'a>>) {
        if let Some(place) = place {
            self.arms.insert(place, choice.cloned());
        }
    }

    /// The arms that may take the value at `at`, none of which has been tried yet.
    #[inline(never)]
    fn entrants(&self, s: &Source<'_>, at: usize, contest: &Contest<'a>) -> Trials {
        let (node, takers) = (s.node(at), contest.is_among_all().then(|| self.takers(s, at, contest.union)).flatten());
        let entrant = |arm: &ShapeId| Entrant { arm: *arm, overlap: self.overlap(s, at, *arm), is_worth_trying: true };
        let mut entrants: Vec<Entrant> = takers.as_deref().unwrap_or(contest.choices).iter().map(entrant).collect();
        let most_known = entrants.iter().filter_map(|entrant| Some(entrant.overlap?.0)).max().unwrap_or(0);
        let is_wrapper = most_known == 0 && node.size() > 3;
        for entrant in entrants.iter_mut().filter(|_| !is_wrapper && self.mode != Mode::Serde) {
            let Some((known, is_covered)) = entrant.overlap else { continue };
            // An arm that takes none of the keys would swallow the value.
            let swallows = known == 0 && node.size() > 1;
            entrant.is_worth_trying = !swallows && (is_covered || self.mode == Mode::Partial);
        }
        Trials { entrants, most_known, is_wrapper, ..Trials::default() }
    }

    /// Keeps the outcome of an entrant that failed, or that fits with some repair and has its value at `start`.
    #[inline(never)]
    fn record(&self, trials: &mut Trials, index: usize, outcome: Result<(), ErrorKind>, start: usize) {
        let Entrant { arm, overlap, .. } = trials.entrants[index];
        let (known, is_object) =
            (overlap.map_or(trials.most_known, |overlap| overlap.0), self.object_of(arm).is_some());
        match outcome {
            Ok(()) if trials.is_wrapper && is_object && self.out.size(start) == 1 => {}
            Ok(()) => trials.fits.push(Fit { arm, cost: self.cost, value: self.canonical(start), known }),
            Err(ErrorKind::Ambiguous | ErrorKind::Limit) => trials.doubtful = Some(arm),
            Err(_) if is_object => trials.failed_with = trials.failed_with.max(known),
            Err(_) => {}
        }
    }

    #[inline(never)]
    fn verdict(
        &mut self,
        s: &Source<'_>,
        at: usize,
        contest: &Contest<'a>,
        trials: &mut Trials,
        place: Option<(u32, ShapeId)>,
    ) -> Verdict<'a> {
        // No coercion gets a value past a constraint: `-1` does not become `"-1"` to escape a minimum.
        let mut arms = trials.entrants.iter().map(|entrant| entrant.arm);
        let broken = arms.find(|arm| self.checks_constraints() && self.breaks(s, at, *arm));
        trials.fits.retain(|fit| broken.is_none_or(|broken| self.family(fit.arm) == self.family(broken)));
        trials.broken = broken;
        let verdict = self.weigh(s, at, contest.union, trials);
        self.remember(place, if let Verdict::Chosen(choice) = &verdict { Some(choice) } else { None });
        verdict
    }

    #[inline(never)]
    fn weigh(&mut self, s: &Source<'_>, at: usize, union: &Union, trials: &Trials) -> Verdict<'a> {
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

    #[inline(never)]
    fn chosen(&mut self, s: &Source<'_>, at: usize, Choice { arm, companions }: Choice<'a>) -> Option<ShapeId> {
        let has_them = self.in_arguments && self.companions.0 == s.node(at).start;
        let companions = if has_them { self.companions.1.clone() } else { companions };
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
}
