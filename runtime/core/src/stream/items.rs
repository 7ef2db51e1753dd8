//! Hands out the finished items of a list, each once, at a cost in proportion to the new ones.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::Follower;
use crate::fit::{Asked, Fitter, Source, Value, View, Within, read_node};
use crate::parser::Checked;
use crate::report::{Budget, Fault, Faults, Notes, Position, Span, Step};
use crate::schema::shape::{Kind, List, Object, ShapeId, Shapes};
use crate::schema::spelling::Match;
use crate::syntax::{Sort, Tape};
use crate::{Error, ErrorKind};

/// How far one list has been handed out.
pub(super) struct Taken {
    field: Option<String>,
    /// The list's place on the tape, and that of its next item.
    place: Option<(usize, usize)>,
    /// How many items were handed out, as values or as errors.
    count: usize,
    /// How many of them were values, and a hash of those, to tell whether the final answer has the same.
    values: usize,
    hasher: DefaultHasher,
    /// Where the last failing item stands, so that lines are not counted from the start for each.
    position: Position,
}

/// The list that is the root or its field, and the root's object with that field's position.
type Target<'s> = (&'s List, Option<(&'s Object, usize)>);

fn target<'s>(shapes: &'s Shapes, field: Option<&str>) -> Option<Target<'s>> {
    let list = |id: ShapeId| if let Kind::List(list) = shapes.core(id) { Some(&**list) } else { None };
    let (Some(field), Kind::Object(object)) = (field, shapes.core(Shapes::ROOT)) else {
        return list(Shapes::ROOT).filter(|_| field.is_none()).map(|list| (list, None));
    };
    let index = object.spellings.find(field).position()?;
    Some((list(object.fields[index].shape)?, Some((object, index))))
}

/// Where the container at `at` ends on a tape that is still being written.
fn end_of(tape: &Tape, at: usize) -> usize {
    if tape.nodes[at].is_open() { tape.nodes.len() } else { at + tape.nodes[at].size() }
}

/// The target's list within the value at `at`, past a call or a few wrappers.
fn find_list(s: &Source<'_>, at: usize, shapes: &Shapes, target: Target<'_>, depth: usize) -> Option<usize> {
    match s.tape.nodes.get(at)?.sort() {
        Sort::List => return target.1.is_none().then_some(at),
        Sort::Call => return find_list(s, at + 2, shapes, target, depth),
        Sort::Object if depth < 3 => {}
        _ => return None,
    }
    let mut key = at + 1;
    let end = end_of(s.tape, at);
    let mut inner = None;
    // Each call searches anew until the list is found. One that comes after this many keys is handed out at the close.
    const MOST_KEYS: usize = 256;
    for _ in 0..MOST_KEYS {
        if key + 1 >= end {
            break;
        }
        let name = s.text(key);
        let sort = s.node(key + 1).sort();
        let is_own = shapes.knows(Shapes::ROOT, &name);
        match target.1 {
            Some((object, index)) if matches!(object.spellings.find(&name), Match::Exact(at) | Match::Respelled(at) if at == index) =>
            {
                return (sort == Sort::List).then_some(key + 1);
            }
            None if name == Asked::WRAPPER && sort == Sort::List && !is_own => return Some(key + 1),
            _ if is_own && name != "name" => inner = Some(None),
            _ if sort == Sort::Object || (sort == Sort::List && key == at + 1) => inner = inner.or(Some(Some(key + 1))),
            _ => {}
        }
        key = if s.node(key + 1).is_container() { end_of(s.tape, key + 1) } else { key + 2 };
    }
    find_list(s, inner??, shapes, target, depth + 1)
}

/// The place of the list in a final answer.
fn list_in(view: View<'_>, target: Target<'_>) -> Option<usize> {
    let in_field = |(object, index): (&Object, usize)| {
        view.fitted.children(0).step_by(2).find(|key| view.text(*key) == object.fields[index].name).map(|key| key + 1)
    };
    target.1.map_or(Some(0), in_field).filter(|at| matches!(view.fitted.items[*at].value, Value::List(..)))
}

fn value<I: DeserializeOwned>(view: View<'_>, at: usize) -> Result<I, Faults> {
    read_node(Within::of(view).node(at), |node| I::deserialize(node)).map_err(|misfit| misfit.into_fault(view).into())
}

impl Follower {
    pub fn items<I: DeserializeOwned>(&mut self, field: Option<&str>) -> Vec<Result<I, Error>> {
        let schema = self.schema.clone();
        let Some(target) = target(schema.shapes(), field) else {
            let found = field.map_or("another type".to_owned(), |field| format!("none under the key {field:?}"));
            let fault = Fault::new(ErrorKind::Invalid, Span::default(), "a list to take items from", found);
            return vec![Err(Error::new(fault.into(), ""))];
        };
        let field = target.1.map(|(object, index)| object.fields[index].name.as_str());
        let mut taken = match self.taken.iter().position(|taken| taken.field.as_deref() == field) {
            Some(at) => self.taken.swap_remove(at),
            None => Taken {
                field: field.map(str::to_owned),
                place: None,
                count: 0,
                values: 0,
                hasher: DefaultHasher::new(),
                position: Position::START,
            },
        };
        let items = match &self.answer {
            Some(answer) => rest(answer.view(), target, &mut taken),
            None => self.finished(target, &mut taken).unwrap_or_default(),
        };
        self.taken.push(taken);
        items
    }

    fn finished<I: DeserializeOwned>(&self, target: Target<'_>, taken: &mut Taken) -> Option<Vec<Result<I, Error>>> {
        let open = self.open.as_ref().filter(|open| open.is_shown && self.shown.is_none());
        let tape = open.map(|open| &open.reader.tape).or(self.shown.as_ref().map(|shown| &shown.tape))?;
        let s = Source::new(tape, &self.text);
        let budget = Budget::for_length(self.text.len());
        let list = taken.place.map(|(list, _)| list).or_else(|| find_list(&s, 0, self.schema.shapes(), target, 0))?;
        let mut next = taken.place.map_or(list + 1, |(_, next)| next);
        let mut items = Vec::new();
        while tape.nodes.get(list).is_some_and(|list| list.sort() == Sort::List) && next < end_of(tape, list) {
            let node = s.node(next);
            let shape = target.0.prefix.get(taken.count).copied().unwrap_or(target.0.item);
            let mut fitter = Fitter::new(self.parser.setting(&self.schema, &self.text, &budget), 0, Notes::default());
            // A string may hold a quote, and an object may have been closed early, until the next item shows otherwise.
            let is_settled = match open.filter(|_| s.node(list).is_open() && next + node.size() == tape.nodes.len()) {
                _ if node.is_open() => false,
                Some(open) if node.is_textual() || node.sort() == Sort::Object => {
                    open.reader.is_at_item(&self.cursor(&budget))
                        || crate::fit::has_every_field(&fitter, &s, next, shape)
                }
                _ => true,
            };
            if !is_settled {
                break;
            }
            let refused = tape.notes.outside(self.parser.allowed()).filter(|note| note.span.start <= node.end);
            refused.for_each(|note| fitter.faults.push(Fault::refusing(*note)));
            let fits = crate::fit::fit_item(&mut fitter, &s, next, shape) && fitter.faults.count() == 0;
            let view = View { fitted: &fitter.out, reply: &self.text };
            let item = if fits { value(view, 0) } else { Err(fitter.faults.take()) };
            if fits {
                view.canonical(0).hash(&mut taken.hasher);
                taken.values += 1;
            }
            items.push(item.map_err(|mut faults| {
                let steps = [Step::Index(taken.count)].into_iter().chain(taken.field.clone().map(Step::Key));
                faults.list.iter_mut().for_each(|fault| fault.steps.extend(steps.clone()));
                Error::after(&mut taken.position, faults, &self.text)
            }));
            next += node.size();
            taken.count += 1;
        }
        taken.place = (taken.count > 0).then_some((list, next));
        Some(items)
    }

    /// Makes `answer` the view. What was shown of another answer is withdrawn.
    pub fn conclude(&mut self, answer: Arc<Checked>) {
        let view = answer.view();
        let agrees = |taken: &Taken| {
            let list = target(self.schema.shapes(), taken.field.as_deref()).and_then(|target| list_in(view, target));
            let mut hasher = DefaultHasher::new();
            let items = list.into_iter().flat_map(|list| view.fitted.children(list));
            items.take(taken.values).for_each(|item| view.canonical(item).hash(&mut hasher));
            hasher.finish() == taken.hasher.finish()
        };
        let shown = self.open.as_ref().filter(|open| open.is_shown).map(|open| &open.reader.tape);
        let start = self.shown.as_ref().map(|shown| &shown.tape).or(shown).and_then(|tape| tape.nodes.first());
        let is_elsewhere = view.reply == self.text
            && start
                .is_some_and(|node| node.start > answer.span.end || (!node.is_open() && node.end < answer.span.start));
        if is_elsewhere || !self.taken.iter().all(agrees) {
            self.withdraw();
        }
        self.announce();
        self.answer = Some(answer);
    }
}

/// The items of the final answer that were not handed out yet.
fn rest<I: DeserializeOwned>(view: View<'_>, target: Target<'_>, taken: &mut Taken) -> Vec<Result<I, Error>> {
    let items = list_in(view, target).into_iter().flat_map(|list| view.fitted.children(list)).skip(taken.values);
    let items: Vec<usize> = items.collect();
    for item in &items {
        view.canonical(*item).hash(&mut taken.hasher);
    }
    taken.values += items.len();
    items.into_iter().map(|item| value(view, item).map_err(|faults| Error::new(faults, view.reply))).collect()
}
