//! Tries a value on a union's arms, and takes the one that needs the least repair and drops the least.

use std::collections::BTreeMap;

use super::{Cost, Fitter, Mode, Source, echo};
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

/// What is known of the arms of unions so far.
#[derive(Default)]
pub(super) struct ArmMemory<'a> {
    /// The arm, or the lack of one, that a union was found to have for the container that starts at a place.
    pub chosen: BTreeMap<(u32, ShapeId), Option<Choice<'a>>>,
    /// The object that starts here fits these further arms of its `anyOf`, and keeps their fields too.
    pub companions: (u32, Vec<&'a Object>),
}

/// An arm that fits with some repair.
struct ArmFit {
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
    /// See [`overlap_of`].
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
    fits: Vec<ArmFit>,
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

enum ArmRuling<'a> {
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

pub(super) fn object_of<'a>(fitter: &Fitter<'a>, id: ShapeId) -> Option<&'a Object> {
    if let Kind::Object(object) = fitter.shapes.core(id) { Some(object) } else { None }
}

/// How many keys of the object at `at` the arm takes, and whether that covers all that it requires.
#[inline(never)]
pub(super) fn overlap_of(fitter: &Fitter<'_>, s: &Source<'_>, at: usize, arm: ShapeId) -> Option<(usize, bool)> {
    let object = object_of(fitter, arm).filter(|_| s.node(at).sort() == Sort::Object)?;
    let mut known = 0;
    let mut required = 0;
    for (key, _) in s.members(at) {
        match object.spellings.find(&key) {
            Match::Exact(index) | Match::Respelled(index) => {
                (known, required) = (known + 1, required + usize::from(object.fields[index].required))
            }
            found => known += usize::from(found == Match::Several || object.is_map()),
        }
        fitter.setting.budget.spend(1);
    }
    Some((known, required >= object.fields.iter().filter(|field| field.required).count()))
}

/// Those of a union's many choices that have a key of the object at `at`, or take any key.
#[inline(never)]
fn arms_with_keys(s: &Source<'_>, at: usize, union: &Union) -> Option<Vec<ShapeId>> {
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
pub(super) fn best_arm<'a>(
    fitter: &mut Fitter<'a>,
    s: &Source<'_>,
    at: usize,
    contest: &Contest<'a>,
) -> Option<ShapeId> {
    let node = s.node(at);
    let place = (node.size() >= WORTH_REMEMBERING && quiet_or_nested(fitter)).then_some((node.start, contest.id));
    match place.and_then(|place| fitter.arms.chosen.get(&place)) {
        Some(Some(choice)) => return fit_chosen(fitter, s, at, choice.clone()),
        Some(None) if fitter.faults.is_on_trial() => return None,
        _ => {}
    }
    let mut trials = entrants_for(fitter, s, at, contest);
    let before = fitter.before();
    for index in 0..trials.entrants.len() {
        let Entrant { arm, is_worth_trying: true, .. } = trials.entrants[index] else { continue };
        match fitter.trial(|fitter| fitter.value(s, at, arm)) {
            Ok(()) if fitter.repairs.cost == before.cost => {
                remember_arm(fitter, place.filter(|_| index > 0), Some(&Choice { arm, companions: Vec::new() }));
                return Some(arm);
            }
            outcome => record_trial(fitter, &mut trials, index, outcome, before.items),
        }
        fitter.rewind(before);
    }
    let listed = fitter.faults.count();
    match rule_on_arms(fitter, s, at, contest, &mut trials, place) {
        ArmRuling::Chosen(choice) => return fit_chosen(fitter, s, at, choice),
        ArmRuling::Tie => {
            fitter.fault(ErrorKind::Ambiguous, s, at, || "a value that fits only one of the alternatives".to_owned())
        }
        ArmRuling::Doubtful(arm) => fitter.value(s, at, arm),
        ArmRuling::Misfit if fitter.faults.is_on_trial() => false,
        ArmRuling::Misfit if super::echo::is_schema(s, at) && trials.most_known <= 1 => {
            echo::refuse_echo(fitter, s, at)
        }
        ArmRuling::Misfit => trials.nearest(contest).is_some_and(|arm| fitter.value(s, at, arm)),
    };
    fitter.rewind(before);
    if fitter.faults.count() == listed {
        fitter.mismatch(s, at, contest.id);
    }
    None
}

/// As [`best_arm`], in a call's arguments: a key that any arm of the `anyOf` lists is known, and is kept.
#[inline(never)]
pub(super) fn best_arm_of_arguments<'a>(
    fitter: &mut Fitter<'a>,
    s: &Source<'_>,
    at: usize,
    contest: &Contest<'a>,
) -> Option<ShapeId> {
    let objects = contest.choices.iter().filter_map(|arm| object_of(fitter, *arm)).take(MOST_COMPANIONS).collect();
    let outer = std::mem::replace(&mut fitter.arms.companions, (s.node(at).start, objects));
    let arm = best_arm(fitter, s, at, contest);
    fitter.arms.companions = outer;
    arm
}

#[inline(never)]
fn remember_arm<'a>(fitter: &mut Fitter<'a>, place: Option<(u32, ShapeId)>, choice: Option<&Choice<'a>>) {
    if let Some(place) = place {
        fitter.arms.chosen.insert(place, choice.cloned());
    }
}

/// The arms that may take the value at `at`, none of which has been tried yet.
#[inline(never)]
fn entrants_for<'a>(fitter: &Fitter<'a>, s: &Source<'_>, at: usize, contest: &Contest<'a>) -> Trials {
    let node = s.node(at);
    let takers = contest.is_among_all().then(|| arms_with_keys(s, at, contest.union)).flatten();
    let entrant =
        |arm: &ShapeId| Entrant { arm: *arm, overlap: overlap_of(fitter, s, at, *arm), is_worth_trying: true };
    let mut entrants: Vec<Entrant> = takers.as_deref().unwrap_or(contest.choices).iter().map(entrant).collect();
    let most_known = entrants.iter().filter_map(|entrant| Some(entrant.overlap?.0)).max().unwrap_or(0);
    let is_wrapper = most_known == 0 && node.size() > 3;
    for entrant in entrants.iter_mut().filter(|_| !is_wrapper && fitter.mode != Mode::Serde) {
        let Some((known, is_covered)) = entrant.overlap else { continue };
        // An arm that takes none of the keys would swallow the value.
        let swallows = known == 0 && node.size() > 1;
        entrant.is_worth_trying = !swallows && (is_covered || fitter.mode == Mode::Partial);
    }
    Trials { entrants, most_known, is_wrapper, ..Trials::default() }
}

/// Keeps the outcome of an entrant that failed, or that fits with some repair and has its value at `start`.
#[inline(never)]
fn record_trial(fitter: &Fitter<'_>, trials: &mut Trials, index: usize, outcome: Result<(), ErrorKind>, start: usize) {
    let Entrant { arm, overlap, .. } = trials.entrants[index];
    let known = overlap.map_or(trials.most_known, |overlap| overlap.0);
    let is_object = object_of(fitter, arm).is_some();
    match outcome {
        Ok(()) if trials.is_wrapper && is_object && fitter.out.size(start) == 1 => {}
        Ok(()) => trials.fits.push(ArmFit { arm, cost: fitter.repairs.cost, value: fitter.canonical(start), known }),
        Err(ErrorKind::Ambiguous | ErrorKind::Limit) => trials.doubtful = Some(arm),
        Err(_) if is_object => trials.failed_with = trials.failed_with.max(known),
        Err(_) => {}
    }
}

#[inline(never)]
fn rule_on_arms<'a>(
    fitter: &mut Fitter<'a>,
    s: &Source<'_>,
    at: usize,
    contest: &Contest<'a>,
    trials: &mut Trials,
    place: Option<(u32, ShapeId)>,
) -> ArmRuling<'a> {
    // No coercion gets a value past a constraint: `-1` does not become `"-1"` to escape a minimum.
    let mut arms = trials.entrants.iter().map(|entrant| entrant.arm);
    let broken = arms.find(|arm| fitter.checks_constraints() && breaks(fitter, s, at, *arm));
    trials.fits.retain(|fit| broken.is_none_or(|broken| family_of(fitter, fit.arm) == family_of(fitter, broken)));
    trials.broken = broken;
    let verdict = weigh(fitter, s, at, contest.union, trials);
    remember_arm(fitter, place, if let ArmRuling::Chosen(choice) = &verdict { Some(choice) } else { None });
    verdict
}

#[inline(never)]
fn weigh<'a>(fitter: &mut Fitter<'a>, s: &Source<'_>, at: usize, union: &Union, trials: &Trials) -> ArmRuling<'a> {
    if let Some(arm) = trials.doubtful {
        return ArmRuling::Doubtful(arm);
    }
    let Some(best) = trials.fits.iter().min_by_key(|fit| fit.cost) else { return ArmRuling::Misfit };
    let equals: Vec<&ArmFit> = trials.fits.iter().filter(|fit| fit.cost == best.cost).collect();
    // An `anyOf` may hold in several ways at once. serde reads one variant, and has no room for more.
    let may_join = !fitter.shapes.of_rust_type && !union.exclusive && best.cost.dropped > fitter.repairs.cost.dropped;
    let joining =
        trials.fits.iter().filter(|fit| may_join && fit.known > 0).filter_map(|fit| object_of(fitter, fit.arm));
    let mut companions: Vec<&'a Object> = joining.take(MOST_COMPANIONS).collect();
    if companions.len() < 2 || companions.iter().any(|object| object.count != Count::ANY) {
        companions.clear();
    }
    let mut reading = |fit: &ArmFit| match companions.is_empty() {
        true => Ok(fit.value.clone()),
        false => fitter.preview(|fitter| {
            fit_chosen(fitter, s, at, Choice { arm: fit.arm, companions: companions.clone() }).is_some()
        }),
    };
    let value = reading(best);
    if value.is_err() || equals.iter().skip(1).any(|other| reading(other) != value) {
        return ArmRuling::Tie;
    }
    // The model meant the arm that takes more of its keys, and got a value wrong.
    if best.known < trials.failed_with {
        ArmRuling::Misfit
    } else {
        ArmRuling::Chosen(Choice { arm: best.arm, companions })
    }
}

#[inline(never)]
fn fit_chosen<'a>(
    fitter: &mut Fitter<'a>,
    s: &Source<'_>,
    at: usize,
    Choice { arm, companions }: Choice<'a>,
) -> Option<ShapeId> {
    let has_them = fitter.in_arguments && fitter.arms.companions.0 == s.node(at).start;
    let companions = if has_them { fitter.arms.companions.1.clone() } else { companions };
    let outer = std::mem::replace(&mut fitter.arms.companions, (s.node(at).start, companions));
    let fits = fitter.value(s, at, arm);
    fitter.arms.companions = outer;
    fits.then_some(arm)
}

fn family_of(fitter: &Fitter<'_>, arm: ShapeId) -> Family {
    match fitter.shapes.core(arm) {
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
fn breaks(fitter: &mut Fitter<'_>, s: &Source<'_>, at: usize, arm: ShapeId) -> bool {
    let sort = s.node(at).sort();
    let shapes = fitter.shapes;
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
            let is_own = family_of(fitter, arm) == Family::Number
                && (!digits.contains(['.', 'e', 'E']) || !matches!(shapes.core(arm), Kind::Integer(_)));
            is_own && fitter.preview(|fitter| fitter.value(s, at, arm)).is_err()
        }
        _ => false,
    }
}

/// Whether this value may be fitted again, as a part of another arm's trial.
fn quiet_or_nested(fitter: &Fitter<'_>) -> bool {
    fitter.faults.is_on_trial() || !fitter.arms.chosen.is_empty()
}
